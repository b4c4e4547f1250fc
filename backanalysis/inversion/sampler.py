"""Annealed importance sampling: a proposal's draws are weighted and moved to fit a target."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg.blas import dtrsm
from scipy.optimize import brentq
from scipy.special import logsumexp

from scenarios.arrays import Array

KEPT_SHARE = 0.5  # of the draws, that stay effective through each stage
MOST_STAGES, MOST_ROUNDS = 60, 40
IMPOSSIBLE = -1e12
LogDensity = Callable[[Array], Array]


class Proposal(Protocol):
    def draw(self, count: int, rng: np.random.Generator) -> Array: ...

    def log_density(self, points: Array) -> Array: ...


class Sample(NamedTuple):
    points: Array  # (draws, coordinates), all of equal weight
    log_target: Array
    log_evidence: float  # of the integral of the target
    draws: int  # from the proposal
    effective_draws: float  # of those, had they only been weighted
    converged: bool  # the stages reached the target


def anneal(
    log_target: LogDensity, proposal: Proposal, count: int, moves: int, rng: np.random.Generator
) -> Sample | None:
    """None if the proposal hardly ever draws a point that the target allows."""
    points, targets, drawn = np.zeros((0, 0)), np.zeros(0), 0
    while len(targets) < count and drawn < MOST_ROUNDS * count:
        more, drawn = proposal.draw(2 * count, rng), drawn + 2 * count
        allowed = (found := log_target(more)) > IMPOSSIBLE
        points = np.vstack([points.reshape(-1, more.shape[1]), more[allowed]])
        targets = np.append(targets, found[allowed])
    if len(targets) < 2 * points.shape[1]:
        return None
    walk = _Walk(log_target, proposal, points, targets, rng)
    log_evidence, heat = np.log(len(targets) / drawn), 0.0
    effective = effective_share(walk.gains) * len(targets)
    for _ in range(MOST_STAGES):
        gains, step = walk.gains, 1 - heat
        if effective_share(step * gains) < KEPT_SHARE:
            step = brentq(lambda s, gains=gains: effective_share(s * gains) - KEPT_SHARE, 0, step)
        heat, log_total = heat + step, logsumexp(step * gains)
        log_evidence += log_total - np.log(len(gains))
        shares = np.cumsum(np.exp(step * gains - log_total))
        walk.keep(np.searchsorted(shares / shares[-1], (np.arange(count) + rng.random()) / count))
        for _ in range(moves * (3 if (done := heat > 1 - 1e-9) else 1)):
            walk.move(heat)
        if done:
            break
    return Sample(walk.points, walk.targets, float(log_evidence), drawn, effective, bool(done))


def effective_share(log_weights: Array) -> float:
    """Kish's effective sample size, over the count."""
    weights = np.exp(log_weights - log_weights.max())
    return float(weights.sum() ** 2 / (weights @ weights) / len(weights))


class _Walk:
    """Metropolis moves of two kinds, whose strides follow the cloud of points itself."""

    def __init__(
        self,
        log_target: LogDensity,
        proposal: Proposal,
        points: Array,
        targets: Array,
        rng: np.random.Generator,
    ) -> None:
        self._log_target, self._proposal, self._rng = log_target, proposal, rng
        self.points, self.targets, self._bases = points, targets, proposal.log_density(points)
        self._strides, self._turn = [0.5, 1.0], 0

    @property
    def gains(self) -> Array:
        return np.asarray(self.targets - self._bases)

    def keep(self, chosen: Array) -> None:
        self.points, self.targets = self.points[chosen], self.targets[chosen]
        self._bases = self._bases[chosen]

    def move(self, heat: float) -> None:
        kind, self._turn = self._turn % 2, self._turn + 1
        tried, log_ratio = (self._about_the_mean, self._along_differences)[kind]()
        targets, bases = self._log_target(tried), self._proposal.log_density(tried)
        log_ratio += heat * (targets - self.targets) + (1 - heat) * (bases - self._bases)
        taken = (np.log(self._rng.random(len(tried))) < log_ratio) & (targets > IMPOSSIBLE)
        self.points[taken], self.targets[taken] = tried[taken], targets[taken]
        self._bases[taken] = bases[taken]
        self._strides[kind] = min(self._strides[kind] * np.exp(taken.mean() - 0.25), 1.0 + kind)

    def _about_the_mean(self) -> tuple[Array, Array]:
        """Crank-Nicolson steps, which would leave a normal cloud as it is.

        Each quarter takes its cloud from the others. One fitted to itself would shrink it.
        """
        middle, stride = self.points.mean(axis=0), self._strides[0]
        quarters = np.array_split(self.points - middle, 4)
        # The others' sums are those of all less its own.
        counts = len(self.points) - np.array([len(one) for one in quarters])[:, None, None]
        means = -np.array([one.sum(axis=0, keepdims=True) for one in quarters]) / counts
        squares = np.array([one.T @ one for one in quarters])
        spreads = (squares.sum(axis=0) - squares - counts * means.mT * means) / (counts - 1)
        roots = np.linalg.cholesky(spreads + np.eye(len(middle)) * (0.02 * spreads + 1e-12))
        tried, log_ratio = [], []
        for own, mean, root in zip(quarters, means, roots, strict=True):
            old = dtrsm(1.0, root, (own - mean).T, lower=True).T  # solves root x = b
            new = np.sqrt(1 - stride**2) * old + stride * self._rng.normal(size=old.shape)
            tried.append(middle + mean + new @ root.T)
            log_ratio.append((new**2 - old**2).sum(axis=1) / 2)
        return np.concatenate(tried), np.concatenate(log_ratio)

    def _along_differences(self) -> tuple[Array, Array]:
        """Differential evolution in a few coordinates, for ridges and several peaks."""
        rng, (count, size) = self._rng, self.points.shape
        moved = rng.random((count, size)) < rng.choice([1.5, 4.0, size], (count, 1)) / size
        moved[np.arange(count), rng.integers(size, size=count)] = True
        apart = self.points[rng.permutation(count)] - self.points[rng.permutation(count)]
        reach = self._strides[1] * rng.uniform(0.3, 1.7, count) / np.sqrt(moved.sum(axis=1))
        return self.points + reach[:, None] * moved * apart, np.zeros(count)

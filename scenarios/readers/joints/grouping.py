"""Group poles into sets: a mixture of axial Fisher distributions over an even background.

A pole and its opposite are one plane, so a steep set stays whole across the rim of the net. The
background takes the stray joints, which would otherwise drag the means and widen the sets.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

MAX_SETS = 6
MIN_K, MAX_K = 8.0, 1000.0  # a looser set is background; a tighter one, a reading repeated
VALLEY = 0.9  # two sets are distinct if the density between them falls below this share of both
STARTS, STEPS = 8, 150
MAX_FITTED = 3000


@dataclass(frozen=True)
class _Mixture:
    means: np.ndarray  # (sets, 3)
    k: np.ndarray  # (sets,)
    shares: np.ndarray  # (sets + 1,), the background last

    def densities(self, poles: np.ndarray) -> np.ndarray:
        """(poles, sets + 1), relative to an even spread."""
        cosines = np.abs(poles @ self.means.T)
        sets = self.k * np.exp(self.k * (cosines - 1)) / -np.expm1(-self.k)
        return np.column_stack([sets, np.ones(len(poles))]) * self.shares

    def log_likelihood(self, poles: np.ndarray) -> float:
        return float(np.log(self.densities(poles).sum(axis=1)).sum())


def mean_axis(poles: np.ndarray) -> tuple[np.ndarray, float]:
    """The mean of poles turned to one side, and the length of their resultant."""
    principal = np.linalg.eigh(poles.T @ poles)[1][:, -1]
    resultant = np.where(poles @ principal < 0, -1, 1) @ poles
    length = float(np.linalg.norm(resultant))
    return resultant / length, length


def group_poles(poles: np.ndarray, sets: int | None) -> np.ndarray:
    """The set of each pole, or -1. Without a count, the Bayesian information criterion picks it."""
    rng = np.random.default_rng(0)
    # Sorting makes the answer independent of the order of the rows.
    sample = rng.permutation(poles[np.lexsort(poles.round(9).T)])[:MAX_FITTED]
    if sets is not None:
        best = _fit(sample, sets, rng)
    else:
        fits = [_fit(sample, count, rng) for count in range(1, min(MAX_SETS, len(poles) // 3) + 1)]
        scores = [f.log_likelihood(sample) - 2 * len(f.k) * np.log(len(sample)) for f in fits]
        if max(scores) <= 0:
            return np.full(len(poles), -1)
        best = _merge(sample, fits[int(np.argmax(scores))])
    labels = best.densities(poles).argmax(axis=1)
    return np.where(labels == len(best.k), -1, labels)


def _fit(poles: np.ndarray, count: int, rng: np.random.Generator) -> _Mixture:
    fits = [_refine(poles, _start(poles, count, rng), STEPS // 10) for _ in range(STARTS)]
    return _refine(poles, max(fits, key=lambda fit: fit.log_likelihood(poles)), STEPS)


def _start(poles: np.ndarray, count: int, rng: np.random.Generator) -> _Mixture:
    """Seeds far from one another, as in k-means++."""
    means = poles[[rng.integers(len(poles))]]
    for _ in range(count - 1):
        apart = (1 - np.abs(poles @ means.T).max(axis=1)).clip(1e-12)
        means = np.vstack([means, rng.choice(poles, p=apart / apart.sum())])
    return _Mixture(means, np.full(count, 20.0), np.full(count + 1, 1 / (count + 1)))


def _refine(poles: np.ndarray, mixture: _Mixture, steps: int) -> _Mixture:
    """Expectation and maximisation."""
    for _ in range(steps):
        weights = mixture.densities(poles) + 1e-12
        weights /= weights.sum(axis=1, keepdims=True)
        members = weights.sum(axis=0)
        resultants = (weights[:, :-1] * np.where(poles @ mixture.means.T < 0, -1, 1)).T @ poles
        lengths = np.linalg.norm(resultants, axis=1)
        # As if each set had two more poles at k = 20, so that two close readings are not a set.
        k = (members[:-1] + 1) / (members[:-1] - lengths + 2 / 20)
        mixture = _Mixture(
            resultants / lengths[:, None], k.clip(MIN_K, MAX_K), members / len(poles)
        )
    return mixture


def _merge(poles: np.ndarray, mixture: _Mixture) -> _Mixture:
    """Real sets are not quite Fisher's, so the fit splits them. Parts of one peak are one set."""
    means, shares = mixture.means, mixture.shares
    peak = np.arange(len(means))
    for a, b in combinations(range(len(means)), 2):
        arc = np.linspace(means[a], np.copysign(1, means[a] @ means[b]) * means[b], 30)
        density = mixture.densities(arc / np.linalg.norm(arc, axis=1, keepdims=True)).sum(axis=1)
        if density.min() > VALLEY * min(density[0], density[-1]):
            peak[peak == peak[b]] = peak[a]
    parts = [np.flatnonzero(peak == name) for name in np.unique(peak)]
    largest = [part[shares[part].argmax()] for part in parts]
    joined = np.array([*(shares[part].sum() for part in parts), shares[-1]])
    return _refine(poles, _Mixture(means[largest], mixture.k[largest], joined), STEPS)

"""From the LSTM's draws to the posterior, in independent groups that check one another."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp
from threadpoolctl import threadpool_limits

from backanalysis.inversion.posterior import Posterior, Problem
from backanalysis.inversion.proposal import Cloud
from backanalysis.inversion.sampler import Sample, anneal
from scenarios.arrays import Array
from scenarios.results import Estimate

GROUPS, MOVES, KEPT = 6, 14, 1000
# Small groups come out too narrow. A long record costs more, and has more error of its own.
DRAWS_PER_RUN, RECORD_DAYS = (11, 5), (700, 2000)
# A group's evidence is itself uncertain by a factor of about ten, so its weight is softened.
SOFTENING = 2.5


class Weighted(NamedTuple):
    posterior: Posterior
    log_evidence: float
    draws: int
    effective_draws: float  # of those, as the likelihood weights them before any is moved
    agreed: bool  # each half of the groups has its medians inside the intervals of the other


def weigh(problem: Problem, proposal: Cloud, seed: int, threads: int) -> Weighted | None:
    """None if next to no slope of the prior creeps and stands. Groups that disagree are doubled."""
    per_run = np.interp(problem.surrogate.timeline.days, RECORD_DAYS, DRAWS_PER_RUN)
    count, samples = round(per_run * problem.prior.settings.runs), list[Sample]()

    def group(number: int) -> Sample | None:
        rng = np.random.default_rng([seed, number])
        return anneal(problem.log_posterior, proposal, max(count, 80), MOVES, rng)

    for first in (0, GROUPS):
        with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
            samples += filter(None, pool.map(group, range(first, first + GROUPS)))
        if len(samples) < 2:
            return None
        rng = np.random.default_rng(seed)
        one, other = (_answers(_pooled(problem, samples[n::2], 300, rng)) for n in (0, 1))
        pairs = zip((*one, *other), (*other, *one), strict=True)
        agreed = all(theirs.low <= ours.median <= theirs.high for ours, theirs in pairs)
        if agreed := agreed and all(sample.converged for sample in samples):
            break
    log_evidence = logsumexp([one.log_evidence for one in samples]) - np.log(len(samples))
    draws = sum(sample.draws for sample in samples)
    effective = sum(sample.effective_draws for sample in samples)
    return Weighted(_pooled(problem, samples, KEPT, rng), log_evidence, draws, effective, agreed)


def _pooled(
    problem: Problem, samples: list[Sample], count: int, rng: np.random.Generator
) -> Posterior:
    evidence = np.array([sample.log_evidence for sample in samples])
    points: Array = np.concatenate([sample.points for sample in samples])
    weights = np.repeat(np.exp((evidence - evidence.max()) / SOFTENING), len(samples[0].points))
    shares = np.cumsum(weights) / weights.sum()
    chosen = np.searchsorted(shares, (np.arange(count) + 0.5) / count)
    return Posterior.at(problem, points[rng.permutation(chosen)], rng)


def _answers(posterior: Posterior) -> tuple[Estimate, Estimate]:
    persistence = posterior.persistence()
    return Estimate.of(persistence), Estimate.of(posterior.worst.fos(persistence))

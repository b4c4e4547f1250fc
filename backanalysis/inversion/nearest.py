"""The slope with constant parameters that comes nearest to the readings, and how near that is."""

from typing import NamedTuple

import numpy as np

from backanalysis.inversion.fit import FEWEST_MONTHS, monthly
from backanalysis.inversion.posterior import SHORTFALL, Posterior
from backanalysis.inversion.proposal import Cloud
from backanalysis.inversion.safety_table import BRACKET_ERROR
from backanalysis.inversion.sampler import IMPOSSIBLE, anneal
from backanalysis.inversion.unknowns import Slopes
from scenarios.arrays import Array

DRAWS, MOVES, TRIES = 96, 8, 3
GOOD_ENOUGH = 0.01, 0.01  # a share of the rates' squares, and of the net movement


class Limits(NamedTuple):
    """The engine differs a little from the surrogate, which matters on a knife's edge."""

    brink: float  # the most of the shortfall at which it would collapse
    rate_effect: float  # the least
    water: float  # the most of the head and the lag at which the mass would break up


USUAL, MILD = Limits(0.85, 0.025, 1.0), Limits(0.6, 0.1, 0.6)


class Nearest(NamedTuple):
    slope: Slopes  # one
    daily_mm: Array  # its history, as the stations would show it


def find_nearest(
    posterior: Posterior, rng: np.random.Generator, mild: bool = False
) -> Nearest | None:
    """By least squares on the monthly rates and on the movement itself, within the prior.

    A `mild` one keeps far from where parts of the mass could go their own way in the engine.
    """
    problem, read = posterior.problem, posterior.problem.curve.read
    places = monthly(read.days)
    if len(places) <= FEWEST_MONTHS:
        places = np.unique(
            np.linspace(0, len(read.days) - 1, 2 * FEWEST_MONTHS).round().astype(int)
        )
    days, read_mm = read.days[places], read.movement_mm[places, None]
    left = np.minimum(days.astype(int), problem.surrogate.timeline.days - 1)
    share, spans = (days - left)[:, None], np.diff(days)[:, None]
    least = GOOD_ENOUGH[0] * np.mean((np.diff(read_mm, axis=0) / spans) ** 2)
    least_mm2 = (GOOD_ENOUGH[1] * problem.scales.net_mm) ** 2 + problem.scales.noise_mm**2
    weight = 20.0 if len(spans) <= FEWEST_MONTHS else 60.0  # against the prior
    middle, spread = (f(posterior.points[:, SHORTFALL]) for f in (np.mean, np.std))
    table, timeline = problem.surrogate.table, problem.surrogate.timeline
    # A mass that parts under a high head only creeps a little faster. A toe that blows out ends it.
    waters = (
        (table.whole_head_m, timeline.heads_m, np.inf if mild else 4.0),
        (table.whole_lag_m, timeline.lags_m, np.inf),
    )
    wholes = [one for one in waters if np.isfinite(one[0])]

    def tried(points: Array) -> tuple[Slopes, Array, Array, Array]:
        placed = problem.place(points)
        slip_mm, collapse_day = problem.surrogate.histories(
            placed.slopes, runaway_mm_day=1e9, demand=placed.demand
        )
        daily_mm = slip_mm * placed.slopes.law.station_gain
        misses_mm = read_mm - (1 - share) * daily_mm[left] - share * daily_mm[left + 1]
        closeness = -weight * np.log(np.mean((np.diff(misses_mm, axis=0) / spans) ** 2, 0) + least)
        closeness -= 5 * np.log(np.mean((misses_mm - misses_mm[0]) ** 2, 0) + least_mm2)
        closeness -= (
            (points[:, SHORTFALL] - middle) / spread
        ) ** 2 / 2  # it must confirm this answer
        stands = np.isinf(collapse_day) & (placed.log_prior > IMPOSSIBLE) & np.isfinite(closeness)
        law, limits = placed.slopes.law, MILD if mild else USUAL
        stands &= np.exp(points[:, SHORTFALL]) < limits.brink * law.fast_strength_gain
        stands &= law.rate_effect >= min(limits.rate_effect, problem.prior.surface.rate_effect or 1)
        # Room for the engine to be corrected, since no JPR is above 1.
        room = (1 - law.persistence) / (BRACKET_ERROR * problem.prior.per_fos)
        closeness -= 5 * np.maximum(1 - room, 0)
        for most_m, water_m, most_penalty in wholes:
            excess = water_m(placed.slopes.hydrology).max(axis=0) / (limits.water * most_m) - 1
            closeness -= np.clip(300 * excess, 0, most_penalty)
        return placed.slopes, daily_mm, closeness, np.where(stands, placed.log_prior, -np.inf)

    def log_target(points: Array) -> Array:
        found = [np.add(*tried(points[one])[2:]) for one in problem.in_batches(len(points))]
        return np.nan_to_num(np.concatenate(found), nan=IMPOSSIBLE).clip(IMPOSSIBLE)

    # The best constant slope may lie far from those that the filter corrects.
    proposals = [Cloud.round(posterior.points), Cloud.broad(posterior.points.shape[1])] * TRIES
    samples = [anneal(log_target, proposal, DRAWS, MOVES, rng) for proposal in proposals]
    if not (points := [sample.points for sample in samples if sample]):
        return None
    slopes, daily_mm, closeness, _ = tried(np.concatenate(points))
    best = int(closeness.argmax())
    return Nearest(slopes[best : best + 1], daily_mm[:, best])

"""The slopes of a posterior, carried on past the last reading with the error that the model has."""

from typing import NamedTuple

import numpy as np

from backanalysis.inversion.likelihood import MONTH_DAYS
from backanalysis.inversion.posterior import Posterior, Problem
from backanalysis.inversion.unknowns import Errors, Slopes
from scenarios.arrays import Array
from scenarios.build.timeline import YEAR_DAYS, Timeline

DRAWS, HINDCAST_DRAWS = 2000, 64
RELAPSING, RELAPSE_DAYS = 0.2, 20.0  # a share of the futures, and how soon
FREEDOM = 6.0  # degrees: a sum of many surprises has lighter tails than one


class Futures(NamedTuple):
    moved_mm: Array  # (days, draws) what the curve would read each day, less its last reading
    collapse_days: Array  # (draws,) after the last reading; infinite for a slope that stands


def carry_on(
    posterior: Posterior, timelines: list[Timeline], days: int, rng: np.random.Generator
) -> Futures:
    """Under each of these calendars, which reach `days` beyond the last reading."""
    curve, followed = posterior.problem.curve, posterior.followed
    picks = rng.permutation(np.arange(DRAWS) % len(posterior.slopes))
    now = posterior.slopes.but(persistence=posterior.steady_persistence())[picks]
    errors, length = now.errors, timelines[0].days - int(curve.days[-1])
    start = followed.wander[-1, picks] + followed.wander_sd[-1, picks] * rng.normal(size=DRAWS)
    wander, paces = strayings(errors, start, length, rng)
    wander -= np.outer(np.expm1(-np.arange(length) / RELAPSE_DAYS), relapses(posterior, rng)[picks])
    moved_mm, collapse_days = run_on(posterior.problem, now, timelines, days, wander, paces)
    read_mm = followed.slip_mm[0, picks] + curve.movement_mm[-1] - curve.movement_mm[0]
    moved_mm += followed.slip_mm[-1, picks] - read_mm
    ahead = np.arange(1, days + 1)[:, None]
    stays = np.exp(-ahead / errors.drift_days)
    # The error of the slip at the last reading is nearly the opposite of that of the drift.
    moved_mm += stays * followed.drift_mm[picks]
    variance = (1 - stays**2) * errors.drift_mm**2 + (errors.noise * curve.error_mm[-1]) ** 2
    variance += (followed.slip_sd_mm[picks] * (1 - stays / 2)) ** 2
    variance += errors.stray_mm**2 * ahead / MONTH_DAYS
    return Futures(moved_mm + np.sqrt(variance) * rng.standard_t(FREEDOM, DRAWS), collapse_days)


def relapses(posterior: Posterior, rng: np.random.Generator) -> Array:
    """What each slope's JPR may get back of all that it seems to have lost.

    A real slope that has rested through wet years can start again. Its rest may have had a cause
    that the model lacks, which the fit then took for hardening.
    """
    gained = (posterior.slopes.law.persistence - posterior.persistence()).clip(0)
    relapsing = rng.random(len(gained)) < RELAPSING
    return np.asarray(gained * relapsing * np.sqrt(rng.random(len(gained))))


def run_on(
    problem: Problem,
    now: Slopes,
    timelines: list[Timeline],
    days: int,
    wander: Array,
    paces: Array,
) -> Futures:
    """Slip alone, of slopes as they are at the last reading. They share the calendars evenly."""
    last, first_day = problem.curve.days[-1], int(problem.curve.days[-1])
    runaway_mm_day = problem.runaway_mm_day
    slip_mm, collapse_days = np.zeros((len(wander) + 1, len(now))), np.zeros(len(now))
    shares = np.array_split(np.arange(len(now)), len(timelines))
    for timeline, rows in zip(timelines, shares, strict=True):
        surrogate = problem.surrogate.on(timeline)
        for some in (rows[batch] for batch in problem.in_batches(len(rows))):
            slip_mm[:, some], collapse_days[some] = surrogate.histories(
                now[some], first_day, wander[:, some], paces[:, some], runaway_mm_day
            )
    share = last - first_day
    slip_mm = (1 - share) * slip_mm[: days + 1] + share * slip_mm[int(share > 0) :][: days + 1]
    return Futures((slip_mm[1:] - slip_mm[0]) * now.law.station_gain, collapse_days)


def strayings(
    errors: Errors, start: Array, days: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Each day's wander of the JPR from `start` on, and the factor on its creep: (days, slopes)."""
    wander, log_paces = np.empty((2, days, len(start)))
    kept, lasts = np.exp(-1 / errors.wander_days), np.exp(-2 / MONTH_DAYS)
    # Each future has a restlessness of its own, which gives the filter's heavy tails.
    restless = np.sqrt(FREEDOM / rng.chisquare(FREEDOM, len(start))).clip(max=4)
    steps = rng.normal(size=(2, days, len(start)))
    now, pace = start, rng.normal(size=len(start))
    for day in range(days):
        wander[day] = now = kept * now + restless * errors.wander / YEAR_DAYS**0.5 * steps[0, day]
        log_paces[day] = pace = lasts * pace + np.sqrt(1 - lasts**2) * steps[1, day]
    return wander, np.exp(np.log1p(errors.pace * restless) * log_paces)


def hindcasts(posterior: Posterior, points: Array, days: int) -> Array:
    """The median movement in each of the days after these points of the curve, (points, days + 1).

    Each starts from what the filter knew there. It is NaN beyond the calendar.
    """
    surrogate, curve = posterior.problem.surrogate, posterior.problem.curve
    slopes = posterior.slopes[:HINDCAST_DRAWS]
    demand, found = surrogate.demand(slopes.hydrology), np.full((len(points), days + 1), np.nan)
    for row, point in zip(found, points, strict=True):
        first = round(curve.days[point])
        length = min(days, surrogate.timeline.days - first)
        kept = np.exp(-np.arange(length)[:, None] / slopes.errors.wander_days)
        then = slopes.but(persistence=posterior.steady_persistence(point)[: len(slopes)])
        wander = kept * posterior.followed.wander[point, : len(slopes)]
        slip_mm = surrogate.histories(then, first, wander, demand=demand.since(first)).slip_mm
        row[: length + 1] = np.median(slip_mm * slopes.law.station_gain, axis=1)
    return found

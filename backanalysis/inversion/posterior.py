"""The one posterior: the LSTM's draws, weighted by the likelihood of every reading.

A point has two coordinates before those of the `Prior`. The first is the log of the shortfall of
strength on the slope's worst day. The second is the log of its whole slip, were it free of error,
over that of the readings. In these the posterior is a blob, where in JPR and viscosity it is a thin
curved sheet.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from backanalysis.inversion.creep_law import ONSET, compiled, creep, fos_of
from backanalysis.inversion.likelihood import Filtered, Steps, filtered
from backanalysis.inversion.prior import Prior, Scales
from backanalysis.inversion.readings import Curve
from backanalysis.inversion.sampler import IMPOSSIBLE
from backanalysis.inversion.surrogate import RUNAWAY_MM_DAY, Demand, Surrogate
from backanalysis.inversion.unknowns import Slopes
from scenarios.arrays import Array

SHORTFALL, PACE, OWN = 0, 1, 2
CACHED_VALUES = 250_000  # slopes x days at once, so that they stay in the processor's cache


class Placed(NamedTuple):
    slopes: Slopes
    demand: Demand
    log_prior: Array  # of the points, and IMPOSSIBLE where no such slope can be


def even_shortfalls(slopes: Slopes, rng: np.random.Generator) -> Array:
    """Their logs, for safety factors that are even from the onset of creep down to collapse."""
    return np.asarray(np.log(1 / rng.uniform(1 / (1 + slopes.law.fast_strength_gain), 1) - 1))


@dataclass(frozen=True)
class Problem:
    """One record of one slope. The surrogate's calendar ends with the day of the last reading."""

    surrogate: Surrogate
    prior: Prior
    curve: Curve

    @cached_property
    def scales(self) -> Scales:
        curve = self.curve
        net_mm = max(curve.net_mm, curve.noise_mm)
        return Scales(net_mm, curve.mean_pace_mm_day, curve.noise_mm, len(curve.station_gains))

    @cached_property
    def _steps(self) -> Steps:
        return Steps.of(self.curve)

    @cached_property
    def _slid_m(self) -> Array:
        """By each day, as the readings have it, and at their mean pace before they start."""
        curve, days = self.curve, np.arange(self.surrogate.timeline.days + 1)
        read_mm = np.interp(days, curve.days, curve.movement_mm - curve.movement_mm[0])
        return np.asarray(read_mm + np.minimum(days, curve.days[0]) * self.scales.pace_mm_day) / 1e3

    @cached_property
    def runaway_mm_day(self) -> float:
        """A speed that counts as a collapse, well above any that this slope has survived."""
        return max(RUNAWAY_MM_DAY, 3 * self.curve.fastest_mm_day)

    def in_batches(self, count: int) -> list[slice]:
        size = max(CACHED_VALUES // (self.surrogate.timeline.days + 1) // 32, 1) * 32
        return [slice(first, first + size) for first in range(0, count, size)]

    def unplaced(self, points: Array) -> Slopes:
        shortfall = np.exp(points[:, SHORTFALL].clip(max=2))
        return self.prior.slopes(points[:, OWN:], self.scales, self.surrogate.timeline, shortfall)

    def any_that_creep(self, count: int, rng: np.random.Generator) -> Array:
        """Points of the prior, but for their pace."""
        points = rng.normal(size=(count, OWN + len(self.prior.names)))
        points[:, SHORTFALL] = even_shortfalls(self.unplaced(points), rng)
        points[:, PACE] = 0
        return points

    def place(self, points: Array, slopes: Slopes | None = None) -> Placed:
        """The slopes at these points. `slopes` are their `unplaced` ones, if they are at hand."""
        surrogate, slopes = self.surrogate, slopes or self.unplaced(points)
        law, demand = slopes.law, surrogate.demand(slopes.hydrology)
        shortfall, onset = np.exp(points[:, SHORTFALL].clip(-20, 2)), surrogate.response.onset_fos
        growth, first_day = law.persistence_growth_per_m / law.station_gain, int(self.curve.days[0])
        persistence, unit_mm = _anchor(
            *demand,
            self._slid_m,
            growth,
            onset / (1 + shortfall),
            law.rate_effect,
            onset,
            first_day,
        )
        slip_mm = self.scales.net_mm * np.exp(points[:, PACE].clip(-20, 20)) / law.station_gain
        viscosity = surrogate.pace_mm_day(slip_mm / np.maximum(unit_mm, 1e-12))
        gain = law.fast_strength_gain  # the density is that of `even_shortfalls`
        log_prior = np.log(shortfall / (1 + shortfall) ** 2 * (1 + gain) / gain)
        log_prior += self.prior.viscosity_density(viscosity)
        log_prior -= (
            (points[:, OWN:] ** 2).sum(axis=1) + np.log(2 * np.pi) * len(points.T[OWN:])
        ) / 2
        possible = (shortfall < gain) & (persistence >= 0) & (persistence <= 1)
        slopes = slopes.but(persistence=persistence, viscosity_pa_s_m=viscosity)
        return Placed(slopes, demand, np.where(possible, log_prior, IMPOSSIBLE))

    def follow(self, placed: Placed) -> Filtered:
        return filtered(self.surrogate, placed.demand, placed.slopes, self.curve, self._steps)

    def log_posterior(self, points: Array) -> Array:
        """Less the log of the evidence."""
        found, slopes = np.full(len(points), IMPOSSIBLE), self.unplaced(points)
        hopeful = np.flatnonzero(points[:, SHORTFALL] < np.log(slopes.law.fast_strength_gain))
        for batch in self.in_batches(len(hopeful)):
            rows = hopeful[batch]
            placed = self.place(points[rows], slopes[rows])
            followed = self.follow(placed)
            stands = followed.least_fos * (1 + placed.slopes.law.fast_strength_gain) > 1
            total = placed.log_prior + followed.log_likelihood
            sound = stands & np.isfinite(total) & (placed.log_prior > IMPOSSIBLE)
            found[rows] = np.where(sound, total, IMPOSSIBLE)
        return found


@dataclass(frozen=True)
class Posterior:
    """Slopes of equal weight."""

    problem: Problem
    points: Array
    slopes: Slopes  # at the start of the calendar
    followed: Filtered
    worst: Demand  # (slopes,) of each one's worst day, on the slope as it now is
    last: Demand  # (slopes,) of the day of the last reading
    normals: Array  # (slopes,) where in its doubt each one's wander lies

    @classmethod
    def at(cls, problem: Problem, points: Array, rng: np.random.Generator) -> "Posterior":
        followed, slopes, worst, last = [], [], [], []
        for batch in problem.in_batches(len(points)):
            placed = problem.place(points[batch])
            followed.append(problem.follow(placed))
            slopes.append(placed.slopes)
            present = problem.surrogate.at_its_weakest().demand(placed.slopes.hydrology)
            days = present.fos(placed.slopes.law.persistence).argmin(axis=0)
            worst.append([values[days, np.arange(len(days))] for values in present])
            last.append([values[-1] for values in present])
        joined = Filtered(*(np.concatenate(one, axis=-1) for one in zip(*followed, strict=True)))
        at_worst, at_last = (Demand(*np.concatenate(one, axis=1)) for one in (worst, last))
        normals = rng.normal(size=len(points))
        return cls(problem, points, Slopes.joined(slopes), joined, at_worst, at_last, normals)

    def steady_persistence(self, point: int = -1) -> Array:
        """At a point of the curve, without the wander."""
        law = self.slopes.law
        slid_m = self.followed.slip_mm[point] / law.station_gain / 1e3
        return np.minimum(law.persistence + law.persistence_growth_per_m * slid_m, 1.0)

    def wander(self, point: int = -1) -> Array:
        return np.asarray(
            self.followed.wander[point] + self.normals * self.followed.wander_sd[point]
        )

    def persistence(self, point: int = -1) -> Array:
        """It is over 1 where the slope is weaker than its joints are said to be."""
        return np.asarray(self.steady_persistence(point) + self.wander(point))


@compiled
def _anchor(
    critical: Array,
    per_fos: Array,
    slid_m: Array,
    growth_per_m: Array,
    worst_fos: Array,
    rate_effect: Array,
    onset_fos: float,
    first_day: int,
) -> tuple[Array, Array]:
    """The JPR at the start that gives `worst_fos` at worst, and the slip at unit pace."""
    persistence, total = np.full(len(worst_fos), 1e9), np.zeros(len(worst_fos))
    for day in range(len(critical)):
        at, worth, slid = critical[day], per_fos[day], slid_m[day]
        for n in range(len(total)):
            then = at[n] + (1 - worst_fos[n]) * worth[n] - growth_per_m[n] * slid
            persistence[n] = min(persistence[n], then)
    for day in range(first_day, len(critical) - 1):
        start, end, worth, slid = critical[day], critical[day + 1], per_fos[day + 1], slid_m[day]
        for n in range(len(total)):
            now = min(persistence[n] + growth_per_m[n] * slid, 1.0)
            fos = fos_of(now, (start[n] + end[n]) / 2, worth[n]) / onset_fos
            total[n] += creep(fos, rate_effect[n], ONSET)[0]
    return persistence, total

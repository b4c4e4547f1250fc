"""The engine's safety factor at any JPR and in any water, whatever the calendar.

Every strength of the sliding surface is linear in the JPR, and so is the factor of sliding on it.
Two runs therefore give it for one state of the water.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from scenarios.analyses.safety import FosCase
from scenarios.arrays import Array
from scenarios.build.loads import Change
from scenarios.build.slope import Slope
from scenarios.build.timeline import WorstWater
from scenarios.execution.executor import Executor, required
from scenarios.site import Site

HEAD_SHARES = np.linspace(0, 1, 8) ** 1.5  # of the mass's greatest thickness
LEVEL_SHARES = np.linspace(0, 1, 8) ** 1.6  # of its height: a reservoir is usually at its toe
LAG_SHARES = np.array([-0.5, 0, 0.2, 0.45, 0.9])  # of that thickness
WHOLE = 0.8  # of the volume that fails in the driest state
BRACKET_ERROR = 0.003  # of a safety factor, at most
MOST_FAILED = 0.25  # of a batch of runs. The table is bridged over them
LEAST_SLOPE = 0.01  # of the safety factor against the JPR


class Condition(NamedTuple):
    head_m: float
    level_m: float
    lag_m: float
    changes: tuple[Change, ...]


@dataclass(frozen=True)
class SafetyTable:
    """The safety factor is 1 + (critical - JPR) / per_fos."""

    heads_m: Array  # one, if the scenario has no head
    levels_m: Array  # one, unless the level comes from a record
    critical: Array  # (levels, heads) the JPR at which the factor is 1
    per_fos: Array  # (levels, heads) the JPR that a whole unit of the factor is worth
    lags_m: Array
    by_lag: Array  # (levels, lags) what each adds to `critical`
    thickness_m: float
    # The most head and lag under which the mass still slides as one, and loses no toe.
    whole_head_m: float
    whole_lag_m: float

    def fos(self, persistence: float) -> Array:
        return 1 + (self.critical - persistence) / self.per_fos

    def at_levels(self, level_m: Array) -> Array:
        """(days, 2 x heads + lags): `critical`, `per_fos` and `by_lag` side by side."""
        columns = np.c_[self.critical, self.per_fos, self.by_lag]
        if len(self.levels_m) == 1:
            return np.repeat(columns, len(level_m), axis=0)
        return np.stack([np.interp(level_m, self.levels_m, one) for one in columns.T], axis=1)


def tabulate_safety(site: Site, slope: Slope, executor: Executor) -> SafetyTable:
    """Of the slope with the changes that have been made by the end of the calendar."""
    timeline, made = site.timeline, site.changes_made
    thickness_m, (bottom_m, top_m) = slope.thickness_m, slope.heights_m
    is_wet = timeline.rain_mm is not None or timeline.has_piezometer or timeline.gauge_m.any()
    heads_m = thickness_m * HEAD_SHARES if is_wet else np.zeros(1)
    if timeline.has_level_record:
        levels_m = bottom_m + (top_m - bottom_m) * LEVEL_SHARES
    else:
        levels_m = timeline.level_m[:1]
    states = [Condition(h, level, 0.0, made) for level in levels_m for h in heads_m]
    (first,), (worth,), _ = lines(site, states[:1], np.ones(1), np.full(1, 0.2), executor)
    guess = np.full(len(states), first - 0.15 * worth * is_wet)
    found = lines(site, states, guess, np.full(len(states), worth), executor)
    critical, per_fos, moving_m3 = (values.reshape(len(levels_m), -1) for values in found)
    critical, per_fos = (
        _smoothed(critical, BRACKET_ERROR * per_fos),
        _smoothed(per_fos, 0.03 * per_fos),
    )
    lags_m, by_lag = thickness_m * LAG_SHARES, np.zeros((len(levels_m), len(LAG_SHARES)))
    lagging_m3, whole_m3 = np.full(by_lag.shape, np.inf), WHOLE * moving_m3[0, 0]
    if timeline.has_level_record:
        column, lagging = min(2, len(heads_m) - 1), lags_m != 0
        ways = itertools.product(levels_m, lags_m[lagging])
        states = [Condition(heads_m[column], level_m, lag_m, made) for level_m, lag_m in ways]
        before, worths = (np.repeat(one[:, column], lagging.sum()) for one in (critical, per_fos))
        fos, volumes_m3 = factors(site, states, tried := before.clip(0, 1), executor)
        by_lag[:, lagging] = _bridged(tried + (fos - 1) * worths - before).reshape(
            len(levels_m), -1
        )
        lagging_m3[:, lagging] = volumes_m3.reshape(len(levels_m), -1)

    def last_whole(nodes_m: Array, volumes_m3: Array) -> float:
        parted = (volumes_m3 < whole_m3).any(axis=0) & (nodes_m > nodes_m[nodes_m > 0][:1].sum())
        return float(nodes_m[parted.argmax() - 1]) if parted.any() else np.inf

    limits_m = last_whole(heads_m, moving_m3), last_whole(lags_m, lagging_m3)
    return SafetyTable(heads_m, levels_m, critical, per_fos, lags_m, by_lag, thickness_m, *limits_m)


def _bridged(values: Array) -> Array:
    known = np.flatnonzero(np.isfinite(values))
    return np.asarray(np.interp(np.arange(len(values)), known, values[known]))


def _smoothed(values: Array, errors: Array) -> Array:
    """Along the heads, by no more than these errors: precise readings would fit any kink."""
    if values.shape[1] == 1:
        return values
    cubic = np.vander(HEAD_SHARES, 4)
    return np.asarray(
        values + np.clip(values @ (cubic @ np.linalg.pinv(cubic)) - values, -errors, errors)
    )


def change_effects(site: Site, table: SafetyTable, executor: Executor) -> dict[int, Array]:
    """From each of these days on: what to add to the table's `critical` and `per_fos`."""
    days = sorted({0, *(max(change.day, 0) for change in site.changes)})
    if len(days) == 1:
        return {}
    place = min(2, len(table.levels_m) - 1), min(1, len(table.heads_m) - 1)
    water = table.heads_m[place[1]], table.levels_m[place[0]], 0.0
    stages = [tuple(change for change in site.changes if change.day <= day) for day in days]
    usual = np.array([table.critical[place], table.per_fos[place]])
    states = [Condition(*water, made) for made in stages]
    guess, per_fos = np.outer(usual, np.ones(len(days)))
    found = np.transpose(lines(site, states, guess, per_fos, executor)[:2]) - usual
    return {
        day: effect * (made != site.changes_made)
        for day, effect, made in zip(days, found, stages, strict=True)
    }


def lines(
    site: Site, states: Sequence[Condition], guess: Array, per_fos: Array, executor: Executor
) -> tuple[Array, Array, Array]:
    """Each state's `critical` and `per_fos`, from guesses of both, and the volume that fails."""
    first = guess.clip(0, 1).round(4)
    fos, moving_m3 = factors(site, states, first, executor)
    wanted = np.where(fos < 0.93, 1.1, np.minimum(0.85, fos - 0.15))
    second = (first + np.nan_to_num(fos - wanted) * per_fos).clip(0, 1)
    step = np.minimum(0.15 * per_fos, 0.5)
    other_way = np.where(first > 0.5, first - step, first + step)
    second = np.where(np.abs(second - first) < step / 2, other_way, second).round(4)
    other, other_m3 = factors(site, states, second, executor)
    slope = np.maximum((fos - other) / (second - first), LEAST_SLOPE)
    slope = np.where(np.isnan(slope), 1 / per_fos, slope)
    nearer = np.isnan(other) | (np.abs(fos - 1) < np.abs(other - 1))
    critical = np.where(nearer, first + (fos - 1) / slope, second + (other - 1) / slope)
    return _bridged(critical), 1 / slope, np.minimum(moving_m3, other_m3)


def factors(
    site: Site, states: Sequence[Condition], persistences: Array, executor: Executor
) -> Array:
    """Two rows: the safety factors, and the volumes that fail. NaN and 0 if a run breaks down."""

    def case(state: Condition, persistence: float) -> FosCase:
        usual = FosCase.of(site.changed({"slide.persistence": persistence}), wet_only=True)
        levels_m, lags_m = (float(state.level_m),), (float(state.lag_m),)
        water = WorstWater(float(state.head_m), levels_m, site.timeline.table, lags_m)
        return replace(usual, water=water, changes=state.changes)

    cases = list(map(case, states, persistences.tolist()))
    runs = required(executor.map(cases, "safety factors in other water", arrays=False), MOST_FAILED)
    return np.array([(run.fos, run.moving_volume_m3) if run else (np.nan, 0) for run in runs]).T

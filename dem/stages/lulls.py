"""Runs of days on which nothing can slip, passed in one leap.

A slope at rest is given the worst water of the days ahead. If it stands that with the strength
that it has at rest, it is elastic on all of them, and its movement follows from a few more waters.
"""

from collections.abc import Callable, Sequence

import numpy as np

from dem.kernels.vec import Array
from dem.loads.loading import WaterState
from dem.materials import Material
from dem.measures import movement_m, pose
from dem.solver import Solver
from dem.stages.calm import DAY_SLIP_M, heat_m
from dem.stages.statics import BALANCED, scaled_gravity_m_s2

HEAD, LAG, LEVEL = range(3)  # columns of the waters
FIELDS = "head_m", "lag_m", "level_m"
LEVELS = 7  # that are tried through the whole range of a reservoir
DAYS_PER_WATER = 2  # fewer days are stepped through sooner than a water is tried
SETTLING_M = 5e-5  # as DAY_SLIP_M: the slip of joints that only find their seats, in one leap
MOST_HOLDS = 8
REMEMBERED = 20


class Lulls:
    CHECKPOINTED = ("_slipped",)

    def __init__(self, waters: Sequence[WaterState], steps: int) -> None:
        """A change of load is put on over so many `steps`."""
        self._states, self._steps = waters, steps
        self._waters = np.array([[getattr(water, key) for key in FIELDS] for water in waters])
        self._waters[np.isinf(self._waters)] = 0.0  # no free water, on any day
        self._level_step_m = float(np.ptp(self._waters[:, LEVEL])) / (LEVELS - 1)
        self.forget()

    def forget(self) -> None:
        self._slipped: list[Array] = []  # waters that are not worth trying again

    def after_still_day(self, water: int) -> None:
        now = self._waters[water]
        near_m = self._level_step_m / 2
        self._slipped = [
            then
            for then in self._slipped
            if (then[:LEVEL] > now[:LEVEL]).any() or abs(then[LEVEL] - now[LEVEL]) > near_m
        ]

    def leap(
        self,
        solver: Solver,
        materials: Callable[[], Sequence[Material]],
        days: range,
        loads_of: Callable[[WaterState], Array],
        read: Callable[[Solver], Array],
    ) -> Array | None:
        """Pass as many of these days as it can, and return what `read` would give after each."""
        count = len(days)
        while count:
            waters = self._waters[days.start : days.start + count + 1]
            waters = waters[: self._worth_trying(waters[1:]) + 1]
            tried = self._to_try(waters)
            if (count := len(waters) - 1) < DAYS_PER_WATER * (sum(map(len, tried)) + 1):
                break
            trial, end = solver.fork(), self._states[days.start + count]
            trial.set_materials([material.static() for material in materials()])
            if (found := self._probe(trial, tried, end, loads_of, read)) is not None:
                first = read(solver)
                solver.take(trial)
                return _interpolated(waters, tried, found, first, read(solver))
            count //= 2
        return None

    def _worth_trying(self, waters: Array) -> int:
        """How many of these come before their worst is as bad as one that has slipped."""
        count = len(waters)
        highest = np.maximum.accumulate(waters)
        lowest_m = np.minimum.accumulate(waters[:, LEVEL])
        for then in self._slipped:
            bad = (highest[:count] >= then).all(axis=1) & (lowest_m[:count] <= then[LEVEL])
            count -= int(bad.sum())
        return count

    def _to_try(self, waters: Array) -> list[Array]:
        """For the level, the head and the lag: waters that differ from the worst in that alone."""
        low, high = waters.min(axis=0), waters.max(axis=0)
        levels = 1 + int(np.ceil((high[LEVEL] - low[LEVEL]) / (self._level_step_m or 1) - 1e-9))
        tried = []
        for column, count in ((LEVEL, levels), (HEAD, 3), (LAG, 3)):
            values = np.linspace(low[column], high[column], count)
            values = values if column == LEVEL else values[values < high[column]]
            tried.append(np.tile(high, (len(values), 1)))
            tried[-1][:, column] = values
        return tried

    def _probe(
        self,
        trial: Solver,
        tried: list[Array],
        end: WaterState,
        loads_of: Callable[[WaterState], Array],
        read: Callable[[Solver], Array],
    ) -> Array | None:
        """The reading at each water, if it stands them all. It is left under that of the `end`."""
        most_m, readings = heat_m(trial) + SETTLING_M, []
        for water in np.concatenate(tried):
            level_m = water[LEVEL] if np.isfinite(end.level_m) else end.level_m
            state = end._replace(head_m=water[HEAD], lag_m=water[LAG], level_m=level_m)
            if not bears(trial, loads_of(state), self._steps, most_m):
                self._slipped = [water, *self._slipped[:REMEMBERED]]
                return None
            readings.append(read(trial))
        return np.array(readings) if bears(trial, loads_of(end), self._steps, most_m) else None


def bears(solver: Solver, loads: Array, steps: int, most_heat_m: float) -> bool:
    """Put loads on over so many steps, and tell whether it soon comes to rest within that heat."""
    creeping = solver.settings
    solver.brake(np.zeros(solver.model.blocks))
    solver.settings = creeping._replace(drag_per_s=1.5 * creeping.drag_per_s, mean_per_s=0.0)
    # A block that tips or falls makes no heat.
    still_m = BALANCED * scaled_gravity_m_s2(solver) / solver.settings.drag_per_s * steps
    solver.set_loads(loads, over_steps=steps)
    solver.run(steps)
    solver.set_loads(loads)
    for _ in range(MOST_HOLDS):
        before, before_m = pose(solver), heat_m(solver)
        solver.run(steps)
        after_m = heat_m(solver)
        still = after_m - before_m < DAY_SLIP_M / 4 and movement_m(solver, before).max() < still_m
        if still or after_m > most_heat_m:
            break
    solver.settings = creeping
    return still and after_m <= most_heat_m


def _interpolated(
    waters: Array, tried: list[Array], readings: Array, first: Array, last: Array
) -> Array:
    """A row for each water but the first. The effects of level, head and lag are added up."""
    parts = np.split(readings, np.cumsum([len(part) for part in tried])[:-1])
    worst, rows = (tried[0][-1:], parts[0][-1:]), np.zeros((len(waters), len(first)))
    for column, at, found in zip((LEVEL, HEAD, LAG), tried, parts, strict=True):
        if column != LEVEL:
            at, found = np.r_[at, worst[0]], np.r_[found, worst[1]]
        shares = [np.interp(waters[:, column], at[:, column], one) for one in np.eye(len(at))]
        rows += np.transpose(shares) @ found
    along = np.linspace(0, 1, len(waters))[:, None]
    return np.asarray(rows + (first - rows[0]) * (1 - along) + (last - rows[-1]) * along)[1:]

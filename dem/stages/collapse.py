"""A slope has collapsed when it cannot stand even with its fast strength."""

from collections.abc import Callable, Sequence

import numpy as np

from dem.kernels.vec import Array
from dem.loads.loading import WaterState
from dem.measures import failing_movement_m, pose
from dem.solver import Solver
from dem.stages.lulls import LEVELS
from dem.stages.statics import FAILED, Leash, stands_soon, stands_with

NOTICEABLE_M = 5e-5  # a day's movement of a slope with no viscosity that calls for a check
DAYS_AHEAD = 365, 60, 15


class CollapseWatch:
    """Puts that to a static test, on days when the answer could have changed.

    Those are days of water beyond any tested, since a peak may be gone before scaled masses feel
    it, and days when the slope moves about as fast as its viscosity can allow. A moving reservoir
    brings new water daily, so with `shortcuts` the worst of the days ahead is tested first.
    """

    CHECKPOINTED = "_passed", "_waters", "_not_before"

    def __init__(self, waters: Sequence[WaterState], fastest_m_day: float, shortcuts: bool) -> None:
        self._states, self._alarm_m = waters, max(0.7 * fastest_m_day, NOTICEABLE_M)
        levels_m = [water.level_m for water in waters]
        moves = shortcuts and min(levels_m) < max(levels_m)
        self._level_step_m = (max(levels_m) - min(levels_m)) / (LEVELS - 1) if moves else 0.0
        self._not_before = [0] * len(DAYS_AHEAD)  # the water until which each is not tried again
        self.forget()

    def forget(self) -> None:
        """The slope has been changed, so earlier tests say nothing."""
        self._passed: tuple[Array, float] = np.empty((0, 7)), 0.0  # a pose, and that day's movement
        self._waters: list[tuple[float, float, float]] = []  # heads, lags and levels

    def sees_collapse(
        self, solver: Solver, moved_m: float, at: int, loads_of: Callable[[WaterState], Array]
    ) -> bool:
        """After a day that has ended with water number `at`, and moved a failing share so far."""
        water, tomorrow = self._states[at], self._states[min(at + 1, len(self._states) - 1)]
        # A viscous slope gives warning by its speed, so its water is tested only where it turns.
        viscous = any(material.viscosity_pa_s_m for material in solver.materials)
        rising = tomorrow.head_m > water.head_m and tomorrow.level_m == water.level_m
        rising &= tomorrow.lag_m >= water.lag_m
        untested = not self._covers(water) and not (viscous and rising and self._waters)
        if not untested and not self._alarmed(solver, moved_m):
            return False
        if not (self._level_step_m and untested and self._stands_ahead(solver, at, loads_of)):
            trial = solver.fork()
            trial.set_loads(trial.loads)
            fast = [material.fast() for material in solver.materials]
            if not stands_with(trial, fast, leash=Leash(pose(trial))):
                return True
        self.note_standing(solver, moved_m, water)
        return False

    def note_standing(self, solver: Solver, moved_m: float, water: WaterState) -> None:
        self._waters.append((water.head_m, water.lag_m, water.level_m))
        self._passed = pose(solver), moved_m

    def _stands_ahead(
        self, solver: Solver, at: int, loads_of: Callable[[WaterState], Array]
    ) -> bool:
        """Under the highest head and lag of some days to come, at levels through their range."""
        fast = [material.fast() for material in solver.materials]
        for n, days in enumerate(DAYS_AHEAD):
            if at < self._not_before[n]:
                continue
            ahead = np.array([(w.head_m, w.lag_m, w.level_m) for w in self._states[at : at + days]])
            (head_m, lag_m, high_m), low_m = ahead.max(axis=0), ahead[:, 2].min()
            count = 1 + int(np.ceil((high_m - low_m) / self._level_step_m))
            tried = [(head_m, lag_m, level_m) for level_m in np.linspace(low_m, high_m, count)]
            trial, worst = solver.fork(), self._states[at]._replace(head_m=head_m, lag_m=lag_m)
            for _, _, level_m in tried:
                trial.set_loads(loads_of(worst._replace(level_m=level_m)))
                if not stands_soon(trial, fast):
                    self._not_before[n] = at + days
                    break
            else:
                self._waters += tried
                return True
        return False

    def _covers(self, water: WaterState) -> bool:
        levels_m = [
            level_m
            for head_m, lag_m, level_m in self._waters
            if head_m >= water.head_m and lag_m >= water.lag_m
        ]
        return min(levels_m, default=np.inf) <= water.level_m <= max(levels_m, default=-np.inf)

    def _alarmed(self, solver: Solver, moved_m: float) -> bool:
        if moved_m < self._alarm_m or not self._waters:
            return moved_m >= self._alarm_m
        where, at_m = self._passed
        return (
            moved_m > 1.02 * at_m
            or failing_movement_m(solver, where) > FAILED * solver.model.typical_size_m
        )

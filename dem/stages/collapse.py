"""A slope has collapsed when it cannot stand even with its fast strength."""

from collections.abc import Sequence

import numpy as np

from dem.kernels.vec import Array
from dem.loads.loading import WaterState
from dem.materials import Material
from dem.measures import failing_movement_m, pose
from dem.solver import Solver
from dem.stages.statics import FAILED, stands_with


class CollapseWatch:
    """Puts that to a static test, on days when the answer could have changed.

    Those are days of water beyond any tested, since a peak may be gone before scaled masses feel
    it, and days when the slope moves about as fast as its viscosity can allow.
    """

    CHECKPOINTED = "_passed", "_waters"

    def __init__(self, alarm_m: float) -> None:
        self._alarm_m = alarm_m
        self.forget()

    def forget(self) -> None:
        """The slope has been changed, so earlier tests say nothing."""
        self._passed: tuple[Array, float] = np.empty((0, 7)), 0.0  # a pose, and that day's movement
        self._waters: list[tuple[float, float, float]] = []  # heads, lags and levels

    def sees_collapse(
        self,
        solver: Solver,
        materials: Sequence[Material],
        yesterday: Array,
        water: WaterState,
        tomorrow: WaterState,
    ) -> bool:
        moved_m = failing_movement_m(solver, yesterday)
        # A viscous slope gives warning by its speed, so its water is tested only where it turns.
        viscous = any(material.viscosity_pa_s_m for material in materials)
        rising = tomorrow.head_m > water.head_m and tomorrow.level_m == water.level_m
        rising &= tomorrow.lag_m >= water.lag_m
        untested = not self._covers(water) and not (viscous and rising and self._waters)
        if not untested and not self._alarmed(solver, moved_m):
            return False
        trial = solver.fork()
        trial.set_loads(trial.loads)
        if not stands_with(trial, [material.fast() for material in materials]):
            return True
        self._passed = pose(solver), moved_m
        self._waters.append((water.head_m, water.lag_m, water.level_m))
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

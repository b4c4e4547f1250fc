"""What a slope has borne without slipping, since it last slipped.

A slope that does not slip is elastic, so a load no worse than one it has borne leaves it as it was.
Such a day needs few steps, and such a blast none.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from dem.loads.loading import WaterState
from dem.stages.shaking import GroundMotion

DAY_SLIP_M = 1e-7  # as the height through which the mass would fall to make that day's heat
SHAKING_SLIP_M = 2e-5


class Calm:
    """Water is named by its place in `waters`, and a blast by its day and its place in that."""

    CHECKPOINTED = "_stood", "_borne"

    def __init__(
        self, waters: Sequence[WaterState], ground_motions: Mapping[int, Sequence[GroundMotion]]
    ) -> None:
        self._waters, self._ground_motions = waters, ground_motions
        self.forget()

    def forget(self) -> None:
        self._stood: list[int] = []
        self._borne: list[tuple[int, int]] = []

    def has_stood(self, water: int) -> bool:
        return any(_no_worse(self._waters[water], self._waters[then]) for then in self._stood)

    def has_borne(self, day: int, n: int) -> bool:
        return any(
            _no_worse(self._waters[day], self._waters[then])
            and _no_harder(self._ground_motions[day][n], self._ground_motions[then][m])
            for then, m in self._borne
        )

    def after_day(self, water: int, slip_m: float) -> None:
        if slip_m > DAY_SLIP_M:
            self.forget()
        elif not self.has_stood(water):
            self._stood = [water, *self._stood[:20]]

    def after_shaking(self, day: int, n: int, slip_m: float) -> None:
        if abs(slip_m) > SHAKING_SLIP_M:
            self.forget()
        else:
            self._borne = [(day, n), *self._borne[:20]]


def _no_worse(water: WaterState, borne: WaterState) -> bool:
    # Free water may hold a slope up or float it, so only the same level is known to be safe.
    lower = water.head_m <= borne.head_m and water.lag_m <= borne.lag_m
    return lower and water.level_m == borne.level_m


def _no_harder(ground_motion: GroundMotion, borne: GroundMotion) -> bool:
    """Whether it is the same wave, and at no block stronger."""
    wave, old = ground_motion.shaking.acceleration_m_s2, borne.shaking.acceleration_m_s2
    if wave.shape != old.shape or ground_motion.shaking.interval_s != borne.shaking.interval_s:
        return False
    ratio = np.abs(wave).max() / max(np.abs(old).max(), 1e-30)
    return bool(
        np.allclose(wave, ratio * old)
        and np.all(ratio * ground_motion.gains <= borne.gains * (1 + 1e-9))
    )

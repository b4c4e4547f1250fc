"""What a slope has borne without slipping, since it last slipped.

A slope that does not slip is elastic, so a load no worse than one it has borne leaves it as it was.
Such a day needs few steps, and such a tremor none.
"""

import numpy as np

from dem.loads.loading import Water
from dem.stages.shaking import Tremor

DAY_SLIP_M = 1e-7  # as the height through which the mass would fall to make that day's heat
TREMOR_SLIP_M = 2e-5


class Calm:
    def __init__(self) -> None:
        self._waters: list[Water] = []
        self._tremors: list[tuple[Water, Tremor]] = []

    def has_stood(self, water: Water) -> bool:
        return any(_no_worse(water, borne) for borne in self._waters)

    def has_borne(self, water: Water, tremor: Tremor) -> bool:
        return any(
            _no_worse(water, then) and _no_harder(tremor, borne) for then, borne in self._tremors
        )

    def after_day(self, water: Water, slip_m: float) -> None:
        if slip_m > DAY_SLIP_M:
            self._waters, self._tremors = [], []
        elif not self.has_stood(water):
            self._waters = [water, *self._waters[:20]]

    def after_tremor(self, water: Water, tremor: Tremor, slip_m: float) -> None:
        if abs(slip_m) > TREMOR_SLIP_M:
            self._waters, self._tremors = [], []
        else:
            self._tremors = [(water, tremor), *self._tremors[:20]]


def _no_worse(water: Water, borne: Water) -> bool:
    # Free water may hold a slope up or float it, so only the same level is known to be safe.
    return water.head_m <= borne.head_m and water.level_m == borne.level_m


def _no_harder(tremor: Tremor, borne: Tremor) -> bool:
    """Whether it is the same wave, and at no block stronger."""
    wave, old = tremor.shaking.acceleration_m_s2, borne.shaking.acceleration_m_s2
    if wave.shape != old.shape or tremor.shaking.interval_s != borne.shaking.interval_s:
        return False
    ratio = np.abs(wave).max() / max(np.abs(old).max(), 1e-30)
    return bool(
        np.allclose(wave, ratio * old) and np.all(ratio * tremor.gains <= borne.gains * (1 + 1e-9))
    )

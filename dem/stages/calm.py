"""What a slope has borne without slipping, since it last slipped.

A slope that does not slip is elastic, so a load no worse than one it has borne leaves it as it was.
Such a day needs few steps, and such a blast none.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from dem import state as s
from dem.loads.loading import WaterState
from dem.model import GRAVITY_M_S2
from dem.solver import Solver
from dem.stages.shaking import GroundMotion

DAY_SLIP_M = 1e-7  # as the height through which the mass would fall to make that day's heat
SHAKING_SLIP_M = 2e-5


def heat_m(solver: Solver) -> float:
    """The stage's loss in the contacts so far, as the height of a fall of the whole mass."""
    heat_j = solver.blocks.ledger[:, s.LOST_IN_CONTACTS].sum()
    return float(heat_j / (GRAVITY_M_S2 * solver.model.mass_kg.sum()))


class Calm:
    """Water is named by its place in `waters`, and a blast by its day and its place in that.

    A viscous surface meets a blast with its fast strength, so what it has borne holds while it
    creeps, until it has gone `lasting_m`.
    """

    CHECKPOINTED = "_stood", "_borne", "_crept_m", "at_rest", "tried_ahead"

    def __init__(
        self,
        waters: Sequence[WaterState],
        ground_motions: Mapping[int, Sequence[GroundMotion]],
        lasting_m: float = 0.0,
    ) -> None:
        self._waters, self._ground_motions, self._lasting_m = waters, ground_motions, lasting_m
        self.tried_ahead = False  # whether a blast has been tried under the water of a later one
        self.forget()

    def forget(self) -> None:
        self._stood: list[int] = []
        self._borne: list[tuple[int, int, int]] = []  # a blast, and the water that it met
        self._crept_m, self.at_rest = 0.0, False

    def has_stood(self, water: int) -> bool:
        return any(_no_worse(self._waters[water], self._waters[then]) for then in self._stood)

    def has_borne(self, day: int, n: int) -> bool:
        return any(
            _no_worse(self._waters[day], self._waters[water])
            and _no_harder(self._ground_motions[day][n], self._ground_motions[then][m])
            for then, m, water in self._borne
        )

    def wettest_ahead(self, day: int, n: int) -> int | None:
        """The water under which bearing this blast would save shaking with two later ones."""
        now, motion = self._waters[day], self._ground_motions[day][n]
        wetter = [
            later
            for later, motions in self._ground_motions.items()
            if day < later < len(self._waters) - 1
            and _no_worse(now, self._waters[later])
            and now != self._waters[later]
            and any(_no_harder(other, motion) for other in motions)
        ]
        return max(wetter, key=lambda at: self._waters[at].head_m) if len(wetter) > 1 else None

    def after_day(self, water: int, heat_m: float, moved_m: float) -> bool:
        """Returns whether it has now crept so far as to be another slope."""
        self.at_rest = heat_m <= DAY_SLIP_M
        if not self.at_rest:
            self._stood, self._crept_m = [], self._crept_m + max(moved_m, heat_m)
        elif not self.has_stood(water):
            self._stood = [water, *self._stood[:20]]
        if altered := self._crept_m > self._lasting_m:
            self.forget()
        return altered

    def after_shaking(self, day: int, n: int, water: int, slip_m: float) -> None:
        if abs(slip_m) > SHAKING_SLIP_M:
            self.forget()
        else:
            self._borne = [(day, n, water), *self._borne[:20]]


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

"""Everything that presses on the blocks of a slope on a given day, beside their dry weight."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dem.joints import JointFaces
from dem.kernels.vec import Array
from dem.loads.buoyancy import submerged
from dem.loads.water import WATER_N_M3, Heights, Seepage
from dem.model import GRAVITY_M_S2, Model


class WaterState(NamedTuple):
    head_m: float = 0.0  # in the joints, over the sliding surface
    level_m: float = -np.inf  # the height of free water, which also stands against the slope
    table: Heights | None = None  # a piezometric surface, felt in the joints alone
    lag_m: float = 0.0  # by which the level in the joints stands above that of the free water


class Force(NamedTuple):
    """An anchor or a surcharge."""

    loads: Array  # (blocks, 6)
    day: int = 0  # from which it acts


@dataclass(frozen=True)
class Loading:
    model: Model
    joints: JointFaces
    seepage: Callable[[], Seepage]  # costly to make, and a dry slope needs none
    soaking_kg_m3: Array | float = 0.0  # saturated density less dry
    forces: tuple[Force, ...] = ()

    def loads(self, water: WaterState, day: float = np.inf) -> Array:
        """The force and moment on each block, (blocks, 6)."""
        loads = np.zeros((self.model.blocks, 6))
        for force in self.forces:
            loads += force.loads * (force.day <= day)
        wet_m3 = np.zeros(self.model.blocks)
        if water.level_m > -np.inf:
            wet_m3, arms = submerged(self.model.shapes, self.model.solids, float(water.level_m))
            loads[:, 2:5] += WATER_N_M3 * (wet_m3 * [np.ones(len(arms)), arms[:, 1], -arms[:, 0]]).T
        if water.head_m > 0 or water.table or water.lag_m:
            seepage = self.seepage()
            heads_m, heights_m = seepage.heads_m(water.head_m), seepage.points_m[:, 2]
            if water.table:
                heads_m = np.fmax(heads_m, water.table(seepage.points_m) - heights_m)
            excess_m = heads_m
            if water.level_m > -np.inf:  # buoyancy already holds the pressure of the free water
                depths_m = water.level_m - heights_m
                inner_m = (
                    seepage.lagging_heads_m(depths_m, water.lag_m) if water.lag_m else depths_m
                )
                excess_m = np.maximum(heads_m, inner_m) - np.maximum(depths_m, 0)
            loads += seepage.loads(excess_m)
            wet_m3 = np.maximum(wet_m3, seepage.wet_share(heads_m) * self.model.solids.volume_m3)
        loads[:, 2] -= wet_m3 * self.soaking_kg_m3 * GRAVITY_M_S2
        return loads

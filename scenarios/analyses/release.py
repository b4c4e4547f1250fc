""" "If it fails" means that it fails: the sliding surface's friction in a runout."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from dem.materials import Material
from dem.measures import share_quantile
from dem.solver import Solver
from dem.stages.columns import MOST
from dem.stages.runout import Trajectories
from scenarios.analyses.second_opinion import second_opinion
from scenarios.arrays import Array
from scenarios.build.loads import build_loading, water_states
from scenarios.build.slope import Slope
from scenarios.build.timeline import WorstWater

GOES, RELEASED = (
    0.95,
    0.9,
)  # safety factors: below the first it surely goes, and the second is given
# Half of the rock must get that far in that time, as it would at a factor of about GOES.
TRIAL_S, UNDER_WAY_M = 4.0, 1.5
# A mass that is this safe from sliding and yet moves is toppling, which starts slowly.
NO_SLIDE, TOPPLING_M_S = 1.15, 0.05
WETTEST = 0.3  # the least share of the friction that water is taken to leave


class Release(NamedTuple):
    materials: tuple[Material, ...]
    water_share: float = 1.0  # of the surface's friction, which its water leaves
    lowered_share: float = 1.0  # of the rest, to which it had to be lowered
    stuck: bool = False  # no friction on its surface is low enough


def water_loads(slope: Slope, water: WorstWater) -> list[Array]:
    """Those that `release` needs. The points at which they were found are not kept."""
    if slope.exit is None:
        return []
    loading = replace(build_loading(slope, ()), seepage=cache(slope.new_seepage))
    return [loads for one in water_states(slope, water) if (loads := loading.loads(one)).any()]


def release(
    slope: Slope,
    solver: Solver,
    wettings: Sequence[Array],
    trial: Callable[[Solver], Trajectories],
) -> Release:
    """`solver` has the joints' friction alone. `trial` runs it out for TRIAL_S, if need be."""
    if (way := slope.exit) is None:
        return Release(solver.materials)

    materials = solver.materials

    def scaled(share: float) -> tuple[Material, ...]:
        surface = slope.model.surface_materials
        return tuple(m.weakened(1 / share) if n in surface else m for n, m in enumerate(materials))

    dry = wet = second_opinion(slope, solver).bishop or 0.0
    for loads in wettings:
        wet = min(wet, second_opinion(slope, solver, loads).bishop or 0.0)
    water_share = max(wet / dry, WETTEST) if 0 < dry < MOST else 1.0
    factor, held = dry * water_share, way.is_held(way.columns.base_m[:1])[0]
    if factor < GOES and not held:
        return Release(scaled(water_share), water_share)
    volume_m3 = slope.model.solids.volume_m3 * solver.present
    solver.set_materials(scaled(water_share))
    flow = trial(solver)
    moved_m = np.linalg.norm(np.subtract(*flow.poses[[-1, 0], :, :3]), axis=1)
    topples = (
        factor > NO_SLIDE and share_quantile(flow.speeds_m_s[-1], volume_m3, 0.5) > TOPPLING_M_S
    )
    if topples or share_quantile(moved_m, volume_m3, 0.5) > UNDER_WAY_M:
        return Release(scaled(water_share), water_share)
    if held or dry >= MOST:
        return Release(scaled(water_share), water_share, stuck=True)
    return Release(scaled(water_share * RELEASED / factor), water_share, RELEASED / factor)

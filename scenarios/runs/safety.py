"""The safety factor of a scenario."""

from typing import Any

import numpy as np

from dem.loads.loading import Water
from dem.measures import Audit
from dem.model import GRAVITY_M_S2
from dem.solver import Solver
from dem.stages.hand_check import limit_equilibrium
from dem.stages.safety import Safety, factor_of_safety
from dem.stages.statics import settle
from scenarios.build.changes import build_loading, excavations_by_day, water_by_day
from scenarios.build.slope import Slope, build_slope
from scenarios.build.timeline import Timeline
from scenarios.schema.scenario import Scenario
from scenarios.store import Run

CRITERION = "5% of the volume moves more than 0.5% of a block's size and does not slow down"


def safety_run(scenario: Scenario, timeline: Timeline, threads: int, wet_only: bool = False) -> Run:
    """With the highest water of the calendar, and with every change to the slope made."""
    slope = build_slope(scenario)
    loading, days = (
        build_loading(scenario, slope, timeline),
        water_by_day(scenario, slope, timeline),
    )
    worst = Water(max(day.head_m for day in days), max(day.level_m for day in days), days[0].table)
    solver = slope.solver(scenario, threads)
    for gone in excavations_by_day(scenario, slope, timeline).values():
        solver.remove(gone)

    loads = loading.loads(worst)
    safety, checks = _safety(slope, solver, loads, rough=wet_only)
    volume_m3 = slope.model.solids.volume_m3
    moving_m3 = volume_m3 @ safety.moving
    mechanism = "toppling" if volume_m3 @ safety.toppling > moving_m3 / 2 else "sliding"
    summary: dict[str, Any] = {
        "fos": safety.factor,
        "bracket": [safety.stands_at, safety.fails_at if np.isfinite(safety.fails_at) else None],
        "criterion": CRITERION,
        "head_m": float(worst.head_m),
        "mechanism": mechanism if moving_m3 else None,
        "moving_blocks": int(safety.moving.sum()),
        "toppling_blocks": int(safety.toppling.sum()),
        "moving_volume_m3": float(moving_m3),
        "rockfall_blocks": (np.flatnonzero(safety.rockfalls) + 1).tolist(),
        **checks,
    }
    if not wet_only:
        dry = loading.loads(Water())
        same = np.array_equal(dry, loads)
        summary["fos_dry"] = (safety if same else _safety(slope, solver, dry)[0]).factor
    if not wet_only and (coefficient := scenario.safety.seismic_coefficient):
        loads[:, :3] += np.outer(slope.model.mass_kg, coefficient * GRAVITY_M_S2 * slope.outward)
        summary["fos_seismic"] = _safety(slope, solver, loads)[0].factor
    return Run(summary, {"moving": safety.moving, "toppling": safety.toppling})


def _safety(
    slope: Slope, fresh: Solver, loads: Any, rough: bool = False
) -> tuple[Safety, dict[str, Any]]:
    solver = fresh.fork()
    solver.set_loads(loads)
    audit = Audit(solver)
    settle(solver, slope.joints)
    by_hand = None
    if slope.model.blocks == 1:
        load_n = loads[0, :3] - [0, 0, slope.model.mass_kg[0] * GRAVITY_M_S2]
        by_hand = limit_equilibrium(slope.joints, solver.materials, load_n)
    checks = {
        "fos_limit_equilibrium": by_hand,
        "energy": audit.energy().summary(),
        "max_overlap_m": solver.deepest_overlap()[0],
    }
    return factor_of_safety(solver, rough), checks

"""The runout of a scenario, and how far and wide it goes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dem.geometry.shapes import block_meshes
from dem.measures import share_quantile
from dem.stages.runout import run_out
from dem.stages.shaking import Damping
from scenarios.build.changes import excavations_by_day
from scenarios.build.slope import Slope, build_slope
from scenarios.build.terrain import Array
from scenarios.build.timeline import Timeline
from scenarios.runs.history import launch_of
from scenarios.store import Run
from scenarios.runs.scene import placed_vertices, scene_arrays
from scenarios.schema.scenario import Scenario

LEADING_SHARE = 0.05
SLICES = 8  # of a block, so that a percentile of the volume does not jump from block to block


def runout_run(
    scenario: Scenario,
    timeline: Timeline,
    threads: int,
    second_done: Callable[[int], None] = lambda s: None,
) -> Run:
    slope, settings = build_slope(scenario, for_runout=True), scenario.runout
    solver = slope.solver(scenario, threads)
    for gone in excavations_by_day(scenario, slope, timeline).values():
        solver.remove(gone)
    released = solver.present
    runout = run_out(
        solver,
        slope.joints,
        Damping(settings.damping_ratio, settings.viscous_damping_per_s),
        settings.max_duration_s,
        mapped=scenario.terrain is not None,
        stiffening=settings.stiffening,
        launch=launch_of(scenario),
        second_done=second_done,
    )
    poses = runout.poses + np.append(slope.geometry.origin, np.zeros(4))
    summary = _extent(slope, poses, released) | {
        "at_rest": bool(runout.at_rest),
        "duration_s": float(runout.times_s[-1]),
        "blocks": int(released.sum()),
        "blocks_lost": int(runout.lost.sum()),
        "blocks_left_map": int(runout.left_map.sum()),
        "volume_left_map_m3": float(slope.model.solids.volume_m3 @ runout.left_map),
        "reach_is_lower_bound": bool(runout.left_map.any() or not runout.at_rest),
        "max_overlap_m": runout.overlap_m,
        "step_s": runout.step_s,
        "stepping_s": runout.stepping_s,
        "energy": runout.energy.summary(),
    }
    arrays = scene_arrays(slope) | {
        "time_s": runout.times_s,
        "poses": poses,
        "speed_m_s": runout.speeds_m_s.astype(np.float32),
        "released": released,
        "left_map": runout.left_map,
    }
    return Run(summary, arrays)


def _extent(slope: Slope, poses: Array, released: Array) -> dict[str, Any]:
    model = slope.model
    volume_m3 = model.solids.volume_m3 * released
    travel = np.average(
        poses[-1, :, :3] - poses[0, :, :3], axis=0, weights=model.mass_kg * released
    )
    far_enough = np.hypot(*travel[:2]) > model.typical_size_m
    ahead = np.append(travel[:2] / np.hypot(*travel[:2]), 0) if far_enough else slope.outward
    own, owner, _ = block_meshes(model.shapes, model.blocks)
    starts = np.searchsorted(owner, np.arange(model.blocks))
    before, after = (placed_vertices(own, owner, poses[frame]) for frame in (0, -1))

    def quantile_m(direction: Array, share: float) -> float:
        low, high = (
            extreme.reduceat(after @ direction, starts) for extreme in (np.minimum, np.maximum)
        )
        slices = low[:, None] + np.outer(high - low, (np.arange(SLICES) + 0.5) / SLICES)
        return share_quantile(slices.ravel(), np.repeat(volume_m3, SLICES), share)

    base = slope.joints.corners_m[slope.joints.on_surface].reshape(-1, 3) + slope.geometry.origin
    toe_m = ((base if len(base) else before) @ ahead).max()
    front_m, across = quantile_m(ahead, 1 - LEADING_SHARE), np.cross([0, 0, 1], ahead)
    leading = released & (np.maximum.reduceat(after @ ahead, starts) >= front_m)
    front_z_m = share_quantile(
        np.minimum.reduceat(after[:, 2], starts)[leading], volume_m3[leading], 0.5
    )
    return {
        "centre_of_mass_travel_m": float(np.linalg.norm(travel)),
        "distance_m": max(float(front_m - toe_m), 0.0),
        "farthest_m": max(float((after[released[owner]] @ ahead).max() - toe_m), 0.0),
        "width_m": quantile_m(across, 1 - LEADING_SHARE / 2)
        - quantile_m(across, LEADING_SHARE / 2),
        "front_elevation_m": front_z_m,
        "azimuth_deg": float(np.degrees(np.arctan2(*ahead[:2])) % 360),
    }

"""If it fails: the blocks in real time over the ground, held by friction alone."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dem import state as s
from dem.geometry.atlas import plumb
from dem.joints import Joints
from dem.kernels.vec import Array
from dem.measures import Audit, Energy, movement_m, pose, share_quantile
from dem.model import GRAVITY_M_S2, Model
from dem.solver import Solver
from dem.stages.shaking import Damping
from dem.stages.statics import DAMPED, settle

TOLERANCE = 0.015
HORIZON_STEPS = 6.0
RADIANS_PER_STEP = 0.7  # of a contact's own vibration: its stiffness is capped to match the step
FRAME_S = 0.25
AT_REST_M_S = 0.02


@dataclass(frozen=True)
class Runout:
    times_s: Array  # (frames,)
    poses: Array  # (frames, blocks, 7): centre, and quaternion w, x, y, z
    speeds_m_s: Array  # (frames, blocks)
    at_rest: bool
    lost: Array  # (blocks,) through the ground
    left_map: Array  # (blocks,)
    overlap_m: float  # the largest, at the end
    energy: Energy
    step_s: float
    stepping_s: float  # wall time


def runout_step_s(model: Model) -> float:
    """The step whose springs keep overlaps to a few percent of a block, piled or on impact."""
    size_m = model.typical_size_m
    layers = max(model.blocks ** (1 / 3), 12.0)
    floor_m = model.atlas.corners[:, 2].min(initial=model.solids.centre_m[:, 2].min())
    impact_m_s = math.sqrt(
        2 * GRAVITY_M_S2 * (model.solids.centre_m[:, 2].max() - floor_m + size_m)
    )
    return min(0.013 * math.sqrt(size_m / (GRAVITY_M_S2 * layers)), 0.04 * size_m / impact_m_s)


def run_out(
    solver: Solver,
    joints: Joints,
    damping: Damping,
    duration_s: float,
    *,
    mapped: bool,
    stiffening: float = 1.0,
    launch: tuple[Array, Array] | None = None,
    second_done: Callable[[int], None] = lambda second: None,
    after_search: Callable[[], None] | None = None,
) -> Runout:
    """Release a fresh solver's blocks. Where the ground is `mapped`, a block beyond it has left."""
    model = solver.model
    # Frames fall on whole steps, and so does the end.
    frames = math.ceil(duration_s / FRAME_S - 1e-9)
    frame_s = duration_s / frames
    step_s = frame_s / math.ceil(frame_s * math.sqrt(stiffening) / runout_step_s(model))
    dials = s.Dials(
        step_s,
        GRAVITY_M_S2,
        TOLERANCE,
        HORIZON_STEPS,
        (RADIANS_PER_STEP / step_s) ** 2,
        float(damping.contact_ratio),
        float(damping.viscous_per_s),
    )
    solver.set_materials([material.released() for material in solver.materials])
    began_s = time.perf_counter()
    settling = dials._replace(drag_per_s=0.0, local_damping=DAMPED.local_damping)
    settle(solver, joints, settling, step_s)
    solver.begin(dials, scaled=False, cap_step_s=step_s)
    if launch:
        solver.launch(*launch)

    audit, edge = Audit(solver), _Edge(model, mapped)
    poses, speeds = [pose(solver)], [np.linalg.norm(solver.velocity_m_s, axis=1)]
    at_rest, second = False, math.ceil(1 / frame_s)
    while len(poses) <= frames and not at_rest:
        solver.run_until(len(poses) * frame_s, after_search)
        audit.check()
        poses.append(pose(solver))
        speeds.append(np.linalg.norm(solver.velocity_m_s, axis=1))
        edge.patrol(solver)
        if len(poses) > second:
            at_rest = _at_rest(solver, movement_m(solver, poses[-1 - second]), speeds)
        second_done(int(solver.time_s))
    stepping_s = time.perf_counter() - began_s
    return Runout(
        np.arange(len(poses)) * frame_s,
        np.array(poses),
        np.array(speeds),
        at_rest,
        edge.lost,
        edge.left,
        solver.deepest_overlap()[0],
        audit.energy(),
        step_s,
        stepping_s,
    )


def _at_rest(solver: Solver, last_second_m: Array, speeds: list[Array]) -> bool:
    volume = solver.model.solids.volume_m3
    nearly_all_m = share_quantile(last_second_m, volume, 0.995)
    gathering = volume @ speeds[-1] > volume @ speeds[-2] + 1e-4 * volume.sum()
    return nearly_all_m < AT_REST_M_S and last_second_m.max() < 10 * AT_REST_M_S and not gathering


class _Edge:
    """Takes out blocks that have left the ground's map or gone through it, and counts each kind."""

    def __init__(self, model: Model, mapped: bool) -> None:
        self.lost, self.left = np.zeros((2, model.blocks), bool)
        self._beside, self._mapped = np.zeros(model.blocks, bool), mapped

    def patrol(self, solver: Solver) -> None:
        atlas = solver.model.atlas
        if len(atlas.planes) == 0:
            return
        below, above = plumb(atlas, np.ascontiguousarray(solver.position_m))
        # Under a face that looks up is inside the ground; under one that looks down is in the open.
        buried = (above >= 0) & (atlas.planes[above, 2] > 0)
        self._beside = (below < 0) & (self._beside | (above < 0))
        fallen = solver.position_m[:, 2] + solver.model.solids.radius_m < atlas.corners[:, 2].min()
        left = solver.present & self._beside & (fallen | self._mapped)
        sunk = buried & ~_touching_ground(solver) if buried.any() else buried
        lost = solver.present & ~self._beside & (sunk | fallen)
        if (left | lost).any():
            self.left |= left
            self.lost |= lost
            solver.remove(left | lost)


def _touching_ground(solver: Solver) -> Array:
    bodies, blocks = solver.processor.fetch(solver.contacts.bodies)[:, :2], solver.model.blocks
    on_ground = bodies[(bodies[:, s.REFERENCE] >= 0) & (bodies.max(axis=1) == blocks)]
    return np.isin(np.arange(blocks), on_ground)

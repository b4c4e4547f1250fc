"""If it fails: the blocks in real time over the ground, with no bond left."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dem import state as s
from dem.checkpoint import Checkpoints, offer, resume
from dem.gate import IN_FLIGHT_OVERLAP, Health, gate
from dem.geometry.atlas import plumb
from dem.joints import JointFaces
from dem.kernels.vec import Array
from dem.materials import Material
from dem.measures import Audit, movement_m, pose, share_quantile
from dem.model import GRAVITY_M_S2, Model
from dem.solver import Solver
from dem.stages.film import Film, precision, speeds_of_m_s
from dem.stages.forest import brake_in_forest
from dem.stages.shaking import Damping
from dem.stages.statics import DAMPED, settle

TOLERANCE = 0.015
HORIZON_STEPS, BOLD_HORIZON_STEPS = 6.0, 8.0  # between searches; fewer if the steps are long
RADIANS_PER_STEP = 0.7  # of a contact's own vibration: its stiffness is capped to match the step
MANY_BLOCKS = 500  # from here on the errors of single contacts cancel, and bolder shortcuts apply
BOLD = {"margin": 0.25, "unseen": 0.8, "stale": 8.0}  # see SolverSettings
DEEPEST = 0.008  # of a block's size: among many blocks, deeper contacts harden
SHEAR_SHARE = 1.0  # of the normal stiffness: among many blocks, the least shear stiffness
SHORTEST, LONGEST = 0.2, 2.0  # times the plain step
CHIPS = 5e-4  # of the volume: the smallest blocks, which have no say in the step
SETTLING_STEPS = 12  # for each layer of many blocks
DYING = 0.05  # of its peak: once the flow is down to this, blocks at rest may sleep
WANING = 0.15  # the same: from here the search is careful, as the last movements shape the deposit
CAREFUL = {"margin": 1.0, "stale": 1.0, "horizon_steps": 4.0, "unseen": 0.3}
FEW_BLOCKS = 36
FRAME_S = 0.25
AT_REST_M_S, LARGE_M = 0.02, 5.0  # larger blocks may creep faster, in proportion


@dataclass(frozen=True)
class Trajectories:
    times_s: Array  # (frames,)
    poses: Array  # (frames, blocks, 7): centre, and quaternion w, x, y, z
    speeds_m_s: Array  # (frames, blocks)
    at_rest: bool
    lost: Array  # (blocks,) through the ground
    left_map: Array  # (blocks,)
    health: Health
    step_s: float
    stepping_s: float  # processor time of the thread that leads the steps


def _layers(model: Model) -> float:
    return float(max(model.blocks ** (1 / 3), 12.0))


def _steps_s(model: Model) -> tuple[float, float]:
    """The plain step, whose springs keep overlaps to a few percent of a block, and the long one.

    That needs contacts that harden under the pile, and no chip that it would carry too far.
    """
    size_m, layers = model.typical_size_m, _layers(model)
    floor_m = model.atlas.corners[:, 2].min(initial=model.solids.centre_m[:, 2].min())
    impact_m_s = math.sqrt(
        2 * GRAVITY_M_S2 * (model.solids.centre_m[:, 2].max() - floor_m + size_m)
    )
    plain_s = min(0.013 * math.sqrt(size_m / (GRAVITY_M_S2 * layers)), 0.04 * size_m / impact_m_s)
    longer = min(model.blocks / MANY_BLOCKS, LONGEST * min(13 / layers, 1.0) ** 0.25)
    small_m = share_quantile(model.size_m, model.solids.volume_m3, CHIPS)
    long_s = max(plain_s, min(longer * plain_s, 0.2 * small_m / impact_m_s))
    most_s = max(_stack_step_s(model), SHORTEST * plain_s)
    return min(plain_s, most_s), min(long_s, most_s)


def _stack_step_s(model: Model) -> float:
    """Thin slabs in a stack are many springs in series. If they sag by a slab, rows interlock."""
    solids = model.solids
    least_m5 = solids.inertia_m5.sum(axis=1) / 2 - solids.inertia_m5.max(axis=1)
    thickness_m = math.sqrt(12 * max(np.median(least_m5 / solids.volume_m3), 1e-12))
    spread_m2 = np.linalg.eigvalsh(np.cov(solids.centre_m.T, ddof=0))[0]
    depth_m = math.sqrt(12 * max(spread_m2, 0.0)) + thickness_m
    flatness = thickness_m / model.typical_size_m
    return 0.04 * thickness_m * math.sqrt(flatness / (GRAVITY_M_S2 * depth_m))


def runout_step_s(model: Model, shortcuts: bool = True) -> float:
    return _steps_s(model)[shortcuts]


def _settings(
    model: Model, damping: Damping, frame_s: float, stiffening: float, shortcuts: bool
) -> s.SolverSettings:
    wanted_s = runout_step_s(model, shortcuts)
    step_s = frame_s / math.ceil(frame_s * math.sqrt(stiffening) / wanted_s)
    # Among many blocks the errors of single impacts cancel. A few can afford shorter steps.
    parts = math.ceil(math.sqrt(FEW_BLOCKS / model.blocks))
    longer, many = wanted_s / runout_step_s(model, False), model.blocks >= MANY_BLOCKS
    settings = s.SolverSettings(
        step_s / parts,
        GRAVITY_M_S2,
        TOLERANCE,
        HORIZON_STEPS if shortcuts else 1.0,
        (RADIANS_PER_STEP / step_s) ** 2,
        float(damping.contact_ratio),
        float(damping.viscous_per_s),
        shortcuts=float(shortcuts),
        deepest=DEEPEST if many else math.inf,
    )
    if many and shortcuts:  # softer springs take in more overlap for the same jolt
        horizon_steps = float(math.ceil(BOLD_HORIZON_STEPS / math.sqrt(longer)))
        seating = float(settings.seating * longer)
        return settings._replace(horizon_steps=horizon_steps, seating=seating, **BOLD)
    return settings


def _released(material: Material, model: Model) -> Material:
    """A spring that is softened to suit the step would give too far before friction takes hold.

    A deep flow would then spread as if its friction were lower.
    """
    least_pa_m = SHEAR_SHARE * material.normal_stiffness_pa_m * (model.blocks >= MANY_BLOCKS)
    shear_pa_m = max(material.shear_stiffness_pa_m, least_pa_m)
    return replace(material.released(), shear_stiffness_pa_m=shear_pa_m)


def run_out(
    solver: Solver,
    joints: JointFaces,
    damping: Damping,
    duration_s: float,
    *,
    mapped: bool,
    stiffening: float = 1.0,
    shortcuts: bool = True,
    launch: tuple[Array, Array] | None = None,
    second_done: Callable[[int], None] = lambda second: None,
    after_search: Callable[[], None] | None = None,
    checkpoints: Checkpoints | None = None,
) -> Trajectories:
    """Release a fresh solver's blocks. Where the ground is `mapped`, a block beyond it has left.

    Without `shortcuts`, every pair is looked at whenever any block has moved half the tolerance.
    """
    # Frames fall on whole steps, and so does the end.
    frames = math.ceil(duration_s / FRAME_S - 1e-9)
    frame_s = duration_s / frames
    settings = _settings(solver.model, damping, frame_s, stiffening, shortcuts)
    bold = shortcuts and solver.model.blocks >= MANY_BLOCKS
    solver.set_materials([_released(material, solver.model) for material in solver.materials])
    began_s = time.thread_time()
    settling = settings._replace(drag_per_s=0.0, local_damping=DAMPED.local_damping)
    settle(
        solver,
        joints,
        settling,
        settings.step_s,
        bold * round(SETTLING_STEPS * _layers(solver.model)),
    )
    solver.contacts = s.unworn(solver.contacts)
    solver.begin(settings, scaled=False, cap_step_s=settings.step_s)
    if launch:
        solver.launch(*launch)

    flow = _Flow(solver, frames, frame_s, mapped, bold, after_search, time.thread_time() - began_s)
    resume(flow, checkpoints)
    while flow.frame < frames and not flow.at_rest:
        flow.go_on()
        second_done(int(solver.time_s))
        offer(flow, checkpoints)
    kept, poses, speeds_m_s = flow.film.ended(flow.frame, solver)
    return Trajectories(
        kept * frame_s,
        poses,
        speeds_m_s,
        flow.at_rest,
        flow.edge.lost,
        flow.edge.left,
        gate(solver, flow.audit.energy(), IN_FLIGHT_OVERLAP),
        settings.step_s,
        flow.stepping_s,
    )


class _Flow:
    """A runout under way."""

    def __init__(
        self,
        solver: Solver,
        frames: int,
        frame_s: float,
        mapped: bool,
        may_sleep: bool,
        after_search: Callable[[], None] | None,
        stepping_s: float,
    ) -> None:
        self._solver, self._frame_s, self._watcher = solver, frame_s, after_search
        self._may_sleep, self._peak_m4_s = may_sleep, 0.0
        self.audit, self.edge = Audit(solver), _Edge(solver.model, mapped)
        self.film = Film(solver, frames)
        self.frame, self.at_rest, self.stepping_s = 0, False, stepping_s
        # The poses of the last second, each at its frame's remainder.
        kept, blocks = min(math.ceil(1 / frame_s), frames), solver.model.blocks
        self._last_second: Array = np.zeros((kept, blocks, 7), precision(blocks))
        self._last_second[0], self._flux_m4_s = pose(solver), 0.0
        self.CHECKPOINTED = ["_solver", "audit", "edge", "film", "frame", "at_rest", "stepping_s"]
        self.CHECKPOINTED += [
            "_last_second",
            "_flux_m4_s",
            "_peak_m4_s",
            *["_watcher"] * hasattr(after_search, "CHECKPOINTED"),
        ]

    def go_on(self) -> None:
        """To the next frame."""
        solver = self._solver
        volume_m3 = self._solver.model.solids.volume_m3
        began_s = time.thread_time()
        self.frame += 1
        solver.run_until(self.frame * self._frame_s, self._watcher)
        brake_in_forest(solver, self._frame_s)
        self.audit.check()
        self.film.take(self.frame, solver)
        before_m4_s, self._flux_m4_s = self._flux_m4_s, float(volume_m3 @ speeds_of_m_s(solver))
        self._peak_m4_s = max(self._peak_m4_s, self._flux_m4_s)
        self.edge.patrol(solver)
        earlier = self._last_second[self.frame % len(self._last_second)]
        if self.frame >= math.ceil(1 / self._frame_s):
            moved_m = movement_m(solver, earlier)
            still_m = AT_REST_M_S * max(solver.model.typical_size_m / LARGE_M, 1.0)
            self.at_rest = bool(
                moved_m.max() < 10 * still_m
                and share_quantile(moved_m, volume_m3, 0.995) < still_m
                and self._flux_m4_s <= before_m4_s + 1e-4 * volume_m3.sum()
            )
            if self._may_sleep:
                dying = self._flux_m4_s < DYING * self._peak_m4_s
                quiet = (moved_m < still_m / 2) & (speeds_of_m_s(solver) < still_m)
                if self._flux_m4_s < WANING * self._peak_m4_s:
                    solver.settings = solver.settings._replace(**CAREFUL)
                if dying or not solver.inverse_mass_scale[solver.present].all():
                    solver.lull(quiet & dying, 5 * still_m)
        earlier[:] = pose(solver)
        self.stepping_s += time.thread_time() - began_s


class _Edge:
    """Takes out blocks that have left the ground's map or gone through it, and counts each kind."""

    CHECKPOINTED = "lost", "left", "_beside"

    def __init__(self, model: Model, mapped: bool) -> None:
        self.lost, self.left = np.zeros((2, model.blocks), bool)
        self._beside, self._mapped = np.zeros(model.blocks, bool), mapped

    def patrol(self, solver: Solver) -> None:
        atlas = solver.model.atlas
        if len(atlas.planes) == 0:
            return
        position_m, present = np.ascontiguousarray(solver.position_m), solver.present
        below, above = plumb(atlas, position_m)
        # Under a face that looks up is inside the ground; under one that looks down is in the open.
        buried = (above >= 0) & (atlas.planes[above, 2] > 0)
        self._beside = (below < 0) & (self._beside | (above < 0))
        fallen = position_m[:, 2] + solver.model.solids.radius_m < atlas.corners[:, 2].min()
        left = present & self._beside & (fallen | self._mapped)
        sunk = buried & ~_touching_ground(solver) if buried.any() else buried
        lost = present & ~self._beside & (sunk | fallen)
        if (left | lost).any():
            self.left |= left
            self.lost |= lost
            solver.remove(left | lost)


def _touching_ground(solver: Solver) -> Array:
    bodies, blocks = solver.contacts.bodies[:, :2], solver.model.blocks
    on_ground = bodies[(bodies[:, s.REFERENCE] >= 0) & (bodies.max(axis=1) == blocks)]
    return np.isin(np.arange(blocks), on_ground)

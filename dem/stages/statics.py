"""Settling under gravity, and the question whether a state stands."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dem import state as s
from dem.gate import require_no_overlap, require_stiff_joints
from dem.joints import JointFaces, grounded
from dem.kernels.vec import Array
from dem.materials import Material
from dem.measures import Audit, failing_movement_m, movement_m, pose
from dem.solver import STATIC, Solver, UnstableError

DAMPED = STATIC._replace(local_damping=0.7)
WINDOW_STEPS = 100
MOST_WINDOWS, MOST_SAGS = 1000, 20
PACE_WINDOWS, KEPT_PACE = 8, 0.95
BRINK = 1.01  # an undecided trial must be decided with its strengths divided by this
BALANCED = 2e-4  # of the weight: blocks that move as if under less than this are in equilibrium
FAILED = 0.005  # of the typical block's size: blocks this far gone and still moving have failed
FALLEN = 0.5  # of its size: a block this far ahead of the mass has left it


class Leash(NamedTuple):
    """A failing share that gets this far from this pose has failed, even if it would stop.

    Single blocks that fall away are removed from the trial, and count towards that share.
    """

    pose: Array
    length_m: float = math.inf
    by_pace: bool = False  # or one that shows no sign of slowing on its way there


def scaled_gravity_m_s2(solver: Solver) -> float:
    """How fast the whole mass would fall, weighed down as it is."""
    inverse_scale = solver.inverse_mass_scale
    mass_kg = solver.model.mass_kg[inverse_scale > 0]
    return float(
        9.81 * mass_kg.sum() / max((mass_kg / inverse_scale[inverse_scale > 0]).sum(), 1e-300)
    )


def quiet_window_m(solver: Solver, balanced: float = BALANCED) -> float:
    """How far the mass would go in a window, from rest, under that share of its weight."""
    fall_m = scaled_gravity_m_s2(solver) * (WINDOW_STEPS * solver.settings.step_s) ** 2 / 2
    return balanced * (1 - solver.settings.local_damping) * fall_m


def stands(
    solver: Solver,
    balanced: float = BALANCED,
    leash: Leash | None = None,
    windows: int | None = None,
) -> bool | None:
    """Step until the blocks are in equilibrium, or a failing share of them moves without limit.

    None if neither has come about in all the steps allowed.
    """
    quiet_m, limit_m = quiet_window_m(solver, balanced), FAILED * solver.model.typical_size_m
    start, audit, last_m, quiet, beyond = pose(solver), Audit(solver), 0.0, 0, 0
    moves_m: list[float] = []
    for _ in range(windows or MOST_WINDOWS):
        before = pose(solver)
        solver.run(WINDOW_STEPS)
        audit.check()
        fallen = _clear_fallen(solver, leash.pose) if leash else False
        if leash and failing_movement_m(solver, leash.pose, fallen) >= leash.length_m:
            require_no_overlap(solver)
            return False
        moved_m = failing_movement_m(solver, before, fallen)
        moves_m.append(moved_m)
        if leash and leash.by_pace and _keeps_pace(moves_m, quiet_m):
            return False
        quiet = quiet + 1 if moved_m <= quiet_m else 0
        if quiet == 2:
            return True
        if failing_movement_m(solver, start, fallen) > limit_m:
            # Momentum or elastic strain may have carried them here. Stopped dead, a failure
            # gets going again at the same rate each time, while anything else dies away.
            beyond = beyond + 1 if moved_m > 0.7 * last_m or beyond == 0 else 1
            if beyond == 4:
                require_no_overlap(solver)
                return False
            solver.stop()
        elif moved_m < last_m:
            solver.stop()
            moved_m = 0.0
        last_m = moved_m
    return None


def _clear_fallen(solver: Solver, since: Array) -> Array:
    """Removes the blocks that have left the mass, and returns all that have done so.

    A trial has no ground outside the source. A block that fell on would get behind the facets,
    which reads as an overlap, and would call for a search every few steps.
    """
    moved_m, least_m = movement_m(solver, since), FALLEN * solver.model.size_m
    if (solver.present & (moved_m > least_m)).any():
        falling = solver.present & (moved_m > least_m + failing_movement_m(solver, since))
        solver.remove(falling)
    return np.asarray(~solver.present & (moved_m > 0))


def _keeps_pace(moves_m: list[float], quiet_m: float) -> bool:
    """Whether the last windows' movement is nearly that of as many before them."""
    earlier_m, later_m = moves_m[-2 * PACE_WINDOWS : -PACE_WINDOWS], moves_m[-PACE_WINDOWS:]
    least_m = max(KEPT_PACE * sum(earlier_m), PACE_WINDOWS * quiet_m)
    return len(earlier_m) == PACE_WINDOWS and sum(later_m) > least_m


def settle(
    solver: Solver,
    joints: JointFaces,
    settings: s.SolverSettings = DAMPED,
    cap_step_s: float = 0.0,
    steps: int = 0,
) -> float:
    """Load the joints with the blocks' weight, with slip and breakage off.

    A slope with a safety factor below 1 has no equilibrium of its own to start from. Blocks that
    rest on nothing stay where they are. Returns the lowest natural frequency, in radians a step.
    With `steps` it takes just so many, and does not wait for rest.
    """
    materials, start = solver.materials, solver.position_m.copy()
    solver.held = ~grounded(joints, solver.model.blocks)
    solver.set_materials([material.glued() for material in materials])
    solver.begin(settings, scaled=True, cap_step_s=cap_step_s)
    # Nothing glued can fail: where it seems to, soft joints are still sagging.
    verdicts = (stands(solver) for _ in range(MOST_SAGS))
    if steps:
        solver.run(steps)
    elif not next((verdict for verdict in verdicts if verdict is not False), None):
        raise UnstableError("it did not converge: glued, its blocks find no rest under their loads")
    # Rayleigh's quotient, with the sag as the shape of the mode.
    sag_m, inverse_scale = solver.position_m - start, solver.inverse_mass_scale
    inertia = (solver.model.mass_kg / np.maximum(inverse_scale, 1e-300))[inverse_scale > 0]
    work_j = abs(9.81 * solver.model.mass_kg @ sag_m[:, 2])
    frequency = math.sqrt(work_j / max(inertia @ (sag_m**2).sum(axis=1)[inverse_scale > 0], 1e-300))
    solver.held[:] = False
    solver.set_materials(materials)
    return min(max(frequency, 0.005), 1.0)


def stands_with(
    solver: Solver, materials: Sequence[Material], gently: bool = False, leash: Leash | None = None
) -> bool:
    """Whether the state stands with these strengths.

    `gently` lets it find its balance before anything may break: the jolt of coming unglued, or of
    a load put on all at once, is not the slope's own.
    """
    solver.begin(DAMPED, scaled=True)
    ductile = [material.ductile() for material in materials]
    if (
        gently
        and ductile != list(materials)
        and not _decided(solver, ductile, 10 * BALANCED, leash)
    ):
        return False
    return _decided(solver, materials, BALANCED, leash)


def stands_soon(
    solver: Solver, materials: Sequence[Material], leash: Leash | None = None, windows: int = 20
) -> bool:
    """Whether it comes to rest in a short trial. One that does not may yet stand."""
    solver.begin(DAMPED, scaled=True)
    solver.set_materials(materials)
    return bool(stands(solver, leash=leash, windows=windows))


def _decided(
    solver: Solver, materials: Sequence[Material], balanced: float, leash: Leash | None
) -> bool:
    """Right at its limit a slope may dither, but then a hair less strength makes it go."""
    for tried in (materials, [material.weakened(BRINK) for material in materials]):
        solver.set_materials(tried)
        if (verdict := stands(solver, balanced, leash)) is not None:
            if not verdict:
                require_stiff_joints(solver)
            return verdict
    steps = 2 * MOST_WINDOWS * WINDOW_STEPS
    raise UnstableError(
        f"it did not converge: in {steps:,} steps it neither stood nor failed. Joints that are "
        "hundreds of times stiffer in one direction than in the other can do that"
    )

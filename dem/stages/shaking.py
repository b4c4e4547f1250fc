"""A blast or an earthquake: a short interlude in real time, with true masses and stiffness."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dem import state as s
from dem.joints import JointFaces
from dem.kernels.vec import Array
from dem.materials import Material
from dem.measures import Audit, Energy, failing_movement_m, pose
from dem.model import GRAVITY_M_S2, Model
from dem.solver import STATIC_TOLERANCE, Shaking, Solver

SAMPLES_PER_CYCLE = 200
RING_DOWN_S = 0.25
MOST_RING_DOWNS, STILL_M = 40, 0.002  # a mass that was set sliding is followed until it stops
LONGEST_STEP_S = 1e-3
CHIPS = 0.005  # of the mass: so little need not set the step for the rest


class GroundMotion(NamedTuple):
    shaking: Shaking
    gains: Array | float = 1.0  # how hard each block is shaken, against `shaking`


class Damping(NamedTuple):
    contact_ratio: float  # of critical, in each contact's dashpots
    viscous_per_s: float = 0.0  # F = -eta v, with eta this many times each block's mass


def sinusoid(peak_m_s: float, frequency_hz: float, cycles: float, direction: Array) -> Shaking:
    """Ground velocity `peak * sin(2 pi f t)` along `direction`, for whole half cycles."""
    phase = (
        np.arange(round(2 * cycles) * SAMPLES_PER_CYCLE // 2 + 1) * 2 * np.pi / SAMPLES_PER_CYCLE
    )
    along = np.append(peak_m_s * 2 * np.pi * frequency_hz * np.cos(phase), 0.0)
    along[-2] /= 2  # the jump to rest is spread over one interval either side, keeping the velocity
    return Shaking(np.outer(along, direction), 1 / (frequency_hz * SAMPLES_PER_CYCLE))


def highest_frequency_hz(model: Model, joints: JointFaces, materials: Sequence[Material]) -> float:
    """The cut-off of a row of the model's blocks on its joints: nothing faster can pass."""
    stiffness = np.array([material.normal_stiffness_pa_m for material in materials])
    typical_pa_m = np.median(stiffness[joints.materials]) if len(joints.materials) else stiffness[0]
    return math.sqrt(typical_pa_m / (model.density_kg_m3.mean() * model.typical_size_m)) / math.pi


def begin_real_time(
    solver: Solver, damping: Damping, ground_motion: GroundMotion | None, longest_step_s: float
) -> None:
    if ground_motion:
        longest_step_s = min(longest_step_s, 2 * ground_motion.shaking.interval_s)
    settings = s.SolverSettings(
        float(min(longest_step_s, LONGEST_STEP_S)),
        GRAVITY_M_S2,
        STATIC_TOLERANCE,
        damping_ratio=float(damping.contact_ratio),
        drag_per_s=float(damping.viscous_per_s),
    )
    solver.begin(settings, scaled=False)
    # The rate effect describes creep. Against a jolt, viscosity gives the whole fast strength.
    solver.set_materials([replace(material, rate_effect=0.0) for material in solver.materials])
    if ground_motion:
        solver.set_shaking(*ground_motion)


def shake(
    solver: Solver, ground_motion: GroundMotion, damping: Damping, shortcuts: bool = False
) -> Energy:
    """Shake the ground, then let the blocks ring down."""
    begin_real_time(solver, damping, ground_motion, LONGEST_STEP_S)
    if shortcuts:
        solver.weigh_down_chips(CHIPS)
    audit = Audit(solver)
    solver.run_until(ground_motion.shaking.duration_s)
    for _ in range(MOST_RING_DOWNS):
        before = pose(solver)
        solver.run_until(solver.time_s + RING_DOWN_S)
        if failing_movement_m(solver, before) < STILL_M:
            break
    audit.check()
    return audit.energy()

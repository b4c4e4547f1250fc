"""The factor of safety, by dividing every strength until the slope fails."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from dem.geometry.atlas import plumb
from dem.geometry.screw import units
from dem.geometry.turns import turns_between
from dem.kernels.vec import Array
from dem.materials import Material
from dem.measures import (
    contact_state,
    failing_movement_m,
    movement_m,
    peak_strength_n,
    pose,
    shift_and_swing_m,
)
from dem.model import GRAVITY_M_S2
from dem.solver import Solver
from dem.stages.brink import bracket_at_brink, has_ductile_ground
from dem.stages.columns import LEAST, MOST
from dem.stages.statics import DAMPED, FAILED, Leash, stands_soon, stands_with

BRACKET = 0.004  # and that share of the factor, below 1
LURCH, LURCH_SAGS = 0.001, 10.0  # of a block's size, and times the sag under its own weight
NEAR_FAILURE = 1.05  # times a factor: a failure at this one goes the same way
NUDGE = 0.001  # of its size
PRESSED = 0.02  # of its weight: a block that presses on the ground with less does not rest on it


@dataclass(frozen=True)
class Bracket:
    stands_at: float  # 0 if it fails at any strength
    fails_at: float  # infinite if it stands at any
    moving: Array  # (blocks,) which blocks fail
    toppling: Array  # (blocks,) which of those turn more than they slide
    rockfalls: Array  # (blocks,) which come loose while the slope still stands
    standing: Solver  # the last trial that stood, or else the settled state
    failing: Solver | None  # the last that did not

    @property
    def factor(self) -> float:
        if self.stands_at == 0 or self.fails_at == np.inf:
            return self.stands_at
        return (self.stands_at + self.fails_at) / 2


def factor_of_safety(
    settled: Solver, rough: bool = False, gradual: bool = False, near: float | None = None
) -> Bracket:
    """Bracket the factor from a settled state that carries its loads. The state is left as it is.

    A `rough` bracket widens with the square of a factor above 1, where digits decide nothing, and
    does not follow every failing trial to its end.
    Each trial starts from the last that stood. A `gradual` search starts low and never strides.
    It starts `near` a factor, if one is given.
    """
    materials = [material.static() for material in settled.materials]
    guess = near or _first_guess(settled)
    if rough and settled.model.blocks > 1:
        leash = _leash(settled)
        ends = bracket_at_brink(settled, materials, guess, leash, partial(_width, rough=True))
        if ends:
            safety = _outcome(settled, *ends[:3], (ends.failing, leash.pose))
            if not safety.toppling.any():
                return safety
    start = (0.7 if gradual else 0.98) * guess
    safety = _bracket(settled, materials, start, rough, gradual)
    if settled.model.blocks > 1 or not has_ductile_ground(settled) or not safety.moving.any():
        return safety
    if contact_state(settled).push_n.sum() < PRESSED * GRAVITY_M_S2 * settled.model.mass_kg[0]:
        return safety  # it hangs by its bond, and any slip is its fall
    # A lone block can be held by stresses that settling locked in, or by the cohesion of a face
    # that it is about to leave. The first hair of slip undoes both, so it must stand after that.
    nudged, before = settled.fork(), pose(settled)
    nudged.begin(DAMPED._replace(top_speed=NUDGE / 50), scaled=True)
    nudged.set_materials([material.weakened(1.1 * safety.fails_at) for material in materials])
    for _ in range(10_000):
        nudged.run(10)
        if movement_m(nudged, before)[0] > NUDGE * settled.model.typical_size_m:
            break
    return min(
        safety, _bracket(nudged, materials, start, rough, gradual), key=lambda found: found.factor
    )


def is_safer_than(settled: Solver, factor: float) -> bool:
    """By one short trial. False also where that leaves it open."""
    weakened = (material.static().weakened(factor) for material in settled.materials)
    return factor > 0 and stands_soon(settled.fork(), list(weakened), _leash(settled))


def _bracket(
    settled: Solver,
    materials: list[Material],
    start: float,
    rough: bool,
    gradual: bool,
    strict: bool = True,
) -> Bracket:
    """If `strict`, a slope that lurches and then jams has failed, as toppling slabs often do."""
    base, failure, low, high = settled, None, 0.0, np.inf
    leash = _leash(settled) if strict else Leash(pose(settled))
    factor, stride = start, 0.04
    while True:
        trial, before = base.fork(), pose(base)
        # Once a trial has slid the whole way, a mass that keeps its pace is known to get there.
        hasty = bool(rough and strict and failure and high <= NEAR_FAILURE * factor)
        hasty = hasty and not _outcome(settled, low, high, base, failure).toppling.any()
        weakened = [m.weakened(factor) for m in materials]
        if stands_with(trial, weakened, low == 0, leash._replace(by_pace=hasty)):
            base, low = trial, factor
        else:
            failure, high = failure if hasty else (trial, before), factor
        if high - low <= _width(low, rough) or high <= LEAST or low >= MOST:
            break
        if low == 0:
            factor = max(high / (1 + stride), LEAST)
        elif high == np.inf:
            factor = min(low * (1 + (BRACKET if gradual else stride)), MOST)
        else:
            factor = (low + high) / 2
        stride = min(2 * stride, MOST)

    if low == 0 and strict:  # its blocks may only be finding their seats
        return _bracket(settled, materials, start, rough, gradual, strict=False)
    return _outcome(settled, low, high, base, failure)


def _width(low: float, rough: bool) -> float:
    return BRACKET * min(low, 1.0) * (max(low, 1.0) ** 2 if rough else 1)


def _outcome(
    settled: Solver, low: float, high: float, base: Solver, failure: tuple[Solver, Array] | None
) -> Bracket:
    """`failure` is a trial that failed, and the pose from which it went."""
    limit_m = FAILED * settled.model.typical_size_m
    moving = toppling = np.zeros(settled.model.blocks, bool)
    if failure:
        shift_m, swing_m = shift_and_swing_m(*failure)
        fallen = settled.present & ~failure[0].present
        least_m = min(limit_m, failing_movement_m(*failure, fallen)) / 2
        moving = fallen | (np.hypot(shift_m, swing_m) > least_m)
        toppling = moving & (np.maximum(swing_m, _leaning_m(*failure)) > shift_m / 2)
    rockfalls = movement_m(base, pose(settled)) > 5 * limit_m
    return Bracket(low, float(high), moving, toppling, rockfalls, base, failure and failure[0])


def _leaning_m(solver: Solver, since: Array) -> Array:
    """How far each block would have moved as part of a column that leans forward on the ground."""
    atlas, now = solver.model.atlas, pose(solver)
    turns = turns_between(since[:, 3:], now[:, 3:])
    forward = units(np.cross([0, 0, 1], now[:, :3] - since[:, :3]))
    floors = np.r_[atlas.planes, [[0, 0, 0, 0]]][plumb(atlas, since[:, :3].copy())[0]]
    heights_m = (floors[:, :3] * since[:, :3]).sum(axis=1) - floors[:, 3]
    return np.asarray((turns * forward).sum(axis=1) * heights_m)


def _leash(settled: Solver) -> Leash:
    """A movement far beyond what springs and dilation can account for."""
    model = settled.model
    sag_m = np.linalg.norm(settled.position_m - model.solids.centre_m, axis=1).max()
    dilating_m = max(m.dilation_slip_m if m.dilation else 0.0 for m in settled.materials)
    lurch_m = max(LURCH_SAGS * sag_m, LURCH * model.typical_size_m) + 2 * dilating_m
    return Leash(pose(settled), float(lurch_m))


def _first_guess(settled: Solver) -> float:
    """Strength over shear on the sliding surface. It sets only where the search starts."""
    contact = contact_state(settled)
    surface = np.isin(contact.kinds, settled.model.surface_materials)
    strength_n = peak_strength_n(settled, contact, contact.push_n)[surface].sum()
    shear_n = np.linalg.norm(contact.shear_n[surface].sum(axis=1), axis=1).sum()
    return float(np.clip(strength_n / shear_n, 0.2, 10.0)) if shear_n > 0 else 1.0

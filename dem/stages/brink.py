"""A quick bracket of the safety factor, for a mass that slides without breaking.

Near its limit a slope takes very long to go far enough to count as failed. So it is first slid
nearly that far, with strengths well below the limit. The energy ledger of that slide tells the
factor roughly, and a trial from there need only show whether the slope stays or goes on.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dem import state as s
from dem.materials import RESIDUAL_BOND, Material
from dem.measures import Audit, contact_states, failing_movement_m, pose
from dem.solver import Solver
from dem.stages.columns import LEAST, MOST
from dem.stages.statics import DAMPED, WINDOW_STEPS, Leash, quiet_window_m, stands_soon

BRINK = 0.9  # of the way to failure
REBOUND = 0.3  # of that way: what the jolt of being stopped there may add
OVERSHOOT = 0.04  # of the guess: by which the slide's factor starts above it
SURPLUS = 0.015  # of the work of the loads: a mass that has less to spare is not yet sliding
SLIDE_WINDOWS, TRIAL_WINDOWS = 300, 6
AGREEMENT = 0.02  # between the ledger's factor and the trials', or they are not of one mechanism
AMPLE, FEW_BROKEN = 1.5, 0.15  # above such a factor, the slide may break this share of the joints
GLANCE_STEPS = 10


class Ends(NamedTuple):
    stands_at: float
    fails_at: float
    standing: Solver
    failing: Solver


def bracket_at_brink(
    settled: Solver,
    materials: Sequence[Material],
    guess: float,
    leash: Leash,
    width: Callable[[float], float],
) -> Ends | None:
    """None where sliding may have cost the slope some strength, or the ledger is not borne out."""
    if any(m.dilation for m in materials) or not has_ductile_ground(settled):
        return None
    base = settled.fork()
    ledger = _slide(base, materials, (1 + OVERSHOOT) * guess, leash)
    if not ledger:
        return None
    leash = Leash(pose(base), REBOUND * leash.length_m)
    factor, low, high, failing = ledger - width(ledger) / 3, 0.0, 0.0, base
    while not (low and high):
        if abs(factor - ledger) > AGREEMENT * ledger + width(ledger):
            return None
        trial = base.fork()
        if stands_soon(trial, [m.weakened(factor) for m in materials], leash, TRIAL_WINDOWS):
            base, low = trial, factor
            factor += width(factor)
        else:
            failing, high = trial, factor
            factor -= width(factor - width(factor))
    return Ends(low, high, base, failing)


def has_ductile_ground(solver: Solver) -> bool:
    """Whether the ground keeps its strength when it slips, and does not open."""
    ground = [solver.materials[kind] for kind in set(solver.model.ground_materials)]
    return all(material == material.ductile() and not material.dilation for material in ground)


def _slide(
    solver: Solver, materials: Sequence[Material], factor: float, leash: Leash
) -> float | None:
    """Bring it to the brink, and return the factor at which its heat would equal the work done.

    It gives up once joints break.
    """
    solver.begin(DAMPED, scaled=True)
    audit, stride, moving_m = Audit(solver), OVERSHOOT, 5 * quiet_window_m(solver)
    unbroken = _unbroken(solver)
    for _ in range(SLIDE_WINDOWS):
        solver.set_materials([material.weakened(factor) for material in materials])
        before, ledger_j, kinetic_j = pose(solver), solver.ledger_j, solver.kinetic_j.sum()
        for _ in range(WINDOW_STEPS // GLANCE_STEPS):
            solver.run(GLANCE_STEPS)
            if (gone := failing_movement_m(solver, leash.pose) / leash.length_m) > BRINK:
                break
        audit.check()
        if _unbroken(solver) < unbroken * (1 - FEW_BROKEN * (factor > AMPLE)):
            break
        spent_j = solver.ledger_j - ledger_j
        spare_j = spent_j[s.LOST_TO_DAMPING] + solver.kinetic_j.sum() - kinetic_j
        surplus = float(spare_j / max(spent_j[s.WORK_DONE], 1e-300))
        if gone > BRINK:
            found = factor * (1 - surplus)
            return found if gone < 1 and 2 * LEAST < found < MOST / 2 else None
        if surplus < SURPLUS or failing_movement_m(solver, before) < moving_m:
            factor, stride = factor * (1 + stride), 1.5 * stride
        if factor > MOST:
            break
    return None


def _unbroken(solver: Solver) -> int:
    """How many joints have a peak strength, and still have it at all of their points."""
    count = 0
    for contact in contact_states(solver):
        intact = ((contact.bonds == 1) | (contact.area_m2 == 0)).all(axis=1)
        count += int((intact & (solver.table[contact.kinds, RESIDUAL_BOND] < 1)).sum())
    return count

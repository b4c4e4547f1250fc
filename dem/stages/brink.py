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
REBOUND = 0.2  # of that way: what the jolt of being stopped there may add
OVERSHOOT = 0.06  # of the guess: by which the slide's factor starts above it
# Of the work of the loads. With less to spare the slide is slow, and with more it shakes the mass.
LEAST_SURPLUS, MOST_SURPLUS = 0.03, 0.13
SLIDES, SLIDE_WINDOWS, TRIAL_WINDOWS = 3, 300, 6
AGREEMENT = 0.02  # between the ledger's factor and the trials', or they are not of one mechanism
AMPLE, FEW_BROKEN = 1.5, 0.15  # above such a factor, the slide may break this share of the joints
CLOSE = 1.2  # below this factor the bracket is halved once more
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
    for _ in range(SLIDES):
        base = settled.fork()
        if not (slid := _slide(base, materials, (1 + OVERSHOOT) * guess, leash)):
            return None
        guess = ledger = slid[0] * (1 - slid[1])
        if slid[1] < MOST_SURPLUS:
            break
    else:
        return None
    leash = Leash(pose(base), REBOUND * leash.length_m)
    factor, low, high, failing = ledger - width(ledger) / 3, 0.0, 0.0, base
    finest = width(ledger) * (0.6 if ledger < CLOSE else 1.1)
    while not (low and high) or high - low > finest:
        if abs(factor - ledger) > AGREEMENT * ledger + width(ledger):
            return None
        trial = base.fork()
        if stands_soon(trial, [m.weakened(factor) for m in materials], leash, TRIAL_WINDOWS):
            base, low = trial, factor
        else:
            failing, high = trial, factor
        factor = (low + high) / 2 if low and high else factor + width(ledger) * (1 if low else -1)
    return Ends(low, high, base, failing)


def has_ductile_ground(solver: Solver) -> bool:
    """Whether the ground keeps its strength when it slips, and does not open."""
    ground = [solver.materials[kind] for kind in set(solver.model.ground_materials)]
    return all(material == material.ductile() and not material.dilation for material in ground)


def _slide(
    solver: Solver, materials: Sequence[Material], factor: float, leash: Leash
) -> tuple[float, float] | None:
    """Bring it to the brink. Returns the last factor, and the share of the work that made no heat.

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
            sound = gone < 1 and 2 * LEAST < factor * (1 - surplus) < MOST / 2
            return (factor, surplus) if sound else None
        if failing_movement_m(solver, before) < moving_m:
            factor, stride = factor * (1 + stride), 1.5 * stride
        elif surplus < LEAST_SURPLUS:
            factor *= 1 + OVERSHOOT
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

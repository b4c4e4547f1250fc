"""Contacts that a pile presses deep grow stiffer, as a crushed tip grows wider.

Few contacts carry much: in a deposit the deepest is a hundred times the median. So the stiffness
that a step allows goes to them. Dashpots stay as they are, and so does a lone rock's bounce.
"""

from dem.contact.ballast import is_crowded, reweigh
from dem.contact.debts import tally_spring
from dem.contact.sleep import both_asleep
from dem.kernels.flags import kernel
from dem.kernels.lanes import get, greatest, load, store, total
from dem.kernels.vec import Array
from dem.state import (
    AREA,
    CHANGED,
    DASHPOT,
    HARDENING,
    INCIDENT,
    INVERSE_MASS,
    MASS,
    REFERENCE,
    SCRATCH,
    SIZE,
    SOFTENING,
    STIFFNESS,
    Blocks,
    Contacts,
    SolverSettings,
)

RISE, FALL = 0.06, 0.02  # of the stiffness, in a step
# Stiffening a pressed spring gives it energy. Where that is not repaid, the rise must be slower
# than any bounce dies away, and last, or it would drive the bounce as a child drives a swing.
UNPAID_RISE = 0.002
IN_DEBT, OVERBORNE = 1, 2  # bits of a block's SCRATCH
STIFFEST = 12.0  # times the cap on a contact's stiffness
OVERLOADED = 1.5  # times the depth allowed: a strained block then asks for ballast
STRAINED = 0.5  # a block that is softened below this lets its contacts sink deeper, in proportion


@kernel
def harden(
    blocks: Blocks, contacts: Contacts, table: Array, settings: SolverSettings, steps: int
) -> None:
    """Stiffen contacts that are deeper than the settings allow, and relax those at under half.

    This begins a search, so the springs' energy first comes off the blocks' debts.
    """
    motion, traits, bodies, points = blocks.motion, blocks.traits, contacts.bodies, contacts.points
    span, flags = min(steps, settings.horizon_steps), blocks.flags
    store(flags, len(blocks.ledger), SCRATCH, 0)
    for i in range(len(blocks.ledger)):
        lift_j = traits[i, MASS] * settings.gravity_m_s2 * settings.deepest * traits[i, SIZE]
        store(flags, i, SCRATCH, IN_DEBT * (blocks.owed_j[i] > lift_j))
    for c in range(contacts.link_start[-1]):
        a, b = get(bodies, c, REFERENCE), get(bodies, c, INCIDENT)
        if a < 0 or both_asleep(blocks.flags, a, b):
            continue
        depth_m = greatest(tally_spring(motion, contacts, table, c, -1.0, blocks.owed_j))
        allowed_m = settings.deepest * min(get(traits, a, SIZE), get(traits, b, SIZE))
        if depth_m > OVERLOADED * allowed_m and settings.shortcuts:
            for body in (a, b):
                if get(motion, body, SOFTENING) < STRAINED and is_crowded(blocks, contacts, body):
                    flags[body, SCRATCH] |= OVERBORNE
        softening = min(get(motion, a, SOFTENING), get(motion, b, SOFTENING), STRAINED)
        share, was = depth_m * softening / (allowed_m * STRAINED), 1 + get(points, c, HARDENING)
        unpaid = (get(flags, a, SCRATCH) | get(flags, b, SCRATCH)) & IN_DEBT
        if share > 1 and is_crowded(blocks, contacts, a) and is_crowded(blocks, contacts, b):
            per_kg = get(traits, a, INVERSE_MASS) + get(traits, b, INVERSE_MASS)
            rate_s2 = total(load(points, c, AREA)) * get(points, c, STIFFNESS) * per_kg
            rise = span * (UNPAID_RISE if unpaid else RISE)
            factor = min(share, 1 + rise, STIFFEST * settings.pair_rate_s2 / rate_s2)
        elif was > 1 and share < 0.5 and not unpaid:
            factor = 1 / (1 + FALL * span) if share > 0 else 0.0
        else:
            continue
        now = max(was * factor, 1.0)
        store(points, c, HARDENING, now - 1)
        points[c, STIFFNESS] *= now / was
        points[c, DASHPOT] *= was / now
        blocks.flags[a, CHANGED] = blocks.flags[b, CHANGED] = 1
    for i in range(len(blocks.ledger)):
        rise = span * (UNPAID_RISE if get(flags, i, SCRATCH) & IN_DEBT else FALL)
        wanted = get(flags, i, SCRATCH) & OVERBORNE
        reweigh(blocks, settings, i, 1 + rise if wanted else 1.0, 1 + FALL * span)

"""Blocks at rest are held still, and contacts between such blocks are left as they are."""

from dem.kernels.flags import inline, kernel
from dem.kernels.lanes import get
from dem.kernels.vec import Array, norm, row
from dem.state import (
    ASLEEP,
    INCIDENT,
    INVERSE_SCALE,
    RADIUS,
    REFERENCE,
    ROUSED,
    SCRATCH,
    SLEEP,
    SPIN,
    VELOCITY,
    Blocks,
    Contacts,
)

BLOW = 10  # times the waking speed
BLOW_RINGS = 3  # of neighbours: a blow passes so many between two searches


@inline
def both_asleep(flags: Array, a: int, b: int) -> bool:
    return bool(get(flags, a, SLEEP) & get(flags, b, SLEEP) & ASLEEP)


@kernel
def rouse(blocks: Blocks, contacts: Contacts, speed_m_s: float) -> None:
    """Wake the blocks beside one whose rim is faster than this, and more beside a blow.

    SCRATCH counts the rings of neighbours that a block still wakes.
    """
    motion, traits, flags, ground = blocks.motion, blocks.traits, blocks.flags, len(blocks.ledger)
    for i in range(ground):
        rim_m_s = norm(row(motion, i, VELOCITY)) + traits[i, RADIUS] * norm(row(motion, i, SPIN))
        flags[i, SCRATCH] = BLOW_RINGS if rim_m_s > BLOW * speed_m_s else int(rim_m_s > speed_m_s)
    for rings in range(BLOW_RINGS, 0, -1):
        for i in range(ground):
            if get(flags, i, SCRATCH) != rings:
                continue
            for link in range(contacts.link_start[i], contacts.link_start[i + 1]):
                c = get(contacts.links, 0, link)
                other = get(contacts.bodies, c, REFERENCE) + get(contacts.bodies, c, INCIDENT) - i
                flags[other, SCRATCH] = max(flags[other, SCRATCH], rings - 1)
                if other < ground and flags[other, SLEEP] == ASLEEP:
                    flags[other, SLEEP] = ROUSED
                    traits[other, INVERSE_SCALE] = 1 / blocks.ballast[other]
                    traits[other, INVERSE_SCALE + 1] = traits[other, INVERSE_SCALE]

"""Inertia for the few blocks that carry a pile, while they hardly move.

A step allows a block only so much stiffness for its inertia, so overlaps would grow with the pile.
Inertia means little to a block that is almost still. Its weight stays as it is.
"""

from dem.kernels.flags import inline
from dem.kernels.lanes import get
from dem.kernels.vec import norm, row, scale, set_row
from dem.state import (
    INVERSE_SCALE,
    LOST_TO_DAMPING,
    MOMENTUM,
    RADIUS,
    SIZE,
    SOFTENING,
    SPIN,
    VELOCITY,
    Blocks,
    Contacts,
    SolverSettings,
    kinetic_of_j,
)

CROWD = 3  # contacts: a block with fewer is not squeezed
SLOW = 0.2  # of the speed sqrt(gravity x its size)
CHATTERING = 0.25  # a block that is softened below this may shake faster and still count as slow
HEAVIEST = 16.0  # times its true inertia


@inline
def is_crowded(blocks: Blocks, contacts: Contacts, body: int) -> bool:
    count = get(contacts.link_start, body + 1, 0) - get(contacts.link_start, body, 0)
    return bool((body == len(blocks.ledger)) | (count >= CROWD))


@inline
def _is_slow(blocks: Blocks, settings: SolverSettings, i: int, slow: float) -> bool:
    motion, traits = blocks.motion, blocks.traits
    rim_m_s = norm(row(motion, i, VELOCITY)) + traits[i, RADIUS] * norm(row(motion, i, SPIN))
    return bool(rim_m_s**2 < slow**2 * settings.gravity_m_s2 * traits[i, SIZE])


@inline
def is_wedged(blocks: Blocks, contacts: Contacts, settings: SolverSettings, i: int) -> bool:
    return is_crowded(blocks, contacts, i) and _is_slow(blocks, settings, i, SLOW)


@inline
def reweigh(blocks: Blocks, settings: SolverSettings, i: int, gain: float, loss: float) -> None:
    """Multiply a slow block's ballast by `gain`, or divide a fast one's by `loss`.

    The first keeps its momentum and the second its speed, so neither gains energy.
    """
    motion, traits, was = blocks.motion, blocks.traits, blocks.ballast[i]
    if was * gain == 1 or get(traits, i, INVERSE_SCALE) == 0:
        return
    slow = _is_slow(blocks, settings, i, SLOW * max(CHATTERING / motion[i, SOFTENING], 1.0))
    now = min(was * gain, HEAVIEST) if slow else max(was / loss, 1.0)
    before_j, kept = kinetic_of_j(motion, traits, i), min(was / now, 1.0)
    blocks.ballast[i] = now
    traits[i, INVERSE_SCALE] = traits[i, INVERSE_SCALE + 1] = 1 / now
    for column, share in ((VELOCITY, kept), (SPIN, kept), (MOMENTUM, kept * now / was)):
        set_row(motion, i, column, scale(row(motion, i, column), share))
    blocks.ledger[i, LOST_TO_DAMPING] += before_j - kinetic_of_j(motion, traits, i)

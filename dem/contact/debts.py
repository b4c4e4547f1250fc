"""Energy that a search puts into springs is taken from the rock's motion.

A rock that turns quickly rolls onto corners that its contact does not yet hold. They would have
braked it as they were pressed in. The search finds them already pressed, so the rock pays then.
"""

import math

from dem.contact.ballast import is_wedged
from dem.contact.law import locate
from dem.contact.sleep import both_asleep
from dem.kernels.flags import inline, kernel
from dem.kernels.lanes import get, if_less, load, store, total
from dem.kernels.vec import (
    Array,
    Real,
    Vec,
    add,
    along,
    dot,
    norm,
    packed,
    row,
    scale,
    set_row,
    sub,
    times,
    turn,
    turn_back,
    unit,
)
from dem.materials import DILATION, SHEAR_RATIO
from dem.state import (
    AREA,
    ASLEEP,
    INCIDENT,
    INVERSE_INERTIA,
    MASS,
    MATERIAL,
    MOMENTUM,
    REFERENCE,
    SHEAR,
    SLEEP,
    SLIP,
    SOFTENING,
    SPIN,
    STIFFNESS,
    VELOCITY,
    Blocks,
    Contacts,
    SolverSettings,
    rotation,
)

CARRIED = 0.997  # from search to search: energy that is lost at a seam may come back past it


@inline
def tally_spring(
    motion: Array, contacts: Contacts, table: Array, c: int, sign: float, energy_j: Array
) -> Real:
    """Share the energy in a contact's springs between its blocks. Returns its points' depths."""
    bodies, points, ground = contacts.bodies, contacts.points, len(energy_j)
    a, b, kind = get(bodies, c, REFERENCE), get(bodies, c, INCIDENT), get(bodies, c, MATERIAL)
    gap = locate(motion, points, c, a, b)[3]
    if get(table, kind, DILATION) > 0:
        gap = gap - load(contacts.wear, c, SLIP) * get(table, kind, DILATION)
    depth, shear = max(0.0 - gap, 0.0), packed(points, c, SHEAR)
    softening = min(get(motion, a, SOFTENING), get(motion, b, SOFTENING))
    spring = load(points, c, AREA) * (get(points, c, STIFFNESS) * softening)
    shear_spring = spring * get(table, kind, SHEAR_RATIO)
    sheared = if_less(0.0, spring, dot(shear, shear) / (shear_spring + 1e-30), 0.0)
    half_j = sign * total(spring * depth * depth + sheared) / 4
    for body in (min(a, b), max(a, b) if max(a, b) < ground else min(a, b)):
        store(energy_j, body, 0, get(energy_j, body, 0) + half_j)
    return if_less(0.0, spring, depth, 0.0)


@kernel
def tally_springs(
    blocks: Blocks, contacts: Contacts, table: Array, energy_j: Array, sleepers_too: bool
) -> None:
    """Add to each block's entry its share of the energy in its contacts' springs."""
    for c in range(contacts.link_start[-1]):
        a, b = get(contacts.bodies, c, REFERENCE), get(contacts.bodies, c, INCIDENT)
        if a >= 0 and (sleepers_too or not both_asleep(blocks.flags, a, b)):
            tally_spring(blocks.motion, contacts, table, c, 1.0, energy_j)


@inline
def _spin_from(blocks: Blocks, i: int, impulse: Vec) -> Vec:
    frame = rotation(blocks.motion, i)
    compliance = scale(row(blocks.traits, i, INVERSE_INERTIA), 1 / blocks.ballast[i])
    return turn(frame, times(compliance, turn_back(frame, impulse)))


@inline
def _brake_rolling(blocks: Blocks, a: int, b: int, owed_j: float) -> float:
    """Equal and opposite moments, which keep the angular momentum. Returns what they have paid."""
    motion = blocks.motion
    rolling = sub(row(motion, a, SPIN), row(motion, b, SPIN))
    rate, axis = norm(rolling), unit(rolling)
    of_a, of_b = _spin_from(blocks, a, axis), _spin_from(blocks, b, axis)
    compliance = dot(axis, add(of_a, of_b)) + 1e-300
    paid_j = min(owed_j, rate**2 / (2 * compliance))
    impulse = (rate - math.sqrt(max(rate**2 - 2 * compliance * paid_j, 0.0))) / compliance
    for i, spin, share in ((a, of_a, -impulse), (b, of_b, impulse * (b < len(blocks.ledger)))):
        set_row(motion, i, SPIN, along(row(motion, i, SPIN), spin, share))
        set_row(motion, i, MOMENTUM, along(row(motion, i, MOMENTUM), axis, share))
    return float(paid_j)


@inline
def _brake(blocks: Blocks, i: int, part_m_s: Vec, owed_j: float) -> float:
    """Slow a block along this part of its velocity. Returns what that has paid."""
    moving_j = get(blocks.traits, i, MASS) * blocks.ballast[i] * dot(part_m_s, part_m_s) / 2
    kept = math.sqrt(max(1 - owed_j / (moving_j + 1e-300), 0.0))
    set_row(blocks.motion, i, VELOCITY, along(row(blocks.motion, i, VELOCITY), part_m_s, kept - 1))
    return float(min(owed_j, moving_j))


@kernel
def repay(blocks: Blocks, contacts: Contacts, settings: SolverSettings) -> None:
    """Contacts brake their rolling, as the missed corners would have. The ground takes the rest.

    In a pile that is almost still it brakes only a rise, or it would pin a slide's base. What is
    left of a debt there passes to the heaviest block.
    """
    owed_j, traits, ground = blocks.owed_j, blocks.traits, len(blocks.ledger)
    hardens = settings.deepest < math.inf
    for i in range(ground):
        heaviest, wedged = i, hardens and owed_j[i] > 0 and is_wedged(blocks, contacts, settings, i)
        for link in range(contacts.link_start[i], contacts.link_start[i + 1]):
            if owed_j[i] <= 0 or get(blocks.flags, i, SLEEP) == ASLEEP:
                break
            c = get(contacts.links, 0, link)
            other = get(contacts.bodies, c, REFERENCE) + get(contacts.bodies, c, INCIDENT) - i
            if other < ground and get(blocks.flags, other, SLEEP) == ASLEEP:
                continue
            owed_j[i] -= _brake_rolling(blocks, i, other, owed_j[i])
            if other == ground and owed_j[i] > 0 and not wedged:
                owed_j[i] -= _brake(blocks, i, row(blocks.motion, i, VELOCITY), owed_j[i])
            heaviest = other if traits[other, MASS] > traits[heaviest, MASS] else heaviest
        if wedged and owed_j[i] > 0:
            rising_m_s = 0.0, 0.0, max(blocks.motion[i, VELOCITY + 2], 0.0)
            left_j = owed_j[i] - _brake(blocks, i, rising_m_s, owed_j[i])
            owed_j[i] = 0
            owed_j[heaviest] += left_j
        owed_j[i] *= CARRIED

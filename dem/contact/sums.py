"""The sums of contact forces on each block, which come out the same in any order.

Each term is first rounded to a grain of about 1e-11 of a block's weight. Multiples of that add up
exactly, so threads cannot change a bit.
"""

from typing import NamedTuple

import numpy as np

from dem.kernels.flags import inline, kernel
from dem.kernels.lanes import get, load, spread, store
from dem.kernels.vec import Array, Real, Rows, Vec, add, row
from dem.model import GRAVITY_M_S2, Model
from dem.state import REFERENCE, Contacts, aligned

FORCE, MOMENT, HEAT = 0, 4, 7  # columns
ROLLING = 3  # the lane after the force: the ground's normal force times its rolling resistance
MOST_PARTS = 62  # as many as `holders` has bits


class Sums(NamedTuple):
    values: Array  # (parts * (blocks + 1), 8): each thread has a table of its own
    holders: Array  # (blocks + 1,) a bit for each part that has a contact of that block
    rounders: Array  # (1, 8) see dem.kernels.lanes.rounded


def empty_sums(model: Model, parts: int) -> Sums:
    # Beyond these a sum is still right, but its last bits depend on the order.
    weights_n, arm_m = GRAVITY_M_S2 * model.mass_kg, model.solids.radius_m.max()
    force_n = 2**16 * weights_n.max() + 16 * weights_n.sum()
    most = np.array([[force_n] * 4 + [force_n * arm_m] * 3 + [force_n * arm_m / 64]])
    rounders = 3 * 2 ** np.ceil(np.log2(most))
    return Sums(
        aligned(parts * (model.blocks + 1), 8), np.ones(model.blocks + 1, np.int64), rounders
    )


@inline
def deposit(values: Array, at: int, force: Real, moment: Real) -> None:
    store(values, at, FORCE, load(values, at, FORCE) + force)
    store(values, at, MOMENT, load(values, at, MOMENT) + moment)


@inline
def withdraw(sums: Sums, four: Rows, first: int, end: int) -> tuple[Vec, Real, Vec, Real]:
    """Four blocks' force, ROLLING, moment and HEAT over all parts.

    They are among the blocks from `first` to `end`, whose sums are cleared for the next step.
    """
    rolling = heat = none = spread(0.0)
    force = moment = none, none, none
    values, holders, at = sums.values, 0, 0
    for i in range(first, end):
        holders |= get(sums.holders, i, 0)
    while holders:
        if holders & 1:
            rows = four[0] + at, four[1] + at, four[2] + at, four[3] + at
            force, moment = (
                add(force, row(values, rows, FORCE)),
                add(moment, row(values, rows, MOMENT)),
            )
            rolling, heat = rolling + get(values, rows, ROLLING), heat + get(values, rows, HEAT)
            for i in range(first + at, end + at):
                store(values, i, FORCE, none)
                store(values, i, MOMENT, none)
        holders, at = holders >> 1, at + len(sums.holders)
    return force, rolling, moment, heat


@inline
def share(count: int, part: int, parts: int) -> tuple[int, int]:
    """The first and the end of one part's items."""
    return count * part // parts, count * (part + 1) // parts


@kernel
def note_holders(contacts: Contacts, holders: Array, parts: int) -> None:
    for i in range(len(holders)):
        holders[i] = 0
    for part in range(parts):
        first, end = share(contacts.link_start[-1], part, parts)
        for c in range(first, end):
            if contacts.bodies[c, REFERENCE] >= 0:
                for side in range(2):
                    holders[contacts.bodies[c, side]] |= 1 << part

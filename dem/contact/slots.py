"""Which slot holds which contact: giving them out, listing them by block, and tidying them."""

import numpy as np

from dem.kernels.flags import builder, inline, kernel
from dem.kernels.lanes import get, prefetch, store
from dem.kernels.vec import Array
from dem.state import (
    CHANGED,
    INCIDENT,
    POINT_COLUMNS,
    REFERENCE,
    SLOT,
    WAITING,
    WANTS_SLOT,
    Contacts,
    Pairs,
)

NEAR_SLOTS = 16
UNTIDY = 0.2  # of the slots: so many are free, or not that near the slot of the pair before


@kernel
def grant_slots(flags: Array, pairs: Pairs, contacts: Contacts, reserved: int) -> int:
    """Give the lowest free slots past the `reserved` ones to the pairs that want one.

    Returns how many of those lie past the tables' end, which the caller must then add and count.
    """
    bodies, c = contacts.bodies, reserved
    for i in range(len(pairs.spans)):
        if get(flags, i, WAITING):
            for p in range(pairs.spans[i, 0], pairs.spans[i, 1]):
                if pairs.ids[p, SLOT] == WANTS_SLOT:
                    while c < len(bodies) and get(bodies, c, REFERENCE) >= 0:
                        c += 1
                    pairs.ids[p, SLOT] = c
                    c += 1
    contacts.link_start[-1] = max(contacts.link_start[-1], min(c, len(bodies)))
    return max(c - len(bodies), 0)


@kernel
def link_contacts(contacts: Contacts) -> None:
    """List each block's contacts in slot order, which fixes the order of every sum over them."""
    bodies, start, taken, used = contacts.bodies, contacts.link_start, contacts.link_start[-1], 0
    for i in range(len(start)):
        start[i] = 0
    for c in range(taken):
        if get(bodies, c, REFERENCE) >= 0:
            used = c + 1
            for side in range(2):
                start[np.uint32(get(bodies, c, side))] += 1
    for i in range(1, len(start) - 1):
        start[i] += start[i - 1]
    for c in range(used - 1, -1, -1):
        if get(bodies, c, REFERENCE) >= 0:
            for side in range(2):
                body = np.uint32(get(bodies, c, side))
                start[body] -= 1
                store(contacts.links, 0, start[body], c)
    start[-1] = used


@builder
def repack(pairs: Pairs, contacts: Contacts, flags: Array, reserved: int) -> None:
    """Free the contacts of pairs that are no longer listed. The `reserved` first slots stay.

    Once enough of the rest are out of the pairs' order, which suits the cache, put them in it.
    """
    bodies, slots = contacts.bodies[reserved : contacts.link_start[-1]], pairs.ids[:, SLOT]
    points, wear = contacts.points[reserved:], contacts.wear[reserved:]
    seen = contacts.seen[reserved:]
    holding, used = np.empty(len(bodies) + 1, np.int32), 0
    for i in range(len(pairs.spans)):
        for p in range(get(pairs.spans, i, 0), get(pairs.spans, i, 1)):
            holding[np.uint32(used)] = p
            used += get(pairs.ids, p, SLOT) >= 0
    source, kept, strays = np.empty(len(bodies), np.int32), np.zeros(len(bodies), np.bool_), 0
    for c in range(used):
        source[c] = slots[holding[c]] - reserved
        kept[source[c]] = True
        strays += abs(source[c] - source[max(c - 1, 0)]) > NEAR_SLOTS
    filled = used
    for c in range(len(bodies)):
        if not kept[c]:
            if bodies[c, REFERENCE] >= 0:
                flags[bodies[c, REFERENCE], CHANGED] = flags[bodies[c, INCIDENT], CHANGED] = 1
            bodies[c, REFERENCE], source[filled] = -1, c
            filled += 1
    if strays + len(bodies) - used < UNTIDY * used:
        return
    for c in range(used):
        slots[holding[c]] = c + reserved
    for first in range(len(bodies)):  # in place, cycle by cycle
        c = first
        while source[c] != first and source[c] != c:
            d, source[c] = source[c], c
            for column in range(0, POINT_COLUMNS, 8):
                prefetch(points, source[source[d]], column)
            _swap(bodies, c, d, 3)
            _swap(points, c, d, POINT_COLUMNS)
            if len(wear):
                _swap(wear, c, d, 8)
            _swap(seen, c, d, 8)
            c = d
        source[c] = c


@inline
def _swap(table: Array, c: int, d: int, columns: int) -> None:
    for column in range(columns):
        displaced = get(table, d, column)
        store(table, d, column, get(table, c, column))
        store(table, c, column, displaced)

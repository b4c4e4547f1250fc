"""The search's bookkeeping as sorts and scans, in the same order as the CPU's loops give."""

import cupy as xp

from dem import state as s
from dem.contact.pairs import Grid, grid_frame
from dem.contact.slots import NEAR_SLOTS, UNTIDY
from dem.kernels.vec import Array


def sort_into_grid(blocks: s.Blocks, skin_m: float) -> Grid:
    members = xp.flatnonzero(blocks.traits[:-1, s.PRESENT])
    centres = blocks.outlook[:, s.POSITION : s.POSITION + 3]
    bounded = xp.ascontiguousarray(xp.concatenate([centres[:1], centres[members]]).T)
    low, high = (xp.asnumpy(xp.stack([f(axis) for axis in bounded])) for f in (xp.min, xp.max))
    frame = grid_frame(low, high, skin_m, len(blocks.ledger))
    x, y, z = (
        xp.clip((bounded[k, 1:] - frame[k]) * frame[3], 0, frame[4 + k] - 1).astype(xp.int32)
        for k in range(3)
    )
    cells = (z * int(frame[5]) + y) * int(frame[4]) + x
    order = xp.argsort(cells, kind="stable")
    start = xp.searchsorted(cells[order], xp.arange(int(frame[4:].prod()) + 1, dtype=xp.int32))
    members = members[order]
    spheres = xp.concatenate([centres[members], blocks.traits[:, s.RADIUS, None][members]], axis=1)
    return Grid(xp.asarray(frame), start.astype(xp.int32), members.astype(xp.int32), spheres)


def room_for_pairs(counts: Array) -> s.Pairs:
    """Spans of these lengths, with a spare row after each."""
    ends = xp.cumsum(counts + 1)
    pairs = s.empty_pairs(len(counts), int(ends[-1]), xp)
    pairs.spans[:, 0], pairs.spans[:, 1] = ends - counts - 1, ends - 1
    pairs.ids[:, s.SLOT] = s.APART
    return pairs


def repack(pairs: s.Pairs, contacts: s.Contacts, flags: Array) -> None:
    slots = pairs.ids[:, s.SLOT]
    holding = xp.flatnonzero(slots >= 0)
    source, dropped = slots[holding], contacts.bodies[:, s.REFERENCE] >= 0
    dropped[source] = False
    flags[:, s.CHANGED][contacts.bodies[:, :2][dropped].ravel()] = 1
    contacts.bodies[:, s.REFERENCE][dropped] = -1
    strays = int((xp.abs(source[1:] - source[:-1]) > NEAR_SLOTS).sum() + contacts.link_start[-1])
    if strays - len(source) < UNTIDY * len(source):
        return
    slots[holding] = xp.arange(len(holding), dtype=xp.int32)
    for table in (contacts.bodies, contacts.points, contacts.wear, contacts.seen):
        table[: len(source)] = table[source]
    contacts.bodies[len(source) :, s.REFERENCE] = -1


def grant_slots(pairs: s.Pairs, contacts: s.Contacts) -> s.Contacts | None:
    """The contacts, grown if need be, or None if no pair wants a slot."""
    slots = pairs.ids[:, s.SLOT]
    if not len(wanting := xp.flatnonzero(slots == s.WANTS_SLOT)):
        return None
    while len(free := xp.flatnonzero(contacts.bodies[:, s.REFERENCE] < 0)) < len(wanting):
        contacts = s.grown(contacts, len(wanting) - len(free), xp)
    slots[wanting] = free[: len(wanting)]
    return contacts


def link_contacts(contacts: s.Contacts) -> None:
    used, bodies = contacts.bodies[:, s.REFERENCE] >= 0, len(contacts.link_start) - 1
    keys = xp.where(used[:, None], contacts.bodies[:, :2], xp.int32(bodies)).ravel()
    order = xp.argsort(keys, kind="stable")
    contacts.links[:] = (order >> 1).reshape(-1, 2)
    contacts.link_start[:-1] = xp.searchsorted(keys[order], xp.arange(bodies, dtype=xp.int32))
    contacts.link_start[-1] = (used * xp.arange(1, len(used) + 1, dtype=xp.int32)).max()

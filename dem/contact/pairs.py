"""The broad search: which shapes are near enough to each block to be worth a look."""

import math
from typing import NamedTuple

import numpy as np

from dem.contact.axes import extent
from dem.contact.search import allow
from dem.contact.sums import share
from dem.geometry.atlas import Atlas, cell_of
from dem.geometry.shapes import FACE, FACES, Shapes
from dem.kernels.flags import builder, inline, kernel
from dem.kernels.lanes import WIDTH, bits_less, get, lane_numbers, load, store
from dem.kernels.vec import (
    Array,
    Vec,
    column,
    columns,
    dot,
    norm,
    row,
    scale,
    set_column,
    set_row,
    sub,
    turn,
    unit,
)
from dem.memory import move, vacate
from dem.state import (
    APART,
    OTHER,
    POSITION,
    PRESENT,
    RADIUS,
    SLOT,
    Blocks,
    Pairs,
    empty_pairs,
    rotation,
)

CELL = 1.98  # of the typical block's size
PAIRS_PER_BLOCK = 32  # in loose rock
TRIED_FACES = 8  # of a block, to see whether another is clear of it


class CellList(NamedTuple):
    frame: Array  # the low corner, cells a metre, and the count of cells each way
    start: Array  # (cells + 1,) into members, with x running fastest
    members: Array  # the blocks that are present, by cell
    spheres: Array  # (5, members and some spare) their centres, radii and numbers


def grid_frame(low: Array, high: Array, size_m: float, blocks: int) -> Array:
    cell_m = CELL * size_m
    while (counts := np.floor(np.maximum(high - low, 0) / cell_m) + 1).prod() > 32 * blocks:
        cell_m *= 1.2  # a few far-flung blocks must not call for a huge grid
    return np.array([*low, 1 / cell_m, *counts])


@kernel
def bounds(blocks: Blocks) -> tuple[Vec, Vec]:
    """Of the centres of the blocks that are present, and of the first."""
    low = high = row(blocks.outlook, 0, POSITION)
    for i in range(len(blocks.ledger)):
        if get(blocks.traits, i, PRESENT):
            x, y, z = row(blocks.outlook, i, POSITION)
            low = min(low[0], x), min(low[1], y), min(low[2], z)
            high = max(high[0], x), max(high[1], y), max(high[2], z)
    return low, high


@builder
def sort_into_grid(blocks: Blocks, frame: Array) -> CellList:
    count, traits = len(blocks.ledger), blocks.traits
    cells = np.empty(count, np.int64)
    start = np.zeros(int(frame[4] * frame[5] * frame[6]) + 2, np.int32)
    for i in range(count):
        x, y, z = _cell(frame, row(blocks.outlook, i, POSITION), 0.0)
        cells[i] = (z * int(frame[5]) + y) * int(frame[4]) + x
        if traits[i, PRESENT]:
            start[cells[i] + 2] += 1
    for cell in range(2, len(start)):
        start[cell] += start[cell - 1]
    members, spheres = np.zeros(count + WIDTH, np.int32), np.zeros((5, count + WIDTH))
    for i in range(count):
        if traits[i, PRESENT]:
            place = start[cells[i] + 1]
            start[cells[i] + 1] += 1
            members[place], spheres[3, place], spheres[4, place] = i, traits[i, RADIUS], i
            set_column(spheres, 0, place, row(blocks.outlook, i, POSITION))
    return CellList(frame, start, members, spheres)


@inline
def _cell(frame: Array, point: Vec, shift_m: float) -> tuple[int, int, int]:
    return (
        int(min(max((point[0] + shift_m - frame[0]) * frame[3], 0.0), frame[4] - 1)),
        int(min(max((point[1] + shift_m - frame[1]) * frame[3], 0.0), frame[5] - 1)),
        int(min(max((point[2] + shift_m - frame[2]) * frame[3], 0.0), frame[6] - 1)),
    )


@inline
def _near_blocks(
    grid: CellList,
    i: int,
    centre: Vec,
    radius: float,
    skin_m: float,
    ids: Array,
    end: int,
    last: int,
) -> int:
    """A pair belongs to its larger block, so no block need look farther than its own diameter."""
    frame, start, members, spheres = grid
    reach_m = 2 * radius + skin_m
    (x0, y0, z0), (x1, y1, z1) = _cell(frame, centre, -reach_m), _cell(frame, centre, reach_m)
    for z in range(z0, z1 + 1):
        for y in range(y0, y1 + 1):
            line = (z * int(frame[5]) + y) * int(frame[4])
            stop = get(start, line + x1 + 1, 0)
            for m in range(get(start, line + x0, 0), stop, WIDTH):
                apart, other = sub(columns(spheres, 0, m), centre), load(spheres, 3, m)
                near = bits_less(other, radius)
                near |= ~bits_less(radius, other) & bits_less(i, load(spheres, 4, m))
                near &= bits_less(lane_numbers(), stop - m)
                within_m = other + (radius + skin_m)
                near &= bits_less(dot(apart, apart), within_m * within_m)
                for k in range(WIDTH):  # always written and only sometimes kept, with no branch
                    store(ids, min(end, last), OTHER, get(members, m + k, 0))
                    end += near >> k & 1
    return end


@inline
def _near_facets(
    atlas: Atlas, centre: Vec, reach_m: float, first_id: int, ids: Array, end: int, last: int
) -> int:
    i0, j0 = cell_of(atlas.frame, centre[0] - reach_m, centre[1] - reach_m)
    i1, j1 = cell_of(atlas.frame, centre[0] + reach_m, centre[1] + reach_m)
    for j in range(j0, j1 + 1):
        for i in range(i0, i1 + 1):
            cell = j * int(atlas.frame[3]) + i
            for m in range(atlas.cell_start[cell], atlas.cell_start[cell + 1]):
                f = atlas.members[m]
                if abs(dot(row(atlas.planes, f, 0), centre) - atlas.planes[f, 3]) > reach_m:
                    continue
                outside_m2 = 0.0
                for k in range(3):
                    beyond = max(atlas.boxes[f, k] - centre[k], centre[k] - atlas.boxes[f, 3 + k])
                    outside_m2 += max(beyond, 0.0) ** 2
                # A facet stands in many cells: take it from the first that this block reaches.
                home = cell_of(atlas.frame, atlas.boxes[f, 0], atlas.boxes[f, 1])
                if outside_m2 < reach_m**2 and max(home[0], i0) == i and max(home[1], j0) == j:
                    store(ids, min(end, last), OTHER, first_id + f)
                    end += 1
    return end


@inline
def find_near(
    blocks: Blocks,
    grid: CellList,
    atlas: Atlas,
    skin_m: float,
    i: int,
    ids: Array,
    first: int,
    last: int,
) -> int:
    """Write the shapes near block i into `ids` from row `first`, and return the end of them.

    Row `last` takes whatever does not fit before it, and the row at the end may be spoilt.
    """
    centre, radius = row(blocks.outlook, i, POSITION), get(blocks.traits, i, RADIUS)
    if not get(blocks.traits, i, PRESENT):
        return first
    end = _near_blocks(grid, i, centre, radius, skin_m, ids, first, last)
    return _near_facets(atlas, centre, radius + skin_m, len(blocks.ledger), ids, end, last)


@inline
def _drop_clear(
    blocks: Blocks, shapes: Shapes, clear_m: float, i: int, ids: Array, first: int, end: int
) -> int:
    """Take out of these rows the blocks that lie this far in front of a face of block i."""
    motion, face = blocks.motion, shapes.spans[i, FACE]
    for f in range(face, face + min(shapes.spans[i, FACES], TRIED_FACES)):
        normal, kept = turn(rotation(motion, i), column(shapes.planes, 0, f)), first
        beyond_m = dot(normal, row(motion, i, POSITION)) + get(shapes.planes, 3, f) + clear_m
        for p in range(first, end):
            other, gap_m = get(ids, p, OTHER), 0.0
            if other < len(blocks.ledger):
                gap_m = dot(normal, row(motion, other, POSITION)) - beyond_m
            if gap_m > 0:
                gap_m -= extent(shapes, other, rotation(motion, other), scale(normal, -1.0))
            store(ids, kept, OTHER, other)
            kept += gap_m <= 0
        end = kept
    return end


@inline
def inherit(blocks: Blocks, atlas: Atlas, old: Pairs, new: Pairs, i: int, p: int, q: int) -> None:
    """Give block i's new pair `q` what is known of its old pair `p`, or at -1 a first guess."""
    if p >= 0:
        store(new.ids, q, SLOT, get(old.ids, p, SLOT))
        for k in range(4):
            store(new.memory, q, k, get(old.memory, p, k))
        return
    other, ground = get(new.ids, q, OTHER), len(blocks.ledger)
    centre = row(blocks.outlook, i, POSITION)
    if other < ground:
        apart = sub(centre, row(blocks.outlook, other, POSITION))
        axis, gap_m = unit(apart), norm(apart) - get(blocks.traits, other, RADIUS)
    else:
        axis = row(atlas.planes, other - ground, 0)
        gap_m = dot(axis, centre) - get(atlas.planes, other - ground, 3)
    store(new.ids, q, SLOT, APART)
    set_row(new.memory, q, 0, axis)
    allow(blocks, new, q, i, min(other, ground), gap_m - get(blocks.traits, i, RADIUS))


@kernel
def list_pairs(
    blocks: Blocks,
    grid: CellList,
    shapes: Shapes,
    atlas: Atlas,
    pairs: Pairs,
    skin_m: float,
    clear_m: float,
    places: Array,
    reached: Array,
    part: int,
) -> None:
    """List the pairs of one part's blocks anew, from block `reached[part]` on, within its share.

    The new list grows behind the old one, which is pushed ahead whenever they meet, since two lists
    would be a quarter of the memory. Where the share is full, `reached` tells how far it got.
    """
    spans, ids, i = pairs.spans, pairs.ids, reached[part]
    begin, stop = share(len(spans), part, len(reached))
    low, limit = share(len(ids), part, len(reached))
    used = spans[i - 1, 1] if i > begin else low
    while i < stop:
        first, end, top = get(spans, i, 0), get(spans, i, 1), get(spans, stop - 1, 1)
        listed = (
            find_near(blocks, grid, atlas, skin_m, i, ids, used, first - 1)
            if used < first
            else used
        )
        if listed >= first:
            way = listed - first + (top - low) // 16 + 64
            if top + way > limit:
                break
            _push(pairs, i, stop, way)
            continue
        if clear_m < math.inf:
            listed = _drop_clear(blocks, shapes, clear_m, i, ids, used, listed)
        for p in range(first, end):
            store(places, part, get(ids, p, OTHER), p)
        for q in range(used, listed):
            p = get(places, part, get(ids, q, OTHER))
            known = first <= p < end and get(ids, p, OTHER) == get(ids, q, OTHER)
            inherit(blocks, atlas, pairs, pairs, i, p if known else -1, q)
        spans[i, 0], spans[i, 1] = used, listed
        used, i = listed, i + 1
    reached[part] = i


@inline
def _push(pairs: Pairs, first: int, end: int, way: int) -> None:
    """Move the pairs of blocks `first` to `end` so many rows on."""
    for p in range(pairs.spans[end - 1, 1] - 1, pairs.spans[first, 0] - 1, -1):
        for k in range(2):
            store(pairs.ids, p + way, k, get(pairs.ids, p, k))
        for k in range(4):
            store(pairs.memory, p + way, k, get(pairs.memory, p, k))
    for i in range(first, end):
        pairs.spans[i, 0] += way
        pairs.spans[i, 1] += way


def in_shares(pairs: Pairs, parts: int, grow: bool) -> Pairs:
    """The pairs with each part's in its own share of the rows: moved if not so, or to `grow`."""
    firsts = np.arange(parts + 1) * len(pairs.spans) // parts
    lows, highs = pairs.spans[firsts[:-1], 0], pairs.spans[firsts[1:] - 1, 1]
    limits = np.arange(parts + 1) * len(pairs.ids) // parts
    if not grow and (lows >= limits[:-1]).all() and (highs < limits[1:]).all():
        return pairs
    # Rows that are never used take no memory.
    room = 2 * int(max(*(highs - lows), limits[1] * grow, PAIRS_PER_BLOCK * firsts[1]))
    new = empty_pairs(len(pairs.spans), room * parts)
    for part, (low, high) in enumerate(zip(lows, highs, strict=True)):
        own = slice(*firsts[part : part + 2])
        new.spans[own] = pairs.spans[own] + (part * room - low)
        for before, after in zip(pairs[1:], new[1:], strict=True):
            move(before, int(low), int(high), after[part * room :])
    return new


def vacate_rows(pairs: Pairs, parts: int) -> None:
    """Those of each share that lie past its part's pairs."""
    for part in range(1, parts + 1):
        used = int(pairs.spans[part * len(pairs.spans) // parts - 1, 1])
        for table in (pairs.ids, pairs.memory):
            vacate(table, used, part * len(table) // parts)

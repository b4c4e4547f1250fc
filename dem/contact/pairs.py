"""The broad search: which shapes are near enough to each block to be worth a look."""

import math

import numpy as np

from dem.geometry.atlas import Atlas, cell_of
from dem.kernels.flags import builder, inline, kernel
from dem.kernels.lanes import get, load, store
from dem.kernels.vec import Array, Vec, dot, row, set_row, sub, unit
from dem.state import (
    APART,
    CHANGED,
    INCIDENT,
    OTHER,
    POINT_COLUMNS,
    POSITION,
    PRESENT,
    RADIUS,
    REFERENCE,
    SLOT,
    Blocks,
    Contacts,
    Pairs,
)

Grid = tuple[Array, Array, Array, Array]  # see `sort_into_grid`


@builder
def sort_into_grid(motion: Array, traits: Array, cell_m: float) -> Grid:
    """Returns (corner, cell size and counts), each cell's start, its blocks, their spheres."""
    count = len(motion) - 1
    frame, high = np.full(7, np.inf), np.full(3, -np.inf)
    for i in range(count):
        for k in range(3):
            if traits[i, PRESENT]:
                frame[k], high[k] = min(frame[k], motion[i, k]), max(high[k], motion[i, k])
    while True:  # a few far-flung blocks must not call for a huge grid
        for k in range(3):
            frame[4 + k] = int(max(high[k] - frame[k], 0.0) / cell_m) + 1
        if frame[4] * frame[5] * frame[6] <= 32 * count:
            break
        cell_m *= 1.2
    frame[3] = cell_m
    cells = np.empty(count, np.int64)
    start = np.zeros(int(frame[4] * frame[5] * frame[6]) + 2, np.int32)
    for i in range(count):
        x, y, z = _cell(frame, row(motion, i, POSITION), 0.0)
        cells[i] = (z * int(frame[5]) + y) * int(frame[4]) + x
        if traits[i, PRESENT]:
            start[cells[i] + 2] += 1
    for cell in range(2, len(start)):
        start[cell] += start[cell - 1]
    members, spheres = np.empty(count, np.int32), np.empty((count, 4))
    for i in range(count):
        if traits[i, PRESENT]:
            place = start[cells[i] + 1]
            start[cells[i] + 1] += 1
            members[place], spheres[place, 3] = i, traits[i, RADIUS]
            set_row(spheres, place, 0, row(motion, i, POSITION))
    return frame, start, members, spheres


@inline
def _cell(frame: Array, point: Vec, shift_m: float) -> tuple[int, int, int]:
    return (
        int(min(max((point[0] + shift_m - frame[0]) / frame[3], 0.0), frame[4] - 1)),
        int(min(max((point[1] + shift_m - frame[1]) / frame[3], 0.0), frame[5] - 1)),
        int(min(max((point[2] + shift_m - frame[2]) / frame[3], 0.0), frame[6] - 1)),
    )


@inline
def _near_blocks(
    grid: Grid, i: int, centre: Vec, radius: float, skin_m: float, found: Array
) -> int:
    """A pair belongs to its larger block, so no block need look farther than its own diameter."""
    frame, start, members, spheres = grid
    reach_m, count = 2 * radius + skin_m, 0
    (_, y0, z0), (_, y1, z1) = _cell(frame, centre, -reach_m), _cell(frame, centre, reach_m)
    for z in range(z0, z1 + 1):
        for y in range(y0, y1 + 1):
            dy = max(abs(frame[1] + (y + 0.5) * frame[3] - centre[1]) - frame[3] / 2, 0.0)
            dz = max(abs(frame[2] + (z + 0.5) * frame[3] - centre[2]) - frame[3] / 2, 0.0)
            half_m = math.sqrt(max(reach_m**2 - dy * dy - dz * dz, 0.0))
            line = (z * int(frame[5]) + y) * int(frame[4])
            x0, x1 = _cell(frame, centre, -half_m)[0], _cell(frame, centre, half_m)[0]
            for m in range(start[line + x0], start[line + x1 + 1] if half_m else 0):
                apart, other, block = (
                    sub(row(spheres, m, 0), centre),
                    get(spheres, m, 3),
                    members[np.uint32(m)],
                )
                mine = (other < radius) | ((other == radius) & (block > i))
                found[np.uint32(count)] = block
                count += mine & (dot(apart, apart) < (radius + other + skin_m) ** 2)
    return count


@inline
def _near_facets(
    atlas: Atlas, centre: Vec, reach_m: float, first_id: int, found: Array, count: int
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
                    found[count] = first_id + f
                    count += 1
    return count


@kernel
def list_pairs(
    blocks: Blocks,
    grid: Grid,
    atlas: Atlas,
    old: Pairs,
    new: Pairs,
    skin_m: float,
    scratch: Array,
    part: int,
    parts: int,
) -> int:
    """List the pairs of one part of the blocks, in that part's share of `new`.

    Pairs that were in `old` keep what is known of them. Returns the room that the part needs.
    """
    count, room = len(new.spans), len(new.ids) // parts
    found, old_place = scratch[2 * part], scratch[2 * part + 1]
    used = part * room
    for i in range(count * part // parts, count * (part + 1) // parts):
        centre, radius, near = row(blocks.motion, i, POSITION), blocks.traits[i, RADIUS], 0
        if blocks.traits[i, PRESENT]:
            near = _near_blocks(grid, i, centre, radius, skin_m, found)
            near = _near_facets(atlas, centre, radius + skin_m / 2, count, found, near)
        first, end = old.spans[i, 0], old.spans[i, 1]
        for p in range(first, end):
            old_place[old.ids[p, OTHER]] = p
        new.spans[i, 0], new.spans[i, 1] = used, used + near
        for k in range(near if used + near <= (part + 1) * room else 0):
            other, q = found[k], used + k
            p = old_place[other]
            new.ids[q, OTHER] = other
            if first <= p < end and old.ids[p, OTHER] == other:
                new.ids[q, SLOT], new.clearance_m[q] = old.ids[p, SLOT], old.clearance_m[p]
                for column in range(8):
                    store(new.memory, q, column, get(old.memory, p, column))
            else:
                new.ids[q, SLOT] = APART
                if other < count:
                    axis = unit(sub(centre, row(blocks.motion, other, POSITION)))
                else:
                    axis = row(atlas.planes, other - count, 0)
                new.memory[q, 0], new.memory[q, 1], new.memory[q, 2] = axis
                new.clearance_m[q] = -np.inf
        used += near
    return used - part * room


@builder
def repack(pairs: Pairs, contacts: Contacts, marks: Array) -> None:
    """Put listed pairs' contacts in the pairs' order, which suits the cache; free the rest."""
    bodies, points = contacts.bodies, contacts.points
    target, used = np.full(len(bodies), -1), 0
    for i in range(len(pairs.spans)):
        for p in range(pairs.spans[i, 0], pairs.spans[i, 1]):
            if pairs.ids[p, SLOT] >= 0:
                target[pairs.ids[p, SLOT]], pairs.ids[p, SLOT] = used, used
                used += 1
    for c in range(len(bodies)):
        if target[c] < 0 <= bodies[c, REFERENCE]:
            marks[bodies[c, REFERENCE], CHANGED] = marks[bodies[c, INCIDENT], CHANGED] = 1
            bodies[c, REFERENCE] = -1
    for c in range(len(bodies)):
        while 0 <= target[c] != c:
            d = target[c]
            target[c], target[d] = target[d], d
            for column in range(bodies.shape[1]):
                bodies[c, column], bodies[d, column] = bodies[d, column], bodies[c, column]
            for column in range(0, POINT_COLUMNS, 4):
                displaced = load(points, d, column)
                store(points, d, column, load(points, c, column))
                store(points, c, column, displaced)

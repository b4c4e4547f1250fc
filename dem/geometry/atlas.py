"""A plan grid over the ground's facets, and what is looked up in it."""

import math
from typing import NamedTuple

import numpy as np

from dem.geometry.ground import Facets
from dem.kernels.flags import builder, inline
from dem.kernels.vec import Array, cross, dot, norm, row, sub, unit

MAX_CELLS_ACROSS = 512
SEAM_M = 1e-3  # sides this near each other are one edge of the ground
FLAT_RAD = 1e-3


class Atlas(NamedTuple):
    frame: Array  # west, south, cell size (m), columns, rows
    cell_start: Array  # (cells + 1,) into members
    members: Array  # facets whose boxes reach into each cell
    boxes: Array  # (facets, 6) low and high corner
    planes: Array  # (facets, 4)
    corner_start: Array  # (facets + 1,) into corners
    corners: Array  # (all corners, 3)


def chart(facets: Facets, cell_m: float) -> Atlas:
    corners, starts = facets.corners, facets.starts
    corner_start = np.append(starts, len(corners))
    boxes = np.c_[np.minimum.reduceat(corners, starts), np.maximum.reduceat(corners, starts)]
    following = np.arange(1, len(corners) + 1)
    following[corner_start[1:] - 1] = starts
    spokes = corners - np.repeat(corners[starts], facets.counts, axis=0)
    normals = np.add.reduceat(np.cross(spokes, spokes[following]), starts)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    planes = np.c_[normals, (normals * corners[starts]).sum(axis=1)]

    plan = corners[:, :2] if len(corners) else np.zeros((1, 2))
    cell_m = max(cell_m, np.ptp(plan, axis=0).max() / MAX_CELLS_ACROSS)
    origin = plan.min(axis=0)
    first, last = (((boxes[:, k : k + 2] - origin) / cell_m).astype(np.int64) for k in (0, 3))
    shape, spans = last.max(axis=0, initial=0) + 1, last - first + 1
    owner = np.repeat(np.arange(len(starts)), spans.prod(axis=1))
    place = np.arange(len(owner)) - np.searchsorted(owner, owner)
    rows, columns = np.divmod(place, spans[owner, 0])
    cells = (first[owner, 1] + rows) * shape[0] + first[owner, 0] + columns
    order = np.argsort(cells, kind="stable")
    cell_start = np.searchsorted(cells[order], np.arange(shape.prod() + 1))
    frame = np.array([*origin, cell_m, *shape], float)
    tables = frame, cell_start, owner[order], boxes, planes, corner_start, corners
    return Atlas(*map(np.ascontiguousarray, tables))


def without(atlas: Atlas, hidden: Array) -> Atlas:
    """The same facets, of which the `hidden` ones are in no cell."""
    if not hidden.any():
        return atlas
    shown = ~hidden[atlas.members]
    cell_start = np.append(0, np.cumsum(shown))[atlas.cell_start]
    return atlas._replace(cell_start=cell_start, members=atlas.members[shown])


@inline
def cell_of(frame: Array, x: float, y: float) -> tuple[int, int]:
    """The column and row of a point, or of the nearest cell if it is off the map."""
    column = min(max((x - frame[0]) / frame[2], 0.0), frame[3] - 1)
    return int(column), int(min(max((y - frame[1]) / frame[2], 0.0), frame[4] - 1))


@builder
def fold_cosines(atlas: Atlas) -> Array:
    """For the side that leaves each corner, the cosine of the ground's convex fold there.

    It is 1 at a seam, where the ground is flat or hollow and no block may catch.
    """
    cosines = np.ones(len(atlas.corners))
    for f in range(len(atlas.planes)):
        normal = row(atlas.planes, f, 0)
        first = atlas.corner_start[f]
        end = atlas.corner_start[f + 1]
        for k in range(first, end):
            a, b = row(atlas.corners, k, 0), row(atlas.corners, k + 1 if k + 1 < end else first, 0)
            side, length = unit(sub(b, a)), norm(sub(b, a))
            i0, j0 = cell_of(atlas.frame, min(a[0], b[0]) - SEAM_M, min(a[1], b[1]) - SEAM_M)
            i1, j1 = cell_of(atlas.frame, max(a[0], b[0]) + SEAM_M, max(a[1], b[1]) + SEAM_M)
            for j in range(j0, j1 + 1):
                cell = j * int(atlas.frame[3])
                for m in range(atlas.cell_start[cell + i0], atlas.cell_start[cell + i1 + 1]):
                    g = atlas.members[m]
                    other = row(atlas.planes, g, 0)
                    if dot(other, cross(side, normal)) < FLAT_RAD:
                        continue
                    start, stop = atlas.corner_start[g], atlas.corner_start[g + 1]
                    for n in range(start, stop):
                        c = sub(row(atlas.corners, n, 0), a)
                        d = sub(row(atlas.corners, n + 1 if n + 1 < stop else start, 0), a)
                        shared = min(dot(c, side), length) - max(dot(d, side), 0.0)
                        apart = max(norm(cross(c, side)), norm(cross(d, side)))
                        if shared > SEAM_M and apart < SEAM_M:
                            cosines[k] = min(cosines[k], dot(other, normal))
    return cosines


@builder
def plumb(atlas: Atlas, points: Array) -> tuple[Array, Array]:
    """For each point, the nearest facet straight below it and straight above it, or -1."""
    below, above = np.full(len(points), -1), np.full(len(points), -1)
    for p in range(len(points)):
        point, down_m, up_m = row(points, p, 0), math.inf, math.inf
        i, j = cell_of(atlas.frame, point[0], point[1])
        cell = j * int(atlas.frame[3]) + i
        for m in range(atlas.cell_start[cell], atlas.cell_start[cell + 1]):
            f = atlas.members[m]
            normal = row(atlas.planes, f, 0)
            first = atlas.corner_start[f]
            end = atlas.corner_start[f + 1]
            inside = abs(normal[2]) > 1e-6
            for k in range(first, end):
                a = row(atlas.corners, k, 0)
                side = unit(sub(row(atlas.corners, k + 1 if k + 1 < end else first, 0), a))
                inside &= cross(side, sub(point, a))[2] * math.copysign(1.0, normal[2]) > -SEAM_M
                if not inside:
                    break
            if inside:
                height_m = (dot(normal, point) - atlas.planes[f, 3]) / normal[2]
                if 0 <= height_m < down_m:
                    below[p], down_m = f, height_m
                elif 0 < -height_m < up_m:
                    above[p], up_m = f, -height_m
    return below, above

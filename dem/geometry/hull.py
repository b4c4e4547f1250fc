"""The planes of a block that is given by its vertices."""

import numpy as np

from dem.kernels.flags import builder
from dem.kernels.vec import Array, add, along, cross, dot, norm, row, scale, set_row, sub, unit

FLAT_SHARE = 5e-4  # of a hull's extent: typed vertices this near a face's plane are on that face
ROUNDING = 1e-11  # of its extent
FEW_POINTS = 16  # up to here, trying every three of them is quicker than a call of Qhull


def hull_planes(points: Array) -> Array:
    """The planes of the convex hull of `points`. Raises ValueError if it has no volume.

    Rounded coordinates fold a flat face into triangles; those are joined again.
    """
    centre = points.sum(axis=0) / len(points)
    points = np.ascontiguousarray(points - centre)
    triangles = _outer_triangles(points) if len(points) <= FEW_POINTS else _by_qhull(points)
    if len(triangles) < 4:
        raise ValueError("its vertices lie in one plane")
    return _joined(points, triangles, centre)


def _by_qhull(points: Array) -> Array:
    from scipy.spatial import ConvexHull, QhullError

    try:
        return ConvexHull(points).simplices.astype(np.int64)
    except QhullError:
        return np.empty((0, 3), np.int64)


@builder
def _extent_m(points: Array) -> float:
    extent_m = 0.0
    for k in range(3):
        low, high = np.inf, -np.inf
        for v in range(len(points)):
            low, high = min(low, points[v, k]), max(high, points[v, k])
        extent_m = max(extent_m, high - low)
    return extent_m


@builder
def _outer_triangles(points: Array) -> Array:
    """Those with points on just one side. In a flat face they may overlap."""
    count, found, extent_m = len(points), 0, _extent_m(points)
    triangles = np.empty((count**3 // 6, 3), np.int64)
    for i in range(count):
        a = row(points, i, 0)
        for j in range(i):
            for k in range(j):
                spread = cross(sub(row(points, j, 0), a), sub(row(points, k, 0), a))
                if norm(spread) <= ROUNDING * extent_m**2:
                    continue
                normal, under, over = unit(spread), False, False
                for v in range(count):
                    height_m = dot(normal, sub(row(points, v, 0), a))
                    under |= height_m < -ROUNDING * extent_m
                    over |= height_m > ROUNDING * extent_m
                if under != over:
                    triangles[found, 0], triangles[found, 1], triangles[found, 2] = i, j, k
                    found += 1
    return triangles[:found]


@builder
def _joined(points: Array, triangles: Array, centre: Array) -> Array:
    """Each triangle, from the largest, takes in those that lie in its plane."""
    count = len(triangles)
    areas, normals, middles = np.empty(count), np.empty((count, 3)), np.empty((count, 3))
    surface = volume = 0.0
    for t in range(count):
        a, b = row(points, triangles[t, 0], 0), row(points, triangles[t, 1], 0)
        c = row(points, triangles[t, 2], 0)
        spread = cross(sub(b, a), sub(c, a))
        areas[t] = norm(spread)
        set_row(normals, t, 0, scale(unit(spread), 1.0 if dot(spread, a) > 0 else -1.0))
        set_row(middles, t, 0, scale(add(a, add(b, c)), 1 / 3))
        surface, volume = surface + areas[t], volume + abs(dot(spread, a)) / 3
    extent_m = _extent_m(points)
    flat_m = FLAT_SHARE * min(extent_m, 20 * volume / surface)
    planes, faces = np.empty((count, 4)), 0
    while True:
        largest = 0
        for t in range(count):
            largest = t if areas[t] > areas[largest] else largest
        if areas[largest] <= ROUNDING * extent_m**2:
            return planes[:faces].copy()
        own, at = row(normals, largest, 0), row(middles, largest, 0)
        normal, middle, area = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0.0
        for t in range(count):
            member = dot(row(normals, t, 0), own) > 0.99
            for k in range(3):
                member &= abs(dot(own, sub(row(points, triangles[t, k], 0), at))) < flat_m
            if member or t == largest:
                normal = along(normal, row(normals, t, 0), areas[t])
                middle, area = along(middle, row(middles, t, 0), areas[t]), area + areas[t]
                areas[t] = 0
        normal = unit(normal)
        set_row(planes, faces, 0, normal)
        planes[faces, 3] = dot(normal, along((centre[0], centre[1], centre[2]), middle, 1 / area))
        faces += 1

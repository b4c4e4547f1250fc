"""Convex polygons in space, as (corners, 3) arrays, anticlockwise seen from their front.

A plane is (nx, ny, nz, d) with a unit normal; its inside is where n . x <= d.
"""

import numpy as np

from dem.kernels.flags import builder
from dem.kernels.vec import Array, add, along, cross, dot, row, set_row, sub

ON_PLANE_M = 1e-9
NO_AREA_M2 = 1e-8


def plane_through(point: Array, normal: Array) -> Array:
    direction = np.asarray(normal, float) / np.linalg.norm(normal)
    return np.append(direction, direction @ point)


@builder
def clip_labelled(
    corners: Array,
    labels: Array,
    count: int,
    plane: Array,
    label: int,
    out: Array,
    out_labels: Array,
) -> int:
    """Write the part inside `plane` to `out`, and return its number of corners.

    `labels[k]` names the side that leaves corner k; the side made by this cut gets `label`.
    """
    normal, kept = (plane[0], plane[1], plane[2]), 0
    for k in range(count):
        here, there = row(corners, k, 0), row(corners, (k + 1) % count, 0)
        h_here, h_there = dot(normal, here) - plane[3], dot(normal, there) - plane[3]
        if h_here <= ON_PLANE_M:
            set_row(out, kept, 0, here)
            leaves = h_here >= -ON_PLANE_M and h_there > ON_PLANE_M
            out_labels[kept] = label if leaves else labels[k]
            kept += 1
        if min(h_here, h_there) < -ON_PLANE_M and max(h_here, h_there) > ON_PLANE_M:
            set_row(out, kept, 0, along(here, sub(there, here), h_here / (h_here - h_there)))
            out_labels[kept] = label if h_here < 0 else labels[k]
            kept += 1
    return kept if kept > 2 else 0


@builder
def clip(polygon: Array, planes: Array) -> Array:
    """The part of `polygon` inside all `planes`; it may have no corners."""
    count = len(polygon)
    corners, spare = np.empty((count + len(planes) + 1, 3)), np.empty((count + len(planes) + 1, 3))
    labels = np.zeros(len(corners), np.int64)
    for k in range(count):
        set_row(corners, k, 0, row(polygon, k, 0))
    for p in range(len(planes)):
        count = clip_labelled(corners, labels, count, planes[p], p, spare, labels)
        corners, spare = spare, corners
    return corners[:count]


@builder
def area_vector(polygon: Array) -> tuple[float, float, float]:
    """The normal, as long as the area."""
    twice = (0.0, 0.0, 0.0)
    for k in range(2, len(polygon)):
        first = row(polygon, 0, 0)
        twice = add(
            twice, cross(sub(row(polygon, k - 1, 0), first), sub(row(polygon, k, 0), first))
        )
    return twice[0] / 2, twice[1] / 2, twice[2] / 2


def area_m2(polygon: Array) -> float:
    return float(np.hypot.reduce(area_vector(polygon)))


def wider_than(polygon: Array, width_m: float) -> bool:
    """False for the hairs that rounding leaves, which would stand in the way like wires."""
    return (
        len(polygon) > 2 and area_m2(polygon) > NO_AREA_M2 + width_m * np.ptp(polygon, axis=0).max()
    )


def subtract(polygons: list[Array], planes: Array, lift: Array) -> list[Array]:
    """What is left of `polygons` outside a convex solid, in convex pieces.

    Each polygon is judged as if moved by `lift`, which settles those that lie in a solid's face.
    """
    planes = planes.copy()
    planes[:, 3] -= planes[:, :3] @ lift
    pieces, hair_m = [], 4 * float(np.linalg.norm(lift))
    for polygon in polygons:
        inside = clip(polygon, planes)
        if not wider_than(inside, hair_m):
            pieces.append(polygon)
            continue
        heights_m = inside @ planes[:, :3].T - planes[:, 3]
        for p in np.flatnonzero(heights_m.max(axis=0) > -100 * ON_PLANE_M):
            pieces.append(clip(polygon, -planes[p : p + 1]))
            polygon = clip(polygon, planes[p : p + 1])
    return [piece for piece in pieces if wider_than(piece, hair_m)]

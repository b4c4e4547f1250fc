"""The ground: one-sided convex facets, and the two ways in which they are made."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dem.geometry.heightfield import Heightfield
from dem.geometry.polygon import area_m2, area_vector, clip, subtract
from dem.geometry.polyhedron import boundary, vertices_of
from dem.kernels.vec import Array

LIFT_M = 1e-6  # settles which side of a shared plane a face is on
TOUCH_SHARE = 1e-3  # of a block's size: faces this near each other start in contact


class Facets(NamedTuple):
    corners: Array  # (all corners, 3), each facet's anticlockwise seen from the air
    counts: Array  # (facets,)
    materials: Array  # (facets,)

    @property
    def starts(self) -> Array:
        return np.cumsum(self.counts) - self.counts

    def only(self, chosen: Array) -> "Facets":
        return Facets(
            self.corners[np.repeat(chosen, self.counts)],
            self.counts[chosen],
            self.materials[chosen],
        )

    def polygons(self) -> list[Array]:
        return np.split(self.corners, self.starts[1:]) if len(self.counts) else []


class Pit(NamedTuple):
    """A convex part of the source. Its rock is what lies in it and under the terrain."""

    planes: Array  # (faces, 4), normals outward; they close it somewhere above the terrain
    joint_materials: Array  # (faces,) where a face borders another pit
    ground_materials: Array  # (faces,) where it borders the ground


def facets_of(polygons: Sequence[Array] | Array, material: int) -> Facets:
    corners = np.concatenate([np.empty((0, 3)), *polygons])
    counts = np.array([len(polygon) for polygon in polygons], np.int64)
    return Facets(corners, counts, np.full(len(counts), material, np.int64))


def join(parts: Sequence[Facets]) -> Facets:
    return Facets(*map(np.concatenate, zip(facets_of([], 0), *parts, strict=True)))


def dig(terrain: Heightfield, pits: Sequence[Pit], terrain_material: int) -> Facets:
    """The terrain with the pits dug out of it."""
    solids = [boundary(pit.planes) for pit in pits]
    corners, parts = np.concatenate([np.empty((0, 3)), *(one.vertices for one in solids)]), []
    for group in terrain.facets():
        lows, highs = group.min(axis=1), group.max(axis=1)
        near = np.flatnonzero(_boxes_meet(lows, highs, corners)) if pits else np.empty(0, int)
        lows, highs, cutters = lows[near], highs[near], np.zeros((len(pits), len(near)), bool)
        for p, solid in enumerate(solids):
            cutters[p] = _boxes_meet(lows, highs, solid.vertices)
        cut = cutters.any(axis=0)
        whole = np.delete(group, near[cut], axis=0)
        counts, materials = np.full((2, len(whole)), [[group.shape[1]], [terrain_material]])
        parts.append(Facets(whole.reshape(-1, 3), counts, materials))
        for f in np.flatnonzero(cut).tolist():
            pieces = [group[near[f]]]
            for p in np.flatnonzero(cutters[:, f]).tolist():
                pieces = subtract(pieces, pits[p].planes, np.array([0, 0, -LIFT_M]))
            parts.append(facets_of(pieces, terrain_material))

    lows, highs = _boxes([solid.vertices for solid in solids])
    for p, (pit, solid) in enumerate(zip(pits, solids, strict=True)):
        for face, plane in enumerate(solid.planes):
            pieces = [solid.polygon(face)]
            for other in np.flatnonzero(_boxes_meet(lows, highs, pieces[0])).tolist():
                if other != p:
                    pieces = subtract(pieces, pits[other].planes, LIFT_M * pit.planes[plane, :3])
            walls = [part[::-1] for piece in pieces for part in terrain.divide(piece)[0]]
            parts.append(facets_of(walls, pit.ground_materials[plane]))
    return join(parts)


def expose(
    fixed: Sequence[Array], moving: Sequence[Array], surface_material: int, other_material: int
) -> Facets:
    """The outside of fixed blocks, which may overlap. Both kinds of block are given by planes.

    A face that a moving block starts on is sliding surface.
    """
    solids = [boundary(planes) for planes in fixed]
    lows, highs = _boxes([solid.vertices for solid in solids])
    corners, starts = vertices_of(moving)
    spans_m = np.maximum.reduceat(corners, starts) - np.minimum.reduceat(corners, starts)
    touch_m = TOUCH_SHARE * np.linalg.norm(spans_m, axis=1) / np.sqrt(3)
    parts = []
    for b, solid in enumerate(solids):
        for face, plane in enumerate(fixed[b][solid.planes]):
            pieces = [solid.polygon(face)]
            lift = plane[:3] * min(100 * LIFT_M, touch_m.min() / 10)
            for other in np.flatnonzero(_boxes_meet(lows, highs, pieces[0])).tolist():
                if other != b:
                    pieces = subtract(pieces, fixed[other], lift)
                if other < b:  # of two faces in one plane, the first block's stays
                    pieces = subtract(pieces, fixed[other], -lift)
            heights_m = corners @ plane[:3] - plane[3]
            near = np.minimum.reduceat(heights_m, starts) < touch_m
            near &= np.maximum.reduceat(heights_m, starts) > touch_m
            touched = any(
                _touches(piece, moving[m], touch_m[m])
                for m in np.flatnonzero(near).tolist()
                for piece in pieces
            )
            parts.append(facets_of(pieces, surface_material if touched else other_material))
    return join(parts)


def _touches(polygon: Array, planes: Array, within_m: float) -> bool:
    """Whether a block lies on a polygon over more than the strip that meeting an edge leaves."""
    normal = np.array(area_vector(polygon)) / area_m2(polygon)
    return area_m2(clip(polygon + 2 * within_m * normal, planes)) > 10 * within_m**2 / TOUCH_SHARE


def _boxes(point_sets: Sequence[Array]) -> tuple[Array, Array]:
    lows = np.array([points.min(axis=0) for points in point_sets]).reshape(-1, 3)
    return lows, np.array([points.max(axis=0) for points in point_sets]).reshape(-1, 3)


def _boxes_meet(lows: Array, highs: Array, points: Array) -> Array:
    slack_m = 1e-3
    meet = (lows <= points.max(axis=0) + slack_m) & (highs >= points.min(axis=0) - slack_m)
    return np.asarray(meet.all(axis=1))

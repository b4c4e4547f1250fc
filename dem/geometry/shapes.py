"""Blocks and ground facets in the one table that the contact search reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dem.geometry.atlas import Atlas, fold_cosines
from dem.geometry.polyhedron import Cell, boundary, moments
from dem.kernels.lanes import WIDTH
from dem.kernels.vec import Array

VERTEX, VERTICES, FACE, FACES, EDGE, EDGES = range(6)  # columns of `spans`: a start, then a count


class Shapes(NamedTuple):
    """Blocks come first, each in its principal frame. A facet is a shape with one face.

    Each shape's points and planes are padded to whole lanes with repeats of its last.
    """

    spans: Array  # (shapes, 6)
    points: Array  # (3, padded vertices)
    planes: Array  # (4, padded faces)
    loop_spans: Array  # (padded faces, 2) start and count in loops
    loops: Array  # each face's vertices, counted from the shape's first
    materials: Array  # (padded faces,)
    edges: Array  # (block edges, 4) two vertices and two faces, counted from the shape's first
    fold_cosines: Array  # (facet sides,) a facet's EDGE span points here


class Solids(NamedTuple):
    volume_m3: Array  # (blocks,)
    centre_m: Array  # (blocks, 3)
    axes: Array  # (blocks, 3, 3) principal frame to world
    inertia_m5: Array  # (blocks, 3) principal moments per unit density
    radius_m: Array  # (blocks,) of the farthest vertex


def tabulate(cells: Sequence[Cell], atlas: Atlas, ground_materials: Array) -> tuple[Shapes, Solids]:
    hulls = [boundary(cell.planes) for cell in cells]
    volumes, centres, seconds = map(
        np.array, zip(*(moments(h.vertices, h.loop_start, h.loops) for h in hulls), strict=True)
    )
    spreads, axes = np.linalg.eigh(seconds)
    axes[:, :, 2] = np.cross(axes[:, :, 0], axes[:, :, 1])

    sides = np.diff(atlas.corner_start)
    vertex_counts = np.array([len(hull.vertices) for hull in hulls])
    face_counts = np.array([len(hull.planes) for hull in hulls])
    edge_counts = np.array([len(hull.edges) for hull in hulls])
    of_vertex, of_face = (np.repeat(np.arange(len(cells)), n) for n in (vertex_counts, face_counts))
    points = np.concatenate([hull.vertices for hull in hulls]) - centres[of_vertex]
    points = np.einsum("vi,vij->vj", points, axes[of_vertex])
    planes = np.concatenate([c.planes[h.planes] for c, h in zip(cells, hulls, strict=True)])
    planes[:, 3] -= (planes[:, :3] * centres[of_face]).sum(axis=1)
    planes[:, :3] = np.einsum("fi,fij->fj", planes[:, :3], axes[of_face])
    materials = [cell.materials[hull.planes] for cell, hull in zip(cells, hulls, strict=True)]
    loop_counts = np.concatenate([*(np.diff(hull.loop_start) for hull in hulls), sides])
    facet_loops = np.arange(sides.sum()) - np.repeat(atlas.corner_start[:-1], sides)

    vertex_spans, vertex_picks = _pad(np.append(vertex_counts, sides))
    face_spans, face_picks = _pad(np.append(face_counts, np.ones_like(sides)))
    edge_starts = np.append(_starts(edge_counts), atlas.corner_start[:-1])
    shapes = Shapes(
        spans=_indices(np.c_[vertex_spans, face_spans, edge_starts, np.append(edge_counts, sides)]),
        points=np.ascontiguousarray(np.concatenate([points, atlas.corners])[vertex_picks].T),
        planes=np.ascontiguousarray(np.concatenate([planes, atlas.planes])[face_picks].T),
        loop_spans=_indices(np.c_[_starts(loop_counts), loop_counts][face_picks]),
        loops=_indices(np.concatenate([*(hull.loops for hull in hulls), facet_loops])),
        materials=_indices(np.concatenate([*materials, ground_materials])[face_picks]),
        edges=_indices(np.concatenate([hull.edges for hull in hulls])),
        fold_cosines=fold_cosines(atlas),
    )
    radii = np.maximum.reduceat(np.linalg.norm(points, axis=1), _starts(vertex_counts))
    inertia = spreads.sum(axis=1, keepdims=True) - spreads
    return shapes, Solids(volumes, centres, axes, inertia, radii)


def block_meshes(shapes: Shapes, blocks: int) -> tuple[Array, Array, Array]:
    """Every block's vertices in its own frame, each vertex's block, and the outward triangles."""
    spans = shapes.spans[:blocks].astype(np.int64)
    owner, vertex = _ranges(spans[:, VERTEX], spans[:, VERTICES])
    face_owner, face = _ranges(spans[:, FACE], spans[:, FACES])
    first, count = shapes.loop_spans[face].astype(np.int64).T
    fan, second = _ranges(first + 1, count - 2)
    triangles = shapes.loops[np.c_[first[fan], second, second + 1]].astype(np.int64)
    return (
        shapes.points.T[vertex],
        owner,
        triangles + _starts(spans[:, VERTICES])[face_owner[fan], None],
    )


def _starts(counts: Array) -> Array:
    return np.cumsum(counts) - counts


def _ranges(starts: Array, counts: Array) -> tuple[Array, Array]:
    """Many ranges end to end: which range each item is from, and the item."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(counts.sum()) + (starts - _starts(counts))[owner]


def _pad(counts: Array) -> tuple[Array, Array]:
    """The spans of groups padded to whole lanes, and the item that fills each place."""
    padded = -(-counts // WIDTH) * WIDTH
    owner, item = _ranges(_starts(counts), padded)
    return np.c_[_starts(padded), counts], np.minimum(item, np.cumsum(counts)[owner] - 1)


def _indices(values: Array) -> Array:
    return np.ascontiguousarray(values, np.int32)

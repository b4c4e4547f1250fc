"""Blocks and ground facets in the one table that the contact search reads."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dem.geometry.atlas import Atlas, fold_cosines
from dem.geometry.polyhedron import BATCH, Boundaries, Cell, boundaries
from dem.kernels.lanes import WIDTH
from dem.kernels.vec import Array

VERTEX, VERTICES, FACE, FACES, EDGE, EDGES = range(6)  # columns of `spans`: a start, then a count
LOOP = 6  # the last: its first face's row of `loop_spans`
OWN_INDEX = np.int16  # of a vertex or face within its shape, which has at most 4,000


class Shapes(NamedTuple):
    """Blocks come first, each in its principal frame. A facet is a shape with one face.

    Each shape's points and planes are padded to whole lanes with repeats of its last.
    """

    spans: Array  # (shapes, 7)
    points: Array  # (3, padded vertices)
    planes: Array  # (4, padded faces)
    loop_spans: Array  # (faces of nets and facets, 2) start and count in loops
    loops: Array  # each face's vertices, counted from the shape's first
    materials: Array  # (padded faces,)
    edges: Array  # (edges of nets, 4) two vertices and two faces, counted from the shape's first
    fold_cosines: Array  # (facet sides,) a facet's EDGE span points here


class Solids(NamedTuple):
    volume_m3: Array  # (blocks,)
    centre_m: Array  # (blocks, 3)
    axes: Array  # (blocks, 3, 3) principal frame to world
    inertia_m5: Array  # (blocks, 3) principal moments per unit density
    radius_m: Array  # (blocks,) of the farthest vertex


class _Nets:
    """How vertices join into loops and edges. Blocks that are alike in that share one net."""

    def __init__(self) -> None:
        self.parts: list[list[Array]] = []  # of each: its loops' lengths, its loops and its edges
        self._numbers: dict[tuple[bytes, ...], int] = {}

    def numbers_of(self, hulls: Boundaries) -> Array:
        tables = hulls.loop_counts, hulls.loops.astype(OWN_INDEX), hulls.edges.astype(OWN_INDEX)
        faces, edges = (np.append(0, np.cumsum(counts)) for counts in hulls.counts.T[1:])
        ends = np.c_[faces, np.append(0, np.cumsum(hulls.loop_counts))[faces], edges].tolist()
        return np.array(
            [
                self._number([tables[0][f:g], tables[1][k:m], tables[2][d:e]])
                for (f, k, d), (g, m, e) in pairwise(ends)
            ]
        )

    def _number(self, parts: list[Array]) -> int:
        key = tuple(part.tobytes() for part in parts)
        if (number := self._numbers.setdefault(key, len(self.parts))) == len(self.parts):
            self.parts.append([part.copy() for part in parts])
        return number


def tabulate(cells: Sequence[Cell], atlas: Atlas, ground_materials: Array) -> tuple[Shapes, Solids]:
    nets = _Nets()
    batches = [_in_own_frames(cells[n : n + BATCH], nets) for n in range(0, len(cells), BATCH)]
    counts, points, planes, materials, net, *solids = map(
        np.concatenate, zip(*batches, strict=True)
    )
    del batches
    loop_counts, loops, edges = map(np.concatenate, zip(*nets.parts, strict=True))
    first_loops, _, first_edges = _starts(np.array([list(map(len, one)) for one in nets.parts])).T
    sides, first_sides = np.diff(atlas.corner_start), atlas.corner_start[:-1]
    first_loops = np.append(first_loops[net], len(loop_counts) + np.arange(len(sides)))
    loop_counts = np.append(loop_counts, sides)
    facet_loops = np.arange(sides.sum()) - np.repeat(first_sides, sides)
    vertex_spans, vertex_picks = _pad(np.append(counts[:, 0], sides))
    face_spans, face_picks = _pad(np.append(counts[:, 1], np.ones_like(sides)))
    edge_spans = np.c_[np.append(first_edges[net], first_sides), np.append(counts[:, 2], sides)]
    shapes = Shapes(
        spans=_indices(np.c_[vertex_spans, face_spans, edge_spans, first_loops]),
        points=_picked_columns(points, atlas.corners, vertex_picks),
        planes=_picked_columns(planes, atlas.planes, face_picks),
        loop_spans=_indices(np.c_[_starts(loop_counts), loop_counts]),
        loops=np.append(loops, facet_loops.astype(OWN_INDEX)),
        materials=_indices(np.append(materials, ground_materials)[face_picks]),
        edges=edges,
        fold_cosines=fold_cosines(atlas),
    )
    return shapes, Solids(*solids)


def _picked_columns(of_blocks: Array, of_facets: Array, picks: Array) -> Array:
    table = np.empty((of_blocks.shape[1], len(picks)))
    for k, values in enumerate(table):
        values[:] = np.append(of_blocks[:, k], of_facets[:, k])[picks]
    return table


def _in_own_frames(cells: Sequence[Cell], nets: _Nets) -> tuple[Array, ...]:
    """The counts of vertices, faces and edges, their tables end to end, the nets and the Solids."""
    hulls = boundaries(given := [cell.planes for cell in cells])
    counts, volumes, centres = hulls.counts, hulls.volume_m3, hulls.centre_m
    spreads, axes = np.linalg.eigh(hulls.second_m5)
    axes[:, :, 2] = np.cross(axes[:, :, 0], axes[:, :, 1])
    of_vertex, of_face = (np.repeat(np.arange(len(cells)), n) for n in counts.T[:2])
    points = np.einsum("vi,vij->vj", hulls.vertices - centres[of_vertex], axes[of_vertex])
    planes = np.concatenate(given)[hulls.planes]
    planes[:, 3] -= (planes[:, :3] * centres[of_face]).sum(axis=1)
    planes[:, :3] = np.einsum("fi,fij->fj", planes[:, :3], axes[of_face])
    materials = np.concatenate([cell.materials for cell in cells])[hulls.planes]
    radii = np.maximum.reduceat(np.linalg.norm(points, axis=1), _starts(counts[:, 0]))
    solids = Solids(volumes, centres, axes, spreads.sum(axis=1, keepdims=True) - spreads, radii)
    return counts, points, planes, _indices(materials), nets.numbers_of(hulls), *solids


def block_vertices(shapes: Shapes, blocks: int) -> tuple[Array, Array]:
    """Every block's vertices in its own frame, and each vertex's block."""
    owner, vertex = _ranges(*shapes.spans[:blocks, [VERTEX, VERTICES]].astype(np.int64).T)
    return shapes.points.T[vertex], _indices(owner)


def block_meshes(shapes: Shapes, blocks: int) -> tuple[Array, Array, Array]:
    """As `block_vertices`, with the outward triangles."""
    return *block_vertices(shapes, blocks), np.concatenate(list(_triangles(shapes, blocks)))


def areas_m2(shapes: Shapes, blocks: int) -> Array:
    (vertices, owner), areas = block_vertices(shapes, blocks), []
    for triangles in _triangles(shapes, blocks):
        (a, b, c), of = vertices[triangles.T], owner[triangles[:, 0]]
        areas.append(np.bincount(of - of[0], np.linalg.norm(np.cross(b - a, c - a), axis=1)) / 2)
    return np.concatenate(areas)


def _triangles(shapes: Shapes, blocks: int) -> Iterator[Array]:
    """Those of a BATCH of blocks at a time, as numbers of the `block_vertices`."""
    vertex_starts = _starts(shapes.spans[:blocks, VERTICES])
    for block in range(0, blocks, BATCH):
        spans = shapes.spans[block : min(block + BATCH, blocks)].astype(np.int64)
        face_owner, face = _ranges(spans[:, LOOP], spans[:, FACES])
        first, count = shapes.loop_spans[face].astype(np.int64).T
        fan, second = _ranges(first + 1, count - 2)
        corners = shapes.loops[np.c_[first[fan], second, second + 1]]
        yield _indices(corners + vertex_starts[block + face_owner[fan], None])


def _starts(counts: Array) -> Array:
    return np.cumsum(counts, axis=0) - counts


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

"""Convex polyhedra, held as their bounding planes: cutting one is adding a plane."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dem.geometry.polygon import ON_PLANE_M, area_vector, clip_labelled
from dem.kernels.flags import builder
from dem.kernels.vec import Array, add, along, cross, dot, norm, row, scale, set_row, sub, unit

REACH_M = 2e4  # every polyhedron lies within this distance of the local origin
SAME_POINT_M = 1e-7
BATCH = 1024  # of solids, whose boundaries take far more memory than what is kept of them


class Cell(NamedTuple):
    planes: Array  # (faces, 4), normals outward
    materials: Array  # (faces,) of the joint, where the face starts against another block


class Boundary(NamedTuple):
    planes: Array  # (faces,) indices of the planes that carry a face
    vertices: Array  # (vertices, 3)
    loop_start: Array  # (faces + 1,) into loops
    loops: Array  # vertices of each face, anticlockwise from outside
    edges: Array  # (edges, 4): two vertices, two faces

    def polygon(self, face: int) -> Array:
        return self.vertices[self.loops[self.loop_start[face] : self.loop_start[face + 1]]]

    def volume_m3(self) -> float:
        return (
            moments(self.vertices, self.loop_start, self.loops)[0] if len(self.planes) > 3 else 0.0
        )


@builder
def _face(planes: Array, live: Array, f: int, corners: Array, labels: Array) -> int:
    """Clip a huge square in plane f by all other live planes, into `corners[0]`."""
    normal = row(planes, f, 0)
    u = unit(cross(normal, (1.0, 0.0, 0.0) if abs(normal[0]) < 0.7 else (0.0, 1.0, 0.0)))
    v, centre = cross(normal, u), scale(normal, planes[f, 3])
    for k in range(4):
        spoke = along(centre, u if k % 2 == 0 else v, 2 * REACH_M * (1 if k < 2 else -1))
        set_row(corners[0], k, 0, spoke)
        labels[0, k] = -1
    count = 4 + 0 * f  # not a constant, for which the callee would be compiled once more
    for g in range(len(planes)):
        if g == f or not live[g]:
            continue
        same = norm(sub(normal, row(planes, g, 0))) < 1e-9
        if same and g < f and abs(planes[g, 3] - planes[f, 3]) < SAME_POINT_M:
            return 0
        highest_m = -np.inf
        for k in range(count):
            highest_m = max(highest_m, dot(row(planes, g, 0), row(corners[0], k, 0)))
        if highest_m < planes[g, 3]:
            continue
        count = clip_labelled(corners[0], labels[0], count, planes[g], g, corners[1], labels[1])
        if count == 0:
            return 0
        for k in range(count):
            set_row(corners[0], k, 0, row(corners[1], k, 0))
            labels[0, k] = labels[1, k]
    return count if norm(area_vector(corners[0][:count])) > 1e-10 else 0


@builder
def _trace(planes: Array) -> tuple[Array, Array, Array, Array, Array]:
    size = len(planes)
    corners, labels = np.empty((2, size + 5, 3)), np.empty((2, size + 5), np.int64)
    live, place = np.ones(size, np.bool_), np.zeros(size, np.int64)
    # A plane that only grazes an edge would be named as that edge's neighbour, so drop those first.
    kept, faces = np.empty(size, np.int64), 0
    for f in range(size):
        live[f] = _face(planes, live, f, corners, labels) > 0
        if live[f]:
            kept[faces], place[f] = f, faces
            faces += 1
    vertices, edges = np.empty((8 * size, 3)), np.empty((8 * size, 4), np.int64)
    loops, loop_start = np.empty(8 * size, np.int64), np.zeros(faces + 1, np.int64)
    found, joined, used = 0, 0, 0
    for face in range(faces):
        count, start = _face(planes, live, kept[face], corners, labels), used
        for k in range(count):
            point = row(corners[0], k, 0)
            if norm(sub(point, row(corners[0], (k + 1) % count, 0))) < SAME_POINT_M:
                continue
            vertex = 0
            while vertex < found and norm(sub(point, row(vertices, vertex, 0))) > SAME_POINT_M:
                vertex += 1
            if vertex == found:
                set_row(vertices, found, 0, point)
                found += 1
            loops[used], labels[1, used - start] = vertex, labels[0, k]
            used += 1
        for k in range(used - start):
            if labels[1, k] > kept[face]:
                edges[joined, 0] = loops[start + k]
                edges[joined, 1] = loops[start + (k + 1) % (used - start)]
                edges[joined, 2], edges[joined, 3] = face, place[labels[1, k]]
                joined += 1
        loop_start[face + 1] = used
    # A plane without a face is needless only if there is a solid. If there is none, the planes that
    # are left enclose a false one, whose middle lies outside a plane that was dropped.
    middle = (0.0, 0.0, 0.0)
    for vertex in range(found):
        middle = along(middle, row(vertices, vertex, 0), 1 / found)
    for f in range(size):
        if dot(row(planes, f, 0), middle) > planes[f, 3] + ON_PLANE_M:
            faces = found = used = joined = 0
    return kept[:faces], vertices[:found], loop_start[: faces + 1], loops[:used], edges[:joined]


def boundary(planes: Array) -> Boundary:
    """The faces, edges and vertices of the solid inside `planes`; none if it is empty."""
    return Boundary(*_trace(np.ascontiguousarray(planes, float)))


@builder
def moments(vertices: Array, loop_start: Array, loops: Array) -> tuple[float, Array, Array]:
    """Volume, centroid and second moment about it, exactly, from a fan of tetrahedra."""
    apex, volume, first = row(vertices, 0, 0), 0.0, (0.0, 0.0, 0.0)
    second, centroid = np.zeros((3, 3)), np.empty(3)
    for face in range(len(loop_start) - 1):
        a = sub(row(vertices, loops[loop_start[face]], 0), apex)
        for k in range(loop_start[face] + 2, loop_start[face + 1]):
            b, c = sub(row(vertices, loops[k - 1], 0), apex), sub(row(vertices, loops[k], 0), apex)
            part, s = dot(a, cross(b, c)) / 6, add(a, add(b, c))
            volume, first = volume + part, along(first, s, part / 4)
            for i in range(3):
                for j in range(3):
                    products = a[i] * a[j] + b[i] * b[j] + c[i] * c[j] + s[i] * s[j]
                    second[i, j] += part * products / 20
    for i in range(3):
        centroid[i] = apex[i] + first[i] / volume
        for j in range(3):
            second[i, j] -= first[i] * first[j] / volume
    return volume, centroid, second


class Boundaries(NamedTuple):
    """Those of many solids, end to end. Loops and edges count from their own solid's first."""

    counts: Array  # (solids, 3) of vertices, faces and edges
    planes: Array  # (faces,) indices into all the solids' planes, end to end
    vertices: Array
    loop_counts: Array  # (faces,)
    loops: Array
    edges: Array
    volume_m3: Array  # (solids,) 0 for an empty one
    centre_m: Array
    second_m5: Array

    @property
    def owners(self) -> Array:
        """Of the vertices."""
        return np.repeat(np.arange(len(self.counts)), self.counts[:, 0])


def boundaries(solids: Sequence[Array]) -> Boundaries:
    """As `boundary` and `moments`, for up to a BATCH of sets of planes."""
    starts = np.cumsum([0, *map(len, solids)])
    return Boundaries(*_trace_all(np.concatenate([np.empty((0, 4)), *solids]), starts))


def vertices_of(solids: Sequence[Array]) -> tuple[Array, Array]:
    """Those of any number of solids end to end, and where each solid's start."""
    vertices, counts = [], []
    for first in range(0, len(solids), BATCH):
        batch = boundaries(solids[first : first + BATCH])
        vertices.append(batch.vertices.copy())  # without its spare room
        counts.append(batch.counts[:, 0])
    all_counts = np.concatenate(counts)
    return np.concatenate(vertices), np.cumsum(all_counts) - all_counts


@builder
def _trace_all(planes: Array, starts: Array) -> tuple[Array, ...]:
    solids, room = len(starts) - 1, 8 * len(planes)
    counts, faces = np.zeros((solids, 3), np.int64), np.empty(len(planes), np.int64)
    vertices, loop_counts = np.empty((room, 3)), np.empty(len(planes), np.int64)
    loops, edges = np.empty(room, np.int64), np.empty((room, 4), np.int64)
    volumes, centres, seconds = np.zeros(solids), np.zeros((solids, 3)), np.zeros((solids, 3, 3))
    v = f = used = e = 0
    for n in range(solids):
        kept, points, loop_start, loop, sides = _trace(planes[starts[n] : starts[n + 1]])
        counts[n, 0], counts[n, 1], counts[n, 2] = len(points), len(kept), len(sides)
        for k in range(len(points)):
            set_row(vertices, v + k, 0, row(points, k, 0))
        for k in range(len(kept)):
            faces[f + k] = starts[n] + kept[k]
            loop_counts[f + k] = loop_start[k + 1] - loop_start[k]
        for k in range(len(loop)):
            loops[used + k] = loop[k]
        for k in range(len(sides)):
            for j in range(4):
                edges[e + k, j] = sides[k, j]
        v, f, used, e = v + len(points), f + len(kept), used + len(loop), e + len(sides)
        if len(kept) > 3:
            volumes[n], centre, second = moments(points, loop_start, loop)
            for k in range(3):
                centres[n, k] = centre[k]
                set_row(seconds[n], k, 0, row(second, k, 0))
    tables = counts, faces[:f], vertices[:v], loop_counts[:f], loops[:used], edges[:e]
    return tables + (volumes, centres, seconds)  # noqa: RUF005

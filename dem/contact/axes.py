"""Separating axes between two convex shapes, which are first placed in a scratch table.

Shape A is a block; B is a block or a facet. The frame has the world's axes and A's centre.
"""

import math

from dem.geometry.shapes import EDGE, EDGES, FACE, FACES, VERTEX, VERTICES, Shapes
from dem.kernels.flags import inline
from dem.kernels.lanes import (
    WIDTH,
    get,
    greatest,
    if_less,
    lane_numbers,
    least,
    load,
    magnitude,
    prefetch,
    spread,
    store,
)
from dem.kernels.vec import (
    Array,
    Matrix,
    Vec,
    add,
    along,
    column,
    columns,
    cross,
    dot,
    scale,
    set_column,
    sub,
    turn,
    turn_back,
    unit,
)

# Rows of the scratch table. A placed shape is three rows of points, then PLANES: four of planes.
A, B, PLANES = 0, 7, 3
POLYGON, SPARE, GAPS, EDGE_ROWS, STASH, SCRATCH_ROWS = 14, 17, 20, 21, 30, 36
HEIGHTS, EDGES_A, EDGES_B = STASH, STASH + 1, STASH + 2  # while edges are being compared
FAR_M = 1e30


def scratch_columns(shapes: Shapes) -> int:
    """Room for a shape's edges, and for one face clipped by another."""
    return 8 * (
        max(int(shapes.spans[:, EDGES].max()), 3 * int(shapes.loop_spans[:, 1].max())) // 8 + 2
    )


@inline
def prefetch_shape(shapes: Shapes, shape: int) -> None:
    vertex, face = get(shapes.spans, shape, VERTEX), get(shapes.spans, shape, FACE)
    for k in range(3):
        prefetch(shapes.points, k, vertex)
        prefetch(shapes.points, k, vertex + WIDTH)
    for k in range(4):
        prefetch(shapes.planes, k, face)
        prefetch(shapes.planes, k, face + WIDTH)


@inline
def extent(shapes: Shapes, shape: int, frame: Matrix, axis: Vec) -> float:
    """How far a shape reaches from its centre along a world axis."""
    local, first, reach = turn_back(frame, axis), shapes.spans[shape, VERTEX], spread(-FAR_M)
    for v in range(first, first + shapes.spans[shape, VERTICES], WIDTH):
        reach = max(reach, dot(local, columns(shapes.points, 0, v)))
    return greatest(reach)


@inline
def place(work: Array, side: int, shapes: Shapes, shape: int, frame: Matrix, centre: Vec) -> None:
    vertex, face = shapes.spans[shape, VERTEX], shapes.spans[shape, FACE]
    for v in range(0, shapes.spans[shape, VERTICES], WIDTH):
        set_column(work, side, v, add(turn(frame, columns(shapes.points, 0, vertex + v)), centre))
    for f in range(0, shapes.spans[shape, FACES], WIDTH):
        normals = turn(frame, columns(shapes.planes, 0, face + f))
        set_column(work, side + PLANES, f, normals)
        store(work, side + PLANES + 3, f, load(shapes.planes, 3, face + f) + dot(normals, centre))


@inline
def pick(best: float, values: Array, places: Array) -> int:
    """Of lanes that each hold a value and where it was found, the first place with the best."""
    return int(least(if_less(values, best, FAR_M, places)))


@inline
def best_face(work: Array, side: int, faces: int, other: int, vertices: int) -> tuple[float, int]:
    """The face of one shape that the other is farthest in front of, and by how much."""
    best, places = spread(-FAR_M), spread(0.0)
    for f in range(0, faces, WIDTH):
        normals, nearest = columns(work, side + PLANES, f), spread(FAR_M)
        for v in range(vertices):
            nearest = min(nearest, dot(normals, column(work, other, v)))
        gaps = nearest - load(work, side + PLANES + 3, f)
        places = if_less(best, gaps, lane_numbers() + f, places)
        best = max(best, gaps)
    gap = greatest(best)
    return gap, pick(gap, best, places)


@inline
def edge_of(
    work: Array, side: int, shapes: Shapes, shape: int, e: int
) -> tuple[Vec, Vec, Vec, Vec]:
    """An edge's two ends, and two vectors that every outward normal along it has on its side."""
    if shapes.spans[shape, FACES] == 1:
        following = e + 1 if e + 1 < shapes.spans[shape, EDGES] else 0
        start, end = column(work, side, e), column(work, side, following)
        outward = cross(sub(end, start), column(work, side + PLANES, 0))
        return start, end, outward, outward
    v0, v1, f0, f1 = _edge_ids(shapes, shape, e)
    n0, n1 = column(work, side + PLANES, f0), column(work, side + PLANES, f1)
    cosine = dot(n0, n1)
    return (
        column(work, side, v0),
        column(work, side, v1),
        along(n1, n0, -cosine),
        along(n0, n1, -cosine),
    )


@inline
def _edge_ids(shapes: Shapes, shape: int, e: int) -> tuple[int, int, int, int]:
    at = shapes.spans[shape, EDGE] + e
    return (
        get(shapes.edges, at, 0),
        get(shapes.edges, at, 1),
        get(shapes.edges, at, 2),
        get(shapes.edges, at, 3),
    )


@inline
def flattest_face(
    work: Array, shapes: Shapes, a: int, b: int, ea: int, eb: int, axis: Vec
) -> tuple[int, int, float]:
    """Of the faces at two edges, that most square to their axis: its shape, itself, the cosine."""
    of_a, cosine_a = _facing_more(work, A, shapes, a, ea, scale(axis, -1.0))
    of_b, cosine_b = _facing_more(work, B, shapes, b, eb, axis)
    return (A, of_a, cosine_a) if cosine_a > cosine_b else (B, of_b, cosine_b)


@inline
def _facing_more(
    work: Array, side: int, shapes: Shapes, shape: int, e: int, axis: Vec
) -> tuple[int, float]:
    if shapes.spans[shape, FACES] == 1:
        return 0, dot(column(work, side + PLANES, 0), axis)
    _, _, f0, f1 = _edge_ids(shapes, shape, e)
    c0, c1 = dot(column(work, side + PLANES, f0), axis), dot(column(work, side + PLANES, f1), axis)
    return (int(f0), c0) if c0 > c1 else (int(f1), c1)


@inline
def _low_edges(
    work: Array, side: int, shapes: Shapes, shape: int, face: int, within_m: float, into: int
) -> int:
    """List in row `into` a shape's edges that come this near one face's plane of the other."""
    planes, edges, count = A + B - side + PLANES, shapes.spans[shape, EDGES], 0
    if shapes.spans[shape, FACES] == 1:
        for e in range(edges):
            store(work, into, e, e)
        return int(edges)
    normal, limit_m = column(work, planes, face), get(work, planes + 3, face) + within_m
    for v in range(0, shapes.spans[shape, VERTICES], WIDTH):
        store(work, HEIGHTS, v, dot(normal, columns(work, side, v)))
    store(work, into, 0, 0.0)
    for e in range(edges):
        v0, v1, _, _ = _edge_ids(shapes, shape, e)
        store(work, into, count, e)
        count += (get(work, HEIGHTS, v0) <= limit_m) | (get(work, HEIGHTS, v1) <= limit_m)
    return max(count, 1)


@inline
def best_edges(
    work: Array, shapes: Shapes, a: int, b: int, face_a: int, face_b: int, within_m: float
) -> tuple[float, int, int, Vec]:
    """The crossing edges of A and B that are farthest apart: the gap, each edge, the axis to A.

    Two edges give an axis only where their arcs of normals cross. That point is found on A's
    arc by blending its two normals, with no cross product to vanish when edges are parallel.
    An edge that is all more than `within_m` in front of the other shape's face is left out.
    """
    edges = _low_edges(work, A, shapes, a, face_b, within_m, EDGES_A)
    for k in range((edges + WIDTH - 1) // WIDTH * WIDTH):
        v0, _, f0, f1 = _edge_ids(shapes, a, int(get(work, EDGES_A, min(k, edges - 1))))
        set_column(work, EDGE_ROWS, k, column(work, A + PLANES, f0))
        set_column(work, EDGE_ROWS + 3, k, column(work, A + PLANES, f1))
        set_column(work, EDGE_ROWS + 6, k, column(work, A, v0))
    best, places = spread(-FAR_M), spread(0.0)
    for n in range(_low_edges(work, B, shapes, b, face_a, within_m, EDGES_B)):
        eb = int(get(work, EDGES_B, n))
        start, end, bound0, bound1 = edge_of(work, B, shapes, b, eb)
        direction = sub(end, start)
        tiny = 1e-12 * dot(direction, direction)
        for k in range(0, edges, WIDTH):
            n0, n1 = columns(work, EDGE_ROWS, k), columns(work, EDGE_ROWS + 3, k)
            d0, d1 = dot(n0, direction), dot(n1, direction)
            out = along(scale(n0, magnitude(d1)), n1, magnitude(d0))
            misses = max(d0 * d1 + tiny, max(dot(out, bound0), dot(out, bound1)))
            gaps = dot(out, sub(start, columns(work, EDGE_ROWS + 6, k)))
            gaps = if_less(misses, 0.0, gaps * magnitude(gaps) / dot(out, out), -FAR_M)  # squared
            places = if_less(best, gaps, lane_numbers() + (eb * 4096 + k), places)
            best = max(best, gaps)
    gap = greatest(best)
    place = pick(gap, best, places)
    eb, k = place >> 12, place & 4095
    start, end, _, _ = edge_of(work, B, shapes, b, eb)
    n0, n1 = column(work, EDGE_ROWS, k), column(work, EDGE_ROWS + 3, k)
    direction = sub(end, start)
    out = along(scale(n0, abs(dot(n1, direction))), n1, abs(dot(n0, direction)))
    ea = int(get(work, EDGES_A, min(k, edges - 1)))
    return math.copysign(math.sqrt(abs(gap)), gap), ea, eb, scale(unit(out), -1.0)

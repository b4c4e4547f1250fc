"""The part of one shape's face that lies over a face of the other."""

from dem.contact.axes import FAR_M, GAPS, PLANES, POLYGON, SPARE, STASH, A, B, pick
from dem.geometry.shapes import FACES, LOOP, VERTICES, Shapes
from dem.kernels.flags import inline, kernel
from dem.kernels.lanes import WIDTH, get, greatest, if_less, lane_numbers, load, spread, store
from dem.kernels.vec import Array, Vec, along, column, columns, cross, dot, set_column, sub

# Rows for each incident edge: the shares of its length at which it enters and leaves the reference
# face, and the sides that it crosses there, or -1.
ENTERS, LEAVES, SIDE_IN, SIDE_OUT = range(STASH, STASH + 4)
LEADING = -1
EDGE_ON = 1e-6  # a face whose cosine with the other is less than this covers none of its corners


@inline
def _incident_face(
    work: Array, side: int, shapes: Shapes, shape: int, normal: Vec
) -> tuple[float, int]:
    """Of the faces at the shape's leading vertex, the one that looks most against `normal`."""
    best, places = spread(-FAR_M), spread(0.0)
    for v in range(0, get(shapes.spans, shape, VERTICES), WIDTH):
        lead = 0.0 - dot(normal, columns(work, side, v))
        places = if_less(best, lead, lane_numbers() + v, places)
        best = max(best, lead)
    vertex = column(work, side, pick(greatest(best), best, places))
    best = spread(-FAR_M)
    for f in range(0, get(shapes.spans, shape, FACES), WIDTH):
        normals = columns(work, side + PLANES, f)
        inside_m = load(work, side + PLANES + 3, f) - dot(normals, vertex)
        facing = if_less(inside_m, 1e-5, 0.0, -4.0) - dot(normals, normal)
        places = if_less(best, facing, lane_numbers() + f, places)
        best = max(best, facing)
    facing = greatest(best)
    return facing, pick(facing, best, places)


@inline
def _loop(shapes: Shapes, shape: int, face: int) -> tuple[int, int]:
    """Where a face's vertices start in `loops`, and their count."""
    at = get(shapes.spans, shape, LOOP) + face
    return int(get(shapes.loop_spans, at, 0)), int(get(shapes.loop_spans, at, 1))


@inline
def _cut_edges(
    work: Array, loops: Array, side: int, first: int, sides: int, normal: Vec, edges: int
) -> bool:
    """Cut the edges of the polygon in SPARE by a face's sides. True if it covers a given corner.

    Side s ends at corner s. No cut waits for another, as it would if the polygon were cut anew by
    each side.
    """
    outside = spread(0.0)
    for k in range(0, edges, WIDTH):
        here, there = columns(work, SPARE, k), columns(work, SPARE, k + 1)
        start = column(work, side, get(loops, first + sides - 1, 0))
        outside = max(outside, dot(normal, cross(sub(there, here), sub(start, here))))
        enters, leaves, side_in, side_out = spread(-1.0), spread(2.0), spread(-1.0), spread(-1.0)
        for s in range(sides):
            end = column(work, side, get(loops, first + s, 0))
            outward = cross(sub(end, start), normal)
            limit, start = dot(outward, end) + 1e-9, end
            h_here, h_there = dot(outward, here) - limit, dot(outward, there) - limit
            crossing = h_here / (h_here - h_there)
            entry = if_less(0.0, h_here, if_less(0.0, h_there, 3.0, crossing), -1.0)
            exit_ = if_less(0.0, h_there, crossing, 2.0)
            side_in, enters = if_less(enters, entry, s, side_in), max(enters, entry)
            side_out, leaves = if_less(exit_, leaves, s, side_out), min(leaves, exit_)
        store(work, ENTERS, k, max(enters, 0.0))
        store(work, LEAVES, k, min(leaves, 1.0))
        store(work, SIDE_IN, k, side_in)
        store(work, SIDE_OUT, k, side_out)
    return bool(greatest(outside) <= 0)


@kernel
def clip_faces(
    work: Array, shapes: Shapes, side: int, shape: int, face: int, other_shape: int, incident: int
) -> tuple[int, float, float, float]:
    """Clip the incident face to the reference face's sides: corners, area, least gap, facing.

    At an `incident` of LEADING, it is a face at the other shape's leading vertex.
    """
    other, normal, loops = A + B - side, column(work, side + PLANES, face), shapes.loops
    if incident == LEADING:
        facing, incident = _incident_face(work, other, shapes, other_shape, normal)
    else:
        facing = -dot(column(work, other + PLANES, incident), normal)
    first, edges = _loop(shapes, other_shape, incident)
    for k in range((edges + WIDTH - 1) // WIDTH * WIDTH + 1):  # clockwise about the normal
        turn = k if k < edges else 0
        vertex = get(loops, first + (turn if facing > 0 else edges - 1 - turn), 0)
        set_column(work, SPARE, k, column(work, other, vertex))
    first, sides = _loop(shapes, shape, face)
    covered = _cut_edges(work, loops, side, first, sides, normal, edges)

    # Go along what is left of the edges, and between them round the reference face's corners.
    at, count, spare = -2, 0, sides if abs(facing) > EDGE_ON else 0
    for k in range(edges):
        at = int(get(work, SIDE_OUT, k)) if get(work, ENTERS, k) <= get(work, LEAVES, k) else at
    if at == -2 and not (covered and spare):
        return 0, 0.0, FAR_M, facing
    plane, offset_m = (
        column(work, other + PLANES, incident),
        get(work, other + PLANES + 3, incident),
    )
    for k in range(edges):
        left, side_in = get(work, ENTERS, k) <= get(work, LEAVES, k), int(get(work, SIDE_IN, k))
        while spare and (at == -2 or (left & (at != side_in) & (min(at, side_in) >= 0))):
            spare -= 1
            at = at if at == -2 else (at if at else sides) - 1
            corner = column(work, side, get(loops, first + (spare if at == -2 else at), 0))
            corner = along(corner, normal, (dot(plane, corner) - offset_m) / facing)
            set_column(work, POLYGON, count, corner)
            count += 1
        # Both ends are always written and only sometimes kept: branches here mispredict.
        here, side_out = column(work, SPARE, k), int(get(work, SIDE_OUT, k))
        edge = sub(column(work, SPARE, k + 1), here)
        set_column(work, POLYGON, count, along(here, edge, get(work, ENTERS, k)))
        set_column(work, POLYGON, count + 1, along(here, edge, get(work, LEAVES, k)))
        count += left + (left & (side_out >= 0))
        at = side_out if left else at
    if count < 3:
        return 0, 0.0, FAR_M, facing

    twice_area, least_gap_m = 0.0, FAR_M
    here = column(work, POLYGON, count - 1)
    for k in range(count):
        there = column(work, POLYGON, k)
        gap_m = dot(normal, there) - get(work, side + PLANES + 3, face)
        store(work, GAPS, k, gap_m)
        least_gap_m = min(least_gap_m, gap_m)
        twice_area += dot(normal, cross(here, there))
        here = there
    return count, abs(twice_area) / 2, least_gap_m, facing

"""The patch over which two placed shapes touch: its plane, its corners and their gaps."""

import math
from typing import NamedTuple

from dem.contact.axes import (
    FAR_M,
    GAPS,
    PLANES,
    POLYGON,
    A,
    B,
    best_edges,
    best_face,
    edge_of,
    flattest_face,
)
from dem.contact.clipping import LEADING, clip_faces
from dem.geometry.shapes import EDGE, EDGES, FACES, VERTICES, Shapes
from dem.kernels.flags import inline, kernel
from dem.kernels.lanes import WIDTH
from dem.kernels.vec import (
    Array,
    Vec,
    along,
    column,
    dot,
    norm,
    scale,
    set_column,
    sub,
    unit,
)

POINT_AREA = 0.025  # of a block's size squared: the least at each point of a tip or an edge
ROUND = 24  # corners: more than a block that is cut by joints has
LEAST_AREA = 1e-3  # the same: less than this is neighbours that share only an edge
FLUSH, TILTED = math.cos(math.radians(5.0)), math.cos(math.radians(12.0))
LYING = math.cos(math.radians(8.0))
SAME_NORMAL = math.cos(math.radians(0.8))
UPRIGHT = 0.1  # a face whose cosine with the ground is less bears nothing
SUNK = 0.03  # of a block's size: so deep an overlap is no seam, and must be resisted
FOLD_SLACK = math.radians(2.0)
SEAM, OWN_FOLD, NEXT_FACET = 0, 1, 2


class Patch(NamedTuple):
    """Its corners are in the scratch table's POLYGON rows, on the incident shape."""

    gap_m: float  # between the shapes, along their best axis
    axis: Vec  # that axis, from B to A
    corners: int
    side: int  # A or B: the reference shape, which holds the plane
    face: int  # of the reference shape, or -1 between edges
    normal: Vec  # from the reference shape to the incident one
    area_m2: float
    facing: float  # the cosine between the two faces: 1 when flush


@inline
def _cross_edges(
    work: Array, shapes: Shapes, a: int, b: int, ea: int, eb: int, gap_m: float
) -> float:
    """Put one corner on A's edge where it passes B's; return how far off the ends that is."""
    p, p_end, _, _ = edge_of(work, A, shapes, a, ea)
    q, q_end, _, _ = edge_of(work, B, shapes, b, eb)
    u, v, w = sub(p_end, p), sub(q_end, q), sub(p, q)
    uu, uv, vv = dot(u, u), dot(u, v), dot(v, v)
    s = min(max((uv * dot(v, w) - vv * dot(u, w)) / max(uu * vv - uv * uv, 1e-30), 0.0), 1.0)
    t = min(max((dot(v, w) + s * uv) / vv, 0.0), 1.0)
    s = min(max((t * uv - dot(u, w)) / uu, 0.0), 1.0)
    set_column(work, POLYGON, 0, along(p, u, s))
    work[GAPS, 0] = gap_m
    return norm(sub(along(p, u, s), along(q, v, t))) - abs(gap_m)


@inline
def _whose_axis(work: Array, shapes: Shapes, facet: int, axis: Vec) -> int:
    """Whether a push along `axis` could come from a convex fold at one of the facet's sides."""
    normal, verdict = column(work, B + PLANES, 0), SEAM
    upright = dot(axis, normal)
    for e in range(shapes.spans[facet, EDGES]):
        cosine = shapes.fold_cosines[shapes.spans[facet, EDGE] + e]
        if cosine < 1:
            outward = dot(axis, unit(edge_of(work, B, shapes, facet, e)[2]))
            sine = math.sqrt(1 - cosine * cosine)
            if upright * cosine + outward * sine > SAME_NORMAL:
                return NEXT_FACET
            within = upright > cosine * math.cos(FOLD_SLACK) - sine * math.sin(FOLD_SLACK)
            if within and outward > 0 and 4 * outward * outward >= 1 - upright * upright:
                verdict = OWN_FOLD
    return verdict


@inline
def _face_over(work: Array, shapes: Shapes, a: int, facet: int) -> int:
    """The face by which the facet's middle would leave block `a`, if it sank along its normal."""
    front, corners = column(work, B + PLANES, 0), shapes.spans[facet, EDGES]
    middle = (0.0, 0.0, 0.0)
    for v in range(corners):
        middle = along(middle, column(work, B, v), 1 / corners)
    over, least_m = 0, FAR_M
    for f in range(shapes.spans[a, FACES]):
        normal = column(work, A + PLANES, f)
        facing = 0.0 - dot(normal, front)
        depth_m = (work[A + PLANES + 3, f] - dot(normal, middle)) / max(facing, UPRIGHT)
        if facing > UPRIGHT and depth_m < least_m:
            over = f
            least_m = depth_m
    return over


@inline
def _on_face(
    work: Array,
    shapes: Shapes,
    a: int,
    b: int,
    side: int,
    face: int,
    incident: int,
    gap_m: float,
    axis: Vec,
) -> tuple[Patch, float]:
    """The patch on one face, and its least gap."""
    shape, other = (a, b) if side == A else (b, a)
    corners, area_m2, least_m, facing = clip_faces(work, shapes, side, shape, face, other, incident)
    normal = column(work, side + PLANES, face)
    return Patch(gap_m, axis, corners, side, face, normal, area_m2, facing), least_m


@inline
def _apart(gap_m: float, axis: Vec) -> Patch:
    return Patch(gap_m, axis, 0, B, -1, axis, 0.0, 0.0)


@inline
def _resized(patch: Patch, corners: int, area_m2: float) -> Patch:
    gap_m, axis, _, side, face, normal, _, facing = patch
    return Patch(gap_m, axis, corners, side, face, normal, area_m2, facing)


@inline
def _as_ground_pushes(
    work: Array,
    shapes: Shapes,
    a: int,
    b: int,
    patch: Patch,
    least_m: float,
    size_m: float,
    bias_m: float,
) -> tuple[Patch, float]:
    """In place of a patch at a side of facet `b`, and its least gap."""
    push, gap_m = scale(patch.normal, -1.0 if patch.side == A else 1.0), patch.gap_m
    level = dot(push, column(work, B + PLANES, 0)) > SAME_NORMAL
    whose = SEAM if level else _whose_axis(work, shapes, b, push)
    if whose != SEAM:
        return _resized(patch, patch.corners * (whose == OWN_FOLD), patch.area_m2), least_m
    # The ground goes on past this side, so it can push only along its own normal. A depth far
    # beyond the true overlap means that the block is beside the facet, not in it.
    beside_m, zero = -FAR_M if level else 3 * min(gap_m, 0.0) - 4 * bias_m, a - a
    patch, least_m = _on_face(work, shapes, a, b, zero + B, zero, zero + LEADING, gap_m, patch.axis)
    if (patch.corners == 0 or least_m < beside_m) and gap_m < -2 * bias_m:
        # A small facet may be pressed into another face than the block's leading one.
        over = _face_over(work, shapes, a, b)
        patch, least_m = _on_face(work, shapes, a, b, zero + B, zero, over, gap_m, patch.axis)
        beside_m = beside_m if gap_m > -SUNK * size_m else -FAR_M
    return _resized(patch, patch.corners * (least_m >= beside_m), patch.area_m2), least_m


@inline
def _with_least_area(patch: Patch, size_m: float, on_ground: bool, leads: bool) -> Patch:
    """Flush slivers are seams and stay as soft as they are small. A tip or an edge gets an area.

    However small the face at a tip that `leads` into the ground, the ground must stop it.
    """
    tilt, corners = min(max((FLUSH - patch.facing) / (FLUSH - TILTED), 0.0), 1.0), patch.corners
    if patch.area_m2 < LEAST_AREA * size_m**2 / (1 if tilt == 0 and not on_ground else 100):
        if patch.gap_m < -SUNK * size_m:
            tilt = 1.0
        elif not (leads and tilt > 0):
            corners = 0
    tip_m2 = tilt * min(corners, WIDTH) * POINT_AREA * size_m**2
    return _resized(patch, corners, max(patch.area_m2, tip_m2))


@kernel
def find_patch(
    work: Array,
    shapes: Shapes,
    a: int,
    b: int,
    size_m: float,
    margin_m: float,
    bias_m: float,
    held: bool,
) -> Patch:
    """The patch between block `a` and shape `b`, if they are within `margin_m` of each other.

    A face is preferred to another axis that is better by less than `bias_m`, and B's to A's.
    A facet that has `held` the block until now goes on doing so, even if it is all behind it.
    """
    on_ground, sunk_m = shapes.spans[b, FACES] == 1, -SUNK * size_m
    gap_b, face_b = best_face(work, B, shapes.spans[b, FACES], A, shapes.spans[a, VERTICES])
    gap_a, face_a = best_face(work, A, shapes.spans[a, FACES], B, shapes.spans[b, VERTICES])
    front, back = column(work, B + PLANES, face_b), scale(column(work, A + PLANES, face_a), -1.0)
    # Not literals, for which Numba would compile the callees once more.
    of_a, of_b, leading = a - a + A, a - a + B, a - a + LEADING
    behind_m = FAR_M if on_ground else -FAR_M
    if on_ground:
        for v in range(shapes.spans[a, VERTICES]):
            behind_m = min(behind_m, work[B + PLANES + 3, 0] - dot(front, column(work, A, v)))
    if held and behind_m > sunk_m and gap_b > -size_m:  # a flake that a pile has pressed through
        patch, _ = _on_face(work, shapes, a, b, of_b, face_b, leading, gap_b, front)
        if patch.area_m2 > POINT_AREA * size_m**2:
            return patch
    side, face, gap_m, axis = of_b, face_b, gap_b, front
    if gap_a > gap_b + bias_m:
        side, face, gap_m, axis = of_a, face_a, gap_a, back
    if behind_m > max(gap_m, margin_m):
        return _apart(behind_m, scale(front, -1.0))
    if gap_m > margin_m:
        return _apart(gap_m, axis)

    patch, least_m = _on_face(work, shapes, a, b, side, face, leading, gap_m, axis)
    # Where the leading vertex is over the face and not deep, no pair of edges can do better.
    if least_m > gap_m + bias_m or gap_m < -2 * bias_m:
        within_m = 2 * max(margin_m, -gap_m)
        while True:
            gap_e, ea, eb, axis_e = best_edges(work, shapes, a, b, face_a, face_b, within_m)
            # Edges that are left out may yet part shapes that seem to overlap beside the patch.
            if within_m == FAR_M or least_m < 0 or max(gap_m, gap_e) >= -2 * bias_m:
                break
            within_m = FAR_M
        if gap_e > margin_m:
            return _apart(gap_e, axis_e)
        # The bias must not let two corners pass through each other beside the face's patch.
        missed = gap_m < -bias_m and least_m > gap_m / 2
        unresisted = patch.corners == 0 and gap_m < sunk_m and gap_e > -size_m and not on_ground
        if missed and side == B and gap_a > max(gap_b, gap_e):
            patch, least_m = _on_face(work, shapes, a, b, of_a, face_a, leading, gap_a, back)
        elif unresisted or gap_e > gap_m + (-bias_m if missed else bias_m):
            axis = axis_e if gap_e > gap_m else axis
            gap_m = max(gap_e, gap_m)
            # Edges that cross almost along a face's normal are that face's contact. On their one
            # point the blocks would tip into each other, and never come to rest.
            flat, flat_face, cosine = flattest_face(work, shapes, a, b, ea, eb, axis_e)
            if lying := gap_e < 0 and cosine >= LYING:
                patch, least_m = _on_face(work, shapes, a, b, flat, flat_face, leading, gap_m, axis)
            if not lying or abs(least_m - gap_e) > bias_m - gap_e / 2:
                off_m = _cross_edges(work, shapes, a, b, ea, eb, gap_m)
                corners = 1 if off_m < margin_m or gap_m < sunk_m else 0
                patch = Patch(gap_m, axis, corners, B, -1, axis_e, POINT_AREA * size_m**2, 0.0)

    if behind_m > max(patch.gap_m, sunk_m):  # a block that is pressed far in is still held
        return _apart(behind_m, scale(front, -1.0))
    if on_ground and (patch.side == A or patch.face < 0):
        patch, least_m = _as_ground_pushes(work, shapes, a, b, patch, least_m, size_m, bias_m)
    leads = on_ground and patch.side == B and patch.face == 0 and least_m < gap_b + 1e-9
    return _with_least_area(patch, size_m, on_ground, leads)


@inline
def either_is_round(shapes: Shapes, a: int, b: int) -> bool:
    return bool(max(shapes.spans[a, VERTICES], shapes.spans[b, VERTICES]) > ROUND)


@inline
def as_tip(patch: Patch, size_m: float) -> Patch:
    """A round rock's faces are tiny. Its stiffness must not leap as it rolls over them."""
    return _resized(patch, patch.corners, max(patch.area_m2, WIDTH * POINT_AREA * size_m**2))

"""True overlaps, by a full search of every listed pair that trusts nothing cached."""

from dem.contact.axes import SCRATCH_ROWS, A, B, place, scratch_columns
from dem.contact.patch import find_patch
from dem.geometry.shapes import Shapes
from dem.kernels.flags import kernel
from dem.kernels.vec import Array, norm, row, sub
from dem.model import Model
from dem.state import OTHER, POSITION, aligned, rotation


def deepest_overlap(
    model: Model, motion: Array, spans: Array, ids: Array
) -> tuple[float, int, int]:
    """Its depth in metres or 0, its block, and the other shape."""
    work = aligned(SCRATCH_ROWS, scratch_columns(model.shapes))
    return _measure(model.shapes, model.solids.radius_m, motion, spans, ids, work)


@kernel
def _measure(
    shapes: Shapes,
    radius_m: Array,
    motion: Array,
    spans: Array,
    ids: Array,
    work: Array,
) -> tuple[float, int, int]:
    ground, deepest_m, block, other = len(spans), 0.0, 0, 0
    for a in range(ground):
        for p in range(spans[a, 0], spans[a, 1]):
            b = ids[p, OTHER]
            apart = sub(row(motion, min(b, ground), POSITION), row(motion, a, POSITION))
            if b >= ground or norm(apart) < radius_m[a] + radius_m[b]:
                place(work, A, shapes, a, rotation(motion, a), (0.0, 0.0, 0.0))
                place(work, B, shapes, b, rotation(motion, min(b, ground)), apart)
                depth_m = -find_patch(work, shapes, a, b, radius_m[a], 0.0, 0.0, a < 0).gap_m
                if depth_m > deepest_m:
                    deepest_m, block, other = depth_m, a, b
    return deepest_m, block, other

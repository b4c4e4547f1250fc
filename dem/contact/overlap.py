"""True overlaps, by a full search of every listed pair that trusts nothing cached."""

from dem.contact.axes import A, B, place
from dem.contact.patch import find_patch
from dem.geometry.shapes import Shapes
from dem.kernels.flags import kernel
from dem.kernels.vec import Array, row, sub
from dem.state import OTHER, POSITION, SIZE, Blocks, Pairs, rotation


@kernel
def measure_overlaps(
    shapes: Shapes, blocks: Blocks, pairs: Pairs, work: Array, depths_m: Array
) -> None:
    """Write the depth of each listed pair's overlap, or a number below zero."""
    motion = blocks.motion
    for a in range(len(pairs.spans)):
        for p in range(pairs.spans[a, 0], pairs.spans[a, 1]):
            b = pairs.ids[p, OTHER]
            body = min(b, len(motion) - 1)
            apart = sub(row(motion, body, POSITION), row(motion, a, POSITION))
            place(work, A, shapes, a, rotation(motion, a), (0.0, 0.0, 0.0))
            place(work, B, shapes, b, rotation(motion, body), apart)
            depths_m[p] = -find_patch(work, shapes, a, b, blocks.traits[a, SIZE], 0.0, 0.0).gap_m

"""The four corners of a patch that a contact keeps, and the area that each stands for."""

from dem.contact.axes import FAR_M, GAPS, POLYGON, SPARE
from dem.contact.patch import Patch
from dem.kernels.flags import inline
from dem.kernels.lanes import WIDTH
from dem.kernels.vec import Array, Vec, column, cross, dot, set_column, sub


@inline
def _corner_area(work: Array, k: int, count: int, normal: Vec) -> float:
    here = column(work, POLYGON, k)
    before = sub(column(work, POLYGON, k - 1 if k else count - 1), here)
    after = sub(column(work, POLYGON, k + 1 if k + 1 < count else 0), here)
    return abs(dot(normal, cross(before, after))) / 2


@inline
def keep_four(work: Array, patch: Patch, bias_m: float) -> None:
    """Leave four corners in POLYGON and GAPS, and their shares of the area in the first SPARE row.

    The corners that stand clear go first, and then those that add least to the polygon, but never
    one that leads the others.
    The shares keep the polygon's centroid. Places beyond its corners get no area.
    """
    count = patch.corners
    while count > WIDTH:
        deepest, second_m = 0, FAR_M
        for k in range(1, count):
            second_m = min(second_m, max(work[GAPS, k], work[GAPS, deepest]))
            deepest = k if work[GAPS, k] < work[GAPS, deepest] else deepest
        leads = work[GAPS, deepest] < second_m - bias_m / 8
        drop, least_m2 = 0, FAR_M
        for k in range(count):
            area_m2 = _corner_area(work, k, count, patch.normal)
            area_m2 *= 1e-9 if work[GAPS, k] > work[GAPS, deepest] + 4 * bias_m else 1.0
            if area_m2 < least_m2 and not (leads and k == deepest):
                drop, least_m2 = k, area_m2
        count -= 1
        for k in range(drop, count):
            set_column(work, POLYGON, k, column(work, POLYGON, k + 1))
            work[GAPS, k] = work[GAPS, k + 1]
    for k in range(count, WIDTH):
        set_column(work, POLYGON, k, column(work, POLYGON, 0))
        work[GAPS, k], work[SPARE, k] = work[GAPS, 0], 0.0
    if count < WIDTH:
        for k in range(count):
            work[SPARE, k] = patch.area_m2 / count
        return
    for k in range(WIDTH):
        work[SPARE, k] = _corner_area(work, k, WIDTH, patch.normal) + 1e-30
    quad_m2 = work[SPARE, 0] + work[SPARE, 2]
    for k in range(WIDTH):  # the mean of the two ways to split it into triangles
        work[SPARE, k] = patch.area_m2 * (work[SPARE, k] + quad_m2) / (6 * quad_m2)

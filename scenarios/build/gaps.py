"""Small gaps in a survey, which must not swallow moving rock."""

from dataclasses import replace

import numpy as np

from dem.geometry.heightfield import Heightfield
from scenarios.arrays import Array

WIDEST_GAP_M, WIDEST_GAP_CELLS = 10.0, 3


def closed(chosen: Array, cell_m: tuple[float, float], radius_m: float) -> Array:
    """With every gap filled that a disc of this radius does not fit. `cell_m` is by row first."""
    from scipy import ndimage

    margin = int(radius_m / min(cell_m)) + 2
    near = ndimage.distance_transform_edt(~np.pad(chosen, margin), cell_m) <= radius_m
    inner = ndimage.distance_transform_edt(near, cell_m) > radius_m
    return np.asarray(inner[margin:-margin, margin:-margin] | chosen)


def bridged(heights: Heightfield) -> Heightfield:
    """An even grid, with flat triangles across its narrow gaps."""
    if (known := np.isfinite(heights.z_m)).all():
        return heights
    from scipy import ndimage
    from scipy.interpolate import LinearNDInterpolator
    from scipy.spatial import QhullError

    cell_m = heights.v_m[1] - heights.v_m[0], heights.u_m[1] - heights.u_m[0]
    gaps = (
        closed(known, cell_m, max(WIDEST_GAP_M, (WIDEST_GAP_CELLS + 1) * max(cell_m)) / 2) & ~known
    )
    rim, z_m = ndimage.binary_dilation(gaps, np.ones((3, 3))) & known, heights.z_m.copy()
    try:
        z_m[gaps] = LinearNDInterpolator(np.argwhere(rim), z_m[rim])(np.argwhere(gaps))
    except (QhullError, ValueError):  # no gap has ground on all sides
        return heights
    return replace(heights, z_m=z_m)

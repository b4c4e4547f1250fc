"""Points spread evenly through blocks."""

import numpy as np

from dem.geometry.shapes import FACE, FACES, VERTEX, VERTICES, Shapes
from dem.kernels.flags import builder
from dem.kernels.vec import Array, set_row

# The multiples of these spread evenly through a cube: powers of the root of x^4 = x + 1.
STRIDES = 0.8191725133961645, 0.6710436067037893, 0.5497004779019703
MOST_TRIES = 1000  # for each point. A block too thin for that gets its centre


@builder
def points_inside(shapes: Shapes, owners: Array) -> Array:
    """A point in each of these blocks, in its own frame. Repeats of a block stand together."""
    points, low, high, at = np.zeros((len(owners), 3)), np.empty(3), np.empty(3), np.empty(3)
    spans, planes, tried = shapes.spans, shapes.planes, 0
    for n in range(len(owners)):
        i = owners[n]
        for k in range(3 if n == 0 or i != owners[n - 1] else 0):
            low[k] = high[k] = 0.0
            for v in range(spans[i, VERTEX], spans[i, VERTEX] + spans[i, VERTICES]):
                low[k] = min(low[k], shapes.points[k, v])
                high[k] = max(high[k], shapes.points[k, v])
        for _ in range(MOST_TRIES):
            tried, inside = tried + 1, True
            for k in range(3):
                share = tried * STRIDES[k]
                at[k] = low[k] + (share - int(share)) * (high[k] - low[k])
            for f in range(spans[i, FACE], spans[i, FACE] + spans[i, FACES]):
                height_m = planes[0, f] * at[0] + planes[1, f] * at[1] + planes[2, f] * at[2]
                inside &= height_m < planes[3, f]
            if inside:
                set_row(points, n, 0, (at[0], at[1], at[2]))
                break
    return points

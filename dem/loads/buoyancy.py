"""The part of each block that lies under free water."""

import numpy as np

from dem.geometry.shapes import FACES, LOOP, VERTEX, Shapes, Solids
from dem.kernels.flags import builder, inline
from dem.kernels.vec import Array, Vec, add, along, cross, dot, row, scale, set_row, sub, turn


@inline
def _corner(shapes: Shapes, block: int, loop: int, apex: Vec) -> Vec:
    at, points = shapes.spans[block, VERTEX] + shapes.loops[loop], shapes.points
    return sub((points[0, at], points[1, at], points[2, at]), apex)


@builder
def submerged(shapes: Shapes, solids: Solids, level_m: float) -> tuple[Array, Array]:
    """Each block's volume under a level at the start, and the arm from its centre to that volume's.

    The wet part of each face is the base of a pyramid whose apex is on the water's surface.
    """
    count = len(solids.volume_m3)
    volume_m3, arms_m = np.zeros(count), np.zeros((count, 3))
    wet = np.empty((2 * shapes.loop_spans[:, 1].max(), 3))
    for i in range(count):
        depth_m, axes = level_m - solids.centre_m[i, 2], solids.axes[i]
        if abs(depth_m) >= solids.radius_m[i]:
            volume_m3[i] = solids.volume_m3[i] * (depth_m > 0)
            continue
        up, moment = row(axes, 2, 0), (0.0, 0.0, 0.0)
        apex = scale(up, depth_m)
        for face in range(shapes.spans[i, LOOP], shapes.spans[i, LOOP] + shapes.spans[i, FACES]):
            first, sides, corners = shapes.loop_spans[face, 0], shapes.loop_spans[face, 1], 0
            for k in range(sides):
                a = _corner(shapes, i, first + k, apex)
                b = _corner(shapes, i, first + (k + 1) % sides, apex)
                if dot(a, up) < 0:
                    set_row(wet, corners, 0, a)
                    corners += 1
                if (dot(a, up) < 0) != (dot(b, up) < 0):
                    set_row(wet, corners, 0, along(a, sub(b, a), dot(a, up) / dot(sub(a, b), up)))
                    corners += 1
            for k in range(2, corners):
                a, b, c = row(wet, 0, 0), row(wet, k - 1, 0), row(wet, k, 0)
                part_m3 = dot(a, cross(b, c)) / 6
                volume_m3[i] += part_m3
                moment = along(moment, add(a, add(b, c)), part_m3 / 4)
        if volume_m3[i] > 0:
            frame = row(axes, 0, 0), row(axes, 1, 0), up
            set_row(arms_m, i, 0, turn(frame, along(apex, moment, 1 / volume_m3[i])))
    return volume_m3, arms_m

"""Turns as rows of quaternions: w, x, y, z. SciPy is slower to import than a small run."""

import numpy as np

from dem.kernels.flags import builder
from dem.kernels.rotation import matrix_of
from dem.kernels.vec import Array, add, set_row, turn


def quaternions_of(matrices: Array) -> Array:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrices.transpose(1, 2, 0)
    # Each row is the quaternion times four times one of its parts. The largest loses no digits.
    rows = (
        (1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
        (zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
        (xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
        (yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
    )
    largest = np.argmax([rows[k][k] for k in range(4)], axis=0)
    found = np.column_stack([np.choose(largest, parts) for parts in rows])
    return np.asarray(found / np.linalg.norm(found, axis=1, keepdims=True))


def turns_between(then: Array, now: Array) -> Array:
    """Each as its axis in the world, times its angle of at most half a turn."""
    change = _product(now, then * [1, -1, -1, -1])
    axes = change[:, 1:] * np.copysign(1, change[:, :1])
    sines = np.linalg.norm(axes, axis=1, keepdims=True)
    return np.asarray(axes * 2 * np.arctan2(sines, abs(change[:, :1])) / np.maximum(sines, 1e-300))


def turned(quaternions: Array, turns: Array) -> Array:
    """After such turns."""
    half_rad = np.linalg.norm(turns, axis=1, keepdims=True) / 2
    return _product(np.c_[np.cos(half_rad), turns / 2 * np.sinc(half_rad / np.pi)], quaternions)


def _product(p: Array, q: Array) -> Array:
    w = p[:, 0] * q[:, 0] - (p[:, 1:] * q[:, 1:]).sum(axis=1)
    return np.c_[w, p[:, :1] * q[:, 1:] + q[:, :1] * p[:, 1:] + np.cross(p[:, 1:], q[:, 1:])]


@builder
def placed_vertices(own: Array, owner: Array, pose: Array) -> Array:
    """Vertices in their blocks' own frames, put where one frame of poses has those blocks."""
    placed = np.empty((len(own), 3))
    for v in range(len(own)):
        i = owner[v]
        frame = matrix_of((pose[i, 3], pose[i, 4], pose[i, 5], pose[i, 6]))
        centre = pose[i, 0], pose[i, 1], pose[i, 2]
        set_row(placed, v, 0, add(centre, turn(frame, (own[v, 0], own[v, 1], own[v, 2]))))
    return placed

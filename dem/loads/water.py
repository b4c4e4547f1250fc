"""Water: pressure at points across every joint."""

import math
from collections.abc import Callable

import numpy as np

from dem.geometry.shapes import FACE, FACES
from dem.joints import JointFaces, sliding_direction
from dem.kernels.flags import builder
from dem.kernels.vec import Array, add, along, cross, row, scale, set_row
from dem.model import GRAVITY_M_S2, Model

WATER_N_M3 = 1000.0 * GRAVITY_M_S2
MOST_POINTS = 1_000_000  # or one on each joint, where that is more
Heights = Callable[[Array], Array]  # (n, 3) points to the height of some surface over each


class Seepage:
    """Pressure pushes a joint's walls apart, so friction feels it through the lower contact force.

    The points stay as they were at the start: a crack that opens stays as full as it was.
    """

    def __init__(self, model: Model, joints: JointFaces, ground_height: Heights | None) -> None:
        self._joints, self._centres_m, count = joints, model.solids.centre_m, len(joints.area_m2)
        order = int(np.clip(np.sqrt(20_000 / max(count, 1)), 3, 24))
        order = min(order, math.isqrt(MOST_POINTS // max(count, 1)))
        self.points_m, self._area_m2 = _quadrature(joints, order)
        each = self._area_m2.shape[1]

        # Rain stands one height over the surface, but not above the ground, and is out at the toe.
        self._rise_m, self._most_m = np.zeros((2, len(self.points_m)))
        base = np.flatnonzero(
            np.repeat(joints.on_surface & (abs(joints.normals[:, 2]) > 0.1), each)
        )
        if len(base):
            from scipy.spatial import KDTree

            # Plain cells are searched far sooner from points high over a sheet.
            sheet = KDTree(self.points_m[base], compact_nodes=False, balanced_tree=False)
            nearest = base[sheet.query(self.points_m)[1]]
            normals = joints.normals[nearest // each]
            off = ((self.points_m - self.points_m[nearest]) * normals).sum(axis=1)
            self._rise_m = np.maximum(off / normals[:, 2], 0.0)
            out = sliding_direction(joints, model.blocks)
            outlet_m = (joints.corners_m[joints.on_surface] @ out).max()
            tops_m = (
                ground_height(self.points_m)
                if ground_height
                else tops_of_blocks_m(model, self.points_m)[0]
            )
            self._most_m = np.fmin(tops_m - self.points_m[:, 2], outlet_m - self.points_m @ out)

    def heads_m(self, head_m: float) -> Array:
        """The pressure head at every point, when water stands `head_m` over the sliding surface."""
        return np.maximum(np.minimum(head_m - self._rise_m, self._most_m), 0.0)

    def lagging_heads_m(self, depths_m: Array, lag_m: float) -> Array:
        """From the depths under the free level. Water left behind stays under the ground."""
        cover_m = np.maximum(self._most_m, 0)
        return np.minimum(depths_m + np.maximum(lag_m, -cover_m), np.maximum(cover_m, depths_m))

    def loads(self, heads_m: Array) -> Array:
        """The force and moment on each block, (blocks, 6)."""
        bodies, normals = map(np.ascontiguousarray, (self._joints.bodies, self._joints.normals))
        pushes_n = WATER_N_M3 * self._area_m2 * heads_m.reshape(self._area_m2.shape)
        return _gathered(
            bodies, normals, self._centres_m, np.ascontiguousarray(self.points_m), pushes_n
        )

    def wet_share(self, heads_m: Array) -> Array:
        """The share of each block's joints that is under water."""
        wet = (heads_m > 0).reshape(self._area_m2.shape)
        bodies, blocks = self._joints.bodies.ravel(), len(self._centres_m)
        wet_m2, all_m2 = (
            np.bincount(bodies, np.repeat(area_m2, 2), blocks)[:blocks]
            for area_m2 in (np.einsum("jp,jp->j", self._area_m2, wet), self._joints.area_m2)
        )
        return np.asarray(wet_m2 / np.maximum(all_m2, 1e-300))


@builder
def _gathered(
    bodies: Array, normals: Array, centres_m: Array, points_m: Array, pushes_n: Array
) -> Array:
    """The loads on the blocks from (joints, points) of forces that part each joint's walls."""
    loads, each = np.zeros((len(centres_m), 6)), pushes_n.shape[1]
    for j in range(len(bodies)):
        push_n, moment = 0.0, (0.0, 0.0, 0.0)
        for p in range(each):
            push_n += pushes_n[j, p]
            moment = along(moment, row(points_m, j * each + p, 0), pushes_n[j, p])
        for side in range(2):
            i = bodies[j, side]
            if i < len(centres_m):
                normal = scale(row(normals, j, 0), 2.0 * side - 1.0)
                turning = cross(along(moment, row(centres_m, i, 0), -push_n), normal)
                set_row(loads, i, 0, along(row(loads, i, 0), normal, push_n))
                set_row(loads, i, 3, add(row(loads, i, 3), turning))
    return loads


def centred_planes(model: Model, block: int) -> Array:
    """A block's planes at the start, about its own centre."""
    first, count = model.shapes.spans[block, [FACE, FACES]]
    own = model.shapes.planes[:, first : first + count].T
    return np.c_[own[:, :3] @ model.solids.axes[block].T, own[:, 3]]


def tops_of_blocks_m(model: Model, points_m: Array) -> tuple[Array, Array]:
    """The top of the highest block over each point, and that block; else its own height and -1."""
    from scipy.spatial import KDTree

    tops_m = points_m[:, 2].copy()
    highest = np.full(len(points_m), -1)
    plan = KDTree(points_m[:, :2])
    apart_m = plan.query(model.solids.centre_m[:, :2])[0]
    for i in np.flatnonzero(apart_m <= model.solids.radius_m).tolist():
        centre = model.solids.centre_m[i]
        near = np.array(plan.query_ball_point(centre[:2], model.solids.radius_m[i]), int)
        planes = centred_planes(model, i)
        tilt = np.where(np.abs(planes[:, 2]) < 1e-9, 1e-12, planes[:, 2])
        crossings = (
            planes[:, 3] + 1e-5 - (points_m[near, :2] - centre[:2]) @ planes[:, :2].T
        ) / tilt
        top, bottom = crossings[:, tilt > 0].min(axis=1), crossings[:, tilt < 0].max(axis=1)
        higher = (top >= bottom) & (top + centre[2] > tops_m[near])
        tops_m[near[higher]], highest[near[higher]] = top[higher] + centre[2], i
    return tops_m, highest


def _quadrature(joints: JointFaces, order: int) -> tuple[Array, Array]:
    """Gauss points over each joint: their places end to end, and their areas by joint."""
    if order <= 1:
        return joints.centre_m, joints.area_m2[:, None]
    nodes, weights = np.polynomial.legendre.leggauss(order)
    u, v = (axis.ravel()[None, :, None] for axis in np.meshgrid((nodes + 1) / 2, (nodes + 1) / 2))
    a, b, c, d = joints.corners_m.transpose(1, 0, 2)[:, :, None]
    near, far = a + u * (b - a), d + u * (c - d)
    stretch = np.linalg.norm(np.cross((b - a) * (1 - v) + (c - d) * v, far - near), axis=2)
    area_m2 = stretch * np.outer(weights, weights).ravel()
    area_m2 *= (joints.area_m2 / area_m2.sum(axis=1))[:, None]
    return (near + v * (far - near)).reshape(-1, 3), area_m2

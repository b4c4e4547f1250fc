"""Water: pressure at points across every joint."""

from collections.abc import Callable

import numpy as np

from dem.geometry.shapes import FACE, FACES
from dem.joints import JointFaces, sliding_direction
from dem.kernels.vec import Array
from dem.model import GRAVITY_M_S2, Model

WATER_N_M3 = 1000.0 * GRAVITY_M_S2
Heights = Callable[[Array], Array]  # (n, 3) points to the height of some surface over each


class Seepage:
    """Pressure pushes a joint's walls apart, so friction feels it through the lower contact force.

    The points stay as they were at the start: a crack that opens stays as full as it was.
    """

    def __init__(self, model: Model, joints: JointFaces, ground_height: Heights | None) -> None:
        from scipy.sparse import coo_array
        from scipy.spatial import KDTree

        self._blocks = blocks = model.blocks
        order = int(np.clip(np.sqrt(20_000 / max(len(joints.area_m2), 1)), 3, 24))
        self.points_m, area_m2, of_joint = _quadrature(joints, order)
        bodies, normals = joints.bodies[of_joint], joints.normals[of_joint]
        centres = np.vstack([model.solids.centre_m, np.zeros(3)])
        push = normals * area_m2[:, None] * WATER_N_M3
        parts = [
            sign * np.c_[push, np.cross(self.points_m - centres[side], push)]
            for sign, side in zip((-1, 1), bodies.T, strict=True)
        ]
        rows, point = 6 * bodies.T[:, :, None] + np.arange(6), np.arange(len(push))
        columns = np.broadcast_to(point[:, None], rows.shape)
        shape = 6 * blocks + 6, len(push)
        self._load_per_m = coo_array(
            (np.ravel(parts), (rows.ravel(), columns.ravel())), shape
        ).tocsr()
        where = bodies.T.ravel(), np.tile(point, 2)
        shares = np.tile(area_m2, 2) / np.bincount(where[0], np.tile(area_m2, 2))[where[0]]
        self._shares = coo_array((shares, where), (blocks + 1, len(push))).tocsr()

        # Rain stands one height over the surface, but not above the ground, and is out at the toe.
        self._rise_m, self._most_m = np.zeros(len(push)), np.zeros(len(push))
        base = joints.on_surface[of_joint] & (np.abs(normals[:, 2]) > 0.1)
        if base.any():
            nearest = np.flatnonzero(base)[KDTree(self.points_m[base]).query(self.points_m)[1]]
            off = ((self.points_m - self.points_m[nearest]) * normals[nearest]).sum(axis=1)
            self._rise_m = np.maximum(off / normals[nearest, 2], 0.0)
            out = sliding_direction(joints, blocks)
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
        return np.asarray(self._load_per_m @ heads_m).reshape(-1, 6)[:-1]

    def wet_share(self, heads_m: Array) -> Array:
        """The share of each block's joints that is under water."""
        return np.asarray(self._shares @ (heads_m > 0))[: self._blocks]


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
    for i, centre in enumerate(model.solids.centre_m):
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


def _quadrature(joints: JointFaces, order: int) -> tuple[Array, Array, Array]:
    """Gauss points over each joint: places, areas, and the joint that each is on."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    u, v = (axis.ravel()[None, :, None] for axis in np.meshgrid((nodes + 1) / 2, (nodes + 1) / 2))
    a, b, c, d = joints.corners_m.transpose(1, 0, 2)[:, :, None]
    near, far = a + u * (b - a), d + u * (c - d)
    stretch = np.linalg.norm(np.cross((b - a) * (1 - v) + (c - d) * v, far - near), axis=2)
    area_m2 = stretch * np.outer(weights, weights).ravel()
    area_m2 *= (joints.area_m2 / area_m2.sum(axis=1))[:, None]
    of_joint = np.repeat(np.arange(len(area_m2)), order**2)
    return (near + v * (far - near)).reshape(-1, 3), area_m2.ravel(), of_joint

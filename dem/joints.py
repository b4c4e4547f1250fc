"""The joints of a model: the faces that lie on each other at the start."""

from typing import NamedTuple

import numpy as np

from dem.geometry.groups import connected
from dem.kernels.vec import Array
from dem.measures import contact_states
from dem.solver import Solver

MANY_BLOCKS = 200_000  # beyond this, corners are kept to seven digits: they are half of the table
DOWN = np.array([0.0, 0.0, -1.0])


class JointFaces(NamedTuple):
    bodies: Array  # (joints, 2); the ground is numbered after the last block
    materials: Array  # (joints,)
    on_surface: Array  # (joints,) whether it is part of the sliding surface
    corners_m: Array  # (joints, 4, 3); a triangle repeats its first corner
    normals: Array  # (joints, 3) from the first body to the second
    area_m2: Array  # (joints,)
    centre_m: Array  # (joints, 3)
    shares: Array  # (joints, 4) of the area, at each corner

    def only(self, chosen: Array) -> "JointFaces":
        return JointFaces(*(table[chosen] for table in self))


def find_joints(solver: Solver) -> JointFaces:
    """Call before anything has moved."""
    most, count = int(solver.contacts.link_start[-1]), 0
    precision = np.float32 if solver.model.blocks > MANY_BLOCKS else float
    joints = JointFaces(
        np.empty((most, 2), np.int32),
        np.empty(most, np.int32),
        np.empty(most, bool),
        np.empty((most, 4, 3), precision),
        np.empty((most, 3)),
        np.empty(most),
        np.empty((most, 3)),
        np.empty((most, 4), np.float32),
    )
    for contact in contact_states(solver):
        flush = (contact.bonds.max(axis=1) == 1) & (np.abs(contact.gaps_m).max(axis=1) < 1e-7)
        shares, corners, kinds = (
            contact.area_m2[flush],
            contact.corners_m[flush],
            contact.kinds[flush],
        )
        area = shares.sum(axis=1)
        found = JointFaces(
            contact.bodies[flush],
            kinds,
            np.isin(kinds, solver.model.surface_materials),
            corners,
            contact.normals[flush],
            area,
            np.einsum("jp,jpk->jk", shares, corners) / area[:, None],
            shares / area[:, None],
        )
        for table, rows in zip(joints, found, strict=True):
            table[count : count + len(rows)] = rows
        count += len(area)
    return JointFaces(*(table[:count] for table in joints))


def groups_of(joints: JointFaces, bodies: Array) -> Array:
    """A number for each body and the ground, shared by those of `bodies` that joints connect."""
    return connected(np.ascontiguousarray(joints.bodies), bodies)


def grounded(joints: JointFaces, blocks: int) -> Array:
    """Which blocks are joined to the ground through faces."""
    groups = groups_of(joints, np.ones(blocks + 1, bool))
    return np.asarray(groups[:-1] == groups[-1])


def ground_normals(joints: JointFaces, blocks: int) -> tuple[Array, Array]:
    """Which joints are with the ground, and their normals out of it."""
    based = joints.bodies.max(axis=1) == blocks
    return based, joints.normals[based] * np.where(joints.bodies[based, :1] == blocks, 1, -1)


def descent_on(normals: Array) -> Array:
    """The acceleration over g of one body on planes without friction: zero if it is locked."""
    normals = np.unique(normals.round(9), axis=0)
    if len(normals) == 0:
        return DOWN
    pushes = _pushes(normals.T, -DOWN)
    if pushes.max() > 5000:  # weights: walls this near parallel differ only by rounded corners
        yielding = np.vstack([normals.T, 0.01 * np.eye(len(normals))])
        pushes = _pushes(yielding, np.append(-DOWN, np.zeros(len(normals))))
    return np.asarray(DOWN + normals.T @ pushes)


def _pushes(directions: Array, load: Array) -> Array:
    """Least squares with no pull. A slab or wedge that bears on all its planes needs no search."""
    if directions.shape[1] <= 2 and (pushes := np.linalg.lstsq(directions, load)[0]).min() >= 0:
        return pushes
    from scipy.optimize import nnls

    return np.asarray(nnls(directions, load)[0])


def sliding_direction(joints: JointFaces, blocks: int) -> Array:
    """Along that descent or, for a locked mass, down the mean of the sliding surface."""
    based, normals = ground_normals(joints, blocks)
    free = descent_on(normals)
    if np.linalg.norm(free) < 0.05:
        mean = (joints.area_m2 * (joints.on_surface + 1e-9))[based] @ normals
        free = DOWN + mean * mean[2] / (mean @ mean + 1e-300)
    return free / np.linalg.norm(free) if np.linalg.norm(free) > 1e-6 else np.array([1.0, 0.0, 0.0])


def carried_points(solver: Solver, blocks: Array, points_m: Array) -> Array:
    """Where points of the start are now, each carried by its block. The ground's stay put."""
    solids, moving = solver.model.solids, blocks < solver.model.blocks
    i = np.where(moving, blocks, 0)
    own = np.einsum("nji,nj->ni", solids.axes[i], points_m - solids.centre_m[i])
    now = solver.position_m[i] + np.einsum("nij,nj->ni", solver.rotation[i], own)
    return np.where(moving[:, None], now, points_m)


def shear_offsets_m(solver: Solver, joints: JointFaces) -> Array:
    """How far the two walls of each joint have moved along each other, as (joints, 3)."""
    first, second = (carried_points(solver, side, joints.centre_m) for side in joints.bodies.T)
    offsets = second - first
    return offsets - joints.normals * (offsets * joints.normals).sum(axis=1, keepdims=True)

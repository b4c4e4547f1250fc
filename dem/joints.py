"""The joints of a model: the faces that lie on each other at the start."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dem import state as s
from dem.kernels.vec import Array
from dem.measures import contact_points
from dem.solver import Solver


class Joints(NamedTuple):
    bodies: Array  # (joints, 2); the ground is numbered after the last block
    materials: Array  # (joints,)
    on_surface: Array  # (joints,) whether it is part of the sliding surface
    corners_m: Array  # (joints, 4, 3); a triangle repeats its first corner
    normals: Array  # (joints, 3) from the first body to the second
    area_m2: Array  # (joints,)
    centre_m: Array  # (joints, 3)


def find_joints(solver: Solver) -> Joints:
    """Call before anything has moved."""
    bodies, points = solver.contacts.bodies, solver.contacts.points
    flush = (bodies[:, s.REFERENCE] >= 0) & (points[:, s.BOND : s.BOND + 4].max(axis=1) == 1)
    corners, normals, gaps = contact_points(solver)
    flush &= np.abs(gaps).max(axis=1) < 1e-7
    shares = points[flush, s.AREA : s.AREA + 4]
    area = shares.sum(axis=1)
    centres = np.einsum("jp,jpk->jk", shares, corners[flush]) / area[:, None]
    materials = bodies[flush, s.MATERIAL]
    on_surface = np.isin(materials, solver.model.surface_materials)
    return Joints(bodies[flush, :2], materials, on_surface, corners[flush], normals[flush], area, centres)


def grounded(joints: Joints, blocks: int) -> Array:
    """Which blocks are joined to the ground through faces."""
    graph = coo_array((joints.area_m2, joints.bodies.T), shape=(blocks + 1, blocks + 1))
    groups = connected_components(graph, directed=False)[1]
    return np.asarray(groups[:-1] == groups[-1])


def sliding_direction(joints: Joints, blocks: int) -> Array:
    """The way the mass would move as one, without friction: steepest descent along the ground."""
    from scipy.optimize import nnls

    down, based = np.array([0.0, 0.0, -1.0]), joints.bodies.max(axis=1) == blocks
    outward = joints.normals[based] * np.where(joints.bodies[based, :1] == blocks, 1, -1)
    if len(outward) == 0:
        return down
    free = down + outward.T @ nnls(outward.T, -down)[0]
    if np.linalg.norm(free) < 1e-3:  # locked or level: fall back on the lie of the surface
        weights = joints.area_m2[based] * (joints.on_surface[based] + 1e-6)
        mean = weights @ outward / np.linalg.norm(weights @ outward + 1e-300)
        free = down + mean * mean[2]
    return free / np.linalg.norm(free) if np.linalg.norm(free) > 1e-6 else np.array([1.0, 0.0, 0.0])


def carried_points(solver: Solver, blocks: Array, points_m: Array) -> Array:
    """Where points of the start are now, each carried by its block. The ground's stay put."""
    solids, moving = solver.model.solids, blocks < solver.model.blocks
    i = np.where(moving, blocks, 0)
    own = np.einsum("nji,nj->ni", solids.axes[i], points_m - solids.centre_m[i])
    now = solver.position_m[i] + np.einsum("nij,nj->ni", solver.rotation[i], own)
    return np.where(moving[:, None], now, points_m)


def shear_offsets_m(solver: Solver, joints: Joints) -> Array:
    """How far the two walls of each joint have moved along each other, as (joints, 3)."""
    first, second = (carried_points(solver, side, joints.centre_m) for side in joints.bodies.T)
    offsets = second - first
    return offsets - joints.normals * (offsets * joints.normals).sum(axis=1, keepdims=True)

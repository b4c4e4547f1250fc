"""Straight holes through the blocks of a model."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dem.loads.water import centred_planes
from dem.model import Model
from dem.stages.columns import Columns
from scenarios.arrays import Array


class Holes(NamedTuple):
    """Distances are along each hole, from its start."""

    block: Array  # the first that it enters, or -1
    entry_m: Array
    normal: Array  # of that block's face
    exit_m: Array  # from the last block on its line


class _Crossing(NamedTuple):
    """Of one block, by some of the holes."""

    block: int
    holes: Array
    entry_m: Array
    normal: Array
    exit_m: Array


def _crossings(model: Model, starts_m: Array, axis: Array) -> Iterator[_Crossing]:
    solids = model.solids
    starts_seen_m, centres_seen_m = np.cross(starts_m, axis), np.cross(solids.centre_m, axis)
    middle_m = starts_seen_m.mean(axis=0)
    reach_m = solids.radius_m + np.linalg.norm(starts_seen_m - middle_m, axis=1).max()
    within = np.linalg.norm(centres_seen_m - middle_m, axis=1) <= reach_m
    for block in np.flatnonzero(within).tolist():
        apart_m = np.linalg.norm(starts_seen_m - centres_seen_m[block], axis=1)
        near = np.flatnonzero(apart_m <= solids.radius_m[block])
        planes = centred_planes(model, block)
        rate = planes[:, :3] @ axis
        rate[np.abs(rate) < 1e-12] = 1e-12
        inside_m = planes[:, 3] - (starts_m[near] - solids.centre_m[block]) @ planes[:, :3].T
        entries_m = np.where(rate < 0, inside_m / rate, -np.inf)
        in_m, out_m = entries_m.max(axis=1), (inside_m / rate)[:, rate > 0].min(axis=1)
        if (met := out_m > in_m).any():
            normal = planes[entries_m[met].argmax(axis=1), :3]
            yield _Crossing(block, near[met], in_m[met], normal, out_m[met])


def drill(model: Model, starts_m: Array, axis: Array, from_m: float = 0.0) -> Holes:
    """Parallel holes. Blocks that end before `from_m` are not on them."""
    count = len(starts_m)
    holes = Holes(
        np.full(count, -1), np.full(count, np.inf), np.zeros((count, 3)), np.full(count, -np.inf)
    )
    for block, which, entry_m, normal, exit_m in _crossings(model, starts_m, axis):
        met = exit_m > from_m
        holes.exit_m[which[met]] = np.maximum(holes.exit_m[which[met]], exit_m[met])
        first = met & (entry_m < holes.entry_m[which])
        holes.block[which[first]], holes.entry_m[which[first]] = block, entry_m[first]
        holes.normal[which[first]] = normal[first]
    return holes


def blocks_behind(model: Model, block: int, start_m: Array, axis: Array) -> list[int]:
    """This block, and those that a hole passes through after it."""
    met = sorted(_crossings(model, start_m[None], axis), key=lambda one: one.entry_m[0])
    blocks = [one.block for one in met]
    return blocks[blocks.index(block) :] if block in blocks else [block]


def in_the_source(columns: Columns, points_m: Array) -> Array:
    """Whether each is over the sliding surface and inside the outline, whatever the blocks."""
    from scipy.spatial import KDTree

    apart_m, nearest = KDTree(columns.base_m[:, :2]).query(points_m[:, :2])
    over_m = ((points_m - columns.base_m[nearest]) * columns.normals[nearest]).sum(axis=1)
    return np.asarray((apart_m < np.sqrt(columns.plan_m2)) & (over_m > 0))

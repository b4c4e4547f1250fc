"""Bodies of rock that lie in one source without touching, as where a plane dives under a floor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dem.geometry.ground import Pit
from dem.geometry.heightfield import Heightfield
from dem.geometry.polyhedron import boundary
from dem.kernels.vec import Array

CELLS_ACROSS = 300
NECK = 0.05  # of the mean thickness: rock thinner than this joins nothing
SCRAPS = 0.01  # of the source: detached bodies and chips stay empty, up to this in all


class Islands(NamedTuple):
    corner_m: Array  # in plan
    cell_m: float
    labels: Array  # (x, y) of the nearest island
    scraps: Array  # the labels of the smallest, which are left out

    def kept(self, points: Array) -> Array:
        return ~np.isin(self.at(points), self.scraps)

    def at(self, points: Array) -> Array:
        places = np.rint((points[:, :2] - self.corner_m) / self.cell_m).astype(int)
        return np.asarray(self.labels[*places.clip(0, np.subtract(self.labels.shape, 1)).T])


def floor_and_lid_m(planes: Array, plan: Array) -> tuple[Array, Array]:
    """Where upright lines enter and leave a convex solid. Beside it, the floor is the higher."""
    tilt = np.where(np.abs(planes[:, 2]) < 1e-12, 1e-12, planes[:, 2])
    crossings_m = (planes[:, 3] - plan @ planes[:, :2].T) / tilt
    return crossings_m[:, tilt < 0].max(axis=1), crossings_m[:, tilt > 0].min(axis=1)


def find_islands(pits: Sequence[Pit], terrain: Heightfield, cloud: Array) -> Islands:
    """`cloud` is points scattered through the rock."""
    from scipy import ndimage

    cell_m = float(np.ptp(cloud[:, :2], axis=0).max() / CELLS_ACROSS)
    corner_m = cloud[:, :2].min(axis=0)
    plan = corner_m + cell_m * np.indices((CELLS_ACROSS + 1,) * 2).reshape(2, -1).T
    ground_m, thickness_m = terrain.sample(plan)[0], np.zeros(len(plan))
    for pit in pits:
        corners = boundary(pit.planes).vertices[:, :2]
        near = ((plan >= corners.min(axis=0)) & (plan <= corners.max(axis=0))).all(axis=1)
        floor_m, lid_m = floor_and_lid_m(pit.planes, plan[near])
        thickness_m[near] += np.fmax(np.minimum(lid_m, ground_m[near]) - floor_m, 0)
    solid = thickness_m > NECK * thickness_m.sum() / max(np.count_nonzero(thickness_m), 1)
    labels = ndimage.label(solid.reshape(CELLS_ACROSS + 1, -1), np.ones((3, 3)))[0]
    nearest = ndimage.distance_transform_edt(labels == 0, None, False, True)
    volumes = np.bincount(labels[*nearest].ravel(), thickness_m)
    order = np.argsort(volumes)
    scraps = order[np.cumsum(volumes[order]) <= SCRAPS * volumes.sum()]
    return Islands(corner_m, cell_m, labels[*nearest], scraps)


def parting_plane(first: Array, second: Array) -> Array:
    """The upright plane that best parts two sets of points, by Fisher's discriminant."""
    spokes = np.vstack([points - points.mean(axis=0) for points in (first, second)])[:, :2]
    spread = spokes.T @ spokes
    apart = (second.mean(axis=0) - first.mean(axis=0))[:2]
    normal = np.append(
        np.linalg.solve(spread + (1e-3 * spread.trace() + 1e-9) * np.eye(2), apart), 0
    )
    normal /= np.linalg.norm(normal)
    return np.append(normal, ((first @ normal).max() + (second @ normal).min()) / 2)

"""Closing pieces of rock with flat faces that follow the terrain."""

import heapq
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from dem.geometry.dividing import Piece
from dem.geometry.heightfield import Heightfield
from dem.geometry.islands import floor_and_lid_m
from dem.geometry.polygon import plane_through
from dem.geometry.polyhedron import BATCH, Cell, boundaries, boundary
from dem.kernels.vec import Array
from dem.materials import LATER

ASTRAY = 0.1  # of the mean block's size: how far a block may stand outside the terrain
HOLLOW = 0.15  # the same: from here on it is split, and not only trimmed
LEAST_POINTS = 3  # of rock, on each side of such a split
MOST_TRIMS = 8  # of one block's spikes at a time
BENT = 0.005  # the variance of the terrain's unit normals, from which one plane may not do
FIT_COLUMNS = 32  # each way, through a block whose roof is refitted
# Where the terrain is looked for round a point, as shares of its height over the ground.
_AROUND = np.outer(0.7 ** np.arange(1, 12), np.exp(2j * np.pi * np.arange(8) / 8)).ravel()


def split_over_hollows(
    pieces: Sequence[Piece], terrain: Heightfield, size_m: float, weld: int, most_splits: int
) -> list[Piece]:
    """A convex block would fill a hollow of the terrain, so it is made of parts that are welded."""
    done: list[Piece] = []
    worst: list[tuple[float, int, Piece]] = []
    order = itertools.count()

    def judge(some: Sequence[Piece]) -> None:
        roofed = [piece for piece in some if len(piece.top)]
        done.extend(piece for piece in some if not len(piece.top))
        for piece, astray_m in zip(
            roofed, _astray_m(list(map(_roofed, roofed)), terrain), strict=True
        ):
            heapq.heappush(worst, (-astray_m, next(order), piece))

    for first in range(0, len(pieces), BATCH):
        judge(pieces[first : first + BATCH])
    for _ in range(most_splits):
        if not worst or -worst[0][0] < HOLLOW * size_m:
            break
        if (plane := _along_hollow(piece := heapq.heappop(worst)[2])) is None:
            done.append(piece)
        else:
            judge(piece.halves(plane, weld))
    return done + [piece for _, _, piece in worst]


def _along_hollow(piece: Piece) -> Array | None:
    """The upright plane that leaves the terrain on each side of it flattest."""
    if len(piece.inside) < 2 * LEAST_POINTS:
        return None
    points = np.c_[piece.top[:, :3] - piece.top[0, :3], np.ones(len(piece.top))]
    area = np.linalg.norm(piece.top[:, 3:], axis=1)
    products = (area[:, None, None] * points[:, :, None] * points[:, None]).reshape(-1, 16)
    steepest = piece.top[area.argmax(), 3:5]
    turns = math.atan2(*steepest[::-1]) + np.pi * np.arange(8) / 8
    normals = np.c_[np.cos(turns), np.sin(turns), np.zeros(8)]
    along_m = np.sort(piece.inside @ normals.T, axis=0)
    offsets_m = np.linspace(along_m[LEAST_POINTS - 1], along_m[-LEAST_POINTS], 24)
    planes = np.c_[np.tile(normals, (24, 1)), offsets_m.ravel() + 1e-6]
    counts = (planes[:, :3] @ piece.inside.T < planes[:, 3:]).sum(axis=1)
    if not len(planes := planes[(counts > 0) & (counts < len(piece.inside))]):
        return None
    under = planes[:, :3] @ piece.top[:, :3].T < planes[:, 3:]
    sums = (np.array([under, ~under]) @ products).reshape(2, -1, 4, 4)
    spreads = sums[..., :3, :3] - sums[..., :3, 3:] * sums[..., 3:, :3] / (
        sums[..., 3:, 3:] + 1e-30
    )
    return np.asarray(planes[np.linalg.eigvalsh(spreads)[..., 0].sum(axis=0).argmin()])


def _roofed(piece: Piece) -> Array:
    roof = _roof(piece.top, splits=2)
    return np.vstack([piece.planes, *roof]) if roof else piece.planes


def _astray_m(solids: Sequence[Array], terrain: Heightfield) -> Array:
    """How far the corners and the middles of the edges of each get outside the terrain."""
    hulls, worst_m = boundaries(solids), np.zeros(len(solids))
    of_edge, counts = np.repeat(np.arange(len(solids)), hulls.counts[:, 2]), hulls.counts[:, 0]
    ends = hulls.edges[:, :2] + (np.cumsum(counts) - counts)[of_edge, None]
    points = np.r_[hulls.vertices, hulls.vertices[ends].mean(axis=1)]
    np.maximum.at(worst_m, np.r_[hulls.owners, of_edge], _aloft_m(points, terrain))
    return worst_m


def capped(
    pieces: Iterable[Piece], terrain: Heightfield, size_m: float
) -> Iterator[tuple[Cell, float, Piece | None]]:
    """Close each piece with the planes that best stand for the terrain over it.

    Yields its block, the block's volume, and the piece itself if it needed any plane.
    """
    pieces = iter(pieces)
    while batch := list(itertools.islice(pieces, BATCH)):
        roofed = list(map(_roofed, batch))
        solids = boundaries(roofed)
        spiked = np.unique(solids.owners[_aloft_m(solids.vertices, terrain) >= ASTRAY * size_m])
        for n in spiked.tolist():
            roofed[n] = _without_spikes(roofed[n], batch[n], terrain, size_m)
        solids = boundaries(roofed) if len(spiked) else solids
        closed = [planes is not piece.planes for piece, planes in zip(batch, roofed, strict=True)]
        all_materials = [
            _with_free_faces(piece.materials, len(planes))
            for piece, planes in zip(batch, roofed, strict=True)
        ]
        planes, materials = (np.concatenate(one)[solids.planes] for one in (roofed, all_materials))
        spans = itertools.pairwise([0, *np.cumsum(solids.counts[:, 1]).tolist()])
        for n, ((first, end), volume_m3) in enumerate(zip(spans, solids.volume_m3, strict=True)):
            cell = Cell(planes[first:end], materials[first:end])
            yield cell, volume_m3, batch[n] if closed[n] else None


def _with_free_faces(materials: Array, planes: int) -> Array:
    free = planes - len(materials)
    return np.append(materials, np.full(free, LATER)) if free > 0 else materials


def _aloft_m(points: Array, terrain: Heightfield) -> Array:
    """The distance of each point from the rock, which beside a wall is far less than its height."""
    aloft_m = np.nan_to_num(points[:, 2] - terrain.sample(points)[0]).clip(0)
    high = np.flatnonzero(aloft_m > 0.01)
    for some in np.array_split(high, len(high) // BATCH + 1):
        offsets_m = np.outer(aloft_m[some], _AROUND)
        plan = points[some, None, :2] + np.stack([offsets_m.real, offsets_m.imag], axis=2)
        ground_m = terrain.sample(plan.reshape(-1, 2))[0].reshape(offsets_m.shape)
        apart_m = np.hypot(np.abs(offsets_m), (points[some, 2:] - ground_m).clip(0))
        aloft_m[some] = np.fmin(aloft_m[some], np.fmin.reduce(apart_m, axis=1))
    return np.asarray(aloft_m)


def _without_spikes(planes: Array, rock: Piece, terrain: Heightfield, size_m: float) -> Array:
    """Where a plane runs on past its patch of terrain, it may leave a spike of rock in the air."""
    points = np.concatenate([rock.inside, rock.top[:, :3]])
    for _ in range(MOST_TRIMS):
        solid = boundary(planes)
        if len(solid.planes) < 4:
            break
        tips = solid.vertices[_aloft_m(solid.vertices, terrain) > ASTRAY * size_m]
        gaps = [tip - _nearest_in_hull(points, tip) for tip in tips]
        if not gaps or np.linalg.norm(gap := max(gaps, key=np.linalg.norm)) < ASTRAY * size_m / 2:
            break
        planes = np.vstack([planes, plane_through(points[(points @ gap).argmax()], gap)])
    return planes


def _nearest_in_hull(points: Array, to: Array) -> Array:
    from scipy.optimize import nnls

    # The last row makes the weights add up to 1.
    weights = nnls(np.r_[(points - to).T, np.ones((1, len(points)))], [0, 0, 0, 1])[0]
    return np.asarray(weights @ points / weights.sum())


def refit(
    cell: Cell, rock: Piece, terrain: Heightfield, size_m: float, rng: np.random.Generator
) -> Cell:
    """Give a block the volume of its piece's rock, without growing new spikes."""
    for _ in range(3):
        if (fitted := _to_volume(cell, rock, terrain, size_m, rng)) is cell:
            break
        planes = _without_spikes(fitted.planes, rock, terrain, size_m)
        if len(planes) == len(fitted.planes):
            return fitted
        cell = _cell(planes, fitted.materials)
    return cell


def _cell(planes: Array, materials: Array) -> Cell:
    """Planes past those that have `materials` are free faces."""
    kept = boundary(planes).planes
    return Cell(planes[kept], np.append(materials, np.full(len(planes), LATER))[kept])


def _to_volume(
    cell: Cell, rock: Piece, terrain: Heightfield, size_m: float, rng: np.random.Generator
) -> Cell:
    """Move the free faces in or out together, but none far past the last of the rock."""
    from scipy.optimize import brentq

    own = rock.planes
    free = cell.planes[~(cell.planes[:, None] == own).all(axis=2).any(axis=1)]
    if len(free) == 0 or len(cell.planes) < 4:
        return cell
    points = np.vstack([boundary(cell.planes).vertices, rock.inside, rock.top[:, :3]])
    places = np.indices((FIT_COLUMNS, FIT_COLUMNS)).reshape(2, -1).T
    shares = (places + rng.random(places.shape)) / FIT_COLUMNS
    plan = points[:, :2].min(axis=0) + shares * np.ptp(points[:, :2], axis=0)
    # Both volumes are summed over the same lines, so a roof that is exact stays where it is.
    floor_m, lid_m = floor_and_lid_m(own, plan)
    true_m = np.fmax(np.minimum(lid_m, terrain.sample(plan)[0]) - floor_m, 0).sum()

    last_m = (np.vstack([rock.inside, rock.top[:, :3]]) @ free[:, :3].T).max(axis=0)
    most_m = np.maximum(last_m + ASTRAY * size_m / 2, free[:, 3])

    def moved(shift_m: float) -> Array:
        return np.vstack([own, np.c_[free[:, :3], np.minimum(free[:, 3] + shift_m, most_m)]])

    def excess_m(shift_m: float) -> float:
        floor_m, lid_m = floor_and_lid_m(moved(shift_m), plan)
        return float((lid_m - floor_m).clip(0).sum() - true_m)

    reach_m = float(np.ptp(points, axis=0).max())
    if abs(excess_m(0)) <= 1e-3 * true_m or excess_m(-reach_m) >= 0:
        return cell
    short = excess_m(reach_m) <= 0
    shift_m = reach_m if short else brentq(excess_m, -reach_m, reach_m, xtol=1e-5 * reach_m)
    return _cell(moved(shift_m), rock.materials)


def _roof(top: Array, splits: int) -> list[Array]:
    """One plane through a patch of terrain, keeping the volume under it; more over a crest."""
    if len(top) == 0:
        return []
    if splits and (lean := _lean(top[:, 3:])) is not None:
        first = lean > lean.min() + 0.53 * np.ptp(lean)  # not a half, where a third face may lie
        halves = top[first], top[~first]
        heights_m = (
            other[:, :3] @ plane[:3] - plane[3]
            for plane, other in zip(map(_mean_plane, halves), halves[::-1], strict=True)
        )
        if all(one.max() < 0 or np.percentile(one, 90) < 0 for one in heights_m):  # a crest
            return [plane for half in halves for plane in _roof(half, splits - 1)]
    return [_mean_plane(top)]


def _lean(normals: Array) -> Array | None:
    """How far each is turned from their mean, the way that they differ most; None if hardly."""
    directions = normals / np.sqrt((normals * normals).sum(axis=1, keepdims=True))
    spread = directions - directions.sum(axis=0) / len(normals)
    if (covariance := spread.T @ spread / len(normals)).trace() <= BENT:
        return None
    variances, axes = np.linalg.eigh(covariance)
    return spread @ axes[:, -1] if variances[-1] > BENT else None


def _mean_plane(top: Array) -> Array:
    middle = (top[:, :3] * top[:, 5:]).sum(axis=0) / top[:, 5].sum()
    return plane_through(middle, top[:, 3:].sum(axis=0) / len(top))

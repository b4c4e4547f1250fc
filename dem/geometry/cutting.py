"""Cutting the rock in the pits into blocks.

Points scattered through the rock go down the cuts with it. They tell what a cut would leave on
either side, and one that would leave a sliver is not made: slivers are merged before they exist.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dem.geometry.ground import Pit
from dem.geometry.heightfield import Heightfield
from dem.geometry.polygon import plane_through
from dem.geometry.polyhedron import Cell, boundary, volume_m3
from dem.kernels.vec import Array
from dem.materials import LATER

SAMPLES_PER_BLOCK = 40
LEAST_VOLUME = 0.3  # of the mean block's: no cut leaves less
LEAST_THICKNESS = 0.3  # of the set's mean spacing: no cut leaves less
CRUMB = 0.005  # of the mean block's volume: a whole pit with less rock stays empty


class JointSet(NamedTuple):
    normal: Array
    spacing_m: tuple[float, float]
    material: int
    scatter_rad: float = 0.0  # the standard deviation of each joint's tilt, either way


class Fault(NamedTuple):
    plane: Array
    material: int


class _Rock(NamedTuple):
    planes: list[Array]
    materials: list[int]
    inside: Array  # (n, 3) points in the rock
    top: Array  # (m, 6) points of the terrain over it, each with its normal per unit of plan area


class _Family(NamedTuple):
    planes: Array
    material: int
    thinnest_m: float


def source_volume_m3(pits: Sequence[Pit], terrain: Heightfield) -> float:
    """The volume between the sliding surface and the terrain, by quadrature."""
    across = max(300 // math.isqrt(len(pits)), 8) if pits else 0
    volume = 0.0
    for pit in pits:
        corners = boundary(pit.planes).vertices[:, :2]
        pitch_m = math.sqrt(np.ptp(corners, axis=0).prod()) / across
        _, floor_m, roof_m, _, _ = _columns(pit, terrain, pitch_m, np.random.default_rng(0))
        volume += (roof_m - floor_m).sum() * pitch_m**2
    return float(volume)


def cut_blocks(
    pits: Sequence[Pit],
    terrain: Heightfield,
    sets: Sequence[JointSet],
    faults: Sequence[Fault],
    blocks: int,
    finest_scale: float,
    seed: int,
) -> tuple[list[Cell], float]:
    """About `blocks` blocks, and the factor (at least `finest_scale`) on the spacings."""
    volume = source_volume_m3(pits, terrain)
    size_m = (volume / blocks) ** (1 / 3)
    pitch_m = (volume / max(blocks * SAMPLES_PER_BLOCK, 20_000)) ** (1 / 3)
    rng = np.random.default_rng(seed)
    rocks = [_sample(pit, terrain, pitch_m, rng) for pit in pits]
    rocks = [rock for rock in rocks if len(rock.inside) * pitch_m**3 > CRUMB * size_m**3]
    cloud = np.concatenate([rock.inside for rock in rocks])
    least = LEAST_VOLUME * len(cloud) / blocks

    normals = np.array([joints.normal / np.mean(joints.spacing_m) for joints in sets]).reshape(
        -1, 3
    )
    densities_per_m = np.linalg.svd(normals, compute_uv=False)
    densities_per_m = densities_per_m[densities_per_m > 0.05 * densities_per_m.max(initial=0)]
    rank = max(len(densities_per_m), 1)
    scale = (densities_per_m.prod() * volume ** (rank / 3) / blocks) ** (1 / rank)
    best: tuple[float, list[_Rock], float] = (math.inf, rocks, 1.0)
    for _ in range(6):
        scale = max(scale, finest_scale)
        families = [_Family(fault.plane[None], fault.material, 0.0) for fault in faults]
        families += [
            _lay_out(s, scale, cloud, np.random.default_rng([seed, n])) for n, s in enumerate(sets)
        ]
        pieces = [piece for rock in rocks for piece in _divide(rock, families, least)]
        # A few too many is better than too few, for a count that was chosen as enough.
        miss = abs(len(pieces) / blocks - 1.03)
        best = min(best, (miss, pieces, scale), key=lambda tried: tried[0])
        if miss < 0.03 or not sets or (scale == finest_scale and len(pieces) < blocks):
            break
        scale *= (len(pieces) / (1.03 * blocks)) ** (1 / rank)
    cells = [_cap(piece, terrain, size_m) for piece in best[1]]
    return [cell for cell in cells if volume_m3(cell.planes) > CRUMB * size_m**3], float(best[2])


def _columns(
    pit: Pit, terrain: Heightfield, pitch_m: float, rng: np.random.Generator
) -> tuple[Array, Array, Array, Array, Array]:
    """Upright lines through a pit's rock: plan, floor, roof, the terrain's height and normal."""
    corners = boundary(pit.planes).vertices
    lines = (
        np.arange(low, high, pitch_m)
        for low, high in zip(corners.min(0)[:2], corners.max(0)[:2], strict=True)
    )
    plan = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2)
    plan = plan + pitch_m * rng.random(plan.shape)
    ground_m, normals = terrain.sample(plan)
    tilt = np.where(np.abs(pit.planes[:, 2]) < 1e-12, 1e-12, pit.planes[:, 2])
    crossings_m = (pit.planes[:, 3] - plan @ pit.planes[:, :2].T) / tilt
    floor_m = crossings_m[:, tilt < 0].max(axis=1)
    roof_m = np.minimum(crossings_m[:, tilt > 0].min(axis=1), ground_m)
    rock = roof_m > floor_m
    return plan[rock], floor_m[rock], roof_m[rock], ground_m[rock], normals[rock]


def _sample(pit: Pit, terrain: Heightfield, pitch_m: float, rng: np.random.Generator) -> _Rock:
    plan, floor_m, roof_m, ground_m, normals = _columns(pit, terrain, pitch_m / 2, rng)
    rise_m = 4 * pitch_m
    first_m = floor_m + rise_m * rng.random(len(plan))
    counts = np.ceil((roof_m - first_m) / rise_m).clip(0).astype(int)
    line = np.repeat(np.arange(len(plan)), counts)
    heights_m = first_m[line] + rise_m * (np.arange(len(line)) - np.searchsorted(line, line))
    top = np.c_[plan, ground_m, normals / normals[:, 2:]][roof_m == ground_m]
    return _Rock(list(pit.planes), list(pit.joint_materials), np.c_[plan[line], heights_m], top)


def _lay_out(joints: JointSet, scale: float, cloud: Array, rng: np.random.Generator) -> _Family:
    low_m, high_m = scale * np.array(joints.spacing_m)
    along_m = cloud @ joints.normal
    count = math.ceil(np.ptp(along_m) / low_m) + 2
    offsets_m = along_m.min() + np.cumsum(rng.uniform(low_m, high_m, count)) - low_m * rng.random()
    middle = cloud.mean(axis=0)
    points = middle + (offsets_m - middle @ joints.normal)[:, None] * joints.normal
    tilts = rng.normal(0, joints.scatter_rad, (count, 3))
    normals = joints.normal + np.cross(tilts, joints.normal)
    planes = np.array(list(map(plane_through, points, normals)))
    return _Family(planes, joints.material, LEAST_THICKNESS * (low_m + high_m) / 2)


def _divide(rock: _Rock, families: Sequence[_Family], least: float) -> Iterator[_Rock]:
    if not families or len(rock.inside) < 2 * least:
        yield rock
        return
    planes, material, thinnest_m = families[0]
    middle = rock.inside.mean(axis=0)
    apart_m = np.abs(planes[:, :3] @ middle - planes[:, 3])
    for p in np.argsort(apart_m)[:3]:
        heights_m = rock.inside @ planes[p, :3] - planes[p, 3]
        under = heights_m < 0
        if (
            least <= under.sum() <= len(under) - least
            and min(-heights_m.min(), heights_m.max()) > thinnest_m
        ):
            top_under = rock.top[:, :3] @ planes[p, :3] < planes[p, 3]
            for sign, inside, top in ((1, under, top_under), (-1, ~under, ~top_under)):
                half = _Rock(
                    [*rock.planes, sign * planes[p]],
                    [*rock.materials, material],
                    rock.inside[inside],
                    rock.top[top],
                )
                yield from _divide(half, families, least)
            return
    yield from _divide(rock, families[1:], least)


def _cap(rock: _Rock, terrain: Heightfield, size_m: float) -> Cell:
    """Close a piece with the planes that best stand for the terrain over it."""
    planes = np.array([*rock.planes, *_roof(rock.top, splits=2)])
    # Where a plane runs on past its patch of terrain, it may leave a spike of rock in the air.
    for _ in range(4):
        solid = boundary(planes)
        if len(solid.planes) < 4:
            break
        ground_m, normals = terrain.sample(solid.vertices)
        aloft_m = np.nan_to_num((solid.vertices[:, 2] - ground_m) * normals[:, 2])
        v = int(aloft_m.argmax())
        if aloft_m[v] < 0.3 * size_m:
            break
        middle = rock.inside.mean(axis=0)
        spike = solid.vertices[v] - middle
        rock_points = np.concatenate([rock.inside, rock.top[:, :3]])
        cut = plane_through(rock_points[(rock_points @ spike).argmax()], spike)
        if cut[:3] @ solid.vertices[v] - cut[3] < 0.1 * size_m:
            break
        planes = np.vstack([planes, cut])
    materials = np.array([*rock.materials, *[LATER] * (len(planes) - len(rock.materials))])
    kept = boundary(planes).planes
    return Cell(planes[kept], materials[kept])


def _roof(top: Array, splits: int) -> list[Array]:
    """One plane through a patch of terrain, keeping the volume under it; more over a crest."""
    if len(top) == 0:
        return []
    directions = top[:, 3:] / np.linalg.norm(top[:, 3:], axis=1, keepdims=True)
    spread = directions - directions.mean(axis=0)
    variances, axes = np.linalg.eigh(spread.T @ spread / len(top))
    if splits and variances[-1] > 0.005:
        lean = spread @ axes[:, -1]
        first = lean > (lean.min() + lean.max()) / 2
        halves = top[first], top[~first]
        planes = [_roof(half, 0)[0] for half in halves]
        crest = all(
            np.percentile(other[:, :3] @ plane[:3] - plane[3], 90) < 0
            for plane, other in zip(planes, halves[::-1], strict=True)
        )
        if crest:
            return [plane for half in halves for plane in _roof(half, splits - 1)]
    return [plane_through(top[:, :3].mean(axis=0), top[:, 3:].mean(axis=0))]

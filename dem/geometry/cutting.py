"""Cutting the rock in the pits into blocks.

Points scattered through the rock go down the cuts with it. They tell what a cut would leave on
either side, and one that would leave a sliver is not made: slivers are merged before they exist.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dem.geometry.dividing import Division, Family, Piece
from dem.geometry.ground import LIFT_M, Pit
from dem.geometry.heightfield import Heightfield
from dem.geometry.islands import SCRAPS, Islands, floor_and_lid_m, parting_plane
from dem.geometry.polygon import area_m2, clip, plane_through
from dem.geometry.polyhedron import Cell, boundary
from dem.geometry.roofs import capped, refit, split_over_hollows
from dem.geometry.screw import units
from dem.kernels.vec import Array
from dem.materials import LATER

SAMPLES_PER_BLOCK = 40
MANY_BLOCKS = 200_000  # from here memory is short, so the count is met more closely
LEAST_VOLUME = 0.3  # of the mean block's: no cut leaves less
CRUMB = 0.005  # of the mean block's volume: a whole pit with less rock stays empty
CHIP = 0.2  # of the mean block's volume
VOLUME_MISS = 0.005  # of the source: beyond it, even an extruded terrain's roofs are refitted
CLIFF = 0.1  # the cosine of a dip
GOLDEN = (5**0.5 - 1) / 2  # any run of its multiples spreads evenly over a whole turn


class SetSpacing(NamedTuple):
    normal: Array
    spacing_m: tuple[float, float]
    material: int
    scatter_rad: float = 0.0  # the standard deviation of each joint's tilt, either way
    # The scale that it takes on alone, before the sets after it in `turn` are coarsened at all.
    spare_scale: float = 1.0
    turn: int = 0


class FaultPlane(NamedTuple):
    plane: Array
    material: int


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
    islands: Islands,
    sets: Sequence[SetSpacing],
    faults: Sequence[FaultPlane],
    weld: int,
    blocks: int,
    finest_scale: float,
    seed: int,
    cut: int = 0,
) -> tuple[list[Cell], Array]:
    """About `blocks` blocks, and each set's factor on its spacing (at least `finest_scale`).

    Each `cut` of one seed lays the joints anew, and together they spread evenly over a spacing.
    `weld` is the material between the parts of a block that is not convex.
    """
    volume = source_volume_m3(pits, terrain)
    size_m = (volume / blocks) ** (1 / 3)
    pitch_m = (volume / max(blocks * SAMPLES_PER_BLOCK, 20_000)) ** (1 / 3)
    rng = np.random.default_rng(seed)
    cliffs = _cliffs(terrain, pits, pitch_m / 2, rng)
    rocks = [_sample(pit, terrain, cliffs, pitch_m, rng) for pit in pits]
    rocks = [
        rock._replace(
            **{key: (at := getattr(rock, key))[islands.kept(at)] for key in rock._fields[2:]}
        )
        for rock in rocks
    ]
    rocks = [rock for rock in rocks if len(rock.inside) * pitch_m**3 > CRUMB * size_m**3]
    cloud = np.concatenate([rock.inside for rock in rocks])
    ends = np.cumsum([len(rock.inside) for rock in rocks])[:-1]
    rocks = [
        rock._replace(inside=at) for rock, at in zip(rocks, np.split(cloud, ends), strict=True)
    ]
    least = LEAST_VOLUME * len(cloud) / blocks
    # Over an extruded section, a few planes can follow the terrain. Over a survey they cannot.
    rough = any(np.abs(rock.top[:, 3:5] @ terrain.axes[1]).max(initial=0) > 1e-9 for rock in rocks)

    def divisions(scales: Array) -> list[Division]:
        families = [Family(fault.plane[None], fault.material, 0.0) for fault in faults]
        for n, (joints, scale) in enumerate(zip(sets, scales, strict=True)):
            families.append(_lay_out(joints, scale, cloud, [seed, n], cut))
        return [Division(rock, families, least, rough) for rock in rocks]

    chosen, scales = _divided_into(blocks, divisions, sets, volume, finest_scale)
    pieces = (piece for division in chosen for piece in division.pieces())
    if len({n for rock in rocks for n in np.flatnonzero(np.bincount(islands.at(rock.inside)))}) > 1:
        pieces = (part for piece in pieces for part in _apart(piece, islands))
    outer: list[Piece] = []

    def inner() -> Iterator[Piece]:
        """Most pieces lie under others. They are closed as they come, and never held together."""
        for piece in pieces:
            if len(piece.top):
                outer.append(piece)
            else:
                yield piece

    closed = list(capped(inner(), terrain, size_m))
    count = len(closed) + len(outer)
    outer = split_over_hollows(
        outer, terrain, max(size_m, (volume / count) ** (1 / 3)), weld, count
    )
    closed += capped(outer, terrain, size_m)
    cells, volumes_m3 = [one[0] for one in closed], np.array([one[1] for one in closed])
    if rough or abs(volumes_m3.sum() / volume - 1) > VOLUME_MISS:
        for n, (cell, _, piece) in enumerate(closed):
            if piece and (refitted := refit(cell, piece, terrain, size_m, rng)) is not cell:
                cells[n], volumes_m3[n] = refitted, boundary(refitted.planes).volume_m3()
    kept = volumes_m3 > CRUMB * size_m**3
    if rough:
        # A light block has soft contacts in a runout, so a heavy one can drive it into the ground.
        exposed = np.array([bool(piece and len(piece.top)) for _, _, piece in closed])
        chips = np.flatnonzero(kept & exposed & (volumes_m3 < CHIP * volume / len(cells)))
        chips = chips[np.argsort(volumes_m3[chips])]
        spare_m3 = volumes_m3[kept].sum() - (1 - SCRAPS / 2) * volume
        kept[chips[np.cumsum(volumes_m3[chips]) < spare_m3]] = False
    return [cells[n] for n in np.flatnonzero(kept)], scales


def _divided_into(
    blocks: int,
    divisions: Callable[[Array], list[Division]],
    sets: Sequence[SetSpacing],
    volume_m3: float,
    finest_scale: float,
) -> tuple[list[Division], Array]:
    """Search for the sets' scales that give this many pieces."""
    normals = np.reshape([joints.normal / np.mean(joints.spacing_m) for joints in sets], (-1, 3))
    densities_per_m = np.linalg.svd(normals, compute_uv=False)
    densities_per_m = densities_per_m[densities_per_m > 0.05 * densities_per_m.max(initial=0)]
    rank = max(len(densities_per_m), 1)
    scale = (densities_per_m.prod() * volume_m3 ** (rank / 3) / blocks) ** (1 / rank)
    best: tuple[float, list[Division], float] = (math.inf, [], 1.0)
    # A few too many is better than too few, for a count that was chosen as enough.
    spare = 0.03 if blocks < MANY_BLOCKS else 0.01
    for _ in range(6):
        scale = max(scale, finest_scale)
        count = sum(map(len, tried := divisions(_shared_out(sets, scale))))
        miss = abs(count / blocks - (1 + spare))
        best = min(best, (miss, tried, scale), key=lambda one: one[0])
        del tried  # each holds a copy of all the points
        if miss < spare or not sets or (scale == finest_scale and count < blocks):
            break
        scale *= (count / ((1 + spare) * blocks)) ** (1 / rank)
    return best[1], _shared_out(sets, best[2])


def _shared_out(sets: Sequence[SetSpacing], scale: float) -> Array:
    """Scales that give about as many blocks as `scale` on every set would."""
    scales, left = np.ones(len(sets)), scale ** len(sets)
    for n in sorted(range(len(sets)), key=lambda n: sets[n].turn):
        scales[n] = min(max(left, 1.0), sets[n].spare_scale)
        left /= scales[n]
    return np.asarray(scales * left ** (1 / max(len(sets), 1)))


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
    floor_m, lid_m = floor_and_lid_m(pit.planes, plan)
    roof_m = np.minimum(lid_m, ground_m)
    rock = roof_m > floor_m + LIFT_M
    return plan[rock], floor_m[rock], roof_m[rock], ground_m[rock], normals[rock]


def _cliffs(
    terrain: Heightfield, pits: Sequence[Pit], pitch_m: float, rng: np.random.Generator
) -> Array:
    """Points of the faces that upright lines would miss, as the `top` of a Piece."""
    corners = np.concatenate([boundary(pit.planes).vertices for pit in pits])
    low, high = corners.min(axis=0), corners.max(axis=0)
    box, found = np.c_[np.r_[np.eye(3), -np.eye(3)], np.r_[high, -low]], [np.empty((0, 6))]
    for group in terrain.facets():
        normals = units(np.cross(group[:, 1] - group[:, 0], group[:, 2] - group[:, 0]))
        near = ((group.max(axis=1) > low) & (group.min(axis=1) < high)).all(axis=1)
        for f in np.flatnonzero(near & (normals[:, 2] < CLIFF)):
            part = clip(np.ascontiguousarray(group[f]), box)
            for triangle in (part[[0, k - 1, k]] for k in range(2, len(part))):
                count = int(area_m2(triangle) / pitch_m**2 + rng.random())
                points = rng.dirichlet(np.ones(3), count) @ triangle
                found.append(np.c_[points, np.tile(normals[f], (count, 1))])
    return np.concatenate(found)


def _sample(
    pit: Pit, terrain: Heightfield, cliffs: Array, pitch_m: float, rng: np.random.Generator
) -> Piece:
    plan, floor_m, roof_m, ground_m, normals = _columns(pit, terrain, pitch_m / 2, rng)
    rise_m = 4 * pitch_m
    first_m = floor_m + rise_m * rng.random(len(plan))
    counts = np.ceil((roof_m - first_m) / rise_m).clip(0).astype(int)
    line = np.repeat(np.arange(len(plan)), counts)
    heights_m = first_m[line] + rise_m * (np.arange(len(line)) - np.searchsorted(line, line))
    top = np.c_[plan, ground_m, normals / normals[:, 2:]][
        (roof_m == ground_m) & (normals[:, 2] >= CLIFF)
    ]
    top = np.r_[top, cliffs[(cliffs[:, :3] @ pit.planes[:, :3].T < pit.planes[:, 3]).all(axis=1)]]
    return Piece(pit.planes, np.asarray(pit.joint_materials), np.c_[plan[line], heights_m], top)


def _lay_out(joints: SetSpacing, scale: float, cloud: Array, seed: list[int], cut: int) -> Family:
    rng = np.random.default_rng([*seed, cut])
    phase = (np.random.default_rng(seed).random() + cut * GOLDEN) % 1
    low_m, high_m = scale * np.array(joints.spacing_m)
    along_m = cloud @ joints.normal
    count = math.ceil(np.ptp(along_m) / low_m) + 2
    offsets_m = along_m.min() + np.cumsum(rng.uniform(low_m, high_m, count)) - low_m * phase
    middle = cloud.mean(axis=0)
    points = middle + (offsets_m - middle @ joints.normal)[:, None] * joints.normal
    tilts = rng.normal(0, joints.scatter_rad, (count, 3))
    normals = joints.normal + np.cross(tilts, joints.normal)
    planes = np.array(list(map(plane_through, points, normals)))
    return Family(planes, joints.material, (low_m + high_m) / 2)


def _apart(rock: Piece, islands: Islands) -> Iterator[Piece]:
    """No block may bridge the air between two bodies of rock."""
    labels = islands.at(rock.inside)
    main = labels == np.bincount(labels).argmax()
    if not main.all():
        halves = rock.halves(parting_plane(rock.inside[main], rock.inside[~main]), LATER)
        if all(len(half.inside) for half in halves):
            yield from (part for half in halves for part in _apart(half, islands))
            return
    yield rock

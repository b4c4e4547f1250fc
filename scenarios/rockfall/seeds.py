"""Where each rock of a seeder starts, and how large and how turned it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from scipy.spatial.transform import Rotation

from dem.geometry.heightfield import Heightfield
from dem.ground_laws import rolling_arm_m
from dem.rockfall.flight import Rock
from scenarios.arrays import Array
from scenarios.build.outline import WIDEST_M, read_area
from scenarios.errors import SettingError
from scenarios.readers.settings import OutlineFile
from scenarios.rockfall.shapes import THINNEST, Shape, drawn_shape, read_shape
from scenarios.schema.rockfall import Seeder

DRAWN_SHAPES = 128
MOST_OFF_TERRAIN = 0.1  # of a seeder: a survey has small holes
LEVEL = 0.1  # a slope
VOLUMES_M3 = 1e-4, 1e4


@dataclass(frozen=True)
class Seeds:
    """One row a rock."""

    shapes: list[Shape]  # in turn
    plan_m: Array  # about the origin
    volume_m3: Array
    turns: Array  # quaternions w, x, y, z
    drop_m: float
    speed_m_s: float

    def rocks(self, rows: range, heights: Heightfield, density_kg_m3: float) -> Iterator[Rock]:
        """In the heightfield's own axes."""
        plan_m, sizes_m = self.plan_m[rows], np.cbrt(self.volume_m3[rows])
        shapes = [self.shapes[n % len(self.shapes)] for n in rows]
        frames = Rotation.from_quat(self.turns[rows], scalar_first=True).as_matrix()
        corners_m = [shape.corners * size_m for shape, size_m in zip(shapes, sizes_m, strict=True)]
        counts = np.array([len(corners) for corners in corners_m])
        arms_m = np.concatenate([c @ frame.T for c, frame in zip(corners_m, frames, strict=True)])
        under_m = heights.sample(np.repeat(plan_m, counts, axis=0) + arms_m[:, :2] @ heights.axes)[
            0
        ]
        ground_m, normals = heights.sample(plan_m)
        resting_m = np.fmax(
            np.fmax.reduceat(under_m - arms_m[:, 2], np.cumsum(counts) - counts), ground_m
        )
        positions_m = np.c_[plan_m @ heights.axes.T, resting_m + self.drop_m].tolist()
        ways = _downhill(heights, plan_m, ground_m, normals) if self.speed_m_s else normals[:, :2]
        downhill = ways @ heights.axes.T
        downhill *= self.speed_m_s / (np.linalg.norm(downhill, axis=1, keepdims=True) + 1e-12)
        for k, n in enumerate(rows):
            yield Rock(
                corners_m[k],
                tuple((shapes[k].inertia * sizes_m[k] ** 2).tolist()),
                sizes_m[k],
                sizes_m[k] * rolling_arm_m(1.0, shapes[k].area),
                density_kg_m3 * self.volume_m3[n],
                tuple(positions_m[k]),
                tuple(self.turns[n].tolist()),
                (downhill[k, 0], downhill[k, 1], 0.0),
                (0.0, 0.0, 0.0),
            )


def _downhill(heights: Heightfield, plan_m: Array, ground_m: Array, normals: Array) -> Array:
    """Where the ground is nearly level, towards the nearest that falls away."""
    ways, level = normals[:, :2].copy(), np.hypot(*normals[:, :2].T) < LEVEL
    angles = np.linspace(0, 2 * np.pi, 36, endpoint=False)
    ring = np.c_[np.cos(angles), np.sin(angles)]
    for radius_m in (1, 2, 4, 8, 16, 32, 64):
        round_m = heights.sample((plan_m[:, None] + radius_m * ring).reshape(-1, 2))[0]
        steep = (
            np.nan_to_num(ground_m[:, None] - round_m.reshape(len(plan_m), -1)) - LEVEL * radius_m
        )
        found = level & (steep.max(axis=1) > 0)
        ways[found], level = steep[found].clip(0) @ ring, level & ~found
    return ways


def place_of(key: str, seeder: Seeder, crs: str | None) -> shapely.Geometry:
    """A point, lines or an area."""
    if seeder.outline:
        place = read_area(f"{key}.outline", seeder.outline, crs)
    elif isinstance(line := seeder.line, Path | OutlineFile):
        from scenarios.readers.outline import read_lines

        source = OutlineFile.of(line)
        place = shapely.MultiLineString(read_lines(source.file, crs, source.layers, source.unit))
    else:
        assert line
        place = shapely.LineString(line) if len(set(line)) > 1 else shapely.Point(line[0])
    if np.ptp(shapely.get_coordinates(place), axis=0).max() > WIDEST_M:
        raise SettingError(key, f"it is over {WIDEST_M / 1000:g} km across. Check its points")
    return place


def draw_seeds(
    key: str,
    seeder: Seeder,
    place: shapely.Geometry,
    heights: Heightfield,
    rng: np.random.Generator,
) -> Seeds:
    """`place` is about the heightfield's origin."""
    count = seeder.rocks
    tried_m = _points_on(place, max(2 * count, 1000), rng)
    on_terrain = np.isfinite(heights.sample(tried_m)[0])
    if (off := 1 - on_terrain.mean()) > MOST_OFF_TERRAIN:
        raise off_terrain(key, off)
    if seeder.axes and min(seeder.axes) < THINNEST * max(seeder.axes):
        raise SettingError(
            f"{key}.axes", f"a rock is at most {1 / THINNEST:g} times as long as thick"
        )
    shapes = [read_shape(source) for source in seeder.shape]
    shapes = shapes or [drawn_shape(seeder.axes, rng) for _ in range(min(count, DRAWN_SHAPES))]
    if seeder.volume_m3:
        volume_m3 = np.exp(
            rng.uniform(np.log(seeder.volume_m3[0]), np.log(seeder.volume_m3[1]), count)
        )
    elif not seeder.shape:
        raise SettingError(f"{key}.volume_m3", "it is missing. Give one size, or [least, greatest]")
    else:
        volume_m3 = np.resize([shape.volume_m3 for shape in shapes], count)
        if odd := [one for one in volume_m3[: len(shapes)] if np.clip(one, *VOLUMES_M3) != one]:
            raise SettingError(
                f"{key}.shape", f"a rock of {odd[0]:.3g} m3? Give its unit, or volume_m3"
            )
    turns = rng.normal(size=(count, 4))
    return Seeds(
        shapes,
        tried_m[on_terrain][:count],
        volume_m3,
        turns / np.linalg.norm(turns, axis=1, keepdims=True),
        seeder.drop_m,
        seeder.speed_m_s,
    )


def off_terrain(key: str, share: float) -> SettingError:
    mend = "Its points are [east, north], in the terrain's coordinates"
    return SettingError(key, f"{share:.0%} of it lies off the terrain. {mend}")


def _points_on(place: shapely.Geometry, count: int, rng: np.random.Generator) -> Array:
    """Evenly at random."""
    if place.area > 0:
        pieces = shapely.get_parts(shapely.constrained_delaunay_triangles(place))
        corners, sizes = (
            shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3],
            shapely.area(pieces),
        )
    elif place.length > 0:
        lines = [shapely.get_coordinates(part) for part in shapely.get_parts(place)]
        corners = np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in lines])
        sizes = np.linalg.norm(corners[:, 1] - corners[:, 0], axis=1)
    else:
        corners, sizes = shapely.get_coordinates(place)[None], np.ones(1)
    chosen = corners[rng.choice(len(sizes), count, p=sizes / sizes.sum())]
    return np.asarray(
        np.einsum("nk,nki->ni", rng.dirichlet(np.ones(chosen.shape[1]), count), chosen)
    )

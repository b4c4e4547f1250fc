"""Where the blocks of a runout pass, and how hard: gathered as the solver runs, not from frames."""

import numpy as np
import shapely

from dem.geometry.scatter import points_inside
from dem.geometry.turns import placed_vertices
from dem.ground_laws import BALL_RADIUS
from dem.kernels.flags import kernel
from dem.kernels.vec import norm, row, set_row, sub
from dem.measures import pose
from dem.solver import Solver
from dem.state import POSITION, PRESENT, SIZE, SPIN, VELOCITY, kinetic_of_j
from scenarios.arrays import Array
from scenarios.build.terrain import Raster
from scenarios.results.runs import Impact
from scenarios.schema.geometry import Asset

STRIDE = 0.25  # of its size: a block leaves a mark whenever it has gone this far
LEAST_STEPS = 10  # between two looks, in which no block goes half its size
ROLLING_STEPS = 50  # the same, where nothing is mapped and only the rolling share is wanted
MARKS_PER_BATCH = 20_000
POINTS_PER_BATCH = 200_000
LAYERS = ("energy_j", "speed_m_s", "height_m")


def plan_of(asset: Asset) -> shapely.Geometry:
    return shapely.LineString(asset.line) if asset.line else shapely.Polygon(asset.outline)


def touching(shape: shapely.Geometry, x_m: Array, y_m: Array, radius_m: Array) -> Array:
    """The numbers of the circles that meet a shape."""
    west, south, east, north = shape.bounds
    off_m = np.maximum(np.maximum(west - x_m, x_m - east), np.maximum(south - y_m, y_m - north))
    near = np.flatnonzero(off_m <= radius_m)
    if len(near) > MARKS_PER_BATCH:  # a slanting road's box holds most of the map
        near = near[
            shapely.contains_xy(shape.buffer(1.1 * radius_m[near].max()), x_m[near], y_m[near])
        ]
    return near[shapely.dwithin(shape, shapely.points(x_m[near], y_m[near]), radius_m[near])]


@kernel
def _leave_marks(
    motion: Array,
    traits: Array,
    time_s: float,
    every_block: bool,
    marked_at: Array,
    peaks: Array,
    path_m: Array,
    marks: Array,
) -> int:
    """Mark the blocks that have gone far enough, and count the marks. Without rows, keep none.

    A mark is its block, the time, the place, and the block's most energy and speed on the way.
    """
    count = 0
    for i in range(len(marked_at)):
        place, size_m = row(motion, i, POSITION), traits[i, SIZE]
        gone_m, speed_m_s = norm(sub(place, row(marked_at, i, 0))), norm(row(motion, i, VELOCITY))
        due = traits[i, PRESENT] > 0 if every_block else gone_m > STRIDE * size_m
        if due:
            set_row(marked_at, i, 0, place)
            path_m[0] += gone_m * size_m**3
            path_m[1] += gone_m * size_m**3 * (norm(row(motion, i, SPIN)) * size_m > speed_m_s)
        if len(marks):
            peaks[0, i] = max(peaks[0, i], kinetic_of_j(motion, traits, i))
            peaks[1, i] = max(peaks[1, i], speed_m_s)
            if due:
                set_row(marks, count, 2, place)
                marks[count, 0], marks[count, 1] = i, time_s
                marks[count, 5], marks[count, 6] = peaks[0, i], peaks[1, i]
                peaks[0, i] = peaks[1, i] = 0.0
                count += 1
    return count


class Tracks:
    """Call it after every search."""

    CHECKPOINTED = (
        *("_marked_at", "_peaks", "_marks", "_waiting", "_next_step", "_path_m", "_layers"),
        *("_hits", "_worst"),
    )

    def __init__(
        self, assets: tuple[Asset, ...], solver: Solver, origin: Array, raster: Raster | None
    ) -> None:
        self._solver, self._origin, self._raster = solver, origin, raster
        count, self._size_m = solver.model.blocks, solver.model.size_m
        self._marked_at, self._peaks = solver.position_m.copy(), np.zeros((2, count))
        self._waiting = self._next_step = 0
        self._path_m = np.zeros(2)  # times volume: in all, and while rolling
        self._layers = np.full((len(LAYERS), *raster.z_m.shape), -1, np.float32) if raster else None
        self._assets = {asset.name: plan_of(asset) for asset in assets}
        self._mapping = bool(raster or self._assets)
        self._marks = np.zeros(((MARKS_PER_BATCH + count) * self._mapping, 7))
        self._hits = np.zeros((len(self._assets), count), bool)
        self._worst = np.tile([np.inf, 0.0, 0.0, 0.0], (len(self._assets), 1))  # arrival, LAYERS

    def __call__(self, every_block: bool = False) -> None:
        solver = self._solver
        if not every_block and solver.steps < self._next_step:
            return
        self._next_step = solver.steps + (LEAST_STEPS if self._mapping else ROLLING_STEPS)
        tables = self._marked_at, self._peaks, self._path_m, self._marks[self._waiting :]
        blocks = solver.blocks
        count = _leave_marks(blocks.motion, blocks.traits, solver.time_s, every_block, *tables)
        self._waiting += count
        if self._waiting > (0 if every_block else MARKS_PER_BATCH):
            for first in range(0, self._waiting, 2 * MARKS_PER_BATCH):
                self._enter(self._marks[first : min(first + 2 * MARKS_PER_BATCH, self._waiting)].T)
            self._waiting = 0

    def _enter(self, marks: Array) -> None:
        blocks = marks[0].astype(int)
        x_m, y_m, z_m = (marks[2 + k] + self._origin[k] for k in range(3))
        radius_m = BALL_RADIUS * self._size_m[blocks]
        values = np.stack([marks[5], marks[6], np.zeros_like(z_m)])
        if (raster := self._raster) and self._layers is not None:
            cells, on_map = raster.cells(x_m, y_m)
            values[2] = np.fmax(z_m - raster.z_m.ravel()[cells], 0) * on_map
            reach = np.ceil(float(radius_m.max()) / raster.cell_m).astype(int)
            single = values.astype(np.float32)
            for i, j in np.ndindex(*(2 * reach + 1)):
                east_m, north_m = (np.array([i, j]) - reach) * raster.cell_m
                under = np.flatnonzero(radius_m >= np.hypot(east_m, north_m))
                cells, on_map = raster.cells(x_m[under] + east_m, y_m[under] + north_m)
                cells, under = cells[on_map], under[on_map]
                for layer, value in zip(self._layers, single, strict=True):
                    np.maximum.at(layer.ravel(), cells, value[under])
        for n, shape in enumerate(self._assets.values()):
            if len(hit := touching(shape, x_m, y_m, radius_m)):
                self._hits[n, blocks[hit]] = True
                self._worst[n, 0] = min(self._worst[n, 0], marks[1, hit].min())
                self._worst[n, 1:] = np.maximum(self._worst[n, 1:], values[:, hit].max(axis=1))

    def results(self) -> tuple[list[Impact], float, dict[str, Array]]:
        """What reached each asset, the share of the travel that was rolling, and the maps."""
        self(every_block=True)
        impacts = [
            Impact(
                name=name,
                arrival_s=arrival_s if hits.any() else None,
                volume_m3=self._solver.model.solids.volume_m3 @ hits,
                energy_kj=energy_j / 1e3,
                speed_m_s=speed_m_s,
                height_m=height_m,
            )
            for name, hits, (arrival_s, energy_j, speed_m_s, height_m) in zip(
                self._assets, self._hits, self._worst.tolist(), strict=True
            )
        ]
        maps = {}
        if self._raster and self._layers is not None:
            deposit_m = self._deposit_m(self._raster)
            layers = dict(zip(LAYERS, self._layers.clip(0), strict=True))
            layers |= {"reached": (self._layers[0] >= 0) | (deposit_m > 0), "deposit_m": deposit_m}
            maps = self._raster.arrays() | {f"map/{name}": one for name, one in layers.items()}
        return impacts, self._path_m[1] / max(self._path_m[0], 1e-30), maps

    def _deposit_m(self, raster: Raster) -> Array:
        """The thickness of solid rock, by scattering each block's volume over points inside it."""
        model, poses = self._solver.model, pose(self._solver)
        poses[:, :3] += self._origin
        counts = np.clip(30 * model.size_m**2 / raster.cell_m.prod(), 30, 1e4).astype(int)
        blocks, deposit_m3 = np.flatnonzero(self._solver.present), np.zeros(raster.z_m.shape)
        batch_of = counts[blocks].cumsum() // POINTS_PER_BATCH
        for batch in np.split(blocks, np.flatnonzero(np.diff(batch_of)) + 1):
            owners = np.repeat(batch, counts[batch]).astype(np.int32)
            places = placed_vertices(points_inside(model.shapes, owners), owners, poses)
            shares_m3 = model.solids.volume_m3[owners] / counts[owners]
            np.add.at(deposit_m3.ravel(), raster.cells(*places.T[:2])[0], shares_m3)
        return np.asarray(deposit_m3 / raster.cell_m.prod(), np.float32)

"""Where the blocks of a runout pass, and how hard: gathered as the solver runs, not from frames."""

from typing import Any

import numpy as np
import shapely

from dem.loads.water import centred_planes
from dem.solver import Solver
from dem.state import SPIN
from scenarios.build.terrain import Array, Raster
from scenarios.schema.scenario import Scenario

STRIDE = 0.25  # of its size: a block leaves a mark whenever it has gone this far
FOOTPRINT = 0.62  # of its size: the radius of a ball of its volume
LEAST_STEPS = 10  # between two looks, in which no block goes half its size
MARKS_PER_BATCH = 20_000
LAYERS = ("energy_j", "speed_m_s", "height_m")


class Tracks:
    """Call it after every search."""

    def __init__(
        self, scenario: Scenario, solver: Solver, origin: Array, raster: Raster | None
    ) -> None:
        self._solver, self._origin, self._raster = solver, origin, raster
        self._size_m, count = solver.model.size_m, solver.model.blocks
        self._marked_at, self._peaks = solver.position_m.copy(), np.zeros((2, count))
        self._marks: list[Array] = []
        self._waiting = self._next_step = 0
        self._path_m = np.zeros(2)  # times volume: in all, and while rolling
        self._layers = np.full((len(LAYERS), *raster.z_m.shape), -1, np.float32) if raster else None
        self._assets = {
            asset.name: shapely.LineString(asset.line)
            if asset.line
            else shapely.Polygon(asset.outline)
            for asset in scenario.asset
        }
        self._hits = np.zeros((len(self._assets), count), bool)
        self._worst = np.tile(
            [np.inf, 0.0, 0.0, 0.0], (len(self._assets), 1)
        )  # arrival, then LAYERS

    def __call__(self, every_block: bool = False) -> None:
        solver = self._solver
        if not every_block and solver.steps < self._next_step:
            return
        self._next_step = solver.steps + LEAST_STEPS
        speed = np.sqrt(np.einsum("ij,ij->i", solver.velocity_m_s, solver.velocity_m_s))
        np.maximum(self._peaks, [solver.kinetic_j, speed], out=self._peaks)
        gone = solver.position_m - self._marked_at
        gone_m = np.sqrt(np.einsum("ij,ij->i", gone, gone))
        due = np.flatnonzero(solver.present if every_block else gone_m > STRIDE * self._size_m)
        self._marked_at[due] = solver.position_m[due]
        rolling = (
            np.linalg.norm(solver.read(solver.blocks.motion, SPIN, 3)[due], axis=1)
            * self._size_m[due]
            > speed[due]
        )
        swept = gone_m[due] * self._size_m[due] ** 3
        self._path_m += swept.sum(), swept @ rolling
        self._marks.append(
            np.c_[
                due, np.full(len(due), solver.time_s), self._marked_at[due], self._peaks[:, due].T
            ]
        )
        self._peaks[:, due], self._waiting = 0, self._waiting + len(due)
        if every_block or self._waiting > MARKS_PER_BATCH:
            self._enter(np.concatenate(self._marks))
            self._marks, self._waiting = [], 0

    def _enter(self, marks: Array) -> None:
        blocks, time_s, places = marks[:, 0].astype(int), marks[:, 1], marks[:, 2:5] + self._origin
        radius_m, height_m = FOOTPRINT * self._size_m[blocks], np.zeros(len(marks))
        if (raster := self._raster) and self._layers is not None:
            rows, columns, on_map = raster.cells(places)
            height_m = np.nan_to_num(places[:, 2] - raster.z_m[rows, columns]).clip(0) * on_map
            reach = np.ceil(radius_m.max(initial=0) / raster.cell_m).astype(int)
            values = np.array([marks[:, 5], marks[:, 6], height_m], np.float32)
            for i, j in np.ndindex(*(2 * reach + 1)):
                offset_m = (np.array([i, j]) - reach) * raster.cell_m
                under = np.flatnonzero(np.hypot(*offset_m) <= radius_m)
                rows, columns, on_map = raster.cells(places[under, :2] + offset_m)
                for layer, value in zip(self._layers, values, strict=True):
                    np.maximum.at(
                        layer.ravel(),
                        (rows * layer.shape[1] + columns)[on_map],
                        value[under[on_map]],
                    )
        points = shapely.points(places[:, :2]) if self._assets else None
        for n, shape in enumerate(self._assets.values()):
            if (hit := shapely.dwithin(shape, points, radius_m)).any():
                self._hits[n, blocks[hit]] = True
                self._worst[n, 0] = min(self._worst[n, 0], time_s[hit].min())
                self._worst[n, 1:] = np.maximum(
                    self._worst[n, 1:], np.c_[marks[:, 5:], height_m][hit].max(axis=0)
                )

    def results(self) -> tuple[dict[str, Any], dict[str, Array]]:
        self(every_block=True)
        assets = [
            {
                "name": name,
                "arrival_s": arrival_s if hits.any() else None,
                "volume_m3": float(self._solver.model.solids.volume_m3 @ hits),
                "energy_kj": energy_j / 1e3,
                "speed_m_s": speed_m_s,
                "height_m": height_m,
            }
            for name, hits, (arrival_s, energy_j, speed_m_s, height_m) in zip(
                self._assets, self._hits, self._worst.tolist(), strict=True
            )
        ]
        summary = {
            "assets": assets,
            "rolling_share": float(self._path_m[1] / max(self._path_m[0], 1e-30)),
        }
        if self._raster is None or self._layers is None:
            return summary, {}
        deposit_m = self._deposit_m(self._raster)
        layers = dict(zip(LAYERS, self._layers.clip(0), strict=True))
        layers |= {"reached": (self._layers[0] >= 0) | (deposit_m > 0), "deposit_m": deposit_m}
        return summary, self._raster.arrays() | {
            f"map/{name}": layer for name, layer in layers.items()
        }

    def _deposit_m(self, raster: Raster) -> Array:
        """The thickness of solid rock, by scattering each block's volume over points inside it."""
        solver, rng = self._solver, np.random.default_rng(0)
        model, deposit_m = solver.model, np.zeros(raster.z_m.shape)
        for i in np.flatnonzero(solver.present).tolist():
            planes, radius_m = centred_planes(model, i), model.solids.radius_m[i]
            wanted = np.clip(30 * self._size_m[i] ** 2 / raster.cell_m.prod(), 30, 1e4)
            tries = rng.uniform(
                -radius_m,
                radius_m,
                (int(min(wanted * (2 * radius_m / self._size_m[i]) ** 3, 1e6)), 3),
            )
            inside = np.vstack(
                [tries[(tries @ planes[:, :3].T < planes[:, 3]).all(axis=1)], np.zeros(3)]
            )
            places = (
                inside @ model.solids.axes[i] @ solver.rotation[i].T
                + solver.position_m[i]
                + self._origin
            )
            np.add.at(deposit_m, raster.cells(places)[:2], model.solids.volume_m3[i] / len(inside))
        return np.asarray(deposit_m / raster.cell_m.prod(), np.float32)

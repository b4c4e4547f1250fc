"""The ground of a benched cut that exists only as a design."""

import numpy as np

from scenarios.readers.crs import Bounds
from scenarios.readers.settings import BenchedCut
from scenarios.readers.terrain.grid import Grid, crop

CELLS_PER_BENCH = 20
MAX_AUTO_ACROSS = 2000


def grid_cut(cut: BenchedCut, bounds: Bounds | None, cell_m: float | None) -> Grid:
    face_m = cut.bench_height_m / np.tan(np.radians(cut.face_dip_deg))  # in plan
    pitch_m = face_m + cut.berm_width_m
    reach_m = cut.benches * pitch_m + (cut.margin_m or 3 * cut.benches * cut.bench_height_m)
    cell_m = cell_m or max(cut.bench_height_m / CELLS_PER_BENCH, 2 * reach_m / MAX_AUTO_ACROSS)
    half = int(np.ceil(reach_m / cell_m))
    offsets_m = np.arange(-half, half + 1) * cell_m
    x_m, y_m = cut.toe[0] + offsets_m, cut.toe[1] + offsets_m
    columns, rows = crop("the benched cut", x_m, y_m, bounds)

    azimuth = np.radians(cut.dip_direction_deg)
    behind_m = -offsets_m[columns] * np.sin(azimuth) - offsets_m[rows, None] * np.cos(azimuth)
    bench = np.floor(behind_m / pitch_m).clip(0, cut.benches - 1)
    climbed = bench + ((behind_m - bench * pitch_m) / face_m).clip(0, 1)
    return Grid(x_m[columns], y_m[rows], cut.toe[2] + climbed * cut.bench_height_m)

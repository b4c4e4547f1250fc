"""Time and peak memory of loading a 25-million-cell raster and a 10-million-point cloud.

Run: python benchmarks/load_terrain.py. It writes about 1 GB to a temporary folder, and exits with 1
if a load takes over 60 s or 4 GB.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import laspy
import numpy as np
import psutil
import rasterio
from rasterio.transform import Affine

from scenarios.readers.settings import TerrainFile
from scenarios.readers.terrain import read_terrain

X0_M, Y0_M, SIDE_M = 494_000.0, 5_420_000.0, 1000.0
CELLS_ACROSS, POINTS = 5000, 10_000_000
LIMIT_S, LIMIT_GB = 60, 4
FILES = ("raster.tif", "raster.asc", "cloud.laz", "cloud.xyz")
T = TypeVar("T")


def ground_m(x_m: np.ndarray, y_m: np.ndarray) -> np.ndarray:
    return 500 + 0.6 * (x_m - X0_M) + 20 * np.sin((y_m - Y0_M) / 40)


def write_files(folder: Path) -> None:
    cell_m = SIDE_M / CELLS_ACROSS
    centres_m = (np.arange(CELLS_ACROSS) + 0.5) * cell_m
    z_m = ground_m(X0_M + centres_m, Y0_M + centres_m[::-1, None]).astype(np.float32)
    transform = Affine(cell_m, 0, X0_M, 0, -cell_m, Y0_M + SIDE_M)
    for name, options in (
        ("raster.tif", {"driver": "GTiff", "compress": "deflate"}),
        ("raster.asc", {"driver": "AAIGrid", "decimal_precision": 3}),
    ):
        size = {"width": CELLS_ACROSS, "height": CELLS_ACROSS, "count": 1, "dtype": "float32"}
        with rasterio.open(folder / name, "w", transform=transform, **size, **options) as raster:
            raster.write(z_m, 1)

    x_m, y_m = np.random.default_rng(0).uniform(0, SIDE_M, (2, POINTS)) + np.array([[X0_M], [Y0_M]])
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.offsets, header.scales = [X0_M, Y0_M, 0], [0.001] * 3
    cloud = laspy.LasData(header)
    cloud.x, cloud.y, cloud.z = x_m, y_m, ground_m(x_m, y_m)
    cloud.classification[:] = 2
    cloud.write(folder / "cloud.laz")
    np.savetxt(folder / "cloud.xyz", cloud.xyz, "%.3f")


def load(path: Path) -> tuple[float, float, int, float]:
    """Wall seconds, CPU seconds, nodes, and the RMS error in metres against the true ground."""
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    grid = read_terrain(TerrainFile(file=path))
    wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
    error_m = grid.z_m[::7, ::7] - ground_m(grid.x_m[::7], grid.y_m[::7, None])
    return wall_s, cpu_s, grid.z_m.size, float(np.sqrt(np.nanmean(error_m**2)))


def in_new_process(work: Callable[[Path], T], path: Path) -> tuple[T, float]:
    """The result, and the peak resident gigabytes, sampled every 20 ms."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        job, peak = pool.submit(work, path), 0
        children = psutil.Process().children(recursive=True)
        while not job.done():
            peak = max(peak, *(child.memory_info().rss for child in children))
            time.sleep(0.02)
        return job.result(), peak / 1e9


def main() -> int:
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        print("file        wall s   CPU s  peak GB       nodes  RMS error m")
        for name in FILES:
            (wall_s, cpu_s, nodes, error_m), peak_gb = in_new_process(load, Path(folder) / name)
            print(f"{name:10}{wall_s:8.1f}{cpu_s:8.1f}{peak_gb:9.2f}{nodes:12,}{error_m:13.4f}")
            passed &= wall_s < LIMIT_S and peak_gb < LIMIT_GB
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())

"""GeoTIFF and ESRI ASCII grids."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning
from rasterio.windows import Window

from scenarios.errors import InputError
from scenarios.readers.crs import Bounds, Frame, refuse_untagged_degrees, resolve_frame
from scenarios.readers.files import reading, require_file
from scenarios.readers.settings import TerrainFile
from scenarios.readers.terrain.grid import Grid, blank_nodata, crop
from scenarios.readers.units import METRES, SYMBOLS

MAX_CELLS_READ = 1_000_000_000
MAX_TEXT_MB = 1000
STRIP_CELLS = 4_000_000


def read_raster(
    path: Path, source: TerrainFile, bounds: Bounds | None, cell_m: float | None, is_text: bool
) -> Grid:
    if source.y_up:
        raise InputError(f"{path}: y_up is for meshes and points, not rasters. Remove it")
    with opened(path, is_text) as raster:
        if is_text:
            _require_numbers(path, raster.width * raster.height)
        return _read(path, raster, source, bounds, cell_m)


@contextmanager
def opened(path: Path, is_text: bool) -> Iterator[Any]:
    require_file(path, MAX_TEXT_MB if is_text else None)
    # GDAL would otherwise round a text grid to float32, or to whole numbers.
    options = {"driver": "AAIGrid", "DATATYPE": "Float64"} if is_text else {"driver": "GTiff"}
    with reading(path, "a raster"), warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        with rasterio.open(path, **options) as raster:
            _require_heights(path, raster)
            yield raster


def _require_heights(path: Path, raster: Any) -> None:
    bands = [band for band in raster.colorinterp if band.name != "alpha"]
    if len(bands) != 1 or (raster.dtypes[0] == "uint8" and raster.scales[0] == 1):
        raise InputError(
            f"{path}: with {raster.count} band(s) of {raster.dtypes[0]} it is a picture. Use the "
            "elevation model, with one band of heights"
        )
    if raster.transform.is_identity:
        raise InputError(f"{path}: it has no cell size or position. Export it as a GeoTIFF")
    if raster.transform.b or raster.transform.d or raster.transform.a < 0:
        raise InputError(f"{path}: its grid is rotated. Make it north-up with gdalwarp or QGIS")


def _require_numbers(path: Path, cells: int) -> None:
    """GDAL reads a stray word as height 0, and shifts every later cell if one is added or lost."""
    count = 0
    with path.open("rb") as stream:
        for number, line in enumerate(stream, 1):
            if count == 0 and line.lstrip()[:1].isalpha() and not line.lower().startswith(b"nan"):
                continue
            count += len(line.split())
            rest = line.lower().replace(b"nan", b"").translate(None, b"0123456789+-.,e \t\r\n\x1a")
            if rest:
                raise InputError(
                    f"{path}, line {number}: {rest[:20]!r} is not part of a height. Replace it "
                    "with the NODATA_value"
                )
    if count != cells:
        raise InputError(
            f"{path}: it holds {count:,} heights, but ncols times nrows is {cells:,}. "
            "Export it again"
        )


def raster_frame(path: Path, raster: Any, source: TerrainFile) -> Frame:
    band_unit = (raster.units[0] or "").lower()
    band_unit = "us_ft" if "survey" in band_unit else SYMBOLS.get(band_unit, band_unit)
    if source.z_unit is None and band_unit in METRES:
        source = source.model_copy(update={"z_unit": band_unit})
    return resolve_frame(path, source, raster.crs and raster.crs.to_wkt(), _extent(raster))


def _extent(raster: Any) -> Bounds:
    left, bottom, right, top = raster.bounds
    return left, min(bottom, top), right, max(bottom, top)


def _read(
    path: Path, raster: Any, source: TerrainFile, bounds: Bounds | None, cell_m: float | None
) -> Grid:
    frame, extent = raster_frame(path, raster, source), _extent(raster)
    dx_m, dy_m = abs(raster.transform.a) * frame.plan_m, abs(raster.transform.e) * frame.plan_m
    # Whole cells are merged, so that a coarser grid is a plain average of the survey.
    kx, ky = (max(1, round((cell_m or 0) / step_m)) for step_m in (dx_m, dy_m))
    x_m = extent[0] * frame.plan_m + (np.arange(raster.width // kx) + 0.5) * kx * dx_m
    y_m = extent[1] * frame.plan_m + (np.arange(raster.height // ky) + 0.5) * ky * dy_m
    if max(raster.res) < 0.01:  # before cropping, whose message would hide this cause
        sample = raster.read(1, out_shape=(32, 32), masked=True).compressed()
        refuse_untagged_degrees(path, extent, np.ptp(np.nan_to_num(sample)) if sample.size else 0)
    columns, rows = crop(path, x_m, y_m, bounds)
    x_m, y_m = x_m[columns], y_m[rows]
    if (cells := len(x_m) * kx * len(y_m) * ky) > MAX_CELLS_READ:
        raise InputError(
            f"{path}: {cells:,} cells to average are over the limit of {MAX_CELLS_READ:,}. "
            "Resample it with gdalwarp or QGIS"
        )

    z_m, blanked = np.empty((len(y_m), len(x_m))), 0
    north_up = raster.transform.e < 0
    strip = max(1, STRIP_CELLS // (len(x_m) * kx * ky))
    for row in reversed(range(0, len(y_m), strip)):  # most files are stored from the north
        height = min(strip, len(y_m) - row) * ky
        first = (rows.start + row) * ky
        first = raster.height - first - height if north_up else first
        window = Window(columns.start * kx, first, len(x_m) * kx, height)
        z = raster.read(1, window=window, masked=True, out_dtype="float64").filled(np.nan)
        blanked += blank_nodata(path, z, source.nodata)
        z_m[row : row + strip] = _average(z[::-1] if north_up else z, kx, ky)
    z_m *= raster.scales[0] * frame.height_m
    z_m += raster.offsets[0] * frame.height_m

    notes = list(frame.notes)
    if blanked:
        notes.append(f"{blanked:,} cells hold a no-data value that the file does not declare")
    if kx * ky > 1:
        notes.append(f"cells of {dx_m:.3g} m were averaged to {kx * dx_m:.3g} m")
    return Grid(x_m, y_m, z_m, frame.crs, tuple(notes))


def _average(z: np.ndarray, kx: int, ky: int) -> np.ndarray:
    """A cell counts only with its opposite in the block, or gaps would tilt a steep mean."""
    if kx * ky == 1:
        return z
    blocks = z.reshape(z.shape[0] // ky, ky, z.shape[1] // kx, kx)
    pairs = (blocks + blocks[:, ::-1, :, ::-1]) / 2
    with np.errstate(invalid="ignore"):
        return np.nansum(pairs, axis=(1, 3)) / np.isfinite(pairs).sum(axis=(1, 3))

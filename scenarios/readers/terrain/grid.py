"""Heights on a regular grid, the one form that every surface is read into."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenarios.errors import InputError
from scenarios.readers.crs import Bounds

MAX_NODES = 50_000_000
_NODATA = (-999.0, -9999.0, -32767.0, -32768.0, -99999.0, 32767.0, 65535.0, 99999.0)
_ZERO_GAP = 100.0  # no survey has ground at exactly 0 and none from there up to this height


@dataclass(frozen=True)
class Grid:
    """Evenly spaced nodes in the site's own coordinates. The two spacings may differ."""

    x_m: np.ndarray  # (nx,) ascending
    y_m: np.ndarray  # (ny,) ascending
    z_m: np.ndarray  # (ny, nx) float64, NaN for no data
    crs: str | None = None
    notes: tuple[str, ...] = ()


def crop(name: Path | str, x_m: np.ndarray, y_m: np.ndarray, bounds: Bounds | None) -> list[slice]:
    """The fewest nodes in x and in y that span the bounds, as far as there are any."""
    west, south, east, north = bounds or (-np.inf, -np.inf, np.inf, np.inf)
    if min(len(x_m), len(y_m)) < 2:
        raise InputError(f"{name}: it is under two cells wide. Use a wider survey or finer cells")
    if west >= x_m[-1] or east <= x_m[0] or south >= y_m[-1] or north <= y_m[0]:
        raise InputError(
            f"{name}: it covers x {x_m[0]:.0f} to {x_m[-1]:.0f}, y {y_m[0]:.0f} to {y_m[-1]:.0f}, "
            f"but the model needs x {west:.0f} to {east:.0f}, y {south:.0f} to {north:.0f}. "
            "Check that both use the same coordinates, in metres with x east"
        )
    spans = [
        slice(
            max(0, int(np.searchsorted(nodes, low, "right")) - 1),
            min(len(nodes), int(np.searchsorted(nodes, high)) + 1),
        )
        for nodes, low, high in ((x_m, west, east), (y_m, south, north))
    ]
    if (count := len(x_m[spans[0]]) * len(y_m[spans[1]])) > MAX_NODES:
        raise InputError(
            f"{name}: {count:,} cells are over the limit of {MAX_NODES:,}. Crop it or use "
            "coarser cells"
        )
    return spans


def blank_nodata(path: Path, z: np.ndarray, nodata: float | None) -> int:
    """Turn undeclared no-data values into NaN, in place, and count them."""
    blank = np.isin(z, _NODATA) | (np.abs(z) > 1e9)
    if nodata is not None:
        blank |= (z == nodata) | (z == np.float32(nodata))
    z[blank] = np.nan
    zero = z == 0
    if nodata is None and zero.any():
        lowest = np.fmin.reduce(np.abs(z[~zero]), initial=np.inf)
        if _ZERO_GAP < lowest < np.inf:
            raise InputError(
                f"{path}: {zero.sum():,} heights are exactly 0 and the next is {lowest:.0f}. Set "
                "nodata = 0 to leave them out, or nodata = -9999 if they are real"
            )
    return int(blank.sum())

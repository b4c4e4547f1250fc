"""Check that a file's CRS and units fit its numbers, and bring both to metres."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import ProjError

from scenarios.errors import InputError
from scenarios.readers.settings import TerrainFile
from scenarios.readers.units import METRES

Bounds = tuple[float, float, float, float]  # west, south, east, north

MAX_DISTORTION = 0.02  # national grids stay under 1%; Web Mercator is 40% out in the Alps
AREA_MARGIN_DEG = 6.0  # surveys do run a zone beyond the official area of their grid
_MEND = 'Set crs to the right one, as "EPSG:" and its code, or to "local"'


@dataclass(frozen=True)
class Frame:
    """The CRS of the results, and the metres in one unit of the file."""

    crs: str | None
    plan_m: float
    height_m: float
    notes: tuple[str, ...]


def parse_crs(path: Path, crs: Any) -> CRS:
    try:
        return CRS.from_user_input(crs)
    except ProjError:
        raise InputError(f"{path}: '{crs}' is not a known CRS. {_MEND}") from None


def fits_degrees(extent: Bounds) -> bool:
    west, south, east, north = extent
    return west >= -181 and east <= 361 and south >= -91 and north <= 91


def resolve_frame(path: Path, source: TerrainFile, tagged: Any, extent: Bounds) -> Frame:
    """Combine the file's CRS tag with the settings. `extent` is in the file's own units."""
    notes = [f"crs = {source.crs} replaces the file's own tag"] if source.crs and tagged else []
    chosen = source.crs or tagged
    crs = parse_crs(path, chosen) if chosen and str(chosen).lower() != "local" else None
    plan_m = METRES[source.unit or "m"]
    height_m = METRES[source.z_unit] if source.z_unit else plan_m
    if crs is not None:
        axes = crs.axis_info
        crs = crs.to_2d()
        crs = crs.source_crs if crs.is_bound and crs.source_crs else crs
        _require_planar(path, crs, extent)
        crs_m = axes[0].unit_conversion_factor
        if source.unit is None:
            plan_m = crs_m
            if source.z_unit is None and len(axes) == 3:
                height_m = axes[2].unit_conversion_factor
            elif source.z_unit is None and crs_m != 1:
                raise InputError(
                    f"{path}: its plan unit is the {axes[0].unit_name}, and it does not say what "
                    'its heights are in. Set z_unit = "us_ft", "ft" or "m"'
                )
        crs = _in_metres(crs) if crs_m != 1 else crs
        if crs.is_projected:
            _require_fit(path, crs, np.reshape(extent, (2, 2)).mean(axis=0) * plan_m)
    if (plan_m, height_m) != (1, 1):
        notes.append(
            f"converted to metres, plan by {plan_m:.7g} and heights by {height_m:.7g}: "
            "the scenario and its results are in metres too"
        )
    return Frame(crs.to_string() if crs else None, plan_m, height_m, tuple(notes))


def refuse_untagged_degrees(path: Path, extent: Bounds, relief: float) -> None:
    """Degrees give themselves away as ground that is far higher than it is wide."""
    span = max(extent[2] - extent[0], extent[3] - extent[1])
    if fits_degrees(extent) and span < 5 and relief > 20 * span:
        raise _degrees(path, extent)


def _degrees(path: Path, extent: Bounds) -> InputError:
    zone = (32601 if extent[1] >= 0 else 32701) + int((extent[0] + 180) // 6) % 60
    return InputError(
        f"{path}: its coordinates are degrees ({extent[0]:.5f}, {extent[1]:.5f}), not metres. "
        f"Reproject it, for instance to EPSG:{zone} with gdalwarp or QGIS"
    )


def _require_planar(path: Path, crs: CRS, extent: Bounds) -> None:
    if crs.is_geographic and fits_degrees(extent):
        raise _degrees(path, extent)
    if not (crs.is_projected or crs.is_engineering):
        raise InputError(
            f"{path}: its CRS, {crs.name} ({crs.to_string()[:20]}), is "
            f"{'in degrees' if crs.is_geographic else 'not a map grid'}, which cannot fit "
            f"coordinates such as {extent[0]:.0f}, {extent[1]:.0f}. {_MEND}"
        )


def _in_metres(crs: CRS) -> CRS:
    """The same projection with its axes in metres."""
    definition = crs.to_json_dict()
    definition.pop("id", None)
    definition["name"] += " in metres"
    for axis in definition["coordinate_system"]["axis"]:
        axis["unit"] = "metre"
    return CRS(CRS.from_json_dict(definition).to_wkt())


def _require_fit(path: Path, crs: CRS, centre_m: np.ndarray) -> None:
    x_m, y_m = centre_m
    to_degrees = Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    lon, lat = np.array(to_degrees.transform([x_m, x_m + 100, x_m], [y_m, y_m, y_m + 100]))
    # A file's own WKT seldom carries the area of use; the registry's entry does.
    area = (CRS.from_epsg(code) if (code := crs.to_epsg()) else crs).area_of_use
    inside = bool(np.isfinite(lon).all())
    if inside and area:
        width_deg = (area.east - area.west) % 360 or 360
        inside = (lon[0] - area.west + AREA_MARGIN_DEG) % 360 <= width_deg + 2 * AREA_MARGIN_DEG
        inside &= area.south - AREA_MARGIN_DEG <= lat[0] <= area.north + AREA_MARGIN_DEG
    if not inside:
        raise InputError(
            f"{path}: {x_m:.0f}, {y_m:.0f} lies far outside the area of {crs.name}. {_MEND}"
        )
    true_m = np.array(Geod(ellps="WGS84").inv(lon[[0, 0]], lat[[0, 0]], lon[1:], lat[1:])[2])
    if (distortion := np.abs(100 / true_m - 1).max()) > MAX_DISTORTION:
        raise InputError(
            f"{path}: {crs.name} distorts lengths here by {distortion:.0%}, so slopes would be "
            "wrong. Reproject the file to UTM or the national grid, or correct crs"
        )

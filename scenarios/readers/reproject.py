"""Points from one CRS to another, and where north lies on a grid."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import ProjError

from scenarios.arrays import Array
from scenarios.errors import InputError

EARTH_CENTRED_M = 6_378_137.0  # the semi-major axis of WGS 84, GRS 80 and CGCS2000


def reproject(path: Path, xy: Array, source: CRS, target: CRS) -> Array:
    """With the registry's datum shift, whichever way the two systems are written down.

    PROJ picks other shifts for a system that it does not know by its code, such as a grid in feet
    brought to metres. So the shift is made between the two datums, each under its own code.
    """
    start, end = _datum(source), _datum(target)
    try:
        for step in _conversion(source, start), _shift(start, end), _conversion(end, target):
            xy = np.column_stack(step.transform(xy[:, 0], xy[:, 1], errcheck=True))
    except ProjError:
        raise InputError(
            f"{path}: it cannot be brought accurately from {source.name} to {target.name}. "
            "Save it in the terrain's coordinates"
        ) from None
    return xy


def _datum(crs: CRS) -> CRS:
    if crs.is_bound:  # it carries its own shift to WGS 84
        return CRS.from_epsg(4326)
    code = crs.to_epsg()
    geodetic = (CRS.from_epsg(code) if code else crs).geodetic_crs or crs
    return CRS.from_epsg(code) if (code := geodetic.to_epsg()) else geodetic


def _conversion(source: CRS, target: CRS) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)


@lru_cache  # PROJ can take seconds to choose one
def _shift(start: CRS, end: CRS) -> Transformer:
    try:
        return Transformer.from_crs(start, end, always_xy=True, allow_ballpark=False)
    except ProjError:
        # The registry lists no shift for some datums from satellites, as it is next to nothing.
        # For an older datum it may be hundreds of metres.
        if not all(map(_is_earth_centred, (start, end))):
            raise
        return _conversion(start, end)


def _is_earth_centred(crs: CRS) -> bool:
    shape = crs.ellipsoid
    return bool(
        shape
        and abs(shape.semi_major_metre - EARTH_CENTRED_M) < 0.5
        and abs(shape.inverse_flattening - 298.257) < 0.001
    )


def true_north(crs: CRS, x_m: float, y_m: float) -> tuple[float, bool] | None:
    """The angle of true north from the y axis towards the x axis, and whether x is left of y."""
    if not crs.is_projected:
        return None
    to_degrees = _conversion(crs, CRS.from_epsg(4326))
    lon, lat = np.array(to_degrees.transform([x_m, x_m + 10, x_m], [y_m, y_m, y_m + 10]))
    if not np.isfinite(lon).all():
        return None
    x_deg, y_deg = Geod(ellps="WGS84").inv(lon[[0, 0]], lat[[0, 0]], lon[1:], lat[1:])[0]
    mirrored = bool((x_deg - y_deg) % 360 > 180)
    return float(y_deg if mirrored else -y_deg), mirrored

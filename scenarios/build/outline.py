"""Outlines in plan, and their convex parts."""

from pathlib import Path

import numpy as np
import shapely

from scenarios.arrays import Array
from scenarios.errors import SettingError
from scenarios.readers.settings import OutlineFile
from scenarios.schema.geometry import Outline

WIDEST_M = 10_000
DETAIL = 0.005  # of its width: finer wiggles of a concave outline would only cut slivers


def read_polygon(key: str, outline: Outline, crs: str | None = None) -> shapely.Polygon:
    if isinstance(outline, Path | OutlineFile):
        from scenarios.readers.outline import read_outline

        source = OutlineFile.of(outline)
        polygon = read_outline(source.file, crs, source.layers, source.unit)
    else:
        polygon = shapely.Polygon(outline)
    if _sound(key, polygon).length > 4 * WIDEST_M:
        raise SettingError(key, f"it is over {WIDEST_M / 1000:g} km across. Check its corners")
    return polygon


def read_area(key: str, outline: Outline, crs: str | None) -> shapely.Geometry:
    """As `read_polygon`, but of any size, and a file may hold many."""
    if isinstance(outline, tuple):
        return _sound(key, shapely.Polygon(outline))
    from scenarios.readers.outline import read_polygons

    source = OutlineFile.of(outline)
    polygons = read_polygons(source.file, crs, source.layers, source.unit)
    return shapely.union_all([_sound(key, polygon) for polygon in polygons])


def _sound(key: str, polygon: shapely.Polygon) -> shapely.Polygon:
    if not polygon.is_valid or polygon.area == 0:
        raise SettingError(
            key, "its sides cross or enclose nothing. List the corners in order round it"
        )
    return polygon


def simplified(polygon: shapely.Polygon) -> shapely.Polygon:
    return polygon.simplify(DETAIL * np.sqrt(polygon.area))


def convex_parts(polygon: shapely.Geometry) -> list[Array]:
    """Anticlockwise rings that tile the polygon: its triangles, joined while they stay convex."""
    parts = [polygon]
    if not _is_convex(parts[0]):
        parts = list(shapely.constrained_delaunay_triangles(parts[0]).geoms)
    joined = []
    while parts:
        part = parts.pop(int(np.argmax(shapely.area(parts))))
        while mates := [n for n, other in enumerate(parts) if _is_convex(part.union(other))]:
            part = part.union(parts.pop(mates[0])).convex_hull
        joined.append(np.array(shapely.orient_polygons(part.convex_hull).exterior.coords[:-1]))
    return joined


def _is_convex(shape: shapely.Geometry) -> bool:
    return bool(shape.area > (1 - 1e-9) * shape.convex_hull.area)

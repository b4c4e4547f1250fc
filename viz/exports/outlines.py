"""The source, the reach, the assets and the stations as GeoJSON and DXF."""

import io
import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scenarios.arrays import Array
from scenarios.folder import Folder
from viz.exports.rasters import transform_of
from viz.kept import Kept
from viz.results import MapLayers, Results, grid_of

FILES = ["outlines.geojson", "outlines.dxf"]
LEAST_DEPOSIT_M = 0.1
DXF_COLOURS = {
    "source": 7,
    "reach_one_run": 40,
    "deposit_one_run": 34,
    "reach": 6,
    "reach_any_run": 30,
    "reach_half_of_runs": 1,
    "asset": 5,
    "station": 3,
}


class Feature(NamedTuple):
    layer: str
    name: str
    geometry: dict[str, Any]  # as GeoJSON has it


def write(folder: Folder, kept: Kept) -> Iterator[Path]:
    """Their contents are kept, since an update moves the files themselves to `earlier/`."""
    for name, form in zip(FILES, (_geojson, _dxf), strict=True):
        if content := kept.content(name, partial(_encoded, form)):
            yield folder.write(name, content)


def _encoded(form: Callable[[list[Feature], Results], str], results: Results) -> bytes:
    return form(features, results).encode() if (features := list(_features(results))) else b""


def _features(results: Results) -> Iterator[Feature]:
    if (outline_m := results.model.arrays.get("outline_m")) is not None:
        yield Feature("source", "Source", _polygon(outline_m.tolist()))
    given = "given failure" + " (a lower bound)" * results.reach_is_lower_bound
    if grid := grid_of(results.runout):
        yield from _cells(grid, grid.layers["reached"] > 0, "reach_one_run", f"One run, {given}")
        deposit = grid.layers["deposit_m"] >= LEAST_DEPOSIT_M
        yield from _cells(grid, deposit, "deposit_one_run", f"Deposit of one run, {given}")
    if results.hazard and (grid := grid_of(results.hazard)):
        share, runs = grid.layers["probability"], f"{results.hazard.members} runs"
        if "headline" in grid.layers:
            reach = f"Ground that rock could reach, {results.reach_m:,.0f} m from the toe, {given}"
            yield from _cells(grid, grid.layers["headline"], "reach", reach)
        yield from _cells(grid, share > 0, "reach_any_run", f"Any of {runs}, {given}")
        yield from _cells(grid, share >= 0.5, "reach_half_of_runs", f"Half of {runs}, {given}")
    for asset, line_m in zip(results.assets, results.asset_lines.values(), strict=True):
        line = {"type": "LineString", "coordinates": line_m.tolist()}
        yield Feature("asset", asset.name, line if asset.line else _polygon(line_m.tolist()))
    for name, station in results.stations.items():
        yield Feature("station", name, {"type": "Point", "coordinates": station.position})


def _polygon(corners_m: list[list[float]]) -> dict[str, Any]:
    closing = corners_m[:1] if corners_m[0] != corners_m[-1] else []
    return {"type": "Polygon", "coordinates": [corners_m + closing]}


def _cells(grid: MapLayers, chosen: Array, layer: str, name: str) -> Iterator[Feature]:
    """Along the cells' own edges: a smoothed line would cut off ground that was reached."""
    from rasterio.features import shapes

    flipped = np.ascontiguousarray(chosen[::-1])
    found = shapes(flipped.astype(np.uint8), flipped, transform=transform_of(grid))
    if polygons := [shape["coordinates"] for shape, _ in found]:
        yield Feature(layer, name, {"type": "MultiPolygon", "coordinates": polygons})


def _geojson(features: list[Feature], results: Results) -> str:
    from rasterio.crs import CRS

    # With no CRS named, a GIS would take the metres for degrees.
    crs = 'LOCAL_CS["Site",UNIT["metre",1]]'
    if results.model.crs:
        code = CRS.from_user_input(results.model.crs).to_epsg(100)
        crs = f"urn:ogc:def:crs:EPSG::{code}" if code else results.model.crs
    collection = {
        "type": "FeatureCollection",
        "description": results.remark,
        "crs": {"type": "name", "properties": {"name": crs}},
        "features": [
            {"type": "Feature", "properties": {"layer": layer, "name": name}, "geometry": geometry}
            for layer, name, geometry in features
        ],
    }
    return json.dumps(collection, ensure_ascii=False)


def _dxf(features: list[Feature], results: Results) -> str:
    from ezdxf.filemanagement import new

    drawing = new("R2010", units=6)  # metres
    space = drawing.modelspace()
    for layer, colour in DXF_COLOURS.items():
        drawing.layers.add(layer, color=colour)
    lines = [_lines(feature.geometry) for feature in features]
    plan_m = np.array([point[:2] for own in lines for line in own for point in line])
    letter_m = max(float(np.ptp(plan_m, axis=0).max()), 1.0) / 120
    for (layer, name, _), own in zip(features, lines, strict=True):
        for line in own:
            if len(line) == 1:
                space.add_point(line[0], {"layer": layer})
            else:
                closed = line[0] == line[-1]
                corners = [point[:2] for point in (line[:-1] if closed else line)]
                space.add_lwpolyline(corners, close=closed, dxfattribs={"layer": layer})
        at = max(own, key=len)[0]
        space.add_text(_plain(name), height=letter_m, dxfattribs={"layer": layer, "insert": at})
    if remark := results.remark:
        below = (plan_m.min(axis=0) - [0, 4 * letter_m]).tolist()
        space.add_text(_plain(remark), height=letter_m, dxfattribs={"insert": below})
    drawing.set_modelspace_vport(140 * letter_m, (plan_m.min(axis=0) + plan_m.max(axis=0)) / 2)
    with io.StringIO() as stream:
        drawing.write(stream)
        return stream.getvalue()


def _lines(geometry: dict[str, Any]) -> list[Any]:
    points = geometry["coordinates"]
    if geometry["type"] == "MultiPolygon":
        return [ring for polygon in points for ring in polygon]
    return list({"Point": [[points]], "LineString": [points]}.get(geometry["type"], points))


def _plain(text: str) -> str:
    """CAD reads `%%`, `^` and a backslash as codes, and a line break would end the record."""
    text = re.sub(r"[\x00-\x1f]+", " ", text).replace("^", "^ ")
    text = re.sub(r"\\(?=[UuMm]\+)", r"\\U+005C", text)
    return text.replace("%", "%%%") if "%%" in text else text

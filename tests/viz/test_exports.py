import json
from xml.etree import ElementTree

import ezdxf
import numpy as np
import openpyxl
import pytest
import pyvista
import rasterio
import shapely
from rasterio.transform import Affine

from scenarios.errors import InputError
from viz import exports
from viz.exports import FILES
from viz.results import Results


def write_exports(folder):
    return exports.write_exports(folder, Results(folder.path))


@pytest.fixture(scope="module")
def exported(site, tmp_path_factory):
    path, runs = tmp_path_factory.mktemp("exports"), site.weekly(label=site.hostile)
    written = site.save(path, runs, write_exports)
    assert {file.relative_to(path).as_posix() for file in written} <= set(FILES)
    return path


def test_a_map_lies_exactly_on_the_terrains_grid(exported, site):
    east_m, north_m, _ = site.origin_m
    with rasterio.open(exported / "maps/hazard_energy_kj.tif") as raster:
        assert raster.transform == Affine(2, 0, east_m, 0, -2, north_m + 60)
        assert (raster.crs.to_epsg(), raster.shape) == (32632, (30, 50))
        assert raster.tags()["condition"] == "given failure"
        places = [(east_m + x, north_m + y) for x, y in ((63, 43), (63, 17), (99, 59))]
        assert np.ravel(list(raster.sample(places))).tolist() == [5000, 0, raster.nodata]


def test_outlines_hold_the_reached_cells_in_the_sites_crs(exported, site):
    collection = json.loads((exported / "outlines.geojson").read_text(encoding="utf-8"))
    assert collection["crs"]["properties"]["name"].endswith("EPSG::32632")
    features = {one["properties"]["layer"]: one for one in collection["features"]}
    reach, half = (
        shapely.geometry.shape(features[layer]["geometry"])
        for layer in ("reach_any_run", "reach_half_of_runs")
    )
    assert (reach.area, half.area) == (4 * (8 * 34 + 9), 4 * 8 * 17)
    assert np.subtract(reach.bounds, np.tile(site.origin_m[:2], 2)).tolist() == [6, 22, 74, 44]
    assert features["asset"]["properties"]["name"] == site.hostile

    drawing = ezdxf.readfile(exported / "outlines.dxf").modelspace()
    (line,) = drawing.query("LWPOLYLINE[layer=='reach_any_run']")
    assert line.closed and shapely.Polygon(line.get_points("xy")).equals(reach)
    (label,) = drawing.query("TEXT[layer=='asset']")
    assert label.dxf.text.endswith("%%%%%%d ^ J 0 EOF")


def test_names_stay_text_and_numbers_stay_numbers_in_the_workbook(exported, site):
    book = openpyxl.load_workbook(exported / "tables.xlsx")
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert [cell.value for cell in book["Assets"][4]][:3] == [site.hostile, 0.25, 3.2]
    assert [cell.value for cell in book["Answers"][4]][1:] == pytest.approx(
        [0.937, 0.927, 0.947, 0.95]
    )


def test_the_workbook_has_the_whole_outlook_and_every_earlier_answer(exported, site):
    book = openpyxl.load_workbook(exported / "tables.xlsx")
    rows = {sheet.title: list(sheet.values)[3:] for sheet in book}
    assert len(rows["Outlook"]) == 30 and len(rows["Earlier answers"]) == 8
    assert rows["Outlook"][-1] == (f"P {site.hostile}", "2024-03-31", 98, 86, 110)
    assert rows["Thresholds"] == [("Rain in 3 days, mm", 41.3, 180, "not by 400")]
    assert [row[-2] for row in rows["Earlier answers"][-3:]] == [0, "unknown", "unknown"]


def test_the_series_ends_where_the_blocks_do_to_the_millimetre(exported, site):
    entry = ElementTree.parse(exported / "paraview/runout.pvd").findall(".//*[@part='0']")[-1]
    blocks = pyvista.read(exported / "paraview" / entry.get("file"))
    assert entry.get("timestep") == "4"
    assert blocks.points.max(axis=0) - site.origin_m == pytest.approx([74, 38, 8.5], abs=1e-3)


def test_an_ensemble_from_other_settings_is_not_exported_with_a_new_runout(site, tmp_path):
    runs = site.runs()
    site.save(tmp_path, runs, write_exports)
    runs["runout"].settings["terrain"] = {"friction_deg": 15}
    site.save(tmp_path, runs, write_exports)
    assert (tmp_path / "maps/hazard_probability.tif").is_file()
    assert "reach_any_run" not in (tmp_path / "outlines.geojson").read_text(encoding="utf-8")
    assert "Answers" not in openpyxl.load_workbook(tmp_path / "tables.xlsx")


def test_an_edited_export_is_kept(site, tmp_path):
    (tmp_path / "outlines.dxf").write_text("mine")
    with pytest.raises(InputError, match=r"outlines\.dxf"):
        site.save(tmp_path, site.runs(), write_exports)
    assert (tmp_path / "outlines.dxf").read_text() == "mine"

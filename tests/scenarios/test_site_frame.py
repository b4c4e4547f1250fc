"""Which north and which unit a scenario's numbers are in, and what names its runs."""

import shutil
from pathlib import Path

import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from numpy.testing import assert_allclose
from rasterio.transform import Affine
from support import site_of

import rockbridge
from dem import digest_of_sources
from scenarios.analyses.safety import FosCase
from scenarios.errors import InputError
from scenarios.load import load_scenario
from scenarios.orientation import line

MAPS = Path(__file__).parent / "readers" / "maps"


def slide_on(path, dip_direction_deg=90, **terrain):
    with rasterio.open(path) as raster:
        x, y = raster.xy(15, 15)
    x, y = float(x), float(y)
    return {
        "rock": {"density_kg_m3": 2600},
        "joints": {"friction_deg": 30},
        "terrain": {"file": str(path), **terrain},
        "slide": {
            "outline": [[x - 9, y - 9], [x + 9, y - 9], [x + 9, y + 9], [x - 9, y + 9]],
            "surface": {
                "point": [x, y, 220],
                "dip_deg": 30,
                "dip_direction_deg": dip_direction_deg,
            },
        },
    }


def bearing_deg(site, vector):
    """The true azimuth of a direction on the site's grid."""
    to_degrees = pyproj.Transformer.from_crs(site.geometry.ground.crs, 4326, always_xy=True)
    start = site.geometry.origin[:2]
    ends = *to_degrees.transform(*start), *to_degrees.transform(*start + 10 * vector[:2])
    return pyproj.Geod(ellps="WGS84").inv(*ends)[0] % 360


@pytest.fixture(params=["axes-west-south.tif", "grid-north-23-off.tif", "mirrored"])
def turned_grid(request, tmp_path):
    if request.param != "mirrored":
        return MAPS / request.param
    path, place = tmp_path / "a.tif", Affine(2, 0, 1_043_000, 0, -2, 743_000)  # south, west
    with rasterio.open(path, "w", "GTiff", 30, 30, 1, "EPSG:5513", place, "float64") as file:
        file.write(np.full((30, 30), 240.0), 1)
    return path


def test_a_turned_grid_asks_which_north_is_meant(turned_grid):
    with pytest.raises(InputError, match=r'terrain\.north: .*north = "true"'):
        site_of(slide_on(turned_grid))
    (plane,) = site_of(slide_on(turned_grid, north="grid")).geometry.source.surface
    assert_allclose(plane[:3], line(90, -60), atol=1e-12)


def test_true_azimuths_are_turned_to_the_grid(turned_grid, tmp_path):
    (tmp_path / "joints.csv").write_text("dip,dip direction\n" + "60,199\n60,201\n" * 3)
    tables = slide_on(turned_grid, 70, north="true") | {
        "joint_set": [{"name": "A", "dip_deg": 80, "dip_direction_deg": 310, "spacing_m": 5}],
        "joint_survey": {"file": str(tmp_path / "joints.csv"), "spacing_m": 5, "sets": 1},
    }
    first = site_of(tables)
    for site in first, first.changed({"seed": 1}):
        source = site.geometry.source
        vectors = [
            source.surface[0],
            *(line(s.dip_direction_deg) for s in source.sets),
            site.poles[0],
        ]
        assert_allclose([bearing_deg(site, v) for v in vectors], [70, 310, 200, 199], atol=0.02)
        (given,) = site.north.as_given([source.sets[0]._asdict()])
        assert given["dip_direction_deg"] == pytest.approx(310)


@pytest.mark.usefixtures("unpainted")
def test_scenarios_that_are_written_keep_the_users_north(tmp_path):
    """The face looks along -x, which is true east."""
    tables = slide_on(MAPS / "axes-west-south.tif") | {
        "joint_set": [{"dip_deg": 35, "dip_direction_deg": 90, "spacing_m": 20}],
        "screen": {"candidates": 1, "confirm": 0},
    }
    x, y = np.mean(tables["slide"]["outline"], axis=0)
    path = tmp_path / "wall.xyz"
    across, along = np.mgrid[-40:41:2, -40:41:2].reshape(2, -1)
    np.savetxt(path, np.c_[x + across, y + along, 220 + np.clip(2 * across, -10, 10)])
    tables |= {"terrain": {"file": str(path), "crs": "EPSG:2053"}, "slide": {}}
    with pytest.raises(InputError, match="which north"):
        rockbridge.screen(tables, out=tmp_path / "a")
    tables["terrain"]["north"] = "true"
    (found,) = rockbridge.screen(tables, out=tmp_path / "a", workers=1)["candidates"]
    assert found["fos"] == pytest.approx(np.tan(np.radians(30)) / np.tan(np.radians(35)), abs=0.002)
    assert load_scenario(found["scenario"]).slide.surface.dip_direction_deg == pytest.approx(
        90, abs=0.01
    )
    options = {"set": ["slide.blocks=4", "support.capacity_kn=3000"], "workers": 1}
    held = rockbridge.support(found["scenario"], 1.3, out=tmp_path / "b", **options)
    azimuths_deg = [anchor.azimuth_deg for anchor in load_scenario(held["scenario"]).anchor]
    assert azimuths_deg and azimuths_deg == pytest.approx([270] * len(azimuths_deg), abs=1)


def test_an_ordinary_grid_says_which_north_it_uses():
    site = site_of(slide_on(MAPS / "band-unit-ftus.tif"))
    assert any("azimuths are from grid north" in note for note in site.notes)
    with pytest.raises(InputError, match="only on a map grid"):
        site_of(slide_on(MAPS / "band-unit-ftus.tif", north="true", crs="local"))


def test_outline_without_a_unit_on_a_terrain_in_feet(tmp_path):
    (tmp_path / "a.xyz").write_text("0 0 9\n600 0 600\n600 600 600\n0 600 9\n")
    (path := tmp_path / "a.geojson").write_text(shapely.to_geojson(shapely.box(50, 50, 150, 150)))
    tables = slide_on(MAPS / "band-unit-ftus.tif")
    tables["terrain"] = {"file": str(tmp_path / "a.xyz"), "unit": "ft"}
    tables["slide"]["outline"] = str(path)
    with pytest.raises(InputError, match=r"slide\.outline: its file states no unit"):
        site_of(tables)
    tables["slide"]["outline"] = {"file": str(path), "unit": "ft"}
    assert site_of(tables).geometry.source.outline.area == pytest.approx(30.48**2)


@pytest.mark.usefixtures("unpainted")
def test_volume_is_the_same_on_a_survey_in_feet(tmp_path):
    for name in "feet", "metres":
        setting = f"terrain.file={name}.tif"
        result = rockbridge.check(MAPS / "outline-on-feet", set=[setting], out=tmp_path / name)
        assert result["volume_m3"] == pytest.approx(2004, abs=1)


def test_statistics_beside_a_raster_keep_the_name_of_its_runs(tmp_path):
    path = Path(shutil.copy(MAPS / "band-unit-ftus.tif", tmp_path))
    before = site_of(slide_on(path))
    settings = before.settings()
    with rasterio.open(path) as raster:
        raster.stats()
    assert "STATISTICS_MEAN" in path.with_suffix(".tif.aux.xml").read_text()
    after = site_of(slide_on(path))
    assert (FosCase.of(after).name, after.settings()) == (FosCase.of(before).name, settings)
    assert FosCase.of(site_of(slide_on(path, z_unit="m"))).name != FosCase.of(before).name


def test_line_ends_do_not_alter_the_digest_of_the_code(tmp_path):
    digests = []
    for text in b"a = 1\nb = 2\n", b"a = 1\r\nb = 2\r\n", b"a = 1\nb = 3\n":
        (tmp_path / "law.py").write_bytes(text)
        digests.append(digest_of_sources(tmp_path))
    assert digests[0] == digests[1] != digests[2]

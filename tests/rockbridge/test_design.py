"""From a wall to its support, through the commands."""

import os
import tomllib
from pathlib import Path

import numpy as np
import pytest
import rasterio
from support import answer, command, write_toml

import rockbridge
from dem.solver import UnstableError
from scenarios.analyses.safety import FosCase
from scenarios.verification import exact_statics as exact
from scenarios.verification.bench import on_incline
from scenarios.verification.degrees import G, cos, sin, tan
from scenarios.verification.drawings import surface_file
from scenarios.verification.planted import planted_wall

HEIGHT, FACE, DIP, WIDTH, FRICTION, COHESION, DENSITY = 20, 80, 40, 30, 30, 15e3, 2600
SLIDE = {
    "rock": {"density_kg_m3": DENSITY},
    "joints": {"cohesion_kpa": COHESION / 1e3, "friction_deg": FRICTION},
    "bridges": {"cohesion_kpa": 2000, "friction_deg": 45},
    "terrain": {"cut": {"dip_direction_deg": 180, "face_dip_deg": FACE, "bench_height_m": HEIGHT}},
    "joint_set": [{"dip_deg": DIP, "dip_direction_deg": 180, "spacing_m": 4, "persistence": 0.5}],
    "slide": {
        "outline": [[0, -1], [WIDTH, -1], [WIDTH, 30], [0, 30]],
        "surface": {"point": [0, 0, 0], "dip_deg": DIP, "dip_direction_deg": 180},
    },
}
COHESION_N = COHESION * WIDTH * HEIGHT / sin(DIP)
WEIGHT_N = DENSITY * G * WIDTH * HEIGHT**2 / 2 * (1 / tan(DIP) - 1 / tan(FACE))


def by_hand_kn(target, weight_n=WEIGHT_N, cohesion_n=COHESION_N, k=0.0):
    """For anchors that plunge 15 degrees."""
    driving_n, normal_n = weight_n * (sin(DIP) + k * cos(DIP)), weight_n * (cos(DIP) - k * sin(DIP))
    short_n = target * driving_n - cohesion_n - normal_n * tan(FRICTION)
    return short_n / (target * cos(DIP + 15) + sin(DIP + 15) * tan(FRICTION)) / 1e3


def test_a_candidate_is_confirmed_and_runs_from_any_folder(tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    planted = planted_wall(16, tmp_path / "site")
    write_toml(tmp_path / "site/wall.toml", planted.tables | {"terrain": {"file": "wall.asc"}})
    monkeypatch.chdir(tmp_path)
    (worst,) = answer("screen", "site/wall.toml", "--out", "out", "--workers", 1)["candidates"]
    assert worst["mode"] == "wedge"
    assert [worst["fos"], worst["fos_blocks"]] == pytest.approx([planted.fos] * 2, rel=0.02)
    with rasterio.open("out/maps/screen_wedge.tif") as raster:
        assert raster.bounds.left < worst["position"][0] < raster.bounds.right

    monkeypatch.chdir(tmp_path / "out/maps")
    checked = answer("check", worst["scenario"], "--out", tmp_path / "check")
    assert checked["volume_m3"] == pytest.approx(planted.volume_m3, rel=0.03)


def test_a_sound_wall_has_no_candidates_and_loses_its_earlier_ones(tmp_path):
    wall = {key: value for key, value in SLIDE.items() if key != "slide"}
    found = rockbridge.screen(wall | {"screen": {"confirm": 0}}, out=tmp_path)["candidates"]
    assert Path(found[0]["scenario"]).is_file()
    inward = {"joint_set.1.dip_direction_deg": 0}
    assert rockbridge.screen(wall, out=tmp_path, set=inward)["candidates"] == []
    assert not list(tmp_path.glob("candidates/*"))
    with pytest.raises(rockbridge.InputError, match="rockbridge screen"):
        rockbridge.fos(wall, out=tmp_path)
    with pytest.raises(rockbridge.InputError, match="no joints to screen"):
        rockbridge.screen(wall | {"joint_set": []}, out=tmp_path)


def test_support_gives_the_hand_calculations_force_in_the_worst_case(tmp_path):
    path = write_toml(tmp_path / "slide.toml", SLIDE | {"safety": {"seismic_coefficient": 0.1}})
    found = answer("support", path, "--target", 1.3, "--out", tmp_path / "a", "--workers", 1)
    assert found["reached"]
    assert found["total_force_kn"] == pytest.approx(by_hand_kn(1.3, k=0.1), rel=0.05)
    again = answer("fos", found["scenario"], "--out", tmp_path / "b", "--workers", 1)
    assert again["fos"] == found["fos"] > again["fos_seismic"] >= 1.3

    anchors = tomllib.loads(Path(found["scenario"]).read_text())["anchor"]
    assert len(anchors) == found["anchors"]
    for anchor in anchors:
        _, north, height = anchor["position"]
        assert north == pytest.approx(height / tan(FACE), abs=0.02)
        free_m = anchor["length_m"] - anchor["bond_length_m"]
        assert height - free_m * sin(15) < (north + free_m * cos(15)) * tan(DIP)


def test_a_design_whose_run_breaks_down_gives_way_to_another(tmp_path, monkeypatch):
    counts = []

    def simulate(case, *means, real=FosCase.simulate):
        counts.extend(filter(None, [len(case.changes)]))
        if counts and len(case.changes) == counts[0]:
            raise UnstableError("it broke")
        return real(case, *means)

    monkeypatch.setattr(FosCase, "simulate", simulate)
    found = rockbridge.support(SLIDE, 1.5, out=tmp_path, set={"slide.blocks": 10}, workers=1)
    assert found["reached"] and found["anchors"] > counts[0]
    assert found["total_force_kn"] == pytest.approx(by_hand_kn(1.5), rel=0.1)


@pytest.mark.usefixtures("unpainted")
def test_a_given_block_is_supported_too(tmp_path):
    block = on_incline(DIP, FRICTION, 0, width=10, height=4)
    weight_n = G * block["rock"]["density_kg_m3"]
    weight_n *= rockbridge.check(block, out=tmp_path)["volume_m3"]
    found = rockbridge.support(block, 1.5, out=tmp_path, workers=1)
    assert found["total_force_kn"] == pytest.approx(by_hand_kn(1.5, weight_n, 0), rel=0.1)
    assert found["fos"] >= 1.5


def test_a_target_out_of_reach_is_said_so_and_drainage_is_shown(tmp_path):
    light = {"support": {"capacity_kn": 100, "least_spacing_m": 4}, "water": {"head_m": 3}}
    path = write_toml(tmp_path / "slide.toml", SLIDE | light)
    found = answer("support", path, "--out", tmp_path / "out", "--workers", 1)
    assert not found["reached"]
    assert "cannot be reached: the face has no room" in found["warnings"][0]
    assert found["anchors"] <= WIDTH * HEIGHT / 4**2 * 1.1
    assert "do not reach" in tomllib.loads(Path(found["scenario"]).read_text())["remark"]
    dry = exact.planar_slide(HEIGHT, FACE, DIP, FRICTION, COHESION, DENSITY).fos
    assert found["drainage"]["load_cases"][0]["fos"] == pytest.approx(dry, rel=0.01)
    assert found["drainage"]["required_force_kn"] == pytest.approx(by_hand_kn(1.5), rel=0.02)
    assert "1 or more" in command("support", path, "--target", 0.5).stderr


@pytest.mark.usefixtures("unpainted")
def test_anchors_on_a_rough_survey_hold_by_the_bond_that_lies_beyond_the_slide(tmp_path):
    def heights_m(plan_m):
        north_m = plan_m[..., 1] + 0.5 * np.sin(2 * plan_m[..., 0])
        return (north_m * tan(FACE)).clip(0, HEIGHT)

    terrain = surface_file(tmp_path / "face.asc", heights_m, np.array([[-10, -15], [40, 35]]), 240)
    heads = [[x, z / tan(FACE) - 0.5 * np.sin(2 * x), z] for x in range(2, 29) for z in (4, 12)]
    pull = {"azimuth_deg": 0, "plunge_deg": 15, "force_kn": by_hand_kn(1.4) / len(heads)}

    def fos(**hole):
        anchors = [pull | hole | {"position": head} for head in heads]
        tables = SLIDE | {"terrain": terrain, "anchor": anchors}
        return rockbridge.fos(tables, out=tmp_path / "out", set={"slide.blocks": 20}, workers=1)

    assert fos(length_m=20, bond_length_m=4)["fos"] == pytest.approx(1.4, rel=0.03)
    short = fos(length_m=2, bond_length_m=2)
    bare = exact.planar_slide(HEIGHT, FACE, DIP, FRICTION, COHESION, DENSITY).fos
    assert short["fos"] == pytest.approx(bare, rel=0.03)
    assert any("54 anchors" in text for text in short["warnings"])


@pytest.mark.usefixtures("unpainted")
def test_check_screens_the_steep_face_and_not_the_mean_slope(tmp_path):
    benches = {"terrain.cut.benches": 2, "terrain.cut.berm_width_m": 12}
    found = rockbridge.check(SLIDE, out=tmp_path, set=benches)
    assert found["face"] == pytest.approx({"dip_deg": FACE, "dip_direction_deg": 180})
    assert found["kinematics"] == {"planar": ["40/180"], "wedge": [], "toppling": []}


def test_the_quarrys_bedding_slide_is_found(tmp_path):
    data = Path(os.environ.get("ROCKBRIDGE_DATA", "missing"))
    if not (data / "terrain/quarry.laz").is_file():
        pytest.skip("the quarry's survey is not in ROCKBRIDGE_DATA")
    bedding = {"dip_deg": 45, "dip_direction_deg": 335, "spacing_m": [1.5, 3], "persistence": 0.95}
    quarry = {
        "rock": {"density_kg_m3": 2650},
        "joints": {"cohesion_kpa": 25, "friction_deg": 33},
        "bridges": {"cohesion_kpa": 1000, "friction_deg": 42},
        "terrain": {"file": str(data / "terrain/quarry.laz")},
        "joint_survey": {"file": str(data / "joints/lastoni.xlsx"), "spacing_m": [1.0, 2.5]},
        "joint_set": [bedding | {"name": "bedding"}],
    }
    found = rockbridge.screen(quarry, out=tmp_path, set={"screen.confirm": 0})["candidates"]
    slabs = [one for one in found if one["mode"] == "planar" and "bedding" in one["joints"][0]]
    slab = min(
        slabs, key=lambda one: np.hypot(*np.subtract(one["position"][:2], [494928, 5420600]))
    )
    assert slab["position"][:2] == pytest.approx([494928, 5420600], abs=20)
    checked = rockbridge.check(slab["scenario"], out=tmp_path / "check")
    assert checked["face"] == pytest.approx({"dip_deg": 82, "dip_direction_deg": 341}, abs=4)
    assert "bedding" in checked["kinematics"]["planar"]


def test_screen_warns_of_an_earthquake_and_hands_its_findings_on(tmp_path):
    bedding = {"dip_deg": 18, "dip_direction_deg": 180, "spacing_m": 8}
    wall = {key: SLIDE[key] for key in ("rock", "terrain")} | {
        "joint_set": [bedding, bedding | {"dip_deg": 17}]
    }
    wall |= {"joints": {"friction_deg": 35}, "safety": {"seismic_coefficient": 0.35}}
    wall |= {"remark": "A trial.", "screen": {"confirm": 0}}
    found = rockbridge.screen(wall, out=tmp_path)
    first, *others = found["candidates"]
    shaken = (cos(18) - 0.35 * sin(18)) * tan(35) / (sin(18) + 0.35 * cos(18))
    assert [first["fos"], first["fos_seismic"]] == pytest.approx([tan(35) / tan(18), shaken], 0.01)
    assert first["misses"] == ["seismic"]
    assert any("in an earthquake" in text for text in found["warnings"])
    handed = tomllib.loads(Path(first["scenario"]).read_text())
    assert handed["screen"]["others_below_target"] == len(others) > 0
    assert handed["screen"]["others_failing"] == 0
    assert handed["remark"].startswith("A trial. This covers only one mass")
    assert ("survey ends" in handed["remark"]) == first["clipped"]
    assert ("sides are assumed" in handed["remark"]) == first["sides_assumed"]


@pytest.mark.usefixtures("unpainted")
def test_support_states_the_true_gaps_and_asks_for_mesh_where_friction_alone_holds(tmp_path):
    rough = {"joints.friction_deg": DIP + 3, "joints.cohesion_kpa": 0, "slide.blocks": 5}
    rough |= {"joint_set.1.spacing_m": 2}
    found = rockbridge.support(SLIDE, 1.3, out=tmp_path, set=rough, workers=1)
    anchors = tomllib.loads(Path(found["scenario"]).read_text())["anchor"]
    steps_m = np.diff([one["position"] for one in anchors], axis=0)
    gaps_m = steps_m[np.abs(steps_m[:, 2]) < 0.05, 0]
    assert found["pattern"]["spacing_m"] == pytest.approx([gaps_m.min(), gaps_m.max()], abs=0.02)
    assert any("mesh" in text for text in found["warnings"])

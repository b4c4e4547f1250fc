"""The ensemble of runouts, and the mobility of large masses."""

import json
import math

import numpy as np
import pytest
import shapely
from support import answer, command, quarry, write_toml

import rockbridge
from dem.solver import UnstableError
from scenarios.analyses.runout import RunoutCase
from scenarios.results.hazard import HazardResult
from scenarios.verification.bench import blocks, box, run
from scenarios.verification.degrees import tan

ROAD = [{"name": "road", "line": [[40, -9], [40, 9]]}]


def skid(side_m=2.0, speed_m_s=20.0):
    level = {
        "origin": [0, 0],
        "azimuth_deg": 90,
        "width_m": 15 * side_m,
        "points": [[-side_m, 0], [60 * side_m, 0]],
    }
    half = -side_m / 2, side_m / 2
    tables = blocks([box(half, half, (0, side_m / 8))], [], 2000, 30) | {
        "terrain": {"profile": level}
    }
    tables["block"][0]["velocity_m_s"] = [speed_m_s, 0, 0]
    return tables | {"runout": {"max_duration_s": 200}}


def test_the_percentiles_are_those_of_the_friction_s_range(tmp_path):
    found = rockbridge.hazard(skid() | {"asset": ROAD}, out=tmp_path, workers=1)
    low, median, high = (20**2 / (2 * 9.81 * tan(30 + more)) for more in (3.6, 0, -3.6))
    assert found["members"] == 21
    assert found["distance_m"] == pytest.approx(
        {"low": low, "median": median, "high": high}, rel=0.01
    )
    # Its middle comes within its radius of the road below 27.4 degrees: at 26.1, 26.4, 26.8, 27.2.
    assert found["assets"][0]["probability"] == pytest.approx(4 / 21)
    assert found["assets"][0]["volume_m3"] == pytest.approx({"low": 0, "median": 0, "high": 1})
    features = json.loads((tmp_path / "outlines.geojson").read_text())["features"]
    (reach,) = (one["geometry"] for one in features if one["properties"]["layer"] == "reach")
    assert shapely.geometry.shape(reach).bounds[2] == pytest.approx(
        1 + found["farthest_m"]["high"], abs=1
    )


def test_protections_are_compared_on_the_same_runs(tmp_path):
    berm = {"line": [[8, -40], [8, 40]], "height_m": 8, "width_m": 8}
    tables = quarry(tmp_path, 40) | {
        "asset": [{"name": "road", "line": [[13, -40], [13, 40]]}],
        "protection": [{"name": "nothing"}, {"name": "a berm", "earthwork": [berm]}],
    }
    tables["runout"] = {"blocks": 40, "members": 3}
    options = write_toml(tmp_path / "s.toml", tables), "--out", tmp_path / "out", "--workers", 1
    found = answer("hazard", *options)
    nothing, bermed = (one["assets"][0] for one in found["protections"])
    assert nothing["volume_m3"] == found["assets"][0]["volume_m3"]
    assert nothing["volume_change_m3"] == {"low": 0, "median": 0, "high": 0}
    assert bermed["volume_change_m3"]["median"] < 0
    assert all(run["farthest_m"] > 0 for run in found["runs"]) and len(found["empirical"]) == 2
    assert "road: reached by" in command("hazard", *options).stdout


def test_mobility_grows_with_the_volume_without_a_jump():
    sides_m = (8 * np.logspace(2, 8, 13)) ** (1 / 3)
    ways = [  # in ways that friction alone would allow, at a speed that suits the size
        run(RunoutCase.of, skid(side_m, math.sqrt(9.81 * side_m))).centre_of_mass_travel_m
        / (side_m / 2 / tan(30))
        for side_m in sides_m.tolist()
    ]
    drag, friction = 20 / 1500 / 1e8 ** (1 / 3), 0.09 / (1 + 1 / 3)
    voellmy_m = math.log1p(drag * 9.81 * sides_m[-1] / friction) / (2 * 9.81 * drag)
    assert [ways[0], ways[-1]] == pytest.approx(
        [1, voellmy_m * 2 * tan(30) / sides_m[-1]], rel=0.02
    )
    assert (np.diff(np.log(ways)) > -0.005).all() and np.diff(np.log(ways)).max() < 0.55


def test_fixed_blocks_and_the_off_switch_keep_plain_friction():
    on_terrain = skid(200.0, 40.0) | {"runout": {"mobility": False}}
    fixed = {key: value for key, value in skid(200.0, 40.0).items() if key != "terrain"}
    fixed["block"].append(
        {"vertices": box((-200, 900), (-200, 200), (-9, 0)).tolist(), "fixed": True}
    )
    for tables in (on_terrain, fixed):
        way_m = run(RunoutCase.of, tables).centre_of_mass_travel_m
        assert way_m == pytest.approx(40**2 / (2 * 9.81 * tan(30)), rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_no_mass_gains_energy(seed, tmp_path):
    rng, tables = np.random.default_rng(seed), quarry(tmp_path, 60)
    for joints in tables["joint_set"]:
        joints["spacing_m"] = float(10 ** rng.uniform(-2, 0))  # up to 400 joints to a block
    tables["terrain"]["ground"] = ["soft_soil", "talus", "road", "bedrock"][seed]
    assert run(RunoutCase.of, tables | {"seed": seed}).energy.imbalance < 0.02


def test_another_member_is_pictured_if_the_first_breaks_down(tmp_path, monkeypatch):
    def simulate(case, *means, real=RunoutCase.simulate):
        if case.deviations == 0:
            raise UnstableError("it broke")
        return real(case, *means)

    monkeypatch.setattr(RunoutCase, "simulate", simulate)
    found = rockbridge.hazard(skid() | {"runout": {"members": 3}}, out=tmp_path, workers=1)
    assert (found["members"], found["unknown"], found["reach_is_lower_bound"]) == (2, 1, True)
    text = rockbridge.read(tmp_path / "hazard.h5").result(HazardResult).text()
    assert text.count("reaches at least") == 2
    assert "poses" in rockbridge.read(tmp_path / "runout.h5").arrays


def test_a_few_huge_blocks_on_a_gridded_toe_gain_no_energy(tmp_path):
    x, y = np.meshgrid(np.arange(-60, 61.0), np.arange(-60, 61.0))
    ahead_m = x * math.sin(math.radians(120)) + y * math.cos(math.radians(120))
    z = np.clip(-ahead_m * tan(70), 0, 20)
    np.savetxt(tmp_path / "wall.xyz", np.c_[x.ravel(), y.ravel(), z.ravel()])
    axes = np.array([[0.866, -0.5], [0.5, 0.866]])
    tables = {
        "rock": {"density_kg_m3": 2600},
        "joints": {"friction_deg": 30},
        "terrain": {"file": str(tmp_path / "wall.xyz")},
        "slide": {
            "outline": (np.array([[-29, -25], [0, -25], [0, 25], [-29, 25]]) @ axes).tolist(),
            "surface": {"point": [0, 0, 0.03], "dip_deg": 35, "dip_direction_deg": 120},
        },
    }
    assert run(RunoutCase.of, tables).energy.imbalance < 0.02

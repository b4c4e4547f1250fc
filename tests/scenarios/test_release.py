"""A runout is that of a mass that has failed, however it was brought to."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import rockbridge
from scenarios.verification.degrees import G, cos, sin, tan
from scenarios.verification.drawn import PLANAR


@pytest.fixture
def first_second(tmp_path):
    def run(friction_deg, **more):
        tables = replace(PLANAR, friction_deg=friction_deg, cohesion_pa=0).tables(tmp_path) | more
        tables["slide"] |= {"blocks": 20, "persistence": more.pop("persistence", 1.0)}
        tables.pop("persistence", None)
        tables["runout"] = {"max_duration_s": 1.0, "mobility": False}
        return rockbridge.runout(tables, out=tmp_path), rockbridge.fos(tables, out=tmp_path)["fos"]

    return run


def travel_m(factor):
    return G * sin(35) * (1 - factor) / 2


def test_the_bridges_are_gone(first_second):
    result, _ = first_second(25, persistence=0.5)
    assert result["centre_of_mass_travel_m"] == approx(travel_m(tan(25) / tan(35)), rel=0.05)
    assert result["release"] is None


def test_the_water_that_failed_it_stays(first_second):
    result, wet = first_second(37, water={"head_m": 4})
    assert wet < 0.9 < 1 < tan(37) * cos(35) / sin(35)
    assert result["centre_of_mass_travel_m"] == approx(travel_m(wet), rel=0.1)
    assert result["release"] is None


def test_a_mass_that_friction_would_hold_is_let_go_and_says_so(first_second):
    result, dry = first_second(42)
    assert result["release"]["friction_share"] == approx(0.9 / dry, rel=0.01)
    assert result["centre_of_mass_travel_m"] == approx(travel_m(0.9), rel=0.1)


def test_a_mass_that_would_only_just_shift_is_let_go_too(first_second):
    result, dry = first_second(34.8)
    assert 0.98 < dry < 1
    assert result["centre_of_mass_travel_m"] == approx(travel_m(0.9), rel=0.1)


def test_a_deep_stack_of_thin_slabs_slides_off_as_one_body(tmp_path):
    tables = replace(PLANAR, friction_deg=28, cohesion_pa=0).tables(tmp_path)
    plane = {key: tables["slide"]["surface"][0][key] for key in ("dip_deg", "dip_direction_deg")}
    across = plane["dip_direction_deg"]
    tables["joint_set"] = [
        plane | {"spacing_m": [0.1, 0.2]},
        {"dip_deg": 75, "dip_direction_deg": (across + 185) % 360, "spacing_m": [2, 4]},
        {"dip_deg": 85, "dip_direction_deg": (across + 275) % 360, "spacing_m": [2, 4]},
    ]
    tables["runout"] = {"blocks": 700, "max_duration_s": 1.0, "mobility": False}
    rockbridge.runout(tables, out=tmp_path)
    speeds_m_s = rockbridge.read(tmp_path / "runout.h5").arrays["speed_m_s"][-1]
    assert np.quantile(speeds_m_s, [0.1, 0.9]) == approx(2 * travel_m(tan(28) / tan(35)), rel=0.2)


def test_slabs_that_lean_and_jam_give_only_a_lower_bound(tmp_path):
    result = rockbridge.runout("toppling", out=tmp_path)
    assert result["share_left_in_source"] > 0.9
    assert result["reach_is_lower_bound"]
    assert any("jams" in warning for warning in result["warnings"])

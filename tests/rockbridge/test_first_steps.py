"""`init`, the cases of our own making, and what `check` tells a newcomer."""

import json

import numpy as np
import pytest
from pytest import approx
from typer.testing import CliRunner

import rockbridge
from rockbridge.cli import app


def test_init_runs_as_it_stands_and_its_readings_are_its_own_simulation(tmp_path):
    made = json.loads(CliRunner().invoke(app, ["init", str(tmp_path / "a"), "--json"]).stdout)
    assert "simulated" in made["remark"]
    checked = rockbridge.check(made["scenario"], out=tmp_path / "out")
    moved_mm = rockbridge.simulate(made["scenario"], out=tmp_path / "out")["displacement_mm"]
    assert not checked["warnings"]
    for name, read in checked["monitoring"]["stations"].items():
        assert read == {"readings": 53, "net_mm": approx(moved_mm[name], rel=0.15)}
    seconds = checked["estimated_s"]
    assert seconds["sweep"] > seconds["simulate"] > 0


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "rain.csv").write_text("mine")
    result = CliRunner().invoke(app, ["init", str(tmp_path)])
    assert result.exit_code == 2 and "already holds rain.csv" in result.output
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_init_from_a_case(tmp_path):
    assert rockbridge.init(tmp_path / "a", "toppling")["files"] == ["scenario.toml"]
    with pytest.raises(rockbridge.InputError, match=r"Choose from .*quarry-wedge"):
        rockbridge.init(tmp_path / "b", "wedge")


def test_check_echoes_the_readers_notes_and_names_that_do_not_match(tmp_path):
    scenario = rockbridge.init(tmp_path)["scenario"]
    rows = "date,P1 (cm),P9 (cm)\n2023-01-01,0,0\n2023-02-01,n/a,1\n2023-03-01,2.5,2\n"
    (tmp_path / "readings.csv").write_text(rows)
    said = CliRunner().invoke(app, ["check", scenario, "--out", str(tmp_path / "out")]).stdout
    assert "P1: 2 readings, +25.0 mm" in said and "n/a count as gaps" in said
    assert "no readings of station 'P2'" in said and "readings of 'P9'" in said


def test_the_toppling_case_topples_long_before_it_could_slide(toppling):
    assert toppling["mechanism"] == "toppling"
    assert toppling["fos"] < 0.5 * np.tan(np.radians(40)) / np.tan(np.radians(15))


def test_the_quarry_wedge_slides_along_its_line_of_intersection(tmp_path):
    result = rockbridge.check("quarry-wedge", out=tmp_path)
    plunge_deg = np.degrees(np.arctan(np.tan(np.radians(50)) * np.cos(np.radians(50))))
    assert result["sliding_azimuth_deg"] == approx(185) and not result["warnings"]
    assert result["sliding_plunge_deg"] == approx(plunge_deg)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"terrain.asc"', "\u201cterrain.asc\u201d", "left double quotation mark"),
        ("blocks = 60", "blocks =\u00a060", "no-break space"),
        ("= 0.03", "= 0,03", "`gain_m_per_mm = 0,03.*decimals a point"),
        ('"terrain.asc"', r'"data\terrain.asc"', "forward slashes"),
        ("[[station]]", "[station]", "double brackets"),
    ],
)
def test_a_scenario_as_people_type_it_gets_its_mend(old, new, message, tmp_path):
    rockbridge.init(tmp_path)
    path = tmp_path / "scenario.toml"
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(rockbridge.InputError, match=f"scenario.toml.*{message}"):
        rockbridge.check(path, out=tmp_path / "out")

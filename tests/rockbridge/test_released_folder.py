"""`format_1/` was written by the first release. Never write it again: users keep theirs too."""

import json
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import rockbridge
from backanalysis.inversion.results import InvertResult, RankResult
from dem.stages import runout as stage
from scenarios.results.check import CheckResult
from scenarios.results.hazard import HazardResult
from scenarios.results.runs import CreepResult, FosResult, RunoutResult, ShakeResult
from scenarios.results.sweep import SweepResult
from viz.report.page import page_of
from viz.results import Results

KINDS = {
    "check": CheckResult,
    "fos": FosResult,
    "simulate": CreepResult,
    "shake": ShakeResult,
    "sweep": SweepResult,
    "invert": InvertResult,
    "rank": RankResult,
    "runout": RunoutResult,
    "hazard": HazardResult,
}


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "site"))
    return tmp_path / "site"


@pytest.mark.parametrize("name", KINDS)
def test_each_stage_opens_with_every_value_that_it_was_stored_with(site, name):
    stored = rockbridge.read(f"out/{name}.h5")
    found = stored.result(KINDS[name]).as_json()
    if name == "hazard":  # an asset's values were the worst of the runs
        found["assets"] = [
            one["worst"] | {"probability": one["probability"]} for one in found["assets"]
        ]
    added = {"alarms": []} | ({"ruled_out": []} if name == "rank" else {})
    assert found == stored.summary | added


@pytest.mark.parametrize("name", ["check", "fos", "simulate", "shake", "runout"])
def test_a_command_still_gives_every_key_that_it_gave(site, name):
    old = rockbridge.read(f"out/{name}.h5")
    assert old.summary.keys() <= getattr(rockbridge, name)("scenario.toml", out="out").keys()
    assert old.arrays.keys() <= rockbridge.read(f"out/{name}.h5").arrays.keys()


def test_it_can_be_viewed_reported_and_added_to(site):
    found = rockbridge.read("out/invert.h5").summary
    assert rockbridge.view("out", png="a.png")["files"] == ["a.png"]
    page = page_of(Results(site / "out", "invert"))
    assert f"{found['persistence']['median']:.3f}" in page and "runs out farthest" in page
    rockbridge.runout("scenario.toml", out="out")
    answers = openpyxl.load_workbook("out/tables.xlsx")["Answers"]
    assert answers["B4"].value == pytest.approx(found["persistence"]["median"])
    assert (site / "out/maps/hazard_probability.tif").is_file()


def analyse_still(**options):
    """Readings that do not move need no training."""
    pd.read_csv("readings.csv").assign(P1_mm=[0, 0.2] * 6 + [0]).to_csv("still.csv", index=False)
    return rockbridge.analyse("scenario.toml", "still.csv", out="out", workers=1, **options)


def test_a_record_too_short_to_forecast_is_still_flagged_when_stale(site):
    pd.read_csv("readings.csv").iloc[::4].assign(P1_mm=0.1).to_csv("few.csv", index=False)
    given = {"scenario": "scenario.toml", "monitoring": "few.csv", "out": "out", "workers": 1}
    assert "STALE" not in str(rockbridge.invert(**given, as_of="2021-03-05")["warnings"])
    found = rockbridge.analyse(**given, as_of="2021-08-01")
    page = Path(found["report"]).read_text("utf-8")
    assert found["forecast"] is None and str(found["warnings"]).count("STALE") == 1
    for expected in ("As of 2 March 2021", "too old to say", "few.csv (given with --monitoring)"):
        assert expected in page


@pytest.mark.usefixtures("unpainted")
def test_a_later_runout_keeps_the_hazard_maps_and_marks_the_report(site):
    report = Path(analyse_still()["report"])
    maps = {path: path.read_bytes() for path in site.glob("out/maps/hazard_*")}
    rockbridge.runout("scenario.toml", out="out", set={"terrain.friction_deg": 10})
    later = json.loads((site / "out/runout.json").read_text())
    assert any("out of date" in warning for warning in later["warnings"])
    assert report.read_text("utf-8").count("OUT OF DATE") == 1
    assert len(maps) == 5 and all(path.read_bytes() == content for path, content in maps.items())
    analyse_still()
    rockbridge.runout("scenario.toml", out="out")
    assert "OUT OF DATE" not in report.read_text("utf-8")


@pytest.mark.usefixtures("unpainted")
def test_rock_lost_in_a_later_member_and_a_member_that_fails_reach_the_report(site, monkeypatch):
    def troubled(edge, solver, real=stage._Edge.patrol, seen=[]):  # noqa: B006
        seen += [] if any(edge is one for one in seen) else [edge]
        if len(seen) == 3:
            raise FloatingPointError("overflow")
        edge.lost[:] = len(seen) == 2
        real(edge, solver)

    monkeypatch.setattr(stage._Edge, "patrol", troubled)
    result = analyse_still()
    page = Path(result["report"]).read_text("utf-8")
    for trouble in ("rock went through the ground", "the run failed"):
        assert f"in 1 of 3 runouts {trouble}" in page
        assert any(f"in 1 of 3 runouts {trouble}" in warning for warning in result["warnings"])
    (road,) = result["assets"]
    assert road["probability"] is None
    runs = json.loads((site / "out/hazard.json").read_text())["runs"]
    cut_short = sum(run["reach_is_lower_bound"] for run in runs)
    assert road["bounds"] == pytest.approx([0, (1 + cut_short) / 3])

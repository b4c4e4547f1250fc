"""The built-in case, which is also the suite's one slope of hundreds of bonded blocks."""

import numpy as np
import pytest

from scenarios.build.slope import build_slope
from scenarios.build.timeline import build_timeline
from scenarios.load import load_scenario
from scenarios.runs.history import creep_run
from scenarios.runs.inspection import inspect

SUMMER = "calendar.end=2018-09-14"


def history(*changes):
    scenario = load_scenario("fengning", changes)
    return creep_run(scenario, build_timeline(scenario), 1)


def test_it_is_cut_finely_enough_and_is_free_to_slide_east():
    scenario = load_scenario("fengning")
    summary = inspect(scenario, build_timeline(scenario)).summary
    assert summary["blocks"] >= 200
    assert summary["volume_m3"] == pytest.approx(summary["source_volume_m3"], rel=0.01)
    assert summary["sliding_azimuth_deg"] == pytest.approx(110, abs=0.1)
    assert summary["warnings"] == []
    assert build_slope(scenario, for_runout=True).model.blocks >= 1500


@pytest.mark.parametrize(
    ("persistence", "outcome"), [(0.8, "stable"), (0.98, "creeping"), (1.0, "collapsed")]
)
def test_low_persistences_stand_high_ones_collapse_and_those_between_creep(persistence, outcome):
    summary = history(SUMMER, f"slide.persistence={persistence}").summary
    assert summary["outcome"] == outcome
    if outcome != "stable":
        assert summary["inner_slip_mm"] < 0.05 * summary["surface_slip_mm"]


def test_twice_the_steps_a_day_change_the_history_by_under_2_percent():
    usual, finer = (
        history(SUMMER, "slide.persistence=0.98", "blasting={}", f"creep.refinement={n}").arrays[
            "along_mm"
        ]
        for n in (1, 2)
    )
    assert usual[-1].min() > 50
    assert np.abs(usual - finer).max() < 0.02 * usual[-1].min()


def test_the_far_blasts_leave_no_slip_and_shortcuts_change_nothing():
    december = "calendar={start=2018-11-25,end=2019-01-05}", "slide.persistence=0.95"
    quick, slow = (history(*december, f"creep.shortcuts={on}") for on in ("true", "false"))
    assert slow.summary["blast_slip_mm"] < 1.0
    assert np.abs(quick.arrays["along_mm"] - slow.arrays["along_mm"]).max() < 0.5

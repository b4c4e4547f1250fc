"""The whole chain on one slab, whose readings come from a direct run that training never sees."""

import hashlib
import html
import itertools
import json
import math
import shutil
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from support import answer, command, creeping_slab, write_toml

import rockbridge
from backanalysis.inversion import nearest, sampler, weighting
from scenarios.analyses.creep import CreepCase
from scenarios.execution.executor import Executor
from scenarios.fingerprint import fingerprint
from scenarios.store import read_run
from scenarios.verification.exact_statics import incline_fos, jennings_strength

TRUTH = 0.9637
KNOWN = ["--set", f"slide.persistence={TRUTH}"]
LABELS = "ALARM: ", "WARNING: ", "Note: "
TWIN = "alternative=[{name='twin', surface={point=[0,0,0], dip_deg=35, dip_direction_deg=90}}]"
ESTIMATES = "persistence", "cohesion_kpa", "friction_deg", "fos", "runout_m", "runout_width_m"


@pytest.fixture(scope="module", autouse=True)
def samples_are_shared():
    """Many tests give the sampler the same job, which it does once.

    A target is known by its values, so whatever changes the posterior has it sampled anew.
    """
    known = {}

    def anneal(log_target, proposal, count, moves, rng):
        values = log_target(proposal.draw(200, np.random.default_rng(0)))
        job = fingerprint(values, proposal, count, moves, rng.bit_generator.state)
        if job not in known or (values <= sampler.IMPOSSIBLE).all():
            sample = sampler.anneal(log_target, proposal, count, moves, rng)
            known[job] = sample, rng.bit_generator.state
        sample, rng.bit_generator.state = known[job]
        return sample

    with pytest.MonkeyPatch.context() as patch:
        for module in (weighting, nearest):
            patch.setattr(module, "anneal", anneal)
        yield


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a slab")
    tables = creeping_slab(folder)
    tables["what_if"] = [
        {"name": "deluge", "storm_mm": 2000, "days": 5},
        {"name": "drains", "head_factor": 0, "days": 5},
    ]
    write_toml(folder / "slab.toml", tables)
    answer("simulate", folder / "slab.toml", "--out", folder / "truth", *KNOWN)
    return folder


@pytest.fixture(scope="module")
def readings(site):
    table = pd.read_csv(site / "truth" / "history.csv").drop(columns="rain_mm").set_index("date")
    return table + np.random.default_rng(0).normal(0, 1.0, table.shape)


@pytest.fixture(scope="module")
def analysis(site, readings):
    readings.to_csv(site / "noisy.csv")
    return answer(
        "analyse",
        site / "slab.toml",
        "--monitoring",
        site / "noisy.csv",
        "--out",
        site / "out",
        "--workers",
        1,
    )


def invert(site, table):
    table.to_csv(site / "other.csv")
    return rockbridge.invert(
        site / "slab.toml", site / "other.csv", out=site / "out", workers=1, set=["what_if=[]"]
    )


def holds(estimate, truth):
    return estimate["low"] <= truth <= estimate["high"]


def test_the_truth_is_inside_intervals_that_are_narrower_than_the_prior(site, analysis):
    strength = jennings_strength(TRUTH, 30, 22, 600, 40)
    fos = answer("fos", site / "slab.toml", "--out", site / "truth", *KNOWN)["fos"]
    assert analysis["verdict"] == "identified"
    for key, truth in zip(
        ESTIMATES, (TRUTH, strength.cohesion, strength.friction, fos), strict=False
    ):
        assert holds(analysis[key], truth), key
    found, prior = analysis["persistence"], analysis["comparison"]["prior"]
    assert found["high"] - found["low"] < 0.6 * (prior["high"] - prior["low"])
    assert analysis["sampling"]["groups_agree"] and analysis["sampling"]["lstm_agrees"]
    assert holds(analysis["comparison"]["lstm"], TRUTH)
    assert analysis["stages"][-1]["persistence"] == found  # one posterior
    assert holds(analysis["persistence_range"], found["low"])
    assert all(holds(analysis[key], analysis[key]["median"]) for key in ESTIMATES)


def test_the_confirming_run_follows_the_readings(analysis, readings):
    assert max(analysis["confirming_run"]["rmse_mm"].values()) < 0.1 * readings.iloc[-1].mean()


def test_what_ifs(analysis):
    deluge, drains = analysis["what_if"]
    assert deluge["probability_of_collapse"] > 0.9
    assert drains["probability_of_collapse"] == 0
    (left_alone,) = analysis["doing_nothing"]
    assert left_alone["days"] == 5
    assert left_alone["movement_mm"]["median"] >= drains["movement_mm"]["median"]


def test_the_report_and_a_forecast_are_made(analysis):
    assert f"{analysis['persistence']['median']:.3f}" in Path(analysis["report"]).read_text(
        encoding="utf-8"
    )
    assert len(analysis["forecast"]["forecast"]) == 6


def test_the_report_has_the_hash_of_the_readings_that_were_given(site, analysis):
    digest = hashlib.sha256((site / "noisy.csv").read_bytes()).hexdigest()
    assert digest in Path(analysis["report"]).read_text(encoding="utf-8")


def test_the_sweep_is_stored_reused_and_right(site, analysis):
    sweep = answer("sweep", site / "slab.toml", "--out", site / "out")
    assert (sweep["runs"], sweep["reused"], sweep["failed"]) == (41, 41, 0)
    assert [case["persistence"] for case in sweep["cases"]] == pytest.approx(
        np.linspace(0.6, 1, 41)
    )
    outcomes = [case["outcome"] for case in sweep["cases"]]
    assert outcomes == sorted(outcomes, key=["stable", "creeping", "collapsed"].index)
    assert len(set(outcomes)) == 3
    with h5py.File(site / "out" / "sweep.h5") as file:
        assert file.attrs["format_version"] == 1
        assert file["arrays/0/along_mm"].shape == (241, 2)
    assert read_run(site / "out" / "sweep.h5").settings["bridges"]["cohesion_kpa"] == 600

    dry = rockbridge.sweep(
        site / "slab.toml", out=site / "dry", workers=1, set=["water={head_m=0}", "calendar={}"]
    )
    for case in dry["cases"]:
        strength = jennings_strength(case["persistence"], 30e3, 22, 600e3, 40)
        exact = incline_fos(35, strength.friction, strength.cohesion, 1600, 1600 * 10 * 2600)
        assert case["fos"] == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize(
    "form", ["four readings", "late, gappy and with outliers", "vectors", "with its rain"]
)
def test_other_readings_need_no_new_runs_or_training(site, analysis, readings, form):
    before = {path.name for path in (site / "out" / "runs").iterdir()}
    table = readings.iloc[::80]
    if form.startswith("late"):
        table = readings.iloc[60:].mask(np.random.default_rng(1).random((181, 2)) < 0.3)
        table.iloc[[20, 90], 0] += 400
    elif form != "four readings":
        name = "history_vectors.csv" if form == "vectors" else "history.csv"
        table = pd.read_csv(site / "truth" / name).set_index("date")
    result = invert(site, table)
    assert result["verdict"] == "identified"
    assert holds(result["persistence"], TRUTH)
    made = {path.name for path in (site / "out" / "runs").iterdir()} - before
    assert sum(name.startswith("creep") for name in made) <= 3  # to confirm the answer
    assert not [name for name in made if name.startswith(("fos", "network"))]


def test_week_after_week_nothing_is_simulated_or_trained_again(site, analysis, readings):
    """With no calendar, so that it grows with the readings and the rain."""
    readings.to_csv(site / "other.csv")
    shutil.copytree(site / "out" / "runs", site / "weekly" / "runs")
    options = {"set": ["what_if=[]", "calendar={}"], "out": site / "weekly", "workers": 1}
    job = partial(rockbridge.invert, site / "slab.toml", site / "other.csv", **options)
    first = job(as_of="2021-08-01")
    before = set((site / "weekly" / "runs").iterdir())
    second = job(as_of="2021-08-08")
    made = [path.name for path in set((site / "weekly" / "runs").iterdir()) - before]
    assert 1 <= len(made) <= 3 and all(name.startswith("creep") for name in made)
    assert (first["changes"], first["earlier"]) == ([], [])
    assert [one["persistence"] for one in second["earlier"]] == [first["persistence"]]
    assert "2021-08-01, the verdict is unchanged" in second["changes"][0]

    again = job(as_of="2021-08-01")  # the later week must not show, nor the later rows
    readings.loc[:"2021-08-01"].to_csv(site / "other.csv")
    for found in (again, job(as_of="2021-08-01")):
        for key in ("persistence", "fos", "fit", "outlook", "earlier", "runout_m"):
            assert found[key] == first[key], key
    readings.iloc[30:].to_csv(site / "other.csv")  # a logger that keeps only its latest rows
    assert job(as_of="2021-08-15")["verdict"] == "identified"


def test_the_outlook_holds_the_later_readings_when_it_is_told_the_rain(site, analysis, readings):
    readings.to_csv(site / "other.csv")
    options = {"set": ["what_if=[]", "outlook.days=60"], "out": site / "out", "workers": 1}
    job = partial(rockbridge.invert, site / "slab.toml", site / "other.csv", as_of="2021-06-01")
    told, blind = (job(**options, future_rows=rows)["outlook"] for rows in (True, False))
    assert (told["water"], blind["water"]) == ("given", "ensemble")
    band, wide = (pd.DataFrame(one["stations"]["P1"]).set_index("date") for one in (told, blind))
    later = readings["P1_mm"].loc[band.index]
    assert band.index[[0, -1]].tolist() == ["2021-06-02", "2021-07-31"]
    assert later.between(band["low"], band["high"]).mean() > 0.8
    assert (band["high"] - band["low"]).iloc[-1] < (wide["high"] - wide["low"]).iloc[-1]


def test_a_calendar_that_outruns_the_rain_does_not_pass_the_usual_rain_for_given(site, analysis):
    options = {"set": ["what_if=[]", "calendar.end=2021-10-10"], "out": site / "out", "workers": 1}
    found = rockbridge.invert(site / "slab.toml", site / "noisy.csv", **options)
    assert found["outlook"]["water"] == "ensemble"


def test_the_engine_bears_out_the_storm_that_is_said_to_fell_the_slope(site, analysis):
    (storm,) = (one for one in analysis["outlook"]["thresholds"] if one["days"] == 1)
    assert 0 <= storm["collapse_possible"] < storm["collapse_likely"]
    events = [{"name": "s", "storm_mm": storm["collapse_likely"], "days": 20}]
    options = {"out": site / "out", "workers": 1, "set": {"what_if": events}}
    (trial,) = rockbridge.invert(site / "slab.toml", site / "noisy.csv", **options)["what_if"]
    assert 0.25 <= trial["probability_of_collapse"] <= 0.8  # half, but for only 20 runs


def test_a_strength_that_wanders_gets_a_worse_fit_and_wider_intervals(site, analysis, readings):
    paces = np.repeat([0.3, 2.5, 0.5, 1.8, 0.2, 3.0], 41)[: len(readings), None]
    slips = readings.rolling(9, center=True, min_periods=1).mean().diff().fillna(0) * paces
    result = invert(site, slips.cumsum() + np.random.default_rng(3).normal(0, 1, readings.shape))
    assert result["verdict"] == "identified"
    assert result["fit"]["explained"] < analysis["fit"]["explained"] > 0.9
    wide, narrow = (one["outlook"]["stations"]["P1"][-1] for one in (result, analysis))
    assert wide["high"] - wide["low"] > narrow["high"] - narrow["low"]


@pytest.mark.parametrize("noise_mm", [0.05, 40])
def test_the_noise_that_is_typed_in_does_not_decide(site, analysis, noise_mm):
    options = {"set": ["what_if=[]", f"monitoring.noise_mm={noise_mm}"], "out": site / "out"}
    result = rockbridge.invert(site / "slab.toml", site / "noisy.csv", workers=1, **options)
    assert (result["verdict"], result["fos"]) == ("identified", analysis["fos"])


def test_a_surge_in_the_last_readings_is_an_alarm(site, analysis, readings):
    result = invert(site, readings + 56 * 0.5 ** (240 - np.arange(len(readings)))[:, None])
    assert "ACCELERATING" in str(result["alarms"]) and "act on the alarm" in result["reason"]
    assert result["outlook"]["probability_of_collapse"] >= 0.1
    last_mm = readings["P1_mm"].iloc[-1] + 56
    assert result["outlook"]["stations"]["P1"][-1]["high"] > last_mm + 30 * 20  # as fast as now


def test_a_surge_after_a_long_rest_is_not_hidden_by_it(site, analysis, readings):
    days = np.arange(len(readings))[:, None]
    moved_mm = np.maximum(days - 233, 0) * 20 - 12 * (days > 100)
    result = invert(site, readings * 0 + moved_mm + np.random.default_rng(4).normal(0, 1, (241, 2)))
    assert "uphill" not in result["reason"] and result["verdict"] != "upper_bound_only"


def test_a_storm_that_has_fallen_since_the_last_reading_counts(site, analysis, readings):
    rain = (site / "rain.csv").read_text() + "2021-08-30,900\n2021-08-31,900\n"
    (site / "storm.csv").write_text(rain)
    changes = {"what_if": [], "water.rain": str(site / "storm.csv")}
    job = partial(rockbridge.invert, site / "slab.toml", site / "noisy.csv", set=changes)
    later, then = (job(out=site / "out", as_of=day) for day in ("2021-09-01", "2021-08-29"))
    assert later["outlook"]["probability_of_collapse"] > 0.9 and later["alarms"]
    assert then["outlook"]["probability_of_collapse"] < 0.5 and not then["alarms"]


def test_a_still_slope_gets_only_an_upper_bound(site, analysis, readings):
    result = invert(site, readings * 0 + np.random.default_rng(2).normal(0, 2, readings.shape))
    assert result["verdict"] == "upper_bound_only"
    assert [result[key] for key in ESTIMATES] == [None] * 6
    stable = [
        case["persistence"]
        for case in read_run(site / "out" / "sweep.h5").summary["cases"]
        if case["outcome"] == "stable"
    ]
    assert max(stable) <= result["persistence_upper_bound"] < TRUTH


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table, days: -table, "uphill"),
        (lambda table, days: table * 0 + 14 * 0.1 ** (240 - days)[:, None], "alarm contradicts"),
        (lambda table, days: table * [1, 0.1], "not on one sliding mass"),
        (lambda table, days: table * 0 + 60 * np.sin(days / 240 * math.pi)[:, None], "come back"),
        (
            lambda table, days: table * 0 + 300 * (days > 130)[:, None],
            "No simulated slope moves like this",
        ),
    ],
)
def test_readings_unlike_the_model_are_refused_with_the_cause(
    site, analysis, readings, change, cause
):
    result = invert(site, change(readings, np.arange(len(readings))))
    assert result["verdict"] == "model_does_not_fit"
    assert cause in result["reason"]
    assert [result[key] for key in ESTIMATES] == [None] * 6


def test_a_sweep_that_misses_the_truth_is_carried_on_and_surfaces_are_ranked(site, readings):
    """By `rank`, which needs no training. Its alternative is the same surface."""
    readings.to_csv(site / "other.csv")
    changes = ["sweep.persistence.from=0.98", TWIN]
    ranked = rockbridge.rank(
        site / "slab.toml", site / "other.csv", out=site / "rank", workers=1, set=changes
    )
    assert [surface["weight"] for surface in ranked["surfaces"]] == pytest.approx([0.5, 0.5])
    assert holds(ranked["surfaces"][0]["persistence"], TRUTH)


def failing_mm(count):
    """On the inverse-velocity line, five days short of failure."""
    return -200 * np.log(1 - np.arange(count) / (count + 4))


def test_an_alarm_at_any_station_comes_first_and_overrules_what_would_reassure(
    site, analysis, readings
):
    readings.assign(P9_mm=failing_mm(len(readings))).to_csv(site / "alarming.csv")
    words = site / "slab.toml", "--monitoring", site / "alarming.csv", "--out", site / "out"
    printed = command("analyse", *words, "--as-of", "2021-08-29").stdout.splitlines()
    result = json.loads((site / "out" / "analyse.json").read_text())
    page = html.unescape(Path(result["report"]).read_text(encoding="utf-8"))
    assert printed[0].startswith("ALARM: P9: FAILURE INDICATED about 2021-09-0")
    assert (result["what_if"], result["forecast"]["station"]) == ([], "P9")
    for calm in ("collapses in", "slipping in the way", "No failure indicated", "it collapses."):
        assert calm not in "\n".join(printed) + page
    listed = [*result["alarms"], *result["warnings"], *result["notes"]]
    assert [line.partition(": ")[2] for line in printed if line.startswith(LABELS)] == listed
    places = [page.index(text) for text in listed]
    assert places == sorted(places) and places[0] < page.index(result["reason"])


def test_a_still_slope_is_not_called_still_under_an_alarm(site, analysis, readings):
    still = np.random.default_rng(2).normal(0, 2, readings.shape) + 0 * readings
    result = invert(site, still.assign(P9_mm=failing_mm(len(readings))))
    assert result["alarms"] and result["verdict"] == "model_does_not_fit"
    assert "persistence_upper_bound" not in result


def test_what_if_runs_that_fail_stay_in_the_count(site, analysis, monkeypatch):
    def fragile(case, *arguments, real=CreepCase.simulate, count=itertools.count()):  # noqa: B008
        return 1 / 0 if next(count) % 4 == 0 else real(case, *arguments)

    monkeypatch.setattr(CreepCase, "simulate", fragile)
    drains = {"what_if": [{"name": "drains", "head_factor": 0, "days": 4}]}
    options = {"out": site / "out", "workers": 1, "set": drains}
    (trial,) = rockbridge.invert(site / "slab.toml", site / "noisy.csv", **options)["what_if"]
    assert (trial["runs"], trial["collapses"], trial["probability_of_collapse"]) == (20, 0, None)
    assert trial["bounds"] == [0, trial["unknown"] / 20] and trial["unknown"] >= 3


@pytest.mark.parametrize(
    ("spoil", "times", "words"),
    [
        ("collapse", 1, "slipping in the way"),
        ("collapse", 99, "collapses after 2021-03-01"),
        ("step", 99, "strays from them"),
    ],
)
def test_only_a_confirming_run_that_follows_the_readings_identifies_a_slope(
    site, analysis, monkeypatch, spoil, times, words
):
    """By `rank`, which needs no training. The engine is made to disagree with the surrogate."""
    tried = []

    def spoilt(*arguments, real=Executor.one):
        tried.append(run := real(*arguments))
        if len(tried) > times:
            return run
        if spoil == "step":
            along_mm = run.arrays["along_mm"]
            stepped_mm = along_mm[-1] * (np.arange(len(along_mm)) > 20)[:, None]
            return run.but(arrays=run.arrays | {"along_mm": stepped_mm})
        arrays = {name: array[:60] for name, array in run.arrays.items()}
        return run.but(outcome="collapsed", last_date="2021-03-01", arrays=arrays)

    monkeypatch.setattr(Executor, "one", spoilt)
    ranked = rockbridge.rank(site / "slab.toml", site / "noisy.csv", out=site / "out", set=[TWIN])
    for surface in ranked["surfaces"]:
        assert words in surface["reason"]
        assert (surface["verdict"] == "identified") == (times == 1) == bool(surface["persistence"])
    assert len(tried) >= (3 if times == 1 else 4)

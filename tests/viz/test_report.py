import re
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from backanalysis.forecast.settings import ForecastSettings
from backanalysis.forecast.station import forecast_station
from scenarios.readers.monitoring import read_monitoring
from scenarios.schema.loads import Monitoring

pytestmark = pytest.mark.usefixtures("no_pictures")


def sentences(report):
    """Each as its colour and its text."""
    pattern = r'<p class="headline (\w+)"><strong>.*?</strong> (.*?)</p>'
    return re.findall(pattern, report.read_text("utf-8"))


def test_a_checker_finds_the_answers_with_their_conditions_and_the_inputs(site, tmp_path):
    runs = site.runs()
    for run in runs.values():
        run.settings["project"] = run.settings["project"] | {"date": "2024-03-05"}
    text = site.words(site.report(tmp_path, runs))
    for expected in (
        "Project Road bypass Author The designer Revision Road Date 5 March 2024",
        "Contents Findings Forecast Readings against the simulation",
        "given this bridge strength and surface 0.937 (0.927 to 0.947) 0.950",
        "0.812 to 0.984",
        "Normal stiffness 4 GPa/m",
        "Dip, degrees Dip direction, degrees Spacing, m",
        "Road 30 90 0.5 to 2",
        "File readings.csv",
        "Doing nothing 30 20 3 0 15% \N{EN DASH} Road 30 20 20 0 100%",
        "JPR at the start 1.0000",
        "Viscosity, Pa s/m 2e+12",
        "Low runs out farthest. The model fits the readings on none of the surfaces",
        "a note on the readings",
        "ab12" * 16,
        "7 to 10",
    ):
        assert expected in text
    assert "0.777" not in text and "someone" not in text


def test_what_was_not_assessed_is_marked_and_other_readings_are_named(site, tmp_path):
    runs = site.runs("model_does_not_fit")
    runs["invert"].summary["readings"] |= {"file": "week 12.csv", "replaces_scenarios": True}
    text = site.words(site.report(tmp_path, {s: runs[s] for s in ("check", "invert")}))
    assert "Low Not assessed" in text and "Not assessed: Road." in text
    assert "File week 12.csv (given with --monitoring)" in text and "File readings" not in text


@pytest.mark.parametrize(
    ("verdict", "changes", "colour", "state", "action"),
    [
        ("identified", {}, "danger", "is slipping", "Keep people and traffic off"),
        ("identified", {"alarms": ["P1 leaps"]}, "danger", "about to fail", "at once"),
        ("upper_bound_only", {"warnings": []}, "quiet", "does not prove", "Go on reading"),
        ("upper_bound_only", {}, "caution", "no slip", "Heed the warnings"),
        ("upper_bound_only", {"warnings": [], "stale": True}, "caution", "too old", "again now"),
        ("model_does_not_fit", {}, "danger", "cannot explain", "until an engineer"),
    ],
)
def test_the_first_screen_is_three_sentences_coloured_by_danger(
    site, tmp_path, verdict, changes, colour, state, action
):
    runs = site.runs(verdict)
    runs["invert"].summary.update(changes)
    runs["invert"].summary["readings"]["stale"] = changes.get("stale", False)
    report = site.report(tmp_path, runs)
    (first, how), (_, reach), (last, what) = sentences(report)
    assert (first, last) == (colour, colour)
    assert how.startswith("As of 1 March 2024") and state in how and action in what
    assert "reaches Road in 1 of the 4 runs" in reach
    screen = site.words(report).partition("Contents")[0]
    assert re.findall(r"(\d+) m\b", screen) == ["73"]
    if "alarms" in changes:
        assert screen.startswith("ALARM: P1 leaps") and "safety factor" not in screen
        assert "overruled by the alarm" in site.words(report)
        assert "creeping" not in site.words(report)


POOR = {"fit": {"rmse_mm": {}, "explained": 0.1, "grade": "poor"}}
ABOVE_ONE = {"fos": {"median": 1.02, "low": 1.01, "high": 1.03}}
ALARM = {"alarms": ["P1 leaps"]}


@pytest.mark.parametrize(
    ("verdict", "chance", "more", "colour", "said", "action"),
    [
        ("identified", 0.03, {}, "danger", "1.040 now and 0.960 at the highest", "piezometer"),
        (
            "identified",
            0.0,
            ABOVE_ONE,
            "caution",
            "within 30 days is under 1%",
            "nears a threshold",
        ),
        ("identified", 0.2, ABOVE_ONE, "danger", "within 30 days is 20%", "at once"),
        ("identified", None, ABOVE_ONE, "caution", "within 30 days is unknown", "Keep people"),
        ("identified", 0.0, POOR, "danger", "fit to the readings is poor", "Keep people"),
        ("identified", 1.0, ALARM, "danger", "within 30 days is over 99%", "at once"),
        ("upper_bound_only", 0.0, {}, "quiet", "is under 1%", "Go on reading"),
        ("upper_bound_only", 0.03, {}, "caution", "is 3%", "Go on reading"),
        ("upper_bound_only", 0.6, {}, "danger", "is 60%", "at once"),
        ("model_does_not_fit", None, {}, "danger", "is unknown", "until an engineer"),
    ],
)
def test_the_first_screen_heeds_the_outlook_and_the_fit(
    site, tmp_path, verdict, chance, more, colour, said, action
):
    runs = site.weekly(verdict, chance=chance, warnings=[], **more)
    (first, how), _, (last, what) = sentences(site.report(tmp_path, runs))
    assert (first, last) == (colour, colour) and said in how and action in what


@pytest.mark.parametrize(("verdict", "more"), [("identified", ALARM), ("model_does_not_fit", {})])
def test_a_low_probability_does_not_reassure_against_an_alarm_or_a_misfit(
    site, tmp_path, verdict, more
):
    text = site.words(site.report(tmp_path, site.weekly(verdict, chance=0.0, **more)))
    assert "probability" not in text.partition("Contents")[0]
    assert "under 1%. Do not rely on this figure" in text and "stands still now" not in text


def test_a_checker_finds_the_outlook_the_changes_and_what_they_rest_on(site, tmp_path):
    runs = site.weekly(weeks=300)
    runs["sweep"].summary["calendar_end"] = "2024-02-02"
    for run in runs.values():
        run.settings["water"] = {"evaporation_mm_day": 2.5, "piezometer_gain": 1.0}
    text = site.words(site.report(tmp_path, runs))
    for expected in (
        "Contents What has changed Findings Outlook Forecast",
        "P Road has moved 7 mm",
        "5 of 300",
        "Safety factor, at the last reading 1.040 (1.020 to 1.060)",
        "It stands still now",
        "speed can add 0.25 (0.111 to 1)",
        "The fit is good",
        "within 30 days of the last reading: 3%",
        "Rain in 3 days, mm 41 180 not by 400",
        "P Road 68.0 2024-03-31 98.0 (86.0 to 110.0)",
        "the fit 1.8",
        "Rain that dry soil takes up, mm 55 water.soil_mm Water: new lag, days 2",
        "4 times slower",
        "Highest head, m 9.50 (7.50 to 11.50)",
        "independent groups of draws do not agree",
        "Evaporation 2.5 mm/day",
        "the model's own error",
    ):
        assert expected in text
    assert "below 0.80 it collapses" not in text and "Piezometer gain" not in text


def test_an_outlook_may_be_bare(site, tmp_path):
    bare = {"days": 1, "probability_of_collapse": None, "stations": {}}
    text = site.words(site.report(tmp_path, site.weekly("model_does_not_fit", outlook=bare)))
    assert "within 1 day of the last reading: unknown" in text and "not mean it is low" in text
    assert "Thresholds" not in text


REPEATED = {  # a value on the first screen, and each place where it is given again
    r"highest water is ([\d.]+\d)": [r"Safety factor, at the highest head ([\d.]+)"],
    r"As of (\d+ \w+ \d+), the slope is slipping": [r"runs from .*? to (\d+ \w+ \d+)"],
    r"within (\d+) days in (\d+) of (?:\d+) runs": [r"Doing nothing (\d+) \d+ (\d+)"],
    r"under its worst water is ([\d.]+), and it needs ([\d.]+\d)": [
        r"Wet, supported some water ([\d.]+) ([\d.]+)"
    ],
    r"As of (\d+ \w+ \d+), the assessed rock with": [r"Date (\d+ \w+ \d+)"],
    r"could travel (\d+) m": [r"The reach of (\d+) m"],
    r"reaches Road in (\d+%)": [r"At each asset.*? Road (\d+%)"],
}


def disagreements(text, patterns):
    """Also returns what is left of the first screen's sentences."""
    # The headline counts the runs, where the tables give their share.
    text = re.sub(r"(\d+) of the (\d+) runs", lambda n: f"{int(n[1]) / int(n[2]):.0%}", text)
    left, differ = text[text.index("As of") : text.index("Made up")], []
    text = text.replace(left, "")
    for said, places in patterns.items():
        if found := re.search(said, left):
            left = left.replace(found[0], "")
            differ += [at for at in places if re.search(at, text).groups() != found.groups()]
    return differ, left


def test_every_value_of_the_headline_is_the_same_in_the_later_sections(site, tmp_path):
    text = site.words(site.report(tmp_path, site.runs()))
    differ, left = disagreements(text, REPEATED)
    assert not differ and re.findall(r"\d+", left) == ["1"]  # the factor that it needs
    assert disagreements(text.replace("water is 0.960", "water is 0.961"), REPEATED)[0]


def test_so_is_every_value_of_a_designs_headline(site, tmp_path):
    runs = site.design({"dry": 1.7, "wet": 1.2996}, bare={"dry": 1.2, "wet": 0.9})
    text = site.words(site.report(tmp_path, runs))
    differ, left = disagreements(text, REPEATED)
    assert not differ and not re.search(r"\d", left)
    assert "water is 1.2996, and it needs 1.3" in text  # rounded, it would seem to pass


SOUND = {"dry": 1.7, "wet": 1.4, "seismic": 1.15}
WEAKER = {
    "name": "Deep",
    "load_cases": [
        {"name": kind, "fos": fos, "target": 1.3, "passes": False}
        for kind, fos in {"dry": 1, "wet": 0.9, "seismic": 0.8}.items()
    ],
}
CHANCE = {"scenario": "", "at": {}, "criterion": "fos < 1", "samples": 50, "failures": 2}
CHANCE |= {"unknown": 0, "probability": 0.04, "bounds": [0.04, 0.04], "low": 0.007, "high": 0.12}
SPREAD = {"cut_matters": True, "cuts": 5, "fos_range": {"low": 1.2, "high": 1.5}}
NARROW = SPREAD | {"fos_range": {"low": 1.36, "high": 1.54}}  # of the wet case, which it passes


def loose(fos):
    return {"loose_parts": [{"volume_m3": 9, "position": [0, 0, 0], "fos": fos, "blocks": [1]}]}


@pytest.mark.parametrize(
    ("factors", "more", "colours", "state", "action"),
    [
        (SOUND, {}, "met met", "meets every target", "watch for movement"),
        ({"dry": 1.7}, {}, "caution caution", "only without water", "easure the water"),
        (SOUND | {"dry": 1.45}, {}, "caution caution", "when dry is 1.45", "Support it"),
        (SOUND | {"seismic": 0.9}, {}, "danger danger", "fail in an earthquake", "Support it"),
        ({"wet": 0.82, "seismic": 0.7}, {}, "danger danger", "water is 0.82", "Keep people"),
        (SOUND, {"alternatives": [WEAKER]}, "danger danger", "Deep&#39; is 0.90", "Keep people"),
        (SOUND, {"probability_of_failure": [CHANCE]}, "caution caution", "may not hold", "judge"),
        (SOUND, {"bare": SOUND | {"wet": 0.9}}, "met danger", "it would fail", "until the anchors"),
        (SOUND, {"fos": loose(0.8)}, "caution caution", "fall on their own", "people from below"),
        (SOUND, {"fos": loose(1.2)}, "caution caution", "single blocks", "those blocks"),
        (SOUND, {"fos": SPREAD}, "caution caution", "lie unfavourably", "the joints"),
        (SOUND | {"dry": 1.54, "wet": 1.53}, {"fos": NARROW}, "caution caution", "unfavour", "Map"),
        ({"dry": 1.8, "wet": 1.53}, {"fos": NARROW}, "met met", "every target", "watch"),
        (SOUND, {"fos": {"warnings": ["coarse"]}}, "caution caution", "a warning", "settle"),
        (SOUND, {"alarms": ["It moves"]}, "danger danger", "an alarm stands", "at once"),
    ],
)
def test_a_design_is_coloured_by_its_worst_case(
    site, tmp_path, factors, more, colours, state, action
):
    (first, how), _, (last, what) = sentences(site.report(tmp_path, site.design(factors, **more)))
    assert f"{first} {last}" == colours and state in how and action in what


@pytest.mark.parametrize(
    ("failing", "colour", "action"),
    [(0, "caution", "other candidates"), (1, "danger", "every mass")],
)
def test_a_supported_mass_does_not_clear_the_rest_of_its_wall(
    site, tmp_path, failing, colour, action
):
    runs = site.design(SOUND, bare=SOUND | {"wet": 0.9 if failing else 1.1})
    for run in runs.values():
        run.settings["screen"] = {"others_below_target": 2, "others_failing": failing}
    (first, how), _, (last, what) = sentences(site.report(tmp_path, runs))
    assert (first, last) == ("caution", colour)
    assert "only one mass of the wall: 2 more miss" in how
    assert action in what and "until the anchors" not in what


@pytest.mark.parametrize(
    ("verdict", "headline"),
    [("upper_bound_only", "An upper bound only"), ("model_does_not_fit", "does not fit")],
)
def test_other_verdicts_show_no_answers(site, tmp_path, verdict, headline):
    runs = site.runs(verdict)
    runs["invert"].summary["persistence"] = {"median": 0.937, "low": 0.9, "high": 0.96}
    text = site.words(site.report(tmp_path, {s: runs[s] for s in ("check", "sweep", "invert")}))
    assert headline in text and "These readings give no estimate" in text
    assert "0.937" not in text


def test_a_reach_that_is_a_lower_bound_marks_no_ground_as_clear(site, tmp_path):
    runs = site.runs()
    runs["runout"].summary["reach_is_lower_bound"] = True
    _, (_, reach), (_, action) = sentences(report := site.report(tmp_path, runs))
    assert "or farther" in reach and "all the ground below it" in action
    assert "from the toe (a lower bound)" in site.words(report)


def test_a_forecasts_alarm_comes_before_the_answers(site, tmp_path):
    days, table = np.arange(95), tmp_path / "readings.csv"
    readings = {"date": np.datetime64("2024-01-01") + days, "P1_mm": -200 * np.log(1 - days / 100)}
    pd.DataFrame(readings).to_csv(table, index=False)
    record, naive = read_monitoring(table, Monitoring()), ForecastSettings(model="drift")
    forecast = forecast_station(record, "P1", 3, naive, as_of=datetime(2024, 4, 4))
    runs = {stage: site.runs()[stage] for stage in ("check", "invert")}
    runs["invert"].summary["alarms"] = forecast.result().alarms
    text = site.words(site.report(tmp_path, runs, forecast))
    assert text.index("FAILURE INDICATED") < text.index("0.937")
    assert f"2024-04-07 {forecast.forecast_mm['median'].iloc[-1]:.1f}" in text
    assert f"{forecast.backtest['drift'][3]['rmse_mm']:.2f}" in text

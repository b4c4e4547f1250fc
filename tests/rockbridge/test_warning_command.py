"""The warning as `forecast` gives it: on made-up hard records, and at many stations."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import creeping_slab, write_toml
from typer.testing import CliRunner

import rockbridge
from backanalysis.forecast.settings import ForecastSettings
from backanalysis.forecast.warning.neighbours import agreement
from backanalysis.forecast.warning.status import watch, watch_stations
from rockbridge.cli import app
from scenarios.errors import InputError
from scenarios.readers.monitoring import read_monitoring

RECORDS = Path(__file__).with_name("warning_records")
DAYS, LAST = np.arange(95), "2024-04-04"


def replay(name, moment, out):
    return rockbridge.forecast(RECORDS / f"{name}.csv", model="drift", as_of=moment, out=out)


def test_the_range_holds_a_failure_that_comes_sooner_than_the_law_says(tmp_path):
    failure = replay("range-too-late", "2024-03-07T10:00", tmp_path)["failure"]
    assert "2024-03-07T10:00" < failure["low"] < "2024-03-07T16:00" < failure["high"]


@pytest.mark.parametrize("moment", ["2021-10-31", "2022-10-31"])
def test_a_monthly_warning_ends_with_its_surge(moment, tmp_path):
    result = replay("warning-never-ends", moment, tmp_path)
    assert (result["failure"], result["alarms"]) == (None, [])


def test_a_slope_that_has_surged_before_gets_no_all_clear(tmp_path):
    result = replay("after-a-surge", "2024-07-17", tmp_path)
    assert result["warning"]["status"] == "accelerating" and result["warnings"]
    assert "no failure" not in str(result).lower()


def failing(day):
    return -200 * np.log(1 - DAYS / day)


def write(folder, columns):
    table = pd.DataFrame({"date": np.datetime64("2024-01-01") + DAYS} | columns)
    table.to_csv(folder / "site.csv", index=False, float_format="%.3f")
    return folder / "site.csv"


@pytest.fixture
def site(tmp_path):
    return write(
        tmp_path,
        {
            "=slow_mm": 0.1 * DAYS,
            "later_mm": failing(115),
            "old_mm": np.where(DAYS < 50, 0.1 * DAYS, np.nan),
            "fast_mm": 3.0 * DAYS,
            "rising_mm": DAYS + DAYS**2 / 200,
            "stuck_mm": 1.0,
            "sooner_mm": failing(100),
        },
    )


def forecast(table, full, **options):
    options |= {"set": {"forecast.full_stations": full}, "out": table.parent / "out"}
    return rockbridge.forecast(table, **{"model": "drift", "as_of": LAST} | options)


def test_stations_come_worst_first_and_all_have_a_forecast(site):
    result = forecast(site, 1, model="auto")
    order = ["sooner", "later", "rising", "old", "stuck", "fast", "=slow"]
    assert [row["station"] for row in result["overview"]] == order
    assert [one["model"] for one in result["stations"].values()] == ["auto"] + 5 * ["drift"]
    assert result["stations"]["fast"]["forecast"][-1]["median"] == pytest.approx(300)
    agreeing = [(row["neighbours_agreeing"], row["neighbours"]) for row in result["overview"]]
    assert agreeing == [(2, 4)] * 3 + [(0, 0)] * 2 + [(1, 4)] * 2
    assert list(pd.read_csv(result["files"][0])["station"]) == [*order[:-1], "'=slow"]


@pytest.mark.usefixtures("unpainted")
def test_the_table_follows_the_alarms_at_once(site):
    options = ["--model", "drift", "--as-of", LAST, "--set", "forecast.full_stations=1"]
    done = CliRunner().invoke(app, ["forecast", str(site), *options, "--out", str(site.parent)])
    starts = [line.split()[:2] for line in done.stdout.splitlines()[:5]]
    assert starts[:2] == [["ALARM:", "sooner:"], ["ALARM:", "later:"]]
    assert starts[3:] == [["Station", "State"], ["sooner", "ALARM:"]]


@pytest.mark.usefixtures("unpainted")
def test_a_station_that_is_no_longer_among_the_worst_keeps_no_old_files(site):
    for full in (2, 1):
        forecast(site, full)
        assert (site.parent / "out" / "forecast_later.png").exists() == (full == 2)


@pytest.mark.usefixtures("unpainted")
def test_forecast_and_the_back_analysis_raise_the_same_alarms(tmp_path):
    columns = {f"F{n}_mm": failing(96 + 1.5 * n) for n in range(13)}
    columns["leap_mm"] = 0.1 * DAYS + 150 * (DAYS == 94)
    columns["new_mm"] = np.r_[np.full(87, np.nan), 0, 3, 8, 17, 35, 75, 170, 480]
    alarms = forecast(table := write(tmp_path, columns), 1)["alarms"]
    alerts, said = watch_stations(read_monitoring(table), pd.Timestamp(LAST))
    soonest = [name for name, alert in alerts.items() if alert.failure]
    assert alarms == [caveat.text for caveat in said if caveat.weight == "alarm"]
    named = [name for alarm in alarms for name in alarm.partition(":")[0].split(", ")]
    assert named == [*soonest, "leap", "new"] and soonest == [f"F{n}" for n in range(13)]
    assert len(alarms) == 12  # ten in full, one for the other four, and the short record's


def test_neighbours_are_the_nearest_stations(tmp_path):
    columns = {f"S{n}_mm": failing(100) if n in (0, 1, 2, 9) else 0.1 * DAYS for n in range(10)}
    record = read_monitoring(write(tmp_path, columns))
    record = replace(record, positions_m={f"S{n}": (10.0 * n, 0.0, 0.0) for n in range(10)})
    alerts = watch(record, pd.Timestamp(LAST), ForecastSettings()).alerts
    found = agreement(alerts, record.positions_m)
    assert (found["S0"], found["S9"], found["S5"]) == ((2, 4), (0, 4), (4, 4))


def test_a_prism_that_was_set_up_later_does_not_stop_a_replay(tmp_path):
    later = np.where(DAYS > 92, 0.1 * DAYS, np.nan)
    prism = {f"new_{axis}_mm": later for axis in ("east", "north", "up")}
    result = forecast(write(tmp_path, {"A_mm": failing(97)} | prism), 1, as_of="2024-04-01")
    assert [row["status"] for row in result["overview"]] == ["failure_indicated", "not_judged"]


@pytest.mark.parametrize("job", [rockbridge.invert, rockbridge.analyse])
def test_the_back_analysis_refuses_a_reading_in_the_future(job, tmp_path):
    write_toml(tmp_path / "slab.toml", creeping_slab(tmp_path))
    table = write(tmp_path, {"A_mm": failing(100)})
    table.write_text(table.read_text().replace(LAST, "2124-04-04"))
    with pytest.raises(InputError, match="2124-04-04 is dated in the future"):
        job(tmp_path / "slab.toml", table, out=tmp_path / "out", workers=1)

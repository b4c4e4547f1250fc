"""A replay reads each file as it would have been read then, notes and all."""

from datetime import datetime

import pandas as pd
import pytest

import rockbridge
from scenarios.errors import InputError
from scenarios.load import parse_scenario
from scenarios.readers.layout import TableLayout
from scenarios.readers.monitoring import read_monitoring
from scenarios.site import resolve
from scenarios.verification.bench import on_incline

DATES, THEN = pd.date_range("2024-01-01", periods=40).strftime("%Y-%m-%d"), datetime(2024, 1, 25)


def rows(heading, cells, count=40, step=1):
    lines = [f"{date},{cells(n)}" for n, date in enumerate(DATES[:count]) if cells(n)]
    return "|".join([heading, *lines[::step]])


def prisms(n):
    """A gap before the replayed date. After it come more gaps, a jump and a line cut short."""
    first = "n/a" if n in (5, 30, 31) else n + n % 3 / 10 + 200 * (n > 33)
    return f"{first}" if n == 36 else f"{first},{2 * n + n % 2 / 10}"


@pytest.mark.parametrize("step", [1, -1])
def test_a_forecast_is_that_of_the_file_as_it_then_was(write, tmp_path, step):
    def forecast(count, as_of):
        path = write(rows("date,A_mm,B_mm", prisms, count, step))
        changes = {"forecast.full_stations": 1}
        return rockbridge.forecast(path, model="drift", as_of=as_of, out=tmp_path, set=changes)

    replayed = forecast(40, "2024-01-25")
    assert "A: no reading on 1 of 25 dates" in replayed["notes"]
    assert replayed == forecast(25, "2024-01-25")
    later = str(read_monitoring(write(rows("date,A_mm,B_mm", prisms, 40, step))).notes)
    assert all(words in later for words in ("3 of 40 dates", "sudden jump", "ends early"))


def test_the_notes_on_water_and_blasts_count_no_later_row(write):
    def rain(n):
        return "" if n in (3, 32) else f"{n * 7 % 5}"

    blasts = "date,ppv_mm_s|2024-01-30,9|2024-01-30,9"
    level = rows("date,level_m", lambda n: "n/a" if n in (4, 33, 34) else f"{n / 10}")
    water = {"rain": write(rows("date,rain_mm", rain), "r.csv"), "level": write(level, "l.csv")}
    tables = {"water": {key: str(path) for key, path in water.items()} | {"gain_m_per_mm": 0.01}}
    tables["blasting"] = {"log": str(write(blasts, "b.csv"))}
    scenario = parse_scenario(on_incline(30, 35) | tables)
    now, then = (" ".join(resolve(scenario, as_of=moment).notes) for moment in (None, THEN))
    assert all(words in now for words in ("2024-02-02", "left out 3 dates", "repeats another"))
    assert "no row for 2024-01-04:" in then and "left out 1 dates" in then
    assert "repeats another" not in then


def test_later_unfixed_solutions_are_not_counted(write):
    text = "% program : RTKPOST|%  GPST  e-baseline(m) n-baseline(m) u-baseline(m) Q ns|"
    for n, date in enumerate(DATES):
        text += f"{date.replace('-', '/')} 00:00:00.000 {n / 1e3} 1 1 {1 + (n in (3, 30, 39))} 9|"
    notes = read_monitoring(write(text, "G7.pos"), as_of=THEN).notes
    assert "left out 1 solutions that are not fixed ones" in notes


def test_a_station_may_start_later_but_the_record_may_not(write):
    path = write("date,station,movement_mm|2024-01-01,A,0|2024-01-02,A,1|2024-02-01,B,0")
    layout = TableLayout.model_validate({"replaced": {"B": ["2024-02-01"]}})
    assert read_monitoring(path, layout, THEN).stations == ["A"]
    with pytest.raises(InputError, match="starts after 2023-01-01"):
        read_monitoring(path, layout, datetime(2023, 1, 1))

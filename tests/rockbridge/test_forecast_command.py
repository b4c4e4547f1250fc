import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import rockbridge
from rockbridge.cli import app


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    columns = {
        "date": pd.date_range("2020-01-31", periods=22, freq="ME"),
        "P1_mm": np.cumsum(rng.normal(5, 0.5, 22)).round(2),
        "stuck_mm": 4.0,
        "rain_mm": rng.gamma(2, 30, 22).round(1),
    }
    pd.DataFrame(columns).to_csv(tmp_path / "site.csv", index=False)
    return tmp_path / "site.csv"


def run(table, *options):
    out = ["--out", str(table.parent / "out")]
    return CliRunner().invoke(app, ["forecast", str(table), *out, *options])


def test_json_csv_and_plot_of_one_station(table):
    done = run(
        table, "--station", "P1", "--horizon", "2", "--json", "--what-if", "2021-12-31,rain_mm=90"
    )
    result = json.loads(done.stdout)
    assert (result["model"], result["failure"]) == ("auto", None)
    assert result["warning"]["status"] == "stale"
    assert [row["date"] for row in result["forecast"]] == ["2021-11-30", "2021-12-31"]
    assert all(row["low"] < row["median"] < row["high"] for row in result["forecast"])
    assert set(result["backtest"]) == {"auto", "last_value", "drift", "repeat_last_year"}
    assert result["backtest"]["last_value"]["2"]["rmse_mm"] == pytest.approx(10, abs=1.5)
    assert any("what-if" in note for note in result["notes"])
    saved = pd.read_csv(table.parent / "out" / "forecast_P1.csv")
    assert list(saved["high_mm"]) == pytest.approx([row["high"] for row in result["forecast"]])
    assert (table.parent / "out" / "forecast_P1.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.usefixtures("unpainted")
def test_all_stations_go_on_past_a_stuck_one(table):
    done = run(
        table, "--model", "creep", "--as-of", "2021-03-31", "--level", "amber=0.1", "--future-rows"
    )
    assert done.exit_code == 0
    assert "P1: Level amber" in done.stdout
    assert "2021-04-30" in done.stdout and "told the true rain_mm" in done.stdout
    assert "stuck: NO FORECAST" in done.stdout


@pytest.mark.usefixtures("unpainted")
def test_own_files_are_replaced_but_an_edited_one_is_not(table):
    options = ["--station", "P1", "--model", "drift"]
    saved = table.parent / "out" / "forecast_P1.csv"
    assert [run(table, *options, "--horizon", n).exit_code for n in "23"] == [0, 0]
    assert len(pd.read_csv(saved)) == 3
    saved.write_text("my notes")
    assert run(table, *options).exit_code == 2
    assert saved.read_text() == "my notes"


def test_a_name_cannot_leave_the_folder_or_become_a_formula(table):
    table.write_text(table.read_text().replace("P1_mm", "../$\\x$_mm").replace("stuck", "=1+1"))
    model = ["--model", "cnn_attention_bilstm_attention", "--set", "forecast.epochs=1"]
    assert run(table, *model, "--ablation", "--horizon", "1").exit_code == 0
    assert {path.name for path in table.parent.iterdir()} == {"site.csv", "out"}
    cells = [c for path in table.parent.glob("out/*.csv") for c in path.read_text().split(",")]
    assert any("=1+1" in cell for cell in cells)
    assert not any(line.startswith("=") for cell in cells for line in cell.splitlines())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--station", "P9"], "P1"),
        (["--station", "stuck"], "constant"),
        (["--model", "gpt"], "'auto'"),
        (["--set", "date_ordr=day_first"], "date_order"),
        (["--level", "red=-1"], "greater than 0"),
        (["--what-if", "tomorrow"], "2024-05-31,rain_mm=80"),
        (["--as-of", "31/12/2020"], "2024-05-31"),
        (["--tune"], "lstm"),
    ],
)
def test_bad_input_gets_one_message(table, options, message):
    done = run(table, *options)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.usefixtures("unpainted")
def test_settings_may_be_a_dictionary(table):
    changes = {"forecast.stale_after_days": 1e6, "monitoring.duplicates": "first"}
    result = rockbridge.forecast(table, "P1", model="drift", set=changes, out=table.parent / "out")
    assert result["warning"]["status"] == "no_failure_indicated"


def test_an_alarm_is_the_first_line_whichever_station_gives_it(table):
    days = np.arange(95)
    moves = {"P1_mm": days * 0.1, "P2_mm": -200 * np.log(1 - days / 100)}
    pd.DataFrame({"date": np.datetime64("2024-01-01") + days} | moves).to_csv(table, index=False)
    options = "--model", "drift", "--as-of", "2024-04-04"
    assert run(table, *options).stdout.startswith("ALARM: P2: FAILURE INDICATED about 2024-04-")
    assert len(json.loads(run(table, *options, "--json").stdout)["alarms"]) == 1

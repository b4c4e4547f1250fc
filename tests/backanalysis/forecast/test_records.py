"""Time, cleaning, and records that cannot be forecast."""

import numpy as np
import pandas as pd
import pytest

from backanalysis.forecast.cleaning import fill_gaps, interpolated_share, lssvm, spikes
from backanalysis.forecast.interval import Interval
from backanalysis.forecast.prepare import prepare
from backanalysis.forecast.settings import ForecastSettings
from backanalysis.forecast.station import forecast_station
from scenarios.errors import InputError


@pytest.mark.parametrize(
    ("start", "freq", "following"),
    [
        ("2019-01-31", "ME", ["2020-03-31", "2020-04-30"]),
        ("2019-01-01", "MS", ["2020-03-01", "2020-04-01"]),
        ("2019-01-01", "QS", ["2022-07-01", "2022-10-01"]),
        ("2019-01-01", "28D", ["2020-01-28", "2020-02-25"]),
        ("2019-01-01", "10s", ["2019-01-01 00:02:20", "2019-01-01 00:02:30"]),
    ],
)
def test_the_usual_interval_follows_the_calendar(start, freq, following):
    dates = pd.date_range(start, periods=14, freq=freq)
    interval = Interval.of(dates)
    assert list(interval.after(dates[-1], 2)) == list(pd.to_datetime(following))
    np.testing.assert_allclose(interval.steps(dates, dates[0]), np.arange(14))


@pytest.mark.parametrize(("model", "tolerance_mm"), [("drift", 1e-9), ("auto", 0.3)])
@pytest.mark.parametrize("mm_day", [2, -2])
def test_irregular_dates_are_time_not_rows(record_of, model, tolerance_mm, mm_day):
    days = np.cumsum(np.tile([1, 1, 7, 1, 3, 1, 12], 3))
    record = record_of(mm_day * days, pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"))
    result = forecast_station(record, "A", 3, ForecastSettings(model=model))
    expected = mm_day * (days[-1] + np.arange(1, 4))
    np.testing.assert_allclose(result.forecast_mm["median"], expected, atol=tolerance_mm)


@pytest.mark.parametrize(
    ("values", "horizon", "message"),
    [
        (range(9), 1, "too short.*9 readings.*at least 10"),
        ([5] * 30, 1, "constant at 5 mm"),
        ([np.nan] * 30, 1, "all gaps"),
        (range(30), 0, "give 1 to 29"),
        (range(30), 30, "give 1 to 29"),
    ],
)
def test_a_hopeless_record_says_why(record_of, values, horizon, message):
    with pytest.raises(InputError, match=message):
        forecast_station(record_of(list(values)), "A", horizon)


def test_a_blunder_is_dropped_but_a_step_is_movement():
    value = np.arange(40.0)
    value[15] += 50
    value[30:] += 50
    assert list(np.flatnonzero(spikes(value))) == [15]


def test_lssvm_solves_the_bordered_system():
    x, y, at = np.arange(6.0), np.array([1, 3, 2, 5, 4, 7.0]), np.array([2.5])
    kernel = np.exp(-0.5 * (np.r_[x, at][:, None] - x) ** 2)
    system = np.block([[0, np.ones(6)], [np.ones((6, 1)), kernel[:6] + np.eye(6) / 100]])
    bias, *alpha = np.linalg.solve(system, np.r_[0, y])
    assert lssvm(x, y, at, width=1) == pytest.approx(kernel[6:] @ alpha + bias)


def test_lssvm_fills_a_curved_gap_better_than_a_line():
    time = np.delete(np.arange(40.0), [21, 22, 23])
    filled_time, filled = fill_gaps(time, np.sin(time / 3))
    np.testing.assert_array_equal(filled_time, np.arange(40))
    line = np.interp(filled_time, time, np.sin(time / 3))
    truth = np.sin(filled_time / 3)
    assert np.abs(filled - truth).max() < np.abs(line - truth).max() / 2


def test_an_interpolated_record_is_pointed_out(record_of):
    raw = np.cumsum(np.random.default_rng(0).normal(2, 2, 200))
    filled = np.interp(np.arange(200), np.arange(0, 200, 7), raw[::7])
    for values, flagged in ((raw.round(1), False), (filled.round(2), True)):
        notes = prepare(record_of(values), "A", 1).notes
        assert any("interpolated" in note for note in notes) == flagged
    assert interpolated_share(np.arange(200.0), np.round(np.arange(200) * 0.7)) == 0


def test_caveats_name_a_lost_back_test_and_a_thin_one(record_of):
    record = record_of(np.arange(30) * 2.0 + np.sin(np.arange(30)))
    notes = " ".join(forecast_station(record, "A", 2, ForecastSettings(model="last_value")).notes)
    assert "last_value lost to drift" in notes
    assert "Only 6 past forecasts" in notes


def test_a_horizon_beyond_the_back_test_does_not_hide_a_loss(record_of):
    settings = ForecastSettings(model="last_value")
    notes = " ".join(forecast_station(record_of(np.arange(30)), "A", 12, settings).notes)
    assert "too short to test this horizon" in notes and "last_value lost to drift" in notes

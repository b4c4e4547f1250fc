"""Nothing that happens after an origin may change the forecast made at it."""

import numpy as np
import pandas as pd
import pytest

from backanalysis.forecast.models import run_model
from backanalysis.forecast.papers import studies
from backanalysis.forecast.prepare import prepare
from backanalysis.forecast.settings import MODELS, ForecastSettings
from backanalysis.forecast.station import forecast_station
from scenarios.readers.monitoring import Record

QUICK = ForecastSettings(epochs=2, window=8)
ROW = 66  # of 80 months, so that the seasonal inputs are in play; after the training readings


@pytest.fixture
def messy(site):
    """Outliers and gaps before the origin, and on it: the cases in which cleaning would peek."""
    table = site(80, "ME").table
    table.iloc[[30, ROW], 0] += 150
    table.iloc[[20, 21, 50, ROW - 1, ROW + 2], 0] = np.nan
    table.iloc[[ROW - 1, ROW], 1:] = np.nan
    return table


def rewritten(table):
    changed = table.copy()
    later = changed.iloc[ROW + 1 :]
    changed.iloc[ROW + 1 :] = later + np.random.default_rng(0).uniform(150, 900, later.shape)
    changed.iloc[ROW + 1 :, 0] *= -1
    changed.iloc[ROW + 1, 0] = table.iloc[ROW, 0] + 3  # now the jump at the origin was real
    return changed


def bands(model, table):
    history = prepare(Record(table), "A", 2).history
    origin = table["A_mm"].iloc[: ROW + 1].count() - 1
    forecasts = np.stack(list(vars(run_model(model, history, QUICK).forecasts).values()))
    return forecasts[:, origin], forecasts[:, origin + 1 :], history.station.outliers[origin]


@pytest.mark.parametrize("model", MODELS)
def test_changing_every_later_reading_leaves_the_forecast_alone(messy, model):
    at_origin, later, was_outlier = bands(model, messy)
    changed_at_origin, changed_later, is_outlier = bands(model, rewritten(messy))
    assert np.isfinite(at_origin).all()
    np.testing.assert_array_equal(at_origin, changed_at_origin)
    assert not np.allclose(later, changed_later)
    assert was_outlier and not is_outlier


def test_the_back_test_holds_the_very_forecast_that_a_user_would_have_had(messy):
    issued = forecast_station(Record(rewritten(messy)), "A", 2, as_of=messy.index[ROW])
    expected = messy.iloc[ROW, 0] + bands("auto", messy)[0].T
    np.testing.assert_allclose(issued.forecast_mm, expected, atol=1e-3)


def test_tuning_never_sees_the_held_out_readings(messy, monkeypatch):
    monkeypatch.setattr(studies, "TUNING", {"window": (4, 8), "epochs": (1, 3)})
    (chosen, table), (_, other) = (
        studies.tune(prepare(Record(t), "A", 1).history, QUICK) for t in (messy, rewritten(messy))
    )
    pd.testing.assert_frame_equal(table, other)
    best = table.loc[table.groupby("setting")["mae_mm"].idxmin()].set_index("setting")["value"]
    assert (chosen.window, chosen.epochs) == (best["window"], best["epochs"])

import numpy as np
import pandas as pd
import pytest

from scenarios.readers.monitoring import Record


@pytest.fixture
def site():
    """Makes a daily record that moves 1 mm a day, 0.2 mm per mm of stored rain, 5 mm a blast."""

    def make(days=160, freq="D"):
        rng = np.random.default_rng(4)
        rain = rng.gamma(0.3, 15, days)
        stored = np.convolve(rain, np.exp(-np.arange(50) / 4) * (1 - np.exp(-1 / 4)))[:days]
        blast = 100.0 * (rng.random(days) < 0.1)
        moved = np.cumsum(1 + 0.2 * stored + 0.05 * blast)
        columns = {
            "A_mm": moved + rng.normal(0, 0.05, days),
            "B_mm": moved / 2 + rng.normal(0, 0.05, days),
            "rain_mm": rain,
            "blast_kg": blast,
            "head_m": rng.normal(3, 0.1, days),
        }
        return Record(pd.DataFrame(columns, pd.date_range("2020-01-31", periods=days, freq=freq)))

    return make


@pytest.fixture
def record_of():
    """Makes a record of station A from values and, if they are not daily, dates."""

    def make(values, dates=None):
        dates = pd.date_range("2020-01-01", periods=len(values)) if dates is None else dates
        return Record(pd.DataFrame({"A_mm": np.asarray(values, float)}, pd.DatetimeIndex(dates)))

    return make

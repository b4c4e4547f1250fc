"""The rules to beat. Each gives the movement after every origin: (readings, leads), in mm."""

import numpy as np

from backanalysis.forecast.history import History

DRIFT_STEPS = 5


def last_value(history: History) -> np.ndarray:
    return np.zeros((len(history.time), len(history.leads)))


def drift(history: History) -> np.ndarray:
    """Carry on at the mean velocity of the last five intervals."""
    time, value = history.time, history.station.value
    earlier = np.interp(time - DRIFT_STEPS, time, value)
    return np.outer((value - earlier) / np.clip(time, 1, DRIFT_STEPS), history.leads)


def repeat_last_year(history: History) -> np.ndarray:
    """Move as on the same dates a year before; NaN until the record is a year long."""
    time, value, year = history.time, history.station.value, history.per_year
    years, rest = np.divmod(history.leads, year)
    start = np.interp(time - year, time, value, left=np.nan)[:, None]
    end = np.interp(time[:, None] - year + rest, time, value)
    return years * (value[:, None] - start) + end - start


RULES = {"last_value": last_value, "drift": drift, "repeat_last_year": repeat_last_year}

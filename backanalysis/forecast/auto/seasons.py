"""What earlier years say about the coming weeks or months."""

import numpy as np

from backanalysis.forecast.history import Channel, History

YEARS = 5


def earlier_years(
    channel: Channel, origins: np.ndarray, offsets: np.ndarray, per_year: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The change from this date to each offset (in steps), last year and in the mean year.

    Both are (origins, offsets), and 0 until there is a whole year; third is the count of years.
    """
    years = np.clip((origins - max(channel.time[0], 0)) // per_year, 0, YEARS)[:, None]
    whole = np.maximum(offsets // per_year, 0)
    lags = (
        per_year * np.arange(1, YEARS + 1)[:, None] - np.r_[0, per_year, offsets - whole * per_year]
    )
    past = channel.past(origins, lags.ravel()).reshape(len(origins), *lags.shape)
    change = (past - past[..., :1]) * (np.arange(YEARS) < years)[..., None]
    change = change[..., 2:] + whole * change[..., 1:2]
    return change[:, 0], change.sum(1) / np.maximum(years, 1), years


def scaled_year(history: History, origins: np.ndarray) -> np.ndarray:
    """(origins, leads): the mean year's movement, at the pace of the last twelve months."""
    offsets = np.r_[history.per_year, history.leads]
    last, mean, _ = earlier_years(history.station, origins, offsets, history.per_year)
    pace = np.divide(last[:, :1], mean[:, :1], out=np.ones((len(last), 1)), where=mean[:, :1] != 0)
    return mean[:, 1:] * np.clip(pace, 0, 3)


def likeness(history: History, origins: np.ndarray) -> list[np.ndarray]:
    """Two (origins, 1) signs of a yearly rhythm: how alike the years are in shape and in size."""
    months = np.arange(13) * history.per_year / 12
    lags = history.per_year * np.arange(YEARS)[:, None] + months
    moved = -np.diff(history.station.past(origins, lags.ravel()).reshape(-1, YEARS, 13))
    whole = (origins[:, None] >= history.per_year * np.arange(1, YEARS + 1))[..., None]
    years = whole.sum(1)
    shape = whole * (moved - moved.mean(2, keepdims=True))
    unit = shape / (np.linalg.norm(shape, axis=2, keepdims=True) + 1e-9)
    signs = []
    for vectors in (unit, shape):  # the mean product of two different years, over that of one
        own = (vectors**2).sum((1, 2))[:, None]
        shared = (vectors.sum(1) ** 2).sum(1, keepdims=True) - own
        signs.append(shared / (own * np.maximum(years - 1, 1) + 1e-9))
    return signs


def usual_rain(history: History, origins: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """(origins, steps): the rain to expect within that many steps."""
    assert history.rain is not None
    _, mean, years = earlier_years(history.rain, origins, steps, history.per_year)
    return (years * mean + np.outer(history.rain.mean_rate(origins), steps)) / (years + 1)

"""Windows of scaled cumulative readings: the form in which both papers pose the problem."""

from dataclasses import dataclass, replace

import numpy as np

from backanalysis.forecast.history import Channel, History
from scenarios.errors import InputError


@dataclass(frozen=True)
class Windows:
    inputs: np.ndarray  # (readings, window, sensors), oldest first; the station is sensor 0
    targets: np.ndarray  # (readings, leads); NaN unless known within the training readings
    start: np.ndarray  # (readings, 1): the scaled reading at each origin
    range_mm: float

    def movement_mm(self, predicted: np.ndarray) -> np.ndarray:
        return (predicted - self.start) * self.range_mm


def usable_window(history: History, window: int) -> int:
    """A short record cannot spare 30 intervals and still leave something to learn from."""
    return min(window, max(2, int(history.time[history.split - 1] / 3)))


def windows(history: History, window: int, smoothing: int = 1, sensors: bool = False) -> Windows:
    """With `sensors`, the second paper's form: every column, with gaps filled by LSSVM."""
    window, split = usable_window(history, window), history.split
    lags = np.arange(window + smoothing)[::-1]

    def read(channel: Channel) -> np.ndarray:
        past = replace(channel, lssvm=sensors).past(history.time, lags)
        past = np.diff(past) if channel.is_total else past[:, 1:]
        return np.lib.stride_tricks.sliding_window_view(past, smoothing, axis=1).mean(-1)

    channels = [history.station, *(history.columns.values() if sensors else [])]
    inputs = np.stack([read(channel) for channel in channels], axis=-1)
    low, size = inputs[:split].min((0, 1)), np.ptp(inputs[:split], axis=(0, 1))
    size = np.where(size > 0, size, 1)
    start = (history.station.value[:, None] - low[0]) / size[0]
    known = (history.outcomes.known_at < split) & (history.time >= window - 1)[:, None]
    if known.sum(0).min() < 2:
        raise InputError(
            "the record is too short to train the papers' models for this horizon: "
            "shorten the horizon or use the model auto"
        )
    targets = np.where(known, start + history.outcomes.moved_mm / size[0], np.nan)
    return Windows((inputs - low) / size, targets, start, float(size[0]))

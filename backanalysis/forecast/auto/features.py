"""What the network sees at an origin, in units of the station's own recent movement."""

from typing import NamedTuple

import numpy as np

from backanalysis.forecast.auto.seasons import earlier_years, likeness, scaled_year, usual_rain
from backanalysis.forecast.history import History

# The recent past step by step, the distant past in ever wider bins.
LAGS = np.array([0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 32, 40, 48, 64, 96, 128, 192])
SPANS = np.array([1, 2, 3, 5, 8, 16, 32, 64])  # mean velocities that a forecast may carry on
BIN_FEATURES, LEAD_FEATURES, CANDIDATES = 7, 19, len(SPANS) + 5


class Features(NamedTuple):
    """Movement is signed so that the station's net movement so far is positive."""

    bins: np.ndarray  # (origins, bins, BIN_FEATURES), oldest first
    leads: np.ndarray  # (origins, leads, LEAD_FEATURES)
    candidates: np.ndarray  # (origins, leads, CANDIDATES), movements in units
    units: np.ndarray  # (origins, leads, 2): the scatter, and the lead's movement at recent pace
    unit_mm: np.ndarray  # (origins, 1), with the sign


def features(history: History, rows: np.ndarray) -> Features:
    station, origins, leads = history.station, history.time[rows], history.leads
    age = np.maximum(origins, 1)[:, None]
    past = station.past(origins, np.r_[0:33, LAGS[16:]])
    change = past[:, :32] - past[:, 1:33]
    travelled = np.r_[0, np.cumsum(np.abs(np.diff(station.value)))][rows, None] / age

    def recent(values: np.ndarray) -> np.ndarray:
        sums = (np.abs(values[:, :n]).sum(1, keepdims=True) / np.minimum(n, age) for n in (4, 31))
        return sum(sums) / 2 + 0.01 * travelled + 1e-6

    size_mm = recent(change)
    unit_mm = size_mm * np.where(station.mean_rate(origins) < 0, -1, 1)[:, None]
    scatter = np.minimum(recent(np.diff(change)) / size_mm + 0.01, 2)

    past = np.c_[past[:, LAGS[:16]], past[:, 33:]] / unit_mm
    seen = np.clip(origins[:, None] - LAGS[:-1], 0, np.diff(LAGS))  # steps of record in each bin
    velocity = -np.diff(past) / np.maximum(seen, 1)
    pace = (past[:, :1] - past[:, np.searchsorted(LAGS, SPANS)]) / np.minimum(SPANS, age)
    off_line = (past[:, 1:] - past[:, :1] + pace[:, 3:4] * np.minimum(LAGS[1:], age)) / scatter
    wet, rain_leads = _rain(history, origins)
    bins = [
        np.arcsinh(2 * velocity),
        np.arcsinh((velocity - pace[:, 2:3]) / scatter) * (seen > 0),
        np.arcsinh(off_line / np.sqrt(LAGS[1:])) * (seen > 0),
        wet,
        seen / np.diff(LAGS),
        np.log(LAGS[1:]) / 3,
        np.log(scatter) / 2,
    ]

    run_up = max(2.0, history.per_year / 24)
    offsets = np.r_[-run_up, history.per_year, leads]
    last, mean, years = earlier_years(station, origins, offsets, history.per_year)
    ahead = np.stack([last[:, 2:], mean[:, 2:], scaled_year(history, origins)]) / unit_mm
    behind = np.stack([-last[:, :1] / run_up, -mean[:, :1] / run_up]) / unit_mm
    overall = station.mean_rate(origins)[:, None] / unit_mm
    by_lead = [
        np.log(leads) / 2,
        1 / leads,
        np.log(min(history.per_year, 3000) / 100) / 2,
        np.log(np.minimum(age, 1000) / 50) / 2,
        np.log(travelled / size_mm + 0.01) / 2,
        np.arcsinh(2 * overall),
        np.sqrt(years) / 2,
        *np.arcsinh(2 * ahead / leads),
        *np.arcsinh(2 * behind),
        np.arcsinh(2 * last[:, 1:2] / history.per_year / unit_mm),
        *likeness(history, origins),
        *rain_leads,
    ]
    candidates = [*(pace.T[:, :, None] * leads), overall * leads, *ahead, 0]
    units = [scatter, leads * (np.abs(pace[:, 2:3]) + np.abs(pace[:, 6:7])) / 2 + 0.02 * scatter]
    return Features(
        _stack(bins)[:, ::-1].copy(), _stack(by_lead), _stack(candidates), _stack(units), unit_mm
    )


def _stack(columns: list) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32)


def _rain(history: History, origins: np.ndarray) -> tuple[np.ndarray | int, list]:
    """Rain over its long-run mean: in each bin, and over each lead (expected, or foreseen)."""
    if history.rain is None:
        return 0, [0, 0, 0, 0]
    mean_mm, leads = history.rain.mean_rate(origins)[:, None], history.leads
    gauged, foreseen = mean_mm > 0, "rain_mm" in history.foreseen

    def relative(rate_mm: np.ndarray) -> np.ndarray:
        return gauged * (np.sqrt(np.clip(rate_mm / (mean_mm + 1e-9), 0, 100)) - 0.7)

    seen = np.clip(origins[:, None] - history.rain.time[0] - LAGS[:-1], 1, np.diff(LAGS))
    steps = np.r_[leads, leads / 2]
    ahead = history.ahead("rain_mm", origins, steps) if foreseen else None
    coming = relative((usual_rain(history, origins, steps) if ahead is None else ahead) / steps)
    wet = relative(-np.diff(history.rain.past(origins, LAGS)) / seen)
    return wet, [gauged, gauged & foreseen, *np.split(coming, 2, axis=1)]

"""Invented monitoring records, varied enough to teach a network how slopes and gauges behave."""

import numpy as np
from scipy.signal import lfilter

from backanalysis.forecast.history import Channel, History

# Readings a year, and the most readings in a record: monthly surveys to radar scans.
CADENCES = [(12, 160), (12, 160), (33.2, 300), (52.1, 400), (365, 2000), (365, 2000), (365, 200)]
CADENCES += [(1460, 500), (1e5, 1500), (12, 200)]


def simulate(rng: np.random.Generator, leads: np.ndarray) -> History:
    """One record: rain-driven and seasonal creep, perhaps failing, as a poor gauge sees it."""
    per_year, most = CADENCES[rng.integers(len(CADENCES))]
    count = int(most * rng.uniform(0.3, 1))
    season = np.arange(count) / per_year + rng.random()
    rain_mm = _rain(rng, season, per_year)
    rate = _creep_rate(rng, rain_mm, season, per_year)
    # Years of watching seldom end in failure; a short, dense campaign is started because of one.
    if rng.random() < (0.1 if count > per_year else 0.5):
        rate = rate + failure_rate(rng, count, np.median(rate) + 0.1 * rate.mean())
    time, value = _read(rng, np.cumsum(rate), season)
    rain = Channel(np.arange(count) - time[0], np.cumsum(rain_mm), is_total=True)
    has_rain = rng.random() < 0.65
    foreseen = frozenset(["rain_mm"] if has_rain and rng.random() < 0.3 else [])
    station = Channel(time - time[0], value)
    return History(station, leads, per_year, rain if has_rain else None, foreseen=foreseen)


def failure_rate(rng: np.random.Generator, count: int, base: float) -> np.ndarray:
    """Velocity that grows without limit just after the last step, by Voight's law."""
    left = count - np.arange(count) + _log_uniform(rng, 0.3, 10)
    onset = left[-1] + count * _log_uniform(rng, 0.05, 0.9)
    power = 1 / (rng.uniform(1.6, 2.4) - 1)
    return (
        base * _log_uniform(rng, 0.3, 5 + count / 15) * np.maximum((onset / left) ** power - 1, 0)
    )


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _store(inflow: np.ndarray, memory: float) -> np.ndarray:
    keep = np.exp(-1 / memory)
    return np.asarray(lfilter([1 - keep], [1, -keep], inflow, zi=[keep * inflow.mean()])[0])


def _wander(rng: np.random.Generator, count: int, memory: float) -> np.ndarray:
    """Correlated noise of unit variance."""
    keep = np.exp(-1 / memory)
    steps = rng.standard_normal(count)
    return np.asarray(lfilter([np.sqrt(1 - keep**2)], [1, -keep], steps, zi=[keep * steps[-1]])[0])


def _rain(rng: np.random.Generator, season: np.ndarray, per_year: float) -> np.ndarray:
    wetness = rng.uniform(0.3, 2) * np.cos(2 * np.pi * season)
    wetness += rng.uniform(0, 0.5) * _wander(rng, len(season), per_year / 2)  # wet and dry years
    if per_year >= 365:
        wetness += rng.uniform(0.3, 1.3) * _wander(rng, len(season), min(per_year / 150, 30))
    shape = max(365 / per_year, 1) * _log_uniform(rng, 0.08, 0.4)
    return np.exp(wetness) * rng.gamma(shape, 1 / shape, len(season))


def _creep_rate(
    rng: np.random.Generator, rain_mm: np.ndarray, season: np.ndarray, per_year: float
) -> np.ndarray:
    count, day = len(season), min(per_year / 365, 4)
    head = _store(rain_mm, day * _log_uniform(rng, 4, 100))
    head = _store(head, day * _log_uniform(rng, 0.3, 20))
    threshold = np.quantile(head, rng.uniform(0, 0.97 if per_year >= 365 else 0.8))
    rate = np.maximum(head - threshold, 0) ** rng.uniform(1, 2.5)
    rate *= (rng.random() < 0.8) / (rate.mean() + 1e-12)
    if per_year <= 365 and rng.random() < 0.5:  # snowmelt or a reservoir: yearly, and unrecorded
        late = 0.02 * _wander(rng, count, per_year / 2) + rng.random()
        pulse = np.exp(_log_uniform(rng, 1, 10) * (np.cos(2 * np.pi * (season + late)) - 1))
        rate = rate * rng.random() ** 2 + _log_uniform(rng, 0.5, 3) * pulse / (pulse.mean() + 0.05)
    rate += _log_uniform(rng, 0.001, 0.05) if rng.random() < 0.35 else _log_uniform(rng, 0.05, 3)
    rate *= np.exp(rng.uniform(0, 0.6) * _wander(rng, count, _log_uniform(rng, 10, 400)))
    rate *= np.exp(_log_uniform(rng, 0.02, 0.5) * _wander(rng, count, _log_uniform(rng, 0.3, 4)))
    if rng.random() < 0.1:  # settling down after an excavation
        rate *= (1 + np.arange(count) / _log_uniform(rng, 5, 100)) ** -rng.uniform(0.5, 1.2)
    if rng.random() < 0.25:  # blasts and earthquakes, with their afterslip
        kicks = (rng.random(count) < _log_uniform(rng, 0.002, 0.05)) * rng.exponential(1, count)
        rate += 8 * rate.mean() * _store(kicks, _log_uniform(rng, 0.1, 6))
    return rate


def _read(
    rng: np.random.Generator, true_mm: np.ndarray, season: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    count = len(true_mm)
    time = np.arange(count, dtype=float)
    size_mm = true_mm[int(0.7 * count)] / count * _log_uniform(rng, 0.02, 6 + count / 15)
    white = rng.standard_t(_log_uniform(rng, 3, 20), count)
    white *= np.exp(rng.uniform(0, 0.5) * _wander(rng, count, 30))
    share = rng.random() ** 2
    noise = (1 - share) * white + 2 * share * _wander(rng, count, _log_uniform(rng, 1, 40))
    if rng.random() < 0.25:  # temperature
        noise += _log_uniform(rng, 0.5, 6) * np.cos(2 * np.pi * (season + rng.random()))
    if rng.random() < 0.15:  # blunders
        noise += (rng.random(count) < 0.01) * rng.normal(0, 15, count)
    value = true_mm + size_mm * noise
    if rng.random() < 0.12:  # smoothed or interpolated before it reached us
        knots = time[(rng.random(count) < rng.uniform(0.3, 0.9)) | (time % (count - 1) == 0)]
        value = np.interp(time, knots, value[knots.astype(int)])
        value = _store(value - value.mean(), rng.uniform(0.1, 1.2))
    if rng.random() < 0.3:  # a coarse gauge
        resolution_mm = size_mm * _log_uniform(rng, 0.5, 5)
        value = resolution_mm * np.round(value / resolution_mm)
    kept = rng.random(count) > rng.choice([0, 0.03, 0.4], p=[0.7, 0.2, 0.1])
    kept[:5] = False  # the filters above are still starting up
    return time[kept], value[kept]

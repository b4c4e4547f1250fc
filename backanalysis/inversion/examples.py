"""What the network learns from: this slope in made-up weather, read as a surveyor might read it.

No real rain or reading goes in, so one network serves the slope for good.
"""

import datetime
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from backanalysis.inversion.futures import strayings
from backanalysis.inversion.posterior import OWN, SHORTFALL, even_shortfalls
from backanalysis.inversion.prior import Prior, Scales
from backanalysis.inversion.readings import LEAST_MOVEMENT_MM, Series
from backanalysis.inversion.surrogate import Surrogate
from scenarios.arrays import Array
from scenarios.build.timeline import YEAR_DAYS, Timeline

POINTS, CALENDARS, SLOPES = 25, 160, 192  # of each record; and slopes on each calendar
DAYS = 30, 2000
DRAINAGES, LAGS_DAYS = np.array([1 / 3, 1, 3]), np.array([3.0, 20.0, 100.0])


class Examples(NamedTuple):
    features: Array  # (records, POINTS - 1, features), zero beyond each record's end
    lengths: Array  # (records,) intervals
    points: Array  # (records, coordinates) as in `posterior.py`


def features_of(surrogate: Surrogate, prior: Prior, read: Series, error_mm: Array) -> Array:
    """For each interval: how each slope moved, and what drove it. Readings are (dates, slopes)."""
    days, moved_mm = read.days, np.diff(read.movement_mm, axis=0)
    spans, whole = np.diff(days)[:, None].clip(1e-3), np.ptp(days)
    pace = np.maximum(moved_mm.sum(axis=0), 1.0) / whole
    rates, doubt = moved_mm / spans / pace, np.hypot(error_mm[1:], error_mm[:-1]) / spans / pace
    usual = surrogate.pace_mm_day(np.array(prior.surface.viscosity_pa_s_m))
    laws = prior.hydrology._replace(
        drainage_days=prior.hydrology.drainage_days * DRAINAGES, level_lag_days=LAGS_DAYS
    )
    fos = surrogate.demand(laws).fos(np.array(float(np.median(surrogate.table.critical))))
    sums = np.cumsum(fos - fos.min(axis=0), axis=0)
    eases = [np.diff(np.interp(days, np.arange(len(sums)), one))[:, None] / spans for one in sums.T]
    columns = [
        np.log(pace / usual) / 2 + 2,
        np.arcsinh(10 * rates) - 2.5,
        np.clip(rates, -2, 8) - 1,
        np.log(doubt + 0.01) / 2 + 1,
        np.log(spans / 30) / 2,
        (days[1:, None] - days[0]) / whole * 2 - 1,
        np.cumsum(moved_mm, axis=0) / (pace * whole) * 2 - 1,
        *(np.arcsinh(ease / 0.03) - 1 for ease in eases),
    ]
    found = np.zeros((moved_mm.shape[1], POINTS - 1, len(columns)), np.float32)
    found[:, : len(spans)] = np.stack(np.broadcast_arrays(*columns), axis=2).swapaxes(0, 1)
    return found


def timeless(surrogate: Surrogate) -> Surrogate:
    """With nothing of its calendar but the kinds of water that it has."""
    own, ones = surrogate.timeline, np.ones(2)
    timeline = Timeline(
        datetime.date(2001, 1, 1),
        1,
        ones * (0.0 if own.has_piezometer else own.gauge_m[0]),
        ones * (0.0 if own.has_level_record else own.level_m[0]),
        None if own.rain_mm is None else np.zeros(1),
        own.hydrology,
        has_piezometer=own.has_piezometer,
        has_level_record=own.has_level_record,
    )
    response = surrogate.response._replace(station_ratios=np.zeros(0))
    return Surrogate(surrogate.table, response, timeline, {}, np.zeros((0, 5)))


def draw_examples(surrogate: Surrogate, prior: Prior, rng: np.random.Generator) -> Examples:
    """Of the slopes that slip, and do not collapse while they are read."""
    calendars = (surrogate.on(_weather(surrogate, rng)) for _ in range(CALENDARS))
    parts = [_records(one, prior, rng) for one in calendars]
    return Examples(*(np.concatenate(part) for part in zip(*parts, strict=True)))


def _records(surrogate: Surrogate, prior: Prior, rng: np.random.Generator) -> Examples:
    timeline, points = surrogate.timeline, rng.normal(size=(SLOPES, OWN + len(prior.names)))
    slopes = prior.slopes(points[:, OWN:], Scales(1e9, 0.0, 0.0), timeline)
    demand = surrogate.demand(slopes.hydrology)
    points[:, SHORTFALL] = even_shortfalls(slopes, rng)
    worst_fos = 1 / (1 + np.exp(points[:, SHORTFALL]))
    persistence = (demand.critical + (1 - worst_fos) * demand.per_fos).min(axis=0)
    viscosity = slopes.law.viscosity_pa_s_m * prior.settings.viscosity_factor ** rng.uniform(
        -1, 1, SLOPES
    )
    drawn = {"persistence": persistence, "viscosity_pa_s_m": viscosity}
    # Weakening and the model's error are measured in the record's own size, so that comes first.
    net_mm = surrogate.histories(slopes.but(**drawn), demand=demand).slip_mm[-1] + 1
    noise_mm = np.exp(rng.uniform(np.log(0.05), np.log(5), SLOPES))
    scales = Scales(net_mm, net_mm / timeline.days, noise_mm)
    slopes = prior.slopes(points[:, OWN:], scales, timeline, 1 / worst_fos - 1).but(**drawn)
    strays = strayings(slopes.errors, np.zeros(SLOPES), timeline.days, rng)
    slip_mm, collapse_day = surrogate.histories(slopes, 0, *strays, demand=demand)

    count = POINTS if rng.random() < 0.6 else int(np.exp(rng.uniform(np.log(3), np.log(POINTS))))
    steps = np.exp((0.05 if count == POINTS else 0.6) * rng.normal(size=count - 1))
    days = np.unique(np.round(np.append(0, steps.cumsum()) / steps.sum() * timeline.days))
    spans = np.diff(days, prepend=0)[:, None]
    strayed_mm = slopes.errors.stray_mm * np.sqrt(spans / 30) * rng.normal(size=(len(days), SLOPES))
    error_mm = noise_mm * np.ones_like(spans)
    read_mm = slip_mm[days.astype(int)] * slopes.law.station_gain + strayed_mm.cumsum(axis=0)
    read_mm += error_mm * rng.standard_t(5, read_mm.shape)
    kept = np.isinf(collapse_day) & (read_mm[-1] - read_mm[0] > LEAST_MOVEMENT_MM)
    kept &= (persistence >= 0) & (persistence <= 1)
    features = features_of(surrogate, prior, Series(days, read_mm[:, kept]), error_mm[:, kept])
    return Examples(features, np.full(len(features), len(days) - 1), points[kept])


def _weather(surrogate: Surrogate, rng: np.random.Generator) -> Timeline:
    like, table = surrogate.timeline, surrogate.table
    days = int(np.exp(rng.uniform(*np.log(DAYS))))

    def seasonal() -> Array:
        """From 0 to 2."""
        turns = np.arange(days + 1) / YEAR_DAYS + rng.random()
        return np.asarray(1 + rng.random() * np.sin(2 * np.pi * turns))

    rain_mm = np.exp(rng.uniform(np.log(0.5), np.log(6))) * seasonal() * rng.gamma(0.2, 5, days + 1)
    gauge_m, level_m = np.full(days + 1, like.gauge_m[0]), np.full(days + 1, like.level_m[0])
    if like.has_piezometer:
        swings = np.convolve(rain_mm, np.exp(-np.arange(90) / rng.uniform(3, 40)))[: days + 1]
        shares = rng.uniform(0, 0.4) + rng.uniform(0.03, 0.4) * swings / swings.max()
        gauge_m = like.hydrology.piezometer_datum_m + table.thickness_m * shares
    if like.has_level_record:
        shares = rng.uniform(0, 0.3) + rng.uniform(0, 0.15) * seasonal()
        level_m = table.levels_m[0] + np.ptp(table.levels_m) * shares
    timeline = replace(like, days=days, gauge_m=gauge_m, level_m=level_m)
    return timeline if like.rain_mm is None else replace(timeline, rain_mm=rain_mm[:-1])

"""From rain and a reservoir to the water in the joints, for one slope or for many at once.

Rain fills a soil store, which evaporation empties. What overflows passes through a delay into the
joints, which drain in proportion to their head.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from dem.kernels.cache import quick_to_load

Array = NDArray[np.float64]
YEAR_DAYS = 365.25
SEASONAL_SHARE = 0.8  # evaporation swings by this share of its mean


class Hydrology(NamedTuple):
    """Each is a number, or an array with one value for each of many slopes."""

    gain_m_per_mm: Any = 0.0
    drainage_days: Any = 30.0
    soil_mm: Any = 0.0
    evaporation_mm_day: Any = 2.0
    evaporation_peak_day: Any = 196.0
    delay_days: Any = 0.0
    level_lag_days: Any = 0.0
    piezometer_gain: Any = 1.0
    piezometer_datum_m: Any = 0.0

    def arrays(self) -> "Hydrology":
        """All of one length."""
        return Hydrology(*np.array(np.broadcast_arrays(*self), float).reshape(len(self), -1))


def head_from_rain_m(rain_mm: ArrayLike, laws: Hydrology, first_day_of_year: int = 0) -> Array:
    """The head before the first day and after each, (days + 1, slopes).

    Rain falls evenly through its day. The stores start as if the first month's mean rain had
    always fallen, so give rain from well before the dates that matter.
    """
    rain, laws = np.ascontiguousarray(rain_mm, float), laws.arrays()
    season = 2 * np.pi / YEAR_DAYS * (first_day_of_year + np.arange(len(rain)))
    peak = 2 * np.pi / YEAR_DAYS * laws.evaporation_peak_day
    drying = laws.evaporation_mm_day / np.maximum(laws.soil_mm, 1e-9)  # of the store, in a day
    swing = drying * SEASONAL_SHARE
    constants = np.array(
        [
            *(drying, swing * np.cos(peak), swing * np.sin(peak), laws.soil_mm),
            *(_let_out(laws.delay_days), _let_out(laws.drainage_days)),
            laws.gain_m_per_mm * laws.drainage_days,
        ]
    )
    return _fill_stores(rain, np.cos(season), np.sin(season), constants)


def lag_m(level_m: ArrayLike, laws: Hydrology) -> Array:
    """How far the level in the joints stands above each of these free levels, (days, slopes)."""
    days = laws.arrays().level_lag_days
    share = _let_out(days)
    return _follow(np.ascontiguousarray(level_m, float), 1 - share, days * share)


def _let_out(days: Array) -> Array:
    """The share of a linear store that leaves it in a day."""
    return -np.expm1(-1 / np.maximum(days, 1e-9))


@quick_to_load
@njit(cache=True, nogil=True, error_model="numpy")
def _fill_stores(rain_mm: Array, cos: Array, sin: Array, constants: Array) -> Array:
    drying, by_cos, by_sin, capacity_mm, passed, drained, steady_m_per_mm = constants
    heads_m, usual_mm = np.empty((len(rain_mm) + 1, len(drying))), rain_mm[:30].mean()
    first = drying + by_cos * cos[0] + by_sin * sin[0]
    soil_mm = np.minimum(usual_mm / np.maximum(first, 1e-9), capacity_mm)
    flow_mm = (usual_mm - first * soil_mm * (capacity_mm > 0)) * (soil_mm == capacity_mm)
    heads_m[0] = steady_m_per_mm * flow_mm
    for day in range(len(rain_mm)):
        before, after = heads_m[day], heads_m[day + 1]
        for n in range(len(drying)):
            lost = min(drying[n] + by_cos[n] * cos[day] + by_sin[n] * sin[day], 1.0)
            held_mm = soil_mm[n] * (1 - lost) + rain_mm[day]
            soil_mm[n] = min(held_mm, capacity_mm[n])
            flow_mm[n] += passed[n] * (held_mm - soil_mm[n] - flow_mm[n])
        for n in range(len(drying)):
            after[n] = before[n] + drained[n] * (steady_m_per_mm[n] * flow_mm[n] - before[n])
    return heads_m


@quick_to_load
@njit(cache=True)
def _follow(level_m: Array, kept: Array, felt: Array) -> Array:
    """Exact for a level that changes evenly through each day."""
    lags_m = np.zeros((len(level_m), len(kept)))
    for day in range(1, len(level_m)):
        before, after, fall_m = lags_m[day - 1], lags_m[day], level_m[day - 1] - level_m[day]
        for n in range(len(kept)):
            after[n] = before[n] * kept[n] + fall_m * felt[n]
    return lags_m

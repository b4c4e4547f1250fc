"""Rain to head: a store that each day's rain fills and that drains in proportion to its level."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def head_from_rain_m(
    rain_mm: ArrayLike, gain_m_per_mm: ArrayLike, drainage_days: ArrayLike
) -> NDArray[np.float64]:
    """The head before the first day and after each, as (days + 1, ...) for arrays of settings.

    Rain falls evenly through its day. The store starts as if the first month's mean rain had
    always fallen, so give rain from well before the dates that matter.
    """
    rain = np.asarray(rain_mm, float)
    kept = np.exp(-1 / np.asarray(drainage_days, float))
    steady_m_per_mm = np.multiply(gain_m_per_mm, drainage_days)
    head = np.empty((len(rain) + 1, *steady_m_per_mm.shape))
    head[0] = steady_m_per_mm * rain[:30].mean()
    for day, fallen_mm in enumerate(rain):
        head[day + 1] = head[day] * kept + steady_m_per_mm * fallen_mm * (1 - kept)
    return head

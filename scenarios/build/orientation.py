"""Dips, trends and plunges as vectors: east, north, up."""

import numpy as np
from numpy.typing import NDArray


def upward_normal(dip_deg: float, dip_direction_deg: float) -> NDArray[np.float64]:
    return line(dip_direction_deg, dip_deg - 90)


def line(azimuth_deg: float, plunge_deg: float = 0.0) -> NDArray[np.float64]:
    azimuth, plunge = np.radians([azimuth_deg, plunge_deg])
    return np.array(
        [np.cos(plunge) * np.sin(azimuth), np.cos(plunge) * np.cos(azimuth), -np.sin(plunge)]
    )


def trend_and_plunge_deg(vector: NDArray[np.float64]) -> tuple[float, float]:
    east, north, up = vector
    return float(np.degrees(np.arctan2(east, north)) % 360), float(
        np.degrees(np.arctan2(-up, np.hypot(east, north)))
    )

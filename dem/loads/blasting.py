"""The scaled-distance law of blast vibration."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dem.kernels.vec import Array

USUAL_DECAY = 1.6
USUAL_CONSTANT_MM_S = 1140.0  # for the square root, in metres and kilograms
NEAREST_M = 1.0  # the law means nothing inside the crushed zone


class Attenuation(NamedTuple):
    """Peak velocity = constant * (distance / charge ** root) ** -decay."""

    constant_mm_s: float
    decay: float
    root: float

    def peak_mm_s(self, distance_m: ArrayLike, charge_kg: ArrayLike) -> Array:
        scaled = np.maximum(distance_m, NEAREST_M) / np.power(charge_kg, self.root)
        return np.asarray(self.constant_mm_s * scaled**-self.decay)


def fit_attenuation(measured: Array, root: float, decay: float | None) -> Attenuation:
    """Least squares in logarithms on rows of distance, charge and peak velocity.

    The decay is fitted only to three or more rows whose scaled distances differ by half.
    """
    scaled, peaks = np.log(measured[:, 0] / measured[:, 1] ** root), np.log(measured[:, 2])
    if decay is None:
        enough = len(scaled) >= 3 and np.ptp(scaled) > np.log(1.5)
        decay = -float(np.polyfit(scaled, peaks, 1)[0]) if enough else USUAL_DECAY
    return Attenuation(float(np.exp(np.mean(peaks + decay * scaled))), decay, root)

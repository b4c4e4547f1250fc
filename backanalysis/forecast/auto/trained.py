"""The trained network of `network.py` in NumPy, with the gradient of its loss in its head.

Importing torch takes longer than a short forecast, so only pretraining does.
"""

from pathlib import Path

import numpy as np

from backanalysis.forecast.auto.features import CANDIDATES
from backanalysis.lstm import Weights, sigmoid, states

WEIGHTS = Path(__file__).with_name("weights.npz")
HEAD = "head.1.weight", "head.1.bias", "head.3.weight", "head.3.bias"
LOG_WIDTHS = -8, 6  # the least and the most
LEVELS = 0.05, 0.95


def load(path: Path = WEIGHTS) -> Weights:
    with np.load(path, allow_pickle=False) as arrays:
        return {name: arrays[name].astype(float) for name in arrays.files}


def encode(weights: Weights, bins: np.ndarray, leads: np.ndarray) -> np.ndarray:
    """(origins, leads, units of the head): everything that stays frozen when adapting to a site."""
    hidden = states(weights, bins)[:, -1]
    state = np.c_[hidden, bins[:, -3:].reshape(len(bins), -1)]
    code = state @ weights["state.weight"].T + weights["state.bias"]
    return code[:, None] + leads @ weights["lead.weight"].T


class HeadPass:
    """`output` is (..., 3): the movement, and the distances to its 5% and 95% quantiles."""

    def __init__(
        self, head: list[np.ndarray], code: np.ndarray, candidates: np.ndarray, units: np.ndarray
    ) -> None:
        self.head, self.candidates, self.units = head, candidates, units
        self.first, self.first_slope = _silu(code)
        self.second, self.second_slope = _silu(self.first @ head[0].T + head[1])
        mix, shift, sides = np.split(self.second @ head[2].T + head[3], [CANDIDATES, -4], axis=-1)
        shares = np.exp(mix - mix.max(-1, keepdims=True))
        self.shares = shares / shares.sum(-1, keepdims=True)
        self.mixed = (self.shares * candidates).sum(-1, keepdims=True)
        sides = sides.reshape(*sides.shape[:-1], 2, 2)  # below and above, in each of the units
        bounded = np.clip(sides, *LOG_WIDTHS)
        widths = np.exp(bounded) * units[..., None, :]
        self.width_slopes = widths * (bounded == sides)
        median = self.mixed + (shift * units).sum(-1, keepdims=True)
        self.output = np.concatenate([median, widths.sum(-1)], axis=-1)

    def slopes(self, moved: np.ndarray, error_unit: np.ndarray) -> list[np.ndarray]:
        """Of `network.loss` over a batch: in the code, then in each array of the head."""
        error, unit = moved[:, None] - self.output[:, :1], error_unit[:, None]
        widths, signs = self.output[:, 1:], np.array([-1, 1])
        by_median = -error / (unit * np.hypot(unit, error))
        by_edge = (error < signs * widths) - np.array(LEVELS)
        by_width = signs * by_edge / np.hypot(widths, widths.mean(1, keepdims=True))
        by_last = np.c_[
            by_median * self.shares * (self.candidates - self.mixed),
            by_median * self.units,
            (by_width[..., None] * self.width_slopes).reshape(-1, 4),
        ] / len(moved)
        by_second = by_last @ self.head[2] * self.second_slope
        by_code = by_second @ self.head[0] * self.first_slope
        by_head = by_second.T @ self.first, by_second.sum(0), by_last.T @ self.second
        return [by_code, *by_head, by_last.sum(0)]


def _silu(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its value and its slope."""
    value = x * (gate := sigmoid(x))
    return value, gate + value * (1 - gate)

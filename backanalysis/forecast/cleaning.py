"""Outliers, gaps, and signs that somebody filled the gaps before us."""

import numpy as np

SPIKE_SIZES = 8.0  # times the mean change over the readings before
SPIKE_MEMORY = 30
LSSVM_READINGS = 5  # before a gap; more of them smooth the bend away


def spikes(value: np.ndarray) -> np.ndarray:
    """Mark single readings that jump and come straight back; a jump that stays is movement.

    The mark on a reading depends on the next reading and on none after it.
    """
    change = np.diff(value)
    total = np.r_[0, np.cumsum(np.abs(change))]
    seen = np.arange(len(change) - 1)
    first = np.maximum(seen - SPIKE_MEMORY, 0)
    usual = (total[seen] - total[first]) / np.maximum(seen - first, 1)
    jump = np.minimum(np.abs(change[:-1]), np.abs(change[1:]))
    returns = np.abs(change[:-1] + change[1:]) < jump / 2
    marks = np.zeros(len(value), dtype=bool)
    marks[1:-1] = returns & (seen >= 5) & (usual > 0) & (jump > SPIKE_SIZES * usual)
    return marks


def lssvm(
    x: np.ndarray, y: np.ndarray, at: np.ndarray, width: float, gamma: float = 100.0
) -> np.ndarray:
    """Least-squares support vector regression with a Gaussian kernel (Suykens' dual system)."""

    def kernel(rows: np.ndarray) -> np.ndarray:
        return np.exp(-0.5 * ((rows[:, None] - x) / width) ** 2)

    ones, fitted = np.linalg.solve(kernel(x) + np.eye(len(x)) / gamma, np.c_[np.ones(len(x)), y]).T
    bias = fitted.sum() / ones.sum()
    return kernel(at) @ (fitted - bias * ones) + bias


def fill_gaps(time: np.ndarray, value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Add LSSVM values inside each gap, from the readings up to the one that closes it."""
    times, values = [time], [value]
    for end in np.flatnonzero(np.diff(time) > 1.5) + 1:
        gap = time[end] - time[end - 1]
        at = np.linspace(time[end - 1], time[end], min(round(gap), 100) + 1)[1:-1]
        near = slice(max(end - LSSVM_READINGS, 0), end + 1)
        # A Gaussian kernel sags to the mean in a long gap, so it fits departures from the chord.
        slope = (value[end] - value[end - 1]) / gap
        rest = value[near] - slope * (time[near] - time[end])
        times.append(at)
        values.append(lssvm(time[near], rest, at, width=3.0) + slope * (at - time[end]))
    order = np.argsort(np.concatenate(times))
    return np.concatenate(times)[order], np.concatenate(values)[order]


def interpolated_share(time: np.ndarray, value: np.ndarray) -> float:
    """The share of readings on a straight or cubic curve through their neighbours, to rounding.

    Only stretches that change by far more than the rounding count: a coarse gauge on a steady
    slope draws straight lines by itself.
    """
    decimals = next((d for d in range(7) if np.allclose(value, value.round(d), 0, 1e-9)), 7)
    rounding = 10.0**-decimals
    gap = np.diff(time)
    bend = np.diff(np.diff(value) / gap) * np.minimum(gap[1:], gap[:-1])
    clear = np.abs(np.diff(value))[1:] > 10 * rounding
    straight = clear & (np.abs(bend) < 1.01 * rounding)
    cubic = np.zeros_like(straight)
    cubic[1:-1] = (np.abs(bend[1:-1]) > 40 * rounding) & (np.abs(np.diff(bend, 2)) < 4 * rounding)
    # Noise lines up three readings now and then, but seldom four.
    on_curve = straight | cubic
    paired = on_curve[1:] & on_curve[:-1]
    return float((np.r_[paired, False] | np.r_[False, paired]).mean())

"""The readings of all fitted stations as one curve of slip."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from scenarios.arrays import Array

LEAST_MOVEMENT_MM = 5.0  # a slope that has moved less is not slipping
MOST_POINTS = 250
FEWEST_FOR_NOISE = 8
USUAL_NOISE_MM, LEAST_NOISE_MM = 2.0, 0.1


class Series(NamedTuple):
    days: Array  # from the start of the calendar, ascending
    movement_mm: Array


@dataclass(frozen=True)
class Curve:
    """Each point is one reading or, far back in a long record, the mean of several."""

    read: Series  # every date's reading
    firsts: Array  # (points,) the place among those of each point's first
    days: Array  # (points,)
    movement_mm: Array  # (points,)
    error_mm: Array  # (points,) if the noise were white
    station_gains: dict[str, float]  # how much more each moves than its block, against the rest
    noise_mm: float  # of one reading
    notes: tuple[str, ...] = ()

    @property
    def mean_pace_mm_day(self) -> float:
        return max(self.net_mm, self.noise_mm) / float(np.ptp(self.read.days))

    @property
    def fastest_mm_day(self) -> float:
        return float((np.diff(self.movement_mm) / np.maximum(np.diff(self.days), 1 / 24)).max())

    def coarse(self, points: int) -> tuple[Series, Array]:
        """At most that many means over equal times, with their errors."""
        days = self.days
        bins = np.round((days - days[0]) / np.ptp(days) * (points - 1)).astype(int)
        bins = np.unique(bins if len(days) > points else days, return_inverse=True)[1]
        counts = np.bincount(bins)
        means = (np.bincount(bins, values) / counts for values in (days, self.movement_mm))
        return Series(*means), np.sqrt(np.bincount(bins, self.error_mm**2)) / counts

    @property
    def net_mm(self) -> float:
        return float(self.movement_mm[-1] - self.movement_mm[0])


def summarise(
    stations: dict[str, Series], ratios: dict[str, float], noise_mm: float | None, scatter: float
) -> Curve:
    """`ratios` is each station's movement per slip in the model; `scatter` is its doubt."""
    notes = []
    usual_mm = noise_mm or USUAL_NOISE_MM
    noise_mm = float(np.median([_noise_mm(series, usual_mm) for series in stations.values()]))
    clean = {name: _without_outliers(series, noise_mm) for name, series in stations.items()}
    for name, series in stations.items():
        if dropped := len(series.days) - len(clean[name].days):
            notes.append(f"{name}: {dropped} stray readings were left out of the fit")

    # Each station reads gain * slip + offset. The fullest record starts the curve.
    days = np.unique(np.concatenate([series.days for series in clean.values()]))
    sums, weights, gains = np.zeros(len(days)), np.zeros(len(days)), {}
    for name in sorted(clean, key=lambda name: -len(clean[name].days)):
        (at, moved_mm), gain, offset_mm = clean[name], ratios[name], 0.0
        if (known := weights > 0).any():
            shared = (at >= days[known][0]) & (at <= days[known][-1])
            if not shared.any():
                notes.append(
                    f"{name}: left out of the fit, as no other station was read in its time"
                )
                continue
            so_far = np.interp(at[shared], days[known], sums[known] / weights[known])
            x, y = so_far - so_far.mean(), moved_mm[shared] - moved_mm[shared].mean()
            # Where there is little movement beside the noise, the model's own ratio prevails.
            pull = len(x) * (noise_mm / max(scatter, 0.05)) ** 2
            gain = (x @ y + pull * gain) / (x @ x + pull)
            offset_mm = moved_mm[shared].mean() - gain * so_far.mean()
        gains[name], place = gain / ratios[name], np.searchsorted(days, at)
        sums[place] += gain * (moved_mm - offset_mm)
        weights[place] += gain**2
    typical = float(np.exp(np.log(np.abs(list(gains.values())).clip(1e-3)).mean()))
    days, sums, weights = (values[weights > 0] for values in (days, sums, weights))

    read, firsts = Series(days, typical * sums / weights), _firsts(days)
    counts = np.diff(np.append(firsts, len(days)))
    return Curve(
        read,
        firsts,
        days=np.add.reduceat(days, firsts) / counts,
        movement_mm=np.add.reduceat(read.movement_mm, firsts) / counts,
        error_mm=typical * noise_mm * np.sqrt(np.add.reduceat(1 / weights, firsts)) / counts,
        station_gains={name: gain / typical for name, gain in gains.items()},
        noise_mm=noise_mm,
        notes=tuple(notes),
    )


def _firsts(days: Array) -> Array:
    """The latest readings stay as they are, since the outlook starts from them."""
    if len(days) <= MOST_POINTS:
        return np.arange(len(days))
    # Long gaps are shortened, so that they use up no points.
    steps = np.minimum(np.diff(days), 5 * np.ptp(days) / MOST_POINTS)
    clock, firsts = np.append(0, np.cumsum(steps)), [len(days) - 1]
    widest = clock[-1] / (0.85 * MOST_POINTS)
    while firsts[-1] > 0:
        end = clock[firsts[-1] - 1]
        width = np.clip((clock[-1] - end) / 10, widest / 30, widest)
        firsts.append(int(np.searchsorted(clock, end - width, "right")))
    return np.array(firsts[::-1])


def _noise_mm(series: Series, usual_mm: float) -> float:
    """From how far each reading lies off the line between its neighbours."""
    days, moved_mm = series
    if len(days) < FEWEST_FOR_NOISE:
        return usual_mm
    share = (days[1:-1] - days[:-2]) / (days[2:] - days[:-2])
    off_mm = moved_mm[1:-1] - (1 - share) * moved_mm[:-2] - share * moved_mm[2:]
    noise_mm = 1.4826 * np.median(np.abs(off_mm) / np.sqrt(1 + share**2 + (1 - share) ** 2))
    # Between readings that are few and far apart, most of that is the slope's own change of pace,
    # unless they often go backwards.
    is_noise = len(days) > 60 or np.mean(np.diff(moved_mm) < -noise_mm / 2) > 0.1
    most_mm = np.inf if is_noise else max(2.5 * USUAL_NOISE_MM, usual_mm)
    return float(np.clip(noise_mm, LEAST_NOISE_MM, most_mm))


def _without_outliers(series: Series, noise_mm: float) -> Series:
    """A running median leaves any steady or sudden movement alone, and the last reading too."""
    if len(series.days) < 15:
        return series
    kept = (
        np.abs(series.movement_mm - median_filter(series.movement_mm, 5, mode="nearest"))
        < 5 * noise_mm
    )
    return Series(series.days[kept], series.movement_mm[kept])

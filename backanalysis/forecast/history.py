"""What was known at each reading. Models see the record only through these classes.

Every reading is an origin, so one pass gives the whole back-test, and its last row is the
forecast. Times are in usual intervals ("steps") since the station's first reading.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from backanalysis.forecast.cleaning import fill_gaps, spikes

TRAINING_SHARE = 0.78


@dataclass(frozen=True)
class Channel:
    """One column's readings. Rain and blasts are held as running totals."""

    time: np.ndarray
    value: np.ndarray
    is_total: bool = False
    lssvm: bool = False  # fill gaps with an LSSVM instead of a straight line

    @cached_property
    def outliers(self) -> np.ndarray:
        return np.zeros(len(self.time), dtype=bool) if self.is_total else spikes(self.value)

    @cached_property
    def cleaned(self) -> tuple[np.ndarray, np.ndarray]:
        kept = self.time[~self.outliers], self.value[~self.outliers]
        return fill_gaps(*kept) if self.lssvm and not self.is_total else kept

    def past(self, origins: np.ndarray, lags: np.ndarray) -> np.ndarray:
        """(origins, lags): the value that many steps before each origin, as it was known then.

        The newest reading stands as read, since only the next one can show it up as an outlier.
        It is held until the origin. A column that had not begun reads 0.
        """
        newest = np.searchsorted(self.time, origins, "right") - 1
        begun, newest = newest[:, None] >= 0, np.maximum(newest, 0)[:, None]
        kept = np.flatnonzero(~self.outliers)
        before = kept[np.maximum(np.searchsorted(kept, newest) - 1, 0)]
        at = origins[:, None] - lags
        share = (at - self.time[before]) / np.maximum(self.time[newest] - self.time[before], 1e-9)
        latest = self.value[newest] - (1 - np.clip(share, 0, 1)) * (
            self.value[newest] - self.value[before]
        )
        return begun * np.where(share >= 0, latest, np.interp(at, *self.cleaned))

    def mean_rate(self, origins: np.ndarray) -> np.ndarray:
        """The mean change a step, from the first reading to the newest one at each origin."""
        newest = np.maximum(np.searchsorted(self.time, origins, "right") - 1, 0)
        return (self.value[newest] - self.value[0]) / np.maximum(
            self.time[newest] - self.time[0], 1
        )


@dataclass(frozen=True)
class Outcomes:
    """What followed each origin; all (readings, leads)."""

    moved_mm: np.ndarray  # scaled to the exact lead; NaN where no reading fell near it
    stretch: np.ndarray  # the time that really passed, over the lead
    known_at: np.ndarray  # the reading that revealed it; past the end if none did


@dataclass(frozen=True)
class History:
    """A station, the other columns of its table, and the leads (in steps) to forecast."""

    station: Channel
    leads: np.ndarray
    per_year: float
    rain: Channel | None = None
    inputs: dict[str, Channel] = field(default_factory=dict)  # all others, blasts included
    foreseen: frozenset[str] = frozenset()  # columns whose future is given, as in a what-if

    @property
    def time(self) -> np.ndarray:
        return self.station.time

    @property
    def split(self) -> int:
        """The first reading of the held-out end of the record."""
        return int(TRAINING_SHARE * len(self.time))

    @cached_property
    def outcomes(self) -> Outcomes:
        time, value = self.time, self.station.value
        due = time[:, None] + self.leads
        # The first reading that is nearly due: "the nearest" would depend on later dates.
        target = np.minimum(np.searchsorted(time, due - 0.3), len(time) - 1)
        found = np.abs(time[target] - due - 0.2) <= 0.5
        stretch = np.where(found, (time[target] - time[:, None]) / self.leads, 1.0)
        moved_mm = np.where(found, (value[target] - value[:, None]) / stretch, np.nan)
        return Outcomes(moved_mm, stretch, np.where(found, target, len(time)))

    def ahead(self, name: str, origins: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """(origins, steps): how a foreseen column changes after each origin."""
        assert name in self.foreseen  # the only look ahead that a model is allowed
        channel = self.columns[name]
        later = np.interp(origins[:, None] + steps, channel.time, channel.value)
        return later - np.interp(origins, channel.time, channel.value)[:, None]

    def refits(self, first: int, growth: float) -> Iterator[slice]:
        """Runs of origins that share one fit, made with what was known at the first of them."""
        while first < len(self.time):
            following = max(first + 1, int(first * growth))
            yield slice(first, following)
            first = following

    def only(self, names: list[str]) -> "History":
        """The same station with just these other columns."""
        inputs = {name: channel for name, channel in self.inputs.items() if name in names}
        rain = self.rain if "rain_mm" in names else None
        return replace(self, rain=rain, inputs=inputs, foreseen=self.foreseen & set(names))

    @property
    def columns(self) -> dict[str, Channel]:
        return ({"rain_mm": self.rain} if self.rain else {}) | self.inputs


def leads_up_to(horizon: int) -> np.ndarray:
    """Every step up to 12, then a geometric ladder; forecasts between rungs are interpolated."""
    ladder = 12 * 1.5 ** np.arange(1, 20)
    return np.unique(np.minimum(np.r_[1:13, ladder.round()], horizon)).astype(int)

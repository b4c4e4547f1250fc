"""The warning as a user reads it: dates, the site's velocity levels, and the record's age."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from backanalysis.forecast.interval import Interval, iso, span
from backanalysis.forecast.settings import ForecastSettings
from backanalysis.forecast.warning.trend import trend

DAY = pd.Timedelta(days=1)
STALE_INTERVALS = 3


@dataclass(frozen=True)
class Alert:
    status: Literal[
        "failure_indicated", "stale", "accelerating", "level_exceeded", "no_failure_indicated"
    ]
    message: str
    stale: bool
    velocity_mm_day: float  # at the last reading
    level: str | None  # the highest site level reached; "unknown" if none was and it is stale
    onset: pd.Timestamp | None
    failure: dict[str, pd.Timestamp] | None  # low, median and high

    def summary(self, interval: Interval) -> dict[str, Any]:
        failure = self.failure and {key: iso(at, interval) for key, at in self.failure.items()}
        return vars(self) | {"onset": self.onset and iso(self.onset, interval), "failure": failure}


def assess(readings_mm: pd.Series, now: pd.Timestamp, settings: ForecastSettings) -> Alert:
    """Judge gap-free readings as of `now`. No outcome says "safe"."""
    interval, last = Interval.of(readings_mm.index), readings_mm.index[-1]
    found = trend(np.asarray((readings_mm.index - last) / DAY), readings_mm.to_numpy(float))
    levels = settings.velocity_levels_mm_day
    level = max(
        (n for n in levels if found.speed >= levels[n]), key=levels.__getitem__, default=None
    )
    allowed = settings.stale_after_days
    stale = now - last > (allowed * DAY if allowed else STALE_INTERVALS * interval.length)

    def date(days: float) -> pd.Timestamp:
        at = last + days * DAY
        return at.round("s") if interval.length < DAY else at.floor("D")

    onset = None if found.onset is None else date(found.onset + 1e-7)
    failure = None
    findings: dict[Any, str] = {}  # in order of precedence
    if found.failure is not None:
        failure = dict(zip(("low", "median", "high"), map(date, found.failure), strict=True))
        low, median, high = (iso(at, interval) for at in failure.values())
        findings["failure_indicated"] = f"FAILURE INDICATED about {median} (90%: {low} to {high})."
    if found.held_from is not None:
        findings["failure_indicated"] += (
            f" The warning is held from {iso(date(found.held_from + 1e-7), interval)}: the "
            "curve no longer fits, but the speed over eight readings has not halved."
        )
    if stale:
        findings["stale"] = (
            f"STALE: the last reading, on {iso(last, interval)}, is {span(now - last)} old, "
            "so the slope's present state is unknown."
        )
    if onset is not None:
        findings["accelerating"] = f"Accelerating since about {iso(onset, interval)}." + (
            " No failure time is given only because the record has been about as fast before."
            if found.precedented
            else ""
        )
    if level is not None:
        findings["level_exceeded"] = f"Level {level} ({levels[level]:g} mm/day) is reached."
    if failure is None and not stale:
        findings["no_failure_indicated"] = "No failure indicated."
    message = " ".join([*findings.values(), f"Last speed {found.speed:.3g} mm/day."])
    if stale and level is None:
        level = "unknown"
    return Alert(next(iter(findings)), message, stale, float(found.speed), level, onset, failure)

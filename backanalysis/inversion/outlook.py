"""Each station's movement over the coming days, and the probability of collapse within them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from backanalysis.forecast.results import DatedEstimate
from backanalysis.forecast.warning.alert import Alert
from backanalysis.forecast.warning.spread import TOO_EARLY, TOO_LATE
from backanalysis.inversion.blend import blend
from backanalysis.inversion.futures import Futures, carry_on, run_on
from backanalysis.inversion.posterior import Posterior, Problem
from backanalysis.inversion.readings import Curve, Series
from backanalysis.inversion.results import Outlook
from backanalysis.inversion.thresholds import thresholds
from backanalysis.inversion.unknowns import Slopes
from backanalysis.inversion.weather import futures
from scenarios.arrays import Array
from scenarios.build.timeline import Timeline
from scenarios.results import TAIL

WEATHERS, FEWEST_STANDING = 100, 20
# Assumed. In the real records most warnings ended in a collapse, but some came and went.
WARNINGS_TRUE = 0.7
LEAPS_TRUE = 0.1  # assumed too: a leap is more often a surge or a bad reading
SURGE_DAYS = 15.0  # in which a surge that does not end in collapse dies down


@dataclass(frozen=True)
class Prospect:
    """What is known of the days after the last reading."""

    days: int
    water: Timeline  # from the calendar's start, as far as it is known
    alerts: Mapping[str, Alert]  # the failure warning at each station
    leapt: bool = False  # the fitted stations have, in their last reading

    def timelines(self, curve: Curve, rng: np.random.Generator) -> list[Timeline]:
        known, last_day = self._known(curve), int(np.ceil(curve.days[-1]))
        return futures(known, last_day + self.days, WEATHERS, rng)

    def _known(self, curve: Curve) -> Timeline:
        """Rain that only stands in for missing days has no storms, so it is no forecast."""
        water = self.water
        return water.until(max(water.days - water.unread_days, int(np.ceil(curve.days[-1]))))

    def chance_by_warning(self, days: int) -> float | None:
        """Of the station that is nearest to failure. None if nothing warns of it."""
        chances = [_chance_of(alert, days) for alert in self.alerts.values() if alert.failure]
        leapt = self.leapt or any(alert.leapt for alert in self.alerts.values())
        return max([*chances, *[LEAPS_TRUE] * leapt], default=None)

    def surge_mm_day(self, name: str, series: Series, still: bool) -> float:
        """A station's last speed, if it has done what the model cannot have followed."""
        alert = next(
            (one for key, one in self.alerts.items() if key.casefold() == name.casefold()), None
        )
        if self.leapt or (alert and alert.leapt):
            return float(np.diff(series.movement_mm[-2:])[0] / max(np.diff(series.days[-2:])[0], 1))
        return (
            alert.velocity_mm_day
            if alert and (alert.failure or (still and alert.speeding_up))
            else 0.0
        )

    def kind(self, curve: Curve) -> Literal["given", "ensemble", "constant"]:
        if not self.water.varies:
            return "constant"
        return "given" if self._known(curve).days >= curve.days[-1] + self.days else "ensemble"


def of_moving_slope(
    posterior: Posterior, series: Mapping[str, Series], prospect: Prospect, rng: np.random.Generator
) -> Outlook:
    curve = posterior.problem.curve
    timelines = prospect.timelines(curve, rng)
    ahead = carry_on(posterior, timelines, prospect.days, rng)
    _, median_mm, high_mm = _band(ahead.moved_mm, ahead.collapse_days)
    by_weather_mm = ahead.moved_mm.reshape(prospect.days, len(timelines), -1)
    doubt_mm = np.median(np.subtract(*np.quantile(by_weather_mm, [0.75, 0.25], axis=2)), axis=1) / 2
    blended = blend(posterior, median_mm, doubt_mm)
    # The band holds the model's own futures as well as the same ones round the blend.
    floor_mm, central_mm = np.minimum(ahead.moved_mm, 0), blended.central_mm
    shifted_mm = np.maximum(ahead.moved_mm + (central_mm - median_mm)[:, None], floor_mm)
    low_mm = _band(np.c_[ahead.moved_mm, shifted_mm], np.tile(ahead.collapse_days, 2))[0]
    high_mm = high_mm + np.maximum(blended.moved_mm - median_mm, 0)
    # A gauge that has swung backwards, as with the seasons, can do so again, or forwards.
    swing_mm = _swing_mm(curve, prospect.days)
    low_mm, high_mm = (
        np.minimum(low_mm, central_mm - swing_mm),
        np.maximum(high_mm, central_mm + swing_mm),
    )
    band_mm = np.array([low_mm, central_mm, high_mm])
    found = _outlook(posterior.problem, series, prospect, ahead, band_mm, still=False)
    return found.but(
        model_weight=blended.model_weight,
        thresholds=list(thresholds(posterior, prospect.days, rng)),
    )


def of_still_slope(
    problem: Problem,
    slopes: Slopes,
    series: Mapping[str, Series],
    prospect: Prospect,
    rng: np.random.Generator,
) -> Outlook:
    curve, timelines = problem.curve, prospect.timelines(problem.curve, rng)
    shape = timelines[0].days - int(curve.days[-1]), len(slopes)
    ahead = run_on(
        problem, slopes, timelines[: len(slopes)], prospect.days, np.zeros(shape), np.ones(shape)
    )
    level_mm = curve.coarse(5)[0].movement_mm[-1] - curve.movement_mm[-1]
    scatter_mm = max(curve.noise_mm, float(curve.read.movement_mm.std()))
    moved_mm = level_mm + ahead.moved_mm + scatter_mm * rng.normal(size=len(slopes))
    return _outlook(
        problem, series, prospect, ahead, _band(moved_mm, ahead.collapse_days), still=True
    )


def by_warning_alone(prospect: Prospect) -> Outlook:
    """For readings that the model cannot follow."""
    chance = prospect.chance_by_warning(prospect.days)
    found = Outlook(days=prospect.days, probability_of_collapse=chance, stations={})
    return found.but(probability_by_warning=chance)


def _chance_of(alert: Alert, days: int) -> float:
    """By the range of dates that the warning gives."""
    dates, last = alert.failure, alert.judged_mm.index[-1]
    assert dates
    left = [(dates[end] - last) / pd.Timedelta(days=1) for end in ("low", "median", "high")]
    logs = np.log1p(np.maximum([*left, 10 * left[-1] + 1], 0))
    shares = TOO_LATE, 0.5, 1 - TOO_EARLY, 1.0
    return WARNINGS_TRUE * float(np.interp(np.log1p(days), logs, shares, left=0))


def _swing_mm(curve: Curve, days: int) -> Array:
    """How far back the readings have gone, one time in twenty, in each number of days."""
    (read_days, read_mm), leads = curve.read, np.unique(np.geomspace(1, days, 8).round())
    backs_mm = [
        np.quantile(np.interp(read_days - lead, read_days, read_mm) - read_mm, 1 - TAIL)
        for lead in leads
    ]
    return np.interp(np.arange(1, days + 1), leads, np.maximum(backs_mm, 0))


def _band(moved_mm: Array, collapse_days: Array) -> Array:
    """(3, days) over the draws that still stand. It stays as it was once hardly any does."""
    rows: list[Array] = []
    for day, draws_mm in enumerate(moved_mm):
        standing_mm = draws_mm[collapse_days > day]
        if len(standing_mm) >= FEWEST_STANDING:
            rows.append(np.quantile(standing_mm, [TAIL, 0.5, 1 - TAIL]))
        else:
            rows.append(rows[-1] if rows else np.quantile(draws_mm, [TAIL, 0.5, 1 - TAIL]))
    return np.array(rows).T


def _outlook(
    problem: Problem,
    series: Mapping[str, Series],
    prospect: Prospect,
    ahead: Futures,
    band_mm: Array,
    still: bool,
) -> Outlook:
    curve, days = problem.curve, np.arange(1, prospect.days + 1)
    by_model = np.mean(ahead.collapse_days < days[:, None], axis=1)
    by_warning = [prospect.chance_by_warning(day) for day in days.tolist()]
    either = 1 - (1 - by_model) * (1 - np.array([chance or 0 for chance in by_warning]))
    dates = _dates(pd.Timestamp(prospect.water.moment(curve.days[-1])), prospect.days)

    def dated(name: str, station: Series) -> list[DatedEstimate]:
        found_mm = _at_station(curve, station, band_mm)
        if (speed := prospect.surge_mm_day(name, station, still)) > 0:
            # At the least it dies down at once, and at the most it goes on as fast.
            lasting_days = [0 * days, -SURGE_DAYS * np.expm1(-days / SURGE_DAYS), days]
            least_mm = station.movement_mm[-1] + speed * np.array(lasting_days)
            found_mm[1:] = np.maximum(found_mm, least_mm)[1:]
        rows = zip(dates, *found_mm.tolist(), strict=True)
        return [DatedEstimate(date=d, low=low, median=mid, high=high) for d, low, mid, high in rows]

    return Outlook(
        days=prospect.days,
        probability_of_collapse=either[-1],
        probability_by_day=either.tolist(),
        stations={name: dated(name, one) for name, one in series.items()},
        water=prospect.kind(curve),
        probability_by_model=by_model[-1],
        probability_by_warning=by_warning[-1],
    )


def _at_station(curve: Curve, station: Series, band_mm: Array) -> Array:
    """On the scale of its readings, and wider by as much as it has strayed from the others."""
    days, read_mm = station
    common_mm = np.interp(days, *curve.read)
    x, y = common_mm - common_mm.mean(), read_mm - read_mm.mean()
    pull = len(x) * curve.noise_mm**2 * 1e-3  # towards moving as the rest, where nothing has moved
    gain = max(float((x @ y + pull) / (x @ x + pull)), 0.0)
    own_mm, ahead = read_mm - gain * common_mm, np.arange(1, band_mm.shape[1] + 1)
    spans = (
        np.median(np.diff(days)),
        max(min(len(ahead), np.ptp(days) / 2), np.median(np.diff(days))),
    )
    near, far = (
        np.quantile(np.abs(own_mm - np.interp(days - span, days, own_mm)), 0.9) ** 2
        for span in spans
    )
    strays_mm2 = near + max(far - near, 0) * (ahead + max(curve.days[-1] - days[-1], 0)) / spans[1]
    low, median, high = gain * band_mm
    sides_mm = np.sqrt(np.array([median - low, 0 * median, high - median]) ** 2 + strays_mm2)
    return np.asarray(
        own_mm[-1] + gain * curve.read.movement_mm[-1] + median + sides_mm * [[-1], [0], [1]]
    )


def _dates(last: pd.Timestamp, days: int) -> list[str]:
    form = "%Y-%m-%d" if last == last.normalize() else "%Y-%m-%dT%H:%M:%S"
    return list(pd.date_range(last, periods=days + 1)[1:].strftime(form))

"""The calendar of a scenario, and the water on each of its days."""

from __future__ import annotations

import datetime
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dem.loads.store import YEAR_DAYS, Hydrology, head_from_rain_m, lag_m
from scenarios.arrays import Array
from scenarios.errors import SettingError
from scenarios.fingerprint import Memo
from scenarios.schema.loads import Water
from scenarios.schema.scenario import Scenario

if TYPE_CHECKING:
    import pandas as pd

    from scenarios.readers.monitoring import Record

Points = tuple[tuple[float, float, float], ...]
__all__ = ["MAX_DAYS", "YEAR_DAYS", "Hydrology", "Points", "Timeline", "WorstWater", "days_since"]

MAX_DAYS = 36_525
MOST_AHEAD = datetime.timedelta(days=731)  # of an outlook
LONGEST_DAY = 25.01 / 24  # when the clocks go back
LEVELS = 5  # through the range of a reservoir
SPIN_UP_DAYS = 730  # of rain before the start, where the record has them
MOST_MISSING_RAIN = 0.25  # of the calendar: more is refused, and less is filled with the usual


class WorstWater(NamedTuple):
    head_m: float
    levels_m: tuple[float, ...]
    table: Points | None
    lags_m: tuple[float, ...] = ()  # of the water in the joints at those levels, if it lags


@dataclass(frozen=True)
class Timeline:
    """Series have a value for the start and for the end of each day."""

    start: datetime.date | None  # None if nothing in the scenario changes with time
    days: int
    gauge_m: Array  # a piezometer's reading, or a constant head; zero where rain makes the head
    level_m: Array
    rain_mm: Array | None = None  # by day, from before the start to the end
    hydrology: Hydrology = Hydrology()  # noqa: RUF009
    table: Points | None = None  # of a water table that never changes
    has_piezometer: bool = False
    has_level_record: bool = False
    earlier_levels_m: tuple[float, ...] = ()  # before the start, which the joints remember
    notes: tuple[str, ...] = field(default=(), compare=False)
    zone: str | None = field(default=None, compare=False)  # of the site's tables, if they name one
    unread_days: int = field(default=0, compare=False)  # at its end, whose rain is only the usual
    as_of: datetime.datetime | None = field(default=None, compare=False)  # of a replay

    @property
    def dates(self) -> Array:
        return np.datetime64(self.start, "D") + np.arange(self.days + 1)

    @property
    def varies(self) -> bool:
        return self.rain_mm is not None or self.has_piezometer or self.has_level_record

    def heads_m(self, laws: Hydrology) -> Array:
        """The head under each of these laws, (days + 1, slopes)."""
        if self.rain_mm is None:
            laws = laws.arrays()
            above_m = np.maximum(self.gauge_m[:, None] - laws.piezometer_datum_m, 0)
            return np.asarray(above_m * laws.piezometer_gain)
        first = self.start.timetuple().tm_yday + self.days - len(self.rain_mm) if self.start else 0
        return head_from_rain_m(self.rain_mm, laws, first)[-self.days - 1 :]

    def lags_m(self, laws: Hydrology) -> Array:
        """How far the level in the joints is above the free one, (days + 1, slopes)."""
        if not self.has_level_record:
            return np.zeros((self.days + 1, len(laws.arrays().level_lag_days)))
        return lag_m(np.append(self.earlier_levels_m, self.level_m), laws)[-self.days - 1 :]

    def head_m(self) -> Array:
        return self.heads_m(self.hydrology)[:, 0]

    def lag_m(self) -> Array:
        lagging = self.hydrology.level_lag_days
        return self.lags_m(self.hydrology)[:, 0] if lagging else np.zeros(self.days + 1)

    @property
    def worst_water(self) -> WorstWater:
        # Free water may hold a slope up or float it, so neither end of its range need be the worst.
        low_m, high_m = self.level_m.min(), self.level_m.max()
        levels_m = np.linspace(low_m, high_m, LEVELS) if low_m < high_m else np.array([low_m])
        worst = WorstWater(float(self.head_m().max()), tuple(levels_m), self.table)
        if not (daily_m := self.lag_m()).any():
            return worst
        nearest = np.abs(self.level_m[:, None] - levels_m).argmin(axis=1)
        lags_m = (daily_m[nearest == n].max(initial=0.0) for n in range(len(levels_m)))
        return worst._replace(lags_m=tuple(lags_m))

    def scaled(self, factor: float) -> Timeline:
        """With this many times the head."""
        laws = self.hydrology
        gains = {key: factor * getattr(laws, key) for key in ("gain_m_per_mm", "piezometer_gain")}
        return replace(self, hydrology=laws._replace(**gains))

    def at_head(self, head_m: float) -> Timeline:
        """With this head throughout."""
        laws = Hydrology(level_lag_days=self.hydrology.level_lag_days)
        gauge_m = np.full(self.days + 1, head_m)
        return replace(self, gauge_m=gauge_m, rain_mm=None, hydrology=laws, has_piezometer=False)

    def joined(self, later: Timeline) -> Timeline:
        """With the days that `later` has beyond its own. They have the same start."""
        if (more := later.days - self.days) <= 0 or later.start != self.start:
            return self
        rain_mm = np.zeros(more) if later.rain_mm is None else later.rain_mm[-more:]
        whole = self.extended(rain_mm, later.gauge_m[-more:], later.level_m[-more:])
        return replace(whole, unread_days=later.unread_days)

    def until(self, day: int) -> Timeline:
        rain_mm = self.rain_mm
        return replace(
            self,
            days=day,
            gauge_m=self.gauge_m[: day + 1],
            level_m=self.level_m[: day + 1],
            rain_mm=None if rain_mm is None else rain_mm[: len(rain_mm) - self.days + day],
        )

    def extended(self, rain_mm: Array, gauge_m: Array, level_m: Array) -> Timeline:
        """With more days: the rain of each, and the gauge and the level at its end."""
        return replace(
            self,
            days=self.days + len(level_m),
            gauge_m=np.append(self.gauge_m, gauge_m),
            level_m=np.append(self.level_m, level_m),
            rain_mm=None if self.rain_mm is None else np.append(self.rain_mm, rain_mm),
        )

    def continued(self, days: int, storm_mm: float, storm_days: int) -> Timeline:
        """The days that follow, under the calendar's mean rain with a storm on top."""
        rain_mm = self.rain_mm
        if rain_mm is not None:
            daily_mm = storm_mm / storm_days * (np.arange(days) < storm_days)
            rain_mm = np.append(rain_mm, rain_mm[-self.days :].mean() + daily_mm)
        elif storm_mm:
            problem = "the head does not come from rain here. Use head_factor"
            raise SettingError("what_if.storm_mm", problem)
        gauge_m, level_m = (np.full(days + 1, s[-1]) for s in (self.gauge_m, self.level_m))
        earlier_m = (*self.earlier_levels_m, *self.level_m[:-1]) * self.has_level_record
        after = replace(self, start=self.dates[-1].item(), days=days, rain_mm=rain_mm)
        return replace(after, gauge_m=gauge_m, level_m=level_m, earlier_levels_m=earlier_m)

    def moment(self, day: float) -> datetime.datetime:
        assert self.start
        midnight = datetime.datetime.combine(self.start, datetime.time())
        return midnight + datetime.timedelta(seconds=round(day * 86_400))

    def day_of(self, date: datetime.date | None) -> int:
        """Days from the start; far before it for no date, or where there is no calendar."""
        return (date - self.start).days if date and self.start else -MAX_DAYS


def resolve_timeline(
    scenario: Scenario,
    readings: Record | None,
    as_of: datetime.datetime | None,
    memo: Memo,
    ahead: bool = False,
) -> Timeline:
    """It runs at least to the last of `readings`, and `ahead` as far as its water is known."""
    water, calendar = scenario.water or Water(head_m=0), scenario.calendar
    from_rain = water.piezometer is None and water.head_m is None
    records, replayed = [readings] if readings else [], None if ahead else as_of
    if scenario.monitoring.file and (from_rain or None in (calendar.start, calendar.end)):
        from scenarios.readers.monitoring import read_monitoring

        own = memo(read_monitoring, scenario.monitoring.file, scenario.monitoring)
        if replayed:
            own = memo(read_monitoring, scenario.monitoring.file, scenario.monitoring, replayed)
        records.insert(0, own.until(as_of))
    zone = scenario.monitoring.time_zone or next((one.clock.zone for one in records), None)
    series, notes, zone = _read_water(water, zone, replayed, memo)
    if as_of:
        series = {key: _known_at(as_of, key, one) for key, one in series.items()}
    gauges = [series["rain"]] if "rain" in series else []
    if from_rain:
        gauges += [record.table["rain_mm"] for record in records if "rain_mm" in record.table]
        if not gauges and not (water.level or water.level_m is not None or water.table):
            raise SettingError("water.rain", "there is no rain record. Name one, or give head_m")
    if scenario.water is None and any("rain_mm" in record.table for record in records):
        notes = ("the table's rain is not used, as there is no [water]",)

    spans = [record.table.index for record in records] or [one.index for one in series.values()]
    start = calendar.start or min((span[0].date() for span in spans), default=None)
    last = max((span[-1].ceil("D").date() for span in spans), default=None)
    end = min(
        filter(None, [calendar.end, last if as_of or not calendar.end else None]), default=None
    )
    if readings and end and (read := readings.last_read):
        end = max(end, read.ceil("D").date())
    if ahead and end:
        rain_ends = [one.last_valid_index() or one.index[0] for one in gauges]
        ends = [one.index[-1] for key, one in series.items() if key != "rain"]
        ends += [max(rain_ends)] if gauges else []
        end = min(max(min(ends).date(), end), end + MOST_AHEAD) if ends else end
    days = (end - start).days if start and end else 0
    if start and end and not 0 < days <= MAX_DAYS:
        problem = f"{start} to {end} is not between a day and a century. Set both"
        raise SettingError("calendar", problem)
    head_m = np.broadcast_to(water.head_m or 0.0, days + 1)
    level_m = np.broadcast_to(-np.inf if water.level_m is None else water.level_m, days + 1)
    laws = {key: getattr(water, key) for key in Hydrology._fields if key in Water.model_fields}
    if "piezometer" not in series:
        laws["piezometer_datum_m"] = None
    hydrology = Hydrology(**{key: value for key, value in laws.items() if value is not None})
    timeline = Timeline(
        *(start if days else None, days, head_m, level_m, None, hydrology, water.table),
        has_piezometer="piezometer" in series,
        has_level_record="level" in series,
        notes=notes,
        zone=zone,
        as_of=as_of,
    )
    if "piezometer" in series:
        read_m = _daily("water.piezometer", series["piezometer"], timeline, peaks_only=True)
        head_m = memo.shared(read_m)
    if "level" in series:
        level_m = memo.shared(_daily("water.level", series["level"], timeline, peaks_only=False))
    timeline = _with_rain(timeline, gauges) if gauges else timeline
    rain_mm = memo.shared(timeline.rain_mm)
    return replace(timeline, gauge_m=head_m, level_m=level_m, rain_mm=rain_mm)


def _known_at(moment: datetime.datetime, key: str, values: pd.Series) -> pd.Series:
    if (known := values.loc[:moment]).empty:
        raise SettingError(f"water.{key}", f"it starts after {moment}. Replay a later date")
    return known


def _read_water(
    water: Water, zone: str | None, as_of: datetime.datetime | None, memo: Memo
) -> tuple[dict[str, pd.Series], tuple[str, ...], str | None]:
    """All on one clock: the monitoring table's, or else that of the first with a zone."""
    series: dict[str, pd.Series] = {}
    notes = []
    for key in ("rain", "piezometer", "level"):
        if path := getattr(water, key):
            from scenarios.readers.rain import read_head, read_rain

            if key == "rain":
                rain = memo(read_rain, path, water.layout, zone, as_of)
                series[key], found, zone = rain.totals_mm, rain.notes, zone or rain.zone
            else:
                head = memo(read_head, path, water.layout, zone, as_of)
                series[key], found, zone = head.head_m, head.notes, zone or head.zone
            notes += [f"{path.name}: {note}" for note in found]
    return series, tuple(notes), zone


def days_since(start: datetime.date | None, index: pd.Index) -> Array:
    return np.asarray((index.to_numpy() - np.datetime64(start, "D")) / np.timedelta64(1, "D"))


def _daily(key: str, values: pd.Series, timeline: Timeline, peaks_only: bool) -> Array:
    at = days_since(timeline.start, values.index)
    slack = max(np.median(np.diff(at)), 1.0) if len(at) > 1 else 1.0
    if at[0] > slack or at[-1] < timeline.days - slack:
        covered = f"{values.index[0].date()} to {values.index[-1].date()}"
        raise SettingError(key, f"it covers only {covered}. Extend it, or shorten the [calendar]")
    read = values.to_numpy()
    daily = np.interp(np.arange(timeline.days + 1), at, read)
    # A peak between midnights takes the place of the higher one, and a trough of the lower.
    within = (at > 0) & (at < timeline.days)
    day, read = at[within].astype(int), read[within]
    ends = daily[[day, day + 1]]
    peaks, troughs = daily.copy(), daily.copy()
    np.maximum.at(peaks, day + ends.argmax(axis=0), read)
    np.minimum.at(troughs, day + ends.argmin(axis=0), read)
    return np.where((peaks - daily >= daily - troughs) | peaks_only, peaks, troughs)


def _with_rain(timeline: Timeline, gauges: list[pd.Series]) -> Timeline:
    """Daily rain. A later gauge corrects the totals of an earlier one and keeps its pattern."""
    edges = np.arange(-SPIN_UP_DAYS, timeline.days + 1)
    rain, notes = np.full(len(edges) - 1, np.nan), timeline.notes
    for totals in gauges:
        ends = days_since(timeline.start, totals.index)
        if len(ends) > 1 and ends[1] - ends[0] > LONGEST_DAY:
            # Nothing says since when its first row counts.
            totals = totals.mask(np.arange(len(ends)) == 0)
        ends = np.append(2 * ends[0] - ends[1] if len(ends) > 1 else ends[0] - 1, ends)

        def by_day(amounts: Array, ends: Array = ends) -> Array:
            return np.diff(np.interp(edges, ends, np.append(0, np.cumsum(amounts))))

        covered = by_day(totals.notna().to_numpy() * np.diff(ends))
        even = np.where(
            covered > 0.5, by_day(totals.fillna(0).to_numpy()) / np.maximum(covered, 0.5), np.nan
        )
        spell = (
            np.searchsorted(ends, edges[1:] - 1e-9)
            if np.median(np.diff(ends)) > 1
            else np.arange(len(even))
        )
        had, has = np.bincount(spell, rain)[spell], np.bincount(spell, even)[spell]
        differs = np.isfinite(has) & ~np.isclose(had, has, rtol=0.01, atol=0.05)
        if (differs & np.isfinite(had)).any():
            notes += (
                "where the monitoring table's rain differs from the record's, the table's is used",
            )
        rain = np.where(differs, np.where(had > 0, rain * has / np.maximum(had, 1e-30), even), rain)

    known = np.isfinite(rain)
    missing = (~known[SPIN_UP_DAYS:]).sum()
    if missing > MOST_MISSING_RAIN * timeline.days:
        problem = f"the rain of {missing} of the calendar's {timeline.days} days is not known"
        raise SettingError("water.rain", f"{problem}. Add it, or shorten the [calendar]")
    months = (np.datetime64(timeline.start, "D") + edges[:-1]).astype("M8[M]").astype(int) % 12
    for month in range(12):
        like = known & (months == month)
        rain[~known & (months == month)] = rain[like if like.sum() >= 10 else known].mean()
    if missing:
        notes += (f"{missing} days without a rain reading were given their month's mean",)
    rain = rain[min(known.argmax(), SPIN_UP_DAYS) :]
    return replace(timeline, rain_mm=rain, notes=notes, unread_days=int(known[::-1].argmax()))

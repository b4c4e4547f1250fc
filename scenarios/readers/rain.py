"""Rain gauges and water levels, alone in a file or beside other readings."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from scenarios.readers.layout import TableLayout
from scenarios.readers.tables.dated import DatedTable, Reading
from scenarios.readers.tables.headings import Heading
from scenarios.readers.tables.numbers import is_numeric
from scenarios.readers.tables.opening import read_dated
from scenarios.readers.tables.sheet import some
from scenarios.readers.tables.vocabulary import (
    AIR,
    MOVEMENT,
    RAIN,
    Words,
    is_rain,
    is_water,
    says_movement,
)
from scenarios.readers.units import KILOPASCALS, METRES

WATER_KPA_M = 9.81
MAX_DATES = 10_000_000
JITTER = 0.15  # of an interval: a gauge is read a little late, or the clocks change
REGULAR_SHARE = 0.7  # of its intervals are equal, in a record that is meant to be regular
COUNTER_SLIP_MM = 2.0  # a running total that falls by less was corrected, not reset
_FRACTION = re.compile(r"\b0[.,]\d+ ?(mm|in)|tenth|1/10", re.IGNORECASE)
_RUNNING = {"cumulative", "cum", "cumul", "accumulated", "accum", "running"}
_SOMETHING_ELSE = MOVEMENT | RAIN | AIR | Words("snow.* evap.* wind temp.* intensity rate flow")
_DOWNWARDS = re.compile(r"(?i)depth|below|bgl|dtw|tiefe|abstich|profond|profund|埋深")
_PLAIN = TableLayout()


@dataclass(frozen=True)
class Rain:
    totals_mm: pd.Series  # by date, since the row before; NaN where it is not known
    notes: tuple[str, ...] = ()
    zone: str | None = None  # of its dates, if that is known


@dataclass(frozen=True)
class Head:
    head_m: pd.Series  # by date, without gaps; above the file's own datum
    notes: tuple[str, ...] = ()
    zone: str | None = None


def read_rain(
    path: Path,
    layout: TableLayout = _PLAIN,
    site_zone: str | None = None,
    as_of: datetime | None = None,
) -> Rain:
    """Read one gauge. Dates that an otherwise regular record skips come back as NaN."""
    table = read_dated(path, layout, site_zone, as_of=as_of)
    reading = _only(table, is_rain, "rain_mm")
    amounts_mm = rain_amounts_mm(table, reading)
    if amounts_mm.isna().all():
        raise table.sheet.error("it has no readings. Add them", reading.column)
    totals_mm = rain_totals_mm(table, reading, with_skipped_dates(table, amounts_mm))
    return Rain(totals_mm, table.notes, table.clock.zone)


def with_skipped_dates(table: DatedTable, amounts_mm: pd.Series) -> pd.Series:
    """A row after a break in a daily record holds one day's rain, not that of the whole break."""
    if not len(absent := _skipped(amounts_mm.index)):
        return amounts_mm
    table.sheet.notes.append(f"no row for {some(absent)}: that rain is unknown, not zero")
    return amounts_mm.reindex(amounts_mm.index.union(absent)).rename_axis("date")


def _skipped(dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The dates that a record at a steady interval, or in calendar months, leaves out."""
    if len(dates) < 3:
        return dates[:0]
    for month in (pd.offsets.MonthEnd(), pd.offsets.MonthBegin()):
        if (dates[:-1] + month == dates[1:]).mean() >= REGULAR_SHARE:
            regular = pd.date_range(dates[0], dates[-1], freq=month, unit="ns")
            if dates.isin(regular).all():
                return regular.difference(dates)
    gaps = dates.diff()[1:]
    steady = max(gaps.median(), (dates[-1] - dates[0]) / MAX_DATES)
    intervals = np.asarray(gaps / steady)
    if np.mean(abs(intervals - 1) < JITTER) < REGULAR_SHARE:
        return dates[:0]
    counts = np.maximum(np.floor(intervals + 2 * JITTER).astype(int) - 1, 0)
    # Counted back from the row after each break, so that this row keeps one interval.
    back = np.repeat(counts.cumsum(), counts) - np.arange(counts.sum())
    return dates[1:].repeat(counts) - pd.to_timedelta(back * steady.value, unit="ns")


def read_head(
    path: Path,
    layout: TableLayout = _PLAIN,
    site_zone: str | None = None,
    as_of: datetime | None = None,
) -> Head:
    """Read one piezometer or level gauge. A pressure becomes metres of water."""
    table = read_dated(path, layout, site_zone, as_of=as_of)
    reading = _only(table, is_water, "head_m")
    heading = reading.heading
    if reading.mapped is None and _DOWNWARDS.search(heading.text):
        raise table.sheet.error(
            "a depth to water falls as the head rises. Turn it round: "
            f'columns.head_m = {{ heading = "{heading.text}", sign = -1 }}',
            reading.column,
        )
    head_m = table.by_date(water_head_m(table, reading), "head").rename("head_m")
    if head_m.isna().all():
        raise table.sheet.error("it has no readings. Add them", reading.column)
    if gaps := head_m.isna().sum():
        table.sheet.notes.append(f"left out {gaps} dates without a head")
    return Head(head_m.dropna(), table.notes, table.clock.zone)


def water_head_m(table: DatedTable, reading: Reading) -> pd.Series:
    """A head or a pressure by line, in metres of water."""
    unit = table.unit(reading, METRES | KILOPASCALS)
    if unit is None or unit in METRES:
        return table.lengths(reading, "m")
    return table.values(reading, unit) * (KILOPASCALS[unit] / WATER_KPA_M)


def _only(table: DatedTable, fits: Callable[[Heading], bool], plain: str) -> Reading:
    """The one column that the file is read for."""
    readings = table.readings
    named = [r for r in readings if r.name.key == Heading(plain).key]
    # "Head scarp displacement" has a word of ours, but is something else.
    named = named or [r for r in readings if fits(r.name) and not says_movement(r.name)]
    if not named and len(readings) == 1 and is_numeric(table.sheet, readings[0].column):
        # A lone column is taken at its word, unless it says that it is something else.
        name = readings[0].name
        if not (_SOMETHING_ELSE.found_in(name) or name.has(["h"]) or is_water(name)):
            table.sheet.notes.append(f"'{name.text}' was read as {plain}")
            named = readings
    if len(named) != 1:
        options = [r.name.text for r in named or readings]
        raise table.sheet.error(f"which of {options} is {plain}? Name it in columns.{plain}")
    return named[0]


def rain_amounts_mm(table: DatedTable, reading: Reading) -> pd.Series:
    """The gauge's numbers by date, whether they are totals or a running count."""
    heading = reading.heading
    if _FRACTION.search(heading.text) and not (reading.mapped and reading.mapped.unit):
        raise table.sheet.error(
            "it counts fractions of a unit. Map it, as in "
            f'columns.rain_mm = {{ heading = "{heading.text}", unit = "0.1mm" }}',
            reading.column,
        )
    amounts_mm = table.lengths(reading, "mm")
    table.sheet.refuse(
        amounts_mm < 0,
        reading.column,
        "is negative rain. If it means no reading, list it in missing",
    )
    return table.by_date(amounts_mm, "rain", shared=table.station is not None)


def rain_totals_mm(table: DatedTable, reading: Reading, amounts_mm: pd.Series) -> pd.Series:
    """Totals since the row before."""
    totals_mm, notes = amounts_mm, table.sheet.notes
    if _is_running(table, reading, amounts_mm.dropna()):
        counts_mm = amounts_mm.dropna()
        change_mm = counts_mm.diff()
        reset = (change_mm < 0) & (counts_mm < counts_mm.shift() / 2)
        slip = (change_mm < 0) & ~reset
        gain_mm = change_mm.mask(reset, counts_mm).mask(slip, 0.0)
        gain_mm = gain_mm.mask(slip & (change_mm < -COUNTER_SLIP_MM))
        # What fell during a gap is known only as a sum, which is not one row's rain.
        totals_mm = gain_mm.reindex(amounts_mm.index).where(amounts_mm.shift().notna())
        notes.append("rain is a running total, and was turned into totals since the row before")
        if reset.any():
            notes.append(f"the rain counter restarts on {some(counts_mm.index[reset])}")
        if slip.any():
            notes.append(f"the rain counter slips back on {some(counts_mm.index[slip])}")
        if (undated_mm := gain_mm.sum() - totals_mm.sum()) > 0.5:
            notes.append(f"{undated_mm:.0f} mm of rain fell during gaps and has no date")
    if gaps := totals_mm.iloc[1:].isna().sum():
        notes.append(f"rain is missing, not zero, on {gaps} of {len(totals_mm)} dates")
    return totals_mm.rename("rain_mm")


def _is_running(table: DatedTable, reading: Reading, amounts_mm: pd.Series) -> bool:
    if table.layout.cumulative_rain is not None:
        return table.layout.cumulative_rain
    if table.sheet.processing and table.sheet.processing[reading.column] == "Tot":
        return False  # the logger's sum over its interval
    if reading.heading.has(_RUNNING) or "累计" in reading.heading.text:
        return True
    # Rain falls off as often as it picks up; a counter only climbs, or stands above zero.
    change_mm = amounts_mm.diff()
    rises, falls = (change_mm > 0).sum(), (change_mm < 0).sum()
    stands = ((change_mm == 0) & (amounts_mm > 0)).sum()
    if rises >= 20 and falls <= rises / 10:
        return True
    if (rises >= 6 and falls <= rises / 4) or (rises >= 2 and stands >= 2 and falls == 0):
        raise table.sheet.error(
            "it seldom falls, so it may be a running total. Set cumulative_rain = true or false",
            reading.column,
        )
    return False

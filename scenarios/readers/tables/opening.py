"""Open a dated table: find its dates, its stations and its columns of readings."""

import difflib
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pandas as pd

from scenarios.readers.layout import Column, TableLayout
from scenarios.readers.tables import across
from scenarios.readers.tables.clock import Written, on_site_clock
from scenarios.readers.tables.dated import DatedTable, Reading
from scenarios.readers.tables.dates import looks_like_date, read_dates
from scenarios.readers.tables.headings import Heading
from scenarios.readers.tables.scales import scale_in, unscaled
from scenarios.readers.tables.several import join_side_by_side, refuse_second_station
from scenarios.readers.tables.sheet import Sheet, read_sheet, some
from scenarios.readers.tables.toa5 import logged_readings
from scenarios.readers.units import METRES

_DATE = {"date", "dates", "datetime", "timestamp", "datum", "fecha", "日期", "时间", "测量时间"}
_DATE |= {"监测日期", "监测时间", "观测日期", "观测时间"}
_TIME = {"time", "timer", "epoch", "elapsed", "zeit", "uhrzeit", "hora", "heure", "时间"}
_BARE = {"day", "days", "month", "yearmonth", "data", "t"}  # a date only as the whole heading
_ZONE = {"timezone", "tz", "tzcd", "utcoffset"}
_STATION = {"station", "point", "prism", "target", "sensor", "instrument", "borehole", "marker"}
_STATION |= {"pointid", "pointname", "prismid", "stationid", "sensorid", "测点", "点号", "点名"}
_LABEL = {"id", "name", "no", "number", "code"}
_DESCRIBES = ("type", "parameter", "variable", "quantity", "component", "axis", "unit", "units")
_ROLES = ("date", "time", "station", "depth")


def read_dated(
    path: Path,
    layout: TableLayout,
    site_zone: str | None = None,
    is_events: bool = False,
    as_of: datetime | None = None,
) -> DatedTable:
    """`site_zone` is that of the scenario's other tables, for one that is kept in UTC.

    Rows after `as_of` are dropped before anything is cleaned or counted.
    """
    mapped = _mapped(layout)

    def is_header(cells: list[str]) -> bool:
        worded = (Heading(cell) for cell in cells if cell.strip("0123456789.,+-"))
        if "date" in mapped:
            return Heading(mapped["date"].heading).key in (heading.key for heading in worded)
        if across.has_dates_across(cells):
            return True
        # A title such as "Date of export, 2024-05-03" has a value beside it.
        return any(map(_date_rank, worded)) and not any(map(looks_like_date, cells))

    sheet = read_sheet(path, layout, is_header, _no_date(mapped))
    radar = across.turn_upright(sheet, layout) if "date" not in mapped else None
    table = dated_table(sheet, layout, site_zone, is_events, as_of)
    return replace(table, radar=radar, is_counted=False) if radar else table


def dated_table(
    sheet: Sheet,
    layout: TableLayout,
    site_zone: str | None = None,
    is_events: bool = False,
    as_of: datetime | None = None,
) -> DatedTable:
    mapped = _mapped(layout)
    if "date" not in mapped:
        _join_year_month_day(sheet)
    _join_tables(sheet, mapped)
    roles = _find_roles(sheet, mapped)
    times, zones = read_dates(sheet, layout, roles["date"], roles.get("time"))
    if "zone" in roles:
        zones = zones.where(zones != "", sheet.cells[roles["zone"]])
    station = roles.get("station")
    series = pd.Series("", times.index) if station is None else sheet.cells[station]
    if "depth" in roles and "depth" not in mapped:
        # A casing is read at many depths on each date. One depth a date is a depth to water.
        is_once = not pd.DataFrame({"time": times, "series": series}).duplicated().any()
        if is_once and sheet.cells[roles["depth"]].groupby(series).nunique().max() > 1:
            del roles["depth"]
    if station is None and "depth" not in roles and not is_events:
        refuse_second_station(sheet, times)
    written = Written(sheet, roles["date"], times, zones, series)
    dates, clock = on_site_clock(written, layout.time_zone, site_zone, is_events)
    if as_of and (is_later := dates > as_of).any():
        if is_later.all():
            raise sheet.error(f"it starts after {as_of}. Choose a later date to replay")
        sheet.forget_notes_on(is_later)
        sheet.cells, dates = sheet.cells[~is_later], dates[~is_later]

    readings = [
        Reading(i, unscaled(heading), heading)
        for i, heading in enumerate(sheet.headings)
        if i not in roles.values() and (heading.text or (sheet.cells[i] != "").any())
    ]
    wanted = {name: column for name, column in mapped.items() if name not in _ROLES}
    depth = roles.get("depth")
    is_by_column = any(_matches(readings, column.heading) for column in wanted.values())
    may_be_by_sensor = station is not None and depth is None and not is_by_column
    if may_be_by_sensor and (sensors := _by_sensor(sheet, roles["station"], readings)):
        station, readings = None, sensors
    for text in layout.scales:
        _locate(sheet, readings, "scales", text)
    if wanted:
        readings = _only_mapped(sheet, readings, wanted)
    elif sheet.processing:
        readings = logged_readings(sheet, readings)
    depths = None
    if depth is not None:
        depths = Reading(depth, sheet.headings[depth], sheet.headings[depth], mapped.get("depth"))
    return DatedTable(sheet, layout, dates, clock, station, depths, readings)


def _mapped(layout: TableLayout) -> dict[str, Column]:
    return {
        name: Column(heading=column) if isinstance(column, str) else column
        for name, column in layout.columns.items()
    }


def _no_date(mapped: dict[str, Column]) -> str:
    wanted = mapped["date"].heading if "date" in mapped else "date"
    return (
        f"no row of headings has '{wanted}' beside other columns. Head the dates 'date', or name "
        "their heading in columns.date"
    )


def _only_mapped(sheet: Sheet, readings: list[Reading], wanted: dict[str, Column]) -> list[Reading]:
    chosen = [
        replace(
            _locate(sheet, readings, f"columns.{name}", column.heading),
            name=Heading(name),
            mapped=column,
        )
        for name, column in wanted.items()
    ]
    used = {reading.heading for reading in chosen}
    if others := [r.heading.text for r in readings if r.heading not in used and r.heading.text]:
        sheet.notes.append(f"left out the columns that are not mapped: {some(others, 20)}")
    return chosen


def _by_sensor(sheet: Sheet, station: int, readings: list[Reading]) -> list[Reading]:
    """Split a database export, whose rows say what their value is, as if each had a column."""
    values = [r for r in readings if r.name.without(METRES).key in ("value", "reading")]
    if len(values) != 1:
        return []
    sheet.refuse(sheet.cells[station] == "", station, "is no station. Name one on every row")
    parts = [r.column for key in _DESCRIBES for r in readings if r.name.key == key]
    if not parts and values[0].name.without(METRES).key == "reading":
        return []
    if unused := [r.name.text for r in readings if r.column not in (values[0].column, *parts)]:
        sheet.notes.append(f"left out the columns {some(unused, 20)}")
    scale = scale_in(values[0].heading)
    unit = f"({scale[0].replace(')', '')})" if scale else values[0].name.unit(METRES) or ""
    sensors: dict[str, tuple[str, list[int]]] = {}  # by a spelling that ignores case and stops
    for words, rows in sheet.cells.groupby([station, *parts], sort=False):
        name = " ".join([*(word.rstrip(".") for word in words), unit])
        sensors.setdefault(name.casefold(), (name, []))[1].extend(rows.index)
    return [
        Reading(
            values[0].column, unscaled(Heading(name)), Heading(name), lines=pd.Index(sorted(lines))
        )
        for name, lines in sensors.values()
    ]


def _date_rank(heading: Heading) -> int:
    if len(heading.words) > 12 or (
        heading.words[-1:] == ["mm"] and not heading.has(["dd", "h", "hh"])
    ):
        return 0
    return 3 if heading.has(_DATE) else 2 if heading.has(_TIME) else int(heading.key in _BARE)


def _is_clock(sheet: Sheet, column: int) -> bool:
    return (
        sheet.headings[column].has(_TIME)
        and sheet.cells[column].iloc[:1000].str.match(r"\d\d?:\d\d").any()
    )


def _join_tables(sheet: Sheet, mapped: dict[str, Column]) -> None:
    named = Heading(mapped["date"].heading) if "date" in mapped else None
    ranks = {
        i: 3 if named and h.key == named.key else _date_rank(h)
        for i, h in enumerate(sheet.headings)
    }
    clocks = [i for i, rank in ranks.items() if rank == 2 and _is_clock(sheet, i)]
    top = max(ranks.values())
    dates = [i for i, rank in ranks.items() if top and rank == top]
    texts = [sheet.headings[i].text for i in dates]
    join_side_by_side(sheet, dates, clocks)
    if named and named.text in texts[1:] and named.text not in (h.text for h in sheet.headings):
        sheet.headings[[h.text for h in sheet.headings].index(texts[0])] = named


def _find_roles(sheet: Sheet, mapped: dict[str, Column]) -> dict[str, int]:
    """The columns of the date, time, zone, station and depth, where the table has them."""
    every = [Reading(i, heading, heading) for i, heading in enumerate(sheet.headings)]
    roles = {
        r: _locate(sheet, every, f"columns.{r}", mapped[r].heading).column
        for r in _ROLES
        if r in mapped
    }
    taken = {r.column for column in mapped.values() for r in _matches(every, column.heading)}
    free = {i: heading for i, heading in enumerate(sheet.headings) if i not in taken}
    clocks = [i for i in free if _is_clock(sheet, i)]
    ranks = {i: _date_rank(heading) for i, heading in free.items()}
    ranks = {i: rank for i, rank in ranks.items() if rank and i not in clocks} or ranks
    top = max(ranks.values(), default=0)
    candidates = {
        "date": [i for i, rank in ranks.items() if top and rank == top],
        "zone": [i for i, heading in free.items() if heading.key in _ZONE],
        "station": [] if sheet.processing else _station_columns(sheet, free),
        "depth": [i for i, heading in free.items() if across.is_depth(heading)],
    }
    for role, columns in candidates.items():
        columns = [i for i in columns if role != "date" or free[i].key not in _ZONE]
        columns = [i for i in columns if free[i].key == role] or columns
        if len(columns) > 1 and role not in roles:
            options = [free[i].text for i in columns]
            mend = (
                "Name" if len(set(options)) == len(options) else "Head them differently, and name"
            )
            raise sheet.error(f"any of {options} could be the {role}. {mend} one in columns.{role}")
        if columns:
            roles.setdefault(role, columns[0])
    if "date" not in roles:
        raise sheet.error(_no_date(mapped))
    clocks = [i for i in clocks if i != roles["date"]]
    if len(clocks) == 1:
        roles.setdefault("time", clocks[0])
    return roles


def _station_columns(sheet: Sheet, free: dict[int, Heading]) -> list[int]:
    names = [i for i, h in free.items() if h.words and {*h.words} <= _STATION | _LABEL]
    counts = {i: sheet.cells[i].nunique() for i in names}
    # "No" and "ID" alone are often row numbers: they name stations only if their values repeat.
    columns = [i for i in names if free[i].has(_STATION)] + [
        i for i in names if not free[i].has(_STATION) and counts[i] <= len(sheet.cells) / 2
    ]
    # To a surveyor the station is the instrument, and what moves is the point that it sights.
    sighted = [i for i in columns if free[i].has(["point", "prism", "target"])]
    if sighted and _has_angles(free.values()):
        columns = sighted
    else:
        named = [i for i in columns if free[i].has(_STATION) and counts[i] > 1]
        columns = named or columns
    columns = [i for i in columns if counts[i] == max(counts[other] for other in columns)]
    columns = [i for i in columns if free[i].has(_STATION)] or columns
    # A point's name and its number say the same.
    if len(columns) > 1 and len(sheet.cells[columns].drop_duplicates()) == counts[columns[0]]:
        best = [i for i in columns if free[i].has(["name"]) or i in sighted]
        return sorted(best, key=lambda i: not free[i].has(["name"]))[:1] or columns
    return columns


def _has_angles(headings: Collection[Heading]) -> bool:
    return any(heading.has(["dms", "gon", "angle", "zenith", "hz"]) for heading in headings)


def _matches(readings: list[Reading], text: str) -> list[Reading]:
    wanted = Heading(text)
    return (
        [r for r in readings if r.heading.text == wanted.text]
        or [r for r in readings if r.heading.key == wanted.key]
        # A row of units may have been joined to the heading that the user sees.
        or [r for r in readings if r.heading.text.startswith(text + " ")]
    )


def _locate(sheet: Sheet, readings: list[Reading], key: str, text: str) -> Reading:
    if len(matches := _matches(readings, text)) > 1 and len({r.heading.text for r in matches}) == 1:
        raise sheet.error(f"'{text}' heads {len(matches)} columns. Give each a heading of its own")
    if len(matches) != 1:
        nearest = difflib.get_close_matches(text, [r.heading.text for r in readings], 3, 0)
        raise sheet.error(
            f"{key} asks for '{text}', which heads {len(matches)} columns. "
            f"The nearest headings are {nearest}"
        )
    return matches[0]


def _join_year_month_day(sheet: Sheet) -> None:
    keys = [heading.key for heading in sheet.headings]
    if not {"year", "month"} <= set(keys) or max(map(_date_rank, sheet.headings)) == 3:
        return
    cells, (year, *others) = sheet.cells, [keys.index(k) for k in ("year", "month")]
    joined = cells[year] + "-" + cells[others[0]]
    for key, mark in (("day", "-"), ("hour", " "), ("minute", ":"), ("second", ":")):
        if key not in keys:
            break
        others.append(keys.index(key))
        joined += mark + cells[others[-1]].str.zfill(2)
    cells[year], cells[others] = joined.str.replace(r" (\d\d)$", r" \1:00", regex=True), ""
    sheet.page = None
    for column in (year, *others):
        sheet.headings[column] = Heading("date" if column == year else "")

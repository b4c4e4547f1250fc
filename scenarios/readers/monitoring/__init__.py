"""Monitoring tables of any layout, brought to the plain form."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from scenarios.readers.layout import TableLayout
from scenarios.readers.monitoring.angles import along_net_movement
from scenarios.readers.monitoring.cleaning import clean_station
from scenarios.readers.monitoring.columns import Columns, classify
from scenarios.readers.monitoring.gnss import is_gnss, read_gnss
from scenarios.readers.monitoring.record import RAIN, Record, vector_columns
from scenarios.readers.monitoring.roles import PLACE_FROM_M
from scenarios.readers.monitoring.stations import SCALAR, Track, gather, lines_by_station
from scenarios.readers.rain import (
    WATER_KPA_M,
    rain_amounts_mm,
    rain_totals_mm,
    water_head_m,
    with_skipped_dates,
)
from scenarios.readers.tables.axes import AXES
from scenarios.readers.tables.dated import DatedTable, RadarPoint
from scenarios.readers.tables.opening import read_dated
from scenarios.readers.tables.sheet import some
from scenarios.readers.tables.vocabulary import is_rate
from scenarios.readers.units import KILOPASCALS, METRES

__all__ = ["Record", "read_monitoring"]

MAX_CELLS = 50_000_000
_PLAIN = TableLayout()


def read_monitoring(
    path: Path, layout: TableLayout = _PLAIN, as_of: datetime | None = None
) -> Record:
    """Read movements and their drivers. Whatever is cleaned or left out is in the notes.

    With `as_of`, it is the record that the file would have given then.
    """
    table = (read_gnss if is_gnss(path) else read_dated)(path, layout, as_of=as_of)
    columns, notes = classify(table), table.sheet.notes
    stations = gather(table, columns.gauges, unnamed=path.stem)
    if not as_of and (unknown := set(layout.replaced) - set(stations)):  # or it may come later
        raise table.sheet.error(
            f"replaced names '{unknown.pop()}': choose from {some(stations, 20)}"
        )

    if (cells := table.dates.nunique() * sum(len(s.axes) for s in stations.values())) > MAX_CELLS:
        raise table.sheet.error(
            f"its dates by its stations' axes make {cells:,} cells, over the limit of "
            f"{MAX_CELLS:,}. Keep fewer stations, or give each round of readings one time"
        )

    plain: dict[str, tuple[pd.DatetimeIndex, np.ndarray]] = {}
    positions_m = {}
    for name, track in stations.items():
        if not track.axes or np.isnan(track.values_mm).any(axis=1).all():
            notes.append(f"{name}: left out, since it has no readings")
            continue
        track, origin_mm = _from_origin(name, track, notes)
        if origin_mm is not None and table.has_north and set(track.axes) == set(AXES):
            east_m, north_m, up_m = (float(origin_mm[track.axes.index(a)]) / 1000 for a in AXES)
            positions_m[name] = (east_m, north_m, up_m)
        is_counted = table.is_counted and origin_mm is None and not track.is_summed
        undo_resets = layout.undo_resets and is_counted
        replaced = [table.clock.time_of(moment) for moment in layout.replaced.get(name, ())]
        values_mm, cleaned = clean_station(name, track, replaced, undo_resets)
        notes += cleaned
        if not table.has_north:
            track, values_mm = track._replace(axes=[SCALAR]), along_net_movement(values_mm)
        if gaps := np.isnan(values_mm).any(axis=1).sum():
            notes.append(f"{name}: no reading on {gaps} of {len(values_mm)} dates")
        if SCALAR not in track.axes and len(track.axes) < len(AXES):
            notes.append(f"{name}: only {some(track.axes)} were surveyed")
        plain |= {key: (track.dates, mm) for key, mm in _plain(name, track.axes, values_mm).items()}
    if not plain:
        raise table.sheet.error(f"there are no readings of {some(stations)}. Add them")
    is_wide = table.station is None and table.depth is None and table.readings[0].lines is None
    if is_wide and not table.is_in_order:
        notes.append("rows were sorted by date")
    plain |= {key: (one.index, one.to_numpy()) for key, one in _drivers(table, columns).items()}
    points = _radar_points(table, columns)
    positions_m |= {name: point.position_m for name, point in points.items() if point.position_m}
    sights = {name: point.sight for name, point in points.items()}
    return Record(_joined(plain), table.notes, positions_m, table.clock, sights)


def _plain(name: str, axes: list[str], values_mm: np.ndarray) -> dict[str, np.ndarray]:
    """A station's columns in the plain form."""
    axes_mm, gap = dict(zip(axes, values_mm.T, strict=True)), np.full(len(values_mm), np.nan)
    if SCALAR in axes_mm:
        return {f"{name}_mm": axes_mm[SCALAR]}
    return dict(zip(vector_columns(name), (axes_mm.get(a, gap) for a in AXES), strict=True))


def _joined(columns: dict[str, tuple[pd.DatetimeIndex, np.ndarray]]) -> pd.DataFrame:
    """One table, with every date that any column has."""
    every = np.unique(np.concatenate([dates.to_numpy() for dates, _ in columns.values()]))
    cells = np.full((len(columns), len(every)), np.nan)
    for row, (dates, values) in zip(cells, columns.values(), strict=True):
        row[every.searchsorted(dates.to_numpy())] = values
    return pd.DataFrame(cells.T, pd.DatetimeIndex(every, name="date"), list(columns))


def _radar_points(table: DatedTable, columns: Columns) -> dict[str, RadarPoint]:
    if not table.radar:
        return {}
    points = {gauge.station: table.radar[gauge.reading.column] for gauge in columns.gauges}
    note = "movement is along the radar's line of sight"
    if not all(point.sight for point in points.values()):
        note += ". That line is not given, so the slip may be larger: set line_of_sight"
    table.sheet.notes.append(note)
    return points


def _from_origin(name: str, track: Track, notes: list[str]) -> tuple[Track, np.ndarray | None]:
    """Coordinates and distances become movement since the first reading."""
    failed = (track.values_mm == 0).all(axis=1)  # how a total station logs a missed shot
    found_mm = track.values_mm[~failed & ~np.isnan(track.values_mm).any(axis=1)]
    if not len(found_mm) or np.linalg.norm(found_mm, axis=1).min() < 1000 * PLACE_FROM_M:
        return track, None
    if failed[0] and np.linalg.norm(found_mm[0]) < 10 * np.ptp(found_mm, axis=0).max():
        return track, None  # a movement from zero, and a very fast one
    notes.append(f"{name}: its first reading was subtracted, as they are coordinates or distances")
    if failed.any():
        notes.append(f"{name}: the zeros on {some(track.dates[failed])} count as gaps")
    # Rounding clears the float noise that subtracting a northing leaves.
    moved_mm = (np.where(failed[:, None], np.nan, track.values_mm) - found_mm[0]).round(5)
    return track._replace(values_mm=moved_mm), found_mm[0]


def _drivers(table: DatedTable, columns: Columns) -> dict[str, pd.Series]:
    # The table's unit is its stations': a prism in metres says nothing about the rain gauge.
    table = replace(table, layout=table.layout.model_copy(update={"unit": None}))
    drivers = {}
    if columns.rain is not None:
        amounts_mm = rain_amounts_mm(table, columns.rain)
        if table.sheet.processing:  # a logger sums its own interval, not the time since a row
            amounts_mm = with_skipped_dates(table, amounts_mm)
        drivers[RAIN] = rain_totals_mm(table, columns.rain, amounts_mm)
    for reading in columns.drivers:
        name = reading.name
        if name.unit(METRES) and not is_rate(
            name
        ):  # in metres, since a name in _mm would be a station's
            plain, values = f"{name.without(METRES).text}_m", water_head_m(table, reading)
        elif name.unit(KILOPASCALS):
            plain = f"{name.without(KILOPASCALS).text}_kpa"
            values = (water_head_m(table, reading) * WATER_KPA_M).round(9)
        else:
            plain, values = name.text, table.values(reading)
            table.sheet.notes.append(f"'{plain}' names no unit of length, so it is not a station")
        shared = table.station is None or values.groupby(table.dates).nunique().max() <= 1
        groups = {"": values.index} if shared else lines_by_station(table)
        for station, lines in groups.items():
            key = f"{station}_{plain}" if station else plain
            if key in drivers:
                raise table.sheet.error(f"it is a second {key}. Rename it", reading.column)
            if values[lines].notna().any():
                drivers[key] = table.by_date(
                    values[lines], key, table.station is not None and shared
                )
    return drivers

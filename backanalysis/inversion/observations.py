"""A monitoring record, matched to a scenario's stations and calendar."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from backanalysis.inversion.readings import Series
from scenarios.arrays import Array
from scenarios.build.timeline import days_since
from scenarios.errors import SettingError
from scenarios.fingerprint import fingerprint
from scenarios.orientation import line
from scenarios.readers.monitoring import Record
from scenarios.readers.monitoring.record import vector_columns
from scenarios.results.check import CheckResult
from scenarios.site import Site

LEAST_READINGS = 3
END_READINGS = 5  # more would hide a surge that has just begun
OUTSIDE_MM = 20.0


@dataclass(frozen=True)
class Observations:
    series: dict[str, Series]  # along the sliding direction, for every station of both
    nets_mm: dict[str, Array]  # each fitted station's net movement, east, north and up
    direction: Array  # of sliding
    noise_mm: float | None = None  # of one reading, if the user has given it
    digest: str = ""
    notes: tuple[str, ...] = ()
    moving_outside: tuple[str, ...] = ()  # fitted stations that move, but are on no block
    moving_unfitted: tuple[str, ...] = ()  # stations on the slide that move, but are not fitted

    @property
    def fitted(self) -> list[str]:
        return list(self.nets_mm)

    def beside(self, names: Iterable[str], along_mm: Array) -> dict[str, tuple[Series, Array]]:
        """Each station's readings with its history, from (days + 1, stations of these names)."""
        histories = zip(names, along_mm.T, strict=True)
        return {name: (self.series[name], mm) for name, mm in histories if name in self.series}

    @property
    def outside_reason(self) -> str:
        return f"Station {self.moving_outside[0]} moves with the slide, but is outside this one."


def readings_digest(record: Record) -> str:
    return fingerprint(record.table.to_csv())


def match_record(
    site: Site, model: CheckResult, record: Record, noise_mm: float | None
) -> Observations:
    if model.surface is None:
        raise SettingError("block", "no block rests on a sliding surface. Lay one on a fixed block")
    on_slide = {name for name, station in model.stations.items() if station.on_slide}
    timeline, direction = site.timeline, line(model.sliding_azimuth_deg, model.sliding_plunge_deg)
    table_names = {name.casefold().removeprefix("'"): name for name in record.stations}
    days = days_since(timeline.start, record.table.index)
    series, nets_mm, notes, used = {}, {}, list(record.notes), set()
    for station in site.stations:
        name = (
            station.name
            if station.name in record.stations
            else table_names.get(station.name.casefold())
        )
        if name is None:
            notes.append(f"{station.name}: the table has no readings of it")
            continue
        used.add(name)
        moved_mm = record.movement_mm(name, direction).to_numpy()
        read = np.isfinite(moved_mm)
        if early := int((days[read] < 0).sum()):
            notes.append(f"{station.name}: {early} readings before the calendar are left out")
        read &= days >= 0
        if read.sum() < LEAST_READINGS:
            notes.append(f"{station.name}: left out, as it has under {LEAST_READINGS} readings")
            continue
        series[station.name] = Series(days[read], moved_mm[read])
        if station.fit and station.name in on_slide:
            nets_mm[station.name] = _net_mm(record, name, read, moved_mm, direction)
    notes += [
        f"{name}: the scenario has no such [[station]]"
        for name in record.stations
        if name not in used
    ]
    if not nets_mm:
        problem = f"none is on the slide, is fitted, and has {LEAST_READINGS} readings or more"
        raise SettingError(
            "station", f"{problem}. The table has {', '.join(record.stations)}: name and place them"
        )
    # Ground beside a slide creeps a little too, so only a real share of its movement counts.
    least_mm = max(OUTSIDE_MM, 0.5 * max(float(np.linalg.norm(net)) for net in nets_mm.values()))
    moving = [
        station
        for station in site.stations
        if station.name in series
        and np.subtract(*np.quantile(series[station.name].movement_mm, [0.9, 0.1])) > least_mm
    ]
    outside = tuple(one.name for one in moving if one.fit and one.name not in on_slide)
    unfitted = tuple(one.name for one in moving if not one.fit and one.name in on_slide)
    about = direction, noise_mm, readings_digest(record), tuple(notes), outside, unfitted
    return Observations(series, nets_mm, *about)


def _net_mm(record: Record, name: str, read: Array, moved_mm: Array, direction: Array) -> Array:
    """From the early readings to the late ones. Axes that were not surveyed follow the model."""
    vectors = np.outer(moved_mm[read], direction)
    if set(vector_columns(name)) <= set(record.table):
        surveyed = record.table[vector_columns(name)].to_numpy()[read]
        vectors = np.where(np.isfinite(surveyed), surveyed, vectors)
    ends = min(max(len(vectors) // 10, 1), END_READINGS)
    return np.asarray(np.median(vectors[-ends:], axis=0) - np.median(vectors[:ends], axis=0))

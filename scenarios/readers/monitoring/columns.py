"""Decide what each column of a monitoring table is: a station's movement, a driver or neither."""

import re
from dataclasses import dataclass, field

from scenarios.readers.rain import is_rain, is_water, mentions_rain
from scenarios.readers.tables.axes import orient
from scenarios.readers.tables.dated import DatedTable, Reading
from scenarios.readers.tables.headings import Heading
from scenarios.readers.tables.numbers import is_numeric
from scenarios.readers.tables.sheet import some
from scenarios.readers.units import KILOPASCALS, METRES

_FILLER = {"displacement", "disp", "movement", "cumulative", "cum", "total", "value", "reading"}
_FILLER |= {"deflection", "deformation", "delta", "coordinate", "axis"}
_NOT_MOVEMENT = {"velocity", "rate", "speed", "increment", "incremental", "daily", "acceleration"}
_NOT_MOVEMENT |= {"sigma", "std", "sd", "error", "rms", "accuracy", "precision", "uncertainty"}
_NOT_MOVEMENT |= {"snow", "evaporation", "intensity", "ppv", "threshold"}
_NOT_MOVEMENT |= {"previous", "last", "latitude", "longitude", "lat", "lon"}
_PER_TIME = re.compile(r"(mm|cm|\bm)\s*(/|_|per| )\s*(s|h|d|day|week|month|year|yr|a)\b", re.I)
_DRIVER_UNITS = {"c", "degc", "kg", "pct", "percent", "deg", "temperature", "temp"}


@dataclass(frozen=True)
class Gauge:
    """A column of movement. In a long table, `station` is what its heading adds to the row's."""

    reading: Reading
    station: str
    axis: str | None = None
    sign: int = 1


@dataclass
class Columns:
    gauges: list[Gauge] = field(default_factory=list)
    rain: Reading | None = None
    drivers: list[Reading] = field(default_factory=list)


def classify(table: DatedTable) -> Columns:
    columns, rains, moving, unused = Columns(), [], [], []
    for reading in table.readings:
        name = reading.name
        has_unit = name.unit(METRES | KILOPASCALS) is not None
        if not (has_unit or (name.text and is_numeric(table.sheet, reading.column))):
            unused.append(name.text or f"number {reading.column + 1}")
        elif is_rain(name):
            rains.append(reading)
        elif not reading.mapped and _is_something_else(name):
            unused.append(name.text)
        elif is_water(name) or (name.has(_DRIVER_UNITS) and not has_unit):
            columns.drivers.append(reading)
        elif has_unit or name.axis or (table.layout.unit and name.key not in ("no", "id")):
            moving.append(reading)
        else:
            columns.drivers.append(reading)

    rains = [reading for reading in rains if reading.name.key == "rainmm"] or rains
    if len(rains) > 1:
        raise table.sheet.error(
            f"{[r.name.text for r in rains]} all look like rain. Head one rain_mm, or map the "
            "columns that you need in columns"
        )
    if not moving:
        raise table.sheet.error(
            f"none of {[r.name.text for r in table.readings]} is a cumulative movement with a "
            'unit of length. Head them like P1_mm, set unit = "mm", or map them in columns'
        )
    if unused:
        table.sheet.notes.append(f"left out the columns {some(unused, 20)}")
    if converted := [r.name.text for r in moving if table.unit(r, METRES) not in ("mm", None)]:
        table.sheet.notes.append(f"read as movement, and converted to mm: {some(converted, 20)}")
    columns.rain = rains[0] if rains else None
    columns.gauges = _gauges(table, moving)
    return columns


def _is_something_else(name: Heading) -> bool:
    return name.has(_NOT_MOVEMENT) or mentions_rain(name) or bool(_PER_TIME.search(name.text))


def _gauges(table: DatedTable, readings: list[Reading]) -> list[Gauge]:
    is_long = table.station is not None or table.depth is not None

    def label(reading: Reading, rest: Heading) -> str:
        # In the plain form every word is the station's own.
        is_plain = not is_long and re.fullmatch(r"\S+_mm", reading.name.text, re.IGNORECASE)
        return rest.text if is_plain else rest.without(words=_FILLER).text

    def stem(reading: Reading) -> str:
        return label(reading, reading.name.without_axis().without(METRES))

    groups: dict[str, list[Heading]] = {}
    for reading in readings:
        if reading.name.axis:
            groups.setdefault(stem(reading), []).append(reading.name)
    # Stations lettered from A to N are not east, height and north.
    lettered = any(len(r.name.without(METRES).text) == 1 and not r.name.axis for r in readings)

    def is_component(reading: Reading) -> bool:
        if reading.name.axis is None or (lettered and not is_long and not stem(reading)):
            return False
        group = groups[stem(reading)]
        axes = {name.axis for name in group}
        if is_long or not stem(reading):
            return len(group) > 1 or (is_long and axes <= {"up", "down"})
        # Nor are North_wall and East_wall, or toe_east and toe_west, one station.
        trailing = all(name.text.startswith(stem(reading)) for name in group)
        return not axes & {"west", "south"} and len(group) >= (2 if trailing else 3)

    return [
        Gauge(reading, stem(reading), *orient(table, reading))
        if is_component(reading)
        else Gauge(reading, label(reading, reading.name.without(METRES)))
        for reading in readings
    ]

"""A log of blasts."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from scenarios.readers.layout import TableLayout
from scenarios.readers.tables.axes import AXES, orient
from scenarios.readers.tables.dated import DatedTable, Reading
from scenarios.readers.tables.headings import Heading
from scenarios.readers.tables.numbers import starts_with_numbers
from scenarios.readers.tables.opening import read_dated
from scenarios.readers.tables.sheet import some
from scenarios.readers.tables.vocabulary import Words
from scenarios.readers.units import METRES


class _Quantity(NamedTuple):
    names: Words  # a heading needs one of these
    beside: Words  # and may have only those beside it
    units: dict[str, float]  # the first is the plain one


_QUANTITIES = {
    "charge_per_delay_kg": _Quantity(
        Words("charge mic delay"),
        Words("max maximum instantaneous weight mass explosives? lbs"),
        {"kg": 1, "t": 1e3, "lb": 0.4536, "lbs": 0.4536},
    ),
    "ppv_mm_s": _Quantity(
        Words("ppv pvs velocity"),
        Words(
            "peak particle max maximum vector resultant ground vibration geophone slope slide ips"
        ),
        {"mm": 1, "cm": 10, "m": 1e3, "in": 25.4, "ips": 25.4},
    ),
    "frequency_hz": _Quantity(
        Words("frequency freq hz"),
        Words("dominant predominant principal main peak ground"),
        {"hz": 1},
    ),
    "cycles": _Quantity(Words("cycles"), Words("number"), {"cycles": 1}),
    "distance_m": _Quantity(
        Words("distance dist"),
        Words("from blast shot slope slide"),
        {"m": 1, "km": 1e3, "ft": METRES["ft"]},
    ),
}
_PLACE = Words(
    "east(ing)?s? north(ing)?s? west south down elev(ation)? altitude",
    "blast shot cent(re|er|roid) coord(inate)?",
)
# These only sound like ours: the whole charge, a delay in milliseconds, the wind's velocity.
_SOMETHING_ELSE = Words(
    "total ms scaled holes? detonation vod limit allowable permitted predicted wind air airblast",
    "sound overpressure db dbl pa sampl.* bench stemming face burden spacing length delays wave",
)
_PLAIN = TableLayout()


@dataclass(frozen=True)
class LoggedBlast:
    """Has a measured `ppv_mm_s`, or a charge with a position or a distance, or both."""

    date: datetime
    position_m: tuple[float, float, float | None] | None = None  # east, north, up if logged
    distance_m: float | None = None
    charge_per_delay_kg: float | None = None
    ppv_mm_s: float | None = None
    frequency_hz: float | None = None
    cycles: float | None = None


@dataclass(frozen=True)
class BlastLog:
    blasts: tuple[LoggedBlast, ...]  # in order of date; a day may have several
    notes: tuple[str, ...] = ()


def read_blast_log(
    path: Path,
    layout: TableLayout = _PLAIN,
    site_zone: str | None = None,
    as_of: datetime | None = None,
) -> BlastLog:
    """With `as_of` it lacks the later blasts, and so may have none."""
    table = read_dated(path, layout, site_zone, is_events=True)
    sheet, rows, unused = table.sheet, pd.DataFrame({"date": table.dates}), []
    meanings = {reading: _meaning(table, reading) for reading in table.readings}
    _ask_if_in_doubt(table, meanings)
    for reading, name in meanings.items():
        if name is None:
            unused.append(reading.name.text)
            continue
        if name in _QUANTITIES:
            values = _positive(table, reading, name)
        else:
            name, sign = orient(table, reading)
            values = table.lengths(reading, "m", sign)
        if name in rows:
            raise sheet.error(
                f"it is a second {name}. Map the right ones in columns", reading.column
            )
        rows[name] = values
    if unused:
        sheet.notes.append(f"left out the columns {some(unused, 20)}")
    repeated = rows.index[sheet.cells.duplicated()]
    sheet.note_lines("line {lines} repeats another: both were kept", repeated)
    if as_of:
        sheet.forget_notes_on(is_later := table.dates > as_of)
        rows = rows[~is_later]

    blasts = []
    for line, row in rows.sort_values("date", kind="stable").iterrows():
        known = row.dropna().to_dict()
        east, north, up = (known.pop(axis, None) for axis in AXES)
        position = None if east is None or north is None else (east, north, up)
        placed = position is not None or "distance_m" in known
        if "ppv_mm_s" not in known and not (placed and "charge_per_delay_kg" in known):
            raise sheet.error(
                "a blast needs ppv_mm_s, or charge_per_delay_kg with east_m and north_m or with "
                "distance_m. Fill them in, or map their headings in columns",
                line=line,
            )
        blasts.append(LoggedBlast(known.pop("date").to_pydatetime(), position, **known))
    return BlastLog(tuple(blasts), table.notes)


def _meaning(table: DatedTable, reading: Reading) -> str | None:
    """The plain name that a word of its heading suggests."""
    name = reading.name
    if not reading.mapped and (
        _SOMETHING_ELSE.found_in(name)
        or name.without(["s"]).key == "delay"
        or not (name.unit(METRES) or starts_with_numbers(table.sheet, reading.column))
    ):
        return None
    plain = next((plain for plain, one in _QUANTITIES.items() if one.names.found_in(name)), None)
    return plain or (name.axis and f"{name.axis}_m")


def _ask_if_in_doubt(table: DatedTable, meanings: dict[Reading, str | None]) -> None:
    """One word is not enough: the distance to a house is not the distance to the slide."""

    def is_known(name: Heading, plain: str) -> bool:
        if plain not in _QUANTITIES:
            return _PLACE.explain(name)
        names, beside, _ = _QUANTITIES[plain]
        is_bare_velocity = {*name.terms} - {*METRES, "s"} == {"velocity"}
        return (names | beside).explain(name) and not is_bare_velocity

    used = {reading: plain for reading, plain in meanings.items() if plain}
    if doubtful := [r for r, plain in used.items() if not (r.mapped or is_known(r.name, plain))]:
        lines = [
            f"{plain} = {json.dumps(r.heading.text, ensure_ascii=False)}"
            + "  # a guess: check it" * (r in doubtful)
            for r, plain in used.items()
        ]
        raise table.sheet.error(
            f"it is not known whether {some(repr(r.heading.text) for r in doubtful)} is of the "
            "blast, as the slide felt it. Delete the lines that are wrong from this mapping, and "
            "paste it into the scenario:\n\n[blasting.layout.columns]\n" + "\n".join(lines)
        )


def _positive(table: DatedTable, reading: Reading, name: str) -> pd.Series:
    units = _QUANTITIES[name].units
    heading = table.sheet.headings[reading.column]
    # In "ppv_in_s" and "ppv_m_s" the length is not the last word.
    speed = Heading(f"ppv {heading.without(words=['s']).text}")
    stated = reading.mapped and reading.mapped.unit
    unit = None if stated else (speed if name == "ppv_mm_s" else heading).unit(units)
    if unit is None and (reading.mapped or len(units) == 1):
        unit = table.unit(reading, units) if stated else next(iter(units))
    if unit is None:
        raise table.sheet.error(f"it names no unit. Head it {name}, or map it", reading.column)
    if name == "charge_per_delay_kg" and not reading.name.has(["delay", "mic", "instantaneous"]):
        table.sheet.notes.append(
            f"'{heading.text}' was read as the charge per delay: a whole blast's would overstate "
            "the shaking"
        )
    values = table.values(reading, "mm/s" if (name, unit) == ("ppv_mm_s", "mm") else unit)
    table.sheet.refuse(values <= 0, reading.column, "is not above zero. Correct it or blank it")
    return values * units[unit]

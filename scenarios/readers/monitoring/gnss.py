"""GNSS time series: the Nevada Geodetic Laboratory's .tenv3, and the .pos of PBO and of RTKLIB."""

import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from scenarios.readers.layout import TableLayout
from scenarios.readers.tables.axes import AXES
from scenarios.readers.tables.dated import DatedTable
from scenarios.readers.tables.headings import Heading
from scenarios.readers.tables.numbers import read_numbers
from scenarios.readers.tables.opening import dated_table
from scenarios.readers.tables.sheet import Sheet, is_workbook
from scenarios.readers.tables.text import read_text

_MARKS = re.compile(rb"PBO Station Position|site\W+YYMMMDD|% *program *:|% *(GPST|UTC|JST)\b")
_FIELD = re.compile(r"[^\s,;\"]+")
_QUALITIES = {1: "fixed", 6: "PPP", 2: "float", 4: "DGPS", 3: "SBAS", 5: "single"}  # best first
_GLOBAL_FRAME = "unless its frame is fixed to the plate, its movement includes the plate's own"

Lines = dict[int, list[str]]  # the fields of each line, by its number


def is_gnss(path: Path) -> bool:
    if path.suffix.lower() in (".tenv3", ".pos"):
        return True
    if is_workbook(path) or not path.is_file():
        return False
    with path.open("rb") as stream:
        return _MARKS.search(stream.read(200)) is not None


def read_gnss(path: Path, layout: TableLayout, as_of: datetime | None = None) -> DatedTable:
    """As a long table of movement east, north and up since each station's first solution."""
    text, notes = read_text(path, layout.encoding)
    lines = {n: f for n, line in enumerate(text.splitlines(), 1) if (f := _FIELD.findall(line))}
    plain = TableLayout(decimal=".", missing=())
    sheet = Sheet(str(path), [], pd.DataFrame(), plain, " ", notes)
    if any(fields[0].startswith("*YYYY") for fields in lines.values()):
        named = re.search(r"-character ID *: *(\w+)", text)
        dates, names, metres = _pbo(sheet, lines, named[1] if named else path.stem)
    elif any(fields[0].startswith("%") for fields in lines.values()):
        dates, names, metres = _rtklib(sheet, lines, path.stem)
    elif path.suffix.lower() != ".pos":
        dates, names, metres = _tenv3(sheet, lines)
    else:
        raise sheet.error(
            "it lacks the header of a PBO or an RTKLIB file. Export it with its header"
        )
    moved_mm = 1000 * (metres - metres.groupby(names).transform("first"))
    cells = [
        dates,
        pd.Series(names, dates.index),
        *(moved_mm[axis].map("{:.4f}".format) for axis in AXES),
    ]
    sheet.cells = pd.concat(cells, axis=1, ignore_index=True).astype(object)
    sheet.headings = [*map(Heading, ["date", "station", *(f"{axis}_mm" for axis in AXES)])]
    kept = {key: getattr(layout, key) for key in ("time_zone", "duplicates", "replaced")}
    table = dated_table(sheet, plain.model_copy(update=kept), as_of=as_of)
    return replace(table, is_counted=False)


def _fill(sheet: Sheet, rows: Lines, headings: list[str]) -> None:
    """Put the fields under these headings into the sheet, so that messages can name them."""
    if rows and len(rows[last := max(rows)]) < len(rows[min(rows)]):
        sheet.note_lines("left out line {lines}, which is cut short", [last])
        del rows[last]
    if not rows:
        raise sheet.error("it holds no solutions. Export it again")
    for line, fields in rows.items():
        if len(fields) != len(rows[min(rows)]) or len(fields) < len(headings):
            raise sheet.error("it has too few or too many fields. Export it again", line=line)
    sheet.headings = [*map(Heading, headings)]
    sheet.cells = pd.DataFrame(
        [f[: len(headings)] for f in rows.values()], list(rows), dtype=object
    )


def _numbers(sheet: Sheet, *headings: str) -> list[pd.Series]:
    texts = [heading.text for heading in sheet.headings]
    if absent := [heading for heading in headings if heading not in texts]:
        raise sheet.error(f"it has no column {absent[0]}. Export it again")
    return [read_numbers(sheet, texts.index(heading)) for heading in headings]


def _tenv3(sheet: Sheet, lines: Lines) -> tuple[pd.Series, pd.Series, pd.DataFrame]:
    """Each coordinate is split into whole metres and the rest."""
    rows = {n: f for n, f in lines.items() if re.fullmatch(r"\d\d[A-Za-z]{3}\d\d", "".join(f[1:2]))}
    _fill(
        sheet,
        rows,
        [
            "site",
            "day",
            "year",
            "MJD",
            "week",
            "d",
            "reflon",
            "e0",
            "east",
            "n0",
            "north",
            "u0",
            "up",
        ],
    )
    mjd, meridian, e0, east, n0, north, u0, up = _numbers(
        sheet, "MJD", "reflon", "e0", "east", "n0", "north", "u0", "up"
    )
    names = sheet.cells[0]
    sheet.refuse(~mjd.between(44244, 124000), 3, "is no modified Julian day. Correct it")
    moved = meridian != meridian.groupby(names).transform("first")
    sheet.refuse(moved, 6, "is another meridian than the station's first. Export one series")
    sheet.notes.append(_GLOBAL_FRAME)
    dates = pd.to_datetime(mjd, unit="D", origin="1858-11-17").dt.strftime("%Y-%m-%d")
    return dates, names, pd.DataFrame({"east": e0 + east, "north": n0 + north, "up": u0 + up})


def _pbo(sheet: Sheet, lines: Lines, name: str) -> tuple[pd.Series, pd.Series, pd.DataFrame]:
    start = next(n for n, fields in lines.items() if fields[0].startswith("*YYYY"))
    rows = {n: fields for n, fields in lines.items() if n > start and fields[0][0].isdigit()}
    headings = lines[start]
    _fill(sheet, rows, headings[: headings.index("dU") + 1] if "dU" in headings else headings)
    metres = pd.concat(_numbers(sheet, "dE", "dN", "dU"), axis=1, keys=AXES)
    dates = sheet.cells[0]
    if headings[1] == "HHMMSS":
        dates = dates + "T" + sheet.cells[1].str.zfill(6)
    sheet.notes.append(_GLOBAL_FRAME)
    return dates + "Z", pd.Series(name, dates.index), metres


def _rtklib(sheet: Sheet, lines: Lines, name: str) -> tuple[pd.Series, pd.Series, pd.DataFrame]:
    headers = [" ".join(f).lstrip("% ").split() for f in lines.values() if f[0].startswith("%")]
    header = next((words for words in headers if words[:1] in (["GPST"], ["UTC"], ["JST"])), [])
    forms = {"latitude(deg)": 3, "latitude(d'": 7, "x-ecef(m)": 3, "e-baseline(m)": 3}
    if len(header) < 2 or header[1] not in forms:
        raise sheet.error("its header names no time and coordinates. Export it with its header")
    form, coordinates = header[1], [f"coordinate {n + 1}" for n in range(forms[header[1]])]
    rows = {n: fields for n, fields in lines.items() if fields[0][0].isdigit()}
    _fill(sheet, rows, ["date", "time", *coordinates, "Q"])
    (quality,) = _numbers(sheet, "Q")
    best = next((q for q in _QUALITIES if (quality == q).any()), None)
    if best is not None and (quality != best).any():
        # An unfixed solution is decimetres off, which would pass for a surge.
        note = f"left out {{count}} solutions that are not {_QUALITIES[best]} ones"
        sheet.note_lines(note, quality.index[quality != best])
        sheet.cells = sheet.cells[quality == best]
    if best != 1:
        sheet.notes.append("no solution has its ambiguities fixed, so expect centimetres of noise")

    dates = sheet.cells[0] + " " + sheet.cells[1]
    if sheet.cells[0].str.fullmatch(r"\d{1,4}").all():  # the GPS week, and seconds into it
        week, seconds = _numbers(sheet, "date", "time")
        stamps = pd.to_datetime(week * 604800 + seconds, unit="s", origin="1980-01-06")
        dates = stamps.dt.round("ms").dt.strftime("%Y-%m-%d %H:%M:%S.%f")
    values = np.column_stack(_numbers(sheet, *coordinates))
    sheet.refuse(pd.Series(np.isnan(values).any(axis=1), dates.index), 0, "has no position")
    if form == "latitude(d'":
        # The sign is on the degrees, which may be -0.
        angles = [
            np.copysign(abs(values[:, i : i + 3]) @ [1, 1 / 60, 1 / 3600], values[:, i])
            for i in (0, 3)
        ]
        values = np.column_stack([*angles, values[:, 6]])
    if form != "e-baseline(m)":
        values = _east_north_up(values, is_geocentric=form == "x-ecef(m)")
    metres = pd.DataFrame(values, dates.index, AXES)
    # GPS time is 18 s ahead of UTC, which no slope notices.
    return dates + f" {header[0]}", pd.Series(name, dates.index), metres


def _east_north_up(positions: np.ndarray, is_geocentric: bool) -> np.ndarray:
    """In metres from the first, of WGS 84 latitude, longitude and height, or of x, y and z."""
    from pyproj import Transformer

    if not is_geocentric:
        to_geocentric = Transformer.from_crs("EPSG:4979", "EPSG:4978")
        positions = np.column_stack(to_geocentric.transform(*positions.T))
    origin = "+X_0={} +Y_0={} +Z_0={}".format(*positions[0])
    to_local = Transformer.from_pipeline(f"+proj=topocentric +ellps=WGS84 {origin}")
    return np.column_stack(to_local.transform(*positions.T))

"""Points as lines of text. They run to millions, so pandas' C parser does the reading."""

import csv
import re
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from scenarios.errors import InputError
from scenarios.readers.files import reading, require_file
from scenarios.readers.settings import TerrainFile
from scenarios.readers.tables.headings import Heading
from scenarios.readers.terrain.survey import Survey, require_point_count
from scenarios.readers.units import METRES

MAX_MB = 2000
HEAD_LINES = 200
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|nan", re.IGNORECASE)
_AXES = ("east", "north", "up")
_LETTERS = {"x": "east", "y": "north", "z": "up", "h": "up"}
_MEND = 'Give their order, as in columns = ["skip", "north", "east", "up"]'


def read_xyz(path: Path, source: TerrainFile) -> Survey:
    require_file(path, MAX_MB)
    with reading(path, "a table of points"):
        with path.open(encoding=source.encoding) as stream:
            head = [line.lstrip("\ufeff") for line in islice(stream, HEAD_LINES)]
        first, separator = _first_point(path, head)
        rows = [_split(line, separator) for line in head[first:] if line.strip()]
        above = [_split(line.lstrip("#/ "), separator) for line in head[:first]]
        used = _columns(path, source, [cells for cells in above if any(cells)], rows)
        comma = any("," in cell for row in rows for i, cell in enumerate(row) if i in used)
        chunks = pd.read_csv(
            path,
            sep=separator or r"\s+",
            header=None,
            skiprows=first,
            decimal="," if comma else ".",
            comment="#",
            skipinitialspace=True,
            encoding=source.encoding,
            chunksize=1_000_000,
            low_memory=False,
        )
        parts = []
        with chunks:
            for chunk in chunks:
                parts.append(_numbers(path, chunk[used].dropna(how="all"), comma))
                require_point_count(path, sum(map(len, parts)))
    return Survey(np.concatenate(parts))


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.split()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _first_point(path: Path, head: list[str]) -> tuple[int, str | None]:
    for index, line in enumerate(head):
        for separator in (";", "\t", None, ","):
            cells = _split(line, separator)
            if sum(map(_is_number, cells)) >= 3 and line[0] != "#":
                return index, separator
    raise InputError(f"{path}: no line at the top holds three numbers. Write x y z, a point a line")


def _columns(
    path: Path, source: TerrainFile, above: list[list[str]], rows: list[list[str]]
) -> list[int]:
    """Where east, north and up are."""
    width = len(rows[0])
    if above and len(above[-1]) == width and sum(map(_is_number, above[-1])) > 1:
        raise InputError(f"{path}: {above[-1]} is not three numbers. Correct or delete that line")
    if source.columns:
        if any(source.columns[:width].count(axis) != 1 for axis in _AXES):
            raise InputError(f"{path}: columns must place each of {_AXES} among its {width}")
        return [source.columns.index(axis) for axis in _AXES]
    for cells in reversed(above):
        headings = [Heading(cell) for cell in cells]
        named = [_LETTERS.get(heading.axis or "", heading.axis) for heading in headings]
        if not all(axis in named for axis in _AXES):
            continue
        if len(cells) != width or any(named.count(axis) > 1 for axis in _AXES):
            raise InputError(f"{path}: the headings {cells} do not fit {width} columns. {_MEND}")
        used = [named.index(axis) for axis in _AXES]
        units = {headings[index].unit(METRES) for index in used} - {None, "m"}
        if units and not (source.unit or source.z_unit):
            raise InputError(f"{path}: its headings name {units.pop()}. Set unit and z_unit")
        return used
    if above and len(above[-1]) == width:
        raise InputError(f"{path}: the headings {above[-1]} are not x, y and z. {_MEND}")
    # Surveyors' lists start with a point number, and then put either axis first.
    labels = [row[0] for row in rows]
    numbered = all(map(str.isdecimal, labels)) and len(set(labels)) == len(labels)
    if width > 3 and (numbered or not _is_number(labels[0])):
        raise InputError(f"{path}: the first of its {width} columns looks like a label. {_MEND}")
    return [0, 1, 2]


def _numbers(path: Path, cells: pd.DataFrame, comma: bool) -> np.ndarray:
    values = np.empty(cells.shape)
    for index, (_, column) in enumerate(cells.items()):
        if column.dtype.kind not in "if":
            column = column.str.replace(",", ".") if comma else column
        values[:, index] = pd.to_numeric(column, errors="coerce")
    bad = ~np.isfinite(values)
    bad[:, 2] &= cells.iloc[:, 2].notna().to_numpy()  # a blank height is no data
    if bad.any():
        row = int(bad.any(axis=1).argmax())
        raise InputError(
            f"{path}, point {cells.index[row] + 1}: {[*map(str, cells.iloc[row])]} is not three "
            "numbers. Correct or delete that line"
        )
    return values

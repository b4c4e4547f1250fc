"""Find the table in a text file or a workbook, and keep each cell's place for messages."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from scenarios.errors import InputError
from scenarios.readers.files import reading, require_file
from scenarios.readers.layout import TableFormat
from scenarios.readers.tables.formulas import uncalculated_cells
from scenarios.readers.tables.headings import Heading, tidy
from scenarios.readers.tables.text import read_text

MAX_WORKBOOK_MB = 25
HEAD_ROWS = 200
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Those least likely to stand inside a cell come first.
_SEPARATORS = ("\t", ";", ",", "|", " ", "/")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|min|max|count)\W*", re.IGNORECASE)
_VALUE = re.compile(r"[+-]?[.,]?\d")
_DATED = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\b")
_MONTH = re.compile(r"[A-Z][a-z]{2}-\d\d")
_COMMENT, _SPACED_COMMENT = re.compile(r"# |//|```"), re.compile(r"#\D|//")

Row = tuple[int, list[str]]  # line number, cells
IsHeader = Callable[[list[str]], bool]


@dataclass
class Sheet:
    """Cells as text, by line number and column number, with a heading for each column."""

    name: str
    headings: list[Heading]
    cells: pd.DataFrame
    format: TableFormat
    separator: str | None  # None in a workbook
    notes: list[str] = field(default_factory=list)
    decimal: str | None = None  # once a number has had to settle it
    page: tuple[Path, str] | None = None  # the workbook and sheet, while cells lie as they do there
    processing: list[str] = field(default_factory=list)  # by column, in a TOA5 file: Avg, Tot, ...
    restarts: list[int] = field(default_factory=list)  # the lines on which the headings repeat
    _of_lines: dict[str, tuple[str, pd.Index]] = field(default_factory=dict)  # by the note

    def note_lines(self, text: str, lines: Iterable[int]) -> None:
        """A note on these lines, if there are any. `text` may hold {lines} and {count}."""
        if len(index := pd.Index(lines)):
            self.notes.append(note := text.format(lines=some(index), count=len(index)))
            self._of_lines[note] = text, index

    def forget_notes_on(self, is_later: pd.Series) -> None:
        """`is_later` is by line. A line with no date of its own goes with a later one beside it."""
        noted, self._of_lines, is_later = self._of_lines, {}, is_later.sort_index()
        self.notes[:] = [note for note in self.notes if note not in noted]
        for text, lines in noted.values():
            above, below = (is_later.reindex(lines, method=way) for way in ("ffill", "bfill"))
            self.note_lines(text, lines[~(above.eq(True) | below.eq(True))])

    def error(self, problem: str, column: int | None = None, line: int | None = None) -> InputError:
        place = [self.name]
        if line is not None:
            place.append(f"{'line' if self.separator else 'row'} {line}")
        if column is not None:
            text = self.headings[column].text
            place.append(f"column '{text}'" if text else f"column {column + 1}")
        return InputError(f"{', '.join(place)}: {problem}")

    def second_table(self, line: int) -> InputError:
        return self.error(
            "a second table starts here, and one of the two would be lost. Put them side by side, "
            "give each its own file or sheet, or delete the one that is not needed",
            line=line,
        )

    def refuse(self, bad: pd.Series, column: int, problem: str) -> None:
        """Stop at the first line that is bad, quoting its cell."""
        if bad.any():
            line = bad.idxmax()
            raise self.error(f"'{self.cells.at[line, column]}' {problem}", column, line)


class _Found(NamedTuple):
    sheet: Sheet  # still without headings and cells
    rows: list[Row]
    start: int  # of the header, in rows


def read_sheet(
    path: Path, form: TableFormat, is_header: IsHeader, mend: str, headless: bool = False
) -> Sheet:
    """Read the table whose header passes `is_header`; if `headless`, whose first row does."""
    if is_workbook(path):
        found = _in_workbook(path, form, is_header, headless)
    else:
        found = _in_text(path, form, is_header, headless)
    if found is None:
        raise InputError(f"{path}: {mend}")
    sheet, rows, start = found
    if headless:
        headings, end = [""] * max(len(cells) for _, cells in rows[start:]), start
    elif _is_logger_header(rows, start):
        headings, sheet.processing = _logger_header(rows[start : start + 3])
        end = start + 3
        rows[end:] = [row for row in rows[end:] if row[1][0] != "TOA5"]  # of appended downloads
    else:
        headings, end = _header(rows, start)
    sheet.headings = [Heading(text) for text in headings]
    if sheet.page:
        _refuse_uncalculated(sheet, *sheet.page, rows[start:])
    if not headless:
        _refuse_stacked(sheet, rows, range(start, end), is_header)
    sheet.cells = _body(sheet, rows[end:], [cells for _, cells in rows[start:end]])
    return sheet


def _refuse_uncalculated(sheet: Sheet, path: Path, page: str, rows: list[Row]) -> None:
    totals = {line for line, cells in rows if _SUMMARY.fullmatch(next(filter(None, cells)))}
    lines = {
        cell: int(re.sub(r"\D", "", cell) or rows[0][0]) for cell in uncalculated_cells(path, page)
    }
    if lost := [cell for cell, line in lines.items() if line >= rows[0][0] and line not in totals]:
        raise sheet.error(
            f"the formulas in {some(lost)} were saved without their results. Open the workbook in "
            "Excel or LibreOffice, recalculate it and save it"
        )


def _refuse_stacked(sheet: Sheet, rows: list[Row], header: range, is_header: IsHeader) -> None:
    """Other headings with readings under them, above the table or below it."""
    own = [rows[index][1] for index in header]
    above = [cells for _, cells in rows[: header.start] if _DATED.match(cells[0])]
    if sum(_is_data(cells, len(cells)) for cells in above) > 2:  # whatever their headings were
        raise sheet.second_table(rows[header.start][0])
    for index, (line, cells) in enumerate(rows):
        # Few rows of a long table need the full test.
        is_worded = not any(map(_VALUE.match, cells)) or cells[0] == own[0][0] != ""
        if (index < header.start or is_worded) and len(cells) > 1 and cells not in own:
            end = header.start if index < header.start else len(rows)
            below = rows[index + 1 : min(index + HEAD_ROWS, end)]
            if is_header(cells) and sum(_is_data(row, len(cells)) for _, row in below) > 1:
                raise sheet.second_table(max(line, rows[header.start][0]))


def _is_data(cells: list[str], width: int) -> bool:
    """Unlike the labels and values of a title block."""
    is_labelled = any(cell.endswith(":") for cell in cells)
    count = sum(bool(_is_value(cell) or _MONTH.fullmatch(cell)) for cell in cells)
    return count > 1 and not (is_labelled or any(cells[width:]))


def _is_value(cell: str) -> bool:
    return bool(_VALUE.match(cell) or re.search(r"\d{4}", cell))


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in _WORKBOOKS


def _rows(numbered: Iterable[Row]) -> Iterator[Row]:
    for line, cells in numbered:
        cells = [*map(str.strip if "".join(cells).isascii() else tidy, cells)]
        if any(cells):
            yield line, cells


def _find_header(rows: list[Row], is_header: IsHeader, headless: bool) -> int | None:
    """The fullest row that passes, since a title such as "Date:, 3 May" can pass too."""
    for index in range(min(HEAD_ROWS, len(rows))):
        if _is_logger_header(rows, index):
            return index
    passing = [
        index
        for index, (_, cells) in enumerate(rows[:HEAD_ROWS])
        if len(cells) > 1 and is_header(cells)
    ]
    if not passing or headless:
        return passing[0] if passing else None
    best = max(reversed(passing), key=lambda index: sum(map(bool, rows[index][1])))
    below = rows[best + 1 : best + 6]
    if below and all(len(cells) < 2 for _, cells in below):
        return None
    return next(index for index in passing if rows[index][1] == rows[best][1])


def _in_text(path: Path, form: TableFormat, is_header: IsHeader, headless: bool) -> _Found | None:
    text, notes = read_text(path, form.encoding)
    with reading(path, "a table"):
        for separator in _SEPARATORS:
            rows = _rows(_split(text, separator))
            head = list(islice(rows, HEAD_ROWS))
            if (start := _find_header(head, is_header, headless)) is not None:
                sheet = Sheet(str(path), [], pd.DataFrame(), form, separator, notes)
                return _Found(sheet, [*head, *rows], start)
    return None


def _split(text: str, separator: str) -> Iterator[Row]:
    lines: Iterable[str] = io.StringIO(text, newline=None)
    if separator == " ":  # a comment mark before the headings must not become a column
        lines = (re.sub(r"^# +", "#", line.strip()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader)


def _in_workbook(
    path: Path, form: TableFormat, is_header: IsHeader, headless: bool
) -> _Found | None:
    from python_calamine import CalamineWorkbook

    require_file(path, MAX_WORKBOOK_MB)
    found = {}
    with reading(path, "a workbook"), path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
        if form.sheet is not None and form.sheet not in book.sheet_names:
            raise InputError(f"{path}: no sheet '{form.sheet}'. Choose from {book.sheet_names}")
        for name in [form.sheet] if form.sheet else book.sheet_names:
            page = book.get_sheet_by_name(name, load_merged_cells=False)
            values = page.to_python(skip_empty_area=False)
            rows = list(_rows(enumerate(([*map(_cell_text, row)] for row in values), 1)))
            start = _find_header(rows, is_header, headless)
            if start is not None:
                title = f"{path}, sheet '{name}'"
                sheet = Sheet(title, [], pd.DataFrame(), form, None, page=(path, name))
                found[name] = _Found(sheet, rows, start)
    if len(found) > 1:
        raise InputError(f"{path}: sheets {list(found)} each hold a table. Set sheet to one")
    return next(iter(found.values()), None)


def _cell_text(value: object) -> str:
    # A stored 1.234 is no thousand: the added 0 keeps it from looking like one.
    if isinstance(value, float):
        text = f"{value:.15g}"
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    return str(value)


def _header(rows: list[Row], start: int) -> tuple[list[str], int]:
    """Join the header with rows of units below it, or of station names above it."""
    headings = [rows[start][1][0].lstrip("#/ "), *rows[start][1][1:]]
    end = start + 1
    while end < min(start + 3, len(rows) - 1) and _is_subheading(rows[end][1]):
        headings, end = _join(headings, rows[end][1]), end + 1
    if start and _repeats(headings) and len(rows[start - 1][1]) > 1:
        headings = _join(rows[start - 1][1], headings)
    return headings, end


def _is_logger_header(rows: list[Row], start: int) -> bool:
    """Campbell's TOA5 has a row each of field names, of units and of how they were processed."""
    three = [cells for _, cells in rows[start : start + 3]]
    if len(three) < 3 or any(map(_VALUE.match, three[2])):
        return False
    pairs = zip(three[0], three[1], strict=False)
    return any((name.upper(), unit) == ("TIMESTAMP", "TS") for name, unit in pairs)


def _logger_header(rows: list[Row]) -> tuple[list[str], list[str]]:
    fields = list(zip_longest(*(cells for _, cells in rows), fillvalue=""))
    headings = [
        name if unit in ("", "TS", "RN") else f"{name} ({unit})" for name, unit, _ in fields
    ]
    return headings, [processing for _, _, processing in fields]


def _is_subheading(cells: list[str]) -> bool:
    return not any(map(_is_value, cells)) and not cells[0].startswith("#") and len(cells) > 1


def _repeats(cells: list[str]) -> bool:
    named = [cell for cell in cells if cell]
    return len(set(named)) < len(named)


def _join(upper: list[str], lower: list[str]) -> list[str]:
    joined, group = [], ""
    for top, bottom in zip_longest(upper, lower, fillvalue=""):
        group = top or (group if bottom else "")  # a merged cell holds its text on the left
        said = Heading(bottom).words == Heading(group).words[-len(Heading(bottom).words) :]
        joined.append(group if said or bottom == "-" else f"{group} {bottom}".strip())
    return joined


def _body(sheet: Sheet, rows: list[Row], header: list[list[str]]) -> pd.DataFrame:
    width, kept = len(sheet.headings), {}
    skipped, short = [], []
    needed = max((i + 1 for i, heading in enumerate(sheet.headings) if heading.text), default=0)
    comment = _SPACED_COMMENT if sheet.separator == " " else _COMMENT
    for line, cells in rows:
        first = next(filter(None, cells))
        if cells in header[:1]:
            sheet.restarts.append(line)
        if comment.match(cells[0]) or cells in header:
            continue
        if _SUMMARY.fullmatch(first) or (len(cells) == 1 and not _VALUE.match(first)):
            skipped.append(line)
            continue
        if any(cells[width:]) or (sheet.separator == " " and len(cells) < needed):
            raise sheet.error(
                f"it has {len(cells)} cells under {width} headings. Give each cell a heading, and "
                "quote any cell that holds the separator",
                line=line,
            )
        if len(cells) < needed:
            short.append(line)
        kept[line] = cells[:width] + [""] * (width - len(cells))
    if not kept:
        raise sheet.error("there are no rows under the headings. Add the readings")
    sheet.note_lines("left out totals or remarks on line {lines}", skipped)
    sheet.note_lines("line {lines} ends early: its last cells count as gaps", short)
    return pd.DataFrame(list(kept.values()), index=list(kept), dtype=object)


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few of a list, for a message."""
    texts = [str(item).removesuffix(" 00:00:00") for item in items]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if texts[most:] else "")

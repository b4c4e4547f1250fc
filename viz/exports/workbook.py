"""The tables as one workbook."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenarios.folder import Folder
from scenarios.results import Range
from viz.results import Results

if TYPE_CHECKING:  # the sections load matplotlib and pandas, which no run should have to carry
    from viz.sections.parts import Cell, Table

FILES = ["tables.xlsx"]


def write(folder: Folder, results: Results) -> Iterator[Path]:
    from xlsxwriter import Workbook

    from viz.sections import parts_of
    from viz.sections.parts import Table

    every = (part for part in parts_of(results) if isinstance(part, Table))
    tables = [table for table in every if table.rows and table.in_workbook]
    stream = io.BytesIO()
    with Workbook(stream, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for table in tables:
            sheet = book.add_worksheet(table.sheet)
            # Always as strings: `write` would make a formula of a name that starts with "=".
            sheet.write_string(0, 0, table.title, bold)
            sheet.write_string(1, 0, results.remark)
            for column, (label, cells) in enumerate(_columns(table)):
                sheet.write_string(2, column, label, bold)
                for row, cell in enumerate(cells, 3):
                    if isinstance(cell, str):
                        sheet.write_string(row, column, cell)
                    elif cell is not None:
                        sheet.write(row, column, cell)
                letters = max(len(text) for text in (label, *cells) if isinstance(text, str))
                sheet.set_column(column, column, min(max(letters + 2, 11), 100))
            sheet.freeze_panes(3, 0)
    yield folder.write(FILES[0], stream.getvalue())


def _columns(table: "Table") -> Iterator[tuple[str, list[Any]]]:
    for column, cells in zip(table.columns, zip(*table.rows, strict=True), strict=True):
        if column.estimate:
            for part in ("median", "low", "high"):
                yield f"{column.label}: {part}", [getattr(cell, part, None) for cell in cells]
        else:
            words = column.empty if column.empty[0].isalpha() else None
            yield column.label, [words if c is None else _plain(c) for c in cells]


def _plain(cell: "Cell") -> "Cell":
    from viz.sections.parts import Number, Worded

    if isinstance(cell, Worded):
        return cell.text if cell.value is None else cell.value
    return (
        cell.value if isinstance(cell, Number) else f"{cell:g}" if isinstance(cell, Range) else cell
    )

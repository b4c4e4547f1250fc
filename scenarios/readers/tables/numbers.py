"""Columns of numbers, with either decimal mark."""

import re

import numpy as np
import pandas as pd

from scenarios.readers.tables.sheet import Sheet, some

_GAP = re.compile(r"[-\u2013\u2014/]*|nan?|n/a|nd|null|none|#[a-z/0!?]+", re.IGNORECASE)
_FORMS = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{other} ']\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?",
        re.IGNORECASE | re.ASCII,
    )
    for mark, other in (".,", ",.")
}


def read_numbers(
    sheet: Sheet, column: int, unit: str | None = None, lines: pd.Index | None = None
) -> pd.Series:
    """Floats by line, NaN for gaps. The column's own unit may be typed beside a number."""
    cells = sheet.cells[column] if lines is None else sheet.cells[column][lines]
    codes, texts = pd.factorize(cells)
    words = {text.casefold() for text in sheet.format.missing if isinstance(text, str)}
    values = np.full(len(texts), np.nan)
    for index, text in enumerate(texts):
        bare = text.casefold().removesuffix(unit or "").rstrip()
        if _GAP.fullmatch(text) or text.casefold() in words:
            continue
        readings = _readings(bare)
        if len(set(readings.values())) > 1 or (sheet.format.decimal and sheet.separator):
            if (mark := _decimal(sheet)) is None:
                sheet.refuse(
                    cells == text,
                    column,
                    f'could be {readings["."]:g} or {readings[","]:g}. Set decimal = "." or ","',
                )
            readings = {key: value for key, value in readings.items() if key == mark}
        values[index] = next(iter(readings.values()), np.inf)
        if np.isinf(values[index]):
            sheet.refuse(
                cells == text,
                column,
                "is not a number here. Correct it or, if it means no reading, list it in missing",
            )
    numbers = pd.Series(values[codes], cells.index)
    flagged = numbers.isin([value for value in sheet.format.missing if not isinstance(value, str)])
    numbers = numbers.mask(flagged)
    if len(marks := cells[numbers.isna() & (cells != "")]):
        sheet.notes.append(
            f"{sheet.headings[column].text}: {len(marks)} cells with {some(marks.unique())} "
            "count as gaps"
        )
    return numbers


def is_numeric(sheet: Sheet, column: int) -> bool:
    """Whether most of a column's filled cells are numbers."""
    filled = [text for text in sheet.cells[column].unique()[:200] if not _GAP.fullmatch(text)]
    return sum(bool(_readings(text)) for text in filled) > len(filled) / 2


def _readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that makes sense of the text."""
    return {
        mark: float(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(",", "."))
        for mark, form in _FORMS.items()
        if form.fullmatch(text)
    }


def _decimal(sheet: Sheet) -> str | None:
    """The mark on which all the table's unambiguous numbers agree."""
    if sheet.format.decimal or sheet.decimal:
        return sheet.format.decimal or sheet.decimal
    texts = pd.unique(sheet.cells.to_numpy().ravel())
    if sheet.separator is None:  # a workbook's stored numbers say nothing about its typed ones
        texts = [text for text in texts if "," in text]
    marks = {next(iter(readings)) for readings in map(_readings, texts) if len(readings) == 1}
    if not marks and sheet.separator != ";" and not any("," in text for text in texts):
        marks = {"."}  # points group thousands only where lists use semicolons
    sheet.decimal = marks.pop() if len(marks) == 1 else None
    return sheet.decimal

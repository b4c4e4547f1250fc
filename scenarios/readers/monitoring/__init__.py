"""Monitoring tables."""

from pathlib import Path

import pandas as pd

from scenarios.errors import InputError
from scenarios.readers.monitoring.record import Record
from scenarios.readers.settings import TableLayout

__all__ = ["Record", "read_monitoring"]


def read_monitoring(path: Path, layout: TableLayout = TableLayout()) -> Record:  # noqa: B008
    """Read a table in the plain form."""
    try:
        table = pd.read_csv(path, index_col="date", encoding=layout.encoding).astype(float)
        table.index = pd.to_datetime(table.index, format="ISO8601")
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: not a plain monitoring table: {error}") from None
    if table.index.has_duplicates:
        raise InputError(f"{path}: {table.index[table.index.duplicated()][0]} is there twice")
    return Record(table.sort_index())

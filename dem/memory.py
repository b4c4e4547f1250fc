"""Large tables that take memory only for the rows in use.

Rock has twice the contacts while it starts to move as while it flows, and twice the near pairs
while it flows. Tables that kept their fullest size would hold both at once.
"""

import math
import mmap
from contextlib import suppress

import numpy as np
from numpy.typing import DTypeLike

from dem.kernels.vec import Array

LARGE = 2**23  # bytes: from here on a table has pages of its own
PIECE = 2**21  # bytes, as in a huge page
LINE = 64  # bytes in a cache line


def zeros(shape: tuple[int, ...], dtype: DTypeLike = float) -> Array:
    """It starts on a cache line, so that no lanes straddle two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < LARGE:
        buffer = np.zeros(size + LINE, np.uint8)
        return np.ndarray(shape, dtype, buffer, -buffer.ctypes.data % LINE)
    try:
        pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise MemoryError(f"no room for a table of {size:,} bytes") from error
    advise(pages, "MADV_HUGEPAGE")
    return np.ndarray(shape, dtype, pages)


def advise(pages: mmap.mmap, advice: str, *span: int) -> None:
    """Where the system knows such advice."""
    with suppress(AttributeError, OSError):
        pages.madvise(getattr(mmap, advice), *span)


def vacate(table: Array, first: int = 0, end: int | None = None) -> None:
    """Give the system the memory of these rows of one of `zeros`. Any of them may become zero."""
    if isinstance(table.base, mmap.mmap):
        low = -(-first * table.strides[0] // PIECE) * PIECE
        high = table.nbytes if end is None else end * table.strides[0] // PIECE * PIECE
        if low < high:
            advise(table.base, "MADV_DONTNEED", low, high - low)


def pieces(table: Array, first: int, end: int) -> list[slice]:
    """These rows, about a PIECE at a time."""
    rows = max(PIECE // max(table[:1].nbytes, 1), 1)
    return [slice(low, min(low + rows, end)) for low in range(first, end, rows)]


def move(old: Array, first: int, end: int, new: Array) -> None:
    """Put these rows at the start of `new`, and vacate them on the way."""
    for rows in pieces(old, first, end):
        new[rows.start - first : rows.stop - first] = old[rows]
        vacate(old, first, rows.stop)

"""Keeping out of a large model's way the memory that its run does not need."""

import ctypes
import gc
import mmap
import platform
import tempfile
from weakref import WeakSet

import numpy as np

from dem.memory import PIECE, advise
from scenarios.arrays import Array

MANY_BLOCKS = 20_000
_FILED: WeakSet[mmap.mmap] = WeakSet()


def filed(table: Array) -> Array:
    """For a table that is seldom read. If it is large, it moves to a temporary file.

    What is then read of it stays in memory until the next `hand_back`.
    """
    if table.nbytes < PIECE:
        return table
    try:
        with tempfile.TemporaryFile() as file:
            file.write(np.ascontiguousarray(table).data)
            file.flush()
            pages = mmap.mmap(file.fileno(), 0)
    except OSError:  # a full disk need not stop the run
        return table
    _FILED.add(pages)
    return np.ndarray(table.shape, table.dtype, pages)


def hand_back(blocks: int) -> None:
    """The GNU C library keeps the gaps between what is still in use: up to 2 kB a block."""
    if blocks > MANY_BLOCKS:
        gc.collect()
        for pages in _FILED:
            advise(pages, "MADV_DONTNEED")
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)

"""Handing back the memory that building a large model has finished with."""

import ctypes
import platform

MANY_BLOCKS = 20_000


def hand_back(blocks: int) -> None:
    """The GNU C library keeps the gaps between what is still in use: up to 2 kB a block."""
    if blocks > MANY_BLOCKS and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)

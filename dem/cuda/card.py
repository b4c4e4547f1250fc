"""The solver's kernels on a GPU: Numba compiles and launches them, and CuPy holds the tables."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from threading import Event
from types import ModuleType
from typing import Any

import cupy
import numpy as np
from numba import cuda

from dem import state as s
from dem.contact.axes import scratch_columns
from dem.contact.sums import empty_sums
from dem.cuda import books, kernels
from dem.cuda.kernels import THREADS
from dem.kernels.vec import Array
from dem.model import Model

MOST_SHARERS = 32  # as many queues as the driver can give; it gives 8 unless told before it starts
os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", str(MOST_SHARERS))
cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = False  # a run of a sweep takes only its share
STEPPERS_PER_PROCESSOR = 2  # thread blocks: so many fit even at the most registers a thread may use
_sharing: ContextVar[tuple[int, Event | None]] = ContextVar("sharing", default=(1, None))


class Card:
    """A dem.processor.Processor."""

    xp: ModuleType = cupy

    def __init__(self, model: Model) -> None:
        self._blocks, (self._sharers, self._stop) = model.blocks, _sharing.get()
        self._shapes, self._atlas, self._sums = (
            type(tables)._make(map(cupy.asarray, tables))
            for tables in (model.shapes, model.atlas, empty_sums(model, 1))
        )
        self._look = kernels.look_kernel(32 * math.ceil(scratch_columns(model.shapes) / 32))
        self._processors = cuda.get_current_device().MULTIPROCESSOR_COUNT

    def fetch(self, table: Array) -> Array:
        return np.asarray(cupy.asnumpy(table))

    def advance(
        self,
        blocks: s.Blocks,
        contacts: s.Contacts,
        table: Array,
        dials: s.Dials,
        shaking: Array,
        steps: int,
        age: float,
        steps_since_search: int,
    ) -> tuple[int, bool]:
        if self._stop and self._stop.is_set():
            raise KeyboardInterrupt
        # Its threads wait for each other, so all must be on the GPU together.
        most = THREADS * max(STEPPERS_PER_PROCESSOR * self._processors // self._sharers, 1)
        arguments = blocks, contacts, self._sums, table, dials, cupy.asarray(shaking), steps, age
        stopped = cupy.zeros(1, np.int64)
        _launch(
            kernels.advance,
            min(len(contacts.bodies), most),
            *arguments,
            steps_since_search,
            stopped,
        )
        if self._sharers > 1:  # asleep, where a copy would spin on a core that other runs need
            done = cupy.cuda.Event(block=True, disable_timing=True)
            done.record()
            done.synchronize()
        taken = int(stopped[0])
        return taken or steps, taken > 0

    def mark(self, blocks: s.Blocks, dials: s.Dials) -> float:
        box = cupy.zeros((2, 3))
        _launch(kernels.mark, self._blocks, blocks, dials, box)
        return math.hypot(*self.fetch(box).sum(axis=0))

    def relist(
        self, blocks: s.Blocks, old: s.Pairs, contacts: s.Contacts, skin_m: float
    ) -> s.Pairs:
        near = blocks, books.sort_into_grid(blocks, skin_m), self._atlas
        counts = cupy.zeros((self._blocks, 2), np.int32)
        _launch(kernels.count_pairs, self._blocks, *near, skin_m, counts)
        new = books.room_for_pairs(counts[:, 1])
        _launch(kernels.list_pairs, self._blocks, *near, old, new, skin_m)
        books.repack(new, contacts, blocks.flags)
        return new

    def refresh(
        self, blocks: s.Blocks, pairs: s.Pairs, contacts: s.Contacts, table: Array, dials: s.Dials
    ) -> s.Contacts:
        queue = cupy.empty((len(pairs.ids) + 1, 2), np.int32)

        def look(newcomers: bool) -> None:
            queue[0], tables = 0, (self._shapes, blocks, pairs, contacts)
            _launch(kernels.sift, self._blocks, *tables, dials, newcomers, queue)
            _launch(
                self._look,
                min(len(queue), 4 * THREADS * self._processors),
                *tables,
                table,
                dials,
                queue,
            )

        look(newcomers=False)
        if granted := books.grant_slots(pairs, contacts):
            contacts = granted
            look(newcomers=True)
        books.link_contacts(contacts)
        return contacts

    def strain(
        self,
        blocks: s.Blocks,
        contacts: s.Contacts,
        table: Array,
        step_s: float,
        turning_share: float,
    ) -> None:
        _launch(kernels.strain, self._blocks, blocks, contacts, table, step_s, turning_share)


@contextmanager
def sharing(sharers: int, stop: Event) -> Iterator[None]:
    """Within this, the calling thread has its share of the GPU and waits for no other thread.

    Its run is interrupted once `stop` is set.
    """
    token = _sharing.set((sharers, stop))
    try:
        with cupy.cuda.Stream(non_blocking=True) as stream:
            yield
            stream.synchronize()
    finally:
        _sharing.reset(token)


def free_bytes() -> int:
    """Raises RuntimeError where there is no GPU or no driver."""
    return int(cupy.cuda.runtime.memGetInfo()[0])


def _launch(kernel: Any, threads: int, *arguments: Any) -> None:
    stream = _stream(cupy.cuda.get_current_stream().ptr)
    kernel[math.ceil(threads / THREADS), THREADS, stream](*map(_for_numba, arguments))


@lru_cache(maxsize=4 * MOST_SHARERS)
def _stream(address: int) -> Any:
    return cuda.external_stream(address) if address else 0


def _for_numba(value: Any) -> Any:
    if isinstance(value, cupy.ndarray):
        if not value.flags.c_contiguous:
            raise ValueError("the kernels read only contiguous tables")
        return _view(value.data.ptr, value.shape, value.dtype.str)
    return type(value)._make(map(_for_numba, value)) if isinstance(value, tuple) else value  # type: ignore[attr-defined]


@lru_cache(maxsize=4096)
def _view(address: int, shape: tuple[int, ...], kind: str) -> Any:
    """Making one takes longer than many a kernel. It owns nothing, so it cannot go stale."""
    interface = {"data": (address, False), "shape": shape, "typestr": kind, "version": 3}
    return cuda.from_cuda_array_interface(interface)

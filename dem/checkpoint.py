"""The changing part of a long run as named arrays, from which it can go on to the same bits.

An object names its changing attributes in `CHECKPOINTED`. Each is such an object, an array, a
number, a tuple of these, or a list of like arrays or numbers. They are put back into an object
that was set up as the first one was, so nothing but numbers is ever stored.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import numpy as np

from dem.kernels.vec import Array
from dem.memory import LARGE, pieces, vacate, zeros

Snapshot = Mapping[str, Array]


class Checkpoints(Protocol):
    """Somewhere to leave snapshots."""

    def last(self) -> Snapshot | None: ...

    def offer(self, snapshot: Callable[[], Snapshot]) -> None:
        """Called wherever a run could go on from. It decides whether one is due."""


def snapshot_of(holder: Any) -> Snapshot:
    return dict(_leaves(holder, ""))


def restore(holder: Any, snapshot: Snapshot) -> None:
    _restored(holder, "", snapshot)


def resume(holder: Any, checkpoints: Checkpoints | None) -> None:
    if checkpoints and (snapshot := checkpoints.last()):
        restore(holder, snapshot)


def offer(holder: Any, checkpoints: Checkpoints | None) -> None:
    if checkpoints:
        checkpoints.offer(lambda: snapshot_of(holder))


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Array]]:
    if hasattr(value, "CHECKPOINTED"):
        for name in value.CHECKPOINTED:
            yield from _leaves(getattr(value, name), f"{path}.{name}")
    elif isinstance(value, tuple):
        for n, item in enumerate(value):
            yield from _leaves(item, f"{path}.{n}")
    elif isinstance(value, np.ndarray) and value.nbytes >= LARGE:
        # In pieces, so that it is never held twice, and its unused rows not at all.
        yield f"{path}.shape", np.array(value.shape)
        for rows in pieces(value, 0, len(value)):
            if np.ascontiguousarray(value[rows]).view(np.uint8).any():
                yield f"{path}.{rows.start}", value[rows]
    elif value is not None:
        yield path, np.asarray(value)


def _restored(value: Any, path: str, snapshot: Snapshot) -> Any:
    if hasattr(value, "CHECKPOINTED"):
        for name in value.CHECKPOINTED:
            setattr(value, name, _restored(getattr(value, name), f"{path}.{name}", snapshot))
        return value
    if isinstance(value, tuple):
        items = [_restored(item, f"{path}.{n}", snapshot) for n, item in enumerate(value)]
        return getattr(value, "_make", tuple)(items)
    if value is None:
        return None
    if f"{path}.shape" in snapshot:
        vacate(value)
        table = zeros(tuple(snapshot[f"{path}.shape"].tolist()), value.dtype)
        for rows in pieces(table, 0, len(table)):
            if f"{path}.{rows.start}" in snapshot:
                table[rows] = snapshot[f"{path}.{rows.start}"]
        return table
    kept = np.asarray(snapshot[path])
    if isinstance(value, list):
        return list(kept)
    if kept.ndim == 2 and kept.dtype == float and isinstance(value, np.ndarray):
        table = zeros(kept.shape)  # as the solver's were, or they would be slower to read
        table[:] = kept
        return table
    return kept if np.ndim(value) else kept.item()

"""Thin drivers that share the solver's kernels among threads. They compile only if used.

Each thread fills its own slots and sums are exact, so the bits are the same at any thread count.
"""

from typing import Any

import numba
import numpy as np
from numba import prange

from dem.contact.law import apply_joint_law
from dem.contact.pairs import CellList, list_pairs
from dem.contact.search import mark_blocks, refresh_pairs
from dem.contact.stiffness import measure_stability
from dem.contact.sums import Sums, share
from dem.geometry.atlas import Atlas
from dem.geometry.shapes import Shapes
from dem.kernels.flags import inline, threaded
from dem.kernels.vec import Array, row, set_row
from dem.state import Blocks, Contacts, Pairs, SolverSettings
from dem.stepping import move_blocks, search_is_due

# OpenMP keeps each part on one thread and in its cache, which TBB, Numba's first choice, does not.
numba.config.THREADING_LAYER_PRIORITY = ["omp", "tbb", "workqueue"]
BLOCKS_PER_BATCH = 64  # the search's cost is uneven, so threads take turns at small batches


@inline
def _signed(part: int) -> Any:
    """A `prange` counts unsigned, and that with a signed number makes a float."""
    return np.int64(part)


@threaded
def advance_threaded(
    blocks: Blocks,
    contacts: Contacts,
    sums: Sums,
    table: Array,
    settings: SolverSettings,
    shaking: Array,
    steps: int,
    age: float,
    steps_since_search: int,
    parts: int,
) -> tuple[int, bool]:
    count, slots, unseen = len(blocks.ledger), _signed(contacts.link_start[-1]), np.empty(parts)
    for step in range(steps):
        for part in prange(parts):
            first, end = share(slots, _signed(part), parts)
            apply_joint_law(
                blocks.motion,
                blocks.flags,
                contacts,
                sums,
                table,
                settings.step_s,
                _signed(part),
                first,
                end,
            )
        for part in prange(parts):
            first, end = share(count, _signed(part), parts)
            ground = row(shaking, min(step, len(shaking) - 1), 0)
            unseen[part] = move_blocks(blocks, sums, settings, ground, age + step, first, end)
        if search_is_due(settings, max(unseen), steps_since_search + step + 1):
            return step + 1, True
    return steps, False


@threaded
def mark_blocks_threaded(blocks: Blocks, settings: SolverSettings, parts: int) -> Array:
    boxes = np.empty((parts, 6))
    for part in prange(parts):
        first, end = share(len(blocks.ledger), _signed(part), parts)
        low, high = mark_blocks(blocks, settings, first, end)
        set_row(boxes, _signed(part), 0, low)
        set_row(boxes, _signed(part), 3, high)
    return boxes


@threaded
def list_pairs_threaded(
    blocks: Blocks,
    grid: CellList,
    shapes: Shapes,
    atlas: Atlas,
    pairs: Pairs,
    skin_m: float,
    clear_m: float,
    places: Array,
    reached: Array,
) -> None:
    frame, start, members, spheres = grid
    for part in prange(len(reached)):
        bins = CellList(frame, start, members, spheres)
        list_pairs(
            blocks, bins, shapes, atlas, pairs, skin_m, clear_m, places, reached, _signed(part)
        )


@threaded
def refresh_pairs_threaded(
    shapes: Shapes,
    blocks: Blocks,
    pairs: Pairs,
    contacts: Contacts,
    table: Array,
    settings: SolverSettings,
    work: Array,
    newcomers: bool,
) -> None:
    count, parts = len(pairs.spans), len(work)
    for part in prange(parts):
        for first in range(_signed(part) * BLOCKS_PER_BATCH, count, parts * BLOCKS_PER_BATCH):
            end = min(first + BLOCKS_PER_BATCH, count)
            refresh_pairs(
                shapes, blocks, pairs, contacts, table, settings, work[part], first, end, newcomers
            )


@threaded
def measure_stability_threaded(
    blocks: Blocks,
    contacts: Contacts,
    table: Array,
    step_s: float,
    turning_share: float,
    parts: int,
) -> None:
    for part in prange(parts):
        first, end = share(len(blocks.ledger), _signed(part), parts)
        measure_stability(blocks, contacts, table, step_s, turning_share, first, end)

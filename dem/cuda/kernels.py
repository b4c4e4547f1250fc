"""GPU drivers of the CPU's own kernels: each thread takes single contacts, blocks or pairs."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import cuda
from numba.extending import overload

from dem.contact.axes import SCRATCH_ROWS
from dem.contact.law import apply_joint_law
from dem.contact.pairs import Grid, find_near, inherit
from dem.contact.search import look, mark_blocks, next_due
from dem.contact.stiffness import measure_strain
from dem.contact.sums import FORCE, MOMENT, Sums, deposit
from dem.geometry.atlas import Atlas
from dem.geometry.shapes import Shapes
from dem.kernels.flags import INLINED
from dem.kernels.lanes import lane
from dem.kernels.vec import Array, Real, row
from dem.state import OTHER, Blocks, Contacts, Dials, Pairs
from dem.stepping import move_blocks, search_is_due

THREADS = 128  # of a thread block
_wide: Any = np.int64  # the kernels count in 64 bits, and the tables in 32


def gpu_kernel(function: Callable[..., None]) -> Any:
    return cuda.jit(function, cache=True, launch_bounds=THREADS, lto=False)


@overload(deposit, target="cuda", jit_options=INLINED, strict=False)
def _deposit_on_a_gpu(values, at, force, moment) -> Any:  # type: ignore[no-untyped-def]
    def add(values: Array, at: int, force: Real, moment: Real) -> None:
        if at < len(values) - 1:  # nothing reads the ground's row, and all would queue for it
            for k in range(3):
                cuda.atomic.add(values, (at, FORCE + k), lane(force, k))
                cuda.atomic.add(values, (at, MOMENT + k), lane(moment, k))
            if lane(moment, 3):
                cuda.atomic.add(values, (at, MOMENT + 3), lane(moment, 3))

    return add


@gpu_kernel
def advance(
    blocks: Blocks,
    contacts: Contacts,
    sums: Sums,
    table: Array,
    dials: Dials,
    shaking: Array,
    steps: int,
    age: float,
    steps_since_search: int,
    stopped: Array,
) -> None:
    """As dem.stepping.advance. `stopped` starts at 0, and gets the step that calls for a search."""
    everyone, me, threads = cuda.cg.this_grid(), cuda.grid(1), cuda.gridsize(1)
    for step in range(steps):
        for c in range(me, contacts.link_start[-1], threads):
            apply_joint_law(blocks.motion, contacts, sums, table, dials.step_s, 0, c, c + 1)
        everyone.sync()
        ground = row(shaking, min(step, len(shaking) - 1), 0)
        for i in range(me, len(blocks.ledger), threads):
            unseen = move_blocks(blocks, sums, dials, ground, age + step, i, i + 1)
            if search_is_due(dials, unseen, steps_since_search + step + 1):
                stopped[0] = step + 1
        everyone.sync()
        if stopped[0]:
            return


@gpu_kernel
def mark(blocks: Blocks, dials: Dials, box: Array) -> None:
    """`box` starts at 0, and gets how far the box of `mark_blocks` reaches each way."""
    for i in range(cuda.grid(1), len(blocks.ledger), cuda.gridsize(1)):
        low, high = mark_blocks(blocks, dials, i, i + 1)
        for k in range(3):
            if -low[k] > box[0, k]:
                cuda.atomic.max(box, (0, k), -low[k])
            if high[k] > box[1, k]:
                cuda.atomic.max(box, (1, k), high[k])


@gpu_kernel
def count_pairs(blocks: Blocks, grid: Grid, atlas: Atlas, skin_m: float, counts: Array) -> None:
    """Into the second column of `counts`, whose first is scratch."""
    for i in range(cuda.grid(1), len(counts), cuda.gridsize(1)):
        counts[i, 1] = find_near(blocks, grid, atlas, skin_m, i, counts, i, i) - i


@gpu_kernel
def list_pairs(
    blocks: Blocks, grid: Grid, atlas: Atlas, old: Pairs, new: Pairs, skin_m: float
) -> None:
    """Fill the spans of `new`, each of which has a spare row after it."""
    for i in range(cuda.grid(1), len(new.spans), cuda.gridsize(1)):
        first, end = _wide(new.spans[i, 0]), _wide(new.spans[i, 1])
        find_near(blocks, grid, atlas, skin_m, i, new.ids, first, end)
        for q in range(first, end):
            known = -1
            for p in range(old.spans[i, 0], old.spans[i, 1]):
                known = p if old.ids[p, OTHER] == new.ids[q, OTHER] else known
            inherit(blocks, atlas, old, new, i, known, q)


@gpu_kernel
def sift(
    shapes: Shapes,
    blocks: Blocks,
    pairs: Pairs,
    contacts: Contacts,
    dials: Dials,
    newcomers: bool,
    queue: Array,
) -> None:
    """Queue the pairs that need a look, so that no thread waits for a neighbour's.

    The first row of `queue` counts the others. Their order changes nothing.
    """
    for i in range(cuda.grid(1), len(pairs.spans), cuda.gridsize(1)):
        a, p = i - 1, i - i - 1
        while True:
            a, p = next_due(shapes, blocks, pairs, contacts, dials, a, p, i + 1, newcomers)
            if a > i:
                break
            place = cuda.atomic.add(queue, (0, 0), 1) + 1
            queue[place, 0], queue[place, 1] = a, p


@cache
def look_kernel(scratch_columns: int) -> Any:
    """A thread's scratch must have a fixed size."""
    shape = SCRATCH_ROWS, scratch_columns

    def look_at_queue(
        shapes: Shapes,
        blocks: Blocks,
        pairs: Pairs,
        contacts: Contacts,
        table: Array,
        dials: Dials,
        queue: Array,
    ) -> None:
        work = cuda.local.array(shape, np.float64, alignment=16)
        for place in range(1 + cuda.grid(1), 1 + queue[0, 0], cuda.gridsize(1)):
            a, p = _wide(queue[place, 0]), _wide(queue[place, 1])
            look(shapes, blocks, pairs, contacts, table, dials, work, a, p)

    return gpu_kernel(look_at_queue)


@gpu_kernel
def strain(
    blocks: Blocks, contacts: Contacts, table: Array, step_s: float, turning_share: float
) -> None:
    for i in range(cuda.grid(1), len(blocks.ledger), cuda.gridsize(1)):
        measure_strain(blocks, contacts, table, step_s, turning_share, i, i + 1)

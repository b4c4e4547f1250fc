"""The solver's kernels on one core of a CPU, or on several."""

import math

import numba
import numpy as np

from dem import state as s
from dem import threads
from dem.contact.axes import SCRATCH_ROWS, scratch_columns
from dem.contact.pairs import bounds, grid_frame, in_shares, list_pairs, sort_into_grid, vacate_rows
from dem.contact.room import clearance_m
from dem.contact.search import mark_blocks, refresh_pairs
from dem.contact.slots import grant_slots, link_contacts, repack
from dem.contact.stiffness import measure_stability
from dem.contact.sums import MOST_PARTS, empty_sums, note_holders
from dem.kernels.vec import Array
from dem.model import Model
from dem.stepping import advance

BLOCKS_PER_THREAD = 400  # fewer than this do not repay a thread's cost


class Cores:
    """Made for one model. It keeps only scratch, so a solver and its forks share one."""

    def __init__(self, model: Model, thread_count: int = 1) -> None:
        most = min(numba.config.NUMBA_NUM_THREADS, model.blocks // BLOCKS_PER_THREAD, MOST_PARTS)
        self._model, self.parts = model, max(min(thread_count, most), 1)
        self._reserved = len(model.bearings.blocks)
        self._sums = empty_sums(model, self.parts)
        self._places = np.zeros((self.parts, len(model.shapes.spans)), np.int32)
        work = s.aligned(self.parts * SCRATCH_ROWS, scratch_columns(model.shapes))
        self._work = work.reshape(self.parts, SCRATCH_ROWS, -1)

    def advance(
        self,
        blocks: s.Blocks,
        contacts: s.Contacts,
        table: Array,
        settings: s.SolverSettings,
        shaking: Array,
        steps: int,
        age: float,
        steps_since_search: int,
    ) -> tuple[int, bool]:
        arguments = blocks, contacts, self._sums, table, settings, shaking, steps, age
        if self.parts == 1:
            return advance(*arguments, steps_since_search)
        note_holders(contacts, self._sums.holders, self.parts)
        return threads.advance_threaded(*arguments, steps_since_search, self.parts)

    def mark(self, blocks: s.Blocks, settings: s.SolverSettings) -> float:
        """Returns the most that two bodies can have closed in since pairs were listed."""
        if self.parts == 1:
            return math.dist(*mark_blocks(blocks, settings, 0, self._model.blocks))
        boxes = threads.mark_blocks_threaded(blocks, settings, self.parts)
        return math.dist(boxes[:, :3].min(axis=0), boxes[:, 3:].max(axis=0))

    def relist(
        self, blocks: s.Blocks, old: s.Pairs, contacts: s.Contacts, skin_m: float
    ) -> s.Pairs:
        """List the pairs anew. `old` is used up."""
        count, (low, high) = self._model.blocks, map(np.array, bounds(blocks))
        grid = sort_into_grid(blocks, grid_frame(low, high, self._model.typical_size_m, count))
        firsts = np.arange(self.parts + 1) * count // self.parts
        pairs, reached = in_shares(old, self.parts, grow=False), firsts[:-1].copy()
        while True:
            arguments = (
                blocks,
                grid,
                self._model.shapes,
                self._model.touched_atlas,
                pairs,
                skin_m,
                clearance_m(self._model, skin_m),
                self._places,
                reached,
            )
            if self.parts > 1:
                threads.list_pairs_threaded(*arguments)
            else:
                list_pairs(*arguments, 0)
            if (reached == firsts[1:]).all():
                break
            pairs = in_shares(pairs, self.parts, grow=True)
        blocks.listed_m[:, : s.SWAY] = blocks.outlook[:-1, s.POSITION : s.SWAY]
        blocks.listed_m[:, s.SWAY] = blocks.marks[:-1, s.SWUNG]
        vacate_rows(pairs, self.parts)
        repack(pairs, contacts, blocks.flags, self._reserved)
        return pairs

    def refresh(
        self,
        blocks: s.Blocks,
        pairs: s.Pairs,
        contacts: s.Contacts,
        table: Array,
        settings: s.SolverSettings,
    ) -> s.Contacts:
        """Bring the contacts up to date and link them. They may have moved to larger tables."""
        for newcomers in (False, True):
            if newcomers and (short := grant_slots(blocks.flags, pairs, contacts, self._reserved)):
                contacts = s.grown(contacts, short)
                contacts.link_start[-1] += short
            arguments = self._model.shapes, blocks, pairs, contacts, table, settings
            if self.parts > 1:
                threads.refresh_pairs_threaded(*arguments, self._work, newcomers)
            else:
                refresh_pairs(*arguments, self._work[0], 0, self._model.blocks, newcomers)
        taken = contacts.link_start[-1]
        link_contacts(contacts)
        if contacts.link_start[-1] < taken:
            s.vacate_slots(contacts)
        return contacts

    def bound_stability(
        self,
        blocks: s.Blocks,
        contacts: s.Contacts,
        table: Array,
        step_s: float,
        turning_share: float,
    ) -> None:
        arguments = blocks, contacts, table, step_s, turning_share
        if self.parts > 1:
            threads.measure_stability_threaded(*arguments, self.parts)
        else:
            measure_stability(*arguments, 0, self._model.blocks)

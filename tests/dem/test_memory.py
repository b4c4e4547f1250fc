"""What a large model does to save memory, tried on small ones."""

import sys

import numpy as np
import pytest
from support import built, jointed_mass

from dem import checkpoint, memory, state
from dem.contact import room
from dem.contact.overlap import deepest_overlap
from dem.stages.runout import run_out
from dem.stages.shaking import Damping
from scenarios.build import memory as filing
from scenarios.verification.bench import blocks, box


@pytest.fixture
def all_large(monkeypatch):
    for module in (memory, checkpoint):
        monkeypatch.setattr(module, "LARGE", 1)
    monkeypatch.setattr(memory, "PIECE", memory.mmap.PAGESIZE)
    monkeypatch.setattr(filing, "PIECE", 1)
    monkeypatch.setattr(filing, "MANY_BLOCKS", 0)


def slide(threads=1, **options):
    slope, solver = built(jointed_mass((12, 9, 8)))
    solver = type(solver)(solver.model, threads)
    return run_out(solver, slope.joints, Damping(0.3), 1.5, mapped=False, **options)


def test_vacating_spares_every_other_row(all_large):
    table = memory.zeros((1000, 5))
    table[:] = 1
    memory.vacate(table, 150, 850)
    assert table[:150].all() and table[850:].all()
    assert sys.platform != "linux" or not table[300:700].any()


def test_tables_that_grow_shrink_and_are_resumed_give_the_same_bits(request, monkeypatch):
    class Keeping:
        kept = None

        def last(self):
            return self.kept

        def offer(self, snapshot):
            self.kept = self.kept or {name: one.copy() for name, one in snapshot().items()}

    monkeypatch.setattr(room, "MANY_BLOCKS", 0)
    plain, keeping = slide(), Keeping()
    request.getfixturevalue("all_large")
    monkeypatch.setattr("dem.solver.SLOTS_PER_BLOCK", 1)
    for threads in (2, 1):
        assert np.array_equal(slide(threads, checkpoints=keeping).poses, plain.poses)
    assert any(name.endswith(".shape") for name in keeping.kept)


def test_a_thin_skin_lists_every_pair_of_spinning_planks_that_meets(monkeypatch):
    monkeypatch.setattr(room, "MANY_BLOCKS", 0)
    monkeypatch.setattr(room, "MANY_PAIRS", 0)
    places = np.indices((6, 6)).reshape(2, -1).T * 2.0
    planks = [box((-4, 4), (y, y + 0.4), (50 + z, 50.4 + z)) for y, z in places]
    floor = box((-50, 50), (-50, 50), (-1, 0))
    _, solver = built(blocks(planks, [floor], 2600, 30))
    count, step_s = len(planks), 1e-3
    assert solver.pairs.spans[-1, 1] == 0  # though the ball round each holds many others
    settings = state.SolverSettings(step_s, 0.0, 0.015, 6.0, (0.7 / step_s) ** 2, 0.3)
    solver.begin(settings, scaled=False, cap_step_s=step_s)
    solver.launch(np.zeros((count, 3)), np.random.default_rng(0).normal(0, 1, (count, 3)))
    a, b = np.triu_indices(count, 1)
    spans = np.searchsorted(a, np.arange(count)[:, None] + [0, 1]).astype(np.int32)
    everyone, depths_m = np.c_[b, b].astype(np.int32), []
    for _ in range(100):
        solver.run(10)
        depth_m = deepest_overlap(solver.model, solver.blocks.motion, spans, everyone)[0]
        depths_m.append((depth_m, solver.deepest_overlap()[0]))
    true_m, listed_m = np.transpose(depths_m)
    assert (true_m > 0).sum() > 10
    assert listed_m == pytest.approx(true_m, abs=0.015 * solver.model.typical_size_m)


def test_a_filed_table_keeps_its_values_and_stays_in_memory_if_the_disk_is_full(
    all_large, monkeypatch
):
    table = np.random.default_rng(0).random((900, 3))[:, ::2]
    filed = filing.filed(table)
    filing.hand_back(1)
    assert filed is not table and np.array_equal(filed, table)

    def full():
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(filing.tempfile, "TemporaryFile", full)
    assert filing.filed(table) is table

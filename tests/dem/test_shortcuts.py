"""Each shortcut against the slow way. Those of creep are in test_quick_histories.py."""

import numpy as np
import pytest
from support import built, jointed_mass, mean_travel_m, small_slides

from dem import state
from dem.measures import contact_state
from dem.stages import film, runout
from dem.stages.shaking import Damping
from scenarios.analyses.runout import RunoutCase
from scenarios.analyses.safety import FosCase
from scenarios.verification.bench import run


def test_a_search_misses_only_slivers_of_what_a_look_at_every_pair_finds():
    slope, solver = built(jointed_mass((6, 5, 4), seed=2))
    looks = []

    def compare():
        if len(looks) < solver.steps / 40:
            slow = solver.fork()
            slow.settings = slow.settings._replace(shortcuts=0.0)
            slow.launch(slow.velocity_m_s, slow.read(slow.blocks.motion, state.SPIN, 3))
            known = {frozenset(pair) for pair in contact_state(solver).bodies.tolist()}
            contact = contact_state(slow)
            missed = [frozenset(pair) not in known for pair in contact.bodies.tolist()]
            looks.append(np.c_[missed, -contact.gaps_m.min(axis=1), contact.area_m2.sum(axis=1)])

    runout.run_out(solver, slope.joints, Damping(0.3), 6.0, mapped=False, after_search=compare)
    missed, depth_m, area_m2 = np.concatenate(looks).T
    # A patch may grow unseen by the tolerance, along the side of a block.
    tolerance_m, size_m = runout.TOLERANCE * slope.model.size_m.min(), slope.model.size_m.max()
    broad = (depth_m > 0) & (area_m2 > tolerance_m * size_m)
    assert broad.sum() > 5000
    assert missed[broad].mean() < 0.002
    assert (missed * depth_m).max() < tolerance_m


def test_runouts_go_as_far_without_shortcuts(slow_slides):
    fast, slow = mean_travel_m(small_slides(shortcuts=True)), mean_travel_m(slow_slides)
    assert fast != slow
    assert fast == pytest.approx(slow, rel=0.05)


@pytest.mark.parametrize(("counts", "within"), [((6, 4, 1), 0.005), ((4, 3, 2), 0.03)])
def test_strides_find_the_safety_factor_that_small_steps_do(counts, within):
    """Where the breaking of inner joints decides, as in two layers, the path counts a little."""
    tables = jointed_mass(counts, dip=25) | {"joints": {"friction_deg": 30, "cohesion_kpa": 10}}
    fast, slow = (
        run(FosCase.of, tables | {"safety": {"shortcuts": on}}).fos for on in (True, False)
    )
    assert fast != slow
    assert fast == pytest.approx(slow, rel=within)


def test_a_large_runout_keeps_fewer_of_the_same_frames(monkeypatch):
    tables = jointed_mass((3, 2, 2)) | {"runout": {"max_duration_s": 6.25}}
    whole = run(RunoutCase.of, tables).arrays
    monkeypatch.setattr(film, "MOST_POSES", 1)
    thinned = run(RunoutCase.of, tables).arrays
    assert thinned["time_s"].tolist() == [0, 1, 2, 3, 4, 5, 6, 6.25]
    assert np.array_equal(thinned["poses"], whole["poses"][[*range(0, 25, 4), 25]])


def test_a_huge_model_s_thinner_skin_changes_no_runout(monkeypatch):
    tables = jointed_mass((4, 3, 3)) | {"runout": {"max_duration_s": 3}}
    usual = run(RunoutCase.of, tables)
    monkeypatch.setattr("dem.contact.room.MANY_PAIRS", 0)
    monkeypatch.setattr("dem.contact.room.MANY_BLOCKS", 0)
    thin = run(RunoutCase.of, tables)
    assert thin.centre_of_mass_travel_m == pytest.approx(usual.centre_of_mass_travel_m, rel=0.02)
    assert thin.max_overlap_m < 0.05 and not thin.blocks_lost

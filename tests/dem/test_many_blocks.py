"""What only runouts of many blocks use, tried on a few: hardening, sleep and the bold search."""

import math

import numpy as np
import pytest
from support import built, jointed_mass, mean_travel_m, small_slides

from dem import state
from dem.measures import elastic_energy_j
from dem.solver import Solver
from dem.stages import runout
from dem.stages.shaking import Damping
from scenarios.verification.bench import blocks, box

FLOOR = box((-30, 30), (-30, 30), (-5, 0))


@pytest.fixture(autouse=True)
def few_are_many(monkeypatch):
    monkeypatch.setattr(runout, "MANY_BLOCKS", 30)


def slide(counts, seed=0, duration_s=20.0, watch=lambda solver: None, **options):
    slope, solver = built(jointed_mass(counts, seed))
    flow = runout.run_out(
        solver,
        slope.joints,
        Damping(0.3),
        duration_s,
        mapped=False,
        second_done=lambda _: watch(solver),
        **options,
    )
    shift_m = flow.poses[-1, :, :3] - flow.poses[0, :, :3]
    return flow, np.linalg.norm(np.average(shift_m, axis=0, weights=slope.model.mass_kg))


def asleep(solver):
    return solver.blocks.flags[:-1, state.SLEEP] == state.ASLEEP


def test_long_steps_and_stale_patches_go_as_far_as_the_slow_way(slow_slides):
    fast = small_slides(shortcuts=True)
    assert fast[0].step_s > 1.5 * slow_slides[0].step_s
    assert not any(one.blocks_lost for one in fast)
    assert mean_travel_m(fast) == pytest.approx(mean_travel_m(slow_slides), rel=0.05)


def test_a_slide_that_hardens_and_sleeps_never_gains_energy():
    energies, sleepers = [], []

    def note(solver):
        height_j = 9.81 * solver.model.mass_kg @ solver.position_m[:, 2]
        energies.append(height_j + solver.kinetic_j.sum() + elastic_energy_j(solver))
        sleepers.append(asleep(solver).mean())

    flow, _ = slide((8, 6, 5), watch=note)
    assert flow.at_rest
    assert max(sleepers) > 0.5
    assert np.diff(energies).max() < 1e-5 * np.ptp(energies)
    assert abs(flow.health.energy.imbalance) < 0.03


def test_sleep_leaves_the_deposit_where_it_would_have_been(monkeypatch):
    flow, travel_m = slide((8, 6, 5))
    monkeypatch.setattr(Solver, "lull", lambda *_: None)
    awake, awake_m = slide((8, 6, 5))
    apart_m = np.linalg.norm(flow.poses[-1, :, :3] - awake.poses[-1, :, :3], axis=1)
    assert 0 < np.quantile(apart_m, 0.9) < 0.1
    assert travel_m == pytest.approx(awake_m, rel=0.001)


def test_a_run_resumed_among_sleepers_ends_on_the_same_bits():
    class Keeping:
        kept, solver = None, None

        def last(self):
            return self.kept

        def offer(self, snapshot):
            if self.kept is None and asleep(self.solver).any():
                self.kept = {name: one.copy() for name, one in snapshot().items()}

    keeping = Keeping()
    whole, resumed = (
        slide((8, 6, 5), watch=lambda one: setattr(keeping, "solver", one), checkpoints=keeping)[0]
        for _ in range(2)
    )
    assert keeping.kept[".frame"] < len(whole.poses) - 2
    assert np.array_equal(whole.poses, resumed.poses)


def in_real_time(shapes, step_s=2e-3, **more):
    _, solver = built(blocks(shapes, [FLOOR], 2600, 30))
    settings = state.SolverSettings(step_s, 9.81, 0.015, 6.0, (0.7 / step_s) ** 2, 0.3, **more)
    solver.begin(settings, scaled=False, cap_step_s=step_s)
    return solver


def test_a_blow_passes_down_a_row_of_sleepers_as_if_they_were_awake():
    row = [box((x, x + 2), (-1, 1), (0, 1)) for x in (-6, 0, 2.01, 4.02)]
    ends_m = []
    for sleeping in (True, False):
        solver = in_real_time(row)
        solver.run(200)
        solver.launch(np.outer([10, 0, 0, 0], [1.0, 0, 0]), np.zeros((4, 3)))
        solver.lull(np.array([False] + [sleeping] * 3), 0.1)
        assert asleep(solver).sum() == 3 * sleeping
        solver.run(1500)
        ends_m.append(solver.position_m[:, 0] - solver.model.solids.centre_m[:, 0])
    assert ends_m[1][3] > 0.3
    assert ends_m[0].sum() == pytest.approx(ends_m[1].sum(), rel=0.1)
    assert ends_m[0][3] > 0.3


def test_a_sleeper_falls_when_what_it_lay_on_is_taken_away():
    solver = in_real_time([box((-1, 1), (-1, 1), (z, z + 1)) for z in (0, 1)])
    solver.run(200)
    solver.lull(np.ones(2, bool), 0.1)
    assert asleep(solver).all()
    solver.remove(np.array([True, False]))
    solver.lull(np.ones(2, bool), 0.1)
    solver.run(1000)
    assert solver.position_m[1, 2] == pytest.approx(0.5, abs=0.01)


def test_the_ground_gives_back_a_flake_that_a_blow_has_driven_wholly_into_it():
    solver = in_real_time([box((-3, 3), (-1, 1), (0, 0.05))], 4e-3)
    solver.run(50)
    solver.launch(np.array([[0, 0, -30.0]]), np.zeros((1, 3)))
    heights_m = [solver.run(1) or solver.position_m[0, 2] for _ in range(2000)]
    assert min(heights_m) < -0.05
    assert heights_m[-1] > 0


def on_chips(**settings):
    """A boulder that is let down on four chips: how high and how low it gets in each second."""
    chips = [box((x, x + 1), (y, y + 1), (0, 1)) for x in (-1, 0) for y in (-1, 0)]
    solver = in_real_time([*chips, box((-4, 4), (-4, 4), (1, 9))], 3e-3, **settings)
    heights_m = [solver.run(3) or solver.position_m[4, 2] - 5 for _ in range(15 * 111)]
    by_second = np.reshape(heights_m, (15, -1))
    return by_second.max(axis=1), by_second.min(axis=1)


def test_chips_under_a_boulder_sink_less_when_they_harden_and_less_again_with_ballast():
    plain_m, hardened_m, ballasted_m = (
        -on_chips(deepest=deepest, shortcuts=shortcuts)[1][-1]
        for deepest, shortcuts in ((math.inf, 1.0), (runout.DEEPEST, 0.0), (runout.DEEPEST, 1.0))
    )
    assert hardened_m < 0.9 * plain_m
    assert ballasted_m < 0.7 * hardened_m


@pytest.mark.parametrize("shortcuts", [0.0, 1.0])
def test_hardening_does_not_set_a_boulder_bouncing(shortcuts):
    highest_m, lowest_m = on_chips(deepest=runout.DEEPEST, shortcuts=shortcuts)
    assert highest_m.max() < 0.001  # above where it was let go
    assert np.diff(highest_m - lowest_m).max() < 0.001

"""The shortcuts of creep and of a sweep's safety factor, each against the slow way."""

import datetime
from functools import partial

import numpy as np
import pytest
from support import built, creeping_slab, jointed_mass, quarry

from dem.geometry.polyhedron import boundary, moments
from dem.loads.buoyancy import submerged
from dem.loads.loading import WaterState
from dem.loads.water import centred_planes
from dem.stages import creep, safety
from scenarios.analyses import creep as analysis
from scenarios.analyses.creep import CreepCase
from scenarios.analyses.safety import FosCase
from scenarios.verification.bench import box, on_incline, run, tilted
from scenarios.verification.creep import START, CreepingSlab


def both_ways(tables, steps):
    """The quick and the slow history, and the share of the steps that the quick one took."""
    quick = run(CreepCase.of, tables)
    count = sum(steps)
    slow = run(CreepCase.of, tables | {"creep": {"shortcuts": False}})
    assert (quick.outcome, quick.last_date) == (slow.outcome, slow.last_date)
    return quick, slow, count / (sum(steps) - count)


def under(monkeypatch, tables, waters):
    monkeypatch.setattr(analysis, "water_by_day", lambda *_: waters)
    return tables | {
        "calendar": {"start": START, "end": START + datetime.timedelta(len(waters) - 1)}
    }


def bonded_quarry(folder, friction):
    tables = quarry(folder, 60) | {"joints": {"friction_deg": friction, "cohesion_kpa": 2}}
    tables["joint_set"] = [one | {"persistence": 0.5} for one in tables["joint_set"]]
    tables["slide"]["blocks"] = 50
    return tables | {"bridges": {"cohesion_kpa": 2000, "friction_deg": 45}}


def bonded(counts, dip, friction):
    return jointed_mass(counts, dip=dip) | {"joints": {"friction_deg": friction, "cohesion_kpa": 5}}


@pytest.mark.parametrize("law", [{}, {"rate_effect": 0.02, "persistence_growth_per_m": -0.1}])
def test_leaps_over_still_days_leave_a_history_as_it_is(tmp_path, steps, law):
    tables = creeping_slab(tmp_path, days=700)
    tables["slide"] |= {"persistence": 0.935} | law
    quick, slow, share = both_ways(tables, steps)
    assert slow.surface_slip_mm > 1 and share < 0.6
    assert quick.arrays["along_mm"] == pytest.approx(slow.arrays["along_mm"], rel=0.005, abs=0.01)


def test_elastic_movement_under_a_reservoir_is_interpolated(tmp_path, monkeypatch, steps):
    days = np.arange(731)
    level_m, lag_m = 10 * np.sin(days / 58), -2 * np.cos(days / 58)
    waters = [WaterState(1 + np.sin(day / 9), level_m[day], None, lag_m[day]) for day in days]
    tables = under(monkeypatch, creeping_slab(tmp_path) | {"water": {"head_m": 0}}, waters)
    tables["slide"]["persistence"] = 0.8
    quick, slow, share = both_ways(tables, steps)
    range_mm = np.ptp(slow.arrays["vectors_mm"])
    assert range_mm > 0.01 and share < 0.2
    assert np.abs(quick.arrays["vectors_mm"] - slow.arrays["vectors_mm"]).max() < 0.15 * range_mm


@pytest.mark.parametrize("rise_m_day", [0.0, 0.01])
def test_a_lag_alone_brings_a_slope_down_on_its_day(monkeypatch, steps, rise_m_day):
    waters = [WaterState(0, rise_m_day * day - 8, None, 25.0 * (day == 70)) for day in range(99)]
    tables = on_incline(30, 33, width=40, height=4) | {"slide": {"viscosity_pa_s_m": 1e13}}
    quick = both_ways(under(monkeypatch, tables, waters), steps)[0]
    assert (quick.outcome, len(quick.arrays["slip_mm"])) == ("collapsed", 70)


def test_no_leap_passes_over_a_block_that_tips_without_slipping(monkeypatch, steps):
    """Uplift under its base tips it, and its friction is too high for any slip."""
    waters = [WaterState(3.0 * (day == 60)) for day in range(99)]
    tables = on_incline(25, 80, width=4, height=8.4) | {"slide": {"viscosity_pa_s_m": 1e12}}
    quick = both_ways(under(monkeypatch, tables, waters), steps)[0]
    assert (quick.outcome, len(quick.arrays["slip_mm"])) == ("collapsed", 60)


def test_steady_creep_takes_long_steps(steps):
    quick, slow, share = both_ways(CreepingSlab(0.97, 0.0, 1e9, 100, 0.002).tables, steps)
    assert share < 0.9
    assert quick.arrays["slip_mm"] == pytest.approx(slow.arrays["slip_mm"], rel=0.01)


@pytest.mark.parametrize(("fos", "ppv_mm_s", "shakes"), [(1.5, 3, 1), (0.97, 1, 1), (1.05, 150, 5)])
def test_only_blasts_that_can_leave_slip_are_shaken(monkeypatch, steps, fos, ppv_mm_s, shakes):
    """Under a standing slope the water rises from each blast to the next."""
    count, real = [], creep.shake
    monkeypatch.setattr(creep, "shake", lambda *given: count.append(given[-1]) or real(*given))
    days = [START + datetime.timedelta(day) for day in range(5, 45, 10)]
    tables = CreepingSlab(fos, 0.0, 1e12, 1).tables
    tables["blast"] = [{"date": day, "ppv_mm_s": ppv_mm_s, "frequency_hz": 10} for day in days]
    waters = [WaterState(1e-3 * day * (fos > 1)) for day in range(50)]
    quick, slow, _ = both_ways(under(monkeypatch, tables, waters), steps)
    assert (count.count(True), count.count(False)) == (shakes, 4)
    assert quick.surface_slip_mm == pytest.approx(slow.surface_slip_mm, rel=0.02, abs=0.02)


def test_chips_that_are_weighed_down_in_a_blast_leave_the_slip_as_it_is(monkeypatch, steps):
    taken, real = [], creep.shake

    def counted(solver, *given):
        before, energy = solver.steps, real(solver, *given)
        taken.append(solver.steps - before)
        return energy

    monkeypatch.setattr(creep, "shake", counted)
    tables = on_incline(30, 32, 2e3, width=6, height=3) | {
        "blast": [{"date": START, "ppv_mm_s": 150, "frequency_hz": 10, "cycles": 3}],
        "calendar": {"start": START, "end": START + datetime.timedelta(2)},
    }
    tables["block"].append({"vertices": tilted(box((3, 3.4), (0, 0.4), (0, 0.4)), 30).tolist()})
    quick, slow, _ = both_ways(tables, steps)
    assert taken[0] < 0.9 * taken[1] and slow.blast_slip_mm > 1
    assert quick.blast_slip_mm == pytest.approx(slow.blast_slip_mm, rel=0.03)


def test_the_wet_part_of_a_block_is_that_of_the_block_cut_at_the_level():
    model = built(jointed_mass((3, 2, 2)))[0].model
    level_m = model.solids.centre_m[:, 2].mean()
    volume_m3, arms_m = submerged(model.shapes, model.solids, level_m)
    partly = np.flatnonzero((volume_m3 > 0) & (volume_m3 < 0.999 * model.solids.volume_m3))
    assert len(partly) >= 4
    for i in partly:
        depth_m = level_m - model.solids.centre_m[i, 2]
        wet = boundary(np.vstack([centred_planes(model, i), [0, 0, 1, depth_m]]))
        exact_m3, exact_m, _ = moments(wet.vertices, wet.loop_start, wet.loops)
        assert [volume_m3[i], *arms_m[i]] == pytest.approx([exact_m3, *exact_m], abs=1e-8)


def rough(tables, near=None):
    return run(partial(FosCase.of, wet_only=True, near=near), tables)


def test_a_bracket_from_the_brink_is_that_of_whole_trials(tmp_path, monkeypatch, steps):
    tables = bonded_quarry(tmp_path, 38)
    quick = [rough(tables, near) for near in (None, 0.7, 1.0, 1.5)]
    count = sum(steps) / len(quick)
    monkeypatch.setattr(safety, "bracket_at_brink", lambda *_: None)
    steps.clear()
    slow = run(FosCase.of, tables)
    assert [one.fos for one in quick] == pytest.approx([slow.fos] * 4, abs=0.004)
    assert {(one.mechanism, one.cut_matters) for one in quick} == {("sliding", slow.cut_matters)}
    assert count < 0.7 * sum(steps)


def test_a_surface_with_a_peak_strength_is_not_slid_past_it():
    tables = bonded((3, 2, 1), 30, 31)
    tables["joints"]["residual_cohesion_kpa"] = 4.5
    assert rough(tables).fos == pytest.approx(run(FosCase.of, tables).fos, abs=0.004)


def test_trials_that_keep_their_pace_would_have_failed(tmp_path, monkeypatch, steps):
    monkeypatch.setattr(safety, "bracket_at_brink", lambda *_: None)
    tables = bonded_quarry(tmp_path, 38)
    quick, count = rough(tables), sum(steps)
    monkeypatch.setattr(safety, "NEAR_FAILURE", 0.0)
    assert quick.fos == pytest.approx(rough(tables).fos, abs=0.004)
    assert count < 0.7 * (sum(steps) - count)


@pytest.mark.parametrize("levels_m", [(-30, 9), (9, 40)])
def test_one_trial_at_each_other_level_finds_the_worst(tmp_path, levels_m):
    (tmp_path / "level.csv").write_text(
        "date,level_m\n2020-01-01,{}\n2020-01-31,{}".format(*levels_m)
    )
    tables = bonded((6, 4, 1), 30, 25) | {"water": {"level": str(tmp_path / "level.csv")}}
    quick, slow = rough(tables), run(FosCase.of, tables)
    assert quick.fos == pytest.approx(slow.fos, rel=0.005)

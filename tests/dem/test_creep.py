"""The rate effect, and the pace of a history, against closed forms."""

import datetime

import numpy as np
import pytest

from scenarios.analyses.creep import CreepCase
from scenarios.errors import InputError
from scenarios.verification.bench import on_incline, run
from scenarios.verification.creep import START, CreepingSlab, creep_cases
from scenarios.verification.degrees import cos, sin, tan


@pytest.mark.parametrize("case", list(creep_cases()), ids=lambda case: case.name)
def test_the_reference_cases_of_the_rate_effect(case):
    assert (row := case.result()).passed, row


@pytest.mark.parametrize(
    ("fos", "rate_effect", "viscosity"),
    [
        (0.99, 0.005, 1e9),
        (0.93, 0.005, 1e14),
        (0.8, 1.0, 1e10),
        (0.7, 0.05, 1e14),
        (0.9, 1e3, 1e11),
    ],
)
def test_the_steady_rate_over_the_range_of_the_law(fos, rate_effect, viscosity):
    slab = CreepingSlab(fos, rate_effect, viscosity, 5)
    assert np.diff(slab.slip_m) == pytest.approx(np.full(5, slab.rate_m_day(0)), rel=0.02)


def test_the_inverse_velocity_falls_in_a_line_to_the_day_of_collapse():
    slab = CreepingSlab(0.97, 0.01, 1e11, 120, growth_per_m=0.05)
    inverse = 1 / np.diff(slab.slip_m)[20:-3]
    slope, intercept = np.polyfit(np.arange(len(inverse)) + 20.5, inverse, 1)
    assert -intercept / slope == pytest.approx(slab.failure_day, rel=0.02)


def test_below_the_fast_strength_a_slope_collapses_however_slowly_it_creeps():
    outcomes = [
        run(CreepCase.of, CreepingSlab(fos, 0.02, 1e13, 5, gain=0.05).tables).outcome
        for fos in (1.01 / 1.05, 0.99 / 1.05)
    ]
    assert outcomes == ["stable", "collapsed"]


def test_a_slope_that_runs_away_has_collapsed_and_is_not_followed_far(steps):
    slab = CreepingSlab(0.8, 0.005, 1e11, 3000)
    assert slab.rate_m_day(0) > 1e9
    result = run(CreepCase.of, slab.tables)
    assert (result.outcome, result.last_date) == ("collapsed", str(START))
    assert sum(steps) < 40_000


def test_a_slow_slope_takes_few_steps_however_fast_it_could_go(steps):
    assert CreepingSlab(0.99, 0.01, 1e12, 200).slip_m[-1] > 0
    assert sum(steps) < 200 * 100


def test_a_surge_from_a_rate_beyond_all_reason_stops_where_it_should():
    slab = CreepingSlab(0.8, 0.005, 1e11, 5, growth_per_m=-0.5)
    assert slab.slip_m[1:] == pytest.approx([slab.exact_slip_m(n) for n in range(1, 6)], rel=0.02)


def test_hardening_ends_at_a_persistence_of_zero():
    slab = CreepingSlab(0.9, 0.0, 1e10, 20, growth_per_m=-50)
    tables = slab.tables | {"bridges": {"cohesion_kpa": 1.4, "friction_deg": 22}}
    tables["slide"]["persistence"] = 0.2
    overstress_pa = 2600 * 9.81 * 0.5 * (0.5 - 0.75**0.5 * np.tan(np.radians(22))) - 1400
    last_mm = np.diff(run(CreepCase.of, tables).arrays["slip_mm"])[-1]
    assert last_mm == pytest.approx(overstress_pa / 1e10 * 86_400e3, rel=0.02)


def test_hardening_needs_bridges():
    tables = CreepingSlab(0.9, 0.0, 1e10, 20, growth_per_m=-1).tables
    tables["slide"]["persistence"] = 1.0
    del tables["bridges"]
    with pytest.raises(InputError, match=r"persistence_growth_per_m: below 0 it needs"):
        run(CreepCase.of, tables)


def test_a_blast_meets_the_fast_strength_whatever_the_rate_effect():
    blast = {"date": START + datetime.timedelta(1), "ppv_mm_s": 150, "frequency_hz": 10}
    plain, with_effect = (
        run(CreepCase.of, CreepingSlab(1.05, a, 1e12, 3).tables | {"blast": [blast]}).blast_slip_mm
        for a in (0.0, 0.005)
    )
    assert plain > 0.5
    assert with_effect == pytest.approx(plain, rel=1e-3)


def test_a_sharp_peak_of_water_gives_the_slip_of_the_law(tmp_path):
    """A head this low lifts the whole base of a long slab evenly."""
    heads_m = [0.0, 0.0, 0.5, 0.3, 0.0, 0.0]
    rows = "".join(f"2020-01-0{day},{head_m}\n" for day, head_m in enumerate(heads_m, 1))
    (tmp_path / "p.csv").write_text("date,head_m\n" + rows)
    tables = on_incline(30, 30.5, width=400, height=2) | {
        "water": {"piezometer": str(tmp_path / "p.csv")},
        "slide": {"viscosity_pa_s_m": 1e10, "rate_effect": 0.02, "fast_strength_gain": 0.5},
    }
    weight_pa, day = 2600 * 9.81 * 2, np.linspace(0, 5, 5001)
    head_m = np.interp(day, range(6), heads_m)
    uplift_pa = 9810 * head_m * (1 - head_m * 1.5 / 800)  # less its fall at the two ends
    strength_pa = (weight_pa * cos(30) - uplift_pa) * tan(30.5)
    folds = np.maximum(weight_pa * sin(30) / strength_pa - 1, 0) / 0.02
    exact_mm = (0.02 * strength_pa / 1e10 * np.sinh(folds)).mean() * 5 * 86_400e3
    assert run(CreepCase.of, tables).surface_slip_mm == pytest.approx(exact_mm, rel=0.05)

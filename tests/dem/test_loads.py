"""Water, blasts, joint laws and changes to a slope, each against its hand calculation."""

import datetime
import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq
from support import jointed_mass, site_of

from dem.loads.blasting import fit_attenuation
from dem.loads.store import Hydrology, head_from_rain_m, lag_m
from scenarios.analyses.creep import CreepCase
from scenarios.analyses.safety import FosCase
from scenarios.build.blasts import build_shots
from scenarios.build.slope import build_slope
from scenarios.errors import InputError
from scenarios.verification.bench import blocks, box, fos, on_incline, run, tilted, tracks_m
from scenarios.verification.degrees import cos, sin, tan
from scenarios.verification.dynamics import calendar_creep_case

WEIGHT_N, AREA_M2, ORIGIN = 5200 * 9.81, 4.0, np.zeros((1, 3))
DAY = datetime.date(2020, 1, 11)


def test_the_store_follows_its_differential_equation():
    rain_mm = np.r_[np.zeros(30), np.full(20, 10.0), np.zeros(15)]
    head_m = head_from_rain_m(rain_mm, Hydrology(0.03, 12))[:, 0]
    peak_m = 0.03 * 12 * 10 * (1 - math.exp(-20 / 12))
    assert head_m[[30, 50, 65]] == pytest.approx([0, peak_m, peak_m * math.exp(-15 / 12)])


def test_soil_takes_the_first_rain_and_evaporation_takes_most_in_summer():
    laws = Hydrology(0.01, 1e6, soil_mm=50, evaporation_mm_day=0)
    head_m = head_from_rain_m(np.r_[np.zeros(30), np.full(20, 10.0)], laws)[:, 0]
    assert head_m[[35, 50]] == pytest.approx([0, 0.01 * 150], abs=1e-4)
    laws = Hydrology(0.01, 0.1, soil_mm=50, evaporation_mm_day=2, evaporation_peak_day=200)
    head_m = head_from_rain_m(np.full(400, 5.0), laws)[:, 0]
    assert head_m[[201, 383]] / (0.01 * 0.1) == pytest.approx([5 - 3.6, 5 - 0.4], rel=0.01)


def test_a_delay_keeps_all_the_rain_and_brings_it_later():
    rain_mm = np.r_[np.zeros(30), 100, np.zeros(900)]
    direct, late = head_from_rain_m(rain_mm, Hydrology(0.01, 10, delay_days=np.array([0, 25]))).T
    days = np.arange(len(direct))
    assert late.sum() == pytest.approx(direct.sum())
    assert (days @ late - days @ direct) / direct.sum() == pytest.approx(25, abs=0.6)


def test_the_water_inside_lags_a_steady_drawdown():
    found_m = lag_m(100 - 0.5 * np.arange(61), Hydrology(level_lag_days=20))[:, 0]
    assert found_m == pytest.approx(0.5 * 20 * -np.expm1(-np.arange(61) / 20))


def test_head_lifts_a_long_slab_but_never_rises_above_the_ground_or_the_outlet():
    def exact(head_m):
        along = (np.arange(4000) + 0.5) / 100  # from the outlet
        cover_m = np.minimum(2 / cos(20), (40 - along) / sin(20))
        uplift_n = 9810 * np.minimum(np.minimum(head_m, cover_m), along).mean() * 1600
        weight_n = 2600 * 9.81 * 1600 * 2
        return (weight_n * cos(20) - uplift_n) * tan(35) / (weight_n * sin(20))

    for head_m in (1.0, 50.0):
        result = run(
            FosCase.of, on_incline(20, 35, width=40, height=2) | {"water": {"head_m": head_m}}
        )
        assert result.fos == pytest.approx(exact(head_m), rel=0.01)
        assert result.fos_dry == pytest.approx(tan(35) / tan(20), rel=0.01)


def test_a_drowned_block_is_buoyant_at_its_saturated_density():
    tables = on_incline(30, 20, 3e3) | {"water": {"level_m": 50}}
    tables["rock"]["saturated_density_kg_m3"] = 2700
    weight_n = (2700 - 1000) * 9.81 * 2
    assert fos(tables) == pytest.approx(
        (3e3 * AREA_M2 + weight_n * cos(30) * tan(20)) / (weight_n * sin(30)), rel=0.01
    )


def test_a_piezometer_record_sets_the_highest_head(tmp_path):
    (tmp_path / "p.csv").write_text(
        "date,head_m\n2020-01-01,101.0\n2020-01-10,101.8\n2020-02-01,100.5\n"
    )
    slab = on_incline(20, 35, width=40, height=2)
    logged = fos(
        slab | {"water": {"piezometer": str(tmp_path / "p.csv"), "piezometer_datum_m": 101}}
    )
    assert logged == pytest.approx(fos(slab | {"water": {"head_m": 0.8}}), rel=1e-3)


def test_pseudo_static_coefficient():
    result = run(FosCase.of, on_incline(20, 35) | {"safety": {"seismic_coefficient": 0.15}})
    exact = (cos(20) - 0.15 * sin(20)) * tan(35) / (sin(20) + 0.15 * cos(20))
    assert result.fos_seismic == pytest.approx(exact, rel=0.01)


def test_an_anchor_and_a_surcharge():
    anchor = {"position": [0.1, 0, 0.2], "azimuth_deg": 270, "plunge_deg": 10, "force_kn": 12}
    exact = (WEIGHT_N * cos(30) + 12e3 * sin(40)) * tan(25) / (WEIGHT_N * sin(30) - 12e3 * cos(40))
    assert fos(on_incline(30, 25) | {"anchor": [anchor]}) == pytest.approx(exact, rel=0.01)
    patch = {"outline": [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]], "pressure_kpa": 30}
    total_n = WEIGHT_N + 30e3
    exact = (5e3 * AREA_M2 + total_n * cos(30) * tan(20)) / (total_n * sin(30))
    assert fos(on_incline(30, 20, 5e3) | {"surcharge": [patch]}) == pytest.approx(exact, rel=0.01)


def test_an_anchor_stops_creep_from_its_date():
    anchor = {
        "date": DAY,
        "position": [0.1, 0, 0.2],
        "azimuth_deg": 270,
        "plunge_deg": 0,
        "force_kn": 10,
    }
    free, held = (
        run(CreepCase.of, calendar_creep_case() | more).arrays["slip_mm"]
        for more in ({}, {"anchor": [anchor]})
    )
    assert held[10] == pytest.approx(free[10], rel=1e-3)
    assert held[-1] < free[11]


def test_digging_the_toe_away_brings_the_slope_down_on_that_date():
    """The lower block rests on a rough patch and holds up the one behind it."""
    upper, lower = (tilted(box(span, (-1, 1), (0, 1)), 30) for span in ((-2, 0), (0, 2)))
    beds = [tilted(box((-9, 0), (-5, 5), (-3, 0)), 30), tilted(box((0, 9), (-5, 5), (-3, 0)), 30)]
    tables = blocks([upper, lower], beds, 2600, 24) | {
        "calendar": calendar_creep_case()["calendar"]
    }
    tables["anchor"] = [
        {"position": [1, 0, 0], "azimuth_deg": 270, "plunge_deg": 0, "force_kn": 40}
    ]
    assert run(CreepCase.of, tables).outcome == "stable"
    cut = {"date": DAY, "outline": [[0.3, -5], [5, -5], [5, 5], [0.3, 5]]}
    result = run(CreepCase.of, tables | {"excavation": [cut]})
    assert (result.outcome, result.last_date) == ("collapsed", str(DAY))


def test_persistence_that_grows_with_slip_turns_creep_into_collapse():
    def strength_pa(slip_m):
        k = min(0.97 + 0.5 * slip_m, 1)
        return (1 - k) * 50e3 + WEIGHT_N * cos(30) / AREA_M2 * tan(22)

    shear_pa = WEIGHT_N * sin(30) / AREA_M2
    fatal_m = brentq(lambda slip_m: 1.25 * strength_pa(slip_m) - shear_pa, 0, 0.06)
    exact = solve_ivp(
        lambda _, s: [(shear_pa - strength_pa(s[0])) / 1e11 * 86_400],
        [0, 200],
        [0],
        events=lambda _, s: s[0] - fatal_m,
        rtol=1e-8,
    )
    tables = calendar_creep_case() | {
        "joints": {"friction_deg": 22},
        "bridges": {"cohesion_kpa": 50, "friction_deg": 22},
    }
    tables["slide"] |= {"persistence": 0.97, "persistence_growth_per_m": 0.5}
    tables["calendar"]["end"] = datetime.date(2020, 6, 1)
    done = run(CreepCase.of, tables)
    assert done.outcome == "collapsed"
    assert len(done.arrays["slip_mm"]) - 1 == pytest.approx(exact.t_events[0][0], abs=1.5)


def test_a_joint_drops_to_its_residual_strength_once_it_slips():
    tables = on_incline(30, 25, 500) | {
        "joints": {
            "friction_deg": 25,
            "cohesion_kpa": 0.5,
            "residual_friction_deg": 18,
            "residual_cohesion_kpa": 0.1,
        }
    }
    time_s, moved_m = tracks_m(tables, ORIGIN, 1.0)
    exact = 9.81 * (sin(30) - cos(30) * tan(18)) - 100 * AREA_M2 / 5200
    assert 2 * np.linalg.norm(moved_m[-1]) / time_s[-1] ** 2 == pytest.approx(exact, rel=0.01)
    tables["joints"]["friction_deg"] = 35
    assert fos(tables) == pytest.approx(
        tan(35) / tan(30) + 500 * AREA_M2 / (WEIGHT_N * sin(30)), rel=0.02
    )


def test_a_joint_opens_at_its_dilation_angle_up_to_its_limit():
    tables = on_incline(30, 27) | {
        "joints": {"friction_deg": 27, "dilation_deg": 8, "dilation_slip_mm": 3}
    }
    slip_m, _, opening_m = (tracks_m(tables, ORIGIN, 0.15)[1][:, 0] @ tilted(np.eye(3), 30).T).T
    assert slip_m[-1] > 0.005
    assert np.interp(0.002, slip_m, opening_m) == pytest.approx(0.002 * tan(8), rel=0.02)
    assert opening_m[-1] == pytest.approx(0.003 * tan(8), rel=0.02)


def test_barton_bandis_friction():
    tables = on_incline(40, 28) | {"joints": {"friction_deg": 28, "jrc": 6, "jcs_mpa": 80}}
    angle = 28 + 6 * math.log10(80e6 / (WEIGHT_N * cos(40) / AREA_M2))
    assert fos(tables) == pytest.approx(tan(angle) / tan(40), rel=0.01)


def blasted_mm(ppv_mm_s, **more):
    blast = {"date": DAY, "ppv_mm_s": ppv_mm_s, "frequency_hz": 10, "cycles": 5}
    tables = calendar_creep_case() | {"joints": {"friction_deg": 32}, "blast": [blast]} | more
    return run(CreepCase.of, tables).surface_slip_mm


def test_a_blast_leaves_no_slip_below_the_yield_acceleration_and_more_as_it_rises():
    friction = 1.25 * tan(32)  # a viscous surface resists a blast with its fast strength
    yield_mm_s = (
        1e3
        * 9.81
        * (friction * cos(30) - sin(30))
        / (cos(30) + friction * sin(30))
        / (20 * math.pi)
    )
    below, *above = (blasted_mm(share * yield_mm_s) for share in (0.5, 1.5, 2.5, 4))
    assert below < 1e-3
    assert 0.1 < above[0] < above[1] < above[2]


def test_a_recording_of_a_sine_shakes_like_the_sine(tmp_path):
    time_s = np.arange(2001) / 4000
    east = 0.08 * 20 * np.pi * np.cos(20 * np.pi * time_s)
    np.savetxt(
        tmp_path / "a.csv",
        np.c_[time_s, east],
        delimiter=",",
        header="time_s,east_m_s2",
        comments="",
    )
    recorded = blasted_mm(0, blast=[{"date": DAY, "accelerogram": str(tmp_path / "a.csv")}])
    assert recorded == pytest.approx(blasted_mm(80), rel=0.02)


def test_the_scaled_distance_law_is_recovered_from_measured_peaks():
    distance_m, charge_kg = np.array([[60, 150, 300, 90], [50, 200, 120, 400.0]])
    law = fit_attenuation(
        np.c_[distance_m, charge_kg, 700 * (distance_m / np.cbrt(charge_kg)) ** -1.4], 1 / 3, None
    )
    assert law == pytest.approx((700, 1.4, 1 / 3))


def shots(blast):
    site = site_of(jointed_mass((4, 2, 1)) | {"blast": [blast]})
    slope = build_slope(site.geometry)
    return build_shots(site.blasts, slope, site.strengths)[
        0
    ], slope.model.solids.centre_m + slope.geometry.origin


def test_nearer_blocks_shake_harder():
    (shot,), centres = shots({"charge_per_delay_kg": 100, "position": [30, 0, 0]})
    exact = 1140 * (np.linalg.norm(centres - [30, 0, 0], axis=1) / 10) ** -1.6
    assert shot.peak_mm_s * shot.motion.gains == pytest.approx(exact)


def test_a_frequency_that_the_blocks_cannot_carry_is_refused():
    with pytest.raises(InputError, match=r"blast\[1\].frequency_hz: .* nothing above 2\d\d Hz"):
        shots({"ppv_mm_s": 157, "frequency_hz": 250_000})


def test_the_worst_reservoir_level_governs_the_safety_factor(tmp_path):
    (tmp_path / "level.csv").write_text("date,level_m\n2020-01-01,20\n2020-01-31,-20\n")
    result = run(
        FosCase.of, on_incline(30, 20, 5e3) | {"water": {"level": str(tmp_path / "level.csv")}}
    )
    assert result.fos == pytest.approx(
        (5e3 * AREA_M2 + WEIGHT_N * cos(30) * tan(20)) / (WEIGHT_N * sin(30)), rel=0.01
    )
    assert result.level_m < 0


def test_an_anchor_counts_only_once_it_is_installed():
    anchor = {"position": [0.1, 0, 0.2], "azimuth_deg": 270, "plunge_deg": 0, "force_kn": 10}
    tables, bare = (
        on_incline(30, 25) | {"calendar": calendar_creep_case()["calendar"]},
        tan(25) / tan(30),
    )
    assert fos(
        tables | {"anchor": [anchor | {"date": datetime.date(2030, 1, 1)}]}
    ) == pytest.approx(bare, rel=0.01)
    result = run(FosCase.of, tables | {"anchor": [anchor | {"date": DAY}]})
    assert result.fos > 1.3
    assert result.fos_before_changes == pytest.approx(bare, rel=0.01)


@pytest.mark.parametrize(("viscosity", "peak_m"), [(0, 1.2), (1e12, 3.0)])
def test_a_peak_of_one_day_that_the_slope_cannot_bear_brings_it_down(tmp_path, viscosity, peak_m):
    rows = "".join(f"2020-01-{day:02},{peak_m * (day == 11)}\n" for day in range(1, 32))
    (tmp_path / "p.csv").write_text("date,head_m\n" + rows)
    tables = on_incline(30, 32, width=40, height=4) | {
        "water": {"piezometer": str(tmp_path / "p.csv")}
    }
    tables["slide"] = {"viscosity_pa_s_m": viscosity}
    assert fos(tables) < (0.8 if viscosity else 1)
    result = run(CreepCase.of, tables)
    assert (result.outcome, result.last_date) == ("collapsed", "2020-01-10")


@pytest.mark.parametrize(("viscosity", "outcome"), [(1e11, "creeping"), (0, "collapsed")])
def test_the_failure_of_a_small_part_is_not_averaged_away(viscosity, outcome):
    """Cohesion holds the thin slab, and not the thick block beside it: 7% of the volume."""
    slab, block = (
        tilted(box(*spans), 30)
        for spans in (((-4, 4), (0, 9), (0, 0.72)), ((-1, 1), (-3, -1), (0, 1)))
    )
    tables = blocks(
        [slab, block], [tilted(box((-20, 20), (-20, 20), (-5, 0)), 30)], 2600, 20, 3.6e3
    )
    tables |= {
        "calendar": calendar_creep_case()["calendar"],
        "slide": {"viscosity_pa_s_m": viscosity},
    }
    assert run(CreepCase.of, tables).outcome == outcome


def test_a_station_beside_the_slide_does_not_move_and_one_over_it_does():
    places = {"ahead": tilted([1.4, 0, 0], 30).tolist(), "on a pole": [0, 0, 2], "in plan": [0, 0]}
    tables = calendar_creep_case() | {
        "station": [{"name": name, "position": at} for name, at in places.items()]
    }
    result = run(CreepCase.of, tables)
    assert list(result.displacement_mm.values()) == pytest.approx(
        [0, *[result.surface_slip_mm] * 2], rel=0.01
    )

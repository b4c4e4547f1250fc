"""Each default and each check of a strength holds on every route to it."""

import math

import pytest
from support import built, site_of

import rockbridge
from dem.stages.pace import DAY_S, Pace
from dem.stages.statics import settle
from scenarios.analyses.runout import RunoutCase
from scenarios.verification.bench import blocks, box, on_incline, run
from scenarios.verification.degrees import cos, sin, tan

PLANE = {"point": [0, 0.577, 101], "dip_deg": 35, "dip_direction_deg": 180}
POINTS = [[-150, 100], [0, 100], [11.547, 120], [150, 120]]
SLIDE = {
    "rock": {"density_kg_m3": 2600},
    "joints": {"cohesion_kpa": 20, "friction_deg": 30, "residual_friction_deg": 28},
    "terrain": {"profile": {"origin": [0, 0], "azimuth_deg": 0, "width_m": 300, "points": POINTS}},
    "slide": {"outline": [[-15, -2], [15, -2], [15, 35], [-15, 35]], "surface": PLANE},
}
ROUGH = {"friction_deg": 25, "jrc": 6, "jcs_mpa": 80}
STRESS_PA = 2600 * 9.81 * 0.5


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        (
            "slide.surface.friction_deg",
            15,
            r"surface.residual_friction_deg: that of \[joints\], 28",
        ),
        ("slide.surface.jrc", 8, "slide.surface.jcs_mpa: it is missing"),
        ("slide.surface", [PLANE, PLANE | {"jrc": 8}], r"slide.surface\[2\].jcs_mpa"),
        (
            "alternative",
            [{"name": "b", "surface": PLANE | {"jrc": 8}}],
            r"alternative\[1\].surface",
        ),
        (
            "what_if",
            [{"name": "shot", "blast": [{"charge_per_delay_kg": 50}]}],
            r"what_if\[1\].blast\[1\]: its strength is not known",
        ),
    ],
)
def test_values_that_cannot_hold_are_refused_wherever_they_stand(key, value, message, tmp_path):
    with pytest.raises(rockbridge.InputError, match=message):
        rockbridge.fos(SLIDE, set={key: value}, out=tmp_path)


@pytest.mark.parametrize(("resistance", "rougher_deg"), [(0.5, 0), (0.125, -3)])
def test_ground_with_no_friction_of_its_own_has_the_joints_residual_angle(resistance, rougher_deg):
    level = {"origin": [0, 0], "azimuth_deg": 90, "width_m": 30, "points": [[-10, 0], [90, 0]]}
    tables = blocks([box((-1, 1), (-1, 1), (0, 0.25))], [], 2000, 40)
    tables["joints"]["residual_friction_deg"], tables["terrain"] = 25, {"profile": level}
    tables["block"][0]["velocity_m_s"] = [15, 0, 0]
    found = run(lambda site: RunoutCase.of(site, resistance), tables)
    exact_m = 15**2 / (2 * 9.81 * tan(25 + rougher_deg))
    assert found.centre_of_mass_travel_m == pytest.approx(exact_m, rel=0.01)


@pytest.mark.parametrize("name", ["runout", "shake"])
def test_a_rough_joint_that_has_slipped_has_its_residual_angle(name, tmp_path):
    tables = on_incline(55, 25) | {"joints": ROUGH | {"residual_friction_deg": 20}}
    tables |= {"runout": {"max_duration_s": 1}, "shake": {"duration_s": 1}}
    tables["station"] = [{"name": "P", "position": [0, 0, 0]}]
    result = getattr(rockbridge, name)(tables, out=tmp_path)
    moved_m = result.get("centre_of_mass_travel_m") or result["displacement_mm"]["P"] / 1e3
    assert moved_m == pytest.approx(9.81 / 2 * (sin(55) - cos(55) * tan(20)), rel=0.02)


def test_the_pace_of_creep_knows_a_rough_joint_s_strength():
    tables = on_incline(40, 25) | {"joints": ROUGH, "slide": {"viscosity_pa_s_m": 1e11}}
    slope, solver = built(tables)
    frequency = settle(solver, slope.joints)
    normal_pa = STRESS_PA * cos(40)
    strength_pa = normal_pa * tan(25 + 6 * math.log10(80e6 / normal_pa))
    materials = slope.materials(site_of(tables).strengths)
    fastest_m = Pace.of(solver, lambda _: materials, frequency).fastest_m_day
    assert fastest_m == pytest.approx(0.25 * strength_pa / 1e11 * DAY_S, rel=0.01)


@pytest.mark.parametrize("level_m", [90, 100])
def test_a_water_level_under_the_slide_leaves_it_dry(level_m, tmp_path):
    sets = [
        {"dip_deg": d, "dip_direction_deg": to, "spacing_m": 2, "persistence": 0.6}
        for d, to in ((80, 10), (85, 95))
    ]
    changes = {
        "water.level_m": level_m,
        "joint_set": sets,
        "slide.blocks": 30,
    }
    tables = SLIDE | {"joints": {"cohesion_kpa": 20, "friction_deg": 30}}
    tables["bridges"] = {"cohesion_kpa": 600, "friction_deg": 40}  # so that it slides as one
    length_m, area_m2 = 19 / sin(35), 19**2 / 2 * (1 / tan(35) - 1 / tan(60))
    exact = (20e3 * length_m / (2600 * 9.81 * area_m2) + cos(35) * tan(30)) / sin(35)
    assert rockbridge.fos(tables, set=changes, out=tmp_path)["fos"] == pytest.approx(
        exact, rel=0.03
    )

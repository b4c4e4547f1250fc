"""Safety factors of slopes as users draw them, against hand calculations."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import rockbridge
from rockbridge import InputError
from scenarios.verification import exact_statics as exact
from scenarios.verification.bench import blocks, box
from scenarios.verification.degrees import cos, sin, tan
from scenarios.verification.drawings import random_drawing
from scenarios.verification.drawn import PLANAR

SQUARE = replace(PLANAR, outline=np.array([[-15.0, 0], [15, 0], [15, 35], [-15, 35]]), turn_deg=0)


@pytest.fixture
def fos(tmp_path):
    def run(drawing, blocks=25, **more):
        tables = drawing if isinstance(drawing, dict) else drawing.tables(tmp_path)
        if blocks and "slide" in tables:
            tables["slide"] |= {"blocks": blocks}
        return rockbridge.fos(tables | more, out=tmp_path / "out", workers=1)

    return run


@pytest.mark.parametrize("seed", range(12))
def test_a_random_drawing_gives_its_hand_calculation(seed, fos):
    result, by_hand = fos(drawing := random_drawing(seed), blocks=None), drawing.fos()
    assert result["fos"] == approx(by_hand, rel=0.03) and result["converged"]
    assert result["fos_limit_equilibrium"] == approx(by_hand, rel=0.02)
    assert result["fos_janbu"] == approx(by_hand, rel=0.02)
    assert result["fos_range"]["low"] <= result["fos"] <= result["fos_range"]["high"]
    assert not result["warnings"]


@pytest.mark.parametrize("seed", [12, 13, 14, 16])
@pytest.mark.usefixtures("unpainted")
def test_small_changes_to_a_drawing_act_as_they_must(seed, fos):
    drawing, rng = random_drawing(seed), np.random.default_rng(seed)
    factor = fos(drawing)["fos"]
    assert fos(replace(drawing, from_file=True))["fos"] == approx(factor, rel=0.03)
    moves = rng.normal(size=drawing.outline.shape)
    moves *= 0.01 * np.ptp(drawing.outline[:, 0]) / np.linalg.norm(moves, axis=1, keepdims=True)
    assert fos(replace(drawing, outline=drawing.outline + moves))["fos"] == approx(factor, rel=0.03)
    assert fos(replace(drawing, friction_deg=drawing.friction_deg - 1))["fos"] < factor
    heads_m = np.array([0, 0.05, 0.15]) * drawing.height_m
    wet = [fos(replace(drawing, level_m=-np.inf), water={"head_m": h})["fos"] for h in heads_m]
    assert wet[0] > wet[1] > wet[2]


@pytest.mark.usefixtures("unpainted")
def test_only_rock_that_is_in_the_way_can_restrain(fos):
    assert fos(SQUARE)["fos_restrained"] is None
    buried = replace(SQUARE, outlet_m=-0.5)
    tables = buried.tables(None)
    tables["bridges"] = {"friction_deg": 30, "cohesion_kpa": 380}  # so the mass has 200 kPa
    result = fos(tables)
    # Rankine's passive force on 0.5 m of toe, level, with the strengths divided by the factor.
    factor = result["fos_restrained"]
    root_kp = np.tan(np.pi / 4 + np.arctan(tan(30) / factor) / 2)
    toe_n = 30 * (2 * 200e3 / factor * root_kp * 0.5 + 2600 * 9.81 * 0.5**2 / 2 * root_kp**2)
    weight_n = 30 * 2600 * 9.81 * (20.5**2 / tan(35) - 20**2 / tan(60)) / 2
    holding_n = (buried.fos() * weight_n * sin(35) + toe_n * sin(35) * tan(30)) / factor
    assert holding_n + toe_n * cos(35) == approx(weight_n * sin(35), rel=0.01)


def test_a_plane_that_nowhere_comes_out_is_held_by_its_toe(fos):
    result = fos(replace(SQUARE, outlet_m=-9))
    assert "held by the rock towards 180" in result["warnings"][0]
    assert 2 * replace(SQUARE, outlet_m=-9).fos() < result["fos"] < 20


def test_a_buried_toe_and_narrowing_flanks_let_a_runout_go(tmp_path):
    drawing = replace(PLANAR, outlet_m=-0.5, friction_deg=20)
    tables = drawing.tables(tmp_path) | {"runout": {"blocks": 60}}
    result = rockbridge.runout(tables, out=tmp_path)
    assert result["centre_of_mass_travel_m"] > 10 and not result["blocks_lost"]


def test_slabs_topple_at_one_factor_whatever_the_seed_and_the_width(toppling, tmp_path):
    side = "{name='side', dip_deg=90, dip_direction_deg=0, spacing_m=2}"
    slabs = "{name='slabs', dip_deg=75, dip_direction_deg=270, spacing_m=2}"
    wide = [f"joint_set=[{slabs}, {side}]", "slide.outline=[[-45,-50],[2,-50],[2,50],[-45,50]]"]
    narrow, result = toppling, rockbridge.fos("toppling", set=wide, seed=1, out=tmp_path, workers=1)
    assert result["fos"] == approx(narrow["fos"], rel=0.03) and result["fos"] < 1
    assert result["converged"] and result["mechanism"] == "toppling" and narrow["cuts"] > 2
    assert result["fos_limit_equilibrium"] == approx(tan(40) / tan(15), rel=0.01)
    coarse = rockbridge.fos("toppling", set=["slide.blocks=6"], out=tmp_path, workers=1)
    assert not coarse["converged"] and "slide.blocks" in coarse["warnings"][0]


def test_slabs_with_cross_joints_are_still_said_to_topple(tmp_path):
    slabs = "{name='slabs', dip_deg=75, dip_direction_deg=270, spacing_m=2}"
    cross = "{name='cross', dip_deg=15, dip_direction_deg=90, spacing_m=5}"
    settings = [f"joint_set=[{slabs}, {cross}]", "slide.blocks=60"]
    assert rockbridge.fos("toppling", set=settings, out=tmp_path)["mechanism"] == "toppling"


def test_a_small_part_that_falls_first_is_reported_and_drawn(fos, tmp_path):
    """A steep fault cuts the corner off the crest."""
    fault = {"point": [0, 15 / tan(60), 15], "dip_deg": 45, "dip_direction_deg": 180}
    tables = SQUARE.tables(None) | {"fault": [fault | {"friction_deg": 25, "cohesion_kpa": 0}]}
    tables["slide"]["outline"] = [[-15, 0], [15, 0], [15, 35], [-15, 35]]
    result = fos(tables, blocks=60)
    (part,) = result["loose_parts"]
    assert result["loose_volume_m3"] == approx(30 * 5**2 / 2 * (1 - 1 / tan(60)), rel=0.05)
    assert part["fos"] == approx(tan(25), rel=0.03) and result["fos"] > 1
    assert part["position"] == approx(
        [0, (15 / tan(60) * 2 + 5 + 20 / tan(60)) / 3, 55 / 3], abs=0.5
    )
    rockbridge.view(tmp_path / "out", failure=True, png=tmp_path / "failure.png")
    assert (tmp_path / "out/fos.png").is_file() and (tmp_path / "failure.png").is_file()


def test_blocks_far_above_columns_come_with_a_reason(fos):
    """The mass rests on a gentle plane, and a steep one behind it carries half of the columns."""
    result = fos(replace(SQUARE, planes=((15, 180),)).tables(None) | {"slide": {
        "outline": SQUARE.outline.tolist(),
        "surface": [
            {"point": [0, 0.6, 1], "dip_deg": 15, "dip_direction_deg": 180},
            {"point": [0, 12, 4], "dip_deg": 50, "dip_direction_deg": 180},
        ],
    }})  # fmt: skip
    assert result["fos"] > 1.15 * result["fos_limit_equilibrium"]
    assert any("above limit equilibrium's: the mass" in text for text in result["warnings"])


@pytest.mark.usefixtures("unpainted")
def test_a_peak_between_midnights_counts(fos, tmp_path):
    hours = np.datetime64("2024-03-01T00") + np.arange(73)
    rows = [f"{hour}:00,{6 if n == 38 else 0.2}" for n, hour in enumerate(hours)]
    (path := tmp_path / "head.csv").write_text("\n".join(["date,head_m", *rows]))
    steady = fos(SQUARE, water={"head_m": 6})["fos"]
    assert fos(SQUARE, water={"piezometer": str(path)})["fos"] == approx(steady) and steady < 1
    tables = SQUARE.tables(None) | {"water": {"piezometer": str(path)}}
    tables["slide"]["blocks"] = 25
    assert rockbridge.simulate(tables, out=tmp_path)["outcome"] == "collapsed"


@pytest.mark.usefixtures("unpainted")
def test_three_boreholes_cover_the_slide_and_far_ones_are_refused(fos):
    def table(plan):
        return {"table": [[x, y, 3 + 0.4 * y + 0.02 * x] for x, y in plan]}

    steep = replace(SQUARE, planes=((15, 180),))
    everywhere = fos(steep, water=table([(-40, 2), (40, 2), (40, 40), (-40, 40)]))["fos"]
    assert everywhere < 0.95 * steep.fos()
    assert fos(steep, water=table([(-4, 6), (4, 6), (0, 20)]))["fos"] == approx(
        everywhere, rel=0.02
    )
    with pytest.raises(InputError, match="rise out of the ground"):
        fos(SQUARE, water={"table": [[-4, 6, 7.45], [4, 6, 7.45], [0, 11.5, 14]]})
    with pytest.raises(InputError, match=r"water.table: it misses the slide by 4\d\d m"):
        fos(steep, water=table([(460, 6), (540, 6), (500, 20)]))


def test_a_block_hangs_by_its_tensile_strength(fos):
    tables = blocks([box((0, 1), (0, 1), (-1, 0))], [box((-1, 3), (-1, 2), (0, 1))], 2600, 30, 2e5)
    tables["joints"]["tension_kpa"] = 2 * 2.6 * 9.81
    assert fos(tables)["fos"] == approx(2, rel=0.01)


def test_a_wedge_that_jams_under_an_overhang_gets_no_credit_for_it(fos):
    from scenarios.verification.statics import wedge_case

    shape = (48, 171), (51, 146), (76, 180), (8, 200), 6.0, (42, 47), (0, 0), 2600
    by_hand, tables = wedge_case(*shape)
    assert exact.wedge(*shape).normals[:, 2].min() < 0
    assert fos(tables)["fos"] <= 1.02 * by_hand


def test_joints_too_soft_to_mean_anything_give_no_factor(fos):
    joints = {"friction_deg": 30, "normal_stiffness_gpa_m": 3e-4}
    with pytest.raises(rockbridge.RunError, match="so soft"):
        fos(SQUARE, joints=joints)

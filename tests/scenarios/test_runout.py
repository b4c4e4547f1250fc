"""What is measured of a runout, on one block whose path is known."""

import math

import numpy as np
import pytest
from support import jointed_mass

from scenarios.analyses.hazard import hazard_of
from scenarios.analyses.runout import RunoutCase
from scenarios.verification.bench import blocks, box, run

MU = math.tan(math.radians(30))
STOP_M = 20**2 / (2 * 9.81 * MU)


def skid(length_m=80, **more):
    """A flat block of 2 t that is pushed east over level ground at 20 m/s."""
    level = {
        "origin": [0, 0],
        "azimuth_deg": 90,
        "width_m": 30,
        "points": [[-10, 0], [length_m, 0]],
    }
    tables = blocks([box((-1, 1), (-1, 1), (0, 0.25))], [], 2000, 30) | {
        "terrain": {"profile": level}
    }
    tables["block"][0]["velocity_m_s"] = [20, 0, 0]
    return run(RunoutCase.of, tables | more)


def test_an_asset_gets_the_time_speed_and_energy_of_arrival():
    lines = [{"name": name, "line": [[x, -9], [x, 9]]} for name, x in (("near", 20), ("far", 50))]
    near, far = skid(asset=lines).assets
    speed = math.sqrt(20**2 - 2 * 9.81 * MU * 19.4)
    assert near.speed_m_s == pytest.approx(speed, rel=0.02)
    assert near.energy_kj == pytest.approx(speed**2, rel=0.04)
    assert near.arrival_s == pytest.approx((20 - speed) / (9.81 * MU), rel=0.03)
    assert (near.volume_m3, far.volume_m3, far.arrival_s) == (pytest.approx(1), 0, None)


def test_the_map_holds_the_speed_along_the_path_and_the_deposit_at_its_end():
    done = skid()
    maps = {name[4:]: array for name, array in done.arrays.items() if name.startswith("map/")}
    x_m, row = maps["x_m"], np.abs(maps["y_m"]).argmin()
    passed = (x_m > 1) & (x_m < 28)
    exact = np.sqrt(20**2 - 2 * 9.81 * MU * (x_m[passed] - 0.6))
    assert maps["speed_m_s"][row, passed] == pytest.approx(exact, rel=0.03)
    assert not maps["reached"][:, x_m > STOP_M + 1.5].any()
    assert np.average(x_m, weights=maps["deposit_m"].sum(axis=0)) == pytest.approx(STOP_M, rel=0.01)
    assert done.distance_m == pytest.approx(STOP_M, rel=0.01)
    assert not done.reach_is_lower_bound


def test_the_deposit_holds_the_volume_that_was_released():
    tables = jointed_mass((3, 3, 2))
    points = [[-60, 60 * math.tan(math.radians(40))], [0, 0], [60, 0]]
    tables["terrain"] = {
        "profile": {"origin": [0, 0], "azimuth_deg": 90, "width_m": 80, "points": points}
    }
    tables["block"] = tables["block"][:-2]
    arrays = run(RunoutCase.of, tables).arrays
    cell_m2 = np.diff(arrays["map/x_m"])[0] * np.diff(arrays["map/y_m"])[0]
    assert arrays["map/deposit_m"].sum() * cell_m2 == pytest.approx(
        arrays["block_volume_m3"].sum(), rel=1e-5
    )


def test_rock_that_leaves_the_map_is_counted_and_the_reach_is_a_lower_bound():
    result = skid(length_m=20)
    assert (
        result.blocks_left_map,
        result.blocks_lost,
        result.reach_is_lower_bound,
    ) == (1, 0, True)
    assert next(result.lines()).count("at least") == 2


def test_rough_ground_and_a_berm_stop_it_sooner():
    rough = {"outline": [[10, -15], [80, -15], [80, 15], [10, 15]], "friction_deg": 45}
    exact_m = 10 + (20**2 / (2 * 9.81) - 10 * MU)
    assert skid(ground_zone=[rough]).centre_of_mass_travel_m == pytest.approx(exact_m, rel=0.02)
    berm = {"line": [[30, -15], [30, 15]], "height_m": 6, "width_m": 8}
    assert skid(earthwork=[berm]).centre_of_mass_travel_m < 30


def test_an_ensemble_gives_the_share_of_runs_that_reach_each_place():
    asset = [{"name": "road", "line": [[32, -9], [32, 9]]}]
    hazard = hazard_of(
        [skid(asset=asset, joints={"friction_deg": angle}) for angle in (25, 30, 40, 45)]
    )
    reach, x_m = hazard.arrays["map/probability"].max(axis=0), hazard.arrays["map/x_m"]
    assert np.interp([10, 22.5, 30, 40, 50], x_m, reach) == pytest.approx([1, 0.75, 0.5, 0.25, 0])
    assert hazard.assets[0].probability == 0.5

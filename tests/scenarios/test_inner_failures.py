"""Slopes that fail inside the mass, or lose blocks, before they slide on their surface."""

from pytest import approx
from support import site_of

import rockbridge
from dem.measures import pose
from dem.stages.statics import Leash, settle, stands_with
from scenarios.analyses.safety import FosCase
from scenarios.build.slope import build_slope
from scenarios.verification.bench import blocks, box, tilted
from scenarios.verification.degrees import tan


def test_a_steeper_joint_above_the_water_gives_one_factor_dry_and_wet(tmp_path):
    fault = {"point": [0, 5 / tan(70), 5], "dip_deg": 29.8, "dip_direction_deg": 180}
    slab = {
        "rock": {"density_kg_m3": 2600},
        "joints": {"friction_deg": 40},
        "terrain": {"cut": {"dip_direction_deg": 180, "face_dip_deg": 70, "bench_height_m": 20}},
        "slide": {
            "outline": [[0, -1], [30, -1], [30, 40], [0, 40]],
            "surface": {"point": [0, 0, 0], "dip_deg": 28, "dip_direction_deg": 180},
        },
        "water": {"head_m": 0.2},
    }
    whole = rockbridge.fos(slab, out=tmp_path, workers=1)
    assert whole["fos"] < whole["fos_dry"] == approx(tan(40) / tan(28), rel=0.01)
    parted = rockbridge.fos(slab | {"fault": [fault]}, out=tmp_path, workers=1)
    assert [parted["fos"], parted["fos_dry"]] == approx([tan(40) / tan(29.8)] * 2, rel=0.01)


def test_a_fallen_block_leaves_the_trial_and_still_counts_towards_its_failure():
    """A slab and two chips, each on a ledge of its own. A chip is 3% of the volume."""
    moving, fixed = [], []
    for n, (dip_deg, side_m) in enumerate([(20, 6.0), (50, 1.06), (30, 1.06)]):
        along_m, across_m = (0, side_m), (20 * n, 20 * n + side_m)
        moving += [tilted(box(along_m, across_m, (0, 0.2)), dip_deg)]
        fixed += [tilted(box(along_m, across_m, (-1, 0)), dip_deg)]
    case = FosCase.of(site_of(blocks(moving, fixed, 2600, 40)))
    slope = build_slope(case.geometry)
    solver = slope.solver(case.strengths)
    settle(solver, slope.joints)
    materials, leash = solver.materials, Leash(pose(solver), 0.01)

    def stands_at(factor):
        return stands_with(solver, [one.weakened(factor) for one in materials], leash=leash)

    second = tan(40) / tan(30)
    assert stands_at(0.98 * second)
    solver.run(5000)  # the steepest chip slides off
    assert stands_at(0.98 * second)
    assert solver.present.tolist() == [True, False, True]
    assert not stands_at(1.02 * second)

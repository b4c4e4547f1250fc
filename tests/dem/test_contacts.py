"""Seeded properties of the contact search."""

import itertools

import numpy as np
import pytest
import shapely
from numba.core.errors import TypingError
from scipy.optimize import linprog
from scipy.spatial import ConvexHull, HalfspaceIntersection
from scipy.spatial.transform import Rotation
from support import built, jointed_mass

from dem import state
from dem.contact import axes
from dem.contact.clipping import LEADING, clip_faces
from dem.contact.corners import keep_four
from dem.contact.patch import Patch
from dem.gate import AT_REST_OVERLAP
from dem.geometry.shapes import FACES, block_meshes
from dem.kernels.flags import builder, kernel
from dem.kernels.vec import row
from dem.loads.water import centred_planes
from dem.stages.runout import run_out
from dem.stages.shaking import Damping
from scenarios.analyses.runout import RunoutCase
from scenarios.verification.bench import blocks, box, on_incline, run, tilted

FLOOR = box((-30, 30), (-30, 30), (-5, 0))


def prism(rng, sides, low, high, shift=(0, 0)):
    angles = 2 * np.pi * (np.arange(sides) + rng.uniform(0, 0.4, sides)) / sides
    ring = rng.uniform(1.5, 2.5) * np.c_[np.cos(angles), np.sin(angles)] + shift
    return shapely.Polygon(ring), np.array([(*point, z) for point in ring for z in (low, high)])


@pytest.mark.parametrize("seed", range(12))
def test_contact_areas_add_up_to_the_overlap_of_the_faces(seed):
    rng = np.random.default_rng(seed)
    lower, under = prism(rng, rng.integers(3, 8), 0, 1)
    upper, over = prism(rng, rng.integers(3, 8), 1, 2, rng.uniform(-0.5, 0.5, 2))
    joints = built(blocks([under, over], [FLOOR], 2600, 30))[0].joints
    assert joints.area_m2[joints.on_surface].sum() == pytest.approx(lower.area)
    assert joints.area_m2[~joints.on_surface].sum() == pytest.approx(lower.intersection(upper).area)


def test_fresh_cut_rock_touches_at_faces_and_not_along_edges():
    slope, solver = built(jointed_mass((4, 3, 3)))
    inner = 3 * 3 * 3 + 4 * 2 * 3 + 4 * 3 * 2
    assert (~slope.joints.on_surface).sum() == inner
    assert (solver.contacts.bodies[:, state.REFERENCE] >= 0).sum() == inner + 4 * 3


def shared_area_m2(first, second):
    """Half the surface of what two blocks have in common, by linear programming and Qhull."""
    planes = np.vstack([first, second])
    rows = np.c_[planes[:, :3], np.ones(len(planes))]
    *centre, radius_m = linprog([0, 0, 0, -1], rows, planes[:, 3], bounds=(None, None)).x
    if radius_m < 1e-5:
        return 0.0
    common = HalfspaceIntersection(planes * [1, 1, 1, -1], np.array(centre))
    return ConvexHull(common.intersections).area / 2


def test_the_fast_search_finds_every_overlap_that_brute_force_does():
    slope, solver = built(jointed_mass((4, 3, 3), seed=1))
    model, seen, checked = slope.model, set(), []

    def compare(second):
        if second in seen:
            return
        seen.add(second)
        planes = []
        for i in range(model.blocks):
            own = centred_planes(model, i)
            normals = own[:, :3] @ model.solids.axes[i] @ solver.rotation[i].T
            planes.append(np.c_[normals, own[:, 3] + normals @ solver.position_m[i]])
        found = {tuple(sorted(pair)) for pair in solver.contacts.bodies[:, :2].tolist()}
        for a, b in itertools.combinations(range(model.blocks), 2):
            apart_m = np.linalg.norm(solver.position_m[a] - solver.position_m[b])
            # Under 2% of a face is the strip where neighbours that share an edge graze.
            if (
                apart_m < model.solids.radius_m[[a, b]].sum()
                and shared_area_m2(planes[a], planes[b]) > 0.08
            ):
                checked.append((a, b) in found)

    run_out(solver, slope.joints, Damping(0.3), 6.0, mapped=False, second_done=compare)
    assert len(checked) > 30
    assert all(checked)


@pytest.mark.parametrize("shallow", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_overlap_depth_agrees_with_a_search_of_all_axes(seed, shallow):
    shapes = np.random.default_rng(seed).uniform(-1, 1, (2, 12, 3))
    solver, way, depth_m = placed_pair(shapes, seed)
    if shallow:  # where the search leaves most edges out
        solver.position_m[1] += way * (depth_m - 0.02)
        depth_m = 0.02
    solver.remove(np.zeros(2, bool))  # which lists the pairs again
    assert solver.deepest_overlap()[0] == pytest.approx(max(depth_m, 0), abs=1e-6)


def placed_pair(shapes, seed):
    """Two hulls at random, the least way to part them, and that depth, by a search of all axes."""
    rng = np.random.default_rng(seed)
    slope, solver = built(blocks([shape + 30 * n for n, shape in enumerate(shapes)], [], 2600, 30))
    solver.position_m[1] = solver.position_m[0] + rng.normal(0, 0.4, 3)
    own, owner, triangles = block_meshes(slope.model.shapes, 2)
    points = np.einsum("vij,vj->vi", solver.rotation[owner], own) + solver.position_m[owner]
    edges = (points[triangles] - points[np.roll(triangles, 1, axis=1)]).reshape(-1, 3)
    axes = np.cross(edges[:, None], edges).reshape(-1, 3)
    axes = axes[np.linalg.norm(axes, axis=1) > 1e-9]
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    along = points @ axes.T
    depths_m = along[owner == 0].max(axis=0) - along[owner == 1].min(axis=0)
    return solver, axes[depths_m.argmin()], depths_m.min()


def rods(seed):
    turns = Rotation.random(2, rng=seed)
    return [turn.apply(box((-3, 3), (-0.5, 0.5), (-0.4, 0.4))) for turn in turns]


def test_rods_that_cross_with_air_between_them_do_not_overlap():
    for seed in range(40):
        solver, way, depth_m = placed_pair(rods(seed), seed)
        solver.position_m[1] += way * depth_m
        for _ in range(6):
            solver.position_m[1] += way * 0.1
            solver.remove(np.zeros(2, bool))
            assert solver.deepest_overlap()[0] == 0


@pytest.mark.parametrize("share", [0.04, 0.1, 0.25])
def test_blocks_that_are_pressed_deep_into_each_other_always_have_a_contact(share):
    for seed in range(40):
        solver, way, depth_m = placed_pair(rods(seed), seed)
        solver.position_m[1] += way * (depth_m - share * solver.model.size_m.min())
        solver.settings = solver.settings._replace(tolerance=0.015)
        solver.remove(np.zeros(2, bool))
        assert solver.contacts.bodies[0, state.REFERENCE] >= 0


def test_a_patch_of_five_corners_keeps_both_that_are_pressed():
    """They are close together, so each adds little to the polygon."""
    work = state.aligned(axes.SCRATCH_ROWS, 8)
    work[axes.POLYGON : axes.POLYGON + 2, :5] = [[0, 0.2, 2, 0.1, -2], [0, 0, 1, 3, 1]]
    work[axes.GAPS, :5] = -0.1, -0.1, 0.3, 1.1, 0.3
    _keep_four(work, Patch(-0.1, (0.0, 0.0, 1.0), 5, axes.B, 0, (0.0, 0.0, 1.0), 6.0, 0.9))
    assert (work[axes.GAPS, :4] < 0).sum() == 2


@builder
def _keep_four(work, patch):
    keep_four(work, patch, 0.02)


@pytest.mark.parametrize("sunk_m", [0.5, 1.0, 1.5])
def test_fine_ground_lifts_a_keel_that_is_sunk_in_it(sunk_m, tmp_path):
    """Most of its underside is not the face that leads. It starts in the air, and is put there."""
    x, y = np.meshgrid(*[np.arange(-12, 12.5)] * 2)
    ripple = np.random.default_rng(0).uniform(-1e-7, 0, x.shape)
    np.savetxt(tmp_path / "plane.xyz", np.c_[x.ravel(), y.ravel(), ripple.ravel()])
    keel = [(u, v, 0) for u in (-0.02, 0.02) for v in (-0.02, 0.02)]
    hull = np.r_[keel, box((-4, 4), (-4, 4), (1.6, 2))] + [0.3, 0.6, 1]
    tables = blocks([hull], [], 2600, 30) | {"terrain": {"file": str(tmp_path / "plane.xyz")}}
    _, solver = built(tables)
    start_m, step_s = solver.position_m[0, 2], 2e-3
    solver.position_m[0, 2] -= 1 + sunk_m
    settings = state.SolverSettings(step_s, 9.81, 0.015, 6.0, (0.7 / step_s) ** 2, 0.3)
    solver.begin(settings, scaled=False, cap_step_s=step_s)
    solver.run(2000)
    assert solver.deepest_overlap()[0] < AT_REST_OVERLAP * solver.model.size_m[0]
    assert solver.position_m[0, 2] > start_m - 1.2


def tiles():
    return [
        tilted(box((x, x + 1.5), (y, y + 1.5), (-3, 0)), 35)
        for x in np.arange(-3, 15, 1.5)
        for y in (-3, -1.5, 0, 1.5)
    ]


@pytest.mark.parametrize("ground", ["flush blocks", "overlapping blocks", "triangles"])
def test_a_block_slides_across_seams_as_on_one_plane(ground, tmp_path):
    tables = on_incline(35, 30) | {"runout": {"max_duration_s": 4}}
    one_plane_m = run(RunoutCase.of, tables).centre_of_mass_travel_m
    if ground == "triangles":
        x, y = np.meshgrid(np.arange(-6, 16.0), np.arange(-6, 7.0))
        ripple = np.random.default_rng(0).uniform(-1e-7, 0, x.shape)  # so that no cell is flat
        np.savetxt(
            tmp_path / "plane.xyz",
            np.c_[x.ravel(), y.ravel(), (ripple - x * np.tan(np.radians(35))).ravel()],
        )
        tables |= {"block": tables["block"][:1], "terrain": {"file": str(tmp_path / "plane.xyz")}}
    else:
        fixed = tiles() + (
            [tile + tilted([0.6, 0.4, 0], 35) for tile in tiles()] if "over" in ground else []
        )
        tables["block"] = tables["block"][:1] + [
            {"vertices": tile.tolist(), "fixed": True} for tile in fixed
        ]
    assert one_plane_m > 7
    assert run(RunoutCase.of, tables).centre_of_mass_travel_m == pytest.approx(
        one_plane_m, rel=0.005
    )


def test_a_block_slides_across_flush_moving_blocks():
    """Heavy ones, so that they stay put under it; on the same friction it stops as on one floor."""
    bed = [box((x, x + 3), (-3, 3), (0, 3)) for x in range(-3, 15, 3)]
    tables = blocks([box((-1, 1), (-1, 1), (3, 3.5)), *bed], [FLOOR], 2600, 30)
    tables["block"][0]["velocity_m_s"] = [10, 0, 0]
    poses = run(RunoutCase.of, tables).arrays["poses"]
    assert poses[-1, 0, 0] - poses[0, 0, 0] == pytest.approx(
        10**2 / (2 * 9.81 * np.tan(np.radians(30))), rel=0.01
    )


def test_kernels_cannot_allocate():
    """That rests on a private flag of Numba's, without which they also count references."""

    def allocate(count):
        return np.zeros(count).sum()

    assert builder(allocate)(3) == 0
    with pytest.raises(TypingError):
        kernel(lambda count: np.zeros(count).sum())(3)


@pytest.mark.parametrize("seed", range(12))
def test_a_tilted_face_is_clipped_to_the_shadow_that_it_casts_on_the_other(seed):
    rng = np.random.default_rng(seed)
    lower, under = prism(rng, rng.integers(3, 10), 0, 1)
    _, over = prism(rng, rng.integers(3, 10), 0, 1, rng.uniform(-1, 1, 2))
    over = tilted(over * rng.choice([0.3, 1, 3]), 3)
    over[:, 2] += 1.5 - over[:, 2].min()
    slope, solver = built(blocks([under, over], [], 2600, 30))
    shapes = slope.model.shapes
    work = state.aligned(axes.SCRATCH_ROWS, axes.scratch_columns(shapes))
    _place_both(work, shapes, solver.blocks.motion)
    top = int(work[axes.A + axes.PLANES + 2, : shapes.spans[0, FACES]].argmax())
    count, area_m2, least_m, _ = clip_faces(work, shapes, axes.A, 0, top, 1, LEADING)
    shadow = lower.intersection(shapely.Polygon(over[::2, :2]))
    plan_m = shapely.get_coordinates(shadow)[:-1]
    plane = np.linalg.lstsq(np.c_[over[::2, :2], np.ones(len(over) // 2)], over[::2, 2])[0]
    assert (count, area_m2) == (len(plan_m), pytest.approx(shadow.area))
    assert least_m == pytest.approx((plan_m @ plane[:2] + plane[2]).min() - 1)


@builder
def _place_both(work, shapes, motion):
    axes.place(work, axes.A, shapes, 0, state.rotation(motion, 0), row(motion, 0, state.POSITION))
    axes.place(work, axes.B, shapes, 1, state.rotation(motion, 1), row(motion, 1, state.POSITION))

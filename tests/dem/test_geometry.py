"""The compiled geometry, against closed forms and SciPy."""

import itertools

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from dem.geometry import turns
from dem.geometry.ground import join
from dem.geometry.groups import connected
from dem.geometry.hull import hull_planes
from dem.geometry.polyhedron import Cell, boundaries, boundary
from dem.geometry.scatter import points_inside
from dem.geometry.shapes import areas_m2
from dem.materials import Material
from dem.model import assemble

CUBE = np.array(list(itertools.product((0.0, 1.0), repeat=3)))
NEEDLESS = [[0.5, 0, 0], [0.5, 0.5, 1], [1, 1, 1], [0.4, 0.5, 0.6]]


@pytest.mark.parametrize("count", [4, 5, 8, 16, 17, 60])
def test_a_hull_has_the_volume_that_qhull_finds(count):
    rng = np.random.default_rng(count)
    clouds = [rng.normal(size=(count, 3)) * rng.uniform(0.05, 5, 3) + 900 for _ in range(30)]
    found = boundaries([hull_planes(points) for points in clouds])
    assert found.volume_m3 == pytest.approx([ConvexHull(one).volume for one in clouds], rel=2e-3)


@pytest.mark.parametrize(("digits", "extra"), [(3, []), (15, []), (9, NEEDLESS), (15, NEEDLESS)])
def test_a_typed_box_has_six_faces_with_or_without_needless_points(digits, extra):
    points = np.vstack([CUBE, np.reshape(extra, (-1, 3))]) * [9, 12, 15]
    for turn in Rotation.random(20, rng=1):
        solid = boundary(hull_planes((turn.apply(points) + 300).round(digits)))
        assert len(solid.planes) == 6
        assert solid.volume_m3() == pytest.approx(9 * 12 * 15, rel=max(10.0**-digits, 1e-9))


@pytest.mark.parametrize("count", [4, 30])
@pytest.mark.parametrize("spread", [(1, 1, 0), (1, 0, 0), (0, 0, 0)])
def test_points_without_a_volume_are_refused(count, spread):
    with pytest.raises(ValueError, match="one plane"):
        hull_planes(np.random.default_rng(0).normal(size=(count, 3)) * spread)


def test_turns_are_those_of_scipy():
    half_turns = Rotation.from_rotvec(np.pi * np.r_[np.eye(3), np.zeros((1, 3))])
    first = Rotation.concatenate([Rotation.random(96, rng=0), half_turns])
    change = np.random.default_rng(1).normal(size=(100, 3)) * np.geomspace(1e-9, 0.7, 100)[:, None]
    then = turns.quaternions_of(first.as_matrix())
    now = turns.turned(then, change)
    own, second = (
        np.random.default_rng(2).normal(size=(100, 3)),
        Rotation.from_rotvec(change) * first,
    )
    for quaternions, exact in ((then, first), (now, second)):
        placed = turns.placed_vertices(own, np.arange(100), np.c_[np.ones((100, 3)), quaternions])
        assert placed == pytest.approx(exact.apply(own) + 1, abs=1e-12)
    assert turns.turns_between(then, -now) == pytest.approx(change, abs=1e-14)


def test_groups_are_those_of_scipy():
    rng = np.random.default_rng(0)
    pairs, chosen = rng.integers(500, size=(400, 2)), rng.random(500) < 0.9
    joined = pairs[chosen[pairs].all(axis=1)]
    exact = connected_components(coo_array((np.ones(len(joined)), joined.T), (500, 500)), False)[1]
    assert (np.unique(connected(pairs, chosen), return_inverse=True)[1] == exact).all()


def test_areas_and_scattered_points_of_more_blocks_than_a_batch():
    sides = np.random.default_rng(0).uniform(0.1, 3, (1100, 3))
    solids = [hull_planes(CUBE * one) for one in sides] + [hull_planes(CUBE[[0, 1, 2, 4]])]
    cells = [Cell(planes, np.zeros(len(planes), int)) for planes in solids]
    model = assemble(cells, join([]), [Material(1e9, 1e9, 0.5)], 2500)
    exact_m2 = [*(2 * (sides * np.roll(sides, 1, axis=1)).sum(axis=1)), 1.5 + 3**0.5 / 2]
    assert areas_m2(model.shapes, model.blocks) == pytest.approx(exact_m2)
    own = points_inside(model.shapes, np.repeat(np.int32([7, 1100]), 4000))[4000:]
    points = own @ model.solids.axes[-1].T + model.solids.centre_m[-1]
    assert points.min() > 0 and points.sum(axis=1).max() < 1
    assert (points[:, 2] > 0.5).mean() == pytest.approx(1 / 8, abs=0.01)

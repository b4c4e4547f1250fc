"""Each way to describe a slide, against volumes and safety factors worked out by hand."""

import json

import numpy as np
import pytest
import rasterio
import shapely
from pytest import approx
from scipy.spatial import KDTree
from support import built, site_of

import rockbridge
from dem.geometry.atlas import plumb
from dem.geometry.turns import placed_vertices
from rockbridge import InputError
from scenarios.analyses.scene import scene_arrays
from scenarios.build.slope import build_slope
from scenarios.execution.runner import Runner
from scenarios.load import load_scenario
from scenarios.orientation import upward_normal
from scenarios.site import Resolution, resolve

TAN_30 = np.tan(np.radians(30))
CUT = {"dip_direction_deg": 180, "face_dip_deg": 60, "bench_height_m": 20}
BOX = [[-15, 0], [15, 0], [15, 40], [-15, 40]]
PLANE = {"point": [0, 0, 0], "dip_deg": 30, "dip_direction_deg": 180}
PRISM_M3 = 30 * 20**2 / 2 * (1 / TAN_30 - TAN_30)
SETS = [
    {
        "name": name,
        "dip_deg": dip,
        "dip_direction_deg": way,
        "spacing_m": [1, 2],
        "persistence": 0.5,
    }
    for name, dip, way in (("bed", 30, 180), ("back", 80, 185), ("side", 85, 80))
]
UTM = np.array([500_000, 5_200_000])


def tables(outline=BOX, surface=PLANE, blocks=60, **others):
    return {
        "rock": {"density_kg_m3": 2500},
        "joints": {"friction_deg": 35},
        "bridges": {"cohesion_kpa": 2000, "friction_deg": 40},
        "terrain": {"cut": CUT},
        "joint_set": SETS,
        "slide": {"outline": outline, "surface": surface, "blocks": blocks},
    } | others


def cut_m(x, y):
    return (y / TAN_30).clip(0, 20)


def crags_m(x, y):
    """The same face with ribs and gullies, which no few planes can follow."""
    return cut_m(x, y + 3 * np.sin(x / 2.5)) + np.sin(x / 2) * np.cos(y / 3)


def plane_m(x, y):
    return y * TAN_30


def between_m3(top, bottom, polygon=shapely.Polygon(BOX)):  # noqa: B008
    x, y = np.meshgrid(np.arange(-40, 40, 0.1) + 0.05, np.arange(-15, 50, 0.1) + 0.05)
    return ((top(x, y) - bottom(x, y)).clip(0) * shapely.contains_xy(polygon, x, y)).sum() * 0.01


def raster(path, heights, crs=None, shift=(0, 0), cell=0.5, west=-50, south=-40, size=100):
    along = np.arange(0, size, cell) + cell / 2
    z = heights(*np.meshgrid(west + along, south + along[::-1]))
    place = rasterio.Affine(cell, 0, west + shift[0], 0, -cell, south + size + shift[1])
    with rasterio.open(path, "w", "GTiff", *z.shape, 1, crs, place, "float64") as file:
        file.write(z, 1)
    return {"file": str(path)}


def sound(given, volume_m3, tolerance=0.01, for_runout=False):
    """Build a slide, and require its volume, no overlap, and no block under the ground."""
    slope, solver = built(given, for_runout)
    assert slope.model.solids.volume_m3.sum() == approx(volume_m3, rel=tolerance)
    assert solver.deepest_overlap()[0] < 1e-4
    assert (plumb(slope.model.atlas, slope.model.solids.centre_m)[1] < 0).all()
    return slope


def ground_under(slope, points):
    """The ground's height and its kind of contact below points of the site."""
    local = np.c_[np.array(points) - slope.geometry.origin[:2], np.full(len(points), 1e3)]
    facets = plumb(slope.model.atlas, local)[0]
    planes = slope.model.atlas.planes[facets]
    heights = (planes[:, 3] - (planes[:, :2] * local[:, :2]).sum(axis=1)) / planes[:, 2]
    return heights, [slope.catalogue.kinds[n] for n in slope.model.ground_materials[facets]]


@pytest.mark.parametrize("sets", [0, 1, 2, 3])
@pytest.mark.usefixtures("unpainted")
def test_any_number_of_sets_gives_the_prism_and_its_safety_factor(sets, tmp_path):
    given = tables(joint_set=SETS[:sets], blocks=60 if sets > 1 else 6)
    blocks = sound(given, PRISM_M3).model.blocks
    assert blocks == approx(given["slide"]["blocks"] if sets else 1, rel=0.2)
    by_hand = np.tan(np.radians(35)) / TAN_30
    assert rockbridge.fos(given, out=tmp_path)["fos"] == approx(by_hand, rel=0.03)


@pytest.mark.parametrize(("outlet_m", "beyond_m"), [(0, 2), (1, 9), (-0.2, 5), (-0.2, 35)])
@pytest.mark.parametrize("sets", [0, 3])
@pytest.mark.usefixtures("unpainted")
def test_rock_under_the_floor_ahead_does_not_prop_the_slope(outlet_m, beyond_m, sets, tmp_path):
    """The plane comes out of the face, or nearly, then dives under the floor inside the outline."""
    ring = [[-15, -beyond_m], [15, -beyond_m], *BOX[2:]]
    given = tables(ring, PLANE | {"point": [0, 0, outlet_m]}, joint_set=SETS[:sets])
    sound(given, between_m3(cut_m, lambda x, y: plane_m(x, y) + outlet_m), 0.015)
    result = rockbridge.fos(given, out=tmp_path)
    assert result["fos"] == approx(np.tan(np.radians(35)) / TAN_30, rel=0.03)
    assert not result["warnings"]


def test_benches():
    cut = CUT | {"face_dip_deg": 45, "bench_height_m": 10, "benches": 2, "berm_width_m": 5}

    def benches_m(x, y):
        return np.interp(y, [0, 10, 15, 25], [0, 10, 10, 20])

    sound(tables(terrain={"cut": cut}), between_m3(benches_m, plane_m))


def test_concave_outline():
    ring = [[-15, 0], [15, 0], [15, 30], [5, 30], [5, 12], [-5, 12], [-5, 30], [-15, 30]]
    sound(tables(ring), between_m3(cut_m, plane_m, shapely.Polygon(ring)))


def test_outline_file_with_a_hole_leaves_a_pillar_that_does_not_lock_the_mass(tmp_path):
    polygon = shapely.Polygon(BOX, [[[-4, 10], [4, 10], [4, 18], [-4, 18]]])
    path = tmp_path / "outline.geojson"
    path.write_text(json.dumps(shapely.geometry.mapping(polygon)))
    slope = sound(tables(str(path)), between_m3(cut_m, plane_m, polygon))
    assert ground_under(slope, [[8, 15]])[0] == approx([15 * TAN_30])
    result = rockbridge.fos(tables(str(path)), out=tmp_path / "out")
    assert result["fos"] == approx(np.tan(np.radians(35)) / TAN_30, rel=0.03)
    assert result["fos_restrained"] > 1.2 * result["fos"] and not result["warnings"]


def test_outline_in_degrees_is_put_on_the_terrains_grid(tmp_path):
    from pyproj import Transformer

    corners = Transformer.from_crs(32632, 4326, always_xy=True).transform(*(BOX + UTM).T)
    path = tmp_path / "outline.geojson"
    path.write_text(shapely.to_geojson(shapely.Polygon(np.transpose(corners))))
    terrain = raster(tmp_path / "top.tif", cut_m, "EPSG:32632", UTM)
    sound(tables(str(path), PLANE | {"point": [*UTM.tolist(), 0]}, terrain=terrain), PRISM_M3)


def test_wedge(tmp_path):
    planes = [{"point": [0, 0, 0], "dip_deg": 50, "dip_direction_deg": way} for way in (130, 230)]
    given = tables([[-35, -2], [35, -2], [35, 40], [-35, 40]], planes)
    plunge = np.arctan(np.tan(np.radians(50)) * np.cos(np.radians(50)))
    crest_m, apex_m = 20 * TAN_30, 20 / np.tan(plunge)
    half_width_m = (20 - crest_m * np.tan(plunge)) / np.tan(np.radians(50)) / np.sin(np.radians(50))
    sound(given, half_width_m * (apex_m - crest_m) * 20 / 3)
    first, second = upward_normal(50, 130), upward_normal(50, 230)
    pressing = 2 * first[2] / (1 + first @ second)
    by_hand = pressing * np.tan(np.radians(35)) / np.sin(plunge)
    assert rockbridge.fos(given, out=tmp_path)["fos"] == approx(by_hand, rel=0.03)


def test_surface_file(tmp_path):
    def spoon_m(x, y):
        return 0.3 * y + 0.012 * y**2 + 0.02 * x**2 + 1

    sound(tables(surface=raster(tmp_path / "s.tif", spoon_m)), between_m3(cut_m, spoon_m), 0.02)


def test_surface_file_on_another_grid_is_refused(tmp_path):
    terrain = raster(tmp_path / "top.tif", cut_m, "EPSG:32632", UTM)
    surface = raster(tmp_path / "base.tif", plane_m, "EPSG:32633", UTM)
    with pytest.raises(InputError, match=r"slide.surface.file.*33N.*32N.*Reproject"):
        built(tables((BOX + UTM).tolist(), surface, terrain=terrain))[0]
    mended = surface | {"crs": "EPSG:32632"}
    sound(tables((BOX + UTM).tolist(), mended, terrain=terrain), PRISM_M3)


@pytest.mark.parametrize(("blocks", "sets"), [(1, 0), (10, 3), (40, 2), (150, 3)])
def test_rough_terrain_keeps_its_volume(blocks, sets, tmp_path):
    terrain = raster(tmp_path / "top.tif", crags_m)
    given = tables(terrain=terrain, blocks=blocks, joint_set=SETS[:sets])
    sound(given, between_m3(crags_m, plane_m))


def test_scraps_of_rough_terrain_leave_no_rock_in_the_air(tmp_path):
    slope = built(tables(terrain=raster(tmp_path / "t.tif", crags_m), blocks=150))[0]
    scene = scene_arrays(slope)
    corners = placed_vertices(scene["block_vertices_m"], scene["vertex_block"], scene["poses"][0])
    x, y = np.meshgrid(np.arange(-20, 20, 0.25), np.arange(-8, 45, 0.1))
    ground = np.c_[x.ravel(), y.ravel(), crags_m(x, y).ravel()]
    aloft = corners[corners[:, 2] > crags_m(*corners[:, :2].T)]
    assert KDTree(ground).query(aloft)[0].max() < slope.model.typical_size_m


def test_blocks_stay_inside_a_rough_survey(tmp_path):
    slope = built(tables(terrain=raster(tmp_path / "t.tif", crags_m), blocks=80))[0]
    scene = scene_arrays(slope)
    corners = placed_vertices(scene["block_vertices_m"], scene["vertex_block"], scene["poses"][0])
    x, y = np.meshgrid(np.arange(-20, 20, 0.2), np.arange(-8, 45, 0.1))
    ground = KDTree(np.c_[x.ravel(), y.ravel(), crags_m(x, y).ravel()])
    assert ground.query(corners[corners[:, 2] > crags_m(*corners[:, :2].T)])[0].max() < 1


def test_stairs_on_rough_terrain(tmp_path):
    stairs = {"outlet": [0, 0, 7], "direction_deg": 180, "tread": "bed", "riser": "back"}
    stairs |= {"tread_length_m": 10 / np.cos(np.radians(30)), "riser_height_m": 2}
    sets = [SETS[0], SETS[1] | {"dip_deg": 90, "dip_direction_deg": 180}, SETS[2]]

    def stairs_m(x, y):
        return 7 + y * TAN_30 + 2 * np.floor(y / 10)

    given = tables(surface=stairs, terrain=raster(tmp_path / "t.tif", crags_m), joint_set=sets)
    # The outer ribs are scraps, of which up to 1% is left out.
    sound(given, between_m3(crags_m, stairs_m), 0.02)


def test_a_small_slide_on_a_high_mountain_is_the_same_mass_in_its_runout(tmp_path):
    def mountain_m(x, y):
        return cut_m(x, y) + np.minimum(y + 5, 0)

    terrain = raster(tmp_path / "t.tif", mountain_m, cell=1, west=-600, south=-1100, size=1200)
    slope = sound(tables(terrain=terrain), PRISM_M3, for_runout=True)
    assert ground_under(slope, [[3, -900]])[0] == approx([-895])


def test_rock_that_leaves_the_map_is_counted(tmp_path):
    def ledge_m(x, y):
        return np.where(y > -2, cut_m(x, y), np.nan)

    terrain, steep = raster(tmp_path / "t.tif", ledge_m), PLANE | {"point": [0, 0, 8]}
    given = tables(BOX, steep, 20, terrain=terrain, joints={"friction_deg": 10})
    result = rockbridge.runout(given | {"runout": {"max_duration_s": 15}}, out=tmp_path / "out")
    assert result["volume_left_map_m3"] == approx(PRISM_M3 * (8 / 20) ** 2, rel=0.03)
    assert result["reach_is_lower_bound"] and not result["blocks_lost"]


def tilts_deg(slope, dip_deg, direction_deg):
    """Of the joints inside the mass, from a plane."""
    inner = slope.joints.bodies.max(axis=1) < slope.model.blocks
    cosines = np.abs(slope.joints.normals[inner] @ upward_normal(dip_deg, direction_deg))
    return np.degrees(np.arccos(cosines.clip(0, 1)))


def test_scatter():
    slope = sound(tables(blocks=40, joint_set=[SETS[2] | {"scatter_deg": 1}]), PRISM_M3)
    assert np.sqrt(np.mean(tilts_deg(slope, 85, 80) ** 2)) == approx(np.sqrt(2), rel=0.3)


def test_joint_survey(tmp_path):
    rows = np.repeat([[30, 180], [75, 80]], 60, axis=0) + np.random.default_rng(0).normal(
        0, 2, (120, 2)
    )
    np.savetxt(tmp_path / "j.csv", rows, "%.0f", ",", header="dip,dip direction", comments="")
    survey = {"file": str(tmp_path / "j.csv"), "spacing_m": 1}
    slope = sound(tables(joint_set=[], joint_survey=survey), PRISM_M3)
    first, second = tilts_deg(slope, 30, 180), tilts_deg(slope, 75, 80)
    assert np.minimum(first, second).max() < 8 and (first < 8).any() and (second < 8).any()


def test_a_weak_fault_sets_the_safety_factor(tmp_path):
    fault = {
        "point": [0, 3 * TAN_30, 3],
        "dip_deg": 45,
        "dip_direction_deg": 180,
        "friction_deg": 25,
    }
    given = tables(joint_set=[], fault=[fault])
    volumes_m3 = sound(given, PRISM_M3).model.solids.volume_m3
    assert volumes_m3.min() == approx(30 * 17**2 / 2 * (1 - TAN_30), rel=0.01)
    assert rockbridge.fos(given, out=tmp_path)["fos"] == approx(np.tan(np.radians(25)), rel=0.02)


def test_a_zone_takes_the_shallow_part_of_the_surface():
    zone = {"to_depth_m": 4, "cohesion_kpa": 100, "friction_deg": 30}
    slope = sound(tables(zone=[zone]), PRISM_M3)
    joints = slope.joints
    zones = np.array([kind.zone for kind in slope.catalogue.kinds])[joints.materials]
    # The cover is a triangle in section, so the share shallower than 4 m is 4 m over its height.
    share = np.average(zones == 0, weights=joints.area_m2 * joints.on_surface)
    assert share == approx(4 / (20 - 20 * TAN_30**2), rel=0.02)


def test_earthwork_and_ground_zone_on_a_survey(tmp_path):
    given = tables(
        terrain=raster(tmp_path / "t.tif", cut_m),
        earthwork=[{"line": [[-30, -20], [30, -20]], "height_m": 3, "width_m": 9}],
        ground_zone=[{"outline": [[-9, -14], [9, -14], [9, -4], [-9, -4]], "friction_deg": 12}],
    )
    slope = sound(given, PRISM_M3, for_runout=True)
    heights_m, kinds = ground_under(slope, [[0.1, -20.1], [0.1, -23], [8.9, -5], [9.1, -5]])
    assert heights_m == approx([3, 1.5, 0, 0], abs=0.05)
    frictions = [site_of(given).strengths.material(kind, 1, 0).friction for kind in kinds]
    assert np.degrees(np.arctan(frictions)) == approx([35, 35, 12, 35])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"surface": PLANE | {"point": [0, 0, 30]}}, "slide.surface: it lies above the terrain"),
        ({"outline": [[0, 0], [9, 9], [9, 0], [0, 9]]}, "slide.outline: its sides cross"),
        ({"outline": [[0, 0], [900, 0], [900, 30]]}, "slide.outline: the terrain has no heights"),
        ({"terrain": {"cut": CUT, "crs": "EPSG:4326"}}, "terrain.crs: WGS 84 is not in metres"),
        ({"blocks": 10**7}, "slide.blocks: .*2000000"),
        ({"joint_set": [SETS[0] | {"spacing_m": [1e-9, 2]}]}, r"joint_set\[1\].spacing_m"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(InputError, match=message):
        built(tables(**changes))[0]


def test_cuts_that_share_their_ground_are_those_that_are_built_alone():
    zone = "zone=[{to_depth_m=3, cohesion_kpa=300, friction_deg=35}]"
    site, shared = resolve(load_scenario("quarry-wedge", [zone])), Runner()
    for geometry in (site.geometry, site.at(Resolution(120, 1)).geometry, site.runout_geometry):
        one, other = shared.slope(geometry), build_slope(geometry)
        assert one.catalogue == other.catalogue
        tables = [(*slope.model.shapes, *slope.facets) for slope in (one, other)]
        assert all(map(np.array_equal, *tables))

"""A geometry, built: its blocks, its joints and where things on it are."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from dem.geometry.atlas import plumb
from dem.geometry.ground import Facets, join
from dem.geometry.heightfield import Heightfield
from dem.geometry.screw import units
from dem.geometry.shapes import Solids
from dem.joints import (
    JointFaces,
    descent_on,
    find_joints,
    ground_normals,
    grounded,
    sliding_direction,
)
from dem.loads.water import Seepage, centred_planes, tops_of_blocks_m
from dem.materials import LATER, Material
from dem.model import Model, assemble
from dem.solver import Solver
from scenarios.arrays import Array
from scenarios.build.earthworks import with_earthworks, with_ground_zones
from scenarios.build.exits import Exit
from scenarios.build.geometry import Geometry
from scenarios.build.given import fixed_ground, place_blocks
from scenarios.build.guides import on_bearings
from scenarios.build.memory import filed, hand_back
from scenarios.build.slide import UncutSlide, cut_slide, dig_slide, without_cut
from scenarios.build.strengths import Catalogue, Kind, Strengths
from scenarios.build.terrain import Raster, round_raster
from scenarios.build.zones import weather
from scenarios.errors import SettingError
from scenarios.results import Caveat, caveats
from scenarios.schema.geometry import Station

NEAREST_BLOCKS = 30  # by their centres: those that a point could be in
POLE_M = 5.0  # a station this far over a given block still stands on it
OVERLAP_LIMIT = 0.005  # of a block's size, at the start
LOCKED_BELOW = math.sin(math.radians(3))  # a mass with no steeper way out cannot slide as one
ANY_MATERIAL = Material(4e9, 1.1e9, 0.5)  # for finding the joints, which no strength changes


@dataclass(frozen=True)
class Slope:
    """Everything that runs share, whatever their strengths and loads."""

    geometry: Geometry
    terrain: Heightfield | None  # with its earthworks
    facets: Facets
    catalogue: Catalogue
    model: Model
    joints: JointFaces
    soaking_kg_m3: Array
    scales: dict[str, float]  # of each set: the blocks' spacing over the real one
    source_m3: float | None  # between the two surfaces
    exit: Exit | None  # of a slide that is cut from a terrain

    @property
    def coarseness(self) -> float:
        """The mean of the scales."""
        return float(math.prod(self.scales.values()) ** (1 / max(len(self.scales), 1)))

    @cached_property
    def thickness_m(self) -> float:
        """The most rock that stands over the sliding surface."""
        joints = self.joints
        corners_m = joints.corners_m[joints.on_surface].reshape(-1, 3)
        points_m = np.r_[corners_m, joints.centre_m[joints.on_surface]]
        return float((tops_of_blocks_m(self.model, points_m)[0] - points_m[:, 2]).max(initial=0.1))

    @property
    def heights_m(self) -> tuple[float, float]:
        """The lowest point of its joints, and about the highest of its blocks."""
        tops_m = self.model.solids.centre_m[:, 2] + self.model.size_m / 2
        heights_m = np.append(self.joints.corners_m[..., 2], tops_m)
        return float(heights_m.min()), float(heights_m.max())

    @cached_property
    def direction(self) -> Array:
        """The unit vector along which the mass slides."""
        if self.exit:
            return units(self.exit.screw.velocity)
        return sliding_direction(self.joints, self.model.blocks)

    @property
    def outward(self) -> Array:
        """The same in plan."""
        length = np.linalg.norm(level := self.direction * [1, 1, 0])
        return level / length if length > 1e-6 else np.array([1.0, 0, 0])

    @cached_property
    def seepage(self) -> Seepage:
        return self.new_seepage()

    def new_seepage(self) -> Seepage:
        terrain = self.terrain if self.geometry.source else None
        heights = (lambda points: terrain.sample(points)[0]) if terrain else None
        return Seepage(self.model, self.joints, heights)

    @cached_property
    def caveats(self) -> list[Caveat]:
        """What looks wrong in it, and would make its results mislead."""
        blocks, joints, found = self.model.blocks, self.joints, []
        if loose := int((~grounded(joints, blocks)).sum()):
            # Each run of an ensemble has its own count, and like caveats must read alike.
            anew = self.geometry.source and self.geometry.feels_terrain
            count = "some" if anew else f"{loose} of {blocks}"
            found.append(f"{count} blocks do not rest, face to face, on the ground")
        if not joints.on_surface.any():
            found.append("no block rests on a sliding surface")
        elif self.exit:
            found += filter(None, [self.exit.hold])
        elif np.linalg.norm(descent_on(ground_normals(joints, blocks)[1])) < LOCKED_BELOW:
            found.append(
                "the mass is kinematically locked: it cannot slide out in one piece. The fixed "
                "blocks leave it no way down, so it can fail only by breaking or toppling"
            )
        return caveats("warning", *found)

    def raster(self) -> Raster | None:
        """A grid for its maps, where no survey gives one."""
        return round_raster(self.terrain, self.geometry.origin) if self.terrain else None

    def materials(self, strengths: Strengths, slip_m: float = 0.0) -> tuple[Material, ...]:
        kinds = self.catalogue.kinds
        return tuple(strengths.material(k, self.scales.get(k.part, 1.0), slip_m) for k in kinds)

    def solver(self, strengths: Strengths, threads: int = 1) -> Solver:
        return Solver(replace(self.model, materials=self.materials(strengths)), threads)

    def locate_stations(self, stations: tuple[Station, ...]) -> tuple[Array, Array]:
        """As `locate`, for each."""
        found = [self.locate(station.position) for station in stations]
        return np.array([n for n, _ in found], int), np.reshape([at for _, at in found], (-1, 3))

    def locate(self, position: tuple[float, ...]) -> tuple[int, Array]:
        """The block that a point of the site is on (else their count), and its local place."""
        source, model = self.geometry.source, self.model
        point = np.append(position, np.inf)[:3] - self.geometry.origin
        if source and self.terrain:
            # A prism stands on a pole, and a block's top only approximates the terrain.
            point[2] = np.fmin(point[2], self.terrain.sample(point[None])[0][0])
            if shapely.distance(source.outline, shapely.Point(position[:2])) > 0.01:
                return model.blocks, np.nan_to_num(point, posinf=0.0)
            block, outside_m = self._nearest(point)
            under = plumb(model.atlas, point[None] + [0, 0, 0.01])[0][0]
            dug = (
                under >= 0
                and self.catalogue.kinds[model.ground_materials[under]].place != "terrain"
            )
            on_it = outside_m <= 0 or (dug and outside_m < model.size_m[block] / 2)
            return block if on_it else model.blocks, point
        (top_m,), (under,) = tops_of_blocks_m(model, np.array([[*point[:2], -np.inf]]))
        if under >= 0 and (len(position) == 2 or 0 <= point[2] - top_m < POLE_M):
            return int(under), np.append(point[:2], top_m if len(position) == 2 else point[2])
        point = np.nan_to_num(point, posinf=0.0)
        block, outside_m = self._nearest(point)
        beside = len(position) == 3 and outside_m < min(0.05 * model.size_m[block], 0.5)
        return block if beside else model.blocks, point

    def _nearest(self, point: Array) -> tuple[int, float]:
        """The block that a point is deepest in or least outside, and by how much outside."""
        model = self.model
        apart_m = np.linalg.norm(model.solids.centre_m - point, axis=1)
        count = min(NEAREST_BLOCKS, model.blocks)
        near = np.sort(np.argpartition(apart_m, count - 1)[:count]).tolist()
        outside_m = [
            (centred_planes(model, i) @ [*(point - model.solids.centre_m[i]), -1]).max()
            for i in near
        ]
        return near[int(np.argmin(outside_m))], min(outside_m)


def build_slope(geometry: Geometry, dug: Callable[[Geometry], UncutSlide] = dig_slide) -> Slope:
    """`dug` may remember the slides that it has dug."""
    scales: dict[str, float] = {}
    terrain: Heightfield | None
    if geometry.source:
        slide = dug(without_cut(geometry))
        terrain, source_m3, way = slide.terrain, slide.volume_m3, slide.exit
        cells, scales = cut_slide(geometry, slide, catalogue := deepcopy(slide.catalogue))
        fixed = fixed_ground(geometry, [cell.planes for cell in cells], LATER)
        facets = join([slide.ground, fixed])
    else:
        catalogue, source_m3, way = Catalogue(), None, None
        ground, origin = geometry.ground, geometry.origin
        terrain = with_earthworks(geometry.earthworks, ground.heights, origin) if ground else None
        cells, facets = place_blocks(geometry, terrain, catalogue)
    facets = with_ground_zones(geometry, facets, catalogue)
    cells, facets, zones = weather(geometry, terrain, cells, facets, catalogue)
    _, density_kg_m3, soaking_kg_m3 = np.array(geometry.layers)[zones].T
    places = np.array([kind.place for kind in catalogue.kinds])
    felt = facets if geometry.feels_terrain else facets.only(places[facets.materials] != "terrain")
    model = assemble(cells, felt, [ANY_MATERIAL] * len(places), density_kg_m3)
    solids = Solids(*map(filed, model.solids))
    shapes = model.shapes._replace(materials=filed(model.shapes.materials))
    model = replace(
        model, shapes=shapes, solids=solids, surface_materials=catalogue.surface_numbers
    )
    del cells
    hand_back(model.blocks)
    solver = Solver(model)
    if geometry.blocks:
        _refuse_overlaps(geometry, solver)
    joints = find_joints(solver)
    del solver
    if way and not geometry.feels_terrain:
        model, joints = on_bearings(model, joints, way, catalogue.number(Kind("flank")))
    joints = JointFaces(*map(filed, joints))
    hand_back(model.blocks)
    return Slope(
        geometry, terrain, facets, catalogue, model, joints, soaking_kg_m3, scales, source_m3, way
    )


def _refuse_overlaps(geometry: Geometry, solver: Solver) -> None:
    model, (depth_m, block, other) = solver.model, solver.deepest_overlap()
    above = plumb(model.atlas, model.solids.centre_m)[1]
    buried = [i for i in np.flatnonzero(above >= 0) if model.atlas.planes[above[i], 2] > 0]
    if depth_m <= OVERLAP_LIMIT * model.size_m[block] and not buried:
        return
    numbers = (np.flatnonzero(~geometry.blocks.fixed) + 1).tolist()
    key = f"block[{numbers[buried[0] if buried else block]}].vertices" if numbers else "block"
    if buried:
        raise SettingError(key, "it starts under the ground. Move it up")
    what = f"block[{numbers[other]}]" if numbers and other < model.blocks else "the ground"
    raise SettingError(key, f"it starts {depth_m:.3g} m inside {what}. Move it clear")

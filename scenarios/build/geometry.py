"""All that decides a model's blocks and ground, with its files read. It holds no strength."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import shapely

from dem.geometry.polygon import plane_through
from scenarios.arrays import Array
from scenarios.build.block_table import GivenBlocks
from scenarios.build.ground_zones import Patch, read_patches
from scenarios.build.outline import read_polygon
from scenarios.build.terrain import (
    Ground,
    flattest_reach,
    read_ground,
    read_surface,
    survey_file,
    terrain_crs,
)
from scenarios.errors import SettingError
from scenarios.fingerprint import Keyed, Memo
from scenarios.orientation import upward_normal
from scenarios.readers.settings import TerrainFile
from scenarios.schema.geometry import Earthwork, Stairs, planes_of
from scenarios.schema.rock import JointSet, JointSurvey, Plane
from scenarios.schema.scenario import Scenario

DEFAULT_BLOCKS, DEFAULT_RUNOUT_BLOCKS = 300, 2000
CELLS_ACROSS_SOURCE = 40
CELLS_ACROSS_SURFACE = 100
THICKNESS_SHARE = 0.15  # of its width: a slide's usual thickness, for a first guess of its volume


class SetShape(NamedTuple):
    name: str
    dip_deg: float
    dip_direction_deg: float
    scatter_deg: float
    spacing_m: tuple[float, float]


class Layer(NamedTuple):
    """A zone of weathering or, to an infinite depth, the fresh rock."""

    to_depth_m: float
    density_kg_m3: float
    soaking_kg_m3: float  # saturated density less dry


@dataclass(frozen=True)
class Source:
    """The rock inside an outline and above a sliding surface, and how to cut it."""

    outline: shapely.Polygon
    surface: tuple[Array, ...] | Stairs | Ground  # planes, stairs or a survey
    sets: tuple[SetShape, ...]
    strongest_set: int | None
    blocks: int
    finest: float  # the least scale of the true spacings
    cut: int = 0  # which of the seed's ways to lay the joints


@dataclass(frozen=True, eq=False)
class Geometry(Keyed):
    """Planes and heights are about `origin`; outlines and blocks are in the site's coordinates."""

    origin: Array
    ground: Ground | None
    source: Source | None
    blocks: GivenBlocks
    faults: tuple[Array, ...]
    layers: tuple[Layer, ...]
    ground_zones: tuple[Patch, ...]
    earthworks: tuple[Earthwork, ...]
    seed: int
    feels_terrain: bool
    notes: tuple[str, ...] = field(compare=False)

    @property
    def launch(self) -> tuple[Array, Array] | None:
        """The velocities and spins of the given blocks, if any has one."""
        moving = self.blocks.launch[~self.blocks.fixed]
        return (moving[:, :3], np.radians(moving[:, 3:])) if moving.any() else None


def resolve_geometry(
    scenario: Scenario, sets: tuple[JointSet, ...], memo: Memo, for_runout: bool
) -> Geometry:
    """A runout gets finer blocks, and ground as far as they could go."""
    (surface, outline), terrain, ground = scenario.surface_and_outline, scenario.terrain, None
    given = GivenBlocks.of(scenario.block)
    if outline and terrain:
        crs = None if isinstance(outline, tuple) else terrain_crs(terrain, memo)
        polygon = memo(read_polygon, "slide.outline", outline, crs)
        plan, cell_m = np.array(polygon.exterior.coords), polygon.area**0.5 / CELLS_ACROSS_SOURCE
        volume_m3 = THICKNESS_SHARE * polygon.area**1.5
    else:
        plan = given.corners_m[np.repeat(~given.fixed, np.diff(given.starts)), :2]
        cell_m = float(given.spans_m.max(axis=1).min() / 2)
        volume_m3 = float(given.spans_m[~given.fixed].prod(axis=1).sum())
    origin, source = np.append(np.round(plan.mean(axis=0)), 0.0), None
    if terrain:
        flattest = flattest_reach(volume_m3) if for_runout else None
        ground = read_ground(terrain, plan, origin, cell_m, flattest, memo)
    notes = ground.notes if ground else ()
    if outline and ground:
        shape: tuple[Array, ...] | Stairs | Ground
        if isinstance(surface, TerrainFile):
            _require_same_crs(surface, ground.crs, memo)
            cell_m = math.sqrt(polygon.area) / CELLS_ACROSS_SURFACE
            shape = memo(read_surface, survey_file(surface), plan, 0.0, origin, cell_m)
        else:
            planes = tuple(plane_of(plane, origin) for plane in planes_of(surface))
            shape = surface if isinstance(surface, Stairs) else planes
        asked = (for_runout and scenario.runout.blocks) or scenario.slide.blocks
        source = Source(
            polygon,
            shape,
            tuple(SetShape(*(getattr(one, key) for key in SetShape._fields)) for one in sets),
            min(range(len(sets)), key=lambda n: sets[n].persistence, default=None),
            asked or (DEFAULT_RUNOUT_BLOCKS if for_runout else DEFAULT_BLOCKS),
            finest=0.0 if asked else 1.0,
        )
        if not sets:
            notes += (
                "there are no joint sets, so only faults and the source's shape cut the slide",
            )
    return Geometry(
        origin,
        ground,
        source,
        given,
        tuple(plane_of(fault, origin) for fault in scenario.fault),
        rock_layers(scenario),
        read_patches(scenario, ground.crs if ground else None, memo),
        scenario.earthwork,
        scenario.seed,
        # A toe that runs into the ground ahead would crush, where a rigid one would prop the whole
        # slope on its tip. So only a runout feels the terrain outside the source.
        feels_terrain=for_runout or source is None,
        notes=notes,
    )


def plane_of(plane: Plane, origin: Array) -> Array:
    normal = upward_normal(plane.dip_deg, plane.dip_direction_deg)
    return plane_through(plane.point - origin, normal)


def surveyed_sets(survey: JointSurvey) -> tuple[tuple[JointSet, ...], tuple[str, ...], Array]:
    """The sets, the reader's notes, and the poles of all the measurements."""
    from scenarios.readers.joints import read_joint_survey

    found = read_joint_survey(survey)
    sets = tuple(
        JointSet(
            name=fisher.name,
            dip_deg=fisher.dip_deg,
            dip_direction_deg=fisher.dip_direction_deg,
            spacing_m=survey.spacing_m,
            persistence=survey.persistence,
            scatter_deg=min(math.degrees(fisher.fisher_k**-0.5), 30.0),
        )
        for fisher in found.sets
    )
    return sets, found.notes, found.poles


def rock_layers(scenario: Scenario) -> tuple[Layer, ...]:
    rock, layers = scenario.rock, []
    soaking = (rock.saturated_density_kg_m3 or rock.density_kg_m3) - rock.density_kg_m3
    for zone in scenario.zone:
        dry, wet = zone.density_kg_m3 or rock.density_kg_m3, zone.saturated_density_kg_m3
        layers.append(Layer(zone.to_depth_m, dry, wet - dry if wet else soaking))
    return *layers, Layer(math.inf, rock.density_kg_m3, soaking)


def _require_same_crs(surface: TerrainFile, crs: str | None, memo: Memo) -> None:
    from pyproj import CRS

    from scenarios.readers.terrain import read_frame

    own = memo(read_frame, survey_file(surface)).crs
    if own and crs and not CRS(own).equals(crs, ignore_axis_order=True):
        problem = f"it is in {CRS(own).name}, and the terrain in {CRS(crs).name}"
        mend = "Reproject it with gdalwarp or QGIS or, if its tag is wrong, set slide.surface.crs"
        raise SettingError("slide.surface.file", f"{problem}. {mend}")

"""Where the ground, the slide and the instruments are."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from scenarios.readers.settings import BenchedCut, OutlineFile, TerrainFile
from scenarios.schema.rock import Plane
from scenarios.schema.values import (
    Azimuth,
    Coordinate,
    Corners,
    FrictionAngle,
    NotNegative,
    Number,
    Plan,
    Point,
    Positive,
    Share,
    Vector,
)
from scenarios.section import Section

MAX_BLOCKS, MAX_GIVEN_BLOCKS = 2_000_000, 300_000
BlockCount = Annotated[int, Field(ge=1, le=MAX_BLOCKS, strict=True)]
Ring = Annotated[tuple[Plan, ...], Field(min_length=3, max_length=10_000)]


GroundName = Literal["soft_soil", "firm_soil", "talus", "road", "bedrock"]


def outline_kind(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "(corners)"
    return "(path)" if isinstance(value, str | Path) else "(file)"


Outline = Annotated[
    Annotated[Ring, Tag("(corners)")]
    | Annotated[Path, Tag("(path)")]
    | Annotated[OutlineFile, Tag("(file)")],
    Discriminator(outline_kind),
]


class Profile(Section):
    """A cross-section drawn out along the strike of the slope."""

    origin: Plan
    """Where distance 0 is, in the middle of the width."""
    azimuth_deg: Azimuth
    """The way in which distances grow."""
    points: tuple[Plan, ...] = Field(min_length=2, max_length=2000)
    """Distance and height, in order of distance."""
    width_m: Positive
    """Along the strike."""


class GroundValues(Section):
    """What moving rock meets. A value that is left out is that of the named `ground`."""

    ground: GroundName | None = None
    """Its kind. Default: what is under a zone; for a terrain, talus with the joints' friction."""
    friction_deg: FrictionAngle | None = None
    """Where no `ground` is named: that under the zone, or that of slipped `[joints]`."""
    restitution: Number | None = Field(default=None, ge=0.14, le=0.9)
    """The share of its speed with which a rock rebounds from a square impact."""
    rolling_resistance: Number | None = Field(default=None, ge=0, le=2)
    """The moment against rolling, over the normal force times the rock's radius."""
    modulus_mpa: Number | None = Field(default=None, ge=0.1)
    """From a plate load test. The lower it is, the deeper a rock scars the ground."""
    stems_per_ha: Number | None = Field(default=None, ge=0, le=20_000)
    """Of the forest on it. A named `ground` has none unless this is given."""
    stem_diameter_m: Number | None = Field(default=None, gt=0, le=3)
    """The trees' mean, at breast height. Default 0.3."""

    @model_validator(mode="after")
    def _forest_has_trees(self) -> Self:
        if self.stem_diameter_m and self.stems_per_ha is None:
            raise ValueError("stem_diameter_m needs stems_per_ha. Add it")
        return self


class GroundZone(GroundValues):
    """Ground with values of its own, such as a soft floor. Later zones lie over earlier ones."""

    name: str = ""
    """A label."""
    outline: Outline
    """Its corners in plan, or a GIS or CAD file, all of whose polygons count."""
    damping_ratio: Share | None = None
    """Of impacts on it, in place of `restitution`."""


class Earthwork(Section):
    """A berm or a ditch, whose middle third is level across."""

    name: str = ""
    """A label."""
    line: tuple[Plan, ...] = Field(min_length=2, max_length=1000)
    """Its centre line in plan."""
    height_m: Number = Field(ge=-100, le=100)
    """Above the terrain; below zero for a ditch."""
    width_m: Positive
    """At the level of the terrain."""


class Asset(Section):
    """A road, a building or a barrier, at which arriving rock is measured. It stops nothing."""

    name: str
    """A label."""
    line: tuple[Plan, ...] | None = Field(default=None, min_length=2, max_length=10_000)
    """Its line in plan."""
    outline: Ring | None = None
    """Its corners in plan, in place of a line."""


class Terrain(GroundValues, TerrainFile):
    """The ground before the slide: one of `file`, `cut` and `profile`."""

    cut: BenchedCut | None = None
    """A benched cut, in place of a file."""
    profile: Profile | None = None
    """A cross-section, in place of a file."""
    north: Literal["grid", "true"] | None = None
    """That of all azimuths. Default: the grid's y axis, if within 5 degrees of true north."""


class Stairs(Section):
    """A stepped surface that climbs from an outlet along two joint sets."""

    outlet: Point
    """A point on the level line where the surface comes out of the slope."""
    direction_deg: Azimuth
    """The way the mass slides out, square to that line."""
    tread: str
    """The name of the set that it slides on."""
    riser: str
    """The name of the steep set that it pulls away from."""
    depth_m: Positive | None = None
    """It steps up wherever it would lie deeper than this."""
    tread_length_m: Positive | None = None
    """It steps up after each tread this long, measured along the slope."""
    riser_height_m: Positive
    """The height of each step."""
    panel_width_m: Positive = 1e6
    """Treads that dip across the slope need a sideways step about this often. Default: none."""


def _surface_kind(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "(planes)"
    keys = value.keys() if isinstance(value, dict) else getattr(value, "model_fields_set", ())
    return (
        "(stairs)" if {"outlet", "tread"} & set(keys) else "(file)" if "file" in keys else "(plane)"
    )


Surface = Annotated[
    Annotated[Plane, Tag("(plane)")]
    | Annotated[tuple[Plane, ...], Field(min_length=1, max_length=50), Tag("(planes)")]
    | Annotated[Stairs, Tag("(stairs)")]
    | Annotated[TerrainFile, Tag("(file)")],
    Discriminator(_surface_kind),
]


def planes_of(surface: Surface | None) -> tuple[Plane, ...]:
    return (
        (surface,) if isinstance(surface, Plane) else surface if isinstance(surface, tuple) else ()
    )


class Alternative(Section):
    """Another sliding surface that the evidence allows."""

    name: str
    """By which `slide.alternative` picks it."""
    surface: Surface
    """As in `[slide]`."""
    outline: Outline | None = None
    """Default: that of `[slide]`."""


class Slide(Section):
    """The rock inside the outline, between the sliding surface and the terrain."""

    outline: Outline | None = None
    """Its corners in plan, or a file. It is extruded vertically."""
    surface: Surface | None = None
    """A plane, a list of planes (the mass is above them all), stairs, or `{ file = ... }`."""
    alternative: str | None = None
    """The name of an `[[alternative]]` to use in place of this outline and surface."""
    persistence: Share = 1.0
    """The joint persistence ratio (JPR) of the sliding surface."""
    viscosity_pa_s_m: Number = Field(default=0.0, ge=0, le=1e18)
    """Its creep viscosity. At 0 it slips by Coulomb's law alone."""
    fast_strength_gain: NotNegative = 0.25
    """The most that viscosity adds, as a share of the strength."""
    rate_effect: Number = Field(default=0.0, ge=0, le=1000)
    """At high rates, the share of its strength that it gains from slipping 2.72 times as fast.
    At 0 the gain is in proportion to the rate."""
    persistence_growth_per_m: Number = 0.0
    """What each metre of the surface's mean slip adds to its persistence. Below 0 it hardens."""
    blocks: BlockCount | None = None
    """About this many. Default: as many as make the safety factor converge."""


class Block(Section):
    """One block, as the convex hull of its vertices."""

    vertices: Corners
    """In any order."""
    fixed: bool = False
    """Fixed blocks are ground, and may overlap each other."""
    velocity_m_s: Vector = (0.0, 0.0, 0.0)
    """At the start of `runout` and `shake`."""
    spin_deg_s: Vector = (0.0, 0.0, 0.0)
    """The same, about east, north and up."""


class Station(Section):
    """A monitored point. It moves with the block that it is on."""

    name: str = Field(min_length=1)
    """As in the monitoring table."""
    position: tuple[Coordinate, ...] = Field(min_length=2, max_length=3)
    """East, north and height. Without a height it stands on the terrain."""
    fit: bool = True
    """If false, its readings are shown as a check and not used by the back-analysis."""

"""A whole scenario, and the settings of its stages."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, model_validator

from scenarios.schema.design import Screen, Support, Targets
from scenarios.schema.geometry import (
    MAX_GIVEN_BLOCKS,
    Alternative,
    Asset,
    Block,
    BlockCount,
    Earthwork,
    GroundZone,
    Outline,
    Slide,
    Station,
    Surface,
    Terrain,
)
from scenarios.schema.loads import (
    Anchor,
    Blast,
    Blasting,
    Calendar,
    Excavation,
    Monitoring,
    Surcharge,
    Water,
)
from scenarios.schema.project import Project
from scenarios.schema.rock import Bridges, Fault, Joints, JointSet, JointSurvey, Rock, Zone
from scenarios.schema.rockfall import Fence, Protection, Seeder
from scenarios.schema.sweep import Sweep
from scenarios.schema.values import NotNegative, Number, Share
from scenarios.section import Section


class Safety(Section):
    """The safety factor."""

    seismic_coefficient: Number = Field(default=0.0, ge=0, le=2)
    """A horizontal force of this times the weight, out of the slope, for `fos_seismic`."""
    shortcuts: bool = True
    """Stride, bisect and cut a sweep's trials short. Off, strengths fall 0.4% at a time."""


class Creep(Section):
    """Movement on the calendar."""

    refinement: Number = Field(default=1.0, ge=0.1, le=100)
    """Multiplies the derived number of steps in a day, to show that it is enough."""
    shortcuts: bool = True
    """Leap over days and blasts that can leave no slip, and take long steps where that is safe."""


class Shake(Section):
    """The `shake` command: real seconds, with the whole joint law, under the first blast if any."""

    duration_s: Number | None = Field(default=None, gt=0, le=600)
    """Default: the shaking and a quarter of a second more."""
    samples: int = Field(default=1000, ge=1, le=100_000)
    """The rows of its table. No step is longer than the time between two."""


class Inversion(Section):
    """What the back-analysis does not know. Readings that insist can go beyond a factor."""

    viscosity_factor: Number = Field(default=10.0, ge=1, le=100)
    """The viscosity is within this factor of the scenario's, either way."""
    gain_factor: Number = Field(default=2.0, ge=1, le=10)
    """The same for the head."""
    drainage_factor: Number = Field(default=3.0, ge=1, le=10)
    """The same for the drainage time."""
    blast_factor: Number = Field(default=2.0, ge=1, le=10)
    """The same for how hard blasts shake the slope."""
    fast_strength_factor: Number = Field(default=8.0, ge=1, le=100)
    """`slide.fast_strength_gain` may be this many times less, or more by its cube root."""
    growth_per_m: NotNegative | None = None
    """Weakening adds up to this to `slide.persistence_growth_per_m`, or as likely nothing.
    Default: the surface may weaken or harden by any amount that the readings show."""
    station_scatter: Number = Field(default=0.2, ge=0, le=1)
    """The share by which a station may move more or less than its block, one standard deviation."""
    strength_factor: Number = Field(default=2.0, ge=1, le=10)
    """For the wider range of the JPR: the bridges' cohesion is within this factor either way."""
    depth_factor: Number = Field(default=1.4, ge=1, le=3)
    """The same for the depth of the sliding surface."""
    runs: int = Field(default=24, ge=8, le=2000)
    """The effort of the fit: it weighs 30 to 66 times this many simulated slopes."""


class Outlook(Section):
    """What a back-analysis expects of the days after the last reading."""

    days: int = Field(default=30, ge=1, le=730)
    """How far it looks ahead."""


class WhatIf(Section):
    """An event or a remedy, tried on the slope as the back-analysis has found it."""

    name: str
    """A label."""
    days: int = Field(default=30, ge=1, le=3650)
    """How long to follow the slope, from the last reading and under the calendar's mean rain."""
    storm_mm: NotNegative = 0.0
    """Rain on top of that."""
    storm_days: int = Field(default=1, ge=1, le=3650)
    """Over which it falls, from the first day."""
    head_factor: NotNegative = 1.0
    """Multiplies the head: 0.5 for drains that halve it."""
    blast: tuple[Blast, ...] = ()
    """Fired when the storm ends."""
    anchor: tuple[Anchor, ...] = ()
    """In place from the first day."""
    surcharge: tuple[Surcharge, ...] = ()
    """The same."""
    excavation: tuple[Excavation, ...] = ()
    """The same."""


class Runout(Section):
    """If it fails: cohesion, tension and viscosity go, and friction stays."""

    max_duration_s: Number | None = Field(default=None, gt=0, le=3600)
    """It stops sooner if all is at rest. Default: 60, or more on high terrain."""
    mobility: bool = True
    """Large masses have less friction, and a drag. Off, the runout is short for a large slide."""
    blocks: BlockCount | None = None
    """About this many. Default: `slide.blocks`, or true spacings up to 2000 blocks."""
    damping_ratio: Share | None = None
    """Of the contacts' dashpots, also on a terrain with no named `ground`. Default 0.3."""
    viscous_damping_per_s: NotNegative = 0.0
    """A drag F = -eta v on each block, with eta this times its mass. At 0, rock falls at g."""
    stiffening: Number = Field(default=1.0, ge=0.1, le=10_000)
    """Multiplies the joints' capped stiffness, to show that it is enough. Time goes as its root."""
    shortcuts: bool = True
    """Search every sixth step, and only pairs that could have changed. Off, it is far slower."""
    members: int = Field(default=21, ge=3, le=1000)
    """Runs in the ensemble of `hazard` and of a back-analysis."""
    friction_range_deg: Number = Field(default=4.0, ge=0, le=20)
    """In that ensemble, the terrain's friction is within this of its value."""


class Controls(Section):
    """The labels and the settings of the analyses: all that is not a description of the slope."""

    name: str = ""
    """The title of its results. Default: the file's name."""
    remark: str = ""
    """A caveat that is shown with every result."""
    seed: int = Field(default=0, ge=0, strict=True)
    """Of every random choice."""
    project: Project | None = None
    safety: Safety = Safety()
    creep: Creep = Creep()
    shake: Shake = Shake()
    sweep: Sweep = Sweep()
    inversion: Inversion = Inversion()
    outlook: Outlook = Outlook()
    runout: Runout = Runout()
    target: Targets = Targets()
    screen: Screen = Screen()
    support: Support = Support()
    what_if: tuple[WhatIf, ...] = Field(default=(), max_length=100)
    published: dict[str, Number] = Field(default_factory=dict)
    """Others' values of the five answers, by their JSON keys, to show beside ours."""


class Scenario(Controls):
    """x is east, y north and z up, in metres. Paths are relative to the scenario file."""

    source: Path = Field(default=Path("scenario.toml"), exclude=True)
    rock: Rock
    joints: Joints
    bridges: Bridges | None = None
    zone: tuple[Zone, ...] = ()
    terrain: Terrain | None = None
    ground_zone: tuple[GroundZone, ...] = Field(default=(), max_length=100)
    earthwork: tuple[Earthwork, ...] = Field(default=(), max_length=100)
    fence: tuple[Fence, ...] = Field(default=(), max_length=50)
    protection: tuple[Protection, ...] = Field(default=(), max_length=20)
    seeder: tuple[Seeder, ...] = Field(default=(), max_length=200)
    asset: tuple[Asset, ...] = Field(default=(), max_length=200)
    joint_set: tuple[JointSet, ...] = Field(default=(), max_length=12)
    joint_survey: JointSurvey | None = None
    fault: tuple[Fault, ...] = Field(default=(), max_length=100)
    slide: Slide = Slide()
    alternative: tuple[Alternative, ...] = ()
    block: tuple[Block, ...] = Field(default=(), max_length=MAX_GIVEN_BLOCKS)
    station: tuple[Station, ...] = Field(default=(), max_length=1000)
    monitoring: Monitoring = Monitoring()
    calendar: Calendar = Calendar()
    water: Water | None = None
    blast: tuple[Blast, ...] = ()
    blasting: Blasting = Blasting()
    excavation: tuple[Excavation, ...] = ()
    surcharge: tuple[Surcharge, ...] = ()
    anchor: tuple[Anchor, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _single_rocks_need_no_joints(cls, tables: Any) -> Any:
        if "seeder" in tables and not {"slide", "block", "joint_set", "joint_survey"} & set(tables):
            return {"joints": {"friction_deg": 35}} | tables  # as talus has
        return tables

    def protected(self, protection: Protection) -> "Scenario":
        keys = "earthwork", "ground_zone", "fence"
        return self.changed({key: getattr(self, key) + getattr(protection, key) for key in keys})

    @property
    def surface_and_outline(self) -> tuple[Surface | None, Outline | None]:
        """Those of `[slide]`, or of the alternative that it names."""
        for other in self.alternative:
            if other.name == self.slide.alternative:
                return other.surface, other.outline or self.slide.outline
        return self.slide.surface, self.slide.outline

    def changed(self, changes: Mapping[str, object]) -> "Scenario":
        """A copy with new values at `table.key` or `key`, which the caller knows to be valid."""
        scenario = self
        for dotted, value in changes.items():
            table, _, key = dotted.partition(".")
            new = getattr(scenario, table).model_copy(update={key: value}) if key else value
            scenario = scenario.model_copy(update={table: new})
        return scenario

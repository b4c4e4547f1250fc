"""What acts on the slope, and when."""

import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from scenarios.readers.layout import TableLayout
from scenarios.schema.geometry import Ring
from scenarios.schema.values import Azimuth, Coordinate, NotNegative, Number, Point, Positive, Share
from scenarios.section import Section


class Monitoring(TableLayout):
    """The table of readings."""

    file: Path | None = None
    """CSV, a workbook, a TOA5 file, or GNSS positions as `.tenv3` or `.pos`."""
    noise_mm: Positive | None = None
    """The standard error of one reading. Default 2. A record of 8 or more shows its own."""


class Calendar(Section):
    """The dates to simulate. Default: the span of the monitoring record."""

    start: datetime.date | None = None
    """Displacements count from here."""
    end: datetime.date | None = None
    """The last date."""


class Water(Section):
    """Water in the joints. The head comes from one of `rain`, `piezometer` and `head_m`."""

    rain: Path | None = None
    """A rain record. Default: the monitoring table's `rain_mm`, if `[water]` is there at all."""
    gain_m_per_mm: NotNegative = 0.03
    """The head that each millimetre of rain adds."""
    drainage_days: Number = Field(default=30.0, ge=0.1, le=3650)
    """The time in which the head falls to 37% of itself without rain."""
    soil_mm: Number | None = Field(default=None, ge=0, le=2000)
    """The rain that dry soil takes up before any reaches the joints. Default 0."""
    evaporation_mm_day: Number | None = Field(default=None, ge=0, le=20)
    """From that soil when it is full, as a mean of the year. It swings by 80%. Default 2."""
    evaporation_peak_day: Number | None = Field(default=None, ge=0, le=366)
    """The day of the year on which it is greatest. Default 196, the middle of July."""
    delay_days: Number | None = Field(default=None, ge=0, le=365)
    """The mean time that rain takes from the soil to the joints. Default 0."""
    piezometer: Path | None = None
    """A record of the head."""
    piezometer_datum_m: Number = 0.0
    """Its reading when the water is just at the sliding surface."""
    piezometer_gain: NotNegative = 1.0
    """The head over the whole surface for each metre that it reads above that."""
    head_m: NotNegative | None = None
    """A constant head over the sliding surface."""
    level_m: Coordinate | None = None
    """The height of a reservoir or a level water table. Rock below it is buoyant."""
    level: Path | None = None
    """A record of that height."""
    level_lag_days: Number | None = Field(default=None, ge=0, le=3650)
    """The time in which the water in the joints makes up 63% of a change in it. Default 0."""
    table: tuple[Point, ...] | None = Field(default=None, min_length=3, max_length=100_000)
    """Points of a sloping water table. It is carried on beyond them, over the whole slide."""
    layout: TableLayout = Field(default_factory=TableLayout)
    """How these records are laid out."""


class Wave(Section):
    """The shape of a blast's wave at the slope."""

    frequency_hz: Positive | None = None
    """Default 20."""
    cycles: Number | None = Field(default=None, ge=0.5, le=1000)
    """Default 10."""
    azimuth_deg: Azimuth | None = None
    """The line along which the ground moves. Default: that of sliding, the worst."""
    plunge_deg: Number | None = Field(default=None, ge=-90, le=90)
    """Below the horizontal. Default 0."""


class Blast(Wave):
    """One blast, from a peak velocity, a charge and its place, or a recording."""

    date: datetime.date | None = None
    """Needed by the commands that follow the calendar."""
    ppv_mm_s: NotNegative | None = None
    """The peak ground velocity at the slide."""
    charge_per_delay_kg: Positive | None = None
    """With `position` or `distance_m`, gives the peak velocity by the law of `[blasting]`."""
    position: tuple[Coordinate, ...] | None = Field(default=None, min_length=2, max_length=3)
    """Of the charge. Nearer blocks then shake harder."""
    distance_m: Positive | None = None
    """From the charge to the slide, if its position is not known."""
    accelerogram: Path | None = None
    """A table of `time_s` with `east_m_s2`, `north_m_s2` and `up_m_s2`, or `along_m_s2`; or a
    PEER `.AT2` file."""

    @property
    def is_placed(self) -> bool:
        return self.position is not None or self.distance_m is not None


class Blasting(Wave):
    """What all blasts share. Peak velocity = constant x (distance / charge ^ root) ^ -decay."""

    log: Path | None = None
    """A table of blasts, which join the typed ones."""
    layout: TableLayout = Field(default_factory=TableLayout)
    """How the log is laid out."""
    scaling: Literal["square_root", "cube_root"] = "square_root"
    """Of the charge per delay."""
    site_constant_mm_s: Positive | None = None
    """Default: fitted to the measured velocities; without any, 1140 for the square root."""
    decay: Positive | None = None
    """Default: fitted to three or more measured velocities; else 1.6."""
    amplification: Number = Field(default=1.0, gt=0, le=100)
    """Multiplies the shaking of every blast, for a slope that feels more or less of it."""
    damping_ratio: Share = 0.1
    """Of the contacts' dashpots while the ground shakes."""
    viscous_damping_per_s: NotNegative = 0.0
    """A drag F = -eta v on each block while the ground shakes, with eta this times its mass."""


class Excavation(Section):
    """Digs away the blocks whose centres are inside an outline and above a level."""

    date: datetime.date | None = None
    """Default: before the calendar."""
    outline: Ring
    """Its corners in plan."""
    floor_m: Coordinate | None = None
    """The level dug to. Default: all the way down."""


class Surcharge(Section):
    """An even weight on the ground inside an outline."""

    date: datetime.date | None = None
    """Default: before the calendar."""
    outline: Ring
    """Its corners in plan."""
    pressure_kpa: Positive
    """Per area in plan."""


class Anchor(Section):
    """An anchor or a bolt: a constant force along its hole, on the rock at its head."""

    date: datetime.date | None = None
    """Default: before the calendar."""
    position: Point
    """Of its head, on the surveyed face."""
    azimuth_deg: Azimuth
    """The way it pulls."""
    plunge_deg: Number = Field(ge=-90, le=90)
    """Below the horizontal."""
    force_kn: Positive
    """Its working load."""
    length_m: Positive | None = None
    """Of its hole. Default: it is taken to hold, however deep the slide."""
    bond_length_m: Positive | None = None
    """The grouted end of the hole. Only the share of it that lies beyond the slide holds.
    Default 3."""

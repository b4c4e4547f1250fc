"""The results of single runs of the engine."""

import math
from collections.abc import Iterator
from typing import Literal

from scenarios.results import Data, Estimate, Range, Result

Outcome = Literal["stable", "creeping", "collapsed"]
PARTS_PRINTED = 8


class EnergyBalance(Data):
    work_j: float
    kinetic_j: float
    elastic_j: float
    contact_loss_j: float
    damping_loss_j: float
    imbalance: float


class RunResult(Result):
    """Of a run that has passed the gate."""

    energy: EnergyBalance
    max_overlap_m: float

    def lines(self) -> Iterator[str]:
        overlap = f"largest overlap {float(f'{1e3 * self.max_overlap_m:.2g}'):g} mm"
        yield f"Energy imbalance {self.energy.imbalance:+.1%}; {overlap}"


class Rockfalls(RunResult):
    rockfall_blocks: list[int]

    def lines(self) -> Iterator[str]:
        if self.rockfall_blocks:
            yield f"Rockfalls: {len(self.rockfall_blocks)} blocks"
        yield from super().lines()


class StationPlace(Data):
    position: tuple[float, float, float]
    on_slide: bool


class LoosePart(Data):
    volume_m3: float
    position: tuple[float, float, float]  # of its centre
    fos: float
    blocks: list[int]


class FosResult(Rockfalls):
    fos: float
    bracket: tuple[float, float | None]
    criterion: str
    head_m: float
    level_m: float | None
    mechanism: Literal["sliding", "toppling"] | None
    moving_blocks: int
    toppling_blocks: int
    moving_volume_m3: float
    fos_limit_equilibrium: float | None
    fos_dry: float | None = None
    fos_seismic: float | None = None
    fos_before_changes: float | None = None
    fos_janbu: float | None = None
    fos_restrained: float | None = None
    loose_parts: list[LoosePart] = []  # noqa: RUF012
    loose_volume_m3: float | None = None
    # Of one cut.
    blocks: int | None = None
    cut_matters: bool | None = None  # whether the joints inside the mass take part
    at_true_spacing: bool | None = None  # the sets that bear on the mechanism
    slabs_too_thick: bool | None = None
    # Over all cuts.
    fos_range: Range | None = None
    converged: bool | None = None
    cuts: int | None = None
    stations: dict[str, StationPlace] | None = None
    picture: str = ""

    def figure(self, factor: float) -> str:
        """With the digits that the range supports. It is never rounded up to a tenth, or to 1."""
        spread = self.fos_range.high - self.fos_range.low if self.fos_range else 0.0
        digits = 1 if spread > 0.1 and round(factor, 1) <= factor else 2
        shown = round(factor, digits)
        return f"{shown if factor >= 1 or shown < 1 else 1 - 10**-digits:.{digits}f}"

    def headline(self) -> str:
        low, high = self.bracket
        if high is None:
            return f"Safety factor above {low:g}: nothing fails however weak the joints"
        if self.fos == 0:
            return "Safety factor 0: it fails however strong the joints"
        if self.fos_range and (self.cuts or 0) > 1:
            low, high = math.floor(100 * self.fos_range.low), math.ceil(100 * self.fos_range.high)
            over = f"from {low / 100:.2f} to {high / 100:.2f} over {self.cuts} cuts of the joints"
            return f"Safety factor {self.figure(self.fos)} ({over})"
        return f"Safety factor {self.figure(self.fos)}"

    def lines(self) -> Iterator[str]:
        yield self.headline()
        if self.converged is not None and (self.blocks or 0) > 1:
            yield f"{'Converged' if self.converged else 'Not converged'}, at {self.blocks:,} blocks"
        if self.fos_dry is not None:
            yield f"That is with {self.head_m:.2f} m of head; dry it is {self.figure(self.fos_dry)}"
        if self.level_m is not None:
            yield f"The worst water level is {self.level_m:.2f} m"
        others = {
            "Before the dated changes to the slope it was": self.fos_before_changes,
            "With the seismic coefficient:": self.fos_seismic,
            "If the rock at its flanks and toe held as well as it could:": self.fos_restrained,
        }
        yield from (f"{text} {self.figure(f)}" for text, f in others.items() if f is not None)
        if (bishop := self.fos_limit_equilibrium) is not None:
            janbu = "" if self.fos_janbu is None else f" (Bishop), {self.fos_janbu:.2f} (Janbu)"
            found = f"{bishop:.2f}{janbu}" if bishop < 50 else "nothing drives it"
            yield f"By limit equilibrium, for sliding alone: {found}"
        if self.mechanism:
            moving = f"{self.moving_blocks} blocks move and {self.toppling_blocks} of them topple"
            yield f"Mechanism: {self.mechanism}, of {self.moving_volume_m3:,.0f} m3; {moving}"
        if self.loose_parts:
            yield f"Before the whole, {self.loose_volume_m3:,.0f} m3 comes loose:"
        for part in self.loose_parts[:PARTS_PRINTED]:
            place = ", ".join(f"{at_m:.1f}" for at_m in part.position)
            yield f"  {part.volume_m3:,.1f} m3 at {place}, with a factor of {part.fos:.2f}"
        if (more := len(self.loose_parts) - PARTS_PRINTED) > 0:
            yield f"  and {more} smaller parts, which are in fos.json"
        yield f"Failure means that {self.criterion}"
        yield from super().lines()


class MovementResult(RunResult):
    displacement_mm: dict[str, float | None]
    history: str = ""

    def lines(self) -> Iterator[str]:
        for name, moved_mm in self.displacement_mm.items():
            yield f"  {name}: {'its block has gone' if moved_mm is None else f'{moved_mm:.1f} mm'}"
        yield from super().lines()


class ShakeResult(MovementResult):
    step_s: float


class CreepResult(MovementResult, Rockfalls):
    outcome: Outcome
    last_date: str
    surface_slip_mm: float
    inner_slip_mm: float
    blast_slip_mm: float
    steps_per_day: int

    def lines(self) -> Iterator[str]:
        when = f"{'after' if self.outcome == 'collapsed' else 'up to'} {self.last_date}"
        slipped = f"the surface had slipped {self.surface_slip_mm:.1f} mm"
        yield f"{self.outcome.capitalize()} {when}; {slipped}"
        yield from super().lines()


class Extent(Data):
    distance_m: float
    farthest_m: float
    width_m: float
    front_elevation_m: float


class Progress(Extent):
    time_s: float
    reach_angle_deg: float


class Impact(Data):
    """What arrives at an asset."""

    name: str
    arrival_s: float | None
    volume_m3: float
    energy_kj: float
    speed_m_s: float
    height_m: float


class Lowered(Data):
    """What was needed to set a mass moving."""

    friction_share: float  # of the sliding surface's friction coefficient, which is left


class EmpiricalReach(Data):
    """Of real events of this volume."""

    kind: Literal["falls", "slides"]
    angle_deg: Estimate
    farthest_m: Estimate  # from the toe, on this ground

    def line(self) -> str:
        return f"Real {self.kind} of this volume would reach {self.farthest_m:,.0f} m"


class MassMobility(Data):
    share: float  # of the ground's friction, that Voellmy's law replaces
    friction: float
    drag_s2_m2: float


class RunoutResult(RunResult, Extent):
    reach_angle_deg: float
    empirical_reach_angle_deg: float
    centre_of_mass_travel_m: float
    azimuth_deg: float
    progress: list[Progress]
    assets: list[Impact]
    rolling_share: float
    crs: str | None
    at_rest: bool
    duration_s: float
    blocks: int
    blocks_lost: int
    blocks_left_map: int
    volume_left_map_m3: float
    reach_is_lower_bound: bool
    step_s: float
    stepping_s: float
    front_position: tuple[float, float] | None = None  # in plan, at `distance_m`
    water_friction_share: float | None = None  # of the same, which the water leaves
    release: Lowered | None = None
    mobility: MassMobility | None = None
    share_left_in_source: float | None = None
    empirical: list[EmpiricalReach] = []  # noqa: RUF012
    stations: dict[str, StationPlace] | None = None

    def lines(self) -> Iterator[str]:
        least = "at least " * self.reach_is_lower_bound
        reach = f"{least}{self.distance_m:.1f} m from the toe"
        farthest = f"the farthest block {least}{self.farthest_m:.1f} m"
        yield f"If it fails, the leading 5% reaches {reach} and {farthest}"
        if (share := self.water_friction_share or 1) < 0.995:
            yield f"Its water takes {1 - share:.0%} of the sliding surface's friction"
        if self.release:
            lowered = f"{1 - self.release.friction_share:.0%}"
            yield f"Friction would hold it, so the surface's is lowered by {lowered} to let it go"
        if self.mobility and self.mobility.share >= 0.05:
            yield f"For its size, it moves {self.mobility.share:.0%} like a rock avalanche"
        for hit in self.assets:
            arrives = f"{hit.volume_m3:,.1f} m3 arrives, with up to {hit.energy_kj:,.0f} kJ a block"
            yield f"  {hit.name}: {'not reached in this run' if hit.arrival_s is None else arrives}"
        yield from (one.line() for one in self.empirical)
        front = f"its front at a height of {self.front_elevation_m:z.1f} m"
        yield f"The deposit is {self.width_m:.1f} m wide, with {front}"
        yield f"The centre of mass travels {self.centre_of_mass_travel_m:.2f} m"
        yield f"{'At rest' if self.at_rest else 'Still moving'} after {self.duration_s:g} s"
        lost = f"{self.blocks_lost} went through the ground"
        yield f"Of {self.blocks:,} blocks, {self.blocks_left_map} left the map and {lost}"
        yield from super().lines()


class Exposure(Impact):
    """The worst that arrives at an asset in any run of an ensemble."""

    probability: float | None
    bounds: tuple[float, float] | None = None

"""The results of many runouts, and of many single rocks."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import model_validator

from scenarios.results import Data, Estimate, Result
from scenarios.results.runs import EmpiricalReach, Exposure, Extent, Impact


class AssetHazard(Data):
    """What arrives at an asset. It has no estimates if only the worst was stored."""

    name: str
    probability: float | None
    bounds: tuple[float, float] | None = None
    volume_m3: Estimate | None = None
    energy_kj: Estimate | None = None
    speed_m_s: Estimate | None = None
    height_m: Estimate | None = None
    volume_change_m3: Estimate | None = None  # that a protection makes, run by run
    worst: Impact

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        if not isinstance(stored, dict) or "worst" in stored:
            return stored
        return {key: stored.get(key) for key in ("name", "probability", "bounds")} | {
            "worst": stored
        }

    @property
    def exposure(self) -> Exposure:
        return Exposure(**dict(self.worst), probability=self.probability, bounds=self.bounds)

    def chance(self, form: str) -> str:
        shares = self.bounds or [self.probability or 0.0]
        return " to ".join(dict.fromkeys(f"{share:{form}}" for share in shares))

    def lines(self, of: str) -> Iterator[str]:
        if not max(self.bounds or [self.probability or 0]):
            yield f"  {self.name}: reached by none of the {of}"
        else:
            small = of == "rocks" and (self.probability or 0) < 0.1
            yield f"  {self.name}: reached by {self.chance('.2%' if small else '.0%')} of the {of}"
        if self.worst.arrival_s is not None and self.volume_m3:
            form, fine = (
                ",.0f" if most >= 100 else ".3g"
                for most in (self.worst.volume_m3, self.worst.energy_kj)
            )
            sizes = f"{self.volume_m3:{form}} m3, {self.energy_kj:{fine}} kJ"
            yield f"    {sizes}, {self.height_m:.1f} m above the ground"
        if self.volume_change_m3:
            yield f"    Run by run, that changes the volume by {self.volume_change_m3:+,.0f} m3"


class FenceCount(Data):
    """Rocks, by the worst that each did to it."""

    name: str
    held: int
    broke_through: int
    jumped_over: int

    def line(self) -> str:
        passed = f"{self.broke_through:,} break through and {self.jumped_over:,} jump over"
        return f"  {self.name}: holds {self.held:,} rocks; {passed}"


class Protected(Data):
    """The same runs or rocks, with a `[[protection]]` in place."""

    name: str
    distance_m: Estimate
    assets: list[AssetHazard]
    fences: list[FenceCount] = []  # noqa: RUF012
    reach_is_lower_bound: bool = False


def _protected_lines(protections: Sequence[Protected], what: str, of: str) -> Iterator[str]:
    for one in protections:
        least = "at least " * one.reach_is_lower_bound
        yield f"With {one.name}, {what} {least}{one.distance_m:.0f} m"
        yield from (fence.line() for fence in one.fences)
        yield from (line for asset in one.assets for line in asset.lines(of))


class Member(Extent):
    reach_is_lower_bound: bool


class HazardResult(Result):
    """Everything in it is given that the slope fails."""

    members: int  # that are on the map
    unknown: int = 0  # more, which failed
    crs: str | None
    assets: list[AssetHazard]
    distance_m: Estimate | None = None
    farthest_m: Estimate | None = None
    width_m: Estimate | None = None
    reach_is_lower_bound: bool = False
    runs: list[Member] = []  # noqa: RUF012
    empirical: list[EmpiricalReach] = []  # noqa: RUF012
    protections: list[Protected] = []  # noqa: RUF012
    picture: str = ""

    def lines(self) -> Iterator[str]:
        if not self.farthest_m:
            return
        least = "at least " * self.reach_is_lower_bound
        reach = f"{least}{self.farthest_m.high:,.0f} m"
        yield f"If it fails, rock could reach {reach} from the toe. The map marks that ground"
        yield f"Over {self.members} runs, as the median and the 90% range:"
        yield f"  The farthest block reaches {least}{self.farthest_m:,.0f} m"
        yield f"  The leading 5% reaches {least}{self.distance_m:,.0f} m"
        yield f"  The deposit is {self.width_m:,.0f} m wide"
        yield from (line for asset in self.assets for line in asset.lines("runs"))
        yield from _protected_lines(self.protections, "the leading 5% reaches", "runs")
        yield from (one.line() for one in self.empirical)


class SeederReach(Data):
    name: str
    rocks: int
    distance_m: Estimate


class RockfallResult(Result):
    rocks: int
    distance_m: Estimate  # in plan, from where each started
    farthest_m: float
    reach_is_lower_bound: bool
    rocks_left_map: int
    rocks_not_fallen: int
    seeders: list[SeederReach]
    assets: list[AssetHazard]
    fences: list[FenceCount]
    protections: list[Protected] = []  # noqa: RUF012
    crs: str | None
    picture: str = ""

    def lines(self) -> Iterator[str]:
        least = "at least " * self.reach_is_lower_bound
        yield f"{self.rocks:,} rocks. Figures are the median and the 90% range"
        yield f"They stop {self.distance_m:,.1f} m from where they start"
        yield f"The farthest goes {least}{self.farthest_m:,.1f} m"
        if len(self.seeders) > 1:
            yield from (f"  From {one.name}: {one.distance_m:,.1f} m" for one in self.seeders)
        yield from (fence.line() for fence in self.fences)
        yield from (line for asset in self.assets for line in asset.lines("rocks"))
        yield from _protected_lines(self.protections, "they stop after", "rocks")

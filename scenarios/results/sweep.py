"""What a sweep has found."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from pydantic import Field, JsonValue

from scenarios.results import Data, Result
from scenarios.results.runs import Outcome

MOST_CASES = 60  # in a terminal; the table has them all


class SweepRow(Data):
    scenario: str = ""
    values: dict[str, JsonValue] = Field(default_factory=dict)  # by dotted key
    persistence: float
    fos: float | None
    outcome: Outcome | Literal["failed"] | None
    last_date: str | None = None  # on which it stood
    fos_seismic: float | None = None
    surface_slip_mm: float | None = None
    inner_slip_mm: float | None = None
    displacement_mm: dict[str, float | None] = Field(default_factory=dict)
    distance_m: float | None = None
    farthest_m: float | None = None
    width_m: float | None = None
    reach_is_lower_bound: bool = False
    blocks_lost: int = 0
    cause: str | None = None
    warnings: tuple[str, ...] = ()
    files: dict[str, str] = Field(default_factory=dict)

    def measured(self, measure: str) -> float | None:
        """The slip of a slope that collapsed is only what it had when its history stopped."""
        cut_short = measure == "surface_slip_mm" and self.outcome in ("collapsed", "failed")
        return None if cut_short else getattr(self, measure)

    def __str__(self) -> str:
        if self.cause:
            return f"failed: {self.cause}"
        parts: list[str | None] = [self.outcome]
        if self.outcome == "creeping" and self.surface_slip_mm is not None:
            parts.append(f"{self.surface_slip_mm:.0f} mm")
        if self.fos_seismic is not None:
            parts.append(f"seismic factor {self.fos_seismic:.3f}")
        if self.distance_m is not None:
            least = "at least " * self.reach_is_lower_bound
            parts.append(f"runout if it fails {least}{self.distance_m:.1f} m")
        return ", ".join(filter(None, parts)) + " (see the warning)" * bool(self.warnings)


class FailureChance(Data):
    scenario: str
    at: dict[str, JsonValue]
    criterion: str
    samples: int
    failures: int
    unknown: int
    probability: float | None
    bounds: tuple[float, float]
    low: float
    high: float

    def __str__(self) -> str:
        at = ", ".join(f"{key} = {_brief(value)}" for key, value in self.at.items())
        least, most, low, high = (f"{100 * s:.3g}%" for s in (*self.bounds, self.low, self.high))
        unknown = f" to {most}, as {self.unknown} runs failed" * bool(self.unknown)
        return (
            f"{at}: " * bool(at) + f"P({self.criterion}) = {least}{unknown} "
            f"(90% interval {low} to {high}, from {self.samples} samples)"
        )


class Sensitivity(Data):
    scenario: str
    key: str
    measure: str
    shown: bool
    largest_change: float | None = None  # along a list or a grid
    rank_correlation: float | None = None  # over samples


class SweepResult(Result):
    runs: int
    reused: int
    failed: int
    cases: list[SweepRow]
    probability_of_failure: list[FailureChance] = Field(default_factory=list)
    sensitivity: list[Sensitivity] = Field(default_factory=list)
    calendar_end: str | None = None  # of a sweep that a later back-analysis has kept
    slope_digest: str = ""  # by which it knows that it may
    table: str = ""
    picture: str = ""

    @property
    def several(self) -> bool:
        return len({case.scenario for case in self.cases}) > 1

    def lines(self) -> Iterator[str]:
        cases, several = self.cases, self.several
        keys = list(dict.fromkeys(key for case in cases for key in case.values))
        if len(cases) <= MOST_CASES:
            rows = [[*["Scenario"] * several, *keys, "Safety factor", "Outcome"]]
            for case in cases:
                values = [_brief(case.values.get(key, "")) for key in keys]
                fos = "" if case.fos is None else f"{case.fos:.3f}"
                rows.append([*[case.scenario] * several, *values, fos, str(case)])
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            yield from ("  ".join([*map(str.rjust, row, widths[:-1]), row[-1]]) for row in rows)
        else:
            causes = Counter(case.cause for case in cases if case.cause)
            yield from (f"{count} failed: {cause}" for cause, count in causes.most_common(5))
        for chance in self.probability_of_failure:
            yield f"{chance.scenario}{',' if chance.at else ':'} " * several + str(chance)
        yield f"{self.runs} runs, {self.reused} reused, {self.failed} failed"
        yield f"Table: {self.table}"


def _brief(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)[:40]

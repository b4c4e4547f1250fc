"""What a back-analysis has found."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import Literal, NamedTuple

from pydantic import Field, computed_field

from backanalysis.forecast.results import DatedEstimate, ForecastResult
from scenarios.results import Data, Estimate, Probability, Range, Result
from scenarios.results.hazard import Member
from scenarios.results.runs import Exposure, Outcome

VerdictName = Literal["identified", "upper_bound_only", "model_does_not_fit"]
MOST_STATIONS = 5  # in a terminal
LEAST_WEIGHT = 0.005  # a surface with less, which is printed as 0.00, is ruled out


class Answer(NamedTuple):
    brief: str  # for a terminal
    full: str
    form: str


ANSWERS = {
    "persistence": Answer(
        "Persistence (JPR)", "Persistence (JPR), given this bridge strength and surface", ".3f"
    ),
    "cohesion_kpa": Answer("Cohesion, kPa", "Cohesion, kPa", ".0f"),
    "friction_deg": Answer("Friction, degrees", "Friction, degrees", ".1f"),
    "fos": Answer("Safety factor, highest head", "Safety factor, at the highest head", ".3f"),
    "fos_now": Answer("Safety factor now", "Safety factor, at the last reading", ".3f"),
    "runout_m": Answer(
        "Runout if it fails, m", "Runout given failure, m in plan from the toe", ".0f"
    ),
    "runout_width_m": Answer("Its width, m", "Width of the deposit given failure, m", ".0f"),
}


class State(Data):
    """Of the sliding surface. Only an identified slope has one."""

    persistence: Estimate | None = None
    cohesion_kpa: Estimate | None = None
    friction_deg: Estimate | None = None
    fos: Estimate | None = None


class Stretch(State):
    start: str
    end: str


class OtherMethods(Data):
    """Each is a JPR, but for the one named for the safety factor."""

    prior: Estimate
    likelihood: Estimate
    likelihood_fos: Estimate
    fos_equals_one: float
    least_squares_case: float | None = None
    lstm: Estimate | None = None  # its own draws, before the likelihood weights them


class Sampling(Data):
    """Whether the posterior can be trusted."""

    draws: int  # from the LSTM
    effective_draws: float  # of those, as the likelihood weights them before any is moved
    lstm_agrees: bool  # its intervals of the JPR and the safety factor hold the answer's medians
    groups_agree: bool  # independent groups of draws end in the same place


class Fit(Data):
    """Of the nearest slope with constant parameters, before any correction for its error."""

    rmse_mm: dict[str, float | None]
    explained: float | None  # the share of the variance of the monthly rates
    grade: Literal["good", "fair", "poor"]

    def __str__(self) -> str:
        if self.explained is None:
            return f"The fit is {self.grade}. The record is too short to judge its monthly rates."
        share = f"{max(self.explained, 0):.0%} of the variance of the monthly rates"
        if self.grade != "poor" and self.explained < 0.3:
            return f"The fit is {self.grade} for the whole movement, but explains only {share}."
        return (
            f"The fit is {self.grade}: with constant strength and water laws it explains {share}."
        )


class Threshold(Data):
    """Of one driver, from the slope's present state. None is beyond `tried_up_to`."""

    driver: Literal["rain", "piezometer", "rising_level", "falling_level"]
    days: int  # in which that much rain falls, or the reading or the level is reached
    already_moving: bool
    starts_to_move: float | None  # in half of the posterior's slopes
    may_move: float | None = None  # in one of ten
    collapse_possible: float | None  # in one of ten
    collapse_likely: float | None  # in half
    tried_up_to: float

    @property
    def label(self) -> str:
        within = f"{self.days} day{'s' * (self.days > 1)}"
        return {
            "rain": f"Rain in {within}, mm",
            "piezometer": "Piezometer, m",
            "rising_level": f"Level raised in {within} to, m",
            "falling_level": f"Level drawn down in {within} to, m",
        }[self.driver]

    @property
    def texts(self) -> list[str]:
        """For the start of movement, a possible collapse and a likely one."""
        form = ".0f" if self.driver == "rain" else ".1f"
        values = self.starts_to_move, self.collapse_possible, self.collapse_likely
        found = [
            f"not by {self.tried_up_to:{form}}" if v is None else f"{v:{form}}" for v in values
        ]
        if self.may_move is not None:
            found[0] += f" (10%: {self.may_move:{form}})"
        return ["already", *found[1:]] if self.already_moving else found


def chance_in_words(share: float | None) -> str:
    """Sampling cannot show that a thing is impossible, or certain."""
    if share is None:
        return "unknown"
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


class Outlook(Data):
    days: int  # after the last reading
    probability_of_collapse: float | None  # None if neither the model nor the warning can say
    stations: dict[str, list[DatedEstimate]]  # cumulative mm, if the slope stands
    water: Literal["given", "ensemble", "constant"] = "constant"
    probability_by_model: float | None = None
    probability_by_warning: float | None = None  # None unless failure is indicated
    probability_by_day: list[float] = Field(default_factory=list)  # of collapse by the end of each
    model_weight: float | None = None  # in the movement; the rest goes by the readings alone
    thresholds: list[Threshold] = Field(default_factory=list)

    @property
    def chance(self) -> str:
        return chance_in_words(self.probability_of_collapse)

    def lines(self) -> Iterator[str]:
        water = {"given": ", in the water given", "ensemble": ", over likely weather"}
        when = f"the {self.days} days after the last reading{water.get(self.water, '')}"
        yield f"Probability of collapse in {when}: {self.chance}"
        for name, (*_, last) in list(self.stations.items())[:MOST_STATIONS]:
            yield f"  {name} on {last.date[:10]}, if it stands: {last:.0f} mm"
        for one in self.thresholds:
            moves, possible, likely = one.texts
            yield f"{one.label}: moves {moves}; collapse 10% {possible}; collapse 50% {likely}"


class EarlierAnswer(Data):
    last_read: datetime
    verdict: VerdictName
    persistence: Estimate | None = None
    fos: Estimate | None = None
    fos_now: Estimate | None = None
    probability_of_collapse: float | None = None
    outlook_days: int | None = None
    alarm: bool = False
    runout_head_m: float | None = None


class ConfirmingRun(Data):
    persistence: float
    viscosity_factor: float
    head_factor: float
    drainage_factor: float
    growth_per_m: float
    outcome: Outcome
    rmse_mm: dict[str, float | None]  # None if it collapsed before that station's last reading
    last_date: str | None = None
    settings: dict[str, float] = Field(default_factory=dict)  # by dotted key, as `--set` takes them
    slowed: float = 1.0  # it was run this many times slower, and its slip scaled up again


class WhatIfResult(Data):
    name: str
    days: int
    runs: int
    collapses: int
    unknown: int = 0
    probability_of_collapse: float | None
    bounds: tuple[float, float] | None = None
    movement_mm: Estimate | None  # in the runs that stand

    @property
    def chance(self) -> Probability:
        return Probability(self.collapses, self.runs, self.unknown)


class ReadingsUsed(Data):
    file: str
    replaces_scenarios: bool  # it was given with --monitoring
    first: date
    last: date
    last_fitted: date  # of the stations that the answers rest on
    judged_on: date
    stale: bool


class InvertResult(State, Result):
    verdict: VerdictName
    reason: str
    noise_mm: float
    fitted_stations: list[str]
    readings: ReadingsUsed | None = None
    readings_digest: str = ""
    published: dict[str, float] = Field(default_factory=dict)
    persistence_upper_bound: float | None = None
    persistence_range: Range | None = None
    fos_now: Estimate | None = None
    meaning: str = ""  # of the two safety factors, in words
    collapse_fos: float | None = None  # below which the model lets go: the median
    fit: Fit | None = None
    outlook: Outlook | None = None
    changes: list[str] = Field(default_factory=list)  # since the latest of `earlier`
    earlier: list[EarlierAnswer] = Field(default_factory=list)  # of this folder, the oldest first
    sampling: Sampling | None = None
    unknowns: dict[str, Estimate] = Field(default_factory=dict)  # by dotted key
    highest_head_m: Estimate | None = None
    runout_head_m: float | None = None  # with which the runouts were released
    viscosity_pa_s_m: Estimate | None = None
    head_factor: Estimate | None = None
    drainage_days: Estimate | None = None
    comparison: OtherMethods | None = None
    variance_shares: dict[str, float] = Field(default_factory=dict)
    advice: str = ""
    stages: list[Stretch] = Field(default_factory=list)
    confirming_run: ConfirmingRun | None = None
    what_if: list[WhatIfResult] = Field(default_factory=list)
    doing_nothing: list[WhatIfResult] = Field(default_factory=list)  # for as long as each of them
    runout_m: Estimate | None = None
    runout_width_m: Estimate | None = None
    reach_is_lower_bound: bool = False
    runout_members: list[Member] = Field(default_factory=list)
    # These three come from `analyse`.
    assets: list[Exposure] = Field(default_factory=list)
    forecast: ForecastResult | None = None
    report: str = ""

    @property
    def answers(self) -> dict[str, Estimate]:
        found = {key: getattr(self, key) for key in ANSWERS if self.verdict == "identified"}
        return {key: value for key, value in found.items() if value}

    def lines(self) -> Iterator[str]:
        yield f"Verdict: {self.verdict}. {self.reason}"
        for key, value in self.answers.items():
            label, _, form = ANSWERS[key]
            least = "at least " * (key == "runout_m" and self.reach_is_lower_bound)
            median = f"{least}{value.median:{form}}".rjust(36 - len(label))
            yield f"  {label}{median}   90%: {Range.__format__(value, form)}"
        yield from filter(None, [self.meaning, self.fit and str(self.fit)])
        if wider := self.persistence_range:
            given = "The JPR is given this bridge strength and surface."
            yield f"{given} Over plausible values of both it is {wider:.3f}."
        yield from filter(None, [self.advice])
        yield from self.outlook.lines() if self.outlook else ()
        for trial in (*self.doing_nothing, *self.what_if):
            slip, days = trial.movement_mm, f"mm in {trial.days} days"
            otherwise = f"; otherwise {slip.low:.0f} to {slip.high:.0f} {days}" if slip else ""
            yield f"{trial.name}: collapses in {trial.chance}{otherwise}"
        yield from self.changes
        yield from [f"Report: {self.report}"] * bool(self.report)


class RankedSurface(State):
    name: str
    verdict: VerdictName
    reason: str
    weight: float
    runout_m: float
    runout_width_m: float
    reach_is_lower_bound: bool = False


class RankResult(Result):
    surfaces: list[RankedSurface]
    governing: str
    readings_digest: str

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ruled_out(self) -> list[str]:
        """Those that lose to another. A model that fits on no surface rules out none of them."""
        if any(one.weight for one in self.surfaces):
            return [one.name for one in self.surfaces if one.weight < LEAST_WEIGHT]
        misfits = [one.name for one in self.surfaces if one.verdict == "model_does_not_fit"]
        return misfits if len(misfits) < len(self.surfaces) else []

    @property
    def doubt(self) -> str:
        """What the readings say against the surface whose rock gets farthest, if anything."""
        if self.governing in self.ruled_out:
            return "The readings rule it out as the surface that is moving"
        unfit = all(one.verdict == "model_does_not_fit" for one in self.surfaces)
        return "The model fits the readings on none of the surfaces" * unfit

    def lines(self) -> Iterator[str]:
        for one in self.surfaces:
            yield f"{one.name}: weight {one.weight:.2f}, {one.verdict}. {one.reason}"
            if one.persistence and one.fos:
                yield f"  JPR {one.persistence:.3f}, safety factor {one.fos.median:.3f}"
            wide = f"{one.runout_width_m:.0f} m wide"
            least = "at least " * one.reach_is_lower_bound
            yield f"  If it fails: {least}{one.runout_m:.0f} m from its toe, {wide}"
        farthest = (
            f"The rock of {self.governing} gets farthest out, counting from one place for all"
        )
        yield ". ".join(filter(None, [farthest, self.doubt]))

"""The saved files of a results folder, read when first needed."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from backanalysis.inversion.results import InvertResult, RankResult
from scenarios.arrays import Array
from scenarios.errors import InputError
from scenarios.results import Caveat, Result, ordered
from scenarios.results.appraisal import Appraisal
from scenarios.results.check import CheckResult
from scenarios.results.hazard import HazardResult
from scenarios.results.runs import FosResult, RunoutResult, StationPlace
from scenarios.results.sweep import SweepResult
from scenarios.schema.design import Screen
from scenarios.schema.geometry import Asset
from scenarios.schema.project import Project
from scenarios.settings import same_settings
from scenarios.store import R, read_run

if TYPE_CHECKING:
    from backanalysis.forecast.station import StationForecast

STAGES = "runout", "hazard", "invert", "design", "sweep", "check", "rank", "fos"


class MapLayers(NamedTuple):
    """A run's maps. Each layer is (ny, nx), and both axes ascend through the cells' centres."""

    x_m: Array
    y_m: Array
    layers: dict[str, Array]

    @property
    def cell_m(self) -> tuple[float, float]:
        # Rounded, or a cell of 0.1 m would come back from UTM coordinates as 0.1000000000003.
        east, north = (round(np.ptp(axis) / (len(axis) - 1), 10) for axis in (self.x_m, self.y_m))
        return east, north


def grid_of(run: Result | None) -> MapLayers | None:
    if run is None or "map/x_m" not in run.arrays:
        return None
    layers = {name[4:]: array for name, array in run.arrays.items() if name.startswith("map/")}
    if "energy_j" in layers:
        layers["energy_kj"] = layers.pop("energy_j") / 1e3
    return MapLayers(layers.pop("x_m"), layers.pop("y_m"), layers)


def lines_of(assets: Sequence[Asset]) -> dict[str, Array]:
    """In plan. An outline ends where it starts."""
    rings = {one.name: (*one.outline, one.outline[0]) for one in assets if one.outline}
    return {one.name: np.array(one.line or rings[one.name]) for one in assets}


class Results:
    """Stages share a folder, so one left from other settings is passed over, never mixed in."""

    forecast: "StationForecast | None" = None  # the report's, which is not saved

    def __init__(self, path: Path, lead: str | None = None) -> None:
        """`lead` is the stage whose settings count. Default: the first of `STAGES` found."""
        self.path = path
        found = [stage for stage in STAGES if (path / f"{stage}.h5").is_file()]
        if lead and lead not in found:
            raise InputError(f"{path}: it holds no result of {lead}. Run that first")
        if not found:
            raise InputError(f"{path}: it holds no results. Run check, runout or analyse first")
        first = read_run(path / f"{lead or found[0]}.h5", arrays=False)
        self.settings, labels = first.settings, first.result(Result)
        self.name, self.remark = labels.name, labels.remark
        self.seed: int = self.settings.get("seed", 0)
        self.assets = [Asset(**asset) for asset in self.settings.get("asset", ())]
        self.project = Project(**self.settings.get("project", {}))
        self.screen = Screen(**self.settings.get("screen", {}))
        self.written_on = self.project.date or date.today()

    def _stage(self, stage: str, kind: type[R], arrays: bool = True) -> R | None:
        run = read_run(path, arrays) if (path := self.path / f"{stage}.h5").is_file() else None
        return run.result(kind) if run and same_settings(run.settings, self.settings) else None

    @cached_property
    def check(self) -> CheckResult | None:
        return self._stage("check", CheckResult)

    @cached_property
    def fos(self) -> FosResult | None:
        """None also if it was stored without its blocks."""
        run = self._stage("fos", FosResult)
        return run if run and "poses" in run.arrays else None

    @cached_property
    def sweep(self) -> SweepResult | None:
        return self._stage("sweep", SweepResult)

    @cached_property
    def invert(self) -> InvertResult | None:
        return self._stage("invert", InvertResult)

    @cached_property
    def design(self) -> Appraisal | None:
        return self._stage("design", Appraisal)

    @cached_property
    def runout(self) -> RunoutResult | None:
        return self._stage("runout", RunoutResult)

    @cached_property
    def hazard(self) -> HazardResult | None:
        return self._stage("hazard", HazardResult)

    @cached_property
    def rank(self) -> RankResult | None:
        return self._stage("rank", RankResult)

    @property
    def analysis(self) -> InvertResult | Appraisal | None:
        """What a report is about. It carries the caveats of every stage."""
        return self.invert or self.design

    @property
    def model(self) -> RunoutResult | CheckResult:
        """The stage whose blocks are shown."""
        if not (run := self.runout or self.check):
            raise InputError(f"{self.path}: it holds no blocks. Run check, fos or runout first")
        return run

    @property
    def stations(self) -> dict[str, StationPlace]:
        return (self.check or self.runout or self.fos or self.model).stations or {}

    def readings_of(self, station: str) -> Array | None:
        """Rows of the day of the calendar, and the movement in mm along the sliding direction."""
        if not self.invert or not self.check or station not in self.check.stations:
            return None
        return self.invert.arrays.get(f"readings/{list(self.check.stations).index(station)}")

    def dates(self, days: Array) -> Array:
        """Of these days of the calendar."""
        assert self.check and self.check.calendar
        start = np.datetime64(self.check.calendar.start, "s")
        return np.asarray(start + (days * 86400).astype("timedelta64[s]"))

    @property
    def asset_lines(self) -> dict[str, Array]:
        return lines_of(self.assets)

    @cached_property
    def least_friction_deg(self) -> float:
        tables = [self.settings["joints"], *self.settings.get("joint_set", ())]
        return float(min(one["friction_deg"] for one in tables if "friction_deg" in one))

    @cached_property
    def reach_m(self) -> float | None:
        """How far from the toe rock could get: the one distance that the first screen gives."""
        if self.hazard and self.hazard.farthest_m:
            return self.hazard.farthest_m.high
        runs = [self.runout, *(self.invert.runout_members if self.invert else ())]
        return max((run.farthest_m for run in runs if run), default=None)

    @cached_property
    def reach_is_lower_bound(self) -> bool:
        if self.hazard and self.hazard.runs:
            return self.hazard.reach_is_lower_bound
        runs = [self.runout, *(self.invert.runout_members if self.invert else ())]
        failed = bool(self.hazard and self.hazard.unknown)
        return failed or any(run and run.reach_is_lower_bound for run in runs)

    @cached_property
    def caveats(self) -> list[Caveat]:
        """Those of every stage that a report shows."""
        stages = filter(None, (self._stage(stage, Result, False) for stage in STAGES[-2::-1]))
        return ordered(caveat for stage in stages for caveat in stage.caveats)

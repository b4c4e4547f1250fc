"""The cases of one scenario's sweep, each checked before any of them runs."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scenarios.build.blasts import require_blast_dates
from scenarios.build.slope import build_slope
from scenarios.build.timeline import Timeline, build_timeline
from scenarios.errors import InputError
from scenarios.load import parse_scenario
from scenarios.overrides import parts_of, with_values
from scenarios.runs.jobs import Job, Kind
from scenarios.runs.sweep import Case
from scenarios.schema.scenario import Scenario
from scenarios.schema.sweep import Stage
from scenarios.sweeps.sampling import draw_samples

_DATING = {"water", "calendar", "monitoring"}  # the tables that a timeline is built from
# Keys that only these stages feel, though they are in the names of other stages' runs.
_FELT_BY: dict[str, set[Stage]] = {
    "slide.viscosity_pa_s_m": {"simulate"},
    "slide.fast_strength_gain": {"simulate"},
    "slide.persistence_growth_per_m": {"simulate"},
    "joints.cohesion_kpa": {"fos", "simulate"},
    "bridges.cohesion_kpa": {"fos", "simulate"},
}


@dataclass(frozen=True)
class Plan:
    scenario: Scenario
    stages: tuple[Stage, ...]
    cases: list[Case]  # all the samples at one point of the grid, then at the next


def plan_sweep(tables: dict[str, Any], scenario: Scenario, timeline: Timeline) -> Plan:
    """`tables` are what the scenario was parsed from, so that each case is checked as it was."""
    sweep, samples = scenario.sweep, draw_samples(scenario)
    grids, maker = sweep.grids(), _Maker(tables, scenario, timeline)
    chosen = [
        dict(zip(grids, point, strict=True)) | sample
        for point in itertools.product(*grids.values())
        for sample in samples
    ]
    made = [maker.make(values) for values in chosen]
    dated = all(timeline.days for _, timeline in made)
    stages = tuple(dict.fromkeys(sweep.run or (("fos", "simulate") if dated else ("fos",))))
    if "simulate" in stages and not dated:
        raise scenario.error("sweep.run", "`simulate` needs dates. Add a [calendar], or remove it")
    if "simulate" in stages:
        for case, _ in made:
            require_blast_dates(case)
    # Only the whole search gives `fos_seismic`.
    seismic = bool(sweep.vary) and any(case.safety.seismic_coefficient for case, _ in made)
    kinds: dict[Stage, Kind] = {
        "runout": "runout",
        "simulate": "creep",
        "fos": "fos" if seismic else "wet_fos",
    }
    kinds = {stage: kind for stage, kind in kinds.items() if stage in stages}
    for key in (vary.key for vary in sweep.vary):
        if not _is_felt(key, chosen, maker, kinds):
            raise scenario.error(
                f"sweep.vary {key}",
                f"it cannot change what the sweep runs ({', '.join(stages)}). Remove it, or add "
                "to sweep.run a stage that uses it",
            )
    cases = [
        Case(values, {stage: Job(kind, *case) for stage, kind in kinds.items()})
        for values, case in zip(chosen, made, strict=True)
    ]
    return Plan(scenario, stages, cases)


class _Maker:
    """Cases share every table and series that they leave alone, so that thousands are light."""

    def __init__(self, tables: dict[str, Any], scenario: Scenario, timeline: Timeline) -> None:
        self.tables = {name: table for name, table in tables.items() if name != "sweep"}
        self.base, self.timeline = parse_scenario(self.tables, scenario.source), timeline
        self.sampled = {vary.key for vary in scenario.sweep.sampled()}
        self.timelines: dict[str, Timeline] = {}

    def make(self, values: dict[str, Any]) -> tuple[Scenario, Timeline]:
        source = self.base.source
        tables = with_values(self.tables, values, f"{source}: sweep.vary")
        touched = {parts_of(key)[0] for key in values}
        try:
            whole = parse_scenario(tables, source)
            scenario = self.base.changed({name: getattr(whole, name) for name in touched})
            dating = repr([v for key, v in values.items() if parts_of(key)[0] in _DATING])
            if touched & _DATING and dating not in self.timelines:
                self.timelines[dating] = self._lightened(build_timeline(scenario))
        except InputError as error:
            case = ", ".join(f"{key} = {value}" for key, value in values.items())
            stop = "." * (not str(error).endswith("?"))
            mend = ". `min` and `max` keep a distribution within range" * bool(self.sampled)
            raise InputError(f"{error}{stop} That is in the sweep's case of {case}{mend}") from None
        return scenario, self.timelines.get(dating, self.timeline)

    def _lightened(self, timeline: Timeline) -> Timeline:
        same = {
            name: series
            for name, series in vars(self.timeline).items()
            if isinstance(series, np.ndarray) and np.array_equal(series, getattr(timeline, name))
        }
        return replace(timeline, **same)  # type: ignore[arg-type]


def _is_felt(
    key: str, chosen: list[dict[str, Any]], maker: _Maker, kinds: dict[Stage, Kind]
) -> bool:
    """Whether this key alone, changed in the first or the last case, makes any run another."""
    levels = {repr(values[key]): values[key] for values in chosen}.values()
    if len(levels) == 1:
        return True
    if key in _FELT_BY and not _FELT_BY[key] & kinds.keys():
        return False
    if key == "terrain.friction_deg" and maker.base.slide.outline and "runout" not in kinds:
        return False

    def essence(values: dict[str, Any]) -> object:
        scenario, timeline = maker.make(values)
        if key.startswith("bridges."):  # at a persistence of 1 they are in no material
            return build_slope(scenario).materials(scenario)
        return [Job(kind, scenario, timeline).name for kind in kinds.values()]

    try:
        for case in (chosen[0], chosen[-1]):
            own = essence(case)
            if any(essence(case | {key: level}) != own for level in levels):
                return True
    except InputError:  # samples that clash when they are paired anew, or a slope that is not built
        return True
    return False

"""Running the cases of a sweep, to a row each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scenarios.build.timeline import Timeline
from scenarios.runs.jobs import Job, stored_settings
from scenarios.runs.workshop import Workshop
from scenarios.schema.scenario import Scenario
from scenarios.schema.sweep import Stage
from scenarios.store import Run, read_run

Row = dict[str, Any]
_KEPT: dict[Stage, tuple[str, ...]] = {
    "fos": ("fos", "fos_seismic"),
    "simulate": ("outcome", "surface_slip_mm", "inner_slip_mm", "displacement_mm"),
    "runout": ("distance_m", "farthest_m", "width_m", "reach_is_lower_bound", "blocks_lost"),
}


@dataclass(frozen=True)
class Case:
    values: dict[str, Any]  # of the varied settings, by dotted key
    jobs: dict[Stage, Job]


def run_cases(cases: Sequence[Case], workshop: Workshop) -> dict[str, Any]:
    """The counts, and `cases`."""
    jobs = [job for case in cases for job in case.jobs.values()]
    runs = iter(workshop.many(jobs, "Sweep", arrays=False))
    rows = [_row(case, {stage: next(runs) for stage in case.jobs}) for case in cases]
    return {
        "runs": len(rows),
        "reused": sum(all(job.name in workshop.reused for job in c.jobs.values()) for c in cases),
        "failed": sum(row["outcome"] == "failed" for row in rows),
        "cases": rows,
    }


def sweep_persistence(scenario: Scenario, timeline: Timeline, workshop: Workshop) -> Run:
    """A safety factor and, with a calendar, a history at each value of `sweep.persistence`."""
    cases = []
    for value in scenario.sweep.persistence.values():
        values: dict[str, Any] = {"slide.persistence": value}
        case = scenario.changed(values)
        history: dict[Stage, Job] = {"simulate": Job("creep", case, timeline)}
        safety: dict[Stage, Job] = {"fos": Job("wet_fos", case, timeline)}
        cases.append(Case(values, history | safety if timeline.days else safety))
    summary = run_cases(cases, workshop)
    return Run(summary, histories(cases, summary["cases"], workshop), stored_settings(scenario))


def histories(cases: Sequence[Case], rows: list[Row], workshop: Workshop) -> dict[str, Any]:
    """Case n's arrays, in the group `n`."""
    return {
        f"{n}/{name}": array
        for n, (case, row) in enumerate(zip(cases, rows, strict=True))
        if "simulate" in case.jobs and row["outcome"] != "failed"
        for name, array in read_run(workshop.shelf.path(case.jobs["simulate"].name)).arrays.items()
    }


def _row(case: Case, runs: dict[Stage, Run]) -> Row:
    scenario = next(iter(case.jobs.values())).scenario
    row: Row = {"persistence": scenario.slide.persistence, "fos": None, "outcome": None}
    for stage, run in runs.items():
        row |= {key: run.summary[key] for key in _KEPT[stage] if key in run.summary}
    if warnings := [text for run in runs.values() for text in run.summary.get("warnings", ())]:
        row["warnings"] = list(dict.fromkeys(warnings))
    if "fos" in runs and case.jobs["fos"].kind == "fos":
        row.setdefault("fos_seismic", row["fos"])  # a case whose coefficient is 0
    if causes := [run.failure for run in runs.values() if run.failure]:
        return row | {"outcome": "failed", "cause": "; ".join(dict.fromkeys(causes))}
    if "simulate" not in runs and "fos" in runs:
        row["outcome"] = _outcome(scenario, row["fos"])
    return row


def _outcome(scenario: Scenario, fos: float) -> str:
    """With no history, the safety factor tells it."""
    gain = scenario.slide.fast_strength_gain if scenario.slide.viscosity_pa_s_m else 0.0
    return "stable" if fos >= 1 else "creeping" if fos * (1 + gain) >= 1 else "collapsed"

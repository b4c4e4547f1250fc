"""The sweeps of one or more scenarios, run together and summed up as one."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic_core import to_jsonable_python

from scenarios.runs.sweep import Row, run_cases
from scenarios.runs.workshop import Workshop
from scenarios.sweeps.plan import Plan
from scenarios.sweeps.statistics import probabilities, sensitivities


def run_study(plans: dict[str, Plan], workshop: Workshop) -> dict[str, Any]:
    """`plans` are by the labels of their scenarios."""
    summary = run_cases([case for plan in plans.values() for case in plan.cases], workshop)
    found = iter(summary["cases"])
    summary |= {"cases": [], "probability_of_failure": [], "sensitivity": []}
    summary |= {"notes": [], "warnings": []}
    for label, plan in plans.items():
        rows = [
            {"scenario": label, "values": to_jsonable_python(case.values)}
            | next(found)
            | {"files": {s: workshop.shelf.path(job.name).name for s, job in case.jobs.items()}}
            for case in plan.cases
        ]
        effects, prefix = sensitivities(plan, rows), f"{label}: " * (len(plans) > 1)
        summary["cases"] += rows
        summary["probability_of_failure"] += [
            {"scenario": label} | chance for chance in probabilities(plan, rows)
        ]
        summary["sensitivity"] += [{"scenario": label} | effect for effect in effects]
        summary["notes"] += [prefix + note for note in _notes(plan)]
        summary["warnings"] += [prefix + warning for warning in _warnings(rows, effects)]
    return summary


def _notes(plan: Plan) -> Iterator[str]:
    if plan.scenario.sweep.sampled():
        yield "the probabilities hold for this model and these distributions, drawn independently"
    if "fos" in plan.stages and "simulate" not in plan.stages:
        yield "no history was run: outcomes follow from the safety factor, without any blast"
    if plan.scenario.sweep.vary:
        yield from dict.fromkeys(
            note for case in plan.cases for job in case.jobs.values() for note in job.timeline.notes
        )


def _warnings(rows: list[Row], effects: list[dict[str, Any]]) -> Iterator[str]:
    troubles = Counter(warning for row in rows for warning in row.get("warnings", ()))
    for row in rows:
        troubles["the run failed, which says nothing about the slope"] += row["outcome"] == "failed"
        troubles["rock went through the ground"] += bool(row.get("blocks_lost"))
        troubles["rock left the map or was still moving, so its reach is a lower bound"] += bool(
            row.get("reach_is_lower_bound")
        )
    for trouble, count in (+troubles).items():
        yield trouble if count == len(rows) else f"in {count} of {len(rows)} cases {trouble}"
    for key in dict.fromkeys(effect["key"] for effect in effects):
        if not any(effect["shown"] for effect in effects if effect["key"] == key):
            yield (
                f"the cases show no effect of {key}. It may be small, or hidden by failed runs, or "
                "the scenario may not use that setting, as when another table gives its own value"
            )

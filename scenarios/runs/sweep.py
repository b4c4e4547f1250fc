"""The sweep of the sliding surface's persistence."""

from typing import Any

from scenarios.build.timeline import Timeline
from scenarios.runs.jobs import Job, stored_settings
from scenarios.runs.workshop import Workshop
from scenarios.schema.scenario import Scenario
from scenarios.store import Run


def sweep_persistence(scenario: Scenario, timeline: Timeline, workshop: Workshop) -> Run:
    """A safety factor and a history for each value. Case n's arrays are in the group `n`."""
    values = scenario.sweep.persistence.values()
    cases = [scenario.changed({"slide.persistence": value}) for value in values]
    # Without a calendar there is no history, and the safety factor tells the outcome.
    safeties = [Job("wet_fos", case, timeline) for case in cases]
    histories = [Job("creep", case, timeline) for case in cases] if timeline.days else []
    runs = workshop.many(histories + safeties, "Sweep")
    rows, reused = [], 0
    arrays: dict[str, Any] = {}
    for n, value in enumerate(values):
        safety, history = runs[len(histories) + n], runs[n]
        row = {"persistence": value, "fos": safety.summary.get("fos")}
        if cause := safety.failure or history.failure:
            row |= {"outcome": "failed", "cause": cause}
        elif histories:
            row |= {
                key: history.summary[key]
                for key in ("outcome", "surface_slip_mm", "inner_slip_mm", "displacement_mm")
            }
            arrays |= {f"{n}/{name}": array for name, array in history.arrays.items()}
        else:
            row["outcome"] = _outcome(scenario, safety.summary["fos"])
        rows.append(row)
        reused += all(job.name in workshop.reused for job in (safeties[n], *histories[n : n + 1]))
    failed = sum(row["outcome"] == "failed" for row in rows)
    summary = {"runs": len(rows), "reused": reused, "failed": failed, "cases": rows}
    return Run(summary, arrays, stored_settings(scenario))


def _outcome(scenario: Scenario, fos: float) -> str:
    gain = scenario.slide.fast_strength_gain if scenario.slide.viscosity_pa_s_m else 0.0
    return "stable" if fos >= 1 else "creeping" if fos * (1 + gain) >= 1 else "collapsed"

"""Direct simulations at what the back-analysis has found: its check, what-ifs and runouts."""

import datetime
from dataclasses import replace
from typing import Any

import numpy as np

from backanalysis.inversion.answers import estimate, residuals_mm
from backanalysis.inversion.inference import Inference, Knowledge
from backanalysis.inversion.observations import Observations
from backanalysis.inversion.prior import PERSISTENCE, Array
from rockbridge.learning import creep_job
from rockbridge.session import Session
from scenarios.build.timeline import Timeline
from scenarios.runs.jobs import Job
from scenarios.schema.scenario import Scenario, WhatIf
from scenarios.store import Run

WHAT_IF_RUNS = 20


def confirm(
    work: Session, seen: Observations, unknowns: Array
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Run the engine at the inferred values, and compare it with every station's readings."""
    job = creep_job(work.scenario, work.timeline, unknowns)
    run = work.workshop.one(job, "Confirming run", work.timeline.days)
    errors_mm = {}
    for n, station in enumerate(work.scenario.station):
        if station.name in seen.series:
            misses = residuals_mm(seen.series[station.name], run.arrays["along_mm"][:, n])
            errors_mm[station.name] = (
                float(np.sqrt(np.mean(misses**2))) if np.isfinite(misses).all() else None
            )
    names = "persistence", "viscosity_factor", "head_factor", "drainage_factor", "growth_per_m"
    summary = dict(zip(names, unknowns.tolist(), strict=True)) | {
        "outcome": run.summary["outcome"],
        "rmse_mm": errors_mm,
    }
    return summary, {
        "confirming_mm": run.arrays["along_mm"],
        "confirming_head_m": run.arrays["head_m"],
    }


def try_what_ifs(work: Session, inference: Inference) -> list[dict[str, Any]]:
    """Each event on slopes drawn evenly through the posterior."""
    assert inference.fit is not None and inference.now is not None
    picks = np.argsort(inference.now)[
        ((np.arange(WHAT_IF_RUNS) + 0.5) / WHAT_IF_RUNS * len(inference.now)).astype(int)
    ]
    slopes = inference.fit.unknowns[picks]
    slopes[:, PERSISTENCE] = inference.now[picks]
    results = []
    for event in work.scenario.what_if:
        scenario, timeline = what_if_case(work.scenario, work.timeline, event)
        runs = work.workshop.many(
            [creep_job(scenario, timeline, row) for row in slopes], "What if", arrays=False
        )
        done = [run.summary for run in runs if not run.failure]
        slips_mm = [run["surface_slip_mm"] for run in done if run["outcome"] != "collapsed"]
        results.append(
            {
                "name": event.name,
                "days": event.days,
                "runs": len(done),
                "collapses": len(done) - len(slips_mm),
                "probability_of_collapse": 1 - len(slips_mm) / len(done) if done else None,
                "movement_mm": estimate(slips_mm) if slips_mm else None,
            }
        )
    return results


def what_if_case(
    scenario: Scenario, timeline: Timeline, event: WhatIf
) -> tuple[Scenario, Timeline]:
    """The days after the calendar, with the event in them."""
    assert timeline.start is not None
    start = timeline.start + datetime.timedelta(timeline.days)
    rain_mm = timeline.rain_mm
    if rain_mm is not None:
        storm_mm = event.storm_mm / event.storm_days * (np.arange(event.days) < event.storm_days)
        rain_mm = np.append(rain_mm, rain_mm[-timeline.days :].mean() + storm_mm)
    elif event.storm_mm:
        raise scenario.error(
            "what_if.storm_mm", "the head does not come from rain here. Use head_factor"
        )
    head_m, level_m = (
        np.full(event.days + 1, values[-1])
        for values in (timeline.measured_head_m, timeline.level_m)
    )
    after = replace(
        timeline,
        start=start,
        days=event.days,
        rain_mm=rain_mm,
        measured_head_m=head_m,
        level_m=level_m,
    )
    fired = start + datetime.timedelta(min(event.storm_days, event.days - 1))
    changes: dict[str, object] = {
        "blast": tuple(blast.model_copy(update={"date": fired}) for blast in event.blast)
        + scenario.blast
    }
    for key in ("anchor", "surcharge", "excavation"):
        changes[key] = getattr(scenario, key) + getattr(event, key)
    return scenario.changed(changes), after.varied(event.head_factor, 1.0)


def runout_ensemble(work: Session, known: Knowledge) -> list[Run]:
    """Runouts over seeds, ground friction and the creeping window. The first has the usual values.

    The readings move the friction by a degree at most, so one ensemble serves whatever they say.
    """
    scenario, rng = work.scenario, np.random.default_rng(work.scenario.seed)
    others = scenario.runout.members - 1
    offsets = np.append(0, np.linspace(-1, 1, others))
    shares = np.append(0.5, rng.permutation(np.linspace(0.1, 0.9, others)))
    usual_deg = scenario.terrain.friction_deg if scenario.terrain else None
    jobs = []
    for n, (offset, share) in enumerate(zip(offsets, shares, strict=True)):
        changes: dict[str, object] = {
            "seed": scenario.seed + n,
            "slide.persistence": round(float(np.interp(share, [0, 1], known.prior.window)), 3),
        }
        if scenario.terrain:
            friction_deg = (
                scenario.joints.friction_deg if usual_deg is None else usual_deg
            ) + offset * scenario.runout.friction_range_deg
            changes["terrain.friction_deg"] = float(np.clip(friction_deg, 0, 89))
        jobs.append(Job("runout", scenario.changed(changes), work.timeline))
    runs = list(work.workshop.many(jobs, "Runouts"))
    for run in runs:
        run.require("a runout")
    return runs

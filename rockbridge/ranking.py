"""Alternative sliding surfaces, each put to the same readings."""

from dataclasses import replace
from typing import Any

import numpy as np

from backanalysis.inversion.answers import estimate, state_on
from backanalysis.inversion.inference import judge
from rockbridge.learning import learn, observations
from rockbridge.session import Session
from scenarios.errors import InputError
from scenarios.progress import say
from scenarios.readers.monitoring import Record
from scenarios.runs.inspection import inspect, inspect_runout
from scenarios.runs.jobs import Job
from scenarios.runs.sweep import sweep_persistence
from scenarios.store import Run

MAIN = "[slide]"


def rank_surfaces(work: Session, record: Record) -> Run:
    """Weights are posterior chances, from equal prior ones. JPRs are the likelihood fit's."""
    names = [None, *(other.name for other in work.scenario.alternative)]
    cases = [work.scenario.changed({"slide.alternative": name}) for name in names]
    sessions = [replace(work, scenario=case, model=inspect(case, work.timeline)) for case in cases]
    for case in cases:
        inspect_runout(case, work.timeline)
    rows: list[dict[str, Any]] = []
    for name, session in zip(names, sessions, strict=True):
        say(f"Surface {name or MAIN}")
        rows.append({"name": name or MAIN} | _weigh(session, record))
    evidence = np.array([row.pop("log_evidence") for row in rows])
    weights = (
        np.exp(evidence - evidence.max()) if np.isfinite(evidence).any() else np.zeros(len(rows))
    )

    runouts = work.workshop.many([Job("runout", case, work.timeline) for case in cases], "Runouts")
    outward, fronts_m = work.model.arrays["direction"][:2], []
    for row, weight, run in zip(rows, weights / max(weights.sum(), 1.0), runouts, strict=True):
        done = run.require("a runout")
        row |= {
            "weight": float(weight),
            "runout_m": done["distance_m"],
            "runout_width_m": done["width_m"],
        }
        # Each toe is in another place, so compare where the fronts end up, not how far they go.
        along_m, volume_m3 = run.arrays["poses"][-1, :, :2] @ outward, run.arrays["block_volume_m3"]
        fronts_m.append(np.quantile(along_m, 0.95, weights=volume_m3, method="inverted_cdf"))
    governing = rows[int(np.argmax(fronts_m))]["name"]
    rows.sort(key=lambda row: -row["weight"])
    return Run({"surfaces": rows, "governing": governing}, {}, work.model.settings)


def _weigh(work: Session, record: Record) -> dict[str, Any]:
    row: dict[str, Any] = {"persistence": None, "fos": None, "log_evidence": -np.inf}
    try:
        seen = observations(work, record)
    except InputError:
        return row | {"verdict": "model_does_not_fit", "reason": "No fitted station is on it."}
    known = learn(work, sweep_persistence(work.scenario, work.timeline, work.workshop))
    verdict, curve, fit = judge(known, seen)
    row |= {"verdict": verdict.name, "reason": verdict.reason}
    if verdict.name == "identified" and fit and known.surrogate:
        state = state_on(
            curve.days[-1, -1], fit, known.surrogate, known.safety, np.zeros(len(fit.unknowns))
        )
        strays = np.log(list(curve.station_gains.values())) / max(known.prior.station_scatter, 0.05)
        row |= known.strength.estimates(state[:, 0]) | {"fos": estimate(state[:, 1])}
        row["log_evidence"] = fit.log_evidence - float(strays @ strays) / 2
    if seen.moving_outside:
        # What the other stations give is kept, to show beside others' results for this surface.
        row |= {
            "verdict": "model_does_not_fit",
            "log_evidence": -np.inf,
            "reason": seen.outside_reason,
        }
    return row

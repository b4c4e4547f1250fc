"""The simulations and the training that a back-analysis rests on. All of it is kept for reuse."""

import hashlib
from dataclasses import astuple, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import backanalysis.inversion
from backanalysis.inversion.answers import Strength
from backanalysis.inversion.inference import Knowledge
from backanalysis.inversion.observations import Observations, match_record
from backanalysis.inversion.prior import Array, SafetyCurve, make_prior
from backanalysis.inversion.surrogate import fit_surrogate
from rockbridge.session import Session
from scenarios.build.changes import change_days
from scenarios.build.timeline import Timeline
from scenarios.errors import RunError
from scenarios.fingerprint import fingerprint
from scenarios.progress import progress
from scenarios.readers.monitoring import Record
from scenarios.runs.jobs import Job
from scenarios.schema.scenario import Scenario
from scenarios.store import Run

if TYPE_CHECKING:
    from backanalysis.inversion.network import Network

SURELY_STANDS, SURELY_FALLS = 1.6, 0.5  # safety factors, whatever the unknown head
MOST_FAILED = 0.1  # of the runs: with more gaps than this, what is left would mislead


def creep_job(scenario: Scenario, timeline: Timeline, unknowns: Array) -> Job:
    persistence, viscosity, gain, drainage, growth = unknowns.tolist()
    changes: dict[str, object] = {
        "slide.persistence": persistence,
        "slide.viscosity_pa_s_m": scenario.slide.viscosity_pa_s_m * viscosity,
        "slide.persistence_growth_per_m": growth,
    }
    return Job("creep", scenario.changed(changes), timeline.varied(gain, drainage))


def observations(work: Session, record: Record) -> Observations:
    model = work.model
    if model.summary["surface"] is None:
        raise work.scenario.error(
            "block", "no block rests on a sliding surface. Lay one on a fixed block"
        )
    on_slide = {name for name, station in model.summary["stations"].items() if station["on_slide"]}
    return match_record(work.scenario, work.timeline, record, on_slide, model.arrays["direction"])


def learn(work: Session, sweep: Run) -> Knowledge:
    """Add runs inside the window where the slope creeps, and fit the surrogate to them."""
    scenario, timeline = work.scenario, work.timeline
    cases = [case for case in sweep.summary["cases"] if case["outcome"] != "failed"]
    _require_most(len(cases), [case["cause"] for case in sweep.summary["cases"] if "cause" in case])
    moving = np.array([case["persistence"] for case in cases if case["outcome"] != "stable"])
    persistence, fos = _whole_curve(work, {case["persistence"]: case["fos"] for case in cases})
    safety = _safety_curve(work, persistence, fos)
    head_m = safety.head_m
    prior = make_prior(scenario, safety, moving, from_rain=timeline.rain_mm is not None)

    surrogate, (low, high) = None, prior.window
    worst, best = (
        safety.at(high, head_m * prior.factors[1] * prior.factors[2] ** 0.7),
        safety.at(low, head_m / prior.factors[1]),
    )
    if high > low and worst < 1 and best * (1 + scenario.slide.fast_strength_gain) > 1:
        swept = [
            (k, 1, 1, 1, scenario.slide.persistence_growth_per_m)
            for k in (case["persistence"] for case in cases)
            if low <= k <= high
        ]
        extra = prior.design(
            scenario.inversion.runs,
            safety,
            timeline,
            scenario.slide.fast_strength_gain,
            scenario.seed,
        )
        unknowns = np.vstack([*swept, extra])
        runs = work.workshop.many(
            [creep_job(scenario, timeline, row) for row in unknowns], "Creep window"
        )
        good = [n for n, run in enumerate(runs) if not run.failure]
        _require_most(len(good), [run.failure for run in runs if run.failure])
        changes = change_days(scenario, timeline)
        fitted = np.array([station.fit for station in scenario.station])
        fatal_m = safety.fatal_heads_m(low, 1 / (1 + scenario.slide.fast_strength_gain))
        surrogate = fit_surrogate(
            [runs[n] for n in good], unknowns[good], timeline, prior, changes, fitted, fatal_m
        )
    surface = work.model.summary["surface"]
    strength = Strength(surface["intact"], surface["broken"], surface["normal_stress_kpa"])
    return Knowledge(
        scenario, timeline.dates, work.model.arrays["direction"], strength, safety, prior, surrogate
    )


def _whole_curve(work: Session, swept: dict[float, float]) -> Array:
    """Persistences and safety factors, beyond the sweep if the slope could creep there too."""
    low, high, beyond = min(swept), max(swept), []
    if swept[low] < SURELY_STANDS:
        beyond += (low - low * np.geomspace(0.02, 1, 7)).tolist()
    if swept[high] > SURELY_FALLS:
        beyond += np.linspace(high, 1, 5)[1:].tolist()
    beyond = sorted({round(k, 6) for k in beyond} - set(swept))
    jobs = [
        Job("wet_fos", work.scenario.changed({"slide.persistence": k}), work.timeline)
        for k in beyond
    ]
    for k, run in zip(beyond, work.workshop.many(jobs, "Beyond the sweep"), strict=True):
        swept[k] = run.require("a safety factor")["fos"]
    return np.array(sorted(swept.items())).T


def _safety_curve(work: Session, persistence: Array, fos: Array) -> SafetyCurve:
    """What other heads cost is not linear in them, since water cannot rise above the ground."""
    head_m, settings = float(work.timeline.head_m().max()), work.scenario.inversion
    if head_m == 0:
        return SafetyCurve(persistence, fos, 0.0, np.zeros(1), np.zeros(1))
    gains = max(settings.gain_factor * settings.drainage_factor, 1.5) ** np.linspace(-1, 1, 7)
    curve = SafetyCurve(persistence, fos, head_m, head_m * gains, 0 * gains)
    for _ in range(2):  # the second time, each head is tried where it would make the slope creep
        creeping = [round(curve.persistence_at(0.9 + loss), 3) for loss in curve.losses]
        jobs = [
            Job(
                "wet_fos",
                work.scenario.changed({"slide.persistence": k}),
                work.timeline.varied(gain, 1.0),
            )
            for k, gain in zip(creeping, gains.tolist(), strict=True)
        ]
        factors = [
            run.require("a safety factor")["fos"] for run in work.workshop.many(jobs, "Heads")
        ]
        curve = replace(curve, losses=curve.at(np.array(creeping)) - factors)
    return curve


def trained_network(work: Session, known: Knowledge) -> "Network":
    from backanalysis.inversion.network import ROUNDS, Network, train
    from backanalysis.torch_session import torch_session

    assert known.surrogate is not None
    sources = sorted(Path(backanalysis.inversion.__file__).parent.glob("*.py"))
    code = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
    lessons = [astuple(part) for part in (known.surrogate, known.safety, known.prior)]
    name = f"network-{fingerprint(lessons, work.scenario.seed, code)}"
    if stored := work.workshop.shelf.stored(name):
        return Network.restored(stored)
    with progress("Training the LSTM", ROUNDS) as show, torch_session(work.scenario.seed):
        network = train(known.surrogate, known.safety, known.prior, work.scenario.seed, show)
    work.workshop.shelf.keep(name, network.stored())
    return network


def _require_most(good: int, causes: list[str]) -> None:
    if len(causes) > MOST_FAILED * (good + len(causes)):
        raise RunError(
            f"{len(causes)} simulations broke down, which is too many to go on: {causes[0]}"
        )

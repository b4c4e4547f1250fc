"""The whole inference, from matched readings to a verdict and its estimates."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from backanalysis.inversion import answers
from backanalysis.inversion.examples import TARGETS, features_of
from backanalysis.inversion.likelihood import Fit, fit_likelihood
from backanalysis.inversion.observations import Observations
from backanalysis.inversion.prior import Array, Prior, SafetyCurve
from backanalysis.inversion.readings import Curve, summarise
from backanalysis.inversion.surrogate import Surrogate
from backanalysis.inversion.verdict import Verdict, at_sight, by_fit, upper_bound
from scenarios.schema.scenario import Scenario

if TYPE_CHECKING:
    from backanalysis.inversion.network import Network

QUANTILES = (np.arange(1000) + 0.5) / 1000
LEAST_RATIO = 0.05  # a station that moves less than this share of the slip says nothing about it


@dataclass(frozen=True)
class Knowledge:
    """What the simulations of one slope have taught. It serves any readings in their calendar."""

    scenario: Scenario
    dates: Array
    direction: Array
    strength: answers.Strength
    safety: SafetyCurve
    prior: Prior
    surrogate: Surrogate | None  # None if no simulated slope creeps


@dataclass(frozen=True)
class Inference:
    summary: dict[str, Any]
    arrays: dict[str, Array] = field(default_factory=dict)
    fit: Fit | None = None
    best: Array | None = None  # the unknowns at which to check the answer
    now: Array | None = None  # the likelihood's samples of the persistence at the last reading


def judge(known: Knowledge, seen: Observations) -> tuple[Verdict, Curve, Fit | None]:
    scenario, surrogate = known.scenario, known.surrogate
    names = [station.name for station in scenario.station]
    ratios = dict(
        zip(names, surrogate.station_ratios if surrogate else np.ones(len(names)), strict=True)
    )
    ratios = {name: max(float(ratio), LEAST_RATIO) for name, ratio in ratios.items()}
    scatter = known.prior.station_scatter
    curve = summarise(
        {name: seen.series[name] for name in seen.fitted},
        ratios,
        scenario.monitoring.noise_mm,
        scatter,
    )
    if verdict := at_sight(curve, seen.nets_mm, known.direction, scatter):
        return verdict, curve, None
    if surrogate is None:
        low, high = known.safety.fos.min(), known.safety.fos.max()
        reason = (
            "The slope moves, but no simulated one creeps: their safety factors run from "
            f"{low:.2f} to {high:.2f}."
        )
        return Verdict("model_does_not_fit", reason), curve, None
    fit = fit_likelihood(surrogate, known.prior, curve, scenario.seed)
    return by_fit(curve, fit, surrogate.knots, known.dates), curve, fit


def infer(known: Knowledge, seen: Observations, network: Callable[[], "Network"]) -> Inference:
    """`network` is called only if the readings can be inverted."""
    verdict, curve, fit = judge(known, seen)
    if seen.moving_outside:
        verdict = Verdict("model_does_not_fit", seen.outside_reason)
    scenario, surrogate, prior, safety = known.scenario, known.surrogate, known.prior, known.safety
    summary: dict[str, Any] = {"verdict": verdict.name, "reason": verdict.reason}
    summary |= dict.fromkeys(("persistence", "cohesion_kpa", "friction_deg", "fos"))
    summary |= {
        "noise_mm": curve.noise_mm,
        "fitted_stations": list(curve.station_gains),
        "notes": [*seen.notes, *curve.notes],
    }
    if verdict.name == "upper_bound_only" and safety.fos.max() < 1 and surrogate is None:
        reason = "The slope stands still, but every simulated one collapses."
        return Inference(summary | {"verdict": "model_does_not_fit", "reason": reason})
    if verdict.name == "upper_bound_only":
        bound = upper_bound(surrogate, prior, curve, scenario.seed) if surrogate else 1.0
        summary["reason"] += (
            f" Its JPR is at most {bound:.3f}, given this bridge strength and surface."
        )
        return Inference(summary | {"persistence_upper_bound": bound})
    if verdict.name == "model_does_not_fit" or fit is None or surrogate is None:
        return Inference(summary)

    points = np.array([len(curve.days)])
    features = features_of(
        surrogate, curve.days[None], curve.movement_mm[None], curve.error_mm[None], points
    )
    found = dict(zip(TARGETS, network().quantiles(features, points - 1, QUANTILES)[0], strict=True))
    shift = prior.mesh_error * np.random.default_rng(scenario.seed).normal(size=len(fit.unknowns))
    state = answers.state_on(curve.days[-1, -1], fit, surrogate, safety, 0 * shift)
    by_likelihood = np.clip(state[:, 0] + shift, 0, 1)
    shares, advice = answers.dominant_unknown(fit, state[:, 0])
    settings, water = scenario.inversion, scenario.water
    summary |= known.strength.estimates(found["persistence"]) | {
        "fos": answers.estimate(found["fos"])
    }
    summary |= {
        "persistence_range": known.strength.wider_range(
            summary["persistence"], settings.strength_factor, settings.depth_factor
        ),
        "viscosity_pa_s_m": answers.estimate(
            np.exp(found["viscosity"]) * scenario.slide.viscosity_pa_s_m
        ),
        "head_factor": answers.estimate(np.exp(found["gain"])),
        "drainage_days": water
        and answers.estimate(np.exp(found["drainage"]) * water.drainage_days),
        "comparison": {
            "prior": answers.estimate(np.interp(QUANTILES, [0, 1], prior.window)),
            "likelihood": answers.estimate(by_likelihood),
            "likelihood_fos": answers.estimate(state[:, 1]),
            "fos_equals_one": safety.persistence_at(1.0),
        },
        "variance_shares": shares,
        "advice": advice,
        "stages": answers.stages(curve, fit, surrogate, safety, known.strength, shift, known.dates),
    }
    low, median, high = (summary["persistence"][key] for key in ("low", "median", "high"))
    if not low <= np.median(by_likelihood) <= high:
        # Two methods that share every assumption disagree, so neither can be trusted alone.
        pooled = np.append(found["persistence"], np.quantile(by_likelihood, QUANTILES))
        pooled_fos = np.append(found["fos"], np.quantile(state[:, 1], QUANTILES))
        summary |= known.strength.estimates(pooled) | {"fos": answers.estimate(pooled_fos)}
        summary["persistence_range"] = known.strength.wider_range(
            summary["persistence"], settings.strength_factor, settings.depth_factor
        )
        summary["warnings"] = [
            "the network and the likelihood fit disagree, so the intervals pool both"
        ]
    arrays = {"network_persistence": found["persistence"], "likelihood_persistence": by_likelihood}
    return Inference(
        summary,
        arrays,
        fit,
        answers.best_sample(fit, state, (median, summary["fos"]["median"])),
        state[:, 0],
    )

"""From matched readings to a verdict, and to the posterior of a slope that slips."""

from dataclasses import dataclass, replace

import numpy as np

from backanalysis.inversion import answers, verdict
from backanalysis.inversion.calibration import SurrogateModel
from backanalysis.inversion.confirmation import MOST_MISS, Confirmation, confirm
from backanalysis.inversion.estimates import with_answers
from backanalysis.inversion.fit import fit_of
from backanalysis.inversion.nearest import find_nearest
from backanalysis.inversion.network import proposal_for, trained
from backanalysis.inversion.observations import Observations
from backanalysis.inversion.posterior import Problem
from backanalysis.inversion.readings import Curve, summarise
from backanalysis.inversion.results import (
    ConfirmingRun,
    InvertResult,
    State,
)
from backanalysis.inversion.still import Still, still_slopes
from backanalysis.inversion.verdict import Verdict, misfit
from backanalysis.inversion.weighting import Weighted, weigh
from scenarios.arrays import Array
from scenarios.execution.executor import Executor
from scenarios.execution.local import usable_cores
from scenarios.progress import say
from scenarios.results import caveats


@dataclass(frozen=True)
class Inference:
    result: InvertResult
    curve: Curve
    leapt: bool  # the fitted stations have, in their last reading
    problem: Problem | None = None
    weighted: Weighted | None = None  # of an identified slope
    still: Still | None = None

    def refused(self, reason: str) -> "Inference":
        """With every estimate withdrawn. The nearest fit stays, to show how it misses."""
        old = self.result
        kept = {key: getattr(old, key) for key in ("fit", "confirming_run") if getattr(old, key)}
        arrays = {
            k: one for k, one in old.arrays.items() if k.startswith(("nearest", "confirming"))
        }
        bare = _unanswered(misfit(reason), self.curve).but(**kept, arrays=arrays)
        return Inference(bare.noting(old.caveats), self.curve, self.leapt)


def infer(
    known: SurrogateModel, seen: Observations, executor: Executor, with_network: bool = True
) -> Inference:
    site, fitted = known.site, {name: seen.series[name] for name in seen.fitted}
    scatter = site.controls.inversion.station_scatter
    curve = summarise(fitted, known.station_ratios, seen.noise_mm, scatter)
    judged, leap = _judged(known, seen, curve), verdict.leap(curve)
    said = [*caveats("note", *seen.notes), *caveats("alarm", leap) * bool(leap)]
    found = Inference(_unanswered(judged, curve).noting(said), curve, bool(leap))
    if known.surrogate is None:
        return _without_creep(known, seen, found)
    surrogate = known.surrogate.on(site.timeline.until(int(np.ceil(curve.days[-1]))))
    found = replace(found, problem=(problem := Problem(surrogate, known.prior, curve)))
    rng = np.random.default_rng(site.controls.seed)
    if judged.name == "upper_bound_only":
        return _bounded(found, still_slopes(problem, rng))
    if curve.net_mm < verdict.still_within_mm(curve) and judged.name != "identified":
        return _shown(known, seen, found, np.zeros(surrogate.timeline.days + 1))
    weights = None
    if with_network and judged.name == "identified":
        weights = trained(known.surrogate, problem.prior, site.controls.seed, executor.cache)
    proposal = proposal_for(problem, weights)
    say("Weighing slopes against the readings")
    weighted = weigh(problem, proposal, site.controls.seed, executor.workers or usable_cores())
    if weighted and judged.name != "identified" and (near := find_nearest(weighted.posterior, rng)):
        return _shown(known, seen, found, near.daily_mm)
    if not (weighted and judged.name == "identified"):
        return _without_creep(known, seen, found)
    if not (run := confirm(known, weighted.posterior, executor, rng)):
        return _without_creep(known, seen, found)
    result = _with_run(found.result, known, seen, problem, run)
    if run.miss > MOST_MISS:
        return replace(found, result=result).refused(_unconfirmed(run))
    result = with_answers(known, result, weighted, proposal if weights else None, rng)
    return replace(found, result=result, weighted=weighted)


def _judged(known: SurrogateModel, seen: Observations, curve: Curve) -> Verdict:
    if seen.moving_outside:
        return misfit(seen.outside_reason)
    found = verdict.judge(curve, seen.nets_mm, seen.direction, bool(known.site.blasts.listed))
    if found.name == "upper_bound_only" and (moving := seen.moving_unfitted):
        return misfit(f"The fitted stations stand still, but {moving[0]} moves on the slide.")
    return found


def _unanswered(judged: Verdict, curve: Curve) -> InvertResult:
    result = InvertResult(
        verdict=judged.name,
        reason=judged.reason,
        noise_mm=curve.noise_mm,
        fitted_stations=list(curve.station_gains),
    ).but(**dict(State()), runout_m=None, runout_width_m=None, fit=None)
    return result.noting(caveats("note", *curve.notes))


def _without_creep(known: SurrogateModel, seen: Observations, found: Inference) -> Inference:
    """No simulated slope both creeps and stands."""
    least, most = known.table.fos(1.0).min(), known.table.fos(0.0).max()
    if found.result.verdict == "upper_bound_only":
        if most < 1:
            return found.refused("The slope stands still, but every simulated one collapses.")
        return _bounded(found, Still(float(known.table.critical.max().clip(0, 1)), None))
    if found.result.verdict == "identified":
        span = f"With a JPR of 1 its safety factor is {known.table.fos(1.0).max():.2f} at best"
        span += f" and {least:.2f} at worst" * bool(np.ptp(known.table.critical))
        cause = f"The slope moves, but no simulated one creeps in water like this. {span}"
        found = found.refused(f"{cause}: check the strengths, the water and the surface.")
    return _shown(known, seen, found, np.zeros(known.site.timeline.days + 1))


def _bounded(found: Inference, still: Still) -> Inference:
    most = f"Its JPR is at most {still.upper_bound:.3f}, given this bridge strength and surface."
    reason = f"{found.result.reason} {most}"
    result = found.result.but(reason=reason, persistence_upper_bound=still.upper_bound)
    return replace(found, result=result, still=still)


def _shown(
    known: SurrogateModel, seen: Observations, found: Inference, daily_mm: Array
) -> Inference:
    """With the surrogate's nearest fit, for readings that contradict it."""
    on_slide = [station.on_slide for station in known.model.stations.values()]
    along_mm = np.outer(daily_mm, np.multiply(list(known.station_ratios.values()), on_slide))
    fit = fit_of(found.curve, daily_mm, seen.beside(known.station_ratios, along_mm))
    result = found.result.but(fit=fit.but(grade="poor"), arrays={"nearest_mm": along_mm})
    return replace(found, result=result)


def _with_run(
    result: InvertResult,
    known: SurrogateModel,
    seen: Observations,
    problem: Problem,
    found: Confirmation,
) -> InvertResult:
    site, run, usual = known.site, found.run, known.site.timeline.hydrology
    fit = fit_of(problem.curve, found.daily_mm, seen.beside(known.station_ratios, found.along_mm))
    values = answers.settings_of(found.slope, problem.prior.names)
    settings = {key: float(one[0]) for key, one in values.items()}
    settings["slide.persistence"] = min(max(settings["slide.persistence"], 0.0), 1.0)
    shown = ConfirmingRun(
        persistence=settings["slide.persistence"],
        viscosity_factor=settings["slide.viscosity_pa_s_m"]
        / site.strengths.surface.viscosity_pa_s_m,
        head_factor=problem.prior.head_factors(found.slope.hydrology)[0],
        drainage_factor=found.slope.hydrology.drainage_days[0] / usual.drainage_days,
        growth_per_m=settings["slide.persistence_growth_per_m"],
        outcome=run.outcome,
        rmse_mm=fit.rmse_mm,
        last_date=run.last_date,
        settings=settings,
        slowed=found.slowed,
    )
    arrays = {"confirming_mm": found.along_mm, "confirming_head_m": run.arrays["head_m"]}
    falls = found.miss <= MOST_MISS and run.outcome == "collapsed"
    alarm = f"the model that follows the readings COLLAPSES after {run.last_date}, on the calendar"
    result = result.but(confirming_run=shown, fit=fit, arrays=arrays)
    return result.noting(caveats("alarm", alarm) * falls)


def _unconfirmed(found: Confirmation) -> str:
    problem = f"strays from them by over {MOST_MISS:.0%} of the movement"
    if np.isinf(found.miss):
        problem = f"collapses after {found.run.last_date}, while the real slope still stood"
    return f"In every try the block model, run at the values that the readings imply, {problem}."

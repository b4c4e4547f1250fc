"""No slope is identified until the engine, run at the nearest fit, stands and follows it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from backanalysis.inversion.answers import residuals_mm
from backanalysis.inversion.calibration import SurrogateModel
from backanalysis.inversion.nearest import Nearest, find_nearest
from backanalysis.inversion.posterior import Posterior, Problem
from backanalysis.inversion.readings import Series
from backanalysis.inversion.unknowns import Slopes
from scenarios.analyses.creep import CreepCase
from scenarios.arrays import Array
from scenarios.build.timeline import Hydrology
from scenarios.errors import RunError
from scenarios.execution.executor import Executor
from scenarios.results.runs import CreepResult
from scenarios.site import Site

TRIES = 3
# Shares of the net movement, as root mean squares. A run is corrected until it is this close to
# the nearest fit. It confirms that fit unless it is so much farther from the readings.
CLOSE, MOST_MISS = 0.04, 0.25
MOST_SLIP = 0.05  # of a block's size: after more, the blocks no longer lie as they were surveyed
SHIFTS = np.linspace(-0.03, 0.03, 61)  # of the safety factor, by which the two models may differ


class Confirmation(NamedTuple):
    slope: Slopes  # one, whose stations move just as their blocks do
    run: CreepResult
    slowed: float
    along_mm: Array  # (days + 1, stations) at full speed
    daily_mm: Array  # the fitted stations' mean of that, per slip
    apart: float  # from the nearest fit; infinite after a collapse
    error: float  # against the readings
    miss: float  # the part of that which is beyond the nearest fit's own


def site_of(site: Site, slope: Slopes) -> Site:
    """With the values of the first of these slopes."""
    law = {key: float(values[0]) for key, values in slope.law._asdict().items()}
    values = {f"slide.{key}": law[key] for key in site.strengths.surface._fields}
    values["slide.persistence"] = min(max(law["persistence"], 0.0), 1.0)
    values["blasting.amplification"] = law["amplification"]
    laws = Hydrology(*(float(values[0]) for values in slope.hydrology))
    return site.changed(values, replace(site.timeline, hydrology=laws))


def confirm(
    known: SurrogateModel, posterior: Posterior, executor: Executor, rng: np.random.Generator
) -> Confirmation | None:
    """Of the nearest fit or, if the engine does not bear that out, of a milder one."""
    tried = []
    for mild in (False, True):
        if nearest := find_nearest(posterior, rng, mild):
            try:
                tried.append(_confirm(known, posterior.problem, nearest, executor))
            except RunError:
                if mild and not tried:
                    raise
            if tried and tried[-1].apart <= MOST_MISS / 2:
                break
    return min(tried, key=lambda one: one.error, default=None)


def _confirm(
    known: SurrogateModel, problem: Problem, nearest: Nearest, executor: Executor
) -> Confirmation:
    """If the engine differs from the surrogate, it runs again with the difference taken out."""
    law, tried = nearest.slope.law, []
    slope = nearest.slope.but(
        viscosity_pa_s_m=law.viscosity_pa_s_m / law.station_gain,
        persistence_growth_per_m=law.persistence_growth_per_m / law.station_gain,
        station_gain=np.ones(1),
    )
    for _ in range(TRIES):
        tried.append(found := _run(known, problem, nearest, slope, executor))
        if found.apart <= CLOSE or np.isinf(found.apart):
            break
        slope = _corrected(problem, nearest, found)
    return min(tried, key=lambda one: one.apart)


def _run(
    known: SurrogateModel, problem: Problem, nearest: Nearest, slope: Slopes, executor: Executor
) -> Confirmation:
    """Creep scales exactly with the viscosity, so a slope that has gone far is run slowly."""
    site, law, curve = known.site, slope.law, problem.curve
    slowed = max(nearest.daily_mm[-1] / (1e3 * MOST_SLIP * known.model.block_size_m.median), 1.0)
    slow = slope.but(
        viscosity_pa_s_m=slowed * law.viscosity_pa_s_m,
        persistence_growth_per_m=slowed * law.persistence_growth_per_m,
    )
    run = executor.one(CreepCase.of(site_of(site, slow)), "Confirming run", site.timeline.days)
    crept_mm = run.arrays["slip_mm"] - run.arrays["blast_slip_mm"].cumsum()
    ratios = problem.surrogate.response.station_ratios
    along_mm = run.arrays["along_mm"] + (slowed - 1) * np.outer(crept_mm, ratios)
    fitted = [name in curve.station_gains for name in known.station_ratios]
    per_slip = (along_mm / list(known.station_ratios.values()))[:, fitted]
    # A station's block may fall off the face while the slope stands.
    slip_mm = run.arrays["slip_mm"] + (slowed - 1) * crept_mm
    daily_mm = np.where(np.isfinite(per_slip), per_slip, slip_mm[:, None]).mean(axis=1)
    if len(daily_mm) < len(nearest.daily_mm):
        return Confirmation(slope, run, slowed, along_mm, daily_mm, np.inf, np.inf, np.inf)

    def share(series: Series, history_mm: Array) -> float:
        error_mm = np.sqrt(np.mean(residuals_mm(series, history_mm) ** 2))
        return float(max(error_mm - curve.noise_mm / 2, 0) / max(curve.net_mm, curve.noise_mm))

    days = np.arange(int(curve.days[0]), len(nearest.daily_mm))
    apart, error = (
        share(Series(days, nearest.daily_mm[days]), daily_mm),
        share(curve.read, daily_mm),
    )
    miss = error - share(curve.read, nearest.daily_mm)
    return Confirmation(slope, run, slowed, along_mm, daily_mm, apart, error, miss)


def _corrected(problem: Problem, nearest: Nearest, found: Confirmation) -> Slopes:
    """Find the shift of strength and the pace at which the surrogate does as the engine did."""
    law, days = found.slope.law, len(nearest.daily_mm)
    shifts = SHIFTS * problem.prior.per_fos
    others = nearest.slope[np.zeros(len(shifts), int)]
    others = others.but(persistence=others.law.persistence + shifts)
    slips_mm = problem.surrogate.histories(others, runaway_mm_day=1e9).slip_mm[:days]
    slips_mm = slips_mm * others.law.station_gain
    paces = (found.daily_mm[:days] @ slips_mm + 1e-9) / ((slips_mm**2).sum(axis=0) + 1e-9)
    paces = paces.clip(0.2, 5)
    misses = np.mean((slips_mm * paces - found.daily_mm[:days, None]) ** 2, axis=0)
    best = (misses * (1 + (SHIFTS / 0.05) ** 2) + 1e-9 * np.abs(SHIFTS)).argmin()
    return found.slope.but(
        persistence=law.persistence - shifts[best],
        viscosity_pa_s_m=law.viscosity_pa_s_m * paces[best],
        persistence_growth_per_m=law.persistence_growth_per_m * paces[best],
    )

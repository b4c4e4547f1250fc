"""What follows from the posterior, and the other ways of estimating a persistence."""

import itertools

import numpy as np

from backanalysis.inversion.posterior import Posterior
from backanalysis.inversion.prior import MESH_ERROR
from backanalysis.inversion.readings import Series
from backanalysis.inversion.results import State, Stretch
from backanalysis.inversion.unknowns import Slopes
from scenarios.arrays import Array
from scenarios.build.timeline import YEAR_DAYS
from scenarios.results import TAIL, Estimate, Range
from scenarios.results.check import SurfaceStrength
from scenarios.results.sweep import SweepResult
from scenarios.schema.scenario import Inversion

MOST_STAGES, TRACKED_SLOPES = 6, 256
FOS_ERROR = MESH_ERROR / 2  # of a factor that is read off the table, against one found directly
PIEZOMETER = "A piezometer at the sliding surface is the thing to measure next."
_ADVICE = {  # by name: the unknown's own key, what it is, and what to do
    "viscosity": (
        "slide.viscosity_pa_s_m",
        "the surface's viscosity",
        "Frequent readings through a wet season, with the head, would fix it.",
    ),
    "gain": ("water.gain_m_per_mm", "how much head the rain makes", PIEZOMETER),
    "drainage": ("water.drainage_days", "how fast the joints drain", PIEZOMETER),
    "datum": (
        "water.piezometer_datum_m",
        "the piezometer's height over the sliding surface",
        "Find that surface in its borehole, and give water.piezometer_datum_m.",
    ),
    "growth": (
        "slide.persistence_growth_per_m",
        "how fast the surface weakens",
        "Another season of readings would show it.",
    ),
    "rate_effect": (
        "slide.rate_effect",
        "how strength rises with speed",
        "Shear tests of the joint at several rates would show it.",
    ),
    "fast_strength": (
        "slide.fast_strength_gain",
        "how much strength speed can add",
        "Shear tests of the joint at several rates would show it.",
    ),
}


def state_of(surface: SurfaceStrength, persistence: Array, fos: Array) -> State:
    persistence = persistence.clip(0, 1)
    broken = np.outer(surface.broken, persistence)
    intact = np.outer(surface.intact, 1 - persistence)
    cohesion_kpa, friction = broken + intact
    return State(
        persistence=Estimate.of(persistence),
        cohesion_kpa=Estimate.of(cohesion_kpa),
        friction_deg=Estimate.of(np.degrees(np.arctan(friction))),
        fos=Estimate.of(fos),
    )


def wider_range(surface: SurfaceStrength, ours: Estimate, doubts: Inversion) -> Range:
    """The persistences that give the same safety factor with other bridges and other depths."""

    def ratio(values: tuple[float, float], strength: float = 1.0, depth: float = 1.0) -> float:
        return values[0] * strength / (surface.normal_stress_kpa * depth) + values[1]

    found = [ours.low, ours.high]
    factors = ((factor, 1 / factor) for factor in (doubts.strength_factor, doubts.depth_factor))
    for k, strength, depth in itertools.product(found[:2], *factors):
        wanted = k * ratio(surface.broken) + (1 - k) * ratio(surface.intact)
        intact, broken = ratio(surface.intact, strength, depth), ratio(surface.broken, depth=depth)
        found.append((intact - wanted) / (intact - broken) if intact > broken else 0.0)
    return Range(low=max(min(found), 0.0), high=min(max(found), 1.0))


def settings_of(slopes: Slopes, names: tuple[str, ...]) -> dict[str, Array]:
    """The unknowns that are keys of a scenario, by those keys. `names` are the prior's."""
    law = slopes.law._asdict()
    found = {
        f"slide.{key}": law[key] for key in law if key not in ("amplification", "station_gain")
    }
    found |= {
        f"water.{k}": values for k, values in slopes.hydrology._asdict().items() if k in names
    }
    if "water.evaporation_peak_day" in found:
        found["water.evaporation_peak_day"] = found["water.evaporation_peak_day"] % YEAR_DAYS
    return found | (
        {"blasting.amplification": law["amplification"]} if "amplification" in names else {}
    )


def through_time(
    posterior: Posterior, surface: SurfaceStrength, shift: Array
) -> tuple[list[Stretch], dict[str, Array]]:
    """The state at the end of each stretch with its mean safety factor, and both at each point.

    `shift` is what another cut of the blocks would add to each slope's JPR.
    """
    surrogate, curve = posterior.problem.surrogate, posterior.problem.curve
    points, some = np.arange(len(curve.days)), slice(TRACKED_SLOPES)
    persistence = np.array([posterior.persistence(point) for point in points.tolist()])
    demand = surrogate.demand(posterior.slopes[some].hydrology)
    days = np.arange(surrogate.timeline.days + 1)
    daily = demand.fos(persistence[np.searchsorted(curve.days, days).clip(max=points[-1]), some])
    marks = np.linspace(curve.days[0], curve.days[-1], MOST_STAGES + 1)
    ends = np.unique(np.interp(marks, curve.days, points).round().astype(int))
    dates, rows = surrogate.timeline.dates, []
    for first, last in itertools.pairwise(ends):
        start, end = curve.days[[first, last]].round().astype(int)
        state = state_of(surface, persistence[last] + shift, daily[start : end + 1].mean(axis=0))
        rows.append(Stretch(start=str(dates[start]), end=str(dates[end]), **dict(state)))
    shares, shown = [TAIL, 0.5, 1 - TAIL], days[int(curve.days[0]) :: len(days) // 1000 + 1]
    bands = np.quantile((persistence + shift).clip(0, 1), shares, axis=1)
    return rows, {
        "through_time/day": shown,
        "through_time/persistence": np.array([np.interp(shown, curve.days, one) for one in bands]),
        "through_time/fos": np.quantile(daily[shown], shares, axis=1),
    }


def dominant_unknown(values: dict[str, Array], persistence: Array) -> tuple[dict[str, float], str]:
    """The share of the persistence's variance that each other unknown explains, and what to do."""
    shares = {}
    for name, (key, *_) in _ADVICE.items():
        if key in values and np.ptp(values[key]) > 0 and persistence.var() > 0:
            ranks = np.searchsorted(np.sort(values[key]), values[key]) / len(persistence)
            design = np.vander(ranks, 3)
            residual = persistence - design @ np.linalg.lstsq(design, persistence)[0]
            shares[name] = float(1 - residual.var() / persistence.var())
    if max(shares.values(), default=0) < 0.1:
        return shares, "No one unknown rules the interval: more readings are what would narrow it."
    _, what, advice = _ADVICE[name := max(shares, key=shares.__getitem__)]
    said = f"{shares[name]:.0%} of the variance in the JPR is from not knowing {what}."
    return shares, f"{said} {advice}"


def meaning(now: Estimate, worst: Estimate, collapse: Estimate) -> str:
    """What the two safety factors say, for someone who has not read the method."""
    state = "it is on the verge of creeping, or just past it"
    state = "it is creeping" if now.high < 1 else "it is at rest" if now.low > 1 else state
    wettest = f" In the worst water on record it would be {worst.median:.2f}."
    return (
        "The safety factor is the surface's strength at rest over the load on it. It is now about "
        f"{now.median:.2f}, so {state}.{wettest * (worst.median < now.median - 0.005)} Below 1, "
        "only the strength that speed adds holds the slope. That gives out at a factor between "
        f"{collapse.low:.2f} and {collapse.high:.2f}, which readings can hardly narrow."
    )


def least_squares_case(sweep: SweepResult, readings: dict[int, Series]) -> float | None:
    """The paper's recipe: the sweep's run with the least squared error at these stations."""
    errors = {}
    days = max((len(one) - 1 for key, one in sweep.arrays.items() if "along" in key), default=0)
    within = {at: Series(*(one[s.days <= days] for one in s)) for at, s in readings.items()}
    for n, case in enumerate(sweep.cases):
        if (along_mm := sweep.arrays.get(f"{n}/along_mm")) is not None:
            misses = [residuals_mm(s, along_mm[:, at]) for at, s in within.items() if len(s.days)]
            if misses and np.isfinite(error := np.mean(np.concatenate(misses) ** 2)):
                errors[case.persistence] = error
    return min(errors, key=errors.__getitem__, default=None)


def residuals_mm(readings: Series, simulated_mm: Array) -> Array:
    """Readings less a daily history, both counted from the first reading. NaN after a collapse."""
    model_mm = np.interp(readings.days, np.arange(len(simulated_mm)), simulated_mm, right=np.nan)
    return np.asarray(readings.movement_mm - readings.movement_mm[0] - (model_mm - model_mm[0]))

"""What a slope that has not moved can still be."""

from typing import NamedTuple

import numpy as np

from backanalysis.inversion.posterior import Problem
from backanalysis.inversion.prior import Scales
from backanalysis.inversion.unknowns import Slopes
from backanalysis.inversion.verdict import still_within_mm

SLOPES, STEPS = 400, 41
WORST_FOS = 0.7, 1.3  # the range that is tried: a slope above it is safe from any weather


class Still(NamedTuple):
    upper_bound: float  # the highest JPR at which one slope in twenty would have stayed this still
    slopes: Slopes | None  # that did, evenly over the JPRs tried


def still_slopes(problem: Problem, rng: np.random.Generator) -> Still:
    surrogate, prior, curve = problem.surrogate, problem.prior, problem.curve
    normals = rng.normal(size=(SLOPES, len(prior.names)))
    # Too little slip for any weakening to matter.
    slopes = prior.slopes(normals, Scales(1e9, 0.0, curve.noise_mm), surrogate.timeline)
    factors = prior.settings.viscosity_factor ** rng.uniform(-1, 1, SLOPES)
    slopes = slopes.but(viscosity_pa_s_m=slopes.law.viscosity_pa_s_m * factors)
    demand = surrogate.demand(slopes.hydrology)
    ends = ((demand.critical + (1 - fos) * demand.per_fos).min(axis=0) for fos in WORST_FOS)
    high, low = np.clip([np.median(one) for one in ends], 0, 1)
    first, last = (min(round(day), surrogate.timeline.days) for day in curve.days[[0, -1]])
    allowed_mm, bound, stayed = max(curve.net_mm, 0) + still_within_mm(curve), 0.0, []
    for persistence in np.linspace(low, high, STEPS):
        tried = slopes.but(persistence=np.full(SLOPES, persistence))
        slip_mm, collapse_day = surrogate.histories(tried, demand=demand)
        still = (slip_mm[last] - slip_mm[first] < allowed_mm) & np.isinf(collapse_day)
        bound = persistence + (high - low) / STEPS if still.mean() >= 0.05 else bound
        stayed.append(tried[still])
    every = Slopes.joined(stayed)
    bound = min(bound + 2 * prior.mesh_error, 1.0)
    return Still(float(bound), every[rng.permutation(len(every))[:1000]] or None)

"""The model's outlook, weighed against simple rules by how each would have done on this record."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from backanalysis.inversion.futures import hindcasts
from backanalysis.inversion.posterior import Posterior
from backanalysis.inversion.readings import Curve
from scenarios.arrays import Array
from scenarios.build.timeline import YEAR_DAYS

LEADS_DAYS = np.array([15, 30, 60, 120, 180])
EVERY_DAYS, MEMORY_DAYS, RECENT_DAYS = 15, 180, 30
# Of the model, the recent pace, last year's movement and the mean pace. The rest stands still.
USUAL_WEIGHTS, STUBBORNNESS = np.array([0.5, 0.1, 0.2, 0.1]), 4.0
MOST_WEIGHT, MOST_DOUBT = 1.2, 1.5


class Blend(NamedTuple):
    moved_mm: Array  # (days,)
    central_mm: Array  # the same, with less of what the model itself is unsure of
    model_weight: float  # on the last day


def blend(posterior: Posterior, model_mm: Array, doubt_mm: Array) -> Blend:
    """By each of the coming days: the model's median, and its spread in any one weather."""
    curve, ahead = posterior.problem.curve, np.arange(1, len(model_mm) + 1)
    marks = curve.days[-1] - np.arange(EVERY_DAYS, 6 * MEMORY_DAYS, EVERY_DAYS)
    points = np.unique(np.searchsorted(curve.days, marks[marks > curve.days[0] + 20]))
    points = points[curve.days[points] < curve.days[-1] - LEADS_DAYS[0]]
    past_mm, origins = hindcasts(posterior, points, LEADS_DAYS[-1]), curve.days[points, None]
    known = origins + LEADS_DAYS <= np.floor(curve.days[-1]) - 1
    if known.sum() < len(LEADS_DAYS):  # nothing can show that a rule is better
        return Blend(model_mm, model_mm, 1.0)
    leads = np.broadcast_to(LEADS_DAYS, known.shape)[known]
    tried = np.stack([past_mm[:, LEADS_DAYS], *rules_mm(curve, origins, LEADS_DAYS)], axis=2)[known]
    came_mm = np.interp(origins + LEADS_DAYS, curve.days, curve.movement_mm)
    came = (came_mm - curve.movement_mm[points, None])[known] / leads
    tried, fresh = (
        tried / leads[:, None],
        np.exp((origins + LEADS_DAYS - curve.days[-1]) / MEMORY_DAYS),
    )

    def weights_at(lead: float) -> Array:
        counts = fresh[known] * np.minimum(leads / lead, lead / leads)
        size = np.sqrt(np.average((tried**2).mean(axis=1) + came**2, weights=counts) / 2) + 1e-9
        rows, pull = np.sqrt(counts) / size, np.sqrt(STUBBORNNESS)
        design = np.vstack([tried * rows[:, None], pull * np.eye(len(USUAL_WEIGHTS))])
        found = nnls(design, np.append(came * rows, pull * USUAL_WEIGHTS))[0]
        return np.asarray(found / max(found.sum() / MOST_WEIGHT, 1))

    by_lead = np.array([weights_at(lead) for lead in LEADS_DAYS])
    weights = np.array([np.interp(ahead, LEADS_DAYS, one) for one in by_lead.T])
    members_mm = np.array([model_mm, *rules_mm(curve, curve.days[-1:], ahead)])
    moved_mm = (weights * members_mm).sum(axis=0)
    # Hindcasts flatter a model that was fitted to the same readings, above all in a surge.
    slowest_mm = np.minimum(members_mm[1:].min(axis=0), moved_mm)
    doubt = np.minimum(doubt_mm / (np.abs(model_mm) + 1e-9), MOST_DOUBT)
    central_mm = slowest_mm + (moved_mm - slowest_mm) / (1 + 2 * doubt**2)
    return Blend(moved_mm, central_mm, float(min(weights[0, -1], 1)))


def rules_mm(curve: Curve, origins: Array, leads: Array) -> tuple[Array, Array, Array]:
    """At the recent pace, as a year before, and at the mean pace. Slip never comes back."""

    def at(days: Array) -> Array:
        return np.asarray(np.interp(days, curve.days, curve.movement_mm))

    age = np.maximum(origins - curve.days[0], 1e-3)
    recent = np.minimum(max(RECENT_DAYS, 2 * np.median(np.diff(curve.read.days))), age)
    mean_mm = (at(origins) - curve.movement_mm[0]) / age * leads
    years, rest = np.divmod(leads, YEAR_DAYS)
    before = origins - YEAR_DAYS
    yearly_mm = years * (at(origins) - at(before)) + at(before + rest) - at(before)
    found = (
        (at(origins) - at(origins - recent)) / recent * leads,
        np.where(age >= YEAR_DAYS, yearly_mm, mean_mm),
        mean_mm,
    )
    return tuple(np.maximum(mm, 0) for mm in found)

"""What the rows of one scenario's sweep show: the chance of failure, and what matters."""

import math
from typing import Any

import numpy as np
from scipy.special import betaincinv

from scenarios.runs.sweep import Row
from scenarios.sweeps.plan import Plan

MEASURES = "fos", "fos_seismic", "surface_slip_mm", "distance_m"
TAIL = 0.05  # each side of a central 90% interval


def probabilities(plan: Plan, rows: list[Row]) -> list[dict[str, Any]]:
    """At each point of the grid, for each meaning of failure. Only samples give a probability."""
    sweep = plan.scenario.sweep
    if not sweep.sampled():
        return []
    criteria = [f"{key} < 1" for key in ("fos", "fos_seismic") if key in rows[0]]
    criteria = criteria * ("fos" in plan.stages) + ["collapsed"] * ("simulate" in plan.stages)
    grid_keys = list(sweep.grids())
    return [
        {"at": {key: group[0]["values"][key] for key in grid_keys}, "criterion": criterion}
        | chance([_fails(row, criterion) for row in group])
        for group in _by_grid_point(plan, rows)
        for criterion in criteria
    ]


def _fails(row: Row, criterion: str) -> bool | None:
    """None where a failed run leaves it unknown."""
    if criterion == "collapsed":
        return None if row["outcome"] == "failed" else bool(row["outcome"] == "collapsed")
    factor = row[criterion.removesuffix(" < 1")]
    return None if factor is None else bool(factor < 1)


def chance(verdicts: list[bool | None]) -> dict[str, Any]:
    """Clopper and Pearson's interval, widened to hold whichever way the unknown runs would go."""
    count, least, unknown = len(verdicts), verdicts.count(True), verdicts.count(None)
    most = least + unknown
    return {
        "samples": count,
        "failures": least,
        "unknown": unknown,
        "probability": None if unknown else least / count,
        "bounds": [least / count, most / count],
        "low": float(betaincinv(least, count - least + 1, TAIL)) if least else 0.0,
        "high": float(betaincinv(most + 1, count - most, 1 - TAIL)) if most < count else 1.0,
    }


def measured(row: Row, measure: str) -> float | None:
    """The slip of a slope that collapsed is only what it had when its history stopped."""
    cut_short = measure == "surface_slip_mm" and row["outcome"] in ("collapsed", "failed")
    return None if cut_short else row.get(measure)


def sensitivities(plan: Plan, rows: list[Row]) -> list[dict[str, Any]]:
    """How each measure follows each key, and whether the cases show that it does at all."""
    sweep = plan.scenario.sweep
    measures = [m for m in MEASURES if any(measured(row, m) is not None for row in rows)]
    return [
        {"key": key, "measure": measure} | _along_grid(key, measure, rows)
        for key, levels in sweep.grids().items()
        if len(levels) > 1
        for measure in measures
    ] + [
        {"key": vary.key, "measure": measure} | _over_samples(vary.key, measure, plan, rows)
        for vary in sweep.sampled()
        for measure in measures
    ]


def _along_grid(key: str, measure: str, rows: list[Row]) -> dict[str, Any]:
    """The most that this key alone changes it, with the others held at any of their values."""
    lines: dict[str, list[float]] = {}
    for row in rows:
        if (value := measured(row, measure)) is not None:
            lines.setdefault(repr(row["values"] | {key: None}), []).append(value)
    change = max((max(line) - min(line) for line in lines.values() if len(line) > 1), default=None)
    return {"largest_change": change, "shown": bool(change)}


def _over_samples(key: str, measure: str, plan: Plan, rows: list[Row]) -> dict[str, Any]:
    """Spearman's correlation, at the point of the grid where it is strongest."""
    from scipy.stats import spearmanr

    strongest, shown = 0.0, False
    for group in _by_grid_point(plan, rows):
        pairs = [(r["values"][key], y) for r in group if (y := measured(r, measure)) is not None]
        if len(pairs) > 2 and np.ptp(pairs, axis=0).all():
            correlation = float(spearmanr(*np.transpose(pairs)).statistic)
            strongest = max(strongest, correlation, key=abs)
            shown |= abs(correlation) > min(2 / math.sqrt(len(pairs)), 0.99)  # beyond chance
    return {"rank_correlation": strongest, "shown": shown}


def _by_grid_point(plan: Plan, rows: list[Row]) -> list[list[Row]]:
    size = plan.scenario.sweep.samples
    return [rows[start : start + size] for start in range(0, len(rows), size)]

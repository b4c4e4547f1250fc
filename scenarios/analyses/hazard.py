"""An ensemble of runouts as one map. Everything on it is given that the slope fails."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from scenarios.analyses.tracks import LAYERS
from scenarios.arrays import Array
from scenarios.build.gaps import closed
from scenarios.results import Estimate, Probability, caveats
from scenarios.results.hazard import AssetHazard, HazardResult, Member
from scenarios.results.runs import Impact, RunoutResult

FARTHER = "most real falls of this volume would go farther on this ground than these runs do"
MEASURES = "volume_m3", "energy_kj", "speed_m_s", "height_m"


def hazard_of(
    runs: Sequence[RunoutResult], unknown: int = 0, mapped: Iterable[RunoutResult] | None = None
) -> HazardResult:
    """The share of runs that reach each place, the worst of any there, and the mean deposit.

    `unknown` more runs failed. Energies are those of blocks as large as the first run's.
    `mapped` gives the same runs with their maps, one at a time, if `runs` are without.
    """
    reach = {
        key: Estimate.of([getattr(run, key) for run in runs])
        for key in ("distance_m", "farthest_m", "width_m")
    }
    farthest_m = reach["farthest_m"].high
    # A run that was cut short matters only if it is among those that the headline rests on.
    within_m = min(run.farthest_m for run in runs if run.farthest_m >= farthest_m - 1e-9)
    short = any(run.reach_is_lower_bound and run.farthest_m <= within_m for run in runs)
    return HazardResult(
        **reach,
        members=len(runs),
        unknown=unknown,
        crs=runs[0].crs,
        reach_is_lower_bound=short or unknown > 0,
        runs=[Member(**dict(run)) for run in runs],
        empirical=runs[0].empirical,
        assets=assets_of(runs, unknown, runs[0].blocks),
        arrays=_maps(runs if mapped is None else mapped, within_m),
    ).noting(
        caveats("warning", FARTHER)
        if (one := next(iter(runs[0].empirical), None)) and one.farthest_m.median > farthest_m
        else []
    )


def assets_of(runs: Sequence[RunoutResult], unknown: int, blocks: int) -> list[AssetHazard]:
    """Over all the runs, with zeros for those that fall short."""
    assets = []
    for hits in zip(*(run.assets for run in runs), strict=True):
        arrivals_s = [hit.arrival_s for hit in hits if hit.arrival_s is not None]
        chance = Probability(len(arrivals_s), len(hits) + unknown, unknown)
        values = {key: np.array([getattr(hit, key) for hit in hits]) for key in MEASURES}
        values["energy_kj"] *= [run.blocks / blocks for run in runs]
        short = sum(
            run.reach_is_lower_bound and hit.arrival_s is None
            for run, hit in zip(runs, hits, strict=True)
        )
        first_s = min(arrivals_s, default=None)
        assets.append(asset_hazard(hits[0].name, chance, short, first_s, values))
    return assets


def asset_hazard(
    name: str, chance: Probability, cut_short: int, first_s: float | None, values: dict[str, Array]
) -> AssetHazard:
    """`values` has samples of each of the MEASURES. Those `cut_short` might yet have arrived."""
    bounds = chance._replace(unknown=chance.unknown + cut_short).bounds
    worst = Impact(name=name, arrival_s=first_s, **{key: values[key].max() for key in MEASURES})
    estimates = {key: Estimate.of(values[key]) for key in MEASURES}
    return AssetHazard(name=name, probability=chance.share, bounds=bounds, worst=worst, **estimates)


def _maps(runouts: Iterable[RunoutResult], within_m: float) -> dict[str, Array]:
    from scipy import ndimage

    if "map/reached" not in (first := next(rest := iter(runouts))).arrays:
        return {}
    maps = {name: first.arrays[f"map/{name}"] for name in ("x_m", "y_m", "ground_m")}
    maps |= {
        name: np.zeros_like(maps["ground_m"]) for name in ("probability", "deposit_m", *LAYERS)
    }
    headline = np.zeros(maps["ground_m"].shape, bool)
    count = 0
    for run in chain([first], rest):
        count += 1
        maps["probability"] += run.arrays["map/reached"]
        maps["deposit_m"] += run.arrays["map/deposit_m"]
        for name in LAYERS:
            share = run.blocks / first.blocks if name == "energy_j" else 1.0
            np.maximum(maps[name], run.arrays[f"map/{name}"] * share, out=maps[name])
        headline |= run.arrays["map/reached"] & (run.farthest_m <= within_m)
    for name in ("probability", "deposit_m"):
        maps[name] /= count
    cell_m = maps["y_m"][1] - maps["y_m"][0], maps["x_m"][1] - maps["x_m"][0]
    maps["headline"] = ndimage.binary_fill_holes(closed(headline, cell_m, within_m / 8))
    return {f"map/{name}": layer for name, layer in maps.items()}

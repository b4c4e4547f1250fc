"""Runouts over cuts of the joints, and over what is not known of mobility and ground."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from scenarios.analyses.hazard import assets_of, hazard_of
from scenarios.analyses.runout import RunoutCase
from scenarios.execution.cache import StoredResults
from scenarios.execution.executor import Executor, required
from scenarios.results import Estimate, caveats
from scenarios.results.hazard import HazardResult, Protected
from scenarios.results.runs import RunoutResult
from scenarios.site import Site

MEMBER_BLOCKS = 500
MOST_FAILED_MEMBERS = 1 / 3
NO_FENCES = "fences stop single rocks only, and are left out of a runout"


class Ensemble(NamedTuple):
    hazard: HazardResult
    first: RunoutResult  # the usual run, which is pictured


def members_of(site: Site) -> list[RunoutCase]:
    """The usual runout first. A surface that has failed has no bridges, so no reading matters.

    Their resistances lie evenly through its distribution, on the very shares that an estimate
    reads off. So its ends do not wander as those of a random sample would.
    """
    seed, count = site.controls.seed, site.controls.runout.members
    shares = np.linspace(0, 1, count).clip(0.25 / (count - 1), 1 - 0.25 / (count - 1))
    cases = [RunoutCase.of(site)]
    for n, share in enumerate(np.delete(shares, count // 2).tolist(), 1):
        geometry = replace(cases[0].geometry, seed=seed + n)
        if (source := geometry.source) and source.finest:
            geometry = replace(geometry, source=replace(source, blocks=MEMBER_BLOCKS))
        cases.append(replace(RunoutCase.of(site, share), geometry=geometry, pictured=False))
    return cases


def run_hazard(site: Site, executor: Executor) -> Ensemble:
    cases, others = members_of(site), site.protections()
    said = [note for one in (site, *others.values()) for note in one.ground_notes]
    runs = required(executor.map(cases, "runouts", arrays=False), MOST_FAILED_MEMBERS)
    ran = [case for case, run in zip(cases, runs, strict=True) if run]
    if not runs[0]:  # another takes its place in the pictures
        ran[0] = replace(ran[0], pictured=True)
        required(executor.map(ran[:1], "runouts", arrays=False))
    stored: Sequence[RunoutResult] = StoredResults(executor.cache, ran, arrays=True)  # type: ignore[assignment]
    first, others_mapped = stored[0], map(stored.__getitem__, range(1, len(ran)))
    done = [run for run in runs if run]
    hazard = hazard_of(done, len(cases) - len(ran), chain([first], others_mapped))
    protections = [
        _protected(name, runs, members_of(other), executor) for name, other in others.items()
    ]
    said += caveats("note", NO_FENCES) * site.has_fences
    return Ensemble(hazard.but(protections=protections).noting(said), first)


def _protected(
    name: str, without: list[RunoutResult | None], cases: list[RunoutCase], executor: Executor
) -> Protected:
    tried = executor.map(cases, f"runouts with {name}", arrays=False)
    runs = required(tried, MOST_FAILED_MEMBERS)
    done = [run for run in runs if run]
    pairs = [
        (before, after) for before, after in zip(without, runs, strict=True) if before and after
    ]
    assets = [
        asset.but(
            volume_change_m3=Estimate.of(
                [after.assets[n].volume_m3 - before.assets[n].volume_m3 for before, after in pairs]
            )
        )
        for n, asset in enumerate(assets_of(done, len(runs) - len(done), pairs[0][0].blocks))
    ]
    return Protected(
        name=name,
        distance_m=Estimate.of([run.distance_m for run in done]),
        assets=assets,
        reach_is_lower_bound=any(not run or run.reach_is_lower_bound for run in runs),
    )

"""Alternative sliding surfaces, each put to the same readings."""

from dataclasses import replace

import numpy as np

from backanalysis.inversion.back_analysis import heeding
from backanalysis.inversion.calibration import calibrate
from backanalysis.inversion.inference import infer
from backanalysis.inversion.observations import match_record, readings_digest
from backanalysis.inversion.results import RankedSurface, RankResult, State
from backanalysis.inversion.verdict import Verdict, misfit
from scenarios.analyses.check import check_runout, check_site
from scenarios.analyses.runout import RunoutCase
from scenarios.errors import SettingError
from scenarios.execution.executor import Executor, required
from scenarios.orientation import line
from scenarios.progress import say
from scenarios.readers.monitoring import Record
from scenarios.results import Caveat
from scenarios.results.check import CheckResult
from scenarios.site import Site


def rank_surfaces(
    sites: dict[str, Site], record: Record, noise_mm: float | None, executor: Executor
) -> RankResult:
    """Weights are posterior chances, from equal prior ones."""
    slope_of, weighed = executor.runner.slope, []
    models = {name: check_site(one, slope_of(one.geometry)) for name, one in sites.items()}
    for one in sites.values():
        check_runout(one, slope_of(one.runout_geometry))
    for name, one in sites.items():
        say(f"Surface {name}")
        own = [caveat for caveat in models[name].caveats if caveat not in executor.caveats]
        executor.said += [Caveat(weight, f"{name}: {text}") for weight, text in own]
        weighed.append(
            _weigh(one, models[name], record, noise_mm, replace(executor, subject=f" of {name}"))
        )
    evidence = np.array([log_evidence for *_, log_evidence in weighed])
    weights = (
        np.exp(evidence - evidence.max()) if np.isfinite(evidence).any() else np.zeros(len(sites))
    )
    weights /= max(weights.sum(), 1.0)

    cases = [RunoutCase.of(one) for one in sites.values()]
    runouts = filter(None, required(executor.map(cases, "runouts")))
    outward, surfaces, fronts_m = line(next(iter(models.values())).sliding_azimuth_deg)[:2], [], {}
    for name, (verdict, state, _), weight, run in zip(
        sites, weighed, weights, runouts, strict=True
    ):
        reach = {"runout_m": run.distance_m, "runout_width_m": run.width_m, **dict(state)}
        reach["reach_is_lower_bound"] = run.reach_is_lower_bound
        surfaces.append(
            RankedSurface(
                name=name, verdict=verdict.name, reason=verdict.reason, weight=weight, **reach
            )
        )
        # Each toe is in another place, so compare where the fronts end up, not how far they go.
        fronts_m[name] = run.front_position @ outward
    surfaces.sort(key=lambda surface: -surface.weight)
    governing = max(fronts_m, key=fronts_m.__getitem__)
    return RankResult(
        surfaces=surfaces, governing=governing, readings_digest=readings_digest(record)
    )


def _weigh(
    site: Site, model: CheckResult, record: Record, noise_mm: float | None, executor: Executor
) -> tuple[Verdict, State, float]:
    try:
        seen = match_record(site, model, record, noise_mm)
    except SettingError as error:
        if not str(error).startswith(("station:", "block:")):
            raise
        return misfit("No fitted station is on it."), State(), -np.inf
    known = calibrate(site, model, executor)
    found = infer(known, replace(seen, moving_outside=()), executor, with_network=False)
    found = heeding(found, executor.caveats)
    executor.said += found.result.caveats
    state = State(**dict(found.result))
    if seen.moving_outside:
        # What the other stations give is kept, to show beside others' results for this surface.
        return misfit(seen.outside_reason), state, -np.inf
    verdict = Verdict(found.result.verdict, found.result.reason)
    if found.weighted is None:
        return verdict, state, -np.inf
    strays = np.log(list(found.curve.station_gains.values())) / max(
        site.controls.inversion.station_scatter, 0.05
    )
    # Each surface has the readings in millimetres of its own slip, and a density has units.
    log_evidence = found.weighted.log_evidence + np.log(found.curve.error_mm[1:]).sum()
    return verdict, state, log_evidence - float(strays @ strays) / 2

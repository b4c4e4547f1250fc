"""The whole back-analysis of one sliding surface, told as one story."""

from dataclasses import replace

import numpy as np

from backanalysis.inversion import outlook
from backanalysis.inversion.answers import least_squares_case
from backanalysis.inversion.calibration import calibrate
from backanalysis.inversion.inference import Inference, infer
from backanalysis.inversion.observations import Observations
from backanalysis.inversion.predictions import try_doing_nothing, try_what_ifs
from backanalysis.inversion.results import InvertResult, Outlook
from scenarios.errors import SettingError
from scenarios.execution.executor import Executor
from scenarios.results import Caveat, caveats
from scenarios.results.check import CheckResult
from scenarios.results.sweep import SweepResult
from scenarios.schema.geometry import Slide
from scenarios.schema.rock import Bridges
from scenarios.site import Site
from scenarios.sweeps.ensemble import Ensemble, run_hazard

OVERRULED = (
    "The model follows the readings so far, but its strengths are those of the past: act on the "
    "alarm."
)
WARNING_CHANCE, ALARM_CHANCE = 0.05, 0.5  # of collapse, by the model
HEAD_STEP = 2**0.5  # runouts take the head in steps of this, so that a new week seldom redoes them


def require_creep(slide: Slide, bridges: Bridges | None) -> None:
    if not slide.viscosity_pa_s_m or not slide.fast_strength_gain:
        mend = "Give its likely value, such as 1e12, and leave fast_strength_gain above 0"
        problem = f"without it nothing creeps, so readings cannot be matched. {mend}"
        raise SettingError("slide.viscosity_pa_s_m", problem)
    if bridges is None:
        problem = "a JPR needs the intact rock's strength"
        raise SettingError(
            "bridges", f"{problem}. Add [bridges] with cohesion_kpa and friction_deg"
        )


def back_analyse(
    site: Site,
    model: CheckResult,
    seen: Observations,
    sweep: SweepResult,
    prospect: outlook.Prospect,
    executor: Executor,
    always_run_out: bool,
    earlier_head_m: float | None,
) -> tuple[InvertResult, Ensemble | None]:
    """Any alarm among the executor's caveats overrules what would reassure.

    `earlier_head_m` is the head of the last analysis's runouts.
    """
    executor.said += _doomed(site, seen, sweep)
    found = heeding(infer(calibrate(site, model, executor), seen, executor), executor.caveats)
    prospect = replace(prospect, leapt=found.leapt)
    ahead = outlook_of(found, seen, prospect, np.random.default_rng(site.controls.seed))
    danger = _danger(ahead)  # which is known only now, and may be an alarm too
    found = heeding(replace(found, result=found.result.but(outlook=ahead)), danger)
    result, names = found.result.noting(danger), [one.name for one in site.stations]
    failing = site
    if result.highest_head_m and result.highest_head_m.median > 0:
        head_m = _runout_head_m(result.highest_head_m.median, earlier_head_m)
        failing = site.changed({}, site.timeline.at_head(head_m))
        result = result.but(runout_head_m=head_m)
    runouts = run_hazard(failing, executor) if result.answers or always_run_out else None
    arrays = {f"readings/{names.index(name)}": np.array(one).T for name, one in seen.series.items()}
    result = result.but(
        published=site.controls.published,
        readings_digest=seen.digest,
        runout_members=runouts.hazard.runs if runouts else [],
        reach_is_lower_bound=bool(runouts and runouts.hazard.reach_is_lower_bound),
        arrays=result.arrays | arrays | {"head_m": site.timeline.head_m()},
    )
    said = []
    if result.comparison and found.weighted:
        posterior = found.weighted.posterior
        nearest = least_squares_case(sweep, {names.index(n): seen.series[n] for n in seen.fitted})
        result = result.but(
            comparison=result.comparison.but(least_squares_case=nearest),
            what_if=[] if result.alarms else list(try_what_ifs(site, posterior, executor)),
            doing_nothing=[]
            if result.alarms
            else list(try_doing_nothing(site, posterior, executor)),
            runout_m=runouts and runouts.hazard.distance_m,
            runout_width_m=runouts and runouts.hazard.width_m,
        )
    if result.alarms and site.controls.what_if:
        said.append(
            "no what-if is run under an alarm, as the model would take the slope for steady"
        )
    elif site.controls.what_if and not result.comparison:
        said.append("no what-if is run, as that needs a slope that the readings have identified")
    said += [
        f"what if '{t.name}': it collapses in {t.chance}"
        for t in (*result.doing_nothing, *result.what_if)
        if t.collapses
    ]
    return result.noting(Caveat("warning", text) for text in said), runouts


def outlook_of(
    found: Inference, seen: Observations, prospect: outlook.Prospect, rng: np.random.Generator
) -> Outlook:
    if found.weighted:
        return outlook.of_moving_slope(found.weighted.posterior, seen.series, prospect, rng)
    if found.problem and found.still and found.still.slopes:
        return outlook.of_still_slope(found.problem, found.still.slopes, seen.series, prospect, rng)
    return outlook.by_warning_alone(prospect)


def _danger(ahead: Outlook) -> list[Caveat]:
    chance = ahead.probability_by_model or 0
    text = f"the model COLLAPSES within {ahead.days} days in {chance:.0%} of its futures"
    if chance > ALARM_CHANCE:
        return caveats("alarm", text)
    return caveats("warning", text.replace("COLLAPSES", "collapses")) * (chance > WARNING_CHANCE)


def _runout_head_m(inferred_m: float, earlier_m: float | None) -> float:
    if earlier_m and HEAD_STEP**-0.5 < earlier_m / inferred_m < HEAD_STEP**1.5:
        return earlier_m
    return float(HEAD_STEP ** np.ceil(np.log(inferred_m) / np.log(HEAD_STEP)))


def _doomed(site: Site, seen: Observations, sweep: SweepResult) -> list[Caveat]:
    """An alarm if something after the last reading fells every slope that stood until then."""
    read = site.timeline.dates[int(max(one.days[-1] for one in seen.series.values()))]
    stood = [case for case in sweep.cases if case.last_date and case.last_date >= str(read)]
    if not stood or any(case.outcome != "collapsed" for case in stood):
        return []
    last = max(str(case.last_date) for case in stood)
    text = f"every simulated slope that stands until the last reading COLLAPSES after {last}"
    return [Caveat("alarm", f"{text} or sooner. Check the blasts, water and changes planned")]


def heeding(found: Inference, known_caveats: list[Caveat]) -> Inference:
    """Under an alarm, no verdict says that the slope is still, or that all is explained."""
    result = found.result.noting(one for one in known_caveats if one.weight == "alarm")
    if result.alarms and result.verdict == "identified":
        result = result.but(reason=OVERRULED, advice="", meaning="")
    found = replace(found, result=result)
    if result.alarms and result.verdict == "upper_bound_only":
        refused = found.refused("The fitted stations hardly move, which the alarm contradicts.")
        return replace(refused, result=refused.result.but(outlook=result.outlook))
    return found

"""The state of a slope that has readings, and what to do about it."""

from backanalysis.inversion.results import ANSWERS, InvertResult
from scenarios.results import Estimate
from viz.results import Results
from viz.sections.headline.words import (
    Level,
    Sentence,
    in_days,
    keep_clear,
    state_on,
    to_do,
    under_alarm,
)

GO_ON = "go on reading the stations, above all after heavy rain and blasts"
PIEZOMETER = "put a piezometer at the sliding surface"
OFTEN = "read the stations often through a wet season"
TO_MEASURE = {  # by the unknown that widens the answer most
    **dict.fromkeys(("viscosity", "rate_effect"), OFTEN),
    **dict.fromkeys(("gain", "drainage"), PIEZOMETER),
    "datum": "survey the piezometer's height above the sliding surface",
}
POSSIBLE, SLIGHT = 0.1, 0.01  # probabilities of collapse that mean danger, and caution


def sentences(results: Results, found: InvertResult) -> tuple[Sentence, Sentence]:
    read, clear = found.readings, keep_clear(results)
    share = (found.outlook and found.outlook.probability_of_collapse) or 0.0
    if found.alarms:
        return under_alarm(results, read.last if read else None, _collapse(found))
    level: Level = "danger"
    if fos := found.answers.get("fos"):
        moves = "slips at times" if found.fos_now and found.fos_now.median > 1 else "is slipping"
        factors = _factors(fos, found.fos_now, "on that day" if read and read.stale else "now")
        state = f"the slope {moves}: {factors}{_collapse(found)}"
        falls = [trial for trial in found.doing_nothing if trial.collapses]
        for trial in [trial for trial in falls if trial.collapses > share * trial.runs][:1]:
            state += f"; left alone, it collapses within {trial.days} days in {trial.chance}"
        if found.fit and found.fit.grade == "poor":
            state += "; the model's fit to the readings is poor, so these figures are rough"
        level = "danger" if min(fos.low, (found.fos_now or fos).low) < 1 or falls else "caution"
        unknown = max(shares := found.variance_shares, key=shares.__getitem__, default="")
        steps = [clear, TO_MEASURE.get(unknown, GO_ON)]
        if _is_resting(found) and not falls:
            level, steps[0] = "caution", f"if the water nears a threshold of the outlook, {clear}"
    elif found.verdict == "upper_bound_only":
        state = f"the readings show no slip, which does not prove the slope safe{_collapse(found)}"
        level = "caution" if found.warnings or share >= SLIGHT else "quiet"
        if any("ccelerating" in warning for warning in found.warnings):
            state = f"the slope has hardly moved, but it is speeding up{_collapse(found)}"
        steps = [*["heed the warnings below"] * bool(found.warnings), GO_ON]
    else:
        state = f"the model cannot explain the readings, so failure may be near{_collapse(found)}"
        steps = [f"{clear} until an engineer has checked the readings, the water and the surface"]
    if share >= POSSIBLE:
        level, steps = "danger", [f"{clear} now", "have an engineer check the outlook at once"]
    if read and read.stale:
        state += "; those readings are too old to say how it stands now"
        level = "danger" if level == "danger" else "caution"
        steps = [clear, "read the stations again now"]
    return state_on(read.last_fitted if read else None, level, state), to_do(level, *steps)


def _is_resting(found: InvertResult) -> bool:
    """With nothing in the days ahead, or in the model's fit, to doubt that by."""
    outlook, now = found.outlook, found.fos_now
    if not (outlook and outlook.thresholds and now and found.fit) or found.fit.grade == "poor":
        return False
    accelerating = any("ccelerating" in warning for warning in found.warnings)
    share = outlook.probability_of_collapse
    return now.low > 1 and share is not None and share < SLIGHT and not accelerating


def _factors(highest: Estimate, now: Estimate | None, when: str) -> str:
    form, least = ANSWERS["fos"].form, min(highest.median, (now or highest).median)
    needs = ", and it needs 1 to stand still" * (least < 1)
    if not now:
        return f"its safety factor at the highest water is {highest.median:{form}}{needs}"
    both = f"{now.median:{form}} {when} and {highest.median:{form}} at the highest water"
    return f"its safety factor is {both}{needs}"


def overruled(found: InvertResult) -> bool:
    """Whether the outlook's probability would reassure where an alarm or a misfit forbids it."""
    share = found.outlook.probability_of_collapse if found.outlook else None
    doubted = bool(found.alarms) or found.verdict == "model_does_not_fit"
    return doubted and share is not None and share < POSSIBLE


def _collapse(found: InvertResult) -> str:
    if not (outlook := found.outlook) or overruled(found):
        return ""
    return f"; the probability of collapse within {in_days(outlook.days)} is {outlook.chance}"

"""What the back-analysis has found: its verdict, its answers, and the surfaces that it tried."""

from collections.abc import Iterator

from backanalysis.inversion.results import ANSWERS, InvertResult
from viz.results import Results
from viz.sections.headline.words import REACH_FORM
from viz.sections.parts import NAME, Cell, Heading, Heads, Part, Table, Text

VERDICTS = {
    "identified": "Identified",
    "upper_bound_only": "An upper bound only",
    "model_does_not_fit": "The model does not fit",
}


def parts(results: Results) -> Iterator[Part]:
    if not (found := results.invert):
        return
    yield Heading("Findings")
    overruled = ", but overruled by the alarm" * bool(found.alarms and found.answers)
    yield Text(found.reason, lead=f"{VERDICTS[found.verdict]}{overruled}.")
    if found.answers:
        yield from _answers(results, found)
    else:
        unconfirmed = "The runout here follows from the scenario as given, not from the readings."
        none = "These readings give no estimate of the JPR, strength, safety factor or runout."
        yield Text(f"{none} {unconfirmed * bool(results.runout)}")
    if fit := found.fit:
        poor = fit.grade == "poor" and found.answers
        wide = " The intervals are wider for it, and the answers are rough." * bool(poor)
        yield Text(f"{fit}{wide}", "box" if poor else "")
    yield from reach(results)
    yield from _surfaces(results, found)


def reach(results: Results) -> Iterator[Part]:
    """Where the first screen's distance comes from."""
    if (reach_m := results.reach_m) is not None:
        source = "farthest block of any run"
        if results.hazard and results.hazard.farthest_m:
            source = "upper end of the 90% interval of the farthest block"
        bound = " It is a lower bound." * results.reach_is_lower_bound
        said = f"The reach of {reach_m:{REACH_FORM}} m, given failure, is the {source}"
        yield Text(f"{said}, in plan from the toe.{bound}")


def _answers(results: Results, found: InvertResult) -> Iterator[Part]:
    labels = {key: ANSWERS[key].full for key in found.answers}
    rows: list[tuple[Cell, ...]] = [
        (
            label + " (a lower bound)" * (results.reach_is_lower_bound and "runout" in key),
            found.answers[key],
            found.published.get(key),
        )
        for key, label in labels.items()
    ]
    rows.insert(
        1, ("The same, over plausible bridge strengths and depths", found.persistence_range, None)
    )
    forms = [ANSWERS[key].form for key in ("persistence", *labels)]
    columns = [
        Heads(""),
        Heads("Ours", "g", True),
        *[Heads("Published", "g")] * bool(found.published),
    ]
    title = f"The answers{' before the alarm' * bool(found.alarms)}: medians, with 90% intervals"
    yield Table("Answers", title, columns, [row[: len(columns)] for row in rows], forms)
    if not found.alarms:
        yield Text(found.meaning)
    limit = not found.meaning and found.collapse_fos  # or it is an unknown, whose range that gives
    sentences = [
        "JPR, the joint persistence ratio, is the share of the sliding surface that has already "
        "broken. Readings fix only the total strength.",
        _water(results, found),
        limit
        and not found.alarms
        and f"Below a safety factor of 1 the model creeps, and below {limit:.2f} it collapses.",
        "The runout is that of the leading 5% of the volume.",
        found.published and "Published values are as printed, and may be measured in other ways.",
    ]
    yield Text(" ".join(map(str, filter(None, sentences))), "small")


def _water(results: Results, found: InvertResult) -> str:
    if (head_m := found.highest_head_m) and head_m.high > 0:
        implied = f"The highest head that the readings imply is {head_m:.2f} m"
        given = results.check and f"; the scenario's is {results.check.highest_head_m:.2f} m"
        return f"{implied}{given or ''}."
    if not results.check or not results.check.highest_head_m:
        return "The scenario has no head of water over its sliding surface."
    given = f"The scenario's highest head is {results.check.highest_head_m:.2f} m"
    inferred = "; the safety factor is at the head that the readings imply, which may differ"
    return f"{given}{inferred * bool(found.head_factor)}."


def _surfaces(results: Results, found: InvertResult) -> Iterator[Part]:
    if (ranked := results.rank) and ranked.readings_digest == found.readings_digest:
        columns = [NAME, Heads("Verdict"), Heads("Weight", ".0%"), Heads("JPR", ".3f", True)]
        caption = f"Sliding surfaces, by their fit. {ranked.governing} runs out farthest"
        yield Table(
            "Surfaces",
            ". ".join(filter(None, [caption, ranked.doubt])),
            [*columns, Heads("Runout given failure, m from its own toe", ".0f")],
            [
                (one.name, one.reason, one.weight, jpr, one.runout_m)
                for one in ranked.surfaces
                for jpr in [one.persistence if one.verdict == "identified" else None]
            ],
        )
    elif others := results.settings.get("alternative"):
        used = results.settings["slide"].get("alternative", "[slide]")
        unseen = "Not assessed. Run rockbridge rank, then analyse again"
        names = "[slide]", *(other["name"] for other in others)
        rows = [(name, "The surface of this report" if name == used else unseen) for name in names]
        yield Table("Surfaces", "Sliding surfaces", [NAME, Heads("Assessment")], rows)

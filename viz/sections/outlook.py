"""The days after the last reading: collapse, movement, and thresholds for an action plan."""

from collections.abc import Iterator

from backanalysis.inversion.results import InvertResult, Outlook, Threshold, chance_in_words
from viz.figures.outlook import outlook_figure
from viz.results import Results
from viz.sections.headline.monitored import POSSIBLE, overruled
from viz.sections.headline.words import in_days
from viz.sections.parts import Cell, Heading, Heads, Part, Picture, Table, Text, Worded

WATER = {
    "given": "The water of those days is as it was given. Other water gives another outlook.",
    "ensemble": "The weather of those days is not known, so the model tried many likely spells.",
    "constant": "The water is taken to stay as it is. A storm or a drawdown is not allowed for.",
}
MOVEMENT = Heads("Cumulative movement, mm", ".1f", True)
MOST_LISTED = 20  # stations on the page


def parts(results: Results) -> Iterator[Part]:
    if not (found := results.invert) or not (outlook := found.outlook):
        return
    yield Heading("Outlook")
    yield from _collapse(found, outlook)
    yield from _thresholds(found, outlook.thresholds)
    yield from _movement(results, outlook)


def chance(share: float | None) -> Worded:
    """In the words of the first screen."""
    return Worded(share, chance_in_words(share))


def _collapse(found: InvertResult, outlook: Outlook) -> Iterator[Part]:
    share, within = outlook.probability_of_collapse, in_days(outlook.days)
    lead = f"Probability of collapse within {within} of the last reading: {outlook.chance}."
    if share is None:
        why = "Neither the model nor the failure warning can say. That does not mean it is low."
        yield Text(why, "box", lead)
    elif overruled(found):
        cause = "The alarm overrules it" if found.alarms else "The model does not fit the readings"
        yield Text(f"Do not rely on this figure. {cause}.", "box danger", lead)
    elif found.readings and found.readings.stale:
        old = "The readings are too old for this to say how the slope stands now."
        yield Text(old, "box danger" if share >= POSSIBLE else "box", lead)
    else:
        yield Text("", "box danger" * (share >= POSSIBLE), lead)
    by_model, by_warning = outlook.probability_by_model, outlook.probability_by_warning
    if by_model is not None or outlook.model_weight:
        yield Text(WATER[outlook.water])
    unwarned = Worded(None, "it gives no date of failure")
    rows: list[tuple[str, Cell]] = [
        ("The model: the slopes that fit the readings, carried on", chance(by_model)),
        (
            "The failure warning: the readings' own run-up, as in the forecast",
            unwarned if by_warning is None else chance(by_warning),
        ),
        ("Together", chance(share)),
    ]
    title = f"Where the probability of collapse within {within} comes from"
    columns = [Heads("Source"), Heads("Probability", "g")]
    yield Table("Collapse", title, columns, rows, on_page=share is not None)


def _thresholds(found: InvertResult, thresholds: list[Threshold]) -> Iterator[Part]:
    if not thresholds:
        return
    rows: list[list[Cell]] = []
    for one in thresholds:
        moves = None if one.already_moving else one.starts_to_move
        values = moves, one.collapse_possible, one.collapse_likely
        rows.append([one.label, *map(Worded, values, one.texts)])
    labels = "It starts to move", "Collapse is possible (1 in 10)", "Collapse is likely (1 in 2)"
    title = "Thresholds for an action plan" + ", which the alarm overrules" * bool(found.alarms)
    yield Table("Thresholds", title, [Heads("Trigger"), *(Heads(s, "g") for s in labels)], rows)
    yield Text(
        "Each trigger acts alone, on the slope as it was at the last reading, so the thresholds "
        "change from one report to the next. Half of the slopes that fit the readings move at the "
        'first value. "Not by" gives the most that was tried. An engineer should set the '
        "plan's own levels on the safe side of these.",
        "small",
    )


def _movement(results: Results, outlook: Outlook) -> Iterator[Part]:
    if not (stations := {name: rows for name, rows in outlook.stations.items() if rows}):
        yield Text("There is no outlook of the stations' movement.")
        return
    caption = "The last readings, and the movement ahead if the slope stands."
    if (weight := outlook.model_weight) is not None:
        caption += (
            f" The model has a weight of {weight:.0%} in it."
            + " The rest goes by the pace of past readings alone, by how well that has done so far."
            * (weight < 1)
        )
    yield Picture("outlook", outlook_figure, caption)
    ends: list[list[Cell]] = []
    for name, (*_, end) in list(stations.items())[:MOST_LISTED]:
        read = results.readings_of(name)
        ends.append([name, None if read is None else float(read[-1, 1]), end.date[:10], end])
    title = "At the end of the outlook, if the slope stands, with a 90% band"
    title += f": the first {len(ends)} of {len(stations)} stations" * (len(ends) < len(stations))
    columns = [Heads("Station"), Heads("Last reading, mm", ".1f"), Heads("Date"), MOVEMENT]
    yield Table("Outlook ends", title, columns, ends, in_workbook=False)
    yield Table(
        "Outlook",
        "Each station's outlook, if the slope stands, with a 90% band",
        [Heads("Station"), Heads("Date"), MOVEMENT],
        [(name, row.date, row) for name, rows in stations.items() for row in rows],
        on_page=False,
    )

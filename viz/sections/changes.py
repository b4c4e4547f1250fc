"""What has changed since the earlier analyses in this folder."""

from collections.abc import Iterator

from backanalysis.inversion.results import EarlierAnswer
from viz.figures.outlook import answers_figure
from viz.results import Results
from viz.sections.findings import VERDICTS
from viz.sections.outlook import chance
from viz.sections.parts import Cell, Heading, Heads, Part, Picture, Table, Text

COLUMNS = [
    Heads("Last reading"),
    Heads("Verdict"),
    Heads("JPR", ".3f", True),
    Heads("Safety factor then", ".3f", True),
    Heads("At the highest head", ".3f", True),
    Heads("Collapse", "g"),
    Heads("Within, days", "d"),
]
MOST_LISTED = 5  # on the page


def parts(results: Results) -> Iterator[Part]:
    if not (found := results.invert) or not (found.changes or found.earlier):
        return
    yield Heading("What has changed")
    yield from (Text(text, "item") for text in found.changes)
    caption = "What each analysis answered, by its last reading. Medians and 90% intervals."
    yield Picture("earlier", answers_figure, caption)
    rows = list(map(_row, reversed(found.earlier)))
    title = "The earlier answers, the newest first"
    yield Table("Earlier answers", title, COLUMNS, rows, on_page=False)
    title += f": {MOST_LISTED} of {len(rows):,}. The workbook has all" * (len(rows) > MOST_LISTED)
    yield Table("Latest answers", title, COLUMNS, rows[:MOST_LISTED], in_workbook=False)


def _row(one: EarlierAnswer) -> list[Cell]:
    return [
        f"{one.last_read:%Y-%m-%d %H:%M}".removesuffix(" 00:00"),
        "ALARM. " * one.alarm + VERDICTS[one.verdict],
        one.persistence,
        one.fos_now,
        one.fos,
        chance(one.probability_of_collapse),
        one.outlook_days,
    ]

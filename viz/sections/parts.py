"""What a section is made of. Nothing is drawn until a page asks for it."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from matplotlib.figure import Figure

from scenarios.results import Range
from viz.results import Results


class Number(NamedTuple):
    """One that needs other digits than its column's."""

    value: float
    form: str


class Worded(NamedTuple):
    """Words on the page. The workbook has the number, if there is one."""

    value: float | None
    text: str


Cell = str | float | Number | Worded | Range | None


class Heading(NamedTuple):
    text: str


class Text(NamedTuple):
    text: str
    style: str = ""  # a class of report.css
    lead: str = ""  # in bold, before the text


class Picture(NamedTuple):
    name: str
    draw: Callable[[Results], Figure | None]
    caption: str = ""
    # One that shows no more than this is drawn from a `Basis`, and kept.
    of: Literal["model", "runouts", "anything"] = "anything"


class Heads(NamedTuple):
    """Of one column of a table."""

    label: str
    form: str = ""  # of its numbers, which are set to the right; none for text
    estimate: bool = False  # its cells are estimates
    empty: str = "\N{EN DASH}"


class Table(NamedTuple):
    sheet: str
    title: str
    columns: Sequence[Heads]
    rows: Sequence[Sequence[Cell]]  # a table with none is left out
    forms: Sequence[str] = ()  # by row, in place of the columns'
    on_page: bool = True
    in_workbook: bool = True


Marker = Literal["title", "first screen", "next pane", "end of first screen", "runout in 3D"]
Part = Heading | Text | Picture | Table | Marker
NAME = Heads("Name")


def pairs(sheet: str, title: str, rows: Sequence[tuple[str, Cell]]) -> Table:
    return Table(sheet, title, [Heads("Item"), Heads("Value")], [row for row in rows if row[1]])

"""The first screen: the alarms, the title, three sentences, the hazard map and the warnings."""

from collections.abc import Iterator

from scenarios.results import LABELS
from viz.figures.maps import hazard_figure
from viz.results import Results, grid_of
from viz.sections.headline import headline
from viz.sections.parts import Cell, Part, Picture, Text, pairs


def parts(results: Results) -> Iterator[Part]:
    found, sentences = results.analysis, headline(results)
    said = [(LABELS[weight], text) for weight, text in results.caveats]
    alarms = sum(weight == "alarm" for weight, _ in results.caveats)
    verdict = f"{back.verdict}: {back.reason}" if (back := results.invert) else ""
    about: list[tuple[str, Cell]] = [
        ("Name", results.name),
        *said[:alarms],
        ("Remark", results.remark),
        *((one.lead, one.text) for one in sentences),
        *(("Changed", text) for text in (back.changes if back else ())),
        *said[alarms:],
        ("Verdict", verdict),
    ]
    yield pairs("About", "Read this first", about)._replace(on_page=False)
    yield from (Text(text, "box alarm", "ALARM:") for text in (found.alarms if found else ()))
    yield "title"
    yield "first screen"
    yield from (Text(one.text, f"headline {one.level}", one.lead) for one in sentences)
    yield Text(results.remark, "small")
    yield "next pane"
    if not grid_of(results.runout):
        yield Text("There is no hazard map: it needs a terrain and a runout.", "small")
    caption = "The ground that rock could reach, if the slope fails."
    yield Picture("hazard", hazard_figure, caption, "runouts")
    yield "next pane"
    yield from (Text(text, "box", "Warning:") for text in (found.warnings if found else ()))
    yield "end of first screen"

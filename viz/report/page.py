"""The report's page, from the parts of its sections."""

import base64
import hashlib
import json
from functools import partial
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from scenarios.folder import Folder
from scenarios.results import Range
from viz.figures.style import BLUE, png_of, short
from viz.kept import Kept
from viz.report.player import player_data
from viz.results import Results
from viz.scene.meshes import GROUND
from viz.scene.render import Renderer
from viz.scene.view import Look, View
from viz.sections import parts_of
from viz.sections.headline.words import day_in_words
from viz.sections.parts import Cell, Heading, Number, Picture, Table, Worded

NOT_GIVEN = "not given"
STILLS = "before", "after"


def page_of(results: Results, folder: Folder | None = None) -> str:
    """What no reading changes is kept in the `folder`."""
    parts = list(parts_of(results))
    kept = {"model": Kept(folder, results, runouts=False), "runouts": Kept(folder, results)}
    images = {}
    for part in (part for part in parts if isinstance(part, Picture)):
        draw, keeper = partial(png_of, part.draw), kept.get(part.of)
        if png := keeper.content(f"{part.name}.png", draw) if keeper else draw(results):
            images[part.name] = _uri(png, "png")
    player, no_gl = None, ""
    if results.runout:
        player = json.loads(kept["runouts"].content("player.json", _player))
        stills, no_gl = _stills(kept["runouts"])
        images |= {name: _uri(jpeg, "jpeg") for name, jpeg in stills.items()}
    script = files(__package__).joinpath("player.js").read_text(encoding="utf-8")
    loader = PackageLoader(__package__, ".")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    title = f"{results.name}: {'back-analysis and runout' if results.invert else 'design report'}"
    project, written = results.project, day_in_words(results.written_on)
    revision = f"revision {project.revision}" * bool(project.revision)
    footer = ", ".join(filter(None, [short(results.name), short(revision), written]))
    return templates.get_template("report.html").render(
        results=results,
        title=title,
        title_block={
            "Project": project.name or NOT_GIVEN,
            "Author": project.author or NOT_GIVEN,
            "Revision": project.revision or NOT_GIVEN,
            "Date": written,
        },
        footer="".join(f"\\{ord(letter):x} " for letter in footer),  # escaped for a string in CSS
        headings=[part.text for part in parts if isinstance(part, Heading)],
        parts=parts,
        kind_of=lambda part: part if isinstance(part, str) else type(part).__name__,
        cells=_cells,
        images=images,
        no_gl=no_gl,
        player=player,
        keys=GROUND | ({"Assets": BLUE} if player and player["assets"] else {}),
        script=script,
        # The page runs this one script and no other, whatever a label may hold.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _player(results: Results) -> bytes:
    return json.dumps(player_data(View(results, Look()))).encode()


def _stills(kept: Kept) -> tuple[dict[str, bytes], str]:
    """The slope before and after, and why matplotlib drew them, if it did."""
    found = {name: jpeg for name in STILLS if (jpeg := kept.get(f"{name}.jpeg"))}
    if len(found) == len(STILLS):
        return found, ""
    renderer = Renderer(view := View(kept.basis, Look()))
    found = dict(zip(STILLS, renderer.pictures([0, view.frame_at(None)], "jpeg"), strict=True))
    if not renderer.fallback:  # or the next report should try OpenGL again
        for name, jpeg in found.items():
            kept.put(f"{name}.jpeg", jpeg)
    return found, renderer.fallback


def _uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _cells(table: Table) -> list[list[str]]:
    def text(value: Cell, form: str, empty: str) -> str:
        if isinstance(value, Number):
            return format(*value)
        if isinstance(value, Worded):
            return value.text
        if isinstance(value, Range):
            return format(value, form).replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")
        if isinstance(value, bool):
            return "yes" if value else "no"
        return empty if value is None else value if isinstance(value, str) else format(value, form)

    return [
        [
            text(value, table.forms[n] if table.forms else column.form, column.empty)
            for value, column in zip(row, table.columns, strict=True)
        ]
        for n, row in enumerate(table.rows)
    ]

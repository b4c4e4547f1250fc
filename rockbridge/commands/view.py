"""`rockbridge view`: saved results in three dimensions."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rockbridge.commands.common import Json, Result, finish
from scenarios.errors import InputError


class Colour(StrEnum):
    displacement = "displacement"
    speed = "speed"
    joints = "joints"


def view(
    results: Annotated[Path, typer.Argument(help="A results folder.")],
    colour: Annotated[Colour, typer.Option(help="What colours the blocks.")] = Colour.displacement,
    time: Annotated[
        float | None, typer.Option(help="Seconds after failure.", show_default="the end")
    ] = None,
    section: Annotated[
        float | None,
        typer.Option(help="Cut along the slope, this many metres left of the mass's centre."),
    ] = None,
    png: Annotated[Path | None, typer.Option(help="Save a picture, with no window.")] = None,
    mp4: Annotated[Path | None, typer.Option(help="Save a film, with no window.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace those files.")] = False,
    as_json: Json = False,
) -> None:
    """Show the results in 3D."""

    def work() -> Result:
        from scenarios.folder import replacing
        from viz.results import Results
        from viz.scene.render import Renderer, open_window
        from viz.scene.view import Look, View

        shown = View(Results(results), Look(colour.value, section, time))
        for path, ending in ((png, ".png"), (mp4, ".mp4")):
            if path and (path.suffix.lower() != ending or path.is_dir()):
                raise InputError(f"{path}: name a file that ends in {ending}")
            if path and path.exists() and not force:
                raise InputError(f"{path}: it exists. Choose another name, or add --force")
        if mp4 and not shown.moves:
            raise InputError(f"{results}: nothing moves in it. Run runout first")
        renderer = Renderer(shown)
        if png:
            with replacing(png) as partial:
                partial.write_bytes(b"".join(renderer.pictures([shown.frame_at(time)], "png")))
        if mp4:
            with replacing(mp4) as partial:
                renderer.film(partial)
        if not png and not mp4:
            open_window(shown)
        files = [str(path) for path in (png, mp4) if path]
        notes = [f"Drawn by matplotlib. {renderer.fallback}"] if renderer.fallback else []
        return {"files": files, "notes": notes}

    finish(work, _words, as_json)


def _words(result: Result) -> str:
    return "\n".join([*result["notes"], *(f"Wrote {path}" for path in result["files"])])

"""`rockbridge view`: saved results in three dimensions."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import rockbridge
from rockbridge.commands.common import Json, Result, finish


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
        return rockbridge.view(
            results, colour=colour.value, time=time, section=section, png=png, mp4=mp4, force=force
        )

    finish(work, _words, as_json)


def _words(result: Result) -> str:
    return "\n".join([*result["notes"], *(f"Wrote {path}" for path in result["files"])])

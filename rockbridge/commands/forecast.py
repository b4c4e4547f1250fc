"""`rockbridge forecast`."""

from pathlib import Path
from typing import Annotated

import typer

import rockbridge
from rockbridge.commands.common import Json, Out, Result, Seed, finish

Texts = list[str] | None


def forecast(
    file: Annotated[Path, typer.Argument(help="A monitoring table.")],
    station: Annotated[str | None, typer.Option(help="One station.", show_default="all")] = None,
    horizon: Annotated[int, typer.Option(help="How many of its usual intervals ahead.")] = 6,
    model: Annotated[str, typer.Option(help="Such as auto, creep, drift, lstm or arma.")] = "auto",
    compare: Annotated[
        Texts, typer.Option(metavar="MODEL", help="Add a model to the back-test, or all.")
    ] = None,
    what_if: Annotated[
        Texts, typer.Option(metavar="DATE,COLUMN=VALUE", help="Future rain, a level or a blast.")
    ] = None,
    future: Annotated[
        bool,
        typer.Option("--future-rows", help="Take the what-if from rows after the last reading."),
    ] = False,
    level: Annotated[
        Texts, typer.Option(metavar="NAME=MM_PER_DAY", help="A velocity level of the site.")
    ] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="DATE", help="Replay this moment.", show_default="now")
    ] = None,
    tune: Annotated[
        bool, typer.Option("--tune", help="Tune the window, batch size and epochs of lstm.")
    ] = False,
    ablation: Annotated[
        bool, typer.Option("--ablation", help="Score the attention network input by input.")
    ] = False,
    assignments: Annotated[
        Texts,
        typer.Option("--set", metavar="KEY=VALUE", help="A table layout or forecast.* setting."),
    ] = None,
    seed: Seed = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Where will this station be, and is it heading for failure?"""
    from backanalysis.forecast.text import describe

    def work() -> Result:
        return rockbridge.forecast(
            file,
            station,
            horizon,
            model=model,
            compare=compare or (),
            what_if=what_if or (),
            future_rows=future,
            level=level or (),
            as_of=as_of,
            tune=tune,
            ablation=ablation,
            set=assignments or (),
            seed=seed or 0,
            out=out,
        )

    finish(work, describe, as_json)

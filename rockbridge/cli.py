"""The `rockbridge` command: each function of the Python API, with its parameters as options."""

import atexit
import gc
import inspect
import io
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from typer import Argument, Option

from rockbridge.command import COMMANDS
from rockbridge.saved import Colour
from scenarios.errors import InputError, RunError

Texts = list[str] | None
Colours = StrEnum("Colours", get_args(Colour))  # type: ignore[misc]
OBJECTS_AT_FIRST, OBJECTS_LATER = 500_000, 20_000  # that are made before garbage is collected
SCENARIO = "A TOML file, or a built-in case such as fengning."


def _option(kind: Any, words: str, *names: str, **more: Any) -> Any:
    return Annotated[kind, Option(*names, help=words, **more)]


def _flag(name: str, words: str) -> Any:
    return _option(bool, words, name)


PARAMETERS = {
    "scenario": Annotated[str, Argument(help=SCENARIO)],
    "others": Annotated[Texts, Argument(help="More scenarios, for the same table.")],
    "file": Annotated[Path, Argument(help="A monitoring table.")],
    "folder": Annotated[Path, Argument(help="Where to write them.")],
    "results": Annotated[Path, Argument(help="A results folder.")],
    "out": _option(Path | None, "Results folder.", show_default="results/<name>"),
    "set": _option(Texts, "Change a setting.", "--set", metavar="KEY=VALUE"),
    "seed": _option(int | None, "Seed of every random choice.", min=0),
    "workers": _option(int | None, "Runs side by side.", min=1, show_default="as suits"),
    "threads": _option(int | None, "Threads in each run.", min=1, show_default="as suits"),
    "scheduler": _option(str | None, "Run on this Dask cluster.", metavar="tcp://HOST:PORT"),
    "monitoring": _option(Path | None, "Readings in place of the scenario's."),
    "as_of": _option(str | None, "Replay this moment.", metavar="DATE", show_default="now"),
    "case": _option(str, "The built-in case to copy.", "--from"),
    "station": _option(str | None, "One station.", show_default="all"),
    "horizon": _option(int, "How many of its usual intervals ahead."),
    "model": _option(str, "Such as auto, creep, drift, lstm or arma."),
    "compare": _option(Texts, "Add a model to the back-test, or all.", metavar="MODEL"),
    "what_if": _option(Texts, "Future rain, a level or a blast.", metavar="DATE,COLUMN=VALUE"),
    "future_rows": _flag(
        "--future-rows", "Take the rain, levels and heads of the later rows as known."
    ),
    "level": _option(Texts, "A velocity level of the site.", metavar="NAME=MM_PER_DAY"),
    "tune": _flag("--tune", "Tune the window, batch size and epochs of lstm."),
    "ablation": _flag("--ablation", "Score the attention network input by input."),
    "failure": _flag("--failure", "Show how it starts to fail, from fos, in place of a runout."),
    "colour": _option(Colours, "What colours the blocks."),
    "time": _option(float | None, "Seconds after failure.", show_default="the end"),
    "section": _option(float | None, "Cut along the slope, this many metres left of the centre."),
    "png": _option(Path | None, "Save a picture, with no window."),
    "mp4": _option(Path | None, "Save a film, with no window."),
    "target": _option(float | None, "The safety factor to reach in every load case."),
    "force": _flag("--force", "Replace those files."),
    "as_json": _flag("--json", "Print one JSON object and nothing else."),
}


def _start_lightly() -> None:
    """Imports make many objects and no garbage."""
    gc.set_threshold(OBJECTS_AT_FIRST)
    gc.callbacks.append(lambda *_: gc.set_threshold(OBJECTS_LATER))
    # Pydantic would search every installed package for plugins, of which a command has no need.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


class _Program(typer.Typer):
    """It ends without taking its libraries apart, which adds a twentieth to a small command."""

    _status: int | None = None

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        atexit.register(self._leave)  # now, so that it follows every handler that a command adds
        try:
            return super().__call__(*arguments, **options)
        except SystemExit as end:
            self._status = end.code if isinstance(end.code, int) else None
            raise

    def _leave(self) -> None:
        if self._status is not None:
            with suppress(OSError):  # Python then reports it as usual
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(self._status)


def _as_command(function: Callable[..., Any]) -> Callable[..., None]:
    def run(as_json: bool, **options: Any) -> None:
        """Exit with 2 on bad input, 1 on failure and 130 on Ctrl-C."""
        for stream in (sys.stdout, sys.stderr):  # on Windows, a pipe lacks most scripts
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8")
        scenarios = [options.pop("scenario", None), *(options.pop("others", None) or ())]
        given = {name: value for name, value in options.items() if value is not None}
        try:
            result = function(*(one for one in scenarios if one is not None), **given)
        except (InputError, RunError, OSError) as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
        except KeyboardInterrupt:
            typer.echo("Stopped. Finished runs are kept: run the same command to go on", err=True)
            raise typer.Exit(130) from None
        typer.echo(json.dumps(result.as_json(), allow_nan=False) if as_json else result.text())
        raise typer.Exit(1 if getattr(result, "failed", 0) else 0)

    defaults: dict[str, Any] = {}
    for name, one in inspect.signature(function).parameters.items():
        if one.kind == one.VAR_KEYWORD:
            defaults |= dict.fromkeys(get_args(one.annotation)[0].__annotations__)
        else:
            defaults[name] = (
                None if one.kind == one.VAR_POSITIONAL or one.default == () else one.default
            )
    # Typer reads a command's arguments and options from its signature.
    parameters = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=value, annotation=PARAMETERS[name]
        )
        for name, value in (defaults | {"as_json": False}).items()
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run


_start_lightly()  # here, since reading the arguments already imports much
app = _Program(
    help="From the readings of a moving rock slope to its strength, safety factor and runout.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _name, _function in COMMANDS.items():
    app.command(_name, help=_function.__doc__)(_as_command(_function))

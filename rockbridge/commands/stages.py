"""The commands that take a scenario. Each is its function in the Python API, with options."""

from collections.abc import Callable
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

import typer

import rockbridge
from rockbridge.commands import describe
from rockbridge.commands.common import Json, Out, Seed, finish

Scenario = Annotated[str, typer.Argument(help="A TOML file, or a built-in case such as fengning.")]
Scenarios = Annotated[list[str], typer.Argument(help="One or more TOML files or built-in cases.")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the scenario."),
]
Workers = Annotated[
    int | None,
    typer.Option(min=1, help="Runs side by side.", show_default="as cores and memory allow"),
]
Threads = Annotated[
    int | None, typer.Option(min=1, help="Threads in each run.", show_default="as suits")
]
Monitoring = Annotated[Path | None, typer.Option(help="Readings in place of the scenario's.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, as in tcp://host:8786."),
]
_ALWAYS = {"out": Out, "set": Set, "seed": Seed, "workers": Workers, "threads": Threads}
_SINGLE = {"scenario": Scenario} | _ALWAYS
_SWEEP = {"scenario": Scenarios} | _ALWAYS | {"scheduler": Scheduler}
_BACKWARD = {"scenario": Scenario, "monitoring": Monitoring} | _ALWAYS | {"scheduler": Scheduler}
_STAGES: dict[str, tuple[dict[str, Any], str]] = {
    "analyse": (_BACKWARD, "The main job: every stage in turn, ending in report.html."),
    "check": (_SINGLE, "Is my input understood, and how long will it take?"),
    "fos": (_SINGLE, "What is the factor of safety?"),
    "simulate": (_SINGLE, "How does each station move, date by date?"),
    "shake": (_SINGLE, "How does each station move during one blast?"),
    "sweep": (_SWEEP, "What happens at every persistence, or over any other settings?"),
    "invert": (_BACKWARD, "Which persistence, safety and runout do my readings imply?"),
    "rank": (_BACKWARD, "Which sliding surface explains my readings?"),
    "runout": (_SINGLE, "If it fails, where does the rock go?"),
}


def _stage(name: str, as_json: bool, *arguments: Any, **options: Any) -> None:
    words = getattr(describe, "invert" if name == "analyse" else name)
    finish(lambda: getattr(rockbridge, name)(*arguments, **options), words, as_json)


def _command(name: str, parameters: dict[str, Any]) -> Callable[..., None]:
    def command(scenario: str | list[str], as_json: bool, **options: Any) -> None:
        _stage(name, as_json, *([scenario] if isinstance(scenario, str) else scenario), **options)

    # Typer reads a command's arguments and options from its signature.
    defaults = {"scenario": Parameter.empty, "as_json": False}
    command.__annotations__ = parameters | {"as_json": Json}
    command.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(key, Parameter.KEYWORD_ONLY, default=defaults.get(key), annotation=kind)
            for key, kind in command.__annotations__.items()
        ]
    )
    return command


def init(
    folder: Annotated[Path, typer.Argument(help="Where to write them.")],
    case: Annotated[str, typer.Option("--from", help="The built-in case to copy.")] = "starter",
    as_json: Json = False,
) -> None:
    """Give me a commented scenario.toml and sample tables to edit."""
    _stage("init", as_json, folder, case)


def verify(out: Out = None, as_json: Json = False) -> None:
    """Run the reference cases, and print computed against exact."""
    _stage("verify", as_json, out)


def register(app: typer.Typer) -> None:
    app.command()(init)
    for name, (parameters, question) in _STAGES.items():
        app.command(name, help=question)(_command(name, parameters))
    app.command()(verify)

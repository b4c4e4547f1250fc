"""The commands that take a scenario. Each is its function in the Python API, with options."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import rockbridge
from rockbridge.commands import describe
from rockbridge.commands.common import Json, Out, Result, Seed, finish

Scenario = Annotated[str, typer.Argument(help="A TOML file, or a built-in case such as fengning.")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the scenario."),
]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Runs side by side.", show_default="all cores")
]
Threads = Annotated[
    int | None, typer.Option(min=1, help="Threads in each run.", show_default="as suits")
]
Monitoring = Annotated[Path | None, typer.Option(help="Readings in place of the scenario's.")]


def _stage(
    name: str, words: Callable[[Result], str], as_json: bool, *arguments: Any, **options: Any
) -> None:
    finish(lambda: getattr(rockbridge, name)(*arguments, **options), words, as_json)


def forward_command(name: str, words: Callable[[Result], str]) -> Callable[..., None]:
    def command(
        scenario: Scenario,
        out: Out = None,
        changes: Set = None,
        seed: Seed = None,
        workers: Workers = None,
        threads: Threads = None,
        as_json: Json = False,
    ) -> None:
        _stage(
            name,
            words,
            as_json,
            scenario,
            out=out,
            set=changes,
            seed=seed,
            workers=workers,
            threads=threads,
        )

    return command


def backward_command(name: str, words: Callable[[Result], str]) -> Callable[..., None]:
    def command(
        scenario: Scenario,
        monitoring: Monitoring = None,
        out: Out = None,
        changes: Set = None,
        seed: Seed = None,
        workers: Workers = None,
        threads: Threads = None,
        as_json: Json = False,
    ) -> None:
        _stage(
            name,
            words,
            as_json,
            scenario,
            monitoring,
            out=out,
            set=changes,
            seed=seed,
            workers=workers,
            threads=threads,
        )

    return command


def init(
    folder: Annotated[Path, typer.Argument(help="Where to write them.")],
    case: Annotated[str, typer.Option("--from", help="The built-in case to copy.")] = "starter",
    as_json: Json = False,
) -> None:
    """Give me a commented scenario.toml and sample tables to edit."""
    _stage("init", describe.init, as_json, folder, case)


def verify(out: Out = None, as_json: Json = False) -> None:
    """Run the reference cases, and print computed against exact."""
    _stage("verify", describe.verify, as_json, out)


def register(app: typer.Typer) -> None:
    app.command()(init)
    for name, make, words, question in (
        (
            "analyse",
            backward_command,
            describe.invert,
            "The main job: every stage in turn, ending in report.html.",
        ),
        (
            "check",
            forward_command,
            describe.check,
            "Is my input understood, and how long will it take?",
        ),
        ("fos", forward_command, describe.fos, "What is the factor of safety?"),
        (
            "simulate",
            forward_command,
            describe.simulate,
            "How does each station move, date by date?",
        ),
        ("shake", forward_command, describe.shake, "How does each station move during one blast?"),
        ("sweep", forward_command, describe.sweep, "What happens at every persistence?"),
        (
            "invert",
            backward_command,
            describe.invert,
            "Which persistence, safety and runout do my readings imply?",
        ),
        ("rank", backward_command, describe.rank, "Which sliding surface explains my readings?"),
        ("runout", forward_command, describe.runout, "If it fails, where does the rock go?"),
    ):
        app.command(name, help=question)(make(name, words))
    app.command()(verify)

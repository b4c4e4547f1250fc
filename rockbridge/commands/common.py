"""What all commands share: their options, their output and their exit status."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from scenarios.errors import InputError, RunError

Result = dict[str, Any]
Out = Annotated[
    Path | None, typer.Option("--out", help="Results folder.", show_default="results/<name>")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Seed = Annotated[int | None, typer.Option("--seed", min=0, help="Seed of every random choice.")]


def finish(work: Callable[[], Result], describe: Callable[[Result], str], as_json: bool) -> None:
    """Do the work and print its result. Exit with 2 on bad input, 1 on failure, 130 on Ctrl-C."""
    try:
        result = work()
    except (InputError, RunError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
    except KeyboardInterrupt:
        typer.echo("Stopped. Finished runs are kept: run the same command to go on", err=True)
        raise typer.Exit(130) from None
    typer.echo(json.dumps(result, allow_nan=False) if as_json else describe(result))
    if result.get("failed"):
        raise typer.Exit(1)

"""What makes a function a command. It imports heavy libraries only when it runs."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypedDict

from scenarios.overrides import Overrides, Tables

if TYPE_CHECKING:
    from scenarios.results import Result

P = ParamSpec("P")
COMMANDS: dict[str, Callable[..., "Result"]] = {}
ScenarioSource = str | Path | Tables
"""A TOML file, the name of a built-in case, or what such a file would hold."""


class Options(TypedDict, total=False):
    """The options of the command line, by the same names."""

    out: str | Path | None
    set: Overrides | None
    seed: int | None
    workers: int | None
    threads: int | None


class BatchOptions(Options, total=False):
    """Those of a command that runs many simulations."""

    scheduler: str | None


class ReadingOptions(BatchOptions, total=False):
    """Those of a command that reads the monitoring table."""

    as_of: str | None


class OutlookOptions(ReadingOptions, total=False):
    """Those of a command that looks past the last reading."""

    future_rows: bool


def command(function: Callable[P, "Result"]) -> Callable[P, dict[str, Any]]:
    """The command line gets the typed result, and Python its JSON."""
    COMMANDS[function.__name__] = function

    @wraps(function)
    def public(*arguments: P.args, **options: P.kwargs) -> dict[str, Any]:
        return function(*arguments, **options).as_json()

    return public

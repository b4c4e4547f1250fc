"""What every stage starts from: a checked scenario, its calendar and its results folder."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, cast

from scenarios.errors import InputError
from scenarios.folder import Folder, safe_name
from scenarios.load import parse_scenario, read_tables
from scenarios.overrides import apply_overrides, with_values
from scenarios.progress import say
from scenarios.schema.scenario import Scenario

if TYPE_CHECKING:
    from scenarios.build.timeline import Timeline
    from scenarios.readers.monitoring import Record
    from scenarios.runs.workshop import Workshop
    from scenarios.store import Run

Source = str | Path | dict[str, Any]
"""A scenario: a TOML file, the name of a built-in case, or what such a file would hold."""
Result = dict[str, Any]


class Options(TypedDict, total=False):
    """The options of the command line, by the same names."""

    out: str | Path | None
    set: Sequence[str] | Mapping[str, Any] | None
    seed: int | None
    workers: int | None
    threads: int | None


class BatchOptions(Options, total=False):
    """Those of a command that runs many simulations."""

    scheduler: str | None


@dataclass(frozen=True)
class Session:
    scenario: Scenario
    timeline: "Timeline"
    model: "Run"  # what `check` reports
    workshop: "Workshop"

    @property
    def folder(self) -> Folder:
        return self.workshop.folder

    def finish(self, command: str, summary: Result, run: "Run | None" = None) -> Result:
        """Store a stage's result under its command's name, with the caveats that go with it."""
        from scenarios.store import encode

        known = self.model.summary
        caveats = {
            key: list(dict.fromkeys([*known[key], *summary.get(key, ())]))
            for key in ("notes", "warnings")
        }
        result = {"name": self.scenario.name, "remark": self.scenario.remark} | summary | caveats
        if run:
            self.folder.write(
                f"{command}.h5", encode(replace(run, summary=result, settings=self.model.settings))
            )
        self.folder.write_json(f"{command}.json", result)
        return result | {"out": str(self.folder.path)}


def tables_of(source: Source, options: Options) -> tuple[dict[str, Any], Path]:
    """What a scenario holds after the options' changes, and the file that its paths start from."""
    if unknown := options.keys() - BatchOptions.__optional_keys__:
        raise TypeError(f"no such option: {', '.join(sorted(unknown))}")
    for name, count in options.items():
        if name in ("workers", "threads") and isinstance(count, int) and count < 1:
            raise InputError(f"{name}={count}: give 1 or more")
    tables, path = (
        (source, Path("scenario.toml")) if isinstance(source, dict) else read_tables(source)
    )
    changes, seed = options.get("set") or (), options.get("seed")
    if isinstance(changes, Mapping):
        tables = with_values(tables, changes)
    else:
        tables = apply_overrides(tables, list(changes))
    return tables | ({} if seed is None else {"seed": seed}), path


def scenario_of(source: Source, options: Options) -> Scenario:
    return parse_scenario(*tables_of(source, options))


@contextmanager
def session(
    scenario: Scenario,
    options: Options,
    files: Sequence[str],
    *,
    dated: bool = False,
    readings: "Record | None" = None,
    lean: bool = False,
) -> Iterator[Session]:
    """Check all input, then open the folder. `files` are those that the command will write.

    A `lean` session's model has no arrays, which would only add to a large run's memory.
    """
    timeline, model = checked(scenario, dated, readings)
    model = replace(model, arrays={}) if lean else model
    with workshop_of(scenario, options, files) as workshop:
        yield Session(scenario, timeline, model, workshop)


def checked(
    scenario: Scenario, dated: bool = False, readings: "Record | None" = None
) -> tuple["Timeline", "Run"]:
    """A scenario's calendar, and what `check` reports of it."""
    from dem import is_compiled
    from scenarios.build.blasts import require_blast_dates
    from scenarios.build.timeline import build_timeline
    from scenarios.runs.inspection import inspect

    timeline = build_timeline(scenario, readings)
    if dated and not timeline.days:
        raise scenario.error(
            "calendar", "there are no dates. Give it a start and an end, or add readings"
        )
    if dated:
        require_blast_dates(scenario)
    if not is_compiled():
        say("Compiling the engine. This takes about a minute, once.")
    return timeline, inspect(scenario, timeline)


@contextmanager
def workshop_of(scenario: Scenario, options: Options, files: Sequence[str]) -> Iterator["Workshop"]:
    from scenarios.runs.workshop import Workshop

    scheduler = cast(BatchOptions, options).get("scheduler")
    with Folder(Path(options.get("out") or Path("results") / safe_name(scenario.name))) as folder:
        folder.claim(files)
        yield Workshop(folder, options.get("workers"), options.get("threads"), scheduler)

"""What every stage starts from: a checked scenario, its calendar and its results folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from scenarios.folder import Folder, safe_name
from scenarios.load import load_scenario, parse_scenario
from scenarios.overrides import apply_overrides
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
    set: Sequence[str] | None
    seed: int | None
    workers: int | None
    threads: int | None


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
        from dataclasses import replace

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


def scenario_of(source: Source, options: Options) -> Scenario:
    overrides, seed = list(options.get("set") or ()), options.get("seed")
    if isinstance(source, dict):
        return parse_scenario(
            apply_overrides(source, overrides) | ({} if seed is None else {"seed": seed})
        )
    return load_scenario(source, overrides, seed)


@contextmanager
def session(
    scenario: Scenario,
    options: Options,
    files: Sequence[str],
    *,
    dated: bool = False,
    readings: "Record | None" = None,
) -> Iterator[Session]:
    """Check all input, then open the folder. `files` are those that the command will write."""
    from dem import is_compiled
    from scenarios.build.slope import build_slope
    from scenarios.build.timeline import build_timeline
    from scenarios.runs.history import dated_shots
    from scenarios.runs.inspection import inspect
    from scenarios.runs.workshop import Workshop

    timeline = build_timeline(scenario, readings)
    if dated and not timeline.days:
        raise scenario.error(
            "calendar", "there are no dates. Give it a start and an end, or add readings"
        )
    if not is_compiled():
        say("Compiling the engine. This takes about a minute, once.")
    model = inspect(scenario, timeline)
    if dated:
        dated_shots(scenario, build_slope(scenario), timeline)
    with Folder(Path(options.get("out") or Path("results") / safe_name(scenario.name))) as folder:
        folder.claim(files)
        yield Session(
            scenario,
            timeline,
            model,
            Workshop(folder, options.get("workers"), options.get("threads")),
        )

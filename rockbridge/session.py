"""What every command on a scenario starts from: its site, checked, and its results folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, cast

from dem import is_compiled
from rockbridge.command import Options, OutlookOptions, ReadingOptions, ScenarioSource
from scenarios.analyses.check import check_site
from scenarios.build.block_table import GivenBlocks
from scenarios.build.memory import hand_back
from scenarios.errors import InputError, RunError, in_scenario
from scenarios.execution.cache import RunCache
from scenarios.execution.executor import Executor
from scenarios.fingerprint import Memo
from scenarios.folder import RUNS, Folder, safe_name
from scenarios.load import parse_scenario, read_tables
from scenarios.overrides import Tables, apply_overrides
from scenarios.progress import say
from scenarios.results.check import CheckResult
from scenarios.settings import same_settings
from scenarios.site import MOST_STORED_BLOCKS, Site, resolve, settings_of
from scenarios.store import R, Run, Settings, encode, read_run

if TYPE_CHECKING:
    from scenarios.readers.monitoring import Record


class Session:
    """Its caveats only grow, and every result that it stores carries them all."""

    readings: "Record | None" = None  # others than the scenario's own
    as_of: datetime | None = None

    def __init__(self, source: ScenarioSource, options: Options) -> None:
        if unknown := options.keys() - OutlookOptions.__optional_keys__:
            raise TypeError(f"no such option: {', '.join(sorted(unknown))}")
        for name, count in options.items():
            if name in ("workers", "threads") and isinstance(count, int) and count < 1:
                raise InputError(f"{name}={count}: give 1 or more")
        tables, self.path = (
            (source, Path("scenario.toml")) if isinstance(source, dict) else read_tables(source)
        )
        seed = {} if options.get("seed") is None else {"seed": options["seed"]}
        tables = apply_overrides(tables, options.get("set") or ()) | seed
        self.scenario, self.memo = parse_scenario(tables, self.path), Memo()
        if len(self.scenario.block) > MOST_STORED_BLOCKS:  # they would outweigh their contacts
            self.scenario = self.scenario.changed({"block": GivenBlocks.of(self.scenario.block)})
            del tables["block"]
            hand_back(len(self.scenario.block))
        self._tables = tables
        self.name, self.remark = self.scenario.name, self.scenario.remark
        self._options = cast(ReadingOptions, options)

    @cached_property
    def tables(self) -> Tables:
        """What the file holds, with the options' changes."""
        if isinstance(blocks := self.scenario.block, GivenBlocks):
            return self._tables | {"block": [one.model_dump(mode="json") for one in blocks]}
        return self._tables

    @cached_property
    def site(self) -> Site:
        return resolve(self.scenario, self.readings, self.as_of, self.memo)

    @cached_property
    def settings(self) -> Settings:
        return settings_of(self.scenario, self.memo)

    @cached_property
    def folder(self) -> Folder:
        return Folder(Path(self._options.get("out") or Path("results") / safe_name(self.name)))

    @cached_property
    def executor(self) -> Executor:
        cache, options = RunCache(self.folder.path / RUNS), self._options
        return Executor(
            cache, options.get("workers"), options.get("threads"), options.get("scheduler")
        )

    @cached_property
    def model(self) -> CheckResult:
        """What `check` reports."""
        if not is_compiled():
            say("Compiling the engine. This takes about a minute, once.")
        return check_site(self.site, self.executor.runner.slope(self.site.geometry))

    def refine(self) -> None:
        """Unless the scenario gives a count of blocks, take the one at which `fos` converges."""
        from scenarios.sweeps.resolution import refine

        if (source := self.site.geometry.source) and source.finest:
            checked = self.model  # bad input is refused before any run
            with self.folder:
                self.site = self.site.at(refine(self.site, self.executor).resolution)
            slope = self.executor.runner.slope(self.site.geometry)
            self.model = check_site(self.site, slope).but(inputs=checked.inputs)

    @contextmanager
    def writing(self, *stages: str, files: Sequence[str] = ()) -> Iterator[None]:
        """Check the site, then open the folder to write these stages and other files."""
        self.executor.said += self.model.caveats
        with self.folder:
            self.folder.claim([*(f"{s}.{kind}" for s in stages for kind in ("json", "h5")), *files])
            yield

    @contextmanager
    def answering(self, *stages: str, files: Sequence[str] = ()) -> Iterator[None]:
        """As `writing`. If it fails, an earlier answer of the last stage must not pass for its."""
        try:
            with self.writing(*stages, files=files):
                yield
        except InputError:  # a refusal changes nothing
            raise
        except BaseException:
            if (self.folder.path / f"{stages[-1]}.json").is_file():
                with suppress(InputError, RunError, OSError), self.folder:  # the first error counts
                    self._set_aside(f"{stages[-1]}.json", f"{stages[-1]}.png")
            raise

    def outdate_report(self, readings_digest: str | None = None) -> bool:
        """Mark the folder's report, if it is of other settings or readings. Returns whether."""
        from viz.report import FILE, mark_outdated

        stored = (self.folder.path / name for name in ("invert.h5", "design.h5"))
        if (
            not (path := next(filter(Path.is_file, stored), None))
            or not (path.parent / FILE).is_file()
        ):
            return False
        then = read_run(path, arrays=False)
        same_readings = readings_digest in (None, then.summary.get("readings_digest"))
        if outdated := not (same_settings(then.settings, self.settings) and same_readings):
            mark_outdated(
                self.folder, [c.text for c in self.executor.caveats if c.weight == "alarm"]
            )
            self._set_analysis_aside()
        return outdated

    def _set_analysis_aside(self) -> None:
        """Its files that carry no date or banner must not pass for those of a later run."""
        from viz.exports import outlines, workbook

        if self.folder.owns("analyse.json"):
            self._set_aside("analyse.json", *workbook.FILES, *outlines.FILES)

    def _set_aside(self, *names: str) -> None:
        for name in filter(self.folder.owns, names):
            self.folder.write(f"earlier/{name}", (self.folder.path / name).read_bytes())
            self.folder.discard(name)

    def finish(self, command: str, result: R, told: bool = False) -> R:
        """Store a stage's result. It is `told` if its caveats were counted with its batch's."""
        self.executor.said += [] if told else result.caveats
        result = result.but(name=self.name, remark=self.remark).noting(self.executor.caveats)
        if command != "analyse":  # whose arrays are in its stages' files
            self.folder.write(f"{command}.h5", encode(Run.of(result, self.settings)))
        self.folder.write_json(f"{command}.json", result.as_json())
        return result.but(out=str(self.folder.path))


@contextmanager
def session(source: ScenarioSource, options: Options) -> Iterator[Session]:
    """Within the block, a SettingError names the scenario's file."""
    work = Session(source, options)
    with in_scenario(work.path):
        yield work

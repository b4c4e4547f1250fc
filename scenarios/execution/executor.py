"""Getting cases run, never twice, and losing none of their caveats."""

from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from scenarios.analyses.case import Case, Means
from scenarios.build.memory import hand_back
from scenarios.errors import RunError
from scenarios.execution.cache import RunCache, StoredResults
from scenarios.execution.runner import Runner
from scenarios.progress import progress
from scenarios.results import Caveat, Failure, Result
from scenarios.store import R, Run

BLOCKS_PER_DEFAULT_THREAD = 3000
FAILED = "the run failed, which says nothing about the slope"


@dataclass
class Executor:
    cache: RunCache
    workers: int | None = None  # default: as many as the cores and the memory allow
    threads: int | None = None  # of each run; default: one, but more for a large run alone
    scheduler: str | None = None  # the address of a Dask cluster, in place of local processes
    runner: Runner = field(default_factory=Runner)
    reused: set[str] = field(default_factory=set)
    subject: str = ""  # what its batches are about, where a command compares several things
    said: list[Caveat] = field(default_factory=list)  # by single runs, and by its users
    tallies: dict[Caveat, list[str]] = field(default_factory=dict)  # by batches: how often in each

    @property
    def caveats(self) -> list[Caveat]:
        """Of every result that it has handed out. Whatever a command stores carries them all."""
        return self.said + [
            Caveat(weight, f"in {' and '.join(dict.fromkeys(counts))} {text}")
            for (weight, text), counts in self.tallies.items()
            if (weight, text) not in self.said  # as it is, if it holds for the slope as given
        ]

    def one(self, case: Case[R], label: str, ticks: int = 1) -> R:
        """Run a case in this process. Raises RunError if it breaks down."""
        result: R | Failure
        if stored := self.cache.stored(case.name):
            result = stored.result(case.gives)
        else:
            slope = self.runner.slope(case.geometry)
            # Threads that wait on each other crawl on a busy machine: only a large run risks them.
            if (usual := slope.model.blocks // BLOCKS_PER_DEFAULT_THREAD) > 1:
                from scenarios.execution.local import usable_cores

                usual = min(usual, usable_cores())
            with progress(label, ticks) as show:
                means = Means(
                    self.threads or max(usual, 1), show, self.cache.checkpoints(case.name)
                )
                result = case.run(slope, means)
                show(ticks)
            hand_back(slope.model.blocks)
            self.cache.keep(case.name, Run.of(result, case.settings()))
        if isinstance(result, Failure):
            raise RunError(
                f"the run broke down, and says nothing about the slope: {result.failure}"
            )
        self.said += result.caveats
        return result

    def map(
        self, cases: Sequence[Case[R]], noun: str, arrays: bool = True
    ) -> Sequence[R | Failure]:
        """Run cases side by side. One that breaks down is recorded, and the others go on."""
        said: dict[str, list[Caveat]] = {}
        waiting, causes = [], []
        for name, case in {case.name: case for case in cases}.items():
            if stored := self.cache.stored(name):
                self.reused.add(name)
                said[name] = stored.result(Result).caveats
            else:
                waiting.append(case)
        if waiting:
            with (
                progress(noun.capitalize(), len(waiting)) as show,
                closing(self._run(waiting)) as ended,
            ):
                for done, (case, result) in enumerate(ended, 1):
                    self.cache.keep(case.name, Run.of(result, case.settings()))
                    said[case.name] = result.caveats
                    if isinstance(result, Failure):
                        causes.append(result.failure)
                        text = f"{FAILED}: {causes[0]}"
                        said[case.name] = [Caveat("warning", text)]
                    show(done)
        totals = Counter(case.kind for case in cases)
        counts = Counter((caveat, case.kind) for case in cases for caveat in said[case.name])
        for caveat, kind in dict(sorted(counts, key=counts.__getitem__)).items():
            count = f"{counts[caveat, kind]} of {totals[kind]} {noun}{self.subject}"
            self.tallies.setdefault(caveat, []).append(count)
        return StoredResults(self.cache, cases, arrays)

    def _run(self, cases: list[Case[Any]]) -> Generator[tuple[Case[Any], Result], None, None]:
        """Every way of running yields each case once, as it ends, and stops when it is closed."""
        from scenarios.execution import dask, local  # which a lone run need not load

        if self.scheduler:
            return dask.results(cases, self.scheduler, self.workers, self.threads or 1)
        return local.results(cases, self.workers, self.threads or 1, self.cache, self.runner)


def required(results: Sequence[R | Failure], most_failed: float = 0.0) -> list[R | None]:
    """None for each that failed. Raises RunError if they are over this share."""
    found = list(results)
    causes = [result.failure for result in found if isinstance(result, Failure)]
    if len(causes) > most_failed * len(found):
        count = f"{len(causes)} of {len(found)} runs"
        raise RunError(f"{count} broke down, which is too many to go on: {causes[0]}")
    return [None if isinstance(result, Failure) else result for result in found]

"""Getting jobs done, and never doing one twice."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from scenarios.build.slope import build_slope
from scenarios.errors import RunError
from scenarios.fingerprint import fingerprint
from scenarios.folder import RUNS, Folder
from scenarios.progress import progress
from scenarios.runs import cluster, processes
from scenarios.runs.jobs import Job
from scenarios.runs.processes import usable_cores
from scenarios.runs.shelf import Shelf, StoredRuns
from scenarios.store import Run

BLOCKS_PER_DEFAULT_THREAD = 3000


@dataclass
class Workshop:
    folder: Folder
    workers: int | None = None  # default: as many as the cores and the memory allow
    threads: int | None = None  # of each run; default: one, but more for a large run alone
    scheduler: str | None = None  # the address of a Dask cluster, in place of local processes
    reused: set[str] = field(default_factory=set)
    _contents: dict[Path, str] = field(default_factory=dict)  # of input files, when first seen

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.folder.path / RUNS)

    def one(self, job: Job, label: str, ticks: int = 1) -> Run:
        """Do a job in this process. Raises RunError if it breaks down."""
        self._require_unchanged(job.files)
        if (run := self.shelf.stored(job.name)) is None:
            with progress(label, ticks) as show:
                run = job.run(self.threads or _threads_for(job), self.shelf, show)
                show(ticks)
            self._keep(job, run)
        run.require(f"{job.scenario.source}: the run")
        return run

    def many(self, jobs: Sequence[Job], label: str, arrays: bool = True) -> Sequence[Run]:
        """Do jobs side by side. One that breaks down is recorded, and the others go on."""
        files = {path for job in jobs for path in job.files}
        self._require_unchanged(files)
        distinct = {job.name: job for job in jobs}
        self._require_unchanged(files)
        self.reused |= {name for name in distinct if self.shelf.stored(name)}
        if waiting := [job for name, job in distinct.items() if name not in self.reused]:
            with progress(label, len(waiting)) as show, closing(self._results(waiting)) as results:
                for done, (job, run) in enumerate(results, 1):
                    self._keep(job, run)
                    show(done)
        return StoredRuns(self.shelf, [job.name for job in jobs], arrays)

    def _results(self, jobs: Sequence[Job]) -> Generator[tuple[Job, Run], None, None]:
        """Every way of running yields each job once, as it ends, and stops when it is closed."""
        if self.scheduler:
            yield from cluster.results(jobs, self.scheduler, self.workers, self.threads or 1)
        else:
            yield from processes.results(jobs, self.workers, self.threads or 1, self.shelf)

    def _keep(self, job: Job, run: Run) -> None:
        self._require_unchanged(job.files)
        self.shelf.keep(job.name, run)

    def _require_unchanged(self, files: Iterable[Path]) -> None:
        """Or a run of the new contents would be kept under the name of the old."""
        for path in files:
            now = fingerprint(path) if path.is_file() else ""
            if self._contents.setdefault(path, now) != now:
                raise RunError(
                    f"{path}: it, or a side file of it, changed while runs were using it. "
                    "Run the command again"
                )


def _threads_for(job: Job) -> int:
    """Threads that wait on each other crawl on a busy machine, so only a large run risks them."""
    blocks = build_slope(job.scenario, job.kind == "runout").model.blocks
    return max(min(usable_cores(), blocks // BLOCKS_PER_DEFAULT_THREAD), 1)

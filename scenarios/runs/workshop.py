"""Doing jobs on all cores, and never doing one twice."""

import multiprocessing
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from scenarios.build.slope import build_slope
from scenarios.errors import InputError
from scenarios.folder import Folder, replacing
from scenarios.progress import progress
from scenarios.runs.jobs import Job
from scenarios.store import Run, encode, read_run

WORKER_BYTES, BYTES_PER_BLOCK = 350e6, 60e3  # a trial of a safety factor holds three states
BLOCKS_PER_DEFAULT_THREAD = 3000
TRIES = 3  # of a job whose worker dies under it


def usable_cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


@dataclass
class Workshop:
    folder: Folder
    workers: int | None = None  # default: as many as the cores and the memory allow
    threads: int | None = None  # of each run; default: one, but more for a large run alone
    reused: set[str] = field(default_factory=set)

    def path(self, name: str) -> Path:
        return self.folder.path / "runs" / f"{name}.h5"

    def stored(self, name: str, arrays: bool = True) -> Run | None:
        """An earlier result. One that is damaged, or that failed, counts as none."""
        try:
            run = read_run(self.path(name), arrays)
        except InputError:
            return None
        return None if run.failure else run

    def keep(self, name: str, run: Run) -> None:
        with replacing(self.path(name)) as partial:
            partial.write_bytes(encode(run))

    def one(self, job: Job, label: str, ticks: int = 1) -> Run:
        """Do a job in this process. Raises RunError if it breaks down."""
        if (run := self.stored(job.name)) is None:
            with progress(label, ticks) as show:
                run = job.run(self.threads or _threads_for(job), show)
                show(ticks)
            self.keep(job.name, run)
        run.require(f"{job.scenario.source}: the run")
        return run

    def many(self, jobs: Sequence[Job], label: str, arrays: bool = True) -> list[Run]:
        """Do jobs side by side. One that breaks down is recorded, and the others go on."""
        runs = {job.name: run for job in jobs if (run := self.stored(job.name, arrays))}
        self.reused |= runs.keys()
        if waiting := list({job.name: job for job in jobs if job.name not in runs}.values()):
            with progress(label, len(waiting)) as show:
                for done, (job, run) in enumerate(self._results(waiting), 1):
                    self.keep(job.name, run)
                    runs[job.name] = run if arrays else Run(run.summary)
                    show(done)
        return [runs[job.name] for job in jobs]

    def _results(self, jobs: list[Job]) -> Iterator[tuple[Job, Run]]:
        # A step here puts the kernels in the disk cache, so that no worker compiles them again.
        slope = build_slope(jobs[0].scenario, jobs[0].kind == "runout")
        solver = slope.solver(jobs[0].scenario)
        solver.run(1)
        solver.deepest_overlap()
        fitting = psutil.virtual_memory().available // (
            WORKER_BYTES + BYTES_PER_BLOCK * slope.model.blocks
        )
        workers = min(
            self.workers or max(min(usable_cores() // (self.threads or 1), int(fitting)), 1),
            len(jobs),
        )
        if workers == 1:
            yield from ((job, job.run(self.threads or 1)) for job in jobs)
            return
        waiting, tries = deque(jobs), Counter[str]()
        while waiting:
            yield from _until_a_worker_dies(waiting, tries, workers, self.threads or 1)


def _threads_for(job: Job) -> int:
    """Threads that wait on each other crawl on a busy machine, so only a large run risks them."""
    blocks = build_slope(job.scenario, job.kind == "runout").model.blocks
    return max(min(usable_cores(), blocks // BLOCKS_PER_DEFAULT_THREAD), 1)


def _until_a_worker_dies(
    waiting: deque[Job], tries: Counter[str], workers: int, threads: int
) -> Iterator[tuple[Job, Run]]:
    # A forked process hangs once torch or OpenMP has run, so workers are spawned.
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(min(workers, 61), multiprocessing.get_context("spawn"), _serve)
    running: dict[Future[Run], Job] = {}
    try:
        while waiting or running:
            # A job that was there when a worker died runs alone, so that only the guilty one fails.
            while waiting and len(running) < workers:
                if running and any(tries[job.name] for job in (waiting[0], *running.values())):
                    break
                future = pool.submit(waiting[0].run, threads)
                running[future] = waiting.popleft()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                run = future.result()
                yield running.pop(future), run
    except BrokenProcessPool:
        for job in running.values():
            tries[job.name] += 1
            if tries[job.name] < TRIES:
                waiting.appendleft(job)
            else:
                yield (
                    job,
                    Run({"failure": f"its process died {TRIES} times, perhaps for lack of memory"}),
                )
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        pool.shutdown(cancel_futures=True)


def _serve() -> None:
    """Leave Ctrl-C to the parent, and go when it goes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()

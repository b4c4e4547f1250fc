"""Doing jobs on this machine's cores."""

import multiprocessing
import os
import signal
import sys
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import wait
from types import ModuleType
from typing import Any

import psutil

from dem import is_compiled
from scenarios.build.slope import build_slope
from scenarios.runs.jobs import Job, most_blocks
from scenarios.runs.shelf import Shelf
from scenarios.runs.worker import serve
from scenarios.store import Run

WORKER_BYTES, BYTES_PER_BLOCK = 350e6, 40e3  # a trial of a safety factor holds three states
MOST_ON_WINDOWS = 60  # it cannot wait on more pipes at once
TRIES = 3  # of a job whose worker dies under it


def usable_cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def results(
    jobs: Sequence[Job], workers: int | None, threads: int, shelf: Shelf
) -> Generator[tuple[Job, Run], None, None]:
    """Each job with its run, as they end. One worker is this process itself."""
    workers = min(workers or _workers_for(jobs, threads), len(jobs))
    if workers == 1:
        yield from ((job, job.attempt(threads, shelf)) for job in jobs)
        return
    if not is_compiled():  # once here, and not in every worker
        with suppress(Exception):  # the job's own run will record it
            build_slope(jobs[0].scenario).solver(jobs[0].scenario).run(1)
    most = MOST_ON_WINDOWS if sys.platform == "win32" else workers
    # Sweeps run towards the weakest slope, which takes longest. Last, it would leave workers idle.
    yield from _side_by_side(deque(reversed(jobs)), min(workers, most), threads, shelf)


def _workers_for(jobs: Sequence[Job], threads: int) -> int:
    """As many as the cores allow, and the memory if all ran the job that asks for most blocks."""
    fitting = psutil.virtual_memory().available // (
        WORKER_BYTES + BYTES_PER_BLOCK * most_blocks(jobs)
    )
    return max(min(usable_cores() // threads, int(fitting)), 1)


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """A process started meanwhile inherits this, so it is deaf until it can ignore Ctrl-C."""
    if sys.platform == "win32":  # it has no signal masks
        yield
        return
    resource_tracker.ensure_running()  # its own start would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _Worker:
    """It has a pipe of its own, so that its death names its job and spoils no other's."""

    job: Job

    def __init__(self, threads: int, shelf: Shelf) -> None:
        self._means = threads, shelf
        # A forked process hangs once torch or OpenMP has run, so workers are spawned.
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=serve, args=(far_end,), daemon=True)
        # A spawned process runs its parent's script again, unless it cannot find one.
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            with _ctrl_c_held():
                self.process.start()
        finally:
            sys.modules["__main__"] = script
            far_end.close()

    def begin(self, job: Job) -> None:
        self.job = job
        with suppress(OSError):  # it is dead, which `result` will find
            self.pipe.send((job, *self._means))

    def result(self) -> Run | None:
        """None if it has died."""
        with suppress(EOFError, OSError):
            run: Run = self.pipe.recv()
            return run
        return None

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def _side_by_side(
    waiting: deque[Job], workers: int, threads: int, shelf: Shelf
) -> Generator[tuple[Job, Run], None, None]:
    crew: dict[Any, _Worker] = {}
    deaths = Counter[str]()
    try:
        while waiting or crew:
            while waiting and len(crew) < workers:
                worker = _Worker(threads, shelf)
                crew[worker.pipe] = worker
                worker.begin(waiting.popleft())
            for pipe in wait(list(crew), timeout=1):  # Windows hears Ctrl-C only between waits
                job, run = crew[pipe].job, crew[pipe].result()
                if run and waiting:
                    crew[pipe].begin(waiting.popleft())  # it need not wait for the disk
                else:
                    crew.pop(pipe).stop()
                if run is None:
                    deaths[job.name] += 1
                    if deaths[job.name] < TRIES:
                        waiting.appendleft(job)
                        continue
                    cause = f"its process died {TRIES} times, perhaps for lack of memory"
                    run = Run({"failure": cause})
                yield job, run
    finally:
        for worker in crew.values():
            worker.stop()

"""Doing jobs side by side on one GPU. Each has a thread, since processes would take turns at it."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from itertools import islice

from scenarios.build.processor import gpu_for
from scenarios.runs.jobs import Job, most_blocks
from scenarios.runs.shelf import Shelf
from scenarios.store import Run

BYTES_PER_BLOCK = 40e3  # a trial of a safety factor holds three states
USABLE = 0.8  # of the free memory: the driver takes some for the threads' scratch


def results(
    jobs: Sequence[Job], workers: int | None, shelf: Shelf
) -> Generator[tuple[Job, Run], None, None]:
    """Each job with its run, as they end."""
    card, stop, waiting = gpu_for(jobs[0].scenario), threading.Event(), iter(jobs)
    fitting = max(int(card.free_bytes() * USABLE / BYTES_PER_BLOCK / max(most_blocks(jobs), 1)), 1)
    sharers = min(workers or fitting, card.MOST_SHARERS, len(jobs))

    def attempt(job: Job) -> tuple[Job, Run]:
        with card.sharing(sharers, stop):
            return job, job.attempt(1, shelf)

    with ThreadPoolExecutor(sharers) as pool:
        try:
            running = {pool.submit(attempt, job) for job in islice(waiting, sharers)}
            while running:
                ended, running = wait(running, 1, FIRST_COMPLETED)  # Windows hears Ctrl-C between
                running |= {pool.submit(attempt, job) for job in islice(waiting, len(ended))}
                yield from (future.result() for future in ended)
        finally:
            stop.set()

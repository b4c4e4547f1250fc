"""Doing jobs on the workers of a Dask scheduler. No folder is shared with them."""

import logging
import queue
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from scenarios.errors import InputError, RunError
from scenarios.progress import say
from scenarios.runs.jobs import CODE_DIGEST, Job, stored_settings
from scenarios.runs.parcel import pack_file, pack_job
from scenarios.store import Run

SENT_PER_WORKER = 2  # one to do and one to hand; the rest wait here, where they cost no memory
LOOK_EVERY_S = 1.0  # for workers that have come or gone


def results(
    jobs: Sequence[Job], address: str, at_once: int | None, threads: int
) -> Generator[tuple[Job, Run], None, None]:
    """Each job with its run, as they end."""
    with _connected(address) as client:
        suspects = []
        for job, run in _round(client, deque(jobs), at_once, threads):
            if run:
                yield job, run
            else:
                suspects.append(job)
        # Dask also blames the jobs that were queued behind one that killed its workers.
        for job, run in _round(client, deque(suspects), 1, threads):
            cause = "its workers died again and again, perhaps for lack of memory"
            yield job, run or Run({"failure": cause})


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
        from distributed.client import ClosedClientError
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install rockbridge with its `cluster` extra, or run: "
            "pip install distributed"
        ) from None
    with silence_logging_cmgr(logging.CRITICAL + 1), ExitStack() as stack:
        # One that is stopped while it connects must be closed too, or it hangs the exit.
        client = Client.__new__(Client)
        stack.callback(client.close)
        try:
            client.__init__(address, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"--scheduler {address}: no Dask scheduler answers there ({error}). Start one, "
                "and give the address that it prints"
            ) from None
        try:
            yield client
        except (OSError, CancelledError, ClosedClientError) as error:
            raise RunError(
                f"--scheduler {address}: the cluster failed ({error}). Finished runs are kept: "
                "run the same command to go on"
            ) from None


def _round(
    client: Any, waiting: deque[Job], at_once: int | None, threads: int
) -> Iterator[tuple[Job, Run | None]]:
    """A run is None if Dask gave up on it because workers died."""
    from distributed import KilledWorker

    files: dict[Path, Any] = {}
    running: dict[Any, Job] = {}
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    task, manned = _task(), True
    while waiting or running:
        workers = len(client.nthreads())
        if manned and not workers:
            say("The scheduler has no workers. Waiting for one")
        manned = bool(workers)
        while waiting and len(running) < (at_once or SENT_PER_WORKER * max(workers, 1)):
            job = waiting.popleft()
            files |= {path: _sent(client, path) for path in job.files if path not in files}
            needed = [files[path] for path in job.files]
            future = client.submit(task, CODE_DIGEST, pack_job(job), needed, threads, pure=False)
            future.add_done_callback(ended.put)
            running[future] = job
        try:
            future = ended.get(timeout=LOOK_EVERY_S)
        except queue.Empty:
            continue
        job = running.pop(future)
        try:
            yield job, replace(future.result(), settings=stored_settings(job.scenario))
        except KilledWorker:
            yield job, None
        except ImportError as error:
            raise RunError(str(error)) from None


def _sent(client: Any, path: Path) -> Any:
    """As a task, which the scheduler keeps. Scattered data would die with its worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(bytes, pack_file(path), pure=False)


def _task() -> Callable[..., Any]:
    """A nested function travels whole, so that a worker without this code can still say so."""

    def simulate(digest: str, job: bytes, files: list[bytes], threads: int) -> Any:
        from distributed import get_worker

        worker = get_worker()
        try:
            from scenarios.runs import jobs, parcel

            problem = "it has another version of rockbridge" * (digest != jobs.CODE_DIGEST)
        except ImportError as error:
            problem = f"it cannot import rockbridge ({error})"
        if problem:
            raise ImportError(
                f"the worker at {worker.address} is refused: {problem}. Install the same one "
                "everywhere, and restart the workers"
            )
        return parcel.attempt_packed(job, files, Path(worker.local_directory, "inputs"), threads)

    return simulate

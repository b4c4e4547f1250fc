"""Progress of long work, on standard error so that standard output stays the result."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LOG_EVERY_S = 10.0


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the count done so far: a bar on a terminal, else log lines."""
    if sys.stderr and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        console = Console(stderr=True)
        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        # By default it knows no time left unless two runs have ended within 30 s.
        with Progress(*columns, console=console, speed_estimate_period=math.inf) as bar:
            task = bar.add_task(label, total=total)
            yield lambda done: bar.update(task, completed=done)
        return

    began_s = last_s = time.monotonic()
    ended = False

    def log(done: int) -> None:
        nonlocal last_s, ended
        if not ended and (done == total or time.monotonic() - last_s > LOG_EVERY_S):
            last_s, ended = time.monotonic(), done == total
            left_s = (last_s - began_s) * (total - done) / max(done, 1)
            say(
                f"{label}: {done}/{total}" + f", about {duration(left_s)} left" * (0 < done < total)
            )

    say(f"{label}: 0/{total}")
    yield log

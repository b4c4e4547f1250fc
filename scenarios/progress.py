"""Progress of long work, on standard error so that standard output stays the result."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console

LOG_EVERY_S = 10.0


def say(text: str) -> None:
    """Print one line of plain text; users' names in it are never read as markup."""
    Console(stderr=True).print(text, markup=False, highlight=False, soft_wrap=True)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the count done so far: a bar on a terminal, else log lines."""
    console = Console(stderr=True)
    if console.is_terminal:
        from rich.progress import MofNCompleteColumn, Progress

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

"""Progress of long work, on standard error so that standard output stays the result."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

LOG_EVERY_S = 10.0


def say(text: str) -> None:
    """Print one line of plain text; users' names in it are never read as markup."""
    Console(stderr=True).print(text, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the count done so far: a bar on a terminal, else log lines."""
    console = Console(stderr=True)
    if console.is_terminal:
        with Progress(
            *Progress.get_default_columns(), MofNCompleteColumn(), console=console
        ) as bar:
            task = bar.add_task(label, total=total)
            yield lambda done: bar.update(task, completed=done)
        return

    last_s = time.monotonic()

    def log(done: int) -> None:
        nonlocal last_s
        if done == total or time.monotonic() - last_s > LOG_EVERY_S:
            last_s = time.monotonic()
            say(f"{label}: {done}/{total}")

    say(f"{label}: 0/{total}")
    yield log

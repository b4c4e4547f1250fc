"""Running a command in a process of its own, so that its time and its memory are its own."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

ROCKBRIDGE = [sys.executable, "-c", "from rockbridge.cli import app; app()"]


def watched(*command, every_s=0.05, **options):
    """Its wall seconds, and the most bytes that it and its children held together."""
    began_s, peak = time.perf_counter(), 0
    process = psutil.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, **options)
    while True:
        with suppress(psutil.NoSuchProcess):
            family = process, *process.children(recursive=True)
            peak = max(peak, sum(one.memory_info().rss for one in family))
        with suppress(psutil.TimeoutExpired):
            if status := process.wait(every_s):
                raise SystemExit(f"{' '.join(map(str, command))} ended with {status}")
            return time.perf_counter() - began_s, peak

"""Repeatable training that leaves the caller's torch settings alone."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def torch_session(seed: int) -> Iterator[None]:
    """One thread, since these networks are too small to gain from more, and a private seed."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)

import pytest
from support import small_slides

from dem.solver import Solver


@pytest.fixture
def steps(monkeypatch):
    """A list that gains the count of steps whenever any solver runs."""
    counts, real = [], Solver.run
    monkeypatch.setattr(Solver, "run", lambda solver, n: counts.append(n) or real(solver, n))
    return counts


@pytest.fixture(scope="session")
def slow_slides():
    """The twins, without shortcuts, of every quicker way to run them."""
    return small_slides(shortcuts=False)

import pytest

from dem.solver import Solver


@pytest.fixture
def steps(monkeypatch):
    """A list that gains the count of steps whenever any solver runs."""
    counts, real = [], Solver.run
    monkeypatch.setattr(Solver, "run", lambda solver, n: counts.append(n) or real(solver, n))
    return counts

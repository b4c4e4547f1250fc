"""What is said of the spread over the cuts of a slope."""

from types import SimpleNamespace

import pytest

from scenarios.results import Range
from scenarios.results.runs import FosResult
from scenarios.sweeps import resolution


@pytest.mark.parametrize(
    ("factors", "warns"),
    [((0.99, 1.3, 1.5), True), ((1.05, 1.3, 1.5), False), ((0.8, 0.9, 1.2), False)],
)
def test_a_failing_cut_under_a_standing_median_is_warned_of(monkeypatch, factors, warns):
    runs = [FosResult.model_construct(fos=fos, bracket=(fos, fos)) for fos in factors]
    found = resolution.Refined(resolution.Resolution(100, 0), runs, True, None)
    monkeypatch.setattr(resolution, "refine", lambda *_, **__: found)
    monkeypatch.setattr(resolution.FosCase, "of", lambda *_, **__: None)
    executor = SimpleNamespace(said=[], one=lambda *_: found.median)
    result = resolution.converged_fos(SimpleNamespace(at=lambda _: None), executor)
    assert bool(result.warnings) == bool(executor.said) == warns


@pytest.mark.parametrize(("factor", "shown"), [(1.467, "1.47"), (1.41, "1.4"), (0.998, "0.99")])
def test_a_factor_with_a_wide_range_is_not_rounded_up_to_a_target(factor, shown):
    wide = Range(low=factor - 0.1, high=factor + 0.01)
    assert FosResult.model_construct(fos_range=wide).figure(factor) == shown

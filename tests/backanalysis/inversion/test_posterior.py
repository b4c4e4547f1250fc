"""The sampler and the filter against closed forms, on a slope whose tables are written by hand."""

import datetime
import math

import numpy as np
import pytest
import torch
from scipy import stats
from scipy.integrate import solve_ivp

from backanalysis.inversion import network, training, weighting
from backanalysis.inversion.fit import explained
from backanalysis.inversion.likelihood import Steps, filtered
from backanalysis.inversion.posterior import OWN, Problem
from backanalysis.inversion.prior import Prior
from backanalysis.inversion.probes import CreepResponse
from backanalysis.inversion.proposal import Cloud
from backanalysis.inversion.readings import Series, summarise
from backanalysis.inversion.safety_table import SafetyTable
from backanalysis.inversion.sampler import anneal
from backanalysis.inversion.surrogate import Surrogate
from backanalysis.inversion.unknowns import Errors, Law, Slopes
from backanalysis.inversion.weather import futures
from scenarios.build.strengths import SurfaceLaw
from scenarios.build.timeline import Hydrology, Timeline
from scenarios.schema.scenario import Inversion

CRITICAL, PER_FOS, STRESS_PA, VISCOSITY = 0.9, 0.2, 1e5, 1e12
PACE_MM_DAY = STRESS_PA / VISCOSITY * 86_400e3
START = datetime.date(2021, 1, 1)


def dry_slope(days):
    one = np.ones((1, 1))
    lags = np.array([0.0, 1.0]), np.zeros((1, 2))
    table = SafetyTable(
        one[0] * 0, one[0], CRITICAL * one, PER_FOS * one, *lags, 10, np.inf, np.inf
    )
    timeline = Timeline(START, days, np.zeros(days + 1), np.full(days + 1, -np.inf))
    response = CreepResponse(STRESS_PA, 1.0, np.inf, np.ones(1))
    return Surrogate(table, response, timeline, {}, np.zeros((0, 5)))


def slope(fos, rate_effect=1e3, growth=0.0, gain=0.5, errors=(1, 0, 1, 0, 0, 0, 1)):
    law = CRITICAL + (1 - fos) * PER_FOS, VISCOSITY, gain, growth, rate_effect, 1, 1
    parts = (np.array(values, float)[:, None] for values in (law, errors))
    return Slopes(Law(*next(parts)), Hydrology().arrays(), Errors(*next(parts)))


def curve_of(days, moved_mm):
    return summarise({"P": Series(days, moved_mm)}, {"P": 1.0}, None, 0.0)


def problem_of(days, moved_mm, **settings):
    law = SurfaceLaw(1.0, VISCOSITY, 0.25, rate_effect=1.0)
    prior = Prior(Inversion(**settings), (), law, Hydrology(), None, (), PER_FOS, np.inf, 10.0)
    return Problem(dry_slope(int(days[-1])), prior, curve_of(days, moved_mm))


def test_the_sampler_finds_a_normal_posterior_and_its_evidence():
    """A linear model with a normal prior, far narrower than the proposal and correlated."""
    rng = np.random.default_rng(0)
    design, sd = rng.normal(size=(12, 6)) + 2, 0.3
    seen = design @ rng.normal(size=6) + sd * rng.normal(size=12)
    covariance = np.linalg.inv(np.eye(6) + design.T @ design / sd**2)
    mean, sds = covariance @ design.T @ seen / sd**2, np.sqrt(np.diag(covariance))
    evidence = stats.multivariate_normal(cov=design @ design.T + sd**2 * np.eye(12)).logpdf(seen)

    def log_target(points):
        return stats.norm.logpdf(points).sum(1) + stats.norm.logpdf(
            seen, points @ design.T, sd
        ).sum(1)

    found = anneal(log_target, Cloud(np.ones(6), np.ones(6)), 1000, 14, rng)
    assert found.converged and found.effective_draws < 20  # weights alone would not do
    assert (found.points.mean(axis=0) - mean) / sds == pytest.approx(0, abs=0.15)
    assert found.points.std(axis=0) == pytest.approx(sds, rel=0.1)
    assert found.log_evidence == pytest.approx(evidence, abs=0.4)


def test_a_steady_slope_has_the_posterior_that_its_pace_leaves_of_the_prior():
    """The pace fixes (1 - F) / viscosity. F is even and the viscosity even in its log, so F stays
    even between the values that the ends of the viscosity's range give."""
    days, factor, shortfall = np.arange(0, 301.0, 3), 3.0, 0.04
    moved_mm = PACE_MM_DAY * shortfall * days + np.random.default_rng(1).normal(0, 0.3, len(days))
    exact = {"growth_per_m": 0, "station_scatter": 0, "fast_strength_factor": 1}
    problem = problem_of(days, moved_mm, viscosity_factor=factor, **exact)
    found = weighting.weigh(problem, Cloud.broad(OWN + len(problem.prior.names)), 0, 1)
    grid = np.linspace(1e-4, 0.2, 4000)
    beyond = np.maximum(np.abs(np.log(grid / shortfall)) - math.log(factor), 0)
    shares = np.cumsum(np.exp(-beyond / (0.15 * math.log(factor))))
    wanted = 1 - np.interp([0.95, 0.5, 0.05], shares / shares[-1], grid)
    fos = found.posterior.worst.fos(found.posterior.persistence())
    assert found.agreed and np.quantile(fos, [0.05, 0.5, 0.95]) == pytest.approx(wanted, abs=0.012)


def test_groups_that_end_in_different_places_are_reported(monkeypatch):
    days = np.arange(0, 301.0, 3)
    problem, made = problem_of(days, 0.3 * days + np.sin(days)), []

    def stuck(*arguments):
        made.append(sample := anneal(*arguments))
        sample.points[:, 0] = -6 if len(made) % 2 else -2.5
        return sample

    monkeypatch.setattr(weighting, "anneal", stuck)
    assert not weighting.weigh(problem, Cloud.broad(OWN + len(problem.prior.names)), 0, 1).agreed
    assert len(made) == 2 * weighting.GROUPS


def test_one_seed_gives_one_posterior_on_any_count_of_threads():
    days = np.arange(0, 301.0, 30)
    problem = problem_of(days, 0.3 * days + np.sin(days))
    proposal = Cloud.broad(OWN + len(problem.prior.names))
    first, second = (weighting.weigh(problem, proposal, 0, threads) for threads in (1, 2))
    assert np.array_equal(first.posterior.points, second.posterior.points)


def test_the_filter_gives_the_likelihood_that_the_full_covariance_does():
    """The slow twin: Cholesky's factor whitens the readings, one after another."""
    rng, days = np.random.default_rng(2), np.cumsum(np.random.default_rng(3).uniform(1, 9, 40))
    drift_mm, drift_days, stray_mm = 1.5, 40.0, 2.0
    curve = curve_of(days, PACE_MM_DAY * 0.05 * days + rng.normal(0, 1, 40))
    one, surrogate = (
        slope(0.95, errors=(1, drift_mm, drift_days, 0, stray_mm, 0, 1)),
        dry_slope(300),
    )
    found = filtered(surrogate, surrogate.demand(one.hydrology), one, curve, Steps.of(curve))
    ages = curve.days - curve.days[0]
    covariance = stray_mm**2 * np.minimum.outer(ages, ages) / 30 + np.diag(curve.error_mm**2)
    covariance += drift_mm**2 * np.exp(-np.abs(ages - ages[:, None]) / drift_days)
    from_first = np.c_[-np.ones(len(ages) - 1), np.eye(len(ages) - 1)]
    root = np.linalg.cholesky(from_first @ covariance @ from_first.T)
    surprises = np.linalg.solve(root, from_first @ (curve.movement_mm - PACE_MM_DAY * 0.05 * ages))
    wanted = -np.log(np.diag(root)).sum() - 2.5 * np.log1p(surprises**2 / 4).sum()
    assert found.log_likelihood[0] == pytest.approx(wanted, abs=0.02)


def test_every_reading_of_a_long_record_counts():
    days = np.arange(3000.0)
    moved_mm = 0.2 * days + np.random.default_rng(4).normal(0, 1, len(days))
    curve = curve_of(days, moved_mm)
    counts = np.diff(np.append(curve.firsts, len(days)))
    assert len(counts) < 300 and counts[-1] == 1
    assert counts @ curve.movement_mm == pytest.approx(moved_mm.sum())
    one, surrogate = slope(1 - 0.2 / PACE_MM_DAY), dry_slope(3000)
    found = filtered(surrogate, surrogate.demand(one.hydrology), one, curve, Steps.of(curve))
    assert found.slip_mm[:, 0] == pytest.approx(0.2 * curve.days, abs=1.0)


def test_the_surrogate_runs_up_to_collapse_as_its_differential_equation_does():
    def rate(_, slip_mm):
        fos = 0.98 - 0.1 * slip_mm / 1e3 / PER_FOS
        return PACE_MM_DAY * fos * 0.03 * np.sinh((1 / fos - 1) / 0.03)

    def falls(_, slip_mm):
        return 0.98 - 0.1 * slip_mm[0] / 1e3 / PER_FOS - 1 / 1.15

    falls.terminal = True
    exact = solve_ivp(rate, (0, 2000), [0.0], events=falls, dense_output=True, rtol=1e-8)
    found = dry_slope(2000).histories(slope(0.98, 0.03, growth=0.1, gain=0.15))
    assert found.collapse_day[0] == pytest.approx(exact.t[-1], rel=0.01)
    assert found.slip_mm[200, 0] == pytest.approx(exact.sol(200)[0], rel=0.01)


def test_explained_is_the_share_of_the_variance_of_monthly_rates():
    days = np.arange(731.0)
    wave = 2 * np.pi * days / 365
    seasonal, quicker = np.sin(wave), 0.5 * np.sin(2 * wave) / 2  # rates of 1 and 0.5
    read = Series(days, days + 100 * (seasonal + quicker))
    assert explained(read, days + 100 * seasonal) == pytest.approx(1 / 1.25, abs=0.02)
    assert explained(Series(days[:100], read.movement_mm[:100]), days) is None


def test_the_numpy_network_is_the_one_that_torch_trains():
    torch.manual_seed(0)
    net, features = training.Network(5, 3), torch.randn(1, 9, 5)
    weights = {name: one.numpy() for name, one in net.state_dict().items()}
    wanted = net(features, torch.tensor([7]))[0].detach().numpy()
    assert network.forward(weights, features[0, :7].numpy()) == pytest.approx(wanted, abs=1e-5)


def test_future_rain_is_that_of_the_season():
    past = np.arange(3 * 365)
    rain_mm = np.where(past % 365 < 180, 1.0, 9.0)
    known = Timeline(START, len(past), *np.zeros((2, len(past) + 1)), rain_mm)
    drawn = [one.rain_mm[-365:] for one in futures(known, 4 * 365, 200, np.random.default_rng(5))]
    means_mm = np.mean(drawn, axis=0)
    assert [means_mm[40:140].mean(), means_mm[220:320].mean()] == pytest.approx([1, 9], rel=0.05)

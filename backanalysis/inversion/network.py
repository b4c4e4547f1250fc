"""The LSTM: a record of any length in, a distribution of slopes out. It is trained once a slope."""

from pathlib import Path

import numpy as np

from backanalysis.inversion.examples import POINTS, draw_examples, features_of, timeless
from backanalysis.inversion.posterior import OWN, PACE, Problem
from backanalysis.inversion.prior import Prior
from backanalysis.inversion.proposal import Cloud
from backanalysis.inversion.readings import Series
from backanalysis.inversion.surrogate import Surrogate
from backanalysis.lstm import Weights, sigmoid, states
from scenarios.analyses.case import digest_of_sources
from scenarios.arrays import Array
from scenarios.execution.cache import RunCache
from scenarios.fingerprint import fingerprint
from scenarios.progress import progress
from scenarios.store import Run

FEWEST_EXAMPLES = 500
PACE_SD = 0.4  # of the log of a slope's whole slip over the readings'


def trained(surrogate: Surrogate, prior: Prior, seed: int, cache: RunCache) -> Weights | None:
    """None if hardly any slope of the prior creeps far enough to learn from."""
    surrogate = timeless(surrogate)
    lessons = surrogate, prior, seed, digest_of_sources(Path(__file__).parent)
    if stored := cache.stored(name := f"network-{fingerprint(lessons)}"):
        return stored.arrays or None
    from backanalysis.inversion.training import ROUNDS, train
    from backanalysis.torch_session import torch_session

    with progress("Training the LSTM", ROUNDS) as show, torch_session(seed):
        examples = draw_examples(surrogate, prior, np.random.default_rng(seed))
        weights = train(examples, show) if len(examples.lengths) >= FEWEST_EXAMPLES else {}
    # Numbers alone, so that opening them runs no code.
    cache.keep(name, Run({"unknowns": list(prior.names)}, weights))
    return weights or None


def proposal_for(problem: Problem, weights: Weights | None) -> Cloud:
    """Without a network, one as broad as the prior."""
    if weights is None:
        return Cloud.broad(OWN + len(problem.prior.names))
    (days, read_mm), error_mm = problem.curve.coarse(POINTS)
    read = Series(days, read_mm[:, None])
    features = features_of(problem.surrogate, problem.prior, read, error_mm[:, None])
    means, log_sds = np.split(forward(weights, features[0, : len(days) - 1]), 2)
    means[PACE], log_sds[PACE] = 0.0, np.log(PACE_SD)
    return Cloud(means, np.exp(log_sds.clip(-3, 1)))


def forward(weights: Weights, features: Array) -> Array:
    """As `training.Network`, for one record."""

    def layer(name: str, inputs: Array) -> Array:
        return np.asarray(inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"], float)

    embedded = (one := layer("embed", features)) * sigmoid(one)
    hidden = states(weights, embedded[None])[0]
    mixed = layer("mix", np.r_[hidden[-1], hidden.mean(axis=0), embedded.mean(axis=0)])
    return layer("head", mixed * sigmoid(mixed))

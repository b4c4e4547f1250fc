"""The estimates of an identified slope, all read off its one posterior."""

import numpy as np

from backanalysis.inversion import answers, verdict
from backanalysis.inversion.calibration import SurrogateModel
from backanalysis.inversion.posterior import Posterior, Problem
from backanalysis.inversion.proposal import Cloud
from backanalysis.inversion.results import (
    InvertResult,
    OtherMethods,
    Sampling,
)
from backanalysis.inversion.weighting import Weighted
from scenarios.arrays import Array
from scenarios.results import Estimate, caveats

ALONE = 512  # draws that show the prior, and the LSTM by itself
UNSETTLED = (
    "independent groups of draws end in different places, so the intervals may be too narrow. "
    "Raise inversion.runs"
)
POOR = (
    "the model follows the readings poorly, so its answers lean on a strength that wanders. Check "
    "the water, the blasts and the sliding surface"
)
NO_DATUM = (
    "the piezometer's readings make no sense with this water.piezometer_datum_m, so the "
    "back-analysis takes its datum as unknown"
)


def with_answers(
    known: SurrogateModel,
    result: InvertResult,
    weighted: Weighted,
    network: Cloud | None,
    rng: np.random.Generator,
) -> InvertResult:
    posterior, surface, site = weighted.posterior, known.model.surface, known.site
    problem, slopes = posterior.problem, posterior.slopes
    assert surface and result.fit
    shift, blur = rng.normal(size=(2, len(slopes))) * [
        [problem.prior.mesh_error],
        [answers.FOS_ERROR],
    ]
    persistence = posterior.persistence()
    state = answers.state_of(surface, persistence + shift, posterior.worst.fos(persistence) + blur)
    assert state.persistence and state.fos
    now = Estimate.of(posterior.last.fos(persistence) + blur)
    collapse = Estimate.of(
        problem.surrogate.response.onset_fos / (1 + slopes.law.fast_strength_gain)
    )
    values = answers.settings_of(slopes, problem.prior.names)
    del values["slide.persistence"]  # at the start, which would be mistaken for the answer
    shares, advice = answers.dominant_unknown(values, persistence)
    stages, arrays = answers.through_time(posterior, surface, shift)
    arrays["likelihood_persistence"] = (persistence + shift).clip(0, 1)
    comparison = OtherMethods(
        prior=Estimate.of(_alone(problem, problem.any_that_creep(ALONE, rng), rng)[0]),
        likelihood=state.persistence,
        likelihood_fos=state.fos,
        fos_equals_one=np.clip(
            problem.surrogate.demand(site.timeline.hydrology).critical.min(), 0, 1
        ),
    )
    lstm_agrees = False
    if network:
        drawn = _alone(problem, network.own(ALONE, rng), rng)
        pairs = zip(map(Estimate.of, drawn), (state.persistence, state.fos), strict=True)
        lstm_agrees = all(lstm.low <= ours.median <= lstm.high for lstm, ours in pairs)
        comparison, arrays["network_persistence"] = (
            comparison.but(lstm=Estimate.of(drawn[0])),
            drawn[0],
        )
    heads_m = problem.surrogate.timeline.heads_m(slopes[: answers.TRACKED_SLOPES].hydrology)
    result = result.but(
        **dict(state),
        fos_now=now,
        meaning=answers.meaning(now, state.fos, collapse),
        persistence_range=answers.wider_range(surface, state.persistence, site.controls.inversion),
        collapse_fos=collapse.median,
        viscosity_pa_s_m=Estimate.of(slopes.law.viscosity_pa_s_m),
        head_factor=Estimate.of(problem.prior.head_factors(slopes.hydrology)),
        drainage_days=Estimate.of(slopes.hydrology.drainage_days)
        if "rain" in problem.prior.drivers
        else None,
        highest_head_m=Estimate.of(heads_m.max(axis=0)),
        unknowns={key: Estimate.of(one) for key, one in values.items()},
        comparison=comparison,
        sampling=Sampling(
            draws=weighted.draws,
            effective_draws=weighted.effective_draws,
            lstm_agrees=lstm_agrees,
            groups_agree=weighted.agreed,
        ),
        variance_shares=shares,
        advice=advice,
        stages=stages,
        arrays=result.arrays | arrays,
    )
    unlike = verdict.unlike_stations(problem.curve, verdict.UNLIKE_STATIONS)
    odd_datum = site.timeline.has_piezometer and not problem.prior.datum_is_credible(site.timeline)
    warnings = {
        UNSETTLED: not weighted.agreed,
        POOR: result.fit and result.fit.grade == "poor",
        f"{unlike}, which one rigid mass cannot do. Set fit = false on the odd one": unlike,
        NO_DATUM: odd_datum,
    }
    return result.noting(caveats("warning", *filter(warnings.get, warnings)))


def _alone(problem: Problem, points: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """JPRs and safety factors of the slopes at these points, unweighted by the readings."""
    drawn = Posterior.at(problem, points, rng)
    persistence = drawn.steady_persistence()
    possible = persistence < 1 if (persistence < 1).any() else slice(None)
    return persistence[possible].clip(0, 1), drawn.worst.fos(persistence)[possible]

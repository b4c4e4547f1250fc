"""Direct simulations of events and remedies, on slopes of the posterior."""

from collections.abc import Iterator

import numpy as np

from backanalysis.inversion.confirmation import site_of
from backanalysis.inversion.posterior import Posterior
from backanalysis.inversion.results import WhatIfResult
from scenarios.analyses.creep import CreepCase
from scenarios.execution.executor import Executor
from scenarios.results import Estimate, Failure, Probability
from scenarios.schema.scenario import WhatIf
from scenarios.site import Site

WHAT_IF_RUNS = 20


def try_doing_nothing(
    site: Site, posterior: Posterior, executor: Executor
) -> Iterator[WhatIfResult]:
    """On the same slopes as the what-ifs, for each length of time that they cover."""
    lengths = sorted({event.days for event in site.controls.what_if})
    events = tuple(WhatIf(name="Doing nothing", days=days) for days in lengths)
    return try_what_ifs(site.changed({"what_if": events}), posterior, executor)


def try_what_ifs(site: Site, posterior: Posterior, executor: Executor) -> Iterator[WhatIfResult]:
    """Each event on slopes drawn evenly through the posterior."""
    now, shares = posterior.persistence(), (np.arange(WHAT_IF_RUNS) + 0.5) / WHAT_IF_RUNS
    margins = posterior.worst.fos(now) * (1 + posterior.slopes.law.fast_strength_gain)
    slopes = posterior.slopes.but(persistence=now)[
        np.argsort(margins)[(shares * len(now)).astype(int)]
    ]
    for event in site.controls.what_if:
        cases = [
            CreepCase.of(site_of(site, slopes[n : n + 1]).after(event)) for n in range(len(slopes))
        ]
        runs = list(executor.map(cases, f"runs of '{event.name}'", arrays=False))
        done = [run for run in runs if not isinstance(run, Failure)]
        slips_mm = [run.surface_slip_mm for run in done if run.outcome != "collapsed"]
        chance = Probability(len(done) - len(slips_mm), len(runs), len(runs) - len(done))
        yield WhatIfResult(
            name=event.name,
            days=event.days,
            runs=chance.runs,
            collapses=chance.hits,
            unknown=chance.unknown,
            probability_of_collapse=chance.share,
            bounds=chance.bounds,
            movement_mm=Estimate.of(slips_mm) if slips_mm else None,
        )

"""The simulations that a back-analysis rests on. None depends on the readings or the rain."""

from dataclasses import dataclass, replace

import numpy as np

from backanalysis.inversion.prior import Prior, drivers_of
from backanalysis.inversion.probes import probe_blasts, probe_creep
from backanalysis.inversion.safety_table import SafetyTable, change_effects, tabulate_safety
from backanalysis.inversion.surrogate import Surrogate
from scenarios.execution.executor import Executor
from scenarios.results.check import CheckResult
from scenarios.site import Site

LEAST_RATIO = 0.05  # a station that moves less than this share of the slip says nothing about it


@dataclass(frozen=True)
class SurrogateModel:
    """What the simulations of one slope have taught. It serves any readings."""

    site: Site
    model: CheckResult
    table: SafetyTable
    surrogate: Surrogate | None  # on the site's calendar; None if no simulated slope creeps

    @property
    def station_ratios(self) -> dict[str, float]:
        """Each station's movement per slip in the model."""
        names = [station.name for station in self.site.stations]
        ratios = self.surrogate.response.station_ratios if self.surrogate else np.ones(len(names))
        return dict(zip(names, np.maximum(ratios, LEAST_RATIO).tolist(), strict=True))

    @property
    def prior(self) -> Prior:
        assert self.surrogate
        site = self.site
        return Prior(
            site.controls.inversion,
            site.given_water_laws,
            site.strengths.surface._replace(persistence=1.0),
            site.timeline.hydrology,
            site.blasts.amplification if site.blasts.listed else None,
            drivers_of(site.timeline),
            float(np.median(self.table.per_fos)),
            self.surrogate.response.most_gain,
            self.table.thickness_m,
        )


def calibrate(site: Site, model: CheckResult, executor: Executor) -> SurrogateModel:
    # These runs are in water that the slope may never see, so their caveats are not the slope's.
    trials = replace(executor, said=[], tallies={})
    table = tabulate_safety(site, trials.runner.slope(site.geometry), trials)
    if not (response := probe_creep(site, model, table, trials)):
        return SurrogateModel(site, model, table, None)
    blasts = np.zeros((0, 5))
    if site.blasts.listed:
        days = [site.timeline.day_of(blast.date) for _, blast in site.blasts.listed]
        peaks_mm_s = [blast.ppv_mm_s for blast in model.blasts]
        blasts = np.c_[days, peaks_mm_s, probe_blasts(site, table, trials)]
        blasts = blasts[np.argsort(days, kind="stable")]
    changes = change_effects(site, table, trials)
    surrogate = Surrogate(table, response, site.timeline, changes, blasts[blasts[:, 0] >= 0])
    return SurrogateModel(site, model, table, surrogate)

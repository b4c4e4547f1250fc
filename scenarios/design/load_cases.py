"""The load cases of a design, each with the safety factor that it has to reach."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from scenarios.analyses.safety import FosCase
from scenarios.results.design import LoadCaseResult
from scenarios.results.runs import FosResult
from scenarios.site import Site

Name = Literal["dry", "wet", "seismic"]


class LoadCase(NamedTuple):
    name: Name
    target: float
    site: Site  # with this case's water
    seismic_coefficient: float = 0.0

    def fos_case(self, wet_only: bool = False, near: float | None = None) -> FosCase:
        """A run whose `fos`, mechanism and loose parts are those of this case alone."""
        case = FosCase.of(self.site, wet_only, near)
        return replace(case, seismic_coefficient=0.0, shaken_by=self.seismic_coefficient)

    def judged(self, fos: float) -> LoadCaseResult:
        return LoadCaseResult(
            name=self.name, fos=fos, target=self.target, passes=fos >= self.target
        )

    def judged_in(self, result: FosResult) -> LoadCaseResult:
        """By what `fos` gives for the whole scenario, which holds every case."""
        fos = {"dry": result.fos_dry, "wet": result.fos, "seismic": result.fos_seismic}[self.name]
        assert fos is not None
        return self.judged(fos)


def load_cases(site: Site) -> list[LoadCase]:
    """Dry; wet if the scenario has water; and seismic, with that water, if it has a coefficient."""
    targets, timeline = site.controls.target, site.timeline
    water = timeline.worst_water
    is_wet = water.head_m > 0 or water.table is not None or np.isfinite(water.levels_m).any()
    no_level_m = np.full(timeline.days + 1, -np.inf)
    no_water = replace(drained(site).timeline, level_m=no_level_m, has_level_record=False)
    cases = [LoadCase("dry", targets.dry, replace(site, timeline=no_water) if is_wet else site)]
    if is_wet:
        cases.append(LoadCase("wet", targets.wet, site))
    if coefficient := site.controls.safety.seismic_coefficient:
        cases.append(LoadCase("seismic", targets.seismic, site, coefficient))
    return cases


def drained(site: Site) -> Site:
    """With no water in its joints. No drain lowers a reservoir, so that stays."""
    return replace(site, timeline=replace(site.timeline.scaled(0.0), table=None))

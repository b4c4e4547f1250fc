"""The safety factor: at the calendar's end, under its highest head and its worst water level."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dem.gate import Health, gate
from dem.loads.loading import Loading, WaterState
from dem.measures import Audit, strength_used
from dem.model import GRAVITY_M_S2
from dem.solver import Solver
from dem.stages.columns import MOST
from dem.stages.loose import loose_parts
from dem.stages.safety import BRACKET, Bracket, factor_of_safety, is_safer_than
from dem.stages.statics import settle
from scenarios.analyses.case import Case, Means, passed, rockfall_warning
from scenarios.analyses.scene import magnified, scene_arrays
from scenarios.analyses.second_opinion import by_hand, second_opinion, what_differs
from scenarios.build.loads import Change, build_loading, excavated, water_states
from scenarios.build.slide import coarsest_scales
from scenarios.build.slope import Slope
from scenarios.build.timeline import WorstWater
from scenarios.results import caveats
from scenarios.results.runs import FosResult, LoosePart
from scenarios.site import Site

CRITERION = "5% of the volume moves more than 0.1% of a block's size, and ten times its sag"
# The cut cannot matter where nearly all of the joints inside the mass have strength to spare.
JUDGED, SPARE = 0.95, 0.7
TRUE_SCALE, AMPLE = 1.05, 1.5
APART = 1.15  # a ratio of the two methods' factors that needs a reason
COARSE = (
    "slide.blocks makes the blocks larger than the real ones, and the joints between them take "
    "part, so the safety factor may be too high. Leave it out, and they are refined"
)
JAMMED = 1.02  # times the hand calculation
JAM = (
    "the safety factor is that of sliding as one body. The blocks stand longer, but only by "
    "jamming between their planes or hanging on a plane that they leave, which a jolt would end"
)
TOE = "the safety factor is that at which the toe gives way, by limit equilibrium"


class _Found(NamedTuple):
    settled: Solver
    bracket: Bracket
    factor: float
    cap: str | None  # why it is below the bracket
    health: Health
    water: WaterState


@dataclass(frozen=True)
class FosCase(Case[FosResult]):
    kind, gives = "fos", FosResult
    changes: tuple[Change, ...]
    water: WorstWater
    seismic_coefficient: float
    shortcuts: bool
    wet_only: bool  # one bracket, and a rough one far above 1, as a sweep needs
    near: float | None = None  # the factor of a like slope, from which the search starts
    shaken_by: float = 0.0  # a seismic coefficient that acts in `fos` itself

    @classmethod
    def of(cls, site: Site, wet_only: bool = False, near: float | None = None) -> Self:
        safety = site.controls.safety
        return cls(
            site.geometry,
            site.strengths.felt(site.geometry.feels_terrain).static(),
            site.settings,
            site.changes_made,
            site.timeline.worst_water,
            0.0 if wet_only else safety.seismic_coefficient,
            safety.shortcuts,
            wet_only,
            near,
        )

    def loaded(
        self,
        slope: Slope,
        loading: Loading,
        water: WaterState,
        seismic: float,
        day: float = np.inf,
        threads: int = 1,
    ) -> Solver:
        """The slope on that day under its loads, before it has settled."""
        made = [change for change in self.changes if change.day <= day]
        solver = excavated(slope.solver(self.strengths, threads), slope, made)
        loads, mass_kg = loading.loads(water, day), slope.model.mass_kg
        loads[:, :3] += np.outer(mass_kg, seismic * GRAVITY_M_S2 * slope.outward)
        solver.set_loads(loads)
        return solver

    def simulate(self, slope: Slope, means: Means) -> FosResult:
        loading = build_loading(slope, self.changes)
        rough = self.wet_only and self.shortcuts

        def under(
            water: WaterState,
            seismic: float = self.shaken_by,
            day: float = np.inf,
            worst: _Found | None = None,
        ) -> _Found:
            """Or the `worst` so far, if that is worse."""
            solver = self.loaded(slope, loading, water, seismic, day, means.threads)
            audit = Audit(solver)
            settle(solver, slope.joints)
            health = gate(solver, audit.energy())
            if rough and worst and _is_safer(slope, solver, worst.factor):
                return worst
            bracket = factor_of_safety(solver, rough, not self.shortcuts, self.near)
            found = _Found(solver, bracket, *_capped(bracket.factor, slope, solver), health, water)
            return worst if worst and worst.factor <= found.factor else found

        first, *others = water_states(slope, self.water)
        worst = under(first)
        for water in others:
            worst = under(water, worst=worst)
        result, water = _described(slope, worst, self.wet_only), worst.water
        if self.wet_only:
            return result.noting(rockfall_warning(worst.bracket.rockfalls))
        result = _with_parts(_with_opinion(result, slope, worst), slope, worst)
        is_dry = np.array_equal(loading.loads(WaterState()), loading.loads(water))
        result = result.but(fos_dry=(worst if is_dry else under(WaterState())).factor)
        if self.seismic_coefficient:
            result = result.but(fos_seismic=under(water, self.seismic_coefficient).factor)
        if any(change.day >= 0 for change in self.changes):
            result = result.but(fos_before_changes=under(water, day=-1).factor)
        return result


def _is_safer(slope: Slope, settled: Solver, factor: float) -> bool:
    # A lone block must also stand a nudge, and costs little.
    if slope.model.blocks == 1 or _capped(np.inf, slope, settled)[0] < factor:
        return False
    return is_safer_than(settled, factor)


def _capped(factor: float, slope: Slope, solver: Solver) -> tuple[float, str | None]:
    """Rigid ground can hold blocks that real rock would let go. Also returns the reason."""
    way, ceiling, reason = slope.exit, None, JAM
    if way and way.is_held(way.columns.base_m[:1])[0]:
        ceiling, reason = second_opinion(slope, solver).restrained, TOE
    elif not any(material.dilation for material in solver.materials) and (
        not (way.hold or way.curved or len(way.held)) if way else slope.model.blocks == 1
    ):
        ceiling = by_hand(slope, solver)
    return (ceiling, reason) if ceiling and factor > JAMMED * ceiling else (factor, None)


def _described(slope: Slope, found: _Found, rough: bool) -> FosResult:
    bracket, water, source = found.bracket, found.water, slope.geometry.source
    moving_m3, toppling_m3 = slope.model.solids.volume_m3 @ np.c_[bracket.moving, bracket.toppling]
    ends = bracket.stands_at, bracket.fails_at if np.isfinite(bracket.fails_at) else None
    mechanism = "toppling" if toppling_m3 > moving_m3 / 2 else "sliding" if moving_m3 else None
    if found.cap:
        ends, mechanism = (found.factor, found.factor), "sliding"
    of_sets = np.flatnonzero([kind.coarse for kind in slope.catalogue.kinds])
    cut_matters = bool(source and source.sets) and (
        bracket.stands_at == 0 or strength_used(bracket.standing, of_sets, JUDGED) > SPARE
    )
    bearing, slabs = coarsest_scales(slope.geometry, slope.exit, slope.terrain, slope.scales)
    result = FosResult(
        fos=found.factor,
        bracket=ends,
        criterion=CRITERION,
        head_m=water.head_m,
        level_m=water.level_m if np.isfinite(water.level_m) else None,
        mechanism=mechanism,
        moving_blocks=int(bracket.moving.sum()),
        toppling_blocks=int(bracket.toppling.sum()),
        moving_volume_m3=moving_m3,
        rockfall_blocks=(np.flatnonzero(bracket.rockfalls) + 1).tolist(),
        fos_limit_equilibrium=None,
        blocks=slope.model.blocks,
        cut_matters=cut_matters,
        at_true_spacing=bearing <= TRUE_SCALE,
        slabs_too_thick=slabs > TRUE_SCALE,
        arrays={"moving": bracket.moving, "toppling": bracket.toppling},
        **passed(found.health),
    )
    coarse = cut_matters and bearing > TRUE_SCALE and source is not None and not source.finest
    if coarse and rough and found.factor > AMPLE:  # a sweep needs only that it is far from failing
        coarse = strength_used(found.settled, of_sets, JUDGED) > SPARE / AMPLE
    return result.noting(
        [*caveats("warning", COARSE) * coarse, *caveats("note", *filter(None, [found.cap]))]
    )


def _with_opinion(result: FosResult, slope: Slope, found: _Found) -> FosResult:
    bishop, janbu, restrained = second_opinion(slope, found.settled)
    result = result.but(fos_limit_equilibrium=bishop, fos_janbu=janbu, fos_restrained=None)
    if not bishop or (slope.exit and slope.exit.hold):
        return result
    # Where something else fails well before the mass slides, its flanks and toe change nothing.
    if restrained and restrained > (1 + BRACKET) * bishop and result.fos > bishop / APART:
        result = result.but(fos_restrained=min(result.fos * restrained / bishop, MOST))
    if result.fos <= APART * bishop:
        return result
    higher = (
        f"the blocks give a safety factor {result.fos / bishop - 1:.0%} above limit equilibrium's"
    )
    cause = f"{higher}: {what_differs(slope, found.bracket)}. Rely on that only if it is real"
    return result.noting(caveats("warning", cause))


def _with_parts(result: FosResult, slope: Slope, found: _Found) -> FosResult:
    """What comes loose, and all that a picture of the failure needs."""
    solids, origin, bracket = slope.model.solids, slope.geometry.origin, found.bracket
    parts, loose = [], np.zeros(slope.model.blocks, bool)
    for blocks, factor in loose_parts(found.settled, slope.joints, bracket):
        volume_m3, loose[blocks] = solids.volume_m3[blocks], True
        centre_m = np.average(solids.centre_m[blocks], axis=0, weights=volume_m3) + origin
        place = {"position": tuple(centre_m), "blocks": (blocks + 1).tolist()}
        parts.append(LoosePart(volume_m3=volume_m3.sum(), fos=factor, **place))
    arrays = {"loose": loose, "released": found.settled.present} | scene_arrays(slope)
    if bracket.failing:
        arrays["poses"] = magnified(arrays["poses"][0], bracket, ~loose, slope.model)
    return result.but(
        loose_parts=parts,
        loose_volume_m3=float(solids.volume_m3 @ loose),
        rockfall_blocks=(np.flatnonzero(loose) + 1).tolist(),
        arrays=result.arrays | arrays,
    ).noting(rockfall_warning(loose))

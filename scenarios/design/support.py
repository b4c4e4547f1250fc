"""Anchors that bring a slide to its targets: sized by limit equilibrium, confirmed as blocks."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dem.geometry.heightfield import Heightfield
from dem.model import GRAVITY_M_S2
from dem.stages.safety import BRACKET
from scenarios.arrays import Array
from scenarios.build.loads import point_loads
from scenarios.design.load_cases import LoadCase, drained, load_cases
from scenarios.design.pattern import Face, Pattern
from scenarios.design.sizing import Sizing, weight_kn
from scenarios.errors import RunError
from scenarios.execution.executor import Executor
from scenarios.orientation import line
from scenarios.progress import say
from scenarios.results import Caveat, caveats
from scenarios.results.design import Drainage, LoadCaseResult, PatternResult, SupportResult
from scenarios.results.runs import FosResult, LoosePart
from scenarios.schema.loads import Anchor
from scenarios.site import Site
from scenarios.sweeps.resolution import converged_fos, refine

CONFIRMATIONS, TRIALS = 4, 6  # full runs of `fos`, and quick ones of one cut between them
BOLTINGS = 1  # of those confirmations, that may be for loose blocks alone
ROUNDING = 1.05  # if whole anchors give more than this times the force, each is stressed less
LOCAL = 0.15  # of the volume: a smaller failure gets bolts of its own, a larger one more anchors
BOLT_PLUNGES_DEG = 45.0, 75.0  # tried where the pattern's own holes cannot reach a block
MOST_BOLTS_AT_ONCE, BOLT_STEP_KN = 30, 10.0
GREATEST_STRIDE, CAUTION = 1.3, 1.015  # ratios of safety factors
LOOSE = 0.98  # of the target: a part's own factor is found no more closely


class Design(NamedTuple):
    force_kn: float = 0.0  # that the pattern is to give
    pattern: Pattern | None = None
    anchors: tuple[Anchor, ...] = ()
    bolts: tuple[Anchor, ...] = ()  # each for one block

    @property
    def placed(self) -> tuple[Anchor, ...]:
        return self.anchors + self.bolts

    @property
    def is_full(self) -> bool:
        """Whether the face has no room for that force."""
        return sum(anchor.force_kn for anchor in self.anchors) < 0.97 * self.force_kn


class Confirmed(NamedTuple):
    design: Design
    site: Site  # with the design in place, at the cut that `fos` ends on
    result: FosResult
    judged: list[LoadCaseResult]
    caveats: list[Caveat]

    @property
    def passes(self) -> bool:
        return all(case.passes for case in self.judged)

    @property
    def loose(self) -> list[LoosePart]:
        """The parts that miss the target under the worst water."""
        target = [case.target for case in self.judged if case.name != "seismic"][-1]
        return [part for part in self.result.loose_parts if part.fos < LOOSE * target]

    @property
    def merit(self) -> tuple[float, float]:
        nearness = min(1.0, *(case.fos / case.target for case in self.judged))
        return nearness, -sum(part.volume_m3 for part in self.loose)


class Designer:
    breakdown: str | None = None  # why the last confirming run failed

    def __init__(self, site: Site, executor: Executor) -> None:
        self.site, self.executor, self.settings = site, executor, site.controls.support
        self.bare = self._confirm(Design())
        self.face = self._face(self.bare.site)
        self.sizings = self._sizings(self.bare.site, self.bare.judged)

    def design(self) -> Confirmed:
        """The first that passes with no loose block, or else the best that was found."""
        tried, broken = [self.bare], None
        for turn in range(CONFIRMATIONS):
            last = tried[-1]
            if broken:  # one anchor on one sliver can do that, and another pattern moves them all
                design = self.with_force(broken, ROUNDING * broken.force_kn)
            elif turn == 0 and not last.passes:
                design = self._first_design()
            else:
                design = self._amended(last.design, last, CAUTION**turn)
            if design.placed == (broken or last.design).placed:
                break
            say(f"Confirming {len(design.anchors)} anchors and {len(design.bolts)} bolts")
            try:
                tried.append(self._confirm(design))
                broken = self.breakdown = None
            except RunError as error:
                broken, self.breakdown = design, str(error)
            if sum(one.passes for one in tried) > BOLTINGS:
                break
        return max(tried, key=lambda one: one.merit)

    def _first_design(self) -> Design:
        """A mass that breaks up will need more than one body would, so that is tried quickly."""
        bare, sizings = self.bare, self.sizings
        if not sizings:
            return Design()
        design = self.with_force(Design(), self.required_kn(sizings, bare.site))
        if design.placed and all(CAUTION * c.fos > sizings[c.name].fos(0) for c in bare.judged):
            return design
        return self._amended(design, bare, CAUTION)

    def required_kn(self, sizings: dict[str, Sizing], site: Site) -> float:
        """By limit equilibrium, for every case. Infinite if no force is enough."""
        forces_kn = [sizings[c.name].force_kn(c.target + 0.75 * BRACKET) for c in load_cases(site)]
        return max(math.inf if force_kn is None else force_kn for force_kn in forces_kn)

    def drainage(self) -> Drainage | None:
        """In place of anchors, or to lessen them."""
        site, water = drained(self.bare.site), self.site.timeline.worst_water
        if water.head_m == 0 and water.table is None:
            return None
        judged = [self.bare.judged[0]]
        judged += [case.judged(self._quick(case).fos) for case in load_cases(site)[1:]]
        sizings = self._sizings(site, judged)
        force_kn = self.required_kn(sizings, site) if sizings else math.inf
        return Drainage(
            load_cases=judged,
            reached=all(case.passes for case in judged),
            required_force_kn=force_kn if math.isfinite(force_kn) else None,
        )

    def _placed(self, site: Site, design: Design) -> Site:
        own = tuple(c.what for c in self.site.changes if isinstance(c.what, Anchor))
        return site.changed({"anchor": own + design.placed})

    def _confirm(self, design: Design) -> Confirmed:
        """Exactly as `fos` would, on the scenario with this design in it."""
        site, trials = self._placed(self.site, design), replace(self.executor, said=[], tallies={})
        result = converged_fos(site, trials)
        cut = refine(site, replace(trials, said=[]), wet_only=False).resolution  # all is stored
        judged = [case.judged_in(result) for case in load_cases(site)]
        return Confirmed(design, site.at(cut), result, judged, trials.caveats)

    def _quick(self, case: LoadCase, near: float | None = None) -> FosResult:
        trials = replace(self.executor, said=[])
        return trials.one(case.fos_case(True, near), f"The {case.name} case")

    def _face(self, site: Site) -> Face:
        slope, origin = self.executor.runner.slope(site.geometry), site.geometry.origin
        survey = slope.terrain if site.geometry.source else None
        if survey and not site.geometry.earthworks and (grid := site.raster(site.geometry)):
            survey = Heightfield(grid.x_m - origin[0], grid.y_m - origin[1], grid.z_m, np.eye(2))
        return Face(slope, survey, self.settings)

    def _sizings(self, site: Site, judged: list[LoadCaseResult]) -> dict[str, Sizing]:
        """Empty if no anchor can be placed."""
        face = self.face
        if (pattern := face.pattern(50)) is None:
            return {}
        heads = pattern.heads
        loads = point_loads(face.slope, heads.block, heads.at_m, 1e3 * face.axis / len(heads.block))
        cases = zip(load_cases(site), judged, strict=True)
        return {case.name: Sizing(face.slope, case, loads, found.fos) for case, found in cases}

    def with_force(self, design: Design, force_kn: float) -> Design:
        capacity_kn = self.settings.capacity_kn
        if not 0 < force_kn < math.inf:
            return design._replace(force_kn=force_kn)
        if (pattern := self.face.pattern(math.ceil(force_kn / capacity_kn))) is None:
            return design._replace(force_kn=force_kn)
        each_kn = force_kn / len(pattern.heads.block)
        each_kn = capacity_kn if ROUNDING * each_kn > capacity_kn else float(math.ceil(each_kn))
        anchors = self.face.anchors(pattern.heads, each_kn, self.settings.plunge_deg)
        return Design(force_kn, pattern, tuple(anchors), design.bolts)

    def _amended(self, design: Design, last: Confirmed, caution: float) -> Design:
        """More support where the blocks of the last confirmed cut show the need."""
        face, known = self._face(last.site), design.placed == last.design.placed
        volume_m3 = face.slope.model.solids.volume_m3
        for part in last.loose if known else ():
            design = self._bolted(design, face, np.array(part.blocks) - 1, 1 - part.fos / 2)
        failing = {case.name: case.fos for case in last.judged if not case.passes}
        for trial in range(TRIALS):
            before, site = design, self._placed(last.site, design)
            for case in (case for case in load_cases(site) if case.name in failing):
                try:
                    run = self._quick(case, case.target)
                except RunError:  # of this one cut, which the others may outvote
                    return design
                # A design that has failed its full run needs more, whatever a quick one says.
                fos = min(run.fos, failing[case.name]) if known and trial == 0 else run.fos
                if (ratio := caution * (case.target + BRACKET) / max(fos, 0.02)) <= 1:
                    continue
                moving = np.flatnonzero(run.arrays["moving"])
                if volume_m3[moving].sum() < LOCAL * volume_m3.sum():
                    design = self._bolted(design, face, moving, 1 - 1 / ratio)
                if design.bolts == before.bolts or trial % 2:
                    design = self._stronger(before, design, case, ratio)
            if design.placed == before.placed:
                break
        return design

    def _stronger(self, tried: Design, design: Design, case: LoadCase, ratio: float) -> Design:
        """With the force that would raise the factor of `tried` by this ratio, as one body."""
        if not self.sizings or tried.is_full:
            return design
        sizing, now_kn = self.sizings[case.name], sum(one.force_kn for one in tried.anchors)
        force_kn = sizing.force_kn(sizing.fos(now_kn) * min(ratio, GREATEST_STRIDE)) or 0.0
        if force_kn <= now_kn:  # it does not slide as one body, so that is no guide
            force_kn = now_kn + min(ratio - 1, 0.3) * weight_kn(self.face.slope) / 5
        return self.with_force(design, force_kn) if force_kn > design.force_kn else design

    def _bolted(self, design: Design, face: Face, blocks: Array, share: float) -> Design:
        """With a bolt for that share of the weight of each of these blocks that a hole reaches."""
        model, bolts = face.slope.model, []
        rng = np.random.default_rng(len(design.bolts))  # a block's second bolt needs its own hole
        blocks = blocks[np.argsort(-model.mass_kg[blocks])][:MOST_BOLTS_AT_ONCE]
        for plunge_deg in (self.settings.plunge_deg, *BOLT_PLUNGES_DEG):
            if not len(blocks):
                break
            axis = line(face.azimuth_deg, plunge_deg)
            aside_m = rng.uniform(-0.2, 0.2, (len(blocks), 3)) * model.size_m[blocks, None]
            heads = face.heads_towards(model.solids.centre_m[blocks] + aside_m, axis)
            reached = heads.usable & (heads.block == blocks)
            for n in np.flatnonzero(reached):
                need_kn = max(share, 0.1) * model.mass_kg[blocks[n]] * GRAVITY_M_S2 / 1e3
                force_kn = BOLT_STEP_KN * math.ceil(need_kn / BOLT_STEP_KN)
                force_kn = min(force_kn, self.settings.capacity_kn)
                bolts += face.anchors(heads.only(np.array([n])), force_kn, plunge_deg)
            blocks = blocks[~reached]
        return design._replace(bolts=design.bolts + tuple(bolts))


def support_slide(site: Site, executor: Executor) -> tuple[SupportResult, tuple[Anchor, ...]]:
    designer = Designer(site, executor)
    best, face = designer.design(), designer.face
    design, placed = best.design, best.design.placed
    required_kn = designer.required_kn(designer.sizings, site) if designer.sizings else math.inf
    result = SupportResult(
        reached=best.passes,
        anchors=len(placed),
        bolts=len(design.bolts),
        total_force_kn=sum(anchor.force_kn for anchor in placed),
        total_length_m=sum(anchor.length_m or 0 for anchor in placed),
        force_limit_equilibrium_kn=required_kn if math.isfinite(required_kn) else None,
        pattern=_described(design, face),
        fos=best.result.fos,
        load_cases=best.judged,
        unsupported=designer.bare.judged,
        loose_parts=best.loose,
        drainage=designer.drainage(),
    )
    warnings = caveats("warning", *_warnings(designer, best, required_kn))
    return result.noting([*warnings, *best.caveats]), placed


def _described(design: Design, face: Face) -> PatternResult | None:
    if design.pattern is None:
        return None
    first, lengths_m = design.anchors[0], [anchor.length_m or 0 for anchor in design.anchors]
    return PatternResult(
        rows=design.pattern.rows,
        row_spacing_m=design.pattern.row_spacing_m,
        spacing_m=design.pattern.spacing_m,
        force_kn=first.force_kn,
        azimuth_deg=first.azimuth_deg,
        plunge_deg=first.plunge_deg,
        length_m=(min(lengths_m), max(lengths_m)),
        bond_length_m=face.bond_m(first.force_kn),
    )


def _warnings(designer: Designer, best: Confirmed, required_kn: float) -> Iterator[str]:
    settings, pattern = designer.settings, best.design.pattern
    if not best.passes:
        if not designer.sizings:
            cause = (
                "no hole in that direction runs from the face to sound rock within "
                f"{settings.most_length_m:g} m. Change support.plunge_deg or support.most_length_m"
            )
        elif designer.breakdown:
            cause = f"with more anchors, {designer.breakdown}. Try a lower support.capacity_kn"
        elif math.isinf(required_kn):
            cause = "no force in that direction is enough. Change support.plunge_deg"
        elif best.design.is_full or designer.with_force(Design(), required_kn).is_full:
            cause = (
                f"the face has no room for enough anchors of {settings.capacity_kn:,g} kN at "
                f"{settings.least_spacing_m:g} m apart. Raise support.capacity_kn"
            )
        else:
            cause = (
                f"{best.result.moving_volume_m3:,.0f} m3 still fails by {best.result.mechanism} "
                "between the anchors. Try more and lighter ones, with a lower support.capacity_kn"
            )
        yield f"the target cannot be reached: {cause}, or drain or flatten the slope"
    if loose := best.loose:
        volume_m3, least = sum(part.volume_m3 for part in loose), min(part.fos for part in loose)
        yield (
            f"{volume_m3:,.1f} m3 of single blocks miss the target, with factors down to "
            f"{least:.2f}. They need scaling, mesh or bolts that are placed on site"
        )
    if doubtful := [case.name for case in best.judged if case.may_miss(best.result)]:
        yield (
            "if the joints lie unfavourably, these load cases may miss their targets: "
            f"{', '.join(doubtful)}. Map the joints, or raise the targets"
        )
    source = designer.site.geometry.source
    if pattern and source and source.sets:
        least_m = min(joints.spacing_m[0] for joints in source.sets)
        if least_m < (gap_m := max(pattern.row_spacing_m * (pattern.rows > 1), *pattern.spacing_m)):
            yield (
                f"the joints are as little as {least_m:g} m apart and the anchors up to "
                f"{gap_m:.1f} m, so blocks smaller than the model's can fall between them. Add "
                "mesh or shotcrete"
            )

"""Short runs of the engine that show how this slope creeps, and how far a blast moves it."""

import datetime
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from backanalysis.inversion.safety_table import SafetyTable
from scenarios.analyses.creep import CreepCase
from scenarios.arrays import Array
from scenarios.build.blasts import Blasts
from scenarios.build.strengths import SurfaceLaw
from scenarios.build.timeline import MAX_DAYS, Timeline
from scenarios.execution.executor import Executor
from scenarios.fingerprint import fingerprint
from scenarios.results import Failure
from scenarios.results.check import CheckResult
from scenarios.schema.loads import Blast, Wave
from scenarios.site import Site

START, DAYS = datetime.date(2000, 1, 1), 4
FACTORS, AMPLE_GAIN = np.array([0.99, 0.96, 0.9, 0.8]), 0.6
MM_DAY_IN_M_S = 1e-3 / 86_400
STILL_FOS, SMALL_GAIN = 1.02, 0.03  # of the slope that is shaken
PEAKS_M_S2 = 0.04 * 2.2 ** np.arange(7)
LEAST_BLAST_MM = 0.005


class CreepResponse(NamedTuple):
    stress_pa: float  # the rate is this times the shortfall of the factor, over the viscosity
    onset_fos: float  # at which it starts, which is 1 but for the error of a bracket
    most_gain: float  # the speed of its surface cannot hold a slope that needs more
    station_ratios: Array  # movement per slip


class BlastResponse(NamedTuple):
    """Slip = peak x `slip_mm_per_mm_s` x (1 - r)^2 / (1 + `bend` r), as for Newmark's block.

    Here r is the margin of the fast safety factor over 1, over peak x `margin_per_mm_s`.
    """

    slip_mm_per_mm_s: float
    margin_per_mm_s: float
    bend: float


def probe_creep(
    site: Site, model: CheckResult, table: SafetyTable, executor: Executor
) -> CreepResponse | None:
    """None if the slope creeps in no water and at no JPR."""
    assert model.surface
    place = _driest_place(table, FACTORS[-2])
    least, most = table.fos(1.0)[place], table.fos(0.0)[place]
    factors = np.unique(FACTORS.clip(least, max(most, least)))[::-1]
    viscosity = 1e3 * model.surface.normal_stress_kpa / (20 * MM_DAY_IN_M_S)
    cases = [_case(site, table, place, fos, viscosity, AMPLE_GAIN) for fos in factors[factors < 1]]
    runs = [None if isinstance(run, Failure) else run for run in executor.map(cases, "creep tests")]
    stood = [
        (fos, run.arrays)
        for fos, run in zip(factors, runs, strict=False)
        if run and run.outcome != "collapsed" and run.surface_slip_mm > 1e-3
    ]
    if not stood:
        return None
    at = np.array([fos for fos, _ in stood])
    slips_mm = np.array([np.diff(run["slip_mm"][[-3, -1]])[0] for _, run in stood])
    stresses_pa = slips_mm / 2 * MM_DAY_IN_M_S * viscosity
    onset = 1.0
    if np.ptp(at[:3]) > 0.02:
        slope, at_nought = np.polyfit(at[:3], stresses_pa[:3], 1)
        onset = float(np.clip(-at_nought / slope, (1 + at.min()) / 2, 1.05))
    shortfall = np.maximum(1 - at / onset, 1e-3)[:3]
    fell = [
        fos
        for fos, run in zip(factors, runs, strict=False)
        if run and run.outcome == "collapsed" and fos < at.min()
    ]
    fastest = stood[:3][-1][1]
    ratios = np.diff(fastest["along_mm"][[-3, -1]], axis=0)[0] / slips_mm[:3][-1]
    return CreepResponse(
        stress_pa=float(stresses_pa[:3] @ shortfall / (shortfall @ shortfall)),
        onset_fos=onset,
        most_gain=2 / (at.min() + max(fell)) - 1 if fell else math.inf,
        station_ratios=np.nan_to_num(ratios),
    )


def probe_blasts(site: Site, table: SafetyTable, executor: Executor) -> list[BlastResponse]:
    """One for each listed blast. Those with the same wave share a run."""
    blasts, place = site.blasts, _driest_place(table, STILL_FOS)
    fos = float(np.clip(STILL_FOS, table.fos(1.0)[place], table.fos(0.0)[place]))
    waves = [
        fingerprint(blast.model_dump(include=set(Wave.model_fields)), blasts.recordings.get(key))
        for key, blast in blasts.listed
    ]
    examples = dict(zip(waves, blasts.listed, strict=True))
    ladders = [_ladder(blasts, *example) for example in examples.values()]
    still = _case(site, table, place, fos, 1e16, SMALL_GAIN, len(PEAKS_M_S2))
    runs = executor.map([replace(still, blasts=ladder) for ladder, _ in ladders], "blast tests")
    responses = {}
    for wave, (_, peaks_mm_s), run in zip(examples, ladders, runs, strict=True):
        slips_mm = np.zeros(0) if isinstance(run, Failure) else run.arrays["blast_slip_mm"][1:]
        margin = max(fos * (1 + SMALL_GAIN) - 1, 1e-3)
        responses[wave] = _newmark(peaks_mm_s[: len(slips_mm)], slips_mm, margin)
    return [responses[wave] for wave in waves]


def _driest_place(table: SafetyTable, fos: float) -> tuple[int, int]:
    """The first water in which some JPR gives this factor, or else the worst."""
    short = np.maximum(table.fos(1.0) - fos, 0) + np.maximum(fos - table.fos(0.0), 0)
    level, head = np.unravel_index(short.argmin(), short.shape)
    return int(level), int(head)


def _case(
    site: Site,
    table: SafetyTable,
    place: tuple[int, int],
    fos: float,
    viscosity_pa_s_m: float,
    gain: float,
    days: int = DAYS,
) -> CreepCase:
    persistence = float(np.clip(table.critical[place] + (1 - fos) * table.per_fos[place], 0, 1))
    water = (np.full(days + 1, m) for m in (table.heads_m[place[1]], table.levels_m[place[0]]))
    usual = CreepCase.of(site.changed({"slide.persistence": persistence}))
    law = SurfaceLaw(persistence, viscosity_pa_s_m, gain)
    return replace(
        usual,
        strengths=replace(usual.strengths, surface=law),
        timeline=Timeline(START, days, next(water), next(water), table=site.timeline.table),
        changes=tuple(change._replace(day=-MAX_DAYS) for change in usual.changes),
        blasts=Blasts((), {}, (None, None, 0.5), site.blasts.damping, ()),
    )


def _ladder(blasts: Blasts, key: str, like: Blast) -> tuple[Blasts, Array]:
    """That wave, stronger each day, with its peak velocities."""
    wave, listed, recordings = like.model_dump(include=set(Wave.model_fields)), [], {}
    peaks_mm_s = 1e3 * PEAKS_M_S2 / (2 * np.pi * wave["frequency_hz"])
    if key in blasts.recordings:
        interval_s, acceleration = blasts.recordings[key]
        rows = acceleration.reshape(len(acceleration), -1)
        scales = PEAKS_M_S2 / max(np.linalg.norm(rows, axis=1).max(), 1e-12)
        peaks_mm_s = 1e3 * interval_s * np.linalg.norm(rows.cumsum(axis=0), axis=1).max() * scales
        recordings = {str(n): (interval_s, acceleration * one) for n, one in enumerate(scales)}
    for n, peak_mm_s in enumerate(peaks_mm_s.tolist()):
        date = START + datetime.timedelta(n)
        listed.append((str(n), Blast.model_construct(**wave, date=date, ppv_mm_s=peak_mm_s)))
    return Blasts(tuple(listed), recordings, (None, None, 0.5), blasts.damping, ()), peaks_mm_s


def _newmark(peaks_mm_s: Array, slips_mm: Array, margin: float) -> BlastResponse:
    """Twice the shaking against twice the margin gives twice the slip, so one margin tells all."""
    if not (moved := slips_mm > LEAST_BLAST_MM).any():
        return BlastResponse(0.0, 1.0, 0.0)

    def misses(logs: Array) -> Array:
        scale, reach, bend = np.exp(logs)
        r = np.minimum(margin / (reach * peaks_mm_s), 1)
        model_mm = peaks_mm_s * scale * (1 - r) ** 2 / (1 + bend * r)
        ratios = (model_mm + 4 * LEAST_BLAST_MM) / (slips_mm.clip(0) + 4 * LEAST_BLAST_MM)
        return np.append(np.log(ratios), 0.05 * (logs - start))

    start = np.log([2 * (slips_mm / peaks_mm_s).max(), 2 * margin / peaks_mm_s[moved][0], 3.0])
    return BlastResponse(*np.exp(least_squares(misses, start).x).tolist())

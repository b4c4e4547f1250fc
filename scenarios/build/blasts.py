"""Blasts, typed or logged, as shaking of the slope's blocks."""

import datetime
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dem.loads.blasting import USUAL_CONSTANT_MM_S, USUAL_DECAY, Attenuation, fit_attenuation
from dem.solver import Shaking
from dem.stages.shaking import Damping, GroundMotion, highest_frequency_hz, sinusoid
from scenarios.arrays import Array
from scenarios.build.slope import Slope
from scenarios.build.strengths import Strengths
from scenarios.errors import SettingError
from scenarios.fingerprint import Keyed
from scenarios.orientation import line, trend_and_plunge_deg
from scenarios.schema.loads import Blast, Blasting, Wave

MAX_BLASTS = 20_000
MAX_SHAKING_S = 600.0
USUAL_WAVE = Wave(frequency_hz=20.0, cycles=10.0, plunge_deg=0.0)


@dataclass(frozen=True, eq=False)
class Blasts(Keyed):
    """By key, each with its whole wave and without its file."""

    listed: tuple[tuple[str, Blast], ...]
    recordings: dict[str, tuple[float, Array]]  # the interval, and the accelerations
    law: tuple[float | None, float | None, float]  # as an Attenuation, with None where not given
    damping: Damping
    notes: tuple[str, ...] = field(compare=False)
    amplification: float = 1.0

    def require_dates(self) -> None:
        for key, blast in self.listed:
            if blast.date is None:
                raise SettingError(
                    f"{key}.date", "it is missing, and the calendar needs it. Add it"
                )


class Shot(NamedTuple):
    date: datetime.date | None
    peak_mm_s: float  # at the middle of the mass
    motion: GroundMotion


def resolve_blasts(
    typed: tuple[Blast, ...],
    blasting: Blasting,
    zone: str | None = None,
    as_of: datetime.datetime | None = None,
) -> Blasts:
    """A replay knows of the typed blasts, which may be plans, but not of later rows of the log."""
    blasts, notes = {f"blast[{n}]": blast for n, blast in enumerate(typed, 1)}, []
    if path := blasting.log:
        from scenarios.readers.blasts import read_blast_log

        log = read_blast_log(path, blasting.layout, zone, as_of)
        if len(log.blasts) > MAX_BLASTS:
            raise SettingError(
                "blasting.log", f"it has over {MAX_BLASTS} blasts. Keep the near ones"
            )
        for n, logged in enumerate(log.blasts, 1):
            position = logged.position_m and tuple(x for x in logged.position_m if x is not None)
            values = {key: one for key, one in vars(logged).items() if key in Blast.model_fields}
            values |= {"date": logged.date.date(), "position": position}
            blasts[f"blasting.log[{n}]"] = Blast.model_construct(**values)
        notes = [f"{path.name}: {note}" for note in log.notes]
    listed, recordings = [], {}
    for key, blast in blasts.items():
        if blast.accelerogram:
            from scenarios.readers.accelerogram import read_accelerogram

            recordings[key] = read_accelerogram(blast.accelerogram)
        wave = {"accelerogram": None}
        for given in (USUAL_WAVE, blasting, blast):
            wave |= given.model_dump(include=set(Wave.model_fields), exclude_none=True)
        listed.append((key, blast.model_copy(update=wave)))
    root = 1 / 2 if blasting.scaling == "square_root" else 1 / 3
    law = blasting.site_constant_mm_s, blasting.decay, root
    damping = Damping(blasting.damping_ratio, blasting.viscous_damping_per_s)
    return Blasts(tuple(listed), recordings, law, damping, tuple(notes), blasting.amplification)


def build_shots(blasts: Blasts, slope: Slope, strengths: Strengths) -> tuple[list[Shot], list[str]]:
    """The blasts as this slope feels them, and a note of the law if any needed it."""
    if not blasts.listed:
        return [], []
    centres = slope.model.solids.centre_m + slope.geometry.origin
    middle = np.average(centres, axis=0, weights=slope.model.solids.volume_m3)[None]
    measured = [
        (_distances_m(blast, middle)[0], blast.charge_per_delay_kg, blast.ppv_mm_s)
        for _, blast in blasts.listed
        if blast.ppv_mm_s and blast.charge_per_delay_kg and blast.is_placed
    ]
    needed = any(b.ppv_mm_s is None and key not in blasts.recordings for key, b in blasts.listed)
    law, shots = _law(*blasts.law, measured, needed), []
    limit_hz = highest_frequency_hz(slope.model, slope.joints, slope.materials(strengths))
    for key, blast in blasts.listed:
        assert blast.frequency_hz and blast.cycles and blast.plunge_deg is not None
        worst_deg = trend_and_plunge_deg(slope.outward)[0]
        along = line(
            worst_deg if blast.azimuth_deg is None else blast.azimuth_deg, blast.plunge_deg
        )
        gains: Array | float = 1.0
        peak_mm_s, charge_kg = blast.ppv_mm_s, blast.charge_per_delay_kg or 1.0
        if blast.is_placed:
            at_middle = float(law.peak_mm_s(_distances_m(blast, middle)[0], charge_kg))
            gains = law.peak_mm_s(_distances_m(blast, centres), charge_kg) / at_middle
            peak_mm_s = at_middle if peak_mm_s is None else peak_mm_s
        if key in blasts.recordings:
            interval_s, acceleration = blasts.recordings[key]
            acceleration = np.outer(acceleration, along) if acceleration.ndim == 1 else acceleration
            shaking = Shaking(np.vstack([acceleration, np.zeros(3)]), interval_s)
            peak_mm_s = 1e3 * interval_s * np.linalg.norm(acceleration.cumsum(axis=0), axis=1).max()
        elif blast.frequency_hz > limit_hz:
            problem = f"these blocks and joints pass nothing above {limit_hz:.3g} Hz"
            raise SettingError(f"{key}.frequency_hz", f"{problem}. Lower it, or use more blocks")
        elif blast.cycles / blast.frequency_hz > MAX_SHAKING_S:
            raise SettingError(f"{key}.cycles", f"it lasts over {MAX_SHAKING_S:g} s. Use fewer")
        else:
            assert peak_mm_s is not None
            shaking = sinusoid(peak_mm_s / 1e3, blast.frequency_hz, blast.cycles, along)
        shots.append(
            Shot(blast.date, peak_mm_s, GroundMotion(shaking, blasts.amplification * gains))
        )
    note = f"peak velocity = {law.constant_mm_s:.0f} mm/s x scaled distance ^ -{law.decay:.2f}"
    return shots, [note] * needed


def _distances_m(blast: Blast, points: Array) -> Array:
    if blast.position is None:
        return np.array([blast.distance_m])
    return np.asarray(np.linalg.norm(points[:, : len(blast.position)] - blast.position, axis=1))


def _law(
    constant_mm_s: float | None,
    decay: float | None,
    root: float,
    measured: list[tuple[float, float, float]],
    needed: bool,
) -> Attenuation:
    if measured and constant_mm_s is None:
        law = fit_attenuation(np.array(measured), root, decay)
        if not 0.5 <= law.decay <= 3 and decay is None:
            problem = f"the measured velocities give {law.decay:.2f}, which no site has"
            raise SettingError("blasting.decay", f"{problem}. Check them, or set it")
        return law
    if needed and constant_mm_s is None and root != 1 / 2:
        raise SettingError("blasting.site_constant_mm_s", "the cube root has no default. Give it")
    return Attenuation(constant_mm_s or USUAL_CONSTANT_MM_S, decay or USUAL_DECAY, root)

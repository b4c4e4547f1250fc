"""Whether the readings contradict the mechanism, or show no slip. No fit is needed to say."""

from typing import NamedTuple

import numpy as np

from backanalysis.inversion.readings import LEAST_MOVEMENT_MM, Curve
from backanalysis.inversion.results import VerdictName
from scenarios.arrays import Array

POINTS = 25  # means over so many stretches hide the noise, and not the slope's ways
STRAY_DEG = 45.0
UNLIKE_STATIONS, OTHER_MASS = 2.7, 6.0  # ratios of two stations' movement, each against its block
RETREAT = 0.5  # of the farthest that it had got
JUMP, JUMP_READINGS = 0.9, 24  # a share of the whole movement between two of so many readings
RECENT_STEPS, FASTER = 4, 3.0


class Verdict(NamedTuple):
    name: VerdictName
    reason: str


SLIPPING = Verdict("identified", "The slope is slipping in the way that the model slides.")


def misfit(reason: str) -> Verdict:
    return Verdict("model_does_not_fit", reason)


def judge(curve: Curve, nets_mm: dict[str, Array], direction: Array, has_blasts: bool) -> Verdict:
    """`nets_mm` is each station's net movement vector."""
    if astray := _astray(curve, nets_mm, direction):
        return misfit(astray)
    (_, moved_mm), error_mm = curve.coarse(POINTS)
    net_mm, still_mm = moved_mm[-1] - moved_mm[0], still_within_mm(curve)
    # The last of those means would hide a slope that has just woken.
    lately_mm = float(np.median(curve.read.movement_mm[-3:]) - moved_mm[0])
    if lately_mm > max(still_mm, 4 * curve.noise_mm, 3 * moved_mm[:-1].std()):
        net_mm = max(net_mm, lately_mm)
    if net_mm < -still_mm:
        return misfit(f"The readings move {-net_mm:.0f} mm uphill, which no simulated slope does.")
    back_mm = (np.maximum.accumulate(moved_mm) - moved_mm).max()
    if back_mm > max(2 * LEAST_MOVEMENT_MM + 8 * error_mm.max(), RETREAT * np.ptp(moved_mm)):
        return misfit(
            f"The readings move by {back_mm:.0f} mm and come back, and slip never comes back."
        )
    if net_mm < still_mm:
        most_mm = max(np.linalg.norm(net) for net in nets_mm.values())
        if most_mm > 2 * still_mm + 6 * curve.noise_mm:
            return misfit(f"One station has moved {most_mm:.0f} mm while the others stand still.")
        return Verdict(
            "upper_bound_only",
            f"The slope is not slipping: it has moved {net_mm:.1f} mm, which is within the "
            f"noise or under {LEAST_MOVEMENT_MM:g} mm.",
        )
    if unlike := unlike_stations(curve, OTHER_MASS):
        return misfit(f"{unlike}: they are not on one sliding mass.")
    steps_mm = np.diff(curve.read.movement_mm)
    rest_mm = abs(net_mm - steps_mm.max())
    if len(steps_mm) >= JUMP_READINGS and not has_blasts and rest_mm < (1 - JUMP) * net_mm:
        return misfit(
            f"No simulated slope moves like this: {steps_mm.max():.0f} mm between two readings, "
            "and next to nothing before or since. Check whether the stations were disturbed."
        )
    return SLIPPING


def still_within_mm(curve: Curve) -> float:
    error_mm = curve.coarse(POINTS)[1]
    return max(LEAST_MOVEMENT_MM, 3 * float(np.hypot(error_mm[0], error_mm[-1])))


def unlike_stations(curve: Curve, ratio: float) -> str:
    """In words, if two of them differ by more than this."""
    gains = curve.station_gains
    most, least = max(gains, key=gains.__getitem__), min(gains, key=gains.__getitem__)
    times = gains[most] / max(gains[least], 1e-3)
    said = f"Against its block in the model, station {most} moves {times:.1f} times as much as"
    return f"{said} {least}" * bool(times > ratio)


def leap(curve: Curve) -> str:
    """In words, if the last step is far faster than the slope has been. A mean would hide it."""
    days, moved_mm = curve.read
    steps_mm, gaps = np.diff(moved_mm), np.diff(days)
    if len(gaps) < 3 * RECENT_STEPS or steps_mm[-1] < max(LEAST_MOVEMENT_MM, 7 * curve.noise_mm):
        return ""
    # Noise does not shrink with the interval, so a short interval is not scaled down.
    earlier_mm = (steps_mm * np.maximum(gaps[-1] / gaps, 1))[:-RECENT_STEPS]
    usual_mm = np.maximum(earlier_mm - 4 * curve.noise_mm, 0).max()
    said = f"The last reading is {steps_mm[-1]:.0f} mm ahead of the one before."
    doubt = "Unless it is a bad one, the slope is ACCELERATING: read it again."
    return f"{said} {doubt}" * bool(steps_mm[-1] > FASTER * usual_mm)


def _astray(curve: Curve, nets_mm: dict[str, Array], direction: Array) -> str:
    for name, net in nets_mm.items():
        length_mm = float(np.linalg.norm(net))
        if length_mm > max(2 * LEAST_MOVEMENT_MM, 6 * curve.noise_mm):
            off_deg = np.degrees(np.arccos(np.clip(net @ direction / length_mm, -1, 1)))
            if off_deg > 135:
                uphill = f"has moved {length_mm:.0f} mm uphill, which no simulated slope does"
                return f"Station {name} {uphill}."
            if off_deg > STRAY_DEG:
                aside = f"moves {off_deg:.0f} degrees away from the way that the model slides"
                return f"Station {name} {aside}."
    return ""

"""The engine's creep law for a mass that slides as one, in forms that compile to vector code.

With x the shortfall of strength, 1 / safety factor - 1, the rate is
pace x safety factor x a sinh(x / a), where a is the rate effect.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

from backanalysis.inversion.unknowns import Law
from scenarios.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])
_FLAGS = {"error_model": "numpy", "fastmath": {"contract", "arcp", "nsz", "reassoc", "nnan"}}
ONSET = 0.002  # of the safety factor: the water changes within a day, so the onset is not sharp
STEEPEST = 25.0  # x / a, far beyond any rate that is not a collapse


def compiled(function: Function) -> Function:
    return cast(Function, njit(cache=True, nogil=True, **_FLAGS)(function))


def inlined(function: Function) -> Function:
    return cast(Function, register_jitable(forceinline=True, **_FLAGS)(function))


@inlined
def fos_of(persistence: float, critical: float, per_fos: float) -> float:
    return max(1 + (critical - persistence) / per_fos, 0.05)


@inlined
def creep(fos: float, rate_effect: float, blur: float) -> tuple[float, float]:
    """The rate at unit pace, and its slope against the shortfall, which is known to `blur`."""
    shortfall = 1 / fos - 1
    begun = min(max(shortfall + blur, 0.0), 2 * blur) / (2 * blur)
    u = min((begun * begun * blur + max(shortfall - blur, 0.0)) / rate_effect, STEEPEST) / 64
    # The library's exponential would stop the loop from being vectorised.
    grown = 1 + u * (1 + u * (1 / 2 + u * (1 / 6 + u * (1 / 24))))
    for _ in range(6):
        grown *= grown
    return fos * rate_effect * (grown - 1 / grown) / 2, begun * fos * (grown + 1 / grown) / 2


@inlined
def blast_slip_mm(blast: Array, fos: float, law: Law, n: int) -> float:
    """Of slope `n`, by a row of the surrogate's blasts, as `probes.BlastResponse` has it."""
    peak_mm_s, slip_mm_per_mm_s, margin_per_mm_s, bend = blast[1], blast[2], blast[3], blast[4]
    fast_fos, felt_mm_s = fos * (1 + law.fast_strength_gain[n]), peak_mm_s * law.amplification[n]
    r = min(max(fast_fos - 1, 0.0) / (felt_mm_s * margin_per_mm_s + 1e-12), 1.0)
    return float(felt_mm_s * slip_mm_per_mm_s * (1 - r) ** 2 / (1 + bend * r))

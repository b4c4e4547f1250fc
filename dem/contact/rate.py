"""Strength that rises with the logarithm of the slip rate.

Beyond its strength s, a slipping point carries a s asinh(viscosity x rate / (a s)), where a is the
material's rate effect. At low rates that is Bingham's viscosity x rate.
"""

from dem import materials as m
from dem.kernels.flags import inline
from dem.kernels.lanes import get, greatest, magnitude
from dem.kernels.vec import Array, Real

HIGHEST = 64.0  # of the asinh: beyond the speed of light at any viscosity that may be given
HALVINGS = 8
CONVERGED = 1e-3  # a last step of Newton's this long leaves the rate right to half its square


@inline
def _expm1(x: Real) -> Real:
    """exp(x) - 1 in lanes, from 0 to HIGHEST, by a series at a small part of x."""
    z = x * 0.5**HALVINGS
    series = z * (1 / 24 + z * (1 / 120 + z * (1 / 720)))
    grown = z * (1.0 + z * (0.5 + z * (1 / 6 + series)))
    for _ in range(HALVINGS):
        grown = grown * (grown + 2.0)
    return grown


@inline
def rate_overstress(table: Array, kind: int, strength: Real, bingham: Real, last: Real) -> Real:
    """The force beyond the strength at the end of a step, by backward Euler: stable at any step.

    `bingham` is what Bingham's law would leave, which is never less, and `last` is that of the
    step before. In units of a s, the answer x solves kept x + (1 - kept) sinh x = bingham.
    """
    kept, effect = get(table, kind, m.OVERSTRESS_KEPT), get(table, kind, m.RATE_EFFECT)
    unit = max(strength * effect, 1e-30)
    per_unit, relaxed = 1.0 / unit, max(1 - kept, 1e-30)
    target = bingham * per_unit
    most = min(target, min(get(table, kind, m.OVERSTRESS_LIMIT) / effect, HIGHEST))
    x = min(max(last * per_unit, 0.0), most)
    for _ in range(2 * int(HIGHEST)):
        grown = _expm1(x)
        shrunk = 1.0 / (grown + 1.0)
        sinh = (grown + grown * shrunk) * 0.5
        step = (target - x * kept - sinh * relaxed) / ((sinh + shrunk) * relaxed + kept)
        # From below, the tangent of an exponential leads far beyond the answer.
        was, x = x, min(x + min(step, 2.0), most)
        if greatest(magnitude(x - was)) < CONVERGED:
            break
    return x * unit

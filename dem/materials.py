"""Joint materials, the table of them that the force loop reads, and their friction laws."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dem.ground_laws import GroundLaw, restitution_of
from dem.kernels.flags import builder, inline, kernel
from dem.kernels.lanes import get, if_less, total
from dem.kernels.vec import Array, Real

LATER = 0  # the material of every contact that forms between blocks after the start
SURFACE = 1  # the sliding surface
UNBREAKABLE_PA = 1e15
STEEPEST_ROUGH_RAD = math.radians(70)  # Barton's limit, where the normal stress is low

(  # columns of the table
    NORMAL_STIFFNESS, SHEAR_RATIO, COHESION, FRICTION, TENSION, RESIDUAL_FRICTION, RESIDUAL_BOND,
    OVERSTRESS_KEPT, OVERSTRESS_LIMIT, RATE_EFFECT, DILATION, DILATION_SLIP, ROUGH_SHARE,
    ROUGH_BASE, ROUGHNESS, WALL_STRENGTH, ROUGH_KEPT, DAMPING_RATIO, BONDED, YIELDS, RESTITUTION,
    ROLLING, SCARRING, DRAG, STEMS, STEM,  # a GroundLaw
) = range(26)  # fmt: skip


@dataclass(frozen=True)
class Roughness:
    """Barton-Bandis friction, tan(base + JRC log10(JCS / stress)), on `share` of the area."""

    base_deg: float
    jrc: float
    jcs_pa: float
    share: float = 1.0


@dataclass(frozen=True)
class Material:
    """Coulomb slip with a tension cut-off. Frictions are coefficients, not angles."""

    normal_stiffness_pa_m: float
    shear_stiffness_pa_m: float
    friction: float
    cohesion_pa: float = 0.0
    tension_pa: float = 0.0
    residual_friction: float | None = None  # after the first failure; None keeps the peak value
    residual_cohesion_pa: float | None = None  # the same; any value also ends the tension
    viscosity_pa_s_m: float = 0.0
    fast_strength_gain: float = 0.0
    dilation: float = 0.0  # opening per slip
    dilation_slip_m: float = math.inf  # the slip after which it opens no further
    roughness: Roughness | None = None  # adds to `friction`, and not to `residual_friction`
    damping_ratio: float | None = None  # in place of the stage's
    ground: GroundLaw = GroundLaw()  # noqa: RUF009
    rate_effect: float = 0.0  # see dem.contact.rate; at 0 the viscosity is the same at any rate

    def weakened(self, factor: float) -> "Material":
        """With every strength divided by `factor`."""

        def less(value: float | None) -> float | None:
            return None if value is None else value / factor

        rough = self.roughness and replace(self.roughness, share=self.roughness.share / factor)
        return replace(
            self,
            friction=self.friction / factor,
            cohesion_pa=self.cohesion_pa / factor,
            tension_pa=self.tension_pa / factor,
            residual_friction=less(self.residual_friction),
            residual_cohesion_pa=less(self.residual_cohesion_pa),
            roughness=rough,
        )

    def ductile(self) -> "Material":
        """Keeping its peak strength when it fails."""
        return replace(self, residual_friction=None, residual_cohesion_pa=None)

    def glued(self) -> "Material":
        """Neither slipping nor opening, wherever it is bonded."""
        return replace(self.ductile(), cohesion_pa=UNBREAKABLE_PA, tension_pa=UNBREAKABLE_PA)

    def static(self) -> "Material":
        """With the strength that it has at rest."""
        return replace(self, viscosity_pa_s_m=0.0)

    def fast(self) -> "Material":
        """With the most that its viscosity can add, as plain strength."""
        limit = collapse_fos(self.viscosity_pa_s_m, self.fast_strength_gain)
        return replace(self.static().weakened(limit), tension_pa=self.tension_pa)

    def released(self) -> "Material":
        """With friction alone, as after a collapse."""
        peak, stiffness = self.friction, (self.normal_stiffness_pa_m, self.shear_stiffness_pa_m)
        plain = Material(
            *stiffness,
            peak,
            roughness=self.roughness,
            damping_ratio=self.damping_ratio,
            ground=self.ground,
        )
        return plain if self.residual_friction is None else plain.smooth(self.residual_friction)

    def smooth(self, friction: float) -> "Material":
        """With this friction at any stress."""
        return replace(self, friction=friction, roughness=None)

    def at_stress(self, stress_pa: float) -> "Material":
        """Smooth, with the friction that it has under this normal stress."""
        table = tabulate_materials([self], 1.0)
        return self.smooth(float(peak_friction(table, np.zeros(1, int), np.array([stress_pa]))[0]))

    def turned(self, by_deg: float) -> "Material":
        """With a friction angle that much higher."""
        if rough := self.roughness:
            return replace(self, roughness=replace(rough, base_deg=max(rough.base_deg + by_deg, 0)))
        angle_deg = min(max(math.degrees(math.atan(self.friction)) + by_deg, 0), 89)
        return self.smooth(math.tan(math.radians(angle_deg))) if by_deg else self

    def with_bridges(self, bridge: "Material", persistence: float) -> "Material":
        """Jennings' area average of this joint and the intact rock that interrupts it."""

        def mixed(of_joint: float, of_bridge: float) -> float:
            return persistence * of_joint + (1 - persistence) * of_bridge

        return replace(
            self,
            friction=mixed(self.friction, bridge.friction),
            cohesion_pa=mixed(self.cohesion_pa, bridge.cohesion_pa),
            tension_pa=mixed(self.tension_pa, bridge.tension_pa),
            residual_friction=None
            if self.residual_friction is None
            else mixed(self.residual_friction, bridge.friction),
            roughness=self.roughness and replace(self.roughness, share=persistence),
        )


def collapse_fos(viscosity_pa_s_m: float, fast_strength_gain: float) -> float:
    """The safety factor down to which a surface creeps, and below which it lets go."""
    return 1 / (1 + fast_strength_gain) if viscosity_pa_s_m else 1.0


def tabulate_materials(materials: Sequence[Material], clock_step_s: float) -> Array:
    """One row a material. `clock_step_s` is the time that a step stands for, to a viscous joint."""
    table = np.zeros((len(materials), STEM + 1))
    for entry, m in zip(table, materials, strict=True):
        entry[NORMAL_STIFFNESS] = m.normal_stiffness_pa_m
        entry[SHEAR_RATIO] = m.shear_stiffness_pa_m / m.normal_stiffness_pa_m
        entry[[COHESION, FRICTION, TENSION]] = m.cohesion_pa, m.friction, m.tension_pa
        entry[RESIDUAL_FRICTION] = (
            m.friction if m.residual_friction is None else m.residual_friction
        )
        # A bond of 1 is intact; any less has the residual friction and that share of the cohesion.
        if m.residual_cohesion_pa is not None and m.cohesion_pa > m.residual_cohesion_pa:
            entry[RESIDUAL_BOND] = m.residual_cohesion_pa / m.cohesion_pa
        elif m.residual_cohesion_pa is None and m.residual_friction is None:
            entry[RESIDUAL_BOND] = 1.0
        else:
            entry[RESIDUAL_BOND] = 1 - 1e-9
        entry[BONDED] = m.cohesion_pa > 0 or m.tension_pa > 0 or entry[RESIDUAL_BOND] < 1
        # Backward Euler on a spring in series with a viscous slider: stable at any step.
        relaxing_pa_s_m = m.shear_stiffness_pa_m * clock_step_s
        entry[OVERSTRESS_KEPT] = m.viscosity_pa_s_m / (m.viscosity_pa_s_m + relaxing_pa_s_m)
        entry[OVERSTRESS_LIMIT] = m.fast_strength_gain
        entry[RATE_EFFECT] = m.rate_effect if m.viscosity_pa_s_m else 0.0
        entry[[DILATION, DILATION_SLIP]] = m.dilation, m.dilation_slip_m
        entry[DAMPING_RATIO] = -1 if m.damping_ratio is None else m.damping_ratio
        entry[YIELDS], entry[ROLLING:] = any(m.ground[:3]), m.ground
        entry[RESTITUTION] = restitution_of(m.damping_ratio or 0.0)
        if rough := m.roughness:
            angles_rad = np.radians([rough.base_deg, rough.jrc])
            entry[ROUGH_SHARE:ROUGH_KEPT] = rough.share, *angles_rad, rough.jcs_pa
            entry[ROUGH_KEPT] = m.residual_friction is None
    return table


@kernel
def _friction_from_stress(table: Array, kind: int, stress_pa: float) -> float:
    """The part of the friction coefficient that depends on the mean normal stress."""
    decades = math.log10(max(table[kind, WALL_STRENGTH] / max(stress_pa, 1e-3), 1.0))
    angle = table[kind, ROUGH_BASE] + table[kind, ROUGHNESS] * decades
    return table[kind, ROUGH_SHARE] * math.tan(min(angle, STEEPEST_ROUGH_RAD))


@inline
def friction_at_points(table: Array, kind: int, bond: Real, push_n: Real, area_m2: Real) -> Real:
    """The coefficient at a contact's four points. A `bond` below 1 has slipped."""
    friction = if_less(bond, 1.0, get(table, kind, RESIDUAL_FRICTION), get(table, kind, FRICTION))
    if get(table, kind, ROUGH_SHARE) > 0:
        more = _friction_from_stress(table, kind, total(push_n) / total(area_m2))
        friction = friction + if_less(bond, 1.0, more * get(table, kind, ROUGH_KEPT), more)
    return friction


@builder
def peak_friction(table: Array, kinds: Array, stress_pa: Array) -> Array:
    """The coefficient of each of these materials under its stress, before any slip."""
    friction = np.empty(len(kinds))
    for n, kind in enumerate(kinds):
        friction[n] = table[kind, FRICTION] + _friction_from_stress(table, kind, stress_pa[n])
    return friction

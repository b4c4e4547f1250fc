"""Which material each kind of contact has."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from dem.materials import Material, Roughness
from scenarios.schema.rock import Bridges, JointValues
from scenarios.schema.scenario import Scenario

DEFAULTS = JointValues(
    cohesion_kpa=0,
    tension_kpa=0,
    normal_stiffness_gpa_m=4.0,
    shear_stiffness_gpa_m=1.1,
    dilation_deg=0,
    dilation_slip_mm=10,
)
AS_JOINTS = JointValues()


class Kind(NamedTuple):
    """Where a contact is, which decides what it carries."""

    place: Literal["friction", "surface", "terrain", "inner"]
    values: JointValues = AS_JOINTS
    persistence: float = 1.0  # of an inner joint
    coarse: bool = False  # whether it stands for several real joints, and is softer by that ratio
    zone: int = -1
    damping_ratio: float | None = None


@dataclass
class Catalogue:
    """The kinds of contact in a model. A kind's place in the list is its material's number."""

    kinds: list[Kind] = field(default_factory=lambda: [Kind("friction"), Kind("surface")])

    def number(self, kind: Kind) -> int:
        if kind not in self.kinds:
            self.kinds.append(kind)
        return self.kinds.index(kind)

    @property
    def surface_numbers(self) -> tuple[int, ...]:
        return tuple(n for n, kind in enumerate(self.kinds) if kind.place == "surface")

    def materials(
        self, scenario: Scenario, coarseness: float, slip_m: float = 0.0
    ) -> tuple[Material, ...]:
        slide = scenario.slide
        persistence = min(slide.persistence + slide.persistence_growth_per_m * slip_m, 1.0)
        return tuple(_material(kind, scenario, persistence, coarseness) for kind in self.kinds)


def _material(kind: Kind, scenario: Scenario, persistence: float, coarseness: float) -> Material:
    joint = _joint(scenario, kind.values)
    rock = scenario.zone[kind.zone] if kind.zone >= 0 else scenario.bridges
    bridge = _bridge(rock, joint) if rock else joint
    match kind.place:
        case "friction":
            return joint.released()
        case "terrain":
            own_deg = kind.values.friction_deg
            if own_deg is None and scenario.terrain:
                own_deg = scenario.terrain.friction_deg
            ground = replace(joint.released(), damping_ratio=kind.damping_ratio)
            return (
                ground
                if own_deg is None
                else replace(ground, friction=_tan(own_deg), roughness=None)
            )
        case "surface":
            # A surface that slips has no bridges left that could hold it shut.
            return replace(
                joint.with_bridges(bridge, persistence),
                tension_pa=joint.tension_pa,
                viscosity_pa_s_m=scenario.slide.viscosity_pa_s_m,
                fast_strength_gain=scenario.slide.fast_strength_gain,
            )
    softer = coarseness if kind.coarse else 1.0
    return replace(
        joint.with_bridges(bridge, kind.persistence),
        normal_stiffness_pa_m=joint.normal_stiffness_pa_m / softer,
        shear_stiffness_pa_m=joint.shear_stiffness_pa_m / softer,
        residual_cohesion_pa=joint.residual_cohesion_pa or 0.0,
    )


def _tan(angle_deg: float) -> float:
    return math.tan(math.radians(angle_deg))


def _joint(scenario: Scenario, own: JointValues) -> Material:
    v = DEFAULTS.model_dump()
    for values in (scenario.joints, own):
        v |= values.model_dump(exclude_none=True)
    rough = Roughness(v["friction_deg"], v["jrc"], v["jcs_mpa"] * 1e6) if v["jrc"] else None
    after_deg, after_kpa = v["residual_friction_deg"], v["residual_cohesion_kpa"]
    return Material(
        normal_stiffness_pa_m=v["normal_stiffness_gpa_m"] * 1e9,
        shear_stiffness_pa_m=v["shear_stiffness_gpa_m"] * 1e9,
        friction=0.0 if rough else _tan(v["friction_deg"]),
        cohesion_pa=v["cohesion_kpa"] * 1e3,
        tension_pa=v["tension_kpa"] * 1e3,
        residual_friction=None if after_deg is None or rough else _tan(after_deg),
        residual_cohesion_pa=None if after_kpa is None else after_kpa * 1e3,
        dilation=_tan(v["dilation_deg"]),
        dilation_slip_m=v["dilation_slip_mm"] / 1e3,
        roughness=rough,
    )


def _bridge(rock: Bridges, joint: Material) -> Material:
    tension_kpa = rock.cohesion_kpa / 2 if rock.tension_kpa is None else rock.tension_kpa
    stiffness = joint.normal_stiffness_pa_m, joint.shear_stiffness_pa_m
    return Material(*stiffness, _tan(rock.friction_deg), rock.cohesion_kpa * 1e3, tension_kpa * 1e3)

"""Which material each kind of contact has. Every default of a strength is resolved here."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from dem.materials import Material, Roughness, collapse_fos
from scenarios.build.ground_types import DEFAULT_GROUND, with_friction, yielding
from scenarios.build.ground_zones import Patch
from scenarios.errors import SettingError
from scenarios.schema.geometry import GroundValues, planes_of
from scenarios.schema.rock import Bridges, Fault, JointSet, JointValues
from scenarios.schema.scenario import Scenario

FIXED = "fixed"  # the part that fixed blocks are: they keep plain friction
DEFAULTS = JointValues(
    cohesion_kpa=0,
    tension_kpa=0,
    normal_stiffness_gpa_m=4.0,
    shear_stiffness_gpa_m=1.1,
    dilation_deg=0,
    dilation_slip_mm=10,
)


class Kind(NamedTuple):
    """Where a contact is, and whose values it takes."""

    place: Literal["friction", "surface", "terrain", "inner", "flank", "weld"]
    part: str = "joints"  # a key of Strengths.joints or, on the terrain, of Strengths.ground
    coarse: bool = False  # whether it stands for several real joints, and is softer by that ratio
    zone: int = -1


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


class SurfaceLaw(NamedTuple):
    """Of the sliding surface, by the keys of `[slide]`."""

    persistence: float
    viscosity_pa_s_m: float = 0.0
    fast_strength_gain: float = 0.0
    persistence_growth_per_m: float = 0.0
    rate_effect: float = 0.0

    @property
    def collapse_fos(self) -> float:
        return collapse_fos(self.viscosity_pa_s_m, self.fast_strength_gain)


@dataclass(frozen=True)
class Strengths:
    joints: dict[str, Material]
    persistence: dict[str, float]  # of the same parts inside the mass, where it is not 1
    bridges: dict[int, Material]  # by zone, and at -1 for fresh rock
    ground: dict[str, Material]
    surface: SurfaceLaw
    yielding: dict[str, Material]  # the same ground, as rock in motion meets it
    softens: bool = True  # a joint that stands for several is softer by that ratio

    def material(self, kind: Kind, coarseness: float, slip_m: float) -> Material:
        if kind.place == "flank":
            return self.joints["joints"].released().smooth(0.0)
        if kind.place == "weld":
            return self.joints["joints"].released().glued()
        if kind.place in ("friction", "terrain"):
            plain = self.joints["joints"].released()
            return self.ground.get(kind.part, plain) if kind.place == "terrain" else plain
        joint, surface = self.joints[kind.part], self.surface
        bridge = self.bridges.get(kind.zone, joint)
        if kind.place == "surface":
            grown = surface.persistence + surface.persistence_growth_per_m * slip_m
            persistence = min(max(grown, 0.0), 1.0)
            # A surface that slips has no bridges left that could hold it shut.
            return replace(
                joint.with_bridges(bridge, persistence),
                tension_pa=joint.tension_pa,
                viscosity_pa_s_m=surface.viscosity_pa_s_m,
                fast_strength_gain=surface.fast_strength_gain,
                rate_effect=surface.rate_effect,
            )
        softer = coarseness if kind.coarse and self.softens else 1.0
        return replace(
            joint.with_bridges(bridge, self.persistence.get(kind.part, 1.0)),
            normal_stiffness_pa_m=joint.normal_stiffness_pa_m / softer,
            shear_stiffness_pa_m=joint.shear_stiffness_pa_m / softer,
            residual_cohesion_pa=joint.residual_cohesion_pa or 0.0,
        )

    def felt(self, terrain: bool) -> "Strengths":
        """Less the bridges if no joint has any, and less the ground unless it is in the model."""
        hardens = self.surface.persistence_growth_per_m < 0
        bridged = self.surface.persistence < 1 or hardens or self.persistence
        ground = self.ground if terrain else {}
        return replace(self, bridges=self.bridges if bridged else {}, ground=ground, yielding={})

    def static(self) -> "Strengths":
        return replace(self, surface=SurfaceLaw(self.surface.persistence))

    def released(self, rougher_deg: float, softness: float) -> "Strengths":
        """The joints' own friction alone, on ground with more friction, rolling and scarring."""

        def changed(ground: Material) -> Material:
            law = ground.ground
            law = law._replace(
                rolling=softness * law.rolling, scarring_s2_m2=softness * law.scarring_s2_m2
            )
            return replace(ground.turned(rougher_deg), ground=law)

        # Contacts change their kind as blocks turn. Were one stiffer, that would create energy.
        stiffness = "normal_stiffness_pa_m", "shear_stiffness_pa_m"
        alike = {key: getattr(self.joints["joints"], key) for key in stiffness}
        return Strengths(
            joints={part: replace(one.released(), **alike) for part, one in self.joints.items()},
            persistence={},
            bridges={},
            surface=SurfaceLaw(1.0),
            ground={part: changed(ground) for part, ground in self.yielding.items()},
            yielding={},
            softens=False,
        )


def resolve_strengths(
    scenario: Scenario, sets: tuple[JointSet, ...], patches: tuple[Patch, ...] = ()
) -> Strengths:
    """`sets` are the typed and the surveyed ones."""
    slide = scenario.slide
    joint = _joint(scenario, "joints", scenario.joints)
    joints, persistence = {"joints": joint, "intact": joint}, {}
    parts: dict[str, JointSet | Fault] = {f"joint_set[{n}]": one for n, one in enumerate(sets, 1)}
    for key, part in (parts | {f"fault[{n}]": f for n, f in enumerate(scenario.fault, 1)}).items():
        joints[key] = _joint(scenario, key, part)
        if part.persistence < 1:
            persistence[key] = part.persistence
    if slide.outline and not sets:
        persistence["intact"] = 0.0
    for n, other in enumerate(scenario.alternative, 1):
        for plane in planes_of(other.surface):
            _joint(scenario, f"alternative[{n}].surface", plane)  # only to check it
    for n, plane in enumerate(planes := planes_of(scenario.surface_and_outline[0]), 1):
        joints[f"plane[{n}]"] = _joint(
            scenario, "slide.surface" + f"[{n}]" * (len(planes) > 1), plane
        )

    ground, moving = resolve_ground(scenario, patches)
    rocks = enumerate([scenario.bridges, *scenario.zone], -1)
    bridges = {zone: _bridge(rock) for zone, rock in rocks if rock}
    surface = SurfaceLaw(*(getattr(slide, key) for key in SurfaceLaw._fields))
    return Strengths(joints, persistence, bridges, ground, surface, moving)


def resolve_ground(
    scenario: Scenario, patches: tuple[Patch, ...]
) -> tuple[dict[str, Material], dict[str, Material]]:
    """The terrain, fixed blocks and each zone: under rock at rest, and under rock in motion."""
    terrain, density_kg_m3 = scenario.terrain, scenario.rock.density_kg_m3
    plain = real = with_friction(_joint(scenario, "joints", scenario.joints).released(), terrain)
    if terrain:
        usual = yielding(plain, GroundValues(ground=DEFAULT_GROUND), density_kg_m3)
        damping = scenario.runout.damping_ratio
        damping = usual.damping_ratio if damping is None else damping
        real = yielding(
            replace(plain, ground=usual.ground, damping_ratio=damping), terrain, density_kg_m3
        )
    still, moving = {"joints": plain, FIXED: plain}, {"joints": real, FIXED: plain}
    for patch in patches:
        at_rest, own = plain, real
        for zone in (scenario.ground_zone[n - 1] for n in patch.zones):
            at_rest, own = with_friction(at_rest, zone), yielding(own, zone, density_kg_m3)
            if zone.damping_ratio is not None:
                at_rest, own = (
                    replace(m, damping_ratio=zone.damping_ratio) for m in (at_rest, own)
                )
        still[patch.part], moving[patch.part] = at_rest, own
    return still, moving


def _tan(angle_deg: float) -> float:
    return math.tan(math.radians(angle_deg))


def _joint(scenario: Scenario, key: str, own: JointValues) -> Material:
    v = DEFAULTS.model_dump()
    for values in (scenario.joints, own):
        v |= values.model_dump(exclude_none=True)
    if v["jrc"] and not v["jcs_mpa"]:
        raise SettingError(f"{key}.jcs_mpa", "it is missing, and jrc needs it. Add it")
    for name in ("cohesion_kpa", "friction_deg"):
        if (after := v[f"residual_{name}"] or 0) > v[name]:
            whose = "that of [joints]" if getattr(own, f"residual_{name}") is None else "it"
            problem = f"{whose}, {after:g}, is above {name}, {v[name]:g}. Give a lower one here"
            raise SettingError(f"{key}.residual_{name}", problem)
    rough = Roughness(v["friction_deg"], v["jrc"], v["jcs_mpa"] * 1e6) if v["jrc"] else None
    after_deg, after_kpa = v["residual_friction_deg"], v["residual_cohesion_kpa"]
    return Material(
        normal_stiffness_pa_m=v["normal_stiffness_gpa_m"] * 1e9,
        shear_stiffness_pa_m=v["shear_stiffness_gpa_m"] * 1e9,
        friction=0.0 if rough else _tan(v["friction_deg"]),
        cohesion_pa=v["cohesion_kpa"] * 1e3,
        tension_pa=v["tension_kpa"] * 1e3,
        residual_friction=None if after_deg is None else _tan(after_deg),
        residual_cohesion_pa=None if after_kpa is None else after_kpa * 1e3,
        dilation=_tan(v["dilation_deg"]),
        dilation_slip_m=v["dilation_slip_mm"] / 1e3,
        roughness=rough,
    )


def _bridge(rock: Bridges) -> Material:
    """Its stiffness is never used: a joint keeps its own."""
    tension_kpa = rock.cohesion_kpa / 2 if rock.tension_kpa is None else rock.tension_kpa
    return Material(0.0, 0.0, _tan(rock.friction_deg), rock.cohesion_kpa * 1e3, tension_kpa * 1e3)

"""The joint law: springs, dashpots and Coulomb slip at a contact's four points at once."""

from dem import materials as m
from dem.contact.rate import rate_overstress
from dem.contact.sleep import both_asleep
from dem.contact.sums import FORCE, MOMENT, Sums, deposit
from dem.ground_laws import IMPACT_M_S
from dem.kernels.flags import inline, kernel
from dem.kernels.lanes import (
    get,
    greatest,
    if_less,
    lane_numbers,
    load,
    magnitude,
    prefetch,
    root,
    rounded,
    spread,
    store,
    total,
    totals,
)
from dem.kernels.vec import (
    Array,
    Real,
    Vec,
    add,
    along,
    cross,
    dot,
    norm,
    packed,
    row,
    scale,
    set_packed,
    set_row,
    sub,
    turn,
)
from dem.materials import friction_at_points
from dem.state import (
    ANCHOR,
    AREA,
    BOND,
    BRAKING,
    DASHPOT,
    HINDRANCE,
    INCIDENT,
    MATERIAL,
    NORMAL,
    OFFSET,
    POSITION,
    REFERENCE,
    SHEAR,
    SLIP,
    SOFTENING,
    SPIN,
    STIFFNESS,
    VELOCITY,
    Contacts,
    rotation,
)

AHEAD = 8  # slots between asking for a contact's blocks and needing them
FADING = 0.25  # cohesion is gone at a gap of cohesion / (this * normal stiffness)


@inline
def locate(
    motion: Array, points: Array, c: int, reference: int, incident: int
) -> tuple[Vec, Vec, Vec, Real]:
    """The normal, the offset between centres, and the points' arms (from the incident) and gaps."""
    normal = turn(rotation(motion, reference), row(points, c, NORMAL))
    apart = sub(row(motion, incident, POSITION), row(motion, reference, POSITION))
    arm = turn(rotation(motion, incident), packed(points, c, ANCHOR))
    return normal, apart, arm, dot(normal, arm) + (dot(normal, apart) - get(points, c, OFFSET))


@inline
def _hinder(
    motion: Array,
    points: Array,
    table: Array,
    c: int,
    kind: int,
    block: int,
    normal: Vec,
    push: Real,
    parting: Real,
    step_s: float,
) -> tuple[Real, Real]:
    """What yielding ground adds to a block's sums: a force against its travel, and the heat."""
    velocity = row(motion, block, VELOCITY)
    travel = along(velocity, normal, -dot(velocity, normal))
    speed_m_s = norm(travel)
    # An impact lasts few steps, so a sharp change from rolling to scarring would fall badly.
    gentle = min(max(1.5 - magnitude(parting) * (1 / IMPACT_M_S), 0.0), 1.0)
    push_n, rolling_n = total(push), total(push * gentle)
    per_speed = get(table, kind, m.SCARRING) * (push_n - rolling_n) * norm(velocity)
    per_speed += get(table, kind, m.DRAG) * push_n * speed_m_s
    heat_j = (per_speed * speed_m_s + get(points, c, HINDRANCE)) * speed_m_s * step_s / 2
    store(points, c, HINDRANCE, per_speed * speed_m_s)
    x, y, z = scale(travel, -per_speed)
    none, first = spread(0.0), if_less(lane_numbers(), 0.5, 1.0, 0.0)
    force = totals(
        first * x, first * y, first * z, first * (rolling_n * get(table, kind, m.ROLLING))
    )
    return force, totals(none, none, none, first * heat_j)


@kernel
def apply_joint_law(
    motion: Array,
    flags: Array,
    contacts: Contacts,
    sums: Sums,
    table: Array,
    step_s: float,
    part: int,
    first: int,
    end: int,
) -> None:
    """Add the forces of the slots from `first` to `end` to one part of the sums."""
    bodies, points, wear = contacts.bodies, contacts.points, contacts.wear
    none, per_step, own = spread(0.0), 1 / step_s, part * len(motion)
    for c in range(first, end):
        a, b, kind = get(bodies, c, REFERENCE), get(bodies, c, INCIDENT), get(bodies, c, MATERIAL)
        if both_asleep(flags, max(a, 0), max(b, 0)):
            continue
        for side in range(2):
            soon = get(bodies, min(c + AHEAD, end - 1), side)
            for column in range(0, SOFTENING, 8):
                prefetch(motion, soon, column)
            prefetch(sums.values, own + soon, 0)
        if a < 0:
            continue
        normal, apart, arm, gap = locate(motion, points, c, a, b)
        dilation = get(table, kind, m.DILATION)
        if dilation > 0:
            gap = gap - load(wear, c, SLIP) * dilation
        area = load(points, c, AREA)
        softening = min(get(motion, a, SOFTENING), get(motion, b, SOFTENING))
        spring = area * (get(points, c, STIFFNESS) * softening)
        bonded = get(table, kind, m.BONDED) > 0
        bond = load(wear, c, BOND) if bonded else none
        elastic = none - spring * gap
        stored, braking = packed(points, c, SHEAR), load(points, c, BRAKING)
        if greatest(max(elastic, bond + braking * braking + dot(stored, stored))) <= 0:
            continue  # idle, as half are in a runout

        spin_a = row(motion, a, SPIN)
        passing = sub(sub(row(motion, b, VELOCITY), row(motion, a, VELOCITY)), cross(spin_a, apart))
        velocity = add(passing, cross(sub(row(motion, b, SPIN), spin_a), arm))
        parting = dot(velocity, normal)

        # Past its tensile strength a point lets go over the same stretch again, and its cohesion
        # fades as it opens. Dropping either at once would make it chatter, and chatter is creep.
        tension = if_less(bond, 1.0, 0.0, area * get(table, kind, m.TENSION))
        reserve = elastic + tension
        held = max(elastic, min(none - reserve - tension, 0.0))
        # The dashpot sees only the part of this step's motion during which the point was closed.
        closing = max(reserve, 0.0) - max(reserve + spring * parting * step_s, 0.0)
        push = max(held + closing * (get(points, c, DASHPOT) * per_step), none - tension)
        push = if_less(0.0, reserve, push, held)

        strength = friction_at_points(table, kind, bond, push, area) * push
        if bonded:
            # Cohesion goes with the joint's mean gap: rocking a hair frees no corner, and a joint
            # that touches at one corner only has none.
            fading = min(tension - spring * (total(area * gap) / total(area)), 0.0) * FADING
            cohesion = max(area * bond * get(table, kind, m.COHESION) + fading, 0.0)
            strength = max(cohesion + strength, 0.0)

        shear_spring = spring * get(table, kind, m.SHEAR_RATIO)
        shear = along(stored, velocity, shear_spring * -step_s)
        shear = along(shear, normal, none - dot(shear, normal))
        heat = none - (push - held + braking) * parting * (step_s / 2)
        store(points, c, BRAKING, push - held)
        # Most bonded joints neither slip nor open, and need none of what follows.
        if not bonded or greatest(max(dot(shear, shear) - strength * strength, none - reserve)) > 0:
            square = dot(shear, shear) + 1e-30
            trial = root(square)
            overstress = max(trial - strength, 0.0) * get(table, kind, m.OVERSTRESS_KEPT)
            if get(table, kind, m.RATE_EFFECT) > 0 and greatest(overstress) > 0:
                last = root(dot(stored, stored)) - strength
                overstress = rate_overstress(table, kind, strength, overstress, last)
            carried = min(
                trial, strength + min(overstress, strength * get(table, kind, m.OVERSTRESS_LIMIT))
            )
            per_trial = trial * (1.0 / square)  # so that the division need not wait for the root
            slip = (trial - carried) / (shear_spring + 1e-30)
            # By the trapezoid rule, as the integrator sees it.
            heat = heat + slip * (carried + dot(stored, shear) * per_trial) * 0.5
            shear = scale(shear, carried * per_trial)
            if get(table, kind, m.RESIDUAL_BOND) < 1:
                broken = min(bond, get(table, kind, m.RESIDUAL_BOND))
                margin = min(strength - trial + 1e-9, reserve + 1e-9)
                store(wear, c, BOND, if_less(margin, 0.0, broken, bond))
            if dilation > 0:
                before = load(wear, c, SLIP)
                after = min(
                    before + if_less(0.0, push, slip, 0.0), get(table, kind, m.DILATION_SLIP)
                )
                store(wear, c, SLIP, after)
                heat = heat - push * (after - before) * dilation
        set_packed(points, c, SHEAR, shear)

        forces = along(shear, normal, push)
        force = rounded(
            totals(forces[0], forces[1], forces[2], none), load(sums.rounders, 0, FORCE)
        )
        # The ground has no ledger, so the heat goes to the body with the lower index.
        rounder, heat_a = load(sums.rounders, 0, MOMENT), heat * (1.0 if a < b else 0.0)
        x, y, z = cross(forces, add(arm, apart))
        deposit(sums.values, own + a, none - force, rounded(totals(x, y, z, heat_a), rounder))
        x, y, z = cross(arm, forces)
        deposit(sums.values, own + b, force, rounded(totals(x, y, z, heat - heat_a), rounder))
        if get(table, kind, m.YIELDS) > 0 and total(push) > 0:
            force, lost = _hinder(
                motion, points, table, c, kind, min(a, b), normal, push, parting, step_s
            )
            force = rounded(force, load(sums.rounders, 0, FORCE))
            deposit(sums.values, own + min(a, b), force, rounded(lost, rounder))


@kernel
def point_states(
    motion: Array, bodies: Array, points: Array, places: Array, normals: Array, gaps: Array
) -> None:
    """Write each contact's points (packed, in the world), normal and four gaps."""
    for c in range(len(gaps)):
        a, b = bodies[c, REFERENCE], bodies[c, INCIDENT]
        normal, _, arm, gap = locate(motion, points, c, a, b)
        set_packed(places, c, 0, add(arm, row(motion, b, POSITION)))
        set_row(normals, c, 0, normal)
        store(gaps, c, 0, gap)

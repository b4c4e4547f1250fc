"""Writing a patch into a contact's slot, and handing on what the old points carried."""

import math

from dem.contact.axes import FAR_M, GAPS, POLYGON, SPARE, STASH, A
from dem.contact.law import locate
from dem.contact.patch import FLUSH, Patch
from dem.geometry.ground import TOUCH_SHARE
from dem.geometry.shapes import FACE, Shapes
from dem.kernels.flags import inline
from dem.kernels.lanes import WIDTH, greatest, if_less, least, load, magnitude, spread, store, total
from dem.kernels.vec import (
    Array,
    add,
    along,
    column,
    columns,
    dot,
    packed,
    row,
    scale,
    set_column,
    set_packed,
    set_row,
    sub,
    summed,
    turn_back,
)
from dem.materials import DAMPING_RATIO, DILATION, LATER, NORMAL_STIFFNESS, RESIDUAL_BOND
from dem.state import (
    ANCHOR,
    AREA,
    BOND,
    BRAKING,
    DASHPOT,
    HARDENING,
    HINDRANCE,
    INCIDENT,
    INVERSE_MASS,
    MATERIAL,
    NORMAL,
    OFFSET,
    POSITION,
    REFERENCE,
    SHEAR,
    SLIP,
    STIFFNESS,
    Blocks,
    Contacts,
    SolverSettings,
    rotation,
)

FULL_AREA = 0.1  # of a block's size squared: where a capped contact reaches its whole stiffness
SHEAR_ENERGY_GAIN = 1.02  # beyond this, the old force was carried by springs that are now gone
CLOSED_M = 1e-5  # a bond made across a wider gap would start with energy in it


@inline
def write_contact(
    work: Array,
    shapes: Shapes,
    blocks: Blocks,
    contacts: Contacts,
    table: Array,
    settings: SolverSettings,
    c: int,
    a: int,
    b: int,
    patch: Patch,
    size_m: float,
    margin_m: float,
    reach_m: float,
) -> bool:
    """Fill slot `c` from the patch of block `a` and shape `b`. True if it must be redone soon."""
    motion, bodies, points, wear = blocks.motion, contacts.bodies, contacts.points, contacts.wear
    ground = len(motion) - 1
    on_ground, body_b = b >= ground, min(b, ground)
    reference, incident = (a, body_b) if patch.side == A else (body_b, a)
    origin, normal = row(motion, a, POSITION), patch.normal
    corners, gaps, area = columns(work, POLYGON, 0), load(work, GAPS, 0), load(work, SPARE, 0)
    flush = patch.facing > FLUSH

    none = spread(0.0)
    kind = int(shapes.materials[shapes.spans[b, FACE]]) if on_ground else LATER
    bond, slip, shear = none, none, (none, none, none)
    old_force, old_depth_m, old_shear_energy, old_braking = (0.0, 0.0, 0.0), 0.0, 0.0, 0.0
    touch_m = TOUCH_SHARE * size_m
    if settings.bonding:
        if flush and greatest(magnitude(gaps)) < touch_m:
            # Rounding in the user's coordinates is no gap and no overlap.
            corners, gaps, bond = along(corners, normal, none - gaps), none, spread(1.0)
            if not on_ground:
                kind = shapes.materials[
                    shapes.spans[a if patch.side == A else b, FACE] + patch.face
                ]
    elif bodies[c, REFERENCE] >= 0:
        old_reference, old_incident = bodies[c, REFERENCE], bodies[c, INCIDENT]
        old_normal, _, arm, old_gaps = locate(motion, points, c, old_reference, old_incident)
        old_area, old_shear = load(points, c, AREA), packed(points, c, SHEAR)
        if len(wear):
            old_gaps = old_gaps - load(wear, c, SLIP) * table[bodies[c, MATERIAL], DILATION]
        old_depth_m = max(-least(if_less(0.0, old_area, old_gaps, 0.0)), 0.0)
        sign = 1.0 if old_incident == incident else -1.0
        turned = sign * dot(old_normal, normal)
        if turned > 0.5:
            # Each new point takes the stress of the nearest old one; then the total is restored.
            places = add(arm, sub(row(motion, old_incident, POSITION), origin))
            set_column(work, STASH, 0, places)
            set_column(work, STASH + 3, 0, scale(old_shear, sign / (old_area + 1e-30)))
            nearest = spread(FAR_M)
            for k in range(WIDTH):
                apart = sub(corners, column(work, STASH, k))
                distance = dot(apart, apart) + (0.0 if points[c, AREA + k] > 0 else FAR_M)
                stress = column(work, STASH + 3, k)
                shear = (
                    if_less(distance, nearest, stress[0], shear[0]),
                    if_less(distance, nearest, stress[1], shear[1]),
                    if_less(distance, nearest, stress[2], shear[2]),
                )
                if len(wear):
                    bond = if_less(distance, nearest, wear[c, BOND + k], bond)
                    slip = if_less(distance, nearest, wear[c, SLIP + k], slip)
                nearest = min(nearest, distance)
            old_force, old_braking = scale(summed(old_shear), sign), total(load(points, c, BRAKING))
            old_spring = old_area * points[c, STIFFNESS]
            old_shear_energy = total(dot(old_shear, old_shear) / (old_spring + 1e-30))
            if not on_ground and flush and turned > FLUSH:
                kind = bodies[c, MATERIAL]
    if not flush:
        bond = none
    elif on_ground:  # the ground's face keeps its strength for whatever lies flush on it
        bond = max(bond, if_less(gaps, CLOSED_M, table[kind, RESIDUAL_BOND], 0.0))
    elif kind == LATER:
        bond = none

    reduced_kg = 1 / (blocks.traits[a, INVERSE_MASS] + blocks.traits[body_b, INVERSE_MASS])
    full_m2 = max(patch.area_m2, FULL_AREA * size_m**2)
    stiffness_pa_m = min(
        table[kind, NORMAL_STIFFNESS], settings.pair_rate_s2 * reduced_kg / full_m2
    )
    hardening = points[c, HARDENING] * (bodies[c, REFERENCE] >= 0)
    stiffness_pa_m *= 1 + hardening
    depth = slip * table[kind, DILATION] - gaps
    spring = if_less(0.0 - depth, margin_m, area * stiffness_pa_m, 0.0)

    area = if_less(0.0, spring, area, 0.0)
    closed = if_less(0.0, depth, area, area * bond)
    shear = scale(shear, closed)
    shear = along(shear, sub(old_force, summed(shear)), closed / (total(closed) + 1e-30))
    shear_energy = total(dot(shear, shear) / (spring + 1e-30))
    if shear_energy > SHEAR_ENERGY_GAIN * old_shear_energy:
        shear = scale(shear, math.sqrt(old_shear_energy / shear_energy))

    # An overlap that is found late must not fire the blocks apart: let it in a little at a time.
    seated_m = settings.seating * settings.tolerance * size_m
    if on_ground and settings.pair_rate_s2 < math.inf:
        # Beside a fold, a facet's plane can cut a block that the facet itself does not. Such depth
        # grows by no more than one step's motion, whose energy the block can pay for.
        true_m = -patch.gap_m - settings.tolerance * size_m / 2 - old_depth_m  # less its bias
        seated_m = min(seated_m, max(reach_m / settings.horizon_steps, true_m))
    excess_m = max(greatest(depth) - old_depth_m - seated_m, 0.0)

    reference_centre = sub(row(motion, reference, POSITION), origin)
    arms = sub(corners, sub(row(motion, incident, POSITION), origin))
    points[c, HINDRANCE] *= bodies[c, REFERENCE] >= 0
    bodies[c, REFERENCE], bodies[c, INCIDENT], bodies[c, MATERIAL] = reference, incident, kind
    set_packed(points, c, ANCHOR, turn_back(rotation(motion, incident), arms))
    set_row(points, c, NORMAL, turn_back(rotation(motion, reference), normal))
    points[c, OFFSET] = least(dot(normal, sub(corners, reference_centre)) - gaps) - excess_m
    set_packed(points, c, SHEAR, shear)
    points[c, STIFFNESS], points[c, HARDENING] = stiffness_pa_m, hardening
    store(points, c, AREA, area)
    if len(wear):
        store(wear, c, BOND, if_less(0.0, spring, bond, 0.0))
        store(wear, c, SLIP, slip)
    pressed = if_less(0.0, depth, area, 0.0)
    store(points, c, BRAKING, pressed * (old_braking / (total(pressed) + 1e-30)))
    # A sliver of a contact gets a sliver of a dashpot, or it would brake blocks at every seam.
    whole_n_m = max(total(spring), stiffness_pa_m * FULL_AREA * size_m**2 / WIDTH)
    own = settings.damping_ratio > 0 and table[kind, DAMPING_RATIO] >= 0
    ratio = table[kind, DAMPING_RATIO] if own else settings.damping_ratio
    points[c, DASHPOT] = 2 * ratio * math.sqrt(reduced_kg / (whole_n_m * (1 + hardening)))
    return excess_m > 0

"""The narrow search: look again at just those pairs that have moved enough to need it."""

import math

from dem.contact.axes import GAPS, A, B, extent, place
from dem.contact.handover import write_contact
from dem.contact.patch import find_patch, keep_four
from dem.geometry.shapes import Shapes
from dem.kernels.flags import inline, kernel
from dem.kernels.lanes import get, least, load
from dem.kernels.vec import (
    Array,
    Quat,
    Vec,
    compose,
    dot,
    norm,
    row,
    scale,
    set_row,
    sub,
    turn_back,
)
from dem.state import (
    APART,
    CHANGED,
    CLOSE,
    LISTED_POSITION,
    ODOMETER,
    OTHER,
    POSITION,
    QUAT,
    RADIUS,
    REFERENCE,
    RIM_SPEED,
    SEEN_POSITION,
    SEEN_QUAT,
    SIZE,
    SLOT,
    SPIN,
    VELOCITY,
    WAITING,
    WANTS_SLOT,
    Blocks,
    Contacts,
    Dials,
    Pairs,
    quat,
    rotation,
)

REACH = 7  # the last column of Pairs.memory


@inline
def turn_between(p: Quat, q: Quat) -> float:
    """The square of the small angle between two orientations."""
    return 4 * ((p[0] - q[0]) ** 2 + (p[1] - q[1]) ** 2 + (p[2] - q[2]) ** 2 + (p[3] - q[3]) ** 2)


@kernel
def mark_blocks(blocks: Blocks, dials: Dials) -> float:
    """Note where every block is now. Returns the farthest any has gone since pairs were listed."""
    motion, marks, farthest_m2 = blocks.motion, blocks.marks, 0.0
    for i in range(len(motion) - 1):
        position, radius = row(motion, i, POSITION), blocks.traits[i, RADIUS]
        angle = math.sqrt(turn_between(quat(motion, i, QUAT), quat(marks, i, SEEN_QUAT)))
        marks[i, ODOMETER] += norm(sub(position, row(marks, i, SEEN_POSITION))) + radius * angle
        marks[i, RIM_SPEED] = radius * norm(row(motion, i, SPIN))
        reach_m = (
            (norm(row(motion, i, VELOCITY)) + marks[i, RIM_SPEED])
            * dials.horizon_steps
            * dials.step_s
        )
        blocks.ahead_m[i] = (
            marks[i, ODOMETER] + reach_m + 2 * dials.tolerance * blocks.traits[i, SIZE]
        )
        set_row(marks, i, SEEN_POSITION, position)
        for k in range(4):
            marks[i, SEEN_QUAT + k] = motion[i, QUAT + k]
        gone = sub(position, row(marks, i, LISTED_POSITION))
        farthest_m2 = max(farthest_m2, dot(gone, gone))
        if not math.isfinite(blocks.ahead_m[i]):
            return math.nan
    return math.sqrt(farthest_m2)


@inline
def _pose(motion: Array, moving: int, base: int) -> tuple[Vec, Quat]:
    """Where one body is, and how it is turned, as seen from another."""
    apart = sub(row(motion, moving, POSITION), row(motion, base, POSITION))
    w, x, y, z = quat(motion, base, QUAT)
    return turn_back(rotation(motion, base), apart), compose(
        (w, -x, -y, -z), quat(motion, moving, QUAT)
    )


@kernel
def refresh_pairs(
    shapes: Shapes,
    blocks: Blocks,
    pairs: Pairs,
    contacts: Contacts,
    table: Array,
    dials: Dials,
    work: Array,
    first: int,
    end: int,
    newcomers: bool,
) -> None:
    """Bring the pairs of blocks `first` to `end` up to date.

    A pair that needs a slot is marked, since threads cannot take slots in a fixed order. Once
    `grant_slots` has served those, a second pass for the `newcomers` fills them.
    """
    motion, marks, traits = blocks.motion, blocks.marks, blocks.traits
    ids, memory = pairs.ids, pairs.memory
    ground, horizon_s = len(motion) - 1, dials.horizon_steps * dials.step_s
    for a in range(first, end):
        if newcomers and not marks[a, WAITING]:
            continue
        marks[a, WAITING] = 0
        for p in range(pairs.spans[a, 0], pairs.spans[a, 1]):
            b, c = get(ids, p, OTHER), get(ids, p, SLOT)
            body = min(b, ground)
            if pairs.clearance_m[p] > blocks.ahead_m[a] + blocks.ahead_m[body]:
                continue
            if newcomers and (c < 0 or contacts.bodies[c, REFERENCE] >= 0):
                continue
            size_m = min(traits[a, SIZE], traits[body, SIZE])
            tolerance_m, odometers_m = (
                dials.tolerance * size_m,
                marks[a, ODOMETER] + marks[body, ODOMETER],
            )
            apart = sub(row(motion, body, POSITION), row(motion, a, POSITION))
            velocity = sub(row(motion, body, VELOCITY), row(motion, a, VELOCITY))
            rims_m_s = marks[a, RIM_SPEED] + marks[body, RIM_SPEED]
            frame_a, frame_b = rotation(motion, a), rotation(motion, body)
            if c == APART:
                axis = scale(row(memory, p, 0), 1.0)
                gap_m = -dot(axis, apart) - extent(shapes, b, frame_b, axis)
                gap_m -= extent(shapes, a, frame_a, scale(axis, -1.0))
                if gap_m > 2 * tolerance_m + (max(dot(axis, velocity), 0.0) + rims_m_s) * horizon_s:
                    pairs.clearance_m[p] = gap_m + odometers_m
                    continue

            # Against the ground the block's own pose counts; otherwise that of the smaller block.
            small, base = (a, body) if body == ground else (body, a)
            position, turned = _pose(motion, small, base)
            reach_m = (norm(velocity) + rims_m_s) * horizon_s
            if c != APART and not newcomers:
                shift = sub(position, (memory[p, 0], memory[p, 1], memory[p, 2]))
                drift_m2 = dot(shift, shift) + traits[small, RADIUS] ** 2 * turn_between(
                    turned, quat(memory, p, 3)
                )
                if drift_m2 < tolerance_m**2 and reach_m < memory[p, REACH] + tolerance_m:
                    continue

            place(work, A, shapes, a, frame_a, (0.0, 0.0, 0.0))
            place(work, B, shapes, b, frame_b, apart)
            margin_m = 2 * tolerance_m + reach_m
            patch = find_patch(work, shapes, a, b, size_m, margin_m, tolerance_m / 2)
            margin_m = (
                2 * tolerance_m + (max(dot(patch.axis, velocity), 0.0) + rims_m_s) * horizon_s
            )
            touching = patch.corners > 0 and patch.gap_m <= margin_m
            if touching:
                keep_four(work, patch, tolerance_m / 2)
                touching = least(load(work, GAPS, 0)) < margin_m
            pairs.clearance_m[p] = -math.inf
            if touching and c < 0:
                ids[p, SLOT], marks[a, WAITING] = WANTS_SLOT, 1
                continue
            if c >= 0:
                marks[a, CHANGED] = marks[body, CHANGED] = 1
            if touching:
                if write_contact(
                    work, shapes, blocks, contacts, table, dials, c, a, b, patch, size_m, margin_m
                ):
                    reach_m = -math.inf
            else:
                if c >= 0:
                    contacts.bodies[c, REFERENCE] = -1
                ids[p, SLOT] = APART if patch.gap_m > margin_m else CLOSE
            if ids[p, SLOT] == APART:
                memory[p, 0], memory[p, 1], memory[p, 2] = patch.axis
                pairs.clearance_m[p] = patch.gap_m + odometers_m
            else:
                memory[p, 0], memory[p, 1], memory[p, 2] = position
                memory[p, 3], memory[p, 4], memory[p, 5], memory[p, 6] = turned
                memory[p, REACH] = reach_m


@kernel
def grant_slots(marks: Array, pairs: Pairs, contacts: Contacts) -> int:
    """Give free slots to the pairs that want one, or to none. Returns how many more are needed."""
    bodies, spare = contacts.bodies, 0
    for c in range(len(bodies)):
        spare += bodies[c, REFERENCE] < 0
    for granting in (False, True):
        c = 0
        for i in range(len(pairs.spans)):
            for p in range(pairs.spans[i, 0], pairs.spans[i, 1] if marks[i, WAITING] else 0):
                if pairs.ids[p, SLOT] != WANTS_SLOT:
                    continue
                if not granting:
                    spare -= 1
                    continue
                while bodies[c, REFERENCE] >= 0:
                    c += 1
                pairs.ids[p, SLOT] = c
                c += 1
        if spare < 0:
            return -spare
    return 0

"""The stepping loop: contact forces, then motion, until the contacts must be searched again."""

import math

from dem.contact.law import apply_joint_law
from dem.contact.search import turn_between
from dem.contact.sums import Sums, withdraw
from dem.ground_laws import at_most
from dem.kernels.flags import inline, kernel
from dem.kernels.lanes import WIDTH, get, greatest, if_less, magnitude, root, spread, store
from dem.kernels.rotation import matrix_of, own_spin, turned_by
from dem.kernels.vec import (
    Array,
    Real,
    Rows,
    Vec,
    add,
    along,
    dot,
    row,
    scale,
    set_row,
    sub,
    turn,
)
from dem.state import (
    INVERSE_INERTIA,
    INVERSE_MASS,
    INVERSE_SCALE,
    LOST_IN_CONTACTS,
    LOST_TO_DAMPING,
    MASS,
    MEAN_MOMENTUM,
    MEAN_VELOCITY,
    MOMENTUM,
    POSITION,
    QUAT,
    RADIUS,
    ROLLING_ARM,
    ROTATION,
    SEEN_POSITION,
    SEEN_QUAT,
    SHAKE,
    SIZE,
    SPIN,
    VELOCITY,
    WORK_DONE,
    Blocks,
    Contacts,
    SolverSettings,
    quat,
    rotation,
)


@inline
def _against(force: Vec, velocity: Vec, share: float) -> Vec:
    """Cundall's local damping, against the velocity as a whole so that no axis is special."""
    speed2 = dot(velocity, velocity) + 1e-300
    return along(force, velocity, -share * magnitude(dot(force, velocity)) / speed2)


@inline
def _dragged(
    motion: Array, i: Rows, now: int, mean: int, kick: Vec, settings: SolverSettings
) -> Vec:
    """A velocity or momentum after its kick and its drag towards its running mean."""
    before, usual = row(motion, i, now), row(motion, i, mean)
    half = settings.drag_per_s * settings.step_s / 2
    after = scale(along(add(scale(before, 1 - half), kick), usual, 2 * half), 1 / (1 + half))
    set_row(motion, i, mean, along(usual, sub(after, usual), settings.mean_per_s * settings.step_s))
    return after


@inline
def _free(traits: Array, i: int, end: int, otherwise: int) -> int:
    return i if i < end and get(traits, i, INVERSE_SCALE) != 0 else otherwise


@inline
def _free_four(traits: Array, i: int, end: int) -> Rows:
    """Four blocks from `i` on. One that can move stands in for each that cannot, or else -1."""
    some = -1
    for k in range(WIDTH):
        some = _free(traits, i + k, end, some)
    return (
        _free(traits, i, end, some),
        _free(traits, i + 1, end, some),
        _free(traits, i + 2, end, some),
        _free(traits, i + 3, end, some),
    )


@inline
def _book(ledger: Array, i: Rows, column: int, energy_j: Real) -> None:
    store(ledger, i, column, get(ledger, i, column) + energy_j)


@kernel
def move_blocks(
    blocks: Blocks,
    sums: Sums,
    settings: SolverSettings,
    shaking: Vec,
    age: float,
    first: int,
    end: int,
) -> float:
    """Step blocks `first` to `end`. Returns the square of the most any has moved, over its size.

    The frame is the ground's, so its acceleration `shaking` acts as a body force. `age` counts
    the steps for which the applied loads have been changing; below zero, there are none.
    """
    motion, traits, marks = blocks.motion, blocks.traits, blocks.marks
    step_s, unseen, none = settings.step_s, spread(0.0), spread(0.0)
    for begin in range(first, end, WIDTH):  # a block in each lane
        i, stop = _free_four(traits, begin, end), min(begin + WIDTH, end)
        if i[0] < 0:
            withdraw(sums, (begin, begin, begin, begin), begin, stop)
            continue
        pushed, rolling, twisted, heat = withdraw(sums, i, begin, stop)
        applied = scale(
            along((0.0, 0.0, -settings.gravity_m_s2), shaking, none - get(traits, i, SHAKE)),
            get(traits, i, MASS),
        )
        twist = (none, none, none)
        if age >= 0:
            applied = add(applied, along(row(blocks.loads, i, 0), row(blocks.loads, i, 6), age))
            twist = along(row(blocks.loads, i, 3), row(blocks.loads, i, 9), age)
        force, moment = add(applied, pushed), add(twist, twisted)
        radius, size = get(traits, i, RADIUS), get(traits, i, SIZE)

        was_velocity = row(motion, i, VELOCITY)
        was_spin = row(motion, i, SPIN)
        was_momentum = row(motion, i, MOMENTUM)
        pushing, turning = force, moment
        if settings.local_damping > 0:
            pushing = _against(force, was_velocity, settings.local_damping)
            turning = _against(moment, was_spin, settings.local_damping)
        inverse_mass = get(traits, i, INVERSE_MASS) * get(traits, i, INVERSE_SCALE)
        kick, twirl = scale(pushing, inverse_mass * step_s), scale(turning, step_s)
        if settings.drag_per_s > 0:
            velocity = _dragged(motion, i, VELOCITY, MEAN_VELOCITY, kick, settings)
            momentum = _dragged(motion, i, MOMENTUM, MEAN_MOMENTUM, twirl, settings)
        else:
            velocity, momentum = add(was_velocity, kick), add(was_momentum, twirl)

        braking = (none, none, none)
        if greatest(rolling) > 0:
            braking = at_most(momentum, max(rolling, 0.0) * get(traits, i, ROLLING_ARM) * step_s)
            momentum = sub(momentum, braking)

        frame = rotation(motion, i)
        compliance = scale(row(traits, i, INVERSE_INERTIA), get(traits, i, INVERSE_SCALE + 1))
        rate = own_spin(frame, compliance, momentum, step_s)
        if settings.top_speed < math.inf:
            stride2 = (dot(velocity, velocity) + dot(rate, rate) * radius * radius) * step_s**2
            most = settings.top_speed * size
            if greatest(stride2 - most * most) > 0:
                slower = if_less(most * most, stride2, most / root(stride2), 1.0)
                velocity = scale(velocity, slower)
                momentum = scale(momentum, slower)
                rate = scale(rate, slower)
        spin = turn(frame, rate)
        turned = turned_by(quat(motion, i, QUAT), rate, step_s)
        position = along(row(motion, i, POSITION), velocity, step_s)

        set_row(motion, i, POSITION, position)
        set_row(motion, i, VELOCITY, velocity)
        set_row(motion, i, SPIN, spin)
        set_row(motion, i, MOMENTUM, momentum)
        frame = matrix_of(turned)
        for k in range(3):
            set_row(motion, i, ROTATION + 3 * k, frame[k])
        for k in range(4):
            store(motion, i, QUAT + k, turned[k])

        path = scale(add(was_velocity, velocity), step_s / 2)
        swing = scale(add(was_spin, spin), step_s / 2)
        _book(blocks.ledger, i, WORK_DONE, dot(applied, path) + dot(twist, swing))
        _book(blocks.ledger, i, LOST_IN_CONTACTS, heat + dot(braking, swing) * (1 / step_s))
        if settings.drag_per_s + settings.local_damping > 0:
            resisted = along(force, sub(velocity, was_velocity), -1 / (inverse_mass * step_s))
            braked = along(moment, sub(add(momentum, braking), was_momentum), -1 / step_s)
            _book(blocks.ledger, i, LOST_TO_DAMPING, dot(resisted, path) + dot(braked, swing))

        gone = sub(position, row(marks, i, SEEN_POSITION))
        angle2 = turn_between(turned, quat(marks, i, SEEN_QUAT))
        unseen = max((dot(gone, gone) + radius * radius * angle2) / (size * size), unseen)
    return float(greatest(unseen))


@inline
def search_is_due(settings: SolverSettings, unseen: float, steps_since_search: int) -> bool:
    if steps_since_search >= settings.horizon_steps:
        return unseen > (settings.tolerance / 2) ** 2
    return unseen > settings.unseen**2


@kernel
def advance(
    blocks: Blocks,
    contacts: Contacts,
    sums: Sums,
    table: Array,
    settings: SolverSettings,
    shaking: Array,
    steps: int,
    age: float,
    steps_since_search: int,
) -> tuple[int, bool]:
    """Take up to `steps` steps. Returns how many, and whether a search is due.

    `shaking` has the ground's acceleration for each step; its last row holds from then on.
    """
    count, slots = len(blocks.ledger), int(contacts.link_start[-1])
    start = count - count  # not a literal, which would compile the callees a second time
    for step in range(steps):
        apply_joint_law(
            blocks.motion, blocks.flags, contacts, sums, table, settings.step_s, start, start, slots
        )
        ground = row(shaking, min(step, len(shaking) - 1), 0)
        unseen = move_blocks(blocks, sums, settings, ground, age + step, start, count)
        if search_is_due(settings, unseen, steps_since_search + step + 1):
            return step + 1, True
    return steps, False

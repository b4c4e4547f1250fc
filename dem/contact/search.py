"""The narrow search: look again at just those pairs that have moved enough to need it."""

import math

from dem.contact.axes import GAPS, A, B, extent, place, prefetch_shape
from dem.contact.corners import keep_four
from dem.contact.handover import write_contact
from dem.contact.patch import as_tip, either_is_round, find_patch
from dem.contact.sleep import both_asleep
from dem.geometry.shapes import Shapes
from dem.kernels.flags import inline, kernel
from dem.kernels.lanes import (
    WIDTH,
    bits_less,
    get,
    if_less,
    lane_numbers,
    least,
    load,
    lowest_bit,
    magnitude,
    prefetch,
    store,
    totals,
)
from dem.kernels.vec import (
    Array,
    Quat,
    Real,
    Vec,
    add,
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
    ALLOWANCE,
    APART,
    CHANGED,
    CLOSE,
    OTHER,
    POINT_COLUMNS,
    POSITION,
    QUAT,
    RADIUS,
    REACH,
    REFERENCE,
    SEEN_POSITION,
    SEEN_QUAT,
    SIZE,
    SLOT,
    SPIN,
    STRIDE,
    SWAY,
    SWING,
    SWUNG,
    VELOCITY,
    WAITING,
    WANTS_SLOT,
    Blocks,
    Contacts,
    Pairs,
    SolverSettings,
    quat,
    rotation,
)

PAIRS_AT_ONCE = 15 * WIDTH  # one for each bit of an integer
SLOTS_AHEAD = 3  # between asking memory for a block and needing it
KEPT_SEARCHES = 3  # that the patch of a fast pair lasts, if it may grow so stale
SINGLE_ROUNDING = 2e-7  # the most that storing a number in 32 bits can add to it, as a share


@inline
def turn_between(p: Quat, q: Quat) -> Real:
    """The square of the small angle between two orientations."""
    w, axis = p[0] - q[0], sub(p[1:], q[1:])
    return 4 * (w * w + dot(axis, axis))


@kernel
def mark_blocks(blocks: Blocks, settings: SolverSettings, first: int, end: int) -> tuple[Vec, Vec]:
    """Note where blocks are now. Returns the box that holds their ways since pairs were listed.

    Those ways go on to the next search. The box holds the ground's way too, which is none. It is
    endless if a block has blown up.
    """
    motion, marks, outlook = blocks.motion, blocks.marks, blocks.outlook
    horizon_s = settings.horizon_steps * settings.step_s
    low = (0.0, 0.0, 0.0)
    high = (0.0, 0.0, 0.0)
    for i in range(first, end):
        position, radius = row(motion, i, POSITION), get(blocks.traits, i, RADIUS)
        angle = math.sqrt(turn_between(quat(motion, i, QUAT), quat(marks, i, SEEN_QUAT)))
        marks[i, SWUNG] += radius * angle
        set_row(marks, i, SEEN_POSITION, position)
        for k in range(4):
            marks[i, SEEN_QUAT + k] = motion[i, QUAT + k]
        stride = scale(row(motion, i, VELOCITY), horizon_s)
        set_row(outlook, i, POSITION, position)
        set_row(outlook, i, STRIDE, stride)
        outlook[i, SWING] = radius * norm(row(motion, i, SPIN)) * horizon_s
        outlook[i, SWAY] = outlook[i, SWING] + marks[i, SWUNG]
        way = sub(position, row(blocks.listed_m, i, 0))
        if not math.isfinite(outlook[i, SWAY] + dot(stride, way)):
            return low, (math.inf, math.inf, math.inf)
        for x, y, z in (way, add(way, stride)):
            low = min(low[0], x), min(low[1], y), min(low[2], z)
            high = max(high[0], x), max(high[1], y), max(high[2], z)
    return low, high


@inline
def _pose(motion: Array, a: int, body: int) -> tuple[int, Vec, Quat]:
    """The smaller body of a pair, and where it is and how it is turned as seen from the other."""
    small, base = (a, body) if body == len(motion) - 1 else (body, a)
    apart = sub(row(motion, small, POSITION), row(motion, base, POSITION))
    w, x, y, z = quat(motion, base, QUAT)
    turned = compose((w, -x, -y, -z), quat(motion, small, QUAT))
    return small, turn_back(rotation(motion, base), apart), turned


@inline
def _relative(outlook: Array, a: int, body: int) -> tuple[Vec, Vec, float]:
    """A body's offset and stride against block `a`, and how far their rims will swing."""
    apart = sub(row(outlook, body, POSITION), row(outlook, a, POSITION))
    stride = sub(row(outlook, body, STRIDE), row(outlook, a, STRIDE))
    return apart, stride, get(outlook, a, SWING) + get(outlook, body, SWING)


@inline
def _swung_m(blocks: Blocks, a: int, body: int) -> float:
    return float(get(blocks.marks, a, SWUNG) + get(blocks.marks, body, SWUNG))


@inline
def allow(blocks: Blocks, pairs: Pairs, p: int, a: int, body: int, gap_m: float) -> None:
    """Note a pair's gap along its remembered axis, in a form that stays true as it moves."""
    apart, _, _ = _relative(blocks.outlook, a, body)
    allowance_m = gap_m + dot(row(pairs.memory, p, 0), apart) + _swung_m(blocks, a, body)
    store(pairs.memory, p, ALLOWANCE, allowance_m - SINGLE_ROUNDING * abs(allowance_m))


@inline
def _closing(outlook: Array, pairs: Pairs, a: int, p: int) -> tuple[Real, Real]:
    """Terms that add up to how far a pair is past its allowance, and to how far it will close."""
    body, memory = min(get(pairs.ids, p, OTHER), len(outlook) - 1), load(pairs.memory, p, 0)
    place, is_axis = load(outlook, body, POSITION), lane_numbers() - ALLOWANCE
    past = if_less(is_axis, 0.0, memory * (place - load(outlook, a, POSITION)), place - memory)
    stride = load(outlook, body, STRIDE) - load(outlook, a, STRIDE)
    return past, if_less(is_axis, 0.0, memory * stride, 0.0)


@inline
def unclear(
    blocks: Blocks, pairs: Pairs, settings: SolverSettings, a: int, first: int, end: int
) -> int:
    """A bit for each of these pairs of block `a` that is not sure to stay apart till next time."""
    outlook, last, clear = blocks.outlook, end - 1, 0
    near_m = settings.margin * settings.tolerance * get(blocks.traits, a, SIZE)
    for p in range(first, end, WIDTH):
        four = p, min(p + 1, last), min(p + 2, last), min(p + 3, last)
        q, r = _closing(outlook, pairs, a, four[0]), _closing(outlook, pairs, a, four[1])
        s, t = _closing(outlook, pairs, a, four[2]), _closing(outlook, pairs, a, four[3])
        past_m = totals(q[0], r[0], s[0], t[0]) + max(totals(q[1], r[1], s[1], t[1]), 0.0)
        apart = bits_less(magnitude(get(pairs.ids, four, SLOT) - APART), 0.5)
        clear |= (apart & bits_less(past_m, -near_m - get(outlook, a, SWAY))) << (p - first)
    return int(~clear & ((1 << (end - first)) - 1))


@inline
def _prefetch_bodies(shapes: Shapes, blocks: Blocks, contacts: Contacts, c: int) -> None:
    prefetch(contacts.seen, c, 0)
    for side in range(2):
        body = get(contacts.bodies, c, side)
        for column in range(0, QUAT, 8):
            prefetch(blocks.motion, body, column)
        prefetch(blocks.traits, body, 0)
        prefetch(blocks.traits, body, SIZE)
        prefetch(shapes.spans, body, 0)


@inline
def needs_look(
    shapes: Shapes,
    blocks: Blocks,
    pairs: Pairs,
    contacts: Contacts,
    settings: SolverSettings,
    a: int,
    p: int,
) -> bool:
    """Whether pair `p` of block `a` could have changed, or could before the next search."""
    motion, traits, memory = blocks.motion, blocks.traits, pairs.memory
    b, c = get(pairs.ids, p, OTHER), get(pairs.ids, p, SLOT)
    body = min(b, len(motion) - 1)
    if both_asleep(blocks.flags, a, body):
        return False
    apart, stride, swing_m = _relative(blocks.outlook, a, body)
    tolerance_m = settings.tolerance * min(get(traits, a, SIZE), get(traits, body, SIZE))
    if c == APART:
        axis = scale(row(memory, p, 0), 1.0)
        gap_m = -dot(axis, apart) - extent(shapes, b, rotation(motion, body), axis)
        gap_m -= extent(shapes, a, rotation(motion, a), scale(axis, -1.0))
        allow(blocks, pairs, p, a, body, gap_m)
        return bool(gap_m <= settings.margin * tolerance_m + max(dot(axis, stride), 0.0) + swing_m)

    small, position, turned = _pose(motion, a, body)
    reach_m = norm(stride) + swing_m
    if c == CLOSE:
        drift_m = norm(sub(position, row(memory, p, 0))) + _swung_m(blocks, a, body)
        return bool(max(drift_m - get(memory, p, ALLOWANCE), reach_m) >= tolerance_m)
    _prefetch_bodies(shapes, blocks, contacts, min(c + SLOTS_AHEAD, len(contacts.bodies) - 1))
    shift = sub(position, row(contacts.seen, c, 0))
    angle2 = turn_between(turned, quat(contacts.seen, c, 3))
    drift_m2 = dot(shift, shift) + get(traits, small, RADIUS) ** 2 * angle2
    kept_m = max(tolerance_m, min(KEPT_SEARCHES * reach_m, settings.stale * tolerance_m))
    return bool((drift_m2 >= kept_m**2) | (reach_m >= get(contacts.seen, c, REACH) + kept_m))


@inline
def look(
    shapes: Shapes,
    blocks: Blocks,
    pairs: Pairs,
    contacts: Contacts,
    table: Array,
    settings: SolverSettings,
    work: Array,
    a: int,
    p: int,
) -> None:
    """Find the patch of pair `p` of block `a`, and write it into the pair's slot.

    A pair that needs a slot is only marked, since threads cannot take slots in a fixed order. It is
    looked at again once it has one.
    """
    motion, ids, memory = blocks.motion, pairs.ids, pairs.memory
    b, c = get(ids, p, OTHER), get(ids, p, SLOT)
    body = min(b, len(motion) - 1)
    size_m = min(get(blocks.traits, a, SIZE), get(blocks.traits, body, SIZE))
    apart, stride, swing_m = _relative(blocks.outlook, a, body)
    tolerance_m, reach_m = settings.tolerance * size_m, norm(stride) + swing_m
    place(work, A, shapes, a, rotation(motion, a), (0.0, 0.0, 0.0))
    place(work, B, shapes, b, rotation(motion, body), apart)
    near_m = settings.margin * tolerance_m
    held = c >= 0 and get(contacts.bodies, c, REFERENCE) >= 0
    patch = find_patch(work, shapes, a, b, size_m, near_m + reach_m, tolerance_m / 2, held)
    if settings.pair_rate_s2 < math.inf and either_is_round(shapes, a, b):
        patch = as_tip(patch, size_m)
    closing_m = max(dot(patch.axis, stride), 0.0) + swing_m
    margin_m = near_m + closing_m
    touching = patch.corners > 0 and patch.gap_m <= margin_m
    if touching:
        keep_four(work, patch, tolerance_m / 2)
        touching = least(load(work, GAPS, 0)) < margin_m
    if touching and c < 0:
        ids[p, SLOT], blocks.flags[a, WAITING] = WANTS_SLOT, 1
        return
    if c >= 0:
        blocks.flags[a, CHANGED] = blocks.flags[body, CHANGED] = 1
    _, position, turned = _pose(motion, a, body)
    if touching:
        again = write_contact(
            work,
            shapes,
            blocks,
            contacts,
            table,
            settings,
            c,
            a,
            b,
            patch,
            size_m,
            2 * tolerance_m + closing_m,  # its points are kept while it drifts
            reach_m,
        )
        set_row(contacts.seen, c, 0, position)
        set_row(contacts.seen, c, 3, turned[:3])
        contacts.seen[c, 6], contacts.seen[c, REACH] = turned[3], -math.inf if again else reach_m
        return
    if c >= 0:
        contacts.bodies[c, REFERENCE] = -1
    if patch.gap_m > margin_m:
        ids[p, SLOT] = APART
        set_row(memory, p, 0, patch.axis)
        allow(blocks, pairs, p, a, body, patch.gap_m)
    else:
        ids[p, SLOT], memory[p, ALLOWANCE] = CLOSE, _swung_m(blocks, a, body)
        set_row(memory, p, 0, position)


@inline
def next_due(
    shapes: Shapes,
    blocks: Blocks,
    pairs: Pairs,
    contacts: Contacts,
    settings: SolverSettings,
    cursor: tuple[int, int, int],
    end: int,
    newcomers: bool,
) -> tuple[tuple[int, int, int], int]:
    """The cursor moved on, and the pair that needs a look next, or -1 when all are done.

    A cursor is a block, the first of a batch of its pairs, and a bit for each still to be asked.
    """
    a, batch, bits = cursor
    while True:
        while not bits:
            batch += PAIRS_AT_ONCE
            if batch < 0 or batch >= get(pairs.spans, a, 1):
                a += 1
                while newcomers and a < end and not get(blocks.flags, a, WAITING):
                    a += 1
                if a == end:
                    return (a, batch, 0), -1
                batch = get(pairs.spans, a, 0)
                store(blocks.flags, a, WAITING, 0)
            stop = min(batch + PAIRS_AT_ONCE, get(pairs.spans, a, 1))
            if newcomers or not settings.shortcuts:
                bits = (1 << (stop - batch)) - 1
            else:
                bits = unclear(blocks, pairs, settings, a, batch, stop)
        p, bits = batch + lowest_bit(bits), bits & (bits - 1)
        if newcomers:
            c = get(pairs.ids, p, SLOT)
            if c >= 0 and get(contacts.bodies, c, REFERENCE) < 0:
                return (a, batch, bits), p
        elif not settings.shortcuts or needs_look(shapes, blocks, pairs, contacts, settings, a, p):
            return (a, batch, bits), p


@kernel
def refresh_pairs(
    shapes: Shapes,
    blocks: Blocks,
    pairs: Pairs,
    contacts: Contacts,
    table: Array,
    settings: SolverSettings,
    work: Array,
    first: int,
    end: int,
    newcomers: bool,
) -> None:
    """Bring the pairs of blocks `first` to `end` up to date, or only those just given a slot."""
    none = first - first  # not a literal, for which Numba would compile the helpers once more
    cursor, p = (first - 1, none - 2 * PAIRS_AT_ONCE, none), none - 1
    while cursor[0] < end:
        owner, pending = cursor[0], p  # its look waits until the next one's shapes are asked for
        cursor, p = next_due(shapes, blocks, pairs, contacts, settings, cursor, end, newcomers)
        if p >= 0:
            c = max(get(pairs.ids, p, SLOT), 0)
            prefetch_shape(shapes, get(pairs.ids, p, OTHER))
            if cursor[0] != owner:
                prefetch_shape(shapes, cursor[0])
            for column in range(0, POINT_COLUMNS, 8):
                prefetch(contacts.points, c, column)
            prefetch(contacts.wear, c, 0)
        if pending >= 0:
            look(shapes, blocks, pairs, contacts, table, settings, work, owner, pending)

"""The changing part of a simulation: plain tables, and the meaning of their columns."""

from typing import NamedTuple

import numpy as np

from dem.geometry.shapes import areas_m2
from dem.geometry.turns import quaternions_of
from dem.ground_laws import rolling_arm_m
from dem.kernels.flags import inline, kernel
from dem.kernels.lanes import get
from dem.kernels.vec import Array, Matrix, Quat, Rows, dot, row
from dem.memory import move, vacate, zeros
from dem.model import Model

# Blocks.motion, in the world frame. ROTATION (by rows) and QUAT take a block's frame to the world.
# A contact's springs and dashpots are scaled by the lesser SOFTENING of its two bodies.
POSITION, VELOCITY, SPIN, ROTATION, SOFTENING, QUAT = 0, 3, 6, 9, 18, 19
MOMENTUM, MEAN_VELOCITY, MEAN_MOMENTUM = 23, 26, 29  # angular momentum, and two running means
# Blocks.traits. INVERSE_SCALE (moving, turning) multiplies the inverse mass and inertia.
INVERSE_MASS, INVERSE_INERTIA, MASS, RADIUS, SIZE = 0, 1, 4, 5, 6
INVERSE_SCALE, SHAKE, PRESENT, ROLLING_ARM = 7, 9, 10, 11
# Blocks.marks, as of the last search. SWUNG bounds the path of any point about the block's centre.
SEEN_POSITION, SEEN_QUAT, SWUNG = 0, 3, 7
# Blocks.outlook, from then to the next search. After the POSITION: how far the centre will go
# (STRIDE) and the rim will swing (SWING) at present speeds. SWAY is that swing plus SWUNG.
SWAY, STRIDE, SWING = 3, 4, 7
# Blocks.flags: one of its pairs WANTS_SLOT; one of its contacts has changed; its state of SLEEP.
# SCRATCH is for one kernel at a time.
WAITING, CHANGED, SLEEP, SCRATCH = 0, 1, 2, 3
AWAKE, ASLEEP, ROUSED = 0, 1, 2  # a block that is ROUSED has woken since blocks were last lulled
# Blocks.ledger, in joules
WORK_DONE, LOST_TO_DAMPING, LOST_IN_CONTACTS = 0, 1, 2

# Contacts.points: four points in lanes. ANCHOR is in the incident body's frame, SHEAR (the force on
# that body) in the world's, and the plane NORMAL . x = OFFSET in the reference body's. A point's
# spring is its AREA times STIFFNESS, and its dashpot that times DASHPOT, in seconds. BRAKING is the
# force that the dashpot gave in the last step, and HINDRANCE that against a block's travel.
# STIFFNESS includes a factor of 1 + HARDENING: see dem.contact.hardening.
ANCHOR, NORMAL, OFFSET, SHEAR, BRAKING, AREA, STIFFNESS, DASHPOT = 0, 12, 15, 16, 28, 32, 36, 37
HINDRANCE, HARDENING, POINT_COLUMNS = 38, 39, 40
# Contacts.wear, apart from the points so that plain friction never reads it
BOND, SLIP = 0, 4
# Contacts.seen, at the last look: the relative position and quaternion, and the speed's reach
REACH = 7
# Contacts.bodies. A free slot has a REFERENCE of -1.
REFERENCE, INCIDENT, MATERIAL = 0, 1, 2

# Pairs.ids. SLOT is the pair's contact, or one of the states below.
OTHER, SLOT = 0, 1
APART, CLOSE, WANTS_SLOT = -1, -2, -3
# Pairs.memory. A pair that is APART keeps the axis that parts it, and one that is CLOSE its
# relative position. Its ALLOWANCE is spent as its blocks swing; at minus infinity it is looked at.
ALLOWANCE = 3


class Blocks(NamedTuple):
    """One row a block. All but the last four end with a row for the ground."""

    motion: Array
    traits: Array
    marks: Array
    outlook: Array
    flags: Array
    stability_ratio: Array  # see dem.contact.stiffness
    ballast: Array  # see dem.contact.ballast
    listed_m: Array  # (blocks, 4) the POSITION when pairs were last listed, then SWUNG as it was
    loads: Array  # (blocks, 12) applied force and moment, then their change with each step
    ledger: Array
    owed_j: Array  # see dem.contact.debts


class Pairs(NamedTuple):
    """The shapes that each block could meet before the list is made again."""

    spans: Array  # (blocks, 2) first and end
    ids: Array  # (capacity, 2)
    memory: Array  # (capacity, 4)


class Contacts(NamedTuple):
    bodies: Array  # (capacity, 3)
    points: Array  # (capacity, POINT_COLUMNS)
    wear: Array  # (capacity, 8), or no rows once all are `unworn`
    seen: Array  # (capacity, 8)
    links: Array  # (capacity, 2), read flat: each block's slots, in their order
    link_start: Array  # (blocks + 2,) into links; the last entry counts the slots in use


class SolverSettings(NamedTuple):
    """The solver's settings for a stage. All are floats, so that one compilation serves all."""

    step_s: float
    gravity_m_s2: float
    tolerance: float  # of a block's size: the drift after which a contact is found again
    horizon_steps: float = 1.0  # the least steps between searches, unless a block outruns them
    pair_rate_s2: float = np.inf  # caps a contact's stiffness over its reduced mass
    damping_ratio: float = 0.0  # of each contact's dashpots
    drag_per_s: float = 0.0  # F = -drag * mass * (v - running mean of v)
    mean_per_s: float = 0.0  # how fast that mean follows v; at 0 this is plain F = -eta v
    local_damping: float = 0.0
    top_speed: float = np.inf  # of a block's size per step
    bonding: float = 0.0  # 1 while the contacts of the start are being found
    shortcuts: float = 1.0  # 0 lists the pairs anew, and looks at them all, in every search
    margin: float = 2.0  # tolerances: a pair that will stay farther apart has no contact
    unseen: float = 0.15  # of its size: no block moves farther than this between searches
    deepest: float = np.inf  # of a block's size: a squeezed contact that is deeper hardens
    stale: float = 1.0  # tolerances: the most that a fast pair drifts before it is found again
    seating: float = 0.25  # tolerances: the overlap that one search may add to a contact's springs


@inline
def rotation(motion: Array, i: Rows) -> Matrix:
    return row(motion, i, ROTATION), row(motion, i, ROTATION + 3), row(motion, i, ROTATION + 6)


@inline
def quat(table: Array, i: Rows, j: int) -> Quat:
    return get(table, i, j), get(table, i, j + 1), get(table, i, j + 2), get(table, i, j + 3)


def aligned(rows: int, columns: int) -> Array:
    return zeros((rows, columns))


def at_rest(model: Model) -> Blocks:
    count, solids = model.blocks, model.solids
    motion, traits, marks, outlook = (aligned(count + 1, columns) for columns in (32, 12, 8, 8))
    axes = np.concatenate([solids.axes, np.eye(3)[None]])
    motion[:-1, POSITION : POSITION + 3] = solids.centre_m
    motion[:, ROTATION : ROTATION + 9], motion[:, SOFTENING] = axes.reshape(-1, 9), 1
    motion[:, QUAT : QUAT + 4] = quaternions_of(axes)
    marks[:, SEEN_POSITION:SWUNG] = np.c_[motion[:, :3], motion[:, QUAT : QUAT + 4]]
    inertia_kg_m2 = solids.inertia_m5 * model.density_kg_m3[:, None]
    traits[:-1, :INVERSE_SCALE] = np.c_[
        1 / model.mass_kg, 1 / inertia_kg_m2, model.mass_kg, solids.radius_m, model.size_m
    ]
    traits[:-1, INVERSE_SCALE : PRESENT + 1] = 1
    traits[-1, SIZE] = np.inf
    if any(material.ground.rolling for material in model.materials):
        traits[:-1, ROLLING_ARM] = rolling_arm_m(model.size_m, areas_m2(model.shapes, count))
    flags, ratio = np.zeros((count + 1, 4), np.uint8), np.zeros(count + 1)
    flags[-1, SLEEP] = ASLEEP
    listed_m, loads, ledger = (aligned(count, columns) for columns in (4, 12, 3))
    ballast, owed_j = np.ones(count + 1), np.zeros(count)
    return Blocks(
        motion, traits, marks, outlook, flags, ratio, ballast, listed_m, loads, ledger, owed_j
    )


@inline
def kinetic_of_j(motion: Array, traits: Array, i: int) -> float:
    """At its scaled mass, if it has one."""
    velocity, inverse_scale = row(motion, i, VELOCITY), traits[i, INVERSE_SCALE]
    mass_kg = traits[i, MASS] / inverse_scale if inverse_scale > 0 else 0.0
    turning_j = dot(row(motion, i, SPIN), row(motion, i, MOMENTUM))
    return float(mass_kg * dot(velocity, velocity) + turning_j) / 2


def kinetic_j(blocks: Blocks) -> Array:
    """Of each block."""
    energy_j = np.empty(len(blocks.ledger))
    _write_kinetic(blocks.motion, blocks.traits, energy_j)
    return energy_j


@kernel
def _write_kinetic(motion: Array, traits: Array, energy_j: Array) -> None:
    for i in range(len(energy_j)):
        energy_j[i] = kinetic_of_j(motion, traits, i)


def empty_pairs(blocks: int, capacity: int) -> Pairs:
    spans, ids = np.zeros((blocks, 2), np.int32), zeros((capacity, 2), np.int32)
    return Pairs(spans, ids, zeros((capacity, 4), np.float32))


def empty_contacts(blocks: int, capacity: int) -> Contacts:
    points, wear = (aligned(capacity, columns) for columns in (POINT_COLUMNS, 8))
    bodies, seen = np.full((capacity, 3), -1, np.int32), zeros((capacity, 8), np.float32)
    links, link_start = zeros((capacity, 2), np.int32), np.zeros(blocks + 2, np.int32)
    return Contacts(bodies, points, wear, seen, links, link_start)


def unworn(contacts: Contacts) -> Contacts:
    """With no bond and no slip from now on. No material may then be bonded, or dilate."""
    return contacts._replace(wear=aligned(0, 8))


def grown(contacts: Contacts, more: int) -> Contacts:
    """With `more` slots and some to spare, which uses up the old tables; or with none, a copy."""
    capacity = len(contacts.bodies) + (more and more + len(contacts.bodies) // 8)
    copy = empty_contacts(len(contacts.link_start) - 2, capacity)
    copy = copy if len(contacts.wear) else unworn(copy)
    used = int(contacts.link_start[-1])
    for new, old in zip(copy[:-1], contacts, strict=False):
        if more:
            move(old, 0, min(used, len(old)), new)
        else:
            new[:used] = old[:used]
    copy.link_start[:] = contacts.link_start
    return copy


def vacate_slots(contacts: Contacts) -> None:
    """Those past the last one in use."""
    for table in (contacts.points, contacts.wear, contacts.seen, contacts.links):
        vacate(table, int(contacts.link_start[-1]))

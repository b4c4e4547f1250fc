"""The changing part of a simulation: plain tables, and the meaning of their columns."""

from typing import NamedTuple

import numpy as np

from dem.kernels.flags import inline
from dem.kernels.vec import Array, Matrix, Quat, row

# Blocks.motion, in the world frame. ROTATION (by rows) and QUAT take a block's frame to the world.
POSITION, VELOCITY, SPIN, ROTATION, QUAT = 0, 3, 6, 9, 18
MOMENTUM, MEAN_VELOCITY, MEAN_MOMENTUM = 22, 25, 28  # angular momentum, and two running means
# Blocks.traits. LIGHTNESS (moving, turning) multiplies the inverse mass and inertia.
INVERSE_MASS, INVERSE_INERTIA, MASS, RADIUS, SIZE, LIGHTNESS, SHAKE, PRESENT = (
    0,
    1,
    4,
    5,
    6,
    7,
    9,
    10,
)
# Blocks.marks, as of the last search. ODOMETER bounds the path of any point of the block.
SEEN_POSITION, SEEN_QUAT, ODOMETER, RIM_SPEED, LISTED_POSITION = 0, 3, 7, 8, 9
# Flags there: one of its pairs WANTS_SLOT; one of its contacts has changed.
WAITING, CHANGED = 12, 13
# Blocks.ledger, in joules
WORK_DONE, LOST_TO_DAMPING, LOST_IN_CONTACTS = 0, 1, 2

# Contacts.points: four points in lanes. ANCHOR is in the incident body's frame, SHEAR (the force on
# that body) in the world's, and the plane NORMAL . x = OFFSET in the reference body's.
ANCHOR, SHEAR, SPRING, AREA, BOND, SLIP, NORMAL, OFFSET = 0, 12, 24, 28, 32, 36, 40, 43
# SOFTENING scales the springs. Each point's dashpot is its spring times DASHPOT, in seconds;
# BRAKING is the force that it gave in the last step.
SOFTENING, DASHPOT, BRAKING, POINT_COLUMNS = 44, 45, 48, 52
# Contacts.bodies. A free slot has a REFERENCE of -1.
REFERENCE, INCIDENT, MATERIAL = 0, 1, 2

# Pairs.ids. SLOT is the pair's contact, or one of the states below.
OTHER, SLOT = 0, 1
APART, CLOSE, WANTS_SLOT = -1, -2, -3


class Blocks(NamedTuple):
    """One row a block. All but `loads` and `ledger` end with a row for the ground."""

    motion: Array
    traits: Array
    marks: Array
    ahead_m: Array  # the odometer, plus as far as the block could go before the next search
    strain: Array  # see dem.contact.stiffness
    loads: Array  # (blocks, 12) applied force and moment, then their change with each step
    ledger: Array


class Pairs(NamedTuple):
    """The shapes that each block could meet before the list is made again."""

    spans: Array  # (blocks, 2) first and end
    ids: Array  # (capacity, 2)
    clearance_m: Array  # (capacity,) the sum of odometers at which a pair that is APART could meet
    memory: (
        Array  # (capacity, 8) APART: the axis that parts them; otherwise the last pose and reach
    )


class Contacts(NamedTuple):
    bodies: Array  # (capacity, 3)
    points: Array  # (capacity, POINT_COLUMNS)
    loads: Array  # (2 capacity, 8) force, moment and heat, on the reference then the incident body
    link_start: Array  # (blocks + 2,) into links; the last entry counts the slots in use
    links: Array  # rows of `loads`, by block, in a fixed order


class Dials(NamedTuple):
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


@inline
def rotation(motion: Array, i: int) -> Matrix:
    return row(motion, i, ROTATION), row(motion, i, ROTATION + 3), row(motion, i, ROTATION + 6)


@inline
def quat(table: Array, i: int, j: int) -> Quat:
    return table[i, j], table[i, j + 1], table[i, j + 2], table[i, j + 3]


def aligned(rows: int, columns: int) -> Array:
    """A table of zeros that starts on a cache line, so that no lanes straddle two."""
    buffer = np.zeros(rows * columns + 8)
    skip = -buffer.ctypes.data % 64 // 8
    return buffer[skip : skip + rows * columns].reshape(rows, columns)


def empty_pairs(blocks: int, capacity: int) -> Pairs:
    spans = np.zeros((blocks, 2), np.int32)
    clearance_m, memory = np.zeros(capacity, np.float32), np.zeros((capacity, 8), np.float32)
    return Pairs(spans, np.zeros((capacity, 2), np.int32), clearance_m, memory)


def empty_contacts(blocks: int, capacity: int) -> Contacts:
    return Contacts(
        bodies=np.full((capacity, 3), -1, np.int32),
        points=aligned(capacity, POINT_COLUMNS),
        loads=aligned(2 * capacity, 8),
        link_start=np.zeros(blocks + 2, np.int32),
        links=np.zeros(2 * capacity, np.int32),
    )

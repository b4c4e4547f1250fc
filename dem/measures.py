"""What is read off a solver: movement, overlap and the energy balance."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dem import state as s
from dem.contact.debts import tally_springs
from dem.contact.law import point_states
from dem.kernels.vec import Array
from dem.materials import COHESION, DILATION, TENSION, peak_friction
from dem.solver import Solver, UnstableError

FAILING_SHARE = 0.05  # of the volume: less than this on the move is a rockfall, not a failure
BATCH = 2**13  # slots


class Energy(NamedTuple):
    """Joules since the audit began. The work done should equal the other four together."""

    work_j: float = 0.0  # by gravity, water and shaking
    kinetic_j: float = 0.0
    elastic_j: float = 0.0
    contact_loss_j: float = 0.0  # friction, viscosity and dashpots
    damping_loss_j: float = 0.0  # drag, and what blocks took off the map

    @property
    def gained_j(self) -> float:
        return sum(self[1:]) - self.work_j

    @property
    def imbalance(self) -> float:
        """The energy that has appeared from nowhere, as a share of the largest term."""
        return self.gained_j / max(*map(abs, self), 1e-9)

    def plus(self, other: "Energy") -> "Energy":
        return Energy(*np.add(self, other).tolist())


def share_quantile(values: Array, weights: Array, share: float) -> float:
    """The least value that `share` of the weight does not exceed."""
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(cumulative, share * cumulative[-1] * (1 - 1e-12))]])


def lengths(rows: Array) -> Array:
    """With no table of squares, and sooner than `np.linalg.norm`."""
    return np.asarray(np.sqrt(np.einsum("nk,nk->n", rows, rows)))


def pose(solver: Solver) -> Array:
    """(blocks, 7): each centre, and its quaternion w, x, y, z."""
    return np.hstack([solver.position_m, solver.read(solver.blocks.motion, s.QUAT, 4)])


def shift_and_swing_m(solver: Solver, since: Array) -> tuple[Array, Array]:
    """How far each block's centre has moved from an earlier pose, and its rim by turning."""
    turned = lengths(solver.read(solver.blocks.motion, s.QUAT, 4) - since[:, 3:])
    return lengths(solver.position_m - since[:, :3]), 2 * turned * solver.model.solids.radius_m


def movement_m(solver: Solver, since: Array) -> Array:
    return np.hypot(*shift_and_swing_m(solver, since))


def failing_movement_m(solver: Solver, since: Array, fallen: Array | bool = False) -> float:
    """The movement that a failing share of the volume exceeds.

    Removed blocks do not count, unless they have `fallen`: those have gone infinitely far.
    """
    volume = solver.model.solids.volume_m3 * (solver.present & ~solver.held | fallen)
    moved_m = np.where(fallen, np.inf, movement_m(solver, since))
    return share_quantile(moved_m, volume, 1 - FAILING_SHARE)


class ContactState(NamedTuple):
    """Some of a solver's contacts as they are now, one a row."""

    bodies: Array  # (contacts, 2)
    kinds: Array  # (contacts,) the material
    corners_m: Array  # (contacts, 4, 3)
    normals: Array  # (contacts, 3)
    gaps_m: Array  # (contacts, 4), as are the next four
    area_m2: Array
    bonds: Array
    springs_n_m: Array
    push_n: Array  # of the normal spring
    shear_n: Array  # (contacts, 4, 3)


def contact_states(solver: Solver) -> Iterator[ContactState]:
    """All contacts, in batches, since a large model's would take more memory than the model."""
    motion = solver.blocks.motion
    for first in range(0, len(solver.contacts.bodies), BATCH):
        bodies, points, wear = (table[first : first + BATCH] for table in solver.contacts[:3])
        used = bodies[:, s.REFERENCE] >= 0
        bodies, points = bodies[used], points[used]
        wear = wear[used] if len(wear) else np.zeros((len(bodies), 8))
        places, normals, gaps_m = (np.zeros((len(bodies), width)) for width in (12, 3, 4))
        point_states(motion, bodies, points, places, normals, gaps_m)
        kinds, area_m2 = bodies[:, s.MATERIAL], points[:, s.AREA : s.AREA + 4]
        softening = motion[bodies[:, :2], s.SOFTENING].min(axis=1, keepdims=True)
        springs = area_m2 * points[:, s.STIFFNESS, None] * softening
        opened_m = wear[:, s.SLIP : s.SLIP + 4] * solver.table[kinds, DILATION, None]
        corners_m, shear_n = (
            lanes.reshape(-1, 3, 4).transpose(0, 2, 1)
            for lanes in (places, points[:, s.SHEAR : s.SHEAR + 12])
        )
        bonds, push_n = wear[:, s.BOND : s.BOND + 4], springs * (opened_m - gaps_m)
        yield ContactState(
            bodies[:, :2],
            kinds,
            corners_m,
            normals,
            gaps_m,
            area_m2,
            bonds,
            springs,
            push_n,
            shear_n,
        )


def contact_state(solver: Solver) -> ContactState:
    return ContactState(*map(np.concatenate, zip(*contact_states(solver), strict=True)))


def peak_strength_n(solver: Solver, contact: ContactState, push_n: Array) -> Array:
    """What each contact can bear in shear, under these normal forces at its points."""
    area_m2, normal_n = contact.area_m2.sum(axis=1), push_n.sum(axis=1)
    friction = peak_friction(solver.table, contact.kinds, normal_n / np.maximum(area_m2, 1e-30))
    return np.asarray(solver.table[contact.kinds, COHESION] * area_m2 + friction * normal_n)


def strength_used(solver: Solver, kinds: Array, share: float) -> float:
    """The part of its strength, in shear or tension, that `share` of these joints' area is within.

    A joint with no bond counts as fully used, since a finer block could lift off it.
    """
    contact = contact_state(solver)
    area_m2, table = contact.area_m2.sum(axis=1), solver.table[contact.kinds]
    if not (chosen := np.isin(contact.kinds, kinds) & (area_m2 > 0)).any():
        return 0.0
    shear_n = np.linalg.norm(contact.shear_n.sum(axis=1), axis=1)
    shear = shear_n / np.maximum(peak_strength_n(solver, contact, contact.push_n), 1e-30)
    pull = (-contact.push_n / (contact.area_m2 * table[:, TENSION, None] + 1e-30)).max(axis=1)
    intact = ((contact.bonds == 1) | (contact.area_m2 == 0)).all(axis=1) & (table[:, TENSION] > 0)
    used = np.where(intact, np.maximum(shear, pull), 1.0)
    return share_quantile(used[chosen], area_m2[chosen], share)


def elastic_energy_j(solver: Solver) -> float:
    energy_j = np.zeros(solver.model.blocks)
    tally_springs(solver.blocks, solver.contacts, solver.table, energy_j, True)
    return float(energy_j.sum())


class Audit:
    """The energy balance from now on, within one stage."""

    CHECKPOINTED = ("_start",)

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._start = self._totals()

    def _totals(self) -> Array:
        work, damped, heat = self._solver.ledger_j
        kinetic = self._solver.kinetic_j.sum()
        return np.array([work, kinetic, elastic_energy_j(self._solver), heat, damped])

    def energy(self) -> Energy:
        return Energy(*(self._totals() - self._start).tolist())

    def check(self) -> None:
        """Stop a run in which the blocks move with more energy than they were ever given."""
        solver = self._solver
        kinetic = solver.kinetic_j
        given_j = abs(solver.ledger_j[s.WORK_DONE] - self._start[0]) + self._start[1:3].sum()
        noise_j = 9.81 * solver.model.mass_kg @ solver.model.size_m * solver.settings.tolerance
        if kinetic.sum() > 1.5 * given_j + noise_j:
            raise UnstableError(
                f"block {kinetic.argmax() + 1} moves with energy that no load gave it, "
                f"at step {solver.steps}: blocks may have started inside each other"
            )

"""What is read off a solver: movement, overlap and the energy balance."""

from typing import NamedTuple

import numpy as np

from dem import state as s
from dem.contact.law import point_states
from dem.kernels.vec import Array
from dem.materials import DILATION, SHEAR_RATIO
from dem.solver import Solver, UnstableError

FAILING_SHARE = 0.05  # of the volume: less than this on the move is a rockfall, not a failure


class Energy(NamedTuple):
    """Joules since the audit began. The work done should equal the other four together."""

    work_j: float = 0.0  # by gravity, water and shaking
    kinetic_j: float = 0.0
    elastic_j: float = 0.0
    contact_loss_j: float = 0.0  # friction, viscosity and dashpots
    damping_loss_j: float = 0.0  # drag, and what blocks took off the map

    @property
    def imbalance(self) -> float:
        """The energy that has appeared from nowhere, as a share of the largest term."""
        return (sum(self[1:]) - self.work_j) / max(*map(abs, self), 1e-9)

    def summary(self) -> dict[str, float]:
        return self._asdict() | {"imbalance": self.imbalance}

    def plus(self, other: "Energy") -> "Energy":
        return Energy(*np.add(self, other).tolist())


def share_quantile(values: Array, weights: Array, share: float) -> float:
    """The least value that `share` of the weight does not exceed."""
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    return float(values[order][np.searchsorted(cumulative, share * cumulative[-1] * (1 - 1e-12))])


def pose(solver: Solver) -> Array:
    """(blocks, 7): each centre, and its quaternion w, x, y, z."""
    return np.c_[solver.position_m, solver.blocks.motion[:-1, s.QUAT : s.QUAT + 4]]


def shift_and_swing_m(solver: Solver, since: Array) -> tuple[Array, Array]:
    """How far each block's centre has moved from an earlier pose, and its rim by turning."""
    change = pose(solver) - since
    swing_m = 2 * np.linalg.norm(change[:, 3:], axis=1) * solver.model.solids.radius_m
    return np.linalg.norm(change[:, :3], axis=1), swing_m


def movement_m(solver: Solver, since: Array) -> Array:
    return np.hypot(*shift_and_swing_m(solver, since))


def failing_movement_m(solver: Solver, since: Array) -> float:
    """The movement that a failing share of the volume exceeds."""
    volume = solver.model.solids.volume_m3 * solver.present
    return share_quantile(movement_m(solver, since), volume, 1 - FAILING_SHARE)


def contact_points(solver: Solver) -> tuple[Array, Array, Array]:
    """For each slot: its points (slots, 4, 3), its normal, and its gaps (slots, 4)."""
    slots = len(solver.contacts.bodies)
    places, normals, gaps = np.zeros((slots, 12)), np.zeros((slots, 3)), np.zeros((slots, 4))
    point_states(solver.blocks.motion, solver.contacts, places, normals, gaps)
    return places.reshape(-1, 3, 4).transpose(0, 2, 1), normals, gaps


def spring_forces_n(solver: Solver) -> tuple[Array, Array, Array]:
    """For each slot's points: the stiffness, the normal spring's push, and the shear force."""
    bodies, points = solver.contacts.bodies, solver.contacts.points
    used = bodies[:, s.REFERENCE, None] >= 0
    springs = points[:, s.SPRING : s.SPRING + 4] * points[:, s.SOFTENING, None] * used
    opened_m = points[:, s.SLIP : s.SLIP + 4] * solver.table[bodies[:, s.MATERIAL], DILATION, None]
    shear = points[:, s.SHEAR : s.SHEAR + 12].reshape(-1, 3, 4).transpose(0, 2, 1) * used[..., None]
    return springs, springs * (opened_m - contact_points(solver)[2]), shear


def elastic_energy_j(solver: Solver) -> float:
    springs, push, shear = spring_forces_n(solver)
    ratio = solver.table[solver.contacts.bodies[:, s.MATERIAL], SHEAR_RATIO, None]
    squares = np.maximum(push, 0) ** 2 + (shear**2).sum(axis=2) / ratio
    return float((squares / np.where(springs > 0, springs, np.inf)).sum() / 2)


class Audit:
    """The energy balance from now on, within one stage."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._start = self._totals()

    def _totals(self) -> Array:
        work, damped, heat = self._solver.blocks.ledger.sum(axis=0)
        kinetic = self._solver.kinetic_j.sum()
        return np.array([work, kinetic, elastic_energy_j(self._solver), heat, damped])

    def energy(self) -> Energy:
        return Energy(*(self._totals() - self._start).tolist())

    def check(self) -> None:
        """Stop a run in which the blocks move with more energy than they were ever given."""
        solver = self._solver
        kinetic = solver.kinetic_j
        given_j = (
            abs(solver.blocks.ledger[:, s.WORK_DONE].sum() - self._start[0])
            + self._start[1:3].sum()
        )
        noise_j = 9.81 * solver.model.mass_kg @ solver.model.size_m * solver.dials.tolerance
        if kinetic.sum() > 1.5 * given_j + noise_j:
            raise UnstableError(
                f"block {kinetic.argmax() + 1} moves with energy that no load gave it, "
                f"at step {solver.steps}: blocks may have started inside each other"
            )

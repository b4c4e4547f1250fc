"""A model in motion: owns the state, and alternates stepping with searches."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numba
import numpy as np

from dem import state as s
from dem import threads
from dem.contact.axes import SCRATCH_ROWS
from dem.contact.overlap import measure_overlaps
from dem.contact.pairs import list_pairs, repack, sort_into_grid
from dem.contact.search import REACH, grant_slots, mark_blocks, refresh_pairs
from dem.contact.stiffness import STABILITY_USED, link_contacts, measure_strain, soften_contacts
from dem.geometry.shapes import EDGES
from dem.kernels.vec import Array
from dem.materials import Material, tabulate_materials
from dem.model import GRAVITY_M_S2, Model
from dem.stepping import FARTHEST_UNSEEN, advance

STATIC_TOLERANCE = 0.002
STATIC = s.Dials(1.0, GRAVITY_M_S2, STATIC_TOLERANCE, top_speed=STATIC_TOLERANCE / 4)
"""Steps that stand for no time, with every block's mass scaled to suit them."""
SKIN = 1.1  # of the typical block's size: how much nearer than touching a listed pair may be
BLOCKS_PER_THREAD = 400  # fewer than this do not repay a thread's cost
SCALED_TURNING_SHARE = 0.3  # rocking is the stiffest mode, so scaled inertia grows more than mass


class UnstableError(RuntimeError):
    """The numbers have left physics. This is never a collapse."""


@dataclass(frozen=True)
class Shaking:
    """The ground's acceleration, (samples, 3) m/s2 at even intervals. The last sample holds."""

    acceleration_m_s2: Array
    interval_s: float = 1.0


STILL = Shaking(np.zeros((1, 3)))


class Solver:
    """A step is kept stable by scaling masses, capping stiffness or shortening it: see `begin`."""

    def __init__(self, model: Model, thread_count: int = 1) -> None:
        self.model = model
        most = min(thread_count, numba.config.NUMBA_NUM_THREADS, model.blocks // BLOCKS_PER_THREAD)
        self.parts = max(most, 1)
        self.blocks = _at_rest(model)
        self.pairs = s.empty_pairs(model.blocks, 0)
        self.contacts = s.empty_contacts(model.blocks, 4 * model.blocks)
        self.dials, self.shaking = STATIC, STILL
        self.time_s, self.steps = 0.0, 0
        self.held = np.zeros(model.blocks, bool)  # kept still, but still in the way
        self._scaled, self._cap_step_s, self._longest_step_s = True, 0.0, 1.0
        self._strained_at = 0.0, 0.0
        self._load_age, self._searched_at = -math.inf, 0
        self._skin_m = SKIN * model.typical_size_m
        self._slack_m = self._skin_m / 2 - FARTHEST_UNSEEN * min(
            model.size_m.max(), 2 * model.typical_size_m
        )
        self._spare_pairs = s.empty_pairs(model.blocks, 0)
        self._found = np.zeros((2 * self.parts, len(model.shapes.spans) + 1), np.int32)
        width = (2 * int(model.shapes.spans[:, EDGES].max()) + 23) // 8 * 8
        self._work = s.aligned(self.parts * SCRATCH_ROWS, width).reshape(self.parts, -1, width)
        self._work[:, -1] = np.arange(width)
        self.set_materials(model.materials)
        self.dials = STATIC._replace(bonding=1.0)
        self._search(relist=True)
        self.dials = STATIC

    @property
    def position_m(self) -> Array:
        return self.blocks.motion[:-1, s.POSITION : s.POSITION + 3]

    @property
    def velocity_m_s(self) -> Array:
        return self.blocks.motion[:-1, s.VELOCITY : s.VELOCITY + 3]

    @property
    def spin_rad_s(self) -> Array:
        return self.blocks.motion[:-1, s.SPIN : s.SPIN + 3]

    @property
    def rotation(self) -> Array:
        return self.blocks.motion[:-1, s.ROTATION : s.ROTATION + 9].reshape(-1, 3, 3)

    @property
    def present(self) -> Array:
        return self.blocks.traits[:-1, s.PRESENT] > 0

    @property
    def kinetic_j(self) -> Array:
        """Of each block, at its scaled mass if it has one."""
        motion, traits = self.blocks.motion[:-1], self.blocks.traits[:-1]
        lightness = np.where(traits[:, s.LIGHTNESS] > 0, traits[:, s.LIGHTNESS], np.inf)
        moving = (
            traits[:, s.MASS]
            / lightness
            * np.einsum("ij,ij->i", self.velocity_m_s, self.velocity_m_s)
        )
        turning = np.einsum("ij,ij->i", self.spin_rad_s, motion[:, s.MOMENTUM : s.MOMENTUM + 3])
        return np.asarray(moving + turning) / 2

    @property
    def heat_j(self) -> float:
        """Lost in contacts since the stage began."""
        return float(self.blocks.ledger[:, s.LOST_IN_CONTACTS].sum())

    def fork(self) -> "Solver":
        """A twin with a state of its own, to try something on."""
        twin = copy.copy(self)
        twin.blocks = s.Blocks(*map(np.copy, self.blocks))
        twin.pairs = s.Pairs(*map(np.copy, self.pairs))
        twin.contacts = self._grown_contacts(len(self.contacts.bodies))
        twin.held = self.held.copy()
        twin._spare_pairs = s.empty_pairs(self.model.blocks, 0)
        return twin

    def begin(self, dials: s.Dials, scaled: bool, cap_step_s: float = 0.0) -> None:
        """Start a stage from rest, with masses `scaled` or true, and stiffness capped or true.

        With true masses and true stiffness, `dials.step_s` is only the longest step allowed.
        """
        changed = (dials.pair_rate_s2, dials.damping_ratio, dials.tolerance) != (
            self.dials.pair_rate_s2,
            self.dials.damping_ratio,
            self.dials.tolerance,
        )
        self.dials, self._scaled, self._cap_step_s = dials, scaled, cap_step_s
        self._longest_step_s, self.time_s, self.shaking = dials.step_s, 0.0, STILL
        self.stop()
        self.blocks.ledger[:] = 0
        lightness = np.inf if scaled else 1.0
        moving = self.present & ~self.held
        self.blocks.traits[:-1, s.LIGHTNESS : s.LIGHTNESS + 2] = np.where(moving, lightness, 0)[
            :, None
        ]
        if changed:
            self.pairs.memory[:, REACH] = -np.inf
        self._search()

    def take(self, twin: "Solver") -> None:
        """Go on from where a fork has got to."""
        vars(self).update(vars(twin))

    def stop(self) -> None:
        self.blocks.motion[:, s.VELOCITY : s.ROTATION] = self.blocks.motion[:, s.MOMENTUM :] = 0

    def deepest_overlap(self) -> tuple[float, int, int]:
        """Its depth in metres, its block, and the other block or a higher number for the ground."""
        depths_m = np.zeros(len(self.pairs.ids))
        measure_overlaps(self.model.shapes, self.blocks, self.pairs, self._work[0], depths_m)
        p = depths_m.argmax()
        owner = (self.pairs.spans[:, 0] <= p) & (p < self.pairs.spans[:, 1])
        return max(float(depths_m[p]), 0.0), int(owner.argmax()), int(self.pairs.ids[p, s.OTHER])

    def set_materials(
        self, materials: Sequence[Material], clock_step_s: float | None = None
    ) -> None:
        """Change strengths. To a viscous joint a step lasts `clock_step_s`, if that is given."""
        self.materials, self._clock_step_s = tuple(materials), clock_step_s
        self.table = tabulate_materials(materials, clock_step_s or self.dials.step_s)

    def set_loads(self, loads: Array, over_steps: int = 0) -> None:
        """Apply a force and a moment to each block, (blocks, 6), reached evenly `over_steps`."""
        now = self.loads if over_steps else loads
        self.blocks.loads[:] = np.c_[now, (loads - now) / max(over_steps, 1)]
        self._load_age = 0.0 if self.blocks.loads.any() else -math.inf

    @property
    def loads(self) -> Array:
        return self.blocks.loads[:, :6] + self.blocks.loads[:, 6:] * max(self._load_age, 0.0)

    def launch(self, velocity_m_s: Array, spin_rad_s: Array) -> None:
        inertia = self.model.solids.inertia_m5 * self.model.density_kg_m3[:, None]
        own = inertia * np.einsum("nji,nj->ni", self.rotation, spin_rad_s)
        motion = self.blocks.motion[:-1]
        motion[:, s.VELOCITY : s.ROTATION] = np.c_[velocity_m_s, spin_rad_s]
        motion[:, s.MOMENTUM : s.MOMENTUM + 3] = np.einsum("nij,nj->ni", self.rotation, own)
        self._search()

    def remove(self, chosen: Array) -> None:
        """Take blocks out of the model. They stay where they are, and touch nothing."""
        self.blocks.ledger[chosen, s.LOST_TO_DAMPING] += self.kinetic_j[chosen]
        self.blocks.traits[:-1][chosen, s.LIGHTNESS :] = 0
        self.blocks.motion[:-1][chosen, s.VELOCITY : s.ROTATION] = 0
        self.blocks.motion[:-1][chosen, s.MOMENTUM :] = 0
        self._search(relist=True)

    def run(self, steps: int) -> None:
        end = self.steps + steps
        while self.steps < end:
            self._advance(end - self.steps)

    def run_until(self, time_s: float, after_search: Callable[[], None] | None = None) -> None:
        """Step to within half a step of `time_s`."""
        while (steps := round((time_s - self.time_s) / self.dials.step_s)) > 0:
            if self._advance(steps) and after_search:
                after_search()

    def _advance(self, steps: int) -> bool:
        ground, dials = self.shaking.acceleration_m_s2, self.dials
        if len(ground) > 1:
            steps = min(steps, 256)
            at = (self.time_s + np.arange(steps) * dials.step_s) / self.shaking.interval_s
            ground = np.stack([np.interp(at, np.arange(len(ground)), a) for a in ground.T], axis=1)
        arguments = self.blocks, self.contacts, self.table, dials, ground, steps, self._load_age
        waited = self.steps - self._searched_at
        if self.parts > 1:
            done, due = threads.advance_threaded(*arguments, waited, self.parts)
        else:
            done, due = advance(*arguments, waited)
        self.steps += done
        self._load_age += done
        self.time_s += done * dials.step_s
        if due or not np.isfinite(self.position_m).all():
            self._search()
        return due

    def _search(self, relist: bool = False) -> None:
        farthest_m = mark_blocks(self.blocks, self.dials)
        if math.isnan(farthest_m):
            block = int(np.argmin(np.isfinite(self.blocks.motion).all(axis=1)))
            raise UnstableError(
                f"block {block + 1}'s motion stopped being finite at step {self.steps}"
            )
        if relist or farthest_m > self._slack_m:
            self._list_pairs()
        self._refresh(newcomers=False)
        while short := grant_slots(self.blocks.marks, self.pairs, self.contacts):
            self.contacts = self._grown_contacts((len(self.contacts.bodies) + short) * 5 // 4)
        self._refresh(newcomers=True)
        link_contacts(self.contacts)
        if self._cap_step_s:
            self._strain(self._cap_step_s)
            soften_contacts(self.blocks.strain, self.contacts, 0, int(self.contacts.link_start[-1]))
        if self._scaled:
            self._scale_masses()
        elif not self._cap_step_s:
            self._shorten_step()
        self._searched_at = self.steps

    def _list_pairs(self) -> None:
        count, traits = self.model.blocks, self.blocks.traits
        grid = sort_into_grid(self.blocks.motion, traits, 1.3 * self._skin_m)
        while True:
            new = self._spare_pairs
            arguments = (
                self.blocks,
                grid,
                self.model.atlas,
                self.pairs,
                new,
                self._skin_m,
                self._found,
            )
            if self.parts > 1:
                needed = threads.list_pairs_threaded(*arguments, self.parts)
            else:
                needed = list_pairs(*arguments, 0, 1)
            if needed < len(new.ids) // self.parts:
                break
            self._spare_pairs = s.empty_pairs(count, (needed * 9 // 8 + 8) * self.parts)
        self.pairs, self._spare_pairs = new, self.pairs
        repack(self.pairs, self.contacts, self.blocks.marks)
        self.blocks.marks[:-1, s.LISTED_POSITION : s.LISTED_POSITION + 3] = self.position_m

    def _refresh(self, newcomers: bool) -> None:
        arguments = (
            self.model.shapes,
            self.blocks,
            self.pairs,
            self.contacts,
            self.table,
            self.dials,
        )
        if self.parts > 1:
            threads.refresh_pairs_threaded(*arguments, self._work, newcomers)
        else:
            refresh_pairs(*arguments, self._work[0], 0, self.model.blocks, newcomers)

    def _grown_contacts(self, capacity: int) -> s.Contacts:
        grown = s.empty_contacts(self.model.blocks, capacity)
        for new, old in zip(grown, self.contacts, strict=True):
            new[: len(old)] = old
        return grown

    def _strain(self, step_s: float, turning_share: float = 1.0) -> Array:
        if self._strained_at != (step_s, turning_share):
            self._strained_at, self.blocks.marks[:, s.CHANGED] = (step_s, turning_share), 1
        arguments = self.blocks, self.contacts, self.table, step_s, turning_share
        if self.parts > 1:
            threads.measure_strain_threaded(*arguments, self.parts)
        else:
            measure_strain(*arguments, 0, self.model.blocks)
        return self.blocks.strain[:-1]

    def _scale_masses(self) -> None:
        """Weigh each block down until a step is stable. Masses only grow within a stage."""
        # A block that touches nothing still needs a mass: that for a tenth of a face.
        least_s2 = 0.1 * self.table[0, 0] * self.model.size_m**2 / self.model.mass_kg
        least = np.minimum(least_s2, self.dials.pair_rate_s2) * self.dials.step_s**2 / 4
        strain = np.maximum(self._strain(self.dials.step_s, SCALED_TURNING_SHARE), least)
        moving = STABILITY_USED / (1 + self.dials.local_damping) / strain
        lightness = self.blocks.traits[:-1, s.LIGHTNESS : s.LIGHTNESS + 2]
        np.minimum(lightness, np.outer(moving, [1, SCALED_TURNING_SHARE]), out=lightness)

    def _shorten_step(self) -> None:
        # Strain grows with the step at least linearly and at most as its square.
        step_s = self.dials.step_s
        for _ in range(20):
            strain = self._strain(step_s).max() / STABILITY_USED
            if strain <= 1 and (strain > 0.5 or step_s == self._longest_step_s):
                break
            step_s = min(step_s * 0.9 / math.sqrt(strain + 1e-30), self._longest_step_s)
        if step_s != self.dials.step_s:
            self.dials = self.dials._replace(step_s=step_s)
            self.set_materials(self.materials, self._clock_step_s)


def _at_rest(model: Model) -> s.Blocks:
    from scipy.spatial.transform import Rotation

    count, solids = model.blocks, model.solids
    motion, traits, marks = (
        s.aligned(count + 1, 32),
        s.aligned(count + 1, 12),
        s.aligned(count + 1, 16),
    )
    axes = np.concatenate([solids.axes, np.eye(3)[None]])
    motion[:-1, s.POSITION : s.POSITION + 3] = solids.centre_m
    motion[:, s.ROTATION : s.ROTATION + 9] = axes.reshape(-1, 9)
    motion[:, s.QUAT : s.QUAT + 4] = Rotation.from_matrix(axes).as_quat(scalar_first=True)
    marks[:, s.SEEN_POSITION : s.ODOMETER] = np.c_[motion[:, :3], motion[:, s.QUAT : s.QUAT + 4]]
    inertia_kg_m2 = solids.inertia_m5 * model.density_kg_m3[:, None]
    traits[:-1, : s.LIGHTNESS] = np.c_[
        1 / model.mass_kg, 1 / inertia_kg_m2, model.mass_kg, solids.radius_m, model.size_m
    ]
    traits[:-1, s.LIGHTNESS : s.PRESENT + 1] = 1
    traits[-1, s.SIZE] = np.inf
    return s.Blocks(
        motion,
        traits,
        marks,
        np.zeros(count + 1),
        np.zeros(count + 1),
        np.zeros((count, 12)),
        np.zeros((count, 3)),
    )

"""A model in motion: owns the state, and alternates stepping with searches."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dem import state as s
from dem.contact.bearings import damp_bearings, free_bearings, seat_bearings
from dem.contact.debts import repay, tally_springs
from dem.contact.hardening import harden
from dem.contact.overlap import deepest_overlap
from dem.contact.room import is_worn_through, next_skin_m
from dem.contact.sleep import rouse
from dem.contact.stiffness import STABILITY_USED
from dem.cores import Cores
from dem.kernels.vec import Array
from dem.materials import BONDED, DILATION, Material, tabulate_materials
from dem.model import GRAVITY_M_S2, Model

STATIC_TOLERANCE = 0.002
STATIC = s.SolverSettings(1.0, GRAVITY_M_S2, STATIC_TOLERANCE, top_speed=STATIC_TOLERANCE / 4)
"""Steps that stand for no time, with every block's mass scaled to suit them."""
SLOTS_PER_BLOCK = 7  # at first. Slots that are not in use take no memory
SCALED_TURNING_SHARE = 0.3  # rocking is the stiffest mode, so scaled inertia grows more than mass
HEAVIEST_CHIP = 4.0  # times its true mass
_SHAPE_CONTACTS = "pair_rate_s2", "damping_ratio", "tolerance"  # settings written into contacts


class UnstableError(RuntimeError):
    """The numbers have left physics. This is never a collapse."""


@dataclass(frozen=True)
class Shaking:
    """The ground's acceleration, (samples, 3) m/s2 at even intervals. The last sample holds."""

    acceleration_m_s2: Array
    interval_s: float = 1.0

    @property
    def duration_s(self) -> float:
        return len(self.acceleration_m_s2) * self.interval_s


STILL = Shaking(np.zeros((1, 3)))


class Solver:
    """A step is kept stable by scaling masses, capping stiffness or shortening it: see `begin`."""

    CHECKPOINTED = (  # see dem.checkpoint; the stage sets its materials and its shaking again
        *("blocks", "pairs", "contacts", "settings", "time_s", "steps", "held", "_scaled"),
        *("_cap_step_s", "_longest_step_s", "_bounded_at", "_load_age", "_searched_at"),
        *("_waking_m_s", "_skin_m"),
    )

    def __init__(self, model: Model, threads: int = 1) -> None:
        self.model, self.cores = model, Cores(model, threads)
        self.blocks = s.at_rest(model)
        self.pairs = s.empty_pairs(model.blocks, 0)
        slots = SLOTS_PER_BLOCK * model.blocks + len(model.bearings.blocks)
        self.contacts = s.empty_contacts(model.blocks, slots)
        self.settings, self.shaking = STATIC._replace(bonding=1.0), STILL
        self.time_s, self.steps = 0.0, 0
        self.held = np.zeros(model.blocks, bool)  # kept still, but still in the way
        self._scaled, self._cap_step_s, self._longest_step_s = True, 0.0, 1.0
        self._bounded_at = 0.0, 0.0
        self._load_age, self._searched_at = -math.inf, 0
        self._waking_m_s = math.inf  # while no block has slept
        self._skin_m = 0.0
        self.set_materials(model.materials)
        seat_bearings(model, self.contacts, self.table)
        self._search(relist=True)
        self.settings = STATIC

    def read(self, table: Array, column: int, width: int = 1) -> Array:
        """Columns of one of the blocks' tables, without the ground's row."""
        rows = table[: self.model.blocks]
        return rows[:, column : column + width] if width > 1 else rows[:, column]

    @property
    def position_m(self) -> Array:
        return self.read(self.blocks.motion, s.POSITION, 3)

    @property
    def velocity_m_s(self) -> Array:
        return self.read(self.blocks.motion, s.VELOCITY, 3)

    @property
    def rotation(self) -> Array:
        return self.read(self.blocks.motion, s.ROTATION, 9).reshape(-1, 3, 3)

    @property
    def present(self) -> Array:
        return self.read(self.blocks.traits, s.PRESENT) > 0

    @property
    def inverse_mass_scale(self) -> Array:
        """Each block's true mass over its scaled one, or 0 if it cannot move."""
        return self.read(self.blocks.traits, s.INVERSE_SCALE)

    @property
    def kinetic_j(self) -> Array:
        return s.kinetic_j(self.blocks)

    @property
    def ledger_j(self) -> Array:
        """The sums of Blocks.ledger since the stage began."""
        return self.blocks.ledger.sum(axis=0)

    def fork(self) -> "Solver":
        """A twin with a state of its own, to try something on."""
        twin = copy.copy(self)
        twin.blocks = s.Blocks(*map(np.copy, self.blocks))
        twin.pairs = s.Pairs(*map(np.copy, self.pairs))
        twin.contacts = s.grown(self.contacts, 0)
        twin.held = self.held.copy()
        return twin

    def begin(self, settings: s.SolverSettings, scaled: bool, cap_step_s: float = 0.0) -> None:
        """Start a stage from rest, with masses `scaled` or true, and stiffness capped or true.

        With true masses and true stiffness, `settings.step_s` is only the longest step allowed.
        """
        if any(getattr(settings, name) != getattr(self.settings, name) for name in _SHAPE_CONTACTS):
            self.contacts.seen[: int(self.contacts.link_start[-1]), s.REACH] = -np.inf
            self.pairs.memory[: int(self.pairs.spans[-1, 1]), s.ALLOWANCE] = -np.inf
            damp_bearings(self.model, self.contacts, settings.damping_ratio)
            self.blocks.flags[:, s.CHANGED] = 1
        self.settings, self._scaled, self._cap_step_s = settings, scaled, cap_step_s
        self._longest_step_s, self.time_s, self.shaking = settings.step_s, 0.0, STILL
        self.stop()
        self.blocks.flags[:-1, s.SLEEP], self._waking_m_s = s.AWAKE, math.inf
        self.blocks.ledger[:], self.blocks.motion[:, s.SOFTENING] = 0, 1
        self.blocks.ballast[:] = 1
        inverse_scale = np.where(self.present & ~self.held, np.inf if scaled else 1.0, 0.0)
        self._write(self.blocks.traits, s.INVERSE_SCALE, np.c_[inverse_scale, inverse_scale])
        self._search()

    def weigh_down_chips(self, share: float) -> None:
        """Lengthen a step in real time, by giving inertia to the blocks that call for the shortest.

        They are at most this share of the mass. Their weight and their loads stay as they are.
        """
        ratio, mass_kg = self._stability_ratio(self._longest_step_s), self.model.mass_kg
        order = np.argsort(-ratio)
        first_kept = order[np.searchsorted(mass_kg[order].cumsum(), share * mass_kg.sum())]
        allowed = max(ratio[first_kept], ratio.max() / HEAVIEST_CHIP, 0.8 * STABILITY_USED)
        traits = self.blocks.traits[:-1, s.INVERSE_SCALE : s.INVERSE_SCALE + 2]
        traits *= (allowed / np.maximum(ratio, allowed))[:, None]
        self._shorten_step(self._longest_step_s)

    def take(self, twin: "Solver") -> None:
        """Go on from where a fork has got to."""
        vars(self).update(vars(twin))

    def stop(self) -> None:
        self.blocks.motion[:, s.VELOCITY : s.ROTATION] = self.blocks.motion[:, s.MOMENTUM :] = 0

    def deepest_overlap(self) -> tuple[float, int, int]:
        """Its depth in metres, its block, and the other block or a higher number for the ground."""
        return deepest_overlap(self.model, self.blocks.motion, self.pairs.spans, self.pairs.ids)

    def set_materials(
        self, materials: Sequence[Material], clock_step_s: float | None = None
    ) -> None:
        """Change strengths. To a viscous joint a step lasts `clock_step_s`, if that is given."""
        self.materials, self._clock_step_s = tuple(materials), clock_step_s
        self.table = tabulate_materials(materials, clock_step_s or self.settings.step_s)
        assert len(self.contacts.wear) or not self.table[:, [BONDED, DILATION]].any()

    def set_loads(self, loads: Array, over_steps: int = 0) -> None:
        """Apply a force and a moment to each block, (blocks, 6), reached evenly `over_steps`."""
        now = self.loads if over_steps else loads
        ramp = np.hstack([now, (loads - now) / max(over_steps, 1)])
        self._write(self.blocks.loads, 0, ramp)
        self._load_age = 0.0 if ramp.any() else -math.inf

    @property
    def loads(self) -> Array:
        ramp = self.blocks.loads
        return ramp[:, :6] + ramp[:, 6:] * max(self._load_age, 0.0)

    def set_shaking(self, shaking: Shaking, gains: Array | float) -> None:
        """`gains` tell how hard each block is shaken."""
        self.shaking = shaking
        self._write(self.blocks.traits, s.SHAKE, np.full(self.model.blocks, gains)[:, None])

    def launch(self, velocity_m_s: Array, spin_rad_s: Array) -> None:
        inertia = self.model.solids.inertia_m5 * self.model.density_kg_m3[:, None]
        own = inertia * np.einsum("nji,nj->ni", self.rotation, spin_rad_s)
        self._write(self.blocks.motion, s.VELOCITY, np.c_[velocity_m_s, spin_rad_s])
        self._write(self.blocks.motion, s.MOMENTUM, np.einsum("nij,nj->ni", self.rotation, own))
        self._search()

    def brake(self, kept: Array) -> None:
        """Leave each block this share of its kinetic energy, and its running means likewise."""
        self.blocks.ledger[:, s.LOST_TO_DAMPING] += (1 - kept) * self.kinetic_j
        for columns in (slice(s.VELOCITY, s.ROTATION), slice(s.MOMENTUM, None)):
            self.blocks.motion[:-1, columns] *= np.sqrt(kept)[:, None]

    def lull(self, quiet: Array, waking_m_s: float) -> None:
        """Put to sleep the quiet blocks that touch only such, and wake the rest. For true masses.

        A sleeper also wakes when a block that it touches, or soon may, is faster than `waking_m_s`.
        """
        sleep = self.blocks.flags[:-1, s.SLEEP]
        sleepy = self.present & quiet & ~self._beside(~quiet) & (sleep != s.ROUSED)
        self._wake(~sleepy)
        self._halt(np.flatnonzero(sleepy))
        sleep[:], self._waking_m_s = np.where(sleepy, s.ASLEEP, s.AWAKE), waking_m_s

    def _beside(self, chosen: Array) -> Array:
        """The blocks that have a contact with one of these."""
        bodies = self.contacts.bodies[: self.contacts.link_start[-1], :2]
        bodies, beside = bodies[bodies[:, s.REFERENCE] >= 0], np.zeros(len(chosen) + 1, bool)
        beside[bodies[np.append(chosen, False)[bodies[:, ::-1]]]] = True
        return beside[:-1]

    def _halt(self, rows: Array) -> None:
        blocks = self.blocks
        blocks.ledger[rows, s.LOST_TO_DAMPING] += s.kinetic_j(blocks)[rows]
        blocks.traits[rows, s.INVERSE_SCALE : s.INVERSE_SCALE + 2] = 0
        blocks.motion[rows, s.VELOCITY : s.ROTATION] = blocks.motion[rows, s.MOMENTUM :] = 0

    def _wake(self, chosen: Array) -> None:
        rows = np.flatnonzero(chosen & (self.blocks.flags[:-1, s.SLEEP] == s.ASLEEP))
        self.blocks.flags[rows, s.SLEEP] = s.ROUSED
        self.blocks.traits[rows, s.INVERSE_SCALE : s.INVERSE_SCALE + 2] = (
            1 / self.blocks.ballast[rows, None]
        )

    def _rouse(self) -> None:
        if self._waking_m_s < math.inf:
            rouse(self.blocks, self.contacts, self._waking_m_s)

    def remove(self, chosen: Array) -> None:
        """Take blocks out of the model. They stay where they are, and touch nothing."""
        rows = np.flatnonzero(chosen)
        self._wake(self._beside(chosen))
        self._halt(rows)
        self.blocks.traits[rows, s.INVERSE_SCALE :] = 0
        self.blocks.flags[rows, s.SLEEP] = s.AWAKE
        free_bearings(self.model, self.contacts, chosen)
        self._search(relist=True)

    def run(self, steps: int) -> None:
        end = self.steps + steps
        while self.steps < end:
            self._advance(end - self.steps)

    def run_until(self, time_s: float, after_search: Callable[[], None] | None = None) -> None:
        """Step to within half a step of `time_s`."""
        while (steps := round((time_s - self.time_s) / self.settings.step_s)) > 0:
            if self._advance(steps) and after_search:
                after_search()

    def _write(self, table: Array, column: int, values: Array) -> None:
        table[: len(values), column : column + values.shape[1]] = values

    def _advance(self, steps: int) -> bool:
        ground, settings, blocks = self.shaking.acceleration_m_s2, self.settings, self.blocks
        if len(ground) > 1:
            steps = min(steps, 256)
            at = (self.time_s + np.arange(steps) * settings.step_s) / self.shaking.interval_s
            ground = np.stack([np.interp(at, np.arange(len(ground)), a) for a in ground.T], axis=1)
        waited = self.steps - self._searched_at
        done, due = self.cores.advance(
            blocks, self.contacts, self.table, settings, ground, steps, self._load_age, waited
        )
        self.steps += done
        self._load_age += done
        self.time_s += done * settings.step_s
        if due or not math.isfinite(blocks.motion[:, s.POSITION : s.POSITION + 3].sum()):
            self._search()
        return due

    def _search(self, relist: bool = False) -> None:
        cores, blocks = self.cores, self.blocks
        closed_m = cores.mark(blocks, self.settings)
        if math.isinf(closed_m):
            block = int(np.argmin(np.isfinite(blocks.motion).all(axis=1)))
            raise UnstableError(
                f"block {block + 1}'s motion stopped being finite at step {self.steps}"
            )
        if in_flight := self._cap_step_s and not self._scaled and self.time_s > 0:
            self._rouse()
            harden(blocks, self.contacts, self.table, self.settings, self.steps - self._searched_at)
        relist = relist or is_worn_through(self.model, blocks, self._skin_m, closed_m)
        if relist or not self.settings.shortcuts:
            self._skin_m = next_skin_m(self.model, blocks, self.contacts)
            self.pairs = cores.relist(blocks, self.pairs, self.contacts, self._skin_m)
        self.contacts = cores.refresh(blocks, self.pairs, self.contacts, self.table, self.settings)
        if self._cap_step_s:
            ratio = self._stability_ratio(self._cap_step_s) / blocks.ballast[:-1]
            blocks.motion[:-1, s.SOFTENING] = STABILITY_USED / np.maximum(ratio, STABILITY_USED)
        if in_flight:
            tally_springs(blocks, self.contacts, self.table, blocks.owed_j, False)
            self._rouse()
            repay(blocks, self.contacts, self.settings)
        if self._scaled:
            self._scale_masses()
        elif not self._cap_step_s:
            self._shorten_step(self.settings.step_s)
        self._searched_at = self.steps

    def _stability_ratio(self, step_s: float, turning_share: float = 1.0) -> Array:
        if self._bounded_at != (step_s, turning_share):
            self._bounded_at, self.blocks.flags[:, s.CHANGED] = (step_s, turning_share), 1
        self.cores.bound_stability(self.blocks, self.contacts, self.table, step_s, turning_share)
        return self.blocks.stability_ratio[:-1]

    def _scale_masses(self) -> None:
        """Weigh each block down until a step is stable. Masses only grow within a stage."""
        traits = self.blocks.traits[:-1]
        # A block that touches nothing still needs a mass: that for a tenth of a face.
        least_s2 = 0.1 * self.table[0, 0] * traits[:, s.SIZE] ** 2 / traits[:, s.MASS]
        least = np.minimum(least_s2, self.settings.pair_rate_s2) * self.settings.step_s**2 / 4
        ratio = np.maximum(self._stability_ratio(self.settings.step_s, SCALED_TURNING_SHARE), least)
        moving = STABILITY_USED / (1 + self.settings.local_damping) / ratio
        for column, share in ((s.INVERSE_SCALE, 1.0), (s.INVERSE_SCALE + 1, SCALED_TURNING_SHARE)):
            traits[:, column] = np.minimum(traits[:, column], moving * share)

    def _shorten_step(self, step_s: float) -> None:
        # The ratio grows with the step at least linearly and at most as its square.
        for _ in range(20):
            ratios = self._stability_ratio(step_s) * self.inverse_mass_scale
            ratio = float(ratios.max()) / STABILITY_USED
            if ratio <= 1 and (ratio > 0.5 or step_s == self._longest_step_s):
                break
            step_s = min(step_s * 0.9 / math.sqrt(ratio + 1e-30), self._longest_step_s)
        if step_s != self.settings.step_s:
            self.settings = self.settings._replace(step_s=step_s)
            self.set_materials(self.materials, self._clock_step_s)

"""What a solver needs of the processor that holds its tables and runs its kernels."""

from types import ModuleType
from typing import Protocol

from dem.kernels.vec import Array
from dem.state import Blocks, Contacts, Dials, Pairs


class Processor(Protocol):
    """Made for one model. It keeps only scratch, so a solver and its forks share one."""

    xp: ModuleType  # NumPy, or its like for this processor's memory

    def fetch(self, table: Array) -> Array:
        """A table of this processor's, to be read with NumPy."""

    def advance(
        self,
        blocks: Blocks,
        contacts: Contacts,
        table: Array,
        dials: Dials,
        shaking: Array,
        steps: int,
        age: float,
        steps_since_search: int,
    ) -> tuple[int, bool]:
        """See dem.stepping.advance."""

    def mark(self, blocks: Blocks, dials: Dials) -> float:
        """Returns the most that two bodies can have closed in since pairs were listed."""

    def relist(self, blocks: Blocks, old: Pairs, contacts: Contacts, skin_m: float) -> Pairs:
        """List the pairs anew, and see dem.contact.slots.repack. `old` is used up."""

    def refresh(
        self, blocks: Blocks, pairs: Pairs, contacts: Contacts, table: Array, dials: Dials
    ) -> Contacts:
        """Bring the contacts up to date and link them. They may have moved to larger tables."""

    def strain(
        self, blocks: Blocks, contacts: Contacts, table: Array, step_s: float, turning_share: float
    ) -> None:
        """See dem.contact.stiffness.measure_strain."""

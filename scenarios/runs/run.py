"""The outcome of one simulation, in the form in which it is stored."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Run:
    summary: dict[str, Any]  # what JSON can hold
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)  # in the site's coordinates

    @property
    def failure(self) -> str | None:
        """Why the simulation broke down, if it did. It then says nothing about the slope."""
        return self.summary.get("failure")

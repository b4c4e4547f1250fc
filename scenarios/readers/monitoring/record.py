"""A monitoring record in the plain form, whatever file it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

import numpy as np
import pandas as pd

from scenarios.errors import InputError
from scenarios.readers.tables.axes import AXES
from scenarios.readers.tables.clock import Clock
from scenarios.readers.tables.dated import Vector

RAIN = "rain_mm"
LEAST_SHARE = 0.1  # of the slip that a survey must see, for the whole to be worked out from it


def vector_columns(station: str) -> list[str]:
    return [f"{station}_{axis}_mm" for axis in AXES]


@dataclass(frozen=True)
class Record:
    """Readings by date. Gaps are NaN, and so is the whole of an axis that was not surveyed."""

    table: pd.DataFrame
    notes: tuple[str, ...] = ()
    positions_m: dict[str, Vector] = field(default_factory=dict)
    """East, north and up at the first reading, for stations that were given as coordinates."""
    clock: Clock = field(default_factory=Clock)
    sights: dict[str, Vector | None] = field(default_factory=dict)
    """For InSAR points, the way from the ground to the radar, if it is known."""

    @cached_property
    def stations(self) -> list[str]:
        names = []
        for column in self.table.columns.drop(self.drivers):
            stem = column.rsplit("_", 2)[0]
            is_vector = column in vector_columns(stem) and self._has_vector(stem)
            names.append(stem if is_vector else column.removesuffix("_mm"))
        return list(dict.fromkeys(names))

    @cached_property
    def drivers(self) -> list[str]:
        return [name for name in self.table.columns if name == RAIN or not name.endswith("_mm")]

    @cached_property
    def last_read(self) -> pd.Timestamp | None:
        """Of any station. Later rows hold only drivers."""
        return self.table.drop(columns=self.drivers).last_valid_index()

    def until(self, moment: datetime | None) -> "Record":
        """As it stood then."""
        if moment is None or (len(self.table) and moment >= self.table.index[-1]):
            return self
        if (table := self.table.loc[:moment]).empty:
            raise InputError(f"the record starts after {moment}: choose a later date to replay")
        return replace(self, table=table)

    def movement_mm(
        self, station: str, direction: Sequence[float] | np.ndarray | None = None
    ) -> pd.Series:
        """Signed cumulative movement at every date of the table, NaN where there is no reading.

        A vector is projected on `direction` (east, north, up), else on its own net direction.
        Movement along a line of sight is scaled to the slip along `direction` that would give it.
        """
        if station not in self.stations:
            raise InputError(f"no station '{station}' in the record: it has {self.stations}")
        if not self._has_vector(station):
            moved_mm = self.table[f"{station}_mm"].rename(station)
            if direction is None or station not in self.sights:
                return moved_mm
            return moved_mm / self._share_seen(station, moved_mm, np.asarray(direction, float))
        vectors = self.table[vector_columns(station)]
        surveyed = vectors.notna().any().to_numpy()
        if not surveyed.any():  # a replay from before its first reading
            return pd.Series(np.nan, vectors.index, name=station)
        vectors = vectors.loc[:, surveyed]
        if direction is None:
            along = net_direction(vectors.dropna().to_numpy())
        else:
            along = (np.asarray(direction, dtype=float) / np.linalg.norm(direction))[surveyed]
            if np.linalg.norm(along) < LEAST_SHARE:
                raise InputError(
                    f"station '{station}' has only {list(vectors.columns)}, which lie across the "
                    "sliding direction: add its other axes or leave it out"
                )
        # Dividing by the surveyed share recovers the whole slip from a plan-only survey.
        return pd.Series(vectors.to_numpy() @ along / (along @ along), vectors.index, name=station)

    def _share_seen(self, station: str, moved_mm: pd.Series, direction: np.ndarray) -> float:
        if (sight := self.sights[station]) is None:
            return float(net_direction(moved_mm.dropna().to_numpy()[:, None])[0])
        share = float(direction @ sight / np.linalg.norm(direction))
        if abs(share) < LEAST_SHARE:
            raise InputError(
                f"the radar looks at station '{station}' across the sliding direction, and sees "
                f"{abs(share):.0%} of the slip: use the points of another track"
            )
        return share

    def _has_vector(self, station: str) -> bool:
        return all(column in self.table for column in vector_columns(station))


def net_direction(vectors: np.ndarray) -> np.ndarray:
    """Unit vector from the early readings to the late ones; medians keep one bad shot out."""
    net = np.zeros(vectors.shape[1])
    if len(vectors):
        count = max(1, len(vectors) // 5)
        ends = np.median(vectors[-count:], axis=0) - np.median(vectors[:count], axis=0)
        net = next((v for v in (ends, vectors[-1] - vectors[0], vectors[-1]) if v.any()), net)
    return net / np.linalg.norm(net) if net.any() else np.eye(len(net))[0]

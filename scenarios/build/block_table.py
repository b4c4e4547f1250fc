"""A scenario's [[block]] tables as arrays, in a quarter of the memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from scenarios.arrays import Array
from scenarios.build.memory import filed
from scenarios.schema.geometry import Block


@dataclass(frozen=True, eq=False)
class GivenBlocks(Sequence[Block]):
    corners_m: Array  # (all corners, 3)
    starts: Array  # (blocks + 1,) into them
    fixed: Array  # (blocks,)
    launch: Array  # (blocks, 6) m/s, then degrees a second

    @classmethod
    def of(cls, blocks: Sequence[Block]) -> "GivenBlocks":
        if isinstance(blocks, GivenBlocks):
            return blocks
        corners_m = np.fromiter(chain.from_iterable(one.vertices for one in blocks), float)
        launches = (one.velocity_m_s + one.spin_deg_s for one in blocks)
        return cls(
            filed(corners_m.reshape(-1, 3)),
            np.cumsum([0, *(len(one.vertices) // 3 for one in blocks)]),
            np.array([one.fixed for one in blocks], bool),
            filed(np.fromiter(launches, (float, 6))),
        )

    def __len__(self) -> int:
        return len(self.fixed)

    def __getitem__(self, place: Any) -> Any:
        n = range(len(self))[place]
        return Block(
            vertices=self.corners_m[self.starts[n] : self.starts[n + 1]].tolist(),
            fixed=bool(self.fixed[n]),
            velocity_m_s=self.launch[n, :3].tolist(),
            spin_deg_s=self.launch[n, 3:].tolist(),
        )

    @property
    def spans_m(self) -> Array:
        """Of each block's box."""
        corners_m, starts = self.corners_m, self.starts[:-1]
        return np.maximum.reduceat(corners_m, starts) - np.minimum.reduceat(corners_m, starts)

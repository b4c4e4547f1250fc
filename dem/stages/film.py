"""The frames that a runout keeps."""

import numpy as np

from dem.kernels.vec import Array
from dem.measures import lengths, pose
from dem.memory import vacate, zeros
from dem.solver import Solver

MOST_POSES, LEAST_FRAMES = 500_000, 6  # that are kept: blocks times frames, and frames
FRAMES_APART = 4  # at first, in a long film of very many blocks
MOST_DOUBLE_POSES = 40_000  # in a frame


def precision(blocks: int) -> type:
    """Of kept poses. Single is good to 0.1 mm a kilometre from the origin, and halves them."""
    return np.float32 if blocks > MOST_DOUBLE_POSES else float


def speeds_of_m_s(solver: Solver) -> Array:
    return lengths(solver.velocity_m_s)


class Film:
    """Every frame or, where they would fill the memory, every second or fourth, and the last."""

    CHECKPOINTED = "_frames", "_poses", "_speeds_m_s", "_every"

    def __init__(self, solver: Solver, frames: int) -> None:
        blocks = solver.model.blocks
        self._most = min(max(MOST_POSES // blocks, LEAST_FRAMES * 2), frames + 1)
        self._poses: Array = zeros((self._most + 1, blocks, 7), precision(blocks))
        self._speeds_m_s = zeros((self._most + 1, blocks), np.float32)
        self._frames: list[int] = []
        # Where few can be kept, those of the first seconds would only fill memory at its peak.
        self._every = FRAMES_APART if MOST_POSES // blocks <= 2 * LEAST_FRAMES < frames else 1
        self._add(0, solver)

    def take(self, frame: int, solver: Solver) -> None:
        if frame % self._every == 0 and len(self._frames) >= self._most:
            self._every, self._frames = 2 * self._every, self._frames[::2]
            for n in range(1, len(self._frames)):
                self._poses[n], self._speeds_m_s[n] = self._poses[2 * n], self._speeds_m_s[2 * n]
            vacate(self._poses, len(self._frames))
        if frame % self._every == 0:
            self._add(frame, solver)

    def ended(self, frame: int, solver: Solver) -> tuple[Array, Array, Array]:
        if frame != self._frames[-1]:
            self._add(frame, solver)
        kept = slice(len(self._frames))
        return np.array(self._frames), self._poses[kept], self._speeds_m_s[kept]

    def _add(self, frame: int, solver: Solver) -> None:
        place = len(self._frames)
        self._poses[place], self._speeds_m_s[place] = pose(solver), speeds_of_m_s(solver)
        self._frames.append(frame)

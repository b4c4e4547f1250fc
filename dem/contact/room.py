"""How long a large model's list of near pairs will be. It can be half of all the memory."""

import numpy as np

from dem.model import Model

MANY_BLOCKS = 20_000
MANY_PAIRS, THINNER = 100_000_000, 0.4  # beyond so many, the skin is this share of the usual


def expected_pairs(model: Model, skin_m: float) -> int:
    """In solid rock with no outside, where each pair is listed once."""
    near_m3 = 4 / 3 * np.pi * (2 * model.solids.radius_m + skin_m) ** 3
    return int(near_m3.sum() / 2 / model.solids.volume_m3.mean())


def affordable_skin_m(model: Model, usual_m: float) -> float:
    return usual_m * (THINNER if expected_pairs(model, usual_m) > MANY_PAIRS else 1.0)


def first_rows(model: Model, skin_m: float) -> int:
    """Rows that are never used take no memory, but a list that grows is held twice for a moment."""
    if model.blocks < MANY_BLOCKS:
        return 0
    return min(int(1.4 * expected_pairs(model, skin_m)), 400 * model.blocks)

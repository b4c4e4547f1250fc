"""The skin of the list of near pairs, which in a large model can be half of all the memory."""

import numpy as np

from dem.model import Model
from dem.state import STRIDE, Blocks

# Of the typical block's size. The skin is how much nearer than touching a listed pair may be.
SKIN, THINNEST = 1.1, 0.25
SPARE = 0.11  # the part of it that is left for speeds that change between searches
MANY_BLOCKS = 20_000  # from here on the skin is thin while the blocks are slow
LASTING_SEARCHES = 6  # that a thin skin lasts at the present speeds
MANY_PAIRS, THINNER = 100_000_000, 0.4  # beyond so many, the skin is at most this share of SKIN


def expected_pairs(model: Model, skin_m: float) -> int:
    """In solid rock with no outside, where each pair is listed once."""
    near_m3 = 4 / 3 * np.pi * (2 * model.solids.radius_m + skin_m) ** 3
    return int(near_m3.sum() / 2 / model.solids.volume_m3.mean())


def next_skin_m(model: Model, blocks: Blocks) -> float:
    size_m = model.typical_size_m
    if model.blocks < MANY_BLOCKS:
        return SKIN * size_m
    most_m = SKIN * size_m * (THINNER if expected_pairs(model, SKIN * size_m) > MANY_PAIRS else 1)
    closing_m = np.linalg.norm([np.ptp(blocks.outlook[:, STRIDE + k]) for k in range(3)])
    return float(np.clip(LASTING_SEARCHES * closing_m + SPARE * size_m, THINNEST * size_m, most_m))


def is_worn_through(model: Model, skin_m: float, closed_m: float) -> bool:
    """Whether bodies that have closed in by this much call for a new list."""
    return closed_m > skin_m - SPARE * model.typical_size_m

"""The skin of the list of near pairs, which in a large model can be half of all the memory.

A pair is listed if the balls round its blocks are within the skin of each other. Under a thin skin,
the blocks themselves must also be near: most pairs of slender blocks are not.
"""

import math

import numpy as np

from dem.model import Model
from dem.state import STRIDE, SWAY, SWING, Blocks, Contacts

SKIN, THIN, THINNEST = 1.1, 0.45, 0.25  # of the typical block's size
SPARE = 0.11  # the same: the part of a skin that is left for speeds that change between searches
CLEAR = 2.0  # thin skins. Blocks so far apart may close in by one, and swing through the other
MANY_BLOCKS = 20_000  # from here on the skin is thin while blocks are slow, or memory is short
LASTING_SEARCHES = 6  # that a skin should last at the present speeds
ROOMY, CROWDED = 3.3, 5.0  # contacts for each block: between them, pairs give way to contacts
MANY_PAIRS = 100_000_000


def expected_pairs(model: Model, skin_m: float) -> int:
    """In solid rock with no outside, where each pair is listed once."""
    near_m3 = 4 / 3 * np.pi * (2 * model.solids.radius_m + skin_m) ** 3
    return int(near_m3.sum() / 2 / model.solids.volume_m3.mean())


def next_skin_m(model: Model, blocks: Blocks, contacts: Contacts) -> float:
    size_m = model.typical_size_m
    if model.blocks < MANY_BLOCKS:
        return SKIN * size_m
    most = np.interp(contacts.link_start[-1] / model.blocks, (ROOMY, CROWDED), (SKIN, THIN))
    most = THIN if expected_pairs(model, SKIN * size_m) > MANY_PAIRS else most
    stride_m = math.hypot(*(np.ptp(blocks.outlook[:, STRIDE + k]) for k in range(3)))
    closing_m = max(stride_m, (stride_m + 2 * blocks.outlook[:, SWING].max()) / CLEAR)
    wanted = LASTING_SEARCHES * closing_m / size_m + SPARE
    return float(np.clip(wanted, THINNEST, most) * size_m)


def clearance_m(model: Model, skin_m: float) -> float:
    """Blocks with this much between them are not listed."""
    return CLEAR * skin_m if skin_m <= THIN * model.typical_size_m else math.inf


def is_worn_through(model: Model, blocks: Blocks, skin_m: float, closed_m: float) -> bool:
    """Whether a new list is due, when centres may have closed in by this much since the last."""
    spare_m, clear_m = SPARE * model.typical_size_m, clearance_m(model, skin_m)
    if closed_m > skin_m - spare_m:
        return True
    if clear_m == math.inf:
        return False
    swung_m = (blocks.outlook[:-1, SWAY] - blocks.listed_m[:, SWAY]).max()
    return bool(closed_m + 2 * swung_m > clear_m - CLEAR * spare_m)

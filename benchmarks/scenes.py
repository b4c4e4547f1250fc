"""The rockslide that engines are compared on: oblique blocks of about 2 m, with no gaps."""

import itertools
import math
import random

import numpy as np

GRIDS = {10 * 5 * 5 * n**3: (10 * n, 5 * n, 5 * n) for n in (1, 2, 4, 8, 16)}
DIP_RAD, FRICTION_DEG, DENSITY_KG_M3, TOE_HEIGHT_M = math.radians(40), 30, 2500, 40
CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))


def rockslide(blocks, seed=1):
    """The eight corners of each moving block, and of a slope and a floor."""
    rng = random.Random(seed)
    cuts = [np.cumsum([0, *(1.4 + 1.2 * rng.random() for _ in range(n))]) for n in GRIDS[blocks]]
    skew = np.array([[1, 0, 0], [0.18, 1, 0], [-0.25, 0.18, 1]])
    c, s = math.cos(DIP_RAD), math.sin(DIP_RAD)
    tilt, (u, v, w) = np.array([[c, 0, -s], [0, 1, 0], [s, 0, c]]), (cut[-1] for cut in cuts)
    shift = [-TOE_HEIGHT_M / s - u - 0.18 * v, -(v + 0.18 * w) / 2, 0]
    places = np.indices(GRIDS[blocks]).reshape(3, -1).T[:, None] + CORNERS
    boxes = np.stack([cut[places[..., k]] for k, cut in enumerate(cuts)], axis=2)
    wider = max(GRIDS[blocks][0] / 40, 1)
    slope, floor = (
        np.array(list(itertools.product(along, (-150 * wider, 150 * wider), (-10, 0))))
        for along in ((-200 * wider, 10), (-20, 250 * wider))
    )
    return (boxes @ skew + shift) @ tilt, np.array([slope @ tilt, floor])


def as_tables(moving, fixed):
    """As a scenario of given blocks."""
    from scenarios.verification.bench import blocks

    return blocks(moving, fixed, DENSITY_KG_M3, FRICTION_DEG)

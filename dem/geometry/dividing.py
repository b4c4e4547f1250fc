"""Halving a piece of rock again and again along joints, as its scattered points advise."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dem.geometry.polyhedron import BATCH
from dem.kernels.flags import builder
from dem.kernels.vec import Array, add, dot, row, scale

LEAST_THICKNESS = 0.3  # of the set's mean spacing: no cut leaves less
SPRAWL = 2.5  # spacings: a skin of rough terrain that is wider than this is cut however thin it is
TRIED = 3  # of a family's planes, from the one nearest the middle


class Piece(NamedTuple):
    planes: Array
    materials: Array
    inside: Array  # (n, 3) points in the rock
    top: Array  # (m, 6) points of the terrain over it, each with its normal times its share of area

    def halves(self, plane: Array, material: int) -> list["Piece"]:
        return [
            Piece(
                np.vstack([self.planes, side]),
                np.append(self.materials, material),
                *(at[at[:, :3] @ side[:3] < side[3]] for at in (self.inside, self.top)),
            )
            for side in (plane, -plane)
        ]


class Family(NamedTuple):
    planes: Array
    material: int
    spacing_m: float


class Division:
    """A rock cut by each family in turn. No cut leaves fewer than `least` points on a side."""

    def __init__(self, rock: Piece, families: Sequence[Family], least: float, rough: bool) -> None:
        self._rock = rock._replace(inside=rock.inside.copy(), top=rock.top.copy())
        counts = [len(family.planes) for family in families]
        self._planes = np.vstack([np.zeros((0, 4)), *(family.planes for family in families)])
        self._materials = np.repeat([family.material for family in families], counts).astype(int)
        spacings_m = np.array([family.spacing_m for family in families], float)
        starts = np.cumsum([0, *counts])
        self._ends, self._cuts = _divide(
            *self._rock[2:], self._planes, starts, spacings_m, least, rough
        )

    def __len__(self) -> int:
        return len(self._ends) - 1

    def pieces(self) -> Iterator[Piece]:
        rock = self._rock
        for first in range(0, len(self), BATCH):
            ends = self._ends[first : first + BATCH + 1]
            cuts = self._cuts[ends[0, 2] : ends[-1, 2]]
            planes = self._planes[np.abs(cuts) - 1] * np.sign(cuts)[:, None]
            materials = self._materials[np.abs(cuts) - 1]
            for (i, t, c), (j, u, d) in pairwise((ends - [0, 0, ends[0, 2]]).tolist()):
                yield Piece(
                    np.concatenate([rock.planes, planes[c:d]]),
                    np.concatenate([rock.materials, materials[c:d]]),
                    rock.inside[i:j],
                    rock.top[t:u],
                )


@builder
def _divide(
    inside: Array,
    top: Array,
    planes: Array,
    starts: Array,
    spacings_m: Array,
    least: float,
    rough: bool,
) -> tuple[Array, Array]:
    """Sort the points by piece. Returns where each piece's points and cuts end, and the cuts.

    A cut is a plane's number from 1, below zero for the side that the plane faces.
    """
    ends, cuts = [(0, 0, 0)], [0][:0]  # Numba takes a list's type from its items
    path, spare = cuts[:0], np.empty(max(inside.size, top.size))
    waiting = [(0, len(inside), 0, len(top), 0, 0, 0)]
    while waiting:
        first, end, top_first, top_end, family, depth, cut = waiting.pop()
        del path[depth:]
        if cut:
            path.append(cut)
        p = -1
        while p < 0 and family < len(spacings_m) and end - first >= (2 if rough else 2 * least):
            candidates = planes[starts[family] : starts[family + 1]]
            p = _first_fit(inside[first:end], candidates, spacings_m[family], least, rough)
            family += p < 0
        if p < 0:
            cuts.extend(path)
            ends.append((end, top_end, len(cuts)))
            continue
        p += starts[family]
        middle = first + _part(inside[first:end], planes[p], spare)
        top_middle = top_first + _part(top[top_first:top_end], planes[p], spare)
        waiting.append((middle, end, top_middle, top_end, family, len(path), -p - 1))
        waiting.append((first, middle, top_first, top_middle, family, len(path), p + 1))
    return np.array(ends), np.array(cuts)


@builder
def _first_fit(points: Array, planes: Array, spacing_m: float, least: float, rough: bool) -> int:
    """The plane nearest the points' middle that leaves no sliver, or -1."""
    middle, tried = (0.0, 0.0, 0.0), (-1.0, -1)
    for k in range(len(points)):
        middle = add(middle, row(points, k, 0))
    middle = scale(middle, 1 / len(points))
    for _ in range(min(TRIED, len(planes))):
        nearest = (np.inf, -1)
        for p in range(len(planes)):
            apart = abs(dot(row(planes, p, 0), middle) - planes[p, 3]), p
            nearest = apart if tried < apart < nearest else nearest
        tried, p = nearest, nearest[1]
        low_m, high_m, under = np.inf, -np.inf, 0
        for k in range(len(points)):
            height_m = dot(row(planes, p, 0), row(points, k, 0)) - planes[p, 3]
            low_m = min(low_m, height_m)
            high_m = max(high_m, height_m)
            under = under + (height_m < 0)
        # One convex block over scattered scraps of rock would fill the air between them.
        fewest = 1 if rough and high_m - low_m > SPRAWL * spacing_m > 0 else least
        if (
            fewest <= under <= len(points) - fewest
            and min(-low_m, high_m) > LEAST_THICKNESS * spacing_m
        ):
            return p
    return -1


@builder
def _part(points: Array, plane: Array, spare: Array) -> int:
    """Move the points under a plane to the front, keeping their order, and count them."""
    width, under, over = points.shape[1], 0, 0
    for k in range(len(points)):
        is_under = dot((plane[0], plane[1], plane[2]), row(points, k, 0)) < plane[3]
        for j in range(width):
            points[under, j] = spare[over * width + j] = points[k, j]
        under, over = under + is_under, over + (not is_under)
    for k in range(over):
        for j in range(width):
            points[under + k, j] = spare[k * width + j]
    return under

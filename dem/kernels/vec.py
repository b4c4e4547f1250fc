"""Vectors as tuples, which live in registers. Beware: `a + b` joins two tuples."""

import math
from typing import Any

from numpy.typing import NDArray

from dem.kernels.flags import inline
from dem.kernels.lanes import WIDTH, get, load, store, total

Array = NDArray[Any]
Real = Any  # a float, or four of them in lanes
Rows = Any  # the number of a row, or a tuple of one for each lane
Vec = tuple[Real, Real, Real]
Matrix = tuple[Vec, Vec, Vec]  # by rows
Quat = tuple[float, float, float, float]  # w, x, y, z


@inline
def add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def sub(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scale(a: Vec, factor: Real) -> Vec:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def along(a: Vec, b: Vec, factor: Real) -> Vec:
    """a + b * factor."""
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor


@inline
def times(a: Vec, b: Vec) -> Vec:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inline
def dot(a: Vec, b: Vec) -> Real:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def norm(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@inline
def unit(a: Vec) -> Vec:
    return scale(a, 1.0 / math.sqrt(dot(a, a) + 1e-300))


@inline
def summed(a: Vec) -> Vec:
    return total(a[0]), total(a[1]), total(a[2])


@inline
def turn(matrix: Matrix, a: Vec) -> Vec:
    return dot(matrix[0], a), dot(matrix[1], a), dot(matrix[2], a)


@inline
def turn_back(matrix: Matrix, a: Vec) -> Vec:
    return along(along(scale(matrix[0], a[0]), matrix[1], a[1]), matrix[2], a[2])


@inline
def compose(p: Quat, q: Quat) -> Quat:
    """The quaternion product p q."""
    u, v = (p[1], p[2], p[3]), (q[1], q[2], q[3])
    w = along(along(cross(u, v), v, p[0]), u, q[0])
    return p[0] * q[0] - dot(u, v), w[0], w[1], w[2]


@inline
def row(table: Array, i: Rows, j: int) -> Vec:
    """Three neighbours in row i."""
    return get(table, i, j), get(table, i, j + 1), get(table, i, j + 2)


@inline
def set_row(table: Array, i: Rows, j: int, a: Vec) -> None:
    store(table, i, j, a[0])
    store(table, i, j + 1, a[1])
    store(table, i, j + 2, a[2])


@inline
def column(table: Array, i: int, j: int) -> Vec:
    """Three neighbours in column j: one vector of a table laid out for lanes."""
    return get(table, i, j), get(table, i + 1, j), get(table, i + 2, j)


@inline
def columns(table: Array, i: int, j: int) -> Vec:
    """The vectors in columns j to j + 3, in lanes."""
    return load(table, i, j), load(table, i + 1, j), load(table, i + 2, j)


@inline
def set_column(table: Array, i: int, j: int, a: Vec) -> None:
    """One vector, or four from lanes."""
    store(table, i, j, a[0])
    store(table, i + 1, j, a[1])
    store(table, i + 2, j, a[2])


@inline
def packed(table: Array, i: int, j: int) -> Vec:
    """Four vectors stored in row i as xxxx yyyy zzzz, in lanes."""
    return load(table, i, j), load(table, i, j + WIDTH), load(table, i, j + 2 * WIDTH)


@inline
def set_packed(table: Array, i: int, j: int, a: Vec) -> None:
    store(table, i, j, a[0])
    store(table, i, j + WIDTH, a[1])
    store(table, i, j + 2 * WIDTH, a[2])

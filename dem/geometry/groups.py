"""Which bodies hang together."""

import numpy as np

from dem.kernels.flags import builder, inline
from dem.kernels.vec import Array


@builder
def connected(pairs: Array, chosen: Array) -> Array:
    """For each body, the first of those that pairs of `chosen` bodies join it to."""
    first = np.arange(len(chosen))
    for k in range(len(pairs)):
        if chosen[pairs[k, 0]] and chosen[pairs[k, 1]]:
            a, b = _root(first, pairs[k, 0]), _root(first, pairs[k, 1])
            first[max(a, b)] = min(a, b)
    for body in range(len(first)):
        first[body] = first[first[body]]
    return first


@inline
def _root(first: Array, body: int) -> int:
    while first[body] != body:
        first[body] = first[first[body]]
        body = first[body]
    return body

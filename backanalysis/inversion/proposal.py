"""Distributions of points that are easy to draw from."""

from typing import NamedTuple, Self

import numpy as np

from backanalysis.inversion.posterior import OWN
from scenarios.arrays import Array

BROAD_MEANS, BROAD_SDS = (-3.0, 0.0), (1.3, 0.7)  # of the two coordinates that the prior lacks
BROAD_SHARE = 0.2  # of the draws ignore the cloud, so that nothing is out of reach


class Cloud(NamedTuple):
    """A normal distribution with independent coordinates, mixed with one as broad as the prior."""

    means: Array
    sds: Array

    @classmethod
    def broad(cls, size: int) -> Self:
        return cls(
            np.append(BROAD_MEANS, np.zeros(size - OWN)), np.append(BROAD_SDS, np.ones(size - OWN))
        )

    @classmethod
    def round(cls, points: Array) -> Self:
        """Half way from these points to the prior."""
        return cls(points.mean(axis=0), (points.std(axis=0) + cls.broad(points.shape[1]).sds) / 2)

    def own(self, count: int, rng: np.random.Generator) -> Array:
        """Draws of the normal distribution alone."""
        return np.asarray(rng.normal(self.means, self.sds, (count, len(self.means))))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        ignores, broad = rng.random((count, 1)) < BROAD_SHARE, self.broad(len(self.means))
        return np.where(ignores, broad.own(count, rng), self.own(count, rng))

    def log_density(self, points: Array) -> Array:
        parts = (
            np.log(share) - (((points - means) / sds) ** 2).sum(axis=1) / 2 - np.log(sds).sum()
            for share, (means, sds) in (
                (1 - BROAD_SHARE, self),
                (BROAD_SHARE, self.broad(len(self.means))),
            )
        )
        return np.asarray(np.logaddexp(*parts) - np.log(2 * np.pi) * len(self.means) / 2)

"""The fixed part of a simulation: shapes, masses and materials about a local origin."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dem.geometry.atlas import Atlas, chart
from dem.geometry.ground import Facets
from dem.geometry.polyhedron import Cell
from dem.geometry.shapes import Shapes, Solids, tabulate
from dem.kernels.vec import Array
from dem.materials import SURFACE, Material

GRAVITY_M_S2 = 9.81


@dataclass(frozen=True)
class Model:
    shapes: Shapes
    solids: Solids
    atlas: Atlas
    ground_materials: Array  # (facets,)
    density_kg_m3: Array  # (blocks,)
    materials: tuple[Material, ...]  # LATER and SURFACE first
    surface_materials: tuple[int, ...] = (SURFACE,)  # several, where the rock changes with depth

    @property
    def blocks(self) -> int:
        return len(self.density_kg_m3)

    @cached_property
    def mass_kg(self) -> Array:
        return self.density_kg_m3 * self.solids.volume_m3

    @cached_property
    def size_m(self) -> Array:
        """Each block's side, were it a cube."""
        return np.cbrt(self.solids.volume_m3)

    @cached_property
    def typical_size_m(self) -> float:
        return float(np.median(self.size_m))


def assemble(
    cells: Sequence[Cell],
    ground: Facets,
    materials: Sequence[Material],
    density_kg_m3: Array | float,
) -> Model:
    extent_m = np.ptp(ground.corners[:, :2], axis=0).max() if len(ground.counts) else 1.0
    atlas = chart(ground, cell_m=extent_m / np.sqrt(len(ground.counts) + 1))
    shapes, solids = tabulate(cells, atlas, ground.materials)
    density = np.full(len(cells), density_kg_m3, float)
    return Model(shapes, solids, atlas, ground.materials, density, tuple(materials))

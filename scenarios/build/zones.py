"""Weathering: the rock's values by depth under the terrain."""

from dataclasses import replace
from functools import cache

import numpy as np

from dem.geometry.ground import Facets, facets_of, join
from dem.geometry.heightfield import Heightfield
from dem.geometry.polyhedron import Cell, vertices_of
from scenarios.arrays import Array
from scenarios.build.geometry import Geometry
from scenarios.build.strengths import Catalogue


def weather(
    geometry: Geometry,
    terrain: Heightfield | None,
    cells: list[Cell],
    facets: Facets,
    catalogue: Catalogue,
) -> tuple[list[Cell], Facets, Array]:
    """Give the sliding surface and each block's joints their zone. Also returns the blocks'."""
    depths_m = [layer.to_depth_m for layer in geometry.layers[:-1]]
    if not depths_m or terrain is None:
        return cells, facets, np.full(len(cells), -1)
    order, bases_m = sorted(range(len(depths_m)), key=depths_m.__getitem__), sorted(depths_m)

    @cache
    def in_zone(number: int, zone: int) -> int:
        return catalogue.number(catalogue.kinds[number]._replace(zone=zone))

    vertices, starts = vertices_of([cell.planes for cell in cells])
    centres = np.add.reduceat(vertices, starts) / np.diff(starts, append=len(vertices))[:, None]
    under_m = terrain.sample(centres)[0] - centres[:, 2]
    zones = np.array([*order, -1])[np.searchsorted(bases_m, under_m)]
    cells = [
        cell._replace(materials=np.array([in_zone(n, zone) for n in cell.materials.tolist()]))
        for cell, zone in zip(cells, zones.tolist(), strict=True)
    ]
    surfaces, parts = catalogue.surface_numbers, []
    for polygon, number in zip(facets.polygons(), facets.materials, strict=True):
        deeper = [polygon]
        for zone, base_m in zip(order, bases_m, strict=True) if number in surfaces else ():
            splits = [replace(terrain, z_m=terrain.z_m - base_m).divide(piece) for piece in deeper]
            deeper = [piece for under, _ in splits for piece in under]
            shallower = [piece for _, over in splits for piece in over]
            parts.append(facets_of(shallower, in_zone(number, zone)))
        parts.append(facets_of(deeper, number))
    return cells, join(parts), zones

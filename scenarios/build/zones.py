"""Weathering: the rock's values by depth under the terrain."""

from dataclasses import replace

import numpy as np

from dem.geometry.ground import facets_of, join
from dem.geometry.polyhedron import boundary
from scenarios.build.slide import Geometry
from scenarios.build.strengths import Catalogue
from scenarios.build.terrain import Array
from scenarios.schema.scenario import Scenario


def weather(scenario: Scenario, geometry: Geometry, catalogue: Catalogue) -> tuple[Geometry, Array]:
    """Give the sliding surface and each block's joints their zone. Also returns the blocks'."""
    if not scenario.zone or geometry.ground is None:
        return geometry, np.full(len(geometry.cells), -1)
    terrain = geometry.ground.heights
    order = sorted(range(len(scenario.zone)), key=lambda n: scenario.zone[n].to_depth_m)
    bases_m = [scenario.zone[n].to_depth_m for n in order]

    def in_zone(number: int, zone: int) -> int:
        return catalogue.number(catalogue.kinds[number]._replace(zone=zone))

    centres = np.array([boundary(cell.planes).vertices.mean(axis=0) for cell in geometry.cells])
    zones = np.array([*order, -1])[
        np.searchsorted(bases_m, terrain.sample(centres)[0] - centres[:, 2])
    ]
    cells = [
        cell._replace(materials=np.array([in_zone(number, int(zone)) for number in cell.materials]))
        for cell, zone in zip(geometry.cells, zones, strict=True)
    ]
    facets, surfaces, parts = geometry.facets, catalogue.surface_numbers, []
    for polygon, number in zip(facets.polygons(), facets.materials, strict=True):
        deeper = [polygon]
        for zone, base_m in zip(order, bases_m, strict=True) if number in surfaces else ():
            splits = [replace(terrain, z_m=terrain.z_m - base_m).divide(piece) for piece in deeper]
            deeper = [piece for under, _ in splits for piece in under]
            parts.append(
                facets_of([piece for _, over in splits for piece in over], in_zone(number, zone))
            )
        parts.append(facets_of(deeper, number))
    return geometry._replace(cells=cells, facets=join(parts)), zones


def densities_kg_m3(scenario: Scenario, zones: Array) -> tuple[Array, Array]:
    """Each block's dry density, and what soaking adds to it."""
    rock = scenario.rock
    soaking = (rock.saturated_density_kg_m3 or rock.density_kg_m3) - rock.density_kg_m3
    table = []
    for zone in scenario.zone:
        dry = zone.density_kg_m3 or rock.density_kg_m3
        table.append(
            (dry, zone.saturated_density_kg_m3 - dry if zone.saturated_density_kg_m3 else soaking)
        )
    dry_kg_m3, soaking_kg_m3 = np.array([*table, (rock.density_kg_m3, soaking)])[
        zones.astype(int)
    ].T
    return dry_kg_m3, soaking_kg_m3

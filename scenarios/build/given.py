"""Blocks and ground from blocks that are given one by one."""

import numpy as np

from dem.geometry.ground import Facets, dig, expose, join
from dem.geometry.polyhedron import REACH_M, Cell, hull_planes
from dem.materials import SURFACE
from scenarios.build.earthworks import with_earthworks
from scenarios.build.slide import Geometry, plane_of
from scenarios.build.strengths import Catalogue, Kind
from scenarios.build.terrain import Array, read_ground
from scenarios.schema.geometry import Block
from scenarios.schema.scenario import Scenario

IN_PLANE_M, PARALLEL = 0.005, 0.9999


def place_blocks(scenario: Scenario, catalogue: Catalogue, for_runout: bool) -> Geometry:
    points = np.concatenate([_corners(block) for block in scenario.block if not block.fixed])
    origin = np.append(np.round(points.mean(axis=0)[:2]), 0.0)
    moving = _hulls(scenario, origin, fixed=False)
    inner = catalogue.number(Kind("inner"))
    cells = [Cell(planes, np.full(len(planes), inner)) for planes in moving]
    facets, ground = fixed_ground(scenario, origin, moving, catalogue.number(Kind("terrain"))), None
    for fault in scenario.fault:
        plane = plane_of(fault, origin)
        number = catalogue.number(Kind("inner", fault, fault.persistence))
        for cell in cells:
            sense = cell.planes[:, :3] @ plane[:3]
            near = np.abs(cell.planes[:, 3] * np.sign(sense) - plane[3]) < IN_PLANE_M
            cell.materials[near & (np.abs(sense) > PARALLEL)] = number
        if len(facets.counts):
            off_m = np.maximum.reduceat(
                np.abs(facets.corners @ plane[:3] - plane[3]), facets.starts
            )
            on_fault = (off_m < IN_PLANE_M) & (facets.materials == SURFACE)
            facets.materials[on_fault] = catalogue.number(Kind("surface", fault))
    if scenario.terrain:
        smallest_m = min(np.ptp(_corners(block), axis=0).max() for block in scenario.block)
        ground = read_ground(scenario, points[:, :2], origin, smallest_m / 2, for_runout)
        ground = ground._replace(heights=with_earthworks(scenario, ground.heights, origin))
        facets = join([facets, dig(ground.heights, [], catalogue.number(Kind("terrain")))])
    return Geometry(cells, facets, origin, ground, notes=ground.notes if ground else ())


def fixed_ground(scenario: Scenario, origin: Array, moving: list[Array], material: int) -> Facets:
    """`material` is that of the faces that no moving block starts on."""
    fixed = _hulls(scenario, origin, fixed=True)
    return expose(fixed, moving, SURFACE, material) if fixed else join([])


def _corners(block: Block) -> Array:
    return np.reshape(block.vertices, (-1, 3))


def _hulls(scenario: Scenario, origin: Array, fixed: bool) -> list[Array]:
    hulls = []
    for n, block in enumerate(scenario.block, 1):
        if block.fixed != fixed:
            continue
        vertices, key = _corners(block) - origin, f"block[{n}].vertices"
        if np.abs(vertices).max() > REACH_M / 2:
            raise scenario.error(
                key, f"they are over {REACH_M / 2000:g} km from the rest. Check them"
            )
        try:
            hulls.append(hull_planes(vertices))
        except ValueError as error:
            raise scenario.error(key, f"{error}. Give it a thickness") from None
    return hulls

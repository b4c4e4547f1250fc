"""Blocks and ground from blocks that are given one by one."""

import numpy as np

from dem.geometry.ground import Facets, dig, expose, join
from dem.geometry.heightfield import Heightfield
from dem.geometry.hull import hull_planes
from dem.geometry.polyhedron import REACH_M, Cell
from dem.materials import SURFACE
from scenarios.arrays import Array
from scenarios.build.geometry import Geometry
from scenarios.build.strengths import FIXED, Catalogue, Kind
from scenarios.errors import SettingError

IN_PLANE_M, PARALLEL = 0.005, 0.9999


def place_blocks(
    geometry: Geometry, terrain: Heightfield | None, catalogue: Catalogue
) -> tuple[list[Cell], Facets]:
    moving, inner = _hulls(geometry, fixed=False), catalogue.number(Kind("inner"))
    cells = [Cell(planes, np.full(len(planes), inner)) for planes in moving]
    facets = fixed_ground(geometry, moving, catalogue.number(Kind("terrain", FIXED)))
    ground = catalogue.number(Kind("terrain"))
    for n, plane in enumerate(geometry.faults, 1):
        number = catalogue.number(Kind("inner", f"fault[{n}]"))
        for cell in cells:
            sense = cell.planes[:, :3] @ plane[:3]
            near = np.abs(cell.planes[:, 3] * np.sign(sense) - plane[3]) < IN_PLANE_M
            cell.materials[near & (np.abs(sense) > PARALLEL)] = number
        if len(facets.counts):
            off_m = np.maximum.reduceat(abs(facets.corners @ plane[:3] - plane[3]), facets.starts)
            on_fault = (off_m < IN_PLANE_M) & (facets.materials == SURFACE)
            facets.materials[on_fault] = catalogue.number(Kind("surface", f"fault[{n}]"))
    return cells, join([facets, dig(terrain, [], ground)]) if terrain else facets


def fixed_ground(geometry: Geometry, moving: list[Array], material: int) -> Facets:
    """`material` is that of the faces that no moving block starts on."""
    fixed = _hulls(geometry, fixed=True)
    return expose(fixed, moving, SURFACE, material) if fixed else join([])


def _hulls(geometry: Geometry, fixed: bool) -> list[Array]:
    given, hulls = geometry.blocks, []
    corners_m = given.corners_m - geometry.origin
    if len(far := np.flatnonzero(np.abs(corners_m).max(axis=1) > REACH_M / 2)):
        key = f"block[{np.searchsorted(given.starts, far[0], 'right')}].vertices"
        raise SettingError(key, f"they are over {REACH_M / 2000:g} km from the rest. Check them")
    for n in np.flatnonzero(given.fixed == fixed).tolist():
        try:
            hulls.append(hull_planes(corners_m[given.starts[n] : given.starts[n + 1]]))
        except ValueError as error:
            raise SettingError(
                f"block[{n + 1}].vertices", f"{error}. Give it a thickness"
            ) from None
    return hulls

"""Changes to the ground under a slide's path: berms, ditches and zones of other ground."""

import numpy as np
import shapely

from dem.geometry.ground import LIFT_M, Facets, facets_of, join
from dem.geometry.heightfield import Heightfield
from dem.geometry.polygon import clip, subtract, wider_than
from dem.geometry.source import upright_walls
from scenarios.build.outline import convex_parts, read_polygon
from scenarios.build.strengths import Catalogue, Kind
from scenarios.build.terrain import Array
from scenarios.schema.rock import JointValues
from scenarios.schema.scenario import Scenario

CELLS_ACROSS_EARTHWORK = 6


def relief_m(scenario: Scenario, plan: Array) -> Array:
    """What berms add to the terrain, and ditches take, at points of the site."""
    relief = np.zeros(len(plan))
    for work in scenario.earthwork:
        path = shapely.LineString(work.line)
        near = shapely.contains_xy(path.buffer(work.width_m / 2), *plan[:, :2].T)
        off_m = shapely.distance(path, shapely.points(plan[near, :2]))
        relief[near] += work.height_m * np.minimum(1.5 * (1 - 2 * off_m / work.width_m), 1).clip(0)
    return relief


def with_earthworks(scenario: Scenario, heights: Heightfield, origin: Array) -> Heightfield:
    """The grid gets finer lines where they are, to carry their shape."""
    if not scenario.earthwork:
        return heights
    lines = [heights.u_m, heights.v_m]
    for work in scenario.earthwork:
        step_m = work.width_m / CELLS_ACROSS_EARTHWORK
        for axis, at in enumerate(heights.axes @ (np.array(work.line) - origin[:2]).T):
            finer = np.arange(
                at.min() - work.width_m / 2, at.max() + work.width_m / 2 + step_m, step_m
            )
            clear = np.abs(finer[:, None] - lines[axis]).min(axis=1) > step_m / 4
            lines[axis] = np.union1d(
                lines[axis], finer[clear & (finer > lines[axis][0]) & (finer < lines[axis][-1])]
            )
    if len(lines[0]) * len(lines[1]) > 1e6:
        raise scenario.error(
            "earthwork.width_m", "it is too narrow for its length. Widen it, or shorten its line"
        )
    plan = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2) @ heights.axes
    z_m = heights.sample(plan)[0] + relief_m(scenario, plan + origin[:2])
    return Heightfield(lines[0], lines[1], z_m.reshape(len(lines[1]), -1), heights.axes)


def with_ground_zones(
    scenario: Scenario, facets: Facets, catalogue: Catalogue, origin: Array
) -> Facets:
    """Split the terrain's facets along each zone's outline, and give those inside its material."""
    for n, zone in enumerate(scenario.ground_zone, 1):
        values = JointValues(friction_deg=zone.friction_deg)
        number = catalogue.number(Kind("terrain", values, damping_ratio=zone.damping_ratio))
        terrain = [m for m, kind in enumerate(catalogue.kinds) if kind.place == "terrain"]
        for ring in convex_parts(read_polygon(scenario, f"ground_zone[{n}].outline", zone.outline)):
            ring = ring - origin[:2]
            planes = np.array([wall.plane for wall in upright_walls(ring, 0, 0)])
            beyond_m = facets.corners @ planes[:, :3].T - planes[:, 3]
            outside = (np.minimum.reduceat(beyond_m, facets.starts) >= 0).any(axis=1)
            outside |= ~np.isin(facets.materials, terrain)
            inside = ~outside & (np.maximum.reduceat(beyond_m, facets.starts) <= 0).all(axis=1)
            facets.materials[inside] = number
            cut = facets.only(~(inside | outside))
            parts = [facets.only(inside | outside)]
            for polygon, material in zip(cut.polygons(), cut.materials, strict=True):
                parts.append(
                    facets_of(subtract([polygon], planes, np.array([0, 0, LIFT_M])), material)
                )
                parts.append(
                    facets_of(
                        [p for p in [clip(polygon, planes)] if wider_than(p, 4 * LIFT_M)], number
                    )
                )
            facets = join(parts)
    return facets

"""Blocks and ground from a terrain, an outline, a sliding surface and joint sets."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from dem.geometry import cutting
from dem.geometry.ground import Facets, Pit, dig
from dem.geometry.heightfield import Heightfield
from dem.geometry.islands import Islands, find_islands
from dem.geometry.polyhedron import Cell
from dem.geometry.screw import units
from dem.geometry.source import UP, dig_pits
from scenarios.build.bed import MOST_PITS, build_bed, require_cover
from scenarios.build.earthworks import with_earthworks
from scenarios.build.exits import LEVEL, Exit, cleared, find_exit, free_motion, ramps
from scenarios.build.geometry import Geometry, SetShape, Source
from scenarios.build.outline import convex_parts, simplified
from scenarios.build.strengths import Catalogue, Kind
from scenarios.build.toe import up_to_toe
from scenarios.errors import SettingError
from scenarios.orientation import line, upward_normal
from scenarios.schema.geometry import Stairs

SIDE_DEG = 30.0  # a set whose pole is this near the strike only parts the mass into panels
SLAB_DIP_DEG, UPRIGHT_DEG = 45.0, 85.0
LEAST_PANELS, LEAST_ROUGH_PANELS, LEAST_LAYERS = 2, 8, 3
EVEN = 0.05  # the sine of a sideways tilt


class UncutSlide(NamedTuple):
    """What every way to cut a slide into blocks shares. On a survey it is half of the work."""

    terrain: Heightfield  # with its earthworks
    pits: list[Pit]
    islands: Islands
    exit: Exit
    volume_m3: float
    ground: Facets
    catalogue: Catalogue  # so far


def without_cut(geometry: Geometry) -> Geometry:
    """All that `dig_slide` may see."""
    assert geometry.source is not None
    return replace(geometry, seed=0, source=replace(geometry.source, blocks=0, finest=0.0, cut=0))


def dig_slide(geometry: Geometry) -> UncutSlide:
    source, origin, catalogue = geometry.source, geometry.origin, Catalogue()
    assert source is not None and geometry.ground is not None
    terrain = with_earthworks(geometry.earthworks, geometry.ground.heights, origin)
    outline = simplified(shapely.transform(source.outline, lambda points: points - origin[:2]))
    require_cover("slide.outline", "the terrain", terrain, outline)
    materials = list(_set_materials(source, catalogue).values())
    # The cuts that make the source's parts convex are no real joints: they get the strongest set,
    # or intact rock where there is none.
    if source.strongest_set is None:
        inner = catalogue.number(Kind("inner", "intact"))
    else:
        inner = materials[source.strongest_set]
    bed = build_bed(source, outline, origin, terrain, catalogue, inner)
    given = line(source.surface.direction_deg) if isinstance(source.surface, Stairs) else None
    downward = free_motion(bed.columns, bed.curved, given).velocity * [1, 1, 0]
    sloping = given is None and np.linalg.norm(downward) > LEVEL
    if sloping and (shorter := up_to_toe(bed, terrain, outline, units(downward))) is not outline:
        outline = simplified(shorter)
        bed = build_bed(source, outline, origin, terrain, catalogue, inner)
    flank, ground = catalogue.number(Kind("flank")), catalogue.number(Kind("terrain"))

    def pits_under(polygon: shapely.Geometry) -> list[Pit]:
        rings = convex_parts(polygon)
        if len(rings) * len(bed.floors) > 20 * MOST_PITS:
            problem = f"it has over {MOST_PITS} parts. Simplify it or the outline"
            raise SettingError("slide.surface", problem)
        return dig_pits(rings, bed.floors, terrain, inner, flank)

    pits = pits_under(outline)
    islands = find_islands(pits, terrain, bed.columns.base_m)
    way, dug = find_exit(bed, terrain, outline, islands, given), pits
    if geometry.feels_terrain:
        dug = pits_under(cleared(way, outline)) + ramps(way, bed, terrain, ground, flank)
    volume_m3 = cutting.source_volume_m3(pits, terrain)
    return UncutSlide(terrain, pits, islands, way, volume_m3, dig(terrain, dug, ground), catalogue)


def _set_materials(source: Source, catalogue: Catalogue) -> dict[str, int]:
    parts = [f"joint_set[{n + 1}]" for n in range(len(source.sets))]
    return {part: catalogue.number(Kind("inner", part, coarse=True)) for part in parts}


def cut_slide(
    geometry: Geometry, slide: UncutSlide, catalogue: Catalogue
) -> tuple[list[Cell], dict[str, float]]:
    """The blocks, and the scale of each set's spacing. `catalogue` is a copy of the slide's."""
    source, terrain, way = geometry.source, slide.terrain, slide.exit
    assert source is not None
    materials = _set_materials(source, catalogue)
    # A runout needs blocks of the real shape. Statics needs slabs of the real thickness.
    spare = not geometry.feels_terrain and any(_makes_slabs(one, way) for one in source.sets)
    families = [
        cutting.SetSpacing(
            upward_normal(joints.dip_deg, joints.dip_direction_deg),
            joints.spacing_m,
            material,
            math.radians(joints.scatter_deg),
            *(_spare(joints, way, terrain) if spare else ()),
        )
        for joints, material in zip(source.sets, materials.values(), strict=True)
    ]
    faults = [
        cutting.FaultPlane(plane, catalogue.number(Kind("inner", f"fault[{n}]")))
        for n, plane in enumerate(geometry.faults, 1)
    ]
    cells, scales = cutting.cut_blocks(
        slide.pits,
        terrain,
        slide.islands,
        families,
        faults,
        catalogue.number(Kind("weld")),
        source.blocks,
        source.finest,
        geometry.seed,
        source.cut,
    )
    return cells, dict(zip(materials, scales.tolist(), strict=True))


def coarsest_scales(
    geometry: Geometry, way: Exit | None, terrain: Heightfield | None, scales: dict[str, float]
) -> tuple[float, float]:
    """Of the sets that bear on the mechanism, and of those whose slabs could topple."""
    if not (geometry.source and way and terrain):
        return 1.0, 1.0
    sets, even = list(zip(geometry.source.sets, scales.values(), strict=True)), _even(way, terrain)
    bearing = [scale for joints, scale in sets if not (even and _makes_panels(joints, way))]
    slabs = [scale for joints, scale in sets if _makes_slabs(joints, way)]
    return max(bearing, default=1.0), max(slabs, default=1.0)


def _even(way: Exit, terrain: Heightfield) -> bool:
    """Whether the terrain and the surface are the same all across the slide."""
    normals = np.vstack([terrain.sample(way.columns.base_m)[1], way.columns.normals])
    return bool(np.quantile(np.abs(normals @ np.cross(UP, way.ahead)), 0.95) < EVEN)


def _makes_panels(joints: SetShape, way: Exit) -> bool:
    pole = upward_normal(joints.dip_deg, joints.dip_direction_deg)
    return bool(abs(pole @ np.cross(UP, way.ahead)) > math.cos(math.radians(SIDE_DEG)))


def _makes_slabs(joints: SetShape, way: Exit) -> bool:
    """Whether it is steep, and upright or dips into the slope, so that its slabs could topple."""
    inward = line(joints.dip_direction_deg) @ way.ahead < 0 or joints.dip_deg >= UPRIGHT_DEG
    return joints.dip_deg >= SLAB_DIP_DEG and inward and not _makes_panels(joints, way)


def _spare(joints: SetShape, way: Exit, terrain: Heightfield) -> tuple[float, int]:
    """How far a set may be coarsened so that the slabs need not be, and in which turn."""
    columns, spacing_m = way.columns, np.mean(joints.spacing_m)
    if _makes_panels(joints, way):
        # A wide block can follow the terrain only where that is the same all across.
        panels = LEAST_PANELS if _even(way, terrain) else LEAST_ROUGH_PANELS
        widest_m = np.ptp(columns.base_m @ np.cross(UP, way.ahead)) / panels
        return max(float(widest_m / spacing_m), 1.0), 0
    if _makes_slabs(joints, way):
        return 1.0, 2
    thickest_m = (columns.height_m * columns.normals[:, 2]).max() / LEAST_LAYERS
    return max(float(thickest_m / spacing_m), 1.0), 1

"""Before it fails: the outline's walls as guides, and a curved surface as a smooth one."""

from dataclasses import replace

import numpy as np

from dem.geometry.screw import units
from dem.joints import JointFaces, ground_normals
from dem.model import Bearings, Model
from scenarios.build.exits import Exit

LEAST_GUIDE = 0.02  # of a wall's area, as seen from the side: less is a wall straight ahead


def on_bearings(
    model: Model, joints: JointFaces, way: Exit, flank: int
) -> tuple[Model, JointFaces]:
    """A wall keeps only the part of its push that does not hold the mass back.

    So edge blocks do not fall out sideways, and water in a crack behind the mass still drives it.
    """
    based, normals = ground_normals(joints, model.blocks)
    walls, centres_m = joints.materials[based] == flank, joints.centre_m[based]
    free = walls & ~way.is_held(centres_m)
    heading = way.screw.heading(centres_m)
    turned = normals - heading * (free * (normals * heading).sum(axis=1)).clip(max=0)[:, None]
    share = np.linalg.norm(turned, axis=1)
    kept, all_normals, area_m2 = (
        np.ones(len(based), bool),
        joints.normals.copy(),
        joints.area_m2.copy(),
    )
    kept[based], area_m2[based] = share > LEAST_GUIDE, area_m2[based] * share
    all_normals[based] = units(turned) * np.where(joints.bodies[based, :1] == model.blocks, 1, -1)
    joints = joints._replace(normals=all_normals, area_m2=area_m2).only(kept)

    instead_of = (flank, *(model.surface_materials if way.curved else ()))
    based, normals = ground_normals(joints, model.blocks)
    row, corner = np.nonzero(
        joints.shares[based] * np.isin(joints.materials[based], instead_of)[:, None]
    )
    joint, normals = np.flatnonzero(based)[row], normals[row]
    points_m, kinds = joints.corners_m[joint, corner].astype(float), joints.materials[joint]
    if way.curved:
        smooth = (kinds != flank) & ~way.is_held(points_m)
        normals[smooth] = way.screw.square_to(points_m[smooth], normals[smooth])
    bearings = Bearings(
        joints.bodies[joint].min(axis=1),
        points_m,
        normals,
        joints.area_m2[joint] * joints.shares[joint, corner],
        kinds,
        instead_of,
        way.screw if way.curved and not len(way.held) else None,
    )
    return replace(model, bearings=bearings), joints

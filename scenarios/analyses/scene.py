"""A slope's shapes as plain meshes in the site's coordinates, for whatever draws them."""

import numpy as np

from dem.geometry.heightfield import Heightfield
from dem.geometry.shapes import block_meshes
from dem.geometry.turns import quaternions_of, turned, turns_between
from dem.measures import movement_m, pose
from dem.model import Model
from dem.stages.safety import Bracket
from scenarios.arrays import Array
from scenarios.build.slope import Slope

SHOWN_MOVEMENT = 0.06  # of the mass's extent


def scene_arrays(slope: Slope) -> dict[str, Array]:
    model, origin, facets = slope.model, slope.geometry.origin, slope.facets
    own, owner, triangles = block_meshes(model.shapes, model.blocks)
    quats = quaternions_of(model.solids.axes)
    places = np.array([kind.place for kind in slope.catalogue.kinds])[facets.materials]
    source = slope.geometry.source
    outline = {"outline_m": np.array(source.outline.exterior.coords)} if source else {}
    if terrain := slope.terrain:  # as it was before the source was dug out
        outline |= {
            "survey_m": _near(terrain, model.solids.centre_m, model.solids.radius_m) + origin
        }
    return outline | {
        "block_vertices_m": own,
        "vertex_block": owner,
        "block_triangles": triangles,
        "block_volume_m3": model.solids.volume_m3,
        "poses": np.c_[model.solids.centre_m + origin, quats][None],
        "ground_corners_m": facets.corners + origin,
        "ground_corner_start": np.append(facets.starts, len(facets.corners)),
        "ground_kind": (places == "surface") + 2 * np.isin(places, ("friction", "flank")),
        "direction": slope.direction,
    }


def _near(terrain: Heightfield, centres_m: Array, radius_m: Array) -> Array:
    """The terrain's nodes round the blocks, as (rows, columns, 3)."""
    spans = []
    for lines_m, at_m in zip(
        (terrain.u_m, terrain.v_m), (centres_m[:, :2] @ terrain.axes.T).T, strict=True
    ):
        first, last = np.searchsorted(lines_m, [(at_m - radius_m).min(), (at_m + radius_m).max()])
        spans.append(slice(max(first - 1, 0), last + 1))
    return terrain.nodes()[spans[1], spans[0]]


def magnified(start: Array, bracket: Bracket, shown: Array, model: Model) -> Array:
    """Two frames of poses: `start`, and that with the failure's first movement made visible."""
    assert bracket.failing
    before, after = pose(bracket.standing), pose(bracket.failing)
    moved_m = movement_m(bracket.failing, before) * shown
    extent_m = np.ptp(model.solids.centre_m, axis=0).max() + model.typical_size_m
    lead_m = np.quantile(moved_m[bracket.moving], 0.9) if bracket.moving.any() else 0.0
    gains = (SHOWN_MOVEMENT * extent_m * shown / np.maximum(moved_m, max(lead_m, 1e-9)))[:, None]
    quaternions = turned(start[:, 3:], gains * turns_between(before[:, 3:], after[:, 3:]))
    return np.stack([start, np.c_[start[:, :3] + gains * (after - before)[:, :3], quaternions]])

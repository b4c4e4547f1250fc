"""A saved run's blocks and ground as triangles, and what can be measured on them."""

from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from scenarios.arrays import Array
from scenarios.results import Result
from scenarios.results.runs import FosResult, RunoutResult

# By `ground_kind`.
GROUND = {"Terrain": "#e0d9c8", "Sliding surface": "#e08a6d", "Walls and risers": "#b39a7c"}
COLOURINGS = {
    "displacement": "Displacement, m",
    "speed": "Speed, m/s",
    "joints": "A block's joints that have parted, %",
}
LOOSE = "Comes loose before", "#d9604c"
PARTED_SHARE = 0.05  # of the smaller block's size: well above what the springs alone allow


class Scene:
    """Coordinates are counted from `origin_m`, since graphics keep only seven digits."""

    def __init__(self, run: Result) -> None:
        arrays = self.arrays = run.arrays
        self.volume_m3, self.owner = arrays["block_volume_m3"], arrays["vertex_block"]
        self.own_m, self.triangles = arrays["block_vertices_m"], arrays["block_triangles"]
        self.origin_m = np.average(arrays["poses"][0, :, :3], axis=0, weights=self.volume_m3)
        self.centres_m = arrays["poses"][..., :3] - self.origin_m
        self.quaternions = arrays["poses"][..., 3:]
        self.time_s = arrays.get("time_s", np.arange(float(len(self.centres_m))))
        self.magnified = isinstance(run, FosResult)  # its second frame is no real place or time
        self.speed_m_s = arrays.get("speed_m_s", np.zeros(self.centres_m.shape[:2]))
        azimuth = np.arctan2(*arrays["direction"][:2])
        if isinstance(run, RunoutResult):
            azimuth = np.radians(run.azimuth_deg)
        self.ahead = np.array([np.sin(azimuth), np.cos(azimuth), 0.0])
        self.left = np.cross([0, 0, 1], self.ahead)
        # Sections pass through a block's centre: the mass's own may lie between given blocks.
        self.middle_m = self.centres_m[0, abs(self.centres_m[0] @ self.left).argmin()]

        starts = arrays["ground_corner_start"].astype(int)
        fans = np.diff(starts) - 2
        facet = np.repeat(np.arange(len(fans)), fans)
        second = starts[facet] + 1 + np.arange(len(facet)) - (np.cumsum(fans) - fans)[facet]
        self.ground_m = arrays["ground_corners_m"].reshape(-1, 3) - self.origin_m
        self.ground_triangles = np.c_[starts[facet], second, second + 1]
        self.ground_kind = arrays["ground_kind"][facet].astype(int)

    def frames(self, most: int) -> Array:
        """Evenly spread, from the first to the last."""
        return np.unique(np.linspace(0, len(self.time_s) - 1, max(most, 2)).round().astype(int))

    def carried(self, own_m: Array, blocks: Array, frame: int) -> Array:
        """Points given in their blocks' own frames, put where those blocks are."""
        turns = Rotation.from_quat(self.quaternions[frame], scalar_first=True).as_matrix()
        placed_m = self.centres_m[frame, blocks]
        for k in range(3):  # a whole matrix for each point would outweigh the scene
            placed_m[:, k] += np.einsum("vj,vj->v", turns[blocks, k], own_m)
        return np.asarray(placed_m)

    def following(self, start_m: Array, blocks: Array, frame: int) -> Array:
        """The same for points given where they were at the start."""
        turns = Rotation.from_quat(self.quaternions[0], scalar_first=True).as_matrix()
        own_m = np.einsum("vji,vj->vi", turns[blocks], start_m - self.centres_m[0, blocks])
        return self.carried(own_m, blocks, frame)

    def vertices_m(self, frame: int) -> Array:
        return self.carried(self.own_m, self.owner, frame)

    @cached_property
    def last_frame(self) -> Array:
        """In which each block is there. One that left the map is saved as if it hung in the air."""
        count = len(self.time_s)
        last = np.full(len(self.volume_m3), count - 1)
        gone = self.arrays.get("left_map", False) | self.arrays.get("lost", False)
        if np.any(gone):
            away = (self.centres_m[:, gone] != self.centres_m[-1, gone]).any(axis=2)
            last[gone] = np.minimum(away.sum(axis=0), count - 2)
        return np.where(self.arrays.get("released", True), last, -1)

    def triangles_at(self, frame: int) -> Array:
        return self.triangles[self.last_frame[self.owner[self.triangles[:, 0]]] >= frame]

    def values(self, colouring: str, frame: int) -> Array:
        """One for each block, as `COLOURINGS` names it."""
        if colouring == "speed":
            return np.asarray(self.speed_m_s[frame])
        if colouring == "displacement":
            moved_m = np.linalg.norm(self.centres_m[frame] - self.centres_m[0], axis=1)
            return np.asarray(100 * moved_m / (moved_m.max() or 1) if self.magnified else moved_m)
        blocks, bodies = len(self.volume_m3), self.arrays["joint_bodies"]
        start_m, moves = self.arrays["joint_centres_m"] - self.origin_m, bodies < blocks
        one, other = (
            np.where(free[:, None], self.following(start_m, body * free, frame), start_m)
            for body, free in zip(bodies.T, moves.T, strict=True)
        )
        size_m = np.append(np.cbrt(self.volume_m3), np.inf)[bodies].min(axis=1)
        parted = np.linalg.norm(one - other, axis=1) > PARTED_SHARE * size_m
        broken, joints = (
            np.bincount(chosen.ravel(), minlength=blocks)[:blocks]
            for chosen in (bodies[parted], bodies)
        )
        return np.asarray(100 * broken / np.maximum(joints, 1))

    def label(self, colouring: str) -> str:
        return "First movement, % of the most" if self.magnified else COLOURINGS[colouring]

    def greatest(self, colouring: str) -> float:
        """The top of the colour scale, which is the same in every frame."""
        if colouring == "joints":
            return 100.0
        # With a floor, a mass that merely settles is not painted as if it had run out.
        return max(1.0, *(float(self.values(colouring, n).max()) for n in range(len(self.time_s))))

    def coarse_ground(self, most: int) -> tuple[Array, Array, Array]:
        """Points, triangles and kinds, with near points merged until there are at most `most`."""
        cell_m = 1e-3
        while True:
            cells = np.round(self.ground_m / cell_m)
            _, first, merged = np.unique(cells, return_index=True, return_inverse=True, axis=0)
            triangles = merged.ravel()[self.ground_triangles]
            kept = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
            if kept.sum() <= most:
                return self.ground_m[first], triangles[kept], self.ground_kind[kept]
            cell_m = max(1.25 * cell_m, np.sqrt(np.ptp(self.ground_m, axis=0)[:2].prod() / most))

    def blocks_at(self, points_m: Array) -> Array:
        """The block that each point is in, or least outside, at the start."""
        corners_m = self.vertices_m(0)[self.triangles]
        normals, owner = unit_normals(corners_m), self.owner[self.triangles[:, 0]]
        offsets_m, found = (normals * corners_m[:, 0]).sum(axis=1), []
        for point_m in points_m:
            outside_m = np.full(len(self.volume_m3), -np.inf)
            np.maximum.at(outside_m, owner, normals @ point_m - offsets_m)
            found.append(outside_m.argmin())
        return np.array(found, int)


def unit_normals(corners_m: Array) -> Array:
    normals = np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])
    return np.asarray(normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30))


def sharp_edges(points_m: Array, triangles: Array) -> Array:
    """The pairs of vertices between faces of closed meshes, without the diagonals of each face."""
    edges = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    order = np.lexsort(edges.T)
    edges, normals = edges[order], unit_normals(points_m[triangles])[order // 3]
    twins = (edges[1:] == edges[:-1]).all(axis=1)
    return np.asarray(edges[1:][twins & ((normals[1:] * normals[:-1]).sum(axis=1) < 0.9999)])

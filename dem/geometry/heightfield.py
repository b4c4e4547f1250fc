"""A ground surface as heights on a rectangular grid, which may be turned and unevenly spaced."""

from dataclasses import dataclass

import numpy as np

from dem.geometry.polygon import NO_AREA_M2, area_m2, clip, plane_through
from dem.kernels.vec import Array


@dataclass(frozen=True)
class Heightfield:
    """Each cell is two triangles, split from its (low u, low v) corner to the opposite one."""

    u_m: Array  # (nu,) ascending, along `axes[0]` from the origin
    v_m: Array  # (nv,) ascending, along `axes[1]`
    z_m: Array  # (nv, nu), NaN where there is no data
    axes: Array  # (2, 2) the u and v directions in plan, right-handed

    def nodes(self) -> Array:
        """(nv, nu, 3) points."""
        plan = np.stack(np.meshgrid(self.u_m, self.v_m), axis=-1) @ self.axes
        return np.dstack([plan, self.z_m])

    def sample(self, points: Array) -> tuple[Array, Array]:
        """The height and the upward unit normal under each point; NaN off the map."""
        u, v = (points[:, :2] @ self.axes.T).T
        i, j = _cell(self.u_m, u), _cell(self.v_m, v)
        du, dv = self.u_m[i + 1] - self.u_m[i], self.v_m[j + 1] - self.v_m[j]
        s, t = (u - self.u_m[i]) / du, (v - self.v_m[j]) / dv
        low, high = self.z_m[j, i], self.z_m[j + 1, i + 1]
        rise_u = np.where(s >= t, self.z_m[j, i + 1] - low, high - self.z_m[j + 1, i])
        rise_v = high - low - rise_u
        off = np.maximum(np.abs(s - 0.5), np.abs(t - 0.5)) > 0.5 + 1e-9
        height = np.where(off, np.nan, low + s * rise_u + t * rise_v)
        normal = np.c_[-np.c_[rise_u / du, rise_v / dv] @ self.axes, np.ones(len(u))]
        return height, normal / np.linalg.norm(normal, axis=1, keepdims=True)

    def facets(self) -> tuple[Array, Array]:
        """The surface as (n, 4, 3) flat cells and (m, 3, 3) triangles, without its holes."""
        nodes = self.nodes()
        cells = np.stack([nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]], axis=2)
        cells = cells.reshape(-1, 4, 3)
        flat = np.abs(cells[:, :, 2] @ [1, -1, 1, -1]) < 1e-9
        triangles = np.concatenate([cells[~flat][:, [0, 1, 2]], cells[~flat][:, [0, 2, 3]]])
        return cells[flat], triangles[np.isfinite(triangles).all(axis=(1, 2))]

    def buried(self, polygon: Array) -> list[Array]:
        """The parts of a convex polygon under the surface, split only near where it comes out."""
        if area_m2(polygon) < NO_AREA_M2:
            return []
        u, v = (polygon[:, :2] @ self.axes.T).T
        (i0, i1), (j0, j1) = _span(self.u_m, u), _span(self.v_m, v)
        if self._covers(polygon, i0, i1, j0, j1):
            return [polygon]
        if polygon[:, 2].min() >= np.nan_to_num(self.z_m[j0 : j1 + 2, i0 : i1 + 2], nan=-1e9).max():
            return []
        if i1 > i0 or j1 > j0:
            if i1 - i0 >= j1 - j0:
                line = np.array([[*self.axes[0], 0.0, self.u_m[(i0 + i1 + 1) // 2]]])
            else:
                line = np.array([[*self.axes[1], 0.0, self.v_m[(j0 + j1 + 1) // 2]]])
            return self.buried(clip(polygon, line)) + self.buried(clip(polygon, -line))
        cell = Heightfield(
            self.u_m[i0 : i0 + 2], self.v_m[j0 : j0 + 2], self.z_m[j0 : j0 + 2, i0 : i0 + 2], self.axes
        )
        pieces = []
        for facet in (facet for group in cell.facets() for facet in group):
            normal = np.cross(facet[1] - facet[0], facet[2] - facet[0])
            sides = np.cross(np.roll(facet, -1, axis=0) - facet, [0.0, 0.0, 1.0])
            planes = [plane_through(facet[0], normal), *map(plane_through, facet, sides)]
            pieces.append(clip(polygon, np.array(planes)))
        return [piece for piece in pieces if area_m2(piece) > NO_AREA_M2]

    def _covers(self, polygon: Array, i0: int, i1: int, j0: int, j1: int) -> bool:
        """Whether the polygon is surely all underground."""
        heights = self.z_m[j0 : j1 + 2, i0 : i1 + 2]
        if polygon[:, 2].max() <= heights.min():
            return True
        normal = np.cross(polygon - polygon[0], np.roll(polygon, -1, axis=0) - polygon[0]).sum(0)
        if abs(normal[2]) < 1e-6 * np.linalg.norm(normal):
            return False
        patch = Heightfield(self.u_m[i0 : i1 + 2], self.v_m[j0 : j1 + 2], heights, self.axes)
        return bool(((patch.nodes() - polygon[0]) @ normal / normal[2] >= 0).all())


def _cell(lines: Array, at: Array) -> Array:
    return np.clip(np.searchsorted(lines, at) - 1, 0, len(lines) - 2)


def _span(lines: Array, at: Array) -> tuple[int, int]:
    """The first and last cell that a range reaches into by more than rounding."""
    first, last = _cell(lines, np.array([at.min() + 1e-7, at.max() - 1e-7]))
    return int(first), int(max(first, last))

"""The lines and faces of a DXF drawing, in its world coordinates."""

from pathlib import Path
from typing import Any

import ezdxf
import numpy as np
from ezdxf import disassemble, render
from ezdxf.path import make_path

from scenarios.errors import InputError
from scenarios.readers.files import reading, require_file

MAX_MB = 200
CHORD_ERROR = 0.01  # drawing units, between an arc and the chords that replace it
_CURVES = {"LINE", "LWPOLYLINE", "POLYLINE", "SPLINE", "ARC", "CIRCLE", "ELLIPSE"}


def read_dxf(
    path: Path, layers: tuple[str, ...] | None, unit_known: bool
) -> tuple[list[tuple[str, np.ndarray]], np.ndarray]:
    """Return lines as (layer, (n, 3) vertices) and (m, 3, 3) faces. A point is a line of one."""
    require_file(path, MAX_MB)
    lines, triangles = [], []
    with reading(path, "DXF"):
        drawing = ezdxf.readfile(path)
        # Templates leave this at mm or inches whatever is drawn, so it is a doubt, not a fact.
        if drawing.units not in (0, ezdxf.units.M) and not unit_known:
            raise InputError(
                f"{path}: the drawing's unit is set to {ezdxf.units.unit_name(drawing.units)}. "
                'Say what it is really drawn in: unit = "m", "mm", "ft", "us_ft" or "in"'
            )
        entities = [
            (top.dxf.layer if entity.dxf.layer == "0" else entity.dxf.layer, entity)
            for top in drawing.modelspace().query("* !DIMENSION !LEADER !MULTILEADER")
            for entity in disassemble.recursive_decompose([top])
        ]
        present = {layer.casefold(): layer for layer, _ in entities}
        wanted = {layer.casefold() for layer in layers or present}
        if absent := wanted - set(present):
            raise InputError(
                f"{path}: nothing is on layer '{absent.pop()}'. Choose layers from "
                f"{sorted(present.values())}"
            )
        for layer, entity in entities:
            if layer.casefold() not in wanted:
                continue
            if faces := _faces(entity):
                triangles += faces
            elif entity.dxftype() == "POINT":
                lines.append((layer, np.array([entity.dxf.location.xyz])))
            elif entity.dxftype() in _CURVES:
                vertices = [v.xyz for v in make_path(entity).flattening(CHORD_ERROR)]
                lines += [(layer, np.array(vertices))] if vertices else []
    return lines, np.array(triangles, dtype=float).reshape(-1, 3, 3)


def _faces(entity: Any) -> list[Any]:
    kind = entity.dxftype()
    if kind == "3DFACE":
        a, b, c, *rest = (vertex.xyz for vertex in entity.wcs_vertices())
        return [(a, b, c), *((a, c, d) for d in rest)]
    if kind == "MESH":
        mesh = render.MeshBuilder.from_mesh(entity)
    elif kind == "POLYLINE" and (entity.is_poly_face_mesh or entity.is_polygon_mesh):
        mesh = render.MeshBuilder.from_polyface(entity)
    else:
        return []
    return [[vertex.xyz for vertex in face] for face in mesh.tessellation(max_vertex_count=3)]

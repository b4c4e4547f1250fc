"""Scattered survey data as it comes from LAS, mesh and DXF files."""

import io
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from scenarios.errors import InputError
from scenarios.readers.files import reading, require_file
from scenarios.readers.settings import TerrainFile

MAX_POINTS = 40_000_000
MAX_MESH_MB = 300
GROUND, UNCLASSIFIED, NOISE = 2, (0, 1), (7, 18)  # LAS classes


@dataclass
class Survey:
    """Points in the file's own units, joined into faces, into lines or not at all."""

    points: np.ndarray  # (n, 3)
    faces: np.ndarray | None = None  # (m, 3) indices
    segments: np.ndarray | None = None  # (m, 2) indices
    crs: Any = None
    notes: list[str] = field(default_factory=list)


def require_point_count(path: Path, count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(
            f"{path}: {count:,} points are over the limit of {MAX_POINTS:,}. Crop or thin the "
            "cloud, for instance with PDAL or CloudCompare"
        )


def read_las(path: Path, source: TerrainFile) -> Survey:
    import laspy

    with reading(path, "LAS"), laspy.open(path) as cloud:
        total = cloud.header.point_count
        require_point_count(path, total)
        crs = None if source.crs else cloud.header.parse_crs()
        points, classes, done = np.empty((total, 3)), np.empty(total, np.int16), 0
        for chunk in cloud.chunk_iterator(1_000_000):
            rows = slice(done, done := done + len(chunk))
            points[rows] = np.column_stack([chunk.x, chunk.y, chunk.z])
            classes[rows] = np.where(chunk.withheld, NOISE[0], chunk.classification)
    if done < total:
        raise InputError(f"{path}: it ends after {done:,} of {total:,} points. Copy it again")

    present = np.flatnonzero(np.bincount(classes)).tolist()
    unclassified = source.classes is None and set(present) <= {*UNCLASSIFIED, *NOISE}
    wanted = UNCLASSIFIED if unclassified else source.classes or (GROUND,)
    keep = np.isin(classes, wanted)
    if not keep.any():
        raise InputError(
            f"{path}: no point is in class {list(wanted)}. Set classes to those of {present} that "
            "are ground"
        )
    note = f"kept the {keep.sum():,} of {total:,} points in class {list(wanted)}"
    if unclassified:
        note = "the cloud is not classified: any trees and machines in it count as ground"
    return Survey(points[keep], crs=crs, notes=[note])


def read_mesh(path: Path, source: TerrainFile) -> Survey:
    import trimesh

    require_file(path, MAX_MESH_MB)
    kind = path.suffix.lower()[1:]
    with reading(path, kind.upper()):
        data = path.read_bytes()
        is_text = kind == "obj" or b"format ascii" in data[:200] or b"endsolid" in data[-200:]
        if kind == "ply" and is_text:  # trimesh would round the digits to the declared float32
            data = re.sub(rb"property float(32)? ", b"property double ", data)
        scene = trimesh.load_scene(io.BytesIO(data), kind, process=False, skip_materials=True)
        whole = scene.to_geometry()
        points = np.array(getattr(whole, "vertices", []), dtype=float).reshape(-1, 3)
        faces = np.array(getattr(whole, "faces", []), dtype=np.int64)
    survey = Survey(points, faces if len(faces) else None)
    step = np.spacing(np.float32(np.abs(points).max(initial=0)))
    if not is_text and step > 0.01 and (points == points.astype(np.float32)).all():
        survey.notes.append(
            f"the file stores single precision, which moved its vertices by up to {step / 2:.2g} "
            "at these coordinates: export it as OBJ, or about a local origin"
        )
    return survey


def read_drawing(path: Path, source: TerrainFile) -> Survey:
    from scenarios.readers.dxf import read_dxf

    lines, triangles = read_dxf(path, source.layers, source.unit is not None)
    if len(triangles):
        notes = [f"used the faces, and left out {len(lines)} lines and points"] if lines else []
        faces = np.arange(3 * len(triangles)).reshape(-1, 3)
        return Survey(triangles.reshape(-1, 3), faces, notes=notes)

    layers = sorted({layer for layer, _ in lines})
    raised = {layer for layer, line in lines if line[:, 2].any()}
    if not raised:
        raise InputError(
            f"{path}: it has no faces, and no line or point with a height. Export the contours "
            "with their elevations"
        )
    if source.layers is None and len(raised) < len(layers):
        raise InputError(
            f"{path}: layers {sorted(set(layers) - raised)} lie wholly at height 0, like "
            f"annotation. Name the layers that are ground, as in layers = {sorted(raised)}"
        )
    points = np.concatenate([line for _, line in lines])
    ends = np.cumsum([len(line) for _, line in lines]) - 1
    starts = np.delete(np.arange(len(points)), ends)
    segments = np.column_stack([starts, starts + 1]) if len(starts) else None
    return Survey(points, segments=segments, notes=[f"used {len(lines):,} items on {layers}"])

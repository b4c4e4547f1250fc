"""The runout as a series that ParaView plays."""

from collections.abc import Iterator
from pathlib import Path

from scenarios.folder import Folder
from viz.results import Results

MOST_FRAMES, MOST_VERTICES = 31, 2_000_000  # the second over all frames
FILES = [
    "paraview/runout.pvd",
    "paraview/ground.vtp",
    *(f"paraview/blocks_{n:02d}.vtp" for n in range(MOST_FRAMES)),
]


def write(folder: Folder, results: Results) -> Iterator[Path]:
    if not (run := results.runout):
        return
    import pyvista

    from viz.scene.meshes import Scene

    def save(name: str, mesh: pyvista.PolyData) -> Path:
        with folder.writing(name) as partial:
            mesh.save(partial)
        return folder.path / name

    def blocks_at(frame: int) -> pyvista.PolyData:
        triangles = scene.triangles_at(frame)
        points_m, owner = scene.vertices_m(frame) + scene.origin_m, scene.owner[triangles[:, 0]]
        blocks = pyvista.PolyData.from_regular_faces(points_m, triangles)
        blocks.cell_data["displacement_m"] = scene.values("displacement", frame)[owner].astype("f")
        blocks.cell_data["speed_m_s"] = scene.values("speed", frame)[owner].astype("f")
        blocks.cell_data["block"] = owner.astype("i")
        return blocks

    # The points stay in float64, as they are in the site's coordinates.
    scene, entries = Scene(run), []
    ground = pyvista.PolyData.from_regular_faces(
        scene.ground_m + scene.origin_m, scene.ground_triangles
    )
    ground.cell_data["ground_kind"] = scene.ground_kind
    yield save(FILES[1], ground)
    frames = scene.frames(min(MOST_FRAMES, MOST_VERTICES // len(scene.owner)))
    for frame, name in zip(frames, FILES[2:], strict=False):
        yield save(name, blocks_at(frame))
        entries += [
            f'<DataSet timestep="{scene.time_s[frame]:g}" part="{part}" file="{Path(file).name}"/>'
            for part, file in enumerate((name, FILES[1]))
        ]
    lines = ['<VTKFile type="Collection" version="0.1">', "<Collection>", *entries]
    yield folder.write(FILES[0], "\n".join([*lines, "</Collection>", "</VTKFile>", ""]))

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of real survey files, which are other people's work and not in the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("ROCKBRIDGE_DATA", default))
    if not folder.is_dir():
        pytest.skip(f"no real data at {folder}: set ROCKBRIDGE_DATA")
    return folder


@pytest.fixture
def cut_off(monkeypatch):
    """Each line of text that is painted past the edge of a picture, as the painter is told it."""
    import numpy as np
    from matplotlib.backends.backend_agg import RendererAgg

    found = []

    def paint(canvas, pen, x, y, text, font, angle, ismath=False, mtext=None):
        wide, tall, below = canvas.get_text_width_height_descent(text, font, ismath)
        along, up = np.array([0, wide, wide, 0]), np.array([0, 0, tall, tall]) - below
        turned = (along + 1j * up) * np.exp(1j * np.radians(angle))
        across, down = (x + turned.real) / canvas.width, (y - turned.imag) / canvas.height
        if abs(np.r_[across, down] - 0.5).max() > 0.501 and not pen.get_clip_rectangle():
            found.append(text)

    monkeypatch.setattr(RendererAgg, "draw_text", paint)
    return found


@pytest.fixture
def unpainted(monkeypatch):
    """Figures are made, but not laid out or painted. For tests that never look at one."""
    from matplotlib.figure import Figure

    from viz.scene.render import Renderer

    monkeypatch.setattr("viz.figures.style._whole_canvas", lambda figure: None)
    monkeypatch.setattr(Figure, "savefig", lambda _, stream, **more: stream.write(b"unpainted"))
    monkeypatch.setattr(Renderer, "pictures", lambda _, frames, kind: [b"unpainted"] * len(frames))


@pytest.fixture(scope="session")
def toppling(tmp_path_factory):
    """The safety factor of the built-in case."""
    import rockbridge

    return rockbridge.fos("toppling", out=tmp_path_factory.mktemp("toppling"), workers=1)

"""What all figures share."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.transforms import Bbox

T = TypeVar("T")
INK, GREY, BLUE, ORANGE, RED, GREEN = (
    "#222222",
    "#8a8a8a",
    "#1f6fb2",
    "#c77700",
    "#b3261e",
    "#2e7d5b",
)
LABEL_BOX = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.8}
TITLE_LETTERS = 52
LABEL_LETTERS = 28
EDGE_IN = 0.03  # left clear round the outermost text
FOOTNOTE_LINE_IN = 0.125
FONTS = (  # each letter comes from the first that has it: Chinese, Japanese and Korean need these
    *("DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC"),
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
    *("Microsoft YaHei", "SimHei", "Yu Gothic", "Malgun Gothic"),
    *("PingFang SC", "Hiragino Sans GB", "Arial Unicode MS"),
)


@contextmanager
def drawing() -> Iterator[None]:
    """Make and save figures inside this, so that a name with dollar signs is not read as maths."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {
                "text.parse_math": False,
                "font.family": installed_fonts(),
                "font.size": 9,
                "axes.titlesize": 10,
                "axes.formatter.useoffset": False,
                "axes.formatter.limits": (-5, 9),
                "legend.fontsize": 8,
                "legend.frameon": False,
                "figure.constrained_layout.use": True,
            }
        )
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        yield


def installed_fonts() -> list[str]:
    """Matplotlib logs each font that it cannot find."""
    installed = set(get_font_names())
    return [name for name in FONTS if name in installed]


def png_of(draw: Callable[[T], Figure | None], subject: T) -> bytes:
    """Empty if there is nothing to draw."""
    with drawing():
        return encoded(figure) if (figure := draw(subject)) else b""


def encoded(figure: Figure, kind: str = "png", dpi: float = 140) -> bytes:
    """The canvas grows to hold all its text, unless it is raw `rgba`, which carries no size."""
    figure.set_dpi(dpi)
    FigureCanvasAgg(figure)  # or each measuring of a text makes a renderer of its own
    with io.BytesIO() as stream:
        whole = None if kind == "rgba" else _whole_canvas(figure)
        figure.savefig(stream, format=kind, dpi=dpi, bbox_inches=whole)
        return stream.getvalue()


def _whole_canvas(figure: Figure) -> Bbox | None:
    """None if all fits. The layout is then fixed, so that what was measured is what is saved."""
    if layout := figure.get_layout_engine():
        # A map shrinks within its place to keep its aspect, which one pass does not allow for.
        for _ in range(1 + any(axes.get_aspect() != "auto" for axes in figure.axes)):
            layout.execute(figure)
        # With any engine, even "none", saving would draw the figure twice.
        with matplotlib.rc_context({"figure.constrained_layout.use": False}):
            figure.set_layout_engine(None)
    labels = [text for axes in figure.axes for text in axes.texts]  # some are out of the layout
    # `Figure.get_tightbbox` would measure each axis again for every panel.
    drawn = [one for one in (*figure.get_children(), *labels) if one is not figure.patch]
    boxes = filter(None, (one.get_tightbbox() for one in drawn if one.get_visible()))
    used = Bbox.union([box for box in boxes if np.isfinite(box.size).all() and any(box.size)])
    used = used.transformed(figure.dpi_scale_trans.inverted())
    canvas = figure.bbox_inches
    fits = canvas.padded(1e-6).count_contains(used.corners()) == 4
    return None if fits else Bbox.union([canvas, used.padded(EDGE_IN)])


def date_axis(axes: Axes, most_ticks: int) -> None:
    locator = AutoDateLocator(minticks=2, maxticks=most_ticks)
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))


def short(name: str) -> str:
    """A user's label on one line, cut to what a figure has room for."""
    line = " ".join(name.split())
    return line if len(line) <= LABEL_LETTERS else line[: LABEL_LETTERS - 1] + "…"


def titled(name: str) -> str:
    """A scenario's name for a title. A long one loses its middle: its end tells variants apart."""
    line, half = " ".join(name.split()), TITLE_LETTERS // 2
    return line if len(line) <= TITLE_LETTERS else f"{line[: half - 1]}…{line[-half:]}"


def footnote(figure: Figure, *sentences: str) -> None:
    """Caveats go inside a figure, so that they travel with it when it is copied out."""
    if text := " ".join(filter(None, sentences)):
        grows = figure.get_constrained_layout()
        lines = textwrap.wrap(text, int(16 * figure.get_figwidth()), max_lines=30 if grows else 5)
        figure.set_figheight(figure.get_figheight() + FOOTNOTE_LINE_IN * max(len(lines) - 5, 0))
        figure.supxlabel("\n".join(lines), fontsize=7.5, color="#444444", x=0.01, ha="left")

"""If it fails: one runout in three dimensions."""

from collections.abc import Iterator

from viz.figures.section import runout_section_figure
from viz.results import Results
from viz.scene.meshes import Scene
from viz.sections.parts import Heading, Part, Picture, Text


def parts(results: Results) -> Iterator[Part]:
    if results.runout:
        yield Heading("If it fails")
        yield Text(
            "At release the joints keep only their friction, less what water takes. This says "
            "where the rock would go, not whether or when."
        )
        if head_m := results.invert and results.invert.runout_head_m:
            step = "a step near the highest head that the readings imply"
            yield Text(f"The runouts are released with a head of {head_m:.2f} m, {step}.", "small")
        yield "runout in 3D"
        caption = "The blocks that the section cuts, in the pictured run."
        yield Picture(
            "section", lambda r: runout_section_figure(Scene(r.model)), caption, "runouts"
        )

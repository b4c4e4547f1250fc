"""What the answers rest on: assumptions, notes, and what it takes to repeat the work."""

from collections.abc import Iterator
from importlib.metadata import version

from viz.results import Results
from viz.sections.parts import Heading, Part, Text, pairs

ASSUMPTIONS = (
    "The mass is rigid blocks, which do not break, on the sliding surface that was given. Another "
    "surface gives other answers.",
    "The surface's cohesion and tan(friction) lie between those of rock bridge and joint, in "
    "proportion to its persistence (JPR).",
)
OF_READINGS = (
    "The intervals cover noise in the readings and the unknowns that are listed under Inversion in "
    "the settings. They do not cover a wrong geometry or mechanism."
)
WITH_MODEL_ERROR = (
    "The intervals include the noise in the readings, the unknowns, and the model's own error as "
    "learnt from the record, so they widen as the fit worsens. They do not cover a wrong geometry "
    "or mechanism, or behaviour that the record has never shown."
)
OF_DESIGN = (
    "Only this mass was assessed: rockbridge screen finds others that can fail. "
    "No readings were used. Every strength and the water are as the scenario gives them, and "
    "nothing here shows that the real slope is standing still."
)


def parts(results: Results) -> Iterator[Part]:
    yield Heading("Assumptions")
    own = OF_DESIGN
    if found := results.invert:  # one stored by release 0.1.0 has no term for the model's error
        own = WITH_MODEL_ERROR if found.fit or found.outlook or found.sampling else OF_READINGS
    yield from (Text(text, "item") for text in (results.remark, *ASSUMPTIONS, own) if text)
    notes = results.analysis.notes if results.analysis else ()
    yield from (Text(note, "item", "Note:") for note in notes)
    seed = results.seed
    runs = results.hazard.members + results.hazard.unknown if results.hazard else 1
    inputs = results.check.inputs if results.check else {}
    provenance = [
        ("Version", f"rockbridge {version('rockbridge')}"),
        ("Seed", str(seed)),
        ("Seeds of the runouts", f"{seed} to {seed + runs - 1}" * (runs > 1)),
        ("CRS", results.model.crs or "None: the site's own coordinates"),
        *((f"SHA-256 of {name}", digest) for name, digest in inputs.items()),
    ]
    yield pairs("Provenance", "Files, version and seeds", provenance)

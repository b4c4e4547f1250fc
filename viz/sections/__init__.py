"""The parts of the report, in its order. The workbook takes its tables from the same list."""

from collections.abc import Iterator

from viz.results import Results
from viz.sections import (
    assumptions,
    changes,
    design,
    failure,
    findings,
    forecast,
    inputs,
    outlook,
    readings,
    runout,
    strength,
    summary,
    what_if,
)
from viz.sections.parts import Part

OF_READINGS = changes, findings, outlook, forecast, readings, strength, what_if
OF_ANY = failure, runout, inputs, assumptions


def parts_of(results: Results) -> Iterator[Part]:
    for section in (summary, *([design] if results.design else OF_READINGS), *OF_ANY):
        yield from section.parts(results)

"""The safety factor and the JPR: by the sweep, by each method and through time."""

from collections.abc import Iterator
from datetime import date

from backanalysis.inversion.results import InvertResult, Sampling
from viz.figures.inversion import methods_figure, safety_figure, stages_figure, through_time_figure
from viz.results import Results
from viz.sections.headline.words import day_in_words
from viz.sections.labels import unknown_form, unknown_label
from viz.sections.parts import NAME, Heading, Heads, Part, Picture, Table, Text

SOURCES = {  # of the variance of the JPR
    "viscosity": "The viscosity",
    "gain": "The size of the head",
    "drainage": "The drainage time",
    "growth": "Weakening or hardening with slip",
    "rate_effect": "The shape of the creep law",
    "fast_strength": "The strength that speed can add",
    "datum": "The piezometer's datum",
}


def parts(results: Results) -> Iterator[Part]:
    # A sweep of other settings has a table of its own, in which they are named.
    swept = results.sweep.cases if results.sweep else []
    cases = [case for case in swept if set(case.values) <= {"slide.persistence"}]
    title = f"The sweep. Safety factors are at the scenario's highest head. {kept_sweep(results)}"
    yield Table(
        "Sweep",
        title.strip(),
        [
            Heads("JPR", ".3f"),
            Heads("Safety factor", ".3f"),
            Heads("Outcome"),
            Heads("Slip, mm", ",.1f"),
        ],
        [(case.persistence, case.fos, case.outcome, case.surface_slip_mm) for case in cases],
        on_page=False,
    )
    if not (found := results.invert):
        return
    yield Heading("Safety factor and JPR")
    caption = "Each point is a run of the block model with the scenario's water and viscosity."
    caption += f" Its colour is what it does on the calendar. {kept_sweep(results)}"
    yield Picture("safety", safety_figure, caption.strip())
    yield Picture(
        "methods",
        methods_figure,
        "Medians and 90% intervals; the last bar is a range of plausible values. The readings "
        "have taught only as much as the answer is narrower than the prior.",
    )
    if found.sampling:
        yield _sampling(found.sampling)
    if found.advice:
        yield Text(found.advice, lead="What to measure next.")
    yield _unknowns(found)
    shares = sorted(found.variance_shares.items(), key=lambda one: -one[1])
    yield Table(
        "Variance",
        "What leaves the JPR uncertain. The unknowns trade off, so the shares need not add up",
        [Heads("Unknown"), Heads("Share of the variance", ".0%")],
        [(SOURCES.get(key, key), max(share, 0.0)) for key, share in shares],
    )
    yield from _through_time(found)


def kept_sweep(results: Results) -> str:
    if not (end := results.sweep and results.sweep.calendar_end):
        return ""
    day = day_in_words(date.fromisoformat(end[:10]))
    return f"The sweep was kept from an earlier analysis, and ends on {day}."


def _sampling(sampling: Sampling) -> Text:
    trusted = sampling.lstm_agrees and sampling.groups_agree
    return Text(
        f"The LSTM made {sampling.draws:,} draws. Weighted by the likelihood, they count as "
        f"{sampling.effective_draws:,.0f} before they are refined. The LSTM alone "
        f"{'agrees' if sampling.lstm_agrees else 'does not agree'} with the answer, and "
        f"independent groups of draws {'agree' if sampling.groups_agree else 'do not agree'}.",
        "small" if trusted else "box",
        "Sampling.",
    )


def _unknowns(found: InvertResult) -> Table:
    named = {
        "slide.viscosity_pa_s_m": found.viscosity_pa_s_m,
        "water.drainage_days": found.drainage_days,
    }
    rows = [
        (unknown_label(key), value, unknown_form(key, ".3g"))
        for key, value in (named | found.unknowns).items()
    ]
    rows += [
        ("Head, as a multiple of the scenario's", found.head_factor, ".3g"),
        ("Highest head, m", found.highest_head_m, ".2f"),
    ]
    rows = [row for row in rows if row[1]]
    return Table(
        "Unknowns",
        "The other unknowns, with 90% intervals",
        [NAME, Heads("Inferred", "g", True)],
        [row[:2] for row in rows],
        [row[2] for row in rows],
    )


def _through_time(found: InvertResult) -> Iterator[Part]:
    if not (daily := "through_time/day" in found.arrays) and not found.stages:
        return
    yield Heading("JPR through time")
    if daily:
        caption = "Medians and 90% intervals. The safety factor is in each day's own water."
        yield Picture("through-time", through_time_figure, caption)
    else:
        caption = "These safety factors are at mean heads, unlike that of the findings."
        yield Picture("stages", stages_figure, caption)
    strength = Heads("Cohesion, kPa", ".0f", True), Heads("Friction, degrees", ".1f", True)
    fos = "Mean safety factor" if daily else "Safety factor at the stage's mean head"
    yield Table(
        "Stages",
        "Stage by stage, with 90% intervals",
        [Heads("From"), Heads("To"), Heads("JPR", ".3f", True), *strength, Heads(fos, ".3f", True)],
        [
            (s.start, s.end, s.persistence, s.cohesion_kpa, s.friction_deg, s.fos)
            for s in found.stages
        ],
    )

"""The stages that go from a scenario to what the slope does."""

import math
from typing import Unpack

from rockbridge.session import Options, Result, Source, scenario_of, session, tables_of
from scenarios.load import parse_scenario


def check(scenario: Source, **options: Unpack[Options]) -> Result:
    """Is my input understood, what do the blocks look like, and how long will it take?"""
    tables, source = tables_of(scenario, options)
    files = ["check.json", "check.h5", "check.png"]
    with session(parse_scenario(tables, source), options, files) as work:
        from scenarios.runs.echo import echo_monitoring
        from scenarios.runs.estimate import estimate_seconds
        from scenarios.sweeps.plan import plan_sweep
        from viz.check import write_check_picture

        if work.scenario.sweep.vary:
            plan_sweep(tables, work.scenario, work.timeline)  # refuses now what `sweep` would
        summary = work.model.summary | echo_monitoring(work.scenario)
        seconds = estimate_seconds(work.scenario, work.timeline, work.workshop.workers)
        result = work.finish("check", summary | {"estimated_s": seconds}, work.model)
        return result | {"picture": str(write_check_picture(work.folder))}


def fos(scenario: Source, **options: Unpack[Options]) -> Result:
    """What is the factor of safety?"""
    with session(scenario_of(scenario, options), options, ["fos.json", "fos.h5"]) as work:
        from scenarios.runs.jobs import Job

        run = work.workshop.one(Job("fos", work.scenario, work.timeline), "Safety factor")
        return work.finish("fos", run.summary, run)


def simulate(scenario: Source, **options: Unpack[Options]) -> Result:
    """How does each station move, date by date, under this rain and blasting?"""
    files = ["simulate.json", "simulate.h5", "history.csv", "history_vectors.csv"]
    with session(scenario_of(scenario, options), options, files, dated=True) as work:
        from scenarios.runs.jobs import Job
        from scenarios.runs.tables import history_tables

        run = work.workshop.one(
            Job("creep", work.scenario, work.timeline), "Days", work.timeline.days
        )
        along, vectors = history_tables(work.scenario, work.timeline, run)
        work.folder.write("history_vectors.csv", vectors)
        return work.finish(
            "simulate", run.summary | {"history": str(work.folder.write("history.csv", along))}, run
        )


def shake(scenario: Source, **options: Unpack[Options]) -> Result:
    """How does each station move, in real seconds, under the first blast or from a push?"""
    with session(
        scenario_of(scenario, options), options, ["shake.json", "shake.h5", "shake.csv"]
    ) as work:
        from scenarios.runs.jobs import Job
        from scenarios.runs.tables import shake_table

        run = work.workshop.one(Job("shake", work.scenario, work.timeline), "Shaking")
        table = work.folder.write("shake.csv", shake_table(work.scenario, run))
        return work.finish("shake", run.summary | {"history": str(table)}, run)


def runout(scenario: Source, **options: Unpack[Options]) -> Result:
    """If it fails, where does the rock go?"""
    from viz import exports

    files = ["runout.json", "runout.h5", *exports.FILES]
    with session(scenario_of(scenario, options), options, files, lean=True) as work:
        from scenarios.runs.jobs import Job

        job, seconds = (
            Job("runout", work.scenario, work.timeline),
            math.ceil(work.scenario.runout.max_duration_s),
        )
        run = work.workshop.one(job, "Seconds", seconds)
        result = work.finish("runout", run.summary, run)
        del run  # the exports read it back
        exports.write_exports(work.folder)
        return result

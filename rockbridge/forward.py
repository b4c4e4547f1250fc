"""The commands that go from a scenario to what the slope does."""

import math
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Unpack

from rockbridge.command import BatchOptions, Options, ScenarioSource, command

if TYPE_CHECKING:
    from rockbridge.session import Session
    from scenarios.results import Result

__all__ = ["check", "fos", "runout", "shake", "simulate", "sweep"]


def _session(scenario: ScenarioSource, options: Options) -> AbstractContextManager["Session"]:
    from rockbridge.session import session

    return session(scenario, options)


@command
def check(scenario: ScenarioSource, **options: Unpack[Options]) -> "Result":
    """Is my input understood, and how long will it take?"""
    from scenarios.analyses.check import model_arrays, with_readings
    from scenarios.analyses.estimate import estimate_seconds
    from scenarios.execution.local import usable_cores
    from scenarios.sweeps.plan import plan_sweep
    from viz.check import write_check_picture

    with _session(scenario, options) as work:
        model, site, table = work.model, work.site, work.scenario.monitoring
        slope = work.executor.runner.slope(site.geometry)
        if site.controls.sweep.vary:
            plan_sweep(work.tables, work.path, site, work.memo)  # refuses now what `sweep` would
        seconds = estimate_seconds(site, slope, work.executor.workers or usable_cores())
        model = model.but(monitoring=None, estimated_s=seconds, arrays=model_arrays(site, slope))
        if path := table.file:
            from scenarios.readers.monitoring import read_monitoring

            model = with_readings(model, work.memo(read_monitoring, path, table), path.name, slope)
        with work.writing("check", files=["check.png"]):
            return work.finish("check", model).but(picture=str(write_check_picture(work.folder)))


@command
def fos(scenario: ScenarioSource, **options: Unpack[Options]) -> "Result":
    """What is the factor of safety?"""
    from scenarios.sweeps.resolution import converged_fos

    with _session(scenario, options) as work, work.answering("fos", files=["fos.png"]):
        result = converged_fos(work.site, work.executor).but(stations=work.model.stations)
        result = work.finish("fos", result)
        if result.blocks == 1:  # its mechanism says it all, and drawing takes longer than its run
            work.folder.discard("fos.png")
            return result
        from viz.safety import write_fos_picture

        return result.but(picture=str(write_fos_picture(work.folder)))


@command
def simulate(scenario: ScenarioSource, **options: Unpack[Options]) -> "Result":
    """How does each station move, date by date?"""
    from scenarios.analyses.creep import CreepCase
    from viz.history import history_tables

    files = "history.csv", "history_vectors.csv"
    with _session(scenario, options) as work, work.answering("simulate", files=files):
        run = work.executor.one(CreepCase.of(work.site), "Days", work.site.timeline.days)
        along, _ = map(work.folder.write, files, history_tables(run, work.site.timeline))
        return work.finish("simulate", run.but(history=str(along)))


@command
def shake(scenario: ScenarioSource, **options: Unpack[Options]) -> "Result":
    """How does each station move, in real seconds, under the first blast or from a push?"""
    from scenarios.analyses.shake import ShakeCase
    from viz.history import shake_table

    with _session(scenario, options) as work, work.answering("shake", files=["shake.csv"]):
        run = work.executor.one(ShakeCase.of(work.site), "Shaking")
        table = work.folder.write("shake.csv", shake_table(run))
        return work.finish("shake", run.but(history=str(table)))


@command
def runout(scenario: ScenarioSource, **options: Unpack[Options]) -> "Result":
    """If it fails, where does the rock go?"""
    from scenarios.analyses.runout import RunoutCase
    from scenarios.build.memory import hand_back
    from scenarios.results import caveats
    from viz import exports, report
    from viz.results import Results

    with _session(scenario, options) as work, work.answering("runout", files=exports.FILES):
        case, said = RunoutCase.of(work.site), work.site.ground_notes
        run = work.executor.one(case, "Seconds", math.ceil(case.duration_s))
        run = run.noting(caveats("warning", report.EARLIER) * work.outdate_report())
        run = run.noting(said)
        work.executor.runner.slope.cache_clear()  # the exports need its memory
        run = work.finish("runout", run.but(stations=work.model.stations)).but(arrays={})
        hand_back(run.blocks)
        exports.write_exports(work.folder, Results(work.folder.path))  # it reads them back
        return run


@command
def sweep(
    scenario: ScenarioSource, *others: ScenarioSource, **options: Unpack[BatchOptions]
) -> "Result":
    """What happens at every persistence, or over any other settings?"""
    from rockbridge.session import Session
    from rockbridge.sweeping import sweep_together

    return sweep_together([Session(source, options) for source in (scenario, *others)])

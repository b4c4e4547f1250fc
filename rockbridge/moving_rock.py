"""The commands that say where rock could go, with no readings."""

from typing import TYPE_CHECKING, Unpack

from rockbridge.command import BatchOptions, Options, ScenarioSource, command

if TYPE_CHECKING:
    from scenarios.results import Result

__all__ = ["hazard", "rockfall"]


@command
def hazard(scenario: ScenarioSource, **options: Unpack[BatchOptions]) -> "Result":
    """If it fails, what ground could the rock reach, over all that is not known?"""
    from rockbridge.session import session
    from scenarios.analyses.check import check_runout
    from scenarios.results import caveats
    from scenarios.sweeps.ensemble import run_hazard
    from viz import exports, report
    from viz.hazard import HAZARD_PICTURE, write_hazard_picture
    from viz.results import Results

    files = [HAZARD_PICTURE, *exports.FILES]
    with session(scenario, options) as work, work.answering("runout", "hazard", files=files):
        check_runout(work.site, work.executor.runner.slope(work.site.runout_geometry))
        work.executor.said += caveats("warning", report.EARLIER) * work.outdate_report()
        found, first = run_hazard(work.site, work.executor)
        work.finish("runout", first.but(stations=work.model.stations), told=True)
        found = work.finish("hazard", found).but(arrays={})
        exports.write_exports(work.folder, results := Results(work.folder.path, "hazard"))
        return found.but(picture=str(write_hazard_picture(work.folder, results) or ""))


@command
def rockfall(scenario: ScenarioSource, **options: Unpack[Options]) -> "Result":
    """Where do single rocks go, how hard and how high?"""
    from rockbridge.session import session
    from scenarios.execution.local import usable_cores
    from scenarios.rockfall.study import resolve_release, run_rockfall
    from viz.rockfall import FILES, write_rockfall

    with session(scenario, options) as work:
        release = resolve_release(work.scenario, work.memo)
        threads = options.get("workers") or options.get("threads") or usable_cores()
        with work.folder:
            work.folder.claim(["rockfall.json", "rockfall.h5", *FILES])
            found = work.finish(
                "rockfall", run_rockfall(work.scenario, release, threads, work.memo)
            )
            picture = write_rockfall(work.folder, found, work.scenario, release.places)
            return found.but(picture=str(picture))

"""The commands that go from readings to what they imply."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from rockbridge.command import OutlookOptions, ReadingOptions, ScenarioSource, command

if TYPE_CHECKING:
    from scenarios.results import Result

__all__ = ["analyse", "invert", "rank"]
FileName = str | Path | None


@command
def analyse(
    scenario: ScenarioSource, monitoring: FileName = None, **options: Unpack[OutlookOptions]
) -> "Result":
    """The main job: every stage in turn, ending in report.html. With no readings, a design."""
    from rockbridge.design_job import design_report
    from rockbridge.main_job import MainJob
    from rockbridge.session import session

    with session(scenario, options) as work:
        if monitoring or work.scenario.monitoring.file or options.get("as_of"):
            return MainJob(work, monitoring, options).analyse()
        return design_report(work)


@command
def invert(
    scenario: ScenarioSource, monitoring: FileName = None, **options: Unpack[OutlookOptions]
) -> "Result":
    """Which persistence, strength, safety factor and runout do my readings imply?"""
    from rockbridge.main_job import monitored

    with monitored(scenario, monitoring, options) as job:
        return job.invert()


@command
def rank(
    scenario: ScenarioSource, monitoring: FileName = None, **options: Unpack[ReadingOptions]
) -> "Result":
    """Which sliding surface explains my readings, and which runs farthest?"""
    from rockbridge.main_job import monitored

    with monitored(scenario, monitoring, {**options}) as job:
        return job.rank()

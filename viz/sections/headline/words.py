"""What the headlines of both kinds of report share."""

from collections.abc import Iterator
from datetime import date
from typing import Literal, NamedTuple

from scenarios.results.hazard import HazardResult
from scenarios.results.runs import RunoutResult
from viz.results import Results, grid_of

Level = Literal["danger", "caution", "quiet", "met"]  # classes of report.css
STATES: dict[Level, str] = {
    "danger": "Danger",
    "caution": "Caution",
    "quiet": "No slip seen",
    "met": "Targets met",
}
REACH_FORM = ",.0f"
MOST_NAMED = 4  # assets


class Sentence(NamedTuple):
    level: Level
    lead: str
    text: str


def state_on(day: date | None, level: Level, text: str) -> Sentence:
    when = day_in_words(day) if day else "the last reading"
    return Sentence(level, STATES[level], f"As of {when}, {text}.")


def to_do(level: Level, *steps: str) -> Sentence:
    text = ", and ".join(steps)
    return Sentence(level, "What to do", f"{text[0].upper()}{text[1:]}.")


def under_alarm(results: Results, day: date | None, more: str = "") -> tuple[Sentence, Sentence]:
    return (
        state_on(day, "danger", f"an alarm stands, and the slope may be about to fail{more}"),
        to_do("danger", f"{keep_clear(results)} now", "have an engineer check the alarm at once"),
    )


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def in_days(count: int) -> str:
    return f"{count} day{'s' * (count != 1)}"


def keep_clear(results: Results) -> str:
    marked = grid_of(results.runout) and not results.reach_is_lower_bound
    ground = "well clear of the ground marked on the map" if marked else "all the ground below it"
    return f"keep people and traffic off the slope and {ground}"


def reach(results: Results) -> str:
    run, reach_m = results.hazard or results.runout, results.reach_m
    if not run or reach_m is None:
        return "No runout was simulated, so the ground that rock could reach is unknown."
    text = f"{reach_m:{REACH_FORM}} m from the toe"
    if results.reach_is_lower_bound:
        text += " or farther, as the runs could not follow all of it"
    elif grid_of(results.runout):
        text += ", over the ground marked on the map"
    hits = list(_hits(run))
    if len(hits) > MOST_NAMED:
        hits[MOST_NAMED - 1 :] = [f"{len(hits) - MOST_NAMED + 1} more assets"]
    if hits:
        text += f"; it reaches {' and '.join(filter(None, [', '.join(hits[:-1]), hits[-1]]))}"
    elif run.assets:
        text += "; no run reaches an asset, which does not prove them safe"
    return f"If it fails, rock could travel {text}."


def _hits(run: HazardResult | RunoutResult) -> Iterator[str]:
    if isinstance(run, RunoutResult):
        yield from (asset.name for asset in run.assets if asset.arrival_s is not None)
        return
    for asset in run.assets:
        if asset.worst.arrival_s is not None:
            count = round((asset.probability or 0) * run.members)
            yield asset.name + f" in {count} of the {run.members} runs" * (not run.unknown)

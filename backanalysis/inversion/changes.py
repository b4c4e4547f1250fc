"""The answers that a results folder has given, week after week, and what the latest changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from pydantic import TypeAdapter

from backanalysis.inversion.results import ANSWERS, EarlierAnswer, InvertResult, chance_in_words
from scenarios.folder import Folder

ANSWERS_FILE = "answers.json"
_LIST = TypeAdapter(list[EarlierAnswer])


@dataclass(frozen=True)
class AnswerLog:
    """One answer for each last reading. A replay of a past date never sees the later ones."""

    folder: Folder
    answers: list[EarlierAnswer]

    @classmethod
    def of(cls, folder: Folder) -> Self:
        path = folder.path / ANSWERS_FILE
        return cls(folder, _LIST.validate_json(path.read_bytes()) if path.is_file() else [])

    def head_before(self, last_read: datetime) -> float | None:
        """That of the latest runouts up to then."""
        heads_m = [one.runout_head_m for one in self.answers if one.last_read <= last_read]
        return next(filter(None, reversed(heads_m)), None)

    def added_to(self, result: InvertResult, last_read: datetime) -> InvertResult:
        """Store this answer, and give it the earlier ones."""
        assert result.outlook
        now = EarlierAnswer(
            **{key: getattr(result, key) for key in ("verdict", "persistence", "fos", "fos_now")},
            last_read=last_read,
            probability_of_collapse=result.outlook.probability_of_collapse,
            outlook_days=result.outlook.days,
            alarm=bool(result.alarms),
            runout_head_m=result.runout_head_m,
        )
        earlier = [one for one in self.answers if one.last_read < last_read]
        later = [one for one in self.answers if one.last_read > last_read]
        self.folder.write(ANSWERS_FILE, _LIST.dump_json([*earlier, now, *later], indent=1))
        changes = list(_changes(earlier[-1], now)) if earlier else []
        return result.but(earlier=earlier, changes=changes)


def _changes(then: EarlierAnswer, now: EarlierAnswer) -> Iterator[str]:
    since = f"Since the reading of {then.last_read:%Y-%m-%d}"
    if then.verdict == now.verdict:
        yield f"{since}, the verdict is unchanged."
    else:
        was, becomes = (f"'{one.verdict.replace('_', ' ')}'" for one in (then, now))
        yield f"{since}, the verdict has CHANGED from {was} to {becomes}."
    if then.alarm != now.alarm:
        yield "An alarm is NEW." if now.alarm else "The alarm that stood then has ended."
    for key in ("persistence", "fos", "fos_now"):
        if (old := getattr(then, key)) and (new := getattr(now, key)):
            label, _, form = ANSWERS[key]
            place = "within" if old.low <= new.median <= old.high else "OUTSIDE"
            moved = f"from {old.median:{form}} to {new.median:{form}}"
            judged = f", which is {place} the earlier interval" * (
                key != "fos_now"
            )  # the weather's
            yield f"{label}: {moved}{judged}."
    before, after = (chance_in_words(one.probability_of_collapse) for one in (then, now))
    if (before, then.outlook_days) != (after, now.outlook_days):
        was = before + f" in {then.outlook_days} days" * (then.outlook_days != now.outlook_days)
        yield f"Probability of collapse in {now.outlook_days} days: from {was} to {after}."

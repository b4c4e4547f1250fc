"""Running cases in one process."""

from functools import lru_cache, partial

from scenarios.analyses.case import Case, Means
from scenarios.build.slide import dig_slide
from scenarios.build.slope import build_slope
from scenarios.errors import InputError
from scenarios.execution.cache import RunCache
from scenarios.results import Failure
from scenarios.store import R


class Runner:
    def __init__(self) -> None:
        # A sweep's runs share one slope, and a runout has another.
        self.slope = lru_cache(maxsize=2)(partial(build_slope, dug=lru_cache(maxsize=1)(dig_slide)))

    def attempt(self, case: Case[R], threads: int, cache: RunCache | None = None) -> R | Failure:
        """For one of many: whatever goes wrong becomes its failure."""
        try:
            means = Means(threads, checkpoints=cache.checkpoints(case.name) if cache else None)
            return case.run(self.slope(case.geometry), means)
        except Exception as error:
            if isinstance(error.__cause__, KeyboardInterrupt):  # as compiled code passes it on
                raise KeyboardInterrupt from None
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            return Failure(failure=f"{kind}{error}")

"""What a sweep varies, and what it runs."""

import math
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from scenarios.schema.values import Number, Positive, Share
from scenarios.section import Section

MAX_SWEEP_VALUES, MAX_CASES = 2000, 10_000
Stage = Literal["fos", "simulate", "runout"]
_FORMS = {  # the keys that each way of giving values needs, and those that it may have
    "a list": ({"values"}, set[str]()),
    "a grid": ({"from", "to", "step"}, set[str]()),
    "uniform": ({"min", "max"}, set[str]()),
    "triangular": ({"min", "mode", "max"}, set[str]()),
    "normal": ({"mean", "sd"}, {"min", "max"}),
    "lognormal": ({"mean", "sd"}, {"min", "max"}),
}


def _spaced(start: float, to: float, step: float) -> list[float]:
    if start > to:
        raise ValueError("`from` is above `to`: swap them")
    if (to - start) / step > MAX_SWEEP_VALUES:
        raise ValueError(f"that is over {MAX_SWEEP_VALUES} values: take a longer step")
    # The far end is often the worst case, so it is run even if the steps do not land on it.
    count = math.ceil((to - start) / step - 1e-9)
    return [*(round(start + i * step, 10) for i in range(count)), float(to)]


class Steps(Section):
    """Values a step apart, both ends included: the last step may be shorter."""

    start: Share = Field(default=0.6, alias="from")
    """The first."""
    to: Share = 1.0
    """The last."""
    step: Positive = 0.01
    """Between two."""

    @model_validator(mode="after")
    def _countable(self) -> Self:
        self.values()
        return self

    def values(self) -> list[float]:
        return _spaced(self.start, self.to, self.step)


class Vary(Section):
    """One setting to vary: by `values`, by `from`, `to` and `step`, or by a `distribution`."""

    key: str = Field(min_length=1)
    """Dotted, as `--set` takes it: `joints.friction_deg`, `joint_set.J3.dip_deg`."""
    values: tuple[Any, ...] | None = Field(default=None, min_length=1, max_length=MAX_SWEEP_VALUES)
    """Whatever that key takes: numbers, dates, file names or tables."""
    start: Number | None = Field(default=None, alias="from")
    """The first value of a grid."""
    to: Number | None = None
    """Its last, even if the steps do not land on it."""
    step: Positive | None = None
    """Between two."""
    distribution: Literal["uniform", "triangular", "normal", "lognormal"] | None = None
    """Sampled by a Latin hypercube, independently of the other keys."""
    mean: Number | None = None
    """Of the value itself, never of its logarithm, and before `min` and `max` cut it off."""
    sd: Positive | None = None
    """The standard deviation, likewise."""
    min: Number | None = None
    """No sample is lower. Uniform and triangular distributions need it."""
    max: Number | None = None
    """No sample is higher. They need this too."""
    mode: Number | None = None
    """The peak of a triangular distribution."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        given = set(self.model_dump(by_alias=True, exclude_none=True)) - {"key", "distribution"}
        if not (self.distribution or given & {"values", "from", "to", "step"}):
            raise ValueError("give `values`, or `from`, `to` and `step`, or a `distribution`")
        form = self.distribution or ("a list" if self.values else "a grid")
        needed, optional = _FORMS[form]
        if missing := needed - given:
            raise ValueError(f"{form} needs {_listed(missing)}: add what is missing")
        if extra := given - needed - optional:
            raise ValueError(f"{form} takes no {_listed(extra)}: remove it")
        limits = [value for value in (self.min, self.mode, self.max) if value is not None]
        if limits != sorted(limits) or (self.min is not None and self.min == self.max):
            raise ValueError("`min` must be below `max`, with any `mode` between them")
        if form == "lognormal" and (self.mean or 0) <= 0:
            raise ValueError("a lognormal `mean` must be above 0: it is that of the value itself")
        levels = self.levels()
        if twice := [value for n, value in enumerate(self.values or ()) if value in levels[:n]]:
            raise ValueError(f"{twice[0]} is in `values` twice: remove one")
        return self

    def levels(self) -> list[Any]:
        """Of a list or a grid. Whole numbers are integers, which keys such as `seed` need."""
        if self.start is None or self.to is None or self.step is None:
            return list(self.values or ())
        grid = _spaced(self.start, self.to, self.step)
        return list(map(int, grid)) if all(value.is_integer() for value in grid) else list(grid)


def _listed(keys: set[str]) -> str:
    return ", ".join(f"`{key}`" for key in sorted(keys))


class Sweep(Section):
    """What `sweep` varies. Lists, grids and samples multiply, up to 10,000 cases."""

    persistence: Steps = Steps()
    """Of the sliding surface. Default: 0.60 to 1.00 by 0.01, or beside `vary` no sweep of it."""
    vary: tuple[Vary, ...] = Field(default=(), max_length=12)
    """Any other settings. A back-analysis sweeps `persistence` alone."""
    samples: int = Field(default=100, ge=2, le=MAX_CASES, strict=True)
    """Drawn from the distributions, and used at every combination of the lists and grids."""
    run: tuple[Stage, ...] | None = Field(default=None, min_length=1)
    """What each case runs. Default: `fos`, and `simulate` if there is a calendar."""

    @model_validator(mode="after")
    def _countable(self) -> Self:
        keys = [*self.grids(), *(vary.key for vary in self.sampled())]
        if len(set(keys)) < len(self.vary) + self._sweeps_persistence():
            keys = [vary.key for vary in self.vary] + ["slide.persistence"]
            twice = max(keys, key=keys.count)
            raise ValueError(f"{twice} is varied twice, in `vary` or as `persistence`: keep one")
        if "samples" in self.model_fields_set and not self.sampled():
            raise ValueError("`samples` needs a [[sweep.vary]] with a `distribution`: add one")
        if (count := self.count()) > MAX_CASES:
            raise ValueError(
                f"that is {count:,} cases, over the limit of {MAX_CASES:,}: take fewer values or "
                "samples"
            )
        return self

    def grids(self) -> dict[str, list[Any]]:
        """The values of each key that is not sampled."""
        own = {"slide.persistence": self.persistence.values()} if self._sweeps_persistence() else {}
        return own | {vary.key: vary.levels() for vary in self.vary if not vary.distribution}

    def sampled(self) -> list[Vary]:
        return [vary for vary in self.vary if vary.distribution]

    def count(self) -> int:
        return math.prod(map(len, self.grids().values())) * (self.samples if self.sampled() else 1)

    def _sweeps_persistence(self) -> bool:
        return not self.vary or "persistence" in self.model_fields_set

"""The base of every table in a scenario file."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Unknown keys and non-finite numbers are errors; a field's docstring is its manual entry."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

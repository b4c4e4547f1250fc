"""Kinds of value that many tables share."""

from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, Strict

T = TypeVar("T")


def _ordered(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError("put the smaller value first")
    return span


def _twice(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


Number = Annotated[float, Strict()]  # strict, so that `true` and "1,5" are not taken for numbers
Positive = Annotated[Number, Field(gt=0)]
NotNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
Dip = Annotated[Number, Field(ge=0, le=90)]
Azimuth = Annotated[Number, Field(ge=0, le=360)]
FrictionAngle = Annotated[Number, Field(ge=0, lt=90)]
Density = Annotated[Number, Field(ge=500, le=10_000)]
Stiffness = Annotated[Number, Field(ge=1e-4, le=1e4)]
Coordinate = Annotated[Number, Field(ge=-1e8, le=1e8)]
Plan = tuple[Coordinate, Coordinate]
Point = tuple[Coordinate, Coordinate, Coordinate]
Vector = tuple[Number, Number, Number]
Span = Annotated[tuple[T, T], BeforeValidator(_twice), AfterValidator(_ordered)]
"""One value, or a least and a greatest."""

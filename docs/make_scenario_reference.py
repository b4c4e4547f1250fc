"""Write docs/scenario.md from the docstrings of the schema. Run it after changing them."""

import ast
import inspect
import json
import typing
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from scenarios.load import tables_in
from scenarios.schema.rock import Joints, JointValues
from scenarios.schema.scenario import Scenario

PAGE = Path(__file__).with_name("scenario.md")
INTRODUCTION = """\
# Scenario reference

<!-- Written by docs/make_scenario_reference.py from the schema. Edit the schema's docstrings. -->

A scenario is a TOML file. `rockbridge init DIR` writes one to edit, and [Input files](files.md)
describes the files that it names. A key names its unit, and an unknown key is an error. Only
`[rock]` is always needed, and `[joints]` for all but `rockfall`; a *required* key is needed if its
table is there. A table in double brackets may be repeated. `--set slide.persistence=0.9` changes a
key for one run, and `--set joint_set.J1.dip_deg=80` picks a repeated table by its name or its
place.
"""
_BOUNDS = {"ge": "\u2265", "gt": ">", "le": "\u2264", "lt": "<"}


def _limits(field: FieldInfo) -> str:
    def rules(item: Any) -> Iterator[str]:
        for name, sign in _BOUNDS.items():
            if (bound := getattr(item, name, None)) is not None and abs(bound) != 1e8:
                yield f"{sign} {bound:g}"
        if (most := getattr(item, "max_length", None)) is not None:
            yield f"up to {most:,} items"
        if typing.get_origin(item) is typing.Literal:
            yield from (f"`{json.dumps(choice)}`" for choice in typing.get_args(item))
        for inner in (*getattr(item, "metadata", ()), *typing.get_args(item)):
            yield from rules(inner)

    return ", ".join(dict.fromkeys([*rules(field), *rules(field.annotation)]))


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "*required*"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, BaseModel) or value in (None, (), {}, ""):
        return ""
    return f"`{value:g}`" if isinstance(value, float) else f"`{json.dumps(value)}`"


def _meanings(table: type[BaseModel]) -> dict[str, str]:
    """The docstring under each key. Pydantic could read them, but would at every start."""
    found = {}
    for kind in reversed(table.__mro__[: table.__mro__.index(BaseModel)]):
        for key, text in pairwise(ast.parse(inspect.getsource(kind)).body[0].body):
            if isinstance(key, ast.AnnAssign) and isinstance(text, ast.Expr):
                name = key.target.id
                found[table.model_fields[name].alias or name] = " ".join(text.value.value.split())
    return found


def _sections(table: type[BaseModel], key: str, title: str, seen: dict[type, str]) -> Iterator[str]:
    yield f"\n## {title}\n\n{inspect.getdoc(table)}\n"
    if table in seen:
        yield f"Its keys are those of {seen[table]}."
        return
    seen[table] = title
    # A table's own keys come before those that it shares with others.
    ordered = sorted(
        table.model_fields.items(), key=lambda one: one[0] not in table.__annotations__
    )
    fields = {f.alias or name: f for name, f in ordered if not f.exclude}
    if inherited := issubclass(table, JointValues) and table is not Joints:
        fields = {name: f for name, f in fields.items() if name not in JointValues.model_fields}
    yield "| Key | Default | Range | Meaning |\n|---|---|---|---|"
    meanings = _meanings(table)
    for name, field in fields.items():
        if (meaning := meanings.get(name, "")) or not any(tables_in(field.annotation)):
            yield f"| `{name}` | {_default(field)} | {_limits(field)} | {meaning} |"
    if inherited:
        yield "\nIt also takes every key of `[joints]`. One that is left out has its value there."
    for name, field in fields.items():
        inner_key = f"{key}.{name}".lstrip(".")
        kinds = list(dict.fromkeys(tables_in(field.annotation)))
        origin = typing.get_origin(field.annotation)
        shown = f"{inner_key}.NAME" if origin is dict else inner_key
        heading = f"`[[{shown}]]`" if origin is tuple else f"`[{shown}]`"
        for kind in kinds:
            form = f", with `{next(iter(kind.__annotations__))}`" if len(kinds) > 1 else ""
            yield from _sections(kind, inner_key, heading + form, seen)


def reference() -> str:
    return "\n".join([INTRODUCTION.rstrip(), *_sections(Scenario, "", "Top level", {})]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")

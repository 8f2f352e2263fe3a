"""What a valve asks of the settings form."""

import ast
from contextlib import suppress
from typing import NamedTuple

from ..base import Extension, cached
from .models import ModelField
from .valves import valve_fields


class Input(NamedTuple):
    """The `input` dict of a field."""

    type: str  # empty if the dict has none
    options: ast.expr | None


class Unreadable(Exception):
    """The field's settings are computed when the file runs."""


def input_of(ext: Extension, field: ModelField) -> Input | None:
    """None if the field asks for nothing."""
    written = _written_input(ext, field)
    settings = _entries(ext, written) if written else {}
    if not settings:
        return None
    kind = ext.values.of(settings["type"]).text if "type" in settings else ""
    if kind is None:
        raise Unreadable
    return Input(kind, settings.get("options"))


@cached
def option_methods(ext: Extension) -> set[str]:
    """The names under which the server fetches the options of a drop-down from the valves' class."""
    found = set()
    for _, field in valve_fields(ext):
        with suppress(Unreadable):
            asked = input_of(ext, field)
            if asked and (name := ext.values.of(asked.options).text):
                found.add(name)
    return found


def has_choices(ext: Extension, field: ModelField) -> bool:
    """Whether the field adds an `enum` to its schema. The form then shows a drop-down, whatever the input."""
    extra = field.option("json_schema_extra")
    return bool(field.option("enum")) or (extra is not None and "enum" in _entries(ext, extra))


def _written_input(ext: Extension, field: ModelField) -> ast.expr | None:
    # Pydantic files a keyword that it does not know under `json_schema_extra`.
    if direct := field.option("input"):
        return direct
    extra = field.option("json_schema_extra")
    return _entries(ext, extra).get("input") if extra else None


def _entries(ext: Extension, node: ast.expr) -> dict[str, ast.expr]:
    entries = ext.containers.written_dict(node)
    if entries is None:
        raise Unreadable
    return entries

"""What the arguments of `Field(...)` add to a schema."""

import ast

from ..extension.base import Extension
from ..extension.toolkit.annotations import Type
from ..python.scopes import last_name
from ..server.schemas import Schema
from .json_values import json_value
from .verdicts import Unknown

ALIASES = ("alias", "validation_alias")

_NOT_IN_SCHEMA = ("default", "default_factory", "repr", "frozen", "strict", "exclude", "validate_default")
_STRUCTURE = {"properties", "items", "anyOf", "$ref"}
_BOUNDS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
}
_CONSTRAINTS = {
    "int": _BOUNDS,
    "float": _BOUNDS,
    "str": {"min_length": "minLength", "max_length": "maxLength", "pattern": "pattern"},
    "list": {
        "min_length": "minItems",
        "max_length": "maxItems",
        "min_items": "minItems",
        "max_items": "maxItems",
    },
    "dict": {"min_length": "minProperties", "max_length": "maxProperties"},
}


def title_of(name: str) -> str:
    return name.title().replace("_", " ").strip()


def apply_option(ext: Extension, schema: Schema, name: str, kind: Type, given: ast.keyword) -> str:
    """Add one argument to a field's schema. Returns the field's key, which an alias changes."""
    option, node = given.arg, given.value
    if option in _NOT_IN_SCHEMA:
        return name
    if option == "validation_alias" and isinstance(node, ast.Call) and last_name(node) == "AliasChoices":
        node = node.args[0] if node.args else node
    value = json_value(ext, node)
    if value is None:
        return name
    if option in ALIASES and isinstance(value, str) and not value.startswith("__"):
        if schema.get("title") == title_of(name):
            schema["title"] = title_of(value)
        return value
    constraints = _CONSTRAINTS.get(str(kind.choices[0].head), {}) if len(kind.choices) == 1 else {}
    if option in ("description", "title", "examples"):
        schema[option] = value
    elif option == "json_schema_extra" and isinstance(value, dict) and _STRUCTURE.isdisjoint(value):
        schema.update(value)
    elif option in constraints:
        constrained = schema["anyOf"][0] if kind.is_optional else schema
        constrained[constraints[option]] = value
    else:
        raise Unknown(f"Field({option}=...) is not modelled for this type")
    return name

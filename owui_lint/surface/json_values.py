"""The constants that end up in a schema: defaults, `Literal` values and the members of enums."""

import ast
from typing import Any

from ..extension.base import Extension
from ..extension.constants import NotConstant, constant_of
from ..extension.toolkit.annotations import is_enum
from ..python.scopes import Class, last_name
from ..python.source import start_of
from ..server.schemas import Schema
from .verdicts import Unknown

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_LARGEST_NUMBER = 1e300
_ENUM_HOOKS = ("__new__", "__init__", "_generate_next_value_")


def json_value(ext: Extension, node: ast.expr) -> Any:
    member = node.value if isinstance(node, ast.Attribute) and node.attr == "value" else node
    if isinstance(member, ast.Attribute):
        cls = ext.names.definition(member.value)
        members = enum_members(ext, cls) if isinstance(cls, Class) and is_enum(ext, cls) else {}
        if member.attr in members:
            return members[member.attr]
    try:
        return _as_json(constant_of(ext, node))
    except NotConstant:
        raise Unknown(f"the value on line {node.lineno} is computed when the file runs") from None


def _as_json(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, dict) and "$ref" not in value:
        return {key: _as_json(item) for key, item in value.items()}
    is_in_range = not isinstance(value, int | float) or abs(value) < _LARGEST_NUMBER
    if type(value) not in _JSON_TYPES or not is_in_range:
        raise NotConstant
    return value


def literal_schema(ext: Extension, nodes: tuple[ast.expr, ...]) -> Schema:
    written = [_scalar(value) for node in nodes for value in _literal_values(ext, node)]
    # With the type in the key, 1 and True stay two values.
    choices = list({(type(value), value): value for value in written}.values())
    return with_type({"const": choices[0]} if len(choices) == 1 else {"enum": choices}, choices)


def _literal_values(ext: Extension, node: ast.expr) -> list[Any]:
    if not isinstance(node, ast.Starred):
        return [json_value(ext, node)]
    unpacked = json_value(ext, node.value)
    if not isinstance(unpacked, list | dict) or not unpacked:
        raise Unknown("a Literal unpacks something other than a list")
    return list(unpacked)


def enum_members(ext: Extension, cls: Class) -> dict[str, Any]:
    members: dict[str, Any] = {}
    assignments: list[ast.Assign | ast.AnnAssign] = [*cls.all(ast.Assign), *cls.all(ast.AnnAssign)]
    for node in sorted(assignments, key=start_of):
        name = last_name(node.targets[0] if isinstance(node, ast.Assign) else node.target)
        if not node.value or not name or name.startswith("_") or isinstance(node.value, ast.Attribute):
            raise Unknown(f"the members of {cls.name} cannot be listed")
        if ext.values.path(node.value) != "enum.auto()":
            members[name] = _scalar(json_value(ext, node.value))
        elif "enum.StrEnum" in ext.classes.foreign_bases(cls):
            members[name] = name.lower()
        elif all(type(value) is int for value in members.values()) and len(cls.node.bases) == 1:
            members[name] = max(members.values(), default=0) + 1
        else:
            raise Unknown(f"the values of {cls.name} are computed")
    if not members or any(hook in cls.bindings for hook in _ENUM_HOOKS):
        raise Unknown(f"the values of {cls.name} are computed")
    return members


def _scalar(value: Any) -> Any:
    if type(value) not in _JSON_TYPES:
        raise Unknown("a Literal or enum holds more than plain values")
    return value


def with_type(schema: Schema, choices: list[Any]) -> Schema:
    """Add the `type` that all the choices share, if they do."""
    kinds = {type(choice) for choice in choices}
    return schema | {"type": _JSON_TYPES[kinds.pop()]} if len(kinds) == 1 else schema

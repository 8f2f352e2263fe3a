"""What the methods of text, lists and dicts give."""

import ast
from typing import TYPE_CHECKING

from ..scopes import keyword
from .value import (
    ABSENT,
    ANY_KEY,
    ANYTHING,
    MISSING,
    NONE,
    TEXT,
    UNKNOWN,
    Builtin,
    Derived,
    Method,
    Pair,
    Row,
    Union,
    join,
    one,
)

if TYPE_CHECKING:
    from ..program import Program

_TEXT_RESULTS = {
    str: "capitalize casefold center expandtabs format format_map join ljust lower lstrip removeprefix "
    "removesuffix replace rjust rstrip strip swapcase title translate upper zfill",
    int: "count find index rfind rindex",
    bool: "startswith endswith isalnum isalpha isascii isdecimal isdigit islower isnumeric isspace isupper",
    bytes: "encode",
}
_TEXT_METHODS = {name: one(Builtin(kind)) for kind, names in _TEXT_RESULTS.items() for name in names.split()}
_TEXT_METHODS |= dict.fromkeys(("split", "rsplit", "splitlines"), one(Builtin(list, TEXT)))
_TEXT_METHODS |= dict.fromkeys(("partition", "rpartition"), one(Row((TEXT, TEXT, TEXT))))
_RETURN_NONE = (
    "append",
    "extend",
    "insert",
    "sort",
    "reverse",
    "clear",
    "update",
    "add",
    "remove",
    "discard",
)


def result_of_method(method: Method, call: ast.Call, program: "Program") -> Union:
    owner, name = method.owner, method.name
    if owner.kind is str:
        return _TEXT_METHODS.get(name, ANYTHING)
    if owner.kind is bytes:
        return TEXT if name == "decode" else ANYTHING
    if name in _RETURN_NONE:
        return one(NONE)
    if name == "copy":
        return one(owner)
    if owner.kind is list and name == "pop":
        return owner.element(program)
    if owner.kind is not dict or not isinstance(call.func, ast.Attribute):
        return ANYTHING
    if name in ("get", "pop", "setdefault") and call.args:
        return or_default(owner.item(program.containers.key(call.args[0]), program), call, program)
    return one(Derived(None, call.func.value, _VIEWS[name])) if name in _VIEWS else ANYTHING


def or_default(item: Union, call: ast.Call, program: "Program") -> Union:
    """What `get(key, default)` makes of an item."""
    default = call.args[1] if len(call.args) > 1 else keyword(call, "default")
    if MISSING not in item and (UNKNOWN not in item or not default):
        return item
    return join((Union(item - ABSENT), program.values.of(default) if default else one(NONE)))


def _dicts(program: "Program", owner: ast.expr) -> Union:
    return Union(value for value in program.values.of(owner) if value.kind is dict)


def _keys(program: "Program", owner: ast.expr) -> Union:
    return program.values.elements(_dicts(program, owner))


def _values(program: "Program", owner: ast.expr) -> Union:
    return Union(program.values.items(_dicts(program, owner), ANY_KEY) - ABSENT)


def _items(program: "Program", owner: ast.expr) -> Union:
    return one(Pair(Derived(None, owner, _keys), Derived(None, owner, _values)))


_VIEWS = {"keys": _keys, "values": _values, "items": _items}

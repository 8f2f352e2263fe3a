"""Which part of a request a value is made from."""

import ast
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from ...python.order.places import item_access
from ...python.scopes import Routine, text_of
from ...python.waiting.effects import COMPUTING_MODULES
from ...server import api, hooks
from ..base import Extension

# These are the same for all users, or are kept for the application that they lead to.
_SAME_FOR_ALL = ("__id__", "__request__", "__app__")
_CLOCKS = (
    *("time.time", "time.monotonic", "time.perf_counter", "time.time_ns", "time.monotonic_ns"),
    *("time.perf_counter_ns", "datetime.datetime.now", "datetime.datetime.utcnow"),
)


class Kind(Enum):
    """What a value says about its request, from the most telling to the least."""

    INJECTED = auto()
    PAYLOAD = auto()
    ARGUMENT = auto()  # that the model passes to a tool
    CLOCK = auto()


class Origin(NamedTuple):
    kind: Kind
    name: str


def origin_of(ext: Extension, value: ast.expr) -> Origin | None:
    """The most telling part of a request that a value is made from."""
    ingredients = ext.origins.ingredients(value, partial(_carries_its_parts, ext))
    found = [origin for node in ingredients if isinstance(node, ast.arg) and (origin := _passed(ext, node))]
    if any(_is_credential(ext, node) for node in ingredients):
        found.append(Origin(Kind.INJECTED, "__request__"))
    if found:
        return min(found, key=lambda origin: (origin.kind.value, origin.name))
    return _clock(ext, value)


def _passed(ext: Extension, parameter: ast.arg) -> Origin | None:
    function, name = ext.index.scope_of(parameter), parameter.arg
    hook = ext.host.entry_points.get(function) if isinstance(function, Routine) else None
    if not (hook and isinstance(function, Routine) and function.parameter(name)) or name in _SAME_FOR_ALL:
        return None
    if name in hooks.ALL_INJECTED:
        return Origin(Kind.INJECTED, name)
    if hook == hooks.TOOL:
        return None if name.startswith("_") else Origin(Kind.ARGUMENT, name)
    return Origin(Kind.PAYLOAD, name) if name == hooks.payload(hook) else None


def _is_credential(ext: Extension, node: ast.AST) -> bool:
    """The request's cookies, or its header with the user's token."""
    match item_access(node), node:
        case (ast.Attribute(attr="headers", value=request), key), _:
            is_personal = (text_of(key) or "").lower() in ("authorization", "cookie")
        case _, ast.Attribute(attr="cookies", value=request):
            is_personal = True
        case _:
            return False
    origins = ext.origins.of(request) if is_personal else []
    return any(isinstance(origin, ast.arg) and origin.arg == "__request__" for origin in origins)


def _carries_its_parts(ext: Extension, node: ast.AST) -> bool:
    if isinstance(node, ast.Dict):
        return bool(node.keys)  # One that is filled later keeps requests apart by its keys.
    if not isinstance(node, ast.Call):
        return True
    # What a library fetches may be the same whoever asks, but what it builds holds what it is given.
    path = ext.values.path(node.func)
    is_class = path.rpartition(".")[2][:1].isupper()
    return not path or is_class or path.startswith((*COMPUTING_MODULES, f"{api.PACKAGE}."))


def _clock(ext: Extension, value: ast.expr) -> Origin | None:
    """The time, if a tool or a hook notes it, or a helper does so whenever it is called."""
    scope = ext.index.scope_of(value)
    if not (scope in ext.host.entry_points or ext.guards.is_unconditional(value)):
        return None
    for source in ext.origins.of(value):
        if isinstance(source, ast.Call) and (path := ext.values.path(source.func)) in _CLOCKS:
            return Origin(Kind.CLOCK, f"{path}()")
    return None

"""What a file takes from `app.state`, which it reaches through a request, `__app__` or an import."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...python.evaluation.library import Imported
from ...python.evaluation.value import UNKNOWN
from ...python.following.uses import Use, in_source_order
from ...python.scopes import text_of
from ...server import api, versions
from ...server.entries import APP_SETTINGS, APP_STATE
from ..base import Extension, cached

_HOMES_OF_REQUEST = ("fastapi.", "starlette.", f"{api.PACKAGE}.")


class Taken(NamedTuple):
    node: ast.expr  # `owner.name` or `getattr(owner, "name", ...)`
    name: str


def is_app_state(ext: Extension, node: ast.expr) -> bool:
    values = ext.values.of(node)
    if paths := [value.path for value in values.each(Imported)]:
        return all(_is_state_path(path) for path in paths)
    # In a helper whose callers cannot be followed, only a request has `.app.state`.
    origins = ext.origins.of(node) if UNKNOWN in values else []
    return bool(origins) and all(_is_spelt_as_state(ext, origin) for origin in origins)


def _is_state_path(path: str) -> bool:
    return path == api.STATE or (path.startswith(_HOMES_OF_REQUEST) and path.endswith("Request().app.state"))


def _is_spelt_as_state(ext: Extension, node: ast.AST) -> bool:
    match node:
        case ast.Attribute(attr="state", value=ast.Attribute(attr="app", value=request)):
            return ext.values.of(request).only is UNKNOWN
    return False


@cached
def state_accesses(ext: Extension) -> list[Taken]:
    spelt: list[ast.expr] = [*ext.index.attributes.get("state", ())]
    spelt += [
        call for call in ext.index.calls("getattr") if call.args[1:] and text_of(call.args[1]) == "state"
    ]
    states = [node for node in spelt if is_app_state(ext, node)]
    return list(dict.fromkeys(taken for state in states for taken in attributes_taken(ext, state)))


def state_members(ext: Extension) -> Iterator[tuple[ast.expr, str, str]]:
    """The same with the registry of each name, and with the settings while they were kept there."""
    for node, name in state_accesses(ext):
        if name != "config":
            yield node, APP_STATE, name
        elif ext.server < versions.APP_CONFIG_REMOVED:
            yield from ((setting.node, APP_SETTINGS, setting.name) for setting in attributes_taken(ext, node))


def attributes_taken(ext: Extension, owner: ast.expr) -> list[Taken]:
    """The attributes that are read from a value or assigned to it, wherever it gets to."""
    uses = sorted(ext.graph.uses(owner), key=in_source_order)
    return [taken for use in uses if not use.is_nested and (taken := _taken_by(ext, use))]


def _taken_by(ext: Extension, use: Use) -> Taken | None:
    match use.site:
        case ast.Attribute(attr=name) as node:
            return Taken(node, name)
        case ast.Call(func=callee, args=[owner, asked, *_]) as call if owner is use.node:
            text = ext.values.of(asked).text
            return Taken(call, text) if text and ext.names.path(callee) == "builtins.getattr" else None
    return None


def has_default(node: ast.expr) -> bool:
    """Whether what takes an attribute is a `getattr` that cannot raise."""
    return isinstance(node, ast.Call) and len(node.args) > 2


def is_asked_for(ext: Extension, name: str) -> bool:
    """Whether the file tests for an attribute, or sets it, by way of its name as text."""
    calls = [call for call in ext.index.calls("hasattr", "setattr") if call.args[1:]]
    return any(ext.values.of(call.args[1]).text == name for call in calls)

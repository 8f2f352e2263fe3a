"""The server's dicts on their way into JSON, though they hold objects that JSON has no form for."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..python.library import Imported
from ..python.scopes import keyword
from ..python.uses import How, Use
from ..python.value import ANY_KEY, UNKNOWN
from ..server.forms import Kind, ListOf, MapOf, Shape, Type
from .base import Extension
from .lookups import arguments, is_provided_for, lookups, way_between
from .reach import may_run
from .shapes import Channel

_OBJECTS = (Kind.USER_VALVES, Kind.FUNCTION, Kind.MODEL_OBJECT, Kind.DATE)
_DUMPS = ("json.dumps", "json.dump")
_RESPONSES = ("fastapi.responses.JSONResponse", "starlette.responses.JSONResponse")
_HTTP_PACKAGES = ("requests", "httpx", "aiohttp")
_HTTP_METHODS = ("post", "put", "patch", "request", "stream")


class Obstacle(NamedTuple):
    keys: tuple[str, ...]  # that lead to it
    kind: Kind


class Serialised(NamedTuple):
    name: str  # of the argument or key
    obstacle: Obstacle
    call: ast.Call
    node: ast.AST  # where the dict sets out for the call


def serialised(ext: Extension) -> Iterator[Serialised]:
    for source, name, form in _sources(ext):
        obstacles = sorted(_obstacles(form), key=lambda obstacle: _rank(ext, obstacle))
        if not obstacles:
            continue
        uses = ext.graph.trail([source], lambda node: isinstance(node, ast.Dict))
        changed = {key for use in uses for key in _changed_keys(ext, use)}
        remaining = [obstacle for obstacle in obstacles if changed.isdisjoint((*obstacle.keys, ANY_KEY))]
        for use in uses if remaining else ():
            if isinstance(use.site, ast.Call) and _is_serialised(ext, use, use.site):
                if way := way_between(ext, source, use.node, lambda value: value.kind is dict):
                    yield Serialised(name, remaining[0], use.site, _last_at_home(ext, way))


def _last_at_home(ext: Extension, way: list[ast.AST]) -> ast.AST:
    """A helper that sends JSON is not at fault: the place to mend is in the function that has the dict."""
    home = ext.index.scope_of(way[0])
    return next(place for place in reversed(way) if ext.index.scope_of(place) is home)


def _sources(ext: Extension) -> Iterator[tuple[ast.AST, str, Type]]:
    for argument in arguments(ext):
        yield argument.parameter.node, argument.parameter.name, argument.field.type
    for node, lookup in lookups(ext).items():
        for field in lookup.fields:
            if isinstance(field.type, Shape | MapOf) and lookup.gives_value:
                yield node, lookup.key, field.type


def _obstacles(form: Type, keys: tuple[str, ...] = ()) -> Iterator[Obstacle]:
    if isinstance(form, Shape):
        for key, field in form.fields.items():
            yield from _obstacles(field.type, (*keys, key))
    elif isinstance(form, MapOf):
        yield from _obstacles(form.value, keys)
    elif not isinstance(form, ListOf) and form in _OBJECTS and keys:
        yield Obstacle(keys, form)


def _rank(ext: Extension, obstacle: Obstacle) -> int:
    """The likeliest comes first. Valves that the file does not declare can only be another filter's."""
    is_foreign = obstacle.kind is Kind.USER_VALVES and not ext.has("UserValves")
    return len(_OBJECTS) if is_foreign else _OBJECTS.index(obstacle.kind)


def _changed_keys(ext: Extension, use: Use) -> Iterator[object]:
    """The keys that a use takes out or replaces."""
    site, key_of = use.site, ext.containers.key
    if use.is_nested:
        return
    if isinstance(site, ast.Subscript) and use.how is How.ITEM:
        if type(site.ctx) is not ast.Load:
            yield key_of(site.slice)
        elif isinstance(parent := ext.index.parents[site], ast.Subscript | ast.Attribute):
            is_edited = type(parent.ctx) is not ast.Load or getattr(parent, "attr", "") == "pop"
            yield from [key_of(site.slice)] if is_edited else ()
    elif isinstance(site, ast.Attribute) and site.attr in ("pop", "update"):
        call = ext.index.call_of(site)
        yield key_of(call.args[0]) if call and call.args and site.attr == "pop" else ANY_KEY
    elif isinstance(site, ast.Dict) and use.how is How.SPREAD:
        yield from (key_of(key) for key in site.keys if key)


def _is_serialised(ext: Extension, use: Use, call: ast.Call) -> bool:
    if use.how is not How.ARGUMENT or not isinstance(use.node, ast.expr):
        return False
    if not any(value.kind in (dict, list) for value in ext.values.of(use.node)):
        return False
    if use.node is not _json_argument(ext, call):
        return False
    return may_run(ext, call) and not is_provided_for(ext, call, "TypeError")


def _json_argument(ext: Extension, call: ast.Call) -> ast.expr | None:
    """What a call turns into JSON with the standard encoder."""
    callee = ext.values.of(call.func).only
    first = call.args[0] if call.args else None
    if isinstance(callee, Channel):
        return first
    if isinstance(callee, Imported) and callee.path in _DUMPS:
        has_encoder = any(given.arg in ("default", "cls", None) for given in call.keywords)
        return None if has_encoder else first
    if isinstance(callee, Imported) and callee.path in _RESPONSES:
        return first or keyword(call, "content")
    is_client = callee is UNKNOWN or (isinstance(callee, Imported) and callee.package in _HTTP_PACKAGES)
    return (
        keyword(call, "json") if is_client and getattr(call.func, "attr", "post") in _HTTP_METHODS else None
    )

"""The server's dicts on their way into JSON, though they hold objects that JSON has no form for."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...python.evaluation.library import Imported
from ...python.evaluation.value import ANY_KEY, UNKNOWN
from ...python.following.uses import How, Use
from ...python.order.guards import block_of
from ...python.scopes import keyword
from ...python.source import end_of, start_of
from ...server.forms import Kind, ListOf, MapOf, Shape, Type
from ..base import Extension
from ..reach import may_run
from .lookups import arguments, is_provided_for, lookups, way_between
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
        uses = ext.graph.trail([source], _is_merge)
        changed = {keys for use in uses for keys in _changed_keys(ext, use)}
        remaining = [obstacle for obstacle in obstacles if not _is_among(obstacle, changed)]
        for use in uses if remaining else ():
            for call in _serialising_calls(ext, use):
                if way := way_between(ext, source, use.node, lambda value: value.kind is dict):
                    yield Serialised(name, remaining[0], call, _last_at_home(ext, way))


def _is_merge(node: ast.expr) -> bool:
    """`{**d}` or `d | {...}`."""
    return isinstance(node, ast.Dict) or (isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr))


def _is_among(obstacle: Obstacle, changed: set[tuple[object, ...]]) -> bool:
    """Whether one of the changes is on the way to it."""
    return any(
        all(key in (wanted, ANY_KEY) for key, wanted in zip(keys, obstacle.keys, strict=False))
        for keys in changed
    )


def _serialising_calls(ext: Extension, use: Use) -> Iterator[ast.Call]:
    for later in _uses_after_store(ext, use.site) if use.how is How.STORED else [use]:
        if isinstance(later.site, ast.Call) and _is_serialised(ext, later, later.site):
            yield later.site


def _uses_after_store(ext: Extension, target: ast.AST) -> list[Use]:
    """What a function goes on to do with `body` after `body["user"] = ...`, if it leaves that item alone."""
    if not isinstance(target, ast.Subscript) or not isinstance(target.value, ast.Name):
        return []
    bindings = ext.flow.bindings(target.value)
    reads = [read for binding in bindings for read in ext.flow.readers(binding, target.value.id)]
    statement = ext.index.statement(target)
    block = block_of(statement, ext.index.parents[statement])
    later = [read for read in reads if end_of(statement) <= start_of(read) < end_of(block[-1])]
    uses = ext.graph.trail(later, _is_merge)
    changed = {keys[0] for use in uses for keys in _changed_keys(ext, use)}
    return uses if changed.isdisjoint((ext.containers.key(target.slice), ANY_KEY)) else []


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


def _changed_keys(ext: Extension, use: Use) -> Iterator[tuple[object, ...]]:
    """What a use takes out or replaces, each by the keys that lead to it."""
    site, key_of = use.site, ext.containers.key
    if use.is_nested:
        return
    if isinstance(site, ast.Dict) and use.how is How.SPREAD:
        yield from ((key_of(key),) for key in site.keys if key)
    elif isinstance(site, ast.BinOp | ast.AugAssign) and isinstance(site.op, ast.BitOr):
        added = site.right if isinstance(site, ast.BinOp) else site.value
        if added is not use.node:
            keys = added.keys if isinstance(added, ast.Dict) else [None]
            yield from ((key_of(key) if key else ANY_KEY,) for key in keys)
    else:
        yield from _changed_inside(ext, use.node)


def _changed_inside(ext: Extension, node: ast.AST) -> Iterator[tuple[object, ...]]:
    """Follow `d[a][b]` to an assignment, a `del`, `pop` or `update`."""
    keys: tuple[object, ...] = ()
    while isinstance(parent := ext.index.parents[node], ast.Subscript) and parent.value is node:
        node, keys = parent, (*keys, ext.containers.key(parent.slice))
        if type(parent.ctx) is not ast.Load:
            yield keys
    if isinstance(parent, ast.Attribute) and parent.attr in ("pop", "update"):
        call = ext.index.call_of(parent)
        is_named = call and call.args and parent.attr == "pop"
        yield (*keys, ext.containers.key(call.args[0]) if call and is_named else ANY_KEY)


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

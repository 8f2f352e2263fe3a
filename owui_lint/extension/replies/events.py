"""Calls of the event emitter, wherever it has been passed, and the events that they send."""

import ast
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ...python.calls import Site
from ...python.evaluation.containers import Display, Entry
from ...python.evaluation.fields import field_names
from ...python.evaluation.value import ANY_KEY, Constant, Union, join
from ...python.following.tracing import MAX_CALL_DEPTH, Traced, sources, values_at
from ...python.scopes import Routine, Scope, keyword, unpacks
from ...python.source import start_of
from ..base import Extension, cached
from ..handed.shapes import Channel
from ..reach import in_use

# For one call of the emitter. A wrapper with more callers is judged by the first of them.
MAX_ROUTES = 400

_ASYNC_TESTS = ("asyncio.iscoroutinefunction", "inspect.iscoroutinefunction")


class Emit(NamedTuple):
    call: ast.Call
    scope: Scope
    channel: str  # hooks.EMITTER or hooks.EVENT_CALL

    @property
    def payload(self) -> ast.expr | None:
        call = self.call
        return None if unpacks(call) else call.args[0] if call.args else keyword(call, "event_data")


class Fields(NamedTuple):
    """A dict that the file writes out."""

    keys: set[Hashable] | None  # None if there may be others
    items: dict[Hashable, list[Traced]]

    def lacks(self, key: str) -> bool:
        return self.keys is not None and key not in self.keys


class Event(NamedTuple):
    """One event that an emit may send."""

    emit: Emit
    call: ast.Call  # the emit, or else the call that tells its wrapper what to send
    scope: Scope  # of that call
    payload: Traced | None
    fields: Fields | None  # None if it is not seen to be a dict
    types: list[str]  # those that it may have
    type: str | None  # the one that it surely has
    data: Fields | None

    def data_items(self, key: str) -> list[Traced]:
        return self.data.items.get(key, []) if self.data else []


@cached
def emits(ext: Extension) -> list[Emit]:
    """The calls that can run, in source order."""
    if not any(ext.index.reads(name) for name in ("__event_emitter__", "__event_call__")):
        return []
    fields = [name for cls in ext.index.classes for name in field_names(ext.program, cls)]
    stored = {*ext.index.stored_attributes, *fields}
    found = []
    for scope in in_use(ext):
        for call in scope.all(ast.Call):
            if _is_variable(ext, call.func, scope, stored):
                channels = {channel.key for channel in ext.values.of(call.func).each(Channel)}
                found += [Emit(call, scope, channels.pop())] if len(channels) == 1 else []
    return sorted(found, key=lambda emit: start_of(emit.call))


def _is_variable(ext: Extension, callee: ast.expr, scope: Scope, stored: set[str]) -> bool:
    """A quick test that spares the calls of functions, methods and imports."""
    if isinstance(callee, ast.Attribute):
        return callee.attr in stored
    if not isinstance(callee, ast.Name):
        return True
    owner = ext.index.owner(callee.id, scope)
    return owner is not None and any(type(node) in (ast.arg, ast.Name) for node in owner.bindings[callee.id])


def asks_if_async(ext: Extension, emit: Emit) -> bool:
    """Code that also serves a sync emitter has a branch for it, which never runs on the server."""
    if not ext.index.mentions("iscoroutinefunction"):
        return False
    tests = [test for test, holds in ext.guards.at(emit.call) if not holds]
    calls = [node for test in tests for node in ext.origins.of(test) if isinstance(node, ast.Call)]
    return any(ext.values.path(call.func) in _ASYNC_TESTS for call in calls)


@cached
def events_sent(ext: Extension) -> list[Event]:
    return [event for sent in events_by_emit(ext).values() for event in sent]


@cached
def events_by_emit(ext: Extension) -> dict[Emit, list[Event]]:
    return {emit: list(_events_of(ext, emit)) for emit in emits(ext)}


def _events_of(ext: Extension, emit: Emit) -> Iterator[Event]:
    """A wrapper that is told the type or the data is read once for each call, which keeps the two paired."""
    routes: list[tuple[Site, ...]] = [()]
    for route in routes:
        reading = _Reading(ext, emit, route)
        events = list(reading.events())
        callers = reading.callers() if len(route) < MAX_CALL_DEPTH else []
        if callers:
            routes += [(*route, site) for site in callers][: max(MAX_ROUTES - len(routes), 0)]
        else:
            yield from events


class _Reading:
    """An emit, as it is reached by one chain of calls."""

    def __init__(self, ext: Extension, emit: Emit, route: tuple[Site, ...]) -> None:
        self._ext, self._emit, self._route = ext, emit, route
        self._call = route[-1].call if route else emit.call
        self._function = ext.index.scope_of(self._call)
        self._depends_on_caller = False

    def callers(self) -> list[Site]:
        """The calls that say more about the events that have been read."""
        function = self._function
        if not self._depends_on_caller or not isinstance(function, Routine) or self._ext.host.calls(function):
            return []
        sites = self._ext.reach.sites_of(function)
        return [site for site in sites if self._ext.index.scope_of(site.call) in in_use(self._ext)]

    def events(self) -> Iterator[Event]:
        emit, program = self._emit, self._ext.program
        ends = self._sources([Traced(emit.payload, self._route)]) if emit.payload else []
        payloads: list[Traced | None] = [*ends] or [None]
        for payload in payloads:
            fields = self._fields(payload) if payload else None
            items = fields.items if fields else {}
            kinds = join(values_at(program, end) for end in self._sources(items.get("type", [])))
            types = sorted(kind.value for kind in kinds.each(Constant) if isinstance(kind.value, str))
            data = self._any_of(self._sources(items.get("data", [])))
            yield Event(emit, self._call, self._function, payload, fields, types, kinds.text, data)

    def _sources(self, places: list[Traced]) -> list[Traced]:
        ends = [end for place in places for end in sources(self._ext.program, place)]
        parameters = [end.node for end in ends if isinstance(end.node, ast.arg)]
        self._depends_on_caller |= any(self._ext.index.scope_of(arg) is self._function for arg in parameters)
        return ends

    def _any_of(self, ends: list[Traced]) -> Fields | None:
        """Which of several dicts is sent may go with the type, so a key counts if one of them has it."""
        dicts = [self._fields(end) for end in ends if values_at(self._ext.program, end).without_none]
        known = [fields for fields in dicts if fields]
        if not known or len(known) < len(dicts):
            return None
        items: dict[Hashable, list[Traced]] = {}
        for key, places in (item for fields in known for item in fields.items.items()):
            items[key] = [*items.get(key, []), *places]
        is_open = any(fields.keys is None for fields in known)
        return Fields(None if is_open else {key for fields in known for key in fields.keys or ()}, items)

    def _fields(self, end: Traced) -> Fields | None:
        program = self._ext.program
        display = values_at(program, end).only
        if not isinstance(display, Display) or display.kind is not dict:
            return None
        entries = program.containers.written(display.node)
        keys: set[Hashable] | None = {entry.key for entry in entries}
        if not self._is_argument(display.node) or any(entry.key is ANY_KEY for entry in entries):
            entries, keys = display.entries(program), display.keys(program)
        return Fields(keys, _by_key(entries, end))

    def _is_argument(self, node: ast.AST) -> bool:
        """A dict that is written into the emit itself is sent as it is written."""
        parents = self._ext.index.parents
        while isinstance(parents[node], ast.Dict):
            node = parents[node]
        return node is self._emit.payload


def _by_key(entries: list[Entry], place: Traced) -> dict[Hashable, list[Traced]]:
    found: dict[Hashable, list[Traced]] = {}
    for entry in entries:
        if entry.value and not entry.is_spread:
            found.setdefault(entry.key, []).append(place.at(entry.value))
    return found


def values_of(ext: Extension, places: list[Traced]) -> Union:
    """What the items under one key of an event may be."""
    ends = [end for place in places for end in sources(ext.program, place)]
    return join(values_at(ext.program, end) for end in ends)

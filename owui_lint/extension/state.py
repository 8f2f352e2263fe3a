"""One request's data that is kept where another request can replace it."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ..python.calls import Manner, Site
from ..python.effects import COMPUTING_MODULES
from ..python.holding import Held
from ..python.objects import OwnFunction
from ..python.places import VariableKey
from ..python.scopes import Function, Routine, Scope
from ..python.source import start_of
from ..python.staleness import Access, Reads, trace
from ..server import api, hooks
from .base import Extension
from .loop import holding
from .reach import entry_points, in_use
from .shared import Path, overlap, shared_variables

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


class Leak(NamedTuple):
    store: ast.expr
    origin: Origin
    read: ast.expr
    is_after_await: bool  # otherwise the read is in another hook or tool


def leaks(ext: Extension) -> Iterator[Leak]:
    filled: dict[Path, tuple[ast.expr, Origin]] = {}
    for store, path in sorted(shared_variables(ext).stores.items(), key=lambda pair: start_of(pair[0])):
        is_keyed = any(isinstance(step, VariableKey) for step in path)
        if not is_keyed and path not in filled and (origin := _origin(ext, store)):
            filled[path] = store, origin
    if not filled:
        return
    traced = trace(ext.index, entry_points(ext), _Accesses(ext, list(filled)).by_scope())
    calls = _Calls([traced[method] for method in entry_points(ext)])
    for variable, (store, origin) in enumerate(filled.values()):
        if origin.kind is Kind.CLOCK and not calls.starts_anew(variable):
            continue
        if variable in calls.stale:
            yield Leak(store, origin, calls.stale[variable], True)
        elif variable in calls.left_by_another and origin.kind is not Kind.ARGUMENT:
            yield Leak(store, origin, calls.left_by_another[variable], False)


class _Calls:
    """What the server's calls read, all together."""

    def __init__(self, calls: list[Reads]) -> None:
        self.stale: dict[int, ast.expr] = {}
        self.left_by_another: dict[int, ast.expr] = {}
        self._carried_over: set[int] = set()
        for reads in reversed(calls):
            self.stale |= reads.stale
            for variable, node in (reads.exposed | reads.inherited).items():
                # A call that sets the variable itself may read it first to see whether it must.
                if reads.may_set(variable):
                    self._carried_over.add(variable)
                else:
                    self.left_by_another[variable] = node

    def starts_anew(self, variable: int) -> bool:
        """Whether a call sets it without a look at its last value: a stopwatch, and not a cache's age."""
        return variable not in self._carried_over


# What is stored


def _origin(ext: Extension, store: ast.expr) -> Origin | None:
    """The most telling part of a request that a stored value is made from."""
    if isinstance(ext.index.parents[store], ast.AugAssign):
        return None  # A running total is meant to take in every request.
    value = shared_variables(ext).assigned(store)
    ingredients = ext.origins.ingredients(value, lambda node: _carries_its_parts(ext, node))
    found = [origin for node in ingredients if isinstance(node, ast.arg) and (origin := _passed(ext, node))]
    if found:
        return min(found, key=lambda origin: (origin.kind.value, origin.name))
    return _clock(ext, store)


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


def _carries_its_parts(ext: Extension, node: ast.AST) -> bool:
    if isinstance(node, ast.Dict):
        return bool(node.keys)  # One that is filled later keeps requests apart by its keys.
    if not isinstance(node, ast.Call):
        return True
    # What a library fetches may be the same whoever asks, but what it builds holds what it is given.
    path = ext.values.path(node.func)
    is_class = path.rpartition(".")[2][:1].isupper()
    return not path or is_class or path.startswith((*COMPUTING_MODULES, f"{api.PACKAGE}."))


def _clock(ext: Extension, store: ast.expr) -> Origin | None:
    """The time, if a tool or a hook notes it, or a helper does so whenever it is called."""
    scope = ext.index.scope_of(store)
    if not (scope in ext.host.entry_points or ext.guards.is_unconditional(store)):
        return None
    for source in ext.origins.of(store):
        if isinstance(source, ast.Call) and (path := ext.values.path(source.func)) in _CLOCKS:
            return Origin(Kind.CLOCK, f"{path}()")
    return None


# Where it is used


class _Accesses:
    """What each function does to some shared variables, which are numbered by their place in a list."""

    def __init__(self, ext: Extension, paths: list[Path]) -> None:
        self._ext = ext
        self._shared = shared_variables(ext)
        # By the first step past the name, so that each of many keys of one dict finds its own at once.
        self._by_name: defaultdict[Path, defaultdict[Path, list[tuple[int, Path]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for variable, path in enumerate(paths):
            self._by_name[path[:2]][path[2:3]].append((variable, path))

    def _overlapping(self, used: Path) -> list[tuple[int, Path]]:
        if used[:2] not in self._by_name:
            return []
        groups = self._by_name[used[:2]]
        is_exact = len(used) > 2 and not isinstance(used[2], VariableKey)
        near = [groups.get((), []), groups.get(used[2:3], [])] if is_exact else groups.values()
        return [(variable, path) for group in near for variable, path in group if overlap(path, used)]

    def by_scope(self) -> dict[Scope, list[Access]]:
        found = {scope: [*self._calls(scope), *self._pauses(scope)] for scope in in_use(self._ext)}
        for access in (*self._stores(), *self._reads(), *self._properties()):
            found.setdefault(self._ext.index.scope_of(access.node), []).append(access)
        return found

    def _stores(self) -> Iterator[Access]:
        for store, stored in self._shared.stores.items():
            if variables := [n for n, path in self._overlapping(stored) if path[: len(stored)] == stored]:
                yield Access(store, stores=variables)

    def _reads(self) -> Iterator[Access]:
        for name in self._by_name:
            for node, used in self._shared.mentions(name):
                is_store = node in self._shared.stores or isinstance(getattr(node, "ctx", None), ast.Del)
                # To assign `self.user["name"]` is to read `self.user`.
                read = [n for n, path in self._overlapping(used) if not is_store or len(path) < len(used)]
                yield Access(node, reads=read)

    def _calls(self, scope: Scope) -> Iterator[Access]:
        ext = self._ext
        for site in ext.reach.sites_in(scope):
            if not self._is_on_a_new_instance(site):
                yield Access(
                    site.call,
                    callee=site.function,
                    is_deferred=self._runs_later(site),
                    is_locked=self._is_locked(site.call),
                )

    def _properties(self) -> Iterator[Access]:
        index = self._ext.index
        for getter in index.functions:
            if getter.is_property and "setter" not in getter.decorator_names:
                reads = [node for node in index.attributes.get(getter.name, ()) if type(node.ctx) is ast.Load]
                yield from (Access(node, callee=getter) for node in reads)

    def _is_on_a_new_instance(self, site: Site) -> bool:
        callee = site.call.func
        if not isinstance(callee, ast.Attribute) or not self._ext.is_self(callee.value):
            return site.function is self._ext.method("__init__")
        return not self._shared.is_receiver(callee.value)

    def _runs_later(self, site: Site) -> bool:
        ext, function = self._ext, site.function
        is_handed_out = isinstance(ext.index.parents[site.call], ast.Return)
        if function and function.is_generator:
            return is_handed_out
        return holding(ext).starts_task(site.call) or site.manner is Manner.THREAD

    def _pauses(self, scope: Scope) -> Iterator[Access]:
        """Where other requests get their turn. A call of the file's own coroutine has its callee's."""
        pauses: list[ast.expr] = [
            node for node in scope.all(ast.Await) if not self._is_own_coroutine(node.value)
        ]
        pauses += [loop.iter for loop in scope.all(ast.AsyncFor)]
        pauses += [item.context_expr for block in scope.all(ast.AsyncWith) for item in block.items]
        if (
            isinstance(scope, Function)
            and not scope.is_wrapped
            and (scope.is_async or self._ext.host.calls(scope))
        ):
            pauses += scope.all(ast.Yield)
        return (Access(node, pauses=True, is_locked=self._is_locked(node)) for node in pauses)

    def _is_own_coroutine(self, node: ast.expr) -> bool:
        callees = self._ext.values.of(node.func).without_none if isinstance(node, ast.Call) else ()
        return bool(callees) and all(
            isinstance(callee, OwnFunction) and callee.is_async for callee in callees
        )

    def _is_locked(self, node: ast.AST) -> bool:
        return Held.ASYNC_LOCK in holding(self._ext).within_function(node)

"""The call graph, and when each function runs: at load, on the event loop, or at all."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..extension.base import Extension, cached
from ..extension.members import offered_methods
from ..python.scopes import Class, Function, Scope, last_name
from ..python.source import start_of

LOOP_RUNNERS = ("run", "run_until_complete", "run_coroutine_threadsafe")


class Edge(NamedTuple):
    caller: Scope
    call: ast.Call
    callee: Function


@cached
def edges(ext: Extension) -> list[Edge]:
    found = []
    for name in ext.index.definitions:
        for call in ext.index.calls(name):
            callee = ext.old_values.of(call.func)
            if isinstance(callee, Class):
                callee = ext.old_values.member(callee, "__init__")
            if isinstance(callee, Function):
                found.append(Edge(ext.index.scope_of(call), call, callee))
    return sorted(found, key=lambda edge: start_of(edge.call))


def _grouped(ext: Extension, key: Callable[[Edge], Scope]) -> defaultdict[Scope, list[Edge]]:
    groups = defaultdict(list)
    for edge in edges(ext):
        groups[key(edge)].append(edge)
    return groups


@cached
def calls_from(ext: Extension) -> defaultdict[Scope, list[Edge]]:
    return _grouped(ext, lambda edge: edge.caller)


@cached
def calls_to(ext: Extension) -> defaultdict[Scope, list[Edge]]:
    return _grouped(ext, lambda edge: edge.callee)


def spread(starts: Iterable[Scope], neighbours: Callable[[Scope], Iterable[Scope]]) -> dict[Scope, Scope]:
    """Every scope that can be reached, each with the start that it is first reached from."""
    origins = {start: start for start in starts}
    queue = list(origins)
    for scope in queue:
        for neighbour in neighbours(scope):
            if neighbour not in origins:
                origins[neighbour] = origins[scope]
                queue.append(neighbour)
    return origins


def called_from(ext: Extension, starts: Iterable[Scope]) -> dict[Scope, Scope]:
    return spread(starts, lambda scope: (edge.callee for edge in calls_from(ext)[scope]))


@cached
def entry_points(ext: Extension) -> list[Function]:
    """The methods that the server calls once the file has loaded."""
    if ext.kind == "Tools":
        return [method for method in offered_methods(ext) if not method.name.startswith("_")]
    listing = ext.method("pipes") if ext.kind == "Pipe" else None
    return [*ext.hooks.values(), *filter(None, [listing])]


def _runs_here(ext: Extension, edge: Edge) -> bool:
    """Whether the callee's body runs in the caller's thread."""
    parent = ext.index.parents[edge.call]
    if edge.callee.is_wrapped and not edge.callee.is_async:
        names = edge.callee.decorator_names
        return any("cache" in name or "retry" in name or name == "contextmanager" for name in names)
    if edge.callee.is_async:
        return not (isinstance(parent, ast.Call) and last_name(parent) in LOOP_RUNNERS)
    if edge.callee.is_generator:
        return isinstance(parent, ast.For | ast.comprehension | ast.Return | ast.YieldFrom)
    return True


@cached
def on_loop(ext: Extension) -> dict[Scope, Scope]:
    """What runs on the server's event loop during a request. Code handed to a thread is not called here."""
    starts = [method for method in entry_points(ext) if method.is_async or not method.is_wrapped]
    return spread(starts, lambda scope: (e.callee for e in calls_from(ext)[scope] if _runs_here(ext, e)))


@cached
def at_load(ext: Extension) -> dict[Scope, Scope]:
    """What runs while the file is saved or loaded: the module, class bodies, `__init__` and their callees."""

    def neighbours(scope: Scope) -> Iterable[Scope]:
        yield from (child for child in ext.index.children(scope) if isinstance(child, Class))
        for edge in calls_from(ext)[scope]:
            if not (edge.callee.is_async or edge.callee.is_generator):
                yield edge.callee

    return spread(filter(None, [ext.index.module, ext.method("__init__")]), neighbours)


@cached
def in_use(ext: Extension) -> dict[Scope, Scope]:
    """What may run during a request, in any thread: called, or passed on as a callback."""
    index, values = ext.index, ext.old_values
    named: defaultdict[Scope, list[Scope]] = defaultdict(list)
    for name, definitions in index.definitions.items():
        for node in index.mentions(name):
            options = values.options(node)
            targets = [option for option in options if isinstance(option, Function)]
            if None in options and len(definitions) == 1 and _is_awaited_call(ext, node):
                targets += [scope for scope in definitions if isinstance(scope, Function) and scope.is_async]
            if targets:
                named[index.scope_of(node)] += targets

    def neighbours(scope: Scope) -> Iterable[Scope]:
        yield from named[scope]
        yield from (edge.callee for edge in calls_from(ext)[scope])
        yield from (child for child in index.children(scope) if isinstance(child.node, ast.Lambda))

    return spread(entry_points(ext), neighbours)


def _is_awaited_call(ext: Extension, callee: ast.expr) -> bool:
    call = ext.index.call_of(callee)
    return call is not None and isinstance(ext.index.parents[call], ast.Await)

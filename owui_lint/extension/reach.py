"""When each part of an extension runs: while it loads, on the event loop, or at all."""

import ast
from collections.abc import Iterator

from ..python.calls import Manner
from ..python.reach import spread
from ..python.scopes import Class, Function, Scope
from ..python.source import start_of
from .base import Extension, cached


@cached
def entry_points(ext: Extension) -> list[Function]:
    """The methods that the server calls once the file has loaded, in source order."""
    methods = [method for method in ext.host.entry_points if isinstance(method, Function)]
    return sorted(methods, key=lambda method: start_of(method.node))


@cached
def in_use(ext: Extension) -> dict[Scope, Scope]:
    """What may run during a request, in any thread, each with an entry point that leads to it."""
    return spread(entry_points(ext), ext.reach.named_in)


def run_by(ext: Extension, start: Scope) -> dict[Scope, Scope]:
    """What may run because one function does, itself included."""
    if (run_by, start) not in ext.cache:
        ext.cache[run_by, start] = spread([start], ext.reach.named_in)
    found: dict[Scope, Scope] = ext.cache[run_by, start]
    return found


@cached
def on_loop(ext: Extension) -> dict[Scope, Scope]:
    """What runs on the server's event loop during a request. Code that is handed to a thread does not."""
    starts = [
        method for method in entry_points(ext) if method.is_async or ext.reach.is_called_in_place(method)
    ]
    return spread(starts, ext.reach.run_here)


@cached
def at_load(ext: Extension) -> dict[Scope, Scope]:
    """What runs while the file is saved or loaded: the module, class bodies, `__init__` and their callees."""

    def neighbours(scope: Scope) -> Iterator[Scope]:
        yield from (child for child in ext.index.children(scope) if isinstance(child, Class))
        for site in ext.reach.sites_in(scope):
            function = site.function
            if (
                function
                and site.manner is not Manner.THREAD
                and not (function.is_async or function.is_generator)
            ):
                yield function

    return spread(filter(None, [ext.index.module, ext.method("__init__")]), neighbours)


def may_run(ext: Extension, node: ast.AST) -> bool:
    """Whether the server can get to a node, while it loads the file or during a request."""
    scope = ext.index.scope_of(node)
    return (scope in in_use(ext) or scope in at_load(ext)) and ext.guards.can_run(node)


def stops_the_save(ext: Extension, node: ast.AST) -> bool:
    """Whether a node surely runs while the file loads, with nothing to catch what it raises."""
    scope = ext.index.scope_of(node)
    return scope in _sure_at_load(ext) and ext.guards.is_unconditional(node)


@cached
def _sure_at_load(ext: Extension) -> dict[Scope, Scope]:
    def neighbours(scope: Scope) -> Iterator[Scope]:
        reached = [(child, child.node) for child in ext.index.children(scope) if isinstance(child, Class)]
        called = [
            (site.function, site.call) for site in ext.reach.sites_in(scope) if site.manner is Manner.DIRECT
        ]
        for inner, node in (*reached, *called):
            if inner and inner in at_load(ext) and ext.guards.is_unconditional(node):
                yield inner

    return spread(filter(None, [ext.index.module, ext.method("__init__")]), neighbours)

"""What an extension does to the server's event loop."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from ...python.scopes import Scope, last_name
from ...python.source import end_of, start_of
from ...python.waiting.client_uses import ClientUses, LibraryCall
from ...python.waiting.effects import Effects
from ...python.waiting.holding import Holding
from ..base import Extension, cached
from ..reach import at_load, on_loop
from ..server_use import internals

_START_A_LOOP = ("run", "run_until_complete")


@cached
def client_uses(ext: Extension) -> ClientUses:
    return ClientUses(ext.program)


@cached
def holding(ext: Extension) -> Holding:
    return Holding(ext.program, client_uses(ext))


@cached
def effects(ext: Extension) -> Effects:
    return Effects(ext.program, client_uses(ext), holding(ext))


@cached
def blocking_calls(ext: Extension) -> dict[Scope, list[LibraryCall]]:
    """By scope and in source order, the calls that wait for the network, a process or the clock."""
    calls = [*client_uses(ext).blocking, *map(LibraryCall._make, internals.blocking_calls(ext))]
    found = defaultdict(list)
    for blocking in sorted(calls, key=lambda blocking: (start_of(blocking.call), end_of(blocking.call))):
        found[ext.index.scope_of(blocking.call)].append(blocking)
    return dict(found)


def nested_loops(ext: Extension) -> Iterator[LibraryCall]:
    """The calls that start an event loop in the thread of the server's, with no other way at hand."""
    if "asyncio" not in ext.packages or "nest_asyncio" in ext.packages:
        return
    renamed = [i.alias for i in ext.imports if i.path == "asyncio.run"]
    mentions = [node for name in _START_A_LOOP for node in ext.index.attributes.get(name, ())]
    starters = [node for node in mentions if ext.values.path(node).startswith("asyncio.")]
    for source in (*renamed, *starters):
        for use in ext.graph.uses(source):
            call = ext.index.call_of(use.node)
            if call and _is_in_servers_thread(ext, call) and not _has_another_way(ext, call):
                yield LibraryCall(call, ext.values.path(call.func))


def _is_in_servers_thread(ext: Extension, call: ast.Call) -> bool:
    scope = ext.index.scope_of(call)
    is_sure = ext.values.path(call.func).startswith("asyncio.")
    return is_sure and (scope in on_loop(ext) or scope in at_load(ext)) and ext.guards.can_run(call)


def _has_another_way(ext: Extension, call: ast.Call) -> bool:
    if ext.guards.expects(call, "RuntimeError"):
        return True
    return ext.calls.holds_for_every_call(call, lambda place: _follows_a_check(ext, place))


def _follows_a_check(ext: Extension, node: ast.AST) -> bool:
    """Whether the code has asked if a loop is running, and gets to the node on only some paths."""
    scope = ext.index.scope_of(node)
    earlier = [call for call in scope.all(ast.Call) if start_of(call) < start_of(node)]
    if not any(_asks_for_running_loop(ext, call) for call in earlier):
        return False
    return not ext.guards.is_unconditional(node) or any(ext.guards.at(node)) or _follows_a_return(ext, node)


def _asks_for_running_loop(ext: Extension, call: ast.Call) -> bool:
    if last_name(call) == "get_running_loop":
        return ext.guards.catcher(call, "RuntimeError") is not None
    return last_name(call) == "is_running"


def _follows_a_return(ext: Extension, node: ast.AST) -> bool:
    returns = ext.index.scope_of(node).all(ast.Return)
    return any(statement.lineno < ext.index.statement(node).lineno for statement in returns)

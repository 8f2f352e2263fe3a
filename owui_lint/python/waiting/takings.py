"""What is taken and given back without `with`: by `acquire`, a write to a database or an alarm."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..evaluation.library import Imported
from ..evaluation.value import UNKNOWN, Constant
from ..order.guards import block_of
from ..program import Program
from ..scopes import Function, Scope, keyword, last_name
from ..source import end_of, start_of
from . import clients
from .client_uses import ClientUses
from .held import Held, Locks, is_private


class _Taking(NamedTuple):
    node: ast.expr
    held: Held
    gives_back: bool = False


class _Stretch(NamedTuple):
    held: Held
    start: tuple[int, int]
    end: tuple[int, int]


_PAST_THE_END = (1 << 30, 0)
_PROCESS_WIDE = {
    **dict.fromkeys(("signal.alarm", "signal.setitimer"), Held.ALARM),
    **dict.fromkeys(("fcntl.flock", "fcntl.lockf"), Held.THREAD_LOCK),
    **dict.fromkeys(("os.chdir", "os.umask", "random.seed", "locale.setlocale"), Held.SETTING),
}
_BRANCHES = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler, ast.match_case)


class Takings:
    def __init__(self, program: Program, libraries: ClientUses, locks: Locks) -> None:
        self._program = program
        self._index = program.index
        self._values = program.values
        self._libraries = libraries
        self._locks = locks
        self._stretches: dict[Scope, list[_Stretch]] = {}

    def at(self, node: ast.AST) -> set[Held]:
        """What a node's own function has taken by then, and may not have given back."""
        stretches = self._stretches_of(self._index.scope_of(node))
        return {stretch.held for stretch in stretches if stretch.start < end_of(node) <= stretch.end}

    def left_by(self, function: Scope) -> set[Held]:
        return {stretch.held for stretch in self._stretches_of(function) if stretch.end == _PAST_THE_END}

    # From where to where

    def _stretches_of(self, scope: Scope) -> list[_Stretch]:
        if scope not in self._stretches:
            takings = self._by_scope.get(scope, [])
            returns = [taking for taking in takings if taking.gives_back]
            self._stretches[scope] = [self._stretch(t, returns) for t in takings if not t.gives_back]
        return self._stretches[scope]

    def _stretch(self, taking: _Taking, returns: list[_Taking]) -> _Stretch:
        node, held, _ = taking
        matching = [other.node for other in returns if other.held is held]
        ends = [start_of(other) for other in matching if self._surely_follows(other, node)]
        ends += map(end_of, self._closing_blocks(node))
        return _Stretch(held, end_of(self._index.assigned(node) or node), min(ends, default=_PAST_THE_END))

    def _surely_follows(self, later: ast.expr, earlier: ast.expr) -> bool:
        """Whether it comes after the other, and in no branch that was not decided by then."""
        if start_of(later) < start_of(earlier):
            return False
        for child, parent in self._index.ancestors(later):
            if isinstance(parent, _BRANCHES) and isinstance(child, ast.stmt):
                block = block_of(child, parent)
                # In `if lock.acquire(timeout=1):` the test belongs to the branch.
                first = parent if isinstance(parent, ast.If) and block is parent.body else block[0]
                return start_of(first) <= start_of(earlier)
        return True

    def _closing_blocks(self, node: ast.expr) -> list[ast.AST]:
        """The `with` statements around a call that undo it: those of its stack, or of its connection."""
        callee = self._values.path(node.func) if isinstance(node, ast.Call) else ""
        found: list[ast.AST] = []
        for _, parent in self._index.ancestors(node):
            if isinstance(parent, ast.With | ast.AsyncWith):
                paths = [self._values.path(item.context_expr) for item in parent.items]
                if any(path and callee.startswith(f"{path}.") for path in paths):
                    found.append(parent)
        return found

    @cached_property
    def _by_scope(self) -> dict[Scope, list[_Taking]]:
        """A call of a function that only takes, or only gives back, does the same."""
        pending = [*self._of_locks(), *self._of_queues(), *self._of_the_process(), *self._of_databases()]
        found: dict[Scope, list[_Taking]] = defaultdict(list)
        for taking in pending:
            found[self._index.scope_of(taking.node)].append(taking)
        passed_on = set()
        for taking in pending:
            scope = self._index.scope_of(taking.node)
            if not isinstance(scope, Function) or scope.is_generator or (scope, taking.held) in passed_on:
                continue
            if self._is_undone(taking, found[scope]):
                continue
            passed_on.add((scope, taking.held))
            for site in self._program.reach.sites_of(scope):
                pending.append(taking._replace(node=site.call))
                found[self._index.scope_of(site.call)].append(pending[-1])
        return found

    def _is_undone(self, taking: _Taking, beside: list[_Taking]) -> bool:
        has_opposite = any(
            other.held is taking.held and other.gives_back != taking.gives_back for other in beside
        )
        return has_opposite or bool(self._closing_blocks(taking.node))

    # What takes and what gives back

    def _of_locks(self) -> Iterator[_Taking]:
        for call in self._index.calls("acquire", "release"):
            if isinstance(call.func, ast.Attribute):
                is_awaited = isinstance(self._index.parents[call], ast.Await)
                kinds = self._locks.of(call.func.value, is_awaited) or (
                    [] if is_awaited else [Held.SOMETHING]
                )
                yield from (_Taking(call, held, last_name(call) == "release") for held in kinds)
        for call in self._index.calls("enter_context", "enter_async_context"):
            is_async = last_name(call) == "enter_async_context"
            for context in call.args:
                yield from (_Taking(call, held) for held in self._locks.of(context, is_async))
                if not is_async and not all(map(is_private, self._values.of(context))):
                    yield _Taking(call, Held.SOMETHING)

    def _of_queues(self) -> Iterator[_Taking]:
        """A function that puts and gets takes a turn, or borrows from a pool, with whichever is first."""
        by_scope = defaultdict(list)
        for call in self._index.calls("put", "get") if self._index.calls("Queue", "LifoQueue") else ():
            if self._values.path(call.func).startswith("queue."):
                by_scope[self._index.scope_of(call)].append(call)
        for calls in by_scope.values():
            if len(set(map(last_name, calls))) > 1:
                taking = last_name(min(calls, key=start_of))
                yield from (_Taking(call, Held.THREAD_LOCK, last_name(call) != taking) for call in calls)

    def _of_the_process(self) -> Iterator[_Taking]:
        index = self._index
        for call in index.calls(*(path.rpartition(".")[2] for path in _PROCESS_WIDE)):
            if held := _PROCESS_WIDE.get(self._values.path(call.func)):
                yield _Taking(call, held, held is not Held.SETTING and self._cancels(call))
        for call in index.calls("open", "write_text", "write_bytes"):
            if any(self._values.of(name).text for name in self._replaced_files(call)):
                yield _Taking(call, Held.SETTING)  # The file has the same name in every call.
        for node in index.mentions("environ"):
            item = index.parents[node]
            if isinstance(item, ast.Subscript) and type(item.ctx) is ast.Store:
                yield _Taking(item, Held.SETTING)

    def _cancels(self, call: ast.Call) -> bool:
        """As `alarm(0)` and `flock(file, LOCK_UN)` do."""
        last = self._values.of(call.args[-1]).only if call.args else UNKNOWN
        return last == Imported("fcntl.LOCK_UN") or (isinstance(last, Constant) and not last.value)

    def _replaced_files(self, call: ast.Call) -> list[ast.expr]:
        if self._values.path(call.func) == "builtins.open":
            mode = self._values.of(call.args[1] if len(call.args) > 1 else keyword(call, "mode")).text
            return call.args[:1] if "w" in (mode or "") else []
        if not isinstance(call.func, ast.Attribute) or call.func.attr == "open":
            return []
        makers = [maker for maker in self._program.origins.of(call.func.value) if isinstance(maker, ast.Call)]
        return [name for maker in makers for name in maker.args[-1:]]

    def _of_databases(self) -> Iterator[_Taking]:
        for call, path in self._libraries.calls:
            owner, _, name = path.rpartition(".")
            if not clients.describe(owner).has_transactions:
                continue
            if name in ("commit", "rollback", "close"):
                yield _Taking(call, Held.TRANSACTION, gives_back=True)
            elif name.startswith("execute") and not self._only_reads(call):
                yield _Taking(call, Held.TRANSACTION)

    def _only_reads(self, call: ast.Call) -> bool:
        statement = self._values.of(call.args[0]).text if call.args else None
        return statement is not None and statement.lstrip().lower().startswith(("select", "pragma"))

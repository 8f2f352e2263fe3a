"""One request's data that is kept where another request can replace it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..analysis.calls import calls_from, calls_to, in_use, spread
from ..analysis.values import Instance
from ..python.scopes import Function, Scope, last_name
from ..python.source import end_of, start_of
from ..server import hooks
from .base import Extension, cached
from .valves import valve_models

PER_REQUEST = (
    *(hooks.USER, hooks.EMITTER, hooks.EVENT_CALL, "__chat_id__", "__message_id__", "__session_id__"),
    *("__metadata__", "__oauth_token__", "__messages__", "__files__"),
)
MAX_DEPTH = 25

UNSET, FRESH, STALE = "unset", "fresh", "stale"


class Leak(NamedTuple):
    store: ast.Name | ast.Attribute
    origin: str
    read: ast.expr
    is_after_await: bool  # otherwise the read is in another hook or tool


class _Slot(NamedTuple):
    stores: list[ast.Name | ast.Attribute]
    reads: list[ast.expr]


def leaks(ext: Extension) -> Iterator[Leak]:
    for slot in _slots(ext):
        filled = [
            (store, origin) for store in slot.stores if (origin := _origin(ext, ext.index.assigned(store), 0))
        ]
        filled = [pair for pair in filled if not _is_locked(ext, pair[0])]
        if filled and slot.reads and (found := _Trace(ext, slot).run()):
            store, origin = min(filled, key=lambda pair: start_of(pair[0]))
            yield Leak(store, origin, *found)


def _slots(ext: Extension) -> Iterator[_Slot]:
    """The attributes of the one instance, and the globals, that a request assigns."""
    index, running = ext.index, in_use(ext)

    def slot(stores: list[ast.Name | ast.Attribute], uses: list[ast.Name] | list[ast.Attribute]) -> _Slot:
        return _Slot(stores, [use for use in uses if isinstance(use.ctx, ast.Load)])

    for name in index.stored_attributes:
        stores: list[ast.Name | ast.Attribute] = [
            node
            for node in ext.bindings(name)
            if isinstance(node, ast.Attribute) and index.scope_of(node) in running
        ]
        if stores:
            yield slot(stores, [node for node in index.attributes[name] if ext.is_self(node.value)])
    for name in sorted({name for statement in index.all(ast.Global) for name in statement.names}):
        bindings = index.module.bindings.get(name, ())
        stores = [node for node in bindings if isinstance(node, ast.Name) and index.scope_of(node) in running]
        if stores:
            yield slot(stores, index.uses(name, index.module))


def _is_locked(ext: Extension, store: ast.AST) -> bool:
    blocks = [parent for _, parent in ext.index.ancestors(store) if isinstance(parent, ast.AsyncWith)]
    return any("lock" in last_name(item.context_expr).lower() for block in blocks for item in block.items)


def _origin(ext: Extension, node: ast.expr | None, depth: int) -> str | None:
    """The injected argument whose data an expression carries."""
    if node is None or depth > 6:
        return None
    values = ext.old_values
    user_valves = valve_models(ext).get("UserValves")
    for option in values.options(node):
        if isinstance(option, str) and option.startswith(PER_REQUEST):
            return next(name for name in PER_REQUEST if option.startswith(name))
    parts: list[ast.expr | None] = []
    match node:
        case ast.Subscript() | ast.Call(func=ast.Attribute(attr="get")) if user_valves and (
            Instance(user_valves.cls) in values.options(node)
        ):
            return hooks.USER
        case ast.Name():
            bindings = ext.index.bindings(node)
            if bindings and ext.index.scope_of(bindings[0]) is not ext.index.module:
                parts = [ext.index.assigned(binding) for binding in bindings[:3]]
        case ast.Attribute() | ast.Subscript() | ast.Await() | ast.Starred():
            parts = [node.value]
        case ast.BoolOp():
            parts = [*node.values[:3]]
        case ast.IfExp():
            parts = [node.body, node.orelse]
        case ast.Call():
            # An object built around the data, or the user's record. Other calls may return anything.
            name = last_name(node)
            if name[:1].isupper() or name in ("get_user_by_id", "model_validate", "getattr", "dict", "str"):
                parts = [*node.args, *(given.value for given in node.keywords)]
            elif name in ("get", "copy", "model_copy", "model_dump") and isinstance(node.func, ast.Attribute):
                parts = [node.func.value] if not node.args or isinstance(node.args[0], ast.Constant) else []
    return next(filter(None, (_origin(ext, part, depth + 1) for part in parts)), None)


@cached
def _pauses(ext: Extension) -> dict[Scope, list[ast.AST]]:
    """Where each function can lose control to another request."""
    kinds = (ast.Await, ast.Yield)
    return {s: [node for kind in kinds for node in s.all(kind)] for s in in_use(ext) if ast.Await in s.nodes}


class _Trace:
    """Follows one slot through each entry point in source order, into the functions that it calls."""

    def __init__(self, ext: Extension, slot: _Slot) -> None:
        self.ext = ext
        self.steps: dict[Scope, list[tuple[tuple[int, int], int, ast.AST | Function]]] = {}
        for read in slot.reads:
            self.steps.setdefault(ext.index.scope_of(read), []).append((end_of(read), 0, read))
        self.stores = set(slot.stores)
        for store in slot.stores:
            self.steps.setdefault(ext.index.scope_of(store), []).append(
                (end_of(ext.index.statement(store)), 3, store)
            )
        self.relevant = spread(self.steps, lambda scope: (edge.caller for edge in calls_to(ext)[scope]))
        self.outcomes: dict[tuple[Scope, str], str] = {}
        self.reads: dict[str, ast.expr] = {}

    def run(self) -> tuple[ast.expr, bool] | None:
        starts = [scope for scope in self.relevant if in_use(self.ext).get(scope) is scope]
        for method in sorted(starts, key=lambda scope: start_of(scope.node)):
            # A method that sets the slot itself may read it first to see whether it must.
            unset_read = self.reads.get(UNSET)
            if self._follow(method, UNSET, 0) != UNSET and not unset_read:
                self.reads.pop(UNSET, None)
                self.outcomes = {key: state for key, state in self.outcomes.items() if key[1] != UNSET}
        if STALE in self.reads:
            return self.reads[STALE], True
        return (self.reads[UNSET], False) if UNSET in self.reads else None

    def _follow(self, scope: Scope, state: str, depth: int) -> str:
        key = (scope, state)
        if key in self.outcomes or depth > MAX_DEPTH:
            return self.outcomes.get(key, state)
        self.outcomes[key] = state
        steps = [*self.steps.get(scope, ())]
        steps += [
            (end_of(e.call), 1, e.callee) for e in calls_from(self.ext)[scope] if e.callee in self.relevant
        ]
        steps += [(end_of(node), 2, node) for node in _pauses(self.ext).get(scope, ()) if self._goes_on(node)]
        for _, order, step in sorted(steps, key=lambda step: step[:2]):
            if isinstance(step, Function):
                state = self._follow(step, state, depth + 1)
            elif order == 3:
                state = FRESH
            elif order == 2:
                state = STALE if state == FRESH else state
            elif isinstance(step, ast.expr):
                self.reads.setdefault(state, step)
        self.outcomes[key] = state
        return state

    def _goes_on(self, pause: ast.AST) -> bool:
        """Whether the code below a pause can follow it: not so in a branch that returns."""
        for child, parent in self.ext.index.ancestors(pause):
            if isinstance(parent, ast.If | ast.ExceptHandler) and child in parent.body:
                return not isinstance(parent.body[-1], ast.Return | ast.Raise)
        return True

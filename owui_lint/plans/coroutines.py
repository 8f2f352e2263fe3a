"""Fixes that add `async` and `await`, and move blocking calls off the event loop."""

import ast

from ..analysis import blocking
from ..analysis.calls import calls_from, calls_to, entry_points, on_loop
from ..analysis.locks import holds_thread_lock
from ..extension.base import Extension, cached
from ..extension.tools import helpers
from ..python.scopes import Function, Scope, keyword
from .layout import ensure_import, exact_span, signature_span
from .references import all_references
from .steps import AsyncSleep, Await, Fix, MakeAsync, OldFix, Step, ToThread, Withheld, plan

MAX_DEPTH = 12
INTERLEAVES = "it lets calls interleave"


@cached
def _convertible(ext: Extension) -> set[Function]:
    """The server awaits these if they are async."""
    return set(entry_points(ext)) - {tool.function for tool in helpers(ext)}


@cached
def _blocking_helpers(ext: Extension) -> dict[Scope, Scope]:
    return blocking.sync_callers(ext, [*blocking.blocking_on_loop(ext)])


@cached
def _bound_to_thread(ext: Extension) -> dict[Scope, Scope]:
    """Functions that must stay on the loop's thread, with their sync callers."""
    bound = ("asyncio", "sqlite3", "signal", "__event_")
    return blocking.sync_callers(
        ext,
        [
            scope
            for scope in on_loop(ext)
            if isinstance(scope, Function)
            and not scope.is_async
            and any(ext.old_values.path(call.func).startswith(bound) for call in scope.all(ast.Call))
        ],
    )


class _Change:
    """Collects the steps of one fix. Steps that two fixes share are equal, and are applied once."""

    def __init__(self, ext: Extension) -> None:
        self.ext = ext
        self.steps: list[Step] = []
        self._done: set[tuple[str, Scope]] = set()

    def _is_new(self, task: str, function: Function, depth: int) -> bool:
        if depth > MAX_DEPTH:
            raise Withheld("its chain of callers is too long")
        is_new = (task, function) not in self._done
        self._done.add((task, function))
        return is_new

    def wait_for(self, call: ast.Call, action: type[Await] = Await, depth: int = 0) -> None:
        """Await a call, which makes its function async."""
        index = self.ext.index
        if any(isinstance(parent, ast.GeneratorExp) for _, parent in index.ancestors(call)):
            raise Withheld(f"the call on line {call.lineno} is inside a generator expression")
        if holds_thread_lock(self.ext, call):
            raise Withheld(
                f"line {call.lineno} holds a thread lock, and waiting there can deadlock the server"
            )
        self.make_async(index.scope_of(call), depth + 1)
        parent = index.parents[call]
        binds_tighter = isinstance(parent, ast.Attribute | ast.Subscript | ast.Await) and parent.value is call
        span = exact_span(self.ext, call)
        self.steps.append(action(span, parenthesise=binds_tighter or bool(index.call_of(call))))
        if action is not Await:
            self.steps += ensure_import(self.ext, "asyncio", call)

    def make_async(self, function: Scope, depth: int = 0) -> None:
        if isinstance(function, Function) and function.is_async:
            return
        if not isinstance(function, Function) or function not in _convertible(self.ext):
            raise Withheld(f"'{function.name or 'the code around it'}' is not async")
        if function.is_generator or function.is_wrapped:
            raise Withheld(f"'{function.name}' is {'a generator' if function.is_generator else 'decorated'}")
        if self._is_new("async", function, depth):
            self.steps.append(MakeAsync(signature_span(self.ext, function)))
            for reference in all_references(self.ext, function):
                if not (call := self.ext.index.call_of(reference)):
                    raise Withheld(f"'{function.name}' is passed around on line {reference.lineno}")
                self.wait_for(call, depth=depth)

    def unblock(self, function: Function) -> None:
        """Move the blocking calls that are written in a function."""
        for found in blocking.blocking_on_loop(self.ext).get(function, ()):
            streams = keyword(found.call, "stream")
            if streams and getattr(streams, "value", True) is not False:
                raise Withheld("a streamed reply would still be read on the loop")
            if found.path.startswith("sqlite3"):
                raise Withheld("an sqlite3 connection belongs to one thread")
            self.wait_for(found.call, AsyncSleep if found.path == "time.sleep" else ToThread)

    def call_in_thread(self, call: ast.Call, helper: Function) -> None:
        if helper.is_generator or helper in _bound_to_thread(self.ext) or helper in _streaming(self.ext):
            raise Withheld(f"'{helper.name}' cannot simply be run in a thread")
        self.wait_for(call, ToThread)

    def move_helper(self, helper: Function, depth: int = 0) -> None:
        """Run a sync helper in a thread, at the nearest callers that can await."""
        if helper.is_generator:
            raise Withheld(f"'{helper.name}' is a generator")
        if self._is_new("move", helper, depth):
            for edge in calls_to(self.ext)[helper]:
                caller = edge.caller
                if isinstance(caller, Function) and caller in on_loop(self.ext):
                    if caller.is_async or caller in _convertible(self.ext):
                        self.call_in_thread(edge.call, helper)
                    else:
                        self.move_helper(caller, depth + 1)


@cached
def _streaming(ext: Extension) -> dict[Scope, Scope]:
    """Functions that hand back a reply which is still to be read."""
    found = blocking.blocking_on_loop(ext).items()
    return blocking.sync_callers(
        ext, [f for f, calls in found if any(keyword(b.call, "stream") for b in calls)]
    )


@plan
def make_tool_async(ext: Extension, function: Function) -> Fix:
    change = _Change(ext)
    change.make_async(function)
    change.unblock(function)
    for edge in calls_from(ext)[function]:
        callee = edge.callee
        if callee in _blocking_helpers(ext) and not callee.is_async and callee not in _convertible(ext):
            change.call_in_thread(edge.call, callee)
    risk = ""
    if function in _blocking_helpers(ext):
        risk = "its blocking calls move to a thread, which lets calls interleave"
    elif doubt := blocking.may_block(ext).get(function):
        risk = f"it calls {doubt}, which may block; async alone would hide that"
    elif len(change.steps) > 1:
        risk = "its callers in the file have to await it"
    elif function.node.decorator_list:
        risk = "it is decorated"
    return OldFix("Make it 'async def'", change.steps, risk)


@plan
def move_off_loop(ext: Extension, function: Function) -> Fix:
    change = _Change(ext)
    if function.is_async or function in _convertible(ext):
        change.unblock(function)
    else:
        change.move_helper(function)
    if not change.steps:
        raise Withheld(f"nothing in the file calls '{function.name}' where it could be awaited")
    return OldFix("Move the call off the event loop", change.steps, INTERLEAVES)


@plan
def add_await(ext: Extension, call: ast.Call, risk: str = "") -> Fix:
    change = _Change(ext)
    change.wait_for(call)
    return OldFix(
        "Add 'await'", change.steps, "its function has to become async" if len(change.steps) > 1 else risk
    )

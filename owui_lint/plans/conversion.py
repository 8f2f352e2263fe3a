"""The steps that make functions async and move blocking calls to threads, with all that follows from them.

Each task on a function is planned once, as a part that any number of fixes can need.
"""

import ast
from collections.abc import Callable, Mapping
from functools import cached_property

from ..extension.base import Extension, cached
from ..extension.reach import on_loop
from ..extension.running.loop import blocking_calls, client_uses, effects, holding
from ..python.calls import Manner, Site
from ..python.scopes import Function, Lambda, Routine, Scope
from ..python.search import Search
from ..python.source import words_in
from ..python.waiting.client_uses import LibraryCall
from ..python.waiting.held import Held
from . import threads
from .layout import ensure_import, exact_span, signature_span
from .references import all_references
from .steps import AsyncSleep, Await, DropUnusedImport, MakeAsync, Part, ToThread, Withheld

Task = Callable[[Part, Scope], None]

_STOP_A_THREAD = {
    Held.THREAD_LOCK: "holds a thread lock, and waiting there can deadlock the server",
    Held.ALARM: "has set an alarm, which would go off inside the server's event loop",
}
_STOP_AN_AWAIT = {
    **_STOP_A_THREAD,
    Held.TRANSACTION: "has a transaction open, which would lock a second call out of the database",
}


class Conversion:
    def __init__(self, ext: Extension) -> None:
        self._ext = ext
        self._index = ext.index
        self._effects = effects(ext)
        self._parts: dict[tuple[Task, Scope], Part] = {}
        self._unplanned: dict[Part, tuple[Task, Scope]] = {}
        self._obstacles: Search[Part, str] = Search(self._plan, lambda part: part.needs)
        self.blocking = Search(self._own_blocking_call, self._effects.sync_callees)
        self._calls_entry_point = Search(self._is_entry_point, self._effects.sync_callees)

    def part(self, task: Task, scope: Scope) -> Part:
        """`task` is one of the tasks below. It is planned when `check` gets to it."""
        if (task, scope) not in self._parts:
            self._parts[task, scope] = part = Part()
            self._unplanned[part] = task, scope
        return self._parts[task, scope]

    def check(self, part: Part) -> None:
        """Plan all that a part needs, and withhold the fix if any of it cannot be done."""
        if reason := self._obstacles.find(part):
            raise Withheld(reason)

    def _plan(self, part: Part) -> str | None:
        if part in self._unplanned:
            task, scope = self._unplanned.pop(part)
            try:
                task(part, scope)
            except Withheld as reason:
                return str(reason)
        return None

    def _own_blocking_call(self, scope: Scope) -> LibraryCall | None:
        return next(iter(blocking_calls(self._ext).get(scope, ())), None)

    def _is_entry_point(self, scope: Scope) -> bool:
        return isinstance(scope, Routine) and self._ext.host.calls(scope)

    def stays_on_loop(self, scope: Scope) -> bool:
        """Whether a function is async, or has to be before it can wait. Others go to a thread whole."""
        if isinstance(scope, Routine) and scope.is_async:
            return True
        return bool(self._calls_entry_point.find(scope) or self._effects.use_of_loop.find(scope))

    def call_to_move(self, scope: Scope) -> ast.Call | None:
        """A call of the outermost sync helper that can take a function to a thread with it."""
        call, seen = None, set()
        while isinstance(scope, Function) and scope not in seen and not scope.is_generator:
            seen.add(scope)
            sites = [site for site in self._ext.reach.sites_of(scope) if self._is_made_on_loop(site)]
            if not sites or scope.name == "__init__" or self.stays_on_loop(scope):
                break
            call = sites[0].call
            scope = self._index.scope_of(call)
        return call

    def _is_made_on_loop(self, site: Site) -> bool:
        return site.manner is Manner.DIRECT and self._index.scope_of(site.call) in on_loop(self._ext)

    # One call

    def wait_for(self, part: Part, call: ast.Call, kind: type[Await] = Await) -> None:
        """Await a call, which makes its function async."""
        # The threads of two calls can wait for each other's transaction while the loop goes on.
        self.let_wait(part, call, _STOP_AN_AWAIT if kind is Await else _STOP_A_THREAD)
        part.steps.append(kind(exact_span(self._ext, call), needs_parentheses(self._ext, call)))
        if kind is not Await:
            part.steps += ensure_import(self._ext, "asyncio", call)

    def let_wait(self, part: Part, node: ast.expr, dangers: Mapping[Held, str] = _STOP_AN_AWAIT) -> None:
        """Make it possible for an `await` to stand at an expression."""
        if any(isinstance(parent, ast.GeneratorExp) for _, parent in self._index.ancestors(node)):
            raise Withheld(f"the call on line {node.lineno} is inside a generator expression")
        for held, danger in dangers.items():
            if holding(self._ext).is_held(held, node):
                raise Withheld(f"on line {node.lineno} the code {danger}")
        scope = self._index.scope_of(node)
        if not (isinstance(scope, Routine) and scope.is_async):
            part.needs.append(self.part(self.make_async, scope))

    def _move_call(self, part: Part, blocking: LibraryCall) -> None:
        call, path = blocking
        libraries = client_uses(self._ext)
        if not threads.is_called_directly(self._ext, call):
            raise Withheld(f"{path} is passed around on line {call.lineno}")
        if libraries.later_reads(call, path):
            raise Withheld("a streamed reply would still be read on the loop")
        if any(map(libraries.is_thread_bound, (call, call.func, *call.args))):
            raise Withheld(f"line {call.lineno} uses an object that belongs to one thread")
        if path.endswith(".submit().result"):
            raise Withheld("the work is in a thread already; await it in place of the executor")
        if path == "time.sleep" and len(call.args) == 1:
            self.wait_for(part, call, AsyncSleep)
            part.steps.append(DropUnusedImport(words_in(call.func)[-1]))
        else:
            self.wait_for(part, call, ToThread)

    def _move_helper(self, part: Part, site: Site, helper: Routine) -> None:
        effects = self._effects
        if site.manner is not Manner.DIRECT:
            raise Withheld(f"{_name(helper)} is passed around on line {site.call.lineno}")
        if helper.is_generator:
            raise Withheld(f"{_name(helper)} is a generator")
        if tie := effects.tie_to_thread.find(helper):
            raise Withheld(f"{_name(helper)} {tie}")
        if effects.stop_iteration.find(helper):
            raise Withheld(f"{_name(helper)} may raise StopIteration, on which a call in a thread hangs")
        if self._streams.find(helper):
            raise Withheld(f"{_name(helper)} hands out a reply that would still be read on the loop")
        self.wait_for(part, site.call, ToThread)

    @cached_property
    def _streams(self) -> Search[Scope, bool]:
        return Search(self._hands_out_stream, self._effects.sync_callees)

    def _hands_out_stream(self, scope: Scope) -> bool:
        libraries = client_uses(self._ext)
        reads = [
            use for found in blocking_calls(self._ext).get(scope, ()) for use in libraries.later_reads(*found)
        ]
        return any(threads.leaves(self._ext, use, scope) for use in reads)

    # Tasks

    def make_async(self, part: Part, scope: Scope) -> None:
        """Make a function async, and have its callers await it."""
        ext = self._ext
        if isinstance(scope, Lambda):
            part.steps += threads.inline_lambda(ext, scope)
            part.needs.append(self.part(self.unblock, scope))
            return
        function = self._convertible(scope)
        part.steps.append(MakeAsync(signature_span(ext, function)))
        sites = ext.reach.sites_of(function)
        in_threads = {
            threads.function_in(ext, site.call): site for site in sites if site.manner is Manner.THREAD
        }
        for reference in all_references(ext, function):
            if call := self._index.call_of(reference):
                self.wait_for(part, call)
            elif reference in in_threads:
                part.steps += threads.out_of_thread(ext, in_threads[reference].call)
                part.needs.append(self.part(self.unblock, function))
            else:
                raise Withheld(f"'{function.name}' is passed around on line {reference.lineno}")

    def _convertible(self, scope: Scope) -> Function:
        if not isinstance(scope, Function):
            raise Withheld("the code that runs when the file loads cannot await")
        if scope.name.startswith("__") and scope.name.endswith("__"):
            raise Withheld(f"'{scope.name}' cannot be async")
        if scope.is_generator or scope.is_wrapped:
            raise Withheld(f"'{scope.name}' is {'a generator' if scope.is_generator else 'decorated'}")
        raising = self._catches_stop_iteration and self._effects.stop_iteration.find(scope)
        if raising and self._ext.reach.sites_of(scope):
            raise Withheld(f"'{scope.name}' may raise StopIteration, which async turns into RuntimeError")
        return scope

    @cached_property
    def _catches_stop_iteration(self) -> bool:
        mentions = self._index.reads("StopIteration")
        return any(not isinstance(self._index.statement(node), ast.Raise) for node in mentions)

    def unblock(self, part: Part, scope: Scope) -> None:
        """Take off the loop all that blocks in a function, the helpers that it calls included."""
        self.move_calls(part, scope)
        reached = set()
        for site in self._ext.reach.sites_in(scope):
            helper = site.function
            if (
                not helper
                or helper.is_async
                or site.manner is Manner.THREAD
                or not self.blocking.find(helper)
            ):
                continue
            reached.add(helper)
            if self.stays_on_loop(helper):
                part.needs += [self.part(self.make_async, helper), self.part(self.unblock, helper)]
            else:
                self._move_helper(part, site, helper)
        for getter in self._effects.sync_callees(scope):
            if getter not in reached and self.blocking.find(getter):
                raise Withheld(f"the property '{getter.name}' blocks")

    def move_calls(self, part: Part, scope: Scope) -> None:
        """Move the blocking calls that are written in a function."""
        for blocking in blocking_calls(self._ext).get(scope, ()):
            self._move_call(part, blocking)

    def run_in_thread(self, part: Part, scope: Scope) -> None:
        """Run a sync helper in a thread, at the nearest callers that stay on the loop."""
        ext = self._ext
        if not isinstance(scope, Function) or scope.is_property or scope.is_generator:
            kind = (
                "a generator"
                if isinstance(scope, Function) and scope.is_generator
                else "never called by name"
            )
            raise Withheld(f"{_name(scope)} is {kind}")
        for site in ext.reach.sites_of(scope):
            caller = self._index.scope_of(site.call)
            if caller not in on_loop(ext) or site.manner is Manner.THREAD:
                continue
            if self.stays_on_loop(caller):
                self._move_helper(part, site, scope)
            else:
                part.needs.append(self.part(self.run_in_thread, caller))


def needs_parentheses(ext: Extension, node: ast.expr) -> bool:
    """Whether the code around an expression binds tighter than an `await` before it."""
    parent = ext.index.parents[node]
    is_operand = isinstance(parent, ast.Attribute | ast.Subscript | ast.Await) and parent.value is node
    return is_operand or ext.index.call_of(node) is not None


def _name(scope: Scope) -> str:
    return f"'{scope.name}'" if scope.name else "a lambda"


@cached
def conversion(ext: Extension) -> Conversion:
    return Conversion(ext)

"""Fixes that add `async` and `await`, and move blocking calls off the event loop."""

import ast

from ..extension.base import Extension
from ..extension.escapes import first_escape
from ..extension.reach import run_by
from ..extension.running.awaits import fates
from ..extension.running.interleaving import interleaving
from ..extension.running.loop import effects, holding
from ..python.evaluation.library import Imported
from ..python.evaluation.objects import OwnFunction
from ..python.evaluation.value import Method, Value
from ..python.scopes import Function, Lambda, Routine, Scope, last_name
from ..python.source import start_of
from ..python.waiting import clients
from ..python.waiting.forgotten import Fate, handed_to_thread
from ..python.waiting.held import Held
from . import threads
from .conversion import conversion
from .steps import Fix, Part, Withheld, plan

INTERLEAVES = "it lets calls interleave"


@plan
def make_tool_async(ext: Extension, function: Function) -> Fix:
    title, planner = "Make it 'async def'", conversion(ext)
    needs = [planner.part(planner.make_async, function), planner.part(planner.unblock, function)]
    planner.check(Part(needs=needs))
    if risk := _risk_of_async(ext, function):
        return Fix.unsafe(title, [], risk, needs=needs)
    because = "only the server calls it, and all that it calls returns at once"
    return Fix.proven(title, [], because=because, needs=needs)


def _risk_of_async(ext: Extension, function: Function) -> str | None:
    if conversion(ext).blocking.find(function):
        return "its blocking calls move to a thread, which lets calls interleave"
    if ext.reach.sites_of(function):
        return "its callers in the file have to await it"
    if call := effects(ext).doubtful_call.find(function):
        name = f"{last_name(call)}()" if last_name(call) else "a computed function"
        return f"it calls {name}, which may block; async alone would hide that"
    if escape := first_escape(ext):
        return f"line {start_of(escape)[0]} hands the tools to code that may call it"
    return "it is decorated" if function.node.decorator_list else None


@plan
def move_off_loop(ext: Extension, scope: Scope) -> Fix:
    planner = conversion(ext)
    part = planner.part(planner.move_calls if planner.stays_on_loop(scope) else planner.run_in_thread, scope)
    planner.check(part)
    return Fix.unsafe("Move the call off the event loop", [], INTERLEAVES, needs=[part])


@plan
def add_await(ext: Extension, call: ast.Call, risk: str = "") -> Fix:
    """`call` makes a forgotten coroutine, or hands its function to a thread. `risk` makes the fix unsafe."""
    planner, part = conversion(ext), Part()
    callees = [site.function for site in ext.calls.targets(call) if site.function and site.function.is_async]
    if handed_to_thread(ext.program, call):
        title = "Await it instead of running it in a thread"
        part.steps += threads.out_of_thread(ext, call)
    else:
        title = "Add 'await'"
        if any(map(_is_surely_sync, ext.values.of(call.func).without_none)):
            raise Withheld("a plain function may be called here too, and its result cannot be awaited")
        planner.wait_for(part, call)
    planner.check(part)
    for callee in callees:
        _check_that_it_ends(ext, call, callee)
    if part.needs:
        is_lambda = isinstance(ext.index.scope_of(call), Lambda)
        risk = "its lambda has to leave the thread" if is_lambda else "its function has to become async"
    if reason := risk or _risk_of_running(ext, call, callees) or _risk_of_pausing(ext, call):
        return Fix.unsafe(title, part.steps, reason, needs=part.needs)
    because = "its function is async, and nothing is held or half changed while it waits"
    return Fix.proven(title, part.steps, because=because)


def let_wait(ext: Extension, node: ast.expr) -> Part:
    """For other plans: what an `await` at an expression needs. It has no `needs` in an async function."""
    planner, part = conversion(ext), Part()
    planner.let_wait(part, node)
    planner.check(part)
    return part


def _is_surely_sync(callee: Value) -> bool:
    if isinstance(callee, OwnFunction):
        return not (callee.function.is_async or callee.function.is_wrapped)
    return isinstance(callee, Method) or (isinstance(callee, Imported) and callee.package == "builtins")


def _check_that_it_ends(ext: Extension, call: ast.Call, callee: Routine) -> None:
    is_a_job = fates(ext).of(call) is Fate.DROPPED or not callee.results
    if is_a_job and effects(ext).open_ended_wait.find(callee):
        raise Withheld(f"'{callee.name}' goes on until something else ends it, so it needs a task of its own")
    if is_a_job and ext.index.scope_of(call) in run_by(ext, callee):
        raise Withheld(f"'{callee.name}' leads back to this call, which might then never end")
    if effects(ext).async_lock.find(callee) and holding(ext).is_held(Held.ASYNC_LOCK, call):
        raise Withheld(f"'{callee.name}' may wait for the lock that its caller holds")


def _risk_of_running(ext: Extension, call: ast.Call, callees: list[Routine]) -> str | None:
    """What may come of the coroutine itself. For those of the server, the caller has said so."""
    is_from_a_library = clients.needs_await(ext.values.path(call.func))
    if callees and handed_to_thread(ext.program, call):
        return "it will run on the event loop, where it must not block"
    if (callees or is_from_a_library) and not fates(ext).surely_spoils(call):
        return "the call may work today, and code that never ran would now run"
    if any(effects(ext).open_ended_wait.find(callee) for callee in callees):
        return "it may wait for something that its caller does later"
    return None


def _risk_of_pausing(ext: Extension, call: ast.Call) -> str | None:
    """What may come of other calls that get their turn meanwhile."""
    if handed_to_thread(ext.program, call):
        return None
    if holding(ext).is_held(Held.SOMETHING, call):
        return "other calls would run while this one holds a context that they may notice"
    if fates(ext).of(call) is not Fate.DROPPED:
        return None  # Code that takes the coroutine for its result has no right answer to lose.
    if holding(ext).is_held(Held.SETTING, call):
        return "another call could change a file or a setting of the process meanwhile"
    name = interleaving(ext).split_variable(call)
    return f"another call could change '{name}' meanwhile" if name else None

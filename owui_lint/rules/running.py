"""OWU401 to OWU405, and OWU411: code on the server's event loop."""

import ast

from ..extension.base import Extension
from ..extension.reach import may_run, on_loop
from ..extension.running.awaits import forgotten_coroutines, misused_futures
from ..extension.running.loop import blocking_calls, client_uses, nested_loops
from ..extension.toolkit.decorators import decoration
from ..extension.toolkit.tools import intended
from ..findings import Hit, Outcome
from ..plans import coroutines
from ..plans.conversion import conversion
from ..python.scopes import Routine, last_name
from ..python.waiting import clients
from ..python.waiting.client_uses import LibraryCall
from ..python.waiting.mismatches import Mismatch, mismatches
from .base import CONVENTION, ERROR, WARNING, Hits, outcome_of_error, quoted, rule

_LONGEST_CALLEE = 50


@rule("OWU401", CONVENTION, "Tools")
def sync_tool(ext: Extension) -> Hits:
    '''A tool is not `async def`.

    The server runs a plain `def` on its event loop, where it can neither await nor send events. The keyword
    alone changes nothing about a blocking call; OWU402 reports those.

    Fix: adds `async`. Safe if every way to the method can be seen, only the server calls it, it is not
    decorated, `self` is handed to no other code, and all that it calls is known to return at once. Otherwise
    unsafe: its callers become async and await it, and its blocking calls move to a thread. No fix for a
    generator, with a caller that cannot await or cannot be seen, or with a blocking call that cannot move.

    Example:
        class Tools:
    -       def now(self) -> str:
    +       async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    for tool in intended(ext):
        if not tool.function.is_async:
            yield Hit(
                tool.node,
                f"{quoted(tool.name)} is a plain def, which runs on the event loop but cannot await",
                Outcome.WORKS_TODAY,
                "make it 'async def'",
                coroutines.make_tool_async(ext, tool.function),
                effect="",
            )


@rule("OWU402", WARNING)
def blocking_call(ext: Extension) -> Hits:
    '''A call blocks the server's event loop.

    Tools and hooks run on the one loop that serves all users, under `def` and `async def` alike. While
    `requests`, `time.sleep`, a subprocess, a socket, a sync client, a database driver or the server's
    `Storage` waits, every chat waits. Calls are followed through helpers, decorators, callbacks and client
    objects; what is handed to a thread or an executor is fine. Reported once for each function.

    Fix: `await asyncio.to_thread(...)` or `await asyncio.sleep(...)`. A sync helper moves as a whole, where
    it is called; one that has something to await becomes async instead. Always unsafe, as it lets calls
    interleave. No fix for a generator, a reply that is read later, an object that belongs to one thread
    (sqlite3), code that uses signals or may raise `StopIteration`, or while a thread lock is held.

    Example:
    +   import asyncio
    -   import time

        class Tools:
            async def pause(self) -> str:
                """Wait a moment."""
    -           time.sleep(0.1)
    +           await asyncio.sleep(0.1)
                return "done"
    '''
    for scope, calls in blocking_calls(ext).items():
        entry = on_loop(ext).get(scope)
        if entry is None:
            continue
        more = f" (and {len(calls) - 1} more here)" if len(calls) > 1 else ""
        route = "" if entry is scope else f" when {quoted(entry.name)} runs"
        fix = coroutines.move_off_loop(ext, scope)
        for blocking in calls:
            condition = " if files are stored in the cloud" if blocking.path.startswith("Storage.") else ""
            problem = f"{blocking.path}(){more} blocks the event loop{route}{condition}"
            remedy = _way_off_the_loop(ext, blocking)
            yield Hit(blocking.call.func, problem, Outcome.SERVER_STALLS, remedy, fix, once_for=scope)


def _way_off_the_loop(ext: Extension, blocking: LibraryCall) -> str:
    call, path = blocking
    scope, libraries = ext.index.scope_of(call), client_uses(ext)
    if libraries.is_thread_bound(call) or libraries.is_thread_bound(call.func):
        return "open and use the connection in one helper, and await asyncio.to_thread(helper)"
    if libraries.later_reads(call, path):
        return "read the stream with an async client, or all of it in a helper that asyncio.to_thread runs"
    if helper_call := conversion(ext).call_to_move(scope):
        return f"run the helper that leads here in a thread: {_in_a_thread(ext, helper_call)}"
    if path == "time.sleep":
        return _awaiting(ext, call, "asyncio.sleep(...)")
    return _in_a_thread(ext, call)


def _in_a_thread(ext: Extension, call: ast.Call) -> str:
    callee = ext.source.segment(call.func)
    if len(callee) > _LONGEST_CALLEE or "\n" in callee:
        callee = f"(...).{last_name(call)}"
    return _awaiting(ext, call, f"asyncio.to_thread({callee}, ...)")


def _awaiting(ext: Extension, call: ast.Call, code: str) -> str:
    scope = ext.index.scope_of(call)
    if not isinstance(scope, Routine) or scope.is_async:
        return f"await {code}"
    callers = " that its callers await" if ext.reach.sites_of(scope) else ""
    return f"await {code}, in an 'async def'{callers}"


@rule("OWU403", ERROR)
def nested_event_loop(ext: Extension) -> Hits:
    '''The code starts an event loop inside the server's.

    Loading and calls happen on a running loop, in `__init__` and plain `def` methods too. There
    `asyncio.run` and `run_until_complete` raise. Code that first asks whether a loop is running, or that
    catches `RuntimeError`, is fine.

    Example:
        import asyncio

        class Tools:
    -       def __init__(self):
    -           asyncio.run(asyncio.sleep(0))
    -
            async def pause(self) -> str:
                """Wait a moment."""
    +           await asyncio.sleep(0)
                return "done"
    '''
    for call, path in nested_loops(ext):
        problem = f"{path.rpartition('.')[2]}() cannot start a loop inside the server's running one"
        yield Hit(call.func, problem, outcome_of_error(ext, call), "await the coroutine in an async method")


@rule("OWU404", ERROR, "Tools")
def unrun_tool(ext: Extension) -> Hits:
    '''The server never runs the tool's body.

    It awaits an `async def` once, and iterates nothing. For a generator, or an async method behind a sync
    wrapper or `lru_cache`, the model gets text such as `<generator object ...>`.

    Example:
        class Tools:
            async def now(self):
                """Tell the time."""
    -           yield "noon"
    +           return "noon"
    '''
    for tool in intended(ext):
        function, name = tool.function, quoted(tool.name)
        if function.is_generator and not function.is_wrapped:
            effect = "its body never runs and the model gets the object's repr"
            yield Hit(
                tool.node, f"{name} is a generator", Outcome.NEVER_RUNS, "return the result", effect=effect
            )
        elif decorator := decoration(ext, function).hides_coroutine:
            yield Hit(
                decorator,
                f"this decorator makes {name} a sync function",
                Outcome.NEVER_RUNS,
                "use an 'async def' wrapper that awaits it",
                effect="it is never awaited and the model gets a coroutine's repr",
            )


@rule("OWU405", ERROR)
def missing_await(ext: Extension) -> Hits:
    '''An async function of this file or of a library is called, and never awaited.

    Its body does not run. Nor does it in `asyncio.to_thread` or an executor, where the call only makes a
    coroutine. One that is handed to `gather`, `create_task` or any other code that may await it is fine.

    Fix: adds `await`. Safe in an async function if every path takes the coroutine for its result, with no
    `try` around that; it has no loop that waits on other code; no `with` block or decorator around the call
    may hold anything; and no shared variable is half changed. Otherwise unsafe: sync callers become async,
    all the way up. No fix while a thread lock or a transaction is held, or for a coroutine that would wait
    for its own caller.

    Example:
        class Tools:
            async def now(self) -> str:
                """Tell the time."""
    -           return self._ask()
    +           return await self._ask()

            async def _ask(self) -> str:
                return "noon"
    '''
    for call, name, is_in_thread in forgotten_coroutines(ext):
        caller = ext.index.scope_of(call)
        if is_in_thread:
            problem = f"{quoted(name)} is async, and a thread only makes its coroutine"
            remedy = "await the call itself, with no thread"
        else:
            problem = f"{quoted(name)} is async and this call is not awaited"
            can_await = isinstance(caller, Routine) and caller.is_async
            remedy = "add 'await'" if can_await else "await it in an 'async def'"
        yield Hit(call.func, problem, Outcome.NEVER_RUNS, remedy, coroutines.add_await(ext, call))
    for call, path in misused_futures(ext):
        problem = f"{path.rpartition('.')[2]}() gives a future, which is used as if it were the result"
        yield Hit(call.func, problem, Outcome.RAISES, "add 'await'", coroutines.add_await(ext, call))


@rule("OWU411", ERROR)
def sync_async_mismatch(ext: Extension) -> Hits:
    '''A library's async object is used as a sync one, or the reverse.

    An `aiohttp` session, an `httpx.AsyncClient` and an `asyncio.Lock` take `async with` and `async for`.
    `requests`, `httpx.Client`, a file and a thread lock take neither those nor `await`. A reply of
    `aiohttp` has `status` where one of `requests` has `status_code`.

    Example:
        import asyncio

        class Tools:
            def __init__(self):
                self._lock = asyncio.Lock()

            async def now(self) -> str:
                """Tell the time."""
    -           with self._lock:
    +           async with self._lock:
                    return "noon"
    '''
    for mismatch in mismatches(ext.program, client_uses(ext).uses):
        node = mismatch.node
        if may_run(ext, node) and not ext.guards.expects(node, "TypeError", "AttributeError"):
            problem = f"{mismatch.path} does not work with '{mismatch.written}'"
            yield Hit(node, problem, outcome_of_error(ext, node), _in_its_place(ext, mismatch))


def _in_its_place(ext: Extension, mismatch: Mismatch) -> str:
    node, path, written, needed = mismatch
    function = path.removesuffix("()")
    if needed:
        return f"write '{needed}', in an 'async def'" if needed.startswith("async") else f"write '{needed}'"
    if isinstance(node, ast.Call) and clients.blocks(function):
        return _way_off_the_loop(ext, LibraryCall(node, function))
    return f"remove '{written}'"

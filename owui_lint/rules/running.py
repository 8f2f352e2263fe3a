"""OWU401 to OWU405: code on the server's event loop."""

import ast

from ..analysis import awaits, flow
from ..analysis.blocking import blocking_on_loop
from ..analysis.calls import at_load, edges, in_use, on_loop
from ..extension.base import Extension
from ..extension.decorators import decoration
from ..extension.events import emits
from ..extension.tools import intended
from ..findings import OldHit
from ..plans import coroutines
from ..python.scopes import Function
from .base import CONVENTION, ERROR, WARNING, Hits, quoted, rule
from .outcomes import failure


@rule("OWU401", CONVENTION, "Tools")
def sync_tool(ext: Extension) -> Hits:
    '''A tool is not `async def`.

    The server runs a plain `def` on its event loop, where it can neither await nor send events. The keyword
    alone changes nothing about a blocking call; OWU402 reports those.

    Fix: adds `async`. Safe if nothing in the file refers to the method, it is not decorated, and it calls
    nothing that blocks or may block. Otherwise unsafe: its callers are awaited, and its blocking calls move
    to a thread. No fix for a generator, or with a caller that cannot await.

    Example:
        class Tools:
    -       def now(self) -> str:
    +       async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    for tool in intended(ext):
        if not tool.function.is_async:
            message = (
                f"{quoted(tool.name)} is a plain def, which runs on the event loop but cannot await; "
                "make it 'async def'"
            )
            yield OldHit(tool.node, message, coroutines.make_tool_async(ext, tool.function))


@rule("OWU402", WARNING)
def blocking_call(ext: Extension) -> Hits:
    '''A call blocks the server's event loop.

    Tools and hooks run on the one loop that serves all users, under `def` and `async def` alike. While
    `requests`, `time.sleep`, a subprocess, a socket or a sync client or database driver waits, every chat
    waits. Calls are followed through helpers, aliases and client objects; what is handed to a thread or an
    executor is fine. Reported once for each function.

    Fix: `await asyncio.to_thread(...)` or `await asyncio.sleep(...)`. A sync helper is moved where it is
    called. Unsafe, as it lets calls interleave. No fix for generators, streamed replies and sqlite3, or
    while a thread lock is held.

    Example:
    +   import asyncio
        import time

        class Tools:
            async def pause(self) -> str:
                """Wait a moment."""
    -           time.sleep(0.1)
    +           await asyncio.sleep(0.1)
                return "done"
    '''
    for function, calls in blocking_on_loop(ext).items():
        first, entry = calls[0], on_loop(ext)[function]
        more = f" (and {len(calls) - 1} more here)" if len(calls) > 1 else ""
        route = "" if entry is function else f" when {quoted(entry.name)} runs"
        remedy = (
            "await asyncio.sleep(...)"
            if first.path == "time.sleep"
            else "use an async client or asyncio.to_thread"
        )
        message = f"{first.label}{more} blocks the event loop{route}, so the whole server waits; {remedy}"
        yield OldHit(first.call.func, message, coroutines.move_off_loop(ext, function))


@rule("OWU403", ERROR)
def nested_event_loop(ext: Extension) -> Hits:
    '''The code starts an event loop inside the server's.

    Loading and calls happen on a running loop, in `__init__` and plain `def` methods too. There
    `asyncio.run` and `run_until_complete` raise.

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
    if "asyncio" not in ext.packages or "nest_asyncio" in ext.packages:
        return
    for call in ext.index.calls("run", "run_until_complete"):
        path, scope = ext.old_values.path(call.func), ext.index.scope_of(call)
        if not (path.startswith("asyncio.") and (scope in on_loop(ext) or scope in at_load(ext))):
            continue
        asks_first = any(
            ext.index.scope_of(c) is scope for c in ext.index.calls("is_running", "get_running_loop")
        )
        if not (asks_first and not flow.is_unconditional(ext.index, call)) and not flow.enclosing_try(
            ext.index, call, "RuntimeError"
        ):
            message = (
                f"{path.rpartition('.')[2]}() cannot start a loop inside the server's running one, "
                f"so {failure(ext, call)}"
            )
            yield OldHit(call.func, f"{message}; await the coroutine in an async method")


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
            yield OldHit(
                tool.node,
                f"{name} is a generator, so its body never runs and the model gets the object's repr; "
                "return the result",
            )
        elif decorator := decoration(ext, function).hides_coroutine:
            message = (
                f"this decorator makes {name} a sync function, "
                "so it is never awaited and the model gets a coroutine's repr"
            )
            yield OldHit(decorator, f"{message}; use an async wrapper")


@rule("OWU405", ERROR)
def missing_await(ext: Extension) -> Hits:
    '''An async function of this file is called, and never awaited.

    Its body does not run. A coroutine that is handed to `gather`, `create_task` or any other code that may
    await it is fine.

    Fix: adds `await`. Safe in an async function if the result is used or the callee sends an event;
    otherwise unsafe.

    Example:
        class Tools:
            async def now(self) -> str:
                """Tell the time."""
    -           return self._ask()
    +           return await self._ask()

            async def _ask(self) -> str:
                return "noon"
    '''
    emitting = {emit.scope for emit in emits(ext)}
    for caller, call, callee in edges(ext):
        if not callee.is_coroutine or callee.is_wrapped or callee.name == "__init__":
            continue
        if isinstance(ext.index.parents[call], ast.Await) or (
            caller not in in_use(ext) and caller not in at_load(ext)
        ):
            continue
        if awaits.is_forgotten(ext.old_values, call):
            is_meant = awaits.fate(ext.old_values, call) != awaits.DROPPED or callee in emitting
            fix = coroutines.add_await(
                ext, call, "" if is_meant else "it may be meant to run in the background"
            )
            remedy = (
                "add 'await'"
                if isinstance(caller, Function) and caller.is_async
                else "await it in an async function"
            )
            yield OldHit(
                call.func,
                f"{quoted(callee.name)} is async and this call is not awaited, so it never runs; {remedy}",
                fix,
            )

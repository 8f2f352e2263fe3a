"""OWU510, OWU511, OWU516 and OWU517: how an event is sent."""

import ast

from ..extension.base import Extension
from ..extension.replies import event_faults
from ..extension.replies.events import Emit, asks_if_async, emits, events_sent
from ..extension.replies.missing_emitter import emits_of_none
from ..extension.running.awaits import is_forgotten
from ..findings import Hit, Outcome
from ..plans.events import await_event
from ..server import events, hooks
from .base import ERROR, WARNING, Hits, rule


@rule("OWU510", WARNING)
def event_not_awaited(ext: Extension) -> Hits:
    '''An event is emitted without `await`, so it is never sent.

    The emitter is followed through parameters, attributes and closures. A wrapper that nobody calls is not
    reported.

    Fix: adds `await`. Safe if the function is async, waiting there is proven harmless (no lock or transaction
    is held), and the event is a status, a notification or a citation that the file writes out. Otherwise
    unsafe. No fix if the event would raise, or crash the page.

    Example:
        class Tools:
            async def now(self, __event_emitter__=None) -> str:
                """Tell the time."""
    -           __event_emitter__({"type": "status", "data": {"description": "Looking"}})
    +           await __event_emitter__({"type": "status", "data": {"description": "Looking"}})
                return "noon"
    '''
    for emit in emits(ext):
        if is_forgotten(ext, emit.call) and not asks_if_async(ext, emit):
            yield Hit(
                emit.call.func,
                f"{emit.channel} is a coroutine function, and this call is not awaited",
                Outcome.NOT_SHOWN,
                "write 'await' before it",
                await_event(ext, emit),
                effect="the event is never sent",
            )


@rule("OWU511", ERROR)
def malformed_event_call(ext: Extension) -> Hits:
    '''The emitter is not given exactly one dict.

    Text, two arguments or keywords such as `type=` raise. So does a `message`, `replace`, `files`, `embeds`
    or `citation` event whose `data` is no dict.

    Example:
        class Tools:
            async def now(self, __event_emitter__=None) -> str:
                """Tell the time."""
    -           await __event_emitter__("Looking")
    +           await __event_emitter__({"type": "status", "data": {"description": "Looking"}})
                return "noon"
    '''
    for event in events_sent(ext):
        emit = event.emit
        if emit.channel != hooks.EMITTER:
            continue
        if not event_faults.has_one_argument(emit):
            problem = "the emitter takes one dict, and no other arguments"
        elif wrong := event_faults.wrong_kind(ext, event):
            problem = f"the emitter reads {wrong.place} as a dict, and this is {wrong.value.describe()}"
        else:
            continue
        remedy = f"pass {events.sample(event.type or 'status')}"
        yield Hit(event.call.func, problem, Outcome.RAISES, remedy, once_for=(event.scope, problem))


@rule("OWU516", ERROR)
def question_through_emitter(ext: Extension) -> Hits:
    '''A question is sent through the emitter, which returns no answer.

    `confirmation` and `input` events need `__event_call__`. It returns an error dict on a time-out, so
    compare a confirmation with `is True`.

    Example:
        class Tools:
    -       async def reset(self, __event_emitter__=None) -> str:
    +       async def reset(self, __event_call__=None) -> str:
                """Reset the clock."""
                question = {"type": "confirmation", "data": {"title": "Reset?"}}
    -           answer = await __event_emitter__(question)
    +           answer = await __event_call__(question)
                return "reset" if answer is True else "kept"
    '''
    for event in events_sent(ext):
        if event.emit.channel == hooks.EMITTER and event.type in events.QUESTIONS:
            yield Hit(
                event.call.func,
                f"this '{event.type}' is sent through the emitter, which returns None at once",
                Outcome.RESULT_LOST,
                "declare __event_call__, and write 'answer = await __event_call__(...)'",
                effect="the user's answer is lost",
                once_for=(event.scope, event.type),
            )


@rule("OWU517", ERROR, "Pipe", "Filter")
def unguarded_emitter(ext: Extension) -> Hits:
    """A pipe, or a filter's `stream`, calls its emitter without checking that there is one.

    Unless another task model is set, the server also asks the pipe for the chat's title, tags and
    follow-ups. In these background tasks, and only there, a pipe's `__event_emitter__` and `__event_call__`
    are `None`. For `stream` they are `None` on a plain API call, from 0.9.0. A call that is not reached on
    these occasions, or whose error is caught, is not reported.

    Example:
        class Pipe:
            async def pipe(self, body: dict, __event_emitter__=None):
    -           await __event_emitter__({"type": "status", "data": {"description": "Thinking"}})
    +           if __event_emitter__:
    +               await __event_emitter__({"type": "status", "data": {"description": "Thinking"}})
                return "noon"
    """
    if ext.kind == "Pipe":
        when, effect = (
            "when the server asks the pipe for a title, tags or follow-ups",
            "those tasks fail here",
        )
    else:
        when, effect = "in stream on a plain API call", "that reply breaks off"
    unguarded = emits_of_none(ext)
    for emit in unguarded:
        yield Hit(
            emit.call.func,
            f"{emit.channel} is None {when}",
            Outcome.RAISES,
            _guard_for(ext, emit, len(unguarded) - 1),
            effect=effect,
            once_for=ext.cls,
        )


def _guard_for(ext: Extension, emit: Emit, others: int) -> str:
    callee = ext.source.segment(emit.call.func)
    calls = f"this call and {others} more" if others else "the call"
    guard = f"put {calls} under 'if {callee if len(callee) < 50 else emit.channel}:'"
    if ext.kind != "Pipe":
        return guard
    spare_tasks = "declare __task__=None in pipe(), and answer first under 'if __task__:'"
    needs_answer = not isinstance(ext.index.statement(emit.call), ast.Expr)
    return spare_tasks if needs_answer else f"{guard}, or {spare_tasks}"

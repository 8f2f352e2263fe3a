"""OWU510 to OWU517: events sent to the chat page."""

import ast
from collections.abc import Iterable, Iterator

from ..analysis import awaits, flow, literals
from ..analysis.calls import calls_from, spread
from ..extension.base import Extension
from ..extension.events import Emit, emits
from ..findings import OldHit
from ..plans import coroutines
from ..python.scopes import Scope, is_none, text_of, unpacks
from ..server import events, hooks, versions
from .base import ERROR, WARNING, Hits, nearest, quoted, rule


def _once_each(found: Iterable[tuple[Emit, str]]) -> Hits:
    """The same fault counts once in a function."""
    seen = set()
    for emit, message in found:
        if (emit.scope, message) not in seen:
            seen.add((emit.scope, message))
            yield OldHit(emit.call.func, message)


@rule("OWU510", WARNING)
def event_not_awaited(ext: Extension) -> Hits:
    '''An event is emitted without `await`, so it is never sent.

    The emitter is followed through parameters, attributes and closures. A wrapper that nobody calls is not
    reported.

    Fix: adds `await`. Safe in an async function; unsafe where a tool or hook has to become async.

    Example:
        class Tools:
            async def now(self, __event_emitter__=None) -> str:
                """Tell the time."""
    -           __event_emitter__({"type": "status", "data": {"description": "Looking"}})
    +           await __event_emitter__({"type": "status", "data": {"description": "Looking"}})
                return "noon"
    '''
    for emit in emits(ext):
        if awaits.is_forgotten(ext.old_values, emit.call) and not _asks_if_async(ext, emit):
            message = (
                f"{emit.channel} is a coroutine function, so without await the event is never sent; "
                "add 'await'"
            )
            risk = (
                "the event is faulty, and would now raise or be stored"
                if _shape_fault(ext, emit) or _crashes(ext, emit)
                else ""
            )
            yield OldHit(emit.call.func, message, coroutines.add_await(ext, emit.call, risk))


def _asks_if_async(ext: Extension, emit: Emit) -> bool:
    return any("iscoroutine" in ext.source.segment(test) for test in flow.conditions(ext.index, emit.call))


def _shape_fault(ext: Extension, emit: Emit) -> str | None:
    call = emit.call
    if unpacks(call):
        return None
    if len(call.args) + len(call.keywords) != 1 or not emit.payload:
        return "other arguments"
    value = literals.display(ext.old_values, emit.payload)
    is_wrong = literals.is_text(value) or isinstance(value, ast.List | ast.Tuple)
    return "something else" if is_wrong or ext.old_values.path(emit.payload) == "json.dumps()" else None


@rule("OWU511", ERROR)
def malformed_event_call(ext: Extension) -> Hits:
    '''The emitter is not given exactly one dict.

    Text, two arguments or keywords such as `type=` raise.

    Example:
        class Tools:
            async def now(self, __event_emitter__=None) -> str:
                """Tell the time."""
    -           await __event_emitter__("Looking")
    +           await __event_emitter__({"type": "status", "data": {"description": "Looking"}})
                return "noon"
    '''
    remedy = 'pass {"type": ..., "data": {...}}'
    faults = [(emit, _shape_fault(ext, emit)) for emit in emits(ext) if emit.channel == hooks.EMITTER]
    yield from _once_each(
        (e, f"the emitter takes one dict and raises on {fault}; {remedy}") for e, fault in faults if fault
    )


@rule("OWU512", WARNING)
def unknown_event_type(ext: Extension) -> Hits:
    '''The chat page does not know the event's type, and ignores it.

    The common types are `status`, `notification`, `citation`, `files` and `embeds`.

    Example:
        class Tools:
            async def now(self, __event_emitter__=None) -> str:
                """Tell the time."""
    -           await __event_emitter__({"type": "progress", "data": {"description": "Looking"}})
    +           await __event_emitter__({"type": "status", "data": {"description": "Looking"}})
                return "noon"
    '''

    def faults(emit: Emit) -> Iterator[str]:
        if emit.event is not None and "type" not in emit.event:
            yield "the page ignores an event with no 'type'; add one, such as 'status'"
        for kind in emit.types:
            if not events.is_known(kind):
                meant = nearest(kind, [*events.NEEDED_KEY, *events.QUESTIONS], 0.8)
                remedy = f"did you mean '{meant}'?" if meant else "use 'status' or 'notification'"
                yield f"the page ignores events of type {quoted(kind)}, so nothing is shown; {remedy}"

    yield from _once_each((emit, message) for emit in emits(ext) for message in faults(emit))


@rule("OWU513", WARNING)
def missing_event_key(ext: Extension) -> Hits:
    '''An event lacks the key from which the page takes its content.

    A `status` needs `data.description`, a `notification` needs `data.content`, and a `citation` needs
    `data.document`. Other keys are ignored.

    Example:
        class Tools:
            async def now(self, __event_emitter__=None) -> str:
                """Tell the time."""
    -           await __event_emitter__({"type": "status", "data": {"message": "Looking"}})
    +           await __event_emitter__({"type": "status", "data": {"description": "Looking"}})
                return "noon"
    '''
    faulty = [emit for emit in emits(ext) if emit.type in events.NEEDED_KEY and _lacks_key(ext, emit)]
    yield from _once_each(
        (
            emit,
            f"the page shows a '{emit.type}' event's data['{events.NEEDED_KEY[str(emit.type)]}'], "
            "which is missing here; put the content there",
        )
        for emit in faulty
        if not _is_lost_content(ext, emit)
    )


def _lacks_key(ext: Extension, emit: Emit) -> bool:
    assert emit.event is not None
    data = emit.data
    if data is None:
        return "data" not in emit.event or literals.is_text(
            literals.display(ext.old_values, emit.event["data"])
        )
    if emit.type == "status":
        # One with no text only ends or hides the status, and some actions bring their own.
        is_marker = not data.keys() - {"done", "hidden", "status"} and "done" in data
        action = text_of(data["action"]) if "action" in data else ""
        if is_marker or "hidden" in data or action is None or action in events.STATUS_ACTIONS:
            return False
    return events.NEEDED_KEY[str(emit.type)] not in data and not (
        emit.type in events.CITATIONS and "type" in data
    )


def _is_lost_content(ext: Extension, emit: Emit) -> bool:
    if emit.type not in events.CONTENT or ext.server < versions.NATIVE_CALLING:
        return False
    pipe = ext.hooks.get("pipe")
    if not pipe or pipe.is_generator or emit.type != "message":
        return ext.kind == "Tools"
    return all(not value or is_none(value) or text_of(value) == "" for _, value in flow.results(pipe))


@rule("OWU514", WARNING, "Tools", "Pipe")
def lost_content_event(ext: Extension) -> Hits:
    '''Text that is sent as a content event does not stay in the reply.

    In native function calling, the default from 0.10.0, a tool's `message`, `replace`, `chat:message` and
    `chat:message:delta` events leave no trace in the finished reply. A pipe that answers only through
    `message` events leaves a reply that is blank until the page is reloaded.

    Example:
        class Tools:
            async def now(self, __event_emitter__=None) -> str:
                """Tell the time."""
    -           await __event_emitter__({"type": "message", "data": {"content": "noon"}})
    -           return "The time is shown."
    +           return "noon"
    '''
    if ext.kind == "Tools":
        message = (
            "in native function calling, a tool's content events are absent from the finished reply; "
            "return the text instead"
        )
    else:
        message = (
            "the pipe returns no text, so its 'message' events leave a reply that is "
            "blank until a reload; return or yield the text"
        )
    yield from _once_each((emit, message) for emit in emits(ext) if _is_lost_content(ext, emit))


def _crashes(ext: Extension, emit: Emit) -> bool:
    document = emit.data.get("document") if emit.data and emit.type in events.CITATIONS else None
    if not document:
        return False
    is_converted = ext.old_values.path(document) in ("builtins.str()", "json.dumps()")
    return (
        is_converted
        or literals.is_text(literals.display(ext.old_values, document))
        or _is_text_parameter(ext, document)
    )


def _is_text_parameter(ext: Extension, node: ast.expr) -> bool:
    bindings = ext.index.bindings(node) if isinstance(node, ast.Name) else ()
    is_declared = [
        isinstance(b, ast.arg) and ext.old_values.path(b.annotation) == "builtins.str" for b in bindings
    ]
    return is_declared == [True]


@rule("OWU515", ERROR)
def citation_crashes_page(ext: Extension) -> Hits:
    '''A citation's `document` is text, not a list.

    The page throws on it. The citation is stored, so that chat no longer opens.

    Example:
        class Tools:
            async def now(self, __event_emitter__=None) -> str:
                """Tell the time."""
    -           data = {"document": "noon", "source": {"name": "Clock"}}
    +           data = {"document": ["noon"], "source": {"name": "Clock"}}
                await __event_emitter__({"type": "citation", "data": data})
                return "noon"
    '''
    message = (
        "a citation whose 'document' is text crashes the page, and that chat no longer opens; "
        "wrap it in a list"
    )
    yield from _once_each((emit, message) for emit in emits(ext) if _crashes(ext, emit))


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
    yield from _once_each(
        (
            emit,
            f"the emitter returns None at once, so the answer to this '{emit.type}' is lost; "
            "use __event_call__",
        )
        for emit in emits(ext)
        if emit.channel == hooks.EMITTER and emit.type in events.QUESTIONS
    )


@rule("OWU517", ERROR, "Pipe")
def unguarded_emitter(ext: Extension) -> Hits:
    """A pipe calls its emitter without checking that there is one.

    For a request with no chat session, such as a background task or a plain API call, the emitter is `None`.

    Example:
        class Pipe:
            async def pipe(self, body: dict, __event_emitter__=None):
    -           await __event_emitter__({"type": "status", "data": {"description": "Thinking"}})
    +           if __event_emitter__:
    +               await __event_emitter__({"type": "status", "data": {"description": "Thinking"}})
                return "noon"
    """
    pipe = ext.hooks.get("pipe")
    if not pipe or not emits(ext) or ext.index.reads("__task__") or ext.mentions_text("task"):
        return

    def is_exposed(node: ast.AST) -> bool:
        return not any(flow.conditions(ext.index, node)) and not flow.enclosing_try(
            ext.index, node, "TypeError", *flow.BROAD
        )

    def callees(scope: Scope) -> list[Scope]:
        return [edge.callee for edge in calls_from(ext)[scope] if is_exposed(edge.call)]

    exposed = spread([pipe], callees)
    for emit in emits(ext):
        is_replaced = len(pipe.bindings.get(emit.channel, ())) != 1
        if emit.scope in exposed and not is_replaced and is_exposed(emit.call):
            message = (
                f"{emit.channel} is None in a background task or a plain API call, so the pipe fails there"
            )
            yield OldHit(emit.call.func, f"{message}; test it first")
            return

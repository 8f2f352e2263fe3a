"""OWU512, OWU513 and OWU515: what an event holds."""

from ..extension.base import Extension
from ..extension.replies import event_faults
from ..extension.replies.events import Event, events_sent
from ..extension.replies.lost_events import lost_texts
from ..extension.server_use import features
from ..findings import Hit, Outcome
from ..server import events, hooks
from .base import ERROR, WARNING, Hits, nearest, quoted, rule


@rule("OWU512", WARNING)
def unknown_event_type(ext: Extension) -> Hits:
    '''An event that is meant to be shown has a type that the chat page does not know.

    The page ignores it. The common types are `status`, `notification`, `citation`, `files` and `embeds`.
    A type that came with a later release than the target is reported too.

    A script in the page may listen for types of its own, so an unknown type is reported only if it is nearly
    a known one, if its data holds text for the user, or if `__event_call__` waits for an answer to it. Give
    a type of your own a prefix, as in `my-pipe:step`.

    Example:
        class Tools:
            async def now(self, __event_emitter__=None) -> str:
                """Tell the time."""
    -           await __event_emitter__({"type": "progress", "data": {"description": "Looking"}})
    +           await __event_emitter__({"type": "status", "data": {"description": "Looking"}})
                return "noon"
    '''
    for feature in features.too_new(ext, features.event_types):
        yield Hit(
            feature.node,
            feature.problem,
            Outcome.NOT_SHOWN,
            feature.remedy,
            effect=feature.effect,
            once_for=feature.what,
        )
    for event in events_sent(ext):
        where = event.call.func
        if event.fields and event.fields.keys and event.fields.lacks("type"):
            meant = events.meant_as(event.data.items if event.data else event.fields.items)
            remedy = f"send {events.sample(meant or 'status')}"
            yield Hit(where, "this event has no 'type'", Outcome.NOT_SHOWN, remedy, once_for=event.scope)
        for kind in event.types:
            if not events.is_known(kind) and (remedy := _remedy_for_type(event, kind)):
                is_question = event.emit.channel == hooks.EVENT_CALL
                yield Hit(
                    where,
                    f"the page does not know events of type {quoted(kind)}",
                    Outcome.NOT_SHOWN,
                    remedy,
                    effect="the call waits in vain for an answer" if is_question else None,
                    once_for=(event.scope, kind),
                )


def _remedy_for_type(event: Event, kind: str) -> str:
    """Empty where the type may be meant for a listener of the author's own."""
    if meant := nearest(kind, [*events.NEEDED_KEY, *events.QUESTIONS], 0.8):
        needed = events.NEEDED_KEY.get(meant)
        has_other_data = needed and event.data and event.data.lacks(needed)
        return f"send {events.sample(meant)}" if has_other_data else f"did you mean '{meant}'?"
    if ":" in kind:
        return ""
    if event.emit.channel == hooks.EVENT_CALL:
        return "the page answers only 'confirmation', 'input' and 'execute'"
    meant = events.meant_as(event.data.items) if event.data else None
    return f"send {events.sample(meant)}" if meant else ""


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
    lacking = [event for event in events_sent(ext) if event_faults.lacks_content(ext, event)]
    lost_anyway = {lost.event.call for lost in lost_texts(ext)} if lacking else set()
    for event in lacking:
        if event.type and event.call not in lost_anyway:
            yield Hit(
                event.call.func,
                f"this '{event.type}' event has no data['{events.NEEDED_KEY[event.type]}']",
                Outcome.NOT_SHOWN,
                f"send {events.sample(event.type)}",
                once_for=(event.scope, event.type),
            )


@rule("OWU515", ERROR)
def citation_crashes_page(ext: Extension) -> Hits:
    '''A citation's `document` is text or a dict, not a list.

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
    for event in events_sent(ext):
        if kind := event_faults.crashing_document(ext, event):
            yield Hit(
                event.call.func,
                f"this citation's 'document' is {kind}",
                Outcome.RESULT_LOST,
                'write "document": [text]',
                effect="the page crashes and that chat no longer opens",
                once_for=event.scope,
            )

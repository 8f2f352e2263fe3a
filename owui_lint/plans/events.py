"""Await an event that was never sent."""

from ..extension.base import Extension
from ..extension.replies import event_faults
from ..extension.replies.events import Emit, events_by_emit
from ..server import events, hooks
from .coroutines import add_await
from .steps import Fix, Withheld, plan


@plan
def await_event(ext: Extension, emit: Emit) -> Fix:
    sent = events_by_emit(ext)[emit]
    if any(event_faults.is_broken(ext, event) for event in sent):
        raise Withheld("the event is faulty, and would now raise or crash the page")
    if emit.channel == hooks.EVENT_CALL:
        risk = "the call will wait for the user's answer"
    elif not all(event.type in events.NOTES and event.data for event in sent):
        risk = "the event may change the reply, or run code in the page"
    elif not all(callee.is_async for callee in ext.values.of(emit.call.func).without_none):
        risk = "what stands in for the emitter may give nothing to await"
    else:
        risk = ""
    fix = add_await(ext, emit.call, risk)
    assert fix is not None
    return fix

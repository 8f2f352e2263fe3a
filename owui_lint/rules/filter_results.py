"""OWU703: what a filter's hooks hand back."""

import ast

from ..extension.base import Extension
from ..extension.signatures import takes_payload
from ..findings import Hit, Outcome
from ..plans.hooks import return_payload
from ..python.endings import results, returns, returns_of_none
from ..python.scopes import Function
from ..server import hooks
from .base import ERROR, Hits, rule

_NO_PAYLOAD = (str, bytes, list, tuple, set, int, float, bool)
_LATE_EFFECTS = {
    "stream": "every chunk is dropped",
    "outlet": "the edits of the outlet filters are discarded",
}


@rule("OWU703", ERROR, "Filter")
def filter_result(ext: Extension) -> Hits:
    """A filter hook does not hand the payload back.

    Its result replaces the payload. `None`, text, a list or a generator from `inlet` or `request` fails the
    chat, with an error that tells the user nothing; to refuse a request, raise an exception with a message.
    `None` from `outlet` discards the edits, and from `stream` drops the chunk, which is reported only if
    every chunk is dropped.

    Fix: adds `return body`. As `None` stops a chat, a filter may be blocking by it. So the fix is safe only
    in a hook that has no `return`, and is either an outlet or does nothing but edit the payload in place,
    log, emit and raise: no branch without an edit, no caught error, and no text of a message that is read
    and not put back. Otherwise unsafe, and always in `stream`. No fix for any other result, or if the
    payload's name is bound to something else.

    Example:
        class Filter:
            async def inlet(self, body: dict):
                body["temperature"] = 0
    +           return body
    """
    for name, hook in ext.hooks.items():
        if hook.is_wrapped or not takes_payload(name, hook):
            continue
        if hook.is_generator:
            problem = f"{name} is a generator, and that object replaces the payload"
            yield Hit(
                hook.node, problem, Outcome.CALL_FAILS, f"write 'return {hooks.payload(name)}', not 'yield'"
            )
        else:
            yield from _none_results(ext, name, hook)
            yield from _other_results(ext, name, hook) if name not in _LATE_EFFECTS else ()


def _none_results(ext: Extension, name: str, hook: Function) -> Hits:
    empty, at_end = returns_of_none(ext.program, hook), ext.summaries.falls_off(hook)
    lets_chunks_pass = name == "stream" and len(empty) < len(returns(ext.program, hook))
    if not (empty or at_end) or lets_chunks_pass:
        return
    remedy = f"write 'return {hooks.payload(name)}'"
    if name not in _LATE_EFFECTS:
        remedy += ', or to refuse the request, raise Exception("why")'
    fix = return_payload(ext, name, hook, empty, at_end)
    places: list[ast.AST] = [*empty] or [hook.node]
    how = "returns None here" if empty else "can end without a result"
    for where in places:
        yield Hit(
            where,
            f"{name} {how}, which replaces the payload",
            Outcome.RESULT_LOST if name in _LATE_EFFECTS else Outcome.CALL_FAILS,
            remedy,
            fix,
            effect=_LATE_EFFECTS.get(name, "the chat fails"),
            once_for=hook,
        )


def _other_results(ext: Extension, name: str, hook: Function) -> Hits:
    for result in results(ext.program, hook, lambda value: value.kind in _NO_PAYLOAD):
        values = result.values.without_none
        if values.kind in _NO_PAYLOAD:
            yield Hit(
                result.node,
                f"{name} returns {next(iter(values)).describe()} here, which replaces the payload",
                Outcome.CALL_FAILS,
                "write 'return body', or to refuse the request, raise Exception(\"why\")",
                effect="the chat fails",
                once_for=hook,
            )

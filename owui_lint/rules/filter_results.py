"""OWU703: what a filter's hooks hand back."""

import ast

from ..extension.base import Extension
from ..extension.handed.signatures import takes_payload
from ..findings import Hit, Outcome
from ..plans.hooks import return_payload
from ..plans.steps import Fix
from ..python.endings import results, returns, returns_of_none
from ..python.evaluation.containers import Display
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

    Its result replaces the payload. `None`, text, a list, a generator or a dict with no `messages` from
    `inlet` or `request` fails the chat, with an error that tells the user nothing; to refuse a request, raise
    an exception with a message. From `outlet` such a result discards the edits. `None` from `stream` drops
    the chunk, which is reported only if every chunk is dropped.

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
            yield from _other_results(ext, name, hook) if name != "stream" else ()


def _none_results(ext: Extension, name: str, hook: Function) -> Hits:
    empty, at_end = returns_of_none(ext.program, hook), ext.summaries.falls_off(hook)
    lets_chunks_pass = name == "stream" and len(empty) < len(returns(ext.program, hook))
    if not (empty or at_end) or lets_chunks_pass:
        return
    fix = return_payload(ext, name, hook, empty, at_end)
    yield from (_hit(name, statement, "returns None here", fix) for statement in empty)
    if not empty:
        yield _hit(name, hook.node, "can end without a result", fix)


def _other_results(ext: Extension, name: str, hook: Function) -> Hits:
    for result in results(
        ext.program, hook, lambda value: value.kind in _NO_PAYLOAD or type(value) is Display
    ):
        values = result.values.without_none
        made = values.only
        keys = made.keys(ext.program) if isinstance(made, Display) and made.kind is dict else None
        if values.kind in _NO_PAYLOAD:
            what = next(iter(values)).describe()
        elif keys is not None and "messages" not in keys:
            what = "a dict with no 'messages'"
        else:
            continue
        yield _hit(name, result.node, f"returns {what} here", None)


def _hit(name: str, where: ast.AST, how: str, fix: Fix | None) -> Hit:
    problem, remedy = f"{name} {how}, which replaces the payload", f"write 'return {hooks.payload(name)}'"
    if name in _LATE_EFFECTS:
        return Hit(where, problem, Outcome.RESULT_LOST, remedy, fix, _LATE_EFFECTS[name], once_for=name)
    remedy += ', or to refuse the request, raise Exception("why")'
    return Hit(where, problem, Outcome.CALL_FAILS, remedy, fix, "the chat fails", once_for=name)

"""Events whose text, sources or files do not stay in the chat."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...python.endings import may_follow
from ...python.evaluation.value import Method
from ...python.following.tracing import Traced, own_call, sources
from ...python.following.uses import How
from ...python.following.wording import Wording
from ...python.scopes import Function, Routine, Scope, last_name
from ...server import events, hooks, versions
from ..base import Extension, cached
from ..reach import entry_points, run_by
from .events import Event, events_sent, values_of
from .reply_edits import content_edits

# In a function with more, each of them is taken to follow each event.
MAX_RETURNS = 40

_STORING_METHODS = ("upsert_message_to_chat_by_id_and_message_id", "add_message_files_by_id_and_message_id")


class LostText(NamedTuple):
    event: Event
    hook: str  # a hook's name, or hooks.TOOL


def _senders(ext: Extension, event: Event) -> list[Function]:
    return [function for function in entry_points(ext) if event.scope in run_by(ext, function)]


@cached
def lost_texts(ext: Extension) -> list[LostText]:
    """The content events whose text is in the finished reply in no other way."""
    found = []
    for event in events_sent(ext):
        if not _has_reply_text(ext, event):
            continue
        senders = _senders(ext, event)
        roles = {ext.host.entry_points[function] for function in senders}
        if len(roles) == 1 and _is_dropped(ext, senders[0]) and not _is_also_handed_back(ext, event, senders):
            found.append(LostText(event, roles.pop()))
    return found


def _has_reply_text(ext: Extension, event: Event) -> bool:
    if not event.type or (events.first_release(event.type) or ()) > ext.server:
        return False
    if event.type == events.COMPLETION:
        return bool(values_of(ext, event.data_items("content")).without_none)
    return event.type in events.CONTENT


def _is_dropped(ext: Extension, sender: Function) -> bool:
    hook = ext.host.entry_points[sender]
    if hook == hooks.TOOL:
        return ext.server >= versions.NATIVE_CALLING
    if hook == "pipe":
        is_overwritten = sender.is_generator and ext.server >= versions.REPLY_ASSEMBLED
        return is_overwritten or ext.server >= versions.CONTENT_FROM_OUTPUT
    return hook in ("outlet", "action") and ext.server >= versions.OUTPUT_SHOWN


def _is_also_handed_back(ext: Extension, event: Event, senders: list[Function]) -> bool:
    texts = [
        end.node
        for item in event.data_items("content")
        for end in sources(ext.program, item, to_callers=True)
    ]
    if not texts:
        return event.data is None or not event.data.lacks("content")
    if any(_is_collected_out_of_sight(ext, item.node) for item in event.data_items("content")):
        return True
    wording = _wording_beside(ext, event, senders)
    if ext.kind == "Pipe" and event.type in events.REPLACING:
        # Each replaces the one before, so they are previews if the reply is made of the same.
        parts = [part for text in texts for part in _variable_parts(ext, text)]
        if any(map(wording.includes, parts)):
            return True
    return all(map(wording.includes, texts))


def _is_collected_out_of_sight(ext: Extension, text: ast.AST) -> bool:
    """A list that cannot be followed may be the one that the reply is joined from."""
    bindings = ext.flow.bindings(text) if isinstance(text, ast.Name) else ()
    calls = [use.site for binding in bindings for use in ext.graph.uses(binding) if use.how is How.ARGUMENT]
    return any(
        last_name(call) == "append" and not ext.values.of(call.func).are_all(Method)
        for call in calls
        if isinstance(call, ast.Call)
    )


def _variable_parts(ext: Extension, text: ast.AST) -> list[ast.AST]:
    operands = [text.left, text.right] if isinstance(text, ast.BinOp) else [text]
    ends = [end for operand in operands for end in sources(ext.program, Traced(operand), to_callers=True)]
    return [end.node for end in ends if not isinstance(end.node, ast.Constant)]


def _wording_beside(ext: Extension, event: Event, senders: list[Function]) -> Wording:
    """What the reply is made of, in a call in which the event is sent. Most events share theirs."""
    returns = event.scope.all(ast.Return)
    call = event.call if 0 < len(returns) <= MAX_RETURNS else None
    key = (Wording, event.scope, call)
    if key not in ext.cache:
        wholes = frozenset(
            part for sender in senders for part in _handed_back(ext, event.scope, call, sender)
        )
        if (Wording, wholes) not in ext.cache:
            ext.cache[Wording, wholes] = Wording(ext.program, wholes)
        ext.cache[key] = ext.cache[Wording, wholes]
    wording: Wording = ext.cache[key]
    return wording


def _handed_back(ext: Extension, scope: Scope, call: ast.Call | None, sender: Function) -> Iterator[ast.expr]:
    hook = ext.host.entry_points[sender]
    if hook in ("outlet", "action"):
        statements = [ext.index.statement(edit.site) for edit in content_edits(ext)]
        yield from (
            each.value for each in statements if isinstance(each, ast.Assign | ast.AugAssign | ast.Expr)
        )
        return
    yield from _results_after(ext, scope, call, (sender,))
    if hook == "pipe":
        yield from (
            node.value for inner in run_by(ext, sender) for node in inner.all(ast.Yield) if node.value
        )


def _results_after(
    ext: Extension, scope: Scope, call: ast.Call | None, chain: tuple[Routine, ...]
) -> Iterator[ast.expr]:
    """What the last function of a chain of callers may return, once a call in a scope has run."""
    function = chain[-1]
    leads = [
        site for site in ext.reach.sites_in(function) if site.function and scope in run_by(ext, site.function)
    ]
    sendings = [site.call for site in leads] + ([call] if call and scope is function else [])
    for statement in function.all(ast.Return):
        is_after = not sendings or any(may_follow(ext.program, sending, statement) for sending in sendings)
        if not statement.value or not is_after:
            continue
        site = own_call(ext.program, statement.value)
        if site and site in leads and site.function and site.function not in chain:
            yield from _results_after(ext, scope, call, (*chain, site.function))
        else:
            yield statement.value


def unstored_events(ext: Extension) -> Iterator[tuple[Event, str]]:
    """The events that only the open page sees, each with the type that the server would store."""
    if ext.server < versions.SERVER_SAVES_REPLY or ext.index.calls(*_STORING_METHODS):
        return
    sent = events_sent(ext)
    types = {kind for event in sent for kind in event.types}
    for event in sent:
        if event.type == events.COMPLETION and values_of(ext, event.data_items("sources")).without_none:
            yield from [(event, "source")] if types.isdisjoint(events.CITATIONS) else []
        elif (twin := events.STORED_TWIN.get(event.type or "")) and twin not in types:
            yield event, twin


def is_told_by_a_note(ext: Extension, texts: list[ast.expr]) -> bool:
    """Whether a status or a notification shows the user the same."""
    notes = [event for event in events_sent(ext) if event.type in events.NOTES]
    shown = [item.node for event in notes for item in event.data_items(events.NEEDED_KEY[str(event.type)])]
    wording = Wording(ext.program, shown)
    return bool(texts) and all(map(wording.includes, texts))

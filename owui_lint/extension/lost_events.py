"""Events whose text, sources or files do not stay in the chat."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..python.endings import may_follow
from ..python.scopes import Function, Routine
from ..python.tracing import own_call, sources
from ..python.wording import Wording
from ..server import events, hooks, versions
from .base import Extension, cached
from .events import Event, events_sent, values_of
from .reach import entry_points, run_by
from .reply_edits import content_edits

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
        if event.type not in events.CONTENT or (events.first_release(event.type) or ()) > ext.server:
            continue
        senders = _senders(ext, event)
        roles = {ext.host.entry_points[function] for function in senders}
        if len(roles) == 1 and _is_dropped(ext, senders[0]) and not _is_also_handed_back(ext, event, senders):
            found.append(LostText(event, roles.pop()))
    return found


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
    wholes = frozenset(part for sender in senders for part in _handed_back(ext, event, sender))
    if (Wording, wholes) not in ext.cache:
        ext.cache[Wording, wholes] = Wording(ext.program, wholes)
    return all(map(ext.cache[Wording, wholes].includes, texts))


def _handed_back(ext: Extension, event: Event, sender: Function) -> Iterator[ast.expr]:
    hook = ext.host.entry_points[sender]
    if hook in ("outlet", "action"):
        statements = [ext.index.statement(edit.site) for edit in content_edits(ext)]
        yield from (
            each.value for each in statements if isinstance(each, ast.Assign | ast.AugAssign | ast.Expr)
        )
        return
    yield from _results_after(ext, event, sender, ())
    for scope in run_by(ext, sender) if hook == "pipe" else ():
        yield from (node.value for node in scope.all(ast.Yield) if node.value)


def _results_after(
    ext: Extension, event: Event, function: Routine, callers: tuple[Routine, ...]
) -> Iterator[ast.expr]:
    """What a function may return in a call in which it, or a helper, has sent the event."""
    sites = ext.reach.sites_in(function)
    leads = [site for site in sites if site.function and event.scope in run_by(ext, site.function)]
    sendings = [site.call for site in leads] + [event.call] * (event.scope is function)
    for statement in function.all(ast.Return):
        is_after = not sendings or any(may_follow(ext.program, call, statement) for call in sendings)
        if not statement.value or not is_after:
            continue
        site = own_call(ext.program, statement.value)
        if site and site in leads and site.function and site.function not in callers:
            yield from _results_after(ext, event, site.function, (*callers, site.function))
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

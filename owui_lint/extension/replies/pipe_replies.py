"""What a pipe returns or yields as its reply."""

import ast
import re
from collections.abc import Callable, Iterator

from ...python.endings import Result, results
from ...python.evaluation.containers import Display
from ...python.evaluation.library import Imported
from ...python.evaluation.objects import Generator, OwnFunction
from ...python.evaluation.value import NONE, Caught, Value, one
from ...python.following.tracing import Traced, leading_text, sources, values_at
from ...python.scopes import Function, Routine
from ...python.supposing import Supposition
from ...server import events, replies
from ..base import Extension
from ..handed.shapes import Payload
from .events import events_sent
from .foreign_items import HTTP_RESPONSE
from .listings import lists_no_model
from .tasks import in_a_chat, in_tasks

_NO_REPLY = (list, tuple, set, int, float, bytes)
_NO_CHUNK = (int, float, bool, list, tuple, set, type(None))


def plain_pipe(ext: Extension) -> Function | None:
    """The hook, unless a decorator may change its result, or there is no model to chat with."""
    pipe = ext.hooks.get("pipe")
    return pipe if pipe and not pipe.is_wrapped and not lists_no_model(ext) else None


def gives_nothing(ext: Extension, pipe: Function) -> bool:
    """Whether a pipe has no result, raises nothing, and sends no event that is more than a note."""
    if pipe.is_generator or pipe.all(ast.Raise) or ext.summaries.returns(pipe) != one(NONE):
        return False
    return all(event.type in events.NOTES for event in events_sent(ext))


def doubtful_results(ext: Extension, pipe: Function) -> Iterator[Result]:
    return results(ext.program, pipe, lambda value: value.kind is dict or bool(_never_a_reply(value)))


def _never_a_reply(value: Value) -> str | None:
    if isinstance(value, Imported) and re.fullmatch(HTTP_RESPONSE, value.path):
        return "an HTTP response"
    is_unread = value.kind in _NO_REPLY or isinstance(value, Caught | OwnFunction)
    return value.describe() if is_unread else None


def no_reply(ext: Extension, result: Result) -> str | None:
    """What a result is, if the server reads no text from it in a chat."""
    value = result.values.only
    if what := _never_a_reply(value):
        return what
    if isinstance(value, Payload) and not _may_become_a_reply(ext, result):
        return None if _shows_media(ext) else "the request's own body"
    keys = value.keys(ext.program) if isinstance(value, Display) and value.kind is dict else None
    if keys and keys.isdisjoint(replies.REPLY_KEYS):
        return "a dict with no 'choices'"
    if keys and _is_whole_completion(ext, result) and _is_made_in_a_chat(ext, result):
        return "a whole completion, whose 'message' a streamed chat does not read"
    return None


def _shows_media(ext: Extension) -> bool:
    """A pipe whose work is a file or an embed may well mean to give no text."""
    media = {*events.STORED_TWIN, *events.STORED_TWIN.values()}
    return any(event.type in media for event in events_sent(ext))


def _may_become_a_reply(ext: Extension, result: Result) -> bool:
    changes = ext.containers.changes(result.source.node)
    return any(map(changes.may_set, replies.REPLY_KEYS))


def _is_whole_completion(ext: Extension, result: Result) -> bool:
    choices = ext.values.elements(ext.values.items(result.values, "choices").without_none)
    keys = [choice.keys(ext.program) if isinstance(choice, Display) else None for choice in choices]
    return bool(keys) and all(each and "message" in each and "delta" not in each for each in keys)


def _is_made_in_a_chat(ext: Extension, result: Result) -> bool:
    allows, returned = in_a_chat(ext).allows, Traced(result.node)
    return result.source in sources(ext.program, returned, may_run=allows)


def unreadable_chunks(ext: Extension, pipe: Function) -> list[tuple[ast.Yield, str]]:
    """The chunks on which a chat's stream raises, each with what it is."""
    return _reached_chunks(ext, pipe, _unreadable_kind, in_a_chat(ext))


def stream_only_chunks(ext: Extension, pipe: Function) -> list[tuple[ast.Yield, str]]:
    """The chunks that a background task gets, though the server can read them only as part of a stream."""
    return _reached_chunks(ext, pipe, _stream_only_kind, next(iter(in_tasks(ext).values())))


def _reached_chunks(
    ext: Extension, pipe: Function, judge: Callable[[Extension, ast.expr], str | None], occasion: Supposition
) -> list[tuple[ast.Yield, str]]:
    faulty = {
        node: kind for node in ext.index.all(ast.Yield) if node.value and (kind := judge(ext, node.value))
    }
    reached = _chunks(ext, pipe, occasion.allows) if faulty else ()
    return [(node, faulty[node]) for node in reached if node in faulty and ext.guards.can_run(node)]


def _unreadable_kind(ext: Extension, chunk: ast.expr) -> str | None:
    values = ext.values.of(chunk)
    is_unreadable = values.kind in _NO_CHUNK or isinstance(values.only, Caught)
    return next(iter(values)).describe() if is_unreadable else None


def _stream_only_kind(ext: Extension, chunk: ast.expr) -> str | None:
    kind = ext.values.of(chunk).kind
    if kind in (dict, bytes):
        return "a dict" if kind is dict else "bytes"
    starts = leading_text(ext.program, Traced(chunk)) if kind is str else []
    return "a 'data:' line" if any(start.startswith(replies.STREAM_LINE) for start in starts) else None


def _chunks(ext: Extension, pipe: Function, may_run: Callable[[ast.AST], bool]) -> Iterator[ast.Yield]:
    """The `yield` expressions whose values the server gets: the pipe's own, and those that it relays."""
    pending: list[Routine] = [pipe] if pipe.is_generator else []
    for statement in pipe.all(ast.Return):
        if statement.value and ext.values.of(statement.value).each(Generator) and may_run(statement):
            pending += _generators(ext, statement.value, may_run)
    seen = set(pending)
    for generator in pending:
        relays = [node.value for node in generator.all(ast.YieldFrom) if may_run(node)]
        for node in filter(may_run, generator.all(ast.Yield)):
            loops = _relaying_loops(ext, node)
            relays += [loop.iter for loop in loops]
            if not loops:
                yield node
        inner = {found for relay in relays for found in _generators(ext, relay, may_run)} - seen
        pending += inner
        seen |= inner


def _generators(ext: Extension, node: ast.expr, may_run: Callable[[ast.AST], bool]) -> list[Routine]:
    ends = sources(ext.program, Traced(node), to_callers=True, may_run=may_run)
    return [value.function for end in ends for value in values_at(ext.program, end).each(Generator)]


def _relaying_loops(ext: Extension, node: ast.Yield) -> list[ast.For | ast.AsyncFor]:
    """As in `for chunk in self._stream(): yield chunk`."""
    ends = sources(ext.program, Traced(node.value)) if node.value else []
    parents = [ext.index.parents.get(end.node) for end in ends]
    return [parent for parent in parents if isinstance(parent, ast.For | ast.AsyncFor)]

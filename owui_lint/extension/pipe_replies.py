"""What a pipe returns or yields as its reply."""

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..python.containers import Display
from ..python.endings import Result, returns
from ..python.idleness import is_idle_call
from ..python.library import Imported
from ..python.objects import Generator, OwnFunction
from ..python.scopes import Function, Routine
from ..python.source import end_of, start_of
from ..python.supposing import Open
from ..python.tracing import Traced, leading_text, sources, values_at
from ..python.uses import How
from ..python.value import NONE, UNKNOWN, one
from ..server import events, replies
from .base import Extension
from .events import events_sent
from .listings import lists_no_model
from .shapes import Payload
from .tasks import in_a_chat, in_tasks, task_reads


def plain_pipe(ext: Extension) -> Function | None:
    """The hook, unless a decorator may change its result, or there is no model to chat with."""
    pipe = ext.hooks.get("pipe")
    return pipe if pipe and not pipe.is_wrapped and not lists_no_model(ext) else None


def gives_nothing(ext: Extension, pipe: Function) -> bool:
    """Whether a pipe has no result, raises nothing, and sends no event that is more than a note."""
    if pipe.is_generator or pipe.all(ast.Raise) or ext.summaries.returns(pipe) != one(NONE):
        return False
    return all(event.type in events.NOTES for event in events_sent(ext))


def no_reply(ext: Extension, result: Result) -> str | None:
    """What a result is, if the server reads no text from it in a chat."""
    value = result.values.only
    if value.kind in (list, tuple, set, int, float, bytes):
        return value.describe()
    if isinstance(value, Payload) and not _may_become_a_reply(ext, result):
        return "the request's own body"
    keys = value.keys(ext.program) if isinstance(value, Display) and value.kind is dict else None
    if keys and keys.isdisjoint(replies.REPLY_KEYS):
        return "a dict with no 'choices'"
    if keys and _is_whole_completion(ext, result) and _is_made_in_a_chat(ext, result):
        return "a whole completion, whose 'message' a streamed chat does not read"
    return None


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


def chunks(ext: Extension, pipe: Function, may_run: Callable[[ast.AST], bool]) -> Iterator[ast.Yield]:
    """The `yield` expressions whose values the server gets: the pipe's own, and those that it relays."""
    pending: list[Routine] = [pipe] if pipe.is_generator else []
    for statement in returns(ext.program, pipe):
        if statement.value and may_run(statement):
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
    ends = sources(ext.program, Traced(node), may_run=may_run)
    return [value.function for end in ends for value in values_at(ext.program, end).each(Generator)]


def _relaying_loops(ext: Extension, node: ast.Yield) -> list[ast.For | ast.AsyncFor]:
    """As in `for chunk in self._stream(): yield chunk`."""
    ends = sources(ext.program, Traced(node.value)) if node.value else []
    parents = [ext.index.parents.get(end.node) for end in ends]
    return [parent for parent in parents if isinstance(parent, ast.For | ast.AsyncFor)]


def stream_only_kind(ext: Extension, node: ast.Yield) -> str | None:
    """What a chunk is, if the server can read it only as part of a stream."""
    if not node.value:
        return None
    kind = ext.values.of(node.value).kind
    if kind in (dict, bytes):
        return "a dict" if kind is dict else "bytes"
    is_line = any(
        text.startswith(replies.STREAM_LINE) for text in leading_text(ext.program, Traced(node.value))
    )
    return "a 'data:' line" if is_line else None


class TaskBranch(NamedTuple):
    """A branch that answers some of a chat's tasks in short, while the others go on to the pipe's work."""

    test: ast.expr
    missed: list[str]


def partial_task_branch(ext: Extension) -> TaskBranch | None:
    comparisons = _task_comparisons(ext)
    if not comparisons:
        return None
    verdicts = {
        task: [supposed.value(test) for test in comparisons] for task, supposed in in_tasks(ext).items()
    }
    if any(isinstance(verdict, Open) for each in verdicts.values() for verdict in each):
        return None
    missed = [task for task, each in verdicts.items() if not any(each)]
    for test in comparisons if missed else []:
        branch = ext.index.statement(test)
        is_taken = any(supposed.value(test) for supposed in in_tasks(ext).values())
        if is_taken and isinstance(branch, ast.If) and _spares_work(ext, branch):
            return TaskBranch(test, missed)
    return None


def _task_comparisons(ext: Extension) -> list[ast.Compare]:
    """Empty unless the name of the task is only printed, and compared with `==` or `in`."""
    found = set()
    for use in (use for read in task_reads(ext) for use in ext.graph.uses(read)):
        site = use.site
        if isinstance(site, ast.Compare) and isinstance(site.ops[0], ast.Eq | ast.In):
            found.add(site)
        elif use.how is not How.FORMATTED and not (
            isinstance(site, ast.Call) and is_idle_call(ext.program, site)
        ):
            return []
    return sorted(found, key=start_of)


def _spares_work(ext: Extension, branch: ast.If) -> bool:
    if ext.program.control.passes(branch.body):
        return False
    calls = ext.index.scope_of(branch).all(ast.Call)
    later = [call for call in calls if start_of(call) > end_of(branch.body[-1])]
    return any(_is_work(ext, call) for call in later)


def _is_work(ext: Extension, call: ast.Call) -> bool:
    callee = ext.values.of(call.func).only
    is_outside = callee is UNKNOWN or isinstance(callee, Imported | OwnFunction) or callee.is_async
    return is_outside and not is_idle_call(ext.program, call)

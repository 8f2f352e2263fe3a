"""Calls of the emitter on occasions when the server passes None for it."""

import ast
from collections.abc import Callable

from ...python.evaluation.value import NONE, Union
from ...python.following.uses import How
from ...python.supposing import Open, Supposition
from ...server.forms import Occasion
from ..base import Extension
from ..handed.shapes import Channel, Handed
from ..running.loop import holding
from .events import Emit, emits
from .tasks import in_tasks


def emits_of_none(ext: Extension) -> list[Emit]:
    """The uncaught calls of the emitter that a pipe makes in a task, or `stream` on a plain API call."""
    hook = ext.hooks.get("pipe") or ext.hooks.get("stream")
    if not hook:
        return []

    occasions = list(in_tasks(ext).values()) if ext.kind == "Pipe" else [_on_an_api_call(ext)]
    exposed = [emit for emit in emits(ext) if _is_bare_channel(ext.values.of(emit.call.func))]

    def reached(passes: Callable[[ast.AST], bool]) -> list[Emit]:
        return [
            emit for emit in exposed if any(each.is_reached(emit.call, hook, passes) for each in occasions)
        ]

    # A handler's emit counts where another emit can lead to it. Otherwise the work had failed already.
    if not reached(lambda node: not _is_in_handler(ext, node)):
        return []
    return reached(lambda node: _ends_the_hook(ext, node))


def _is_in_handler(ext: Extension, node: ast.AST) -> bool:
    return any(isinstance(parent, ast.ExceptHandler) for _, parent in ext.index.ancestors(node))


def _ends_the_hook(ext: Extension, call: ast.AST) -> bool:
    """Whether an error in a call gets as far as the server."""
    return not (ext.guards.catcher(call, "TypeError") or _runs_detached(ext, call))


def _runs_detached(ext: Extension, call: ast.AST) -> bool:
    """Whether it hands one of the file's coroutines to a task that nothing awaits."""
    if not isinstance(call, ast.Call) or not any(site.function for site in ext.calls.targets(call)):
        return False
    task = ext.index.parents[call]
    if not isinstance(task, ast.Call) or not holding(ext).starts_task(call):
        return False
    is_in_group = ext.values.path(task.func).startswith("asyncio.TaskGroup")
    return not is_in_group and not any(use.how in (How.AWAITED, How.ARGUMENT) for use in ext.graph.uses(task))


def _on_an_api_call(ext: Extension) -> Supposition:
    def supposed(node: ast.expr) -> object:
        is_absent = any(Occasion.API in value.absent_when for value in ext.values.of(node).each(Handed))
        return None if is_absent else Open.UNRELATED

    return Supposition(ext.program, supposed)


def _is_bare_channel(callees: Union) -> bool:
    """With a stand-in among them, it is not known which of them is called."""
    is_ever_none = any(channel.absent_when for channel in callees.each(Channel))
    return is_ever_none and NONE in callees and callees.without_none.are_all(Channel)

"""Calls of the emitter on occasions when the server passes None for it."""

import ast

from ..python.supposing import Open, Supposition
from ..python.value import NONE, Union
from ..server.forms import Occasion
from .base import Extension
from .events import Emit, emits
from .shapes import Channel, Handed
from .tasks import in_tasks


def emits_of_none(ext: Extension) -> list[Emit]:
    """The uncaught calls of the emitter that a pipe makes in a task, or `stream` on a plain API call."""
    hook = ext.hooks.get("pipe") or ext.hooks.get("stream")
    if not hook:
        return []

    def is_uncaught(node: ast.AST) -> bool:
        return not ext.guards.catcher(node, "TypeError")

    occasions = list(in_tasks(ext).values()) if ext.kind == "Pipe" else [_on_an_api_call(ext)]
    exposed = [emit for emit in emits(ext) if _is_bare_channel(ext.values.of(emit.call.func))]
    return [
        emit for emit in exposed if any(each.is_reached(emit.call, hook, is_uncaught) for each in occasions)
    ]


def _on_an_api_call(ext: Extension) -> Supposition:
    def supposed(node: ast.expr) -> object:
        is_absent = any(Occasion.API in value.absent_when for value in ext.values.of(node).each(Handed))
        return None if is_absent else Open.UNRELATED

    return Supposition(ext.program, supposed)


def _is_bare_channel(callees: Union) -> bool:
    """With a stand-in among them, it is not known which of them is called."""
    is_ever_none = any(channel.absent_when for channel in callees.each(Channel))
    return is_ever_none and NONE in callees and callees.without_none.are_all(Channel)

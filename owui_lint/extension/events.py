"""Calls of the event emitter, wherever it has been passed."""

import ast
from typing import NamedTuple

from ..analysis import literals
from ..analysis.calls import in_use
from ..python.scopes import Scope, keyword, text_of, unpacks
from ..python.source import start_of
from ..server import hooks
from .base import Extension, cached

CHANNELS = (hooks.EMITTER, hooks.EVENT_CALL)


class Emit(NamedTuple):
    call: ast.Call
    scope: Scope
    channel: str
    payload: ast.expr | None
    event: dict[str, ast.expr] | None  # None if its keys are not all known
    types: list[str]  # what its type may be: a wrapper's callers can pass several
    type: str | None  # the one that it surely has
    data: dict[str, ast.expr] | None


@cached
def emits(ext: Extension) -> list[Emit]:
    """The calls that can run, in source order."""
    if "__event_" not in ext.source.text:
        return []
    index, values = ext.index, ext.old_values
    attributes = set(index.stored_attributes)
    local_names = set[str]().union(*(function.bindings for function in index.functions))
    found = []
    for scope in in_use(ext):
        for call in scope.all(ast.Call):
            callee = call.func
            if type(callee) is ast.Name:
                is_variable = callee.id in local_names and index.owner(callee.id, scope) not in (
                    None,
                    index.module,
                )
            else:
                is_variable = type(callee) is ast.Attribute and callee.attr in attributes
            if is_variable and (channel := values.path(callee)) in CHANNELS:
                found.append(_read(ext, call, scope, channel))
    return sorted(found, key=lambda emit: start_of(emit.call))


def _read(ext: Extension, call: ast.Call, scope: Scope, channel: str) -> Emit:
    values = ext.old_values
    payload = None if unpacks(call) else call.args[0] if call.args else keyword(call, "event_data")
    event = literals.entries(values, payload)
    options = (
        [text_of(option) for option in values.options(event["type"])] if event and "type" in event else []
    )
    data = literals.entries(values, event.get("data")) if event else None
    types = [option for option in options if option is not None]
    return Emit(call, scope, channel, payload, event, types, options[0] if len(options) == 1 else None, data)

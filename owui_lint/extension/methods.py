"""Methods that have lost their `self`, or their class."""

import ast

from ..python.scopes import Class, Function, last_name, text_of
from ..server import hooks
from .base import Extension, cached
from .settings.valves import valve_models

_JSON_TYPES = ("str", "int", "float", "bool", "dict", "list")
_PAYLOADS = ("body", "event")


def lacks_self(method: Function) -> bool:
    """Whether the parameter that gets the instance is missing, or is meant for something else."""
    if not method.is_bound:
        return False
    if not method.parameters:
        return True
    first = method.parameters[0]
    if method.is_wrapped or first.name in ("self", "cls") or first.is_variadic:
        return False
    if first.name in _PAYLOADS or first.name in hooks.ALL_INJECTED or first.default:
        return True
    if first.node.annotation and last_name(first.node.annotation) in _JSON_TYPES:
        return True
    return f":param {first.name}:" in (text_of(method.docstring) or "")


@cached
def stray_methods(ext: Extension) -> list[Function]:
    """Tools and hooks that are written as methods of the entry class, but are indented out of it."""
    if ext.is_opaque:
        return []
    return [
        function
        for function in ext.index.functions
        if function.parent is not ext.cls
        and _is_written_as_entry_point(ext, function)
        and _is_out_of_place(ext, function)
        and not _is_used(ext, function)
    ]


def _is_written_as_entry_point(ext: Extension, function: Function) -> bool:
    node = function.node
    if not node.args.args or node.args.args[0].arg != "self" or node.decorator_list:
        return False
    if ext.kind == "Tools":
        return not function.name.startswith("_") and function.name not in hooks.LIFECYCLE
    return function.name in hooks.of_class(ext.kind, ext.server)


def _is_out_of_place(ext: Extension, function: Function) -> bool:
    """Whether it stands in no class at all, or in the valves, with the entry class as the last one above."""
    if isinstance(function.parent, Class):
        is_in_valves = any(model.cls is function.parent for model in valve_models(ext).values())
        is_nested = function.parent.parent is ext.cls
        return is_in_valves and is_nested and _takes_injected(function)
    above = [
        statement
        for statement in ext.index.module.all(ast.ClassDef)
        if statement.lineno < function.node.lineno
    ]
    return bool(above) and max(above, key=lambda statement: statement.lineno) is ext.cls.node


def _takes_injected(function: Function) -> bool:
    """A model may have methods of its own, but the server passes nothing to those."""
    names = {parameter.name for parameter in function.parameters}
    is_described = ":param" in (text_of(function.docstring) or "")
    return not names.isdisjoint((*hooks.ALL_INJECTED, *_PAYLOADS)) or (function.is_async and is_described)


def _is_used(ext: Extension, function: Function) -> bool:
    """A function that the file names may be attached to the class, or called with an instance."""
    index = ext.index
    if ext.has(function.name) or index.reads(function.name):
        return True
    if isinstance(function.parent, Class):
        return bool(index.attributes.get(function.name))
    return bool(index.reads("locals") or index.reads("globals"))

"""The attributes of a `Tools` instance that the server looks at."""

import ast
from typing import NamedTuple

from ..server import tools
from .extension import Extension, cached
from .scopes import Function
from .source import start_of
from .values import agreed


class Member(NamedTuple):
    name: str
    bindings: list[ast.AST]  # definitions, class-level targets and `self.name` targets
    function: Function | None  # if it is simply a `def` of that name


@cached
def offered_members(ext: Extension) -> list[Member]:
    """Every attribute whose name does not hide it, in the order of `dir`."""
    if ext.kind != "Tools":
        return []
    values = ext.values
    names = {name for cls in values.lineage(ext.cls) for name in cls.bindings} | {
        *ext.index.stored_attributes
    }
    members = []
    for name in sorted(names):
        if not tools.is_offered(name, ext.server):
            continue
        declared = list(values.class_member(ext.cls, name))
        if bindings := [*declared, *values.instance_stores(ext.cls, name)]:
            function = agreed(values.attribute(ext.cls, name)) if declared else None
            is_method = isinstance(function, Function) and function.name == name
            members.append(
                Member(name, bindings, function if is_method and isinstance(function, Function) else None)
            )
    return members


@cached
def offered_methods(ext: Extension) -> list[Function]:
    """The methods that the model is offered, in source order."""
    methods = [member.function for member in offered_members(ext) if member.function]
    is_defined_on_class = set(ext.values.lineage(ext.cls)).__contains__
    methods = [method for method in methods if not method.is_property and is_defined_on_class(method.parent)]
    return sorted(methods, key=lambda method: start_of(method.node))

"""The attributes of a `Tools` instance that the server looks at."""

import ast
from typing import NamedTuple

from ...python.scopes import Function
from ...python.source import start_of
from ...server import tools
from ..base import Extension, cached


class Member(NamedTuple):
    name: str
    bindings: list[ast.AST]  # definitions, class-level targets and `self.name` targets
    function: Function | None  # if it is simply a `def` of that name


@cached
def offered_members(ext: Extension) -> list[Member]:
    """Every attribute whose name does not hide it, in the order of `dir`."""
    if ext.kind != "Tools":
        return []
    names = {name for cls in ext.classes.lineage(ext.cls) for name in cls.bindings} | {
        *ext.index.stored_attributes
    }
    members = []
    for name in sorted(names):
        if tools.is_offered(name, ext.server) and (bindings := ext.bindings(name)):
            method = ext.method(name)
            members.append(Member(name, bindings, method if method and method.name == name else None))
    return members


@cached
def offered_methods(ext: Extension) -> list[Function]:
    """The methods that the model is offered, in source order."""
    methods = [member.function for member in offered_members(ext) if member.function]
    lineage = set(ext.classes.lineage(ext.cls))
    methods = [method for method in methods if not method.is_property and method.parent in lineage]
    return sorted(methods, key=lambda method: start_of(method.node))

"""Code that the server may get to, judged generously.

A line that is sure to raise is worth a finding unless it is plainly dead. So unlike `reach`, this takes any
mention of a function's name for a call.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator

from ..python.reach import spread
from ..python.scopes import Class, Function, Scope
from ..python.source import words_in
from .base import Extension, cached
from .reach import entry_points


def is_live(ext: Extension, node: ast.AST) -> bool:
    scope = ext.index.scope_of(node)
    return scope in _live_scopes(ext) and (ext.guards.can_run(node) or _waits_for_argument(ext, node, scope))


def _waits_for_argument(ext: Extension, node: ast.AST, scope: Scope) -> bool:
    """Whether a node is in a branch for an argument that no caller happens to pass yet."""
    failing = [test for test, holds in ext.guards.at(node) if ext.values.truth(test) is (not holds)]
    parameters = {parameter.name for parameter in scope.parameters} if isinstance(scope, Function) else set()
    return bool(failing) and all(parameters.intersection(words_in(test)) for test in failing)


@cached
def _live_scopes(ext: Extension) -> dict[Scope, Scope]:
    index = ext.index
    named_in: defaultdict[Scope, list[Scope]] = defaultdict(list)
    for name, namesakes in index.definitions.items():
        for scope in {index.scope_of(mention) for mention in index.mentions(name)}:
            named_in[scope] += namesakes
    used_classes = {ext.cls, *(cls for cls in index.classes if index.mentions(cls.name))}

    def neighbours(scope: Scope) -> Iterator[Scope]:
        yield from named_in[scope]
        for child in index.children(scope):
            if not isinstance(child, Function) or _is_called_unseen(ext, child, used_classes):
                yield child

    return spread([index.module, *entry_points(ext)], neighbours)


def _is_called_unseen(ext: Extension, function: Function, used_classes: set[Class]) -> bool:
    """By a decorator, by Python itself, by a base from elsewhere, or through `getattr`."""
    cls = function.parent
    if not isinstance(cls, Class):
        return function.is_wrapped
    if cls not in used_classes and cls.parent is not ext.cls:
        return False
    is_special = function.name.startswith("__") and function.name.endswith("__")
    if is_special or (function.is_wrapped and not function.is_property):
        return True
    return bool(ext.classes.foreign_bases(cls)) or ext.members.is_read_by_name(cls, function.name)

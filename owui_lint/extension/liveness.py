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
    return scope in _live_scopes(ext) and (
        ext.guards.can_run(node) or _waits_for_other_data(ext, node, scope)
    )


def _waits_for_other_data(ext: Extension, node: ast.AST, scope: Scope) -> bool:
    """Whether a node is in a branch, such as a fallback, for a value that its function is not given today."""
    failing = [test for test, holds in ext.guards.at(node) if ext.values.truth(test) is (not holds)]
    variables = scope.bindings.keys() if isinstance(scope, Function) else set[str]()
    return bool(failing) and not any(variables.isdisjoint(words_in(test)) for test in failing)


@cached
def _live_scopes(ext: Extension) -> dict[Scope, Scope]:
    index = ext.index
    used_classes = {cls for cls in index.classes if ext.cls in (cls, cls.parent) or index.mentions(cls.name)}
    unused = {method for cls in index.classes if cls not in used_classes for method in index.children(cls)}
    named_in: defaultdict[Scope, list[Scope]] = defaultdict(list)
    for name, namesakes in index.definitions.items():
        for scope in {index.scope_of(mention) for mention in index.mentions(name)}:
            named_in[scope] += namesakes

    def neighbours(scope: Scope) -> Iterator[Scope]:
        unnamed = [child for child in index.children(scope) if _runs_unnamed(ext, child)]
        return (
            other for other in (*named_in[scope], *unnamed) if isinstance(other, Class) or other not in unused
        )

    return spread([index.module, *entry_points(ext)], neighbours)


def _runs_unnamed(ext: Extension, scope: Scope) -> bool:
    """A class body or lambda, or what Python, a decorator, a base from elsewhere or `getattr` may call."""
    if not isinstance(scope, Function):
        return True
    cls = scope.parent
    if not isinstance(cls, Class):
        return scope.is_wrapped
    is_special = scope.name.startswith("__") and scope.name.endswith("__")
    if is_special or (scope.is_wrapped and not scope.is_property):
        return True
    # The server reads every attribute of a toolkit when it is saved.
    is_getter = scope.is_property and "setter" not in scope.decorator_names
    if is_getter and ext.kind == "Tools" and cls in ext.classes.lineage(ext.cls):
        return True
    return bool(ext.classes.foreign_bases(cls)) or ext.members.is_read_by_name(cls, scope.name)

"""Whether the entry class or its instance gets into code that could call any of its methods."""

import ast

from ..python.following.uses import How, Use, in_source_order
from ..python.scopes import text_of
from .base import Extension, cached

_ONLY_LOOK = (
    *("builtins.isinstance", "builtins.hasattr", "builtins.super", "builtins.id"),
    *("builtins.print", "builtins.repr", "builtins.str"),
)
_BY_NAME = ("builtins.getattr", "builtins.setattr")
_KEEP_IT_HERE = (How.ATTRIBUTE, How.CALLED, How.TESTED, How.FORMATTED, How.DROPPED, How.CONTAINED)


@cached
def first_escape(ext: Extension) -> ast.AST | None:
    index = ext.index
    named: list[ast.expr] = [*ext.calls.references(ext.cls)]
    named += [call for node in named if (call := index.call_of(node))]
    for method in ext.classes.methods(ext.cls):
        for receiver in method.parameters[:1] if method.is_bound else ():
            named += index.uses(receiver.name, method)
    handed_on = [node for node in named if not isinstance(index.parents[node], ast.Attribute)]
    escapes = [use for node in handed_on for use in ext.graph.uses(node) if _escapes(ext, use)]
    return min(escapes, key=in_source_order).node if escapes else None


def _escapes(ext: Extension, use: Use) -> bool:
    if use.how is How.ARGUMENT and isinstance(use.site, ast.Call):
        path = ext.values.path(use.site.func)
        is_named = path in _BY_NAME and any(map(text_of, use.site.args[1:2]))
        return not (is_named or path in _ONLY_LOOK)
    return use.how not in _KEEP_IT_HERE and not isinstance(use.site, ast.Compare)

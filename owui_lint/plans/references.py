"""Fixes that need every reference to a method."""

import ast
import re

from ..extension.base import Extension, cached
from ..python.scopes import Function, text_of
from ..server import tools
from .layout import exact_span
from .steps import Fix, OldFix, Replace, Withheld, plan


@cached
def _quoted_names(ext: Extension) -> set[str]:
    """Strings that could name a method. Dict keys alone cannot."""
    return {match[1] for match in re.finditer(r"""["'](\w+)["'](?!\s*[:\]])""", ext.source.text)}


@cached
def _looks_up_methods(ext: Extension) -> bool:
    calls = [call for call in ext.index.calls("getattr") if len(call.args) > 1]
    return any(ext.is_self(call.args[0]) and text_of(call.args[1]) is None for call in calls)


def all_references(ext: Extension, function: Function) -> list[ast.expr]:
    """Every reference to a method. Withholds the fix if there may be more."""
    name, index = function.name, ext.index
    if name in index.names_in_dead_code:
        raise Withheld(f"code under `if __name__ == ...` refers to '{name}'")
    uses_getattr = index.reads("getattr") or index.reads("hasattr") or index.mentions("methodcaller")
    if _looks_up_methods(ext) or (uses_getattr and name in _quoted_names(ext)):
        raise Withheld(f"'{name}' may be looked up by a string")
    lineage = ext.old_values.lineage(ext.cls)
    if sum(len(cls.bindings.get(name, ())) for cls in lineage) > 1 or ext.old_values.foreign_bases(ext.cls):
        raise Withheld(f"a base class may define or call '{name}' too")
    for node in index.attributes.get(name, ()):
        options = ext.old_values.options(node)
        if options != (function,) and (function in options or (None in options and _may_be_ours(ext, node))):
            raise Withheld(f"the use of '{name}' on line {node.lineno} cannot be followed")
    return ext.old_values.references(function)


def _may_be_ours(ext: Extension, node: ast.Attribute) -> bool:
    return not all(isinstance(owner, ast.expr) for owner in ext.old_values.options(node.value))


@plan
def hide_method(ext: Extension, function: Function) -> Fix:
    hidden = f"_{function.name}"
    if tools.is_offered(hidden, ext.server):
        raise Withheld("a leading _ hides nothing on this release")
    if ext.index.mentions(hidden) or ext.has(hidden):
        raise Withheld(f"the name '{hidden}' is taken")
    references = all_references(ext, function)
    for node in references:
        exact_span(ext, node)
    steps = [Replace(ext.source.name_span(node), hidden) for node in (function.node, *references)]
    if any(ext.source.segment(step.span) != function.name for step in steps):
        raise Withheld("the name is spelt in more than one way")
    return OldFix(f"Rename to '{hidden}'", steps, "it takes a name away from the model")

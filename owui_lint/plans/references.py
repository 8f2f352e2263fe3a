"""Fixes that need every reference to a function."""

import ast

from ..extension import by_name
from ..extension.base import Extension
from ..python.classes import BASE_MODEL
from ..python.evaluation.objects import OwnFunction
from ..python.evaluation.value import UNKNOWN
from ..python.scopes import Class, Function
from ..server import tools
from .layout import exact_span
from .steps import Fix, Replace, Withheld, plan


def all_references(ext: Extension, function: Function) -> list[ast.expr]:
    """Every name and attribute that refers to a function. Withholds the fix if there may be more."""
    name, owner = function.name, function.parent
    if name in ext.index.names_in_dead_code:
        raise Withheld(f"code under `if __name__ == ...` refers to '{name}'")
    if by_name.may_be_looked_up(ext, function):
        raise Withheld(f"'{name}' may be looked up by a string")
    if isinstance(owner, Class):
        _check_class(ext, owner, name)
    references = ext.calls.references(function)
    for node in (*references, *_unfollowed(ext, function)):
        values = ext.values.of(node).without_none
        if not all(isinstance(value, OwnFunction) and value.function is function for value in values):
            raise Withheld(f"the use of '{name}' on line {node.lineno} cannot be followed")
    return [*references, *_unreached(ext, function)]


def _check_class(ext: Extension, cls: Class, name: str) -> None:
    family = {*ext.classes.lineage(cls)}
    family.update(base for child in ext.classes.subclasses(cls) for base in ext.classes.lineage(child))
    is_overridden = sum(len(member.bindings.get(name, ())) for member in family) > 1
    bases = {base for member in family for base in ext.classes.foreign_bases(member)}
    # Pydantic calls only methods of its own.
    if not name.startswith(("model_", "__")) and name not in ("dict", "json", "copy"):
        bases -= set(BASE_MODEL)
    if is_overridden or bases:
        raise Withheld(f"a base class or subclass may define or call '{name}' too")
    for member in family:
        decorators = [getattr(node, "func", node) for node in member.node.decorator_list]
        if member.node.keywords or any(
            ext.names.path(node) != "dataclasses.dataclass" for node in decorators
        ):
            raise Withheld(f"a decorator or metaclass of {member.name} may use '{name}'")


def _unfollowed(ext: Extension, function: Function) -> list[ast.Attribute]:
    """The attributes of a method's name on objects that may be of its class."""
    if not isinstance(function.parent, Class):
        return []
    namesakes = ext.index.attributes.get(function.name, ())
    return [node for node in namesakes if UNKNOWN in ext.values.of(node.value)]


def _unreached(ext: Extension, function: Function) -> list[ast.expr]:
    """Code that cannot run has no values, yet it has to stay in step."""
    nodes = [node for node in ext.index.mentions(function.name) if not ext.values.of(node)]
    is_method = isinstance(function.parent, Class)
    own: list[ast.expr] = [node for node in nodes if isinstance(node, ast.Attribute) == is_method]
    if is_method and len(ext.index.definitions[function.name]) > 1 and own:
        raise Withheld(f"the use of '{function.name}' on line {own[0].lineno} cannot be followed")
    return own


@plan
def hide_method(ext: Extension, function: Function) -> Fix:
    hidden = f"_{function.name}"
    if tools.is_offered(hidden, ext.server):
        raise Withheld("a leading _ hides nothing on this release")
    if ext.index.mentions(hidden) or ext.has(hidden) or by_name.is_spelt_in_lookup(ext, hidden):
        raise Withheld(f"the name '{hidden}' is taken")
    references = all_references(ext, function)
    for node in references:
        exact_span(ext, node)
    steps = [Replace(ext.source.name_span(node), hidden) for node in (function.node, *references)]
    if any(ext.source.segment(step.span) != function.name for step in steps):
        raise Withheld("the name is spelt in more than one way")
    return Fix.unsafe(f"Rename to '{hidden}'", steps, "it takes a name away from the model")

"""Fixes that need every reference to a function."""

import ast
import re
from collections import defaultdict

from ..extension.base import Extension, cached
from ..extension.valve_inputs import option_methods
from ..python.classes import BASE_MODEL
from ..python.objects import Instance, OwnClass, OwnFunction
from ..python.scopes import Class, Function, Scope, text_of
from ..python.value import UNKNOWN, Constant
from ..server import tools
from .layout import exact_span
from .steps import Fix, Replace, Withheld, plan

# Stands for every name, or for every class.
_ANY = None

_BY_NAME = ("getattr", "hasattr", "setattr", "delattr", "getattr_static")
_ALL_MEMBERS = ("vars", "dir", "getmembers")
_ON_ANY_OBJECT = ("methodcaller", "attrgetter")
_RUN_TEXT = ("eval", "exec")

_Lookups = dict[str | None, set[Scope | None]]


@cached
def _lookups(ext: Extension) -> _Lookups:
    """By name, the classes and the module from which the file may fetch something by a string."""
    index = ext.index
    found: _Lookups = defaultdict(set)

    def note(owners: set[Scope | None], name: ast.expr | None) -> None:
        values = ext.values.of(name)
        texts = [str(value.value) for value in values.each(Constant)] if values.are_all(Constant) else [_ANY]
        for text in texts:
            for part in text.split(".") if text else [text]:
                found[part] |= owners

    for call in index.calls(*_BY_NAME):
        if len(call.args) > 1:
            note(_owners(ext, call.args[0]), call.args[1])
    for call in index.calls(*_ALL_MEMBERS):
        note(_owners(ext, call.args[0]) if call.args else {index.scope_of(call)}, None)
    for node in index.attributes.get("__dict__", ()):
        # An instance's own dict holds no methods.
        note({value.cls for value in ext.values.of(node.value).each(OwnClass)}, None)
    for node in index.attributes.get("__getattribute__", ()):
        note(_owners(ext, node.value), None)
    for call in index.calls(*_ON_ANY_OBJECT):
        note({_ANY}, call.args[0] if call.args else None)
    for read in (*index.reads("globals"), *index.reads("locals")):
        note({index.module if read.id == "globals" else index.scope_of(read)}, None)
    for call in index.calls(*_RUN_TEXT):
        if call.args and ext.names.path(call.func).startswith("builtins."):
            words = _written_words(ext, call.args[0])
            is_on_object = "self" in words or any(cls.name in words for cls in index.classes)
            for word in [_ANY] if is_on_object else words:
                found[word] |= {_ANY, index.module}
    return found


def _written_words(ext: Extension, code: ast.expr) -> set[str]:
    """The names in those parts of an evaluated text that the file spells out."""
    texts = filter(None, map(text_of, ext.origins.ingredients(code)))
    return {word for text in texts for word in re.findall(r"\w+", text)}


def _owners(ext: Extension, node: ast.expr) -> set[Scope | None]:
    """The classes of the file that an expression may be, or be an object of."""
    found: set[Scope | None] = set()
    for value in ext.values.of(node):
        if isinstance(value, Instance | OwnClass):
            found.update(ext.classes.lineage(value.cls))
    if ext.values.path(node).startswith("sys.modules"):
        found.add(ext.index.module)
    return found


def all_references(ext: Extension, function: Function) -> list[ast.expr]:
    """Every name and attribute that refers to a function. Withholds the fix if there may be more."""
    name, owner = function.name, function.parent
    if name in ext.index.names_in_dead_code:
        raise Withheld(f"code under `if __name__ == ...` refers to '{name}'")
    lookups = _lookups(ext)
    searched = lookups.get(name, set()) | lookups.get(_ANY, set())
    if owner in searched or (isinstance(owner, Class) and _ANY in searched) or name in option_methods(ext):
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
    if ext.index.mentions(hidden) or ext.has(hidden) or hidden in _lookups(ext):
        raise Withheld(f"the name '{hidden}' is taken")
    references = all_references(ext, function)
    for node in references:
        exact_span(ext, node)
    steps = [Replace(ext.source.name_span(node), hidden) for node in (function.node, *references)]
    if any(ext.source.segment(step.span) != function.name for step in steps):
        raise Withheld("the name is spelt in more than one way")
    return Fix.unsafe(f"Rename to '{hidden}'", steps, "it takes a name away from the model")

"""The functions and methods that a file may fetch by a string, where no reference shows it."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..python.evaluation.objects import Instance, OwnClass
from ..python.evaluation.value import UNKNOWN, Constant
from ..python.following.uses import How
from ..python.scopes import Class, Function, Scope, text_of
from .base import Extension, cached
from .settings.valve_inputs import option_methods

_BY_NAME = ("getattr", "hasattr", "setattr", "delattr", "getattr_static")
_ALL_MEMBERS = ("vars", "dir", "getmembers")
_ON_ANY_OBJECT = ("methodcaller", "attrgetter")
_RUN_TEXT = ("eval", "exec")


class _Lookup(NamedTuple):
    owners: list[Scope]  # the classes, functions or module that are searched
    names: list[str] | None  # None if the name is computed


def may_be_looked_up(ext: Extension, function: Function) -> bool:
    searched = _searched(ext)
    return function.parent in searched[function.name] or function.parent in searched[None]


def is_spelt_in_lookup(ext: Extension, name: str) -> bool:
    return bool(_searched(ext)[name])


@cached
def _searched(ext: Extension) -> defaultdict[str | None, set[Scope]]:
    """For each name, and under None for computed ones, where it is looked for."""
    found: defaultdict[str | None, set[Scope]] = defaultdict(set)
    for lookup in (*_on_objects(ext), *_on_any_object(ext), *_in_namespaces(ext)):
        for name in [None] if lookup.names is None else lookup.names:
            found[name].update(lookup.owners)
    return found


def _on_objects(ext: Extension) -> Iterator[_Lookup]:
    for call in _calls_of(ext, _BY_NAME):
        if len(call.args) > 1:
            yield _Lookup(_owners(ext, call.args[0]), _names(ext, call.args[1]))
    for call in _calls_of(ext, _ALL_MEMBERS):
        yield _Lookup(_owners(ext, call.args[0]) if call.args else [ext.index.scope_of(call)], None)
    for node in ext.index.attributes.get("__getattribute__", ()):
        yield _Lookup(_owners(ext, node.value), None)
    for node in ext.index.attributes.get("__dict__", ()):
        # An instance's own dict holds no methods.
        yield _Lookup([value.cls for value in ext.values.of(node.value).each(OwnClass)], None)


def _on_any_object(ext: Extension) -> Iterator[_Lookup]:
    classes: list[Scope] = [*ext.index.classes]
    for call in _calls_of(ext, _ON_ANY_OBJECT):
        yield _Lookup(classes, _names(ext, call.args[0]) if call.args else None)
    for pattern in ext.index.all(ast.MatchClass):
        yield _Lookup(classes, pattern.kwd_attrs)
    yield _Lookup(classes, sorted(option_methods(ext)))


def _in_namespaces(ext: Extension) -> Iterator[_Lookup]:
    index = ext.index
    if index.reads("globals"):
        yield _Lookup([index.module], None)
    for read in index.reads("locals"):
        yield _Lookup([index.scope_of(read)], None)
    for call in index.calls(*_RUN_TEXT):
        if call.args and ext.names.path(call.func).startswith("builtins."):
            words = _written_words(ext, call.args[0])
            is_on_object = "self" in words or any(cls.name in words for cls in index.classes)
            yield _Lookup([index.module, *index.classes], None if is_on_object else words)


def _calls_of(ext: Extension, names: tuple[str, ...]) -> list[ast.Call]:
    """The calls of these functions, also under a name that an import or an assignment gives them."""
    renamed = [imported.alias for imported in ext.imports if imported.alias.asname]
    sources: list[ast.AST] = [alias for alias in renamed if alias.name in names]
    sources += [node for name in names for node in ext.index.mentions(name) if not ext.index.call_of(node)]
    sites = [use.site for source in sources for use in ext.graph.uses(source) if use.how is How.CALLED]
    return [*ext.index.calls(*names), *(site for site in sites if isinstance(site, ast.Call))]


def _names(ext: Extension, node: ast.expr) -> list[str] | None:
    values = ext.values.of(node)
    if not values.are_all(Constant):
        return None
    return [part for value in values.each(Constant) for part in str(value.value).split(".")]


def _written_words(ext: Extension, code: ast.expr) -> list[str]:
    """The names in those parts of an evaluated text that the file spells out."""
    texts = filter(None, map(text_of, ext.origins.ingredients(code)))
    return [word for text in texts for word in re.findall(r"\w+", text)]


def _owners(ext: Extension, node: ast.expr) -> list[Scope]:
    """The module or the classes of the file that an expression may be, or be an object of."""
    values = ext.values.of(node)
    if ext.values.path(node).startswith("sys.modules"):
        return [ext.index.module]
    # What comes out of `globals()` may be anything in the file.
    if UNKNOWN in values and ext.index.reads("globals"):
        return [*ext.index.classes]
    classes: list[Class] = [value.cls for value in values if isinstance(value, Instance | OwnClass)]
    return [base for cls in classes for base in ext.classes.lineage(cls)]

"""What a method's decorators do to the way the server sees it."""

import ast
from typing import NamedTuple

from ...python.evaluation.objects import OwnFunction
from ...python.evaluation.value import join
from ...python.scopes import Function, last_name
from ..base import Extension

_CACHES = ("functools.cache", "functools.lru_cache", "functools.lru_cache()")
_TRANSPARENT = ("builtins.staticmethod", "builtins.classmethod", "abc.abstractmethod", "typing.final")
_COPIED = ("__name__", "__signature__", "__wrapped__", "__doc__")


class Decoration(NamedTuple):
    """Each field holds the decorator that has that effect."""

    unknown: ast.expr | None = None
    hides_signature: ast.expr | None = None
    wrapper: Function | None = None  # the function that the server sees instead
    hides_coroutine: ast.expr | None = None


def decoration(ext: Extension, method: Function) -> Decoration:
    found = Decoration()
    for node in reversed(method.node.decorator_list):
        path = ext.values.path(node)
        if path in _TRANSPARENT:
            continue
        if path in _CACHES:
            found = found._replace(hides_coroutine=node if method.is_async else None)
            continue
        effect = _effect(ext, node, method)
        if effect is None:
            return Decoration(unknown=node)
        found = effect._replace(
            hides_signature=effect.hides_signature or found.hides_signature,
            wrapper=effect.wrapper or found.wrapper,
        )
    return found


def _effect(ext: Extension, node: ast.expr, method: Function) -> Decoration | None:
    """What a decorator of the file's own does. None if that cannot be told."""
    value = ext.values.of(node).only
    decorator = value.function if isinstance(value, OwnFunction) else None
    if not isinstance(decorator, Function) or not decorator.results or not decorator.call_parameters:
        return None
    if any(ext.index.scope_of(store) is decorator for name in _COPIED for store in ext.index.stores(name)):
        return None
    wrapped = decorator.call_parameters[0].name
    if all(isinstance(result, ast.Name) and result.id == wrapped for result in decorator.results):
        return Decoration() if len(decorator.bindings[wrapped]) == 1 else None
    wrappers = _wrappers(ext, decorator)
    if not wrappers or "update_wrapper" in map(last_name, decorator.all(ast.Call)):
        return None
    wrapper = wrappers[0]
    sources = [source for result in wrapper.results for source in (result, *ext.origins.of(result))]
    returns_the_call = any(
        isinstance(source, ast.Call) and last_name(source) == wrapped for source in sources
    )
    hides_coroutine = method.is_async and len(wrappers) == 1 and not wrapper.is_async and returns_the_call
    effect = Decoration(hides_coroutine=node if hides_coroutine else None)
    if all(_has_wraps(ext, function) for function in wrappers):
        return effect
    if ext.renames_functions or any(function.node.decorator_list for function in wrappers):
        return None
    return effect._replace(hides_signature=node, wrapper=wrapper)


def _wrappers(ext: Extension, decorator: Function) -> list[Function]:
    """The inner functions that a decorator returns, in source order; none if it may return anything else."""
    results = join(map(ext.values.of, decorator.results))
    functions = [value.function for value in results.each(OwnFunction)]
    inner = [one for one in functions if isinstance(one, Function) and one.parent is decorator]
    return sorted(inner, key=lambda function: function.node.lineno) if len(inner) == len(results) else []


def _has_wraps(ext: Extension, wrapper: Function) -> bool:
    return [ext.values.path(node) for node in wrapper.node.decorator_list] == ["functools.wraps()"]

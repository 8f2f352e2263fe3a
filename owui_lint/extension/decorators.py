"""What a method's decorators do to the way the server sees it."""

import ast
from typing import NamedTuple

from ..python.scopes import Function, last_name
from .base import Extension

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
        decorator = ext.old_values.of(node)
        if decorator in _TRANSPARENT:
            continue
        if decorator in _CACHES:
            found = found._replace(hides_coroutine=node if method.is_async else None)
        elif isinstance(decorator, Function) and (effect := _effect(ext, decorator, node, method)):
            found = effect._replace(
                hides_signature=effect.hides_signature or found.hides_signature,
                wrapper=effect.wrapper or found.wrapper,
            )
        else:
            return Decoration(unknown=node)
    return found


def _effect(ext: Extension, decorator: Function, node: ast.expr, method: Function) -> Decoration | None:
    results = [result.value for result in decorator.all(ast.Return)]
    alters = any(
        ext.index.scope_of(store) is decorator for name in _COPIED for store in ext.index.stores(name)
    )
    if not results or not decorator.call_parameters or alters:
        return None
    wrapped = decorator.call_parameters[0].name
    if all(isinstance(result, ast.Name) and result.id == wrapped for result in results):
        return Decoration() if len(decorator.bindings[wrapped]) == 1 else None
    options = [option for result in results if result for option in ext.old_values.options(result)]
    wrappers = [option for option in options if isinstance(option, Function) and option.parent is decorator]
    if (
        not wrappers
        or len(wrappers) < len(options)
        or "update_wrapper" in map(last_name, decorator.all(ast.Call))
    ):
        return None
    copied = {
        tuple(ext.old_values.path(item) for item in wrapper.node.decorator_list) for wrapper in wrappers
    }
    if copied not in ({()}, {("functools.wraps()",)}) or (copied == {()} and ext.renames_functions):
        return None
    wrapper = wrappers[0]
    passes_on = any(
        isinstance(result.value, ast.Call) and last_name(result.value) == wrapped
        for result in wrapper.all(ast.Return)
    )
    hides_coroutine = method.is_async and len(wrappers) == 1 and not wrapper.is_async and passes_on
    return Decoration(
        hides_signature=node if copied == {()} else None,
        wrapper=wrapper if copied == {()} else None,
        hides_coroutine=node if hides_coroutine else None,
    )

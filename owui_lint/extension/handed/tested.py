"""What a test depends on, when it asks through flags and helpers."""

import ast
from collections.abc import Iterator

from ...python.evaluation.objects import OwnFunction
from ...python.scopes import is_true_or_false
from ..base import Extension

_MAKE_NEW_DATA = (ast.Await, ast.BinOp, ast.JoinedStr, ast.Dict, ast.List, ast.DictComp)


def parts_of_test(ext: Extension, test: ast.expr) -> frozenset[ast.AST]:
    """The expressions that decide a test: its operands, their sources, and the tests that set its flags."""
    if (parts_of_test, test) not in ext.cache:
        direct = _operands(ext, test)
        deciders = {other for part in direct for other in _deciders(ext, part)}
        indirect = [part for other in deciders for part in _operands(ext, other)]
        ext.cache[parts_of_test, test] = frozenset((*direct, *indirect))
    parts: frozenset[ast.AST] = ext.cache[parts_of_test, test]
    return parts


def _operands(ext: Extension, test: ast.expr) -> list[ast.AST]:
    def only_inspects(node: ast.AST) -> bool:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            return ext.values.path(node.func).startswith("builtins.")
        return not isinstance(node, _MAKE_NEW_DATA)

    return ext.origins.ingredients(test, only_inspects)


def _deciders(ext: Extension, part: ast.AST) -> Iterator[ast.expr]:
    """The tests under which a flag is set to True or False, or a helper returns one of them."""
    if isinstance(part, ast.Name) and is_true_or_false(ext.index.assigned(part)):
        yield from (guard.test for guard in ext.guards.at(part))
    elif isinstance(part, ast.Call):
        for helper in ext.values.of(part.func).each(OwnFunction):
            for statement in helper.function.all(ast.Return):
                if is_true_or_false(statement.value):
                    yield from (guard.test for guard in ext.guards.at(statement))

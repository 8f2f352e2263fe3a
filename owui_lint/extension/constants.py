"""The values of constant expressions, down to the contents of their lists and dicts."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from ..python.following.uses import How
from ..python.scopes import Class
from .base import Extension

MAX_STEPS = 5_000
MAX_DEPTH = 40
MAX_TEXT = 100_000
MAX_NUMBER = 1e30

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}


class NotConstant(Exception):
    pass


def constant_of(ext: Extension, node: ast.expr) -> Any:
    """Work out a literal, a named constant or simple arithmetic. Raises NotConstant for all else."""
    return _Evaluation(ext).value(node, 0)


class _Evaluation:
    def __init__(self, ext: Extension) -> None:
        self.ext = ext
        self.steps = 0

    def value(self, node: ast.expr | None, depth: int) -> Any:
        self.steps += 1
        depth += 1
        if depth > MAX_DEPTH or self.steps > MAX_STEPS:
            raise NotConstant
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Tuple(elts=items):
                return tuple(self.value(item, depth) for item in items)
            case ast.List(elts=items) if not self._is_altered(node):
                return [self.value(item, depth) for item in items]
            case ast.Dict() if not self._is_altered(node):
                keys = [self.value(key, depth) for key in node.keys]
                if all(isinstance(key, str) for key in keys):
                    return dict(zip(keys, (self.value(item, depth) for item in node.values), strict=True))
            case ast.UnaryOp(op=ast.USub()) if _is_number(number := self.value(node.operand, depth)):
                return -number
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                return _calculate(node.op, self.value(node.left, depth), self.value(node.right, depth))
            case ast.JoinedStr(values=parts):
                return _short("".join(self.value(part, depth) for part in parts))
            case ast.FormattedValue(conversion=-1, format_spec=None):
                shown = self.value(node.value, depth)
                if isinstance(shown, str) or _is_number(shown):
                    return str(shown)
            case ast.Name() | ast.Attribute():
                return self.value(self._assigned_once(node), depth)
        raise NotConstant

    def _assigned_once(self, node: ast.Name | ast.Attribute) -> ast.expr | None:
        ext = self.ext
        if isinstance(node, ast.Name):
            bindings = ext.index.bindings(node)
        else:
            owner = ext.names.definition(node.value)
            if not isinstance(owner, Class) or ext.classes.foreign_bases(owner):
                return None
            bindings = ext.classes.member(owner, node.attr)
        return ext.index.assigned(bindings[0]) if len(bindings) == 1 else None

    def _is_altered(self, display: ast.expr) -> bool:
        """A literal that is written where it is used cannot have changed by then."""
        ext = self.ext
        if display not in ext.index.parents or not isinstance(
            ext.index.statement(display), ast.Assign | ast.AnnAssign
        ):
            return False
        changes = ext.containers.changes(display)
        if changes.removed or any(entry.value for entry in changes.entries):
            return True
        methods = [use.site for use in ext.graph.uses(display) if use.how is How.ATTRIBUTE]
        return any(getattr(method, "attr", "") in ("sort", "reverse") for method in methods)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < MAX_NUMBER


def _short(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise NotConstant
    return text


def _calculate(operation: ast.operator, left: Any, right: Any) -> Any:
    if isinstance(operation, ast.Add) and isinstance(left, str) and isinstance(right, str):
        return _short(left + right)
    divides_by_zero = isinstance(operation, ast.Div | ast.FloorDiv) and not right
    if not _is_number(left) or not _is_number(right) or divides_by_zero:
        raise NotConstant
    return _ARITHMETIC[type(operation)](left, right)

"""The values of constant expressions, and the contents of dict literals."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from ..python.scopes import Class, Scope, last_name, text_of
from .values import Values, agreed

MAX_STEPS = 5_000
MAX_DEPTH = 40

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}
_MUTATORS = ("update", "setdefault", "append", "extend", "insert", "add", "pop", "remove", "clear", "sort")


class NotConstant(Exception):
    pass


def constant(values: Values, node: ast.expr, scope: Scope | None = None) -> Any:
    """Work out a literal, a named constant or simple arithmetic. Raises NotConstant for all else."""
    steps = iter(range(MAX_STEPS))

    def work(node: object, depth: int, scope: Scope | None = None) -> Any:
        if depth > MAX_DEPTH or next(steps, None) is None:
            raise NotConstant
        depth += 1
        match node:
            case ast.Constant(value=value):
                return value
            case ast.List(elts=items):
                return [work(item, depth) for item in items]
            case ast.Tuple(elts=items):
                return tuple(work(item, depth) for item in items)
            case ast.Dict(keys=keys, values=items):
                pairs = [(work(key, depth), work(item, depth)) for key, item in zip(keys, items, strict=True)]
                if all(isinstance(key, str) for key, _ in pairs):
                    return dict(pairs)
            case ast.UnaryOp(op=ast.USub()) if _is_number(number := work(node.operand, depth)):
                return -number
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                return _calculate(node.op, work(node.left, depth), work(node.right, depth))
            case ast.JoinedStr(values=parts):
                return _short("".join(work(part, depth) for part in parts))
            case ast.FormattedValue(conversion=-1, format_spec=None):
                if isinstance(value := work(node.value, depth), str) or _is_number(value):
                    return str(value)
            case ast.Name() | ast.Attribute():
                return work(_definition(values, node, scope), depth)
        raise NotConstant

    return work(node, 0, scope)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e30


def _short(text: str) -> str:
    if len(text) > 100_000:
        raise NotConstant
    return text


def _calculate(op: ast.operator, left: Any, right: Any) -> Any:
    if isinstance(op, ast.Add) and isinstance(left, str) and isinstance(right, str):
        return _short(left + right)
    if _is_number(left) and _is_number(right) and (right or not isinstance(op, ast.Div | ast.FloorDiv)):
        return _ARITHMETIC[type(op)](left, right)
    raise NotConstant


def _definition(values: Values, node: ast.Name | ast.Attribute, scope: Scope | None) -> ast.expr | None:
    """The expression behind a name that is assigned once and never altered."""
    if isinstance(node, ast.Name):
        bindings = values.index.bindings(node, scope)
    else:
        owner = values.of(node.value)
        is_plain = isinstance(owner, Class) and not values.foreign_bases(owner)
        bindings = values.class_member(owner, node.attr) if is_plain and isinstance(owner, Class) else ()
    if len(bindings) != 1:
        return None
    value = values.index.assigned(bindings[0])
    return None if isinstance(value, ast.Dict | ast.List) and is_altered(values, value) else value


def is_altered(values: Values, display: ast.expr) -> bool:
    """Whether a dict or list literal is given a name through which its contents may change."""
    index = values.index
    parent = index.parents.get(display)
    if isinstance(parent, ast.Dict | ast.List):
        return is_altered(values, parent)
    if isinstance(parent, ast.Assign):
        targets = parent.targets
    elif isinstance(parent, ast.AnnAssign | ast.NamedExpr):
        targets = [parent.target]
    else:
        return False
    for target in targets:
        scope = index.scope_of(target)
        is_variable = isinstance(target, ast.Name) and not isinstance(scope, Class)
        name = last_name(target)
        uses = index.uses(name, index.owner(name, scope) or scope) if is_variable else index.mentions(name)
        if any(is_changed_at(values, use) for use in uses):
            return True
    return False


def is_changed_at(values: Values, use: ast.AST) -> bool:
    for child, parent in values.index.ancestors(use):
        if isinstance(parent, ast.Attribute):
            return parent.attr in _MUTATORS
        if not isinstance(parent, ast.Subscript) or parent.value is not child:
            return False
        if not isinstance(parent.ctx, ast.Load):
            return True
    return False


def display(values: Values, node: ast.expr | None) -> ast.expr | None:
    """The literal that an expression stands for, if its contents are final."""
    value = agreed(values.options(node)) if node else None
    if not isinstance(value, ast.expr) or (
        isinstance(value, ast.Dict | ast.List) and is_altered(values, value)
    ):
        return None
    if value is not node and isinstance(node, ast.Name) and isinstance(value, ast.Dict | ast.List):
        # It may have been altered under this name too, as a parameter or a call's result.
        scope = values.index.scope_of(node)
        if any(is_changed_at(values, use) for use in scope.reads.get(node.id, ())):
            return None
    return value


def entries(values: Values, node: ast.expr | None) -> dict[str, ast.expr] | None:
    """The keys and values of a dict literal, if all its keys are known."""
    literal = display(values, node)
    if isinstance(literal, ast.Dict):
        keys = [text_of(key) for key in literal.keys]
        return None if None in keys else dict(zip(map(str, keys), literal.values, strict=True))
    if isinstance(node, ast.Call) and values.path(node.func) == "builtins.dict" and not node.args:
        pairs = {given.arg: given.value for given in node.keywords if given.arg}
        return pairs if len(pairs) == len(node.keywords) else None
    return None


def is_text(node: object) -> bool:
    return isinstance(node, ast.JoinedStr) or text_of(node) is not None

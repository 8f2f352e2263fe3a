"""Which code runs if some expressions are supposed to have certain values."""

import ast
import operator
from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from .program import Program
from .reach import spread
from .scopes import Scope
from .value import Constant

MAX_DEPTH = 12

_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    **dict.fromkeys((ast.Eq, ast.Is), operator.eq),
    **dict.fromkeys((ast.NotEq, ast.IsNot), operator.ne),
    ast.In: lambda item, whole: item in whole,
    ast.NotIn: lambda item, whole: item not in whole,
}
_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    "builtins.bool": bool,
    "builtins.callable": bool,
    "builtins.str": str,
}


class Open(Enum):
    """Why an expression has no one value."""

    UNRELATED = auto()  # The supposition says nothing about it.
    UNCLEAR = auto()  # It depends on the supposition, in a way that is not followed.


class Supposition:
    def __init__(self, program: Program, supposed: Callable[[ast.expr], object]) -> None:
        """`supposed` gives the value of an expression that is the subject, and UNRELATED for any other."""
        self._program = program
        self._supposed = supposed
        self._tests: dict[ast.expr, object] = {}

    def allows(self, node: ast.AST) -> bool:
        """Whether no test before a node, in its own function, may keep it from running."""
        for test, holds in self._program.guards.at(node):
            result = self.value(test)
            if result is Open.UNCLEAR or (result is not Open.UNRELATED and bool(result) != holds):
                return False
        return True

    def scopes_run_by(self, start: Scope, goes_on: Callable[[ast.AST], bool] | None = None) -> set[Scope]:
        """The functions that are called from one, by calls that are allowed and that `goes_on` accepts."""

        def callees(scope: Scope) -> list[Scope]:
            sites = [site for site in self._program.reach.sites_in(scope) if self.allows(site.call)]
            return [site.function for site in sites if site.function and (not goes_on or goes_on(site.call))]

        return set(spread([start], callees))

    def value(self, node: ast.expr) -> object:
        """A plain value, or else a member of Open."""
        if node not in self._tests:
            self._tests[node] = self._value(node, 0)
        return self._tests[node]

    def _value(self, node: ast.expr, depth: int) -> object:
        if depth > MAX_DEPTH:
            return Open.UNCLEAR
        depth += 1
        match node:
            case ast.UnaryOp(op=ast.Not()):
                return _applied(operator.not_, self._value(node.operand, depth))
            case ast.BoolOp():
                return _combined([self._value(part, depth) for part in node.values], node.op)
            case ast.Compare(ops=[op], comparators=[right]) if type(op) in _COMPARISONS:
                return _applied(
                    _COMPARISONS[type(op)], self._value(node.left, depth), self._value(right, depth)
                )
            case ast.Tuple() | ast.List() | ast.Set() if node.elts:
                return _applied(lambda *items: items, *(self._value(part, depth) for part in node.elts))
            case ast.NamedExpr():
                return self._value(node.value, depth)
            case ast.Call(args=[given]) if convert := _CONVERSIONS.get(self._program.values.path(node.func)):
                return _applied(convert, self._value(given, depth))
            case ast.Name() if assigned := self._one_assignment(node):
                return self._value(assigned, depth)
        return self._plain_value(node)

    def _one_assignment(self, name: ast.Name) -> ast.expr | None:
        """A list or set may have been filled since."""
        bindings = self._program.flow.bindings(name)
        assigned = self._program.index.assigned(bindings[0]) if len(bindings) == 1 else None
        if isinstance(assigned, ast.List | ast.Set) and self._program.containers.changes(assigned).entries:
            return None
        return assigned

    def _plain_value(self, node: ast.expr) -> object:
        supposed = self._supposed(node)
        if supposed is not Open.UNRELATED:
            return supposed
        if isinstance(node, ast.Constant):
            return node.value
        ingredients = self._program.origins.ingredients(node, _is_computation)
        if any(
            self._supposed(part) is not Open.UNRELATED for part in ingredients if isinstance(part, ast.expr)
        ):
            return Open.UNCLEAR
        values = self._program.values.of(node)
        return values.text if values.are_all(Constant) and values.text is not None else Open.UNRELATED


def _is_computation(node: ast.AST) -> bool:
    """What comes back from a request says nothing about the values that were sent in it."""
    return not isinstance(node, ast.Await | ast.Dict | ast.JoinedStr)


def _applied(function: Callable[..., object], *arguments: object) -> object:
    known = [argument for argument in arguments if not isinstance(argument, Open)]
    if len(known) < len(arguments):
        return Open.UNCLEAR if Open.UNCLEAR in arguments else Open.UNRELATED
    try:
        return function(*known)
    except TypeError:
        return Open.UNCLEAR


def _combined(operands: list[object], op: ast.boolop) -> object:
    """The value of `a and b` or `a or b`, as far as its truth goes."""
    stops_at = isinstance(op, ast.Or)
    for operand in operands:
        if not isinstance(operand, Open) and bool(operand) == stops_at:
            return operand
    return _applied(lambda *known: known[-1], *operands)

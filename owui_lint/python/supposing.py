"""Which code runs if some expressions are supposed to have certain values."""

import ast
import operator
from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from .following.tracing import own_call
from .program import Program
from .scopes import Routine, Scope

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
        self._dependence: dict[ast.AST, bool] = {}

    def allows(self, node: ast.AST) -> bool:
        """Whether no test before a node, in its own function, may keep it from running."""
        for test, holds in self._program.guards.at(node):
            result = self.value(test)
            if result is Open.UNCLEAR or (result is not Open.UNRELATED and bool(result) != holds):
                return False
        return True

    def is_reached(self, node: ast.AST, start: Scope, passes: Callable[[ast.AST], bool]) -> bool:
        """Whether calls lead from a function to a node, each of which is allowed and accepted by `passes`."""
        pending, seen = [node], set()
        for place in pending:
            scope = self._program.index.scope_of(place)
            if scope in seen or not (passes(place) and self.allows(place)):
                continue
            if scope is start:
                return True
            seen.add(scope)
            if isinstance(scope, Routine):
                pending += [site.call for site in self._program.reach.sites_of(scope)]
        return False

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
        if self._depends(node, 0):
            return Open.UNCLEAR
        text = self._program.values.of(node).text
        return Open.UNRELATED if text is None else text

    def _depends(self, node: ast.AST, depth: int) -> bool:
        """Whether an expression is computed from a supposed value."""
        if node not in self._dependence:
            self._dependence[node] = False  # for a circle
            is_subject = isinstance(node, ast.expr) and self._supposed(node) is not Open.UNRELATED
            inputs = self._inputs(node) if depth < MAX_DEPTH else []
            self._dependence[node] = is_subject or any(self._depends(each, depth + 1) for each in inputs)
        return self._dependence[node]

    def _inputs(self, node: ast.AST) -> list[ast.AST]:
        """What comes back from a request says nothing about the values that were sent in it."""
        program = self._program
        site = own_call(program, node)
        if site and site.function:
            # A helper that answers yes or no depends on its tests too.
            is_verdict = program.summaries.returns(site.function).kind is bool
            tests = [branch.test for branch in site.function.all(ast.If)] if is_verdict else []
            return [*site.function.results, *tests]
        if isinstance(node, ast.Await | ast.Dict | ast.JoinedStr | ast.Lambda):
            return []
        if isinstance(node, ast.Name | ast.arg):
            return list(program.origins.before(node))
        parts = [
            child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr | ast.comprehension)
        ]
        return [*parts, *program.origins.before(node)] if isinstance(node, ast.Attribute) else [*parts]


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

"""What the operators give."""

import ast
from typing import TYPE_CHECKING

from .narrowing import narrowed
from .value import ANYTHING, NOTHING, TEXT, UNKNOWN, Builtin, Derived, Union, constant, join, one

if TYPE_CHECKING:
    from ..program import Program

_TRUE_OR_FALSE = one(Builtin(bool))
_NUMBERS: set[type | None] = {int, float, bool}


def boolean(program: "Program", node: ast.BoolOp) -> Union:
    stops_at = type(node.op) is ast.Or
    found = []
    for operand in node.values[:-1]:
        values = program.values.of(operand)
        found.append(Union(value for value in values if value.truth in (None, stops_at)))
        if all(value.truth is stops_at for value in values):
            return join(found)
    return join([*found, program.values.of(node.values[-1])])


def choice(program: "Program", node: ast.IfExp) -> Union:
    return join(
        [program.values.of(node.body if holds else node.orelse) for holds in outcomes(program, node.test)]
    )


def outcomes(program: "Program", test: ast.expr) -> set[bool]:
    """The results that a test can have."""
    if type(test) is ast.UnaryOp and type(test.op) is ast.Not:
        return {not holds for holds in outcomes(program, test.operand)}
    if type(test) is ast.BoolOp:
        stops_at, found = type(test.op) is ast.Or, set[bool]()
        for operand in test.values:
            possible = outcomes(program, operand)
            found |= possible & {stops_at}
            if possible <= {stops_at}:
                return found
        return found | {not stops_at}
    if asked := program.flow.question(test):
        values, condition = program.values.of(asked[0]), asked[1]
        answers = [holds for holds in (True, False) if narrowed(values, condition, holds, program)]
        return {holds != condition.is_negated for holds in answers}
    return {
        holds for value in program.values.of(test) for holds in (True, False) if value.truth in (None, holds)
    }


def arithmetic(program: "Program", node: ast.BinOp | ast.AugAssign) -> Union:
    left, right = map(program.values.of, _operands(node))
    return join([_operate(node, value.kind, right) for value in left.without_none]) if right else NOTHING


def _operate(node: ast.BinOp | ast.AugAssign, kind: type | None, right: Union) -> Union:
    operator = node.op
    if kind is str and isinstance(operator, ast.Add | ast.Mod | ast.Mult):
        return TEXT
    if kind is list and isinstance(operator, ast.Add):
        return one(Derived(list, node, _elements_of_both))
    if kind is dict and isinstance(operator, ast.BitOr):
        return Union(Builtin(dict) if value.kind is dict else UNKNOWN for value in right)
    if kind in _NUMBERS and isinstance(operator, ast.Add | ast.Sub | ast.Mult):
        kinds = [{kind, value.kind} for value in right]
        return Union(
            Builtin(float if float in pair else int) if pair <= _NUMBERS else UNKNOWN for pair in kinds
        )
    return ANYTHING


def unary(program: "Program", node: ast.UnaryOp) -> Union:
    if isinstance(node.op, ast.Not):
        return _TRUE_OR_FALSE
    number = getattr(node.operand, "value", None) if type(node.operand) is ast.Constant else None
    return (
        one(constant(-number)) if isinstance(number, int | float) and type(node.op) is ast.USub else ANYTHING
    )


def _operands(node: ast.BinOp | ast.AugAssign) -> tuple[ast.expr, ast.expr]:
    return (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)


def own_elements(program: "Program", sequence: ast.expr) -> Union:
    return program.values.elements(program.values.of(sequence))


def _elements_of_both(program: "Program", node: ast.BinOp | ast.AugAssign) -> Union:
    return join(own_elements(program, operand) for operand in _operands(node))

"""Assignments whose last comma makes a tuple that nothing takes apart."""

import ast
from collections.abc import Iterator

from ..following.uses import How, Use, in_source_order
from ..program import Program
from ..source import end_of, start_of


def stray_commas(program: Program) -> Iterator[tuple[ast.Tuple, Use]]:
    """Each such tuple, with the first use that takes it for its one element and raises nothing."""
    statements: list[ast.Assign | ast.AnnAssign] = [
        *program.index.all(ast.Assign),
        *program.index.all(ast.AnnAssign),
    ]
    for statement in statements:
        node = statement.value
        if type(node) is not ast.Tuple or not _has_no_brackets(node):
            continue
        uses = sorted(program.graph.uses(node), key=in_source_order)
        if any(map(_takes_apart, uses)):
            continue
        if misled := next((use for use in uses if _takes_for_element(node.elts[0], use)), None):
            yield node, misled


def _has_no_brackets(node: ast.Tuple) -> bool:
    if len(node.elts) != 1 or isinstance(node.elts[0], ast.Starred):
        return False
    return start_of(node) == start_of(node.elts[0]) and end_of(node) != end_of(node.elts[0])


def _takes_apart(use: Use) -> bool:
    """As a tuple is meant to be used. An attribute or an operator that it lacks raises, which is plain."""
    if use.is_nested:
        return False
    if isinstance(use.site, ast.Compare):
        return isinstance(use.site.ops[0], ast.In | ast.NotIn) and use.site.left is not use.node
    return use.how in (How.ITEM, How.ITERATED, How.UNPACKED, How.SPREAD, How.OPERAND, How.ATTRIBUTE)


def _takes_for_element(element: ast.expr, use: Use) -> bool:
    if use.is_nested:
        return False
    if isinstance(use.site, ast.Compare):
        operands = (use.site.left, *use.site.comparators)
        return any(isinstance(other, ast.Constant) and other.value is not None for other in operands)
    if use.how is How.TESTED:
        # A test of `names = "a",` may well ask whether there are any.
        return not (isinstance(element, ast.Constant) and element.value)
    return use.how is How.FORMATTED

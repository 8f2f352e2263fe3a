"""A `return` in `finally`, which replaces the results of its `try`."""

import ast
from collections.abc import Iterator

from ..program import Program
from ..source import is_same_code, start_of


def overridden_results(program: Program) -> Iterator[tuple[ast.Return, ast.Return]]:
    """Each such `return` that always runs, with the first one whose value is lost to it."""
    for statement in program.index.all(ast.Try):
        last = next((inner for inner in statement.finalbody if isinstance(inner, ast.Return)), None)
        if not last:
            continue
        others = sorted(program.index.scope_of(statement).all(ast.Return), key=start_of)
        inside = [
            other
            for other in others
            if start_of(statement) < start_of(other) < start_of(statement.finalbody[0])
        ]
        if lost := next((other for other in inside if _differs(program, other, last)), None):
            yield last, lost


def _differs(program: Program, earlier: ast.Return, last: ast.Return) -> bool:
    """A plain `return`, or one of None, only means to leave. `finally` may also build on the value."""
    if not earlier.value or program.values.of(earlier.value).truth is False:
        return False
    if not last.value:
        return True
    is_built_on = not {*program.origins.of(earlier.value)}.isdisjoint(program.origins.ingredients(last.value))
    return not is_same_code(earlier.value, last.value) and not is_built_on

"""The ways in which a function hands a result back."""

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .evaluation.value import NONE, Union, Value
from .following.tracing import MAX_CALL_DEPTH, Traced, own_call, sources, values_at
from .order.guards import block_of
from .program import Program
from .reach import spread
from .scopes import Function, Scope
from .source import end_of, start_of

_CATCHERS = (ast.Try, ast.TryStar, ast.With)


class Result(NamedTuple):
    """One of the things that one `return` may give."""

    statement: ast.Return
    source: Traced  # where it is made, which may be in a helper
    values: Union

    @property
    def node(self) -> ast.AST:
        return self.statement.value or self.statement


def returns(program: Program, function: Function) -> list[ast.Return]:
    """Those that can run, in source order."""
    return sorted(filter(program.guards.can_run, function.all(ast.Return)), key=start_of)


def results(
    program: Program, function: Function, is_wanted: Callable[[Value], bool] | None = None
) -> Iterator[Result]:
    """In source order. `is_wanted` spares the work for a `return` that has none of the values looked for."""

    def has_wanted(values: Union) -> bool:
        return not is_wanted or any(map(is_wanted, values))

    for statement in sorted(function.all(ast.Return), key=start_of):
        if not statement.value or not has_wanted(program.values.of(statement.value)):
            continue
        for end in sources(program, Traced(statement.value)):
            values = values_at(program, end)
            if has_wanted(values) and all(map(program.guards.can_run, (statement, end.node))):
                yield Result(statement, end, values)


def returns_of_none(program: Program, function: Function, depth: int = 0) -> list[ast.Return]:
    """Those that give None outright, or hand on the result of a helper that does."""
    statements = sorted(function.all(ast.Return), key=start_of)
    empty = [each for each in statements if not each.value or _is_none_on_a_path(program, each.value, depth)]
    return list(filter(program.guards.can_run, empty))


def _is_none_on_a_path(program: Program, result: ast.expr, depth: int) -> bool:
    values = program.values.of(result)
    if NONE not in values:
        return False
    if len(values) == 1:
        return True
    if isinstance(result, ast.IfExp):
        return any(_is_none_on_a_path(program, branch, depth) for branch in (result.body, result.orelse))
    site = own_call(program, result)
    helper = site.function if site else None
    if not isinstance(helper, Function) or depth >= MAX_CALL_DEPTH:
        return False
    return program.summaries.falls_off(helper) or bool(returns_of_none(program, helper, depth + 1))


def open_handler(program: Program, function: Function) -> ast.ExceptHandler | None:
    """An `except` that runs on to the function's end, where the `try` itself does not."""
    last = function.node.body[-1]
    if not isinstance(last, ast.Try) or program.control.passes(last.orelse or last.body):
        return None
    return next((handler for handler in last.handlers if program.control.passes(handler.body)), None)


def may_follow(program: Program, node: ast.AST, statement: ast.Return) -> bool:
    """Whether a `return` can end the very call in which a node has run."""
    index = program.index
    if index.scope_of(node) is not index.scope_of(statement):
        return True
    ancestors = list(index.ancestors(node))
    if any(isinstance(parent, ast.For | ast.AsyncFor | ast.While) for _, parent in ancestors):
        return True
    for child, parent in ancestors:
        exit_ = program.control.first_exit(block_of(child, parent)) if isinstance(child, ast.stmt) else None
        if isinstance(exit_, ast.Return):
            return start_of(child) <= start_of(statement) <= start_of(exit_)
    return end_of(statement) >= end_of(node)


def escaping_raises(
    program: Program, functions: list[Function], is_wanted: Callable[[ast.Raise], bool]
) -> Iterator[tuple[Scope, ast.Raise]]:
    """The `raise X` statements of some functions and their helpers that nothing in between can catch.

    Each comes with one of the functions that it escapes from.
    """

    def uncaught_callees(scope: Scope) -> Iterator[Scope]:
        for site in program.reach.sites_in(scope):
            is_in_try = any(isinstance(parent, _CATCHERS) for _, parent in program.index.ancestors(site.call))
            outer = program.index.parents[site.call]
            runs_here = own_call(program, outer if isinstance(outer, ast.Await) else site.call)
            if site.function and runs_here and not is_in_try:
                yield site.function

    wanted = set(filter(is_wanted, program.index.all(ast.Raise)))
    for scope, start in spread(functions if wanted else [], uncaught_callees).items():
        uncaught = program.summaries.raises(scope) if isinstance(scope, Function) else []
        yield from ((start, statement) for statement in uncaught if statement in wanted)


def textless_error(program: Program, statement: ast.Raise) -> str:
    """The name of the built-in exception that is raised with no arguments; otherwise ""."""
    error = statement.exc
    if isinstance(error, ast.Call):
        error = None if error.args or error.keywords else error.func
    module, _, name = program.values.path(error).partition(".")
    return name if module == "builtins" and name.endswith(("Error", "Exception")) else ""

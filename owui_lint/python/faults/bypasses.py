"""Paths that lead round an assignment to a read of it.

Most such paths cannot be taken, because two tests go together. These are the ones that the code itself
provides for, and on which nothing asks again.
"""

import ast
from collections.abc import Iterator

from ..failures import RISKY, may_fail
from ..order.control import Loop
from ..order.guards import block_of
from ..program import Program
from ..source import end_of, start_of, words_in

Attempt = ast.Try | ast.TryStar

_LEAVES_OR_SETS = (ast.Return, ast.Raise, ast.Continue, ast.Break, ast.Assign, ast.AugAssign)


def is_inside(node: ast.AST, outer: ast.AST) -> bool:
    return start_of(outer) <= start_of(node) < end_of(outer)


def follows_handler(program: Program, read: ast.Name, handler: ast.ExceptHandler) -> bool:
    """Whether a read that a handler leads to is reached without a test of how the `try` went."""
    attempt = program.index.parents[handler]
    tested = _bindings_tested_after(program, attempt, read)
    return not any(is_inside(binding, attempt) for binding in tested) and not _is_shielded(
        program, read, attempt
    )


def interruption(program: Program, read: ast.Name, binding: ast.AST) -> ast.AST | None:
    """What may well raise before a binding in a `try` block, such that a read runs all the same."""
    for child, attempt in program.index.ancestors(binding):
        if not isinstance(attempt, Attempt) or block_of(child, attempt) is not attempt.body:
            continue
        if not _follows_any_error(program, read, attempt) or _is_shielded(program, read, attempt):
            continue
        if any(
            _tells_progress(program, node, attempt, read)
            for node in _bindings_tested_after(program, attempt, read)
        ):
            continue
        if failing := _first_failing(program, attempt, binding):
            return failing
    return None


def _tells_progress(program: Program, binding: ast.AST, attempt: Attempt, read: ast.Name) -> bool:
    """Whether a variable may show how far a `try` block got: it is set there, or from what is set there."""
    if not start_of(attempt) < start_of(binding) < start_of(read):
        return False
    own_handler = [handler for handler in attempt.handlers if is_inside(read, handler)]
    is_beside_read = any(is_inside(binding, handler) and binding is not handler for handler in own_handler)
    if is_inside(binding, attempt) and not is_beside_read:
        return True
    value = program.index.assigned(binding)
    names = [node for node in ast.walk(value) if isinstance(node, ast.Name)] if value else []
    sources = [node for name in names for node in program.index.bindings(name)]
    return not value or any(start_of(attempt) < start_of(node) < start_of(binding) for node in sources)


def skipping_branch(program: Program, read: ast.Name, binding: ast.AST) -> ast.If | None:
    """The lone `if` that holds a binding, where a read below it runs whether or not the test held."""
    around_read = {parent for _, parent in program.index.ancestors(read)}
    holders = [parent for _, parent in program.index.ancestors(binding) if parent not in around_read]
    branch = holders[-1] if holders else None
    if not isinstance(branch, ast.If) or start_of(read) < end_of(branch):
        return None
    if branch.orelse or any(isinstance(parent, Loop) for parent in around_read):
        return None
    if any(type(node) is not ast.arg for node in _bindings_tested_after(program, branch, read)):
        return None
    others = [guard.test for guard in program.guards.at(read)]
    asked = _attributes_in(branch.test)
    is_asked_again = any(not asked.isdisjoint(words_in(test)) for test in others)
    return None if is_asked_again or _is_shielded(program, read, branch) else branch


def is_import_skipped(program: Program, read: ast.Name, alias: ast.alias) -> bool:
    """Whether a function repeats one of the module's imports in a branch, and relies on it outside that."""
    index = program.index
    scope = index.scope_of(read)
    if index.owner(read.id, scope.parent) is None:
        return False
    if start_of(read) < start_of(alias) or interruption(program, read, alias):
        return True
    around_read = {parent for _, parent in index.ancestors(read)}
    holders = [parent for _, parent in index.ancestors(alias) if parent not in around_read]
    if not any(isinstance(holder, ast.If | ast.ExceptHandler | Loop) for holder in holders):
        return False
    conditions = {ast.dump(holder.test) for holder in holders if isinstance(holder, ast.If)}
    is_asked_again = any(ast.dump(guard.test) in conditions for guard in program.guards.at(read))
    tested = _bindings_tested_after(program, holders[-1], read)
    return not is_asked_again and not any(is_inside(binding, holders[-1]) for binding in tested)


def _attributes_in(test: ast.expr) -> set[str]:
    """The last names: `debug` for `self.valves.debug`."""
    attributes = [node for node in ast.walk(test) if isinstance(node, ast.Attribute)]
    owners = {node.value for node in attributes}
    return {node.attr for node in attributes if node not in owners}


def _bindings_tested_after(program: Program, start: ast.AST, read: ast.Name) -> Iterator[ast.AST]:
    """What binds the function's other variables that decide, from a statement on, whether a read runs."""
    index = program.index
    scope = index.scope_of(read)
    for test, _ in program.guards.at(read):
        if start_of(test) < start_of(start):
            continue
        for node in ast.walk(test):
            if isinstance(node, ast.Name) and node.id != read.id:
                yield from scope.bindings.get(node.id, ())
            elif isinstance(node, ast.Attribute):
                yield from (store for store in index.stores(node.attr) if index.scope_of(store) is scope)


def _is_shielded(program: Program, read: ast.Name, earlier: ast.AST) -> bool:
    """Whether a read has a `try` of its own, which the earlier statement is not in."""
    catcher = program.guards.catcher(read, "UnboundLocalError")
    shield = program.index.parents[catcher] if isinstance(catcher, ast.ExceptHandler) else catcher
    return shield is not None and not is_inside(earlier, shield)


def _follows_any_error(program: Program, read: ast.Name, attempt: Attempt) -> bool:
    """Whether a read is in the `finally`, in a broad handler, or below one that lets the code go on."""
    bindings = program.index.bindings(read)
    if attempt.finalbody and start_of(attempt.finalbody[0]) <= start_of(read) < end_of(attempt):
        return not any(is_inside(node, handler) for node in bindings for handler in attempt.handlers)
    handler = program.guards.catcher(attempt.body[0], "Exception")
    if not isinstance(handler, ast.ExceptHandler) or handler not in attempt.handlers:
        return False
    if is_inside(read, handler):
        return True
    if start_of(read) < end_of(attempt) or not program.control.passes(handler.body):
        return False
    # A handler that may leave, or that sets a variable, may be what keeps the code from the read.
    return not any(isinstance(node, _LEAVES_OR_SETS) for node in ast.walk(handler))


def _first_failing(program: Program, attempt: Attempt, binding: ast.AST) -> ast.AST | None:
    statement = program.index.statement(binding)
    if isinstance(statement, ast.With | ast.AsyncWith):
        bound_at = start_of(statement.body[0])
    else:
        bound_at = start_of(statement) if hasattr(statement, "body") else end_of(statement)
    scope = program.index.scope_of(attempt)
    risky = [node for node in ast.walk(attempt) if isinstance(node, RISKY) and start_of(node) < bound_at]
    before = [node for node in risky if program.index.scope_of(node) is scope]
    return next(
        (node for node in sorted(before, key=start_of) if may_fail(program, node, within=attempt)), None
    )

"""Reads of a variable that its own function, or the module, has not assigned by then.

Following a variable is slow and nearly all are sound, so each is first judged by where it is written.
"""

import ast
import sys
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ..index import Index
from ..order.guards import block_of
from ..order.states import START, Assigned, Deleted, State, beginnings
from ..program import Program
from ..scopes import Class, Function, Scope
from ..source import end_of, start_of
from .bypasses import follows_handler, interruption, is_import_skipped, skipping_branch
from .undefined import IMPLICIT, is_bound_above, is_provided_for


class Cause(Enum):
    NOT_YET_BOUND = auto()  # the node is the first binding
    DELETED = auto()  # the node is the target of `del`, or a handler that names its exception so
    INTERRUPTED = auto()  # the node may raise before the assignment is reached
    SKIPPED = auto()  # the node is an `if` that holds the only assignments


class Unbound(NamedTuple):
    read: ast.Name
    cause: Cause
    node: ast.AST


def unbound_reads(program: Program) -> Iterator[Unbound]:
    index = program.index
    for scope in index.scopes.values():
        if type(scope) is Function or scope is index.module:
            for name, bindings in _unsettled_variables(index, scope):
                first = min(bindings, key=start_of) if len(bindings) > 1 else bindings[0]
                for read in _doubtful_reads(index, scope, name, first):
                    found = _judge(program, scope, read, first)
                    if found and not is_provided_for(program, read):
                        yield found
    yield from _early_in_class_bodies(program)


def _unsettled_variables(index: Index, scope: Scope) -> Iterator[tuple[str, list[ast.AST]]]:
    """The hot loop. It leaves out parameters, and what is assigned once and read further down that block."""
    parents, all_reads = index.parents, scope.reads
    for name, bindings in scope.bindings.items():
        if len(bindings) == 1:
            statement = parents[bindings[0]]
            if type(statement) is ast.arguments:
                continue
            if type(statement) is ast.Assign:
                top = statement.end_lineno or 0
                holder = parents[statement]
                last = holder if holder is scope.node else block_of(statement, holder)[-1]
                bottom = getattr(last, "end_lineno", sys.maxsize)
                for read in all_reads.get(name, ()):
                    if not top < read.lineno <= bottom:
                        break
                else:
                    continue
        yield name, bindings


def reusing_handlers(index: Index, name: str, scope: Scope) -> list[ast.ExceptHandler]:
    """The handlers that name their exception like a variable of their function."""
    bindings = scope.bindings.get(name, []) if type(scope) is Function else []
    is_variable = any(not _handler_naming(index, node, name) for node in bindings)
    return [node for node in bindings if isinstance(node, ast.ExceptHandler)] if is_variable else []


def _handler_naming(index: Index, node: ast.AST, name: str) -> ast.ExceptHandler | None:
    """The `except ... as name` that a node is, or is in."""
    handlers = (child for child, _ in index.ancestors(node) if isinstance(child, ast.ExceptHandler))
    return next((handler for handler in handlers if handler.name == name), None)


def _doubtful_reads(index: Index, scope: Scope, name: str, first: ast.AST) -> list[ast.Name]:
    """The reads that the first binding does not plainly come before."""
    reads, bindings = scope.reads.get(name, []), scope.bindings[name]
    if type(first) is ast.ExceptHandler or (len(bindings) > 1 and any(map(_deletes, bindings))):
        return [read for read in reads if not _handler_naming(index, read, name)]
    if type(first) is ast.arg:
        return []
    if type(first) is ast.Name and type(index.parents[first]) is ast.AugAssign:
        return [first, *reads]
    return _outside_block(index, scope, reads, first, bindings) if reads else []


def _deletes(binding: ast.AST) -> bool:
    return type(binding) is ast.ExceptHandler or (type(binding) is ast.Name and type(binding.ctx) is ast.Del)


def _outside_block(
    index: Index, scope: Scope, reads: list[ast.Name], first: ast.AST, bindings: list[ast.AST]
) -> list[ast.Name]:
    statement = index.statement(first)
    # The target of a loop or of `with` is bound in its own block.
    bound_at = start_of(first) if statement is not first and hasattr(statement, "body") else end_of(statement)
    early = [read for read in reads if (read.lineno, read.col_offset) < bound_at]
    holder = index.parents[statement]
    if holder is scope.node:
        return early
    last_line = block_of(statement, holder)[-1].end_lineno or 0
    late = [read for read in reads if read.lineno > last_line]
    return early + [read for read in late if not _follows_other_binding(read, bindings, last_line)]


def _follows_other_binding(read: ast.Name, bindings: list[ast.AST], after_line: int) -> bool:
    return any(after_line < start_of(binding)[0] < read.lineno for binding in bindings)


def _judge(program: Program, scope: Scope, read: ast.Name, first: ast.AST) -> Unbound | None:
    index, variable = program.index, program.flow.variable(read)
    if variable.comprehension or program.flow.foreign_writes(variable):
        return None
    if scope is index.module and (read.id in IMPLICIT or program.names.star_imports):
        return None
    state = program.flow.exact_state(read)
    origins = list(beginnings(state)) if state else []
    starts_unbound = START in origins and type(first) is not ast.arg
    deletions = [node for origin in origins if (node := _deletion(index, origin, read))]
    deletions.sort(key=start_of)
    has_value_on_no_path = bool(origins) and len(deletions) + starts_unbound == len(origins)
    if has_value_on_no_path and deletions:
        return Unbound(read, Cause.DELETED, deletions[0])
    if has_value_on_no_path:
        return Unbound(read, Cause.NOT_YET_BOUND, first)
    for handler in deletions:
        if isinstance(handler, ast.ExceptHandler) and follows_handler(program, read, handler):
            return Unbound(read, Cause.DELETED, handler)
    return _bypassed(program, read, first) if starts_unbound else None


def _bypassed(program: Program, read: ast.Name, first: ast.AST) -> Unbound | None:
    if isinstance(first, ast.alias):
        return Unbound(read, Cause.NOT_YET_BOUND, first) if is_import_skipped(program, read, first) else None
    if failing := interruption(program, read, first):
        return Unbound(read, Cause.INTERRUPTED, failing)
    branch = skipping_branch(program, read, first)
    return Unbound(read, Cause.SKIPPED, branch) if branch else None


def _deletion(index: Index, origin: State, read: ast.Name) -> ast.AST | None:
    """What has deleted the variable since. A handler does so too when it is left by `raise` or `break`."""
    if isinstance(origin, Deleted):
        return origin.node
    return _handler_naming(index, origin.binding, read.id) if isinstance(origin, Assigned) else None


def _early_in_class_bodies(program: Program) -> Iterator[Unbound]:
    """A class body runs at once, and so cannot see what the module defines further down."""
    index, module = program.index, program.index.module
    for cls in filter(_runs_with_module, index.classes):
        for name in (cls.reads.keys() & module.bindings.keys()) - IMPLICIT:
            bindings = module.bindings[name]
            if is_bound_above(index, cls.reads[name][0], module) or program.names.star_imports:
                continue
            if any(index.scope_of(binding) is not module for binding in bindings):
                continue  # A function that has run by then may have set it.
            for read in cls.reads[name]:
                is_own = is_bound_above(index, read, cls) or index.comprehension_of(read)
                if not is_own and not is_provided_for(program, read):
                    yield Unbound(read, Cause.NOT_YET_BOUND, min(bindings, key=start_of))


def _runs_with_module(scope: Scope) -> bool:
    while isinstance(scope, Class) and scope.parent:
        scope = scope.parent
    return scope.parent is None

"""What a `try` around the server's API means on some release: an import that fails, or a second attempt."""

import ast
from collections.abc import Iterator

from ...python.order.control import Block
from ...python.order.guards import Guard, block_of
from ...python.source import end_of, start_of
from ...server import api
from ...server.versions import Version
from ..base import Extension, cached
from .internals import ServerCall, asked_for, server_calls, server_imports
from .server_values import ServerObject

# The handler of a longer body cleans up or reports. It is no other way to do the same.
_LONGEST_ATTEMPT = 3


def _other_attempts(ext: Extension, node: ast.AST) -> Iterator[tuple[ast.Try, Block]]:
    """For a node in the body of a `try`, its handlers. For one in a handler, the body."""
    for child, parent in ext.index.ancestors(node):
        if isinstance(parent, ast.Try) and isinstance(child, ast.ExceptHandler):
            yield parent, parent.body
        elif isinstance(parent, ast.Try) and block_of(child, parent) is parent.body:
            yield from ((parent, handler.body) for handler in parent.handlers)


def _is_inside(node: ast.AST, block: Block) -> bool:
    return start_of(block[0]) <= start_of(node) <= end_of(block[-1])


def is_tried_both_ways(ext: Extension, call: ServerCall) -> bool:
    """Whether the other part of a `try` calls the same function, as with and without `await`."""
    blocks = [block for _, block in _other_attempts(ext, call.call)]
    others = server_calls(ext) if blocks else []
    same = [other.call for other in others if other.callee.symbol.path == call.callee.symbol.path]
    return any(_is_inside(other, block) for block in blocks for other in same)


def has_other_attempt(ext: Extension, node: ast.AST) -> bool:
    """Whether the other part of a `try` turns to the server too."""
    blocks = [block for attempt, block in _other_attempts(ext, node) if len(attempt.body) <= _LONGEST_ATTEMPT]
    return any(_is_inside(contact, block) for block in blocks for contact in _contacts(ext))


@cached
def _contacts(ext: Extension) -> list[ast.AST]:
    """Where the file imports from the server, calls it, or reads its old settings."""
    configs = ext.index.attributes.get("config", ())
    settings = [node for node in configs if getattr(node.value, "attr", "") == "state"]
    imports = [imported.statement for imported in server_imports(ext)]
    return [*imports, *(call.call for call in server_calls(ext)), *settings]


def runs_after_import(ext: Extension, node: ast.AST, release: Version) -> bool | None:
    """Whether a release gets to a node in a `try` that imports from the server. None if that is not known."""
    for child, parent in ext.index.ancestors(node):
        if not isinstance(parent, ast.Try) or block_of(child, parent) is parent.finalbody:
            continue
        earlier = [statement for statement in parent.body if start_of(statement) < start_of(child)]
        imports = [imported for imported in server_imports(ext) if imported.statement in earlier]
        kinds = {api.lookup(asked_for(imported), release).kind for imported in imports}
        if kinds and not isinstance(child, ast.ExceptHandler):
            return api.MISSING not in kinds
        if kinds and all(_only_imports_from_server(ext, statement) for statement in parent.body):
            return not kinds.isdisjoint((api.MISSING, api.UNKNOWN))
    return None


def _only_imports_from_server(ext: Extension, statement: ast.stmt) -> bool:
    """Whether a statement can fail in no other way. Setting a flag cannot fail at all."""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return all(ext.names.read_import(alias).package == api.PACKAGE for alias in statement.names)
    return isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant | ast.Name)


def fails_by_import(ext: Extension, guard: Guard, release: Version) -> bool:
    """Whether a guard tests a flag or a name that a `try` around an import sets, and fails on a release."""
    subject, is_truthy = guard
    match subject:
        case ast.Compare(left=left, ops=[ast.Is() | ast.IsNot() as op], comparators=[ast.Constant(None)]):
            subject, is_truthy = left, guard.holds == isinstance(op, ast.IsNot)
    runs = {setter: _runs(ext, setter, release) for setter in _setters(ext, subject)}
    if set(runs.values()) <= {None}:
        return False
    # What the attempt sets replaces what was set before it.
    effective = [setter for setter in runs if runs[setter]] or [each for each in runs if runs[each] is None]
    return all(_truth(ext, setter) == (not is_truthy) for setter in effective)


def _setters(ext: Extension, subject: ast.expr) -> list[ast.AST]:
    """The imports, and the assignments of constants, from which a flag gets its value."""
    places = ext.origins.ingredients(subject, goes_into=lambda node: False)
    return [
        place
        for place in places
        if isinstance(place, ast.alias) or isinstance(ext.index.assigned(place), ast.Constant)
    ]


def _runs(ext: Extension, setter: ast.AST, release: Version) -> bool | None:
    if not isinstance(setter, ast.alias):
        return runs_after_import(ext, setter, release)
    imported = ext.names.read_import(setter)
    if imported.package != api.PACKAGE:
        return None
    is_there = api.lookup(asked_for(imported), release).kind != api.MISSING
    return is_there and runs_after_import(ext, setter, release) is not False


def _truth(ext: Extension, setter: ast.AST) -> bool | None:
    value = ext.values.bound(setter).only
    if isinstance(value, ServerObject):
        return None if value.symbol.kind in ("value", "setting", "dict") else True
    return ext.values.bound(setter).truth

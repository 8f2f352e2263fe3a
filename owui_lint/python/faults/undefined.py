"""Reads of names that nothing in the file defines for them."""

import ast
import builtins
import sys
from collections.abc import Iterator

from ..index import Index
from ..program import Program
from ..scopes import Class, Scope, last_name, text_of
from ..source import end_of, start_of

IMPLICIT = frozenset(
    (
        *vars(builtins),
        *("__annotations__", "__builtins__", "__class__", "__file__", "__module__", "__qualname__"),
        *("WindowsError", "PythonFinalizationError", "exit", "quit"),
    )
) - {"_"}
_NAMESPACES = ("locals", "globals", "dir", "vars")


def undefined_reads(program: Program) -> Iterator[ast.Name]:
    """Annotations are included, though Python may never evaluate them."""
    index = program.index
    reads = [read for scope in index.scopes.values() for read in _reads_without_binding(index, scope)]
    if not reads or _binds_unseen(program):
        return
    type_parameters = _type_parameters(index)
    yield from (
        read for read in reads if read.id not in type_parameters and not is_provided_for(program, read)
    )


def _reads_without_binding(index: Index, scope: Scope) -> Iterator[ast.Name]:
    names = scope.reads.keys() - IMPLICIT - index.module.bindings.keys()
    if type(scope) is not Class:
        names -= scope.bindings.keys()
    for name in names:
        if index.owner(name, scope):
            continue
        for read in scope.reads[name]:
            if not index.comprehension_of(read) and not is_bound_above(index, read, scope):
                yield read


def is_bound_above(index: Index, read: ast.Name, scope: Scope) -> bool:
    """Whether the body of a class or module has had the chance to bind a name before a read."""
    return any(_takes_effect(index, binding) <= start_of(read) for binding in scope.bindings.get(read.id, ()))


def _takes_effect(index: Index, binding: ast.AST) -> tuple[int, int]:
    statement = index.statement(binding)
    is_walrus = isinstance(index.parents[binding], ast.NamedExpr)
    has_block = hasattr(statement, "body") or isinstance(statement, ast.Match)
    if is_walrus or (has_block and statement is not binding):
        return start_of(statement)
    return end_of(statement)


def _type_parameters(index: Index) -> set[str]:
    """The `T` of `def first[T]`, which the index does not take for a binding."""
    holders = [*index.scopes]
    if sys.version_info >= (3, 12):
        holders += index.all(ast.TypeAlias)
    return {parameter.name for node in holders for parameter in getattr(node, "type_params", ())}


def _binds_unseen(program: Program) -> bool:
    """Whether the file can define a global name without writing it as a target."""
    index = program.index
    if program.names.star_imports - {"typing"} or index.reads("exec"):
        return True
    if any(program.names.path(node) == "builtins" for node in index.reads("builtins")):
        return True
    namespaces = [*index.reads("globals"), *index.module.reads.get("locals", ())]
    return not all(_is_only_searched(index, index.call_of(name)) for name in namespaces)


def _is_only_searched(index: Index, namespace: ast.Call | None) -> bool:
    parent = index.parents[namespace] if namespace else None
    return isinstance(parent, ast.Compare) or getattr(parent, "attr", "") == "get"


def is_provided_for(program: Program, read: ast.Name) -> bool:
    """Whether the code expects the name to be missing: it catches NameError, or asks `"name" in locals()`."""
    if program.names.implicit(read.id) and not program.index.bindings(read):
        return True
    if program.guards.expects(read, "NameError", "UnboundLocalError"):
        return True
    parts = [part for guard in program.guards.at(read) for part in ast.walk(guard.test)]
    return any(_asks_for_variable(part, read.id) for part in parts)


def _asks_for_variable(test: ast.AST, name: str) -> bool:
    match test:
        case ast.Compare(left=key, comparators=[namespace]):
            return text_of(key) == name and last_name(namespace) in _NAMESPACES
        case ast.Call(func=ast.Attribute(value=namespace, attr="get"), args=[key, *_]):
            return text_of(key) == name and last_name(namespace) in _NAMESPACES
    return False


def skipped_import(index: Index, name: str) -> ast.alias | None:
    """An import of the name that never runs, as under `if TYPE_CHECKING:`."""
    blocks = [
        statement.body for statement in index.module.all(ast.If) if statement.body[0] not in index.parents
    ]
    imports = [node for block in blocks for node in block if isinstance(node, ast.Import | ast.ImportFrom)]
    return next(
        (alias for node in imports for alias in node.names if (alias.asname or alias.name) in (name, "*")),
        None,
    )


def annotation_holder(index: Index, node: ast.AST) -> ast.AST | None:
    """The parameter, function or variable in whose annotation a node stands."""
    for child, parent in index.ancestors(node):
        if child is getattr(parent, "annotation", None) or child is getattr(parent, "returns", None):
            return parent
    return None

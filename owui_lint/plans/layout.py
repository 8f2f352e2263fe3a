"""Where new code goes, so that it follows the file's own layout."""

import ast
import typing

from ..extension.base import Extension
from ..python.scopes import Function, Scope
from ..python.source import Span, is_same_code, parse_expression, start_of
from ..server import loader
from .steps import AddImport, Replace, Step, Withheld, insert


def exact_span(ext: Extension, node: ast.expr) -> Span:
    """Python 3.11 misplaces some expressions inside f-strings, so those are checked against the text."""
    span = ext.source.span(node)
    if any(isinstance(parent, ast.JoinedStr) for _, parent in ext.index.ancestors(node)):
        written = parse_expression(ext.source.segment(span))
        is_echoed = ext.source.text[span.end : span.end + 8].lstrip().startswith("=")
        if not written or is_echoed or not is_same_code(written, node):
            raise Withheld("it stands inside an f-string")
    return span


def first_line(statement: ast.stmt) -> int:
    return min([statement.lineno, *(node.lineno for node in getattr(statement, "decorator_list", ()))])


def signature_span(ext: Extension, function: Function) -> Span:
    """From `def` up to the first statement of the body."""
    source, first = ext.source, function.node.body[0]
    line = first_line(first)
    end = source.span(first).start
    if line < first.lineno:  # The span of a decorated definition leaves its decorators out.
        end = source.line_start(line) + len(source.indent(line))
    return Span(source.span(function.node).start, end)


def after(ext: Extension, statement: ast.stmt, lines: str) -> Replace:
    """Insert whole lines below a statement and any comment that ends its line."""
    return insert(ext.source.line_span(statement.end_lineno or statement.lineno).end, f"\n{lines}")


def first_code(tree: ast.Module) -> ast.stmt:
    """The first statement that may have an import above it: below the header and `from __future__`."""
    for statement in tree.body:
        is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not is_text and getattr(statement, "module", None) != "__future__":
            return statement
    return tree.body[-1]


def ensure_import(ext: Extension, path: str, user: ast.AST) -> list[Step]:
    """The steps, if any, after which the last name of `path` means `path` at `user`."""
    module, _, name = path.rpartition(".")
    index = ext.index
    scope = index.scope_of(user)
    owner = index.owner(name, scope)
    bindings = [binding for home in {owner, scope} if home for binding in home.bindings.get(name, ())]
    if bindings and ext.names.agreed(bindings) != path:
        raise Withheld(f"'{name}' means something else here")
    if owner and _is_bound_in_time(ext, name, owner, user):
        return []
    if owner and owner is not index.module:
        raise Withheld(f"'{name}' is imported here only further down, or on some paths")
    if not bindings and (module or index.reads(name)) and _may_come_from_star(ext, module, name):
        raise Withheld(f"'{name}' may come from an `import *`")
    if loader.REWRITTEN.match(f"from {module}"):
        raise Withheld(f"the server would rewrite an import from {module}")
    if not ext.source.starts_line(first_code(index.tree)):
        raise Withheld("there is no line at which to add an import")
    return [AddImport(module, name)]


def _is_bound_in_time(ext: Extension, name: str, owner: Scope, user: ast.AST) -> bool:
    """Whether a statement that is sure to run before `user` binds the name."""
    index = ext.index
    statements = [index.statement(binding) for binding in owner.bindings[name]]
    unconditional = [statement for statement in statements if index.parents[statement] is owner.node]
    if owner is index.module and isinstance(index.scope_of(user), Function):
        return bool(unconditional)
    return any(start_of(statement) < start_of(user) for statement in unconditional)


def _may_come_from_star(ext: Extension, module: str, name: str) -> bool:
    starred = ext.names.star_imports - {module}
    return bool(starred) if name in typing.__all__ else bool(starred - {"typing"})

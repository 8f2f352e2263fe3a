"""Where new code goes, so that it follows the file's own layout."""

import ast
import typing

from ..extension.base import Extension
from ..python.scopes import Function, Scope
from ..python.source import Span, is_same_code, parse_expression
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
    end = (
        source.line_start(line) + len(source.indent(line))
        if line < first.lineno
        else source.span(first).start
    )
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
    scope: Scope = index.scope_of(user)
    owner = index.owner(name, scope)
    bindings = [
        *(owner.bindings[name] if owner else ()),
        *(scope.bindings.get(name, ()) if scope is not owner else ()),
    ]
    if any(ext.old_values.bound(binding) != (path,) for binding in bindings):
        raise Withheld(f"'{name}' means something else here")
    for binding in bindings:
        statement = index.statement(binding)
        is_early = statement.lineno < getattr(user, "lineno", 0) or (
            owner is index.module and isinstance(scope, Function)
        )
        if owner and index.parents[statement] is owner.node and is_early:
            return []
    if owner and owner is not index.module:
        raise Withheld(f"the function imports '{name}' itself, further down")
    if not bindings and (module or index.reads(name)) and _may_come_from_star(ext, module, name):
        raise Withheld(f"'{name}' may come from an `import *`")
    if loader.REWRITTEN.match(f"from {module}"):
        raise Withheld(f"the server would rewrite an import from {module}")
    if not ext.source.starts_line(first_code(index.tree)):
        raise Withheld("there is no line at which to add an import")
    return [AddImport(module, name)]


def _may_come_from_star(ext: Extension, module: str, name: str) -> bool:
    starred = {imported.module for imported in ext.imports if imported.alias.name == "*"} - {module}
    return bool(starred) if name in typing.__all__ else bool(starred - {"typing"})

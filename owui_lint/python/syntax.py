"""Code that parses here, yet fails on the server."""

import ast
import io
import sys
import tokenize
from collections.abc import Iterator

from ..extension.base import Extension
from .scopes import Function, Scope, text_of
from .source import compile_error, start_of


def compile_failure(ext: Extension) -> SyntaxError | None:
    """`ast.parse` accepts a misplaced `await`. Compiling is slow, so it only confirms a suspicion."""
    if any(_is_suspect(ext, scope) for scope in ext.index.scopes.values()):
        error = compile_error(ext.index.tree)
        return error if isinstance(error, SyntaxError) else None
    return None


def _is_suspect(ext: Extension, scope: Scope) -> bool:
    kinds = scope.nodes.keys()
    for node in (*scope.all(ast.Break), *scope.all(ast.Continue)):
        if not any(
            isinstance(parent, ast.For | ast.AsyncFor | ast.While) for _, parent in ext.index.ancestors(node)
        ):
            return True
    holders = (ast.Call, ast.List, ast.Tuple, ast.Set, ast.ClassDef, ast.arg)
    if not all(isinstance(ext.index.parents[node], holders) for node in scope.all(ast.Starred)):
        return True
    named = [(ext.index.parents[given], given.arg) for given in scope.all(ast.keyword) if given.arg]
    if len(set(named)) < len(named):
        return True
    for statement in scope.all(ast.ImportFrom):
        first, *second = ext.index.tree.body[:2]
        is_on_top = statement is first or (
            statement in second and text_of(getattr(first, "value", None)) and isinstance(first, ast.Expr)
        )
        if statement.module == "__future__" and not is_on_top:
            return True
    if not isinstance(scope, Function):
        return not kinds.isdisjoint(
            (ast.Await, ast.AsyncFor, ast.AsyncWith, ast.Return, ast.Yield, ast.Nonlocal)
        )
    if len({parameter.name for parameter in scope.parameters}) < len(scope.parameters):
        return True
    declarations: list[ast.Global | ast.Nonlocal] = [*scope.all(ast.Global), *scope.all(ast.Nonlocal)]
    for declaration in declarations:
        for name in declaration.names:
            is_unbound = isinstance(declaration, ast.Nonlocal) and ext.index.owner(name, scope) in (
                None,
                ext.index.module,
            )
            if is_unbound or any(use.lineno < declaration.lineno for use in scope.reads.get(name, ())):
                return True
    if scope.is_async:
        return ast.YieldFrom in kinds or (ast.Yield in kinds and any(r.value for r in scope.all(ast.Return)))
    return not kinds.isdisjoint((ast.Await, ast.AsyncFor, ast.AsyncWith))


def newer_syntax(ext: Extension) -> Iterator[tuple[ast.AST, str]]:
    """What Python 3.11 cannot parse. Only a newer Python gets this far with it."""
    if sys.version_info < (3, 12):
        return
    index = ext.index
    yield from ((node, "a type statement") for node in index.all(ast.TypeAlias))
    yield from (
        (node, "a list of type parameters") for node in index.scopes if getattr(node, "type_params", None)
    )
    for node in sorted(index.all(ast.JoinedStr), key=start_of):
        fields = [part for part in node.values if isinstance(part, ast.FormattedValue)]
        is_simple = all(
            isinstance(f.value, ast.Name) and not f.format_spec and f.lineno == f.end_lineno for f in fields
        )
        # A format spec or a nested f-string is judged with the string around it.
        if is_simple or any(isinstance(outer, ast.JoinedStr) for _, outer in index.ancestors(node)):
            continue
        if reason := _new_in_fstring(ext.source.segment(node), fields, ext):
            yield node, reason


def _new_in_fstring(literal: str, fields: list[ast.FormattedValue], ext: Extension) -> str | None:
    texts = "".join(map(ext.source.segment, fields))
    first = literal.lstrip("fFrRuU")[0]
    is_mixed = literal[-1] != first or "\n" in literal or texts.count("{") > len(fields)
    if not any(char in texts for char in ("\\", "\n", "#", first, *("\"'" if is_mixed else ""))):
        return None
    quotes: list[str] = []
    for token in tokenize.generate_tokens(io.StringIO(f"({literal})").readline):
        kind = tokenize.tok_name[token.type]
        if kind == "FSTRING_END":
            quotes.pop()
        # Text of the outermost f-string is not inside any braces.
        around = quotes[:-1] if kind == "FSTRING_MIDDLE" else quotes
        if around:
            if any(quote in token.string for quote in around):
                return "an f-string that reuses its own quotes inside { }"
            if "\\" in token.string:
                return "a backslash inside an f-string's { }"
            if kind == "COMMENT" or ("\n" in token.string and any(len(quote) == 1 for quote in around)):
                return "a comment or line break inside an f-string's { }"
        if kind == "FSTRING_START":
            quotes.append(token.string.lstrip("fFrR"))
    return None

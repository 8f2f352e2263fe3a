"""Why Python refuses a file, where its own message would not be seen or would not help."""

import ast
import io
import re
import sys
import tokenize
from collections.abc import Callable, Iterator

from ..index import Index
from ..scopes import Function, Scope
from ..source import Source, Span, compile_error, start_of

_FENCE = r"\s*(?:`{3,}|~{3,}) *[\w+-]*\s*"

_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_ONLY_IN_COROUTINES = (ast.Await, ast.AsyncFor, ast.AsyncWith)
_ONLY_IN_FUNCTIONS = (*_ONLY_IN_COROUTINES, ast.Return, ast.Yield, ast.YieldFrom, ast.Nonlocal)
_HOLDERS_OF_STARS = (ast.Call, ast.List, ast.Tuple, ast.Set, ast.ClassDef, ast.arg)


def compile_failure(index: Index) -> SyntaxError | None:
    """`ast.parse` accepts a misplaced `await`. Compiling is slow, so it only confirms a suspicion."""
    if not any(_is_suspect(index, scope) for scope in index.scopes.values()):
        return None
    error = compile_error(index.tree)
    return error if isinstance(error, SyntaxError) else None


def _is_suspect(index: Index, scope: Scope) -> bool:
    if _has_misplaced_keyword(scope) or _repeats_parameter(scope):
        return True
    return any(_SUSPICIONS[kind](index, scope) for kind in _SUSPICIONS.keys() & scope.nodes.keys())


def _jumps_outside_loop(index: Index, scope: Scope) -> bool:
    for jump in (*scope.all(ast.Break), *scope.all(ast.Continue)):
        loops = [(child, parent) for child, parent in index.ancestors(jump) if isinstance(parent, _LOOPS)]
        if all(loop.orelse and start_of(child) >= start_of(loop.orelse[0]) for child, loop in loops):
            return True
    return False


def _has_stray_star(index: Index, scope: Scope) -> bool:
    return not all(isinstance(index.parents[star], _HOLDERS_OF_STARS) for star in scope.all(ast.Starred))


def _repeats_keyword(index: Index, scope: Scope) -> bool:
    names = [(index.parents[given], given.arg) for given in scope.all(ast.keyword) if given.arg]
    return len(set(names)) < len(names)


def _repeats_parameter(scope: Scope) -> bool:
    parameters = scope.parameters if isinstance(scope, Function) else []
    return len({parameter.name for parameter in parameters}) < len(parameters)


def _has_misplaced_import(index: Index, scope: Scope) -> bool:
    for statement in scope.all(ast.ImportFrom):
        if statement.names[0].name == "*" and scope is not index.module:
            return True
        if statement.module == "__future__":
            place = 0 if ast.get_docstring(index.tree, clean=False) is None else 1
            if statement not in index.tree.body[place : place + 1]:
                return True
    return False


def _has_misplaced_keyword(scope: Scope) -> bool:
    kinds = scope.nodes.keys()
    if not isinstance(scope, Function):
        return not kinds.isdisjoint(_ONLY_IN_FUNCTIONS)
    if not scope.is_async:
        return not kinds.isdisjoint(_ONLY_IN_COROUTINES)
    if ast.Yield in kinds and any(statement.value for statement in scope.all(ast.Return)):
        return True
    return ast.YieldFrom in kinds


def _has_bad_declaration(index: Index, scope: Scope) -> bool:
    """A `nonlocal` with no outer variable, or a `global` or `nonlocal` below a use of its name."""
    declarations: list[ast.Global | ast.Nonlocal] = [*scope.all(ast.Global), *scope.all(ast.Nonlocal)]
    for declaration in declarations:
        for name in declaration.names:
            owner = index.owner(name, scope)
            if isinstance(declaration, ast.Nonlocal) and owner in (None, index.module):
                return True
            uses = [*scope.reads.get(name, ()), *(owner.bindings[name] if owner else ())]
            top = (getattr(scope.node, "lineno", 0), 0)
            if any(top <= start_of(use) < start_of(declaration) for use in uses):
                return True
    return False


# What to look for in a scope that has a kind of node.
_SUSPICIONS: dict[type, Callable[[Index, Scope], bool]] = {
    ast.Break: _jumps_outside_loop,
    ast.Continue: _jumps_outside_loop,
    ast.Starred: _has_stray_star,
    ast.keyword: _repeats_keyword,
    ast.ImportFrom: _has_misplaced_import,
    ast.Global: _has_bad_declaration,
    ast.Nonlocal: _has_bad_declaration,
}


def newer_syntax(source: Source, index: Index) -> Iterator[tuple[ast.AST, str]]:
    """What Python 3.11 cannot parse. Only a newer Python gets this far with it."""
    if sys.version_info < (3, 12):
        return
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
        if reason := _new_in_fstring(source.segment(node), [*map(source.segment, fields)]):
            yield node, reason


def _may_be_new(literal: str, fields: list[str]) -> bool:
    """A quick test, since tokenising is slow."""
    inside = "".join(fields)
    quote = literal.lstrip("fFrRuU")[0]
    may_have_other_quotes = literal[-1] != quote or "\n" in literal or inside.count("{") > len(fields)
    quotes = "\"'" if may_have_other_quotes else quote
    return any(char in inside for char in f"\\\n#{quotes}")


def _new_in_fstring(literal: str, fields: list[str]) -> str | None:
    if not _may_be_new(literal, fields):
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


def markdown_fence(source: Source, error: SyntaxError) -> Span | None:
    """The fence around code that was copied from a chat or a web page, if that is what Python refuses."""
    fences = [number for number, line in enumerate(source.lines, 1) if re.fullmatch(_FENCE, line)]
    if not fences:
        return None
    if error.lineno in fences:
        return source.line_span(error.lineno or 1)
    # The prose above the opening fence was pasted too.
    inside = "\n".join(source.lines[fences[0] : fences[-1] - 1 if len(fences) > 1 else None])
    is_above = (error.lineno or 1) < fences[0] and "class " in inside and not compile_error(inside)
    return source.line_span(fences[0]) if is_above else None

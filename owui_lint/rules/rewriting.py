"""OWU003 and OWU004: what the server's import rewriting does to the text."""

import ast
import re
from bisect import bisect_right

from ..analysis import flow
from ..extension.base import Extension, cached
from ..extension.members import offered_methods
from ..findings import OldHit
from ..plans import strings
from ..python.source import Span
from ..server import loader
from .base import ERROR, WARNING, Hits, quoted, rule
from .outcomes import failure


@cached
def _rewritten(ext: Extension) -> list[tuple[Span, ast.expr | ast.stmt]]:
    """Each place that the server rewrites, comments aside, with the string or statement around it."""
    source, index = ext.source, ext.index
    if not loader.REWRITTEN.search(source.text):
        return []
    spans = [Span(*match.span()) for match in re.finditer(rf"{loader.REWRITTEN.pattern}\w+", source.text)]
    lines = [source.position(span.start)[0] for span in spans]
    found: dict[Span, ast.expr | ast.stmt] = {}
    pending: list[ast.AST] = [index.tree]
    for node in pending:
        if isinstance(node, ast.expr | ast.stmt):
            first = min([node.lineno, *(item.lineno for item in getattr(node, "decorator_list", ()))])
            nearby = spans[bisect_right(lines, first - 1) : bisect_right(lines, node.end_lineno or first)]
            if not nearby or (isinstance(node, ast.stmt) and node not in index.parents):
                continue
            if isinstance(node, ast.Constant | ast.JoinedStr | ast.ImportFrom | ast.Raise | ast.YieldFrom):
                start, end = source.span(node)
                found |= {s: node for s in nearby if start <= s.start < end and _is_part_of(ext, s, node)}
            if isinstance(node, ast.JoinedStr):
                continue
        pending += ast.iter_child_nodes(node)
    return sorted(found.items(), key=lambda pair: pair[0])


def _is_part_of(ext: Extension, span: Span, node: ast.expr | ast.stmt) -> bool:
    """Whether the words are the node's own, and not a comment's inside it."""
    start = ext.source.span(node).start
    match node:
        case ast.ImportFrom():
            return span.start == start
        case ast.Raise(cause=operand) | ast.YieldFrom(value=operand):
            return operand is not None and ext.source.span(operand).start == span.start + len("from ")
    return strings.is_inside_literal(ext.source.text, Span(start, ext.source.span(node).end), span.start)


@rule("OWU003", ERROR)
def rewritten_code(ext: Extension) -> Hits:
    '''The server's import rewriting breaks a line of code.

    Before it runs a file, the server inserts `open_webui.` wherever the text has `from utils`, `from apps`,
    `from main` or `from config`. It does not look for the end of the word, or check that this is an import.

    Example:
    -   from configparser import ConfigParser
    +   import configparser

        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    for span, node in _rewritten(ext):
        words = ext.source.segment(span)
        change = f"the server rewrites {quoted(words)} to {quoted(loader.rewrite(words))}"
        if isinstance(node, ast.ImportFrom):
            if words.split()[1] not in loader.REWRITTEN_PACKAGES:
                is_caught = flow.enclosing_try(ext.index, node, *flow.IMPORT_ERRORS)
                outcome = "the import always fails" if is_caught else failure(ext, node)
                yield OldHit(span, f"{change}, so {outcome}; write 'import {node.module}' instead")
        elif isinstance(node, ast.Raise | ast.YieldFrom):
            yield OldHit(span, f"{change}, so the line raises NameError; rename what follows 'from'")


@rule("OWU004", WARNING)
def rewritten_text(ext: Extension) -> Hits:
    '''The server's import rewriting changes a string.

    `open_webui.` is inserted after every `from` that is followed by `utils`, `apps`, `main` or `config`, in
    strings and in a tool's docstring too. The stored source changes with it.

    Fix: splits the literal in two, or writes the space as `\\x20` inside triple quotes. The value stays the
    same. Safe. The header has to be reworded.

    Example:
        class Tools:
            async def origin(self) -> str:
                """Say where the train comes from."""
    -           return "from main station"
    +           return "from " "main station"
    '''
    seen: set[ast.AST] = set()
    prompts = {method.docstring for method in offered_methods(ext)} if _rewritten(ext) else set()
    for span, node in _rewritten(ext):
        if isinstance(node, ast.Constant | ast.JoinedStr) and node not in seen:
            seen.add(node)
            is_header = ext.header is not None and node is ext.header.statement.value
            if is_header and ext.header:
                is_read = any(
                    line.key.islower() and line.span.start <= span.start < line.span.end
                    for line in ext.header.lines
                )
            else:
                is_read = node in prompts or node not in _bare_strings(ext)
            if is_read:
                words = ext.source.segment(span)
                message = (
                    f"the server rewrites {quoted(words)} in this string to {quoted(loader.rewrite(words))}"
                )
                yield OldHit(
                    span,
                    f"{message}; reword it, or split the literal after 'from '",
                    strings.protect_text(ext, node),
                )


@cached
def _bare_strings(ext: Extension) -> set[ast.expr]:
    return {statement.value for statement in ext.index.all(ast.Expr)}

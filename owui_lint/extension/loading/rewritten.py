"""The places in which the server's import rewriting changes a file."""

import ast
import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from ...python.source import Span
from ...server import loader
from ..base import Extension, cached
from ..toolkit.members import offered_methods
from .header import STRING

STRING_OR_COMMENT = f"{STRING.pattern}|#[^\n]*"

_HOLDERS = (ast.Constant, ast.JoinedStr, ast.ImportFrom, ast.Raise, ast.YieldFrom)


class Rewrite(NamedTuple):
    span: Span
    words: str  # `from`, and the name after it
    node: ast.expr | ast.stmt  # the string or the code that they belong to

    @property
    def name(self) -> str:
        return self.words.removeprefix("from ")


@cached
def rewrites(ext: Extension) -> list[Rewrite]:
    """In source order. Comments, and code that never runs on the server, are left out."""
    source, index = ext.source, ext.index
    if not loader.REWRITTEN.search(source.text):
        return []
    spans = [Span(*match.span()) for match in re.finditer(rf"{loader.REWRITTEN.pattern}\w+", source.text)]
    lines = [source.position(span.start)[0] for span in spans]
    holders: dict[Span, ast.expr | ast.stmt] = {}
    pending: list[ast.AST] = [index.tree]
    for node in pending:
        if isinstance(node, ast.expr | ast.stmt):
            first_line = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            nearby = spans[
                bisect_left(lines, first_line) : bisect_right(lines, node.end_lineno or first_line)
            ]
            is_dead = isinstance(node, ast.stmt) and node not in index.parents
            if not nearby or is_dead:
                continue
            if isinstance(node, _HOLDERS):
                holders |= {span: node for span in nearby if _is_part_of(ext, span, node)}
        if not isinstance(node, ast.JoinedStr):
            pending += ast.iter_child_nodes(node)
    return [Rewrite(span, source.segment(span), holders[span]) for span in sorted(holders)]


def _is_part_of(ext: Extension, words: Span, node: ast.expr | ast.stmt) -> bool:
    """Whether the words are the node's own, and not those of a comment inside it."""
    source = ext.source
    match node:
        case ast.ImportFrom():
            return words.start == source.span(node).start
        case ast.Raise(cause=operand) | ast.YieldFrom(value=operand):
            return operand is not None and source.span(operand).start == words.start + len("from ")
    tokens = re.compile(STRING_OR_COMMENT).finditer(source.text, *source.span(node))
    return any(token.start() <= words.start < token.end() for token in tokens if token[0][0] != "#")


@cached
def _bare_strings(ext: Extension) -> set[ast.expr]:
    return {statement.value for statement in ext.index.all(ast.Expr)}


def is_bare_string(ext: Extension, node: ast.expr) -> bool:
    """Whether a string is a statement of its own, as a docstring is."""
    return node in _bare_strings(ext)


def is_text_used(ext: Extension, rewrite: Rewrite) -> bool:
    """Whether rewritten text reaches anyone: through the code, a header entry or a tool's description."""
    node, offset = rewrite.node, rewrite.span.start
    if ext.header and node is ext.header.statement.value:
        return any(
            line.key.islower() and line.span.start <= offset < line.span.end for line in ext.header.lines
        )
    return node not in _bare_strings(ext) or any(node is method.docstring for method in offered_methods(ext))

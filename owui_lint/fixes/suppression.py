"""Write a `# noqa` that outlasts a formatter, where neither the server nor the model reads it."""

import tokenize
from collections.abc import Iterator
from typing import NamedTuple

from ..extension.directives import is_closing, is_opening, tokens_of, words_of
from ..lint import SYNTAX_ERROR, Finding
from ..plans.steps import insert
from ..python.source import Source
from .splice import splice

_BLACK_WIDTH = 88  # The web editor runs black, with its defaults, before each save.
_COMPOUND = {
    "async",
    "class",
    "def",
    "elif",
    "else",
    "except",
    "finally",
    "for",
    "if",
    "try",
    "while",
    "with",
}


class _LineEnd(NamedTuple):
    """A place for a comment. There is none inside a string, or before a backslash."""

    line: int
    depth: int  # how many brackets are open
    has_several_parts: bool  # items of an open bracket or calls in a chain, which may each get a line
    has_several_statements: bool
    comment: tokenize.TokenInfo | None


def suppressed(source: Source, finding: Finding) -> str | None:
    """The text with the finding suppressed. For a header or docstring, the comment follows the quotes."""
    directive = f"  # noqa: {finding.code}"
    end = None if finding.code == SYNTAX_ERROR else _lasting_end(source, finding.line, len(directive))
    if end is None:
        return None
    if end.comment and (words := words_of(end.comment.string)):
        offset = source.line_start(end.line) + end.comment.start[1] + words[-1].end()
        return splice(source, [insert(offset, f", {finding.code}")])
    if end.has_several_statements:
        directive += "  # fmt: skip"
    return splice(source, [insert(source.line_span(end.line).end, directive)])


def _lasting_end(source: Source, line: int, room: int) -> _LineEnd | None:
    """The end of the line itself, or else of the bracket around it if a formatter would scatter the line."""
    deepest = None
    for end in _line_ends(source):
        if end.line < line or (deepest is not None and end.depth > deepest):
            continue
        is_too_long = len(source.lines[end.line - 1]) + room > _BLACK_WIDTH
        if not end.depth or not (end.has_several_parts or is_too_long):
            return end
        deepest = end.depth - 1
    return None


def _line_ends(source: Source) -> Iterator[_LineEnd]:
    commas: list[int] = []  # for each open bracket, how many this line has put directly in it
    statement: list[str] = []
    brackets = 0  # how many this line has opened
    comment = None
    for token in tokens_of(source):
        if token.type == tokenize.COMMENT:
            comment = token
        elif token.type in (tokenize.NL, tokenize.NEWLINE):
            has_items = sum(commas) > statement[-1:].count(",")
            is_chain = brackets > 1 and statement[-1] in ("(", "[", "{")
            is_whole = token.type == tokenize.NEWLINE
            is_packed = is_whole and _is_packed(statement)
            yield _LineEnd(token.start[0], len(commas), has_items or is_chain, is_packed, comment)
            commas, brackets, comment = [0] * len(commas), 0, None
            if is_whole:
                statement = []
        elif token.string.strip():
            statement.append(token.string)
            if is_opening(token):
                commas.append(0)
                brackets += 1
            elif is_closing(token) and commas:
                commas.pop()
            elif token.string == "," and commas:
                commas[-1] += 1


def _is_packed(statement: list[str]) -> bool:
    """As `if a: b` and `a; b` are."""
    return ";" in statement or bool(statement and statement[0] in _COMPOUND and statement[-1] != ":")

"""The codes and rule names in a file's `# noqa:` comments, and the lines that each one speaks for."""

import io
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ..python.source import Source, Span

_WORD = r"[a-z][a-z0-9]*(?:-[a-z0-9]+)+|[A-Za-z]+[0-9]+"
# Like flake8, this reads only a line's first such comment, and stops at a word that is prose.
_DIRECTIVE = rf"(?i:# noqa)(?::\s?((?:(?:{_WORD})(?:[,\s]+|$|(?=\W)))+))?"


class Mention(NamedTuple):
    word: str  # a code, a prefix or a name, of any tool
    span: Span
    lines: range


def words_of(line: str) -> list[re.Match[str]]:
    directive = re.search(_DIRECTIVE, line)
    return list(re.compile(_WORD).finditer(line, *directive.span(1))) if directive and directive[1] else []


def mentions(source: Source) -> list[Mention]:
    """This takes the tokenizer, which is slow. `words_of` shows whether a line is worth it."""
    found = []
    for comment, first_line in _comments(source):
        line, column = comment.start
        offset = source.line_start(line) + column
        for word in words_of(comment.string):
            span = Span(offset + word.start(), offset + word.end())
            found.append(Mention(word[0], span, range(first_line, line + 1)))
    return found


def _comments(source: Source) -> Iterator[tuple[tokenize.TokenInfo, int]]:
    """Each comment, with the first line of the code that it ends.

    A string or a backslash joins lines. So does a bracket, because a formatter that splits a line leaves its
    comment after the closing bracket, or after the only line between the two.
    """
    tokens = tokens_of(source)
    openings: list[int] = []  # for each open bracket, the first line of the code that opened it
    first_line = 1
    follows_opening = False
    for place, token in enumerate(tokens):
        if token.type == tokenize.COMMENT:
            is_only_line = follows_opening and place + 2 < len(tokens) and is_closing(tokens[place + 2])
            yield token, min(first_line, openings[-1]) if is_only_line and openings else first_line
        elif token.type in (tokenize.NL, tokenize.NEWLINE):
            first_line = token.start[0] + 1
            follows_opening = is_opening(tokens[place - 1])
        elif is_opening(token):
            openings.append(first_line)
        elif is_closing(token) and openings:
            first_line = min(first_line, openings.pop())


def tokens_of(source: Source) -> list[tokenize.TokenInfo]:
    """As far as the text can be read."""
    tokens = []
    with suppress(tokenize.TokenError, SyntaxError, ValueError):
        for token in tokenize.generate_tokens(io.StringIO(source.text).readline):
            tokens.append(token)
    return tokens


def is_opening(token: tokenize.TokenInfo) -> bool:
    return token.type == tokenize.OP and token.string in "([{"


def is_closing(token: tokenize.TokenInfo) -> bool:
    return token.type == tokenize.OP and token.string in ")]}"

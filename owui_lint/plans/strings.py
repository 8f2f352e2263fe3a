"""Keep a string's value while hiding its text from the server's import rewriting."""

import ast
import re

from ..extension.base import Extension
from ..extension.header import STRING
from ..python.source import Span, is_same_code, parse_expression
from ..server import loader
from .steps import Fix, OldFix, Replace, Withheld, plan

_STRING_OR_COMMENT = re.compile(f"{STRING.pattern}|#[^\n]*")


def is_inside_literal(text: str, strings: Span, offset: int) -> bool:
    """Whether an offset among adjacent literals is in one of them, and not in a comment between."""
    return any(
        token[2] and token.start() <= offset < token.end()
        for token in _STRING_OR_COMMENT.finditer(text, *strings)
    )


def _protect(token: re.Match[str]) -> str:
    prefix, quotes, body = token.groups()
    if not quotes:
        return token[0]
    is_fstring = "f" in prefix.lower()
    # Two literals side by side are one string. Inside a long text, an escape reads better.
    is_escaped = len(quotes) == 3 and "r" not in prefix.lower()
    for match in loader.REWRITTEN.finditer(body) if is_fstring else ():
        braces = body[: match.start()].replace("{{", "").replace("}}", "")
        if braces.count("{") > braces.count("}"):
            raise Withheld("the text stands inside an f-string's { }")
    replacement = "from\\x20" if is_escaped else f"from {quotes} {prefix}{quotes}"
    return f"{prefix}{quotes}{loader.REWRITTEN.sub(lambda _: replacement, body)}{quotes}"


@plan
def protect_text(ext: Extension, node: ast.expr) -> Fix:
    if ext.header and node is ext.header.statement.value:
        raise Withheld("the header is read as plain text, so it has to be reworded")
    span = ext.source.span(node)
    old = ext.source.segment(span)
    new = _STRING_OR_COMMENT.sub(_protect, old)
    before, after = parse_expression(old), parse_expression(new)
    if new == old or not before or not after or not is_same_code(before, after):
        raise Withheld("the string cannot be split there")
    return OldFix("Hide the text from the rewriting", [Replace(span, new)])

"""Keep a string's value while hiding its text from the server's import rewriting."""

import ast
import re

from ..extension.base import Extension
from ..extension.loading.rewritten import STRING_OR_COMMENT, is_bare_string
from ..python.source import is_same_code, parse_expression
from ..server import loader
from .steps import Fix, Replace, Withheld, plan

_IMPORT = rf"{loader.REWRITTEN.pattern}[\w.]+ import\b"


def _is_rewritten_in_braces(body: str) -> bool:
    braces = body.replace("{{", "").replace("}}", "")
    starts = [match.start() for match in loader.REWRITTEN.finditer(braces)]
    return any(braces.count("{", 0, start) > braces.count("}", 0, start) for start in starts)


def _protect(token: re.Match[str]) -> str:
    prefix, quotes, body = token.groups()
    if not quotes:
        return token[0]
    if "f" in prefix.lower() and _is_rewritten_in_braces(body):
        return token[0]
    replacement = f"from {quotes} {prefix}{quotes}"  # Two literals side by side are one string.
    return f"{prefix}{quotes}{loader.REWRITTEN.sub(lambda _: replacement, body)}{quotes}"


@plan
def protect_text(ext: Extension, node: ast.expr) -> Fix:
    if ext.header and node is ext.header.statement.value:
        raise Withheld("the header is read as plain text, so it has to be reworded")
    if is_bare_string(ext, node):
        raise Withheld("a docstring is for reading, so it has to be reworded")
    span = ext.source.span(node)
    old = ext.source.segment(span)
    new = re.sub(STRING_OR_COMMENT, _protect, old)
    before, after = parse_expression(old), parse_expression(new)
    if new == old or not before or not after or not is_same_code(before, after):
        raise Withheld("the string cannot be split there")
    title, steps = "Hide the text from the rewriting", [Replace(span, new)]
    if re.search(_IMPORT, old):
        return Fix.unsafe(title, steps, "the text is an import, which may rely on the rewriting")
    return Fix.proven(title, steps, because="the literal has the value that is written, and is no import")

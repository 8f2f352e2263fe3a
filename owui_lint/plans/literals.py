"""Fixes for slips in how a string or a tuple is written."""

import ast

from ..extension.base import Extension
from ..python.faults.placeholders import Unfilled
from ..python.source import Span, parse_expression
from .steps import Fix, Withheld, delete, insert, plan


@plan
def make_f_string(ext: Extension, found: Unfilled) -> Fix:
    written = ext.source.segment(found.node)
    formatted = parse_expression(f"(f{written})") if written[0] in "'\"" else None
    fields = [part for part in getattr(formatted, "values", ()) if isinstance(part, ast.FormattedValue)]
    if not len(fields) == len(found.placeholders) == written.count("{") == written.count("}"):
        raise Withheld("the text has other braces, or is written in pieces")
    step = insert(ext.source.span(found.node).start, "f")
    return Fix.unsafe("Make it an f-string", [step], "the values are shown, and may be secret")


def remove_comma(ext: Extension, node: ast.Tuple) -> Fix:
    end = ext.source.span(node).end
    return Fix.unsafe("Remove the comma", [delete(Span(end - 1, end))], "the value is no longer a tuple")

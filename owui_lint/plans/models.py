"""Fixes to pydantic models."""

import ast

from ..extension.base import Extension
from ..python.scopes import keyword, text_of
from ..server import pydantic_limits
from .steps import Fix, Replace, Withheld, plan


@plan
def rename_regex(ext: Extension, call: ast.Call, given: ast.keyword) -> Fix:
    pattern = text_of(given.value)
    if keyword(call, "pattern") or pattern is None or pydantic_limits.is_refused_pattern(pattern):
        raise Withheld("pydantic 2 may refuse it as a pattern too")
    title, steps = "Rename regex= to pattern=", [Replace(ext.source.name_span(given), "pattern")]
    # Pydantic 1 matched at the start of a value, and pydantic 2 searches all of it.
    if pattern.startswith("^") and not pydantic_limits.has_open_alternative(pattern):
        return Fix.proven(title, steps, because="the pattern is anchored, so it accepts the same values")
    return Fix.unsafe(title, steps, "the pattern may now match in the middle of a value")

"""The vocabulary in which a finding describes its fix."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Concatenate, NamedTuple, ParamSpec

from ..extension.base import Extension
from ..python.source import Span

SAFE = "safe"
UNSAFE = "unsafe"

P = ParamSpec("P")

# What a step does to the code in its span, and what `text` holds for it.
REPLACE = "replace"  # the new text
MAKE_ASYNC = "make_async"
ADD_DEFAULTS = "add_defaults"  # the parameters' names
AWAIT = "await"
TO_THREAD = "to_thread"
ASYNC_SLEEP = "async_sleep"
ADD_KEYWORD = "add_keyword"  # `name=value`
WRAP_IN_FIELD = "wrap_in_field"  # `name=value`
TO_ATTRIBUTE = "to_attribute"  # the attribute's name
TO_GETATTR = "to_getattr"
MOVE_IMPORT = "move_import"  # the name, its new module and the statement's indentation, one to a line


class Step(NamedTuple):
    action: str
    span: Span
    text: str = ""
    parenthesise: bool = False


class Fix(NamedTuple):
    title: str
    steps: Sequence[Step]
    # Why it is unsafe; with no steps, why there is none.
    reason: str = ""
    # What the author should know once it is applied.
    note: str = ""

    @property
    def safety(self) -> str | None:
        return (UNSAFE if self.reason else SAFE) if self.steps else None


class Withheld(Exception):
    """Raised inside a plan, with the reason why this finding has no fix."""


def plan(make: Callable[Concatenate[Extension, P], Fix]) -> Callable[Concatenate[Extension, P], Fix | None]:
    @wraps(make)
    def attempt(ext: Extension, /, *args: P.args, **kwargs: P.kwargs) -> Fix | None:
        try:
            return make(ext, *args, **kwargs) if ext.plans_fixes else None
        except Withheld as reason:
            return Fix("", (), str(reason))

    return attempt


def insert(offset: int, text: str) -> Step:
    return Step(REPLACE, Span(offset, offset), text)

"""Which argument of a call each parameter gets, and why a call does not fit."""

import ast
from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Slot(Protocol):
    """A parameter, of this file or of a table."""

    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> str: ...

    @property
    def is_required(self) -> bool: ...


class Binding(NamedTuple):
    given: dict[str, ast.expr]
    # After `*args` or `**kwargs` in the call, any parameter may be filled.
    may_fill_more: bool
    missing: list[str]
    surplus: list[ast.expr]  # positional arguments that no parameter takes
    unknown: list[str]  # keywords that no parameter takes
    twice: list[str]

    @property
    def fits(self) -> bool:
        return not (self.missing or self.surplus or self.unknown or self.twice)


def bind(parameters: Sequence[Slot], args: Sequence[ast.expr], keywords: Sequence[ast.keyword]) -> Binding:
    kinds = {parameter.kind for parameter in parameters}
    positional = [
        parameter.name for parameter in parameters if parameter.kind in ("positional-only", "plain")
    ]
    by_keyword = {parameter.name for parameter in parameters if parameter.kind in ("plain", "keyword-only")}
    first_star = next((place for place, arg in enumerate(args) if type(arg) is ast.Starred), len(args))
    given = dict(zip(positional, args[:first_star], strict=False))
    surplus = [] if "*" in kinds else list(args[len(positional) : first_star])
    unknown, twice = [], []
    for keyword in keywords:
        if keyword.arg in by_keyword:
            if keyword.arg in given:
                twice.append(keyword.arg)
            given[keyword.arg] = keyword.value
        elif keyword.arg and "**" not in kinds:
            unknown.append(keyword.arg)
    may_fill_more = first_star < len(args) or any(keyword.arg is None for keyword in keywords)
    missing = [] if may_fill_more else [p.name for p in parameters if p.is_required and p.name not in given]
    return Binding(given, may_fill_more, missing, surplus, unknown, twice)

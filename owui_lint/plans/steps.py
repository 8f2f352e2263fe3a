"""The vocabulary in which a finding describes its fix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import wraps
from typing import Concatenate, NamedTuple, ParamSpec

from ..extension.base import Extension
from ..python.records import record
from ..python.source import Span

P = ParamSpec("P")


@record
class Step:
    """One change to the code in a span. Steps that two fixes share are equal, and are applied once."""

    span: Span


@record
class Replace(Step):
    """Put new text in the span's place. Every other kind of step lets steps inside its span apply too."""

    text: str


@record
class FileStep(Step):
    """A change that finds its own place, once the other steps have been applied."""

    span: Span = field(default=Span(0, 0), init=False)


class RemoveBom(FileStep):
    pass


@record
class AddImport(FileStep):
    """`from module import name`, or `import name` if `module` is empty. Plans call `ensure_import`."""

    module: str
    name: str


@record
class DropUnusedImport(FileStep):
    """Remove the top-level import that binds a name, if the fixes have taken away its last use."""

    name: str


@record
class Surround(Step):
    """Put text on both sides of the code."""

    before: str
    after: str


class MakeAsync(Step):
    """The span is a signature."""


@record
class AddDefaults(Step):
    """Give `= None` to these parameters of a signature."""

    names: frozenset[str]


@record
class Await(Step):
    parenthesise: bool = False


class ToThread(Await):
    """`f(x)` becomes `await asyncio.to_thread(f, x)`."""


class AsyncSleep(Await):
    """`time.sleep(x)` becomes `await asyncio.sleep(x)`."""


@record
class OutOfThread(Step):
    """`asyncio.to_thread(f, x)` becomes `f(x)`, and `asyncio.to_thread(lambda: body)` becomes `body`."""

    skipped: int = 0  # the arguments before the function, such as an executor
    is_partial: bool = False  # whether the function is written as `partial(f, x)`


@record
class AddKeyword(Step):
    """Add `name=value` to a call. `value` is code."""

    name: str
    value: str


class WrapInField(AddKeyword):
    """`x` becomes `Field(default=x, name=value)`."""


@record
class ToAttribute(Step):
    """`x["name"]` and `x.get("name")` become `x.name`."""

    name: str


class ToGetattr(Step):
    """`x.get("name", default)` becomes `getattr(x, "name", default)`."""


@record
class MoveImport(Step):
    """Take one name of a `from` import from another module. `indent` is that of the statement."""

    name: str
    module: str
    indent: str


def insert(offset: int, text: str) -> Replace:
    return Replace(Span(offset, offset), text)


def delete(span: Span) -> Replace:
    return Replace(span, "")


@dataclass(eq=False)
class Part:
    """Steps that many fixes need, held once so that a chain of callers costs no more than its length."""

    steps: list[Step] = field(default_factory=list)
    needs: list["Part"] = field(default_factory=list, repr=False)  # These may form a cycle.


class Safety(StrEnum):
    SAFE = "safe"
    UNSAFE = "unsafe"


SAFE = Safety.SAFE
UNSAFE = Safety.UNSAFE


class Fix(NamedTuple):
    """Made by `proven`, `unsafe` or `withheld`. No fix is safe unless its plan says why."""

    title: str
    steps: Sequence[Step]
    safety: Safety | None  # None if it is withheld
    reason: str = ""  # why it is unsafe or withheld
    proof: str = ""  # why it is safe
    note: str = ""  # what the author should know once it is applied
    needs: Sequence[Part] = ()

    @classmethod
    def proven(
        cls, title: str, steps: Sequence[Step], *, because: str, note: str = "", needs: Sequence[Part] = ()
    ) -> "Fix":
        """`because` names what the plan has established, and not the traps that it did not find."""
        if not (steps or needs) or not because:
            raise ValueError("a safe fix needs steps and a proof")
        return cls(title, steps, SAFE, proof=because, note=note, needs=needs)

    @classmethod
    def unsafe(
        cls, title: str, steps: Sequence[Step], reason: str, *, note: str = "", needs: Sequence[Part] = ()
    ) -> "Fix":
        """`reason` names the way in which behaviour may change."""
        if not (steps or needs) or not reason:
            raise ValueError("an unsafe fix needs steps and a reason")
        return cls(title, steps, UNSAFE, reason=reason, note=note, needs=needs)

    @classmethod
    def withheld(cls, reason: str) -> "Fix":
        return cls("", (), None, reason=reason)

    def without_steps(self) -> "Fix":
        """All that a report needs, and cheap to send to another process."""
        return self._replace(steps=(), needs=())


class Withheld(Exception):
    """Raised inside a plan, with the reason why this finding has no fix."""


def plan(make: Callable[Concatenate[Extension, P], Fix]) -> Callable[Concatenate[Extension, P], Fix | None]:
    """Lets a plan raise `Withheld`, and skips it where nobody will look at the fix."""

    @wraps(make)
    def attempt(ext: Extension, /, *args: P.args, **kwargs: P.kwargs) -> Fix | None:
        try:
            return make(ext, *args, **kwargs) if ext.plans_fixes else None
        except Withheld as reason:
            return Fix.withheld(str(reason))

    return attempt

"""What an expression can stand for. Each kind of value says what its attributes, items and calls give.

The methods that take the program run inside the solver. They may ask it anything, but must keep no answer.
They must be monotonic too: where their input gains a value, their answer loses none.
"""

import ast
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from types import NoneType
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ..records import record

if TYPE_CHECKING:
    from ..program import Program

V = TypeVar("V", bound="Value")

# With more alternatives than this, like ones are taken together.
MAX_ALTERNATIVES = 32
# The key of an item whose key is computed.
ANY_KEY = object()

_KIND_NAMES = {
    NoneType: "None",
    str: "text",
    int: "a number",
    float: "a number",
    bool: "True or False",
    bytes: "bytes",
}


@cache
def _attributes_of(kind: type) -> frozenset[str]:
    return frozenset(dir(kind))


class Value:
    """Subclasses are `@record`s. Every default here claims nothing."""

    __slots__ = ()

    # Whether a check of its own reports what it refuses, with a better remedy than the general one.
    has_own_rule: ClassVar[bool] = False

    @property
    def kind(self) -> type | None:
        """Its type, if that is exactly a built-in one such as `str` or `dict`."""
        return None

    @property
    def truth(self) -> bool | None:
        return None

    @property
    def is_async(self) -> bool:
        """Whether calling it gives a coroutine, for which `result` is what awaiting it gives."""
        return False

    def describe(self) -> str:
        """For messages: "text", "a list"."""
        kind = self.kind
        return _KIND_NAMES.get(kind, f"a {kind.__name__}") if kind else "an object"

    def has(self, name: str, program: "Program") -> bool | None:
        """Whether it has an attribute, or a special method such as `__getitem__`. None if unknown."""
        kind = self.kind
        return name in _attributes_of(kind) if kind else None

    def is_instance(self, cls: "Value | type", program: "Program") -> bool | None:
        """`cls` is a built-in or abstract type, or else the value of a class."""
        kind = self.kind
        if kind is None:
            return None
        return issubclass(kind, cls) if isinstance(cls, type) else False if cls.is_custom_class else None

    @property
    def is_custom_class(self) -> bool:
        """Whether it is a class of which no built-in object is an instance."""
        return False

    def attribute(self, name: str, program: "Program") -> "Union":
        if self.kind is None:
            return ANYTHING
        return one(Method(self, name)) if self.has(name, program) else NOTHING

    def item(self, key: Hashable, program: "Program") -> "Union":
        """`key` is a constant or ANY_KEY. The answer holds MISSING if there may be no such item."""
        if self.kind is str:
            return TEXT
        if self.kind in (list, tuple):
            return self.element(program)
        return NOTHING if self.has("__getitem__", program) is False else ANYTHING

    def sure_keys(self, program: "Program") -> list[str]:
        """The keys that a dict always has."""
        return []

    def element(self, program: "Program") -> "Union":
        """What a loop over it gets."""
        return TEXT if self.kind is str else NOTHING if self.kind is NoneType else ANYTHING

    def call(self, call: ast.Call, program: "Program") -> "Union":
        return one(Coroutine(self, call)) if self.is_async else self.result(call, program)

    def result(self, call: ast.Call, program: "Program") -> "Union":
        return NOTHING if self.kind else ANYTHING

    def awaited(self, program: "Program") -> "Union":
        return NOTHING if self.kind else ANYTHING

    def entered(self, program: "Program") -> "Union":
        """What `with value as name` binds."""
        return ANYTHING


class Union(frozenset[Value]):
    """Everything that an expression may stand for. It is empty where the code cannot be reached."""

    __slots__ = ()

    @property
    def only(self) -> Value:
        """The one value beside None, which may be a placeholder. UNKNOWN if there is not just one."""
        choices = self if len(self) == 1 else self - _BLANKS
        return next(iter(choices)) if len(choices) == 1 else UNKNOWN

    @property
    def without_none(self) -> "Union":
        return self if self.isdisjoint(_BLANKS) else Union(self - _BLANKS)

    @property
    def kind(self) -> type | None:
        """The built-in type that all of them have."""
        kinds = {value.kind for value in self}
        return kinds.pop() if len(kinds) == 1 else None

    @property
    def truth(self) -> bool | None:
        truths = {value.truth for value in self}
        return truths.pop() if len(truths) == 1 else None

    @property
    def text(self) -> str | None:
        """The string that it surely is."""
        value = next(iter(self)) if len(self) == 1 else None
        return value.value if isinstance(value, Constant) and isinstance(value.value, str) else None

    def each(self, cls: type[V]) -> list[V]:
        """Those of a class: what it may be."""
        return [value for value in self if isinstance(value, cls)]

    def are_all(self, cls: type[Value] | tuple[type[Value], ...]) -> bool:
        """Whether it surely is of a class."""
        return bool(self) and all(isinstance(value, cls) for value in self)


def one(value: Value) -> Union:
    return Union((value,))


def join(unions: Iterable[Union]) -> Union:
    parts = [*filter(None, unions)]
    if len(parts) < 2:
        return parts[0] if parts else NOTHING
    joined = parts[0].union(*parts[1:])
    if len(joined) == len(parts[0]):
        return parts[0]
    if _TOO_MANY in joined:
        return _EVERYTHING
    for kinds in ((str, int, float, bytes), (dict, list, tuple, set)):
        if len(joined) > MAX_ALTERNATIVES:
            joined = frozenset(Builtin(v.kind) if v.kind and v.kind in kinds else v for v in joined)
    return Union(joined) if len(joined) <= MAX_ALTERNATIVES else _EVERYTHING


class Unknown(Value):
    """Anything at all. Its one instance is UNKNOWN."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "UNKNOWN"


class _TooMany(Value):
    """Marks a union that has overflowed. It swallows whatever joins it, or a circle would fill it anew."""

    __slots__ = ()

    def _everything(self, *arguments: object) -> "Union":
        return _EVERYTHING

    attribute = item = element = result = awaited = entered = _everything  # type: ignore[assignment]


class Missing(Value):
    """Stands for an item that is not there. Its one instance is MISSING, which no expression has."""

    __slots__ = ()

    @property
    def truth(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "MISSING"


UNKNOWN = Unknown()
MISSING = Missing()
NOTHING = Union()
ANYTHING = one(UNKNOWN)
_TOO_MANY = _TooMany()
_EVERYTHING = Union((UNKNOWN, _TOO_MANY))


@record
class Constant(Value):
    value: Hashable
    of: type  # keeps 1, 1.0 and True apart

    @property
    def kind(self) -> type:
        return self.of

    @property
    def truth(self) -> bool:
        return bool(self.value)


def constant(value: Hashable) -> Constant:
    return Constant(value, type(value))


@record
class Builtin(Value):
    """An object of a built-in type. `items` are a sequence's elements, or a dict's values."""

    of: type
    items: Union = ANYTHING

    @property
    def kind(self) -> type:
        return self.of

    def item(self, key: Hashable, program: "Program") -> Union:
        return join((self.items, ABSENT)) if self.of is dict else Value.item(self, key, program)

    def element(self, program: "Program") -> Union:
        return self.items if self.of in (list, tuple, set) else Value.element(self, program)


# Works out what the expression of a `Derived` or a `Pending` holds.
Recipe = Callable[["Program", Any], Union]


@record
class Derived(Value):
    """A sequence that is made from another, as by `sorted(x)`, `x[1:]` or `reversed(x)`.

    It is known by where it is made, not by its elements, or `x = list(x)` in a loop would nest for ever.
    """

    of: type | None
    made_at: ast.AST
    elements: Recipe

    @property
    def kind(self) -> type | None:
        return self.of

    def element(self, program: "Program") -> Union:
        return program.solver.answer(self, lambda _: self.elements(program, self.made_at), NOTHING, ANYTHING)


@record
class Pair(Value):
    """One of the tuples that `enumerate` or `dict.items` gives."""

    first: Derived
    second: Derived

    @property
    def kind(self) -> type:
        return tuple

    def item(self, key: Hashable, program: "Program") -> Union:
        return (
            (self.first, self.second)[key == 1].element(program) if key in (0, 1) else self.element(program)
        )

    def element(self, program: "Program") -> Union:
        return join((self.first.element(program), self.second.element(program)))


@record
class Row(Value):
    """A tuple that has one value in each position."""

    positions: tuple[Union, ...]

    @property
    def kind(self) -> type:
        return tuple

    def item(self, key: Hashable, program: "Program") -> Union:
        is_inside = type(key) is int and -len(self.positions) <= key < len(self.positions)
        return self.positions[key] if is_inside and type(key) is int else self.element(program)

    def element(self, program: "Program") -> Union:
        return join(self.positions)


@record
class Method(Value):
    """A method of a built-in object, such as `text.lower`."""

    owner: Value
    name: str

    def describe(self) -> str:
        return "a method"

    def has(self, name: str, program: "Program") -> bool:
        return hasattr(str.lower, name)

    def result(self, call: ast.Call, program: "Program") -> Union:
        return program.values.of_method_call(self, call)


@record
class Caught(Value):
    """What `except ... as name` binds."""

    def describe(self) -> str:
        return "an exception"


class Awaitable(Value):
    __slots__ = ()

    has_own_rule = True

    @property
    def truth(self) -> bool:
        return True

    def is_instance(self, cls: Value | type, program: "Program") -> bool | None:
        return cls.__name__ in ("Awaitable", "Coroutine", "object") if isinstance(cls, type) else None


@record
class Coroutine(Awaitable):
    callee: Value
    made_at: ast.Call

    def describe(self) -> str:
        return "a coroutine"

    def has(self, name: str, program: "Program") -> bool:
        return (
            name in ("__await__", "close", "send", "throw") or name.startswith("cr_") or hasattr(object, name)
        )

    def awaited(self, program: "Program") -> Union:
        return self.callee.result(self.made_at, program)


@record
class Pending(Awaitable):
    """A task, or work in a thread."""

    made_at: ast.Call
    outcome: Recipe

    def awaited(self, program: "Program") -> Union:
        return program.solver.answer(self, lambda _: self.outcome(program, self.made_at), NOTHING, ANYTHING)


NONE = constant(None)
_BLANKS = frozenset((NONE, MISSING))
ABSENT = one(MISSING)
TEXT = one(Builtin(str))


def may_lead_to(union: Union, is_wanted: Callable[[Value], bool], program: "Program") -> bool:
    """Whether a value is wanted, or is a sequence, a task or a built-in method that leads to one."""
    pending, seen = list(union), set(union)
    for value in pending:
        if is_wanted(value):
            return True
        if isinstance(value, Builtin):
            inner = value.items
        elif isinstance(value, Derived | Pair | Row):
            inner = value.element(program)
        elif isinstance(value, Pending):
            inner = value.awaited(program)
        else:
            inner = one(value.owner) if isinstance(value, Method) else NOTHING
        pending += inner - seen
        seen |= inner
    return False

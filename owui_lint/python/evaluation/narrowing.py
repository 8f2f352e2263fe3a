"""Which values are left where a condition holds, and where it fails."""

import ast
from collections import abc
from types import NoneType
from typing import TYPE_CHECKING

from ..order.conditions import Condition, Question
from ..scopes import text_of
from .containers import Display
from .declared import Declared
from .library import Imported
from .objects import OwnClass, OwnFunction
from .value import (
    ANYTHING,
    MISSING,
    NONE,
    NOTHING,
    UNKNOWN,
    Awaitable,
    Builtin,
    Constant,
    Union,
    Value,
    constant,
    join,
)

if TYPE_CHECKING:
    from ..program import Program

_CONCRETE = (str, bytes, int, float, bool, list, tuple, set, frozenset, dict)
_ABSTRACT = (
    abc.Mapping,
    abc.MutableMapping,
    abc.Sequence,
    abc.MutableSequence,
    abc.Iterable,
    abc.Awaitable,
    abc.Coroutine,
)
_TYPES: dict[str, type] = {
    **{f"builtins.{kind.__name__}": kind for kind in (*_CONCRETE, bytearray)},
    **{f"{module}.{kind.__name__}": kind for kind in _ABSTRACT for module in ("collections.abc", "typing")},
    "typing.Dict": dict,
    "typing.List": list,
    "typing.Tuple": tuple,
    "types.NoneType": NoneType,
}


def narrowed(union: Union, condition: Condition, holds: bool, program: "Program") -> Union:
    if condition.question is Question.SOMETHING:
        # It may have told any of several values from the others.
        return ANYTHING if len(union) > 1 else join((union, ANYTHING)) if union else union
    if union is ANYTHING and condition.question is not Question.TYPE:
        return union
    if _doubts_the_type(condition) and (promised := union.each(Declared)):
        union = Union(union.difference(promised) | ANYTHING)
    classes = _classes(condition.operand, program) if condition.question is Question.TYPE else []
    kept = {value for value in union if verdict(value, condition, classes, program) in (None, holds)}
    if holds and condition.question in (Question.TYPE, Question.ATTRIBUTE):
        kept.discard(MISSING)
    # A test for `int` passes for True too, and one for `tuple` for named tuples, so these say too little.
    if holds and classes and all(cls in (str, list, dict) for cls in classes):
        if opaque := {value for value in kept if value is UNKNOWN or type(value) is Imported}:
            kept = (kept - opaque) | {Builtin(cls) for cls in classes if isinstance(cls, type)}
    return union if union.issuperset(kept) and len(kept) == len(union) else Union(kept) if kept else NOTHING


def _doubts_the_type(condition: Condition) -> bool:
    return condition.question not in (Question.TRUTH, Question.PRESENT, Question.EQUALS)


def verdict(
    value: Value, condition: Condition, classes: list[Value | type], program: "Program"
) -> bool | None:
    """How a value answers a condition. None if it may answer either way."""
    question, operand = condition.question, condition.operand
    if question is Question.TRUTH:
        return value.truth
    if question is Question.PRESENT:
        return False if value is MISSING else None
    if question is Question.EQUALS and isinstance(operand, ast.Constant):
        return _equals(value, constant(operand.value), program)
    if question is Question.TYPE:
        verdicts = {value.is_instance(cls, program) for cls in classes}
        return True if True in verdicts else False if verdicts == {False} else None
    if question is Question.ATTRIBUTE:
        name = text_of(operand)
        return value.has(name, program) if name else None
    if question is Question.ASYNC_FUNCTION:
        is_plain = isinstance(value, OwnFunction) and not (
            value.function.is_wrapped or value.function.is_async
        )
        return value.is_async or (False if is_plain or value.kind else None)
    if question is Question.AWAITABLE:
        return isinstance(value, Awaitable) or value.has("__await__", program)
    return isinstance(value, OwnFunction | OwnClass) or value.is_async or value.has("__call__", program)


def _equals(value: Value, other: Constant, program: "Program") -> bool | None:
    if value is MISSING:
        return other == NONE or None
    if isinstance(value, Declared):
        return None
    if other == NONE:
        return value == NONE or (False if value.truth else value.is_instance(NoneType, program))
    if isinstance(value, Constant):
        return value.value == other.value
    return False if value.kind in (list, dict, tuple, set) else None


def _classes(node: ast.expr | None, program: "Program") -> list[Value | type]:
    """The members of `A`, `(A, B)` or `A | B`."""
    found: list[Value | type] = []
    pending = [node]
    for part in pending:
        if isinstance(part, ast.BinOp):
            pending += (part.left, part.right)
            continue
        value = program.values.of(part).only
        if isinstance(value, Display) and isinstance(value.node, ast.Tuple):
            pending += [element for element in value.node.elts if element not in pending]
        elif value == NONE:
            found.append(NoneType)
        else:
            found.append(_TYPES.get(value.path, value) if isinstance(value, Imported) else value)
    return found

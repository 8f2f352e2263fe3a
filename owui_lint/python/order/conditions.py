"""What a test asks about a value, as in `x is None` or `isinstance(x, dict)`."""

import ast
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from ..index import Index
from ..names import Names
from ..scopes import Routine, Scope, last_name


class Question(Enum):
    TRUTH = auto()
    EQUALS = auto()  # a constant, None included
    TYPE = auto()
    ATTRIBUTE = auto()
    CALLABLE = auto()
    AWAITABLE = auto()
    ASYNC_FUNCTION = auto()
    PRESENT = auto()  # `"key" in mapping`, asked about `mapping["key"]`
    SOMETHING = auto()  # about its type, in a way that is not followed


class Condition(NamedTuple):
    test: ast.AST
    question: Question
    operand: ast.expr | None = None
    is_negated: bool = False
    copy: ast.AST | None = None  # if a copy is tested: the read that made it

    def finds_it_empty(self, holds: bool) -> bool:
        """Whether that answer says that the value is false, None or missing."""
        if self.question is Question.EQUALS:
            return holds and not getattr(self.operand, "value", None)
        return not holds and self.question in (Question.TRUTH, Question.PRESENT)


_QUESTIONS = {
    "builtins.isinstance": Question.TYPE,
    "builtins.hasattr": Question.ATTRIBUTE,
    "builtins.callable": Question.CALLABLE,
    "builtins.bool": Question.TRUTH,
    "inspect.isawaitable": Question.AWAITABLE,
    "inspect.iscoroutine": Question.AWAITABLE,
    "asyncio.iscoroutine": Question.AWAITABLE,
    "asyncio.iscoroutinefunction": Question.ASYNC_FUNCTION,
    "inspect.iscoroutinefunction": Question.ASYNC_FUNCTION,
}
_TYPE_TESTS = (
    "isinstance",
    "hasattr",
    "callable",
    "type",
    "isawaitable",
    "iscoroutine",
    "iscoroutinefunction",
)
_NEGATIONS = (ast.IsNot, ast.NotEq, ast.NotIn)
_BRANCHES = {ast.If, ast.IfExp, ast.While, ast.Assert}
_MAY_ASK = {
    *_BRANCHES,
    ast.BoolOp,
    ast.UnaryOp,
    ast.comprehension,
    ast.match_case,
    ast.Compare,
    ast.Call,
    ast.Match,
}


def is_test(index: Index, node: ast.AST) -> bool:
    """Whether a node's truth decides what runs next."""
    parent = index.parents[node]
    if type(parent) in _BRANCHES:
        return getattr(parent, "test") is node  # noqa: B009
    if type(parent) is ast.BoolOp:
        return parent.values[-1] is not node or is_test(index, parent)
    if type(parent) is ast.UnaryOp:
        return type(parent.op) is ast.Not
    if type(parent) is ast.comprehension:
        return node in parent.ifs
    if type(parent) is ast.NamedExpr:
        return parent.value is node and is_test(index, parent)
    return type(parent) is ast.match_case and parent.guard is node


def condition_on(names: Names, subject: ast.AST) -> Condition | None:
    """What the code directly around an expression asks about it."""
    parent = names.index.parents[subject]
    if type(parent) not in _MAY_ASK:
        return None
    if type(parent) is ast.Call:
        return _asked_by_call(names, parent) if parent.args and parent.args[0] is subject else None
    if type(parent) is ast.Compare:
        return _asked_by_comparison(parent, subject)
    if type(parent) is ast.Match:
        return Condition(parent, Question.TYPE)
    return Condition(subject, Question.TRUTH) if is_test(names.index, subject) else None


def conditions_on(names: Names, occurrence: ast.AST) -> Sequence[Condition]:
    """The same, and what is asked of a walrus around it or of a variable that keeps a copy."""
    index = names.index
    parent = index.parents[occurrence]
    if type(parent) is ast.Assign or type(parent) is ast.AnnAssign:
        target = parent.targets[0] if type(parent) is ast.Assign else getattr(parent, "target")  # noqa: B009
        if parent.value is not occurrence or type(target) is not ast.Name:
            return ()
        scope = index.scope_of(target)
        if len(scope.bindings.get(target.id, ())) != 1:
            return ()
        asked = (condition_on(names, read) for read in scope.reads.get(target.id, ()))
        return [condition._replace(copy=occurrence) for condition in asked if condition]
    condition = condition_on(names, parent if type(parent) is ast.NamedExpr else occurrence)
    return (condition,) if condition else ()


def _asked_by_comparison(comparison: ast.Compare, subject: ast.AST) -> Condition | None:
    operator, *more = comparison.ops
    other = comparison.comparators[0] if comparison.left is subject else comparison.left
    if (
        more
        or type(other) is not ast.Constant
        or not isinstance(operator, ast.Is | ast.IsNot | ast.Eq | ast.NotEq)
    ):
        return None
    return Condition(comparison, Question.EQUALS, other, isinstance(operator, _NEGATIONS))


def _asked_by_call(names: Names, call: ast.Call) -> Condition | None:
    index, name = names.index, last_name(call)
    if name in index.definitions:
        functions = index.definitions[name]
        if not any(test in function.reads for function in functions for test in _TYPE_TESTS):
            return None
        asked = _asked_by_predicate(names, functions[0]) if len(functions) == 1 else None
        if asked:
            return asked._replace(test=call)
        return Condition(call, Question.SOMETHING) if is_test(index, call) else None
    if name not in _TYPE_TESTS and name not in ("bool", "getattr"):
        return None
    path = names.path(call.func)
    if path in _QUESTIONS:
        return Condition(call, _QUESTIONS[path], call.args[1] if len(call.args) > 1 else None)
    outer = index.parents[call]
    if path == "builtins.type" and isinstance(outer, ast.Compare) and outer.left is call:
        return Condition(outer, Question.TYPE, outer.comparators[0], isinstance(outer.ops[0], _NEGATIONS))
    # As in `type(x).__name__ == "dict"` and `callable(getattr(x, "get", None))`.
    is_inspected = (
        isinstance(outer, ast.Attribute) if path == "builtins.type" else last_name(outer) == "callable"
    )
    if not is_inspected:
        return None
    test: ast.AST = call
    while isinstance(index.parents[test], ast.Attribute | ast.Call | ast.Compare):
        test = index.parents[test]
    return Condition(test, Question.SOMETHING) if is_test(index, test) else None


def _asked_by_predicate(names: Names, function: Scope) -> Condition | None:
    """What a function such as `def is_text(x): return isinstance(x, str)` asks about its one argument."""
    if not isinstance(function, Routine) or function.is_async or function.is_wrapped:
        return None
    if len(function.call_parameters) != 1 or len(function.results) != 1:
        return None
    name, result = function.call_parameters[0].name, function.results[0]
    if len(function.bindings[name]) != 1 or function.nodes.keys() & _BRANCHES:
        return None
    # A call of another function of the file could lead back here.
    if last_name(result) in names.index.definitions:
        return None
    for read in function.reads.get(name, ()):
        if names.index.parents[read] is result:
            return condition_on(names, read)
    return None


def asks_for_key(test: ast.AST, mapping: ast.AST) -> Condition | None:
    """`"key" in mapping`."""
    if (
        type(test) is ast.Compare
        and test.comparators[0] is mapping
        and type(test.ops[0]) in (ast.In, ast.NotIn)
    ):
        return Condition(test, Question.PRESENT, test.left, type(test.ops[0]) is ast.NotIn)
    return None

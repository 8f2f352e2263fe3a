"""What does calling this function give, and how can it end?"""

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..order.states import START, beginnings
from ..scopes import Function, Routine, last_name
from ..source import start_of, words_in
from .value import ANYTHING, NONE, NOTHING, Union, join, one

if TYPE_CHECKING:
    from ..program import Program

# Decorators that leave the result as it is.
_KEEP_RESULT = (
    *("cache", "lru_cache", "property", "cached_property", "getter", "staticmethod", "classmethod"),
    *("override", "final"),
)
_STATUS = ("status", "status_code", "ok", "is_success")


class Summaries:
    def __init__(self, program: "Program") -> None:
        self._program = program

    def returns(self, function: Routine) -> Union:
        """What any call returns, or for an `async def`, gives when awaited."""
        return self._program.solver.answer((Summaries, function), self._returns, NOTHING, ANYTHING)

    def _returns(self, key: tuple[type, Routine]) -> Union:
        function = key[1]
        return join(
            [self._besides_parameters(function), *map(self._program.values.of, self._handed_back(function))]
        )

    def result_of(self, function: Routine, call: ast.Call) -> Union:
        """What one call returns. A parameter that is handed back is this very call's argument."""
        program, handed_back = self._program, self._handed_back(function)
        sites = (
            [site for site in program.calls.targets(call) if site.function is function] if handed_back else []
        )
        found = [self._besides_parameters(function)]
        for name in handed_back:
            parameter = next(parameter for parameter in function.parameters if parameter.name == name.id)
            given = join(program.calls.passed(site, parameter) for site in sites)
            found.append(program.variables.in_state(program.flow.state(name), given))
        return join(found)

    def _handed_back(self, function: Routine) -> list[ast.Name]:
        names = {parameter.name for parameter in function.call_parameters if not parameter.is_variadic}
        found = [node for node in function.results if type(node) is ast.Name and node.id in names]
        if not found or not all(name in _KEEP_RESULT for name in function.decorator_names):
            return []
        return [
            name for name in found if (state := self._program.flow.state(name)) and START in beginnings(state)
        ]

    def _besides_parameters(self, function: Routine) -> Union:
        return self._program.solver.answer((Routine, function), self._other_results, NOTHING, ANYTHING)

    def _other_results(self, key: tuple[type, Routine]) -> Union:
        function = key[1]
        if (
            not all(name in _KEEP_RESULT for name in function.decorator_names)
            or _is_stub(function)
            or function.is_generator
        ):
            return ANYTHING
        handed_back = self._handed_back(function)
        found = [self._program.values.of(node) for node in function.results if node not in handed_back]
        has_bare_return = len(function.all(ast.Return)) > len(function.results)
        may_fall_off = isinstance(function, Function) and self._program.control.passes(function.node.body)
        return join([*found, one(NONE) if has_bare_return or may_fall_off else NOTHING])

    def yields(self, function: Routine) -> Union:
        return self._program.solver.answer((ast.Yield, function), self._yields, NOTHING, ANYTHING)

    def _yields(self, key: tuple[type, Routine]) -> Union:
        function, values = key[1], self._program.values
        found = [values.of(node.value) if node.value else one(NONE) for node in function.all(ast.Yield)]
        return join(
            [*found, *(values.elements(values.of(node.value)) for node in function.all(ast.YieldFrom))]
        )

    def raises(self, function: Routine) -> list[ast.Raise]:
        """The `raise X` statements that no `try` in the function catches."""
        raises = [node for node in sorted(function.all(ast.Raise), key=start_of) if node.exc]
        return [
            node for node in raises if not self._program.guards.catcher(node, last_name(node.exc or node))
        ]

    def falls_off(self, function: Function) -> bool:
        """Whether some path surely reaches the end without `return`. Doubtful paths do not count."""
        body = function.node.body
        if not self._program.control.passes(body):
            return False
        return not self._ends_in_covering_tests(body) and self._surely_passes(body)

    def _ends_in_covering_tests(self, body: list[ast.stmt]) -> bool:
        """Two last `if` statements that ask about the same thing, and both leave, may cover every value."""
        passes = self._program.control.passes
        tests = [node.test for node in body[-2:] if isinstance(node, ast.If) and not passes(node.body)]
        return len(tests) == 2 and words_in(tests[0])[:1] == words_in(tests[1])[:1]

    def _surely_passes(self, block: list[ast.stmt], is_last: bool = True) -> bool:
        """`is_last` says that no code follows the block. Where some does, its author expects to get there."""
        if not self._program.control.passes(block):
            return False
        return all(self._surely_goes_on(node, is_last and node is block[-1]) for node in block)

    def _surely_goes_on(self, statement: ast.stmt, is_last: bool) -> bool:
        match statement:
            case ast.If():
                return self._some_branch_passes(statement, is_last)
            case ast.Try() | ast.TryStar():
                is_passed = self._surely_passes(statement.body, is_last and not statement.orelse)
                is_passed = is_passed and self._surely_passes(statement.orelse, is_last)
                return is_passed or any(
                    self._surely_passes(handler.body, is_last) for handler in statement.handlers
                )
            case ast.With() | ast.AsyncWith():
                return self._surely_passes(statement.body, is_last)
            case ast.While() | ast.For() | ast.AsyncFor() | ast.Match():
                return not (is_last and any(_exits(statement)))  # A retry loop returns on its last round.
            case ast.Expr(value=ast.Call() as call) if last_name(call) == "raise_for_status":
                return not self._is_after_status_test(call)
        return True

    def _some_branch_passes(self, statement: ast.If, is_last: bool) -> bool:
        branches = [statement]
        while len(rest := branches[-1].orelse) == 1 and isinstance(rest[0], ast.If):
            branches.append(rest[0])
        for branch in branches:
            truth = self._program.values.truth(branch.test)
            if truth is not False and self._surely_passes(branch.body, is_last):
                return True
            if truth:
                return False
        # A chain of `elif` with no `else` may cover every value.
        return self._surely_passes(rest, is_last) if rest else len(branches) == 1 or not is_last

    def _is_after_status_test(self, call: ast.Call) -> bool:
        """`raise_for_status` raises where a test has already dealt with the good responses."""
        tested = {word for guard in self._program.guards.at(call) for word in words_in(guard.test)}
        return not tested.isdisjoint(_STATUS)


def _exits(statement: ast.stmt) -> Iterator[ast.AST]:
    return (node for node in ast.walk(statement) if isinstance(node, ast.Return | ast.Raise))


def _is_stub(function: Routine) -> bool:
    """A body of only `...` or `raise NotImplementedError` stands for code that is elsewhere."""
    last = function.node.body[-1] if isinstance(function, Function) else None
    if isinstance(last, ast.Raise):
        return not function.results and last_name(last.exc or last) == "NotImplementedError"
    return isinstance(last, ast.Expr) and getattr(last.value, "value", None) is ...

"""Which statements can be passed, and which always leave their block."""

import ast
from collections.abc import Sequence

from ..names import Names
from ..scopes import Function, Scope, last_name

Block = Sequence[ast.stmt]
Loop = ast.For | ast.AsyncFor | ast.While

_EXITS = ("sys.exit", "os._exit", "os.abort", "builtins.exit", "builtins.quit")
_NEVER_RETURN = (*_EXITS, "typing.assert_never", "typing_extensions.assert_never")
_NEVER_RETURN_NAMES = {path.rpartition(".")[2] for path in _NEVER_RETURN}
_LEAVES = {ast.Return, ast.Raise, ast.Break, ast.Continue}
_MAY_LEAVE = {
    *_LEAVES,
    *(
        ast.Expr,
        ast.Assign,
        ast.If,
        ast.Try,
        ast.TryStar,
        ast.With,
        ast.AsyncWith,
        ast.While,
        ast.Match,
        ast.Assert,
    ),
}


def constant_truth(test: ast.expr) -> bool | None:
    return bool(test.value) if type(test) is ast.Constant else None


def is_catch_all(case: ast.match_case) -> bool:
    return isinstance(case.pattern, ast.MatchAs) and not case.pattern.pattern and not case.guard


class Control:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._index = names.index
        self._first_exits: dict[ast.stmt, ast.stmt | None] = {}
        self._jumps: dict[Scope, dict[ast.AST, list[ast.stmt]]] = {}

    def passes(self, block: Block) -> bool:
        """Whether the end of a block may be reached."""
        return self.first_exit(block) is None

    def first_exit(self, block: Block) -> ast.stmt | None:
        """The statement that no path gets past."""
        if not block:
            return None
        if block[0] not in self._first_exits:
            found = None
            for statement in block:
                if type(statement) in _MAY_LEAVE and self._always_leaves(statement):
                    found = statement
                    break
            self._first_exits[block[0]] = found
        return self._first_exits[block[0]]

    def _always_leaves(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(value=value) | ast.Assign(value=value):
                call = value.value if type(value) is ast.Await else value
                return type(call) is ast.Call and self.never_returns(call)
            case ast.If():
                return bool(statement.orelse) and not (
                    self.passes(statement.body) or self.passes(statement.orelse)
                )
            case ast.Try() | ast.TryStar():
                is_passed = self.passes(statement.body) and self.passes(statement.orelse)
                is_handled = any(self.passes(handler.body) for handler in statement.handlers)
                return not (is_passed or is_handled) or not self.passes(statement.finalbody)
            case ast.With() | ast.AsyncWith():
                return not self.passes(statement.body) and not self.suppressed(statement)
            case ast.While():
                has_break = any(isinstance(jump, ast.Break) for jump in self.jumps(statement))
                return constant_truth(statement.test) is True and not has_break
            case ast.Match(cases=cases):
                return is_catch_all(cases[-1]) and not any(self.passes(case.body) for case in cases)
            case ast.Assert():
                return constant_truth(statement.test) is False
        return True

    def never_returns(self, call: ast.Call) -> bool:
        """Whether it ends the process, or every function of that name in the file only raises."""
        name = last_name(call)
        if name in _NEVER_RETURN_NAMES and self._names.path(call.func) in _NEVER_RETURN:
            return True
        namesakes = self._index.definitions.get(name)
        if not namesakes or not all(map(_only_raises, namesakes)):
            return False
        return type(call.func) is ast.Name or getattr(getattr(call.func, "value", None), "id", "") in (
            "self",
            "cls",
        )

    def suppressed(self, statement: ast.With | ast.AsyncWith) -> list[ast.expr]:
        """The errors that `with contextlib.suppress(...)` swallows."""
        calls = [item.context_expr for item in statement.items if isinstance(item.context_expr, ast.Call)]
        return [
            error
            for call in calls
            if self._names.path(call.func) == "contextlib.suppress"
            for error in call.args
        ]

    def jumps(self, loop: Loop) -> list[ast.stmt]:
        """The `break` and `continue` statements of a loop."""
        scope = self._index.scope_of(loop)
        if scope not in self._jumps:
            self._jumps[scope] = by_loop = dict[ast.AST, list[ast.stmt]]()
            for jump in (*scope.all(ast.Break), *scope.all(ast.Continue)):
                for child, parent in self._index.ancestors(jump):
                    if isinstance(parent, Loop) and child not in parent.orelse:
                        by_loop.setdefault(parent, []).append(jump)
                        break
        return self._jumps[scope].get(loop, [])


def _only_raises(scope: Scope) -> bool:
    if not isinstance(scope, Function) or scope.all(ast.Return) or scope.is_generator or scope.is_wrapped:
        return False
    last = scope.node.body[-1]
    # An abstract method stands for code that is elsewhere.
    return isinstance(last, ast.Raise) and last_name(last.exc or last) != "NotImplementedError"

"""Questions about control flow inside one function."""

import ast
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from ..python.index import Index
from ..python.scopes import Function, last_name
from ..python.source import start_of, words_in
from ..server import hooks
from .values import PAYLOAD, Values

BROAD = ("Exception", "BaseException")
IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError", *BROAD)
_TYPE_TESTS = ("isinstance", "hasattr", "callable", "type")
_STATUS = ("status", "status_code", "ok", "is_success")


def falls_off(values: Values, function: Function) -> bool:
    """Whether some path surely reaches the end without `return`. Doubtful paths do not count."""
    body = function.node.body
    if isinstance(body[-1], ast.Return | ast.Raise):
        return False
    exits = sorted(node.lineno for node in (*function.all(ast.Return), *function.all(ast.Raise)))

    def passes(block: Sequence[ast.stmt]) -> bool:
        return all(map(continues, block))

    def leaves_somewhere(statement: ast.stmt) -> bool:
        return bisect_left(exits, statement.lineno) < bisect_left(exits, (statement.end_lineno or 0) + 1)

    def continues(statement: ast.stmt) -> bool:
        match statement:
            case ast.Return() | ast.Raise() | ast.Assert(test=ast.Constant()):
                return False
            case ast.If():
                branches = [statement]
                while len(rest := branches[-1].orelse) == 1 and isinstance(rest[0], ast.If):
                    branches.append(rest[0])
                if any(passes(branch.body) for branch in branches):
                    return True
                # A chain of `elif` with no `else` may cover every value.
                return passes(rest) if rest else len(branches) == 1
            case ast.Try() | ast.TryStar():
                blocks = [[*statement.body, *statement.orelse], *(h.body for h in statement.handlers)]
                return passes(statement.finalbody) and any(map(passes, blocks))
            case ast.With() | ast.AsyncWith():
                return passes(statement.body)
            case ast.While(test=ast.Constant()):
                return False
            case ast.While() | ast.For() | ast.AsyncFor() | ast.Match():
                return not leaves_somewhere(statement)  # A retry loop returns on its last round.
            case ast.Expr(value=ast.Call() as call) | ast.Expr(value=ast.Await(value=ast.Call() as call)):
                return not _never_returns(values, call)
        return True

    # Two last `if` statements that ask about the same thing, and both return, may cover every value too.
    if len(body) > 1 and all(isinstance(node, ast.If) and not passes(node.body) for node in body[-2:]):
        before, last = (words_in(node.test) for node in body[-2:] if isinstance(node, ast.If))
        if before[:1] == last[:1]:
            return False
    return passes(body[-1:]) and passes(body[:-1])


def _never_returns(values: Values, call: ast.Call) -> bool:
    callee = values.of(call.func)
    if isinstance(callee, Function):
        return not callee.all(ast.Return) and isinstance(callee.node.body[-1], ast.Raise)
    if last_name(call) != "raise_for_status":
        return callee in ("sys.exit", "os._exit")
    # It raises where a test has already dealt with the good responses.
    tested = {word for test in conditions(values.index, call) for word in words_in(test)}
    return not tested.isdisjoint(_STATUS) or isinstance(
        values.index.parents[values.index.statement(call)], ast.If
    )


def conditions(index: Index, node: ast.AST) -> Iterator[ast.expr]:
    """The tests that decide whether a node runs: those around it, and earlier ones that leave."""
    for child, parent in index.ancestors(node):
        if isinstance(parent, ast.If | ast.IfExp | ast.While) and child is not parent.test:
            yield parent.test
        elif isinstance(parent, ast.BoolOp):
            yield from (value for value in parent.values if start_of(value) < start_of(child))
        elif isinstance(parent, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
            yield from (test for clause in parent.generators for test in clause.ifs)
        if isinstance(child, ast.stmt):
            exits = index.early_exits(parent)
            stop = bisect_left(exits, child.lineno, key=lambda earlier: earlier.lineno)
            # Guards stand at the top of a block or just above what they guard.
            yield from (
                earlier.test
                for earlier in dict.fromkeys((*exits[: min(stop, 10)], *exits[max(stop - 10, 0) : stop]))
            )


def is_unconditional(index: Index, node: ast.AST) -> bool:
    """Whether a node runs whenever its scope does, with nothing to catch what it raises."""
    branching = (ast.If, ast.IfExp, ast.BoolOp, ast.For, ast.While, ast.Try, ast.TryStar, ast.Match)
    return not any(isinstance(parent, branching) for _, parent in index.ancestors(node))


def enclosing_try(index: Index, node: ast.AST, *errors: str) -> ast.Try | ast.With | None:
    """The nearest `try` or `suppress` that catches one of the errors when the node raises it."""
    for child, parent in index.ancestors(node):
        if isinstance(parent, ast.Try) and child in parent.body:
            if any(name in errors for handler in parent.handlers for name in _caught(handler.type)):
                return parent
        elif isinstance(parent, ast.With):
            for item in parent.items:
                call = item.context_expr
                is_suppress = isinstance(call, ast.Call) and last_name(call) == "suppress"
                if is_suppress and any(last_name(error) in errors for error in getattr(call, "args", ())):
                    return parent
    return None


def _caught(node: ast.expr | None) -> list[str]:
    return [last_name(item) for item in getattr(node, "elts", [node])] if node else ["BaseException"]


def is_type_checked(values: Values, node: ast.expr) -> bool:
    """Whether the function asks what the node's value is, as in `isinstance(x, dict)`."""
    index = values.index
    scope = index.scope_of(node)
    value = values.of(node)
    tested = [
        call.args[0]
        for test in _TYPE_TESTS
        for name in scope.reads.get(test, ())
        if (call := index.call_of(name)) and call.args
    ]
    is_name = isinstance(node, ast.Name)
    return any(
        (is_name and last_name(t) == last_name(node)) or (value and values.of(t) == value) for t in tested
    )


def is_tested(index: Index, node: ast.AST) -> bool:
    """Whether the node is used only for its truth, or compared."""
    match parent := index.parents[node]:
        case ast.If(test=test) | ast.IfExp(test=test) | ast.While(test=test) | ast.Assert(test=test):
            return test is node
        case ast.BoolOp(op=ast.And(), values=[*earlier, _]) if node in earlier:
            return True
        case ast.BoolOp():
            return is_tested(index, parent)
    return isinstance(parent, ast.UnaryOp | ast.Compare)


def results(function: Function) -> Iterator[tuple[ast.Return, ast.expr | None]]:
    """Each returned expression in source order, with `a if x else b` taken apart."""
    for statement in sorted(function.all(ast.Return), key=start_of):
        pending = [statement.value]
        for value in pending:
            if isinstance(value, ast.IfExp):
                pending += (value.body, value.orelse)
            else:
                yield statement, value


def escaping_raises(index: Index, function: Function) -> list[ast.Raise]:
    """The `raise X` statements that no `try` in the function can catch."""
    raises = [node for node in sorted(function.all(ast.Raise), key=start_of) if node.exc]
    return [node for node in raises if not enclosing_try(index, node, last_name(node.exc or node), *BROAD)]


def needs_missing_argument(values: Values, statement: ast.stmt) -> bool:
    """Whether a statement runs only if the server withholds an argument, as under `if not __user__:`."""
    branch = values.index.parents[statement]
    if not isinstance(branch, ast.If) or statement not in branch.body:
        return False
    match branch.test:
        case ast.UnaryOp(op=ast.Not(), operand=tested) | ast.Compare(left=tested, ops=[ast.Is()]):
            return values.path(tested) in (
                hooks.USER,
                hooks.EMITTER,
                hooks.EVENT_CALL,
                "__request__",
                PAYLOAD,
            )
    return False

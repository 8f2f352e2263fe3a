"""What must have held for a node to run, and what catches an error that it raises."""

import ast
import builtins
from bisect import bisect_left
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..scopes import last_name
from ..source import start_of
from .control import Block

if TYPE_CHECKING:
    from ..program import Program

_BROAD = ("Exception", "BaseException")
_BRANCHING = (ast.If, ast.IfExp, ast.BoolOp, ast.For, ast.AsyncFor, ast.While, ast.Match, ast.ExceptHandler)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Guard(NamedTuple):
    """A test and its result. `not`, a true `and` and a false `or` are already taken apart."""

    test: ast.expr
    holds: bool


class Guards:
    def __init__(self, program: "Program") -> None:
        self._program = program
        self._index = program.index
        self._exits: dict[ast.stmt, list[tuple[ast.stmt, Guard]]] = {}

    def at(self, node: ast.AST) -> Iterator[Guard]:
        """The guards within its own function, nearest first: those around it, and earlier ones that leave."""
        for child, parent in self._index.ancestors(node):
            if isinstance(child, ast.stmt):
                exits = self._early_exits(block_of(child, parent))
                stop = bisect_left(exits, start_of(child), key=lambda pair: start_of(pair[0]))
                for place in reversed(range(stop)):
                    yield from parts_of(exits[place][1])
            for guard in _around(child, parent):
                yield from parts_of(guard)

    def _early_exits(self, block: Block) -> list[tuple[ast.stmt, Guard]]:
        if block[0] not in self._exits:
            self._exits[block[0]] = [(node, guard) for node in block for guard in self._past(node)]
        return self._exits[block[0]]

    def _past(self, statement: ast.stmt) -> Iterator[Guard]:
        """What holds once a statement has been passed."""
        passes = self._program.control.passes
        if isinstance(statement, ast.Assert):
            yield Guard(statement.test, True)
        while isinstance(statement, ast.If) and not passes(statement.body):
            yield Guard(statement.test, False)
            if len(statement.orelse) != 1:
                return
            statement = statement.orelse[0]
        if isinstance(statement, ast.If) and not passes(statement.orelse):
            yield Guard(statement.test, True)

    def can_run(self, node: ast.AST) -> bool:
        """Not below a `return`, nor under a test that the values there never pass."""
        for child, parent in self._index.ancestors(node):
            stop = (
                self._program.control.first_exit(block_of(child, parent))
                if isinstance(child, ast.stmt)
                else None
            )
            if stop and start_of(stop) < start_of(child):
                return False
        return all(self._program.values.truth(test) in (None, holds) for test, holds in self.at(node))

    def is_unconditional(self, node: ast.AST) -> bool:
        """Whether it is in no branch, loop or handler of its scope, with no `try` or `suppress` around it."""
        for child, parent in self._index.ancestors(node):
            if isinstance(parent, ast.Try | ast.TryStar) and parent.handlers:
                return False
            if isinstance(parent, ast.With) and self._program.control.suppressed(parent):
                return False
            is_head = child is getattr(parent, "test", None) or child is getattr(parent, "iter", None)
            is_first = isinstance(parent, ast.BoolOp) and parent.values[0] is child
            if isinstance(parent, _BRANCHING) and not (is_head or is_first):
                return False
        return True

    def catcher(
        self, node: ast.AST, error: str, by_name: bool = False
    ) -> ast.ExceptHandler | ast.With | None:
        """What catches an error of that class there. With `by_name`, `except Exception` does not count."""
        builtin = getattr(builtins, error, None)
        classes = [cls.__name__ for cls in builtin.__mro__] if isinstance(builtin, type) else [error, *_BROAD]
        names = {name for name in classes if not (by_name and name in _BROAD)}
        for child, parent in self._index.ancestors(node):
            if isinstance(parent, ast.Try | ast.TryStar) and block_of(child, parent) is parent.body:
                for handler in parent.handlers:
                    if not names.isdisjoint(self._caught(handler.type)):
                        return handler
            elif isinstance(parent, ast.With) and isinstance(child, ast.stmt):
                if any(last_name(caught) in names for caught in self._program.control.suppressed(parent)):
                    return parent
        return None

    def _caught(self, node: ast.expr | None) -> list[str]:
        if isinstance(node, ast.Name) and len(bindings := self._index.bindings(node)) == 1:
            node = self._index.assigned(bindings[0]) or node
        return [last_name(part) for part in getattr(node, "elts", [node])] if node else ["BaseException"]

    def expects(self, node: ast.AST, *errors: str) -> bool:
        """Whether a handler names one of the errors, in the node's function or around each call of it."""
        return self._program.calls.holds_for_every_call(
            node, lambda place: any(self.catcher(place, error, by_name=True) for error in errors)
        )


def block_of(child: ast.AST, parent: ast.AST) -> Block:
    """The list of statements that one is in."""
    for field in ("finalbody", "orelse"):
        block = getattr(parent, field, None)
        if block and start_of(child) >= start_of(block[0]):
            return block  # type: ignore[no-any-return]
    return () if isinstance(child, ast.ExceptHandler) else getattr(parent, "body", ())


def _around(child: ast.AST, parent: ast.AST) -> Iterator[Guard]:
    if isinstance(parent, ast.IfExp) and child is not parent.test:
        yield Guard(parent.test, child is parent.body)
    elif isinstance(parent, ast.If | ast.While) and child is not parent.test:
        yield Guard(parent.test, block_of(child, parent) is parent.body)
    elif isinstance(parent, ast.BoolOp):
        for operand in parent.values[: list[ast.AST](parent.values).index(child)]:
            yield Guard(operand, isinstance(parent.op, ast.And))
    elif isinstance(parent, _COMPREHENSIONS) and not isinstance(child, ast.comprehension):
        yield from (Guard(test, True) for clause in parent.generators for test in clause.ifs)
    elif isinstance(parent, ast.comprehension) and child in parent.ifs:
        yield from (Guard(test, True) for test in parent.ifs[: list[ast.AST](parent.ifs).index(child)])
    elif isinstance(parent, ast.match_case) and parent.guard and isinstance(child, ast.stmt):
        yield Guard(parent.guard, True)


def parts_of(guard: Guard) -> Iterator[Guard]:
    pending = [guard]
    for test, holds in pending:
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            pending.append(Guard(test.operand, not holds))
        elif isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == holds:
            pending += [Guard(operand, holds) for operand in test.values]
        else:
            yield Guard(test, holds)

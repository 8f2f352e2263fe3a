"""Which shared variables are read after a pause, during which another task may have replaced them.

The variables are numbered, and a set of them is an integer with one bit each. So a function is walked once,
however many there are.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..index import Index
from ..scopes import Scope
from ..source import end_of


class Access(NamedTuple):
    """One thing that a function does. Of the first four fields after `node`, one is set."""

    node: ast.expr
    reads: Sequence[int] = ()
    stores: Sequence[int] = ()
    pauses: bool = False
    callee: Scope | None = None
    is_deferred: bool = False  # The callee runs later, as a task or in a thread.
    is_locked: bool = False  # No other task can get at the variables meanwhile.


class _State(NamedTuple):
    """For each case, the variables that may be in it."""

    inherited: int = 0  # as the caller left them
    exposed: int = 0  # as the caller left them before a pause
    fresh: int = 0  # set here
    stale: int = 0  # set here before a pause

    def joined(self, other: "_State") -> "_State":
        return _State(*(mine | theirs for mine, theirs in zip(self, other, strict=True)))

    def only(self, variables: int) -> "_State":
        return _State(*(case & variables for case in self))

    def paused(self) -> "_State":
        return _State(exposed=self.inherited | self.exposed, stale=self.fresh | self.stale)

    def without_pauses(self) -> "_State":
        return _State(inherited=self.inherited | self.exposed, fresh=self.fresh | self.stale)

    def followed_by(self, callee: "_State") -> "_State":
        untouched = self.only(callee.inherited)
        across_pause = self.only(callee.exposed).paused()
        return untouched.joined(across_pause).joined(_State(fresh=callee.fresh, stale=callee.stale))


_UNREACHABLE = _State()
_ON_ENTRY = _State(inherited=-1)


@dataclass
class Reads:
    """What a function and its callees read. Each mapping gives, for a variable, one place that reads it."""

    inherited: dict[int, ast.expr] = field(default_factory=dict)
    exposed: dict[int, ast.expr] = field(default_factory=dict)
    stale: dict[int, ast.expr] = field(default_factory=dict)
    end: _State = _ON_ENTRY

    def may_set(self, variable: int) -> bool:
        return bool((self.end.fresh | self.end.stale) >> variable & 1)


def trace(
    index: Index, starts: Iterable[Scope], accesses: Mapping[Scope, list[Access]]
) -> dict[Scope, Reads]:
    """The reads of each function that the starts reach. A recursive call counts as doing nothing."""
    done: dict[Scope, Reads] = {}
    entered: set[Scope] = set()
    pending = list(starts)
    while pending:
        scope = pending[-1]
        own = accesses.get(scope, [])
        if scope not in entered:
            entered.add(scope)
            pending += [access.callee for access in own if access.callee and access.callee not in entered]
            continue
        pending.pop()
        if scope not in done:
            done[scope] = _Walk(index, scope, own, done).run()
    return done


class _Walk:
    def __init__(self, index: Index, scope: Scope, accesses: list[Access], callees: Mapping[Scope, Reads]):
        self._scope = scope
        self._callees = callees
        self._reads = Reads()
        self._returned = _UNREACHABLE
        self._left_loop = _UNREACHABLE  # by `break` or `continue`
        self._passed = _UNREACHABLE  # every state since the innermost `try` began
        self._by_statement: defaultdict[ast.AST, list[Access]] = defaultdict(list)
        for access in sorted(accesses, key=_evaluation_order):
            is_lambda = isinstance(scope.node, ast.Lambda)
            self._by_statement[scope.node if is_lambda else index.statement(access.node)].append(access)

    def run(self) -> Reads:
        node = self._scope.node
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            state = self._block(node.body, _ON_ENTRY)
        else:
            state = self._expressions(node, _ON_ENTRY)
        self._reads.end = state.joined(self._returned)
        return self._reads

    def _block(self, statements: Sequence[ast.stmt], state: _State) -> _State:
        for statement in statements:
            if state == _UNREACHABLE:
                break
            state = self._statement(statement, state)
        return state

    def _statement(self, statement: ast.stmt, state: _State) -> _State:
        state = self._expressions(statement, state)
        match statement:
            case ast.If():
                return self._branches(statement, state)
            case ast.Match():
                ends = [self._block(case.body, state) for case in statement.cases]
                return _join([state, *ends])
            case ast.For() | ast.AsyncFor() | ast.While():
                return self._loop(statement, state)
            case ast.With() | ast.AsyncWith():
                return self._block(statement.body, state)
            case ast.Try() | ast.TryStar():
                return self._attempt(statement, state)
            case ast.Return():
                self._returned = self._returned.joined(state)
            case ast.Break() | ast.Continue():
                self._left_loop = self._left_loop.joined(state)
            case ast.Raise():
                pass
            case _:
                return state
        return _UNREACHABLE

    def _branches(self, branch: ast.If, state: _State) -> _State:
        ends = [self._block(branch.body, state)]
        # A chain of `elif` can be longer than the recursion limit.
        while len(branch.orelse) == 1 and isinstance(branch.orelse[0], ast.If):
            branch = branch.orelse[0]
            state = self._expressions(branch, state)
            ends.append(self._block(branch.body, state))
        return _join([*ends, self._block(branch.orelse, state)])

    def _loop(self, loop: ast.For | ast.AsyncFor | ast.While, state: _State) -> _State:
        outer, self._left_loop = self._left_loop, _UNREACHABLE
        settled = None
        while state != settled:
            settled = state
            end = self._block(loop.body, state)
            state = _join([state, end, self._left_loop])
            if not isinstance(loop, ast.For):
                state = state.joined(self._expressions(loop, state))
        self._left_loop = outer
        return state.joined(self._block(loop.orelse, state))

    def _attempt(self, attempt: ast.Try | ast.TryStar, state: _State) -> _State:
        outer, self._passed = self._passed, state
        returned_before, self._returned = self._returned, _UNREACHABLE
        finished = self._block(attempt.body, state)
        interrupted = self._passed
        ends = [self._block(handler.body, interrupted) for handler in attempt.handlers]
        ends.append(self._block(attempt.orelse, finished))
        self._block(attempt.finalbody, self._passed)
        self._returned = self._block(attempt.finalbody, self._returned).joined(returned_before)
        self._passed = self._passed.joined(outer)
        return self._block(attempt.finalbody, _join(ends))

    def _expressions(self, holder: ast.AST, state: _State) -> _State:
        for access in self._by_statement.get(holder, ()):
            state = self._access(access, state)
            self._passed = self._passed.joined(state)
        return state

    def _access(self, access: Access, state: _State) -> _State:
        self._read(dict.fromkeys(access.reads, access.node), state)
        if access.stores:
            stored = sum(1 << variable for variable in access.stores)
            return state.only(~stored).joined(_State(fresh=stored))
        if access.pauses and not access.is_locked:
            return state.paused()
        if access.callee and access.callee in self._callees:
            return self._call(access, self._callees[access.callee], state)
        return state

    def _call(self, access: Access, callee: Reads, state: _State) -> _State:
        if access.is_locked:
            self._read(callee.inherited | callee.exposed, state)
            return state.followed_by(callee.end.without_pauses())
        self._read(callee.inherited, state.paused() if access.is_deferred else state)
        self._read(callee.exposed, state.paused())
        for variable, node in callee.stale.items():
            self._reads.stale.setdefault(variable, node)
        return state if access.is_deferred else state.followed_by(callee.end)

    def _read(self, places: Mapping[int, ast.expr], state: _State) -> None:
        reads = self._reads
        cases = (
            (state.inherited, reads.inherited),
            (state.exposed, reads.exposed),
            (state.stale, reads.stale),
        )
        for variable, node in places.items():
            for variables, found in cases:
                if variables >> variable & 1:
                    found.setdefault(variable, node)


def _join(states: Iterable[_State]) -> _State:
    joined = _UNREACHABLE
    for state in states:
        joined = joined.joined(state)
    return joined


def _evaluation_order(access: Access) -> tuple[bool, tuple[int, int], bool]:
    """Within a statement: inner expressions first, an `await` after its operand, and the targets last."""
    return bool(access.stores), end_of(access.node), access.pauses

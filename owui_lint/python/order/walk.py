"""Follows one place through one function in statement order: fork at branches, merge, and close loops.

Only the nodes on the way to the place's own occurrences are visited, so the cost follows their number and
not the function's size.
"""

import ast
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..index import Index
from ..source import start_of
from .conditions import Condition, Question
from .control import Block, Control, Loop, constant_truth, is_catch_all
from .states import START, Assigned, Deleted, Merged, Narrowed, State, merged

# A longer block is not scanned, or a function with many variables would take quadratic time.
_SHORT_BLOCK = 40

Reached = State | None  # None where no path leads


class Occurrences(NamedTuple):
    reads: set[ast.AST]
    writes: set[ast.AST]
    resets: set[ast.AST]  # writes to what the place is reached through
    conditions: dict[ast.AST, Condition]  # by their tests
    flags: dict[ast.AST, ast.expr]  # each read of a variable that keeps a test's result, with that test


class _Exits(NamedTuple):
    breaks: list[Reached]
    continues: list[Reached]


class Walk:
    def __init__(self, index: Index, control: Control, top: ast.AST, found: Occurrences) -> None:
        self.at: dict[ast.AST, State] = {}
        self._control = control
        self._found = found
        self._marked: dict[ast.AST, list[ast.AST]] = {top: []}
        self._loops: list[_Exits] = []
        self._attempts: list[list[Reached]] = []  # for each open `try`, the states at which it may be left
        self._writes = 0
        self._writes_at_test: dict[ast.AST, int] = {}
        self._mark(index, [*found.reads, *found.writes, *found.resets, *found.conditions, *found.flags])
        body = getattr(top, "body", None)
        if isinstance(body, list):
            self.end = self._block(top, body, START)
        else:
            self.end = self._visit(body, START) if body else self._comprehension(top, START)

    def _mark(self, index: Index, pending: list[ast.AST]) -> None:
        marked, parents = self._marked, index.parents
        for node in pending:
            if node in marked:
                continue
            marked[node] = []
            while (parent := parents[node]) not in marked:
                marked[parent] = [node]
                if isinstance(parent, Loop):
                    pending += self._control.jumps(parent)
                node = parent
            marked[parent].append(node)

    def _visit(self, node: Any, state: Reached) -> Reached:
        if state is None or node not in self._marked:
            return state
        if visitor := _VISITORS.get(type(node)):
            return visitor(self, node, state)
        children = self._marked[node]
        for child in children if len(children) < 2 else sorted(children, key=_position):
            state = self._visit(child, state)
        return self._touch(node, state)

    def _each(self, nodes: Iterable[ast.AST | None], state: Reached) -> Reached:
        for node in nodes:
            state = self._visit(node, state)
        return state

    def _touch(self, node: ast.AST, state: Reached) -> Reached:
        found = self._found
        if state is None:
            return None
        if node in found.reads:
            self.at[node] = state
        if node in found.writes:
            is_deleted = type(getattr(node, "ctx", None)) is ast.Del
            return self._changed(Deleted(node) if is_deleted else Assigned(node))
        return self._changed(START) if node in found.resets else state

    def _changed(self, state: State) -> State:
        self._writes += 1
        if self._attempts:
            self._attempts[-1].append(state)
        return state

    def _block(self, owner: ast.AST, block: Block, state: Reached) -> Reached:
        if not block or state is None:
            return state
        stop = self._control.first_exit(block)
        marked = self._marked
        if owner in marked:
            for statement in block if len(block) < _SHORT_BLOCK else self._marked_in(owner, block):
                if statement in marked:
                    if stop and start_of(statement) > start_of(stop):
                        break
                    state = self._visit(statement, state)
        return None if stop else state

    def _marked_in(self, owner: ast.AST, block: Block) -> list[ast.stmt]:
        first, last = start_of(block[0]), start_of(block[-1])
        statements = [node for node in self._marked[owner] if isinstance(node, ast.stmt)]
        return sorted((node for node in statements if first <= start_of(node) <= last), key=start_of)

    # Tests

    def _branch(self, test: ast.expr, state: Reached, is_recalled: bool = False) -> tuple[Reached, Reached]:
        """The states where a test holds, and where it fails. A recalled test ran earlier, and set a flag."""
        if state is None or test not in self._marked:
            truth = constant_truth(test)
            return None if truth is False else state, None if truth is True else state
        if type(test) is ast.UnaryOp and type(test.op) is ast.Not:
            holds, fails = self._branch(test.operand, state, is_recalled)
            return fails, holds
        if type(test) is ast.BoolOp:
            return self._branch_on_each(test, state, is_recalled)
        if kept := self._found.flags.get(test):
            return self._branch(kept, state, is_recalled=True) if self._is_current(kept) else (state, state)
        condition = self._found.conditions.get(test)
        if type(test) is ast.NamedExpr and not condition and test.target not in self._marked:
            ends = self._branch(test.value, state, is_recalled)
            self._writes_at_test[test.value] = self._writes
            return ends
        state = state if is_recalled else self._visit(test, state)
        if state and condition and (not condition.copy or self._is_current(condition.copy)):
            return Narrowed(state, condition, True), Narrowed(state, condition, False)
        return state, state

    def _is_current(self, kept: ast.AST) -> bool:
        """Whether the place is unchanged since a variable was given that expression."""
        return self._writes_at_test.get(kept) == self._writes

    def _branch_on_each(self, test: ast.BoolOp, state: Reached, is_recalled: bool) -> tuple[Reached, Reached]:
        is_and = type(test.op) is ast.And
        cut_short = []
        for operand in test.values:
            holds, fails = self._branch(operand, state, is_recalled)
            state, left = (holds, fails) if is_and else (fails, holds)
            cut_short.append(left)
        return (state, merged(*cut_short)) if is_and else (merged(*cut_short), state)

    def _boolean(self, node: ast.BoolOp, state: State) -> Reached:
        writes = self._writes
        holds, fails = self._branch(node, state)
        return state if writes == self._writes else merged(holds, fails)

    def _if(self, node: ast.If | ast.IfExp, state: State) -> Reached:
        writes = self._writes
        holds, fails = self._branch(node.test, state)
        if isinstance(node, ast.If):
            ends = self._block(node, node.body, holds), self._block(node, node.orelse, fails)
        else:
            ends = self._visit(node.body, holds), self._visit(node.orelse, fails)
        # Where both branches come back untouched, the test has taught nothing.
        return state if writes == self._writes and ends == (holds, fails) else merged(*ends)

    def _assert(self, node: ast.Assert, state: State) -> Reached:
        holds, fails = self._branch(node.test, state)
        self._visit(node.msg, fails)
        return holds

    def _match(self, node: ast.Match, state: Reached) -> Reached:
        state = self._visit(node.subject, state)
        ends = []
        for case in node.cases:
            matched = state
            if state and node in self._found.conditions:
                matched, unmatched = _fork_on_pattern(case.pattern, state)
                state = state if case.guard else unmatched
            matched = self._visit(case.pattern, matched)
            if case.guard:
                matched = self._branch(case.guard, matched)[0]
            ends.append(self._block(case, case.body, matched))
        return merged(*ends, None if is_catch_all(node.cases[-1]) else state)

    # Loops

    def _loop(self, node: Loop, state: Reached) -> Reached:
        if not isinstance(node, ast.While):
            state = self._visit(node.iter, state)
        if state is None:
            return None
        head, writes = Merged([state]), self._writes
        if isinstance(node, ast.While):
            inside, done = self._branch(node.test, head)
        else:
            inside, done = self._visit(node.target, head), head
        self._loops.append(_Exits([], []))
        end = self._block(node, node.body, inside)
        exits = self._loops.pop()
        if writes != self._writes:
            head.branches += filter(None, (end, *exits.continues))
        return merged(self._block(node, node.orelse, done), *exits.breaks)

    def _jump(self, node: ast.Break | ast.Continue, state: State) -> Reached:
        if self._loops:
            exits = self._loops[-1]
            (exits.breaks if isinstance(node, ast.Break) else exits.continues).append(state)
        return None

    def _comprehension(self, node: Any, state: State) -> Reached:
        inside: Reached = state
        writes = self._writes
        for clause in node.generators:
            inside = self._each((clause.iter, clause.target), inside)
            for test in clause.ifs:
                inside = self._branch(test, inside)[0]
        inside = self._each((node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,), inside)
        return state if writes == self._writes else merged(state, inside)

    # Errors

    def _attempt(self, run: Callable[[], Reached], state: State) -> tuple[Reached, Reached]:
        """The state after some code, and the one in which an error may leave it."""
        self._attempts.append([state])
        end = run()
        interrupted = merged(*self._attempts.pop())
        if self._attempts:
            self._attempts[-1].append(interrupted)
        return end, interrupted

    def _try(self, node: ast.Try | ast.TryStar, state: State) -> Reached:
        def handled() -> Reached:
            end, interrupted = self._attempt(lambda: self._block(node, node.body, state), state)
            ends = [self._handler(handler, interrupted) for handler in node.handlers]
            return merged(self._block(node, node.orelse, end), *ends)

        if not node.finalbody:
            return handled()
        end, interrupted = self._attempt(handled, state)
        writes = self._writes
        after = self._block(node, node.finalbody, merged(end, interrupted))
        return after and end and (end if writes == self._writes else after)

    def _handler(self, handler: ast.ExceptHandler, state: Reached) -> Reached:
        state = self._touch(handler, self._visit(handler.type, state))
        end = self._block(handler, handler.body, state)
        return self._changed(Deleted(handler)) if end and handler in self._found.writes else end

    def _with(self, node: ast.With | ast.AsyncWith, state: Reached) -> Reached:
        inside = self._each(node.items, state)
        if inside and self._control.suppressed(node):
            return merged(*self._attempt(lambda: self._block(node, node.body, inside), inside))
        return self._block(node, node.body, inside)

    # Assignments

    def _assign(self, node: ast.Assign | ast.AnnAssign | ast.NamedExpr, state: Reached) -> Reached:
        if isinstance(node, ast.AnnAssign):
            state = self._visit(node.annotation, state)
        if node.value is None:
            return state
        state = self._visit(node.value, state)
        self._writes_at_test[node.value] = self._writes
        return self._each(node.targets if isinstance(node, ast.Assign) else (node.target,), state)

    def _augment(self, node: ast.AugAssign, state: State) -> Reached:
        after = self._visit(node.target, self._visit(node.value, state))
        self.at[node.target] = state  # The target is read first.
        return after


def _position(node: ast.AST) -> tuple[int, int]:
    return start_of(node) if hasattr(node, "lineno") else (0, 0)


def _fork_on_pattern(pattern: ast.pattern, state: State) -> tuple[State, State]:
    if isinstance(pattern, ast.MatchAs):
        return _fork_on_pattern(pattern.pattern, state) if pattern.pattern else (state, state)
    if isinstance(pattern, ast.MatchClass):
        condition = Condition(pattern, Question.TYPE, pattern.cls)
        has_parts = pattern.patterns or pattern.kwd_patterns
        return Narrowed(state, condition, True), state if has_parts else Narrowed(state, condition, False)
    unclear = Narrowed(state, Condition(pattern, Question.SOMETHING), True)
    return unclear, unclear


_VISITORS: dict[type, Callable[[Walk, Any, State], Reached]] = {
    ast.BoolOp: Walk._boolean,
    ast.Assert: Walk._assert,
    ast.Match: Walk._match,
    ast.AugAssign: Walk._augment,
    **dict.fromkeys((ast.If, ast.IfExp), Walk._if),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), Walk._loop),
    **dict.fromkeys((ast.Break, ast.Continue), Walk._jump),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), Walk._comprehension),
    **dict.fromkeys((ast.Try, ast.TryStar), Walk._try),
    **dict.fromkeys((ast.With, ast.AsyncWith), Walk._with),
    **dict.fromkeys((ast.Assign, ast.AnnAssign, ast.NamedExpr), Walk._assign),
}

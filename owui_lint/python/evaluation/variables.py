"""What a variable holds where it is read."""

import ast
from typing import TYPE_CHECKING

from ..order.flow import Variable
from ..order.states import START, Assigned, Merged, Narrowed, State
from ..scopes import Routine, Scope
from ..source import end_of, start_of
from .library import Imported
from .narrowing import narrowed
from .objects import OwnClass, OwnFunction
from .value import ANYTHING, NOTHING, Union, join, one

if TYPE_CHECKING:
    from ..program import Program


class Variables:
    def __init__(self, program: "Program") -> None:
        self._program = program
        self._index = program.index
        self._flow = program.flow
        self._solver = program.solver
        self._answer = program.solver.answer
        self._settled = program.solver.settled
        # Those that hold the same wherever their scope reads them.
        self._steady: dict[tuple[Scope, str], Union] = {}

    def of(self, node: ast.Name) -> Union:
        scope = self._index.homes.get(node) or self._index.scope_of(node)
        if type(node.ctx) is not ast.Load:
            is_read = type(node.ctx) is ast.Store and type(self._index.parents[node]) is ast.AugAssign
            return self._varying(node) if is_read else self._program.values.bound(node)
        key = (scope, node.id)
        found = self._steady.get(key)
        if found is not None:
            return found
        found = self._defined_once(node, scope)
        if found is not None:
            self._steady[key] = found
            return found
        found = self._solver.answer_directly(node, self._varying)
        if node in self._settled and self._flow.is_steady(node):
            self._steady[key] = found
        return found

    def _defined_once(self, node: ast.Name, scope: Scope) -> Union | None:
        """A built-in, or the one import, function or class that the module has under a name."""
        index = self._index
        if (node.id in scope.bindings and scope is not index.module) or index.is_loop_variable(node.id):
            return None
        owner = index.owner(node.id, scope)
        if owner is None:
            return self._outside(node.id, scope)
        bindings = owner.bindings[node.id]
        is_definition = len(bindings) == 1 and (type(bindings[0]) is ast.alias or bindings[0] in index.scopes)
        return (
            self._program.values.bound(bindings[0])
            if is_definition and owner is index.module and self._is_firm(bindings[0])
            else None
        )

    def _is_firm(self, definition: ast.AST) -> bool:
        """What the host offers for import is narrowed by tests, like a variable."""
        self._program.values.bound(definition)
        found = self._settled.get((Assigned, definition))
        return found is not None and all(type(value) in (Imported, OwnFunction, OwnClass) for value in found)

    def _varying(self, node: ast.Name) -> Union:
        flow = self._flow
        state = flow.state(node) if type(node.ctx) is ast.Load else flow.exact_state(node)
        if type(state) is Assigned and not self._index.has_shared_variables:
            return self._program.values.bound(state.binding)
        variable = flow.variable(node)
        start = self._answer(variable, self._at_start, NOTHING, ANYTHING)
        if not self._index.has_shared_variables:
            return self.in_state(state, start)
        found = self.in_state(state, start, flow.is_shared(variable))
        return join([found, *map(self._program.values.bound, flow.foreign_writes(variable))])

    def _at_start(self, variable: Variable) -> Union:
        name, scope, comprehension = variable
        if comprehension:
            return NOTHING
        if isinstance(scope, Routine) and name in scope.bindings:
            return join(
                self._program.values.bound(node) for node in scope.bindings[name] if type(node) is ast.arg
            )
        if scope.parent and self._index.is_loop_variable(name):
            captured = [read for read in scope.reads.get(name, ()) if self._index.comprehension_of(read)]
            if captured and self._flow.variable(captured[0]) == variable:
                return join(map(self._program.values.bound, self._index.bindings(captured[0])))
        return self._outside(name, scope)

    def _outside(self, name: str, scope: Scope) -> Union:
        """What a name gets from the functions and the module around a scope, or from the built-ins."""
        owner = self._index.owner(name, scope.parent)
        if owner is None:
            path = self._program.names.implicit(name)
            return one(Imported(path)) if path else NOTHING if name in scope.bindings else ANYTHING
        if not isinstance(owner, Routine):
            return self._at_end(name, owner)
        while scope.parent and scope.parent is not owner:
            scope = scope.parent
        variable = Variable(name, owner)
        start = self._answer(variable, self._at_start, NOTHING, ANYTHING)
        # An inner function sees what held where it was defined, and whatever is assigned from there on.
        later = [node for node in self._flow.writes(variable) if end_of(node) >= start_of(scope.node)]
        assigned = map(self._program.values.bound, [*later, *self._flow.foreign_writes(variable)])
        return join([self.in_state(self._flow.captured_state(name, scope), start), *assigned])

    def _at_end(self, name: str, scope: Scope) -> Union:
        """What a variable of the module holds once the file has loaded."""
        return self._answer((Variables, name, scope), self._final, NOTHING, ANYTHING)

    def _final(self, key: tuple[type, str, Scope]) -> Union:
        _, name, scope = key
        elsewhere = [node for node in scope.bindings.get(name, ()) if self._index.scope_of(node) is not scope]
        return join(
            [
                self.in_state(self._flow.final_state(name, scope), NOTHING),
                *map(self._program.values.bound, elsewhere),
            ]
        )

    def in_state(self, state: State | None, start: Union, may_be_refilled: bool = False) -> Union:
        """What a place holds in a state, if it began with `start`.

        Where other code can assign it too, a call may have replaced a placeholder such as None, or a flag.
        """
        if state is START:
            return start
        if type(state) is Assigned:
            found = self._program.values.bound(state.binding)
            is_placeholder = may_be_refilled and any(
                value.truth is False or value.kind is bool for value in found
            )
            return join((found, start)) if is_placeholder else found
        if type(state) is Narrowed or type(state) is Merged:
            return self._answer((state, start, may_be_refilled), self._in_state, NOTHING, ANYTHING)
        return NOTHING

    def _in_state(self, key: tuple[Narrowed | Merged, Union, bool]) -> Union:
        state, start, may_be_refilled = key
        if isinstance(state, Merged):
            return join([self.in_state(branch, start, may_be_refilled) for branch in state.branches])
        before = self.in_state(state.before, start, may_be_refilled)
        if may_be_refilled and state.condition.finds_it_empty(state.holds):
            return before
        return narrowed(before, state.condition, state.holds, self._program)

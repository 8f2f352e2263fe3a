"""What is this expression, here? The answer follows statement order, guards, calls and containers."""

import ast
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from .containers import KINDS, Display
from .flow import Variable
from .library import Imported
from .narrowing import narrowed
from .objects import OwnClass, OwnFunction
from .places import item_access
from .scopes import Class, Routine, Scope
from .source import start_of
from .states import START, Assigned, Merged, Narrowed, State, beginnings
from .value import (
    ABSENT,
    ANYTHING,
    MISSING,
    NONE,
    NOTHING,
    TEXT,
    UNKNOWN,
    Builtin,
    Row,
    Union,
    Value,
    constant,
    join,
    one,
)

if TYPE_CHECKING:
    from .program import Program

_TRUE_OR_FALSE = one(Builtin(bool))
_NUMBERS: set[type | None] = {int, float, bool}


class Values:
    def __init__(self, program: "Program") -> None:
        self._program = program
        self._index = program.index
        self._flow = program.flow
        self._answer = program.solver.answer
        self._settled = program.solver.settled

    def of(self, node: ast.expr | None) -> Union:
        found: Union | None = self._settled.get(node)
        if found is not None:
            return found
        if type(node) is ast.Constant:
            return one(constant(node.value))
        evaluate = _EVALUATORS.get(type(node))
        return self._answer(node, self._evaluate, NOTHING, ANYTHING) if node and evaluate else ANYTHING

    def _evaluate(self, node: ast.expr) -> Union:
        return _EVALUATORS[type(node)](self, node)

    def path(self, node: ast.expr | None) -> str:
        """The path of the one imported thing that an expression is; otherwise ""."""
        value = self.of(node).only
        return value.path if isinstance(value, Imported) else ""

    def paths(self, node: ast.expr) -> list[str]:
        """The paths of all imported things that it may be."""
        return sorted(value.path for value in self.of(node).each(Imported))

    # Variables

    def _name(self, node: ast.Name) -> Union:
        if type(node.ctx) is ast.Store and type(self._index.parents[node]) is not ast.AugAssign:
            return self.bound(node)
        variable = self._flow.variable(node)
        state = self._flow.state(node) if type(node.ctx) is ast.Load else self._flow.exact_state(node)
        if type(state) is Assigned:
            found = self.bound(state.binding)
        else:
            found = self.in_state(state, self._answer(variable, self._at_start, NOTHING, ANYTHING))
        if not self._index.has_shared_variables:
            return found
        if self._is_shared(variable) and _may_be_stale(found, state):
            return join((found, self.outside(variable.name, variable.scope)))
        return join([found, *map(self.bound, self._flow.foreign_writes(variable))])

    def _is_shared(self, variable: Variable) -> bool:
        owner = self._index.owner(variable.name, variable.scope)
        return owner not in (None, variable.scope) and bool(
            owner and self._flow.foreign_writes(Variable(variable.name, owner))
        )

    def _at_start(self, variable: Variable) -> Union:
        name, scope, comprehension = variable
        if comprehension:
            return NOTHING
        if isinstance(scope, Routine) and name in scope.bindings:
            return join(self.bound(node) for node in scope.bindings[name] if type(node) is ast.arg)
        if scope.parent and self._index.is_loop_variable(name):
            captured = [read for read in scope.reads.get(name, ()) if self._index.comprehension_of(read)]
            if captured and self._flow.variable(captured[0]) == variable:
                return join(map(self.bound, self._index.bindings(captured[0])))
        return self.outside(name, scope)

    def outside(self, name: str, scope: Scope) -> Union:
        """What a name gets from the functions and the module around a scope, or from the built-ins."""
        owner = self._index.owner(name, scope.parent)
        if owner is None:
            path = self._program.names.implicit(name)
            return one(Imported(path)) if path else NOTHING if name in scope.bindings else ANYTHING
        if not isinstance(owner, Routine):
            return self.final(name, owner)
        variable = Variable(name, owner)
        start = self._answer(variable, self._at_start, NOTHING, ANYTHING)
        state = self._flow.captured_state(name, scope, owner)
        later = [node for node in self._flow.writes(variable) if start_of(node) > start_of(scope.node)]
        if not later and not self._flow.writes(variable)[1:]:
            later = [node for node in self._flow.writes(variable) if node in self._index.scopes]
        return join(
            [self.in_state(state, start), *map(self.bound, later + self._flow.foreign_writes(variable))]
        )

    def final(self, name: str, scope: Scope) -> Union:
        """What a variable of the module holds once the file has loaded."""
        return self._answer((Values, name, scope), self._final, NOTHING, ANYTHING)

    def _final(self, key: tuple[type, str, Scope]) -> Union:
        _, name, scope = key
        elsewhere = [node for node in scope.bindings.get(name, ()) if self._index.scope_of(node) is not scope]
        return join(
            [self.in_state(self._flow.final_state(name, scope), NOTHING), *map(self.bound, elsewhere)]
        )

    def in_state(self, state: State | None, start: Union) -> Union:
        """What a place holds in a state, if it began with `start`."""
        if state is START:
            return start
        if type(state) is Assigned:
            return self.bound(state.binding)
        if type(state) is Narrowed or type(state) is Merged:
            return self._answer((state, start), self._in_state, NOTHING, ANYTHING)
        return NOTHING

    def _in_state(self, key: tuple[Narrowed | Merged, Union]) -> Union:
        state, start = key
        if isinstance(state, Merged):
            return join([self.in_state(branch, start) for branch in state.branches])
        return narrowed(self.in_state(state.before, start), state.condition, state.holds, self._program)

    # Bindings

    def bound(self, binding: ast.AST) -> Union:
        """What one definition, import, parameter or assignment target is given."""
        return self._answer((Assigned, binding), self._bound, NOTHING, ANYTHING)

    def _bound(self, key: tuple[type, ast.AST]) -> Union:
        binding, index, program = key[1], self._index, self._program
        if scope := index.scopes.get(binding):
            return one(OwnFunction(scope) if isinstance(scope, Routine) else _class_value(scope))
        if type(binding) is ast.arg:
            return program.calls.received(binding)
        if type(binding) is ast.alias:
            path = program.names.read_import(binding).bound_path
            return one(program.host.imported(path) or Imported(path))
        if value := index.assigned(binding):
            return self.of(value)
        match parent := index.parents[binding]:
            case ast.AnnAssign():
                return NOTHING
            case ast.AugAssign():
                return self._operation(parent.op, self.of(parent.target), self.of(parent.value))
            case ast.withitem():
                return join([value.entered(program) for value in self.of(parent.context_expr)])
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                return self.elements(self.of(parent.iter))
            case ast.Tuple() | ast.List() if not any(type(part) is ast.Starred for part in parent.elts):
                place = list[ast.AST](parent.elts).index(binding)
                return join([self._unpacked(whole, place) for whole in self.bound(parent)])
        return NOTHING if type(getattr(binding, "ctx", None)) is ast.Del else ANYTHING

    def _unpacked(self, whole: Value, place: int) -> Union:
        is_tuple = isinstance(whole, Row | Display) and whole.kind is tuple
        return whole.item(place, self._program) if is_tuple else NOTHING if whole == NONE else ANYTHING

    # What is taken from other values

    def attributes(self, owners: Union, name: str) -> Union:
        return join([owner.attribute(name, self._program) for owner in owners])

    def items(self, owners: Union, key: Hashable) -> Union:
        return join([owner.item(key, self._program) for owner in owners])

    def elements(self, owners: Union) -> Union:
        return join([owner.element(self._program) for owner in owners])

    def called(self, callees: Union, call: ast.Call) -> Union:
        return join([callee.call(call, self._program) for callee in callees])

    def _attribute(self, node: ast.Attribute) -> Union:
        found = self.attributes(self.of(node.value), node.attr)
        if self._index.call_of(node) and not self._index.stores(node.attr):
            return found
        return self._here(node, found, bool(self._index.stores(node.attr)))

    def _here(self, node: ast.expr, anywhere: Union, may_be_refilled: bool) -> Union:
        """An attribute or item, after this function's own tests of it and assignments to it."""
        state = self._flow.place_state(node)
        if state is START or not anywhere:
            return anywhere
        found = self.in_state(state, anywhere)
        return join((found, anywhere)) if may_be_refilled and _may_be_stale(found, state) else found

    def looked_up(self, node: ast.expr) -> Union:
        """The item that `d[key]` or `d.get(key)` asks for. It holds MISSING if that may not be there."""
        access = item_access(node)
        if not access:
            return ANYTHING
        owners = self.of(access[0])
        anywhere = self.items(owners, self._program.containers.key(access[1]))
        return self._here(
            node, anywhere, UNKNOWN in anywhere or any(type(owner) is Display for owner in owners)
        )

    def _subscript(self, node: ast.Subscript) -> Union:
        if type(node.slice) is ast.Slice:
            return join([self._sliced(value) for value in self.of(node.value)])
        found = self.looked_up(node)
        return Union(found - ABSENT) if MISSING in found else found

    def _sliced(self, whole: Value) -> Union:
        kind = whole.kind
        if kind in (list, tuple):
            return one(Builtin(kind, whole.element(self._program)))
        return one(Builtin(kind)) if kind in (str, bytes) else NOTHING if kind else ANYTHING

    def _call(self, node: ast.Call) -> Union:
        access = item_access(node)
        owners = self.of(access[0]).without_none if access else NOTHING
        if owners and all(owner.kind is dict or owner is UNKNOWN for owner in owners):
            return self._program.library.or_default(self.looked_up(node), node)
        return self.called(self.of(node.func), node)

    def _await(self, node: ast.Await) -> Union:
        return join([value.awaited(self._program) for value in self.of(node.value)])

    # Operators

    def _boolean(self, node: ast.BoolOp) -> Union:
        stops_at = type(node.op) is ast.Or
        found = []
        for operand in node.values[:-1]:
            values = self.of(operand)
            found.append(Union(value for value in values if value.truth in (None, stops_at)))
            if all(value.truth is stops_at for value in values):
                return join(found)
        return join([*found, self.of(node.values[-1])])

    def _choice(self, node: ast.IfExp) -> Union:
        truth = self.truth(node.test)
        return join(
            [
                self.of(branch)
                for branch, holds in ((node.body, True), (node.orelse, False))
                if truth in (None, holds)
            ]
        )

    def truth(self, test: ast.expr) -> bool | None:
        """Whether a test always holds, or never."""
        if type(test) is ast.UnaryOp and type(test.op) is ast.Not:
            truth = self.truth(test.operand)
            return truth if truth is None else not truth
        if type(test) is ast.BoolOp:
            stops_at = type(test.op) is ast.Or
            truths = {self.truth(operand) for operand in test.values}
            return stops_at if stops_at in truths else None if None in truths else not stops_at
        asked = self._flow.question(test)
        if not asked:
            return None if type(test) is ast.Compare else self.of(test).truth
        values, condition = self.of(asked[0]), asked[1]
        can_hold, can_fail = (
            bool(narrowed(values, condition, holds, self._program)) for holds in (True, False)
        )
        return None if can_hold == can_fail else can_hold != condition.is_negated

    def _binary(self, node: ast.BinOp) -> Union:
        return self._operation(node.op, self.of(node.left), self.of(node.right))

    def _operation(self, operator: ast.operator, left: Union, right: Union) -> Union:
        return (
            join([self._operate(operator, value, right) for value in left.without_none]) if right else NOTHING
        )

    def _operate(self, operator: ast.operator, left: Value, right: Union) -> Union:
        kind = left.kind
        if kind is str and isinstance(operator, ast.Add | ast.Mod | ast.Mult):
            return TEXT
        if kind is list and isinstance(operator, ast.Add):
            return one(Builtin(list, self.elements(join((one(left), right)))))
        if kind is dict and isinstance(operator, ast.BitOr):
            return one(Builtin(dict))
        if kind in _NUMBERS and isinstance(operator, ast.Add | ast.Sub | ast.Mult):
            kinds = [{kind, value.kind} for value in right]
            return Union(
                Builtin(float if float in pair else int) if pair <= _NUMBERS else UNKNOWN for pair in kinds
            )
        return ANYTHING

    def _unary(self, node: ast.UnaryOp) -> Union:
        if isinstance(node.op, ast.Not):
            return _TRUE_OR_FALSE
        number = getattr(node.operand, "value", None) if type(node.operand) is ast.Constant else None
        return (
            one(constant(-number))
            if isinstance(number, int | float) and type(node.op) is ast.USub
            else ANYTHING
        )


def _may_be_stale(found: Union, state: State | None) -> bool:
    """Whether a call may have replaced what a function last saw in a place: a placeholder or a flag."""
    if found:
        return all(value.truth is False or value.kind is bool for value in found)
    return state is not None and any(type(start) is Assigned for start in beginnings(state))


def _class_value(scope: Scope) -> Value:
    return OwnClass(scope) if isinstance(scope, Class) else UNKNOWN


_EVALUATORS: dict[type, Callable[[Values, Any], Union]] = {
    **dict.fromkeys(KINDS, lambda values, node: one(Display(node))),
    ast.Name: Values._name,
    ast.Attribute: Values._attribute,
    ast.Subscript: Values._subscript,
    ast.Call: Values._call,
    ast.Await: Values._await,
    ast.BoolOp: Values._boolean,
    ast.IfExp: Values._choice,
    ast.BinOp: Values._binary,
    ast.UnaryOp: Values._unary,
    ast.Lambda: Values.bound,
    ast.NamedExpr: lambda values, node: values.of(node.value),
    ast.JoinedStr: lambda values, node: TEXT,
}

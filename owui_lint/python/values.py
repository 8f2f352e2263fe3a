"""What is this expression, here? The answer follows statement order, guards, calls and containers."""

import ast
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from .containers import KINDS, Display
from .flow import Variable
from .library import Imported
from .methods import or_default, result_of_method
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
    Derived,
    Method,
    Pair,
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
        self._solver = program.solver
        self._settled = program.solver.settled
        # The variables that hold the same wherever their scope reads them.
        self._steady: dict[tuple[Scope, str], Union] = {}

    def of(self, node: ast.expr | None) -> Union:
        found: Union | None = self._settled.get(node)
        if found is not None:
            return found
        # Names and attributes are most of what is asked, and no circle closes through them alone.
        if type(node) is ast.Name:
            return self._name(node)
        if type(node) is ast.Attribute:
            return self._solver.answer_directly(node, self._attribute)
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
        scope = self._index.homes.get(node) or self._index.scope_of(node)
        if type(node.ctx) is not ast.Load:
            is_read = type(node.ctx) is ast.Store and type(self._index.parents[node]) is ast.AugAssign
            return self._varying(node) if is_read else self.bound(node)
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
            return self.outside(node.id, scope)
        bindings = owner.bindings[node.id]
        is_definition = len(bindings) == 1 and (type(bindings[0]) is ast.alias or bindings[0] in index.scopes)
        return (
            self.bound(bindings[0])
            if is_definition and owner is index.module and self._is_firm(bindings[0])
            else None
        )

    def _is_firm(self, definition: ast.AST) -> bool:
        """What the host offers for import is narrowed by tests, like a variable."""
        self.bound(definition)
        found = self._settled.get((Assigned, definition))
        return found is not None and all(type(value) in (Imported, OwnFunction, OwnClass) for value in found)

    def _varying(self, node: ast.Name) -> Union:
        flow = self._flow
        state = flow.state(node) if type(node.ctx) is ast.Load else flow.exact_state(node)
        if type(state) is Assigned and not self._index.has_shared_variables:
            return self.bound(state.binding)
        variable = flow.variable(node)
        start = self._answer(variable, self._at_start, NOTHING, ANYTHING)
        if not self._index.has_shared_variables:
            return self.in_state(state, start)
        found = self.in_state(state, start, flow.is_shared(variable))
        return join([found, *map(self.bound, flow.foreign_writes(variable))])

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

    def in_state(self, state: State | None, start: Union, may_be_refilled: bool = False) -> Union:
        """What a place holds in a state, if it began with `start`.

        Where other code can assign it too, a call may have replaced a placeholder such as None, or a flag.
        """
        if state is START:
            return start
        if type(state) is Assigned:
            found = self.bound(state.binding)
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
                return self._operation(parent)
            case ast.withitem():
                return join([value.entered(program) for value in self.of(parent.context_expr)])
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                return self.elements(self.of(parent.iter))
            case ast.Tuple() | ast.List() if not any(type(part) is ast.Starred for part in parent.elts):
                place = list[ast.AST](parent.elts).index(binding)
                return join([self._unpacked(whole, place) for whole in self.bound(parent)])
        return NOTHING if type(getattr(binding, "ctx", None)) is ast.Del else ANYTHING

    def _unpacked(self, whole: Value, place: int) -> Union:
        is_tuple = isinstance(whole, Row | Pair | Display) and whole.kind is tuple
        return whole.item(place, self._program) if is_tuple else NOTHING if whole == NONE else ANYTHING

    # What is taken from other values

    def attributes(self, owners: Union, name: str) -> Union:
        if len(owners) == 1:
            return next(iter(owners)).attribute(name, self._program)
        return join([owner.attribute(name, self._program) for owner in owners])

    def items(self, owners: Union, key: Hashable) -> Union:
        return join([owner.item(key, self._program) for owner in owners])

    def elements(self, owners: Union) -> Union:
        return join([owner.element(self._program) for owner in owners])

    def called(self, callees: Union, call: ast.Call) -> Union:
        return join([callee.call(call, self._program) for callee in callees])

    def called_for(self, callees: Union, call: ast.Call) -> Union:
        """The same where `call` only arranges it, as `to_thread` does, and has arguments of its own."""
        others = Union(callee for callee in callees if not isinstance(callee, Imported | Method))
        found = [callee.any_result() for callee in callees.each(Imported)]
        return join([self.called(others, call), *found, ANYTHING if callees.each(Method) else NOTHING])

    def of_method_call(self, method: Method, call: ast.Call) -> Union:
        return result_of_method(method, call, self._program)

    def _attribute(self, node: ast.Attribute) -> Union:
        found = self.attributes(self.of(node.value), node.attr)
        if self._index.stores(node.attr):
            return self._here(node, found, True)
        return self._here(node, found, False) if self._flow.is_ever_tested(node.attr) else found

    def _here(self, node: ast.expr, anywhere: Union, may_be_refilled: bool) -> Union:
        """An attribute or item, after this function's own tests of it and assignments to it."""
        return self.in_state(self._flow.place_state(node), anywhere, may_be_refilled) if anywhere else NOTHING

    def looked_up(self, node: ast.expr) -> Union:
        """The item that `d[key]` or `d.get(key)` asks for. It holds MISSING if that may not be there."""
        access = item_access(node)
        if not access:
            return ANYTHING
        owners = self.of(access[0])
        if type(node) is ast.Call:
            owners = Union(filter(_may_be_dict, owners))
        anywhere = self.items(owners, self._program.containers.key(access[1]))
        state = self._flow.place_state(node) if anywhere else None
        is_foreign = UNKNOWN in owners or bool(owners.each(Imported))
        found = self.in_state(state, anywhere, is_foreign or bool(owners.each(Display)))
        # A container from elsewhere, such as a data frame, may keep something else than what it is given.
        is_assigned = is_foreign and state and any(type(start) is Assigned for start in beginnings(state))
        return join((found, anywhere)) if is_assigned else found

    def _subscript(self, node: ast.Subscript) -> Union:
        if type(node.slice) is ast.Slice:
            return join([self._sliced(value.kind, node) for value in self.of(node.value)])
        found = self.looked_up(node)
        return Union(found - ABSENT) if MISSING in found else found

    def _sliced(self, kind: type | None, node: ast.Subscript) -> Union:
        if kind in (list, tuple):
            return one(Derived(kind, node.value, _own_elements))
        return one(Builtin(kind)) if kind in (str, bytes) else NOTHING if kind else ANYTHING

    def _call(self, node: ast.Call) -> Union:
        access = item_access(node)
        if not access:
            return self.called(self.of(node.func), node)
        others = Union(owner for owner in self.of(access[0]) if not _may_be_dict(owner))
        found = or_default(self.looked_up(node), node, self._program)
        return join((found, self.called(self.attributes(others, "get"), node))) if others else found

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
        return join([self.of(node.body if holds else node.orelse) for holds in self._outcomes(node.test)])

    def truth(self, test: ast.expr) -> bool | None:
        """Whether a test always holds, or never."""
        outcomes = self._outcomes(test)
        return outcomes.pop() if len(outcomes) == 1 else None

    def _outcomes(self, test: ast.expr) -> set[bool]:
        if type(test) is ast.UnaryOp and type(test.op) is ast.Not:
            return {not holds for holds in self._outcomes(test.operand)}
        if type(test) is ast.BoolOp:
            stops_at, found = type(test.op) is ast.Or, set[bool]()
            for operand in test.values:
                outcomes = self._outcomes(operand)
                found |= outcomes & {stops_at}
                if outcomes <= {stops_at}:
                    return found
            return found | {not stops_at}
        if asked := self._flow.question(test):
            values, condition = self.of(asked[0]), asked[1]
            answers = [holds for holds in (True, False) if narrowed(values, condition, holds, self._program)]
            return {holds != condition.is_negated for holds in answers}
        return {holds for value in self.of(test) for holds in (True, False) if value.truth in (None, holds)}

    def _operation(self, node: ast.BinOp | ast.AugAssign) -> Union:
        left, right = map(self.of, _operands(node))
        return (
            join([self._operate(node, value.kind, right) for value in left.without_none])
            if right
            else NOTHING
        )

    def _operate(self, node: ast.BinOp | ast.AugAssign, kind: type | None, right: Union) -> Union:
        operator = node.op
        if kind is str and isinstance(operator, ast.Add | ast.Mod | ast.Mult):
            return TEXT
        if kind is list and isinstance(operator, ast.Add):
            return one(Derived(list, node, _elements_of_both))
        if kind is dict and isinstance(operator, ast.BitOr):
            return Union(Builtin(dict) if value.kind is dict else UNKNOWN for value in right)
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


def _may_be_dict(value: Value) -> bool:
    return value is UNKNOWN or value.kind is dict


def _operands(node: ast.BinOp | ast.AugAssign) -> tuple[ast.expr, ast.expr]:
    return (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)


def _own_elements(program: "Program", sequence: ast.expr) -> Union:
    return program.values.elements(program.values.of(sequence))


def _elements_of_both(program: "Program", node: ast.BinOp | ast.AugAssign) -> Union:
    return join(_own_elements(program, operand) for operand in _operands(node))


def _class_value(scope: Scope) -> Value:
    return OwnClass(scope) if isinstance(scope, Class) else UNKNOWN


_EVALUATORS: dict[type, Callable[[Values, Any], Union]] = {
    **dict.fromkeys(KINDS, lambda values, node: one(Display(node))),
    ast.Subscript: Values._subscript,
    ast.Call: Values._call,
    ast.Await: Values._await,
    ast.BoolOp: Values._boolean,
    ast.IfExp: Values._choice,
    ast.BinOp: Values._operation,
    ast.UnaryOp: Values._unary,
    ast.Lambda: Values.bound,
    ast.NamedExpr: lambda values, node: values.of(node.value),
    ast.JoinedStr: lambda values, node: TEXT,
}

"""What is this expression, here? The answer follows statement order, guards, calls and containers."""

import ast
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from ..order.places import item_access
from ..order.states import Assigned, beginnings
from ..scopes import Class, Routine, Scope
from . import operators
from .containers import KINDS, Display
from .library import Imported
from .methods import or_default, result_of_method
from .objects import OwnClass, OwnFunction
from .value import (
    ABSENT,
    ANYTHING,
    MISSING,
    NONE,
    NOTHING,
    TEXT,
    UNKNOWN,
    Builtin,
    Caught,
    Derived,
    Method,
    Union,
    Value,
    constant,
    join,
    one,
)

if TYPE_CHECKING:
    from ..program import Program


class Values:
    def __init__(self, program: "Program") -> None:
        self._program = program
        self._index = program.index
        self._flow = program.flow
        self._answer = program.solver.answer
        self._solver = program.solver
        self._settled = program.solver.settled
        self._variables = program.variables

    def of(self, node: ast.expr | None) -> Union:
        found: Union | None = self._settled.get(node)
        if found is not None:
            return found
        # Names and attributes are most of what is asked, and no circle closes through them alone.
        if type(node) is ast.Name:
            return self._variables.of(node)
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
            case ast.Try():
                return one(Caught())
            case ast.AugAssign():
                return operators.arithmetic(program, parent)
            case ast.withitem():
                return join([value.entered(program) for value in self.of(parent.context_expr)])
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                return self.elements(self.of(parent.iter))
            case ast.Tuple() | ast.List():
                return join(
                    [self._unpacked(whole, _position(parent, binding)) for whole in self.bound(parent)]
                )
        return NOTHING if type(getattr(binding, "ctx", None)) is ast.Del else ANYTHING

    def _unpacked(self, whole: Value, position: int | None) -> Union:
        if position is None:
            return ANYTHING
        if whole.kind in (list, tuple):
            return whole.item(position, self._program)
        return NOTHING if whole == NONE else ANYTHING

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
        return (
            self._variables.in_state(self._flow.place_state(node), anywhere, may_be_refilled)
            if anywhere
            else NOTHING
        )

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
        found = self._variables.in_state(state, anywhere, is_foreign or bool(owners.each(Display)))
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
            return one(Derived(kind, node.value, operators.own_elements))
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

    def truth(self, test: ast.expr) -> bool | None:
        """Whether a test always holds, or never."""
        key = (bool, test)
        outcomes = self._settled.get(key) or self._solver.answer_directly(key, self._outcomes)
        return next(iter(outcomes)) if len(outcomes) == 1 else None

    def _outcomes(self, key: tuple[type, ast.expr]) -> set[bool]:
        return operators.outcomes(self._program, key[1])


def _may_be_dict(value: Value) -> bool:
    return value is UNKNOWN or value.kind is dict


def _position(targets: ast.Tuple | ast.List, target: ast.AST) -> int | None:
    """Counted from the end after a starred name; None for that one."""
    place = list[ast.AST](targets.elts).index(target)
    is_after_star = any(isinstance(part, ast.Starred) for part in targets.elts[:place])
    return None if isinstance(target, ast.Starred) else place - len(targets.elts) * is_after_star


def _class_value(scope: Scope) -> Value:
    return OwnClass(scope) if isinstance(scope, Class) else UNKNOWN


_EVALUATORS: dict[type, Callable[[Values, Any], Union]] = {
    **dict.fromkeys(KINDS, lambda values, node: one(Display(node))),
    ast.Subscript: Values._subscript,
    ast.Call: Values._call,
    ast.Await: Values._await,
    ast.BoolOp: lambda values, node: operators.boolean(values._program, node),
    ast.IfExp: lambda values, node: operators.choice(values._program, node),
    ast.BinOp: lambda values, node: operators.arithmetic(values._program, node),
    ast.UnaryOp: lambda values, node: operators.unary(values._program, node),
    ast.Lambda: Values.bound,
    ast.NamedExpr: lambda values, node: values.of(node.value),
    ast.JoinedStr: lambda values, node: TEXT,
}

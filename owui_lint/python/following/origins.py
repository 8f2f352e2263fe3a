"""Where did this value come from? The graph's edges, followed backwards."""

import ast
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..calls import Site
from ..evaluation.containers import Display
from ..evaluation.library import COPIERS
from ..evaluation.objects import Instance, OwnClass, OwnFunction
from ..evaluation.value import ANY_KEY, Coroutine, Method
from ..order.places import item_access
from ..order.states import START, Assigned, beginnings
from ..scopes import Class, Routine
from ..source import start_of

if TYPE_CHECKING:
    from ..program import Program

MAX_PLACES = 3_000
MAX_NESTED_CALLS = 3


class _Place(NamedTuple):
    node: ast.AST
    calls: tuple[Site, ...]  # those whose results are being followed, innermost last


class Origins:
    """For rules. It keeps its answers, so a value's methods must not ask it."""

    def __init__(self, program: "Program") -> None:
        self._program = program
        self._index = program.index
        self._before: dict[ast.AST, list[ast.AST]] = {}

    def of(self, node: ast.AST) -> list[ast.AST]:
        """Where the very same object may have been made or have entered the file, in source order.

        These are literals, operations, imports, calls of outside code, and parameters that it fills.
        """
        ends = [
            place
            for place in self._closure(node, self.before)
            if not any(self.before(place)) or self._is_open(place)
        ]
        return sorted(ends, key=start_of)

    def ingredients(
        self, node: ast.AST, goes_into: Callable[[ast.AST], bool] = lambda node: True
    ) -> list[ast.AST]:
        """Every expression, target and parameter that a value may be computed from, itself included.

        `goes_into` is asked before the operands or arguments of an expression are counted.
        """

        def sources(place: ast.AST) -> Iterator[ast.AST]:
            before = list(self.before(place))
            yield from before
            if not before and goes_into(place):
                yield from self._parts(place)

        return self._closure(node, sources)

    def _closure(self, start: ast.AST, sources: Callable[[ast.AST], Iterator[ast.AST]]) -> list[ast.AST]:
        pending = [_Place(start, ())]
        seen = set(pending)
        for place in pending:
            for source in self._step_back(place, sources) if len(pending) < MAX_PLACES else ():
                if source not in seen:
                    seen.add(source)
                    pending.append(source)
        return list(dict.fromkeys(place.node for place in pending))

    def _step_back(self, place: _Place, sources: Callable[[ast.AST], Iterator[ast.AST]]) -> Iterator[_Place]:
        """Inside a call whose result is being followed, a parameter leads to that call's argument alone."""
        node, calls = place
        if type(node) is ast.arg and calls and calls[-1].function is self._index.scope_of(node):
            yield from (_Place(given, calls[:-1]) for given in _argument(calls[-1], node))
            return
        if type(node) not in (ast.Call, ast.Await, ast.Attribute):
            yield from (_Place(source, calls) for source in sources(node))
            return
        entered = {
            result: site
            for site in self._sites_behind(node)
            if site.function
            for result in site.function.results
        }
        for source in sources(node):
            if source in entered:
                yield _Place(source, (*calls, entered[source])[-MAX_NESTED_CALLS:])
            else:
                # What is kept in an attribute may have been put there during any call.
                yield _Place(
                    source, () if type(node) is ast.Attribute and type(source) is not ast.Name else calls
                )

    def _sites_behind(self, node: ast.AST) -> Iterator[Site]:
        made = self._program.values.of(node.value).each(Coroutine) if type(node) is ast.Await else ()
        for call in [node] if type(node) is ast.Call else [coroutine.made_at for coroutine in made]:
            yield from self._program.calls.targets(call)

    def _is_open(self, place: ast.AST) -> bool:
        function = self._index.scope_of(place) if isinstance(place, ast.arg) else None
        if not isinstance(function, Routine):
            return False
        return self._program.host.calls(function) or self._program.calls.callers(function).has_unseen

    def before(self, node: ast.AST) -> Iterator[ast.AST]:
        """The places from which a place gets its value unchanged: one step back."""
        if node not in self._before:
            self._before[node] = list(self._find_before(node))
        return iter(self._before[node])

    def _find_before(self, node: ast.AST) -> Iterator[ast.AST]:
        if isinstance(getattr(node, "ctx", None), ast.Store):
            yield from self._given_to(node)
            return
        match node:
            case ast.Name():
                yield from self._program.flow.bindings(node)
            case ast.arg():
                yield from self._arguments(node)
            case ast.IfExp():
                yield from (node.body, node.orelse)
            case ast.BoolOp():
                yield from node.values if isinstance(node.op, ast.Or) else node.values[-1:]
            case ast.NamedExpr():
                yield node.value
            case ast.Await():
                for coroutine in self._program.values.of(node.value).each(Coroutine):
                    yield from (
                        coroutine.callee.function.results if isinstance(coroutine.callee, OwnFunction) else ()
                    )
            case ast.Attribute() | ast.Subscript() | ast.Call():
                yield from self._stored_in(node)

    def _given_to(self, target: ast.AST) -> Iterator[ast.AST]:
        parent = self._index.parents[target]
        if value := self._index.assigned(target):
            yield value
        elif isinstance(parent, ast.For | ast.AsyncFor | ast.comprehension):
            for display in self._program.values.of(parent.iter).each(Display):
                yield from () if display.kind is dict else self._entries(display, ANY_KEY)
        elif isinstance(parent, ast.Tuple) and (whole := self._index.assigned(parent)):
            for display in self._program.values.of(whole).each(Display):
                yield from self._entries(display, list[ast.AST](parent.elts).index(target))

    def _arguments(self, arg: ast.arg) -> Iterator[ast.AST]:
        function = self._index.scope_of(arg)
        if isinstance(function, Routine):
            for site in sorted(
                self._program.calls.callers(function).sites, key=lambda site: start_of(site.call)
            ):
                yield from _argument(site, arg)

    def _stored_in(self, node: ast.Attribute | ast.Subscript | ast.Call) -> Iterator[ast.AST]:
        program = self._program
        state = program.flow.place_state(node)
        starts = list(beginnings(state)) if state else []
        yield from (start.binding for start in starts if isinstance(start, Assigned))
        if START not in starts:
            return
        if access := item_access(node):
            for display in program.values.of(access[0]).each(Display):
                yield from self._entries(display, program.containers.key(access[1]))
        if isinstance(node, ast.Attribute):
            for owner in program.values.of(node.value):
                yield from (
                    self._members(owner.cls, node.attr) if isinstance(owner, Instance | OwnClass) else ()
                )
        elif isinstance(node, ast.Call):
            yield from self._results(node)

    def _members(self, cls: Class, name: str) -> Iterator[ast.AST]:
        for binding in self._program.classes.member(cls, name):
            scope = self._index.scopes.get(binding)
            yield from scope.results if isinstance(scope, Routine) and scope.is_property else [binding]
        yield from self._program.members.stores(cls, name)

    def _results(self, call: ast.Call) -> Iterator[ast.AST]:
        values = self._program.values
        for callee in values.of(call.func).each(OwnFunction):
            if not (callee.function.is_async or callee.function.is_generator):
                yield from callee.function.results
        if (
            isinstance(call.func, ast.Attribute)
            and call.func.attr == "copy"
            and values.of(call.func).each(Method)
        ):
            yield call.func.value
        if values.path(call.func) == "builtins.next" and call.args:
            for display in values.of(call.args[0]).each(Display):
                yield from self._entries(display, ANY_KEY)
            yield from call.args[1:]
        if values.path(call.func) in (*COPIERS, "typing.cast") and call.args and not call.keywords:
            yield call.args[-1]

    def _entries(self, display: Display, key: object) -> Iterator[ast.AST]:
        for entry in display.entries(self._program):
            if entry.value and not entry.is_spread and (entry.key == key or ANY_KEY in (entry.key, key)):
                yield entry.value

    def _parts(self, node: ast.AST) -> Iterator[ast.AST]:
        """What a new value is made of."""
        parent = self._index.parents.get(node)
        if isinstance(getattr(node, "ctx", None), ast.Store):
            if isinstance(parent, ast.AugAssign):
                yield parent.value
                state = self._program.flow.exact_state(node) if isinstance(node, ast.Name) else None
                yield from (
                    start.binding for start in beginnings(state or START) if isinstance(start, Assigned)
                )
            elif isinstance(parent, ast.Tuple | ast.List | ast.Starred):
                yield parent
            else:
                yield from filter(
                    None, [getattr(parent, "iter", None), getattr(parent, "context_expr", None)]
                )
        elif isinstance(node, ast.expr) and not isinstance(node, ast.Lambda):
            if isinstance(value := self._program.values.of(node).only, Display) and value.node is node:
                yield from (entry.value for entry in value.entries(self._program) if entry.value)
            else:
                children = [
                    child.value if isinstance(child, ast.keyword) else child
                    for child in ast.iter_child_nodes(node)
                ]
                yield from (child for child in children if isinstance(child, ast.expr))


def _argument(site: Site, arg: ast.arg) -> list[ast.expr]:
    default = next((parameter.default for parameter in site.parameters if parameter.node is arg), None)
    given = site.binding.given.get(arg.arg, default)
    return [given] if given else []

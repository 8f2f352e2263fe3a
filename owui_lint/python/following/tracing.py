"""The expressions that one expression stands for, with a helper's parameters taken from one call of it."""

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..calls import Manner, Site
from ..evaluation.value import UNKNOWN, Union
from ..program import Program
from ..scopes import Routine
from ..source import start_of

MAX_CALL_DEPTH = 6
MAX_PLACES = 300

_HAND_ON = (ast.Name, ast.IfExp, ast.BoolOp, ast.NamedExpr)


class Traced(NamedTuple):
    """An expression, target or parameter, as it is when its function is reached by certain calls."""

    node: ast.AST
    route: tuple[Site, ...] = ()  # innermost first

    def at(self, node: ast.AST) -> "Traced":
        """Another node of the same function, on the same route."""
        return Traced(node, self.route)


def values_at(program: Program, place: Traced) -> Union:
    node = place.node
    return program.values.of(node) if isinstance(node, ast.expr) else program.values.bound(node)


def sources(
    program: Program,
    start: Traced,
    *,
    to_callers: bool = False,
    may_run: Callable[[ast.AST], bool] | None = None,
) -> list[Traced]:
    """Follow variables, choices and the results of the file's functions back, as far as they go.

    A parameter that is not on the route is an end, unless `to_callers` asks for the argument of each call.
    A way through an expression that `may_run` refuses is dropped.
    """
    possible = values_at(program, start)
    pending, seen, ends = [start], {start}, []
    for place in pending:
        if may_run and not may_run(place.node):
            continue
        earlier = list(_step_back(program, place, to_callers)) if len(pending) < MAX_PLACES else []
        if not earlier and _survives(values_at(program, place), possible):
            ends.append(place)
        pending += [step for step in earlier if step not in seen]
        seen.update(earlier)
    return sorted(ends, key=lambda end: start_of(end.node))


def _survives(made: Union, possible: Union) -> bool:
    """A test on the way may have ruled a value out."""
    return UNKNOWN in made or UNKNOWN in possible or not made.isdisjoint(possible)


def _step_back(program: Program, place: Traced, to_callers: bool) -> Iterator[Traced]:
    node, route = place
    if isinstance(node, ast.arg):
        yield from _arguments(program, node, route, to_callers)
    elif isinstance(getattr(node, "ctx", None), ast.Store):
        if value := program.index.assigned(node):
            yield place.at(value)
    elif isinstance(node, _HAND_ON):
        yield from map(place.at, program.origins.before(node))
    elif (site := own_call(program, node)) and site.function and len(route) < MAX_CALL_DEPTH:
        yield from (Traced(result, (site, *route)) for result in site.function.results)


def _arguments(program: Program, arg: ast.arg, route: tuple[Site, ...], to_callers: bool) -> Iterator[Traced]:
    function = program.index.scope_of(arg)
    assert isinstance(function, Routine)
    if route and route[0].function is function:
        sites = [route[0]]
    elif to_callers and not program.host.calls(function):
        sites, route = program.reach.sites_of(function), ()
    else:
        return
    default = next(parameter.default for parameter in function.parameters if parameter.node is arg)
    for site in sites:
        binding = site.binding
        if given := binding.given.get(arg.arg, None if binding.may_fill_more else default):
            yield Traced(given, route[1:])


def own_call(program: Program, node: ast.AST) -> Site | None:
    """The call of one of the file's functions whose result an expression surely is."""
    call = node.value if isinstance(node, ast.Await) else node
    if not isinstance(call, ast.Call):
        return None
    sites = program.calls.targets(call)
    is_awaited = call is not node
    in_thread = [site for site in sites if site.manner is Manner.THREAD and is_awaited]
    candidates = in_thread or [site for site in sites if site.manner is Manner.DIRECT]
    function = candidates[0].function if len(candidates) == 1 else None
    if function is None or function.name == "__init__" or function.is_wrapped or function.is_generator:
        return None
    return candidates[0] if function.is_async == (is_awaited and not in_thread) else None


def leading_text(program: Program, start: Traced) -> list[str]:
    """The constant texts with which an expression may begin."""
    found = []
    pending, seen = [start], {start.node}
    for place in pending:
        for end in sources(program, place):
            match end.node:
                case ast.Constant(value=str(text)):
                    found.append(text)
                case ast.JoinedStr(values=[first, *_]) | ast.BinOp(left=first) if first not in seen:
                    seen.add(first)
                    pending.append(end.at(first))
    return found

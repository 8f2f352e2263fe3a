"""Which functions lead to which others."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from .calls import Manner, Site
from .evaluation.objects import OwnClass, OwnFunction
from .evaluation.value import UNKNOWN, Value
from .following.uses import How, Use
from .scopes import Class, Function, Lambda, Routine, Scope, last_name
from .source import start_of

if TYPE_CHECKING:
    from .program import Program

# These run a coroutine on a loop of their own, which can only be in another thread.
_LOOP_RUNNERS = ("run", "run_until_complete", "run_coroutine_threadsafe")
_STAY_ON_THREAD = (
    "cache",
    "lru_cache",
    "contextmanager",
    "retry",
    "wraps",
    "property",
    "cached_property",
    "setter",
)


def spread(starts: Iterable[Scope], neighbours: Callable[[Scope], Iterable[Scope]]) -> dict[Scope, Scope]:
    """Every scope that can be reached, each with the start that it is first reached from."""
    origins = {start: start for start in starts}
    queue = list(origins)
    for scope in queue:
        for neighbour in neighbours(scope):
            if neighbour not in origins:
                origins[neighbour] = origins[scope]
                queue.append(neighbour)
    return origins


class Reach:
    """For rules. It keeps its answers, so a value's methods must not ask it."""

    def __init__(self, program: "Program") -> None:
        self._program = program
        self._index = program.index

    @cached_property
    def _mentions(self) -> dict[Scope, list[ast.expr]]:
        """By scope, the names and attributes that are spelt like a function or class of the file."""
        found: dict[Scope, list[ast.expr]] = defaultdict(list)
        for name in self._index.definitions:
            for node in self._index.mentions(name):
                found[self._index.scope_of(node)].append(node)
        return found

    def named_in(self, scope: Scope) -> Iterator[Scope]:
        """The functions that may run because a scope does: those that it calls or hands on, and lambdas."""
        program = self._program
        for node in self._mentions.get(scope, ()):
            if isinstance(node, ast.Attribute):
                yield from self._members_named(node)
            for value in program.values.of(node):
                yield from self._run_by(value)
        yield from (child for child in self._index.children(scope) if isinstance(child, Lambda))

    def _members_named(self, node: ast.Attribute) -> Iterator[Scope]:
        """Properties, and an async method that is awaited on an object that cannot be followed."""
        namesakes = [scope for scope in self._index.definitions[node.attr] if isinstance(scope, Function)]
        yield from (function for function in namesakes if function.is_property)
        call = self._index.call_of(node)
        if (
            call
            and type(self._index.parents[call]) is ast.Await
            and len(namesakes) == 1
            and namesakes[0].is_async
        ):
            yield from namesakes if UNKNOWN in self._program.values.of(node.value) else ()

    def _run_by(self, value: Value) -> Iterator[Scope]:
        if isinstance(value, OwnFunction):
            yield value.function
        elif isinstance(value, OwnClass):
            methods = self._program.classes.methods(value.cls)
            yield from (
                method for method in methods if method.name.startswith("__") and method.name.endswith("__")
            )

    @cached_property
    def _sites(self) -> dict[Scope, list[Site]]:
        found = defaultdict(list)
        for function in self._index.scopes.values():
            for site in self._program.calls.callers(function).sites if isinstance(function, Routine) else ():
                found[self._index.scope_of(site.call)].append(site)
        return {scope: sorted(sites, key=_in_source_order) for scope, sites in found.items()}

    def sites_in(self, scope: Scope) -> list[Site]:
        """The calls of the file's own functions that are written in a scope, in source order."""
        return self._sites.get(scope, [])

    def sites_of(self, function: Routine) -> list[Site]:
        """The calls of a function, in source order."""
        return sorted(self._program.calls.callers(function).sites, key=_in_source_order)

    def run_here(self, scope: Scope) -> Iterator[Scope]:
        """The functions whose bodies run in a scope's thread because it calls them."""
        for site in self.sites_in(scope):
            if site.function and self.runs_on_same_thread(site):
                yield site.function
        for node in self._mentions.get(scope, ()):
            if isinstance(node, ast.Attribute) and type(node.ctx) is ast.Load:
                owners = self._program.values.of(node.value)
                for member in self._index.definitions[node.attr]:
                    if (
                        isinstance(member, Function)
                        and member.is_property
                        and "setter" not in member.decorator_names
                    ):
                        yield from [member] if any(self._is_member(member, owner) for owner in owners) else ()

    def _is_member(self, method: Function, owner: Value) -> bool:
        cls = getattr(owner, "cls", None)
        return isinstance(cls, Class) and method.parent in self._program.classes.lineage(cls)

    def runs_on_same_thread(self, site: Site) -> bool:
        function = site.function
        if function is None or site.manner is Manner.THREAD:
            return False
        if function.is_async:
            return not self.goes_to_another_loop(site.call)
        if function.is_wrapped:
            return self.is_called_in_place(function)
        if function.is_generator:
            return any(self._runs_generator(use.how, use.site) for use in self._program.graph.uses(site.call))
        return True

    def goes_to_another_loop(self, call: ast.Call) -> bool:
        """Whether the coroutine that a call makes is run by a loop in another thread."""
        is_awaited = type(self._index.parents[call]) is ast.Await
        return not is_awaited and any(map(self._hands_to_thread, self._program.graph.uses(call)))

    def _hands_to_thread(self, use: Use) -> bool:
        if use.how is not How.ARGUMENT or not isinstance(use.site, ast.Call):
            return False
        is_in_thread = any(site.manner is Manner.THREAD for site in self._program.calls.targets(use.site))
        return is_in_thread or last_name(use.site) in _LOOP_RUNNERS

    def _runs_generator(self, how: How, site: ast.AST) -> bool:
        if how is How.ARGUMENT and isinstance(site, ast.Call):
            return (
                self._program.values.path(site.func).startswith("builtins.")
                or getattr(site.func, "attr", "") == "join"
            )
        return how in (How.ITERATED, How.SPREAD, How.RETURNED)

    def is_called_in_place(self, function: Routine) -> bool:
        """Whether each of its decorators is seen to call it directly, and not in a thread or later."""
        decorators = getattr(function.node, "decorator_list", ())
        pairs = zip(decorators, function.decorator_names, strict=True)
        return all(self._calls_in_place(decorator, name) for decorator, name in pairs)

    def _calls_in_place(self, node: ast.expr, name: str) -> bool:
        decorator = self._program.values.of(node).only
        if not isinstance(decorator, OwnFunction):
            return name in (*_STAY_ON_THREAD, "staticmethod", "classmethod")
        parameters = decorator.function.call_parameters
        uses = self._program.graph.uses(parameters[0].node) if parameters else ()
        callers = [self._index.scope_of(use.site) for use in uses if use.how is How.CALLED]
        if any(isinstance(caller, Lambda) for caller in callers):
            return False
        is_handed_on = any(
            site.manner is Manner.THREAD
            for use in uses
            if isinstance(use.site, ast.Call)
            for site in self._program.calls.targets(use.site)
        )
        return not is_handed_on and all(caller.parent is decorator.function for caller in callers)


def _in_source_order(site: Site) -> tuple[tuple[int, int], int, tuple[int, int]]:
    return (
        start_of(site.call),
        site.call.end_col_offset or 0,
        start_of(site.function.node) if site.function else (0, 0),
    )

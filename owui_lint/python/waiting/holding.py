"""What is held where a node runs, in its own function or in a caller: a lock, a transaction, an alarm."""

import ast
from collections.abc import Iterator
from functools import partial

from ..calls import Site
from ..evaluation.objects import Generator, Instance, OwnFunction
from ..evaluation.value import UNKNOWN, Value
from ..program import Program
from ..scopes import Routine, Scope, last_name
from ..search import Search
from .client_uses import ClientUses
from .held import Held, Locks, is_private
from .takings import Takings

_PLAIN_WRAPPERS = ("contextmanager", "asynccontextmanager", "wraps", "staticmethod", "classmethod")


class Holding:
    def __init__(self, program: Program, libraries: ClientUses) -> None:
        self._program = program
        self._index = program.index
        self._values = program.values
        self._locks = Locks(program)
        self._takings = Takings(program, libraries, self._locks)
        self._contexts: dict[ast.expr, set[Held]] = {}
        self._yielding: dict[Routine, set[Held]] = {}
        self._by_callers = {held: Search(partial(self._on_entry, held), self._callers) for held in Held}

    def is_held(self, held: Held, node: ast.AST) -> bool:
        """Whether it may be held there, on any way to the node."""
        if held in self.within_function(node):
            return True
        return bool(self._by_callers[held].find(self._index.scope_of(node)))

    def within_function(self, node: ast.AST) -> set[Held]:
        """What the node's own function has taken."""
        found = self._takings.at(node)
        for child, parent in self._index.ancestors(node):
            if isinstance(parent, ast.With | ast.AsyncWith):
                stop = parent.items.index(child) if isinstance(child, ast.withitem) else None
                for item in parent.items[:stop]:
                    found |= self.by_context(item.context_expr, isinstance(parent, ast.AsyncWith))
            elif isinstance(parent, ast.For | ast.AsyncFor) and isinstance(child, ast.stmt):
                for generator in self._values.of(parent.iter).each(Generator):
                    found |= self._at_yields(generator.function)
        return found

    def _at_yields(self, function: Routine) -> set[Held]:
        """A generator keeps what it holds while the code that it yields to runs."""
        if function not in self._yielding:
            self._yielding[function] = set()  # for one that loops over itself
            pauses = [*function.all(ast.Yield), *function.all(ast.YieldFrom)]
            self._yielding[function] = {held for pause in pauses for held in self.within_function(pause)}
        return self._yielding[function]

    # Callers

    def _sites(self, scope: Scope) -> list[Site]:
        """The calls that wait while a function runs. One that starts a task or a thread does not."""
        reach = self._program.reach
        sites = reach.sites_of(scope) if isinstance(scope, Routine) else []
        return [site for site in sites if reach.runs_on_same_thread(site) and not self.starts_task(site.call)]

    def starts_task(self, call: ast.Call) -> bool:
        parent = self._index.parents[call]
        return isinstance(parent, ast.Call) and last_name(parent) in ("create_task", "ensure_future")

    def _callers(self, scope: Scope) -> list[Scope]:
        return [self._index.scope_of(site.call) for site in self._sites(scope)]

    def _on_entry(self, held: Held, scope: Scope) -> bool:
        if held in self._by_decorators(scope):
            return True
        return any(held in self.within_function(site.call) for site in self._sites(scope))

    def _by_decorators(self, scope: Scope) -> Iterator[Held]:
        for node in getattr(scope.node, "decorator_list", ()):
            if last_name(node) not in _PLAIN_WRAPPERS:
                yield Held.SOMETHING
            for decorator in self._values.of(node).each(OwnFunction):
                for wrapped in decorator.function.call_parameters[:1]:
                    for use in self._program.graph.uses(wrapped.node):
                        yield from self.within_function(use.node)

    # `with`

    def by_context(self, context: ast.expr, is_async: bool) -> set[Held]:
        if context not in self._contexts:
            values = self._values.of(context).without_none or [UNKNOWN]
            found = self._locks.of(context, is_async)
            found.update(held for value in values for held in self._by_own_code(value))
            if not is_async and not all(map(is_private, values)):
                found.add(Held.SOMETHING)
            self._contexts[context] = found
        return self._contexts[context]

    def _by_own_code(self, context: Value) -> Iterator[Held]:
        if isinstance(context, Generator):
            yield from self._at_yields(context.function)
        elif isinstance(context, Instance):
            for name in ("__enter__", "__aenter__"):
                for method in context.attribute(name, self._program).each(OwnFunction):
                    yield from self._takings.left_by(method.function)

"""Where each function reads and sets some shared variables, and where it lets other requests run."""

import ast
from collections import defaultdict
from collections.abc import Container, Iterator

from ...python.calls import Manner, Site
from ...python.evaluation.objects import OwnFunction
from ...python.order.places import VariableKey
from ...python.scopes import Function, Routine, Scope, last_name
from ...python.waiting.held import Held
from ...python.waiting.staleness import Access
from ..base import Extension
from ..reach import in_use
from .loop import holding
from .shared import Path, overlap, shared_variables

_WAITS = (ast.Await, ast.AsyncFor, ast.AsyncWith)
_Numbered = list[tuple[int, Path]]


class Accesses:
    """The variables are numbered by their place in `paths`."""

    def __init__(self, ext: Extension, paths: list[Path]) -> None:
        self._ext = ext
        self._shared = shared_variables(ext)
        # By the first step past the name, so that each of many keys of one dict finds its own at once.
        self._by_name: defaultdict[Path, defaultdict[Path, _Numbered]] = defaultdict(
            lambda: defaultdict(list)
        )
        for variable, path in enumerate(paths):
            self._by_name[path[:2]][path[2:3]].append((variable, path))

    def _overlapping(self, used: Path) -> _Numbered:
        if used[:2] not in self._by_name:
            return []
        groups = self._by_name[used[:2]]
        is_exact = len(used) > 2 and not isinstance(used[2], VariableKey)
        near = [groups.get((), []), groups.get(used[2:3], [])] if is_exact else groups.values()
        return [(variable, path) for group in near for variable, path in group if overlap(path, used)]

    def by_scope(self) -> dict[Scope, list[Access]]:
        """For the functions that use the variables, and for those that lead to them."""
        ext, scope_of = self._ext, self._ext.index.scope_of
        found = defaultdict(list)
        for access in (*self._stores(), *self._reads()):
            found[scope_of(access.node)].append(access)
        pending = list(found)
        for callee in pending:
            for access in self._calls_of(callee):
                if scope_of(access.node) not in found:
                    pending.append(scope_of(access.node))
                found[scope_of(access.node)].append(access)
        for scope in found.keys() & in_use(ext).keys():
            found[scope] += self._pauses(scope, found.keys())
        return dict(found)

    def _stores(self) -> Iterator[Access]:
        for change in self._shared.changes:
            covered = [n for n, path in self._overlapping(change.path) if len(path) >= len(change.path)]
            if covered and not change.is_addition and not change.is_keyed:
                yield Access(change.node, stores=covered)

    def _reads(self) -> Iterator[Access]:
        replaced = {change.node for change in self._shared.changes if not change.is_addition}
        for name in self._by_name:
            for node, used in self._shared.mentions(name):
                is_store = node in replaced or isinstance(getattr(node, "ctx", None), ast.Del)
                # To assign `self.user["name"]` is to read `self.user`.
                read = [n for n, path in self._overlapping(used) if not is_store or len(path) < len(used)]
                if not self._asks_if_unchanged(node, used):
                    yield Access(node, reads=read)

    def _asks_if_unchanged(self, node: ast.expr, used: Path) -> bool:
        """As in `if self._last != status: self._last = status`, which takes nothing from the old value."""
        index = self._ext.index
        match index.parents[node]:
            case ast.Compare(ops=[ast.Eq() | ast.NotEq()], left=left, comparators=[right]):
                other = right if left is node else left
            case _:
                return False
        if not isinstance(other, ast.Name):
            return False
        targets = [index.parents[read] for read in index.scope_of(node).reads.get(other.id, ())]
        return any(
            self._shared.path_of(each.targets[0]) == used for each in targets if type(each) is ast.Assign
        )

    def _calls_of(self, callee: Scope) -> Iterator[Access]:
        if not isinstance(callee, Routine):
            return
        if callee.is_property and "setter" not in callee.decorator_names:
            mentions = self._ext.index.attributes.get(callee.name, ())
            yield from (Access(node, callee=callee) for node in mentions if type(node.ctx) is ast.Load)
        for site in self._ext.reach.sites_of(callee):
            if not self._is_on_a_new_instance(site):
                is_deferred, is_locked = self._runs_later(site), self._is_locked(site.call)
                yield Access(site.call, callee=callee, is_deferred=is_deferred, is_locked=is_locked)

    def _is_on_a_new_instance(self, site: Site) -> bool:
        callee = site.call.func
        if not isinstance(callee, ast.Attribute) or not self._ext.is_self(callee.value):
            return site.function is self._ext.method("__init__")
        return not self._shared.is_receiver(callee.value)

    def _runs_later(self, site: Site) -> bool:
        ext, function = self._ext, site.function
        is_handed_out = isinstance(ext.index.parents[site.call], ast.Return)
        if function and function.is_generator:
            return is_handed_out
        return holding(ext).starts_task(site.call) or site.manner is Manner.THREAD

    def _pauses(self, scope: Scope, followed: Container[Scope]) -> Iterator[Access]:
        """Where other requests get their turn."""
        pauses: list[ast.expr] = [node for node in scope.all(ast.Await) if self._is_pause(node, followed)]
        pauses += [loop.iter for loop in scope.all(ast.AsyncFor)]
        pauses += [item.context_expr for block in scope.all(ast.AsyncWith) for item in block.items]
        if self._is_stream(scope):
            pauses += scope.all(ast.Yield)
        return (Access(node, pauses=True, is_locked=self._is_locked(node)) for node in pauses)

    def _is_stream(self, scope: Scope) -> bool:
        """Whether what it yields is waited for, as by the server, and not taken at once or by `with`."""
        if not isinstance(scope, Function) or scope.is_wrapped:
            return False
        return scope.is_async or self._ext.host.calls(scope)

    def _is_pause(self, node: ast.Await, followed: Container[Scope]) -> bool:
        """Not so for a coroutine of the file that awaits nothing, or whose own pauses are followed."""
        call = node.value
        if not isinstance(call, ast.Call) or last_name(call) not in self._ext.index.definitions:
            return True
        callees = self._ext.values.of(call.func).without_none
        own = [callee.function for callee in callees.each(OwnFunction) if callee.is_async]
        unfollowed = [function for function in own if function not in followed]
        return not own or len(own) < len(callees) or any(f.all(kind) for f in unfollowed for kind in _WAITS)

    def _is_locked(self, node: ast.AST) -> bool:
        return Held.ASYNC_LOCK in holding(self._ext).within_function(node)

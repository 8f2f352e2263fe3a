"""Whether a new pause would come between two uses of a variable that requests change."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from ..python.reach import spread
from ..python.scopes import Routine, Scope
from ..python.source import end_of, start_of
from .base import Extension, cached
from .shared import Path, shared_variables


class _Variable:
    """The places that change one shared variable or use it, and the calls that lead to those."""

    def __init__(self, ext: Extension, changes: list[ast.expr], reads: Iterable[ast.expr]) -> None:
        self._ext = ext
        self._changes = self._with_calls(changes)
        self._uses = self._with_calls([*changes, *reads])

    def _with_calls(self, nodes: list[ast.expr]) -> dict[Scope, list[ast.expr]]:
        scope_of = self._ext.index.scope_of
        leading = spread(map(scope_of, nodes), lambda scope: map(scope_of, _calls_of(self._ext, scope)))
        found = defaultdict(list)
        for node in (*nodes, *(call for scope in leading for call in _calls_of(self._ext, scope))):
            found[scope_of(node)].append(node)
        return found

    def is_split_by(self, pauses: list[ast.Call]) -> bool:
        """`pauses` are one pause and the calls that lead to it."""
        before, after = self._sides(self._uses, pauses)
        return before and after and any(self._sides(self._changes, pauses))

    def _sides(self, places: dict[Scope, list[ast.expr]], pauses: list[ast.Call]) -> tuple[bool, bool]:
        before = after = False
        for pause in pauses:
            for node in places.get(self._ext.index.scope_of(pause), ()):
                before = before or (node is not pause and end_of(node) <= end_of(pause))
                after = after or start_of(node) >= end_of(pause)
        return before, after


class Interleaving:
    def __init__(self, ext: Extension) -> None:
        self._ext = ext

    @cached_property
    def _variables(self) -> dict[str, _Variable]:
        shared = shared_variables(self._ext)
        changes: defaultdict[Path, list[ast.expr]] = defaultdict(list)
        for change in shared.changes:
            changes[change.path[:2]].append(change.node)
        return {
            str(variable[1]): _Variable(self._ext, nodes, (node for node, _ in shared.mentions(variable)))
            for variable, nodes in changes.items()
        }

    def split_variable(self, call: ast.Call) -> str | None:
        """The name of a variable that is used before and after a call, and changed on one of those sides."""
        if not self._variables:
            return None
        ext, scope_of = self._ext, self._ext.index.scope_of
        waiting = spread([scope_of(call)], lambda scope: map(scope_of, _calls_of(ext, scope)))
        pauses = [call, *(outer for scope in waiting for outer in _calls_of(ext, scope))]
        return next(
            (name for name in sorted(self._variables) if self._variables[name].is_split_by(pauses)), None
        )


def _calls_of(ext: Extension, scope: Scope) -> list[ast.Call]:
    return [site.call for site in ext.reach.sites_of(scope)] if isinstance(scope, Routine) else []


@cached
def interleaving(ext: Extension) -> Interleaving:
    return Interleaving(ext)

"""One request's data that is kept where another request can replace it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...python.source import start_of
from ...python.waiting.staleness import Reads, trace
from ..base import Extension
from ..reach import entry_points
from .request_data import Kind, Origin, origin_of
from .shared import Change, Path, shared_variables
from .shared_accesses import Accesses


class Leak(NamedTuple):
    store: ast.expr
    origin: Origin
    read: ast.expr
    is_after_await: bool  # otherwise the read is in another hook or tool


def leaks(ext: Extension) -> Iterator[Leak]:
    """In the source order of their stores."""
    filled = _filled_by_requests(ext)
    if not filled:
        return
    accesses = Accesses(ext, list(filled)).by_scope()
    methods = [method for method in entry_points(ext) if method in accesses]
    traced = trace(ext.index, methods, accesses)
    calls = _Calls([traced[method] for method in methods])
    for variable, (change, origin) in enumerate(filled.values()):
        # A cache's age and a running total are meant for all requests, unless each request starts them anew.
        may_be_for_all = origin.kind is Kind.CLOCK or change.is_addition
        if may_be_for_all and not calls.start_anew(variable):
            continue
        # One tool may well keep for another what the model has told it. A filter's hooks serve one request.
        is_for_one_request = ext.kind == "Filter" or not (may_be_for_all or origin.kind is Kind.ARGUMENT)
        if variable in calls.stale:
            yield Leak(change.node, origin, calls.stale[variable], True)
        elif variable in calls.left_by_another and is_for_one_request and not _is_valve(ext, change.path):
            yield Leak(change.node, origin, calls.left_by_another[variable], False)


def _is_valve(ext: Extension, path: Path) -> bool:
    """The server replaces these before each call."""
    return path[:2] == (ext.cls, "valves") and ext.has("Valves")


def _filled_by_requests(ext: Extension) -> dict[Path, tuple[Change, Origin]]:
    """Each variable that is given a part of a request, with the first change that does so."""
    shared = shared_variables(ext)
    replaced = {change.path for change in shared.changes if not change.is_addition}
    filled = {}
    for change in sorted(shared.changes, key=lambda change: start_of(change.node)):
        if change.path in filled or change.path not in replaced or change.is_keyed or not change.value:
            continue
        if origin := origin_of(ext, change.value):
            filled[change.path] = change, origin
    return filled


class _Calls:
    """What the server's calls read, all together."""

    def __init__(self, calls: list[Reads]) -> None:
        self.stale: dict[int, ast.expr] = {}
        self.left_by_another: dict[int, ast.expr] = {}
        self._carried_over: set[int] = set()
        for reads in reversed(calls):
            self.stale |= reads.stale
            for variable, node in (reads.exposed | reads.inherited).items():
                # A call that sets the variable itself may read it first to see whether it must.
                if reads.may_set(variable):
                    self._carried_over.add(variable)
                else:
                    self.left_by_another[variable] = node

    def start_anew(self, variable: int) -> bool:
        """Whether the calls that set it take no look at its last value."""
        return variable not in self._carried_over

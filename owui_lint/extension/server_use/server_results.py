"""Whether the code that uses the result of a server's function suits what that gives in the target."""

import ast

from ...python.evaluation.library import LOGGERS
from ...python.evaluation.value import Value
from ...python.faults.demands import demand_on
from ...python.following.uses import How, Use, in_source_order
from ...server import api
from ...server.versions import Version
from ..base import Extension
from .internals import ServerCall, awaiting, other_callees
from .server_values import ServerObject

_TYPE_TESTS = ("builtins.isinstance", "builtins.hasattr", "builtins.type")


def _uses(ext: Extension, call: ServerCall) -> list[Use]:
    """None at all if the code asks what it has got, or the call may run several functions."""
    uses = sorted(ext.graph.uses(awaiting(ext, call) or call.call), key=in_source_order)
    callees = [use.site.func for use in uses if use.how is How.ARGUMENT and isinstance(use.site, ast.Call)]
    if other_callees(ext, call) or any(ext.names.path(callee) in _TYPE_TESTS for callee in callees):
        return []
    return [use for use in uses if not use.is_nested and use.how is not How.AWAITED]


def refusing_use(ext: Extension, call: ServerCall) -> Use | None:
    """Code that would fail on what a call gives once it is awaited."""
    results = call.callee.result(call.call, ext.program).without_none
    uses = _uses(ext, call) if results else []
    return next((use for use in uses if all(_refuses(ext, result, use) for result in results)), None)


def _refuses(ext: Extension, result: Value, use: Use) -> bool:
    if isinstance(result, ServerObject) and isinstance(use.site, ast.Attribute):
        return result.member(use.site.attr).symbol.kind == api.MISSING
    demand = demand_on(ext.program, use.node) if isinstance(use.node, ast.expr) else None
    return bool(demand and demand.is_refused_by(result))


def tuple_as_text(ext: Extension, call: ServerCall) -> Use | None:
    """Where a result that has become a tuple is written into text, by code that never takes it apart."""
    path = call.callee.path
    if not _gives_tuple(path, ext.server):
        return None
    uses = _uses(ext, call)
    if any(use.how in (How.ITEM, How.UNPACKED, How.ITERATED, How.SPREAD) for use in uses):
        return None
    shown = [use for use in uses if use.how is How.FORMATTED and not _is_logged(ext, use.site)]
    older = (
        [release for release in api.earlier_forms(path, ext.server) if api.exists(path, release)]
        if shown
        else []
    )
    return shown[0] if any(not _gives_tuple(path, release) for release in older) else None


def _gives_tuple(path: str, release: Version) -> bool:
    return {each.name for each in api.types_of(api.lookup(path, release), release)} == {"tuple"}


def _is_logged(ext: Extension, node: ast.AST) -> bool:
    calls = (parent for _, parent in ext.index.ancestors(node) if isinstance(parent, ast.Call))
    return any(ext.values.path(call.func).startswith(LOGGERS) for call in calls)

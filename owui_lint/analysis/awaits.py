"""What becomes of a call's result, to tell a coroutine that is forgotten from one that is passed on."""

import ast
import re
from collections.abc import Sequence

from ..python.scopes import Function, last_name, text_of
from . import flow
from .values import Values

AWAITED = "awaited"  # or handed to something that may await it
DROPPED = "dropped"
USED = "used"  # as if it were the result
RETURNED = "returned"

MAX_USES = 20

_COROUTINE_METHODS = ("close", "send", "throw", "__await__")
_TAKES_VALUES = (
    *("builtins.len", "builtins.str", "builtins.list", "builtins.dict", "builtins.bool", "builtins.sorted"),
    *("builtins.enumerate", "builtins.int", "builtins.getattr", "json.dumps", "json.loads"),
)
_AWAITABLE_TESTS = ("isawaitable", "iscoroutine", "isfuture")


def fate(values: Values, node: ast.expr, depth: int = 0) -> str:
    index = values.index
    parent = index.parents[node]
    if depth > 6:
        return AWAITED
    if flow.is_tested(index, node):
        return USED
    match parent:
        case ast.Expr():
            return DROPPED
        case ast.Return():
            return RETURNED
        case ast.Attribute(attr=name):
            return AWAITED if name in _COROUTINE_METHODS else USED
        case ast.Subscript() | ast.FormattedValue() | ast.BinOp() | ast.For() | ast.comprehension():
            return USED
        case ast.IfExp() | ast.BoolOp():
            return fate(values, parent, depth + 1)
        case ast.Assign(targets=[ast.Tuple()]):
            return USED
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            scope = index.scope_of(parent)
            return _fate_of_uses(values, index.uses(name, index.owner(name, scope) or scope), depth)
        case ast.Assign(targets=[ast.Attribute(attr=name)]) | ast.AnnAssign(target=ast.Attribute(attr=name)):
            reads = [use for use in index.attributes[name] if isinstance(use.ctx, ast.Load)]
            return USED if _fate_of_uses(values, reads, depth) == USED else AWAITED
        case ast.keyword():
            call = index.parents[parent]
            return _fate_as_argument(values, node, call, depth) if isinstance(call, ast.Call) else AWAITED
        case ast.Call():
            return USED if parent.func is node else _fate_as_argument(values, node, parent, depth)
    return AWAITED


def _fate_of_uses(values: Values, uses: Sequence[ast.expr], depth: int) -> str:
    if any(_may_be_awaited(values, use) for use in uses):
        return AWAITED
    fates = {fate(values, use, depth + 2) for use in uses[:MAX_USES]}
    # One use as a value is proof; a use that cannot be followed is only doubt.
    return next((found for found in (USED, AWAITED, RETURNED) if found in fates), DROPPED)


def _may_be_awaited(values: Values, use: ast.expr) -> bool:
    """Whether a value is awaited, tested for being awaitable, or given to a helper that does either."""
    call = values.index.parents[use]
    if not isinstance(call, ast.Call) or call.func is use:
        return isinstance(call, ast.Await)
    callee = values.of(call.func)
    if isinstance(callee, Function):
        given = [p.name for p in callee.call_parameters if callee.argument(call, p) is use]
        reads = [read for name in given for read in callee.reads.get(name, ())]
        is_awaited = any(isinstance(values.index.parents[read], ast.Await) for read in reads)
        return is_awaited or any(last_name(inner) in _AWAITABLE_TESTS for inner in callee.all(ast.Call))
    others = " ".join(last_name(arg) or str(text_of(arg)) for arg in call.args[1:])
    asks = last_name(call) in ("hasattr", "getattr", "isinstance") and re.search(
        "(?i)await|corou|future", others
    )
    return (
        bool(asks)
        or "await" in last_name(call)
        or values.path(call.func).startswith(("asyncio.", "inspect."))
    )


def _fate_as_argument(values: Values, node: ast.expr, call: ast.Call, depth: int) -> str:
    callee = values.of(call.func)
    if isinstance(callee, str):
        takes_value = callee in _TAKES_VALUES or (callee.startswith("open_webui.") and "task" not in callee)
        return USED if takes_value else AWAITED
    if isinstance(callee, Function) and not callee.is_wrapped:
        for parameter in callee.call_parameters:
            if callee.argument(call, parameter) is node:
                uses = values.index.uses(parameter.name, callee)
                return USED if _fate_of_uses(values, uses, depth) == USED else AWAITED
    return AWAITED


def is_forgotten(values: Values, call: ast.expr, depth: int = 0) -> bool:
    """Whether a coroutine made here surely never runs."""
    outcome = fate(values, call)
    if outcome != RETURNED:
        return outcome != AWAITED
    function = values.index.scope_of(call)
    if not isinstance(function, Function) or depth > 3:
        return False
    if values.is_entry_point(function):
        return not function.is_wrapped  # The server awaits an `async def` once, and a `def` never.
    uses: list[ast.expr] = []
    for reference in values.references(function):
        use: ast.AST | None = values.index.call_of(reference)
        if use and function.is_async:
            use = values.index.parents[use] if isinstance(values.index.parents[use], ast.Await) else None
        if isinstance(use, ast.expr):
            uses.append(use)
    return (
        not function.is_wrapped and bool(uses) and all(is_forgotten(values, use, depth + 1) for use in uses)
    )

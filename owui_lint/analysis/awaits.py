"""What becomes of a call's result, to tell a coroutine that is forgotten from one that is passed on."""

import ast

from . import flow
from .scopes import Function, Scope, last_name
from .values import Values

AWAITED = "awaited"  # or handed to something that may await it
DROPPED = "dropped"
USED = "used"  # as if it were the result
RETURNED = "returned"

_COROUTINE_METHODS = ("close", "send", "throw", "__await__")
_TAKES_VALUES = (
    *("builtins.len", "builtins.str", "builtins.list", "builtins.dict", "builtins.bool", "builtins.sorted"),
    *("builtins.enumerate", "builtins.int", "json.dumps", "json.loads"),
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
            return _fate_of_name(values, name, index.owner(name, scope) or scope, depth)
        case ast.keyword():
            call = index.parents[parent]
            return _fate_as_argument(values, node, call, depth) if isinstance(call, ast.Call) else AWAITED
        case ast.Call():
            return USED if parent.func is node else _fate_as_argument(values, node, parent, depth)
    return AWAITED


def _fate_of_name(values: Values, name: str, scope: Scope, depth: int) -> str:
    uses = values.index.uses(name, scope)
    if any(_is_awaited_outright(values, use) for use in uses):
        return AWAITED
    fates = {fate(values, use, depth + 2) for use in uses}
    # One use as a value is proof; a use that cannot be followed is only doubt.
    return next((found for found in (USED, AWAITED, RETURNED) if found in fates), DROPPED)


def _is_awaited_outright(values: Values, use: ast.Name) -> bool:
    parent = values.index.parents[use]
    if isinstance(parent, ast.Call) and parent.func is not use:
        callee = values.of(parent.func)
        if isinstance(callee, Function):
            return any(
                name in callee.reads or _uses_attribute(callee, name) for name in _AWAITABLE_TESTS
            ) or any(
                callee.argument(parent, parameter) is use
                and any(
                    isinstance(values.index.parents[n], ast.Await)
                    for n in callee.reads.get(parameter.name, ())
                )
                for parameter in callee.call_parameters
            )
        name = last_name(parent)
        return (
            values.path(parent.func).startswith(("asyncio.", "inspect."))
            or "await" in name
            or (name == "hasattr" and "__await__" in ast.unparse(parent))
        )
    return isinstance(parent, ast.Await)


def _uses_attribute(function: Function, name: str) -> bool:
    return any(last_name(call) == name for call in function.all(ast.Call))


def _fate_as_argument(values: Values, node: ast.expr, call: ast.Call, depth: int) -> str:
    callee = values.of(call.func)
    if isinstance(callee, str):
        takes_value = callee in _TAKES_VALUES or (callee.startswith("open_webui.") and "task" not in callee)
        return USED if takes_value else AWAITED
    if isinstance(callee, Function) and not callee.is_wrapped:
        for parameter in callee.call_parameters:
            if callee.argument(call, parameter) is node:
                return USED if _fate_of_name(values, parameter.name, callee, depth) == USED else AWAITED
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

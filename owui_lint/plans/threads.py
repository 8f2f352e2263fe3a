"""Takes code that has to be awaited back out of the thread that it is handed to."""

import ast

from ..extension.base import Extension
from ..python.calls import Manner
from ..python.evaluation.library import THREAD_RUNNERS
from ..python.following.uses import How, Use
from ..python.scopes import Lambda, Scope, last_name
from ..python.source import Span, words_in
from .layout import exact_span
from .steps import DropUnusedImport, OutOfThread, Replace, Step, Withheld


def is_called_directly(ext: Extension, call: ast.Call) -> bool:
    """Whether a call does not hand a function to `map` or the like."""
    return not any(site.manner is Manner.CALLBACK for site in ext.calls.targets(call))


def leaves(ext: Extension, use: Use, scope: Scope) -> bool:
    """Whether a value is used outside a function, or handed out of it."""
    return ext.index.scope_of(use.node) is not scope or use.how in (How.RETURNED, How.YIELDED, How.LOST)


def function_in(ext: Extension, call: ast.Call) -> ast.expr | None:
    """The expression that names what a call runs in a thread, inside any `partial`."""
    handed = _handed(ext, call)
    return handed.args[0] if isinstance(handed, ast.Call) and _is_partial(ext, handed) else handed


def _skipped(call: ast.Call) -> int:
    """The executor comes before the function."""
    return 1 if last_name(call) == "run_in_executor" else 0


def _handed(ext: Extension, call: ast.Call) -> ast.expr | None:
    """The function that a call runs in a thread, if that call gives something to await."""
    place = _skipped(call)
    is_awaitable = place or ext.values.path(call.func) in THREAD_RUNNERS
    return call.args[place] if is_awaitable and place < len(call.args) else None


def _is_partial(ext: Extension, node: ast.expr) -> bool:
    return (
        isinstance(node, ast.Call) and bool(node.args) and ext.values.path(node.func) == "functools.partial"
    )


def out_of_thread(ext: Extension, call: ast.Call) -> list[Step]:
    """`await asyncio.to_thread(function, x)` becomes `await function(x)`."""
    handed = _handed(ext, call)
    # A future runs whether or not it is awaited, and a coroutine does not.
    is_awaited = isinstance(ext.index.parents[call], ast.Await | ast.Call) or not _skipped(call)
    if handed is None or isinstance(handed, ast.Starred) or not is_awaited:
        raise Withheld(f"line {call.lineno} starts a thread that nothing awaits")
    is_partial = _is_partial(ext, handed)
    unused = [call.func, *([handed.func] if isinstance(handed, ast.Call) and is_partial else [])]
    return [OutOfThread(exact_span(ext, call), _skipped(call), is_partial), *_drop_imports(unused)]


def inline_lambda(ext: Extension, function: Lambda) -> list[Step]:
    """`await asyncio.to_thread(lambda: body)` becomes `body`, in which `await` can then stand."""
    node = function.node
    call = ext.index.parents[node]
    is_handed = isinstance(call, ast.Call) and _handed(ext, call) is node and not function.parameters
    pause = ext.index.parents[call] if is_handed else None
    if not isinstance(call, ast.Call) or not isinstance(pause, ast.Await):
        raise Withheld(f"the lambda on line {node.lineno} cannot await")
    whole, body = exact_span(ext, pause), exact_span(ext, node.body)
    before, after = Span(whole.start, body.start), Span(body.end, whole.end)
    if "#" in ext.source.segment(before) + ext.source.segment(after):
        raise Withheld("a comment inside the code would be lost")
    opening, closing = "()" if _needs_parentheses(ext, node.body, pause) else ("", "")
    return [Replace(before, opening), Replace(after, closing), *_drop_imports([call.func])]


def _needs_parentheses(ext: Extension, body: ast.expr, place: ast.Await) -> bool:
    if isinstance(body, ast.Call):
        return body.func.lineno != body.func.end_lineno
    return body.lineno != body.end_lineno or not isinstance(ext.index.parents[place], ast.stmt)


def _drop_imports(callees: list[ast.expr]) -> list[Step]:
    return [DropUnusedImport(name) for callee in callees for name in words_in(callee)[-1:]]

"""Code that does nothing but log."""

import ast

from .evaluation.library import LOGGERS
from .order.control import Block
from .program import Program
from .scopes import last_name

_ACTIVE_BUILTINS = ("builtins.open", "builtins.setattr", "builtins.delattr", "builtins.exec", "builtins.eval")
_LOG_METHODS = ("debug", "info", "warning", "error", "exception", "log")


def is_log_call(program: Program, call: ast.Call) -> bool:
    """`print`, or a line for a log, which may be the file's own."""
    path = program.values.path(call.func)
    return path.startswith(LOGGERS) or last_name(call).lstrip("_") in _LOG_METHODS


def is_idle_call(program: Program, call: ast.Call) -> bool:
    """A line for a log, or a built-in such as `str`."""
    path = program.values.path(call.func)
    return is_log_call(program, call) or (path.startswith("builtins.") and path not in _ACTIVE_BUILTINS)


def is_idle(program: Program, block: Block) -> bool:
    return all(_is_idle_statement(program, statement) for statement in block)


def _is_idle_statement(program: Program, statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Return(value=None | ast.Constant()) | ast.Expr(value=ast.Constant()):
            return True
        case ast.If():
            return is_idle(program, [*statement.body, *statement.orelse])
        case ast.Expr(value=ast.Call() as call):
            return is_idle_call(program, call)
    return False

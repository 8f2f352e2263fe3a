"""Code that does nothing but log."""

import ast

from .control import Block
from .program import Program
from .scopes import last_name

_ACTIVE_BUILTINS = ("builtins.open", "builtins.setattr", "builtins.delattr", "builtins.exec", "builtins.eval")
_LOG_METHODS = ("debug", "info", "warning", "error", "exception", "log")


def is_idle_call(program: Program, call: ast.Call) -> bool:
    """A built-in such as `print` or `str`, or a line for a log, which may be the file's own."""
    path = program.values.path(call.func)
    if path.startswith(("builtins.", "logging.", "loguru.")):
        return path not in _ACTIVE_BUILTINS
    return last_name(call).lstrip("_") in _LOG_METHODS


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

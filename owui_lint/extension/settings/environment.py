"""Reads of environment variables, which give text whatever the author has in mind."""

import ast
from typing import NamedTuple

from ...python.scopes import keyword, text_of
from ..base import Extension

TRUE_WORDS = ("true", "1", "yes", "on")
FALSE_WORDS = ("false", "0", "no", "off")

_GETTERS = ("os.getenv", "os.environ.get")


class Variable(NamedTuple):
    name: str  # empty if it is computed
    fallback: ast.expr | None


def variable_read(ext: Extension, node: ast.expr | None) -> Variable | None:
    """`os.getenv(...)`, `os.environ.get(...)` or `os.environ[...]`, be it through a variable."""
    if isinstance(node, ast.Name) and len(origins := ext.origins.of(node)) == 1:
        node = origins[0] if isinstance(origins[0], ast.expr) else None
    if isinstance(node, ast.Subscript) and ext.values.path(node.value) == "os.environ":
        return Variable(text_of(node.slice) or "", None)
    if isinstance(node, ast.Call) and node.args and ext.values.path(node.func) in _GETTERS:
        fallback = node.args[1] if len(node.args) > 1 else keyword(node, "default")
        return Variable(text_of(node.args[0]) or "", fallback)
    return None

"""Places that hold a value: a variable, and what is reached from one as in `self.cache["key"]`."""

import ast
from collections.abc import Hashable
from typing import NamedTuple


class Key(NamedTuple):
    value: Hashable


class VariableKey(NamedTuple):
    name: str
    is_variable: bool = True  # keeps `[i]` apart from `["i"]`


# An attribute's name, or a subscript.
Step = str | Key | VariableKey
# The variable's name, then the steps from it.
Place = tuple[Step, ...]

MAX_STEPS = 8


def literal_key(node: ast.expr) -> Key | None:
    if type(node) is ast.Constant:
        return Key(node.value)
    if type(node) is ast.UnaryOp and type(node.op) is ast.USub and type(node.operand) is ast.Constant:
        return Key(-node.operand.value) if type(node.operand.value) is int else None
    return None


def key_step(node: ast.expr) -> Step | None:
    return VariableKey(node.id) if type(node) is ast.Name else literal_key(node)


def item_access(node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    """The owner and the key of `owner[key]` or `owner.get(key)`."""
    if type(node) is ast.Subscript:
        return node.value, node.slice
    if type(node) is ast.Call and type(node.func) is ast.Attribute and node.func.attr == "get" and node.args:
        return node.func.value, node.args[0]
    return None


def place_of(node: ast.expr) -> tuple[ast.Name, Place] | None:
    """The place that an expression reads or writes, with the name at its start."""
    steps: list[Step] = []
    while type(node) is not ast.Name and len(steps) < MAX_STEPS:
        if type(node) is ast.Attribute:
            steps.append(node.attr)
            node = node.value
        elif (access := item_access(node)) and (step := key_step(access[1])):
            steps.append(step)
            node = access[0]
        else:
            return None
    return (node, (node.id, *reversed(steps))) if type(node) is ast.Name else None

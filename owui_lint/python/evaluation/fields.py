"""What the constructor of a dataclass puts into a field."""

import ast
from typing import TYPE_CHECKING

from ..scopes import Class, keyword, last_name, unpacks
from .value import ANYTHING, Union, join

if TYPE_CHECKING:
    from ..program import Program


def is_dataclass(program: "Program", cls: Class) -> bool:
    decorators = [getattr(node, "func", node) for node in cls.node.decorator_list]
    return [program.names.path(node) for node in decorators] == ["dataclasses.dataclass"]


def field_names(program: "Program", cls: Class) -> list[str]:
    """In the order of the constructor's parameters. Empty unless the class's own body shows them all."""
    if cls.node.bases or "__init__" in cls.bindings or not is_dataclass(program, cls):
        return []
    return [last_name(node.target) for node in cls.node.body if isinstance(node, ast.AnnAssign)]


def dataclass_field(program: "Program", cls: Class, name: str) -> Union:
    """What the file's calls of the class give it. `replace` and `cls(...)` may give it anything else."""
    place, given = field_names(program, cls).index(name), []
    for call in program.index.calls(cls.name):
        if program.names.definition(call.func) is cls and not unpacks(call):
            argument = call.args[place] if place < len(call.args) else keyword(call, name)
            given += [argument] if argument else []
    return join([ANYTHING, *map(program.values.of, given)])

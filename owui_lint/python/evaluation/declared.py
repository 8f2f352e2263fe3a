"""Values whose type an annotation promises, where something outside the file keeps that promise."""

import ast
from typing import TYPE_CHECKING

from ..names import Names
from ..records import record
from ..scopes import Class, is_none, keyword
from .value import ANYTHING, NONE, UNKNOWN, Union, Value, join, one

if TYPE_CHECKING:
    from ..program import Program

_KINDS: dict[object, type] = {
    **{f"builtins.{kind.__name__}": kind for kind in (str, int, float, bool, list, dict)},
    "typing.List": list,
    "typing.Dict": dict,
}


@record
class Declared(Value):
    """Code that asks what it is has reason to doubt the promise, and gets UNKNOWN from there on."""

    of: type

    @property
    def kind(self) -> type:
        return self.of


def declared_as(names: Names, annotation: ast.expr | None) -> Value:
    """For `str`, `list[str]`, `Optional[int]`, `int | None` and the like; otherwise UNKNOWN."""
    if isinstance(annotation, ast.BinOp) and is_none(annotation.right):
        return declared_as(names, annotation.left)
    if isinstance(annotation, ast.Subscript):
        is_optional = names.path(annotation.value) == "typing.Optional"
        return declared_as(names, annotation.slice if is_optional else annotation.value)
    kind = _KINDS.get(names.definition(annotation))
    return Declared(kind) if kind else UNKNOWN


def model_field(program: "Program", cls: Class, name: str) -> Union:
    """What pydantic lets into a field. It leaves the default alone, and a validator returns anything."""
    classes = program.classes
    if not classes.is_plain_model(cls) or any(
        m.is_wrapped or m.name == "model_post_init" for m in classes.methods(cls)
    ):
        return ANYTHING
    owner = next((owner for owner in classes.lineage(cls) if name in owner.bindings), None)
    statement = program.index.parents[owner.bindings[name][-1]] if owner else None
    if not isinstance(statement, ast.AnnAssign):
        return ANYTHING
    declared, default = declared_as(program.names, statement.annotation), statement.value
    if isinstance(default, ast.Call) and program.names.path(default.func) == "pydantic.Field":
        default = default.args[0] if default.args else keyword(default, "default")
    defaults = program.values.of(default) if default and declared is not UNKNOWN else ()
    is_odd = any(value.kind not in (None, declared.kind) and value != NONE for value in defaults)
    return join((one(declared), ANYTHING)) if is_odd else one(declared)

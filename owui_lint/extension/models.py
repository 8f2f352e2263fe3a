"""The fields of pydantic models, and the arguments of `Field(...)`."""

import ast
from typing import NamedTuple

from ..analysis.values import Values
from ..python.scopes import Class, keyword, last_name, unpacks
from ..python.source import start_of, words_in

BASE_MODEL = ("pydantic.BaseModel", "pydantic.main.BaseModel")


class ModelField(NamedTuple):
    name: str
    node: ast.AnnAssign
    owner: Class
    call: ast.Call | None  # its `Field(...)`

    @property
    def default(self) -> ast.expr | None:
        return field_default(self.call) if self.call else given(self.node.value)

    @property
    def is_required(self) -> bool:
        if self.call:
            return is_required(self.call)
        return self.default is None and "Field" not in words_in(self.node.annotation)


def is_model(values: Values, cls: Class) -> bool:
    """Whether a class is a pydantic model with no base that cannot be read."""
    bases = values.foreign_bases(cls)
    return bool(bases) and all(base in BASE_MODEL for base in bases)


def field_call(values: Values, node: ast.expr | None) -> ast.Call | None:
    if isinstance(node, ast.Call) and values.path(node.func) in ("pydantic.Field", "pydantic.fields.Field"):
        return node
    return None


def given(default: ast.expr | None) -> ast.expr | None:
    """To pydantic, `...` means that there is no default."""
    return None if isinstance(default, ast.Constant) and default.value is ... else default


def field_default(call: ast.Call) -> ast.expr | None:
    return given(call.args[0] if call.args else keyword(call, "default"))


def is_required(call: ast.Call) -> bool:
    return not (field_default(call) or keyword(call, "default_factory") or unpacks(call))


def annotated_names(values: Values, cls: Class) -> dict[str, ModelField]:
    """The annotated names of a class and its bases, in pydantic's order. `_private` ones are included."""
    found = {}
    for owner in reversed(values.lineage(cls)):
        for node in sorted(owner.all(ast.AnnAssign), key=start_of):
            outer = node.annotation.value if isinstance(node.annotation, ast.Subscript) else node.annotation
            if isinstance(node.target, ast.Name) and last_name(outer) != "ClassVar":
                found[node.target.id] = ModelField(
                    node.target.id, node, owner, field_call(values, node.value)
                )
    found.pop("model_config", None)
    return found


def fields(values: Values, cls: Class) -> list[ModelField]:
    return [field for name, field in annotated_names(values, cls).items() if not name.startswith("_")]


def configuration(values: Values, cls: Class) -> str:
    """The words in a model's settings: `model_config`, `class Config` and class keywords."""
    nodes: list[ast.AST] = [given for owner in values.lineage(cls) for given in owner.node.keywords]
    for name in ("model_config", "Config"):
        nodes += map(values.index.statement, values.class_member(cls, name))
    return " ".join(word for node in nodes for word in words_in(node))

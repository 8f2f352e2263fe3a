"""Valves whose default is not of their type. Pydantic does not check a default, nor convert it."""

import ast
from enum import Enum, auto
from typing import NamedTuple

from ..analysis import flow, literals
from .annotations import Type
from .base import Extension
from .environment import TRUE_WORDS, variable_read
from .models import ModelField
from .valves import ValveModel, field_type, reads_of

_CONVERTERS = ("builtins.int", "builtins.float", "builtins.str")
_TAKE_NO_TEXT = ("bool", "int", "float", "list", "dict")


class Misfit(Enum):
    TEXT = auto()  # text for a switch, a number or a collection
    VARIABLE = auto()  # the same, from an environment variable
    NOT_TEXT = auto()  # a number or a collection for text
    FRACTION = auto()  # for a whole number
    NO_CHOICE = auto()  # none of a Literal's values


class WrongDefault(NamedTuple):
    misfit: Misfit
    declared: str
    node: ast.expr


def wrong_default(ext: Extension, model: ValveModel, field: ModelField) -> WrongDefault | None:
    """A default that gives the code another kind of value than a saved setting would."""
    default = field.default
    if not default or field.option("validate_default") or model.settings.may_set("validate_default"):
        return None
    choices = field_type(ext, field).choices
    misfit = _misfit(ext, choices[0], default) if len(choices) == 1 else None
    if not misfit or _converts_itself(ext, model):
        return None
    declared = str(choices[0].head)
    reads = reads_of(ext, model, field.name)
    # The form refuses to save a fraction for a whole number, however the code reads it.
    if misfit is not Misfit.FRACTION:
        reads = [read for read in reads if not _copes(ext, read)]
    return WrongDefault(misfit, declared, default) if reads else None


def _misfit(ext: Extension, kind: Type, default: ast.expr) -> Misfit | None:
    if kind.head in _TAKE_NO_TEXT and variable_read(ext, default):
        return Misfit.VARIABLE
    try:
        value = literals.constant(ext.old_values, default)
        allowed = [literals.constant(ext.old_values, node) for node in kind.literals]
    except literals.NotConstant:
        return None
    # An empty default stands for "not set", whatever its type.
    if value is None or value in ("", [], {}) or isinstance(value, tuple):
        return None
    if kind.head == "literal":
        return None if value in allowed else Misfit.NO_CHOICE
    if isinstance(value, str):
        is_true_anyway = kind.head == "bool" and value.lower() in TRUE_WORDS
        return Misfit.TEXT if kind.head in _TAKE_NO_TEXT and not is_true_anyway else None
    if kind.head == "int" and isinstance(value, float) and not value.is_integer():
        return Misfit.FRACTION
    return Misfit.NOT_TEXT if kind.head == "str" else None


def _converts_itself(ext: Extension, model: ValveModel) -> bool:
    methods = ext.old_values.methods(model.cls)
    return any(
        method.node.decorator_list or method.name in ("__init__", "model_post_init") for method in methods
    )


def _copes(ext: Extension, read: ast.expr) -> bool:
    """Whether a read converts the value, shows it as text, or asks for its type."""
    user = ext.index.parents[read]
    if isinstance(user, ast.FormattedValue):
        return user.format_spec is None
    if isinstance(user, ast.Call) and ext.old_values.path(user.func) in _CONVERTERS:
        return True
    return flow.is_type_checked(ext.old_values, read)

"""Valves whose default is not of their type. Pydantic does not check a default, nor convert it."""

import ast
from enum import Enum, auto
from typing import NamedTuple

from ...python.faults.absent_members import is_asked_for
from ...python.following.uses import How, Use
from ...python.scopes import Class
from ..base import Extension
from ..constants import NotConstant, constant_of
from ..toolkit.annotations import Type
from ..toolkit.argument_uses import is_type_test
from .environment import TRUE_WORDS, variable_read
from .models import ModelField
from .valve_uses import reads_of
from .valves import ValveModel, field_type

_CONVERTERS = ("builtins.int", "builtins.float", "builtins.str")
_TAKE_NO_TEXT = ("bool", "int", "float", "list", "dict")


class Misfit(Enum):
    TEXT = auto()  # text for a switch, a number or a collection
    VARIABLE = auto()  # the same, from an environment variable
    NOT_TEXT = auto()  # a number or a collection for text
    FRACTION = auto()  # for a whole number
    NO_CHOICE = auto()  # none of a Literal's values
    PLAIN_TEXT = auto()  # for a subclass of str, whose own methods are then called


class WrongDefault(NamedTuple):
    misfit: Misfit
    declared: str
    node: ast.expr


def wrong_default(ext: Extension, model: ValveModel, field: ModelField) -> WrongDefault | None:
    """A default that gives the code another kind of value than a saved setting would."""
    default = field.default
    if not default or field.option("validate_default") or model.settings.may_set("validate_default"):
        return None
    if lacking := _lacks_own_methods(ext, model, field, default):
        return lacking
    choices = field_type(ext, field).choices
    misfit = _misfit(ext, choices[0], default) if len(choices) == 1 else None
    if not misfit or _converts_itself(ext, model):
        return None
    declared = str(choices[0].head)
    uses = [use for read in reads_of(ext, model, field.name) for use in ext.graph.uses(read)]
    # The form refuses to save a fraction for a whole number, however the code reads it.
    is_harmless = misfit is not Misfit.FRACTION and _copes(ext, uses, declared)
    return None if not uses or is_harmless else WrongDefault(misfit, declared, default)


def _lacks_own_methods(
    ext: Extension, model: ValveModel, field: ModelField, default: ast.expr
) -> WrongDefault | None:
    cls = ext.names.definition(field.node.annotation)
    if not isinstance(cls, Class) or ext.classes.foreign_bases(cls) != ["builtins.str"]:
        return None
    if ext.values.of(default).kind is not str or _converts_itself(ext, model):
        return None
    uses = [use for read in reads_of(ext, model, field.name) for use in ext.graph.uses(read)]
    reads = [use.site for use in uses if isinstance(use.site, ast.Attribute) and not use.is_nested]
    fails = any(not hasattr(str, read.attr) and not is_asked_for(ext.program, read) for read in reads)
    is_asked = any(is_type_test(ext, use) for use in uses)
    return WrongDefault(Misfit.PLAIN_TEXT, cls.name, default) if fails and not is_asked else None


def _misfit(ext: Extension, kind: Type, default: ast.expr) -> Misfit | None:
    if _is_of_type(default, kind):
        return None
    if kind.head in _TAKE_NO_TEXT and variable_read(ext, default):
        return Misfit.VARIABLE
    try:
        value = constant_of(ext, default)
        allowed = [constant_of(ext, node) for node in kind.literals]
    except NotConstant:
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


def _is_of_type(default: ast.expr, kind: Type) -> bool:
    """The usual case, which needs no analysis."""
    return isinstance(default, ast.Constant) and type(default.value).__name__ == kind.head


def _converts_itself(ext: Extension, model: ValveModel) -> bool:
    methods = ext.classes.methods(model.cls)
    return any(
        method.node.decorator_list or method.name in ("__init__", "model_post_init") for method in methods
    )


def _copes(ext: Extension, uses: list[Use], declared: str) -> bool:
    """Whether the code converts the value, shows it as text, or asks for its type."""
    return any(is_type_test(ext, use) for use in uses) or all(_takes_any(ext, use, declared) for use in uses)


def _takes_any(ext: Extension, use: Use, declared: str) -> bool:
    site = use.site
    if isinstance(site, ast.FormattedValue):
        return site.format_spec is None
    if use.how is How.TESTED:
        return declared != "bool"
    return isinstance(site, ast.Call) and ext.values.path(site.func) in _CONVERTERS

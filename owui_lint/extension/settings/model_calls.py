"""Calls of the file's own pydantic models that leave out a required field."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...python.evaluation.objects import OwnClass
from ...python.scopes import Class, Function, unpacks
from ..base import Extension
from . import models
from .valves import valve_models


class IncompleteModel(NamedTuple):
    call: ast.Call
    model: Class
    missing: list[str]


def incomplete_models(ext: Extension) -> Iterator[IncompleteModel]:
    """Valves are left out: the server builds those too, so there the field is at fault and not the call."""
    valves = [model.cls for model in valve_models(ext).values()]
    for cls in ext.index.classes:
        calls = [call for call in ext.index.calls(cls.name) if not unpacks(call)]
        if not calls or cls in valves:
            continue
        required = _required_fields(ext, cls)
        for call in calls:
            given = {keyword.arg for keyword in call.keywords}
            missing = [name for name in required if name not in given]
            if not missing or ext.values.of(call.func).only != OwnClass(cls):
                continue
            if not ext.guards.expects(call, "ValidationError", "ValueError"):
                yield IncompleteModel(call, cls, missing)


def _required_fields(ext: Extension, cls: Class) -> list[str]:
    """Those that must be passed under their own name. None are sure if anything may fill them in."""
    if not ext.classes.is_plain_model(cls) or not models.settings(ext, cls).is_empty:
        return []
    if any(map(_may_fill_fields, ext.classes.methods(cls))):
        return []
    fields = [field for field in models.fields(ext, cls) if field.is_required]
    return [field.name for field in fields if not (field.option("alias") or field.option("validation_alias"))]


def _may_fill_fields(method: Function) -> bool:
    is_validator = not {"model_validator", "root_validator"}.isdisjoint(method.decorator_names)
    return is_validator or method.name == "__init__"

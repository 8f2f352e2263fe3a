"""An extension's `Valves` and `UserValves`, as they are declared."""

import ast
from typing import NamedTuple

from ...python.evaluation.objects import Instance, OwnClass
from ...python.evaluation.value import join
from ...python.scopes import Class
from ...python.source import start_of
from ..base import Extension, cached
from ..toolkit.annotations import Type, read_type
from . import models
from .models import ModelField

NAMES = ("Valves", "UserValves")
PRIORITY = "priority"  # The server itself reads this valve of a filter.


class ValveModel(NamedTuple):
    role: str  # one of NAMES
    cls: Class
    fields: list[ModelField]
    is_model: bool  # a pydantic model whose every base can be read
    settings: models.Settings
    names: frozenset[str]


@cached
def valve_models(ext: Extension) -> dict[str, ValveModel]:
    found = {}
    for role in NAMES:
        cls = ext.classes.defined(ext.cls, role)
        if isinstance(cls, Class):
            fields = models.fields(ext, cls)
            names = frozenset(field.name for field in fields)
            is_model = models.is_model(ext, cls)
            found[role] = ValveModel(role, cls, fields, is_model, models.settings(ext, cls), names)
    return found


@cached
def valve_fields(ext: Extension) -> list[tuple[ValveModel, ModelField]]:
    """Every field of the two models, in source order. One that both inherit comes once."""
    found: dict[ast.AST, tuple[ValveModel, ModelField]] = {}
    for model in valve_models(ext).values():
        if model.is_model:
            for field in model.fields:
                found.setdefault(field.node, (model, field))
    return [found[node] for node in sorted(found, key=start_of)]


def field_type(ext: Extension, field: ModelField) -> Type:
    return read_type(ext, field.node.annotation, field.owner)


def misplaced(ext: Extension, name: str) -> Class | None:
    """A class of that name at module level, or inside `Valves`, that the entry class does not have."""
    if name not in ext.index.definitions or ext.has(name) or ext.is_opaque:
        return None
    bases = {base for model in valve_models(ext).values() for base in ext.classes.lineage(model.cls)}
    for cls in ext.index.definitions[name]:
        is_near = cls.parent is ext.index.module or (cls.parent and cls.parent.parent is ext.cls)
        if isinstance(cls, Class) and is_near and cls not in bases and models.fields(ext, cls):
            return cls
    return None


def misnamed(ext: Extension) -> Class | None:
    """The model that `self.valves` holds, in an entry class that has no `Valves`."""
    if not ext.index.stores("valves") or ext.has("Valves") or ext.is_opaque or misplaced(ext, "Valves"):
        return None
    held = join(map(ext.values.bound, ext.bindings("valves"))).without_none.only
    if not isinstance(held, Instance) or held.cls is ext.classes.defined(ext.cls, "UserValves"):
        return None
    is_settings = (
        held.cls.name not in NAMES and models.is_model(ext, held.cls) and models.fields(ext, held.cls)
    )
    return held.cls if is_settings else None


def constructions(ext: Extension, model: ValveModel) -> list[ast.Call]:
    """The calls of the model's class, in source order."""
    calls = ext.index.calls(*{model.role, model.cls.name})
    return sorted((call for call in calls if OwnClass(model.cls) in ext.values.of(call.func)), key=start_of)


def built_for_other_uses(ext: Extension, model: ValveModel) -> list[ast.Call]:
    """The calls of the model's class but for `self.valves = self.Valves()`."""
    return [call for call in constructions(ext, model) if not _is_kept_as_valves(ext.index.parents[call])]


def _is_kept_as_valves(statement: ast.AST) -> bool:
    targets = getattr(statement, "targets", [getattr(statement, "target", None)])
    return all(isinstance(target, ast.Attribute) and target.attr == "valves" for target in targets)


def built_instead(ext: Extension, model: ValveModel) -> list[ast.Call]:
    """Where the code builds valves of its own, and never reads `self.valves`."""
    return [] if ext.index.attributes.get("valves") else constructions(ext, model)

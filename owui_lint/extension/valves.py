"""An extension's `Valves` and `UserValves`, and the expressions that hold one."""

import ast
from typing import NamedTuple

from ..analysis.values import Instance
from ..python.scopes import Class, Function, text_of
from ..python.source import start_of
from ..server import hooks
from . import models
from .annotations import Type, read_type
from .base import Extension, cached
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
    values, found = ext.old_values, {}
    for role in NAMES:
        if isinstance(cls := values.member(ext.cls, role), Class):
            fields = models.fields(ext, cls)
            names = frozenset(field.name for field in fields)
            found[role] = ValveModel(
                role, cls, fields, models.is_model(ext, cls), models.settings(ext, cls), names
            )
    return found


@cached
def valve_fields(ext: Extension) -> list[tuple[ValveModel, ModelField]]:
    """Every field of the two models. One that both inherit comes once."""
    found = {
        f.node: (model, f)
        for model in reversed(valve_models(ext).values())
        if model.is_model
        for f in model.fields
    }
    return sorted(found.values(), key=lambda pair: start_of(pair[1].node))


def misplaced(ext: Extension, name: str) -> Class | None:
    """A class of that name at module level, or inside `Valves`, that the entry class does not have."""
    if ext.has(name) or ext.is_opaque:
        return None
    bases = {base for model in valve_models(ext).values() for base in ext.old_values.lineage(model.cls)}
    for cls in ext.index.definitions.get(name, ()):
        is_near = cls.parent is ext.index.module or (cls.parent and cls.parent.parent is ext.cls)
        if isinstance(cls, Class) and is_near and cls not in bases and models.fields(ext, cls):
            return cls
    return None


def field_type(ext: Extension, field: ModelField) -> Type:
    return read_type(ext, field.node.annotation, field.owner)


def constructions(ext: Extension, model: ValveModel) -> list[ast.Call]:
    """The calls of the model's class, in source order."""
    calls = ext.index.calls(*{model.role, model.cls.name})
    return sorted((call for call in calls if ext.old_values.of(call.func) is model.cls), key=start_of)


def built_elsewhere(ext: Extension, model: ValveModel) -> list[ast.Call]:
    """Where the code builds valves of its own, and never reads `self.valves`."""
    return [] if ext.index.attributes.get("valves") else constructions(ext, model)


def reads_of(ext: Extension, model: ValveModel, name: str) -> list[ast.Attribute]:
    """The places that surely read one valve."""
    nodes = [node for node in ext.index.attributes.get(name, ()) if isinstance(node.ctx, ast.Load)]
    return [node for node in nodes if ext.old_values.of(node.value) == Instance(model.cls)]


def may_be_read(ext: Extension, model: ValveModel, name: str) -> bool:
    """Whether anything may read a valve: by its name, or from an object that is handed on whole."""
    if name == PRIORITY and ext.kind == "Filter":
        return True
    if any(isinstance(node.ctx, ast.Load) for node in ext.index.attributes.get(name, ())):
        return True
    for node, held in valve_objects(ext):
        user = ext.index.parents[node]
        is_other_field = isinstance(user, ast.Attribute) and user.attr in model.names
        if held is model and not is_other_field and not isinstance(user, ast.Assign | ast.AnnAssign):
            return True
    return False


@cached
def valve_objects(ext: Extension) -> list[tuple[ast.expr, ValveModel]]:
    """The expressions that surely evaluate to a `Valves` or `UserValves` object, in source order."""
    index, values = ext.index, ext.old_values
    by_instance = {Instance(model.cls): model for model in valve_models(ext).values()}
    if not by_instance:
        return []
    # Start where one can come from, and follow it through assignments and arguments.
    pending: list[ast.AST] = [
        *index.attributes.get("valves", ()),
        *index.calls(*(i.cls.name for i in by_instance)),
    ]
    pending += user_valve_lookups(ext)
    seen = set(pending)
    found = []
    for node in pending:
        value = values.of(node) if isinstance(node, ast.expr) else None
        if not isinstance(node, ast.expr) or not isinstance(value, Instance) or value not in by_instance:
            continue
        if isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            found.append((node, by_instance[value]))
            for onward in _onward(ext, node, seen):
                if onward not in seen:
                    seen.add(onward)
                    pending.append(onward)
    return sorted(found, key=lambda pair: start_of(pair[0]))


def _onward(ext: Extension, node: ast.expr, seen: set[ast.AST]) -> list[ast.AST]:
    index = ext.index
    parent = index.parents[node]
    if isinstance(parent, ast.BoolOp | ast.IfExp):
        return [parent]
    found: list[ast.AST] = []
    for target in getattr(parent, "targets", None) or [getattr(parent, "target", None)]:
        if isinstance(target, ast.Name):
            found += index.uses(target.id, index.scope_of(target))
        elif isinstance(target, ast.Attribute) and target.attr != "valves":
            found += index.attributes[target.attr]
    call = index.parents[parent] if isinstance(parent, ast.keyword) else parent
    if isinstance(call, ast.Call) and isinstance(callee := ext.old_values.of(call.func), Function):
        for parameter in callee.call_parameters:
            if callee.argument(call, parameter) is node and parameter.node not in seen:
                seen.add(parameter.node)
                found += index.uses(parameter.name, callee)
    return found


@cached
def user_valve_lookups(ext: Extension) -> list[ast.expr]:
    """`__user__["valves"]` and `__user__.get("valves")`."""
    if not ext.mentions_text("valves"):
        return []
    index = ext.index
    lookups: list[tuple[ast.expr, ast.expr]] = [
        (node, node.value) for node in index.all(ast.Subscript) if text_of(node.slice) == "valves"
    ]
    for node in index.attributes.get("get", ()):
        if (call := index.call_of(node)) and call.args and text_of(call.args[0]) == "valves":
            lookups.append((call, node.value))
    return [node for node, owner in lookups if ext.old_values.of(owner) == hooks.USER]

"""An extension's `Valves` and `UserValves`, and the expressions that hold one."""

import ast
from typing import NamedTuple

from ..analysis import literals
from ..analysis.values import Instance
from ..python.scopes import Class, Function, keyword, text_of
from ..python.source import start_of
from ..server import hooks
from . import models
from .base import Extension, cached
from .models import ModelField

NAMES = ("Valves", "UserValves")


class ValveModel(NamedTuple):
    role: str  # one of NAMES
    cls: Class
    fields: list[ModelField]
    is_model: bool  # a pydantic model whose every base can be read
    configuration: str
    names: frozenset[str]


@cached
def valve_models(ext: Extension) -> dict[str, ValveModel]:
    values, found = ext.old_values, {}
    for role in NAMES:
        if isinstance(cls := values.member(ext.cls, role), Class):
            fields = models.fields(values, cls)
            names = frozenset(field.name for field in fields)
            found[role] = ValveModel(
                role, cls, fields, models.is_model(values, cls), models.configuration(values, cls), names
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


def input_settings(ext: Extension, field: ModelField) -> dict[str, ast.expr] | None:
    """The `input` dict in a field's `json_schema_extra`; empty if it has none; None if it cannot be read."""
    extra = field.call and keyword(field.call, "json_schema_extra")
    if field.call and (direct := keyword(field.call, "input")):
        return literals.entries(ext.old_values, direct)
    if not extra:
        return {}
    entries = literals.entries(ext.old_values, extra)
    if entries is None:
        return None
    return literals.entries(ext.old_values, entries["input"]) if "input" in entries else {}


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

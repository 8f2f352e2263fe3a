"""Where the code has a `Valves` or `UserValves` object in hand, and what it does with it."""

import ast
from typing import NamedTuple, cast

from ...python.evaluation.containers import Display
from ...python.evaluation.objects import Instance
from ...python.evaluation.value import UNKNOWN, Value
from ...python.following.uses import How, Use, in_source_order
from ...python.order.places import item_access
from ...python.source import start_of
from ...server import hooks
from ..base import Extension, cached
from ..reach import may_run
from .valves import PRIORITY, ValveModel, built_for_other_uses, valve_models

DICT_METHODS = ("get", "items", "keys", "values", "pop", "setdefault", "update")

_MAKERS = ("model_copy", "model_validate", "model_validate_json", "parse_obj")


class ValveUse(NamedTuple):
    use: Use
    models: list[ValveModel]  # the object is of one of these, `Valves` first

    @property
    def role(self) -> str:
        return self.models[0].role


def models_held(ext: Extension, node: ast.expr) -> list[ValveModel]:
    """The valve models that an expression is surely an object of, unless it is a placeholder."""
    values = {value for value in ext.values.of(node).without_none if not _is_empty_dict(value)}
    held = [model for model in valve_models(ext).values() if Instance(model.cls) in values]
    return held if values <= {Instance(model.cls) for model in held} else []


def _is_empty_dict(value: Value) -> bool:
    """As in `__user__.get("valves", {})`."""
    return isinstance(value, Display) and isinstance(value.node, ast.Dict) and not value.node.keys


def attribute_asked_for(ext: Extension, use: Use) -> str | None:
    """The name in `valves.name` or `getattr(valves, "name")`."""
    site = use.site
    if isinstance(site, ast.Attribute):
        return site.attr
    if not isinstance(site, ast.Call) or len(site.args) < 2 or site.args[0] is not use.node:
        return None
    return ext.values.of(site.args[1]).text if ext.values.path(site.func) == "builtins.getattr" else None


def all_lack(ext: Extension, found: ValveUse, name: str) -> bool:
    """Whether the object surely has no attribute of that name."""
    return all(Instance(model.cls).has(name, ext.program) is False for model in found.models)


@cached
def user_valve_lookups(ext: Extension) -> list[ast.expr]:
    """`__user__["valves"]` and `__user__.get("valves")`, however the dict has got there."""
    if not any(f"{quote}valves{quote}" in ext.source.text for quote in "\"'"):
        return []  # Nothing spells the key.
    found: set[ast.expr] = set()
    for parameter in _user_parameters(ext):
        for use in ext.graph.uses(parameter):
            lookup = ext.index.call_of(use.site) or use.site
            access = item_access(lookup) if isinstance(lookup, ast.expr) and not use.is_nested else None
            if access and access[0] is use.node and ext.containers.key(access[1]) == "valves":
                found.add(cast(ast.expr, lookup))
    return sorted(found, key=start_of)


def _user_parameters(ext: Extension) -> list[ast.arg]:
    bindings = [node for function in ext.index.functions for node in function.bindings.get(hooks.USER, ())]
    return [node for node in bindings if isinstance(node, ast.arg)]


def own_user_valves(ext: Extension) -> list[ast.expr | None]:
    """What the file itself puts into `__user__["valves"]`, anywhere."""
    changes = [ext.containers.changes(parameter) for parameter in _user_parameters(ext)]
    return [entry.value for change in changes for entry in change.entries if entry.key == "valves"]


def _is_target(lookup: ast.expr) -> bool:
    return isinstance(lookup, ast.Subscript) and not isinstance(lookup.ctx, ast.Load)


@cached
def _sources(ext: Extension) -> list[ast.expr]:
    """The expressions at which valves may enter the code."""
    index = ext.index
    found: list[ast.expr] = [
        node for node in index.attributes.get("valves", ()) if isinstance(node.ctx, ast.Load)
    ]
    fetches = [call for call in index.calls("getattr") if call.args[1:]]
    found += [call for call in fetches if ext.containers.key(call.args[1]) == "valves"]
    found += [call for model in valve_models(ext).values() for call in built_for_other_uses(ext, model)]
    lookups = user_valve_lookups(ext) if "UserValves" in valve_models(ext) else []
    if lookups and all(node and models_held(ext, node) for node in own_user_valves(ext)):
        found += [node for node in lookups if not _is_target(node)]
    return [*found, *index.calls(*_MAKERS)]


@cached
def unusual_uses(ext: Extension) -> list[ValveUse]:
    """All that is done with valves, in source order, but for reads of a field that both models have."""
    declared = [model.names for model in valve_models(ext).values()]
    if not declared:
        return []
    uses: set[Use] = set()
    for source in _sources(ext):
        if not _is_plain_read(ext, source):
            uses.update(use for use in ext.graph.uses(source) if not use.is_nested)
    common = frozenset.intersection(*declared)
    found = []
    for use in sorted(uses, key=in_source_order):
        is_common_field = use.how is How.ATTRIBUTE and getattr(use.site, "attr", "") in common
        if not is_common_field and isinstance(use.node, ast.expr) and (held := models_held(ext, use.node)):
            found.append(ValveUse(use, held))
    return found


def _is_plain_read(ext: Extension, source: ast.expr) -> bool:
    """`self.valves.name` is by far the commonest use, and needs no analysis."""
    reader, model = ext.index.parents[source], valve_models(ext).get("Valves")
    if not model or not isinstance(source, ast.Attribute) or not isinstance(reader, ast.Attribute):
        return False
    return reader.attr in model.names and getattr(source.value, "id", "") == "self"


def is_unexpected(ext: Extension, found: ValveUse, *errors: str) -> bool:
    """Whether a use that raises can be reached, with no handler that is meant for those errors."""
    node = found.use.node
    if ext.guards.expects(node, *errors):
        return False
    return may_run(ext, node) or (_is_called_blindly(ext, node) and ext.guards.can_run(node))


def _is_called_blindly(ext: Extension, node: ast.AST) -> bool:
    """Whether running code calls a method of this one's name on an object that cannot be followed."""
    namesakes = ext.index.attributes.get(ext.index.scope_of(node).name, ())
    return any(UNKNOWN in ext.values.of(other.value) and may_run(ext, other) for other in namesakes)


def reads_of(ext: Extension, model: ValveModel, name: str) -> list[ast.Attribute]:
    """The places that may read one valve from an object of the model."""
    nodes = [node for node in ext.index.attributes.get(name, ()) if isinstance(node.ctx, ast.Load)]
    return [node for node in nodes if Instance(model.cls) in ext.values.of(node.value)]


def may_be_read(ext: Extension, model: ValveModel, name: str) -> bool:
    """Whether anything may read a valve: by its name, or from an object that is handed on whole."""
    if name == PRIORITY and ext.kind == "Filter":
        return True
    if any(isinstance(node.ctx, ast.Load) for node in ext.index.attributes.get(name, ())):
        return True
    for use, held in unusual_uses(ext):
        is_other_field = use.how is How.ATTRIBUTE and getattr(use.site, "attr", "") in model.names
        if model in held and not is_other_field and use.how is not How.TESTED:
            return True
    return False

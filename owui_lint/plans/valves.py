"""Fixes to valves."""

import ast
import keyword as keywords

from ..extension.base import Extension
from ..extension.loading.header import required_version
from ..extension.settings import models, secrets
from ..extension.settings.models import ModelField
from ..extension.settings.valve_uses import ValveUse, models_held
from ..extension.settings.valves import ValveModel, built_instead
from ..extension.toolkit.annotations import unresolvable
from ..python.evaluation.objects import Instance
from ..python.scopes import Function, Routine, keyword, text_of, unpacks
from ..server import versions
from .header import raise_required_version
from .layout import after, ensure_import, exact_span, first_line
from .steps import AddKeyword, Fix, Step, ToAttribute, ToGetattr, Withheld, WrapInField, insert, plan

PASSWORD = ("json_schema_extra", '{"input": {"type": "password"}}')

_CHECKS = {"__init__", "model_post_init", "model_validator", "root_validator"}


@plan
def assign_valves(ext: Extension, model: ValveModel) -> Fix:
    _check_buildable(ext, model)
    if ext.has("__slots__") or ext.has("__setattr__"):
        raise Withheld("the class decides for itself which attributes it takes")
    if _reads_own_dict(ext):
        raise Withheld("the code reads the instance's dict, which would gain an entry")
    if ext.members.stores(ext.cls, "Valves"):
        raise Withheld("self.Valves is replaced, and the server would then fail to call it")
    if built := built_instead(ext, model):
        raise Withheld(f"the code would go on reading the Valves that it builds on line {built[0].lineno}")
    init = ext.method("__init__")
    if init and init.parent is ext.cls:
        title, step = "Assign self.valves", _first_in(ext, init)
    else:
        title, step = "Assign self.valves in a new __init__", _new_init(ext, init)
    if _asks_for_valves(ext):
        return Fix.unsafe(title, [step], "code that tests for self.valves now takes its other branch")
    return Fix.proven(title, [step], because="Valves() needs no values, and every use of self.valves raised")


def _check_buildable(ext: Extension, model: ValveModel) -> None:
    if not model.is_model:
        raise Withheld("Valves is not a pydantic model that can be read in full")
    for field in model.fields:
        if field.is_required or (field.default is None and not field.option("default_factory")):
            raise Withheld(f"Valves() cannot be built, as '{field.name}' has no default")
        if unresolvable(ext, field.node.annotation, field.owner) or field.option("validate_default"):
            raise Withheld(f"Valves() may fail on '{field.name}'")
        factory = field.option("default_factory")
        if factory and not _is_plain_factory(ext, factory):
            raise Withheld(f"Valves() would run the default factory of '{field.name}'")
    for call in models.pydantic_calls(ext, "PrivateAttr"):
        factory = keyword(call, "default_factory")
        is_own = ext.index.scope_of(call) in ext.classes.lineage(model.cls)
        if is_own and factory and not _is_plain_factory(ext, factory):
            raise Withheld("Valves() would run the default factory of a private attribute")
    methods = ext.classes.methods(model.cls)
    has_checks = any(not _CHECKS.isdisjoint((method.name, *method.decorator_names)) for method in methods)
    if has_checks or model.settings.may_set("validate_default"):
        raise Withheld("Valves() runs checks of its own, which may fail with no values")


def _is_plain_factory(ext: Extension, node: ast.expr) -> bool:
    if isinstance(node, ast.Lambda):
        return not any(isinstance(part, ast.Call | ast.Name) for part in ast.walk(node.body))
    return ext.values.path(node) in ("builtins.list", "builtins.dict", "builtins.set", "builtins.str")


def _reads_own_dict(ext: Extension) -> bool:
    owners = [node.value for node in ext.index.attributes.get("__dict__", ())]
    owners += [call.args[0] for call in ext.index.calls("vars") if call.args]
    return any(map(ext.is_self, owners))


def _asks_for_valves(ext: Extension) -> bool:
    """Whether the code copes with having no `valves`, and so may work today."""
    for call in ext.index.calls("hasattr", "getattr"):
        if len(call.args) < 2 or not ext.is_self(call.args[0]):
            continue
        if ext.values.of(call.args[1]).text not in ("valves", None):
            continue
        if call.args[2:] and ext.values.of(call.args[2]).kind is dict:
            raise Withheld("the code takes self.valves for a dict")
        return True
    return any(ext.guards.expects(use, "AttributeError") for use in ext.index.attributes.get("valves", ()))


def _first_in(ext: Extension, init: Function) -> Step:
    if not init.parameters or init.is_async:
        raise Withheld("__init__ cannot be called as it stands")
    owner, source, first = init.parameters[0].name, ext.source, init.node.body[0]
    assignment = f"{owner}.valves = {owner}.Valves()"
    if not source.starts_line(first):
        return insert(source.span(first).start, f"{assignment}; ")
    line = source.indent(first.lineno) + assignment
    if init.docstring:
        return after(ext, first, line)
    number = first_line(first)
    while source.lines[number - 2].lstrip().startswith("#"):
        number -= 1  # A comment stays with the code below it.
    return insert(source.line_start(number), f"{line}\n")


def _new_init(ext: Extension, inherited: Function | None) -> Step:
    """Below the nested classes and attributes, above the first method."""
    if "__init__" in ext.cls.bindings or (ext.has("__init__") and not (inherited and inherited.is_bound)):
        raise Withheld("__init__ is attached from outside the class")
    if inherited and inherited.call_parameters:
        raise Withheld("a new __init__ would hide the parameters of the inherited one")
    source, body = ext.source, ext.cls.node.body
    if not source.starts_line(body[0]):
        raise Withheld("the class is written on one line")
    indent = source.indent(body[0].lineno)
    inner = indent + indent.removeprefix(source.indent(ext.cls.node.lineno))
    method = f"{indent}def __init__(self):\n{inner}self.valves = self.Valves()"
    if inherited:
        method += f"\n{inner}super().__init__()"
    last_above = None
    for statement in body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            break
        last_above = statement
    if last_above:
        return after(ext, last_above, f"\n{method}")
    return insert(source.line_start(first_line(body[0])), f"{method}\n\n")


@plan
def mask_secrets(ext: Extension, fields: list[ModelField]) -> Fix:
    maskable = {field: steps for field in fields if (steps := _masking(ext, field))}
    if not maskable:
        raise Withheld(
            "it is optional, has json_schema_extra, or its default is computed or read further down"
        )
    title = "Use the password input"
    # Those that are sure go first. The finding then returns for the rest.
    sure = [field for field in maskable if not secrets.may_have_several_lines(field)]
    steps = [step for field in sure or maskable for step in maskable[field]]
    required = required_version(ext)
    if required and required < versions.VALVE_INPUTS:
        needed = versions.show(versions.VALVE_INPUTS)
        steps += raise_required_version(ext, versions.VALVE_INPUTS)
        return Fix.unsafe(
            title, steps, f"the form can show it only from {needed}, which the header must require"
        )
    if not sure:
        return Fix.unsafe(title, steps, "the password input cannot hold a key of several lines")
    return Fix.proven(title, steps, because="only the form reads the input, and each default keeps its value")


def _masking(ext: Extension, field: ModelField) -> list[Step]:
    if field.call:
        if field.option("json_schema_extra") or unpacks(field.call):
            return []
        return [AddKeyword(ext.source.span(field.call), *PASSWORD)]
    value = field.node.value
    if not value or not _is_text(ext, value) or not _is_only_a_default(ext, field):
        return []
    if ext.names.star_imports - {"typing"} and "Field" not in ext.index.module.bindings:
        return []
    return [WrapInField(ext.source.span(value), *PASSWORD), *ensure_import(ext, "pydantic.Field", field.node)]


def _is_text(ext: Extension, node: ast.expr) -> bool:
    return ext.values.of(node).without_none.kind is str


def _is_only_a_default(ext: Extension, field: ModelField) -> bool:
    """Any other reader of the name would get the `Field`, and no longer the text."""
    owner = field.owner
    is_read_in_class = any(name in owner.reads for name in (field.name, "locals", "vars"))
    is_changed = len(owner.bindings[field.name]) > 1
    # Pydantic takes the name off a model, but a plain base class keeps it.
    return not is_read_in_class and not is_changed and models.is_model(ext, owner)


@plan
def use_attribute(ext: Extension, access: ast.AST, found: ValveUse) -> Fix:
    key = _key(ext, access)
    if not key or keywords.iskeyword(key) or not all(key in model.names for model in found.models):
        raise Withheld("the key is not the name of a declared valve")
    assert isinstance(access, ast.expr)
    if access.lineno != access.end_lineno and "#" in ext.source.segment(access):
        raise Withheld("a comment stands inside the expression")
    if any(_tests_membership(ext, guard.test) for guard in ext.guards.at(access)):
        raise Withheld("the `in` test before it would still never be true")
    title, span = f"Read '.{key}'", exact_span(ext, access)
    steps: list[Step] = [ToAttribute(span, key)]
    # After `__user__.get("valves", {})`, the default must still apply to the empty dict.
    if isinstance(access, ast.Call) and not _is_always_object(ext, found):
        steps = [ToGetattr(span)]
    if not isinstance(getattr(access, "ctx", ast.Load()), ast.Load):
        return Fix.unsafe(title, steps, "it changes the settings object, which other calls may share")
    if _is_caught(ext, access):
        return Fix.unsafe(title, steps, "the handler that has been catching its error no longer runs")
    return Fix.proven(title, steps, because="the key is a declared field, and every such lookup raised")


def _key(ext: Extension, access: ast.AST) -> str | None:
    match access:
        case ast.Subscript(ctx=ast.Load() | ast.Store()):
            return text_of(access.slice)
        case ast.Call(func=ast.Attribute(attr="get"), args=[key, *default], keywords=[]):
            if any(isinstance(part, ast.Call | ast.Await) for node in default for part in ast.walk(node)):
                raise Withheld("its default runs code, which would be dropped")
            return text_of(key)
    raise Withheld("it needs dict(...) or model_dump()")


def _tests_membership(ext: Extension, test: ast.expr) -> bool:
    is_in = isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.In | ast.NotIn)
    return is_in and isinstance(test, ast.Compare) and bool(models_held(ext, test.comparators[0]))


def _is_always_object(ext: Extension, found: ValveUse) -> bool:
    node = found.use.node
    return isinstance(node, ast.Attribute | ast.Subscript) and ext.values.of(node).are_all(Instance)


def _is_caught(ext: Extension, access: ast.expr) -> bool:
    """Whether a call may have gone on to a result of its own after the error, here or in a caller."""
    pending: list[ast.AST] = [access]
    seen = set()
    for node in pending:
        if ext.guards.catcher(node, "Exception"):
            return True
        scope = ext.index.scope_of(node)
        if isinstance(scope, Routine) and scope not in seen:
            seen.add(scope)
            pending += [site.call for site in ext.reach.sites_of(scope)]
    return False

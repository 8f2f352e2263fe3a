"""Fixes to valves."""

import ast
import keyword as keywords

from ..extension.annotations import unresolvable
from ..extension.base import Extension
from ..extension.models import ModelField
from ..extension.valves import ValveModel
from ..python.scopes import Function, keyword, text_of, unpacks
from .layout import after, ensure_import, exact_span, first_line
from .steps import AddKeyword, Fix, OldFix, Step, ToAttribute, ToGetattr, Withheld, WrapInField, insert, plan

PASSWORD = ("json_schema_extra", '{"input": {"type": "password"}}')


def _check_buildable(ext: Extension, model: ValveModel) -> None:
    if not model.is_model:
        raise Withheld("Valves is not a pydantic model that can be read in full")
    for field in model.fields:
        factory = field.call and keyword(field.call, "default_factory")
        if field.is_required:
            raise Withheld(f"Valves() cannot be built, as '{field.name}' has no default")
        if unresolvable(ext, field.node.annotation, field.owner) or (
            field.call and keyword(field.call, "validate_default")
        ):
            raise Withheld(f"Valves() may fail on '{field.name}'")
        if (
            factory
            and not ext.old_values.path(factory).startswith("builtins.")
            and not _is_plain_lambda(factory)
        ):
            raise Withheld(f"Valves() would run the default factory of '{field.name}'")
    methods = ext.old_values.methods(model.cls)
    names = {name for method in methods for name in (method.name, *method.decorator_names)}
    if "validate_default" in model.configuration or names & {
        "__init__",
        "model_post_init",
        "model_validator",
        "root_validator",
    }:
        raise Withheld("Valves() runs checks of its own, which may fail with no values")


def _is_plain_lambda(node: ast.expr) -> bool:
    return isinstance(node, ast.Lambda) and isinstance(node.body, ast.List | ast.Dict | ast.Constant)


@plan
def assign_valves(ext: Extension, model: ValveModel) -> Fix:
    _check_buildable(ext, model)
    if ext.old_values.class_member(ext.cls, "__slots__"):
        raise Withheld("the class has __slots__")
    init = ext.method("__init__")
    if init and init.parent is ext.cls:
        return OldFix("Assign self.valves", [_first_in(ext, init)])
    if "__init__" in ext.cls.bindings or (init and init.parent is ext.index.module):
        raise Withheld("__init__ is attached from outside the class")
    source, body = ext.source, ext.cls.node.body
    if not source.starts_line(body[0]):
        raise Withheld("the class is written on one line")
    indent = source.indent(body[0].lineno)
    inner = indent + indent.removeprefix(source.indent(ext.cls.node.lineno))
    lines = ["", f"{indent}def __init__(self):", f"{inner}self.valves = self.Valves()"]
    lines += [f"{inner}super().__init__()"] if init else []
    # Below the nested classes and attributes, above the first method.
    methods = [
        place for place, node in enumerate(body) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    ]
    if methods and methods[0] == 0:
        step = insert(source.line_start(first_line(body[0])), "\n".join([*lines[1:], "", ""]))
    else:
        step = after(ext, body[methods[0] - 1 if methods else -1], "\n".join(lines))
    return OldFix("Assign self.valves in a new __init__", [step])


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


@plan
def mask_secrets(ext: Extension, fields: list[ModelField]) -> Fix:
    steps: list[Step] = []
    for field in fields:
        value = field.node.value
        if field.call and not (keyword(field.call, "json_schema_extra") or unpacks(field.call)):
            steps.append(AddKeyword(ext.source.span(field.call), *PASSWORD))
        elif value and not field.call and (text_of(value) is not None or _reads_environment(ext, value)):
            steps += [
                WrapInField(ext.source.span(value), *PASSWORD),
                *ensure_import(ext, "pydantic.Field", field.node),
            ]
    if not steps:
        raise Withheld("only a plain str field with no json_schema_extra can be masked mechanically")
    return OldFix("Use the password input", steps)


def _reads_environment(ext: Extension, node: ast.expr) -> bool:
    return ext.old_values.path(node).startswith(("os.getenv", "os.environ"))


@plan
def use_attribute(ext: Extension, access: ast.AST, model: ValveModel) -> Fix:
    if isinstance(access, ast.Subscript):
        key, owner = text_of(access.slice), access.value
    elif (
        isinstance(access, ast.Call) and isinstance(access.func, ast.Attribute) and access.func.attr == "get"
    ):
        key, owner = text_of(access.args[0]) if access.args else None, access.func.value
    else:
        raise Withheld("it needs dict(...) or model_dump()")
    if not key or key not in model.names or keywords.iskeyword(key):
        raise Withheld("the key is not the name of a declared valve")
    if access.lineno != access.end_lineno and "#" in ext.source.segment(access):
        raise Withheld("a comment stands inside the expression")
    # `__user__.get("valves", {})` can also be the fallback, where the default must still apply.
    is_sure = isinstance(access, ast.Subscript) or isinstance(owner, ast.Attribute | ast.Subscript)
    span = exact_span(ext, access)
    return OldFix(f"Read '.{key}'", [ToAttribute(span, key) if is_sure else ToGetattr(span)])

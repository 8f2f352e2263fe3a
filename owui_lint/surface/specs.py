"""The whole surface of a `Tools` class: its specs, and what cannot be known."""

import ast
from collections.abc import Iterator
from typing import TypedDict

from ..extension.base import Extension
from ..extension.toolkit import attributes
from ..extension.toolkit.annotations import read_type, unresolvable
from ..extension.toolkit.decorators import decoration
from ..extension.toolkit.tools import Tool, offered
from ..python.scopes import Function, Parameter
from ..server import docstrings, schemas, tools
from ..server.schemas import Schema
from .schema import Builder, object_schema
from .verdicts import Refused, Unknown

# Attributes of pydantic's `BaseModel` that may not work as parameter names.
_MODEL_NAMES = ("model_fields", "model_computed", "model_extra", "model_post", "model_dump", "model_validate")


class Doubt(TypedDict):
    tool: str | None
    reason: str


class Surface(TypedDict):
    frontmatter: dict[str, str]
    tools: list[Schema]
    unknown: list[Doubt]


def specs_of(ext: Extension) -> tuple[list[Schema], list[Doubt]]:
    """`ext` must be read from the text as the server rewrites it."""
    found: list[Schema] = []
    doubts = [Doubt(tool=None, reason=reason) for reason in _doubts_about_the_set(ext)]
    for tool in sorted(offered(ext), key=lambda tool: tool.name):
        try:
            if tool.is_patched:
                raise Unknown("its docstring or signature may be replaced when the file runs")
            found.append(spec_of(ext, tool))
        except Unknown as reason:
            doubts.append(Doubt(tool=tool.name, reason=str(reason)))
        except Refused as reason:
            doubts.append(Doubt(tool=tool.name, reason=f"the save fails: {reason}"))
    return found, doubts


def spec_of(ext: Extension, tool: Tool) -> Schema:
    effect = decoration(ext, tool.function)
    if decorator := effect.unknown or effect.hides_signature:
        raise Unknown(f"its decorator on line {decorator.lineno} may change its name or signature")
    for annotation in annotations_of(tool.function):
        if reason := unresolvable(ext, annotation):
            raise Refused(reason)
    builder = Builder(ext)
    visible = [parameter for parameter in tool.function.call_parameters if _is_visible(tool, parameter)]
    schema = object_schema([parameter_schema(builder, tool, parameter) for parameter in visible])
    return {
        "name": tool.name,
        "description": docstrings.description(tool.text, tool.name),
        "parameters": schemas.as_sent(schema, ext.server),
    }


def annotations_of(function: Function) -> list[ast.expr]:
    annotations = [parameter.node.annotation for parameter in function.parameters]
    return [annotation for annotation in (*annotations, function.node.returns) if annotation]


def _is_visible(tool: Tool, parameter: Parameter) -> bool:
    name = parameter.name
    if name.startswith("_") and (name in tool.described or name in tool.fields):
        raise Refused(f"pydantic takes no field named {name}")
    if name in tools.RESERVED_PARAMETERS:
        raise Refused(f"{name} clashes with pydantic")
    if name.startswith(_MODEL_NAMES) or name == "Config":
        raise Unknown(f"{name} may clash with pydantic")
    return not name.startswith("_")


def parameter_schema(builder: Builder, tool: Tool, parameter: Parameter) -> tuple[str, Schema, bool]:
    kind = read_type(builder.ext, parameter.node.annotation)
    text = tool.described.get(parameter.name)
    if text and parameter.name in tool.fields:
        # The `Field` becomes the default of a new one, and is then dropped as not being JSON.
        return parameter.name, builder.field(parameter.name, kind, None)[1] | {"description": text}, False
    name, schema, is_required = builder.field(parameter.name, kind, parameter.default)
    return name, schema | {"description": text} if text else schema, is_required


def _doubts_about_the_set(ext: Extension) -> Iterator[str]:
    if ext.classes.foreign_bases(ext.cls):
        yield "Tools has a base class from outside this file"
    elif ext.is_opaque:
        yield "Tools gets attributes from a decorator, a metaclass or code that sets them by name"
    if not _is_only_binding(ext):
        yield "the name Tools is bound more than once"
    for tool in offered(ext):
        if not ext.guards.is_unconditional(tool.node):
            yield f"{tool.name} is defined under a condition"
    for attribute in attributes.other_attributes(ext):
        verb = "may be" if attribute.nature is attributes.Nature.UNKNOWN else "is"
        yield f"the public attribute {attribute.name} {verb} callable, which makes it a tool"
    if any(_is_own(ext, target) for node in ext.index.all(ast.Delete) for target in node.targets):
        yield "an attribute of Tools is deleted"


def _is_only_binding(ext: Extension) -> bool:
    bindings = ext.names.lasting(ext.index.module.bindings["Tools"])
    return len(bindings) == 1 and ext.names.agreed(bindings) is ext.cls


def _is_own(ext: Extension, target: ast.expr) -> bool:
    return isinstance(target, ast.Attribute) and ext.names.definition(target.value) is ext.cls

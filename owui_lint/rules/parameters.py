"""OWU306 to OWU317: a tool's parameters and their annotations."""

import ast

from ..analysis import flow
from ..extension import models
from ..extension.annotations import Type, unresolvable
from ..extension.base import Extension, cached
from ..extension.decorators import decoration
from ..extension.methods import lacks_self
from ..extension.tools import Tool, intended, offered
from ..findings import Hit, OldHit
from ..plans import param_lines as plans
from ..python.scopes import Class, Parameter, last_name, text_of
from ..python.source import start_of
from ..server import tools, versions
from ..surface.schema import Builder, Refused, Unknown, is_dataclass, is_enum
from ..surface.specs import annotations_of
from .base import ERROR, WARNING, Hits, listed, quoted, rule

_SENT_AS_TEXT = (
    "datetime.date",
    "datetime.datetime",
    "datetime.time",
    "datetime.timedelta",
    "uuid.UUID",
    "pathlib.Path",
)


@cached
def _inspected(ext: Extension) -> list[Tool]:
    """The methods whose own signature the server reads. A helper's can stop the save too."""
    effects = [(tool, decoration(ext, tool.function)) for tool in offered(ext)]
    return [tool for tool, effect in effects if not (effect.unknown or effect.hides_signature)]


@cached
def _tools(ext: Extension) -> list[Tool]:
    inspected = set(_inspected(ext))
    return [tool for tool in intended(ext) if tool in inspected]


@rule("OWU306", WARNING, "Tools")
def vague_type(ext: Extension) -> Hits:
    '''A parameter has no usable type, so the model is told that it is text.

    No annotation, `Any` and `object` are sent as `string`, and a bare `list` as an array of strings. A
    number then arrives as `"3"`. A parameter whose default is text is not reported.

    Example:
        class Tools:
    -       async def later(self, hours=1) -> str:
    +       async def later(self, hours: int = 1) -> str:
                """Tell a later time.

                :param hours: How much later.
                """
                return f"{12 + hours}:00"
    '''
    for tool in _tools(ext):
        vague = [p for p in tool.parameters if _is_vague(tool.types[p.name]) and text_of(p.default) is None]
        if vague:
            is_list = tool.types[vague[0].name].choices[0].head == "list"
            sent = "an array of strings" if is_list else "a string"
            sent = sent if ext.server >= versions.SCHEMAS_CLEANED else "having no type"
            remedy = "name the type of the items" if is_list else "annotate a concrete type"
            message = (
                f"{quoted(tool.name)} has no precise type for {listed(p.name for p in vague)}, "
                f"so {quoted(vague[0].name)} is sent as {sent}"
            )
            yield OldHit(vague[0].node, f"{message}; {remedy}")


def _is_vague(kind: Type) -> bool:
    if len(kind.choices) != 1:
        return False
    only = kind.choices[0]
    return only.head == "any" or (only.head == "list" and all(arg.head == "any" for arg in only.args))


@rule("OWU307", ERROR, "Tools")
def unresolvable_annotation(ext: Extension) -> Hits:
    '''An annotation of a public method cannot be evaluated.

    The server resolves every annotation at module level when it saves, those of injected parameters and of
    the result too. Names imported under `TYPE_CHECKING` are not there. Nor are those nested in the class:
    from 0.9.6 the server postpones every annotation, with or without the `__future__` import.

    Example:
    -   from typing import TYPE_CHECKING
    -
    -   if TYPE_CHECKING:
    -       from fastapi import Request
    +   from fastapi import Request

        class Tools:
            async def now(self, __request__: "Request" = None) -> str:
                """Tell the time."""
                return "noon"
    '''
    reported = set()
    for tool in _inspected(ext):
        for annotation in annotations_of(tool.function):
            reason = unresolvable(ext, annotation)
            if reason and reason not in reported:
                reported.add(reason)
                yield OldHit(
                    annotation, f"{reason}, so the save fails; correct the annotation or import the name"
                )


@rule("OWU308", ERROR, "Tools")
def schemaless_type(ext: Extension) -> Hits:
    '''A parameter's type has no JSON schema.

    The model can send only JSON. Plain classes, callables, the built-in function `any`, requests and data
    frames have no schema. Nor has `typing.TypedDict` on Python 3.11. From 0.12.0 the module is gone when
    the schema is built, which breaks a model that refers to a class further down, and a dataclass or
    `TypedDict` whose fields use any name but a built-in one.

    Example:
        class Tools:
    -       async def echo(self, value: any) -> str:
    +       async def echo(self, value: str) -> str:
                """Repeat a value.

                :param value: What to repeat.
                """
                return value
    '''
    for tool in _inspected(ext):
        for parameter in tool.parameters:
            try:
                Builder(ext).of(tool.types[parameter.name])
            except Unknown:
                continue
            except Refused as reason:
                message = f"the server cannot describe {quoted(parameter.name)} ({reason}), so the save fails"
                yield OldHit(
                    parameter.node.annotation or parameter.node,
                    f"{message}; use JSON types or a pydantic model, or hide the method with _",
                )
                break


@rule("OWU309", ERROR, "Tools")
def field_default(ext: Extension) -> Hits:
    '''An optional parameter has `Field(...)` as its default.

    `Field` shapes the schema, but to Python it is still the default. When the model leaves the argument
    out, the method gets a `FieldInfo` object. A required `Field(...)` is fine.

    Fix: writes a plain default and a `:param` line. Safe. No fix for bounds or a factory, or without a
    docstring.

    Example:
    -   from pydantic import Field
    -
        class Tools:
    -       async def later(self, hours: int = Field(1, description="How much later.")) -> str:
    +       async def later(self, hours: int = 1) -> str:
                """Tell a later time.
    +
    +           :param hours: How much later.
                """
                return f"{12 + hours}:00"
    '''
    for tool in _tools(ext) if "FieldInfo" not in ext.source.text else ():
        found = [
            parameter
            for parameter in tool.parameters
            if (call := tool.fields.get(parameter.name))
            and not models.is_required(call)
            and parameter.name not in tool.described
            and _is_trusted(ext, tool, parameter)
        ]
        if found:
            message = (
                f"when the model omits {listed(p.name for p in found)}, "
                f"{quoted(tool.name)} gets a FieldInfo object, not the default"
            )
            yield OldHit(
                found[0].node,
                f"{message}; use a plain default and a :param line",
                plans.unwrap_fields(ext, tool, found),
            )


def _is_trusted(ext: Extension, tool: Tool, parameter: Parameter) -> bool:
    """Whether the method uses an argument without first asking what it is."""
    uses = ext.index.uses(parameter.name, tool.function)
    is_unwrapped = any(getattr(ext.index.parents[use], "attr", "") == "default" for use in uses)
    return bool(uses) and not is_unwrapped and not flow.is_type_checked(ext.old_values, uses[0])


@rule("OWU310", WARNING, "Tools")
def discarded_metadata(ext: Extension) -> Hits:
    '''A parameter's description or bounds are in `Annotated[...]`, which the server discards.

    Only the type inside is sent.

    Example:
    -   from typing import Annotated
    -   from pydantic import Field
    -
        class Tools:
    -       async def now(self, zone: Annotated[str, Field(description="An IANA zone.")]) -> str:
    +       async def now(self, zone: str) -> str:
                """Tell the time.
    +
    +           :param zone: An IANA zone.
                """
                return f"noon in {zone}"
    '''
    for tool in _tools(ext):
        found = [
            p
            for p in tool.parameters
            if any(_says_more(ext, tool, p, item) for item in tool.types[p.name].metadata)
        ]
        if found:
            message = (
                f"the server discards the Annotated metadata of {listed(p.name for p in found)}, "
                "so the model never sees it"
            )
            yield OldHit(found[0].node, f"{message}; say it in a :param line")


def _says_more(ext: Extension, tool: Tool, parameter: Parameter, metadata: ast.expr) -> bool:
    call = models.field_call(ext.old_values, metadata)
    return parameter in tool.undescribed or bool(
        call and {given.arg for given in call.keywords} - {"description"}
    )


@rule("OWU311", WARNING, "Tools")
def overridden_field(ext: Extension) -> Hits:
    '''A parameter has both a `Field(...)` default and a `:param` line.

    The line wins, and all that the `Field` says is dropped: its description, bounds and default. The
    parameter is sent as optional, and if the model omits it, the method gets a `FieldInfo` object.

    Example:
    -   from pydantic import Field
    -
        class Tools:
    -       async def now(self, zone: str = Field(..., description="An IANA zone.")) -> str:
    +       async def now(self, zone: str) -> str:
                """Tell the time.

                :param zone: An IANA zone.
                """
                return f"noon in {zone}"
    '''
    for tool in _tools(ext):
        if found := [p for p in tool.parameters if p.name in tool.fields and p.name in tool.described]:
            message = (
                f"the :param line overrides the Field of {listed(p.name for p in found)}, "
                "so the schema loses its description, bounds, default and required mark"
            )
            yield OldHit(found[0].node, f"{message}; drop the Field")


@rule("OWU312", ERROR, "Tools")
def json_used_as_object(ext: Extension) -> Hits:
    '''An argument is used as the annotated class, but arrives as plain JSON.

    The server does not validate or convert arguments. A model or dataclass arrives as a dict; an enum, date
    or path as a string.

    Example:
        from datetime import date

        class Tools:
            async def weekday(self, day: date) -> int:
                """Number a day of the week.

                :param day: The day.
                """
    -           return day.weekday()
    +           return date.fromisoformat(day).weekday()
    '''
    for tool in _tools(ext):
        for parameter in tool.parameters:
            choices = tool.types[parameter.name].choices
            if len(choices) == 1 and (hit := _first_object_use(ext, tool, parameter.name, choices[0])):
                yield hit


def _arrives_as(ext: Extension, kind: Type) -> type | None:
    if isinstance(kind.head, Class):
        if is_enum(ext, kind.head):
            return str
        return dict if models.is_model(ext.old_values, kind.head) or is_dataclass(kind.head) else None
    return str if kind.head in _SENT_AS_TEXT else list if kind.head == "set" else None


def _first_object_use(ext: Extension, tool: Tool, name: str, kind: Type) -> Hit | None:
    index, function = ext.index, tool.function
    names = {name: kind}
    if kind.head == "list" and len(kind.args) == 1:
        loops: list[ast.For | ast.comprehension] = [*function.all(ast.For), *function.all(ast.comprehension)]
        names = {
            last_name(loop.target): kind.args[0] for loop in loops if getattr(loop.iter, "id", None) == name
        }
    for variable, held in names.items():
        actual = _arrives_as(ext, held)
        if not actual or len(function.bindings[name]) > 1 or len(function.bindings.get(variable, ())) != 1:
            continue
        for use in sorted(function.reads.get(variable, ()), key=start_of):
            access = index.parents[use]
            if isinstance(access, ast.Attribute) and not hasattr(actual, access.attr):
                if flow.is_type_checked(ext.old_values, use) or flow.enclosing_try(
                    index, use, "AttributeError"
                ):
                    break
                message = (
                    f"{quoted(variable)} arrives as a plain {actual.__name__} whatever the annotation, "
                    f"so '.{access.attr}' raises"
                )
                return OldHit(access, f"{message}; convert it first")
    return None


@rule("OWU313", ERROR, "Tools")
def unfillable_parameter(ext: Extension) -> Hits:
    '''A tool has `*args`, `**kwargs` or a positional-only parameter.

    The server passes arguments by keyword, so a positional-only parameter fails the call. `*args` and
    `**kwargs` are sent as required parameters of those names, and collect nothing else.

    Example:
        class Tools:
    -       async def now(self, **kwargs) -> str:
    +       async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    for tool in _tools(ext):
        for parameter in tool.function.call_parameters:
            if parameter.is_variadic and not parameter.name.startswith("_"):
                message = (
                    f"the model is sent a required parameter named {quoted(parameter.name)}, "
                    "and nothing else is collected in it"
                )
                yield OldHit(
                    parameter.node,
                    f"{message}; name each parameter instead of {parameter.kind}{parameter.name}",
                )
                break
            if parameter.kind == "positional-only":
                message = f"the server passes {quoted(parameter.name)} by keyword, so the call fails"
                yield OldHit(parameter.node, f"{message}; remove the / from the signature")
                break


@rule("OWU314", ERROR)
def missing_self(ext: Extension) -> Hits:
    '''A tool or hook has no `self`.

    Its first parameter gets the instance instead, and the model is never told about it.

    Example:
        class Tools:
    -       async def now(zone: str) -> str:
    +       async def now(self, zone: str) -> str:
                """Tell the time.

                :param zone: An IANA time zone.
                """
                return f"noon in {zone}"
    '''
    for method in (*(tool.function for tool in _tools(ext)), *ext.hooks.values()):
        if lacks_self(method):
            first = method.parameters[0].name if method.parameters else ""
            effect = f"{quoted(first)} gets the instance" if first else "the server cannot call it"
            yield OldHit(
                method.node,
                f"{quoted(method.name)} has no self, so {effect}; add self as its first parameter",
            )


@rule("OWU315", ERROR, "Tools")
def hidden_parameter(ext: Extension) -> Hits:
    '''A parameter with a leading `_` is described, or has no default.

    Such a parameter is hidden from the model, so without a default every call fails. With a `:param` line
    or a `Field` default it becomes a pydantic field, which may not start with `_`.

    Example:
        class Tools:
    -       async def now(self, _zone: str = "UTC") -> str:
    +       async def now(self, zone: str = "UTC") -> str:
                """Tell the time.

    -           :param _zone: An IANA time zone.
    +           :param zone: An IANA time zone.
                """
                return "noon"
    '''
    for tool in _inspected(ext):
        for parameter in tool.function.call_parameters:
            name = parameter.name
            if name.startswith("_") and (name in tool.described or name in tool.fields):
                cause = "a Field default" if name in tool.fields else "a :param line"
                yield OldHit(
                    parameter.node,
                    f"{quoted(name)} starts with _ and has {cause}, so the save fails; remove one of the two",
                )
            elif (
                name.startswith("_")
                and not name.startswith("__")
                and parameter.is_required
                and tool in _tools(ext)
            ):
                message = f"{quoted(name)} is hidden from the model and has no default, so every call fails"
                yield OldHit(parameter.node, f"{message}; drop the _ or give it a default")


@rule("OWU316", ERROR, "Tools")
def reserved_parameter_name(ext: Extension) -> Hits:
    '''A parameter's name clashes with pydantic.

    The server turns the signature into a pydantic model, where `model_config`, `model_dump`,
    `model_dump_json`, `model_validate` and `model_validate_json` are taken.

    Example:
        class Tools:
    -       async def tune(self, model_config: str) -> str:
    +       async def tune(self, settings: str) -> str:
                """Tune the model.

    -           :param model_config: The settings.
    +           :param settings: The settings.
                """
                return "tuned"
    '''
    for tool in _inspected(ext):
        for parameter in tool.parameters:
            if parameter.name in tools.RESERVED_PARAMETERS:
                yield OldHit(
                    parameter.node,
                    f"pydantic keeps the name {quoted(parameter.name)} for itself, so the save fails; "
                    "rename it",
                )


@rule("OWU317", WARNING, "Tools")
def optional_without_default(ext: Extension) -> Hits:
    '''An `Optional` parameter has no default.

    Only a default makes a parameter optional, and the server removes `null` from its type. The model has to
    send a value.

    Example:
        class Tools:
    -       async def now(self, zone: str | None) -> str:
    +       async def now(self, zone: str | None = None) -> str:
                """Tell the time.

                :param zone: An IANA time zone, if not UTC.
                """
                return f"noon in {zone or 'UTC'}"
    '''
    for tool in _tools(ext) if ext.server >= versions.SCHEMAS_CLEANED else ():
        if found := [p for p in tool.parameters if p.is_required and tool.types[p.name].is_optional]:
            message = (
                "Optional without a default is sent as required and not nullable, "
                f"so the model must fill in {listed(p.name for p in found)}"
            )
            yield OldHit(found[0].node, f"{message}; add '= None'")

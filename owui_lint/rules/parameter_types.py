"""OWU307, OWU308 and OWU310: annotations that the server cannot turn into a schema, or not in full."""

import ast

from ..extension.base import Extension
from ..extension.settings import models
from ..extension.toolkit.annotations import unresolvable
from ..extension.toolkit.tools import Tool, inspected, inspected_tools
from ..findings import Hit, Outcome
from ..python.scopes import Parameter
from ..server import schemas, versions
from ..surface.schema import Builder
from ..surface.specs import annotations_of
from ..surface.verdicts import Refused, Unknown
from .base import ERROR, WARNING, Hits, listed, quoted, rule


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
    remedy = "correct the annotation, or import the name at module level"
    for tool in inspected(ext):
        for annotation in annotations_of(tool.function):
            if reason := unresolvable(ext, annotation):
                yield Hit(annotation, reason, Outcome.SAVE_FAILS, remedy, once_for=reason)


@rule("OWU308", ERROR, "Tools")
def schemaless_type(ext: Extension) -> Hits:
    '''A parameter's type has no JSON schema.

    The model can send only JSON. Plain classes, callables, the built-in function `any`, requests and data
    frames have no schema. Nor has `typing.TypedDict` on Python 3.11. From 0.12.0 the module is gone when
    the schema is built, which breaks a model that refers to a class further down, and a dataclass or
    `TypedDict` whose fields use any name but a built-in one.

    Releases 0.5.8 to 0.6.10 also need one plain `type` in each parameter's schema. An `Optional`, a union,
    `Any` and a missing annotation give none, and every chat with the tool fails.

    Example:
        class Tools:
    -       async def echo(self, value: any) -> str:
    +       async def echo(self, value: str) -> str:
                """Repeat a value.

                :param value: What to repeat.
                """
                return value
    '''
    for tool in inspected(ext):
        yield from _refused_types(ext, tool)
        if schemas.demands_type(ext.server):
            yield from _typeless(tool)


def _refused_types(ext: Extension, tool: Tool) -> Hits:
    for parameter in tool.parameters:
        try:
            Builder(ext).of(tool.types[parameter.name])
        except Unknown:
            continue
        except Refused as reason:
            yield Hit(
                parameter.node.annotation or parameter.node,
                f"the server cannot describe {quoted(parameter.name)} ({reason})",
                Outcome.SAVE_FAILS,
                "use JSON types or a pydantic model, or hide the method with _",
                once_for=(tool, Outcome.SAVE_FAILS),
            )


def _typeless(tool: Tool) -> Hits:
    found = tool.typeless
    problem = (
        f"servers before {versions.show(schemas.TYPE_OPTIONAL)} need one plain type for each parameter, "
        f"and {quoted(tool.name)} has none for {listed(parameter.name for parameter in found)}"
    )
    for parameter in found:
        remedy = f"annotate it without Optional or |, as in '{parameter.name}: str'"
        yield Hit(parameter.node, problem, Outcome.EVERY_CHAT_FAILS, remedy, once_for=tool)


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
    for tool in inspected_tools(ext):
        found = [
            parameter
            for parameter in tool.parameters
            if any(_says_more(ext, tool, parameter, item) for item in tool.types[parameter.name].metadata)
        ]
        problem = f"the server discards the Annotated metadata of {listed(one.name for one in found)}"
        effect = "the model never sees it"
        for parameter in found:
            remedy = f"say it in a line ':param {parameter.name}: text'"
            yield Hit(parameter.node, problem, Outcome.MODEL_MISLED, remedy, effect=effect, once_for=tool)


def _says_more(ext: Extension, tool: Tool, parameter: Parameter, metadata: ast.expr) -> bool:
    if parameter in tool.undescribed:
        return True
    call = models.field_call(ext, metadata)
    return call is not None and any(given.arg != "description" for given in call.keywords)

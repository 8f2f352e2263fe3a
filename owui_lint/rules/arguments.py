"""OWU306 and OWU312: arguments that are not what the code takes them for."""

import ast

from ..analysis import flow
from ..extension import models
from ..extension.annotations import Type, is_dataclass, is_enum
from ..extension.base import Extension
from ..extension.tools import Tool, inspected_tools
from ..findings import Hit, OldHit
from ..python.scopes import Class, last_name, text_of
from ..python.source import start_of
from ..server import versions
from .base import ERROR, WARNING, Hits, listed, quoted, rule

_SENT_AS_TEXT = (
    "datetime.date",
    "datetime.datetime",
    "datetime.time",
    "datetime.timedelta",
    "uuid.UUID",
    "pathlib.Path",
)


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
    for tool in inspected_tools(ext):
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
    for tool in inspected_tools(ext):
        for parameter in tool.parameters:
            choices = tool.types[parameter.name].choices
            if len(choices) == 1 and (hit := _first_object_use(ext, tool, parameter.name, choices[0])):
                yield hit


def _arrives_as(ext: Extension, kind: Type) -> type | None:
    if isinstance(kind.head, Class):
        if is_enum(ext, kind.head):
            return str
        return dict if models.is_model(ext, kind.head) or is_dataclass(kind.head) else None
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

"""OWU306 and OWU312: arguments that are not what the code takes them for."""

from ..extension.base import Extension, cached
from ..extension.toolkit.annotations import Type
from ..extension.toolkit.argument_uses import is_used_as_object, object_uses, wants_more_than_text
from ..extension.toolkit.tools import Tool, inspected_tools
from ..findings import Hit, Outcome
from ..python.scopes import Parameter
from ..server import schemas, versions
from .base import ERROR, WARNING, Hits, listed, quoted, rule


@rule("OWU306", WARNING, "Tools")
def vague_type(ext: Extension) -> Hits:
    '''A parameter has no usable type, so the model is told that it is text.

    No annotation, `Any` and `object` are sent as `string`, and a bare `list` as an array of strings. A
    number then arrives as `"3"`. A parameter is not reported if text is what the code wants: its default
    is text, or the code converts it, parses it or uses it as a string. Nor is one that is only shown,
    unless it is the one parameter in the file that has no annotation.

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
        vague = [parameter for parameter in tool.parameters if _is_vague(ext, tool, parameter)]
        problem = (
            f"{quoted(tool.name)} has no precise type for {listed(parameter.name for parameter in vague)}"
        )
        for parameter in vague:
            is_list = _is_bare_list(tool.types[parameter.name])
            effect = f"{quoted(parameter.name)} is sent as {_sent_as(ext, is_list)}"
            remedy = _remedy(ext, parameter, is_list)
            yield Hit(parameter.node, problem, Outcome.MODEL_MISLED, remedy, effect=effect, once_for=tool)


def _is_vague(ext: Extension, tool: Tool, parameter: Parameter) -> bool:
    kind = tool.types[parameter.name]
    if _is_bare_list(kind):
        return wants_more_than_text(ext, parameter, is_list=True, is_oversight=False)
    # On the releases where a missing type fails the chat, OWU308 says so.
    if [choice.head for choice in kind.choices] != ["any"] or schemas.demands_type(ext.server):
        return False
    is_oversight = not parameter.node.annotation and _annotates_others(ext)
    return wants_more_than_text(ext, parameter, is_list=False, is_oversight=is_oversight)


@cached
def _annotates_others(ext: Extension) -> bool:
    annotations = [
        parameter.node.annotation for tool in inspected_tools(ext) for parameter in tool.parameters
    ]
    return annotations.count(None) == 1 < len(annotations)


def _is_bare_list(kind: Type) -> bool:
    if len(kind.choices) != 1:
        return False
    only = kind.choices[0]
    return only.head == "list" and all(item.head == "any" for item in only.args)


def _sent_as(ext: Extension, is_list: bool) -> str:
    if ext.server < versions.SCHEMAS_CLEANED:
        return "an array of anything" if is_list else "having no type"
    return "an array of strings" if is_list else "a string"


def _remedy(ext: Extension, parameter: Parameter, is_list: bool) -> str:
    name = parameter.name
    if is_list:
        return f"name the type of the items, as in '{name}: list[dict]'"
    if parameter.default and is_used_as_object(ext, parameter):
        return f"the model cannot send an object, so hide it as '_{name}'"
    kind = ext.values.of(parameter.default).without_none.kind
    example = f"'{name}: {kind.__name__}'" if kind else "int or list[dict]"
    return f"annotate the type that the code needs, such as {example}"


@rule("OWU312", ERROR, "Tools")
def json_used_as_object(ext: Extension) -> Hits:
    '''An argument is used as the annotated class, but arrives as plain JSON.

    The server converts only text to `int` and a number to `str`, and that only from 0.10.0. It builds no
    objects: a model or dataclass arrives as a dict, an enum, date or path as a string, and a set as a list.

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
            for access, arrival in object_uses(ext, parameter, tool.types[parameter.name]):
                is_item = tool.types[parameter.name].choices[0].head == "list"
                subject = f"each item of {quoted(parameter.name)}" if is_item else quoted(parameter.name)
                conversion = arrival.conversion.format("item" if is_item else parameter.name)
                yield Hit(
                    access,
                    f"{subject} arrives as a plain {arrival.kind.__name__}, not as the annotated class",
                    Outcome.RAISES,
                    f"convert it first, with {conversion}",
                    effect=f"'.{access.attr}' raises",
                    once_for=parameter.node,
                )

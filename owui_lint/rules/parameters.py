"""OWU309, OWU311 and OWU313 to OWU317: the names, kinds and defaults of a tool's parameters."""

from ..extension.base import Extension
from ..extension.methods import lacks_self
from ..extension.settings import models
from ..extension.toolkit.argument_uses import trusts_default
from ..extension.toolkit.tools import Tool, inspected, inspected_tools
from ..findings import Hit, Outcome
from ..plans import param_lines as plans
from ..python.scopes import Parameter
from ..server import tools, versions
from .base import ERROR, WARNING, Hits, listed, quoted, rule


def _names(parameters: list[Parameter]) -> str:
    return listed(parameter.name for parameter in parameters)


@rule("OWU309", ERROR, "Tools")
def field_default(ext: Extension) -> Hits:
    '''An optional parameter has `Field(...)` as its default.

    `Field` shapes the schema, but to Python it is still the default. When the model leaves the argument
    out, the method gets a `FieldInfo` object. A required `Field(...)` is fine.

    Fix: writes a plain default and a `:param` line. Safe if the `Field` holds only a simple default and a
    one-line description, on the same conditions as for OWU301. No fix for bounds or a factory, or without
    a docstring.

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
    for tool in inspected_tools(ext):
        found = [parameter for parameter in tool.parameters if _gets_field_info(ext, tool, parameter)]
        if not found:
            continue
        problem = f"{quoted(tool.name)} gets a FieldInfo object when the model omits {_names(found)}"
        effect = "the default is not used"
        fix = plans.unwrap_fields(ext, tool, found)
        for parameter in found:
            remedy = f"give {quoted(parameter.name)} a plain default, and add ':param {parameter.name}: text'"
            yield Hit(parameter.node, problem, Outcome.WRONG_VALUE, remedy, fix, effect, once_for=tool)


def _gets_field_info(ext: Extension, tool: Tool, parameter: Parameter) -> bool:
    call = tool.fields.get(parameter.name)
    if not call or models.is_required(call) or parameter.name in tool.described:
        return False
    return trusts_default(ext, parameter)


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
    for tool in inspected_tools(ext):
        both = tool.fields.keys() & tool.described.keys()
        found = [parameter for parameter in tool.parameters if parameter.name in both]
        problem = f"the :param line overrides the Field of {_names(found)}"
        effect = "the schema loses its description, bounds, default and required mark"
        remedy = "move what the Field says into the :param line, and leave a plain default or none"
        for parameter in found:
            yield Hit(parameter.node, problem, Outcome.MODEL_MISLED, remedy, effect=effect, once_for=tool)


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
    for tool in inspected_tools(ext):
        for parameter in tool.function.call_parameters:
            name = quoted(parameter.name)
            if parameter.is_variadic and not parameter.name.startswith("_"):
                yield Hit(
                    parameter.node,
                    f"the model is sent a required parameter {name}, and nothing else is collected in it",
                    Outcome.MODEL_MISLED,
                    f"name each parameter instead of {parameter.kind}{parameter.name}",
                    effect="",
                    once_for=tool,
                )
            elif parameter.kind == "positional-only":
                problem, remedy = f"the server passes {name} by keyword", "remove the / from the signature"
                yield Hit(parameter.node, problem, Outcome.CALL_FAILS, remedy, once_for=tool)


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
    tool_methods = [tool.function for tool in inspected_tools(ext)]
    for method in filter(lacks_self, (*tool_methods, *ext.hooks.values())):
        effect = "the server cannot call it"
        if method.parameters:
            effect = f"{quoted(method.parameters[0].name)} gets the instance"
        remedy = f"write 'def {method.name}(self, ...)'"
        yield Hit(
            method.node, f"{quoted(method.name)} has no self", Outcome.CALL_FAILS, remedy, effect=effect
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
    meant = set(inspected_tools(ext))
    for tool in inspected(ext):
        for parameter in tool.function.call_parameters:
            name = parameter.name
            if not name.startswith("_"):
                continue
            if name in tool.described or name in tool.fields:
                cause = "Field default" if name in tool.fields else ":param line"
                problem = f"{quoted(name)} starts with _ and has a {cause}"
                remedy = (
                    f"remove the {cause}" if name.startswith("__") else f"drop the _, or remove the {cause}"
                )
                yield Hit(parameter.node, problem, Outcome.SAVE_FAILS, remedy)
            elif parameter.is_required and not name.startswith("__") and tool in meant:
                problem = f"{quoted(name)} is hidden from the model and has no default"
                yield Hit(parameter.node, problem, Outcome.CALL_FAILS, "drop the _, or add '= None'")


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
    for tool in inspected(ext):
        for parameter in tool.parameters:
            if parameter.name in tools.RESERVED_PARAMETERS:
                problem = f"pydantic keeps the name {quoted(parameter.name)} for itself"
                yield Hit(parameter.node, problem, Outcome.SAVE_FAILS, "rename the parameter")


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
    if ext.server < versions.SCHEMAS_CLEANED:
        return
    problem = "Optional without a default is sent as required and not nullable"
    for tool in inspected_tools(ext):
        required = [parameter for parameter in tool.parameters if parameter.is_required]
        found = [parameter for parameter in required if tool.types[parameter.name].is_optional]
        effect = f"the model must fill in {_names(found)}"
        for parameter in found:
            yield Hit(
                parameter.node, problem, Outcome.MODEL_MISLED, "add '= None'", effect=effect, once_for=tool
            )

"""The values that the server passes to a tool or a hook."""

from ...python.evaluation.library import Imported
from ...python.evaluation.value import ANYTHING, Union, join, one
from ...python.program import Program
from ...python.scopes import Parameter
from ...server import hooks, shapes
from ...server.forms import Shape
from ...server.versions import Version
from ..server_use.server_values import FRAMEWORK_OBJECTS
from .shapes import Payload, values_of


def passed(hook: str, parameter: Parameter, server: Version, program: Program) -> Union:
    """`hook` is a hook's name, "pipes" or hooks.TOOL."""
    field = shapes.arguments(hook, server).get(parameter.name) if hook in hooks.ALL_HOOKS else None
    if field is None:
        return ANYTHING
    if path := FRAMEWORK_OBJECTS.get(parameter.name):
        return one(Imported(path))
    if parameter.name == hooks.payload(hook) and isinstance(field.type, Shape):
        return one(Payload(field.type, parameter.name, hook=hook))
    found = values_of(field, parameter.name)
    if field.missing_when and parameter.default:
        return join((found, program.values.of(parameter.default)))
    return found


def expected(parameter: Parameter, server: Version, program: Program) -> Union:
    """What a helper's parameter gets from a caller that cannot be followed: what its name promises."""
    if parameter.name in hooks.ALL_INJECTED:
        for hook in hooks.ALL_HOOKS:
            if field := shapes.arguments(hook, server).get(parameter.name):
                return values_of(field._replace(none_when=()), parameter.name)
    return ANYTHING

"""The values that the server passes to a tool or a hook."""

from ..python.program import Program
from ..python.scopes import Parameter
from ..python.value import ANYTHING, Union
from ..server.versions import Version


def passed(hook: str, parameter: Parameter, server: Version, program: Program) -> Union:
    """`hook` is a hook's name, "pipes" or hooks.TOOL."""
    return ANYTHING


def expected(parameter: Parameter, server: Version, program: Program) -> Union:
    """What a helper's parameter gets from a caller that cannot be followed."""
    return ANYTHING

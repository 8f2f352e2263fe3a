"""How the signature of a tool or hook meets the arguments that the server passes."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...python.scopes import Function, Parameter
from ...server import hooks, shape_history
from ...server.versions import RELEASES, Version
from ..base import Extension, cached
from ..toolkit.tools import intended


class Need(NamedTuple):
    """Something that the file uses, and the first release that has it."""

    release: Version
    what: str
    node: ast.AST


def takes_payload(name: str, hook: Function) -> bool:
    if name == "event" or any(parameter.kind == "**" for parameter in hook.parameters):
        return True
    payload = hook.parameter(hooks.payload(name))
    return payload is not None and payload.kind in ("plain", "keyword-only")


def is_meant_as_injected(hook: str, name: str) -> bool:
    """A tool's plain names belong to the model. A hook's `user` can only be a slip for `__user__`."""
    if name.startswith("__"):
        return True
    if hook == hooks.TOOL or name == hooks.payload(hook):
        return False
    return f"__{name.strip('_')}__" in hooks.injected(hook)


def can_take_default(ext: Extension, function: Function, parameter: Parameter) -> bool:
    """Not while a positional parameter of the model's, with no default, follows it."""
    later = function.call_parameters[function.call_parameters.index(parameter) + 1 :]
    required = [other for other in later if other.is_positional and other.is_required]
    return all(other.name in hooks.injected(hooks.TOOL, ext.server) for other in required)


@cached
def served(ext: Extension) -> list[tuple[str, Function]]:
    """The methods that the server can call, each with its kind of hook."""
    tools = [(hooks.TOOL, tool.function) for tool in intended(ext)]
    return tools + [(name, hook) for name, hook in ext.hooks.items() if takes_payload(name, hook)]


def release_needs(ext: Extension) -> Iterator[Need]:
    """The hooks that older releases never call, and the injected names without which their calls fail."""
    for hook, function in served(ext):
        oldest = hooks.since(hook)
        if oldest > RELEASES[0]:
            yield Need(oldest, f"the '{hook}' hook", function.node)
        for parameter in function.call_parameters:
            release = shape_history.since(hook, parameter.name, ext.server)
            if release and release > oldest and parameter.is_required:
                yield Need(release, f"'{parameter.name}' in '{function.name}'", parameter.node)

"""OWU501 to OWU504: the arguments that the server injects."""

import ast
from collections.abc import Collection

from ..analysis import flow
from ..analysis.calls import calls_to, in_use
from ..extension.base import Extension
from ..extension.decorators import decoration
from ..extension.signatures import is_meant_as_injected, served
from ..extension.tools import intended
from ..findings import OldHit
from ..plans import names
from ..python.scopes import Function, Parameter, last_name, unpacks
from ..python.source import start_of
from ..server import hooks
from .base import CONVENTION, ERROR, Hits, listed, nearest, quoted, rule


@rule("OWU501", CONVENTION, "Tools")
def injected_without_default(ext: Extension) -> Hits:
    '''An injected parameter of a tool has no default.

    The server fills it in a chat, so this works. Any other caller, such as a test or another tool, has to
    pass it too.

    Fix: adds `= None`. Safe. No fix if a parameter without a default follows.

    Example:
        class Tools:
    -       async def greet(self, __user__: dict) -> str:
    +       async def greet(self, __user__: dict = None) -> str:
                """Greet the user."""
                return f"Hello {__user__['name']}"
    '''
    for tool in intended(ext):
        found = [
            p
            for p in tool.function.call_parameters
            if p.name in hooks.injected(hooks.TOOL, ext.server) and p.is_required
        ]
        if found:
            message = (
                f"there is no default for {listed(p.name for p in found)}, "
                f"so only the server can call {quoted(tool.name)} as the model does"
            )
            yield OldHit(
                found[0].node, f"{message}; add '= None'", names.add_defaults(ext, tool.function, found)
            )


@rule("OWU502", ERROR)
def never_injected(ext: Extension) -> Hits:
    '''A parameter waits for an argument that the server never gives this method.

    Each kind of method gets its own set of names, spelt exactly. Without a default, every call fails. With
    one, the parameter silently keeps it; that is reported if the method relies on the value.

    Fix: renames a misspelt name, with its uses. Safe; unsafe for a plain name such as `user`.

    Example:
        class Tools:
    -       async def greet(self, __usr__: dict = None) -> str:
    +       async def greet(self, __user__: dict = None) -> str:
                """Greet the user."""
    -           return f"Hello {__usr__['name']}"
    +           return f"Hello {__user__['name']}"
    '''
    for hook, function in served(ext):
        given = hooks.injected(hook, ext.server)
        for parameter in function.call_parameters:
            name = parameter.name
            if name in given or parameter.is_variadic or not is_meant_as_injected(hook, name):
                continue
            if decoration(ext, function).unknown or not (
                parameter.is_required or _is_relied_on(ext, function, parameter)
            ):
                continue
            effect = "every call fails" if parameter.is_required else "it always keeps its default"
            message = (
                f"the server never passes {quoted(name)} to {'a tool' if hook == hooks.TOOL else hook}, "
                f"so {effect}"
            )
            meant = None if name in hooks.ALL_INJECTED else nearest(name, given, 0.8)
            if meant:
                yield OldHit(
                    parameter.node,
                    f"{message}; did you mean '{meant}'?",
                    names.rename_parameter(ext, function, parameter, meant),
                )
            else:
                yield OldHit(parameter.node, f"{message}; {_other_source(name, given)}")


def _other_source(name: str, given: Collection[str]) -> str:
    if (
        name in ("__chat_id__", "__message_id__", "__session_id__", "__model__", "__files__", "__task__")
        and "__metadata__" in given
    ):
        return f"use __metadata__.get('{name.strip('_')}') instead"
    return f"remove it, or use one of {', '.join(sorted(given))}"


def _is_relied_on(ext: Extension, function: Function, parameter: Parameter) -> bool:
    """Not if it is unused, has a fallback beside it, or comes from a caller in the file."""
    if any(unpacks(edge.call) or function.argument(edge.call, parameter) for edge in calls_to(ext)[function]):
        return False
    uses = ext.index.uses(parameter.name, function)
    return len(function.bindings[parameter.name]) == 1 and any(not _has_fallback(ext, use) for use in uses)


def _has_fallback(ext: Extension, use: ast.expr) -> bool:
    parent = ext.index.parents[use]
    if not isinstance(parent, ast.BoolOp) or not isinstance(parent.op, ast.Or):
        return False
    return any(
        isinstance(other, ast.Name | ast.Call | ast.Subscript | ast.Attribute)
        for other in parent.values
        if other is not use
    )


@rule("OWU503", ERROR)
def user_as_object(ext: Extension) -> Hits:
    '''`__user__` is used as an object, but it is a dict.

    The same holds for `__metadata__` and `__model__`.

    Example:
        class Tools:
            async def greet(self, __user__: dict = None) -> str:
                """Greet the user."""
    -           return f"Hello {__user__.name}"
    +           return f"Hello {__user__['name']}"
    '''
    index, reported = ext.index, set()
    for name in (hooks.USER, "__metadata__", "__model__"):
        aliases = {alias for use in index.reads(name) for alias in _receivers(ext, use)}
        for use in sorted((use for alias in {name, *aliases} for use in index.reads(alias)), key=start_of):
            access = index.parents[use]
            if (
                not isinstance(access, ast.Attribute)
                or hasattr(dict, access.attr)
                or ext.old_values.of(use) != name
            ):
                continue
            scope = index.scope_of(use)
            is_guarded = flow.is_type_checked(ext.old_values, use) or flow.enclosing_try(
                index, use, "AttributeError"
            )
            if scope in in_use(ext) and scope not in reported and not is_guarded:
                reported.add(scope)
                yield OldHit(
                    access,
                    f"{name} is a dict, so '.{access.attr}' raises AttributeError; "
                    f"write {use.id}['{access.attr}']",
                )


def _receivers(ext: Extension, use: ast.Name) -> list[str]:
    """The variables to which a value is assigned, or the parameters of the helper that it is passed to."""
    parent = ext.index.parents[use]
    call = ext.index.parents[parent] if isinstance(parent, ast.keyword) else parent
    if isinstance(call, ast.Call) and isinstance(helper := ext.old_values.of(call.func), Function):
        names = [
            p.name for p in helper.call_parameters if p.name != use.id and helper.argument(call, p) is use
        ]
        return names if names and not flow.is_type_checked(ext.old_values, use) else []
    return [last_name(target) for target in getattr(parent, "targets", ())]


@rule("OWU504", ERROR)
def not_passed_on(ext: Extension) -> Hits:
    '''A helper expects an injected argument that its callers do not pass.

    The server injects only into the method that it calls.

    Example:
        class Tools:
    -       async def greet(self) -> str:
    +       async def greet(self, __user__: dict = None) -> str:
                """Greet the user."""
    -           return self._hello()
    +           return self._hello(__user__)

            def _hello(self, __user__: dict = None) -> str:
                return f"Hello {__user__['name']}"
    '''
    entry_points = {function for _, function in served(ext)}
    for function in ext.index.functions:
        expected = [] if hooks.ALL_INJECTED.isdisjoint(function.bindings) else function.call_parameters
        if not expected or function.is_wrapped:
            continue
        calls = [edge.call for edge in calls_to(ext)[function] if edge.caller in in_use(ext)]
        if not calls or any(map(unpacks, calls)):
            continue
        is_followed = function not in entry_points and len(calls) == len(ext.index.mentions(function.name))
        for parameter in expected:
            if parameter.name in hooks.ALL_INJECTED:
                without = [call for call in calls if not function.argument(call, parameter)]
                is_never_given = is_followed and without == calls and _is_needed(ext, function, parameter)
                if without and (parameter.is_required or is_never_given):
                    effect = "the call raises TypeError" if parameter.is_required else "it keeps its default"
                    message = (
                        f"nothing is injected into this call of {quoted(function.name)}, "
                        f"so without {quoted(parameter.name)} {effect}"
                    )
                    yield OldHit(without[0].func, f"{message}; pass it on from the caller")
                    break


def _is_needed(ext: Extension, helper: Function, parameter: Parameter) -> bool:
    """Not if the helper asks whether it got the value, unless that only silences its events."""
    uses = ext.index.uses(parameter.name, helper)
    is_optional = any(flow.is_tested(ext.index, use) for use in uses)
    is_channel = parameter.name in (hooks.EMITTER, hooks.EVENT_CALL)
    return (is_channel or not is_optional) and _is_relied_on(ext, helper, parameter)

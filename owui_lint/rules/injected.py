"""OWU501 to OWU504: the arguments that the server injects."""

import ast

from ..extension.base import Extension
from ..extension.handed import uninjected
from ..extension.handed.absent_keys import has_fallback
from ..extension.handed.lookups import attribute_uses, is_provided_for
from ..extension.handed.signatures import can_take_default
from ..extension.reach import may_run
from ..extension.toolkit.tools import intended
from ..findings import Hit, Outcome
from ..plans import keys, names
from ..server import hooks, shape_history, shapes, versions
from .base import CONVENTION, ERROR, Hits, listed, quoted, rule


@rule("OWU501", CONVENTION, "Tools")
def injected_without_default(ext: Extension) -> Hits:
    '''An injected parameter of a tool has no default.

    The server fills it in a chat, so this works. Any other caller, such as a test or another tool, has to
    pass it too.

    Fix: adds `= None`. Safe, as the server and every caller in the file pass the argument already. No fix if
    a parameter without a default follows, or if a caller leaves the argument out.

    Example:
        class Tools:
    -       async def greet(self, __user__: dict) -> str:
    +       async def greet(self, __user__: dict = None) -> str:
                """Greet the user."""
                return f"Hello {__user__['name']}"
    '''
    given = hooks.injected(hooks.TOOL, ext.server)
    for tool in intended(ext):
        bare = [p for p in tool.function.call_parameters if p.name in given and p.is_required]
        # Those that must move first are another edit, and are reported once the others have their defaults.
        ready = [parameter for parameter in bare if can_take_default(ext, tool.function, parameter)]
        reported = ready or bare
        fix = names.add_defaults(ext, tool.function, reported) if reported else None
        for parameter in reported:
            yield Hit(
                parameter.node,
                f"there is no default for {listed(p.name for p in reported)}",
                Outcome.WORKS_TODAY,
                "add '= None'" if ready else "move it to the end of the signature, and add '= None'",
                fix,
                effect=f"only the server can call {quoted(tool.name)} as the model does",
                once_for=tool.function,
            )


@rule("OWU502", ERROR)
def never_injected(ext: Extension) -> Hits:
    '''A parameter waits for an argument that the server never gives this method.

    Each kind of method gets its own set of names, spelt exactly, and older releases have fewer. Without a
    default, every call fails. With one, the parameter silently keeps it; that is reported if the method has
    no other source for the value.

    Fix: renames a misspelt name, with its uses. Safe if it is a dunder that is one letter off, and every call
    fails today. Otherwise unsafe, as the method starts to get a value. No fix if the code would raise on the
    real value, or if a caller or a use of the name cannot be followed.

    Example:
        class Tools:
    -       async def greet(self, __usr__: dict = None) -> str:
    +       async def greet(self, __user__: dict = None) -> str:
                """Greet the user."""
    -           return f"Hello {__usr__['name']}"
    +           return f"Hello {__user__['name']}"
    '''
    for hook, function, parameter, meant in uninjected.never_injected(ext):
        name, receiver = quoted(parameter.name), "a tool" if hook == hooks.TOOL else hook
        arrival = shape_history.arrival(hook, parameter.name, ext.server)
        if arrival:
            problem = f"the server passes {name} to {receiver} only from {versions.show(arrival)}"
        else:
            problem = f"the server never passes {name} to {receiver}"
        yield Hit(
            parameter.node,
            problem,
            Outcome.CALL_FAILS if parameter.is_required else Outcome.WRONG_VALUE,
            f"did you mean '{meant}'?" if meant else _other_source(ext, hook, parameter.name),
            names.rename_parameter(ext, hook, function, parameter, meant) if meant else None,
            effect=None if parameter.is_required else "it always keeps its default",
        )


def _other_source(ext: Extension, hook: str, name: str) -> str:
    if place := shapes.find(name.strip("_"), hook, ext.server):
        return f"remove it, and read {keys.code_for(place)}"
    if name == hooks.METADATA and hook == "action":
        return "remove it, and read body['chat_id'], body['id'] or body['session_id']"
    return f"remove it, or use one of {', '.join(sorted(hooks.injected(hook, ext.server)))}"


@rule("OWU503", ERROR)
def user_as_object(ext: Extension) -> Hits:
    '''`__user__` is used as an object, but it is a dict.

    The same holds for `__metadata__`, `__model__`, `body` and each message. `getattr` with a default hides
    the error, and always gives the default.

    Example:
        class Tools:
            async def greet(self, __user__: dict = None) -> str:
                """Greet the user."""
    -           return f"Hello {__user__.name}"
    +           return f"Hello {__user__['name']}"
    '''
    for node, owner, name, shape in attribute_uses(ext):
        has_default = isinstance(node, ast.Call) and len(node.args) > 2
        if has_default and (name not in shape.fields or has_fallback(ext, node)):
            continue
        if not may_run(ext, node) or is_provided_for(ext, node, "AttributeError"):
            continue
        variable = owner.id if isinstance(owner, ast.Name) else ""
        yield Hit(
            node,
            f"{shape.name} is a dict",
            Outcome.WRONG_VALUE if has_default else Outcome.RAISES,
            f"write {variable}.get('{name}')" if has_default else f"write {variable}['{name}']",
            effect="getattr always gives the default" if has_default else f"'.{name}' raises AttributeError",
            once_for=(ext.index.scope_of(node), shape.name),
        )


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
    for site, parameter in uninjected.not_passed_on(ext):
        helper = ext.index.scope_of(parameter.node)
        effect = "the call raises TypeError" if parameter.is_required else "it keeps its default"
        yield Hit(
            site.call.func,
            f"nothing is injected into this call of {quoted(helper.name)}",
            Outcome.RAISES if parameter.is_required else Outcome.WRONG_VALUE,
            f"declare it in the caller too, and pass '{parameter.name}={parameter.name}'",
            effect=f"without {quoted(parameter.name)} {effect}",
            once_for=helper,
        )

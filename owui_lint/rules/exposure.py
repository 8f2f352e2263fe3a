"""OWU201 to OWU204, OWU207 and OWU208: what becomes a tool, and what does not."""

from ..extension.base import Extension
from ..extension.methods import stray_methods
from ..extension.toolkit import attributes
from ..extension.toolkit.attributes import Nature
from ..extension.toolkit.decorators import decoration
from ..extension.toolkit.helper_signs import FOREIGN_HOOK
from ..extension.toolkit.members import offered_methods
from ..extension.toolkit.tools import helpers
from ..findings import Hit, Outcome
from ..plans import references
from ..python.scopes import Function
from ..server import hooks, versions
from .base import ERROR, WARNING, Hits, listed, quoted, rule


@rule("OWU201", WARNING, "Tools")
def public_helper(ext: Extension) -> Hits:
    '''A helper method is offered to the model as a tool.

    Every method without a leading `_` is a tool, inherited, static and class methods included. A method
    counts as a helper if only code could pass one of its parameters; if it has no docstring, and is called
    in the class or stands beside documented tools; or if it is called in the class and returns nothing, or
    is written unlike the tools. So does a filter's `inlet` or `outlet`, which `Tools` cannot have. A real
    tool that another tool reuses, or that a demo calls, is fine. Before 0.8.10, `_` hides nothing, and a
    helper has to live outside the class.

    Fix: renames it and every reference. Unsafe, as a prompt may name it. No fix if the name is taken, if a
    reference cannot be followed, or if the file can reach members of the class by a computed name.

    Example:
        class Tools:
            async def now(self) -> str:
                """Tell the time."""
    -           return self.pad(9)
    +           return self._pad(9)

    -       def pad(self, hour: int) -> str:
    +       def _pad(self, hour: int) -> str:
                return f"{hour:02}:00"
    '''
    for tool, evidence in helpers(ext).items():
        name, fix = quoted(tool.name), None
        problem = f"{name} looks like a helper ({evidence}), yet the model is offered it as a tool"
        if evidence == FOREIGN_HOOK:
            problem = f"the server never calls {name} on Tools, and offers it to the model as a tool"
            remedy = "move it into a function of its own, or remove it"
        elif tool.name == "init" and not ext.has("__init__") and not ext.index.mentions("init"):
            problem = f"{name} never runs at the start, and the model is offered it as a tool"
            remedy = "rename it to '__init__'"
        elif ext.server < versions.UNDERSCORE_HIDES:
            first = versions.show(versions.UNDERSCORE_HIDES)
            remedy = f"move it out of the class, as _ hides a method only from {first}"
            fix = references.hide_method(ext, tool.function)
        else:
            remedy, fix = _hide(tool.name), references.hide_method(ext, tool.function)
        yield Hit(tool.node, problem, Outcome.MODEL_MISLED, remedy, fix, effect="")


def _is_found_again(ext: Extension, attribute: attributes.Attribute) -> bool:
    return attribute.spec_name == attribute.name or ext.has(attribute.spec_name)


@rule("OWU202", WARNING, "Tools")
def callable_attribute(ext: Extension) -> Hits:
    '''A function kept in a public attribute is offered to the model.

    Any callable attribute without a leading `_` is a tool, under the function's own name. An alias of a
    method gives a second copy of that method, never the alias.

    Example:
        from urllib.parse import quote

        class Tools:
            def __init__(self):
    -           self.quote = quote
    +           self._quote = quote

            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    for attribute in attributes.other_attributes(ext):
        if attribute.nature is not Nature.FUNCTION or not _is_found_again(ext, attribute):
            continue
        name = quoted(attribute.name)
        if attribute.spec_name != attribute.name:
            problem = (
                f"{name} is offered to the model as {quoted(attribute.spec_name)}, never under its own name"
            )
        elif _is_tool_from_outside(attribute.function):
            continue
        else:
            problem = f"{name} holds a function, which the model is offered as a tool"
        yield Hit(attribute.node, problem, Outcome.MODEL_MISLED, _hide(attribute.name), effect="")


def _is_tool_from_outside(function: Function | None) -> bool:
    """A documented function that takes `self` is put into the class on purpose."""
    if not function or not function.docstring or not function.parameters:
        return False
    return function.parameters[0].name == "self"


def _hide(name: str) -> str:
    return f"rename it to {quoted('_' + name)}"


@rule("OWU203", ERROR, "Tools")
def breaking_attribute(ext: Extension) -> Hits:
    '''A callable in a public attribute breaks the save or every chat.

    The server takes it for a tool. A partial, a callable object, a type alias or a built-in has no
    signature to read. A lambda, or a function stored under another name, saves; then each chat looks for
    an attribute with the function's own name, and fails.

    Example:
        import time

        class Tools:
            def __init__(self):
    -           self.clock = time.time
    +           self._clock = time.time

            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    for attribute in attributes.other_attributes(ext):
        taken = f"the server takes {quoted(attribute.name)} for a tool"
        remedy = _hide(attribute.name)
        if attribute.nature is Nature.UNINSPECTABLE:
            yield Hit(attribute.node, f"{taken} and cannot read its signature", Outcome.SAVE_FAILS, remedy)
        elif attribute.nature is Nature.FUNCTION and not (_is_found_again(ext, attribute) or ext.is_opaque):
            problem = f"{taken} and looks it up as {quoted(attribute.spec_name)}"
            yield Hit(attribute.node, problem, Outcome.EVERY_CHAT_FAILS, remedy)


@rule("OWU204", ERROR)
def decorator_without_wraps(ext: Extension) -> Hits:
    '''A decorator replaces a method with a wrapper that lacks `functools.wraps`.

    The server then sees the wrapper's name and signature. A tool is looked up under that name, which fails
    every chat. A hook loses its injected arguments.

    Example:
    +   from functools import wraps

        def logged(method):
    +       @wraps(method)
            async def wrapper(*args, **kwargs):
                return await method(*args, **kwargs)
            return wrapper

        class Tools:
            @logged
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    for method in (*offered_methods(ext), *ext.hooks.values()):
        decorated = decoration(ext, method)
        decorator, wrapper = decorated.hides_signature, decorated.wrapper
        if not decorator or not wrapper:
            continue
        name = quoted(method.name)
        remedy = f"put @functools.wraps(...) on {quoted(wrapper.name)}"
        injected = [parameter.name for parameter in method.parameters if parameter.name in hooks.ALL_INJECTED]
        lost = [argument for argument in injected if not wrapper.parameter(argument)]
        if ext.kind == "Tools" and not ext.has(wrapper.name):
            problem = f"the server looks {name} up as {quoted(wrapper.name)}"
            yield Hit(decorator, problem, Outcome.EVERY_CHAT_FAILS, remedy)
        elif lost and ext.kind not in ("Tools", "Event"):
            problem = "the server sees only the wrapper's signature"
            effect = f"{name} is never given {listed(lost)}"
            yield Hit(decorator, problem, Outcome.WRONG_VALUE, remedy, effect=effect)


@rule("OWU207", WARNING, "Tools")
def no_tools(ext: Extension) -> Hits:
    '''`Tools` has no public method.

    The file saves, and the model is offered nothing. Where the methods have slipped out of the class by
    their indentation, OWU208 says so instead.

    Example:
        """
        title: Clock
        """

        class Tools:
    -       async def _now(self) -> str:
    +       async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    if offered_methods(ext) or attributes.other_attributes(ext) or ext.is_opaque or stray_methods(ext):
        return
    remedy = "add a method without a leading _"
    effect = "the model is offered nothing"
    yield Hit(ext.cls.node, "Tools has no public method", Outcome.NEVER_RUNS, remedy, effect=effect)


@rule("OWU208", ERROR)
def method_outside_class(ext: Extension) -> Hits:
    '''A tool or hook has slipped out of its class by its indentation.

    It takes `self`, but stands at module level, inside another function, or inside `Valves`, and nothing in
    the file refers to it. The file saves, and the server never sees the method. Often a function that was
    added at module level has ended the class early.

    Example:
        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"

    -   async def today(self) -> str:
    -       """Tell the day."""
    -       return "Monday"
    +       async def today(self) -> str:
    +           """Tell the day."""
    +           return "Monday"
    '''
    # A function with no hook at all is OWU701.
    if ext.kind != "Tools" and not ext.hooks:
        return
    for function in stray_methods(ext):
        holder = function.parent
        place = f"inside {quoted(holder.name)}" if holder and holder.name else "at module level"
        yield Hit(
            function.node,
            f"{quoted(function.name)} takes self, but stands {place}",
            Outcome.NEVER_RUNS,
            f"move it into the body of {ext.cls.name}",
            effect="the model is never offered it" if ext.kind == "Tools" else "the server never calls it",
            once_for=holder,
        )

"""OWU005 to OWU007: the class that the server looks for and builds."""

import ast

from ..extension.base import Extension
from ..extension.recognise import entry_names, shows_purpose
from ..findings import Hit, Outcome
from ..python.scopes import Class
from ..python.source import start_of
from ..server import hooks, loader, versions
from .base import ERROR, Hits, quoted, rule


@rule("OWU005", ERROR, "")
def no_entry_class(ext: Extension) -> Hits:
    '''No class has a name that the server looks for.

    The server takes the module-level name `Tools` for a tool, and `Pipe`, `Filter`, `Action` or `Event` for
    a function.

    Example:
        """
        title: Clock
        """

    -   class Tool:
    +   class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    kinds = [kind for kind in loader.FUNCTION_CLASSES if any(map(ext.has, hooks.of_class(kind, (0,))))]
    problem = "the file has no Tools, Pipe, Filter, Action or Event class"
    remedy = f"rename {quoted(ext.cls.name)} to '{kinds[0] if kinds else 'Tools'}'"
    yield Hit(ext.cls.node, problem, Outcome.SAVE_FAILS, remedy)


@rule("OWU006", ERROR)
def shadowed_entry_class(ext: Extension) -> Hits:
    '''The server loads something else in place of the entry class.

    A later import of the same name replaces the class. And a function's kind is the first name that the
    module binds among `Pipe`, `Filter`, `Action` and `Event`, be it an import or a data model; other
    classes are ignored.

    Example:
        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"

    -   from open_webui.models.tools import Tools
    +   from open_webui.models.tools import Tools as ToolTable
    '''
    yield from _replaced_by_import(ext)
    if ext.kind in loader.FUNCTION_CLASSES:
        yield from _other_kinds(ext)
    if ext.kind == "Event" and ext.server < versions.EVENT_FUNCTIONS:
        problem = f"{versions.show(ext.server)} has no event functions"
        remedy = f"upgrade the server to {versions.show(versions.EVENT_FUNCTIONS)} or later"
        yield Hit(ext.cls.node, problem, Outcome.SAVE_FAILS, remedy)


def _replaced_by_import(ext: Extension) -> Hits:
    last = max(ext.index.module.bindings[ext.kind], key=start_of)
    if not isinstance(last, ast.alias) or not ext.guards.is_unconditional(last):
        return
    if ext.index.scope_of(last) is not ext.index.module:
        return
    problem = f"this import replaces the class {ext.kind}"
    remedy = "import it under another name with 'as'"
    if ext.names.read_import(last).path == "open_webui.models.tools.Tools":
        yield Hit(last, problem, Outcome.SAVE_FAILS, remedy)
    else:
        yield Hit(last, problem, Outcome.NEVER_RUNS, remedy, effect="the server never sees the class")


def _other_kinds(ext: Extension) -> Hits:
    kind = ext.kind
    place = loader.FUNCTION_CLASSES.index(kind)
    for earlier in loader.FUNCTION_CLASSES[:place]:
        if bindings := ext.index.module.bindings.get(earlier):
            problem = f"the name {earlier} makes the server load this file as a {earlier} and ignore {kind}"
            yield Hit(min(bindings, key=start_of), problem, Outcome.NEVER_RUNS, "use another name", effect="")
    for cls, name in entry_names(ext.index).items():
        if name in loader.FUNCTION_CLASSES[place + 1 :] and _is_meant_as_entry(ext, cls, name):
            problem = f"the server loads this file as a {kind} and ignores {name}"
            yield Hit(cls.node, problem, Outcome.NEVER_RUNS, f"move {name} to a file of its own", effect="")


def _is_meant_as_entry(ext: Extension, cls: Class, kind: str) -> bool:
    has_hook = any(ext.classes.member(cls, hook) for hook in hooks.of_class(kind))
    return has_hook and shows_purpose(ext.classes, cls, kind) and not ext.calls.references(cls)


@rule("OWU007", ERROR)
def uncallable_init(ext: Extension) -> Hits:
    '''The entry class cannot be built with no arguments.

    The server calls the class with nothing. Settings belong in `Valves`.

    Example:
        """
        title: Clock
        """

        class Tools:
    -       def __init__(self, zone: str):
    +       def __init__(self, zone: str = "UTC"):
                self._zone = zone

            async def now(self) -> str:
                """Tell the time."""
                return f"noon {self._zone}"
    '''
    init = ext.method("__init__")
    if not init or init.is_wrapped or ext.cls.node.decorator_list or ext.cls.node.keywords:
        return
    required = [parameter for parameter in init.parameters[1:] if parameter.is_required]
    if init.is_async or init.is_generator:
        remedy = "make it a 'def' that returns nothing"
        yield Hit(init.node, "__init__ is not a plain function", Outcome.SAVE_FAILS, remedy)
    elif not init.parameters:
        yield Hit(init.node, "__init__ takes no self", Outcome.SAVE_FAILS, "write 'def __init__(self):'")
    elif required:
        name = required[0].name
        problem = f"the server calls {ext.kind}() with no arguments"
        remedy = f"give it a default, as in '{name}=None', or make it a valve"
        yield Hit(
            required[0].node, problem, Outcome.SAVE_FAILS, remedy, effect=f"the save fails on {quoted(name)}"
        )

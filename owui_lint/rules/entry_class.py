"""OWU005 to OWU007: the class that the server looks for and builds."""

import ast

from ..analysis.values import entry_names
from ..extension.base import Extension
from ..extension.recognise import shows_purpose
from ..findings import OldHit
from ..python.imports import read_import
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
    message = (
        "the file has no Tools, Pipe, Filter, Action or Event class, so the save fails; "
        f"rename {quoted(ext.cls.name)}"
    )
    yield OldHit(ext.cls.node, f"{message} to '{kinds[0] if kinds else 'Tools'}'")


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
    index, kind = ext.index, ext.kind
    last = max(index.module.bindings[kind], key=start_of)
    if isinstance(last, ast.alias) and index.parents[index.statement(last)] is index.tree:
        is_table = read_import(index, last).path == "open_webui.models.tools.Tools"
        outcome = "the save fails" if is_table else "the server never sees the class"
        yield OldHit(
            last,
            f"this import replaces the class {kind}, so {outcome}; import it under another name with 'as'",
        )
    if kind == "Tools":
        return
    place = loader.FUNCTION_CLASSES.index(kind)
    for earlier in loader.FUNCTION_CLASSES[:place]:
        for binding in index.module.bindings.get(earlier, ())[:1]:
            yield OldHit(
                binding,
                f"the name {earlier} makes the server load this file as a "
                f"{earlier} and ignore {kind}; use another name",
            )
    for cls, name in entry_names(index).items():
        if name in loader.FUNCTION_CLASSES[place + 1 :] and _is_meant_as_entry(ext, cls, name):
            yield OldHit(
                cls.node,
                f"the server loads this file as a {kind} and ignores {name}; "
                f"move {name} to a file of its own",
            )
    if kind == "Event" and ext.server < versions.EVENT_FUNCTIONS:
        yield OldHit(
            ext.cls.node,
            f"{versions.show(ext.server)} has no event functions, so the save fails; they need 0.10.0",
        )


def _is_meant_as_entry(ext: Extension, cls: Class, kind: str) -> bool:
    has_hook = any(ext.old_values.class_member(cls, hook) for hook in hooks.of_class(kind))
    return has_hook and shows_purpose(ext.classes, cls, kind) and not ext.old_values.references_to(cls)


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
        yield OldHit(
            init.node,
            "__init__ is not a plain function, so the save fails; make it a 'def' that returns nothing",
        )
    elif not init.parameters:
        yield OldHit(init.node, "__init__ takes no self, so the save fails; add the parameter")
    elif required:
        message = (
            f"the server calls {ext.kind}() with no arguments, "
            f"so the save fails on {quoted(required[0].name)}"
        )
        yield OldHit(required[0].node, f"{message}; give it a default, or make it a valve")

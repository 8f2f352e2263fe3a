"""Tell an extension from ordinary Python that happens to have a class of the same name."""

import ast
import re

from ..python.classes import Classes
from ..python.imports import is_standard
from ..python.index import Index
from ..python.names import Names
from ..python.scopes import Class, Function, last_name
from ..python.source import Source, start_of
from ..server import hooks, loader
from ..server.versions import Version
from .base import NO_ENTRY_CLASS, PIPELINE, Extension
from .loading.header import Header, find_header

_NEAR_NAME = re.compile(rf"(?i)(?:{'|'.join(loader.ENTRY_CLASSES)}|Tool|Toolkit|Function|Plugin)s?$")


def find_extensions(source: Source, index: Index, server: Version) -> list[Extension]:
    """Usually one. A file with both `Tools` and a function's class can be saved as either."""
    header = find_header(source, index.tree)
    classes = Classes(Names(index, _module_on_server))
    found = _entry_classes(classes, header) or _without_entry_class(classes, header)
    return [Extension(source, header, classes, cls, kind, server) for cls, kind in found]


def _module_on_server(module: str) -> str:
    return loader.rewrite(f"from {module}").removeprefix("from ")


def entry_names(index: Index) -> dict[Class, str]:
    """The classes that the module binds to an entry name, by definition or as in `Tools = Weather`."""
    found = {}
    for name in loader.ENTRY_CLASSES:
        nodes = []
        for binding in index.module.bindings.get(name, ()):
            value = index.assigned(binding)
            aliased = index.module.bindings.get(last_name(value), ()) if isinstance(value, ast.Name) else ()
            nodes += [node for node in (binding, *aliased) if isinstance(node, ast.ClassDef)]
        if nodes and isinstance(cls := index.scopes[max(nodes, key=start_of)], Class):
            found[cls] = name
    return found


def _entry_classes(classes: Classes, header: Header | None) -> list[tuple[Class, str]]:
    candidates = list(entry_names(classes.names.index).items())
    meant = [(cls, kind) for cls, kind in candidates if shows_purpose(classes, cls, kind)]
    if meant:
        toolkits = [(cls, kind) for cls, kind in meant if kind == "Tools"]
        return toolkits + [pair for pair in meant if pair not in toolkits][:1]
    if header and _is_ours(header):
        if plausible := [(cls, kind) for cls, kind in candidates if not _is_data_model(classes, cls, kind)]:
            return plausible[:1]
    return [(cls, kind) for cls, kind in candidates if kind == "Tools" and _is_plain_toolkit(classes, cls)]


def _is_ours(header: Header) -> bool:
    """Libraries have `Author:` and `License:` lines too, but no title or requirements."""
    return "title" in header.keys or any(line.key.startswith("require") for line in header.lines)


def shows_purpose(classes: Classes, cls: Class, kind: str) -> bool:
    """Whether a class has valves, an injected argument or a hook's signature."""
    if classes.member(cls, "Valves") or classes.member(cls, "UserValves"):
        return True
    for method in classes.methods(cls):
        names = [parameter.name for parameter in method.call_parameters]
        if not hooks.ALL_INJECTED.isdisjoint(names):
            return True
        if method.name in hooks.of_class(kind):
            if method.name in ("inlet", "outlet") and names:
                return True
            # `request(body)`, `stream(event)` and `event(event)` are common in libraries.
            is_common = method.name in ("request", "stream", "event")
            if hooks.payload(method.name) in names and not (is_common and _has_other_purpose(classes, cls)):
                return True
    return False


def _is_data_model(classes: Classes, cls: Class, kind: str) -> bool:
    has_hook = any(classes.member(cls, hook) for hook in hooks.of_class(kind))
    bases = classes.foreign_bases(cls)
    # A stub that subclasses the `Pipe` of an installed package gets its hook from there.
    is_stub = any(
        base and base.endswith(f".{kind}") and not is_standard(base.partition(".")[0]) for base in bases
    )
    return kind != "Tools" and not has_hook and bool(bases) and not is_stub


def _has_other_purpose(classes: Classes, cls: Class) -> bool:
    init = classes.defined(cls, "__init__")
    return bool(
        classes.foreign_bases(cls)
        or cls.node.decorator_list
        or cls.node.keywords
        or (isinstance(init, Function) and any(parameter.is_required for parameter in init.call_parameters))
        or any(statement.level for statement in classes.names.index.module.all(ast.ImportFrom))
    )


def _is_plain_toolkit(classes: Classes, cls: Class) -> bool:
    public = [method for method in classes.methods(cls) if not method.name.startswith("_")]
    return any(not method.is_property for method in public) and not _has_other_purpose(classes, cls)


def _without_entry_class(classes: Classes, header: Header | None) -> list[tuple[Class, str]]:
    index = classes.names.index
    top_level = sorted(
        (cls for cls in index.classes if cls.parent is index.module), key=lambda cls: start_of(cls.node)
    )
    is_titled = header is not None and "title" in header.keys
    for cls in top_level:
        if cls.name == PIPELINE:
            if is_titled or any(shows_purpose(classes, cls, kind) for kind in ("Pipe", "Filter")):
                return [(cls, PIPELINE)]
    if not is_titled or _gets_entry_elsewhere(classes.names):
        return []
    for is_meant in (_has_extension_members, _has_near_name):
        for cls in reversed(top_level):
            if is_meant(classes, cls):
                return [(cls, NO_ENTRY_CLASS)]
    return []


def _has_extension_members(classes: Classes, cls: Class) -> bool:
    has_hook = any(classes.member(cls, hook) for hook in ("pipe", "inlet", "outlet", "action"))
    return bool(classes.member(cls, "Valves")) or (
        has_hook and any(shows_purpose(classes, cls, kind) for kind in loader.FUNCTION_CLASSES)
    )


def _has_near_name(classes: Classes, cls: Class) -> bool:
    return bool(_NEAR_NAME.search(cls.name)) and _is_plain_toolkit(classes, cls)


def _gets_entry_elsewhere(names: Names) -> bool:
    """Whether an import or assignment may supply the entry class."""
    index = names.index
    for name in (*loader.ENTRY_CLASSES, "*"):
        for binding in index.module.bindings.get(name, ()):
            if isinstance(binding, ast.Name):
                return True
            if isinstance(binding, ast.alias):
                imported = names.read_import(binding)
                if not imported.is_standard and imported.package not in ("open_webui", "pydantic"):
                    return True
    return bool(index.reads("globals") or index.reads("exec"))

"""Tell an extension from ordinary Python that happens to have a class of the same name."""

import ast
import re

from ..analysis.values import Values, entry_names
from ..python.imports import is_standard, read_import
from ..python.index import Index
from ..python.scopes import Class, Function
from ..python.source import Source, start_of
from ..server import hooks, loader
from ..server.versions import Version
from .base import Extension
from .header import Header, find_header

_NEAR_NAME = re.compile(rf"(?i)(?:{'|'.join(loader.ENTRY_CLASSES)}|Tool|Toolkit|Function|Plugin)s?$")


def find_extensions(source: Source, index: Index, server: Version) -> list[Extension]:
    """Usually one. A file with both `Tools` and a function's class can be saved as either."""
    header = find_header(source, index.tree)
    candidates = {kind: Values(index, cls) for cls, kind in entry_names(index).items()}
    kinds = [kind for kind, values in candidates.items() if shows_purpose(values, values.entry, kind)]
    kinds = [kind for kind in kinds if kind == "Tools"] + [kind for kind in kinds if kind != "Tools"][:1]
    if not kinds and header and _is_ours(header):
        kinds = [kind for kind, values in candidates.items() if not _is_data_model(values, kind)][:1]
    if not kinds and "Tools" in candidates and _is_plain_toolkit(candidates["Tools"]):
        kinds = ["Tools"]
    if kinds:
        return [Extension(source, header, candidates[kind], kind, server) for kind in kinds]
    return _without_entry_class(source, index, header, server)


def _is_ours(header: Header) -> bool:
    """Libraries have `Author:` and `License:` lines too, but no title or requirements."""
    return "title" in header.keys or any(line.key.startswith("require") for line in header.lines)


def shows_purpose(values: Values, cls: Class, kind: str) -> bool:
    """Whether a class has valves, an injected argument or a hook's signature."""
    if values.class_member(cls, "Valves") or values.class_member(cls, "UserValves"):
        return True
    for method in values.methods(cls):
        names = [parameter.name for parameter in method.call_parameters]
        if not hooks.ALL_INJECTED.isdisjoint(names):
            return True
        if method.name in hooks.of_class(kind):
            if method.name in ("inlet", "outlet") and names:
                return True
            # `request(body)`, `stream(event)` and `event(event)` are common in libraries.
            is_common = method.name in ("request", "stream", "event")
            if hooks.payload(method.name) in names and not (is_common and _has_other_purpose(values, cls)):
                return True
    return False


def _is_data_model(values: Values, kind: str) -> bool:
    has_hook = any(values.class_member(values.entry, hook) for hook in hooks.of_class(kind))
    bases = values.foreign_bases(values.entry)
    # A stub that subclasses the `Pipe` of an installed package gets its hook from there.
    is_stub = any(
        isinstance(base, str) and base.endswith(f".{kind}") and not is_standard(base.partition(".")[0])
        for base in bases
    )
    return kind != "Tools" and not has_hook and bool(bases) and not is_stub


def _has_other_purpose(values: Values, cls: Class) -> bool:
    init = values.member(cls, "__init__")
    return bool(
        values.foreign_bases(cls)
        or cls.node.decorator_list
        or cls.node.keywords
        or (isinstance(init, Function) and any(parameter.is_required for parameter in init.call_parameters))
        or any(statement.level for statement in values.index.module.all(ast.ImportFrom))
    )


def _is_plain_toolkit(values: Values) -> bool:
    public = [m for m in values.methods(values.entry) if not m.name.startswith("_") and not m.is_property]
    return bool(public) and not _has_other_purpose(values, values.entry)


def _without_entry_class(
    source: Source, index: Index, header: Header | None, server: Version
) -> list[Extension]:
    classes = sorted((c for c in index.classes if c.parent is index.module), key=lambda c: start_of(c.node))
    is_titled = header is not None and "title" in header.keys
    for cls in classes:
        if cls.name == "Pipeline":
            values = Values(index, cls)
            if is_titled or any(shows_purpose(values, cls, kind) for kind in ("Pipe", "Filter")):
                return [Extension(source, header, values, "Pipeline", server)]
    if not is_titled or _gets_entry_elsewhere(index):
        return []
    for is_meant in (_has_extension_members, _has_near_name):
        for cls in reversed(classes):
            if is_meant(values := Values(index, cls)):
                return [Extension(source, header, values, "", server)]
    return []


def _has_extension_members(values: Values) -> bool:
    cls = values.entry
    has_hook = any(values.class_member(cls, hook) for hook in ("pipe", "inlet", "outlet", "action"))
    return bool(values.class_member(cls, "Valves")) or (
        has_hook and any(shows_purpose(values, cls, kind) for kind in loader.FUNCTION_CLASSES)
    )


def _has_near_name(values: Values) -> bool:
    return bool(_NEAR_NAME.search(values.entry.name)) and _is_plain_toolkit(values)


def _gets_entry_elsewhere(index: Index) -> bool:
    """Whether an import or assignment may supply the entry class."""
    for name in (*loader.ENTRY_CLASSES, "*"):
        for binding in index.module.bindings.get(name, ()):
            if isinstance(binding, ast.Name):
                return True
            if isinstance(binding, ast.alias):
                imported = read_import(index, binding)
                if not imported.is_standard and imported.package not in ("open_webui", "pydantic"):
                    return True
    return bool(index.reads("globals") or index.reads("exec"))

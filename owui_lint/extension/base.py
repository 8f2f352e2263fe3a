"""One extension: its entry class, and the caches that every further analysis shares."""

import ast
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar

from ..analysis.values import Instance, Values, agreed
from ..python.imports import Import, read_import
from ..python.index import Index
from ..python.scopes import Class, Function, text_of
from ..python.source import Source
from ..server import hooks, loader
from ..server.versions import Version
from .header import Header

T = TypeVar("T")

PIPELINE = "Pipeline"  # written for the separate Pipelines server
NO_ENTRY_CLASS = ""
KINDS = (*loader.ENTRY_CLASSES, PIPELINE, NO_ENTRY_CLASS)


class Extension:
    def __init__(
        self, source: Source, header: Header | None, values: Values, kind: str, server: Version
    ) -> None:
        self.source = source
        self.header = header
        self.old_values = values
        self.index: Index = values.index
        self.cls: Class = values.entry
        self.kind = kind  # one of KINDS
        self.server = server
        self.plans_fixes = True
        self.cache: dict[object, Any] = {}

    def release(self) -> None:
        vars(self.old_values).clear()
        vars(self).clear()

    @cached_property
    def imports(self) -> list[Import]:
        return [read_import(self.index, alias) for alias in self.index.all(ast.alias)]

    @cached_property
    def packages(self) -> set[str]:
        return {imported.package for imported in self.imports}

    @cached_property
    def is_opaque(self) -> bool:
        """Whether the entry class may have members that cannot be seen in the file."""
        values = self.old_values
        return bool(
            values.foreign_bases(self.cls)
            or any(cls.node.decorator_list or cls.node.keywords for cls in values.lineage(self.cls))
            or any(values.class_member(self.cls, name) for name in ("__getattr__", "__new__", "__dir__"))
            or self.dynamic_stores
        )

    @cached_property
    def dynamic_stores(self) -> list[ast.expr]:
        """`setattr` and `__dict__` on the entry class or its instance."""
        calls = self.index.calls("setattr", "vars")
        owners = [call.args[0] for call in calls if call.args]
        owners += [node.value for node in self.index.attributes.get("__dict__", ())]
        return [node for node in owners if self.is_self(node) or self.old_values.of(node) is self.cls]

    @cached_property
    def renames_functions(self) -> bool:
        """Whether a function may have another `__name__` than the one that it is defined with."""
        index = self.index
        return bool(
            index.stores("__name__")
            or index.calls("update_wrapper")
            or any(index.call_of(call) for call in index.calls("wraps"))
            or any(text_of(part) == "__name__" for call in index.calls("setattr") for part in call.args)
        )

    def is_self(self, node: ast.expr) -> bool:
        return self.old_values.of(node) == Instance(self.cls)

    def bindings(self, name: str) -> list[ast.AST]:
        """What gives the instance an attribute: the class, a base, or `self.name = ...`."""
        return [
            *self.old_values.class_member(self.cls, name),
            *self.old_values.instance_stores(self.cls, name),
        ]

    def has(self, name: str) -> bool:
        return bool(self.bindings(name))

    def method(self, name: str) -> Function | None:
        value = agreed(self.old_values.attribute(self.cls, name))
        return value if isinstance(value, Function) else None

    @cached_property
    def hooks(self) -> dict[str, Function]:
        names = hooks.of_class(self.kind, self.server)
        return {name: method for name in names if (method := self.method(name)) and not method.is_property}

    def mentions_text(self, *words: str) -> bool:
        """Whether one of the words stands in the file as a string of its own."""
        return any(f"{quote}{word}{quote}" in self.source.text for word in words for quote in "\"'")


def cached(analyse: Callable[[Extension], T]) -> Callable[[Extension], T]:
    """Work an analysis out once per extension."""

    @wraps(analyse)
    def look_up(extension: Extension) -> T:
        if analyse not in extension.cache:
            extension.cache[analyse] = analyse(extension)
        result: T = extension.cache[analyse]
        return result

    return look_up

"""One extension: its entry class, and the caches that every further analysis shares."""

import ast
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar

from ..python.classes import Classes
from ..python.evaluation.objects import Instance
from ..python.imports import Import
from ..python.program import Program
from ..python.scopes import Class, Function, text_of
from ..python.source import Source
from ..server import hooks, loader
from ..server.versions import Version
from .host import ServerHost
from .loading.header import Header

T = TypeVar("T")

PIPELINE = "Pipeline"  # written for the separate Pipelines server
NO_ENTRY_CLASS = ""
KINDS = (*loader.ENTRY_CLASSES, PIPELINE, NO_ENTRY_CLASS)


class Extension:
    def __init__(
        self, source: Source, header: Header | None, classes: Classes, cls: Class, kind: str, server: Version
    ) -> None:
        self.source = source
        self.header = header
        self.cls = cls
        self.kind = kind  # one of KINDS
        self.server = server
        self.plans_fixes = True
        self.cache: dict[object, Any] = {}
        self.host = ServerHost(classes, cls, kind, server)
        self.program = program = Program(classes, self.host)
        self.index = program.index
        self.names = program.names
        self.classes = classes
        self.flow = program.flow
        self.values = program.values
        self.guards = program.guards
        self.graph = program.graph
        self.origins = program.origins
        self.calls = program.calls
        self.summaries = program.summaries
        self.containers = program.containers
        self.members = program.members
        self.reach = program.reach

    def release(self) -> None:
        for analysis in self.cache.values():
            if hasattr(analysis, "__dict__") and not isinstance(analysis, ast.AST):
                vars(analysis).clear()
        self.program.release()
        vars(self).clear()

    @cached_property
    def imports(self) -> list[Import]:
        return [self.names.read_import(alias) for alias in self.index.all(ast.alias)]

    @cached_property
    def packages(self) -> set[str]:
        return {imported.package for imported in self.imports}

    @cached_property
    def is_opaque(self) -> bool:
        """Whether the entry class may have members that cannot be seen in the file."""
        is_written_out = self.classes.is_plain(self.cls) and not self.classes.member(self.cls, "__dir__")
        return not is_written_out or self.dynamic_stores

    @cached_property
    def dynamic_stores(self) -> bool:
        """Whether `setattr`, `vars` or `__dict__` is used on the entry class or its instance."""
        return self.members.is_set_by_name(self.cls)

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
        """Whether an expression is an instance of the entry class."""
        return self.values.of(node).only == Instance(self.cls)

    def bindings(self, name: str) -> list[ast.AST]:
        """What gives the instance an attribute: the class, a base, or `self.name = ...`."""
        return [*self.classes.member(self.cls, name), *self.members.stores(self.cls, name)]

    def has(self, name: str) -> bool:
        return bool(self.bindings(name))

    def method(self, name: str) -> Function | None:
        """The one function that the entry class has under a name."""
        found = self.classes.defined(self.cls, name)
        return found if isinstance(found, Function) else None

    @cached_property
    def hooks(self) -> dict[str, Function]:
        names = hooks.of_class(self.kind, self.server)
        return {name: method for name in names if (method := self.method(name)) and not method.is_property}


def cached(analyse: Callable[[Extension], T]) -> Callable[[Extension], T]:
    """Work an analysis out once per extension."""

    @wraps(analyse)
    def look_up(extension: Extension) -> T:
        if analyse not in extension.cache:
            extension.cache[analyse] = analyse(extension)
        result: T = extension.cache[analyse]
        return result

    return look_up

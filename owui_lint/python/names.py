"""What a dotted name is defined as, where one look at the bindings tells: an import, a class or a function.

Bases, decorators and tests such as `isinstance` are resolved here, before any value is known.
"""

import ast
import builtins
import typing
from collections.abc import Callable, Sequence
from functools import cached_property

from .imports import Import, read_import
from .index import Index
from .scopes import Class, Scope
from .source import start_of

# A class or function of this file, or a path such as `functools.wraps` or `builtins.len`.
Definition = Scope | str | None

MAX_ALIASES = 20
MAX_BINDINGS = 20


class Names:
    def __init__(self, index: Index, rename_module: Callable[[str], str] = str) -> None:
        self.index = index
        self._rename_module = rename_module

    def definition(self, node: ast.expr | None, scope: Scope | None = None, aliases: int = 0) -> Definition:
        """`scope` is where a name is looked up, if not where it stands, as for a quoted annotation."""
        if type(node) is ast.Name:
            bindings = self.index.bindings(node, scope)
            return self.agreed(bindings, aliases) if bindings else self.implicit(node.id)
        if type(node) is ast.Attribute:
            owner = self.definition(node.value, scope, aliases)
            if isinstance(owner, Class):
                return self.agreed(owner.bindings.get(node.attr, ()), aliases)
            return f"{owner}.{node.attr}" if isinstance(owner, str) else None
        return None

    def path(self, node: ast.expr | None) -> str:
        """The path of an imported or built-in name; "" for all else."""
        found = self.definition(node)
        return found if isinstance(found, str) else ""

    def agreed(self, bindings: Sequence[ast.AST], aliases: int = 0) -> Definition:
        """What all these bindings define."""
        if not 0 < len(bindings) <= MAX_BINDINGS:
            return None
        first, *others = self.lasting(bindings)
        found = self._bound(first, aliases)
        # The first that is unknown ends the search, so a circle of aliases does not branch.
        return found if found and all(self._bound(other, aliases) == found for other in others) else None

    def _bound(self, binding: ast.AST, aliases: int) -> Definition:
        if isinstance(binding, ast.alias):
            return self.read_import(binding).bound_path
        if binding in self.index.scopes:
            return self.index.scopes[binding]
        return (
            self.definition(self.index.assigned(binding), None, aliases + 1)
            if aliases < MAX_ALIASES
            else None
        )

    def lasting(self, bindings: Sequence[ast.AST]) -> Sequence[ast.AST]:
        """An unconditional definition or import replaces the earlier bindings of its module or class."""
        if len(bindings) > 1:
            last = max(bindings, key=start_of)
            holder = self.index.parents.get(self.index.statement(last))
            if not isinstance(last, ast.Name | ast.arg) and isinstance(holder, ast.Module | ast.ClassDef):
                return [last]
        return bindings

    def read_import(self, alias: ast.alias) -> Import:
        return read_import(self.index, alias, self._rename_module)

    def implicit(self, name: str) -> str | None:
        """The path of a name that nothing in the file binds."""
        if "typing" in self.star_imports and name in typing.__all__:
            return f"typing.{name}"
        return f"builtins.{name}" if name in vars(builtins) and not name.startswith("__") else None

    @cached_property
    def star_imports(self) -> set[str]:
        stars = self.index.module.bindings.get("*", ())
        return {self.read_import(star).module for star in stars if isinstance(star, ast.alias)}

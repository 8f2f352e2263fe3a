"""What import statements bind."""

import ast
import sys
from collections.abc import Callable
from typing import NamedTuple

from .index import Index


class Import(NamedTuple):
    alias: ast.alias
    statement: ast.Import | ast.ImportFrom
    module: str

    @property
    def path(self) -> str:
        """What the statement asks for."""
        return (
            f"{self.module}.{self.alias.name}" if isinstance(self.statement, ast.ImportFrom) else self.module
        )

    @property
    def bound_path(self) -> str:
        """What the new name stands for: `import a.b` binds `a`."""
        return self.package if isinstance(self.statement, ast.Import) and not self.alias.asname else self.path

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    @property
    def is_standard(self) -> bool:
        return is_standard(self.package)


def read_import(index: Index, alias: ast.alias, rename_module: Callable[[str], str] = str) -> Import:
    statement = index.parents[alias]
    if isinstance(statement, ast.Import):
        return Import(alias, statement, alias.name)
    assert isinstance(statement, ast.ImportFrom)
    module = "." * statement.level + (statement.module or "")
    return Import(alias, statement, rename_module(module))


def is_standard(package: str) -> bool:
    return package in sys.stdlib_module_names

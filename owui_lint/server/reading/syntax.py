"""What the parts of the reader share: statements that run, and names that lead into the package."""

import ast
import warnings
from collections.abc import Iterable, Iterator

from ..entries import PACKAGE

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef


def parse(text: bytes) -> ast.Module | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The server's invalid escapes are not the user's concern.
        try:
            return ast.parse(text)
        except (SyntaxError, ValueError, RecursionError):
            return None


def executed(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements that may run when a block does, in order."""
    for statement in body:
        yield statement
        if isinstance(statement, FunctionNode | ast.ClassDef):
            continue
        if isinstance(statement, ast.If) and dotted(statement.test).endswith("TYPE_CHECKING"):
            yield from executed(statement.orelse)
            continue
        for owner in (statement, *getattr(statement, "handlers", []), *getattr(statement, "cases", [])):
            for block in ("body", "orelse", "finalbody"):
                yield from executed(getattr(owner, block, []))


def dotted(node: ast.AST | None) -> str:
    """`a.b.c`, or "" for any other expression."""
    if isinstance(node, ast.Attribute):
        owner = dotted(node.value)
        return f"{owner}.{node.attr}" if owner else ""
    return node.id if isinstance(node, ast.Name) else ""


def called_name(node: ast.AST | None) -> str:
    return dotted(node.func) if isinstance(node, ast.Call) else ""


def text_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def imported_paths(statement: ast.ImportFrom, package: str) -> Iterator[tuple[str, str]]:
    """Each name that the statement binds, with its full path."""
    parents = package.split(".")
    parents = parents[: len(parents) - statement.level + 1] if statement.level else []
    origin = ".".join([*parents, *filter(None, [statement.module])])
    return ((alias.asname or alias.name, f"{origin}.{alias.name}") for alias in statement.names)


def is_ours(path: str) -> bool:
    return path.startswith(f"{PACKAGE}.")


class Namespace:
    """The names by which some code refers to the package's own functions, classes and objects."""

    def __init__(self, package: str, names: dict[str, str]) -> None:
        self.package = package
        self._names = names

    def including(self, statements: Iterable[ast.AST], more: dict[str, str]) -> "Namespace":
        """With more names, and those that the statements import."""
        names = self._names | more
        for statement in statements:
            if isinstance(statement, ast.ImportFrom):
                names |= {
                    name: path for name, path in imported_paths(statement, self.package) if is_ours(path)
                }
        return Namespace(self.package, names)

    def reference(self, node: ast.AST | None) -> str:
        """How an entry refers to what the node names; "" if that is not the package's."""
        first, dot, rest = dotted(node).partition(".")
        return f"{self._names[first]}{dot}{rest}" if first in self._names else ""

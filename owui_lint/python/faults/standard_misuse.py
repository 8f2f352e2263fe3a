"""Uses of a standard module that are sure to raise: a name that it lacks, or a call of the module itself."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..imports import Import
from ..program import Program
from ..scopes import last_name
from .absent_members import is_asked_for
from .standard_library import namespace

_PLATFORM_FACTS = ("sys.platform", "sys.version", "sys.hexversion", "platform.", "os.name")


class Misuse(NamedTuple):
    node: ast.AST  # an attribute, an imported name or the callee
    owner: str  # the path of the module or class
    name: str  # what it lacks; empty if the module is called


def misuses(program: Program, imports: list[Import]) -> Iterator[Misuse]:
    bound_paths: dict[str, set[str]] = {}
    for imported in imports:
        yield from _in_import(program, imported)
        if namespace(imported.bound_path):
            alias = imported.alias
            name = (alias.asname or alias.name).partition(".")[0]
            bound_paths.setdefault(name, set()).add(imported.bound_path)
    for name, paths in bound_paths.items():
        for read in program.index.reads(name):
            found = [misuse for path in paths if (misuse := _in_use(program, read, path))]
            yield from (misuse for misuse in found if _is_sure(program, misuse))


def _in_import(program: Program, imported: Import) -> Iterator[Misuse]:
    owner, *names = imported.path.removesuffix(".*").split(".")
    for name in names:
        known = namespace(owner)
        if known and known.lacks(name) and not _is_optional(program, imported.statement):
            yield Misuse(imported.alias, owner, name)
        owner += f".{name}"


def _is_optional(program: Program, statement: ast.stmt) -> bool:
    is_caught = program.guards.catcher(statement, "ModuleNotFoundError") is not None
    return is_caught or is_fallback(program, statement) or depends_on_platform(program, statement)


def is_fallback(program: Program, statement: ast.stmt) -> bool:
    """Whether an import stands in for another that has failed."""
    return any(isinstance(parent, ast.ExceptHandler) for _, parent in program.index.ancestors(statement))


def _in_use(program: Program, node: ast.expr, path: str) -> Misuse | None:
    """Follow `a.b.c` from its first name, which is taken to be the import of that name."""
    index = program.index
    while known := namespace(path):
        parent = index.parents[node]
        if type(parent) is not ast.Attribute:
            return Misuse(node, path, "") if known.is_module and index.call_of(node) else None
        if known.lacks(parent.attr):
            return Misuse(parent, path, parent.attr)
        node, path = parent, f"{path}.{parent.attr}"
    return None


def _is_sure(program: Program, misuse: Misuse) -> bool:
    node = misuse.node
    subject = node.value if misuse.name and isinstance(node, ast.Attribute) else node
    assert isinstance(subject, ast.expr)
    if program.values.path(subject) != misuse.owner or depends_on_platform(program, node):
        return False
    if isinstance(node, ast.Attribute) and misuse.name:
        is_added = program.index.stores(node.attr) or program.index.calls("setattr")
        return not is_added and not is_asked_for(program, node)
    return True


def depends_on_platform(program: Program, node: ast.AST) -> bool:
    """Whether a node runs only after a test of the system or Python's version, or of a flag for one."""
    return program.calls.holds_for_every_call(node, lambda place: _follows_platform_test(program, place))


def _follows_platform_test(program: Program, node: ast.AST) -> bool:
    tests = [guard.test for guard in program.guards.at(node)]
    kept = [value for test in tests for value in _values_of_variables(program, test)]
    parts = [part for test in (*tests, *kept) for part in ast.walk(test) if isinstance(part, ast.expr)]
    probed = [
        call.args[0]
        for call in parts
        if type(call) is ast.Call and last_name(call) == "hasattr" and call.args
    ]
    if any(namespace(program.names.path(owner)) for owner in probed):
        return True
    return any(program.names.path(part).startswith(_PLATFORM_FACTS) for part in parts)


def _values_of_variables(program: Program, test: ast.expr) -> Iterator[ast.expr]:
    names = [node for node in ast.walk(test) if isinstance(node, ast.Name)]
    bindings = [binding for name in names for binding in program.index.bindings(name)]
    return filter(None, map(program.index.assigned, bindings))

"""Uses of the `open_webui` package, and the guards by which code serves several releases."""

import ast
import re
from typing import NamedTuple

from ..analysis import flow
from ..python.imports import Import
from ..python.scopes import Function, last_name
from ..server import api
from .base import Extension, cached

_VERSION_TEST = re.compile(
    r"(?i:version|iscoroutine|isawaitable|signature|find_spec|legacy|is_async|_async\b|(?:owui|webui)_?(?:v|ge|lt|at_least|[0-9]))"
    r"|\b_?(?:HAS|IS)_[A-Z0-9_]+\b"
)
_ASKS_FOR_ATTRIBUTE = re.compile(r"(?:has|get)attr\(\s*([\w.]+)")


class Use(NamedTuple):
    """A name or attribute that stands for something in the package."""

    node: ast.Name | ast.Attribute
    path: str
    call: ast.Call | None


@cached
def server_imports(ext: Extension) -> list[Import]:
    return [imported for imported in ext.imports if imported.package == api.PACKAGE]


@cached
def server_uses(ext: Extension) -> list[Use]:
    index = ext.index
    pending: list[ast.AST] = [node for name in sorted(_server_names(ext)) for node in index.reads(name)]
    seen, found = set(pending), []
    for node in pending:
        path = ext.old_values.path(node) if isinstance(node, ast.expr) else ""
        if not path.startswith(api.PACKAGE) or api.lookup(path, ext.server).kind == api.UNKNOWN:
            continue
        call = index.call_of(node)
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            found.append(Use(node, path, call))
        parent = index.parents[node]
        onward: list[ast.AST] = [parent] if call or isinstance(parent, ast.Attribute) else []
        for target in parent.targets if isinstance(parent, ast.Assign) else ():
            onward += index.mentions(last_name(target))
        pending += [node for node in onward if node not in seen]
        seen.update(onward)
    return found


def is_version_tested(ext: Extension, node: ast.AST) -> bool:
    """Whether a test that asks about the server decides if the node runs."""
    return any(_asks_about_server(ext, test, 0) for test in flow.conditions(ext.index, node))


def _asks_about_server(ext: Extension, test: ast.expr, depth: int) -> bool:
    text = ext.source.segment(test)
    asked = [name for owner in _ASKS_FOR_ATTRIBUTE.findall(text) for name in owner.split(".")]
    if _VERSION_TEST.search(text) or not {"state", "app", *_server_names(ext)}.isdisjoint(asked):
        return True
    # The answer may have been kept in a flag.
    flag = test.operand if isinstance(test, ast.UnaryOp) else test
    bindings = ext.index.bindings(flag) if isinstance(flag, ast.Name) and depth == 0 else ()
    return any((value := ext.index.assigned(node)) and _asks_about_server(ext, value, 1) for node in bindings)


@cached
def _server_names(ext: Extension) -> set[str]:
    return {i.alias.asname or i.alias.name.partition(".")[0] for i in server_imports(ext)}


def is_optional_import(ext: Extension, imported: Import) -> bool:
    return _is_guarded(ext, imported.statement, flow.IMPORT_ERRORS)


def is_adaptive(ext: Extension, node: ast.AST) -> bool:
    """Whether a use is written to fail on some releases, with another way at hand."""
    return _is_guarded(ext, node, ("AttributeError", "TypeError"))


def _is_guarded(ext: Extension, node: ast.AST, errors: tuple[str, ...], depth: int = 0) -> bool:
    index = ext.index
    if (
        flow.enclosing_try(index, node, *errors)
        or is_version_tested(ext, node)
        or _is_second_attempt(ext, node)
    ):
        return True
    attempt = flow.enclosing_try(index, node, *flow.BROAD)
    if isinstance(attempt, ast.Try) and any(_mentions_server(ext, handler) for handler in attempt.handlers):
        return True
    # So is a helper that only guarded code calls.
    scope = index.scope_of(node)
    if not isinstance(scope, Function) or ext.old_values.is_entry_point(scope) or depth > 1:
        return False
    references = ext.old_values.references(scope)
    return bool(references) and all(_is_guarded(ext, use, errors, depth + 1) for use in references[:20])


def _is_second_attempt(ext: Extension, node: ast.AST) -> bool:
    for child, parent in ext.index.ancestors(node):
        if isinstance(child, ast.ExceptHandler) and isinstance(parent, ast.Try):
            return len(parent.body) <= 3 and any(
                _mentions_server(ext, statement) for statement in parent.body
            )
    return False


def _mentions_server(ext: Extension, node: ast.AST) -> bool:
    """Whether the code calls or imports from the server. A name in a log message does not count."""
    text = ext.source.segment(node)
    used = re.findall(r"(?<![\w.])(\w+)(?:\.\w+)*\(", text)
    return ".state.config" in text or f"from {api.PACKAGE}" in text or not _server_names(ext).isdisjoint(used)

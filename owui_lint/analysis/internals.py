"""Uses of the `open_webui` package, and the guards by which code serves several releases."""

import ast
import re
from typing import NamedTuple

from ..server import api
from . import flow
from .extension import Extension, cached
from .imports import Import
from .scopes import Function, last_name

_VERSION_TEST = re.compile(
    r"(?i)version|hasattr|getattr|iscoroutine|isawaitable|signature|find_spec|legacy|async|owui|webui|\b_?has_[A-Z_]+\b"
)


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
    names = {i.alias.asname or i.alias.name.partition(".")[0] for i in server_imports(ext)}
    pending: list[ast.AST] = [node for name in sorted(names) for node in index.reads(name)]
    seen, found = set(pending), []
    for node in pending:
        path = ext.values.path(node) if isinstance(node, ast.expr) else ""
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
    return any(_VERSION_TEST.search(ext.source.segment(test)) for test in flow.conditions(ext.index, node))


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
    if not isinstance(scope, Function) or ext.values.is_entry_point(scope) or depth > 1:
        return False
    references = ext.values.references(scope)
    return bool(references) and all(_is_guarded(ext, use, errors, depth + 1) for use in references[:20])


def _is_second_attempt(ext: Extension, node: ast.AST) -> bool:
    for child, parent in ext.index.ancestors(node):
        if isinstance(child, ast.ExceptHandler) and isinstance(parent, ast.Try):
            return len(parent.body) <= 3 and any(
                _mentions_server(ext, statement) for statement in parent.body
            )
    return False


def _mentions_server(ext: Extension, node: ast.AST) -> bool:
    text = ext.source.segment(node)
    names = {imported.alias.asname or imported.alias.name for imported in server_imports(ext)}
    return ".state.config" in text or any(re.search(rf"\b{re.escape(name)}\b", text) for name in names)

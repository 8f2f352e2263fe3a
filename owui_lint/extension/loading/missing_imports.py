"""Imports of modules that neither the server nor the header's requirements provide."""

import ast
import re
from typing import NamedTuple

from ...python.faults.standard_misuse import depends_on_platform, is_fallback
from ...python.imports import Import
from ...python.scopes import Function, text_of
from ...server import api, frontmatter, packages
from ...server.versions import Version
from ..base import Extension
from ..liveness import is_live
from ..server_use.release_guards import is_skipped
from .entries import written_entry
from .requirements import Effect, Requirement, meant_requirements

_ERROR = "ModuleNotFoundError"
_PROCESS_STARTERS = (
    *("run", "call", "check_call", "check_output", "Popen", "system", "popen"),
    *("create_subprocess_exec", "create_subprocess_shell"),
)
_INSTALL_COMMAND = r"(?:\S* ?(?:-m |uv )?pip3? )?install\b"


class MissingImport(NamedTuple):
    imported: Import
    module: str  # the outermost module that is not there
    distribution: str = ""  # that holds it on other releases
    requirement: str = ""  # that surely brings what is imported


def missing_imports(ext: Extension) -> list[MissingImport]:
    lacking = [imported for imported in ext.imports if _server_lacks(imported, ext.server)]
    if not lacking or _extends_search_path(ext):
        return []
    required = _brought_by_requirements(ext)
    if required is None:
        return []
    unprovided = [imported for imported in lacking if required.isdisjoint(_providers(imported))]
    optional = _optional_packages(ext, unprovided)
    unguarded = [imported for imported in unprovided if _is_unguarded(ext, imported, optional)]
    return [_describe(imported) for imported in unguarded]


def _providers(imported: Import) -> list[str]:
    return packages.providers(imported.path.removesuffix(".*"))


def _server_lacks(imported: Import, server: Version) -> bool:
    package = imported.package
    if package in ("", api.PACKAGE, "__main__") or packages.is_standard(package):
        return False
    providers = _providers(imported)
    if not providers:
        return not packages.has_unknown_packages(server)
    return not any(packages.installed(name, server) for name in providers)


def _brought_by_requirements(ext: Extension) -> set[str] | None:
    """The distributions that the header asks for, with their needs. None if they may be any.

    An entry that the server drops or pip rejects counts as meant, since that fault has its own rule.
    """
    items = written_entry(ext.header, frontmatter.REQUIREMENTS).items if ext.header else []
    pieces = meant_requirements(", ".join(items)) if items else []
    if pieces is None:
        return None
    added = [piece for piece in pieces if piece.effect(ext.server) not in (Effect.NOTHING, Effect.NEEDLESS)]
    # The package `google` has nothing to do with the modules under that name.
    added = [piece for piece in added if not packages.is_namespace(piece.name)]
    if not all(map(_has_known_needs, added)):
        return None
    brought = packages.with_needs(piece.distribution for piece in added)
    return brought if brought <= packages.table().distributions.keys() else None


def _has_known_needs(piece: Requirement) -> bool:
    known = packages.last_shipped(piece.distribution)
    return known is not None and piece.admits(known.version) and not piece.has_extras


def _extends_search_path(ext: Extension) -> bool:
    """Whether the file makes modules importable by itself: by running pip, or through `sys`."""
    index, values = ext.index, ext.values
    for node in (*index.mentions("path"), *index.mentions("modules"), *index.mentions("meta_path")):
        if values.path(node) in ("sys.path", "sys.modules", "sys.meta_path"):
            return True
    return not ext.packages.isdisjoint(("pip", "site")) or _runs_installer(ext)


def _runs_installer(ext: Extension) -> bool:
    callees = [ext.values.path(call.func) for call in ext.index.calls(*_PROCESS_STARTERS)]
    if not any(callee.startswith(("subprocess.", "os.", "asyncio.create_subprocess")) for callee in callees):
        return False
    # The command is often built apart from the call.
    return any(re.match(_INSTALL_COMMAND, text_of(node) or "") for node in ast.walk(ext.index.tree))


def _is_unguarded(ext: Extension, imported: Import, optional: set[str]) -> bool:
    statement = imported.statement
    if ext.index.scope_of(statement) is ext.index.module:
        return ext.guards.is_unconditional(statement)
    if not is_live(ext, statement) or imported.package in optional:
        return False
    # A package that no server ever had is, under a condition, an option for those who have installed it.
    is_in_branch = any(isinstance(parent, ast.If | ast.Match) for _, parent in ext.index.ancestors(statement))
    if is_in_branch and not _providers(imported):
        return False
    return not depends_on_platform(ext.program, statement) and not is_skipped(ext, statement, ext.server)


def _optional_packages(ext: Extension, imports: list[Import]) -> set[str]:
    """Those whose absence the file provides for anywhere."""
    optional = {imported.package for imported in imports if _may_fail(ext, imported.statement)}
    for probe in ext.index.calls("find_spec", "import_module"):
        module = ext.values.of(probe.args[0]).text if probe.args else None
        optional |= {module.partition(".")[0]} if module else {imported.package for imported in imports}
    return optional


def _may_fail(ext: Extension, statement: ast.stmt) -> bool:
    if ext.guards.expects(statement, _ERROR) or is_fallback(ext.program, statement):
        return True
    catcher = ext.guards.catcher(statement, _ERROR)
    return catcher is not None and not _only_reports(ext, catcher)


def _only_reports(ext: Extension, catcher: ast.ExceptHandler | ast.With) -> bool:
    """Whether a broad handler around a function's work only gives the error back, with no fallback."""
    attempt = ext.index.parents[catcher]
    if not isinstance(catcher, ast.ExceptHandler) or not isinstance(attempt, ast.Try):
        return False
    if not any(isinstance(node, ast.Call) for statement in attempt.body for node in ast.walk(statement)):
        return False  # The `try` is there for the import.
    scope = ext.index.scope_of(catcher)
    is_last = isinstance(scope, Function) and scope.node.body[-1] is attempt
    if ext.program.control.passes(catcher.body) and not is_last:
        return False
    ends = [node for node in ast.walk(catcher) if isinstance(node, ast.Return | ast.Yield | ast.Raise)]
    return bool(ends) and all(_hands_error_on(ext, end, catcher) for end in ends)


def _hands_error_on(
    ext: Extension, end: ast.Return | ast.Yield | ast.Raise, handler: ast.ExceptHandler
) -> bool:
    if isinstance(end, ast.Raise):
        return not _may_fail(ext, ext.index.statement(ext.index.parents[handler]))
    parts = (
        [part for part in ext.origins.ingredients(end.value) if isinstance(part, ast.Name)]
        if end.value
        else []
    )
    return any(handler in ext.index.bindings(part) for part in parts)


def _describe(imported: Import) -> MissingImport:
    module = packages.outermost_module(imported.path.removesuffix(".*"))
    providers = _providers(imported)
    last = packages.last_shipped(providers[0]) if len(providers) == 1 else None
    if not last:
        return MissingImport(imported, module)
    distribution = packages.table().distributions[providers[0]]
    submodule = ".".join(imported.module.split(".")[:2])
    if distribution.submodules and submodule != module and submodule not in distribution.submodules.split():
        return MissingImport(imported, module, distribution.name)
    # A newer version may differ from what the code knows, or need newer packages than the server pins. And
    # with an upper bound, a release that still has the package installs nothing.
    return MissingImport(imported, module, distribution.name, f"{distribution.name}<={last.version}")

"""The guards by which one file serves several releases. They are told by what they test."""

import ast

from ..python.guards import Guard
from ..python.imports import Import
from ..python.library import Imported
from ..python.scopes import text_of
from ..python.uses import How
from ..server import api, versions
from ..server.versions import Version
from .app_state import is_app_state
from .attempts import fails_by_import, has_other_attempt, runs_after_import
from .base import Extension, cached
from .internals import is_from_server, server_calls
from .server_values import ServerObject

_VERSION_SOURCES = (f"{api.PACKAGE}.env.VERSION", f"{api.PACKAGE}.__version__", f"{api.APP}.version")
_PACKAGE_QUERIES = ("importlib.", "pkg_resources.")
_INSPECTORS = ("inspect.", "asyncio.iscoroutine", "builtins.callable", "builtins.dir", "builtins.vars")
_ATTRIBUTE_TESTS = ("builtins.hasattr", "builtins.getattr")
_CHANGE_ERRORS = ("AttributeError", "TypeError")


def is_optional_import(ext: Extension, imported: Import, release: Version) -> bool:
    """Whether a release on which an import would fail skips it, or any handler catches that."""

    def is_guarded(place: ast.AST) -> bool:
        # Around a call further up, `except Exception` is no provision for this import.
        by_name = place is not imported.statement
        is_caught = any(ext.guards.catcher(place, e, by_name) for e in ("ImportError", "ModuleNotFoundError"))
        return is_caught or _is_skipped_here(ext, place, release) or has_other_attempt(ext, place)

    return ext.calls.holds_for_every_call(imported.statement, is_guarded)


def is_adaptive(
    ext: Extension, node: ast.AST, release: Version, errors: tuple[str, ...] = _CHANGE_ERRORS
) -> bool:
    """Whether code that would fail on a release is skipped there, or is written to go another way."""

    def is_guarded(place: ast.AST) -> bool:
        is_expected = any(ext.guards.catcher(place, error, by_name=True) for error in errors)
        return is_expected or _is_skipped_here(ext, place, release) or has_other_attempt(ext, place)

    return ext.calls.holds_for_every_call(node, is_guarded)


def is_skipped(ext: Extension, node: ast.AST, release: Version) -> bool:
    """Whether a test of the server may keep a release from getting to a node."""
    return ext.calls.holds_for_every_call(node, lambda place: _is_skipped_here(ext, place, release))


def _is_skipped_here(ext: Extension, node: ast.AST, release: Version) -> bool:
    if runs_after_import(ext, node, release) is False:
        return True
    return any(_may_fail(ext, guard, release) for guard in ext.guards.at(node))


def _may_fail(ext: Extension, guard: Guard, release: Version) -> bool:
    key = (_may_fail, guard, release)
    if key not in ext.cache:
        ext.cache[key] = False  # A flag may be set under a test of itself.
        ext.cache[key] = fails_by_import(ext, guard, release) or _asks_about_server(ext, guard, release)
    return bool(ext.cache[key])


def _asks_about_server(ext: Extension, guard: Guard, release: Version) -> bool:
    test = guard.test
    if guard.holds and isinstance(test, ast.Call) and ext.names.path(test.func) in _ATTRIBUTE_TESTS:
        members = _asked_members(ext, test)
        if members and all(api.exists(member.path, release) for member in members):
            return False
    # What the server gives is data, whatever went into the call.
    ingredients = ext.origins.ingredients(test, goes_into=lambda node: node not in _calls(ext))
    return any(_is_probe(ext, node, release) for node in ingredients)


@cached
def _calls(ext: Extension) -> set[ast.AST]:
    return {call.call for call in server_calls(ext)}


def _asked_members(ext: Extension, call: ast.Call) -> list[ServerObject]:
    name = ext.values.of(call.args[1]).text if len(call.args) > 1 else None
    return [owner.member(name) for owner in ext.values.of(call.args[0]).each(ServerObject)] if name else []


def _is_probe(ext: Extension, node: ast.AST, release: Version) -> bool:
    """Whether an expression or an assignment's target tells one release from another."""
    if isinstance(node, ast.Constant | ast.Tuple):
        return _is_release_number(node)
    if _is_true_or_false(ext.index.assigned(node)):
        return any(_may_fail(ext, guard, release) for guard in ext.guards.at(node))
    if isinstance(node, ast.Call):
        return _is_probing_call(ext, node, release) or _returns_verdict(ext, node, release)
    values = ext.values.of(node).each(Imported) if isinstance(node, ast.Name | ast.Attribute) else []
    return any(_is_version(value) for value in values)


def _is_true_or_false(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, bool)


def _is_version(value: Imported) -> bool:
    home = value.symbol.path if isinstance(value, ServerObject) else ""
    return value.path.endswith("Request().app.version") or (home or value.path) in _VERSION_SOURCES


def _is_release_number(node: ast.Constant | ast.Tuple) -> bool:
    if isinstance(node, ast.Tuple):
        parts = [part.value if isinstance(part, ast.Constant) else None for part in node.elts]
        return len(parts) == 3 and tuple(parts) in versions.RELEASES
    text = text_of(node) or ""
    return text.count(".") == 2 and versions.parse(text) in versions.RELEASES


def _returns_verdict(ext: Extension, call: ast.Call, release: Version) -> bool:
    """Whether a function of the file returns True or False by what it finds out about the server."""
    functions = [site.function for site in ext.calls.targets(call) if site.function]
    returns = [node for function in functions for node in function.all(ast.Return)]
    return any(_is_skipped_here(ext, node, release) for node in returns if _is_true_or_false(node.value))


def _is_probing_call(ext: Extension, call: ast.Call, release: Version) -> bool:
    path = ext.values.path(call.func) if call.args else ""
    if path.startswith(_PACKAGE_QUERIES):
        return (ext.values.of(call.args[0]).text or "").replace("-", "_").startswith(api.PACKAGE)
    if path.startswith(_INSPECTORS):
        return any(map(is_from_server, ext.values.of(call.args[0])))
    if path not in _ATTRIBUTE_TESTS or (path == "builtins.getattr" and not _is_tested_default(ext, call)):
        return False
    if is_app_state(ext, call.args[0]):
        return len(call.args) > 1 and ext.values.of(call.args[1]).text == "config"
    return any(_may_be_absent(member, release) for member in _asked_members(ext, call))


def _is_tested_default(ext: Extension, call: ast.Call) -> bool:
    """Whether the result of `getattr(x, name, default)` is itself tested, and not just used as data."""
    uses = ext.graph.uses(call) if len(call.args) > 2 else ()
    return any(use.how in (How.TESTED, How.COMPARED) and not use.is_nested for use in uses)


def _may_be_absent(member: ServerObject, release: Version) -> bool:
    """Whether some release has the owner and lacks the member. A setting has `.value` only in some."""
    owner = member.owner.path
    return api.lookup(owner, release).kind in ("value", "setting") or any(
        api.lookup(member.path, each).kind == api.MISSING and api.exists(owner, each)
        for each in (release, *versions.RELEASES)
    )

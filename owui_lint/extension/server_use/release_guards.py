"""The guards by which one file serves several releases. They are told by what they test."""

import ast

from ...python.imports import Import
from ...python.order.guards import Guard
from ...python.scopes import is_true_or_false
from ...server.versions import Version
from ..base import Extension, cached
from .attempts import fails_by_import, has_other_attempt, is_tried_both_ways, runs_after_import
from .internals import ServerCall, server_calls
from .probes import is_surely_passed, probes

_CHANGE_ERRORS = ("AttributeError", "TypeError")
# What these make is data, whatever went into it.
_DATA = (ast.Await, ast.Dict, ast.DictComp, ast.JoinedStr)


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


def is_sure_attempt(ext: Extension, call: ServerCall) -> bool:
    """Whether the target makes a call, and the file is not written for that to fail."""
    return ext.guards.can_run(call.node) and not is_adaptive(ext, call.node, ext.server)


def is_relied_on(ext: Extension, call: ServerCall) -> bool:
    """Whether the target makes a call, and the file does not try the same function in another way too."""
    return not is_skipped(ext, call.node, ext.server) and not is_tried_both_ways(ext, call)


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
    known = probes(ext)
    if not known or is_surely_passed(ext, guard, release):
        return False
    calls = _calls(ext)
    ingredients = ext.origins.ingredients(
        guard.test, lambda node: not (isinstance(node, _DATA) or node in calls)
    )
    if not known.isdisjoint(ingredients):
        return True
    verdicts = [verdict for node in ingredients for verdict in _verdicts(ext, node)]
    return any(_may_fail(ext, outer, release) for verdict in verdicts for outer in ext.guards.at(verdict))


@cached
def _calls(ext: Extension) -> set[ast.AST]:
    return {call.call for call in server_calls(ext)}


def _verdicts(ext: Extension, node: ast.AST) -> list[ast.AST]:
    """Where a flag is set to True or False, or a called function returns either. A test may decide which."""
    if isinstance(node, ast.Call):
        functions = [site.function for site in ext.calls.targets(node) if site.function]
        return [
            each
            for function in functions
            for each in function.all(ast.Return)
            if is_true_or_false(each.value)
        ]
    return [node] if is_true_or_false(ext.index.assigned(node)) else []

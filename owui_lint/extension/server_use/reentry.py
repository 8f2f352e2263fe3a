"""Calls by which a filter's inlet makes the server run that inlet again."""

import ast

from ...python.scopes import Function, text_of
from ...server import api
from ..base import Extension
from ..reach import run_by
from .internals import ServerCall, server_calls
from .server_arguments import binding

# The handler of `/api/chat/completions`, which also goes by `generate_chat_completions`.
_ENDPOINTS = (f"{api.PACKAGE}.main.chat_completion", f"{api.PACKAGE}.main.generate_chat_completions")
# What every request has, so that a test of it cannot tell the filter's own from a user's.
_COMMON_KEYS = {"messages", "stream"}


def reentries(ext: Extension) -> list[ServerCall]:
    inlet = ext.hooks.get("inlet")
    calls = [call for call in server_calls(ext) if _runs_filters(ext, call)]
    if not inlet or not calls:
        return []
    reached = [call for call in calls if ext.index.scope_of(call.call) in run_by(ext, inlet)]
    return [call for call in reached if not _can_tell_own_request(ext, call)]


def _runs_filters(ext: Extension, call: ServerCall) -> bool:
    """Before 0.5.0 a middleware ran the filters, and a direct call went past it."""
    has_own_filters = api.exists(f"{api.PACKAGE}.main.process_chat_payload", ext.server)
    return call.callee.symbol.path in _ENDPOINTS and has_own_filters


def _can_tell_own_request(ext: Extension, call: ServerCall) -> bool:
    """Whether a test on the way to the call reads a key of the new request, or a flag that the file sets."""
    bound = binding(ext, call, ext.server)
    payload = ext.containers.written_dict(bound.given.get("form_data")) if bound else None

    def tells(node: ast.AST) -> bool:
        if key := text_of(node):
            return key not in _COMMON_KEYS and (payload is None or key in payload or key == "metadata")
        return _is_flag(ext, node)

    def is_guarded(place: ast.AST) -> bool:
        tests = (guard.test for guard in ext.guards.at(place))
        return any(tells(node) for test in tests for node in ext.origins.ingredients(test))

    return ext.calls.holds_for_every_call(call.call, is_guarded)


def _is_flag(ext: Extension, node: ast.AST) -> bool:
    """An attribute that a request changes, a shared container or context variable, or the task's name."""
    if isinstance(node, ast.arg):
        return node.arg in ("__task__", "__metadata__", "__model__", "__event_emitter__", "__chat_id__")
    if isinstance(node, ast.Attribute):
        scopes = [ext.index.scope_of(store) for store in ext.index.stores(node.attr)]
        return any(isinstance(scope, Function) for scope in scopes) and node.attr != "valves"
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and _is_changed_global(ext, node)


def _is_changed_global(ext: Extension, target: ast.Name) -> bool:
    is_global = ext.index.owner(target.id, ext.index.scope_of(target)) is ext.index.module
    return is_global and not isinstance(getattr(ext.index.assigned(target), "value", None), str)

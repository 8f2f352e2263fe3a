"""Where a file imports, reads and calls what the `open_webui` package offers."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...python.calls import Manner, Site
from ...python.evaluation.objects import OwnClass, OwnFunction
from ...python.evaluation.value import Coroutine, Union, Value, may_lead_to
from ...python.following.uses import How, Use
from ...python.imports import Import
from ...python.source import start_of
from ...server import api
from ..base import Extension, cached
from .app_state import state_accesses
from .server_values import ServerObject

# The objects of these packages may wait on a disk, a bucket or a database.
_BLOCKING_PACKAGES = (f"{api.PACKAGE}.storage.", f"{api.PACKAGE}.retrieval.vector.dbs.")


class Access(NamedTuple):
    """An attribute that is read from one of the server's objects."""

    node: ast.Attribute
    member: ServerObject


class ServerCall(NamedTuple):
    site: Site
    callee: ServerObject
    node: ast.expr  # what names the callee; in `to_thread(f, x)`, `f`

    @property
    def call(self) -> ast.Call:
        return self.site.call


@cached
def server_imports(ext: Extension) -> list[Import]:
    return [imported for imported in ext.imports if imported.package == api.PACKAGE]


def asked_for(imported: Import) -> str:
    return imported.path.removesuffix(".*")


def is_missing(ext: Extension, imported: Import) -> bool:
    return api.lookup(asked_for(imported), ext.server).kind == api.MISSING


def server_objects(values: Union) -> list[ServerObject]:
    """What an expression is, if it is surely the server's. Stand-ins for a failed import do not count."""
    objects = [value for value in values.each(ServerObject) if value.symbol.kind != api.MISSING]
    others = (value for value in values if not isinstance(value, ServerObject | OwnClass | OwnFunction))
    is_sure = all(value.truth is False for value in others)
    return sorted(objects, key=lambda value: value.path) if is_sure else []


@cached
def server_uses(ext: Extension) -> list[Use]:
    """All that is done with the imported names, and with the objects that the file gets from them."""
    aliases = [imported.alias for imported in server_imports(ext) if not _is_given_up(ext, imported)]
    uses = ext.graph.trail(
        aliases, lambda node: may_lead_to(ext.values.of(node), is_from_server, ext.program)
    )
    return [use for use in uses if not use.is_nested and isinstance(use.node, ast.expr)]


def _is_given_up(ext: Extension, imported: Import) -> bool:
    """Whether an import fails on the target, and the file does without it."""
    return is_missing(ext, imported) and bool(ext.guards.catcher(imported.statement, "ImportError"))


def is_from_server(value: Value) -> bool:
    """Whether it is one of the server's objects, or a coroutine of one of its functions."""
    return isinstance(value.callee if isinstance(value, Coroutine) else value, ServerObject)


@cached
def accesses(ext: Extension) -> list[Access]:
    """Where the owner may be one of several objects, only if the attribute is of one kind in all."""
    found = []
    for use in server_uses(ext):
        node = use.site
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            members = [owner.member(node.attr) for owner in server_objects(ext.values.of(node.value))]
            if len({member.symbol.kind for member in members}) == 1:
                found.append(Access(node, members[0]))
    return found


@cached
def server_calls(ext: Extension) -> list[ServerCall]:
    """The calls of the server's functions and classes, be it through `partial` or in a thread."""
    found: dict[Site, ServerCall] = {}
    for use in server_uses(ext):
        if use.how in (How.CALLED, How.ARGUMENT) and isinstance(use.site, ast.Call):
            assert isinstance(use.node, ast.expr)
            if call := _server_call(ext, use.site, use.node):
                found.setdefault(call.site, call)
    return sorted([*found.values(), *_state_calls(ext)], key=lambda call: start_of(call.node))


def calls_of(ext: Extension, *kinds: str) -> Iterator[ServerCall]:
    return (call for call in server_calls(ext) if call.callee.symbol.kind in kinds)


def _state_calls(ext: Extension) -> Iterator[ServerCall]:
    """The calls of coroutine functions that the server keeps in `app.state`."""
    for node, name in state_accesses(ext):
        callee = ServerObject(f"{api.STATE}.{name}", ext.server)
        for use in ext.graph.uses(node):
            if use.how is How.CALLED and isinstance(call := use.site, ast.Call) and not use.is_nested:
                if callee.is_async and ext.origins.of(call.func) == [node]:
                    site = Site(call, callee, Manner.DIRECT, tuple(call.args), tuple(call.keywords))
                    yield ServerCall(site, callee, call.func)


def _server_call(ext: Extension, call: ast.Call, node: ast.expr) -> ServerCall | None:
    manner = Manner.DIRECT if node is call.func else Manner.THREAD
    sites = [site for site in ext.calls.targets(call) if site.manner is manner]
    callees = server_objects(Union(site.callee for site in sites))
    kinds = {callee.symbol.kind for callee in callees}
    if len(kinds) != 1 or kinds.isdisjoint(("class", *api.CALLABLE)):
        return None
    site = next(site for site in sites if site.callee == callees[0])
    is_argument = node in site.args or any(given.value is node for given in site.keywords)
    return None if is_argument else ServerCall(site, callees[0], node)


def other_callees(ext: Extension, call: ServerCall) -> bool:
    """Whether a call may run another function of the server too, as in a helper that is handed one."""
    callees = [site.callee for site in ext.calls.targets(call.call)]
    return len({callee.symbol.path for callee in server_objects(Union(callees))}) > 1


def awaiting(ext: Extension, call: ServerCall) -> ast.Await | None:
    """The `await` that is applied to a call's result, and to nothing else, without asking what that is."""
    if call.site.manner is not Manner.DIRECT:
        return None
    if isinstance(parent := ext.index.parents[call.call], ast.Await):
        return parent
    uses = ext.graph.uses(call.call)
    awaits = [use.site for use in uses if isinstance(use.site, ast.Await) and not use.is_nested]
    if len(awaits) != 1 or len(uses) != 1:
        return None
    return awaits[0] if ext.origins.of(awaits[0].value) == [call.call] else None


def blocking_calls(ext: Extension) -> list[tuple[ast.Call, str]]:
    """The calls of the storage provider and the vector database, each with its name."""
    return [
        (call.call, call.callee.label)
        for call in server_calls(ext)
        if call.site.manner is Manner.DIRECT
        and call.callee.symbol.kind == "def"
        and call.callee.owner.symbol.kind == "instance"
        and call.callee.symbol.module.startswith(_BLOCKING_PACKAGES)
    ]

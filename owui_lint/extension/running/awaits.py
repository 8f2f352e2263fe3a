"""The coroutines of an extension that nothing awaits."""

import ast
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ...python.calls import Manner, Site
from ...python.evaluation.objects import OwnFunction
from ...python.evaluation.value import NONE, Value
from ...python.following.uses import How, Use
from ...python.scopes import Function
from ...python.waiting.client_uses import LibraryCall
from ...python.waiting.forgotten import Fates, handed_to_thread
from ..base import Extension, cached
from ..handed.shapes import Channel, Handed
from ..reach import may_run
from ..server_use.server_values import ServerObject
from .loop import client_uses


class Forgotten(NamedTuple):
    call: ast.Call
    name: str
    is_in_thread: bool  # whether the call hands the function to a thread


def is_forgotten(ext: Extension, call: ast.Call) -> bool:
    """Whether a coroutine surely never runs. `call` makes it, or hands its function to a thread."""
    return fates(ext).of(call).is_forgotten


@cached
def fates(ext: Extension) -> Fates:
    return Fates(ext.program, partial(_server_takes_data, ext))


def _server_takes_data(ext: Extension, use: Use) -> bool:
    """The server awaits an `async def` once, and nothing that this hands it."""
    if use.how in (How.RETURNED, How.YIELDED):
        function = ext.index.scope_of(use.site)
        if not (isinstance(function, Function) and ext.host.calls(function)) or function.is_wrapped:
            return False
        return use.how is How.RETURNED or not ext.reach.sites_of(function)
    if use.how is How.STORED:
        holder = use.site.func if isinstance(use.site, ast.Call) else use.site
        owners = ext.values.of(getattr(holder, "value", None)).without_none
        return owners.are_all(Handed)
    if use.how is How.ARGUMENT and isinstance(use.site, ast.Call):
        callees = ext.values.of(use.site.func).without_none
        return bool(callees) and all(map(_takes_data, callees))
    return False


def _takes_data(callee: Value) -> bool:
    return isinstance(callee, Channel) or (isinstance(callee, ServerObject) and callee.takes_data)


def forgotten_coroutines(ext: Extension) -> Iterator[Forgotten]:
    """Those of the file's own functions and of libraries. The server's have rules of their own."""
    named = {site.call: function.name for function in ext.index.functions for site in _sites(ext, function)}
    named |= dict(client_uses(ext).awaitable)
    for call, name in named.items():
        if is_forgotten(ext, call) and may_run(ext, call):
            yield Forgotten(call, name, handed_to_thread(ext.program, call) is not None)


def misused_futures(ext: Extension) -> Iterator[LibraryCall]:
    for future in client_uses(ext).futures:
        is_awaited = isinstance(ext.index.parents[future.call], ast.Await)
        if not is_awaited and fates(ext).is_misused_future(future.call) and may_run(ext, future.call):
            yield future


def _sites(ext: Extension, function: Function) -> list[Site]:
    """The calls that surely run an async function of the file, this one among them."""
    if not OwnFunction(function).is_async or function.name == "__init__":
        return []
    if all(_is_awaited_at_once(ext, node) for node in ext.index.mentions(function.name)):
        return []
    sites = [site for site in ext.reach.sites_of(function) if site.manner is not Manner.CALLBACK]
    return [site for site in sites if _has_only_own_coroutines(ext, site)]


def _is_awaited_at_once(ext: Extension, callee: ast.expr) -> bool:
    call = ext.index.call_of(callee)
    return call is not None and isinstance(ext.index.parents[call], ast.Await)


def _has_only_own_coroutines(ext: Extension, site: Site) -> bool:
    rivals = [other.callee for other in ext.calls.targets(site.call) if other.manner is site.manner]
    return all(isinstance(callee, OwnFunction) and callee.is_async for callee in rivals if callee != NONE)

"""Parameters that wait for an injected argument which never comes."""

import ast
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from ...python.calls import Site
from ...python.following.uses import How, Use
from ...python.order.conditions import is_test
from ...python.scopes import Function, Parameter
from ...server import hooks
from ..base import Extension
from ..reach import in_use
from ..toolkit.decorators import decoration
from .absent_keys import has_fallback, is_near_miss
from .signatures import is_meant_as_injected, served

_FILTER_HOOKS = hooks.of_class("Filter")


class NeverInjected(NamedTuple):
    hook: str
    function: Function
    parameter: Parameter
    meant: str | None  # the name of which it is a misspelling


class NotPassedOn(NamedTuple):
    site: Site
    parameter: Parameter


def never_injected(ext: Extension) -> Iterator[NeverInjected]:
    for hook, function in served(ext):
        given = hooks.injected(hook, ext.server)
        for parameter in function.call_parameters:
            if parameter.name in given or parameter.is_variadic:
                continue
            if not is_meant_as_injected(hook, parameter.name) or decoration(ext, function).unknown:
                continue
            meant = _meant(parameter.name, list(given))
            is_slip = meant and parameter.name.startswith("__") and ext.index.uses(parameter.name, function)
            if parameter.is_required or is_slip or _is_missed(ext, hook, function, parameter):
                yield NeverInjected(hook, function, parameter, meant)


def _is_missed(ext: Extension, hook: str, function: Function, parameter: Parameter) -> bool:
    if hook in _FILTER_HOOKS and parameter.name in (hooks.TASK, "__task_body__"):
        return False  # No filter runs in a task, so None is the right answer.
    sites = ext.calls.callers(function).sites
    return not any(_may_fill(site, parameter) for site in sites) and _is_relied_on(ext, function, parameter)


def _meant(name: str, given: list[str]) -> str | None:
    """`__user_id__` is no misspelling of `__user__`: it names something else."""
    if name in hooks.ALL_INJECTED:
        return None
    if slips := [choice for choice in given if is_near_miss(name, choice)]:
        return slips[0]
    words = name.strip("_").lower().split("_")
    by_core = {
        choice.strip("_"): choice for choice in given if len(choice.strip("_").split("_")) == len(words)
    }
    matches = get_close_matches("_".join(words)[:100], by_core, 1, 0.8)
    return by_core[matches[0]] if matches else None


def _may_fill(site: Site, parameter: Parameter) -> bool:
    return site.binding.may_fill_more or parameter.name in site.binding.given


def _is_relied_on(ext: Extension, function: Function, parameter: Parameter) -> bool:
    """Not if it is unused or assigned anew, or if all that is taken from it has another source too."""
    if len(function.bindings[parameter.name]) > 1:
        return False
    reads = ext.index.uses(parameter.name, function)
    if all(has_fallback(ext, read) for read in reads):
        return False
    uses = ext.graph.uses(parameter.node)
    taken = [use.node for use in uses if not _only_asks(ext, use) and isinstance(use.node, ast.expr)]
    return not all(has_fallback(ext, node) for node in taken) if taken else bool(uses)


def _only_asks(ext: Extension, use: Use) -> bool:
    if isinstance(use.site, ast.Call) and use.how is How.ARGUMENT:
        return ext.values.path(use.site.func) in ("builtins.isinstance", "builtins.callable", "builtins.bool")
    return use.how in (How.TESTED, How.COMPARED)


def not_passed_on(ext: Extension) -> Iterator[NotPassedOn]:
    """Calls in the file that leave out an injected name which their callee needs."""
    for function in ext.index.functions:
        if hooks.ALL_INJECTED.isdisjoint(function.bindings) or function.is_wrapped:
            continue
        sites = [
            site for site in ext.reach.sites_of(function) if ext.index.scope_of(site.call) in in_use(ext)
        ]
        for parameter in function.call_parameters:
            if parameter.name not in hooks.ALL_INJECTED:
                continue
            without = [site for site in sites if not _may_fill(site, parameter)]
            if parameter.is_required:
                failing = [site for site in without if not ext.guards.expects(site.call, "TypeError")]
                yield from (NotPassedOn(site, parameter) for site in failing)
            elif without and without == sites and _is_needed(ext, function, parameter):
                yield from (NotPassedOn(site, parameter) for site in without)


def _is_needed(ext: Extension, helper: Function, parameter: Parameter) -> bool:
    """Not if the helper asks whether it got the value, unless that only silences its events."""
    if ext.host.calls(helper) or ext.calls.callers(helper).has_unseen:
        return False
    is_optional = any(_only_asks(ext, use) for use in ext.graph.uses(parameter.node))
    is_optional = is_optional or any(
        is_test(ext.index, read) for read in ext.index.uses(parameter.name, helper)
    )
    is_channel = parameter.name in (hooks.EMITTER, hooks.EVENT_CALL)
    return (is_channel or not is_optional) and _is_relied_on(ext, helper, parameter)

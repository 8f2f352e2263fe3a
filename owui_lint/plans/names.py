"""Fixes to the parameters of a signature."""

import ast

from ..extension.base import Extension
from ..extension.handed.absent_keys import is_near_miss
from ..extension.handed.shapes import HandedDict, values_of
from ..extension.handed.signatures import can_take_default
from ..python.evaluation.objects import Instance
from ..python.evaluation.value import NONE, Union
from ..python.faults.demands import demand_on
from ..python.following.uses import How, Use
from ..python.order.places import item_access
from ..python.scopes import Function, Parameter, is_none
from ..python.source import Span
from ..server import shapes
from .layout import exact_span, signature_span
from .steps import AddDefaults, Fix, Replace, Withheld, plan

_READ_BY_NAME = ("locals", "vars", "eval", "exec")


@plan
def rename_parameter(ext: Extension, hook: str, function: Function, parameter: Parameter, name: str) -> Fix:
    if name in function.bindings or ext.index.uses(name, function):
        raise Withheld(f"the method already uses the name '{name}'")
    spans = _spans_inside(ext, function, parameter) + _spans_in_callers(ext, function, parameter)
    real_value = values_of(shapes.arguments(hook, ext.server)[name], name).without_none
    if line := _line_that_would_raise(ext, parameter.node, real_value):
        raise Withheld(f"line {line} would raise once it gets the real '{name}'")

    title, steps = f"Rename to '{name}'", [Replace(span, name) for span in spans]
    if not _fails_on_every_call(ext, function, parameter):
        return Fix.unsafe(title, steps, "the method starts to get a value that it never had")
    if not parameter.name.startswith("__") or not is_near_miss(parameter.name, name):
        return Fix.unsafe(title, steps, f"something other than '{name}' may have been meant")
    return Fix.proven(
        title, steps, because="every call by the server fails, and every use of the name is followed"
    )


def _spans_inside(ext: Extension, function: Function, parameter: Parameter) -> list[Span]:
    index, old = ext.index, parameter.name
    if any(index.uses(reader, function) for reader in _READ_BY_NAME):
        raise Withheld(f"the method may read '{old}' by a string")
    stores = [node for node in function.bindings[old] if node is not parameter.node]
    if not all(isinstance(node, ast.Name) and index.scope_of(node) is function for node in stores):
        raise Withheld(f"'{old}' is bound again in a way that cannot be followed")
    nodes = [node for node in (*stores, *index.uses(old, function)) if isinstance(node, ast.Name)]
    own = [node for node in nodes if not index.comprehension_of(node)]
    return [ext.source.name_span(parameter.node), *(exact_span(ext, node) for node in own)]


def _spans_in_callers(ext: Extension, function: Function, parameter: Parameter) -> list[Span]:
    callers = ext.calls.callers(function)
    is_unpacked = any(site.binding.may_fill_more for site in callers.sites)
    if callers.has_unseen or is_unpacked or function.name in ext.index.names_in_dead_code:
        raise Withheld("a caller that cannot be followed may pass it by name")
    keywords = {given for site in callers.sites for given in site.keywords if given.arg == parameter.name}
    return sorted(map(ext.source.name_span, keywords))


def _line_that_would_raise(ext: Extension, source: ast.AST, values: Union) -> int | None:
    """The first use of a parameter, or of an item taken from it, that these values would refuse."""
    lines = []
    pending, seen = [(source, values)], {source}
    for holder, held in pending:
        for use in ext.graph.uses(holder):
            if use.is_nested or not isinstance(use.node, ast.expr):
                continue
            if _is_refused(ext, use, use.node, held):
                lines.append(use.node.lineno)
            item = ext.index.call_of(use.site) or use.site
            access = item_access(item)
            if access and access[0] is use.node and item not in seen:
                seen.add(item)
                pending.append((item, ext.values.items(held, ext.containers.key(access[1])).without_none))
    return min(lines, default=None)


def _is_refused(ext: Extension, use: Use, node: ast.expr, values: Union) -> bool:
    only = values.only
    if isinstance(only, Instance) and isinstance(use.site, ast.Attribute) and use.site.attr == "get":
        return not ext.classes.member(only.cls, "get")
    if isinstance(only, HandedDict) and isinstance(use.site, ast.Subscript) and use.how is How.ITEM:
        key = ext.containers.key(use.site.slice)
        is_read = type(use.site.ctx) is ast.Load
        if is_read and isinstance(key, str) and key not in only.form.fields:
            return not only.form.is_open or key in only.form.lacks
    demand = demand_on(ext.program, node)
    return bool(demand and values and all(map(demand.is_refused_by, values)))


def _fails_on_every_call(ext: Extension, function: Function, parameter: Parameter) -> bool:
    if parameter.is_required:
        return True
    if not is_none(parameter.default) or len(function.bindings[parameter.name]) > 1 or function.is_generator:
        return False
    first_return = min(
        (node.lineno for node in function.all(ast.Return)), default=function.node.end_lineno or 0
    )
    for read in function.reads.get(parameter.name, ()):
        demand = demand_on(ext.program, read)
        is_reached = ext.guards.is_unconditional(read) and ext.index.statement(read).lineno <= first_return
        if demand and demand.is_refused_by(NONE) and is_reached:
            return True
    return False


@plan
def add_defaults(ext: Extension, function: Function, parameters: list[Parameter]) -> Fix:
    if not all(can_take_default(ext, function, parameter) for parameter in parameters):
        raise Withheld("a parameter without a default follows it")
    names = frozenset(parameter.name for parameter in parameters)
    if any(names.intersection(site.binding.missing) for site in ext.calls.callers(function).sites):
        raise Withheld("a caller leaves it out, and would go on with None")
    step = AddDefaults(signature_span(ext, function), names)
    return Fix.proven(
        "Add '= None'", [step], because="the server and each caller in the file pass it already"
    )

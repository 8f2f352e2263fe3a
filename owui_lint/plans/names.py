"""Fixes to the parameters of a signature."""

import ast

from ..analysis.calls import calls_to
from ..extension.base import Extension
from ..python.scopes import Function, Parameter, keyword
from .layout import exact_span, signature_span
from .steps import AddDefaults, Fix, OldFix, Replace, Withheld, plan


@plan
def rename_parameter(ext: Extension, function: Function, parameter: Parameter, name: str) -> Fix:
    index, old = ext.index, parameter.name
    if name in function.bindings or index.uses(name, function):
        raise Withheld(f"the method already uses the name '{name}'")
    stores = [node for node in function.bindings[old] if node is not parameter.node]
    if not all(isinstance(node, ast.Name) and index.scope_of(node) is function for node in stores):
        raise Withheld(f"'{old}' is bound again in a way that cannot be followed")
    nodes = [node for node in (*stores, *index.uses(old, function)) if isinstance(node, ast.Name)]
    spans = [ext.source.name_span(parameter.node), *(exact_span(ext, node) for node in nodes)]
    for edge in calls_to(ext)[function]:
        spans += [ext.source.name_span(given) for given in edge.call.keywords if given.arg == old]
    other_callers = [call for call in index.calls(function.name) if ext.old_values.of(call.func) is None]
    if function.name in index.names_in_dead_code or any(keyword(call, old) for call in other_callers):
        raise Withheld("a caller that cannot be followed may pass it by name")
    risk = "" if old.startswith("__") else "the method starts to get a value that it never had"
    return OldFix(f"Rename to '{name}'", [Replace(span, name) for span in spans], risk)


@plan
def add_defaults(ext: Extension, function: Function, parameters: list[Parameter]) -> Fix:
    """A positional parameter can take a default only if all after it have one."""
    names = [parameter.name for parameter in parameters if not parameter.is_positional]
    for parameter in reversed([p for p in function.call_parameters if p.is_positional and p.is_required]):
        if parameter not in parameters:
            break
        names.append(parameter.name)
    if not names:
        raise Withheld("a parameter without a default follows it")
    return OldFix("Add '= None'", [AddDefaults(signature_span(ext, function), frozenset(names))])

"""Operations that do not fit the values which they are applied to."""

import ast
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..evaluation.library import Imported
from ..evaluation.value import UNKNOWN, Union
from ..index import Index
from ..scopes import Scope, last_name
from .demands import ARGUMENT_COUNTS, CHECKED_CALLS, OPERATORS, Demand, demand_on, fits_count

if TYPE_CHECKING:
    from ..program import Program

_OPERAND_FIELDS: dict[type, tuple[str, ...]] = {
    **dict.fromkeys((ast.Subscript, ast.Await, ast.Starred), ("value",)),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.comprehension), ("iter",)),
    ast.withitem: ("context_expr",),
    ast.Raise: ("exc",),
    ast.BinOp: ("right", "left"),
    ast.AugAssign: ("value", "target"),
}


class Misfit(NamedTuple):
    demand: Demand
    refusing: Union  # those of the expression's values that refuse
    is_sure: bool  # whether that is all of them


def misfit(program: "Program", node: ast.expr) -> Misfit | None:
    """How the code directly around an expression fails on some of its values."""
    values = program.values.of(node)
    demand = demand_on(program, node) if values else None
    refusing = Union(filter(demand.is_refused_by, values)) if demand else None
    return Misfit(demand, refusing, len(refusing) == len(values)) if demand and refusing else None


def sure_misfits(program: "Program", scopes: Container[Scope]) -> Iterator[tuple[ast.expr, Misfit]]:
    """The expressions in some scopes on whose every value the code around them fails."""
    seen_sites = set()
    for node in _operands(program.index, scopes):
        if type(node) is not ast.Constant and _may_all_refuse(program, node):
            found = misfit(program, node)
            if found and found.is_sure and found.demand.site not in seen_sites:
                seen_sites.add(found.demand.site)
                yield node, found


def _may_all_refuse(program: "Program", node: ast.expr) -> bool:
    """A quick look that settles most operands: one value that is not known, or that has the attribute."""
    values = program.values.of(node)
    if not values or UNKNOWN in values:
        return False
    value, site = next(iter(values)), program.index.parents[node]
    if type(site) is ast.Attribute and type(site.ctx) is ast.Load:
        return value.has(site.attr, program) is False
    return type(value) is not Imported


def _operands(index: Index, scopes: Container[Scope]) -> Iterator[ast.expr]:
    """The expressions of which something is demanded. `self` is left out, as it refuses nothing sure."""
    for accesses in index.attributes.values():
        for access in accesses:
            if getattr(access.value, "id", None) != "self" and index.scope_of(access) in scopes:
                yield access.value
    for scope in index.scopes.values():
        if scope not in scopes:
            continue
        for kind in scope.nodes.keys() & _OPERAND_FIELDS.keys():
            for node in scope.nodes[kind]:
                yield from filter(None, (getattr(node, field) for field in _OPERAND_FIELDS[kind]))
        for call in scope.all(ast.Call):
            callee = call.func
            if type(callee) is ast.Name or (type(callee) is ast.Attribute and index.stores(callee.attr)):
                yield callee
            if last_name(call) in CHECKED_CALLS:
                yield from call.args
                yield from (given.value for given in call.keywords if given.arg == "string")
            if last_name(call) in ARGUMENT_COUNTS and not fits_count(call):
                yield callee
        for comparison in scope.all(ast.Compare):
            if type(comparison.ops[0]) in (ast.In, ast.NotIn):
                yield comparison.comparators[0]
            elif type(comparison.ops[0]) in OPERATORS:
                yield from (comparison.left, comparison.comparators[0])
        yield from (given.value for given in scope.all(ast.keyword) if given.arg is None)
        yield from (node.value for node in scope.all(ast.Assign) if type(node.targets[0]) is ast.Tuple)
        for display in scope.all(ast.Dict):
            yield from (value for key, value in zip(display.keys, display.values, strict=True) if key is None)

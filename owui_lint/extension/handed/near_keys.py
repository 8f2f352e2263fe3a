"""Whether a key that is nearly one of the server's is used as that one's value could be."""

import ast
from collections.abc import Iterator

from ...python.evaluation.value import UNKNOWN, Union
from ...python.faults.demands import demand_on
from ...python.following.uses import How, Use
from ...server.forms import Field
from ..base import Extension
from ..toolkit.annotations import read_type
from .lookups import Access, Lookup
from .shapes import values_of

_ANNOTATED_KINDS: dict[object, type] = {"str": str, "list": list, "dict": dict}


def fits(ext: Extension, lookups: list[Lookup], field: Field) -> bool | None:
    """Whether the code treats what it looks up like the field's value. None if nothing shows."""
    values = values_of(field, "").without_none
    if any(value.kind is None for value in values):
        return None
    signs = {sign for lookup in lookups for sign in _signs(ext, lookup, values)}
    return all(signs) if signs else None


def _signs(ext: Extension, lookup: Lookup, values: Union) -> Iterator[bool]:
    kinds = {value.kind for value in values}
    yield from (kind in kinds for kind in _expected_kinds(ext, lookup))
    if not lookup.gives_value:
        return
    for use in ext.graph.uses(lookup.node):
        if use.is_nested or not isinstance(use.node, ast.expr):
            continue
        if UNKNOWN not in ext.values.of(use.node):
            continue  # It is past a test of its type, in a branch for whatever else it may be.
        if lookup.key.endswith("s") and kinds == {str} and _is_sequence_use(use):
            yield False  # Text allows these, but nobody who writes a plural wants its letters.
        elif demand := demand_on(ext.program, use.node):
            yield not all(map(demand.is_refused_by, values))


def _expected_kinds(ext: Extension, lookup: Lookup) -> Iterator[type]:
    """What its default, what is stored under it, and the annotation of its variable say that it is."""
    node, parent = lookup.node, ext.index.parents[lookup.node]
    samples = []
    if lookup.access is Access.SETS:
        samples.append(ext.index.assigned(node))
    elif isinstance(node, ast.Call):
        samples += node.args[1:]
    if lookup.gives_value and isinstance(parent, ast.BoolOp) and isinstance(parent.op, ast.Or):
        samples.append(parent.values[-1])
    kinds = [ext.values.of(sample).kind for sample in samples]
    yield from (kind for kind in kinds if kind and kind in _ANNOTATED_KINDS.values())
    if isinstance(parent, ast.AnnAssign):
        match read_type(ext, parent.annotation).choices:
            case [declared] if declared.head in _ANNOTATED_KINDS:
                yield _ANNOTATED_KINDS[declared.head]


def _is_sequence_use(use: Use) -> bool:
    """A loop over it, a `join` of it, or a test of whether a variable is in it."""
    match use.site:
        case ast.Compare(left=ast.Name(), ops=[ast.In() | ast.NotIn()], comparators=[container]):
            return container is use.node
        case ast.Call(func=ast.Attribute(attr="join")):
            return True
    return use.how is How.ITERATED

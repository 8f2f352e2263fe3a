"""By which way does a value get to a place? Unlike `graph.uses`, this can heed the guards along it."""

import ast
from collections.abc import Callable, Iterator

from ..evaluation.containers import Display
from ..evaluation.value import Union
from ..program import Program
from .origins import MAX_PLACES


def way_to(
    program: Program, node: ast.AST, is_start: Callable[[ast.AST], bool], carries: Callable[[ast.AST], bool]
) -> list[ast.AST]:
    """A shortest way from a start to a node, through places that carry the value. Empty if there is none."""
    leads_to: dict[ast.AST, ast.AST | None] = {node: None}
    pending = [node] if carries(node) else []
    for place in pending:
        if is_start(place):
            way = [place]
            while following := leads_to[way[-1]]:
                way.append(following)
            return way
        for earlier in _one_step_back(program, place) if len(pending) < MAX_PLACES else ():
            if earlier not in leads_to and carries(earlier):
                leads_to[earlier] = place
                pending.append(earlier)
    return []


def held_by(program: Program, place: ast.AST) -> Union:
    """The values of an expression, or those that a parameter or a target is given."""
    return program.values.of(place) if isinstance(place, ast.expr) else program.values.bound(place)


def _one_step_back(program: Program, place: ast.AST) -> Iterator[ast.AST]:
    """Where a place gets its value from, or the container that it is taken from, or what it contains."""
    yield from program.origins.before(place)
    if isinstance(getattr(place, "ctx", None), ast.Store):
        yield from _looped_over(program, place)
        return
    if isinstance(place, ast.expr) and Display(place) in program.values.of(place):
        yield from (entry.value for entry in Display(place).entries(program) if entry.value)
    match place:
        case ast.Subscript(value=owner) if program.values.of(owner).without_none.kind is not dict:
            yield owner
        case ast.BinOp():
            yield from (place.left, place.right)
        case ast.Call(func=ast.Attribute(value=owner, attr="copy" | "pop" | "values" | "items")):
            yield owner
        case ast.Call() if program.values.path(place.func):
            yield from place.args


def _looped_over(program: Program, target: ast.AST) -> Iterator[ast.AST]:
    parent = program.index.parents[target]
    while isinstance(parent, ast.Tuple | ast.List | ast.Starred):
        parent = program.index.parents[parent]
    if isinstance(parent, ast.For | ast.AsyncFor | ast.comprehension):
        yield parent.iter
    elif isinstance(parent, ast.Assign) and target not in parent.targets:
        yield parent.value

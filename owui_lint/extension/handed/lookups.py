"""Where a file reads what the server handed it: its arguments, and the keys inside them."""

import ast
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from ...python.evaluation.containers import Display
from ...python.evaluation.value import Value, may_lead_to
from ...python.following.uses import How, Use
from ...python.following.ways import held_by, way_to
from ...python.scopes import Function, Parameter, text_of
from ...python.source import end_of
from ...server import hooks, shapes
from ...server.forms import Field, ListOf, MapOf, Shape
from ..base import Extension, cached
from ..reach import entry_points
from .shapes import HandedDict, HandedList, HandedMap

# A `try` this short is there for what it holds. A longer one only turns any failure into a message.
_SHORT_TRY = 3  # simple statements
_SHORT_TRY_IN_HELPER = 15  # lines


class Argument(NamedTuple):
    """A parameter that the server fills."""

    hook: str
    function: Function
    parameter: Parameter
    field: Field


class Access(Enum):
    DEMANDS = auto()  # `d[key]`, `del d[key]` or `d.pop(key)`
    ASKS = auto()  # `d.get(key)` or `d.pop(key, default)`
    FILLS = auto()  # `d.setdefault(key, default)`
    TESTS = auto()  # `key in d`
    SETS = auto()  # `d[key] = value`


class Lookup(NamedTuple):
    """A constant key that is looked for in what may be one of the server's dicts."""

    node: ast.expr
    owner: ast.expr
    key_node: ast.expr
    key: str
    access: Access
    shapes: tuple[Shape, ...]

    @property
    def gives_value(self) -> bool:
        return self.access not in (Access.TESTS, Access.SETS)

    @property
    def fields(self) -> list[Field]:
        return [shape.fields[self.key] for shape in self.shapes if self.key in shape.fields]


@cached
def arguments(ext: Extension) -> list[Argument]:
    found = []
    for function in entry_points(ext):
        hook = ext.host.entry_points[function]
        passed = shapes.arguments(hook, ext.server) if hook in hooks.ALL_HOOKS else {}
        filled = [parameter for parameter in function.call_parameters if parameter.name in passed]
        found += [Argument(hook, function, parameter, passed[parameter.name]) for parameter in filled]
    return found


@cached
def container_uses(ext: Extension) -> list[Use]:
    """All that is done with the server's dicts and lists, in source order."""
    sources = [
        argument.parameter.node
        for argument in arguments(ext)
        if isinstance(argument.field.type, Shape | ListOf | MapOf)
    ]
    uses = ext.graph.trail(sources, lambda node: may_lead_to(ext.values.of(node), _has_keys, ext.program))
    return [use for use in uses if not use.is_nested]


def _has_keys(value: Value) -> bool:
    return isinstance(value, HandedDict | HandedList | HandedMap | Display)


def way_between(
    ext: Extension, source: ast.AST, node: ast.AST, is_it: Callable[[Value], bool]
) -> list[ast.AST]:
    """How a value gets from a source to a node without a guard that stops it. Empty if it cannot."""

    def may_hold_it(value: Value) -> bool:
        return is_it(value) or isinstance(value, Display)

    def carries(place: ast.AST) -> bool:
        return may_lead_to(held_by(ext.program, place), may_hold_it, ext.program)

    return way_to(ext.program, node, lambda place: place is source, carries)


@cached
def lookups(ext: Extension) -> dict[ast.AST, Lookup]:
    """By node, in source order."""
    found: dict[ast.AST, Lookup] = {}
    for use in container_uses(ext):
        for node, key_node, access in _accesses(ext, use):
            key = ext.containers.key(key_node)
            if isinstance(key, str) and isinstance(use.node, ast.expr):
                if owners := ext.values.of(use.node).each(HandedDict):
                    forms = sorted({owner.form for owner in owners}, key=lambda shape: shape.name)
                    found[node] = Lookup(node, use.node, key_node, key, access, tuple(forms))
    return found


def _accesses(ext: Extension, use: Use) -> Iterator[tuple[ast.expr, ast.expr, Access]]:
    match use.site:
        case ast.Subscript() if use.how is How.ITEM:
            is_augmented = isinstance(ext.index.parents[use.site], ast.AugAssign)
            is_set = type(use.site.ctx) is ast.Store and not is_augmented
            yield use.site, use.site.slice, Access.SETS if is_set else Access.DEMANDS
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[container]) if container is use.node:
            yield use.site, use.site.left, Access.TESTS
        case ast.Attribute(attr="keys") if call := ext.index.call_of(use.site):
            if isinstance(test := ext.index.parents[call], ast.Compare):
                yield from _accesses(ext, Use(How.COMPARED, call, test))
        case ast.Attribute(attr="get" | "pop" | "setdefault" as method) if use.how is How.ATTRIBUTE:
            call = ext.index.call_of(use.site)
            if call and call.args:
                is_demand = method == "pop" and len(call.args) == 1
                access = Access.FILLS if method == "setdefault" else Access.ASKS
                yield call, call.args[0], Access.DEMANDS if is_demand else access


class AttributeUse(NamedTuple):
    """`d.name`, or `getattr(d, "name", default)`, on one of the server's dicts."""

    node: ast.expr
    owner: ast.expr
    name: str
    shape: Shape


def attribute_uses(ext: Extension) -> Iterator[AttributeUse]:
    for use in container_uses(ext):
        name = _attribute_name(ext, use)
        if not name or hasattr(dict, name) or not isinstance(use.node, ast.expr):
            continue
        owners = ext.values.of(use.node).without_none
        forms = sorted((owner.form for owner in owners.each(HandedDict)), key=lambda shape: shape.name)
        if forms and owners.kind is dict and isinstance(use.site, ast.expr):
            yield AttributeUse(use.site, use.node, name, forms[0])


def _attribute_name(ext: Extension, use: Use) -> str | None:
    match use.site:
        case ast.Attribute(attr=name) if use.how is How.ATTRIBUTE:
            return name
        case ast.Call(func=ast.Name(id="getattr") as callee, args=[owner, name_node, *_]) if (
            owner is use.node
        ):
            return text_of(name_node) if ext.values.path(callee) == "builtins.getattr" else None
    return None


def is_provided_for(ext: Extension, node: ast.AST, *errors: str) -> bool:
    """Whether the author expects an error there: a handler names it, or stands close around the node."""
    if ext.guards.expects(node, *errors):
        return True
    handlers = [ext.guards.catcher(node, error) for error in errors]
    statements = [
        ext.index.parents[handler] for handler in handlers if isinstance(handler, ast.ExceptHandler)
    ]
    if any(isinstance(handler, ast.With) for handler in handlers):
        return True
    return any(_is_short(ext, statement) for statement in statements if isinstance(statement, ast.Try))


def _is_short(ext: Extension, statement: ast.Try) -> bool:
    body = statement.body
    if ext.index.scope_of(statement) not in ext.host.entry_points:
        return end_of(body[-1])[0] - statement.lineno <= _SHORT_TRY_IN_HELPER
    return len(body) <= _SHORT_TRY and not any(hasattr(inner, "body") for inner in body)

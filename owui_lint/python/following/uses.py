"""The ways in which code makes use of a value."""

import ast
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ..calls import Site


class How(Enum):
    DROPPED = auto()  # an expression statement
    AWAITED = auto()
    CALLED = auto()  # or applied as a decorator
    ATTRIBUTE = auto()  # the site is the attribute, which may be assigned or deleted too
    ITEM = auto()  # the site is the subscript, likewise
    KEY = auto()
    ITERATED = auto()
    UNPACKED = auto()  # `a, b = value`
    SPREAD = auto()  # `*value` or `**value`
    ENTERED = auto()  # `with value:`
    TESTED = auto()  # for its truth
    COMPARED = auto()
    OPERAND = auto()
    FORMATTED = auto()  # in an f-string
    RAISED = auto()
    YIELDED = auto()
    RETURNED = auto()  # to a caller outside the file
    ARGUMENT = auto()  # of code outside the file; the site is the call
    CONTAINED = auto()  # put into a container of the file, whose uses then follow as nested ones
    STORED = auto()  # as an attribute or item of an object from elsewhere; the site is the target
    LOST = auto()  # in a way that is not followed

    __hash__ = object.__hash__  # An enum's own is written in Python, and uses are kept in sets.


class Use(NamedTuple):
    how: How
    node: ast.AST  # the expression that holds the value there
    site: ast.AST  # the code around it that uses it
    is_nested: bool = False  # whether `node` holds a container that the value is in


class Holder(NamedTuple):
    """An expression, assignment target or parameter that holds the value."""

    node: ast.AST
    # The call by which the value entered this function, and to which alone it is returned.
    entered_by: "Site | None" = None


Step = Holder | Use

# After these, a container may be anywhere.
LEAVES_THE_GRAPH = (How.RETURNED, How.YIELDED, How.STORED, How.LOST, How.SPREAD, How.FORMATTED, How.OPERAND)

_BY_PARENT = {
    ast.Expr: How.DROPPED,
    ast.Await: How.AWAITED,
    ast.Attribute: How.ATTRIBUTE,
    ast.Compare: How.COMPARED,
    ast.Match: How.COMPARED,
    ast.BinOp: How.OPERAND,
    ast.AugAssign: How.OPERAND,
    ast.FormattedValue: How.FORMATTED,
    ast.Raise: How.RAISED,
    ast.Yield: How.YIELDED,
    ast.YieldFrom: How.ITERATED,
    ast.For: How.ITERATED,
    ast.AsyncFor: How.ITERATED,
    ast.Starred: How.SPREAD,
    ast.withitem: How.ENTERED,
    ast.Slice: How.KEY,
    ast.If: How.TESTED,
    ast.While: How.TESTED,
    ast.Assert: How.TESTED,
    ast.match_case: How.TESTED,
}


def direct_use(node: ast.AST, parent: ast.AST) -> How | None:
    """How the code around an expression uses it. None where it hands the value on instead."""
    if how := _BY_PARENT.get(type(parent)):
        return how
    match parent:
        case ast.Call(func=callee) if callee is node:
            return How.CALLED
        case ast.Subscript():
            return How.ITEM if parent.value is node else How.KEY
        case ast.keyword(arg=None):
            return How.SPREAD
        case ast.UnaryOp():
            return How.TESTED if isinstance(parent.op, ast.Not) else How.OPERAND
        case ast.comprehension():
            return How.ITERATED if parent.iter is node else How.TESTED
        case ast.IfExp(test=test) if test is node:
            return How.TESTED
        case ast.BoolOp(op=ast.And()) if parent.values[-1] is not node:
            return How.TESTED
        case ast.Dict() if node in parent.keys:
            return How.KEY
        case ast.Dict() if parent.keys[parent.values.index(node)] is None:  # type: ignore[arg-type]
            return How.SPREAD
        case ast.DictComp(key=key) if key is node:
            return How.KEY
        case ast.Assign(targets=[ast.Tuple() | ast.List()]):
            return How.UNPACKED
    return None


def in_source_order(use: Use) -> tuple[int, ...]:
    """A key for sorting, as a set of uses has no order."""
    fields = ("lineno", "col_offset", "end_lineno", "end_col_offset")
    return (*(getattr(node, field, 0) for node in (use.node, use.site) for field in fields), use.how.value)


def target_of(site: ast.AST) -> ast.expr | None:
    """What a loop, a `with` or an unpacking binds."""
    if isinstance(site, ast.Assign):
        return site.targets[0]
    return (
        site
        if isinstance(site, ast.Tuple | ast.List)
        else getattr(site, "target", getattr(site, "optional_vars", None))
    )

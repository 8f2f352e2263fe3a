"""What the code around an expression demands of its value."""

import ast
import operator
from collections.abc import Callable
from copy import copy
from types import NoneType
from typing import TYPE_CHECKING, Any, NamedTuple

from ..evaluation.containers import Display
from ..evaluation.value import ABSENT, ANY_KEY, Caught, Method, Row, Value
from ..following.uses import How, Use, direct_use
from ..scopes import last_name, unpacks

if TYPE_CHECKING:
    from ..program import Program

# Python itself judges an operator, on one of these for each kind.
_SAMPLES: dict[type | None, Any] = {
    str: "a",
    bytes: b"a",
    int: 1,
    float: 1.0,
    bool: True,
    NoneType: None,
    list: [],
    tuple: (),
    dict: {},
    set: set(),
}
OPERATORS: dict[type, tuple[str, Callable[[Any, Any], Any], Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", operator.add, operator.iadd),
    ast.Sub: ("-", operator.sub, operator.isub),
    ast.Mult: ("*", operator.mul, operator.imul),
    ast.Div: ("/", operator.truediv, operator.itruediv),
    ast.FloorDiv: ("//", operator.floordiv, operator.ifloordiv),
    ast.BitOr: ("|", operator.or_, operator.ior),
    ast.BitAnd: ("&", operator.and_, operator.iand),
    ast.Lt: ("<", operator.lt, operator.lt),
    ast.LtE: ("<=", operator.le, operator.le),
    ast.Gt: (">", operator.gt, operator.gt),
    ast.GtE: (">=", operator.ge, operator.ge),
}
_SEARCHES = ("search", "match", "fullmatch", "findall", "finditer", "split")
# The functions that need text, with its place among their arguments.
_NEED_TEXT = {
    **{f"re.{name}": 1 for name in _SEARCHES},
    **{f"re.compile().{name}": 0 for name in _SEARCHES},
    **dict.fromkeys(("re.sub", "re.subn"), 2),
    **dict.fromkeys(("re.compile().sub", "re.compile().subn"), 1),
    **dict.fromkeys(
        ("json.loads", "html.escape", "textwrap.dedent", "textwrap.shorten", "urllib.parse.quote"), 0
    ),
    **dict.fromkeys(("tiktoken.get_encoding().encode", "tiktoken.encoding_for_model().encode"), 0),
}
CHECKED_CALLS = {
    "len",
    "int",
    "float",
    "update",
    "replace",
    "join",
    *(path.rpartition(".")[2] for path in _NEED_TEXT),
}
# How many arguments some much-used methods of text, lists and dicts take. None of them takes a keyword.
ARGUMENT_COUNTS = {
    **dict.fromkeys(("lower", "upper", "items", "keys", "values"), range(1)),
    **dict.fromkeys(("append", "extend", "join", "add"), range(1, 2)),
    **dict.fromkeys(("strip", "lstrip", "rstrip"), range(2)),
    **dict.fromkeys(("get", "setdefault"), range(1, 3)),
    **dict.fromkeys(("startswith", "endswith"), range(1, 4)),
    "insert": range(2, 3),
    "replace": range(2, 4),
}
_NOT_TEXT = (list, dict, tuple, set, int, float, bool, NoneType)


class Demand(NamedTuple):
    how: How
    site: ast.AST
    operation: str  # for messages: "'.lower'", "a loop over it"
    is_refused_by: Callable[[Value], bool]
    error: str = "TypeError"


def demand_on(program: "Program", node: ast.expr) -> Demand | None:
    site = program.index.parents.get(node)
    if site is None:
        return None
    how = direct_use(node, site)

    def needs(operation: str, *methods: str, error: str = "TypeError") -> Demand:
        """Any one of the methods will do."""
        return Demand(
            how or How.ARGUMENT,
            site,
            operation,
            lambda value: all(value.has(name, program) is False for name in methods),
            error,
        )

    match how, site:
        case How.ATTRIBUTE, ast.Attribute(ctx=ast.Load()):
            return needs(f"'.{site.attr}'", site.attr, error="AttributeError")
        case How.ATTRIBUTE, ast.Attribute():
            return Demand(
                how, site, f"setting '.{site.attr}'", lambda value: bool(value.kind), "AttributeError"
            )
        case How.ITEM, ast.Subscript():
            return _subscripted(program, site)
        case How.CALLED, ast.Call() if last_name(site) in ARGUMENT_COUNTS and not fits_count(site):
            return Demand(how, site, "a call with these arguments", lambda value: isinstance(value, Method))
        case How.RAISED, ast.Raise() if site.exc is node:
            return Demand(how, site, "'raise'", lambda value: value.kind is not None)
        case How.CALLED, _:
            return needs("calling it", "__call__")
        case How.AWAITED, _:
            return needs("awaiting it", "__await__")
        case How.ITERATED, _ if isinstance(site, ast.AsyncFor) or getattr(site, "is_async", False):
            return needs("'async for'", "__aiter__")
        case How.ITERATED, ast.For(target=ast.Tuple()) | ast.comprehension(target=ast.Tuple()) if (
            _has_text_keys(program, node)
        ):
            return Demand(how, site, "a loop that unpacks its keys", lambda value: True, "ValueError")
        case How.ITERATED, _:
            return needs("a loop over it", "__iter__", "__getitem__")
        case How.ENTERED, _ if isinstance(program.index.parents[site], ast.AsyncWith):
            return needs("'async with'", "__aenter__")
        case How.ENTERED, _:
            return needs("'with'", "__enter__")
        case How.SPREAD, ast.Starred():
            return needs("'*'", "__iter__", "__getitem__")
        case How.SPREAD, _:
            return needs("'**'", "keys")
        case How.UNPACKED, ast.Assign(targets=[ast.Tuple(elts=targets) | ast.List(elts=targets)]):
            return _unpacked(program, site, targets, needs("unpacking it", "__iter__", "__getitem__"))
        case How.COMPARED, ast.Compare(ops=[ast.In() | ast.NotIn()]) if site.left is not node:
            return needs("'in'", "__contains__", "__iter__", "__getitem__")
        case How.COMPARED, ast.Compare(ops=[op], comparators=[right]):
            return _operated(program, node, site, op, (site.left, right))
        case How.OPERAND, ast.BinOp():
            return _operated(program, node, site, site.op, (site.left, site.right))
        case How.OPERAND, ast.AugAssign():
            return _operated(program, node, site, site.op, (site.target, site.value))
        case None, ast.Call() if site.args and program.values.path(site.func) == "builtins.len":
            return needs("len()", "__len__")
        case None, ast.keyword(arg="string") if isinstance(call := program.index.parents[site], ast.Call):
            path = program.values.path(call.func)
            return _needs_text(call, path) if path in _NEED_TEXT else None
        case None, ast.Call():
            return _passed(program, node, site)
    return None


def fits_count(call: ast.Call) -> bool:
    return unpacks(call) or (len(call.args) in ARGUMENT_COUNTS[last_name(call)] and not call.keywords)


def _has_text_keys(program: "Program", node: ast.expr) -> bool:
    values = program.values.of(node)
    return values.kind is dict and program.values.elements(values).kind is str


def _lacks_key(program: "Program", site: ast.Subscript) -> bool:
    """Whether a dict of the file's own never has the key, and never gets to code that could add it."""
    displays = program.values.of(site.value)
    is_written = type(site.ctx) is ast.Load and program.containers.key(site.slice) is not ANY_KEY
    if not (is_written and displays.are_all(Display) and program.values.looked_up(site) == ABSENT):
        return False
    uses = [use for display in displays.each(Display) for use in program.graph.uses(display.node)]
    handed = [use.site.func for use in uses if use.how is How.ARGUMENT and isinstance(use.site, ast.Call)]
    if any(_asks_for_a_key(use) for use in uses):
        return False
    is_kept_here = not any(use.how in (How.YIELDED, How.STORED, How.RETURNED) for use in uses)
    return is_kept_here and all(
        program.values.path(callee).startswith(("builtins.", "json.")) for callee in handed
    )


def _asks_for_a_key(use: Use) -> bool:
    """Code that uses `get` or `in` allows for missing keys, in ways that no guard need show."""
    return use.how is How.COMPARED or (use.how is How.ATTRIBUTE and getattr(use.site, "attr", "") == "get")


def _subscripted(program: "Program", site: ast.Subscript) -> Demand:
    if _lacks_key(program, site):
        return Demand(
            How.ITEM,
            site,
            f"the key {program.containers.key(site.slice)!r}, which it never has,",
            lambda value: True,
            "KeyError",
        )
    method = {ast.Load: "__getitem__", ast.Store: "__setitem__", ast.Del: "__delitem__"}[type(site.ctx)]
    is_slice = isinstance(site.slice, ast.Slice)
    has_text_key = not is_slice and program.values.of(site.slice).kind is str

    def is_refused_by(value: Value) -> bool:
        if value.kind is dict:
            return is_slice
        return value.has(method, program) is False or (
            has_text_key and value.kind in (str, bytes, list, tuple)
        )

    operation = "slicing it" if is_slice else "a text key" if has_text_key else "'[...]'"
    return Demand(How.ITEM, site, operation, is_refused_by)


def _unpacked(program: "Program", site: ast.Assign, targets: list[ast.expr], iterable: Demand) -> Demand:
    def is_refused_by(value: Value) -> bool:
        if isinstance(value, Display) and isinstance(value.node, ast.Tuple):
            parts = [*value.node.elts, *targets]
            return len(value.node.elts) != len(targets) and not any(
                isinstance(part, ast.Starred) for part in parts
            )
        if isinstance(value, Row):
            return len(value.positions) != len(targets) and not any(
                isinstance(part, ast.Starred) for part in targets
            )
        return iterable.is_refused_by(value)

    return Demand(How.UNPACKED, site, f"unpacking it into {len(targets)} names", is_refused_by, "ValueError")


def _operated(
    program: "Program", node: ast.expr, site: ast.AST, op: ast.AST, operands: tuple[ast.expr, ast.expr]
) -> Demand | None:
    if type(op) not in OPERATORS:
        return None
    sign, plain, in_place = OPERATORS[type(op)]
    is_in_place, is_left = isinstance(site, ast.AugAssign), node is operands[0]
    others = program.values.of(operands[1] if is_left else operands[0])

    def fails(left: Value, right: Value) -> bool:
        if (left.kind, type(right)) == (str, Caught) or (type(left), right.kind) == (Caught, str):
            return True
        if left.kind not in _SAMPLES or right.kind not in _SAMPLES:
            return False
        if is_in_place and left.kind is dict and sign == "|":
            return _is_no_mapping(program, right)
        try:
            (in_place if is_in_place else plain)(copy(_SAMPLES[left.kind]), _SAMPLES[right.kind])
        except TypeError:
            return True
        return False

    def is_refused_by(value: Value) -> bool:
        return bool(others) and all(
            fails(value, other) if is_left else fails(other, value) for other in others
        )

    beside = " or ".join(sorted({other.describe() for other in others}))
    return Demand(How.OPERAND, site, f"'{sign}{'=' * is_in_place}' with {beside}", is_refused_by)


def _is_no_mapping(program: "Program", value: Value) -> bool:
    """Whether it is neither a dict nor a sequence of pairs, as is `{...},` with a stray comma."""
    if value.kind in (tuple, list):
        return value.element(program).kind is dict
    return value.kind in (int, float, bool, NoneType)


def _passed(program: "Program", node: ast.expr, call: ast.Call) -> Demand | None:
    callee, place = program.values.of(call.func).only, call.args.index(node)
    path = program.values.path(call.func)
    if _NEED_TEXT.get(path) == place:
        return _needs_text(call, path)
    if path in ("builtins.int", "builtins.float") and place == 0:
        name = path.removeprefix("builtins.")
        return Demand(
            How.ARGUMENT, call, f"{name}()", lambda value: value.kind in (list, dict, tuple, NoneType)
        )
    if not isinstance(callee, Method):
        return None
    if callee.owner.kind is dict and callee.name == "update":
        return Demand(How.ARGUMENT, call, "update()", lambda value: _is_no_mapping(program, value))
    if callee.owner.kind is str and callee.name == "replace" and place < 2:
        return Demand(How.ARGUMENT, call, "replace()", lambda value: value.kind in _NOT_TEXT)
    if callee.owner.kind is str and callee.name == "join":
        return Demand(How.ARGUMENT, call, "join()", lambda value: _holds_no_text(program, value))
    return None


def _needs_text(call: ast.Call, path: str) -> Demand:
    name = path.replace("().", "(...).") if path.startswith("re.") else path.rpartition(".")[2]
    return Demand(How.ARGUMENT, call, f"{name}()", lambda value: value.kind in _NOT_TEXT)


def _holds_no_text(program: "Program", value: Value) -> bool:
    elements = value.element(program) if value.kind in (list, tuple, set) else ()
    return value.kind is NoneType or (
        bool(elements) and all(element.kind in _NOT_TEXT for element in elements)
    )

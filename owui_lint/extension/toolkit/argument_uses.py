"""What a tool's code takes an argument for, going by what it does with it."""

import ast
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ...python.following.uses import How, Use, in_source_order
from ...python.scopes import Class, Parameter, last_name, text_of
from ..base import Extension
from ..settings import models
from .annotations import Type, is_dataclass, is_enum

_JSON_ATTRIBUTES = {name for kind in (str, list, dict, int, float) for name in dir(kind)}
_TYPE_TESTS = ("builtins.isinstance", "builtins.hasattr", "builtins.getattr", "builtins.type")
_PARSERS = ("json.loads", "ast.literal_eval")
_CONVERTERS = ("builtins.int", "builtins.float", "builtins.str", *_PARSERS)
_KEEP_ITEMS = ("enumerate", "list", "sorted", "reversed", "zip", "set", "tuple")
_INDIFFERENT = (How.FORMATTED, How.TESTED, How.DROPPED, How.RETURNED, How.KEY, How.CONTAINED)
_SENT_AS_TEXT = {
    "datetime.date": "date.fromisoformat({})",
    "datetime.datetime": "datetime.fromisoformat({})",
    "datetime.time": "time.fromisoformat({})",
    "datetime.timedelta": "TypeAdapter(timedelta).validate_python({})",
    "uuid.UUID": "UUID({})",
    "pathlib.Path": "Path({})",
}


def is_type_test(ext: Extension, use: Use) -> bool:
    """Whether the code asks what a value is, and so is ready for more than one answer."""
    site = use.site
    if use.how is How.ARGUMENT and isinstance(site, ast.Call):
        return site.args[:1] == [use.node] and ext.values.path(site.func) in _TYPE_TESTS
    return isinstance(site, ast.Match) or getattr(site, "attr", "") == "__class__"


def trusts_default(ext: Extension, parameter: Parameter) -> bool:
    """Whether a tool uses an argument without asking if it is the `Field` that stands as its default."""
    uses = ext.graph.uses(parameter.node)
    is_unwrapped = any(getattr(use.site, "attr", "") in ("default", "get_default") for use in uses)
    return bool(uses) and not is_unwrapped and not any(is_type_test(ext, use) for use in uses)


def is_used_as_object(ext: Extension, parameter: Parameter) -> bool:
    """Whether an argument is called, or the method reads an attribute of it that no JSON value has."""
    method = ext.index.scope_of(parameter.node)
    for use in ext.graph.uses(parameter.node):
        is_foreign = isinstance(use.site, ast.Attribute) and use.site.attr not in _JSON_ATTRIBUTES
        # A helper that reads such an attribute may serve other callers, with other values.
        is_own_read = is_foreign and ext.index.scope_of(use.node) is method
        if not use.is_nested and (use.how is How.CALLED or is_own_read):
            return True
    return False


def is_text_method(node: ast.expr) -> bool:
    """`x.strip` or `x.strip()`."""
    method = node.func if isinstance(node, ast.Call) else node
    return isinstance(method, ast.Attribute) and hasattr(str, method.attr)


class _Wish(Enum):
    TEXT = auto()
    OTHER = auto()
    EITHER = auto()
    UNKNOWN = auto()


def wants_more_than_text(ext: Extension, parameter: Parameter, is_list: bool, is_oversight: bool) -> bool:
    """Whether an argument, or with `is_list` each item, may be meant as something other than a string.

    Where its annotation is missing by an oversight, only a use as a string speaks for text.
    """
    default = ext.values.of(parameter.default).without_none if parameter.default else None
    if default and default.kind and not is_list:
        return default.kind is not str
    if is_list:
        uses = ext.graph.trail([parameter.node], _holds_items)
    elif _is_parsed(ext, parameter):
        return False
    else:
        uses = list(ext.graph.uses(parameter.node))
        # The text "false" is true.
        if uses and all(use.how is How.TESTED for use in uses):
            return True
    wishes = {_wish(ext, use, is_list) for use in uses}
    is_open = _Wish.UNKNOWN in wishes or (is_oversight and _Wish.EITHER in wishes)
    return _Wish.OTHER in wishes or (is_open and _Wish.TEXT not in wishes)


def _is_parsed(ext: Extension, parameter: Parameter) -> bool:
    """Whether the code takes JSON as text, perhaps after tidying it."""

    def is_still_text(node: ast.expr) -> bool:
        is_slice = isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice)
        return is_slice or is_text_method(node) or ext.values.of(node).kind is str

    return any(_callee(ext, use) in _PARSERS for use in ext.graph.trail([parameter.node], is_still_text))


def _holds_items(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return last_name(node) in _KEEP_ITEMS
    return not isinstance(node, ast.Attribute | ast.BinOp)


def _callee(ext: Extension, use: Use) -> str:
    is_argument = use.how is How.ARGUMENT and not use.is_nested
    return ext.values.path(use.site.func) if is_argument and isinstance(use.site, ast.Call) else ""


def _wish(ext: Extension, use: Use, is_list: bool) -> _Wish:
    site = use.site
    if use.how in _INDIFFERENT and not use.is_nested:
        return _Wish.EITHER
    if use.is_nested:
        return _Wish.UNKNOWN
    if isinstance(site, ast.Attribute):
        if is_list and hasattr(list, site.attr):
            return _Wish.EITHER
        return _Wish.TEXT if hasattr(str, site.attr) else _Wish.OTHER
    if isinstance(site, ast.Call):
        return _wish_of_call(ext, use, site, is_list)
    if isinstance(site, ast.Subscript) and text_of(site.slice) is not None:
        return _Wish.OTHER
    if isinstance(site, ast.BinOp | ast.Compare):
        return _wish_of_operation(ext, use, site)
    is_taking_items = use.how in (How.ITERATED, How.ITEM, How.UNPACKED)
    return _Wish.EITHER if is_list and is_taking_items else _Wish.UNKNOWN


def _wish_of_call(ext: Extension, use: Use, call: ast.Call, is_list: bool) -> _Wish:
    callee = _callee(ext, use)
    if callee == "builtins.isinstance" and len(call.args) == 2:
        asked = {last_name(node).lower() for node in getattr(call.args[1], "elts", call.args[1:])}
        return _Wish.OTHER if asked - ({"str", "list", "tuple"} if is_list else {"str"}) else _Wish.EITHER
    if callee == "builtins.str" and all(shown.how is How.FORMATTED for shown in ext.graph.uses(call)):
        return _Wish.EITHER
    if callee in _CONVERTERS or (is_list and last_name(call) == "join"):
        return _Wish.TEXT
    is_about_the_list = is_list and last_name(call) in ("len", *_KEEP_ITEMS)
    return _Wish.EITHER if is_about_the_list else _Wish.UNKNOWN


def _wish_of_operation(ext: Extension, use: Use, site: ast.BinOp | ast.Compare) -> _Wish:
    operands = [site.left, site.right] if isinstance(site, ast.BinOp) else [site.left, *site.comparators]
    others = [ext.values.of(node) for node in operands if node is not use.node]
    if not any(other.without_none for other in others):
        return _Wish.EITHER
    kinds = {other.kind for other in others}
    if kinds == {str}:
        return _Wish.TEXT
    return _Wish.OTHER if kinds & {int, float, bool} else _Wish.UNKNOWN


class Arrival(NamedTuple):
    """How a value of an annotated class comes to a tool."""

    kind: type
    conversion: str  # code that makes the object, with {} for the argument


def _arrival(ext: Extension, kind: Type) -> Arrival | None:
    head = kind.head
    if not isinstance(head, Class):
        if head == "set":
            return Arrival(list, "set({})")
        return Arrival(str, _SENT_AS_TEXT[head]) if head in _SENT_AS_TEXT else None
    if is_enum(ext, head):
        return Arrival(str, f"{head.name}({{}})")
    is_record = models.is_model(ext, head) or is_dataclass(head)
    return Arrival(dict, f"{head.name}(**{{}})") if is_record else None


def object_uses(
    ext: Extension, parameter: Parameter, annotated: Type
) -> Iterator[tuple[ast.Attribute, Arrival]]:
    """The attributes that are read from an argument, or from its items, and that its JSON does not have."""
    choices = annotated.choices
    if len(choices) != 1:
        return
    kind = choices[0]
    is_list = kind.head == "list" and len(kind.args) == 1
    arrival = _arrival(ext, kind.args[0] if is_list else kind)
    if not arrival:
        return
    sources = _items(ext, parameter) if is_list else [parameter.node]
    uses = [(source, use) for source in sources for use in ext.graph.uses(source) if not use.is_nested]
    if any(is_type_test(ext, use) for _, use in uses):
        return
    for source, use in sorted(uses, key=lambda pair: in_source_order(pair[1])):
        site = use.site
        if not isinstance(site, ast.Attribute) or hasattr(arrival.kind, site.attr):
            continue
        if _is_only(ext, use.node, source) and not ext.guards.expects(site, "AttributeError"):
            yield site, arrival


def _is_only(ext: Extension, node: ast.AST, source: ast.AST) -> bool:
    """Whether a value is the source itself on every path, and never an object that was made from it."""
    return ext.origins.of(node) == [source]


def _items(ext: Extension, parameter: Parameter) -> list[ast.AST]:
    """The loop variables and subscripts that get the items of a list argument."""
    found: list[ast.AST] = []
    for use in ext.graph.uses(parameter.node):
        site = use.site
        if use.is_nested or not _is_only(ext, use.node, parameter.node):
            continue
        if isinstance(site, ast.For | ast.comprehension) and use.how is How.ITERATED:
            found.append(site.target)
        elif isinstance(site, ast.Subscript) and use.how is How.ITEM:
            if isinstance(site.ctx, ast.Store):
                return []  # The items may be converted in place.
            if not isinstance(site.slice, ast.Slice):
                found.append(site)
    return found

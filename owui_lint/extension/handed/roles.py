"""Whose message an expression is, as far as tests of its role and its place in the list tell."""

import ast
from collections.abc import Callable

from ...python.evaluation.containers import Display
from ...python.evaluation.value import Constant, Method, Union, Value, may_lead_to
from ...python.following.ways import held_by, way_to
from ...python.order.guards import Guard
from ...python.source import is_same_code, start_of
from ...server import shapes
from ..base import Extension, cached
from .lookups import lookups
from .message_helpers import LAST_REPLY
from .shapes import Handed, HandedDict, HandedList

_ADD_SYSTEM_MESSAGE = ("add_or_update_system_message", "insert")


def may_be_users(ext: Extension, message: ast.expr, is_sorted_out: Callable[[Guard], bool]) -> bool:
    """Whether a user's message can get from the server's list to an expression, past no such guard."""
    is_users = is_picked_as_users(ext, message)

    def is_the_list(place: ast.AST) -> bool:
        is_source = place in lookups(ext) or (isinstance(place, ast.arg) and place.arg == "__messages__")
        return is_source and bool(held_by(ext.program, place).each(HandedList))

    def carries(place: ast.AST) -> bool:
        may_hold_one = may_lead_to(held_by(ext.program, place), _may_hold_messages, ext.program)
        if not may_hold_one or any(map(is_sorted_out, ext.guards.at(place))):
            return False
        return is_users or not _is_picked_as_others(ext, place)

    return bool(way_to(ext.program, message, is_the_list, carries))


def _may_hold_messages(value: Value) -> bool:
    if isinstance(value, HandedDict):
        return value.form.name == shapes.MESSAGE
    return isinstance(value, HandedList | Display)


def is_picked_as_users(ext: Extension, node: ast.AST) -> bool:
    """Whether the nearest test of a role lets only the user's pass."""
    for guard in ext.guards.at(node):
        if roles := _roles_tested(ext, guard):
            return roles == ({"user"}, True)
    return False


def _is_picked_as_others(ext: Extension, place: ast.AST) -> bool:
    if any(leaves_out_users(ext, guard) for guard in ext.guards.at(place)):
        return not is_picked_as_users(ext, place)
    if isinstance(place, ast.Call):
        return ext.values.path(place.func) == LAST_REPLY
    if not isinstance(place, ast.Subscript) or isinstance(place.slice, ast.Slice):
        return False
    position = ext.containers.key(place.slice)
    if position == 0:
        return _expects_system_message(ext)
    if position == -1:
        return _follows_own_message(ext, place)
    if position == -2:
        return True  # The reply that the user's last message answers.
    chosen_at = [node for node in ext.origins.ingredients(place.slice) if isinstance(node, ast.Name)]
    return any(leaves_out_users(ext, guard) for node in chosen_at for guard in ext.guards.at(node))


def _follows_own_message(ext: Extension, last: ast.Subscript) -> bool:
    """Whether the function has just appended a message of its own making to that list."""
    scope = ext.index.scope_of(last)
    return any(
        isinstance(call.func, ast.Attribute)
        and ext.index.scope_of(call) is scope
        and start_of(call) < start_of(last)
        and is_same_code(call.func.value, last.value)
        and any(isinstance(added, ast.Dict) for added in call.args)
        for call in ext.index.calls("append")
    )


@cached
def _expects_system_message(ext: Extension) -> bool:
    """Whether the file puts a message in front of the others."""
    calls = ext.index.calls(*_ADD_SYSTEM_MESSAGE)
    lists = [getattr(call.func, "value", None) or call.args[-1] for call in calls if call.args]
    return any(ext.values.of(node).each(HandedList) for node in lists)


def leaves_out_users(ext: Extension, guard: Guard) -> bool:
    """Whether a test of a message's role lets no user's message pass."""
    roles = _roles_tested(ext, guard)
    return roles is not None and ("user" in roles[0]) != roles[1]


def _roles_tested(ext: Extension, guard: Guard) -> tuple[set[object], bool] | None:
    """The roles that a test names, and whether the message has one of them. None for any other test."""
    match guard.test:
        case ast.Compare(left=left, ops=[operator], comparators=[right]) if _is_role(ext, left):
            named = ext.values.of(right)
        case ast.Compare(left=left, ops=[operator], comparators=[right]) if _is_role(ext, right):
            named = ext.values.of(left)
        case _:
            return None
    if isinstance(operator, ast.In | ast.NotIn) and named.kind is not str:
        named = ext.values.elements(named)
    is_among = guard.holds == isinstance(operator, ast.Eq | ast.In | ast.Is)
    if not named.are_all(Constant):
        return set(), True
    return {constant.value for constant in named.each(Constant)}, is_among


def _is_role(ext: Extension, node: ast.expr) -> bool:
    """The role itself, or what a string method such as `lower` makes of it."""
    for origin in ext.origins.ingredients(node, goes_into=lambda _: False):
        values = held_by(ext.program, origin)
        if isinstance(origin, ast.Call):
            values = Union([*values, *(method.owner for method in ext.values.of(origin.func).each(Method))])
        if any(value.key == "role" for value in values.each(Handed)):
            return True
    return False

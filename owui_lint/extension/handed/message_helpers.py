"""The server's helpers that pick from a list of messages, so that a message is still known after them."""

import ast

from ...python.evaluation.value import ANYTHING, Derived, Row, Union, one
from ...python.following.ways import held_by
from ...python.program import Program
from ...python.scopes import keyword

MODULE = "open_webui.utils.misc"
LAST_REPLY = f"{MODULE}.get_last_assistant_message_item"

# Where each has the list among its arguments.
_GIVE_THE_LIST = {
    "remove_system_message": 0,
    "add_or_update_system_message": 1,
    "add_or_update_user_message": 1,
    "prepend_to_first_user_message_content": 1,
}


def result_of(path: str, call: ast.Call, program: Program) -> Union | None:
    """None for any other function."""
    module, _, name = path.rpartition(".")
    place = _GIVE_THE_LIST.get(name, 0)
    messages = call.args[place] if place < len(call.args) else keyword(call, "messages")
    if module != MODULE or messages is None:
        return None
    if name == "pop_system_message":
        return one(Row((ANYTHING, one(Derived(list, messages, _elements)))))
    if name == "get_last_user_message_item" or path == LAST_REPLY:
        return _elements(program, messages)
    return program.values.of(messages) if name in _GIVE_THE_LIST else None


def _elements(program: Program, messages: ast.AST) -> Union:
    return program.values.elements(held_by(program, messages))

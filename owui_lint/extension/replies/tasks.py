"""What a pipe does in a streamed chat, and what it does in a background task."""

import ast
from functools import partial

from ...python.order.places import item_access
from ...python.scopes import text_of
from ...python.supposing import Open, Supposition
from ...server import hooks, replies
from ..base import Extension, cached
from ..handed.shapes import Channel, Handed

_TASK_KEYS = (hooks.TASK, "task", "__task_body__", "task_body")
_SESSION_KEYS = ("__message_id__", "message_id", "__session_id__", "session_id")
_TASK_ENUM = "open_webui.constants.TASKS"


@cached
def in_a_chat(ext: Extension) -> Supposition:
    return Supposition(ext.program, partial(_value_for, ext, None))


@cached
def in_tasks(ext: Extension) -> dict[str, Supposition]:
    """By the name of each task that follows a chat's message."""
    tasks = replies.chat_tasks(ext.server)
    return {task: Supposition(ext.program, partial(_value_for, ext, task)) for task in tasks}


def _value_for(ext: Extension, task: str | None, node: ast.expr) -> object:
    if isinstance(node, ast.Constant):
        return Open.UNCLEAR if replies.TASK_PROMPT_MARK in (text_of(node) or "") else Open.UNRELATED
    if isinstance(node, ast.Attribute) and ext.names.path(node.value) == _TASK_ENUM:
        return node.attr.lower()
    if task and _asks_for_command(node):
        return False
    if not isinstance(node, ast.Name | ast.Attribute) and not item_access(node):
        return Open.UNRELATED
    handed = ext.values.of(node).each(Handed)
    keys = {value.key for value in handed}
    if not keys.isdisjoint(_TASK_KEYS):
        return task
    if "stream" in keys:
        return task is None
    if not keys.isdisjoint(_SESSION_KEYS) or any(isinstance(value, Channel) for value in handed):
        return None if task else "present"
    return Open.UNRELATED


def _asks_for_command(node: ast.expr) -> bool:
    """No task's prompt is a command to the pipe, as in `text.startswith("/setup")`."""
    match node:
        case ast.Call(func=ast.Attribute(attr="startswith"), args=[ast.Constant(value=str(start))]):
            return start.startswith(("/", "!"))
    return False


@cached
def task_reads(ext: Extension) -> list[ast.expr]:
    """Where a pipe gets the name of its task from: `__task__`, or that key of the metadata."""
    index = ext.index
    lookups: list[ast.expr] = [
        call for call in index.calls("get") if call.args and text_of(call.args[0]) == "task"
    ]
    lookups += [node for node in index.all(ast.Subscript) if text_of(node.slice) == "task"]
    return [*index.reads(hooks.TASK), *lookups]

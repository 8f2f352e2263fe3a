"""How an outlet or an action changes the messages that it hands back to the page."""

import ast
from collections.abc import Iterator

from ...python.endings import results
from ...python.evaluation.containers import Display, Entry
from ...python.evaluation.library import COPIERS
from ...python.evaluation.value import ANY_KEY, UNKNOWN, Union, constant
from ...python.following.uses import How
from ...python.order.places import item_access
from ...python.scopes import Function, last_name, text_of
from ...python.supposing import Open, Supposition
from ...server import versions
from ..base import Extension, cached
from ..handed import message_helpers
from ..handed.shapes import Handed, HandedDict, HandedList, Payload, Store, stores_into
from ..reach import run_by

_ASSISTANT = constant("assistant")


def editing_hook(ext: Extension) -> Function | None:
    """The hook whose result changes a finished reply."""
    return ext.hooks.get("outlet") or ext.hooks.get("action")


def needs_output_edit(ext: Extension) -> bool:
    """Whether the target's page would not show an edit of `content` alone."""
    is_carried_over = ext.kind == "Action" and ext.server >= versions.ACTION_EDITS_OUTPUT
    return ext.server >= versions.OUTPUT_SHOWN and not is_carried_over


def _hands_back_payload(ext: Extension, hook: Function) -> bool:
    return any(ext.values.of(result).each(Payload) for result in hook.results)


@cached
def content_edits(ext: Extension) -> list[Store]:
    """Where the `content` of a reply is set, in a payload that is handed back."""
    hook = editing_hook(ext)
    body = hook.parameter("body") if hook else None
    if not hook or not body or not _hands_back_payload(ext, hook):
        return []
    messages = ext.values.elements(ext.values.items(ext.values.bound(body.node), "messages").without_none)
    stores = [
        store
        for message in messages.each(HandedDict)
        for store in stores_into(message.form, "content", ext.program)
    ]
    stores += _rebuilt_messages(ext, hook, messages)
    return [
        store
        for store in stores
        if ext.index.scope_of(store.site) in run_by(ext, hook) and _is_reply(ext, store)
    ]


def _rebuilt_messages(ext: Extension, hook: Function, messages: Union) -> Iterator[Store]:
    """As in `body["messages"][-1] = {**message, "content": text}`."""
    for node in (node for scope in run_by(ext, hook) for node in scope.all(ast.Dict)):
        if len(node.keys) < 2 or node.keys[0] or ext.values.of(node.values[0]).isdisjoint(messages):
            continue
        written = {text_of(key): value for key, value in zip(node.keys, node.values, strict=True)}
        if "content" in written and "output" not in written and _is_put_in_payload(ext, node):
            yield Store(site=node, owner=node.values[0], value=written["content"])


def _is_put_in_payload(ext: Extension, node: ast.Dict) -> bool:
    match ext.index.statement(node):
        case ast.Assign(targets=[ast.Subscript(value=owner, slice=key) as target]):
            if _is_own_list(ext, owner):
                return not _picks_earlier_message(ext, target)
            return bool(ext.values.of(owner).each(Payload)) and text_of(key) == "messages"
    return False


def _is_reply(ext: Extension, store: Store) -> bool:
    """Not a copy, and not a message that has been picked for another role or place."""

    def role(node: ast.expr) -> object:
        is_role = any(value.key == "role" for value in ext.values.of(node).each(Handed))
        return _ASSISTANT.value if is_role else Open.UNRELATED

    way = _way_to(ext, store.owner)
    if any(_is_private_copy(ext, step) or _picks_earlier_message(ext, step) for step in way):
        return False
    as_reply = Supposition(ext.program, role)
    picks = [step for step in way if isinstance(step, ast.Name) and isinstance(step.ctx, ast.Load)]
    return all(map(as_reply.allows, [store.site, *picks]))


def _way_to(ext: Extension, part: ast.expr) -> list[ast.AST]:
    """The expressions by which a part of the payload has been taken from it."""
    return ext.origins.ingredients(part, lambda node: not isinstance(node, ast.Await))


def is_copy(ext: Extension, node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return last_name(node) == "copy" or ext.values.path(node.func) in COPIERS
    return isinstance(node, ast.Slice)


def _is_private_copy(ext: Extension, node: ast.AST) -> bool:
    """A copy that the hook does not hand back. A slice holds the very same messages."""
    if not isinstance(node, ast.Call) or not is_copy(ext, node):
        return False
    return not any(use.how is How.RETURNED for use in ext.graph.uses(node))


def _picks_earlier_message(ext: Extension, node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return ext.values.path(node.func) == f"{message_helpers.MODULE}.get_last_user_message_item"
    if not isinstance(node, ast.Subscript) or not _is_messages(ext.values.of(node.value)):
        return False
    place = ext.containers.key(node.slice)
    return isinstance(place, int) and place != -1


def _is_messages(values: Union) -> bool:
    return any(value.key == "messages" for value in values.each(HandedList))


def touches_output(ext: Extension, hook: Function) -> bool:
    """Whether a hook takes or sets the `output` of what may be a message."""
    for scope in run_by(ext, hook):
        owners = [access[0] for node in scope.all(ast.Subscript) if (access := _asks_for_output(ext, node))]
        for call in scope.all(ast.Call):
            named = [*map(ext.containers.key, call.args[:1]), *(given.arg for given in call.keywords)]
            if "output" in named and isinstance(call.func, ast.Attribute):
                owners.append(call.func.value)
        if any(UNKNOWN in values or values.each(HandedDict) for values in map(ext.values.of, owners)):
            return True
    return False


def _asks_for_output(ext: Extension, node: ast.Subscript) -> tuple[ast.expr, ast.expr] | None:
    return item_access(node) if ext.containers.key(node.slice) == "output" else None


def added_messages(ext: Extension, hook: Function) -> Iterator[tuple[ast.AST, list[ast.expr]]]:
    """The code that adds a new message to those that a hook hands back, with the message's text."""
    additions = [added for added in _additions(ext, hook) if _hands_back_payload(ext, hook)]
    for result in results(ext.program, hook, lambda value: isinstance(value, Display)):
        if result.values.are_all(Display):
            listed = ext.values.items(result.values, "messages").without_none
            additions.append((result.node, ext.values.elements(listed)))
    for site, messages in additions:
        for message in messages.each(Display):
            entries = message.entries(ext.program)
            keys = {entry.key for entry in entries if entry.value}
            # An outlet may add an instruction for a request of its own, which nobody is meant to see.
            is_for_user = hook.name == "action" or _ASSISTANT in message.item("role", ext.program)
            if message.kind is dict and ANY_KEY not in keys and _is_new(ext, entries) and is_for_user:
                yield site, [entry.value for entry in entries if entry.key == "content" and entry.value]


def _is_new(ext: Extension, entries: list[Entry]) -> bool:
    """Whether a message has no id, or one that has just been made up."""
    ids = [entry.value for entry in entries if entry.key == "id" and entry.value]
    makers = [part for node in ids for part in _way_to(ext, node) if isinstance(part, ast.Call)]
    return not ids or any(ext.values.path(call.func).startswith("uuid.") for call in makers)


def _additions(ext: Extension, hook: Function) -> Iterator[tuple[ast.AST, Union]]:
    values, scopes = ext.values, run_by(ext, hook)
    for call in ext.index.calls("append", "insert", "extend"):
        if (
            not isinstance(call.func, ast.Attribute)
            or not call.args
            or ext.index.scope_of(call) not in scopes
        ):
            continue
        if not isinstance(call.args[-1], ast.JoinedStr | ast.Constant) and _is_own_list(ext, call.func.value):
            added = values.of(call.args[-1])
            yield call.func, values.elements(added) if call.func.attr == "extend" else added
    for statement in (statement for scope in scopes for statement in scope.all(ast.AugAssign)):
        if isinstance(statement.value, ast.List) and _is_own_list(ext, statement.target):
            yield statement.target, values.elements(values.of(statement.value))
    for target in (node for scope in scopes for node in scope.all(ast.Subscript)):
        match ext.index.assigned(target) if type(target.ctx) is ast.Store else None:
            case ast.BinOp(right=ast.List() as listed) | (ast.List() as listed):
                if values.of(target.value).each(Payload) and ext.containers.key(target.slice) == "messages":
                    yield target, values.elements(values.of(listed))


def _is_own_list(ext: Extension, node: ast.expr) -> bool:
    return _is_messages(ext.values.of(node)) and not any(is_copy(ext, step) for step in _way_to(ext, node))

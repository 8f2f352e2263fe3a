"""Events on which the server or the page raises, and events that the page cannot show."""

import ast
from typing import NamedTuple

from ...python.evaluation.value import Value
from ...python.following.tracing import Traced, sources, values_at
from ...python.scopes import unpacks
from ...server import events
from ..base import Extension
from .events import Emit, Event, values_of
from .foreign_items import foreign_items

_NO_DICT = (str, bytes, list, tuple, set, int, float)
_STATUS_MARKS = {"done", "hidden", "status", "action"}


class WrongKind(NamedTuple):
    """What stands where the server reads a dict."""

    place: str
    value: Value


def has_one_argument(emit: Emit) -> bool:
    call = emit.call
    return unpacks(call) or (len(call.args) + len(call.keywords) == 1 and emit.payload is not None)


def wrong_kind(ext: Extension, event: Event) -> WrongKind | None:
    if event.payload and (value := _surely(ext, [event.payload], _NO_DICT)):
        return WrongKind("the event", value)
    if event.fields and event.type in events.DATA_READ_BY_SERVER:
        if value := _surely(ext, event.fields.items.get("data", []), _NO_DICT):
            return WrongKind(f"the 'data' of a '{event.type}' event", value)
    return None


def _surely(ext: Extension, places: list[Traced], kinds: tuple[type, ...]) -> Value | None:
    found = values_of(ext, places).without_none
    if not found or any(value.kind not in kinds for value in found):
        return None
    return min(found, key=lambda value: value.describe())


def crashing_document(ext: Extension, event: Event) -> str | None:
    """What a citation's `document` is, if the page cannot loop over it."""
    documents = event.data_items("document") if event.type in events.CITATIONS else []
    for end in sources(ext.program, documents[0], to_callers=True) if len(documents) == 1 else []:
        if value := _surely(ext, [end], (str, dict)):
            return value.describe()
        if isinstance(end.node, ast.arg) and ext.names.path(end.node.annotation) == "builtins.str":
            return "text"
    return None


def lacks_content(ext: Extension, event: Event) -> bool:
    """Whether the key from which the page takes what it shows is missing."""
    needed = events.NEEDED_KEY.get(event.type or "")
    if not needed or not event.fields or wrong_kind(ext, event):
        return False
    data = event.data
    if data is None:
        given = event.fields.items.get("data", [])
        return event.fields.lacks("data") or _surely(ext, given, _NO_DICT) is not None
    if not data.lacks(needed):
        return False
    if event.type == "status":
        return not _needs_no_description(ext, event)
    return event.type not in events.CITATIONS or data.lacks("type")


def _needs_no_description(ext: Extension, event: Event) -> bool:
    """A status with no text only ends or hides the last one, and some actions bring their own."""
    keys = event.data.keys if event.data and event.data.keys else set()
    if keys <= _STATUS_MARKS and not keys.isdisjoint(("done", "hidden")):
        return True
    if values_of(ext, event.data_items("hidden")).truth:
        return True
    actions = [values_at(ext.program, place).text for place in event.data_items("action")]
    if None in actions:
        return not keys.isdisjoint(events.STATUS_ACTION_KEYS)
    return any(action in events.STATUS_ACTIONS for action in actions)


def is_broken(ext: Extension, event: Event) -> bool:
    """Whether sending an event raises, or crashes the page."""
    if not has_one_argument(event.emit) or wrong_kind(ext, event) or crashing_document(ext, event):
        return True
    return event.emit.payload is not None and any(foreign_items(ext, ext.values.of(event.emit.payload)))

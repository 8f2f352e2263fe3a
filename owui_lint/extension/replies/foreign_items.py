"""The items of a dict or a list that JSON cannot hold."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ...python.evaluation.containers import Display, Entry
from ...python.evaluation.library import Imported
from ...python.evaluation.objects import Instance
from ...python.evaluation.value import ANY_KEY, Builtin, Caught, Method, Union, Value
from ...python.scopes import last_name
from ..base import Extension
from ..server_use.server_values import ServerObject
from ..settings import models


class Foreign(NamedTuple):
    what: str
    conversion: str  # as code


HTTP_RESPONSE = r"(?:requests|httpx)(?:\.\w*(?:Session|Client)\(\))?\.(?:get|post|put|patch|delete)\(\)"
_MOMENT = r"(?:\.(?:now|utcnow|today|from\w+|strptime|combine|replace|astimezone|date|time)\(\))"
_BY_PATH = {
    rf"datetime\.(?:date|datetime|time)(?:\(\)|{_MOMENT}){_MOMENT}*": Foreign(
        "a date or time", ".isoformat()"
    ),
    r"datetime\.timedelta\(\)": Foreign("a timedelta", ".total_seconds()"),
    HTTP_RESPONSE: Foreign("an HTTP response", ".json() or .text"),
    r"decimal\.Decimal\(\)": Foreign("a Decimal", "str(...)"),
    r"pathlib\.Path\(\)(?:\.(?:resolve|absolute|expanduser)\(\))*": Foreign("a Path", "str(...)"),
    r"uuid\.(?:uuid[1345]|UUID)\(\)": Foreign("a UUID", "str(...)"),
}
_BY_KIND: dict[type | None, Foreign] = {
    set: Foreign("a set", "list(...)"),
    bytes: Foreign("bytes", ".decode()"),
}
_ITERATOR = Foreign("an iterator", "list(...)")
_ITERATOR_MAKERS = [f"builtins.{name}" for name in ("map", "filter", "zip", "enumerate", "reversed")]
_VIEWS = ("keys", "values", "items")
_PLAIN = (str, int, float, bool, dict)
_DUMP = '.model_dump(mode="json")'


def foreign_items(ext: Extension, containers: Union) -> Iterator[tuple[ast.AST, Foreign]]:
    """At any depth, in no order."""
    pending = [value for value in containers.each(Display) if value.kind in (dict, list)]
    seen = set(pending)
    for display in pending:
        for item in _lasting_items(ext, display):
            if found := foreign(ext, item):
                yield item, found
            inner = ext.values.of(item).only
            if isinstance(inner, Display) and inner.kind in (dict, list, tuple) and inner not in seen:
                seen.add(inner)
                pending.append(inner)


def _lasting_items(ext: Extension, display: Display) -> list[ast.expr]:
    """Those that nothing may replace or remove."""
    written, (later, removed) = ext.containers.written(display.node), ext.containers.changes(display.node)
    if ANY_KEY in removed or any(entry.value is None for entry in later):
        return []
    # What is appended to a list replaces nothing.
    stores = Counter(entry.key for entry in later if display.kind is dict or _is_assigned(ext, entry))
    items = []
    for entry in (*written, *later):
        rivals = sum(stores[key] for key in {entry.key, ANY_KEY}) - (entry in later and entry.key in stores)
        if entry.value and not entry.is_spread and entry.key not in removed and not rivals:
            items.append(entry.value)
    return [item for item in items if type(item) is not ast.JoinedStr]


def _is_assigned(ext: Extension, entry: Entry) -> bool:
    return entry.value is not None and isinstance(ext.index.parents.get(entry.value), ast.Assign)


def foreign(ext: Extension, item: ast.expr) -> Foreign | None:
    """What an expression surely is, if JSON cannot hold that."""
    values = ext.values.of(item)
    if values.kind in _PLAIN:
        return None
    if found := _verdict_on_all(ext, values):
        return found
    made: list[ast.AST] = [item]
    if isinstance(item, ast.Name):
        made = [ext.index.assigned(binding) or binding for binding in ext.flow.bindings(item)]
    return _agreed([_verdict_on_source(ext, node) for node in made])


def _verdict_on_all(ext: Extension, values: Union) -> Foreign | None:
    return _agreed([_verdict(ext, value) for value in values.without_none])


def _agreed(verdicts: list[Foreign | None]) -> Foreign | None:
    return min(filter(None, verdicts)) if verdicts and all(verdicts) else None


def _verdict_on_source(ext: Extension, node: ast.AST) -> Foreign | None:
    """For what has no value of its own in the analysis."""
    if isinstance(node, ast.GeneratorExp) or (
        isinstance(node, ast.Call) and ext.values.path(node.func) in _ITERATOR_MAKERS
    ):
        return _ITERATOR
    if isinstance(node, ast.Call) and last_name(node) in _VIEWS and ext.values.of(node.func).are_all(Method):
        return Foreign("a view of a dict", "list(...)")
    if not isinstance(node, ast.BinOp):
        return None
    # A moment plus a span is a moment, and a path with a further part is a path.
    left = ext.values.of(node.left).only
    is_moved = (
        isinstance(node.op, ast.Add | ast.Sub) and ext.values.path(node.right) == "datetime.timedelta()"
    )
    is_joined = isinstance(node.op, ast.Div) and ext.values.path(node.left).startswith("pathlib.")
    return _verdict(ext, left) if is_moved or is_joined else None


def _verdict(ext: Extension, value: Value) -> Foreign | None:
    if isinstance(value, Caught):
        return Foreign(value.describe(), "str(...)")
    if isinstance(value, ServerObject):
        return Foreign(value.describe(), _DUMP) if value.is_model else None
    if (
        isinstance(value, Builtin)
        and value.kind is list
        and (models_inside := _verdict_on_all(ext, value.items))
    ):
        return Foreign(f"a list with {models_inside.what}", f"{models_inside.conversion} on each")
    if isinstance(value, Imported):
        return next((found for path, found in _BY_PATH.items() if re.fullmatch(path, value.path)), None)
    if isinstance(value, Instance) and models.is_model(ext, value.cls):
        return Foreign(value.describe(), _DUMP)
    if isinstance(value, Instance) and not ext.classes.foreign_bases(value.cls):
        return Foreign(value.describe(), "vars(...)")
    return _BY_KIND.get(value.kind)

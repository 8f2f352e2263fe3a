"""A pipe's `pipes` and an action's `actions`, and how a pipe gets a listed id back."""

import ast
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ...python.endings import results
from ...python.evaluation.containers import Display
from ...python.evaluation.value import Builtin, Constant, Union
from ...python.following.uses import How
from ...python.scopes import keyword, last_name, text_of
from ...python.source import start_of
from ..base import Extension
from ..handed.shapes import Handed
from ..reach import in_use


class Listing(NamedTuple):
    node: ast.AST
    values: Union


class Item(NamedTuple):
    node: ast.AST
    keys: set[Hashable] | None  # None if they are not all known
    ids: list[ast.expr]


def assigned(ext: Extension, name: str) -> list[Listing]:
    nodes = [ext.index.assigned(target) for target in ext.bindings(name)]
    return [Listing(node, ext.values.of(node)) for node in nodes if node]


def model_listings(ext: Extension) -> list[Listing]:
    """What is assigned to `pipes`, or else what that method returns."""
    method = ext.method("pipes")
    if (given := assigned(ext, "pipes")) or not method or method.is_wrapped:
        return given
    return [Listing(result.source.node, result.values) for result in results(ext.program, method)]


def lists_no_model(ext: Extension) -> bool:
    lists = [listing.values.only for listing in model_listings(ext)]
    return bool(lists) and all(isinstance(each, Display) and not each.entries(ext.program) for each in lists)


def is_single_entry(ext: Extension, listing: Listing) -> bool:
    value = listing.values.only
    return isinstance(value, Display) and value.kind is dict and bool(ext.containers.written(value.node))


def items(ext: Extension, listing: Listing) -> Iterator[Item]:
    """Text and tuples have no keys."""
    made = listing.values.only
    if isinstance(made, Builtin) and made.kind is list and made.items.kind is str:
        yield Item(listing.node, set(), [])
    for display in listing.values.each(Display):
        entries = display.entries(ext.program) if display.kind in (list, tuple) else []
        nodes = [entry.value for entry in entries if entry.value and not entry.is_spread]
        for node in sorted(nodes, key=start_of):
            values = ext.values.of(node)
            item = values.only
            if isinstance(item, Display) and item.kind is dict:
                ids = [
                    entry.value for entry in item.entries(ext.program) if entry.key == "id" and entry.value
                ]
                yield Item(node, item.keys(ext.program), ids)
            elif values.kind in (str, tuple):
                yield Item(node, set(), [])


def dotted_id(ext: Extension, item: Item) -> str | None:
    """An id with a dot that the file itself spells out, if only as a valve's default."""
    texts = []
    for node in item.ids:
        texts += [value.value for value in ext.values.of(node).each(Constant) if isinstance(value.value, str)]
        texts += _written_texts(ext, node)
    return min((text for text in texts if "." in text), default=None)


def _written_texts(ext: Extension, node: ast.expr) -> list[str]:
    """The texts that an id is taken from as it is, or by splitting a list at its commas."""

    def keeps_text(step: ast.AST) -> bool:
        if isinstance(step, ast.Call):
            return isinstance(step.func, ast.Attribute) and step.func.attr in ("split", "strip", "lower")
        return isinstance(step, ast.Name | ast.JoinedStr | ast.FormattedValue) or (
            isinstance(step, ast.Attribute) and bool(ext.index.call_of(step))
        )

    parts = ext.origins.ingredients(node, keeps_text)
    fields = [part for part in parts if isinstance(part, ast.Call) and last_name(part) == "Field"]
    defaults = [keyword(field, "default") or next(iter(field.args), None) for field in fields]
    texts = [text for part in (*parts, *defaults) if (text := text_of(part))]
    return [name for text in texts for name in text.replace(",", " ").split() if name != "."]


def cuts_at_later_dot(ext: Extension) -> Iterator[ast.Call]:
    """Where the part of `body["model"]` after the pipe's own id is taken to have no dot."""
    for call in ext.index.calls("split", "rsplit", "rpartition", "rfind", "rindex"):
        if (
            not isinstance(call.func, ast.Attribute)
            or not call.args
            or ext.values.of(call.args[0]).text != "."
        ):
            continue
        is_split_once = call.func.attr == "split" and len(call.args) + len(call.keywords) > 1
        is_model = any(value.key == "model" for value in ext.values.of(call.func.value).each(Handed))
        if (
            is_model
            and not is_split_once
            and ext.index.scope_of(call) in in_use(ext)
            and _takes_one_part(ext, call)
        ):
            yield call


def _takes_one_part(ext: Extension, call: ast.Call) -> bool:
    takes_one = False
    for use in ext.graph.uses(call):
        if use.how is How.OPERAND and last_name(call) in ("rfind", "rindex"):
            takes_one = True  # as in `model[model.rfind(".") + 1 :]`
        elif use.how is How.UNPACKED and isinstance(use.site, ast.Assign):
            last = getattr(use.site.targets[0], "elts", [None])[-1]
            takes_one = not isinstance(last, ast.Starred)
        elif isinstance(use.site, ast.Subscript):
            if isinstance(use.site.slice, ast.Slice):
                return False
            takes_one = takes_one or ext.containers.key(use.site.slice) in (1, 2, -1)
    return takes_one

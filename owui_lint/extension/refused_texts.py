"""Text that the file writes out, and that `json.loads` or `str.format` is sure to refuse."""

import ast
import json
import re
from collections.abc import Iterator
from string import Formatter
from typing import NamedTuple

from ..python.evaluation.objects import Instance
from ..python.scopes import text_of, unpacks
from .base import Extension
from .settings.valves import valve_fields


class Refusal(NamedTuple):
    call: ast.Call
    text: ast.expr  # as the call names it
    is_default: bool  # whether it is a valve's default, which a setting may replace
    error: str
    reason: str


def not_json(ext: Extension) -> Iterator[Refusal]:
    for call in ext.index.calls("loads"):
        if len(call.args) != 1 or call.keywords or ext.values.path(call.func) != "json.loads":
            continue
        text, is_default = _written(ext, call.args[0])
        # Another default is a word or a blank, for which the code will have a test.
        if text is None or (is_default and not text.lstrip().startswith(("{", "["))):
            continue
        try:
            json.loads(text)
        except json.JSONDecodeError as error:
            reason = (
                f"{error.msg.removesuffix(' at').lower()} at its line {error.lineno}, column {error.colno}"
            )
            yield Refusal(call, call.args[0], is_default, "JSONDecodeError", reason)
        except (RecursionError, ValueError):
            continue  # It is past a limit of this interpreter, which may not be the server's.


def unfit_templates(ext: Extension) -> Iterator[Refusal]:
    for call in ext.index.calls("format"):
        if not isinstance(call.func, ast.Attribute) or unpacks(call):
            continue
        text, is_default = _written(ext, call.func.value)
        if text and (fault := _template_fault(text, call)):
            yield Refusal(call, call.func.value, is_default, *fault)


def _template_fault(text: str, call: ast.Call) -> tuple[str, str] | None:
    """The error, and why it is raised."""
    keywords = {given.arg for given in call.keywords}
    unnumbered = 0
    try:
        for _, field, _, _ in Formatter().parse(text):
            if field is None:
                continue
            name = re.split(r"[.\[]", field)[0]
            if name and not name.isdecimal():
                if name not in keywords:
                    return "KeyError", f"is given nothing for {{{' '.join(name.split())[:30]}}}"
                continue
            place, unnumbered = (int(name), unnumbered) if name else (unnumbered, unnumbered + 1)
            if place >= len(call.args):
                return "IndexError", f"is given nothing for {{{name}}}"
    except ValueError:
        return "ValueError", "has a brace that is not part of a field"
    return None


def _written(ext: Extension, node: ast.expr) -> tuple[str | None, bool]:
    """The text that an expression is, and whether that is only a valve's default."""
    text = ext.values.of(node).text
    if text is not None or not isinstance(node, ast.Attribute) or ext.index.stores(node.attr):
        return text, False
    owner = ext.values.of(node.value).only
    for model, field in valve_fields(ext):
        if field.name == node.attr and owner == Instance(model.cls):
            return text_of(field.default) or ext.values.of(field.default).text, True
    return None, False

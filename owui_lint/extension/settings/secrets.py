"""Which valves hold a secret, and whether the one-line password input can hold it."""

import ast
import re

from ...python.scopes import last_name, text_of
from ..base import Extension, cached
from ..toolkit.argument_uses import is_text_method
from .models import ModelField
from .valve_inputs import Unreadable, input_of
from .valves import field_type

_ENDINGS = ("key", "keys", "secret", "password", "passwd", "passphrase", "pat", "token")
_SECRET = (
    r"(?:^|_)(?:api_?keys?|(?:secret|access|private|license|subscription|auth|app|encryption)_key"
    r"|secret|password|passwd|passphrase|pat|token)$"
)
# A model's tokens are no secrets.
_NOT_SECRET = (
    r"(?:^|_)(?:max|min|stop|start|end|eos|bos|pad|think\w*|per|use|has|is|page|show|header)_|public"
)
_OFTEN_SEVERAL_LINES = r"(?:private_key|license_key|keys)$"
# The description is what tells the admin how to fill the box in.
_ASKS_FOR_LINES = (
    r"(?i)\bPEM\b|-----BEGIN|multi-?line|(?:per|each|several|separate|new) ?lines?\b"
    r"|line[- ](?:break|separated)"
)


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _is_named_as_secret(name: str) -> bool:
    if not name.lower().endswith(_ENDINGS):
        return False
    return bool(re.search(_SECRET, _snake_case(name))) and not re.search(_NOT_SECRET, _snake_case(name))


def is_shown_secret(ext: Extension, field: ModelField) -> bool:
    """Whether the form shows a secret in clear that the password input could hold."""
    is_secret = _is_named_as_secret(field.name)
    try:
        asked = input_of(ext, field)
    except Unreadable:
        return False
    if not is_secret and not (asked and asked.type == "password"):
        return False
    kind = field_type(ext, field)
    if [choice.head for choice in kind.choices] != ["str"] or kind.metadata:
        return False
    # The form ignores the input of an optional field.
    is_shown = kind.is_optional or not asked
    return is_shown and not _has_several_lines(ext, field)


def may_have_several_lines(field: ModelField) -> bool:
    return bool(re.search(_OFTEN_SEVERAL_LINES, _snake_case(field.name)))


def _has_several_lines(ext: Extension, field: ModelField) -> bool:
    if "\n" in (text_of(field.default) or "").strip():
        return True
    if re.search(_ASKS_FOR_LINES, text_of(field.option("description")) or ""):
        return True
    reads = [node for node in ext.index.attributes.get(field.name, ()) if isinstance(node.ctx, ast.Load)]
    splitters = _line_splitters(ext)
    return bool(splitters) and any(use.site in splitters for use in ext.graph.trail(reads, is_text_method))


@cached
def _line_splitters(ext: Extension) -> set[ast.Call]:
    return set(filter(_splits_lines, ext.index.calls("split", "splitlines")))


def _splits_lines(call: ast.Call) -> bool:
    separator = text_of(call.args[0]) if call.args else None
    return last_name(call) == "splitlines" or "\n" in (separator or "")

"""Fixes that read the server's settings in the way that the target release offers."""

import ast
import json

from ..extension.base import Extension
from ..extension.server_use.app_state import has_default
from ..extension.server_use.server_settings import OldSettings, Setting
from ..python.source import Span
from ..server import api, config_keys, versions
from .conversion import needs_parentheses
from .coroutines import let_wait
from .imports import requiring
from .layout import ensure_import, exact_span
from .steps import DropUnusedImport, Fix, Replace, Step, Withheld, delete, insert, plan

_LOG_LEVEL = f"{api.PACKAGE}.env.GLOBAL_LOG_LEVEL"


@plan
def use_config(ext: Extension, old: OldSettings) -> Fix:
    if old.has_other_uses or not old.settings:
        raise Withheld("the object is used for more than named settings")
    steps: list[Step] = []
    for setting in old.settings:
        steps += [*_rewrite(ext, setting), *ensure_import(ext, config_keys.CONFIG, setting.node)]
        steps += _drop_holder(ext, old, setting)
    needs = [let_wait(ext, setting.node) for setting in old.settings]
    fix = Fix.unsafe(
        "Use Config", list(dict.fromkeys(steps)), "it no longer works before 0.10.0", needs=needs
    )
    return requiring(ext, fix, versions.APP_CONFIG_REMOVED)


def _rewrite(ext: Extension, setting: Setting) -> list[Step]:
    node = setting.node
    if not setting.key:
        raise Withheld(f"no key of Config holds {setting.name}")
    span, parent = exact_span(ext, node), ext.index.parents[node]
    key = _literal(ext, setting.key, node)
    if isinstance(parent, ast.Assign) and parent.targets == [node]:
        value = ext.source.span(parent.value)
        statement = ext.source.span(parent)
        if value.end != statement.end or isinstance(parent.value, ast.Tuple | ast.Yield):
            raise Withheld("the assigned value is written in an unusual way")
        opening = Replace(Span(statement.start, value.start), f"await Config.upsert({{{key}: ")
        return [opening, insert(statement.end, "})")]
    if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load) or _is_changed_in_place(ext, node):
        raise Withheld(f"{setting.name} is changed in place, which Config would not store")
    opening_bracket, closing_bracket = ("(", ")") if needs_parentheses(ext, node) else ("", "")
    default = ""
    if has_default(node) and isinstance(node, ast.Call):
        default = f", {ext.source.segment(exact_span(ext, node.args[2]))}"
    return [Replace(span, f"{opening_bracket}await Config.get({key}{default}){closing_bracket}")]


def _is_changed_in_place(ext: Extension, node: ast.expr) -> bool:
    changes = ext.containers.changes(node)
    return bool(changes.removed) or any(entry.value for entry in changes.entries)


def _literal(ext: Extension, text: str, node: ast.expr) -> str:
    """Inside an f-string, Python 3.11 wants the other kind of quotes."""
    strings = [parent for _, parent in ext.index.ancestors(node) if isinstance(parent, ast.JoinedStr)]
    if not strings:
        return json.dumps(text)
    quotes = {ext.source.segment(string)[-1] for string in strings}
    return f"'{text}'" if '"' in quotes else json.dumps(text)


def _drop_holder(ext: Extension, old: OldSettings, setting: Setting) -> list[Step]:
    """Remove what only held the old object: `config = request.app.state.config`, or a setting's import."""
    if setting.node is old.node:
        owner = getattr(old.node, "value", None)
        return [DropUnusedImport(owner.id)] if isinstance(owner, ast.Name) else []
    statement = ext.index.parents[old.node]
    if statement is setting.node:
        return []
    is_variable = isinstance(statement, ast.Assign) and [type(t) for t in statement.targets] == [ast.Name]
    if not is_variable or not isinstance(statement, ast.Assign) or not _is_sole_source(ext, old, setting):
        raise Withheld("the object is passed on before its settings are read")
    source = ext.source
    lines = Span(source.line_start(statement.lineno), source.line_start((statement.end_lineno or 0) + 1))
    if source.segment(lines).strip() != source.segment(statement):
        raise Withheld(f"line {statement.lineno} holds more than the assignment")
    return [delete(lines)]


def _is_sole_source(ext: Extension, old: OldSettings, setting: Setting) -> bool:
    """Whether the setting is read straight from a variable that gets nothing but the old object."""
    holder = (
        setting.node.args[0] if isinstance(setting.node, ast.Call) else getattr(setting.node, "value", None)
    )
    bindings = ext.flow.bindings(holder) if isinstance(holder, ast.Name) else []
    return [ext.index.assigned(binding) for binding in bindings] == [old.node]


@plan
def rename_key(ext: Extension, node: ast.expr, key: str) -> Fix:
    if not isinstance(node, ast.Constant):
        raise Withheld("the key is written elsewhere")
    span = ext.source.span(node)
    written = ext.source.segment(span)
    if written[1:-1] != node.value:
        raise Withheld("the key is not written as one plain string")
    step = Replace(Span(span.start + 1, span.end - 1), key)
    return Fix.unsafe(
        f"Use the key '{key}'", [step], "the code then gets the setting, where it got a default"
    )


@plan
def default_log_level(ext: Extension, node: ast.Subscript) -> Fix:
    span, key = exact_span(ext, node), ext.source.segment(node.slice)
    code = f"{ext.source.segment(node.value)}.get({key}, GLOBAL_LOG_LEVEL)"
    if "#" in ext.source.segment(span) or not api.exists(_LOG_LEVEL, ext.server):
        raise Withheld("it would lose a comment, or this release has no global level")
    steps = [Replace(span, code), *ensure_import(ext, _LOG_LEVEL, node)]
    because = "a release that has the entry gives it as before, and it was the global level by default"
    return Fix.proven("Fall back on GLOBAL_LOG_LEVEL", steps, because=because)

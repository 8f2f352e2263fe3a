"""Fixes that give a tool's parameters their `:param` lines."""

import ast
import re
from itertools import groupby, pairwise

from ..extension.base import Extension
from ..extension.loading.header import STRING
from ..extension.settings import models
from ..extension.toolkit.docstring_layout import BULLETS, Entry, Inline, Section
from ..extension.toolkit.tools import Tool
from ..python.scopes import Parameter, keyword, text_of
from ..server import docstrings
from .docstring_draft import Draft
from .steps import DropUnusedImport, Fix, Replace, Step, Withheld, plan

_INLINE_RETURN = r"(?<=\S)\s+(?=:returns?:)"


@plan
def convert_sections(ext: Extension, tool: Tool) -> Fix:
    draft = Draft(ext, tool)
    written: dict[str, str] = {}
    for section in draft.doc.sections:
        _take_entries(draft, section, written)
    if written.keys().isdisjoint(tool.types):
        raise Withheld("a :param line would override the parameter's Field(...)")
    if not "".join(draft.description_lines()).strip():
        raise Withheld("the section is the tool's only description")
    if not draft.lines[0]:
        draft.lines[0] = [""]
    draft.put_above_fields(list(written.values()))
    return draft.fix("Turn the section into :param lines")


def _take_entries(draft: Draft, section: Section, written: dict[str, str]) -> None:
    """Move a section's entries into `written`, and drop its heading if nothing is left below it."""
    # NumPy's `x, y : int` is two entries on one line, which go together or not at all.
    kept = {entry.first for entry in section.entries if not _can_move(draft.tool, entry, written)}
    for entry in section.entries:
        if entry.first in kept:
            continue
        draft.drop(entry.first, entry.stop)
        written[entry.name] = draft.param(entry)
        if entry.name.startswith("__"):
            draft.spare(written[entry.name])
    if kept or section.has_other_text or not section.entries:
        return
    doc, stop = draft.doc, section.entries[-1].stop
    has_gap_above = section.first > 0 and not doc.stripped(section.first - 1)
    has_gap_below = stop < draft.cut and not doc.stripped(stop)
    draft.drop(section.first, stop + 1 if has_gap_above and has_gap_below else stop)
    draft.spare(doc.lines[section.first])


def _can_move(tool: Tool, entry: Entry, written: dict[str, str]) -> bool:
    """The server ignores the line of an injected argument, which is of no use to the model either."""
    if entry.name in written or not entry.text:
        return False
    return entry.name.startswith("__") or tool.can_take_line(entry.name)


@plan
def respell_param_lines(ext: Extension, tool: Tool) -> Fix:
    draft = Draft(ext, tool)
    unread = [entry for entry, is_read in draft.doc.param_lines if not is_read]
    entries = [entry for entry in unread if tool.can_take_line(entry.name)]
    if not entries:
        raise Withheld("the line does not name a parameter that can take a :param line")
    if len({entry.name for entry in entries}) < len(entries):
        raise Withheld("two lines describe the same parameter")
    for entry in entries:
        following = map(draft.doc.stripped, range(entry.first + 1, entry.stop))
        text = " ".join(filter(None, [entry.text, *following]))
        line = draft.param(entry._replace(text=text))
        draft.drop(entry.first, entry.stop)
        draft.lines[entry.first] = [line if entry.first else line.lstrip()]
    return draft.fix("Write the :param lines as the server reads them")


@plan
def split_param_lines(ext: Extension, tool: Tool) -> Fix:
    draft = Draft(ext, tool)
    fields = [inline for inline in draft.doc.inline_params if not inline.is_mention]
    if not all(tool.can_take_line(field.name) or field.name.startswith("__") for field in fields):
        raise Withheld("a :param line of its own would not suit every name in that line")
    for number, on_line in groupby(fields, key=lambda field: field.line):
        draft.lines[number] = _split(draft, number, list(on_line))
    described = {entry.first for entry, is_read in draft.doc.param_lines if is_read}
    is_in_sentence = any(field.line in described and not field.follows_sentence for field in fields)
    risk = "the :param may be part of the sentence before it" if is_in_sentence else ""
    return draft.fix("Put each :param on a line of its own", risk=risk)


def _split(draft: Draft, number: int, fields: list[Inline]) -> list[str]:
    line = draft.doc.lines[number]
    columns = [0, *(field.column for field in fields), len(line)]
    before, *pieces = (line[start:end].rstrip() for start, end in pairwise(columns))
    lines = [] if before.strip() in BULLETS else [before]
    for piece in pieces:
        text, *results = re.split(_INLINE_RETURN, piece, maxsplit=1)
        lines += [draft.indent + part for part in (text, *results)]
        draft.spare(" ".join(results))
    return lines


@plan
def lift_prose(ext: Extension, tool: Tool) -> Fix:
    draft = Draft(ext, tool)
    prose: list[str] = []
    for run in draft.doc.stranded:
        if prose:
            prose.append("")
        prose += draft.doc.lines[run.start : run.stop]
        first = run.start
        while not draft.doc.stripped(first - 1):
            first -= 1
        draft.drop(first, run.stop)
    if not prose or docstrings.CUT.search("\n".join(prose)):
        raise Withheld("the text itself contains :param or :return")
    _drop_empty_heading(draft)
    draft.put_above_fields(prose, gap_after=True)
    return draft.fix("Move the text above the first :param")


def _drop_empty_heading(draft: Draft) -> None:
    """An `Args:` directly above the `:param` lines would be left as the heading of the moved text."""
    for section in draft.doc.sections:
        if section.first and not any(map(draft.doc.stripped, range(section.body, draft.cut))):
            draft.drop(section.first, section.body)
            draft.spare(draft.doc.lines[section.first])


@plan
def join_param_lines(ext: Extension, tool: Tool, entries: list[Entry]) -> Fix:
    draft = Draft(ext, tool)
    for entry in entries:
        first, *rest = draft.doc.lines[entry.first : entry.stop]
        draft.drop(entry.first, entry.stop)
        draft.lines[entry.first] = [" ".join([first.rstrip(), *filter(None, map(str.strip, rest))])]
    return draft.fix("Put each :param on one line")


@plan
def unwrap_fields(ext: Extension, tool: Tool, parameters: list[Parameter]) -> Fix:
    """`days: int = Field(3, description="...")` becomes `days: int = 3` and a `:param` line."""
    title = "Use a plain default and a :param line"
    steps: list[Step] = []
    lines = []
    for parameter in parameters:
        call = tool.fields[parameter.name]
        default, text = _plain_default(ext, call), _plain_description(call)
        if default is None or text is None:
            continue
        steps.append(Replace(ext.source.span(call), ext.source.segment(default)))
        if text:
            lines.append(f":param {parameter.name}: {text}")
    if not steps:
        raise Withheld("a plain default cannot hold this Field's bounds, factory or description")
    steps.append(DropUnusedImport("Field"))
    if not lines:
        return Fix.proven(title, steps, because="the Field holds nothing but its default")
    if not tool.text.strip():
        raise Withheld("the tool has no docstring to take the :param line")
    draft = Draft(ext, tool)
    draft.put_above_fields([draft.indent + line for line in lines])
    return draft.fix(title, *steps)


def _plain_default(ext: Extension, call: ast.Call) -> ast.expr | None:
    """The default of a `Field` that says nothing else but a description."""
    if len(call.args) > 1 or any(given.arg not in ("default", "description") for given in call.keywords):
        return None
    has_comment = "#" in STRING.sub("", ext.source.segment(call))
    default = models.field_default(call)
    if has_comment or not isinstance(default, ast.Constant | ast.Name | ast.UnaryOp):
        return None
    return default if default.lineno == default.end_lineno else None


def _plain_description(call: ast.Call) -> str | None:
    """Empty if the `Field` has none; None if it cannot be written into a docstring as it stands."""
    description = keyword(call, "description")
    text = text_of(description) if description else ""
    if text is None or not text.isprintable() or text != text.strip():
        return None
    return None if any(piece in text for piece in ("\\", '"""', "'''")) else text

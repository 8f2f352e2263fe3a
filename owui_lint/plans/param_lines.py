"""Fixes that rearrange a docstring. They work on its source lines, so that escapes stay as written."""

import ast
import re

from ..extension import models
from ..extension.base import Extension
from ..extension.docstring_layout import INLINE_FIELD, Docstring, Entry
from ..extension.header import STRING
from ..extension.tools import Tool
from ..python.scopes import Parameter, keyword, text_of
from ..python.source import Span
from ..server import docstrings, loader
from .steps import Fix, OldFix, Replace, Withheld, plan


class Draft:
    """A docstring under edit. Each line can be dropped, or replaced by several."""

    def __init__(self, ext: Extension, tool: Tool) -> None:
        node = tool.function.docstring
        literal = node and STRING.fullmatch(ext.source.text, *ext.source.span(node))
        if not node or not literal or not ext.source.starts_line(tool.node.body[0]):
            raise Withheld("the docstring is not one plain string on lines of its own")
        self.source = ext.source
        self.tool = tool
        self.span = Span(*literal.span())
        self.prefix, self.quotes = literal[1], literal[2]
        self.doc = Docstring(literal[3], tool.doc.names)
        if len(self.doc.lines) != len(tool.doc.lines) or len(tool.text.splitlines()) > len(tool.doc.lines):
            raise Withheld("the docstring has line breaks that are written as escapes")
        self.indent = ext.source.indent(node.lineno)
        self.lines = [[line] for line in self.doc.lines]
        if self.doc.lines[-1].strip():
            self.lines.append([self.indent])
        # Where the fields start, or else the closing line.
        self.cut = min(self.doc.cut, len(self.lines) - 1)

    def drop(self, first: int, stop: int) -> None:
        self.lines[first:stop] = [[] for _ in range(first, stop)]

    def param(self, entry: Entry) -> str:
        """One `:param` line. A type stays as words unless the signature says the same."""
        parameter = self.tool.function.parameter(entry.name)
        kind = entry.type.strip()
        if parameter and parameter.default:
            kind = re.sub(r"(?i),? *\boptional$", "", kind)
        annotation = (
            self.source.segment(parameter.node.annotation) if parameter and parameter.node.annotation else ""
        )
        is_repeated = not kind or annotation in (kind, f"Optional[{kind}]", f"{kind} | None")
        extra = "" if is_repeated else f" ({entry.type.strip()})"
        return f"{self.indent}:param {entry.name}: {(entry.text + extra).strip()}".rstrip()

    def put_above_fields(self, lines: list[str], gap_after: bool = False) -> None:
        """Insert lines between the description and the first field."""
        field = "".join(self.doc.lines[self.cut : self.cut + 1]).strip()
        if self.doc.cut < len(self.doc.lines) and not docstrings.CUT.match(field):
            raise Withheld("a :param or :return stands in the middle of a line")
        above = [line for group in self.lines[: self.cut] for line in group]
        while len(above) > 1 and not above[-1].strip():
            above.pop()
        if self.cut == 0:
            self.lines[0] = [self.indent + line.lstrip() for line in self.lines[0]]
        gap = [""] if "".join(above).strip() else []
        self.lines[: self.cut] = [[] for _ in range(self.cut)]
        self.lines[self.cut][:0] = [*(above or [""]), *gap, *lines, *([""] if gap_after else [])]

    def step(self) -> Replace:
        lines = [line for group in self.lines for line in group]
        while len(lines) > 2 and not lines[-2].strip():
            del lines[-2]
        text = "\n".join(lines)
        quotes = self.quotes if len(self.quotes) == 3 else self.quotes * 3
        if len(loader.REWRITTEN.findall(text)) > len(loader.REWRITTEN.findall(self.doc.text)):
            raise Withheld("joining its lines would form text that the server rewrites")
        return Replace(self.span, f"{self.prefix}{quotes}{text}{quotes}")


def _can_describe(tool: Tool, name: str) -> bool:
    return name in tool.types and name not in tool.fields and name not in tool.described


@plan
def convert_sections(ext: Extension, tool: Tool) -> Fix:
    draft = Draft(ext, tool)
    written: dict[str, str] = {}
    for section in draft.doc.sections:
        moved = 0
        kept = {entry.first for entry in section.entries if not _can_describe(tool, entry.name)}
        for entry in section.entries:
            if entry.text and entry.first not in kept and entry.name not in written:
                written[entry.name] = draft.param(entry)
                draft.drop(entry.first, entry.stop)
                moved += 1
        if moved and moved == len(section.entries) and not section.has_other_text:
            stop = section.entries[-1].stop
            is_set_apart = section.first > 0 and not draft.doc.lines[section.first - 1].strip()
            has_gap = stop < draft.cut and not draft.doc.lines[stop].strip()
            draft.drop(section.first, stop + (is_set_apart and has_gap))
    if not written:
        raise Withheld("a :param line would override the parameter's Field(...)")
    if not draft.lines[0]:
        draft.lines[0] = [""]
    if not any(line.strip() for group in draft.lines[: draft.cut] for line in group):
        raise Withheld("the section is the tool's only description")
    draft.put_above_fields(list(written.values()))
    return OldFix("Turn the section into :param lines", [draft.step()])


@plan
def repair_param_lines(ext: Extension, tool: Tool) -> Fix:
    draft = Draft(ext, tool)
    changed = False
    if inline := draft.doc.inline_fields:
        names = [name for number in inline for name in re.findall(r":param (\w+):", draft.doc.lines[number])]
        if not all(name in tool.types and name not in tool.fields for name in names):
            raise Withheld("a :param line of its own would not suit every name in that line")
        for number in inline:
            first, *rest = INLINE_FIELD.split(draft.doc.lines[number])
            is_bullet = first.strip() in ("-", "*")
            draft.lines[number] = [*([] if is_bullet else [first]), *(draft.indent + part for part in rest)]
        changed = True
    for entry, is_read in draft.doc.param_lines:
        if not is_read and entry.first not in inline and _can_describe(tool, entry.name):
            following = [line.strip() for line in draft.doc.lines[entry.first + 1 : entry.stop]]
            line = draft.param(entry._replace(text=" ".join(filter(None, [entry.text, *following]))))
            draft.drop(entry.first, entry.stop)
            draft.lines[entry.first] = [line if entry.first else line.lstrip()]
            changed = True
    if not changed:
        raise Withheld("the line does not name a parameter that can take a :param line")
    return OldFix("Write the :param lines as the server reads them", [draft.step()])


@plan
def lift_prose(ext: Extension, tool: Tool) -> Fix:
    draft = Draft(ext, tool)
    prose: list[str] = []
    for run in draft.doc.stranded:
        prose += [*([""] if prose else []), *draft.doc.lines[run.start : run.stop]]
        first = run.start
        while not draft.doc.lines[first - 1].strip():
            first -= 1
        draft.drop(first, run.stop)
    if docstrings.CUT.search("\n".join(prose)) or not prose:
        raise Withheld("the text itself contains :param or :return")
    draft.put_above_fields(prose, gap_after=True)
    return OldFix("Move the text above the first :param", [draft.step()])


@plan
def join_param_lines(ext: Extension, tool: Tool) -> Fix:
    draft = Draft(ext, tool)
    for entry, is_read in draft.doc.param_lines:
        if (
            is_read
            and entry.stop > entry.first + 1
            and entry.name in tool.types
            and entry.name not in tool.fields
        ):
            first, *rest = draft.doc.lines[entry.first : entry.stop]
            draft.drop(entry.first, entry.stop)
            draft.lines[entry.first] = [" ".join([first.rstrip(), *filter(None, map(str.strip, rest))])]
    return OldFix("Put each :param on one line", [draft.step()])


@plan
def unwrap_fields(ext: Extension, tool: Tool, parameters: list[Parameter]) -> Fix:
    """`days: int = Field(3, description="...")` becomes `days: int = 3` and a `:param` line."""
    steps, lines = [], []
    for parameter in parameters:
        call = tool.fields[parameter.name]
        default, description = models.field_default(call), keyword(call, "description")
        text = text_of(description) or ""
        is_simple = {given.arg for given in call.keywords} <= {"default", "description"} and len(
            call.args
        ) < 2
        has_comment = "#" in STRING.sub("", ext.source.segment(call))
        is_plain_text = text.isprintable() and text == text.strip() and not re.search(r"\\|\"\"\"|'''", text)
        if not is_simple or has_comment or (description and not text) or not is_plain_text:
            continue
        if (
            isinstance(default, ast.Constant | ast.Name | ast.UnaryOp)
            and default.lineno == default.end_lineno
        ):
            steps.append(Replace(ext.source.span(call), ext.source.segment(default)))
            lines += [f":param {parameter.name}: {text}"] if text else []
    if not steps:
        raise Withheld("a plain default cannot hold this Field's bounds, factory or description")
    if lines:
        if not tool.text.strip():
            raise Withheld("the tool has no docstring to take the :param line")
        draft = Draft(ext, tool)
        draft.put_above_fields([draft.indent + line for line in lines])
        steps.append(draft.step())
    return OldFix("Use a plain default and a :param line", steps)

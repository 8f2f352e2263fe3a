"""What a tool's docstring tells the model of each parameter, and what it fails to tell."""

import re

from ...python.scopes import Parameter
from ...server import hooks
from ..base import Extension, cached
from .annotations import Type
from .argument_uses import is_used_as_object
from .docstring_layout import Entry, Inline, Section
from .tools import Tool, intended

# A model knows what to put into these. The name is all that it reads, so the name decides.
_PLAIN_NAMES = {
    *("query", "question", "prompt", "topic", "text", "content", "message", "url", "title", "name"),
    *("description", "summary", "subject", "body", "code", "expression", "path", "filename", "keyword"),
    *("label", "string", "choice", "option", "comment", "note", "tag", "email"),
}
# Words that say nothing of what a name stands for.
_FILLERS = {"a", "as", "by", "id", "idx", "in", "index", "of", "on", "the", "to"}
_STEM_LENGTH = 4
_HABIT = 0.8  # the share of tools from which their way of writing counts as the rule


def section_entries(tool: Tool) -> list[tuple[Section, Entry]]:
    """The entries for parameters that only a Google or NumPy section describes."""
    names = {parameter.name for parameter in tool.undescribed}
    if not names:
        return []
    return [
        (section, entry)
        for section in tool.doc.sections
        for entry in section.entries
        if entry.name in names and entry.text
    ]


def lost_lines(tool: Tool) -> list[Entry]:
    """The `:param` lines that describe no parameter, while one that they may be meant for has no text."""
    waiting = {parameter.name for parameter in tool.undescribed}
    if not waiting:
        return []
    unread = [entry for entry, is_read in tool.doc.param_lines if not is_read and _has_text(entry)]
    misspelt = [entry for entry in unread if entry.name in waiting]
    if not unclaimed(tool):
        return misspelt
    misnamed = [
        entry
        for entry, _ in tool.doc.param_lines
        if _has_text(entry) and entry.name not in tool.doc.names and not entry.name.startswith("_")
    ]
    return sorted([*misspelt, *misnamed], key=lambda entry: entry.first)


def _has_text(entry: Entry) -> bool:
    return bool(entry.text) or entry.stop > entry.first + 1


def inline_fields(tool: Tool) -> list[Inline]:
    """Each `:param name:` that is meant as a field, but does not start its line."""
    waiting = {parameter.name for parameter in tool.undescribed}
    return [field for field in tool.doc.inline_params if not field.is_mention and field.name in waiting]


def unclaimed(tool: Tool) -> list[Parameter]:
    """The parameters without a description that no line of the docstring sets out to describe."""
    doc = tool.doc
    claimed = {entry.name for entry, _ in doc.param_lines if _has_text(entry)}
    claimed.update(entry.name for _, entry in section_entries(tool))
    claimed.update(field.name for field in inline_fields(tool))
    for run in doc.stranded:
        claimed.update(re.findall(r"\w+", " ".join(doc.lines[run.start : run.stop])))
    return [
        parameter
        for parameter in tool.undescribed
        if parameter.name not in claimed and not tool.types[parameter.name].metadata
    ]


def misplaced_prose(tool: Tool) -> list[range]:
    """The stranded runs that are meant for the model. It has no use for a note on injected arguments."""
    lines = tool.doc.lines
    return [
        run
        for run in tool.doc.stranded
        if not all(map(_names_injected, filter(str.strip, lines[run.start : run.stop])))
    ]


def _names_injected(line: str) -> bool:
    return not set(re.findall(r"\w+", line)).isdisjoint(hooks.ALL_INJECTED)


def is_left_to_guess(ext: Extension, tool: Tool, parameter: Parameter) -> bool:
    """Whether a parameter that has no description is explained in no other way either."""
    if _is_named_outright(tool, parameter.name) or _is_for_code(ext, tool, parameter):
        return False
    words = _words(parameter.name)
    is_plain = not words or not _PLAIN_NAMES.isdisjoint((words[-1], words[-1][:-1]))
    if _is_omission(ext, tool):
        return parameter.is_required or not (is_plain and len(words) > 1)
    if is_plain or not parameter.is_required or _shows_its_form(tool.types[parameter.name]):
        return False
    stems = {word[:_STEM_LENGTH] for word in _words(f"{tool.name} {tool.description}")}
    meaningful = [word for word in words if word not in _FILLERS] or words
    # A name of several words, such as `project_key`, is a short description in itself.
    return len(meaningful) == 1 and meaningful[0][:_STEM_LENGTH] not in stems


def _is_for_code(ext: Extension, tool: Tool, parameter: Parameter) -> bool:
    """What only code can pass needs hiding, and no description."""
    is_untyped = all(choice.head == "any" for choice in tool.types[parameter.name].choices)
    return is_untyped and is_used_as_object(ext, parameter)


def _is_named_outright(tool: Tool, name: str) -> bool:
    """As in `"reason"`, `reason: why` or `start_date`, and not as a word of a sentence."""
    escaped = re.escape(name)
    if "_" in name:
        return bool(re.search(rf"\b{escaped}\b", tool.description))
    marked = rf"""["'`*]{escaped}["'`*]|\b{escaped} ?(?:[:=]|\(| argument| parameter)"""
    return bool(re.search(marked, tool.description))


def _is_omission(ext: Extension, tool: Tool) -> bool:
    """Whether the author describes parameters as a rule: this docstring has fields, or the others do."""
    if tool.doc.cut < len(tool.doc.lines) or tool.doc.sections:
        return True
    explaining, total = _count_explaining(ext)
    return explaining >= max(1, _HABIT * (total - 1))


@cached
def _count_explaining(ext: Extension) -> tuple[int, int]:
    """How many tools explain their parameters, and how many have any."""
    tools = [tool for tool in intended(ext) if tool.parameters]
    return sum(tool.explains_parameters for tool in tools), len(tools)


def _shows_its_form(kind: Type) -> bool:
    """The schema of a switch, a `Literal`, an enum, a model or a typed container shows what can be sent."""
    return all(
        not isinstance(choice.head, str) or choice.head in ("bool", "literal") or _has_typed_items(choice)
        for choice in kind.choices
    )


def _has_typed_items(kind: Type) -> bool:
    return bool(kind.args) and all(item.head != "any" for item in kind.args)


def _words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return re.findall(r"[^\W_]+", spaced.lower())

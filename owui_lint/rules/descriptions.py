"""OWU301 to OWU305: what a tool's docstring tells the model."""

import ast

from ..extension.base import Extension, cached
from ..extension.toolkit import parameter_prose as prose
from ..extension.toolkit.decorators import decoration
from ..extension.toolkit.docstring_layout import Entry
from ..extension.toolkit.tools import Tool, intended
from ..findings import Hit, Outcome
from ..plans import param_lines as plans
from ..python.scopes import Parameter, text_of
from ..python.source import Span
from ..server import versions
from .base import CONVENTION, WARNING, Hits, listed, nearest, quoted, rule

MISLED = Outcome.MODEL_MISLED
NOWHERE = "its text reaches the model nowhere"


@cached
def _tools(ext: Extension) -> list[Tool]:
    """The tools whose docstring is the one that the server reads."""
    return [tool for tool in intended(ext) if not tool.is_patched]


def _line(ext: Extension, tool: Tool, number: int) -> Span:
    """A line of the docstring. With escaped line breaks, lines cannot be matched, and its start stands in."""
    node = tool.node.body[0]
    whole = ext.source.span(node)
    is_aligned = (node.end_lineno or 0) - node.lineno + 1 == len(tool.doc.lines)
    line = node.lineno + (number if is_aligned else 0)
    start, end = ext.source.line_span(line)
    return Span(max(start + len(ext.source.indent(line)), whole.start), min(end, whole.end))


@rule("OWU301", WARNING, "Tools")
def parameter_section(ext: Extension) -> Hits:
    '''Parameters are described in a Google or NumPy section.

    The server reads only `:param name:` lines. The section reaches the model as part of the tool's
    description, but the parameters themselves are sent with none.

    Fix: writes one `:param` line for each parameter, below all other prose. A type that the signature
    already gives is left out. Entries for `_hidden` and unknown parameters, and for those with a `Field`
    default, stay in the description. Safe if the model is still sent every other word, and neither a
    decorator nor the file's code reads the docstring; unsafe if one may. No fix if words would be lost.

    Example:
        class Tools:
            async def now(self, zone: str) -> str:
                """Tell the time.

    -           Args:
    -               zone: An IANA time zone.
    +           :param zone: An IANA time zone.
                """
                return f"noon in {zone}"
    '''
    for tool in _tools(ext):
        entries = prose.section_entries(tool)
        if not entries:
            continue
        section, first = entries[0]
        names = listed(entry.name for _, entry in entries)
        yield Hit(
            _line(ext, tool, section.first),
            f"the server does not parse this {section.style} section",
            MISLED,
            f"write lines such as ':param {first.name}: text'",
            plans.convert_sections(ext, tool),
            effect=f"{quoted(tool.name)} is sent with no description on {names}",
        )


@rule("OWU302", WARNING, "Tools")
def missing_description(ext: Extension) -> Hits:
    '''A tool has no description.

    The model chooses a tool by the docstring's text before the first `:param`. With no docstring, or an
    f-string in its place, it gets only the method's name.

    Example:
        class Tools:
            async def now(self) -> str:
    +           """Tell the time."""
                return "noon"
    '''
    for tool in _tools(ext):
        if tool.description.strip() or decoration(ext, tool.function).unknown:
            continue
        first, name = tool.node.body[0], quoted(tool.name)
        only_name = f"the model is told only the name {name}"
        if isinstance(first, ast.Expr) and isinstance(first.value, ast.JoinedStr):
            remedy = "drop the f and write the text out"
            yield Hit(first, "an f-string is not a docstring", MISLED, remedy, effect=only_name)
        elif not tool.function.docstring and _has_late_string(tool):
            problem = "the string in this method is not its first statement, and is no docstring"
            yield Hit(tool.node, problem, MISLED, "move it to the top of the method", effect=only_name)
        elif not tool.text.strip():
            remedy = 'start the method with """What it does, and when to use it."""'
            yield Hit(tool.node, "this tool has no docstring", MISLED, remedy, effect=only_name)
        elif not prose.misplaced_prose(tool):
            yield Hit(
                _line(ext, tool, tool.doc.cut),
                f"the docstring of {name} has no text before its first field",
                MISLED,
                "start it with what the tool does",
                effect="the model gets a blank description",
            )


def _has_late_string(tool: Tool) -> bool:
    return any(isinstance(statement, ast.Expr) and text_of(statement.value) for statement in tool.node.body)


@rule("OWU303", WARNING, "Tools")
def lost_param_line(ext: Extension) -> Hits:
    '''A `:param` line reaches the model nowhere.

    Only a line that starts with `:param name:`, for a parameter of that name, describes it. Any other
    spelling is still cut from the tool's description, so its text is lost. The word `:param` inside a
    sentence of the description ends the description there. A line is not reported if the parameters are
    all described anyway.

    Fix: respells the line, or gives it a line of its own. Safe on the same conditions as for OWU301; unsafe
    where the `:param` may belong to the sentence before it. No fix for a wrong name, or for a parameter
    with a `Field` default.

    Example:
        class Tools:
            async def now(self, zone: str) -> str:
                """Tell the time.

    -           :param str zone: An IANA time zone.
    +           :param zone: An IANA time zone.
                """
                return f"noon in {zone}"
    '''
    for tool in _tools(ext):
        if mention := tool.doc.cutting_mention:
            yield Hit(
                _line(ext, tool, mention.line),
                f"the description of {quoted(tool.name)} ends at the word :param in this sentence",
                MISLED,
                f"write {quoted(mention.name or 'param')} without the colons here",
                effect="the rest of it reaches the model nowhere",
            )
        elif fields := prose.inline_fields(tool):
            yield Hit(
                _line(ext, tool, fields[0].line),
                "this :param does not start its line",
                MISLED,
                f"start a new line at ':param {fields[0].name}:'",
                plans.split_param_lines(ext, tool),
                effect=f"the model gets no description on {listed(field.name for field in fields)}",
            )
        elif lost := prose.lost_lines(tool):
            yield from _lost_lines(ext, tool, lost)


def _lost_lines(ext: Extension, tool: Tool, lost: list[Entry]) -> Hits:
    fix = plans.respell_param_lines(ext, tool)
    misspelt = listed(entry.name for entry in lost if entry.name in tool.types)
    waiting = [parameter.name for parameter in prose.unclaimed(tool)]
    for entry in lost:
        if entry.name in tool.types:
            problem = f"the server cannot read the :param line for {misspelt}"
            remedy = f"write ':param {entry.name}: text'"
        else:
            problem = f"this line names no parameter of {quoted(tool.name)}"
            meant = nearest(entry.name, waiting, 0.5) or waiting[0]
            remedy = f"if it is meant for {quoted(meant)}, write ':param {meant}: text'"
        yield Hit(_line(ext, tool, entry.first), problem, MISLED, remedy, fix, NOWHERE, once_for=tool)


@rule("OWU304", WARNING, "Tools")
def stranded_prose(ext: Extension) -> Hits:
    '''Text below the `:param` or `:return` lines does not reach the tool's description.

    The description ends at the first `:param` or `:return`. A later paragraph is appended to the last
    parameter, or is lost. Before 0.11.1, the second and later lines of a `:param` are lost too. A plain
    `:return:` line is fine, and so is a note on injected arguments, which the model never passes.

    Fix: moves the text above the first field, or joins the lines of a `:param`. Safe on the same conditions
    as for OWU301.

    Example:
        class Tools:
            async def now(self) -> str:
                """Tell the time.

    +           Never call this twice.
    +
                :return: The time.
    -
    -           Never call this twice.
                """
                return "noon"
    '''
    joins_lines = ext.server >= versions.MULTILINE_PARAM
    for tool in _tools(ext):
        read = [entry for entry, is_read in tool.doc.param_lines if is_read and entry.name in tool.types]
        wrapped = [entry for entry in read if entry.stop > entry.first + 1 and entry.name not in tool.fields]
        if runs := prose.misplaced_prose(tool):
            yield _stranded(ext, tool, runs[0].start, read if joins_lines else [])
        elif wrapped and not joins_lines:
            yield Hit(
                _line(ext, tool, wrapped[0].first + 1),
                f"the :param for {listed(entry.name for entry in wrapped)} has more than one line",
                MISLED,
                "put it on one line",
                plans.join_param_lines(ext, tool, wrapped),
                effect=f"servers before {versions.show(versions.MULTILINE_PARAM)} drop all but the first",
            )


def _stranded(ext: Extension, tool: Tool, first: int, growing: list[Entry]) -> Hit:
    """`growing` holds the `:param` lines to which the server appends the text below them."""
    field_above = max(filter(tool.doc.is_field, range(first)), default=None)
    taker = next((entry.name for entry in growing if entry.first == field_above), None)
    fate = f"is sent as part of the parameter {quoted(taker)}" if taker else "reaches the model nowhere"
    return Hit(
        _line(ext, tool, first),
        f"the description of {quoted(tool.name)} ends at its first :param or :return",
        MISLED,
        "move it above them",
        plans.lift_prose(ext, tool),
        effect=f"this text {fate}",
    )


@rule("OWU305", WARNING, "Tools")
def undescribed_parameter(ext: Extension) -> Hits:
    '''A parameter is sent with no description, and nothing else explains it.

    That is a parameter which was left out where the others are described. In a file that describes none, it
    is a required one that the tool's name and description do not speak of, unless its type shows what
    can be sent, or its name is as plain as `query` or as full as `project_key`. A parameter that the
    description names outright is fine. OWU915 reports the rest. Reported once for each tool, and not where
    another rule names the cause.

    Example:
        class Tools:
            async def now(self, zone: str) -> str:
                """Tell the time.
    +
    +           :param zone: An IANA time zone.
                """
                return f"noon in {zone}"
    '''
    for tool in _tools(ext):
        missing = _never_described(ext, tool)
        yield from _ask_for_lines(tool, [one for one in missing if prose.is_left_to_guess(ext, tool, one)])


@rule("OWU915", CONVENTION, "Tools")
def parameter_without_line(ext: Extension) -> Hits:
    '''A parameter has no `:param` line, though the model can tell what it is for.

    For teams that want every parameter described. OWU305 reports those that the model has to guess at.

    Example:
        class Tools:
            async def now(self, zone: str) -> str:
                """Tell the time in a zone.
    +
    +           :param zone: An IANA time zone.
                """
                return f"noon in {zone}"
    '''
    for tool in _tools(ext):
        missing = _never_described(ext, tool)
        yield from _ask_for_lines(
            tool, [one for one in missing if not prose.is_left_to_guess(ext, tool, one)]
        )


def _never_described(ext: Extension, tool: Tool) -> list[Parameter]:
    if not tool.undescribed or not tool.text.strip() or decoration(ext, tool.function).unknown:
        return []
    missing = prose.unclaimed(tool)
    # A line with a wrong name stands for one of them.
    misnamed = [entry for entry in prose.lost_lines(tool) if entry.name not in tool.types]
    return missing if len(missing) > len(misnamed) else []


def _ask_for_lines(tool: Tool, missing: list[Parameter]) -> Hits:
    names = listed(parameter.name for parameter in missing)
    problem = f"{quoted(tool.name)} is sent with no description on {names}"
    for parameter in missing:
        if parameter.name in tool.fields:
            remedy = f'add description="text" to the Field of {quoted(parameter.name)}'
        else:
            remedy = f"add ':param {parameter.name}: text' to its docstring"
        yield Hit(parameter.node, problem, MISLED, remedy, effect="", once_for=tool)

"""OWU301 to OWU305: what a tool's docstring tells the model."""

import ast

from ..extension.base import Extension
from ..extension.decorators import decoration
from ..extension.docstring_layout import Entry, Section
from ..extension.tools import Tool, intended
from ..findings import OldHit
from ..plans import param_lines as plans
from ..python.source import Span
from ..server import docstrings, versions
from .base import WARNING, Hits, listed, nearest, quoted, rule


def _line(ext: Extension, tool: Tool, number: int) -> Span:
    """A line of the docstring. With escaped line breaks, lines cannot be matched, and its start stands in."""
    node = tool.node.body[0]
    whole = ext.source.span(node)
    is_aligned = (node.end_lineno or 0) - node.lineno + 1 == len(tool.doc.lines)
    line = node.lineno + (number if is_aligned else 0)
    start, end = ext.source.line_span(line)
    return Span(max(start + len(ext.source.indent(line)), whole.start), min(end, whole.end))


def _sections(tool: Tool) -> list[tuple[Section, str]]:
    """The parameters that only a Google or NumPy section describes."""
    names = {parameter.name for parameter in tool.undescribed}
    return [
        (s, entry.name)
        for s in tool.doc.sections
        for entry in s.entries
        if entry.name in names and entry.text
    ]


def _lost_lines(tool: Tool) -> list[Entry]:
    """The `:param` lines that describe no parameter. Those for hidden parameters are harmless."""
    lost = []
    for entry, is_read in tool.doc.param_lines:
        is_hidden = entry.name.startswith("_") or entry.name == "self"
        is_known = entry.name in tool.doc.names
        has_text = entry.text or entry.stop > entry.first + 1
        if has_text and not is_hidden and (not is_known or (not is_read and entry.name in tool.types)):
            lost.append(entry)
    return lost


@rule("OWU301", WARNING, "Tools")
def parameter_section(ext: Extension) -> Hits:
    '''Parameters are described in a Google or NumPy section.

    The server reads only `:param name:` lines. The section reaches the model as part of the tool's
    description, but the parameters themselves are sent with none.

    Fix: writes one `:param` line for each parameter, below all other prose. Entries for hidden and unknown
    parameters, and for those with a `Field` default, stay in the description. Safe.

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
    for tool in intended(ext):
        if found := _sections(tool):
            section = found[0][0]
            message = (
                f"the server does not parse this {section.style} section, "
                f"so {quoted(tool.name)} is sent with no "
                f"description on {listed(name for _, name in found)}; write ':param name: text' lines"
            )
            yield OldHit(_line(ext, tool, section.first), message, plans.convert_sections(ext, tool))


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
    for tool in intended(ext):
        first, name = tool.node.body[0], quoted(tool.name)
        if tool.is_patched or decoration(ext, tool.function).unknown:
            continue
        if isinstance(first, ast.Expr) and isinstance(first.value, ast.JoinedStr):
            yield OldHit(
                first,
                f"an f-string is not a docstring, so the model is told only the name {name}; "
                "use a plain string",
            )
        elif not tool.text.strip():
            yield OldHit(
                tool.node,
                f"{name} has no docstring, so the model is told only its name; "
                "say what it does and when to use it",
            )
        elif not docstrings.description(tool.text, tool.name).strip() and not tool.doc.stranded:
            message = (
                f"the docstring of {name} has no text before its first field, "
                "so the model gets a blank description"
            )
            yield OldHit(_line(ext, tool, tool.doc.cut), f"{message}; start with what the tool does")


@rule("OWU303", WARNING, "Tools")
def lost_param_line(ext: Extension) -> Hits:
    '''A `:param` line reaches the model nowhere.

    Only a line that starts with `:param name:`, for a parameter of that name, describes it. Any other
    spelling is still cut from the tool's description, so its text is lost.

    Fix: respells the line. Safe. No fix for a wrong name, or for a parameter with a `Field` default.

    Example:
        class Tools:
            async def now(self, zone: str) -> str:
                """Tell the time.

    -           :param str zone: An IANA time zone.
    +           :param zone: An IANA time zone.
                """
                return f"noon in {zone}"
    '''
    for tool in intended(ext):
        lost = _lost_lines(tool)
        if tool.is_patched or not (lost or tool.doc.inline_fields):
            continue
        if tool.doc.inline_fields:
            number, problem = tool.doc.inline_fields[0], ":param does not start its line"
            remedy = "put it on a line of its own"
        elif lost[0].name in tool.types or not lost[0].name:
            number, problem = (
                lost[0].first,
                f"the server cannot read the :param line for {listed(e.name for e in lost)}",
            )
            remedy = f"write ':param {lost[0].name or 'name'}: text'"
        else:
            number, problem = lost[0].first, f"{quoted(tool.name)} has no parameter {quoted(lost[0].name)}"
            meant = nearest(lost[0].name, [parameter.name for parameter in tool.undescribed], 0.0)
            remedy = (
                f"did you mean {quoted(meant)}?"
                if meant
                else "remove the line, or move its text into the description"
            )
        message = f"{problem}, so its text reaches the model nowhere; {remedy}"
        yield OldHit(_line(ext, tool, number), message, plans.repair_param_lines(ext, tool))


@rule("OWU304", WARNING, "Tools")
def stranded_prose(ext: Extension) -> Hits:
    '''Text below the `:param` or `:return` lines does not reach the tool's description.

    The description ends at the first `:param` or `:return`. A later paragraph is appended to the last
    parameter, or is lost. Before 0.11.1, the second and later lines of a `:param` are lost too. A plain
    `:return:` line is fine.

    Fix: moves the text above the first field, or joins the lines of a `:param`. Safe.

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
    joins = ext.server >= versions.MULTILINE_PARAM
    for tool in intended(ext):
        doc = tool.doc
        if tool.is_patched or doc.cut == len(doc.lines):
            continue
        read = [entry for entry, is_read in doc.param_lines if is_read and entry.name in tool.types]
        wrapped = [e for e in read if e.stop > e.first + 1 and e.name not in tool.fields] if not joins else []
        if doc.stranded:
            first = doc.stranded[0].start
            above = [
                e for e in read if e.first < first and not any(map(doc.is_field, range(e.first + 1, first)))
            ]
            fate = (
                f"is sent as part of the parameter {quoted(above[0].name)}"
                if above and joins
                else "reaches the model nowhere"
            )
            message = (
                f"the description of {quoted(tool.name)} ends at its first :param or :return, "
                f"so this text {fate}"
            )
            yield OldHit(
                _line(ext, tool, first), f"{message}; move it above them", plans.lift_prose(ext, tool)
            )
        elif wrapped:
            message = (
                "servers before 0.11.1 drop all but the first line of the :param "
                f"for {listed(e.name for e in wrapped)}"
            )
            yield OldHit(
                _line(ext, tool, wrapped[0].first + 1),
                f"{message}; put it on one line",
                plans.join_param_lines(ext, tool),
            )


@rule("OWU305", WARNING, "Tools")
def undescribed_parameter(ext: Extension) -> Hits:
    '''A parameter is sent with a type and no description.

    Reported once for each tool, and not where another rule already names the cause.

    Example:
        class Tools:
            async def now(self, zone: str) -> str:
                """Tell the time.
    +
    +           :param zone: An IANA time zone.
                """
                return f"noon in {zone}"
    '''
    for tool in intended(ext):
        if not tool.undescribed or not tool.text.strip() or tool.is_patched or tool.doc.inline_fields:
            continue
        lost = {entry.name for entry in _lost_lines(tool)}
        explained = lost | {name for _, name in _sections(tool)}
        explained |= {
            name for run in tool.doc.stranded for n in run for name in tool.types if name in tool.doc.lines[n]
        }
        missing = [p for p in tool.undescribed if p.name not in explained and not tool.types[p.name].metadata]
        # A line with a wrong name stands for one of them.
        if len(missing) > len(lost - tool.types.keys()) and not decoration(ext, tool.function).unknown:
            message = f"{quoted(tool.name)} is sent with no description on {listed(p.name for p in missing)}"
            yield OldHit(missing[0].node, f"{message}; add ':param {missing[0].name}: text' to its docstring")

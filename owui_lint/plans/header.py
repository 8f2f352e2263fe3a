"""Fixes to the header. Most switch on `pip install` or the version check, so they share one proof."""

import ast
from collections.abc import Sequence
from itertools import pairwise

from ..extension.base import Extension
from ..extension.loading.entries import Entry
from ..extension.loading.header import Header, Line, read_version, required_version
from ..extension.loading.missing_imports import MissingImport
from ..extension.loading.requirements import (
    Effect,
    Requirement,
    meant_requirements,
    read_requirements,
    requirements_line,
)
from ..python.source import Span
from ..server import frontmatter, versions
from ..server.frontmatter import QUOTES, REQUIRED_VERSION, REQUIREMENTS
from .steps import Fix, RemoveBom, Replace, Step, Withheld, delete, insert, plan

_OBSTACLES = {
    Effect.REJECTED: "pip would reject '{}', and the save would fail",
    Effect.NEEDLESS: "pip would be asked for '{}', which is no package to install",
    Effect.MISNAMED: "pip would be asked for '{}', which is a module's name and not its package's",
    Effect.REPLACES: "'{}' would replace one of the server's own packages",
    Effect.MAY_REPLACE: "'{}' may replace one of the server's own packages",
}


def _newly_installed(ext: Extension, pieces: list[Requirement]) -> list[str]:
    """What pip would add if it were handed this list. It must accept the list, and harm nothing."""
    effects = {piece.text: piece.effect(ext.server) for piece in pieces}
    for text, effect in effects.items():
        if effect in _OBSTACLES:
            raise Withheld(_OBSTACLES[effect].format(text))
    return [text for text, effect in effects.items() if effect is not Effect.NOTHING]


def _switching_on(
    ext: Extension, title: str, steps: Sequence[Step], entries: dict[str, str], risk: str = ""
) -> Fix:
    """The fix whose steps make these entries take effect."""
    installed = ", ".join(_newly_installed(ext, read_requirements(entries.get(REQUIREMENTS, ""))))
    required = entries.get(REQUIRED_VERSION, "")
    if frontmatter.blocks_editor(required, ext.server):
        risk = f"the editor of {versions.show(ext.server)} will refuse a file that requires '{required}'"
    if installed:
        note = f"the server will now install {installed}"
        return Fix.unsafe(title, steps, risk or note, note=note)
    if risk:
        return Fix.unsafe(title, steps, risk)
    return Fix.proven(title, steps, because="the target meets every requirement and the required version")


@plan
def move_to_top(ext: Extension, header: Header) -> Fix:
    source, statement = ext.source, header.statement
    body = source.segment(header.body)
    literal_end = source.span(statement).end
    line_end = source.line_span(statement.end_lineno or 1).end
    comment = source.text[literal_end:line_end]
    if QUOTES in body:
        raise Withheld('the header itself contains """')
    if not source.starts_line(statement) or comment.strip()[:1] not in ("", "#"):
        raise Withheld("the header shares a line with code")
    if statement is not ext.index.tree.body[0] and "__future__" in ext.packages:
        raise Withheld("it would put two strings above the __future__ import")
    risk = ""
    if "r" in header.prefix.lower() and "\\" in body:
        body = body.replace("\\", "\\\\")
        risk = "the backslashes of a raw string must be doubled"
    literal = f"{QUOTES}{_on_own_lines(body)}{QUOTES}"
    start = source.line_start(statement.lineno)
    if source.text[:start].strip():
        old_lines = Span(start, min(line_end + 1, len(source.text)))
        steps = [insert(0, f"{literal}{comment}\n"), delete(old_lines)]
    else:
        steps = [Replace(Span(0, literal_end), literal)]
    return _switching_on(ext, "Put the header on line 1", steps, header.manifest, risk)


@plan
def remove_bom(ext: Extension) -> Fix:
    """The mark also hides the header, so pip has never seen its requirements."""
    entries = frontmatter.read(ext.source.text)
    entries.pop(REQUIRED_VERSION, None)  # With the mark, no release accepts the file.
    return _switching_on(ext, "Remove the byte order mark", [RemoveBom()], entries)


def _on_own_lines(body: str) -> str:
    """A string's text, such that no entry shares a line with the quotes."""
    first, _, rest = body.partition("\n")
    if first.strip() not in ("", "\\"):
        rest = body.lstrip(" ")
    last = rest.rpartition("\n")[2]
    return f"\n{rest}\n" if last.strip() else f"\n{rest}"


def _one_line(ext: Extension, entry: Entry, value: str) -> list[Step]:
    """Replace all the lines of an entry by one, or by none if there is no value."""
    steps: list[Step] = []
    for run in entry.runs:
        span = Span(run[0].span.start, run[-1].span.end)
        before_quotes = "\n" if ext.source.text.startswith(QUOTES, span.end) else ""
        if value and run is entry.runs[0]:
            steps.append(Replace(span, f"{run[0].indent}{entry.key}: {value}{before_quotes}"))
        else:
            steps.append(Replace(Span(span.start - 1, span.end), before_quotes))
    return steps


@plan
def mend_requirements(ext: Extension, entry: Entry) -> Fix:
    """Write one line that pip accepts. Any fault stops the whole list, so all are mended together."""
    pieces = meant_requirements(", ".join(entry.items))
    if pieces is None:
        raise Withheld("its text is not plainly a list of packages")
    kept = [piece.under_package_name(ext.server) for piece in pieces if not piece.is_needless]
    value = ", ".join(dict.fromkeys(kept))
    title = f"Write '{REQUIREMENTS}: {value}'" if value else "Remove the requirements line"
    return _switching_on(ext, title, _one_line(ext, entry, value), {REQUIREMENTS: value})


def mend_requirements_line(ext: Extension, line: Line) -> Fix | None:
    return mend_requirements(ext, Entry(REQUIREMENTS, [[line]]))


@plan
def mend_required_version(ext: Extension, entry: Entry) -> Fix:
    meant = {read_version(item, alone=True) for item in entry.items}
    version = meant.pop()
    if meant or not version:
        raise Withheld("its text is not plainly one release")
    value = versions.show(version)
    title = f"Write '{REQUIRED_VERSION}: {value}'"
    return _switching_on(ext, title, _one_line(ext, entry, value), {REQUIRED_VERSION: value})


def raise_required_version(ext: Extension, needed: versions.Version) -> list[Step]:
    """The steps after which the header admits no release before `needed`, if it names a lower one now."""
    required = required_version(ext)
    if not ext.header or not required or required >= needed:
        return []
    line = ext.header.written_line(REQUIRED_VERSION)
    assert line
    return [Replace(line.value_span, versions.show(needed))]


@plan
def require_package(ext: Extension, missing: MissingImport) -> Fix:
    """The step overlaps that of any other addition, so that they apply in turn."""
    if not missing.requirement:
        raise Withheld("it is not known which package, in which version, holds the module")
    listed = requirements_line(ext)
    entry = {REQUIREMENTS: missing.requirement}
    if listed:
        step = _extend_list(listed.line, missing.requirement)
    else:
        step = _add_line(ext, f"{REQUIREMENTS}: {missing.requirement}")
    return _switching_on(ext, f"Add {missing.requirement} to the requirements", [step], entry)


def _extend_list(line: Line, requirement: str) -> Step:
    value = ", ".join([*frontmatter.pip_arguments(line.value), requirement])
    return Replace(line.span, f"{line.indent}{REQUIREMENTS}: {value}")


def _add_line(ext: Extension, entry: str) -> Step:
    text = ext.source.text
    if not frontmatter.is_opened(text):
        if ext.header or ast.get_docstring(ext.index.tree) is not None:
            raise Withheld('the server reads no header until line 1 is """ alone')
        return Replace(Span(0, 1), f"{QUOTES}\n{entry}\n{QUOTES}\n\n{text[0]}")
    above = _last_opening_entry(ext.header) if ext.header else None
    end = above.span.end if above else ext.source.line_span(1).end
    return Replace(Span(end, end + 1), f"\n{above.indent if above else ''}{entry}\n")


def _last_opening_entry(header: Header) -> Line | None:
    """The entry below which a new one comes between no text and its continuation."""
    last = None
    for line, following in pairwise(header.lines[1:]):
        if not frontmatter.ENTRY.match(line.text):
            break
        if frontmatter.ENTRY.match(following.text) or not following.text.strip():
            last = line
    return last

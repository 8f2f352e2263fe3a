"""Fixes to the header. Most switch on `pip install`, so they share one test of safety."""

import re
from collections.abc import Sequence

from ..extension.base import Extension
from ..extension.header import Header, Line, required_version
from ..extension.requirements import read_requirement
from ..python.source import Span
from ..server import frontmatter, versions
from ..server.frontmatter import QUOTES, REQUIRED_VERSION, REQUIREMENTS
from .steps import Fix, OldFix, Replace, Step, Withheld, insert, plan


def _judged(
    ext: Extension, title: str, steps: Sequence[Step], switched_on: dict[str, str], risk: str = ""
) -> Fix:
    """`switched_on` holds the entries that take effect through these steps."""
    pieces = [read_requirement(text) for text in frontmatter.pip_arguments(switched_on.get(REQUIREMENTS, ""))]
    modules = {name.lower() for i in ext.imports for name in (i.package, "_".join(i.path.split(".")[:2]))}
    if rejected := next((piece for piece in pieces if not piece.is_valid), None):
        raise Withheld(f"pip would reject '{rejected.text}', and the save would fail")
    for piece in pieces:
        if piece.is_needless:
            risk = f"pip would be asked for '{piece.text}', which is not a package to install"
        elif not piece.is_among(modules):
            risk = risk or f"the server would install '{piece.text}', which the file does not plainly import"
    required = switched_on.get(REQUIRED_VERSION, "")
    if frontmatter.blocks_editor(required, ext.server):
        risk = (
            f"the editor of {versions.show(ext.server)} would then refuse a file that requires '{required}'"
        )
    note = f"the server will now install {', '.join(piece.text for piece in pieces)}" if pieces else ""
    return OldFix(title, steps, risk, note)


@plan
def move_to_top(ext: Extension, header: Header) -> Fix:
    source, statement = ext.source, header.statement
    body, risk = source.segment(header.body), ""
    whole = source.span(statement)
    line_end = source.line_span(statement.end_lineno or 1).end
    trailer = source.text[whole.end : line_end]
    if QUOTES in body:
        raise Withheld('the header itself contains """')
    if not source.starts_line(statement) or trailer.strip()[:1] not in ("", "#"):
        raise Withheld("the header shares a line with code")
    if statement is not ext.index.tree.body[0] and "__future__" in ext.packages:
        raise Withheld("it would put two strings above the __future__ import")
    if "r" in header.prefix.lower() and "\\" in body:
        body, risk = body.replace("\\", "\\\\"), "the backslashes of a raw string must be doubled"
    first, _, rest = body.partition("\n")
    if first.strip() == "\\" or (not first.strip() and first.strip(" \t")):
        body = f"\n{rest}"
    elif first.strip():
        body = f"\n{body.lstrip(' ')}"
    if body.rpartition("\n")[2].strip():
        body += "\n"
    text = f"{QUOTES}{body}{QUOTES}"
    start = source.line_start(statement.lineno)
    if source.text[:start].strip():
        removed = Span(start, min(line_end + 1, len(source.text)))
        steps = [insert(0, f"{text}{trailer}\n"), Replace(removed, "")]
    else:
        steps = [Replace(Span(0, whole.end), text)]
    return _judged(ext, "Put the header on line 1", steps, header.manifest, risk)


@plan
def rewrite_entry(ext: Extension, key: str, runs: list[list[Line]], value: str | None) -> Fix:
    """Replace an entry, on one or more runs of lines, by one line."""
    if value is None:
        raise Withheld("its text is not plainly a value")
    assert ext.header
    first = runs[0][0]
    indent = first.text[: len(first.text) - len(first.text.lstrip())]
    steps = []
    for run in runs:
        span = Span(run[0].span.start, run[-1].span.end)
        closing = "\n" if span.end == ext.header.body.end else ""
        if run is runs[0]:
            steps.append(Replace(span, f"{indent}{key}: {value}".rstrip() + closing))
        else:
            steps.append(Replace(Span(span.start - 1, span.end), closing))
    return _judged(ext, f"Write '{key}' as the server reads it", steps, {key: value})


def raise_required_version(ext: Extension, needed: versions.Version) -> list[Step]:
    """The steps after which the header admits no release before `needed`, if it names a lower one now."""
    required = required_version(ext)
    if not ext.header or not required or required >= needed:
        return []
    line = ext.header.written_line(REQUIRED_VERSION)
    assert line
    start = line.span.start + line.text.rindex(line.value)
    return [Replace(Span(start, start + len(line.value)), versions.show(needed))]


def drop_requirements(ext: Extension, line: Line, kept: list[str]) -> Fix | None:
    if kept:
        return rewrite_entry(ext, REQUIREMENTS, [[line]], ", ".join(kept))
    return OldFix("Remove the requirements line", [Replace(Span(line.span.start - 1, line.span.end), "")])


def repaired_requirements(text: str) -> str | None:
    """The list with one pip argument between commas, or None if its meaning is unclear."""
    text = text.strip()
    if text[:1] + text[-1:] in ("[]", "()"):
        text = text[1:-1]
    pieces: list[str] = []
    for piece in (piece.strip().strip("\"'") for piece in re.split(r"[,，](?![^\[\]]*\])", text)):
        extras = re.fullmatch(r"([\w.-]+)\[([\w, -]+)\](.*)", piece)
        if pieces and re.match(r"[<>!~=]", piece):
            pieces.append(read_requirement(pieces[-1]).name + piece)
        elif extras:
            pieces += [f"{extras[1]}[{extra.strip()}]{extras[3]}" for extra in extras[2].split(",")]
        elif read_requirement(piece).is_valid:
            pieces.append(piece)
        elif not re.search(
            r"(?i)\b(pip|install|and|or|no|none|not|optional|for)\b(?![-_])|\s[0-9v][0-9.]", piece
        ):
            pieces += piece.split()
        else:
            return None
    return ", ".join(pieces) if all(read_requirement(piece).is_valid for piece in pieces) else None

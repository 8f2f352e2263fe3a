"""The header that an author wrote, whether or not the server can see it."""

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ...python.scopes import text_of
from ...python.source import Source, Span
from ...server import frontmatter, versions

if TYPE_CHECKING:
    from ..base import Extension

KNOWN_KEYS = {
    *("title", "name", "id", "author", "author_url", "description", "version", "license", "licence"),
    *("funding_url", "git_url", "icon_url", frontmatter.REQUIREMENTS, frontmatter.REQUIRED_VERSION),
}

# Looser than the server: this also reads what it drops.
_ENTRY = re.compile(r"\s*([A-Za-z][A-Za-z_-]*(?: [A-Za-z]+){0,4}) *[:：=]")
_MEANT_VERSION = r"""["']?(?:>=|[≥^])? *[vV]? *([0-9]+(?:\.[0-9]+)+)\+?["']?"""
STRING = re.compile(r"""(?is)([rbfu]{0,2})(\"\"\"|'''|"|')((?:[^\\"']++|\\.|(?!\2)["'])*+)\2""")


class Line(NamedTuple):
    span: Span
    text: str
    key: str  # as written; empty on a line that is no entry
    value: str

    @property
    def indent(self) -> str:
        return self.text.removesuffix(self.text.lstrip())

    @property
    def value_span(self) -> Span:
        start = self.span.start + self.text.rindex(self.value)
        return Span(start, start + len(self.value))

    def has_key(self, key: str) -> bool:
        """Whether the server reads the line as an entry for this key."""
        return self.text.lstrip().startswith(f"{key}:")


class Header(NamedTuple):
    statement: ast.Expr
    body: Span  # between the quotes
    prefix: str
    lines: list[Line]
    is_visible: bool

    @property
    def keys(self) -> set[str]:
        return {line.key.lower() for line in self.lines if line.key}

    @property
    def manifest(self) -> dict[str, str]:
        """What the server reads, or would read with the quotes on lines of their own at the top."""
        return frontmatter.read("\n".join([frontmatter.QUOTES, *(line.text for line in self.lines)]))

    def line(self, key: str) -> Line | None:
        """The entry that the server takes for a key."""
        return _last_entry(self.lines[:-1] if self.is_visible else self.lines, key)

    def written_line(self, key: str) -> Line | None:
        """The entry that `manifest` takes for a key. It may stand on the closing line."""
        return _last_entry(self.lines, key)


def _last_entry(lines: list[Line], key: str) -> Line | None:
    return next((line for line in reversed(lines) if line.has_key(key)), None)


def read_version(written: str, alone: bool = False) -> versions.Version | None:
    """The release that an author means by `0.9.2`, `v0.9`, `">= 0.9.2"` or `0.9.2+`.

    With `alone`, nothing else may follow: no second bound, and no remark.
    """
    number = re.fullmatch(_MEANT_VERSION, written) if alone else re.match(_MEANT_VERSION, written)
    return versions.parse(number[1]) if number else None


def visible_header(ext: "Extension") -> Header | None:
    return ext.header if ext.header and ext.header.is_visible else None


def required_version(ext: "Extension") -> versions.Version | None:
    """The oldest release on which the file claims to run, whether or not the editor can enforce it."""
    return read_version(ext.header.manifest.get(frontmatter.REQUIRED_VERSION, "")) if ext.header else None


def find_header(source: Source, tree: ast.Module) -> Header | None:
    for statement in tree.body:
        if isinstance(statement, ast.Expr) and text_of(statement.value):
            start, end = source.span(statement)
            literal = STRING.fullmatch(source.text, start, end)
            if literal and len(literal[2]) == 3:
                body = Span(*literal.span(3))
                is_visible = statement.lineno == 1 and frontmatter.is_opened(source.text)
                header = Header(statement, body, literal[1], list(_lines(source, body)), is_visible)
                if _is_header(header):
                    return header
        elif isinstance(statement, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            break
    return None


def _is_header(header: Header) -> bool:
    keys = header.keys & KNOWN_KEYS
    if header.is_visible:
        return bool(keys) or any(key.startswith("require") for key in header.keys)
    # Prose has such lines too, but seldom in lower case, and not at its start.
    written = {line.key for line in header.lines if line.value} & KNOWN_KEYS
    opening = [line.key.lower() for line in header.lines if line.text.strip()][:2]
    if written & {frontmatter.REQUIREMENTS, frontmatter.REQUIRED_VERSION} or {"title", "author"} <= written:
        return True
    return not KNOWN_KEYS.isdisjoint(opening) and ("title" in keys or len(written) > 1)


def _lines(source: Source, body: Span) -> Iterator[Line]:
    text = source.segment(body)
    for offset, line in frontmatter.lines(text):
        entry = _ENTRY.match(line)
        span = Span(body.start + offset, body.start + offset + len(line))
        yield Line(span, line, entry[1] if entry else "", line[entry.end() :].strip() if entry else "")
        if span.end == body.end:
            return

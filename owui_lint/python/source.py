"""A file's text, and the one conversion from `ast` positions to characters."""

import ast
import warnings
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

BOM = "\ufeff"

# What `ast.parse` and `compile` raise for text that Python does not accept.
PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)


class Span(NamedTuple):
    """Character offsets into `Source.text`."""

    start: int
    end: int


def parse(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def compile_error(code: str | ast.Module) -> Exception | None:
    """Why Python refuses the code. It is compiled, never run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(code, "<extension>", "exec", dont_inherit=True)
    except PARSE_ERRORS as error:
        return error
    return None


def parse_expression(text: str) -> ast.expr | None:
    try:
        match parse(f"({text}\n)").body:
            case [ast.Expr(value=value)]:
                return value
    except PARSE_ERRORS:
        pass
    return None


def words_in(node: ast.AST) -> list[str]:
    """The names, keywords and strings in a piece of code. Unlike `ast.unparse`, this takes any depth."""
    return [value for part in ast.walk(node) for _, value in ast.iter_fields(part) if isinstance(value, str)]


def is_same_code(first: ast.AST, second: ast.AST) -> bool:
    def shape(node: ast.AST) -> list[tuple[type, object]]:
        return [
            (type(part), part.value if isinstance(part, ast.Constant) else None) for part in ast.walk(node)
        ]

    return shape(first) == shape(second) and words_in(first) == words_in(second)


def start_of(node: Any) -> tuple[int, int]:
    """A key that sorts nodes into source order."""
    return node.lineno, node.col_offset


def end_of(node: Any) -> tuple[int, int]:
    return node.end_lineno, node.end_col_offset


class Source:
    """`text` has no BOM and only LF endings, as flake8 hands it to a plugin. `raw` is as saved."""

    def __init__(self, raw: str) -> None:
        self.raw = raw
        self.has_bom = raw.startswith(BOM)
        self.text = raw.removeprefix(BOM)
        if "\r" in raw:
            self.text = self.text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate([len(line) + 1 for line in self.lines])]

    @cached_property
    def last_offset(self) -> int:
        """The end of the last line that has text."""
        return len(self.text.rstrip("\n"))

    def line_start(self, line: int) -> int:
        return self._starts[line - 1]

    def line_span(self, line: int) -> Span:
        return Span(self.line_start(line), self.line_start(line + 1) - 1)

    def offset(self, line: int, byte_column: int) -> int:
        line = min(line, len(self.lines))
        text = self.lines[line - 1]
        column = byte_column if text.isascii() else len(text.encode()[:byte_column].decode(errors="ignore"))
        return self.line_start(line) + min(column, len(text))

    def position(self, offset: int) -> tuple[int, int]:
        """The 1-based line and 0-based column of an offset."""
        line = bisect_right(self._starts, offset, hi=len(self.lines))
        return line, offset - self.line_start(line)

    def span(self, node: ast.AST) -> Span:
        return Span(self.offset(*start_of(node)), self.offset(*end_of(node)))

    def segment(self, where: ast.AST | Span) -> str:
        start, end = where if isinstance(where, Span) else self.span(where)
        return self.text[start:end]

    def indent(self, line: int) -> str:
        text = self.lines[line - 1].lstrip("\f")
        return text[: len(text) - len(text.lstrip(" \t"))]

    def starts_line(self, node: ast.stmt) -> bool:
        return not self.text[self.line_start(node.lineno) : self.span(node).start].strip()

    def name_span(self, node: ast.AST) -> Span:
        """Where the name of a definition, parameter, keyword or attribute stands."""
        start, end = self.span(node)
        match node:
            case ast.Attribute(attr=name):
                return Span(end - len(name), end)
            case ast.arg(arg=name) | ast.keyword(arg=str(name)):
                return Span(start, start + len(name))
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                keyword = "class" if isinstance(node, ast.ClassDef) else "def"
                after = self.text.find(keyword, start) + len(keyword)
                # Python normalises names, so a few are not spelt in the text as they are in the tree.
                found = self.text.find(name, after, end)
                return Span(found, found + len(name)) if found >= 0 else Span(start, after)
        return Span(start, end)

"""From a file's text to its findings. Every interface goes through here."""

import ast
import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .analysis import candidates, recognise
from .analysis.extension import Extension
from .analysis.index import Index
from .analysis.source import Source, Span, parse
from .rules import RULES
from .rules.base import Hit, Rule
from .rules.loading import syntax_message
from .rules.plans.steps import Fix
from .server.versions import NEWEST, Version

MAX_CHARACTERS = 8_000_000
TOO_LARGE = (
    f"the file is over the limit of {MAX_CHARACTERS // 1_000_000} million characters, and was not checked"
)
SYNTAX_ERROR = "OWU001"

_NAMED_NODES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.arg)


class Unreadable(Exception):
    """The input cannot be checked. The message says why, in one line."""


class Finding(NamedTuple):
    """Lines and columns count from 1, in characters. The end is just past the last one."""

    line: int
    column: int
    end_line: int
    end_column: int
    code: str
    message: str
    fix: Fix | None = None

    @property
    def rule(self) -> Rule:
        return RULES[self.code]

    @property
    def safety(self) -> str | None:
        return self.fix.safety if self.fix else None


def printable(text: str) -> str:
    """Text from a checked file, with control characters spelt out so that no output acts on them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in "\u3000\xa0" else ascii(char)[1:-1] for char in text)


def parse_source(source: Source) -> ast.Module:
    if len(source.text) > MAX_CHARACTERS:
        raise Unreadable(TOO_LARGE)
    try:
        return parse(source.text)
    except (RecursionError, MemoryError):
        raise Unreadable("the code is nested too deeply for Python to parse") from None
    except ValueError as error:
        raise SyntaxError(str(error)) from None


@contextmanager
def analysed(source: Source, tree: ast.Module, server: Version) -> Iterator[list[Extension]]:
    """The analysis frees all that it builds, so the garbage collector has nothing to find meanwhile."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        index = Index(tree)
        extensions = recognise.find_extensions(source, index, server)
        yield extensions
        for extension in extensions:
            extension.release()
        index.release()
    finally:
        if was_collecting:
            gc.enable()


def lint(
    source: Source,
    server: Version = NEWEST,
    opted_in: Callable[[str], bool] = lambda code: False,
    tree: ast.Module | None = None,
    with_fixes: bool = True,
) -> list[Finding] | None:
    """The findings in source order, before selection and `# noqa`. None if the file is not an extension."""
    if not candidates.may_be_extension(source.text):
        return None
    if len(source.text) > MAX_CHARACTERS:
        raise Unreadable(TOO_LARGE)
    try:
        tree = tree or parse_source(source)
    except SyntaxError as error:
        return [_syntax_finding(source, error)] if candidates.reads_like_extension(source.text) else None
    rules = [rule for rule in RULES.values() if not rule.is_opt_in or opted_in(rule.code)]
    with analysed(source, tree, server) as extensions:
        for extension in extensions:
            extension.plans_fixes = with_fixes
        # A file for the Pipelines server counts only if a rule for it is switched on.
        is_ours = any(extension.kind in rule.kinds for extension in extensions for rule in rules)
        found = {
            finding[:6]: finding
            for extension in extensions
            for rule in rules
            if extension.kind in rule.kinds
            for finding in (_finding(source, rule.code, hit) for hit in rule.check(extension))
        }
    return sorted(found.values(), key=lambda f: (f.line, f.column, f.code, f.message)) if is_ours else None


def _finding(source: Source, code: str, hit: Hit) -> Finding:
    where = hit.where
    if not isinstance(where, Span):
        where = source.name_span(where) if isinstance(where, _NAMED_NODES) else source.span(where)
    # An editor may refuse a position past the last line.
    last = source.last_offset
    line, column = source.position(min(where.start, last))
    end_line, end_column = source.position(min(max(where), last))
    return Finding(line, column + 1, end_line, end_column + 1, code, printable(hit.message), hit.fix)


def _syntax_finding(source: Source, error: SyntaxError) -> Finding:
    start, end = source.line_span(min(error.lineno or 1, len(source.lines)))
    return _finding(
        source,
        SYNTAX_ERROR,
        Hit(Span(min(start + max((error.offset or 1) - 1, 0), end), end), syntax_message(error)),
    )

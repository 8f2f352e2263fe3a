"""From a file's text to its findings. Every interface goes through here."""

import ast
import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .extension import candidates, recognise
from .extension.base import PIPELINE, Extension
from .findings import Hit, Outcome
from .plans.steps import Fix, Safety
from .python.index import Index
from .python.source import Source, Span, parse
from .rules import RULES
from .rules.base import Rule
from .rules.loading import syntax_hit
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
    description: str  # the problem, and what it leads to
    remedy: str
    outcome: Outcome
    fix: Fix | None = None

    @property
    def message(self) -> str:
        return f"{self.description}; {self.remedy}"

    @property
    def rule(self) -> Rule:
        return RULES[self.code]

    @property
    def safety(self) -> Safety | None:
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


def is_default(code: str) -> bool:
    return not RULES[code].is_opt_in


def lint(
    source: Source,
    server: Version = NEWEST,
    is_selected: Callable[[str], bool] = is_default,
    tree: ast.Module | None = None,
    with_fixes: bool = True,
) -> list[Finding] | None:
    """What the selected rules find, in source order and before `# noqa`. None if it is not an extension."""
    if not candidates.may_be_extension(source.text):
        return None
    if len(source.text) > MAX_CHARACTERS:
        raise Unreadable(TOO_LARGE)
    try:
        tree = tree or parse_source(source)
    except SyntaxError as error:
        if not candidates.reads_like_extension(source.text):
            return None
        return (
            [_finding(source, SYNTAX_ERROR, syntax_hit(source, error))] if is_selected(SYNTAX_ERROR) else []
        )
    rules = [rule for rule in RULES.values() if is_selected(rule.code)]
    with analysed(source, tree, server) as extensions:
        for extension in extensions:
            extension.plans_fixes = with_fixes
        # A file for the Pipelines server counts only if a rule for it is switched on.
        is_ours = any(
            extension.kind != PIPELINE or any(PIPELINE in rule.kinds for rule in rules)
            for extension in extensions
        )
        found = {
            finding[:7]: finding
            for extension in extensions
            for rule in rules
            if extension.kind in rule.kinds
            for finding in _findings_of(rule, extension)
        }
    return sorted(found.values(), key=lambda f: (f.line, f.column, f.code, f.message)) if is_ours else None


def _findings_of(rule: Rule, extension: Extension) -> Iterator[Finding]:
    found = [(_finding(extension.source, rule.code, hit), hit.once_for) for hit in rule.check(extension)]
    reported = set()
    for finding, key in sorted(found, key=lambda pair: (pair[0].line, pair[0].column)):
        if key is None or key not in reported:
            reported.add(key)
            yield finding


def _finding(source: Source, code: str, hit: Hit) -> Finding:
    where = hit.where
    if not isinstance(where, Span):
        where = source.name_span(where) if isinstance(where, _NAMED_NODES) else source.span(where)
    # An editor may refuse a position past the last line.
    last = source.last_offset
    line, column = source.position(min(where.start, last))
    end_line, end_column = source.position(min(max(where), last))
    return Finding(
        line,
        column + 1,
        end_line,
        end_column + 1,
        code,
        printable(hit.description),
        printable(hit.remedy),
        hit.outcome,
        hit.fix,
    )

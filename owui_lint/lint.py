"""From a file's text to its findings. Every interface goes through here."""

import ast
import gc
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .extension import candidates, recognise
from .extension.base import PIPELINE, Extension
from .findings import Hit, Outcome
from .plans.steps import Fix, Safety
from .python.index import Index
from .python.program import room_to_recurse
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
UNUSED_NOQA = "OWU910"

_CODES_BY_NAME = {rule.name: code for code, rule in RULES.items()}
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
    kind: str = ""  # of the extension
    repeats: tuple["Finding", ...] = ()  # the later places of a mistake that is reported once

    @property
    def places(self) -> tuple["Finding", ...]:
        return self, *self.repeats

    @property
    def message(self) -> str:
        return f"{self.description}; {self.remedy}"

    @property
    def rule(self) -> Rule:
        return RULES[self.code]

    @property
    def safety(self) -> Safety | None:
        return self.fix.safety if self.fix else None


def narrowed(findings: list[Finding], is_wanted: Callable[[Finding], bool]) -> list[Finding]:
    """Only the wanted places. A finding that has several moves to the first that is left."""
    groups = [list(filter(is_wanted, finding.places)) for finding in findings]
    return _in_order([_merged(places) for places in groups if places])


def _merged(places: list[Finding]) -> Finding:
    return places[0]._replace(repeats=tuple(places[1:])) if places[0].repeats or places[1:] else places[0]


def _in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (finding.line, finding.column, finding.code, finding.message))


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


def tree_of(source: Source) -> ast.Module | None:
    """For a caller that needs the tree beside the findings. None if `lint` would not have one."""
    try:
        return parse_source(source) if candidates.may_be_extension(source.text) else None
    except SyntaxError:
        return None


@contextmanager
def analysed(source: Source, tree: ast.Module, server: Version) -> Iterator[list[Extension]]:
    """The analysis frees all that it builds, so the garbage collector has nothing to find meanwhile."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        index = Index(tree)
        extensions = recognise.find_extensions(source, index, server)
        with room_to_recurse():
            yield extensions
        for extension in extensions:
            extension.release()
        index.release()
    finally:
        if was_collecting:
            gc.enable()


def code_for(word: str) -> str:
    """The code of the rule with this name. Any other word stays as it is."""
    return _CODES_BY_NAME.get(word, word)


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
        if not is_selected(SYNTAX_ERROR):
            return []
        return [_finding(source, SYNTAX_ERROR, syntax_hit(source, error))]
    rules = [rule for rule in RULES.values() if is_selected(rule.code)]
    with analysed(source, tree, server) as extensions:
        for extension in extensions:
            extension.plans_fixes = with_fixes
        # A file for the Pipelines server counts only if a rule for it is switched on.
        is_ours = any(
            extension.kind != PIPELINE or any(PIPELINE in rule.kinds for rule in rules)
            for extension in extensions
        )
        found = _run(rules, extensions)
        if any(finding.code == UNUSED_NOQA for finding in found):
            found = _without_used_comments(found, rules, extensions)
    return found if is_ours else None


def _run(rules: list[Rule], extensions: list[Extension]) -> list[Finding]:
    """A file can be two extensions, and what a rule finds in both is reported once."""
    found = {
        finding[:7]: finding
        for extension in extensions
        for rule in rules
        if extension.kind in rule.kinds
        for finding in _findings_of(rule, extension)
    }
    return _in_order(found.values())


def _findings_of(rule: Rule, extension: Extension) -> list[Finding]:
    found = [
        (_finding(extension.source, rule.code, hit, extension.kind), hit) for hit in rule.check(extension)
    ]
    groups: dict[Hashable, dict[Hashable, Finding]] = {}
    for finding, hit in sorted(found, key=lambda pair: (pair[0].line, pair[0].column)):
        places = groups.setdefault(id(hit) if hit.once_for is None else (hit.once_for,), {})
        places.setdefault(finding[:4], finding)
    return [_merged(list(places.values())) for places in groups.values()]


def _without_used_comments(
    found: list[Finding], rules: list[Rule], extensions: list[Extension]
) -> list[Finding]:
    """The rule for unused `# noqa` comments marks them all. This keeps those that cover no finding."""
    from .extension.directives import mentions

    source = extensions[0].source
    comments = mentions(source)
    prefixes = tuple({code_for(comment.word) for comment in comments})
    not_run = [rule for rule in RULES.values() if rule.code.startswith(prefixes) and rule not in rules]
    codes_by_line: dict[int, set[str]] = {}
    for finding in found + _run(not_run, extensions):
        for place in finding.places:
            codes_by_line.setdefault(place.line, set()).add(place.code)
    used = {
        source.position(comment.span.start)
        for comment in comments
        for line in comment.lines
        if any(code.startswith(code_for(comment.word)) for code in codes_by_line.get(line, ()))
    }
    return [f for f in found if f.code != UNUSED_NOQA or (f.line, f.column - 1) not in used]


def _finding(source: Source, code: str, hit: Hit, kind: str = "") -> Finding:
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
        kind,
    )

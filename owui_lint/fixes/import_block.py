"""Add an import where isort would put it, and take away one that a fix has left unused."""

import ast
import re
from collections.abc import Iterator
from itertools import takewhile

from ..plans.layout import first_code, first_line
from ..plans.steps import AddImport, DropUnusedImport, Replace, delete, insert
from ..python.imports import is_standard
from ..python.source import Source, Span, parse

ImportStatement = ast.Import | ast.ImportFrom

# isort's sections, in its order. No extension has first-party modules.
FUTURE, STANDARD, THIRD_PARTY, RELATIVE = range(4)
LINE_LENGTH = 88  # black's, which the web editor runs before each save
# Code that uses these can reach a name without spelling it as one.
_REFLECTION = {"eval", "exec", "globals", "locals", "vars", "__all__"}
_BLANK_LINES = re.compile(r"(?:[ \t\f]*\n)+")


def add_import(source: Source, step: AddImport) -> list[Replace]:
    tree = parse(source.text)
    body = _above_first_use(tree, step.name)
    for statement in body:
        if isinstance(statement, ast.ImportFrom) and _can_take(statement, step):
            return [_merged(source, statement, step.name)]
    line = f"from {step.module} import {step.name}" if step.module else f"import {step.name}"
    if block := _first_block(source, body):
        return [_into_block(source, block, line)]
    return [_above_code(source, first_code(tree), line)]


def _above_first_use(tree: ast.Module, name: str) -> list[ast.stmt]:
    last_import = max((s.lineno for s in tree.body if isinstance(s, ImportStatement)), default=0)
    return list(takewhile(lambda s: s.lineno <= last_import and name not in _names_in(s), tree.body))


def _names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _first_block(source: Source, body: list[ast.stmt]) -> list[ImportStatement]:
    """The first run of imports that have their lines to themselves."""
    block: list[ImportStatement] = []
    for statement in body:
        if isinstance(statement, ImportStatement) and _stands_alone(source, statement):
            block.append(statement)
        elif block:
            break
    return block


def _stands_alone(source: Source, statement: ast.stmt) -> bool:
    rest = source.text[source.span(statement).end : _line_end(source, statement)].strip()
    return source.starts_line(statement) and rest[:1] in ("", "#")


def _line_end(source: Source, node: ast.stmt | ast.alias) -> int:
    return source.line_span(node.end_lineno or node.lineno).end


def _whole_lines(source: Source, statement: ast.stmt) -> Span:
    return Span(source.line_start(statement.lineno), _line_end(source, statement))


def _natural(text: str) -> list[str | int]:
    return [int(piece) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", text.lower())]


def _module(statement: ImportStatement) -> str:
    if isinstance(statement, ast.Import):
        return statement.names[0].name
    return "." * statement.level + (statement.module or "")


def _section(statement: ImportStatement) -> int:
    package = _module(statement).partition(".")[0]
    if package == "__future__":
        return FUTURE
    if not package:
        return RELATIVE
    return STANDARD if is_standard(package) else THIRD_PARTY


def _name_order(name: str) -> tuple[int, list[str | int]]:
    """Constants, then classes, then the rest."""
    if name.isupper() and len(name) > 1:
        return 0, _natural(name)
    return (1 if name[0].isupper() else 2), _natural(name)


def _order(statement: ImportStatement) -> tuple[object, ...]:
    first_name = _name_order(statement.names[0].name)
    return (
        _section(statement),
        isinstance(statement, ast.ImportFrom),
        _natural(_module(statement)),
        first_name,
    )


def _into_block(source: Source, block: list[ImportStatement], line: str) -> Replace:
    (new,) = parse(line).body
    assert isinstance(new, ImportStatement)
    place = _best_place(block, new)
    above, below = block[place - 1 : place], block[place : place + 1]
    if above and _section(above[0]) == _section(new):
        return insert(_line_end(source, above[0]), f"\n{line}")
    if below and _section(below[0]) == _section(new):
        start = _start_with_comments(source, below[0])
        gap = "\n" if source.text.startswith("#", start) else ""
        return insert(start, f"{line}\n{gap}")
    if above:
        return insert(_line_end(source, above[0]), f"\n\n{line}")
    return insert(_start_with_comments(source, below[0]), f"{line}\n\n")


def _best_place(block: list[ImportStatement], new: ImportStatement) -> int:
    """Beside others of its section, where the fewest imports stand on the wrong side of it."""
    sorts_before = [_order(statement) < _order(new) for statement in block]
    peers = [place for place, statement in enumerate(block) if _section(statement) == _section(new)]
    places = [*peers, *(place + 1 for place in peers)] or range(len(block) + 1)
    futures = sum(_section(statement) == FUTURE for statement in block)

    def misplaced(place: int) -> int:
        return sorts_before[:place].count(False) + sorts_before[place:].count(True)

    return max(min(sorted(places), key=misplaced), futures)


def _start_with_comments(source: Source, statement: ast.stmt) -> int:
    """A comment stays with the code below it, unless it opens the file."""
    line = top = first_line(statement)
    while top > 1 and source.lines[top - 2].startswith("#"):
        top -= 1
    return source.line_start(line if top == 1 else top)


def _above_code(source: Source, statement: ast.stmt, line: str) -> Replace:
    """The first import of a file goes below the header."""
    start = _start_with_comments(source, statement)
    is_definition = isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    below = "\n\n" if is_definition else "\n"
    above = source.text[:start]
    if above.endswith("\n\n\n"):
        return insert(start - 1, f"{line}\n{below[1:]}")
    return insert(start, f"{line}\n{below}")


def _can_take(statement: ast.ImportFrom, step: AddImport) -> bool:
    """isort keeps `*` and `as` in statements of their own."""
    is_plain = any(alias.name != "*" and not alias.asname for alias in statement.names)
    return is_plain and _module(statement) == step.module


def _merged(source: Source, statement: ast.ImportFrom, name: str) -> Replace:
    aliases = statement.names
    later = next((alias for alias in aliases if _name_order(alias.name) > _name_order(name)), None)
    if _is_one_to_a_line(source, statement):
        indent = source.indent(aliases[0].lineno)
        if later:
            return insert(source.line_start(later.lineno), f"{indent}{name},\n")
        return insert(_line_end(source, aliases[-1]), f"\n{indent}{name},")
    width = len(source.lines[statement.lineno - 1]) + len(f", {name}")
    has_comment = "#" in source.segment(_whole_lines(source, statement))
    if width > LINE_LENGTH and not has_comment:
        names = [source.segment(alias) for alias in aliases]
        names.insert(aliases.index(later) if later else len(names), name)
        lines = "".join(f"    {each},\n" for each in names)
        return Replace(source.span(statement), f"from {_module(statement)} import (\n{lines})")
    if later:
        return insert(source.span(later).start, f"{name}, ")
    return insert(source.span(aliases[-1]).end, f", {name}")


def _is_one_to_a_line(source: Source, statement: ast.ImportFrom) -> bool:
    """Whether each name and its comma have a line of their own, inside brackets."""
    written = [source.lines[alias.lineno - 1].partition("#")[0].strip() for alias in statement.names]
    return written == [f"{source.segment(alias)}," for alias in statement.names]


def drop_unused_import(source: Source, step: DropUnusedImport) -> list[Replace]:
    tree = parse(source.text)
    if not set(_possible_names(tree)).isdisjoint({step.name, *_REFLECTION}):
        return []
    for statement in tree.body:
        if not isinstance(statement, ImportStatement) or not _stands_alone(source, statement):
            continue
        lines = _whole_lines(source, statement)
        for alias in statement.names:
            if (alias.asname or alias.name) == step.name and "#" not in source.segment(lines):
                return [delete(_alias_span(source, statement, alias) or _with_gap(source, lines))]
    return []


def _possible_names(tree: ast.Module) -> Iterator[str]:
    """The names that the code uses, those in quoted annotations included."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            yield node.id
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        for part in ast.walk(annotation) if annotation else ():
            if isinstance(part, ast.Constant) and isinstance(part.value, str):
                yield from re.findall(r"\w+", part.value)


def _alias_span(source: Source, statement: ImportStatement, alias: ast.alias) -> Span | None:
    """A name with one of its commas. None if it is the statement's only name."""
    spans = [source.span(each) for each in statement.names]
    place = statement.names.index(alias)
    if place:
        return Span(spans[place - 1].end, spans[place].end)
    return Span(spans[0].start, spans[1].start) if len(spans) > 1 else None


def _with_gap(source: Source, lines: Span) -> Span:
    """A statement's lines, and the blank ones after them if they were a section of their own."""
    text = source.text
    start, end = lines.start, min(lines.end + 1, len(text))
    gap = _BLANK_LINES.match(text, end)
    if gap and start == 0:
        return Span(start, gap.end())
    if gap and text.endswith("\n\n", 0, start):
        return Span(start - 1, end)
    return Span(start, end)

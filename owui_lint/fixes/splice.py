"""Put the steps of several fixes into a file's text, and leave every other byte alone."""

import re
from bisect import bisect_left, insort
from collections import ChainMap
from collections.abc import Collection, Iterator

from ..plans.steps import (
    AddDefaults,
    AddImport,
    AddKeyword,
    DropUnusedImport,
    FileStep,
    Fix,
    MakeAsync,
    Part,
    Replace,
    Step,
    Surround,
    Withheld,
)
from ..python.source import BOM, PARSE_ERRORS, Source, Span
from .import_block import LINE_LENGTH, add_import, drop_unused_import

_NEWLINE = re.compile(r"\r\n?|\n")
_FIRST_BLOCK = re.compile(r"^class .*:\n\s*?^([ \t]+)\S", re.MULTILINE)


def _order(step: Step) -> tuple[int, bool, int]:
    """An insertion comes before what starts there, and an outer step before those inside it."""
    start, end = step.span
    return start, start != end, -end


class Batch:
    """Steps that can be applied together: apart, or nested inside an edit that keeps its parts."""

    def __init__(self) -> None:
        self.steps: dict[Step, None] = {}  # in the order of their arrival
        self._taken: set[Part] = set()
        self._blocked: set[Part] = set()
        self._replacements: list[Span] = []  # These never overlap.
        self._edits: dict[Span, Step] = {}
        self._edit_starts: list[int] = []

    def add(self, fix: Fix) -> bool:
        """Take all of a fix's steps, or none if one of them clashes."""
        parts = self._new_parts(Part(list(fix.steps), list(fix.needs)))
        self._taken.update(parts)
        for part in parts:
            for step in part.steps:
                self._take(step)
        return bool(parts)

    def _new_parts(self, first: Part) -> list[Part]:
        """A part and all that it needs, apart from those already taken. Nothing if any of them clashes."""
        needed_by: dict[Part, Part | None] = {first: None}
        pending = [first]
        while pending:
            part = pending.pop()
            if part in self._blocked or any(map(self._clashes, part.steps)):
                self._block(part, needed_by)
                return []
            for needed in part.needs:
                if needed not in needed_by and needed not in self._taken:
                    needed_by[needed] = part
                    pending.append(needed)
        return list(needed_by)

    def _block(self, part: Part | None, needed_by: dict[Part, Part | None]) -> None:
        """Spare later fixes the walk to the same clash."""
        while part:
            self._blocked.add(part)
            part = needed_by[part]

    def _take(self, step: Step) -> None:
        if step in self.steps:
            return
        self.steps[step] = None
        if isinstance(step, Replace):
            insort(self._replacements, step.span)
        elif not isinstance(step, FileStep):
            self._edits[step.span] = step
            insort(self._edit_starts, step.span.start)

    def _clashes(self, step: Step) -> bool:
        if step in self.steps or isinstance(step, FileStep):
            return False
        start, end = step.span
        place = bisect_left(self._replacements, step.span)
        nearby = self._replacements[max(place - 1, 0) : place + 1]
        if isinstance(step, Replace):
            overlaps = any(
                other == step.span or (other.start < end and start < other.end) for other in nearby
            )
            covers_edit = bisect_left(self._edit_starts, start) < bisect_left(self._edit_starts, end)
            return overlaps or covers_edit
        if rival := self._edits.get(step.span):
            return {type(rival), type(step)} != {MakeAsync, AddDefaults}
        return any(other.start <= start and end <= other.end for other in nearby)


def _rendered(source: Source, steps: list[Step], limit: int) -> Iterator[tuple[Span, str]]:
    """Take the steps that start before `limit` off the end of the list, inner ones applied first."""
    text = source.text
    while steps and steps[-1].span.start < limit:
        step = steps.pop()
        if isinstance(step, Replace):
            yield step.span, step.text
            continue
        pieces: list[str] = []
        position = step.span.start
        for span, new in _rendered(source, steps, step.span.end):
            pieces += (text[position : span.start], new)
            position = span.end
        old = "".join([*pieces, text[position : step.span.end]])
        yield step.span, _edited(source, step, old)


def _edited(source: Source, step: Step, old: str) -> str:
    if isinstance(step, Surround):
        return f"{step.before}{old}{step.after}"
    # libcst takes longer to import than most files take to check.
    from .edits import edit, one_argument_to_a_line

    new = edit(step, old)
    if new.count("#") < old.count("#"):
        raise Withheld("a comment inside the code would be lost")
    if isinstance(step, AddKeyword) and _makes_a_long_line(source, step.span, new) and "#" not in new:
        indent = source.indent(source.position(step.span.start)[0])
        return one_argument_to_a_line(new, indent, _indent_unit(source))
    return new


def _makes_a_long_line(source: Source, span: Span, new: str) -> bool:
    """Whether code that ends its line, and fitted black's limit, no longer does."""
    (first, _), (last, _) = source.position(span.start), source.position(span.end)
    head = source.text[source.line_start(first) : span.start]

    def fits(code: str) -> bool:
        return all(len(line.expandtabs(4)) <= LINE_LENGTH for line in f"{head}{code}".split("\n"))

    return span.end == source.line_span(last).end and fits(source.segment(span)) and not fits(new)


def _indent_unit(source: Source) -> str:
    block = _FIRST_BLOCK.search(source.text)
    return block[1] if block else "    "


def splice(source: Source, steps: Collection[Step]) -> str:
    """The file as saved, with the steps applied."""
    saved = _splice_in_place(source, [step for step in steps if not isinstance(step, FileStep)])
    # Imports are dropped last, so that a new one can take the place of an old one.
    for step in sorted(steps, key=lambda step: isinstance(step, DropUnusedImport)):
        if isinstance(step, FileStep):
            saved = _change_file(Source(saved), step)
    return saved


def _change_file(source: Source, step: FileStep) -> str:
    try:
        if isinstance(step, AddImport):
            return _splice_in_place(source, add_import(source, step))
        if isinstance(step, DropUnusedImport):
            return _splice_in_place(source, drop_unused_import(source, step))
    except PARSE_ERRORS:
        raise Withheld("the result would not compile") from None
    return source.raw.removeprefix(BOM)


def _splice_in_place(source: Source, steps: Collection[Step]) -> str:
    text = source.text
    edits = list(_rendered(source, sorted(steps, key=_order)[::-1], len(text) + 1))
    endings = _Endings(source, [span for span, _ in edits])
    pieces, position = [BOM if source.has_bom else ""], 0
    for span, new in edits:
        pieces += (endings.kept(Span(position, span.start)), endings.replaced(span, new))
        position = span.end
    return "".join([*pieces, endings.kept(Span(position, len(text)))])


class _Endings:
    """Gives lines their endings back. Where these are mixed, a line keeps its own even when it moves."""

    def __init__(self, source: Source, replaced: list[Span]) -> None:
        self._source = source
        self._endings = _NEWLINE.findall(source.raw) if "\r" in source.raw else []
        self._moved = dict(pair for span in replaced for pair in self._lines(span)) if self._endings else {}

    def _lines(self, span: Span) -> Iterator[tuple[str, str]]:
        first = self._source.position(span.start)[0] - 1
        lines = self._source.segment(span).split("\n")[:-1]
        return zip(lines, self._endings[first : first + len(lines)], strict=True)

    def kept(self, span: Span) -> str:
        text = self._source.segment(span)
        if not self._endings:
            return text
        whole_lines = [line + ending for line, ending in self._lines(span)]
        return "".join(whole_lines) + text.rpartition("\n")[2]

    def replaced(self, span: Span, new: str) -> str:
        if not self._endings:
            return new
        first_line = self._source.position(span.start)[0]
        usual = self._endings[min(first_line, len(self._endings)) - 1]
        # Blank lines are all alike, so nothing says that one has moved.
        known = ChainMap(dict(self._lines(span)), {"": usual}, self._moved)
        *whole_lines, rest = new.split("\n")
        return "".join(line + known.get(line, usual) for line in whole_lines) + rest

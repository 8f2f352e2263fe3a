"""Put the steps of several fixes into a file's text, and leave every other byte alone."""

import re
from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator, Sequence

from ..analysis.source import BOM, Source, Span
from ..rules.plans.steps import REPLACE, Step, Withheld

_NEWLINE = re.compile(r"\r\n?|\n")


def _order(step: Step) -> tuple[int, bool, int, str, str]:
    """An insertion comes before what starts there, and an outer step before those inside it."""
    start, end = step.span
    return start, start != end, -end, step.action, step.text


class Batch:
    """Steps that can be applied together: apart, or nested inside an edit that keeps its parts."""

    def __init__(self) -> None:
        self.steps: set[Step] = set()
        self._replacements: list[Span] = []  # These never overlap.
        self._edits: dict[Span, Step] = {}
        self._edit_starts: list[int] = []

    def add(self, steps: Iterable[Step]) -> bool:
        """Take all of a fix's steps, or none if one of them clashes."""
        new = set(steps) - self.steps
        if any(map(self._clashes, new)):
            return False
        self.steps |= new
        for step in new:
            if step.action == REPLACE:
                insort(self._replacements, step.span)
            else:
                self._edits[step.span] = step
                insort(self._edit_starts, step.span.start)
        return True

    def _clashes(self, step: Step) -> bool:
        start, end = step.span
        place = bisect_left(self._replacements, step.span)
        nearby = self._replacements[max(place - 1, 0) : place + 1]
        if step.action != REPLACE:
            return step.span in self._edits or any(
                other.start <= start and end <= other.end for other in nearby
            )
        if any(other == step.span or (other.start < end and start < other.end) for other in nearby):
            return True
        return bisect_left(self._edit_starts, start) < bisect_left(self._edit_starts, end)


def _rendered(text: str, steps: list[Step], limit: int) -> Iterator[tuple[Span, str]]:
    """Take the steps that start before `limit` off the end of the list, inner ones applied first."""
    while steps and steps[-1].span.start < limit:
        step = steps.pop()
        if step.action == REPLACE:
            yield step.span, step.text
            continue
        # libcst takes longer to import than most files take to check.
        from .edits import edit

        pieces: list[str] = []
        position = step.span.start
        for span, new in _rendered(text, steps, step.span.end):
            pieces += (text[position : span.start], new)
            position = span.end
        old = "".join([*pieces, text[position : step.span.end]])
        new = edit(step, old)
        if new.count("#") != old.count("#"):
            raise Withheld("a comment inside the code would be lost")
        yield step.span, new


def splice(source: Source, steps: Iterable[Step]) -> str:
    """The file as saved, with the steps applied. New lines end as the lines around them do."""
    raw = source.raw.removeprefix(BOM)
    endings = _NEWLINE.findall(raw) if "\r" in raw else []
    pieces, position, line = [], 0, 0
    keeps_bom = source.has_bom
    for (start, end), new in _rendered(
        source.text, sorted(steps, key=_order, reverse=True), len(source.text) + 1
    ):
        if start < 0:
            keeps_bom = False
            continue
        for before, after in ((source.text[position:start],) * 2, (source.text[start:end], new)):
            pieces.append(_with_endings(before, after, endings, line) if endings else after)
            line += before.count("\n")
        position = end
    rest = source.text[position:]
    return (
        (BOM if keeps_bom else "")
        + "".join(pieces)
        + (_with_endings(rest, rest, endings, line) if endings else rest)
    )


def _with_endings(old: str, new: str, endings: Sequence[str], first: int) -> str:
    """Each line that survives keeps its own ending, which matters where they are mixed."""
    own: dict[str, list[str]] = {}
    for number, text in reversed(list(enumerate(old.split("\n")[:-1], first))):
        own.setdefault(text, []).append(endings[number])
    usual = endings[min(first, len(endings) - 1)]
    *lines, last = new.split("\n")
    return "".join(text + (own[text].pop() if own.get(text) else usual) for text in lines) + last

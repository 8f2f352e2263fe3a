"""The structure that an author gave a docstring: prose, parameter sections and `:field:` lines."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from ...server import docstrings

_SECTION = (
    r"(?i)[*#]* ?(?:args|arguments|parameters|params|(?:keyword|other|optional|required) "
    r"(?:args|arguments|parameters)|kwargs)\** ?([:：])?\**"
)
_HEADING = r"(?i)(returns?|raises|yields|examples?|notes?|usage|important|warning|args|output)\b[^:]{0,20}:"
_RULE = r"[-=]{3,}"
_GOOGLE = r"(?:[-*•] )?[`*]*(\w+)[`*]* ?(?:\((.*?)\))? ?(?:[:：]| [-–—]+ )\s*(.*)"
_NUMPY = r"\**(\w+(?:, ?\w+)*)(?: ?: ?(.*))?"
_FIELD = r":(?:param|arg|key|return|r?type|raises?|yield|[a-z]+(?: [\w.]+)?:(?!`))"
_PARAM_FIELD = r":(?:parameters?|params?|arguments?|args?|keyword|key)\b[ \t:]*(.*)"
_NAME_AND_TEXT = r"[`*]*(\w+)[`*]* ?(?:\((.*?)\)|\[(.*?)\])?\s*(?:[:：]|[-–—]+\s|\s|$)\s*(.*)"
_TYPE_FIRST = r"([^:]+?) (\w+) ?:\s*(.*)"
_PARAM_WORD = r":param\b(?: (\w+):)?"
_SENTENCE_ENDS = (".", "!", "?", ";", "。", "！", "？", "；")
BULLETS = ("-", "*", "•")


class Entry(NamedTuple):
    """One parameter's description, on the lines from `first` up to but not including `stop`."""

    name: str
    type: str
    text: str
    first: int
    stop: int


class Inline(NamedTuple):
    """A `:param` that follows other text on its line."""

    line: int
    column: int
    name: str  # empty unless it is spelt `:param name:`
    is_mention: bool  # the text speaks of the field, and is not meant to be one
    follows_sentence: bool


class Section(NamedTuple):
    style: str
    first: int
    body: int  # the first line after the heading
    entries: list[Entry]
    has_other_text: bool


def depth(line: str) -> int:
    expanded = line.expandtabs()
    return len(expanded) - len(expanded.lstrip())


def _runs_on(entry: Entry, number: int) -> bool:
    """Whether a line that is not indented finishes the sentence above it."""
    return entry.stop == number and not entry.text.endswith(".")


def _is_enclosed(before: str) -> bool:
    """Whether the text that follows stands inside brackets or quotes."""
    return before.count("(") > before.count(")") or before.endswith(("`", '"', "'"))


class Docstring:
    def __init__(self, text: str, names: Collection[str]) -> None:
        self.text = text
        self.lines = text.split("\n")
        self.names = names
        cut = docstrings.CUT.search(text)
        # The line at which the server ends the description.
        self.cut = text.count("\n", 0, cut.start()) if cut else len(self.lines)

    def is_field(self, number: int) -> bool:
        return bool(re.match(_FIELD, self.lines[number].lstrip()))

    def depth(self, number: int) -> int:
        """The first line starts at the quotes, so it counts as level with the docstring's margin."""
        return depth(self.lines[number]) if number else self._margin

    @cached_property
    def _margin(self) -> int:
        rest = [line for line in self.lines[1:-1] if line.strip()] + self.lines[1:][-1:]
        return min(map(depth, rest), default=0)

    def stripped(self, number: int) -> str:
        """A line without its indentation; empty beyond the end."""
        return self.lines[number].strip() if number < len(self.lines) else ""

    @cached_property
    def sections(self) -> list[Section]:
        """The Google and NumPy parameter sections in the description."""
        found = []
        for number in range(self.cut):
            heading = re.fullmatch(_SECTION, self.stripped(number))
            if heading and re.fullmatch(_RULE, self.stripped(number + 1)):
                found.append(self._section("NumPy", number, number + 2))
            elif heading and heading[1]:
                found.append(self._section("Google", number, number + 1))
        return found

    def _section(self, style: str, first: int, body: int) -> Section:
        filled = [number for number in range(body, self.cut) if self.stripped(number)]
        level = self.depth(filled[0]) if filled else 0
        is_flat = level <= self.depth(first)
        entries: list[Entry] = []
        has_other_text = is_in_entry = False
        for number in filled:
            here = self.depth(number)
            if here < level or (here == level and self._is_heading(number)):
                break
            if here == level and (entry := self._entry(style, number, is_flat)):
                entries.append(entry)
                is_in_entry = True
            elif here == level and is_flat:
                break
            elif is_in_entry and (here > level or _runs_on(entries[-1], number)):
                text = f"{entries[-1].text} {self.stripped(number)}".strip()
                entries[-1] = entries[-1]._replace(text=text, stop=number + 1)
            else:
                has_other_text, is_in_entry = True, False
        single = [one for entry in entries for one in self._split(entry)]
        return Section(style, first, body, single, has_other_text)

    def _is_heading(self, number: int) -> bool:
        return bool(
            re.fullmatch(_RULE, self.stripped(number + 1)) or re.fullmatch(_SECTION, self.stripped(number))
        )

    def _entry(self, style: str, number: int, is_flat: bool) -> Entry | None:
        line = self.stripped(number)
        match = re.fullmatch(_NUMPY if style == "NumPy" else _GOOGLE, line)
        if not match:
            return None
        # Without indentation to tell them apart, `Returns: text` looks like an entry.
        if is_flat and match[1] not in self.names and re.match(_HEADING, line):
            return None
        text = match[3] if style == "Google" else ""
        return Entry(match[1], match[2] or "", text, number, number + 1)

    def _split(self, entry: Entry) -> list[Entry]:
        """NumPy's `x, y : int` gives one text to several parameters."""
        names = re.split(", ?", entry.name)
        is_shared = all(name in self.names and not name.startswith("_") for name in names)
        return [entry._replace(name=name) for name in names] if is_shared else [entry]

    @cached_property
    def inline_params(self) -> list[Inline]:
        found = []
        taken = {entry.name for entry, _ in self.param_lines}
        for number in range(self.cut, len(self.lines)):
            line = self.lines[number]
            for word in re.finditer(_PARAM_WORD, line):
                before, name = line[: word.start()].strip(), word[1] or ""
                if not before:
                    continue
                is_mention = not name or name in taken or _is_enclosed(before)
                follows_sentence = before.endswith(_SENTENCE_ENDS) or before in BULLETS
                found.append(Inline(number, word.start(), name, is_mention, follows_sentence))
                if not is_mention:
                    taken.add(name)
        return found

    @property
    def cutting_mention(self) -> Inline | None:
        """A `:param` inside a sentence of the description, which ends there."""
        first = next(iter(self.inline_params), None)
        if not first or not first.is_mention or first.line != self.cut:
            return None
        is_cut_earlier = docstrings.CUT.search(self.lines[first.line], 0, first.column)
        return None if is_cut_earlier else first

    @cached_property
    def param_lines(self) -> list[tuple[Entry, bool]]:
        """Each line that is meant as a `:param`, and whether the server reads it as one."""
        found = []
        for number, line in enumerate(map(str.strip, self.lines)):
            if not line.startswith(":"):
                continue
            if proper := docstrings.PARAM.match(line):
                found.append((Entry(proper[1], "", proper[2], number, self._field_stop(number)), True))
            elif number >= self.cut and (field := re.match(_PARAM_FIELD, line)):
                name, kind, text = self._read_loosely(field[1])
                found.append((Entry(name, kind, text, number, self._field_stop(number)), False))
        return found

    def _read_loosely(self, rest: str) -> tuple[str, str, str]:
        """The name, type and text of a `:param` line that the server cannot read."""
        typed, plain = re.fullmatch(_TYPE_FIRST, rest), re.fullmatch(_NAME_AND_TEXT, rest)
        if typed and typed[2] in self.names:
            # In `city the town or zone: text`, the words before `zone` are no type.
            is_sentence = plain and plain[1] in self.names and " " in typed[1]
            if not is_sentence:
                return typed[2], typed[1], typed[3]
        if plain:
            return plain[1], plain[2] or plain[3] or "", plain[4]
        return "", "", rest

    def _field_stop(self, first: int) -> int:
        """Where a field's own text ends: before the next field, or before prose that stands apart."""
        stop = first + 1
        is_param = self.lines[first].lstrip().startswith(":param")
        is_followed = is_param and first < self._last_param
        for number in range(first + 1, len(self.lines)):
            line = self.lines[number].strip()
            if not line:
                continue
            if self.is_field(number):
                break
            is_indented = self.depth(number) > self.depth(first)
            if not is_indented and not is_followed and self._stands_apart(number, stop - 1):
                break
            stop = number + 1
        return stop

    def _stands_apart(self, number: int, previous: int) -> bool:
        """Whether a line starts prose of its own. `previous` is the last line above it that has text."""
        line = self.stripped(number)
        has_gap = number > previous + 1
        if re.match(_HEADING, line) and (has_gap or line.endswith(":")):
            return True
        is_announced = self.stripped(previous).endswith(":") or line.startswith(("- ", "* "))
        return has_gap and not is_announced

    @cached_property
    def _last_param(self) -> int:
        return max((n for n, line in enumerate(self.lines) if line.lstrip().startswith(":param")), default=0)

    @cached_property
    def stranded(self) -> list[range]:
        """Runs of prose below the line at which the description ends."""
        if self.cutting_mention:
            return []
        fields = [n for n in range(self.cut, len(self.lines)) if n == self.cut or self.is_field(n)]
        runs = []
        for field, following in zip(fields, [*fields[1:], len(self.lines)], strict=False):
            filled = [n for n in range(self._field_stop(field), following) if self.lines[n].strip()]
            if filled:
                runs.append(range(filled[0], filled[-1] + 1))
        return runs

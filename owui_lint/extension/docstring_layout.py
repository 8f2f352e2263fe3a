"""The structure that an author gave a docstring: prose, parameter sections and `:field:` lines."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from ..server import docstrings

_SECTION = re.compile(
    r"(?i)[*#]* ?(?:args|arguments|parameters|params|(?:keyword|other|optional|required) "
    r"(?:args|arguments|parameters)|kwargs)\** ?([:：])?\**"
)
_HEADING = re.compile(
    r"(?i)(returns?|raises|yields|examples?|notes?|usage|important|warning|args|output)\b[^:]{0,20}:"
)
_RULE = re.compile(r"[-=]{3,}")
_GOOGLE = re.compile(r"(?:[-*•] )?[`*]*(\w+)[`*]* ?(?:\((.*?)\))? ?(?:[:：]| [-–—]+ )\s*(.*)")
_NUMPY = re.compile(r"\**(\w+(?:, ?\w+)*)(?: ?: ?(.*))?")
_FIELD = re.compile(r":(?:param|arg|key|return|r?type|raises?|yield|[a-z]+(?: [\w.]+)?:(?!`))")
_PARAM_FIELD = re.compile(r":(?:parameters?|params?|arguments?|args?|keyword|key)\b[ \t:]*(.*)")
_NAME_AND_TEXT = re.compile(r"[`*]*(\w+)[`*]* ?(?:\((.*?)\)|\[(.*?)\])?\s*(?:[:：]|[-–—]+\s|\s|$)\s*(.*)")
_TYPE_FIRST = re.compile(r"([^:]+?) (\w+) ?:\s*(.*)")
INLINE_FIELD = re.compile(r"(?<=\S)\s+(?=:param \w+:|:returns?:)")


class Entry(NamedTuple):
    """One parameter's description, on the lines from `first` up to but not including `stop`."""

    name: str
    type: str
    text: str
    first: int
    stop: int


class Section(NamedTuple):
    style: str
    first: int
    body: int  # the first line after the heading
    entries: list[Entry]
    has_other_text: bool


def depth(line: str) -> int:
    expanded = line.expandtabs()
    return len(expanded) - len(expanded.lstrip())


class Docstring:
    def __init__(self, text: str, names: Collection[str]) -> None:
        self.text = text
        self.lines = text.split("\n")
        self.names = names
        cut = docstrings.CUT.search(text)
        # The line at which the server ends the description.
        self.cut = text.count("\n", 0, cut.start()) if cut else len(self.lines)

    def is_field(self, number: int) -> bool:
        return bool(_FIELD.match(self.lines[number].lstrip()))

    def depth(self, number: int) -> int:
        """The first line starts at the quotes, so it counts as level with the docstring's margin."""
        return depth(self.lines[number]) if number else self._margin

    @cached_property
    def _margin(self) -> int:
        rest = [line for line in self.lines[1:-1] if line.strip()] + self.lines[1:][-1:]
        return min(map(depth, rest), default=0)

    @cached_property
    def sections(self) -> list[Section]:
        """The Google and NumPy parameter sections in the description."""
        found = []
        for number, line in enumerate(self.lines[: self.cut]):
            if heading := _SECTION.fullmatch(line.strip()):
                if _RULE.fullmatch("".join(self.lines[number + 1 : number + 2]).strip()):
                    found.append(self._section("NumPy", number, number + 2))
                elif heading[1]:
                    found.append(self._section("Google", number, number + 1))
        return found

    def _section(self, style: str, first: int, body: int) -> Section:
        entries: list[Entry] = []
        level, has_other_text, is_open = None, False, False
        for number in range(body, self.cut):
            line, here = self.lines[number].strip(), self.depth(number)
            if not line:
                continue
            level = here if level is None else level
            match = (_NUMPY if style == "NumPy" else _GOOGLE).fullmatch(line)
            is_parameter = match is not None and match[1] in self.names
            is_flat = level <= self.depth(first)
            follows = "".join(self.lines[number + 1 : number + 2]).strip()
            if here < level or (here == level and (_RULE.fullmatch(follows) or _SECTION.fullmatch(line))):
                break
            if here > level and is_open:
                entries[-1] = entries[-1]._replace(text=f"{entries[-1].text} {line}".strip(), stop=number + 1)
            elif match and here == level and (is_parameter or not (is_flat and _HEADING.match(line))):
                text = match[3] if style == "Google" else ""
                entries.append(Entry(match[1], match[2] or "", text, number, number + 1))
                is_open = True
            elif is_flat and here == level:
                break
            elif is_open and entries[-1].stop == number and not entries[-1].text.endswith("."):
                entries[-1] = entries[-1]._replace(text=f"{entries[-1].text} {line}".strip(), stop=number + 1)
            else:
                has_other_text, is_open = True, False
        return Section(style, first, body, [one for e in entries for one in self._split(e)], has_other_text)

    def _split(self, entry: Entry) -> list[Entry]:
        """NumPy's `x, y : int` gives one text to several parameters."""
        names = re.split(", ?", entry.name)
        is_shared = all(name in self.names and not name.startswith("_") for name in names)
        return [entry._replace(name=name) for name in names] if is_shared else [entry]

    @cached_property
    def inline_fields(self) -> list[int]:
        """Lines with a `:param name:` after other text."""
        return [n for n, line in enumerate(self.lines) if re.search(r"\S\s+:param \w+:", line)]

    @cached_property
    def param_lines(self) -> list[tuple[Entry, bool]]:
        """Each line that is meant as a `:param`, and whether the server reads it as one."""
        found = []
        for number, line in enumerate(map(str.strip, self.lines)):
            if not line.startswith(":"):
                continue
            if proper := docstrings.PARAM.match(line):
                found.append((Entry(proper[1], "", proper[2], number, self._field_stop(number)), True))
            elif number >= self.cut and (field := _PARAM_FIELD.match(line)):
                name, kind, text = self._read_loosely(field[1])
                found.append((Entry(name, kind, text, number, self._field_stop(number)), False))
        return found

    def _read_loosely(self, rest: str) -> tuple[str, str, str]:
        typed, plain = _TYPE_FIRST.fullmatch(rest), _NAME_AND_TEXT.fullmatch(rest)
        if typed and typed[2] in self.names and not (plain and plain[1] in self.names and " " in typed[1]):
            return typed[2], typed[1], typed[3]
        return (plain[1], plain[2] or plain[3] or "", plain[4]) if plain else ("", "", rest)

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
            if self.depth(number) <= self.depth(first) and not is_followed:
                announced = self.lines[stop - 1].rstrip().endswith(":") or line.startswith(("- ", "* "))
                if (_HEADING.match(line) and (number > stop or line.endswith(":"))) or (
                    number > stop and not announced
                ):
                    break
            stop = number + 1
        return stop

    @cached_property
    def _last_param(self) -> int:
        return max((n for n, line in enumerate(self.lines) if line.lstrip().startswith(":param")), default=0)

    @cached_property
    def stranded(self) -> list[range]:
        """Runs of prose below the line at which the description ends."""
        fields = [n for n in range(self.cut, len(self.lines)) if n == self.cut or self.is_field(n)]
        runs = []
        for field, following in zip(fields, [*fields[1:], len(self.lines)], strict=False):
            filled = [n for n in range(self._field_stop(field), following) if self.lines[n].strip()]
            if filled:
                runs.append(range(filled[0], filled[-1] + 1))
        return runs

"""How the server reads the header at the top of a file."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto

from . import versions

QUOTES = '"""'
REQUIREMENTS = "requirements"
REQUIRED_VERSION = "required_open_webui_version"

ENTRY = re.compile(r"\s*([a-z_]+):(.*)", re.IGNORECASE)

# Every character at which `str.splitlines` ends a line.
_LINE = re.compile("([^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*)(?:\r\n|.|\\Z)", re.DOTALL)


class _Rank(IntEnum):
    BELOW_DOT = auto()
    DOT = auto()
    OTHER_SIGN = auto()
    NUMBER = auto()
    LETTER = auto()


def lines(text: str, start: int = 0) -> Iterator[tuple[int, str]]:
    """Each line with its offset, split as the server splits them."""
    for match in _LINE.finditer(text, start):
        yield match.start(), match[1]


def is_opened(text: str) -> bool:
    return next(lines(text))[1].strip() == QUOTES


def read(text: str) -> dict[str, str]:
    """The manifest that the server stores for this text."""
    manifest: dict[str, str] = {}
    if is_opened(text):
        for offset, line in lines(text):
            if offset and QUOTES in line:
                break
            if match := ENTRY.match(line):
                manifest[match[1]] = match[2].strip()
    return manifest


def pip_arguments(requirements: str) -> list[str]:
    return [piece.strip() for piece in requirements.split(",") if piece.strip()]


def blocks_editor(required: str, server: versions.Version) -> bool:
    """Whether the web editor refuses the save. It compares both as text, in natural order."""
    return _natural_key(versions.show(server)) < _natural_key(required)


def _natural_key(text: str) -> list[tuple[int, int]]:
    """Enough of a browser's collation to compare any text with a release number."""
    key: list[tuple[int, int]] = []
    for part in re.findall(r"[0-9]{1,99}|.", text):
        if part.isdecimal():
            key.append((_Rank.NUMBER, int(part)))
        elif part.isalpha():
            key.append((_Rank.LETTER, 0))
        elif part == ".":
            key.append((_Rank.DOT, 0))
        else:
            key.append((_Rank.BELOW_DOT if part in " \t_-,;:!?" else _Rank.OTHER_SIGN, 0))
    return key

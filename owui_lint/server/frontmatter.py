"""How the server reads the header at the top of a file."""

import re
from collections.abc import Iterator

from . import versions

QUOTES = '"""'
REQUIREMENTS = "requirements"
REQUIRED_VERSION = "required_open_webui_version"

ENTRY = re.compile(r"\s*([a-z_]+):(.*)", re.IGNORECASE)

# Every character at which `str.splitlines` ends a line.
_LINE = re.compile("([^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*)(?:\r\n|.|\\Z)", re.DOTALL)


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
    """Whether the web editor refuses the save. It compares text: punctuation < digits < letters."""
    numbers = re.match(r"[0-9]{1,9}(?:\.[0-9]{1,9})*", required)
    if numbers:
        return tuple(map(int, numbers[0].split("."))) > server
    return required[:1].isalpha()

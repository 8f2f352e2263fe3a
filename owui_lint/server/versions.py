"""Release numbers, and the releases in which the server's behaviour changed."""

import re
from functools import lru_cache
from pathlib import Path

Version = tuple[int, ...]

API_TABLE = Path(__file__).with_name("api.tsv")

# The server reads a reply's stream itself, and its text replaces what events have put in the message.
REPLY_ASSEMBLED = (0, 5, 0)
JSON_RESULTS = (0, 6, 0)
FILTER_TOGGLE = (0, 6, 10)
CITATION_FLAG_DEAD = (0, 6, 16)
HTML_EMBEDDED = (0, 6, 31)
ACTION_HTML_EMBEDDED = (0, 8, 0)
VALVE_INPUTS = (0, 8, 0)
SCHEMAS_CLEANED = (0, 8, 6)
TUPLE_CUT = (0, 8, 6)
UNDERSCORE_HIDES = (0, 8, 10)
HTML_WITH_CONTEXT = (0, 8, 11)
# Until then the page saved a finished reply as it showed it, with all that events had added.
SERVER_SAVES_REPLY = (0, 9, 0)
# The loader has `from __future__ import annotations`, and `exec` passes that on to every extension.
ANNOTATIONS_POSTPONED = (0, 9, 6)
EVENT_FUNCTIONS = (0, 10, 0)
NATIVE_CALLING = (0, 10, 0)
OUTPUT_SHOWN = (0, 10, 0)
APP_CONFIG_REMOVED = (0, 10, 0)
# The page takes a finished reply's text from its `output`, even if that is empty.
CONTENT_FROM_OUTPUT = (0, 10, 2)
NONE_IS_MALFORMED = (0, 11, 0)
MULTISELECT = (0, 11, 0)
MULTILINE_PARAM = (0, 11, 1)
MODULE_UNREGISTERED = (0, 12, 0)
ACTION_EDITS_OUTPUT = (0, 12, 0)


@lru_cache(maxsize=256)  # The API table repeats each release number many times.
def parse(text: str) -> Version | None:
    """Read `0.9.2`, `v0.9.2` as the server's own pages write it, or `0.9` for `0.9.0`."""
    match = re.fullmatch(r"[vV]?([0-9]{1,4})\.([0-9]{1,4})(?:\.([0-9]{1,4}))?", text.strip())
    return tuple(int(part) for part in match.groups("0")) if match else None


def show(version: Version) -> str:
    return ".".join(map(str, version))


def _read_releases() -> list[Version]:
    with API_TABLE.open(encoding="utf-8") as table:
        return [tuple(map(int, name.split("."))) for name in table.readline().split()]


RELEASES = _read_releases()
NEWEST = RELEASES[-1]

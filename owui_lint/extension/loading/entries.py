"""The two header entries that act on the server, in each way that authors write them."""

import re
from typing import NamedTuple

from ...server import frontmatter
from ...server.frontmatter import REQUIRED_VERSION, REQUIREMENTS
from ..base import Extension
from .header import Header, Line, read_version, visible_header
from .requirements import meant_requirements

_SPELLINGS = {
    REQUIREMENTS: re.compile(r"(pip)?require?ments?"),
    REQUIRED_VERSION: re.compile(r"(require[ds]?|min(imum)?)(open)?webuiversion"),
}

# Authors also list what the admin has to set up, with links.
_WEB_PAGE = r"https?://\S*(?<!\.whl)(?<!\.zip)(?<!\.tar\.gz)"

# An entry's own line, and the lines that continue its list.
Run = list[Line]


class Entry(NamedTuple):
    """All that a header says for one key, whether or not the server reads it."""

    key: str
    runs: list[Run]

    @property
    def items(self) -> list[str]:
        """The value on each of its lines."""
        items = []
        for first, *continued in self.runs:
            items += [first.value.strip(", "), *map(_list_item, continued)]
        return [item for item in dict.fromkeys(items) if item]


class Loss(NamedTuple):
    line: Line
    reason: str


def written_entry(header: Header, key: str) -> Entry:
    runs: list[Run] = []
    may_continue = False
    for line in header.lines:
        if _SPELLINGS[key].fullmatch(re.sub(r"[-_ ]", "", line.key.lower())):
            runs.append([line])
            may_continue = key == REQUIREMENTS
        elif may_continue and _continues(runs[-1], line):
            runs[-1].append(line)
        else:
            may_continue = False
    return Entry(key, [run for run in runs if run[0].value or len(run) > 1])


def _continues(run: Run, line: Line) -> bool:
    text = line.text.strip()
    if not text or frontmatter.ENTRY.match(text):
        return False
    is_announced = not run[0].value or run[-1].text.rstrip().endswith(",") or text.startswith("- ")
    item = _list_item(line)
    return is_announced and not re.fullmatch(_WEB_PAGE, item) and meant_requirements(item) is not None


def _list_item(line: Line) -> str:
    return line.text.strip().removeprefix("- ").removeprefix("* ").strip(", ")


def first_loss(header: Header, entry: Entry) -> Loss | None:
    """The first line of an entry from which the server drops something."""
    taken = header.line(entry.key)
    for line, *continued in entry.runs:
        if not line.has_key(entry.key):
            if not taken:
                return Loss(line, f"the server reads only the exact key '{entry.key}:'")
        elif line is header.lines[-1]:
            return Loss(line, 'the server stops at the line with the closing """')
        elif continued:
            return Loss(line, "the server reads only the entry's first line")
        elif taken and taken.value != line.value:
            return Loss(line, "the server keeps only the last entry with that key")
    return None


class VersionCheck(NamedTuple):
    """How the target fares against the required version that the editor reads."""

    line: Line
    is_refused: bool  # by the editor
    is_too_old: bool  # by what the author meant


def version_check(ext: Extension) -> VersionCheck | None:
    header = visible_header(ext)
    line = header.line(REQUIRED_VERSION) if header else None
    if not line or not line.value:
        return None
    meant = read_version(line.value)
    is_refused = frontmatter.blocks_editor(line.value, ext.server)
    if meant:
        return VersionCheck(line, is_refused, is_too_old=meant > ext.server)
    return VersionCheck(line, is_refused, is_too_old=is_refused and line.value.replace(".", "").isdecimal())

"""The names and keys that each release hands to extensions, as read from its source.

A line of `shapes.tsv` is one change: a subject, a key, the release, and the key's entry from then on.
`python -m owui_lint.maintain.shape_table` writes it. The subjects are:

    tool, pipe, inlet, ...      the names that are injected into that hook
    user, metadata, ...         the keys of that dict; `metadata.params` is the dict under `params`
    inlet.taken, ...            the keys that the server has taken out of the request before that hook

An entry is a type, then `|None` if the value may be None, then `?` if the key may be missing.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from .versions import Version

TABLE = Path(__file__).with_name("shapes.tsv")

ANY = "any"
GONE = "gone"


class Entry(NamedTuple):
    type: str
    may_be_none: bool = False
    may_be_missing: bool = False

    def __str__(self) -> str:
        return self.type + ("|None" if self.may_be_none else "") + ("?" if self.may_be_missing else "")


class Change(NamedTuple):
    key: str
    release: Version
    entry: Entry | None


@cache
def _table() -> dict[str, list[Change]]:
    """Each key's changes are in the order of their releases."""
    table: dict[str, list[Change]] = {}
    for row in TABLE.read_text(encoding="utf-8").splitlines():
        subject, key, release, text = row.split("\t")
        entry = Entry(text.rstrip("?").removesuffix("|None"), "|None" in text, text.endswith("?"))
        since = tuple(map(int, release.split(".")))
        table.setdefault(subject, []).append(Change(key, since, None if text == GONE else entry))
    return table


def changes() -> list[Version]:
    """The releases in which anything changed."""
    return sorted({change.release for subject in _table().values() for change in subject})


@cache
def first_release(subject: str) -> Version:
    return min(change.release for change in _table()[subject])


@cache
def entries(subject: str, server: Version) -> dict[str, Entry]:
    """A subject's keys on a release. Before the subject's first release, those that it started with."""
    server = max(server, first_release(subject))
    latest = {change.key: change.entry for change in _table()[subject] if change.release <= server}
    return {key: entry for key, entry in latest.items() if entry}


def snapshot(release: Version) -> dict[str, dict[str, Entry]]:
    return {subject: entries(subject, release) for subject in _table() if first_release(subject) <= release}


def history(subject: str, key: str) -> list[Change]:
    return [change for change in _table()[subject] if change.key == key]


def arrival(subject: str, key: str, server: Version) -> Version | None:
    """The first release after `server` that has the key."""
    later = [change for change in history(subject, key) if change.release > server and change.entry]
    return later[0].release if later else None


def removal(subject: str, key: str, server: Version) -> Version | None:
    """The release that dropped a key which `server` no longer has."""
    earlier = [change for change in history(subject, key) if change.release <= server]
    return earlier[-1].release if earlier and not earlier[-1].entry else None


def since(subject: str, key: str, server: Version) -> Version | None:
    """The release from which the key has been there without a break. None if `server` lacks it."""
    first = None
    for change in history(subject, key):
        if change.release <= server:
            first = (first or change.release) if change.entry else None
    return first

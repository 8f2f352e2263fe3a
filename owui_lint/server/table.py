"""The entries of any release: from the shipped table, or from the source that the user named.

`api.tsv` starts with the list of releases. Each further line is a module, a tab, and a JSON object that
maps a name to its history: an object from each release in which the name changed to its entry, or to null
where it was removed. A line is decoded only when its module is asked for.
"""

import json
from bisect import bisect_left
from functools import cache

from . import versions
from .entries import REGISTRIES, Entry, Names, Stored, decode
from .source import SourceRelease
from .versions import RELEASES, Version

History = dict[str, Stored | None]


@cache
def _rows() -> dict[str, str]:
    rows = versions.API_TABLE.read_text(encoding="utf-8").splitlines()[1:]
    return dict(row.split("\t", 1) for row in rows)


@cache
def histories(module: str) -> dict[str, History]:
    names: dict[str, History] = json.loads(_rows().get(module, "{}"))
    return names


def _read_names(module: str, release: Version) -> Names | None:
    """The module as the release's own source gives it. None where the table has to answer."""
    if not isinstance(release, SourceRelease):
        return None
    names = release.package.names(module)
    # A registry that is kept in a new way looks empty. That is no proof that it is.
    return None if module in REGISTRIES and not names else names


@cache
def entry(module: str, name: str, release: Version) -> Entry | None:
    if (read := _read_names(module, release)) is not None:
        return read.get(name)
    found = None
    for since, stored in histories(module).get(name, {}).items():
        if (versions.parse(since) or ()) <= release:
            found = stored
    return decode(found) if found else None


def changed_in(module: str, name: str, server: Version) -> list[Version]:
    """The releases up to a server in which an entry may have changed, latest first."""
    known = [versions.parse(since) or () for since in histories(module).get(name, {})]
    unseen: list[Version] = [server] if isinstance(server, SourceRelease) else []
    return [*unseen, *(release for release in reversed(known) if release <= server)]


def has_module(module: str, release: Version) -> bool:
    if isinstance(release, SourceRelease):
        return release.package.has_module(module)
    return entry(module, "", release) is not None


def names(module: str, release: Version) -> Names:
    if (read := _read_names(module, release)) is not None:
        return read
    return {name: found for name in histories(module) if (found := entry(module, name, release))}


def stored_modules() -> list[str]:
    """Every module that some known release has, and the registries."""
    return list(_rows())


def modules(release: Version) -> list[str]:
    if isinstance(release, SourceRelease):
        return release.package.modules()
    return [module for module in _rows() if module not in REGISTRIES and has_module(module, release)]


def modules_naming(name: str, release: Version) -> list[str]:
    """The modules that may define a name, found without decoding or parsing them."""
    if isinstance(release, SourceRelease):
        return release.package.modules_naming(name)
    return [module for module, row in _rows().items() if module not in REGISTRIES and f'"{name}"' in row]


def stand_ins(server: Version) -> list[Version]:
    """The releases whose entries speak for a server: itself, or the known ones on either side of it."""
    if isinstance(server, SourceRelease) or server in RELEASES:
        return [server]
    after = bisect_left(RELEASES, server)
    return RELEASES[after - 1 : after + 1] if after else []


def earlier(server: Version) -> list[Version]:
    """The known releases before a server, latest first."""
    return RELEASES[: bisect_left(RELEASES, server)][::-1]


def later(server: Version) -> list[Version]:
    return [release for release in RELEASES if release > server]


def previous(release: Version) -> Version:
    return RELEASES[max(bisect_left(RELEASES, release) - 1, 0)]

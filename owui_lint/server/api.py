"""Open WebUI's importable API, by release.

`api.tsv` starts with the list of releases. Each further line is a module, a tab, and a JSON object that
maps a name (`""` for the module itself, `Class.name` for a member) to its history: an object from each
release in which the name changed to its description, or to null where it was removed.

A description is a kind and a detail:

    module [open]         open: a star import may bring further names
    class [open]          open: a base class may bring further members
    instance CLASS        an object of a class in the same module
    import PATH           a name imported from elsewhere in Open WebUI
    def|async PARAMETERS  as in `a,b=,*,c`; a method's first parameter is left out
    setting               a `PersistentConfig`
    value                 anything else
"""

import json
from bisect import bisect_left
from functools import cache
from typing import NamedTuple

from . import versions
from .versions import RELEASES, Version

PACKAGE = "open_webui"
MISSING = "missing"
UNKNOWN = "unknown"

History = dict[str, str | None]


class Symbol(NamedTuple):
    """What a dotted path stands for. For MISSING, `path` is the shortest prefix that does not exist."""

    kind: str
    path: str = ""
    detail: str = ""


@cache
def _table() -> dict[str, str]:
    rows = versions.API_TABLE.read_text(encoding="utf-8").splitlines()[1:]
    return dict(row.split("\t", 1) for row in rows)


def modules() -> list[str]:
    return list(_table())


def modules_naming(name: str) -> list[str]:
    """The modules that may have had a name, found without decoding their rows."""
    return [module for module, row in _table().items() if f'"{name}"' in row]


@cache
def histories(module: str) -> dict[str, History]:
    names: dict[str, History] = json.loads(_table().get(module, "{}"))
    return names


@cache
def described(module: str, name: str, release: Version) -> str | None:
    found = None
    for since, description in histories(module).get(name, {}).items():
        if (versions.parse(since) or ()) <= release:
            found = description
    return found


def lookup(path: str, server: Version) -> Symbol:
    """Resolve a path. Between two known releases, only what holds in both is claimed."""
    after = bisect_left(RELEASES, server)
    if after == len(RELEASES) or RELEASES[after] == server:
        return _resolve(path, min(server, RELEASES[-1]))
    if after == 0:
        return Symbol(UNKNOWN)
    older, newer = _resolve(path, RELEASES[after - 1]), _resolve(path, RELEASES[after])
    if older == newer:
        return newer
    return Symbol(newer.kind, newer.path, UNKNOWN) if older.kind == newer.kind else Symbol(UNKNOWN)


@cache
def _resolve(path: str, release: Version) -> Symbol:
    symbol = Symbol("module", PACKAGE, "")
    parts = path.split(".")
    for count, part in enumerate(parts[1:], 2):
        symbol = _member(symbol, part.removesuffix("()"), release)
        if symbol.kind == MISSING:
            return Symbol(MISSING, ".".join(parts[:count]).removesuffix("()"))
        if part.endswith("()"):
            symbol = (
                Symbol("instance", symbol.path, symbol.path) if symbol.kind == "class" else Symbol(UNKNOWN)
            )
    return symbol


def _member(owner: Symbol, name: str, release: Version) -> Symbol:
    if name.startswith("__") or not name.isidentifier():
        return Symbol(UNKNOWN)
    if owner.kind == "module":
        if submodule := described(f"{owner.path}.{name}", "", release):
            return Symbol("module", f"{owner.path}.{name}", submodule.partition(" ")[2])
        module, key, is_open = owner.path, name, owner.detail == "open"
    elif owner.kind in ("class", "instance"):
        module, _, cls = (owner.path if owner.kind == "class" else owner.detail).rpartition(".")
        key, is_open = f"{cls}.{name}", described(module, cls, release) != "class"
    else:
        return Symbol(UNKNOWN)
    description = described(module, key, release)
    if description is None:
        return Symbol(UNKNOWN if is_open else MISSING)
    kind, _, detail = description.partition(" ")
    if kind == "import":
        target = _resolve(detail, release)
        return Symbol(UNKNOWN) if target.kind == MISSING else target
    if kind == "instance":
        detail = f"{module}.{detail}"
    elif owner.kind == "class" and kind in ("def", "async"):
        detail = UNKNOWN  # Through the class, the caller may pass `self` too.
    return Symbol(kind, f"{module}.{key}", detail)


def exists(path: str, server: Version) -> bool:
    return lookup(path, server).kind not in (MISSING, UNKNOWN)


def since(path: str, server: Version) -> Version | None:
    """The release from which a path has been of the kind that it is on `server`; None for all known."""
    kind = lookup(path, server).kind
    first = server
    for release in reversed(RELEASES):
        if release <= server:
            if _resolve(path, release).kind != kind:
                return first
            first = release
    return None


def previous(release: Version) -> Version:
    return RELEASES[max(bisect_left(RELEASES, release) - 1, 0)]


def arrival(path: str, server: Version) -> Version | None:
    """The first release after `server` that has the path."""
    return next((release for release in RELEASES if release > server and exists(path, release)), None)

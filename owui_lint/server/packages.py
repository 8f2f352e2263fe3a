"""The packages that a stock server can import, by release.

`packages.tsv` starts with two lines: the releases that it covers, and the modules of the standard library
on any Python that a server runs on. Each further line has five fields:

    distribution   its normalised name
    modules        what it lets one import; inside a namespace such as `google`, the dotted path
    submodules     for a pin that has been dropped, the next level of modules in its last version
    needs          the distributions that it requires, without extras
    history        a JSON object from each release in which it changed to an origin and a version, or to
                   null where it was dropped

The origin is `pinned` for an exact requirement of Open WebUI's, `resolved` for the version that the other
requirements and all indirect ones came to on the day of the release, and `image` for what only the Docker
image has.
"""

import json
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from . import versions
from .source import SourceRelease
from .versions import Version

TABLE = Path(__file__).with_name("packages.tsv")

IMAGE_EXTRA = "all"  # The Docker image has the packages of this extra.

_REQUIREMENT = (
    r"""\s*(?P<name>[A-Za-z0-9][\w.-]*)(?:\[.*?\])?\s*(?:==\s*(?P<pin>[0-9][\w.]*)(?![\w.*]))?"""
    r"""(?:.*;.*\bextra\s*==\s*["'](?P<extra>[^"']*))?"""
)


class Origin(StrEnum):
    PINNED = "pinned"
    RESOLVED = "resolved"
    IMAGE = "image"


class Installed(NamedTuple):
    origin: Origin
    version: str


# Importable, though nothing can rest on its version or on every installation having it.
_ANY = Installed(Origin.IMAGE, "0")


class Distribution(NamedTuple):
    """A line of the table. Lists stay as words between spaces, since few are ever looked at."""

    name: str
    modules: str = ""
    submodules: str = ""
    needs: str = ""
    history: str = "{}"


class Table(NamedTuple):
    releases: list[str]
    standard_modules: frozenset[str]
    distributions: dict[str, Distribution]


def normalised(name: str) -> str:
    """A distribution's name as pip compares it."""
    return re.sub(r"[-_.]+", "-", name).lower()


@cache
def table() -> Table:
    releases, standard, *lines = TABLE.read_text(encoding="utf-8").splitlines()
    rows = [Distribution(*line.split("\t")) for line in lines]
    return Table(releases.split(), frozenset(standard.split()), {row.name: row for row in rows})


@cache
def changes(name: str) -> list[tuple[Version, Installed | None]]:
    """Each release in which a distribution came, went or changed its version, oldest first."""
    distribution = table().distributions.get(name, Distribution(name))
    found: list[tuple[Version, Installed | None]] = []
    for release, text in json.loads(distribution.history).items():
        origin, _, version = (text or "").partition(" ")
        number = tuple(map(int, release.split(".")))
        found.append((number, Installed(Origin(origin), version) if text else None))
    return found


def recorded(name: str, server: Version) -> Installed | None:
    """What the table has for a release. One that it lacks follows the nearest older one."""
    history = changes(name)
    place = bisect_right(history, max(server, versions.RELEASES[0]), key=lambda change: change[0])
    return history[place - 1][1] if place else None


def installed(name: str, server: Version) -> Installed | None:
    differences = _differences(server)
    return differences[name] if name in differences else recorded(name, server)


def has_unknown_packages(server: Version) -> bool:
    """Whether a release that was read from its source requires something whose modules the table lacks."""
    return not _differences(server).keys() <= table().distributions.keys()


@cache
def _differences(server: Version) -> dict[str, Installed | None]:
    """Where the requirements of a release that was read from its source depart from the table."""
    if not isinstance(server, SourceRelease) or server.requirements is None:
        return {}
    direct = _direct_requirements(server.requirements)
    needed = with_needs(direct)
    differences: dict[str, Installed | None] = {}
    for name in table().distributions:
        known = recorded(name, server)
        was_pinned = known is not None and known.origin is Origin.PINNED
        if name in needed and (was_pinned or not known):
            differences[name] = _ANY
        elif was_pinned:
            differences[name] = None
    for name, found in direct.items():
        if found.origin is Origin.PINNED or name not in table().distributions:
            differences[name] = found
    return differences


def _direct_requirements(lines: list[str]) -> dict[str, Installed]:
    found = {}
    for requirement in filter(None, (re.match(_REQUIREMENT, line) for line in lines)):
        name, pin, extra = normalised(requirement["name"]), requirement["pin"], requirement["extra"]
        if pin and not extra:
            found[name] = Installed(Origin.PINNED, pin)
        elif extra in (None, IMAGE_EXTRA):
            found.setdefault(name, _ANY)
    return found


def last_shipped(name: str) -> Installed | None:
    """The version in the newest release that has the distribution."""
    return next((found for _, found in reversed(changes(name)) if found), None)


def turning_point(name: str, server: Version) -> Version | None:
    """For a distribution that a release lacks: the release that dropped it, or the one that brings it."""
    releases = [release for release, _ in changes(name)]
    earlier = [release for release in releases if release <= server]
    if recorded(name, server):
        return server  # Only its source shows that it is gone.
    return earlier[-1] if earlier else min(releases, default=None)


def is_standard(module: str) -> bool:
    """Unlike `sys.stdlib_module_names`, this does not depend on the Python that runs the linter."""
    return module in table().standard_modules


@cache
def _by_top_level() -> dict[str, list[tuple[str, str]]]:
    found = defaultdict(list)
    for distribution in table().distributions.values():
        for module in distribution.modules.split():
            found[module.partition(".")[0]].append((module, distribution.name))
    return found


def providers(path: str) -> list[str]:
    """The distributions, of any release, that hold a dotted path or fill the namespace that it names."""
    candidates = _by_top_level().get(path.partition(".")[0], ())
    dotted = f"{path}."
    return [
        name for module, name in candidates if dotted.startswith(f"{module}.") or module.startswith(dotted)
    ]


def holders_of_module(name: str) -> list[str]:
    """The distributions, of any release, that have a top-level module of this name, in any case."""
    return [
        distribution
        for package, modules in _by_top_level().items()
        if package.lower() == name.lower()
        for module, distribution in modules
        if module == package
    ]


def is_namespace(name: str) -> bool:
    """Whether several distributions put their modules under a name, and none of them owns it."""
    modules = _by_top_level().get(name, [])
    return len({owner for _, owner in modules}) > 1 and all(module != name for module, _ in modules)


def with_needs(names: Iterable[str]) -> set[str]:
    """The distributions, and all that they require as far as the table knows."""
    found = set(names)
    pending = list(found)
    for name in pending:
        needs = set(table().distributions.get(name, Distribution(name)).needs.split()) - found
        found |= needs
        pending += needs
    return found


def outermost_module(path: str) -> str:
    """A dotted path, up to its first part that is not a shared namespace such as `google.cloud`."""
    package, *inner = path.split(".")
    known = [module for module, _ in _by_top_level().get(package, ())]
    outermost = package
    for name in inner:
        if not any(module.startswith(f"{outermost}.") for module in known):
            break
        outermost += f".{name}"
    return outermost

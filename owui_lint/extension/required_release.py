"""The oldest release on which a file works."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..python.source import start_of
from ..server import api, schemas, table, versions
from ..server.versions import Version
from .base import Extension
from .declaration_needs import declaration_needs
from .features import features
from .internals import ServerCall, accesses, awaiting, server_calls, server_imports
from .release_guards import is_adaptive, is_optional_import, is_skipped
from .server_arguments import binding
from .signatures import release_needs

# No author is helped by hearing that an event or a result would not work on servers older than this.
_OLDEST_IN_USE = (0, 6, 5)


class Requirement(NamedTuple):
    release: Version
    what: str
    node: ast.AST
    without: str = "it fails"  # what an older release does


def newest_requirement(ext: Extension, floor: Version) -> Requirement | None:
    """The newest thing that the target has, and that the file would need on an older release `floor`."""
    floor = max(floor, versions.RELEASES[0])
    if floor >= ext.server:
        return None
    found = [*_imports(ext, floor), *_uses(ext, floor), *_behaviours(ext, floor)]
    unmet = [each for each in found if floor < each.release <= ext.server]
    unmet.sort(key=lambda each: start_of(each.node))
    return max(unmet, key=lambda each: each.release, default=None)


def _arrival(ext: Extension, path: str, floor: Version) -> Version | None:
    """The release that brought a path which the target has, and `floor` lacks."""
    if not api.exists(path, ext.server) or api.lookup(path, floor).kind != api.MISSING:
        return None
    return min(api.arrival(path, floor) or ext.server, ext.server)


def _imports(ext: Extension, floor: Version) -> Iterator[Requirement]:
    for imported in server_imports(ext):
        release = _arrival(ext, imported.path, floor)
        if release and not is_optional_import(ext, imported, table.previous(release)):
            yield Requirement(release, f"'{imported.path}'", imported.alias)


def _uses(ext: Extension, floor: Version) -> Iterator[Requirement]:
    for node, member in accesses(ext):
        # What came with its owner is the import's concern.
        release = _arrival(ext, member.path, floor)
        if release and api.exists(member.owner.path, table.previous(release)):
            if not is_adaptive(ext, node, table.previous(release)):
                yield Requirement(release, member.label, node)
    for call in server_calls(ext):
        for each in filter(None, [_await_needs(ext, call), _argument_needs(ext, call, floor)]):
            if each.release > floor and not is_adaptive(ext, call.node, table.previous(each.release)):
                yield each


def _await_needs(ext: Extension, call: ServerCall) -> Requirement | None:
    path = call.callee.path
    release = api.since(path, ext.server) if call.callee.is_async and awaiting(ext, call) else None
    if not release or api.lookup(path, table.previous(release)).kind != "def":
        return None
    return Requirement(release, f"awaiting {call.callee.label}", call.node)


def _argument_needs(ext: Extension, call: ServerCall, floor: Version) -> Requirement | None:
    """The release from which the function has taken these arguments."""
    today = binding(ext, call, ext.server)
    first = ext.server
    for release in table.earlier(ext.server) if today and today.fits else ():
        if release < floor:
            break
        if (then := binding(ext, call, release)) and not then.fits:
            return Requirement(first, f"this call of {call.callee.label}", call.node)
        first = release
    return None


def _behaviours(ext: Extension, floor: Version) -> Iterator[Requirement]:
    found = [Requirement(*feature) for feature in features(ext)]
    for release, what, node in release_needs(ext):
        found.append(
            Requirement(release, what, node, "it fails" if isinstance(node, ast.arg) else "it never runs")
        )
    for need in declaration_needs(ext):
        # A few old releases had a bug with some parameters. No header is expected to exclude those.
        if need.release != schemas.TYPE_OPTIONAL:
            found.append(
                Requirement(need.release, need.what, need.node, "the form may show no control for it")
            )
    for each in found:
        if each.release > max(floor, _OLDEST_IN_USE) and not is_skipped(
            ext, each.node, table.previous(each.release)
        ):
            yield each

"""The oldest release on which a file works."""

import ast
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ...python.source import start_of
from ...server import api, schemas, table, versions
from ...server.versions import Version
from ..base import Extension
from ..handed.signatures import release_needs
from .declaration_needs import declaration_needs
from .features import features
from .internals import ServerCall, accesses, awaiting, server_calls, server_imports
from .release_guards import is_adaptive, is_optional_import, is_skipped
from .server_arguments import binding

# No author is helped by hearing that an event or a result would not work on servers older than this.
_OLDEST_IN_USE = (0, 6, 5)


class Requirement(NamedTuple):
    release: Version
    what: str
    node: ast.AST
    # Whether the file gets by on a release that lacks it. This is costly, so it is asked last.
    gets_by: Callable[[Version], bool]
    without: str = "it fails"  # what such a release does


def newest_requirement(ext: Extension, floor: Version) -> Requirement | None:
    """The newest thing that the target has, and that the file would need on an older release `floor`."""
    floor = max(floor, versions.RELEASES[0])
    if floor >= ext.server:
        return None
    found = [*_names(ext, floor), *_calls(ext), *_behaviours(ext)]
    unmet = [each for each in found if floor < each.release <= ext.server]
    unmet.sort(key=lambda each: start_of(each.node))
    unmet.sort(key=lambda each: each.release, reverse=True)
    return next((each for each in unmet if not each.gets_by(table.previous(each.release))), None)


def _arrival(ext: Extension, path: str, floor: Version) -> Version | None:
    """The release that brought a path which the target has, and `floor` lacks."""
    if not api.exists(path, ext.server) or api.lookup(path, floor).kind != api.MISSING:
        return None
    return min(api.arrival(path, floor) or ext.server, ext.server)


def _names(ext: Extension, floor: Version) -> Iterator[Requirement]:
    for imported in server_imports(ext):
        if release := _arrival(ext, imported.path, floor):
            gets_by = partial(is_optional_import, ext, imported)
            yield Requirement(release, f"'{imported.path}'", imported.alias, gets_by)
    for node, member in accesses(ext):
        release = _arrival(ext, member.path, floor)
        # What came together with its owner is the import's concern.
        if release and api.exists(member.owner.path, table.previous(release)):
            yield Requirement(release, member.label, node, partial(is_adaptive, ext, node))


def _calls(ext: Extension) -> Iterator[Requirement]:
    for call in server_calls(ext):
        gets_by = partial(is_adaptive, ext, call.node)
        if release := _awaitable_since(ext, call):
            yield Requirement(release, f"awaiting {call.callee.label}", call.node, gets_by)
        if release := _fitting_since(ext, call):
            yield Requirement(release, f"this call of {call.callee.label}", call.node, gets_by)


def _awaitable_since(ext: Extension, call: ServerCall) -> Version | None:
    path = call.callee.path
    release = api.since(path, ext.server) if call.callee.is_async and awaiting(ext, call) else None
    return release if release and api.lookup(path, table.previous(release)).kind == "def" else None


def _fitting_since(ext: Extension, call: ServerCall) -> Version | None:
    """The release from which the function has taken these arguments."""
    today = binding(ext, call, ext.server)
    if not today or not today.fits:
        return None
    symbol = call.callee.symbol
    for release in table.changed_in(symbol.module, symbol.name, ext.server):
        if (then := binding(ext, call, table.previous(release))) and not then.fits:
            return release
    return None


def _behaviours(ext: Extension) -> Iterator[Requirement]:
    found = [(each.release, each.what, each.node, each.without) for each in features(ext)]
    for release, what, node in release_needs(ext):
        found.append((release, what, node, "it fails" if isinstance(node, ast.arg) else "it never runs"))
    for need in declaration_needs(ext):
        # A few old releases had a bug with some parameters. No header is expected to exclude those.
        if need.release != schemas.TYPE_OPTIONAL:
            found.append((need.release, need.what, need.node, "the form may show no control for it"))
    for release, what, node, without in found:
        if release > _OLDEST_IN_USE:
            yield Requirement(release, what, node, partial(is_skipped, ext, node), without)

"""Hold a file's findings against its entries. Each entry hides at most one finding."""

import ast
from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from ..lint import Finding, narrowed
from ..python.source import Source
from .identity import Identifier
from .store import Entry

_STATEMENT, _BEFORE, _AFTER = (0, 2, 4)  # places in `Entry.context`

# Findings that are alike take their entries in turns, starting with those whose surroundings changed least.
_TURNS = (
    (_STATEMENT, _BEFORE, _AFTER),
    (_STATEMENT, _BEFORE),
    (_STATEMENT, _AFTER),
    (_STATEMENT,),
    (_BEFORE, _AFTER),
    (_BEFORE,),
    (_AFTER,),
    (),
)


class Comparison(NamedTuple):
    new: list[Finding]
    stale: list[Entry]


def record(source: Source, tree: ast.Module | None, findings: list[Finding]) -> list[Entry]:
    """One entry for each place, so that a further place is new even where a rule reports only the first."""
    identifier = Identifier(source, tree)
    return [identifier.entry(place) for finding in findings for place in finding.places]


def compare(
    source: Source, tree: ast.Module | None, findings: list[Finding], entries: list[Entry]
) -> Comparison:
    places = [place for finding in findings for place in finding.places]
    unmatched = dict(zip(map(id, places), record(source, tree, findings), strict=True))
    for parts in _TURNS:
        if not (unmatched and entries):
            break
        free: dict[Hashable, list[Entry]] = defaultdict(list)
        for entry in entries:
            free[_key(entry, parts)].append(entry)
        for place_id, entry in list(unmatched.items()):
            if alike := free.get(_key(entry, parts)):
                alike.pop()
                del unmatched[place_id]
        entries = [entry for alike in free.values() for entry in alike]
    return Comparison(narrowed(findings, lambda place: id(place) in unmatched), entries)


def _key(entry: Entry, parts: tuple[int, ...]) -> Hashable:
    # Hiding a helper from the model puts `_` before its name.
    scope = tuple(name.lstrip("_") for name in entry.scope.split("."))
    return entry.code, scope, entry.digest, *(entry.context[part : part + 2] for part in parts)

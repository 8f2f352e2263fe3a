"""The baseline over a whole run: writing it, and counting the entries whose files are gone."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..baseline import matching, store
from ..baseline.store import Baseline, Entry
from ..lint import Unreadable, tree_of
from ..options import BadSettings
from ..settings import Settings
from .documents import Document
from .examination import Examination, examine_all
from .files import write_bytes
from .runs import CLEAN, TROUBLE, count
from .streams import say


class _Recorded(NamedTuple):
    findings: int
    entries: list[Entry]


def write_baseline(settings: Settings) -> int:
    path = settings.options.write_baseline
    old = _replaced_baseline(settings, os.path.abspath(path))
    run = examine_all(_record, settings)
    entries = {old.name_of(*origin): recorded.entries for origin, recorded in run.found.items()}
    findings = sum(recorded.findings for recorded in run.found.values())
    summary = f"Recorded {count(findings, 'finding')} of {count(len(entries), 'extension')} in {path}"
    # A run over some files, or one that could not read them all, says nothing about the others.
    gone = set(_gone(old, settings, run.paths_read, entries))
    kept = {name: old.entries(name) for name in old.lines if name not in entries and name not in gone}
    if kept:
        summary += f"; kept the entries of {count(len(kept), 'other')}"
    try:
        write_bytes(path, store.dump(entries | kept))
    except Unreadable as error:
        say(f"{path}: error: {error}")
        return TROUBLE
    say(f"{summary}.")
    if not _is_in_use(settings, path):
        say(f"To hide them, put 'owui-baseline = {path}' under [flake8] in .flake8, setup.cfg or tox.ini.")
    return TROUBLE if run.has_failed else CLEAN


def _record(settings: Settings, document: Document) -> _Recorded | None:
    source = document.source()
    tree = tree_of(source)
    findings = settings.unsuppressed(document.path, source, tree, with_fixes=False)
    if findings is None:
        return None
    return _Recorded(len(findings), matching.record(source, tree, findings))


def _is_in_use(settings: Settings, path: str) -> bool:
    in_use = settings.options.owui_baseline
    return bool(in_use) and os.path.realpath(in_use) == os.path.realpath(path)


def _replaced_baseline(settings: Settings, path: str) -> Baseline:
    """Writing again mends a damaged baseline. Any other file was surely meant as one to check."""
    if not os.path.isfile(path):
        return store.empty(path)
    try:
        return store.load(path)
    except BadSettings:
        if _is_in_use(settings, path) or store.may_have_been_one(path):
            return store.empty(path)
    raise BadSettings(f"--write-baseline would overwrite {path}, which is not a baseline; name another file")


def stale_in_gone_files(settings: Settings, baseline: Baseline, run: Examination[object]) -> int:
    seen = [baseline.name_of(*place) for place in run.found]
    return sum(len(baseline.lines[name]) for name in _gone(baseline, settings, run.paths_read, seen))


def _gone(
    baseline: Baseline, settings: Settings, paths_read: list[str], seen: Iterable[str]
) -> Iterator[str]:
    """The baseline's extensions that this run would have met, if they still existed."""
    read = set(map(baseline.name_of, paths_read))
    named = settings.options.filenames or [os.curdir]
    folders = tuple(os.path.join(os.path.realpath(path), "") for path in named if os.path.isdir(path))
    for name in baseline.lines.keys() - seen:
        files = {name, name.rpartition("#")[0] or name}  # An export's entry has `#id` after the path.
        paths = [os.path.normpath(os.path.join(baseline.folder, file)) for file in files]
        if files & read or (paths[0].startswith(folders) and not any(map(os.path.lexists, paths))):
            yield name

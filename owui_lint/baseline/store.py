"""The baseline file. docs/baseline.md describes its format."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..options import BadSettings

FORMAT = "owui-baseline"
# Raise it when the layout changes, or the way in which `identity` works out a digest.
VERSION = 1

_ENTRY = re.compile(r"OWU[0-9]{3} \S+ \S+ [0-9a-f]{8} [0-9a-f]{6}")


class Entry(NamedTuple):
    """One finding, with neither its position nor its message."""

    code: str
    scope: str  # the classes and functions around it
    subject: str  # only for whoever reads the file
    digest: str  # of the code that it marks
    context: str  # two digits each for its statement, the one before and the one after


class Baseline(NamedTuple):
    folder: str  # what the names are relative to
    lines: Mapping[str, Sequence[str]]  # by a file's name, with `#id` for an entry of an export

    def name_of(self, path: str, export_id: str | None = None) -> str:
        real = os.path.realpath(path)
        try:
            name = os.path.relpath(real, self.folder).replace(os.sep, "/")
        except ValueError:  # It is on another drive.
            name = real
        return name if export_id is None else f"{name}#{export_id}"

    def entries(self, name: str) -> list[Entry]:
        return [Entry(*line.split(" ")) for line in self.lines.get(name, ())]


def empty(path: str) -> Baseline:
    return Baseline(os.path.realpath(os.path.dirname(path)), {})


def load(path: str) -> Baseline:
    """The file is read again only when it has changed."""
    try:
        status = os.stat(path)
        return _read(path, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise BadSettings(f"cannot read the baseline {path}: {error.strerror}; {_remedy(path)}") from None


@lru_cache(maxsize=4)
def _read(path: str, *stamp: int) -> Baseline:
    with open(path, "rb") as file:
        data = file.read()
    try:
        return empty(path)._replace(lines=_parse(data))
    except (ValueError, RecursionError) as error:
        raise BadSettings(f"cannot use the baseline {path}: {error}; {_remedy(path)}") from None


def _remedy(path: str) -> str:
    return f"restore it, or run 'owui-check --write-baseline {path}'"


def _parse(data: bytes) -> dict[str, list[str]]:
    try:
        stored = json.loads(data)
    except ValueError as error:
        raise ValueError(f"it is damaged ({error})") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise ValueError("it is not a baseline")
    if stored.get("version") != VERSION:
        raise ValueError(f"its version is {stored.get('version')!r}, and this linter reads version {VERSION}")
    files = stored.get("files")
    if not isinstance(files, dict):
        raise ValueError("it is damaged (it lists no files)")
    for name, lines in files.items():
        if not isinstance(lines, list) or not all(map(_is_entry, lines)):
            raise ValueError(f"it is damaged (at {name!r})")
    return files


def _is_entry(line: object) -> bool:
    return isinstance(line, str) and _ENTRY.fullmatch(line) is not None


def may_have_been_one(path: str) -> bool:
    """Whether a file that does not load is a damaged or cut baseline, rather than something else."""
    try:
        with open(path, "rb") as file:
            start = file.read(4096)
    except OSError:
        return False
    return f'"format": "{FORMAT}"'.encode() in start or dump({}).startswith(start.strip())


def dump(entries: Mapping[str, Sequence[Entry]]) -> bytes:
    files = {name: sorted(map(" ".join, entries[name])) for name in sorted(entries) if entries[name]}
    text = json.dumps({"format": FORMAT, "version": VERSION, "files": files}, indent=2, ensure_ascii=False)
    # A path that is not UTF-8 gets the escapes that JSON has for it.
    return f"{text}\n".encode(errors="backslashreplace")

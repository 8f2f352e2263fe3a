"""Which files a command looks at."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from ..settings import Settings

STDIN = "-"


class Target(NamedTuple):
    path: str
    is_named: bool  # on the command line, rather than found in a folder


def find_targets(settings: Settings) -> list[Target]:
    """In flake8's order. A file that can be reached by two paths comes once."""
    found: dict[str, Target] = {}
    for path in settings.options.filenames or [os.curdir]:
        is_folder = path != STDIN and os.path.isdir(path)
        for target in _walk(settings, path) if is_folder else [Target(path, True)]:
            key = os.path.realpath(target.path)
            if key not in found or target.is_named:
                found[key] = target
    return sorted(found.values())


def _walk(settings: Settings, top: str) -> Iterator[Target]:
    ignored: set[str] = set()
    unreadable: list[OSError] = []

    def is_wanted(path: str) -> bool:
        return os.path.normpath(path) not in ignored and not settings.is_excluded(path)

    for folder, subfolders, files in os.walk(top, onerror=unreadable.append):
        if folder == top or ".git" in subfolders or ".git" in files:
            ignored |= _ignored_by_git(folder)
        paths = {name: os.path.join(folder, name) for name in (*subfolders, *files)}
        subfolders[:] = sorted(
            name for name in subfolders if is_wanted(paths[name]) and not _is_environment(paths[name])
        )
        for name in sorted(files):
            path = paths[name]
            # Reading a pipe or a device would wait for ever. A broken link is left in, to be reported.
            if settings.is_python(path) and not name.endswith(".json") and is_wanted(path):
                if os.path.isfile(path) or not os.path.exists(path):
                    yield Target(path, False)
    # Reading such a folder fails again, and is then reported like any file.
    yield from (Target(error.filename, False) for error in unreadable)


def _is_environment(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, marker)) for marker in ("pyvenv.cfg", "conda-meta"))


def _ignored_by_git(folder: str) -> set[str]:
    """Empty outside a repository, without git, and for a folder that is itself ignored but was asked for."""
    import subprocess

    command = [
        "git",
        "-c",
        "core.fsmonitor=false",
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
    ]
    try:
        listing = subprocess.run(
            command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL, check=False
        ).stdout
    except OSError:
        return set()
    return {
        os.path.normpath(os.path.join(folder, os.fsdecode(name))) for name in listing.split(b"\0") if name
    }

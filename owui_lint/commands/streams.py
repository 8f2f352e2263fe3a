"""The standard streams, which may be closed, full, or read by a CI runner."""

import io
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from ..lint import printable

# CI runners act on a log line that starts with `::`, however indented, or that has `##[` or `##vso[`.
_RUNNER_COMMAND = r"^\s*:(?=:)|##(?:vso)?(?=\[)"


class OutputFailed(Exception):
    """Standard output takes no more. The cause is the OSError."""


def prepare() -> None:
    """Python has None for a closed stream. A stand-in that is opened the wrong way round fails on use."""
    if sys.stdin is None:
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_WRONLY))
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def write(output: str | bytes) -> None:
    """All results go through here."""
    try:
        if isinstance(output, str):
            sys.stdout.write(output)
        else:
            sys.stdout.buffer.write(output)
        sys.stdout.flush()
    except OSError as error:
        _discard(sys.stdout)
        raise OutputFailed(error.strerror or str(error)) from error


def show(lines: Iterable[str]) -> None:
    """Write lines for people."""
    write("".join(f"{inert(line)}\n" for line in lines))


def say(line: str) -> None:
    """Everything but the results themselves goes to standard error."""
    try:
        print(inert(printable(line)), file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def inert(line: str) -> str:
    """Keep an author's text from becoming a command to a CI runner."""
    return re.sub(_RUNNER_COMMAND, r"\g<0>\\", line) if "::" in line or "##" in line else line


def _discard(stream: TextIO) -> None:
    """Otherwise Python would try the write again as it exits, and complain."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

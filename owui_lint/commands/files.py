"""Reading a file, and replacing it whole or not at all."""

import contextlib
import errno
import os
import stat
import sys
from functools import partial

from ..lint import Unreadable
from .discovery import STDIN

MAX_BYTES = 256_000_000
_TOO_LARGE = f"the file is over the limit of {MAX_BYTES // 1_000_000} MB"


def read_bytes(path: str) -> bytes:
    try:
        if path == STDIN:
            return sys.stdin.buffer.read(MAX_BYTES + 1)
        if os.stat(path).st_size > MAX_BYTES:
            raise Unreadable(_TOO_LARGE)
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        is_closed = path == STDIN and error.errno == errno.EBADF
        raise Unreadable("standard input is closed" if is_closed else error.strerror or str(error)) from None


def decode(data: bytes) -> str:
    """The text as saved: line endings and a byte order mark are kept."""
    if len(data) > MAX_BYTES:
        raise Unreadable(_TOO_LARGE)
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(
            f"not UTF-8 (byte {data[error.start]:#04x} on line {line}); save it as UTF-8"
        ) from None
    if "\0" in text:
        raise Unreadable("it has NUL bytes, so it is binary or UTF-16; save it as UTF-8")
    return text


def replace_bytes(path: str, old: bytes, new: bytes) -> None:
    """Like `write_bytes`, for a file that must still hold what was read from it."""
    write_bytes(path, new, expected=old)


def write_bytes(path: str, data: bytes, expected: bytes | None = None) -> None:
    """Write beside the real file and rename, so that links and the mode survive and no half file is left."""
    real = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(real), f".owui-{os.urandom(8).hex()}.tmp")
    try:
        status = os.stat(real) if expected is not None or os.path.exists(real) else None
        if status and not stat.S_ISREG(status.st_mode):
            raise Unreadable("it is not a regular file, and was not changed")
        if status and not (os.access(real, os.W_OK) and status.st_mode & 0o222):
            raise Unreadable("the file is read-only, and was not changed")
        # The text of a private file is never open to others, even for a moment.
        opener = partial(os.open, mode=0o600 if status else 0o666)
        with open(temporary, "xb", opener=opener) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if status:
            with contextlib.suppress(PermissionError, AttributeError):
                os.chown(temporary, status.st_uid, status.st_gid)
            os.chmod(temporary, stat.S_IMODE(status.st_mode))
        if expected is not None and read_bytes(real) != expected:
            raise Unreadable("the file changed on disk while it was being fixed, and was not overwritten")
        os.replace(temporary, real)
    except OSError as error:
        raise Unreadable(f"{error.strerror or error}; the file was not written") from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)

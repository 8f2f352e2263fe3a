"""Reading a file, and replacing it whole or not at all."""

import contextlib
import os
import stat
import sys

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
        raise Unreadable(error.strerror or str(error)) from None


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
    """Write beside the real file and rename, so that links and the mode survive and no half file is left."""
    import tempfile

    real = os.path.realpath(path)
    temporary = None
    try:
        status = os.stat(real)
        if not stat.S_ISREG(status.st_mode) or not (os.access(real, os.W_OK) and status.st_mode & 0o222):
            raise Unreadable("the file is read-only, and was not changed")
        handle, temporary = tempfile.mkstemp(prefix=".owui-fix-", suffix=".tmp", dir=os.path.dirname(real))
        with os.fdopen(handle, "wb") as file:
            file.write(new)
            file.flush()
            os.fsync(handle)
        with contextlib.suppress(PermissionError, AttributeError):
            os.chown(temporary, status.st_uid, status.st_gid)
        os.chmod(temporary, stat.S_IMODE(status.st_mode))
        if read_bytes(real) != old:
            raise Unreadable("the file changed on disk while it was being fixed, and was not overwritten")
        os.replace(temporary, real)
        temporary = None
    except OSError as error:
        raise Unreadable(f"{error.strerror or error}; the file was not changed") from None
    finally:
        if temporary:
            os.unlink(temporary)

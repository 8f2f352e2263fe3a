"""`owui-fix --output-dir`: each changed extension as a file of its own, ready to paste."""

import os
import re
from collections.abc import Iterable

from ..lint import Unreadable
from .documents import Origin
from .files import read_bytes, write_bytes

_MAX_STEM_BYTES = 200
_WINDOWS_DEVICE = re.compile(r"(?i)con|prn|aux|nul|(?:com|lpt)[0-9]")


def file_names(origins: Iterable[Origin]) -> dict[Origin, str]:
    """Names that stay inside a folder, and that differ even where the file system ignores case."""
    names = {}
    taken: set[str] = set()
    # An id that can be a file's name as it is gets that name.
    for origin in sorted(origins, key=lambda origin: _stem(origin) != origin.id):
        stem, number = _stem(origin), 1
        name = f"{stem}.py"
        while name.casefold() in taken:
            number += 1
            name = f"{stem}~{number}.py"
        taken.add(name.casefold())
        names[origin] = name
    return names


def _stem(origin: Origin) -> str:
    wanted = os.path.basename(origin.path).removesuffix(".py") if origin.id is None else origin.id
    stem = re.sub(r"^[-~]|[^\w~-]", "_", wanted).encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
    return f"{stem}_" if not stem or (os.name == "nt" and _WINDOWS_DEVICE.fullmatch(stem)) else stem


def write_new(path: str, text: str) -> None:
    """A file that is there may be another extension's, or hold a person's edits, so it is never replaced."""
    data = text.encode()
    if os.path.lexists(path):
        if os.path.islink(path) or not os.path.isfile(path) or read_bytes(path) != data:
            raise Unreadable(
                "it exists with other content, and was not overwritten; delete it or use a new folder"
            )
        return
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
    except OSError as error:
        raise Unreadable(f"cannot make its folder: {error.strerror}") from None
    write_bytes(path, data)

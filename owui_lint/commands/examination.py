"""Put one question to every extension that `owui-check` is given."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from ..lint import Unreadable
from ..settings import Settings
from .discovery import Target, find_targets
from .documents import Document, Origin, read_documents
from .files import decode, read_bytes
from .runs import count, display_path, for_each
from .streams import say

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

# It answers None for a text that is not an extension.
Examine = Callable[[Settings, Document], T | None]


class Examination(NamedTuple, Generic[T_co]):
    found: Mapping[Origin, T_co]
    paths_read: list[str]  # in full, and without an error
    has_failed: bool


def examine_all(examine: Examine[T], settings: Settings) -> Examination[T]:
    targets = find_targets(settings)
    found: dict[Origin, T] = {}
    paths_read = []
    for result in for_each(partial(_examine_file, examine), settings, targets):
        if result.value is None:
            continue
        answers, errors = result.value
        found |= answers
        for error in errors:
            say(error)
        if not errors:
            paths_read.append(result.path)
    has_failed = len(paths_read) < len(targets)
    if not found and not has_failed:
        say(f"owui-check: no Open WebUI extension found in {count(len(targets), 'file')}")
    return Examination(found, paths_read, has_failed)


def _examine_file(
    examine: Examine[T], settings: Settings, target: Target
) -> tuple[dict[Origin, T], list[str]]:
    """The answer for each extension in a file, and the entries of an export that cannot be read."""
    answers, errors = {}, []
    for document in read_documents(display_path(settings, target), decode(read_bytes(target.path))):
        try:
            if (answer := examine(settings, document)) is not None:
                answers[document.origin] = answer
        except Unreadable as error:
            errors.append(f"{document.name}: error: {error}")
    return answers, errors

"""The extensions in a file: the file itself, or each entry of a JSON export."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..extension.exported import ExportedSource
from ..lint import Unreadable
from ..python.source import BOM, Source, Span
from ..server.schemas import Schema

_BLANK = re.compile(r"[\s,:\ufeff]*")
# Under a Markdown fence or a comment it is still meant as JSON, and gets an error rather than silence.
_JSON_START = re.compile(r'\ufeff?\s*(?:(?:```|//).*\n\s*)?(?:\[\s*)?\{\s*"')
_WRAPPERS = ("tool", "function")


class Origin(NamedTuple):
    path: str
    id: str | None = None  # in an export

    def __str__(self) -> str:
        return self.path if self.id is None else f"{self.path}#{self.id}"


class Document(NamedTuple):
    path: str
    text: str
    # The rest is known only for an entry of an export.
    id: str | None = None
    span: Span | None = None  # of its `content` string there
    specs: list[Schema] | None = None
    is_active: bool = True

    @property
    def origin(self) -> Origin:
        return Origin(self.path, self.id)

    @property
    def name(self) -> str:
        return str(self.origin)

    def source(self) -> Source:
        return Source(self.text) if self.specs is None else ExportedSource(self.text, self.specs)


def read_documents(path: str, text: str) -> list[Document]:
    is_json = path.lower().endswith(".json") or _JSON_START.match(text)
    if not is_json or path.endswith(".py"):
        return [Document(path, text)]
    documents: list[Document] = []
    names: set[str] = set()
    for number, (entry, span) in enumerate(_entries(text), 1):
        members = _members(text, entry, span)
        for wrapper in _WRAPPERS:
            if "content" not in members and wrapper in members:
                members = _members(text, *members[wrapper])
        values = {key: value for key, (value, _) in members.items()}
        for key in ("id", "content"):
            if not isinstance(values.get(key), str):
                raise Unreadable(f"not an Open WebUI export: entry {number} has no text '{key}'")
        # A tool and a function may share an id.
        name = values["id"]
        while name in names:
            name = f"{name}~{number}"
        names.add(name)
        is_active = values.get("is_active") not in (False, 0)
        specs = _specs(values.get("specs"))
        documents.append(Document(path, values["content"], name, members["content"][1], specs, is_active))
    return documents


def _entries(text: str) -> Iterator[tuple[Any, Span]]:
    """An export is an array. The server's API gives one extension as a bare object."""
    try:
        top = json.loads(text.removeprefix(BOM))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"not valid JSON: {error}") from None
    start = _skip(text, 0)
    if isinstance(top, list):
        return _children(text, start)
    if not isinstance(top, dict):
        raise Unreadable("not an Open WebUI export: the top level is neither an array nor an object")
    if isinstance(top.get("detail"), str) and "id" not in top:
        raise Unreadable(f"not an export, but an error from the server: {top['detail'][:200]}")
    return iter([(top, Span(start, len(text)))])


def _specs(stored: Any) -> list[Schema] | None:
    """Scripts that write exports put an empty list here, and the server builds the real one on import."""
    if not stored or not isinstance(stored, list):
        return None
    is_sound = all(isinstance(spec, dict) and isinstance(spec.get("name"), str) for spec in stored)
    return stored if is_sound else None


def _skip(text: str, offset: int) -> int:
    blank = _BLANK.match(text, offset)
    return blank.end() if blank else offset


def _children(text: str, start: int) -> Iterator[tuple[Any, Span]]:
    """The values in the valid JSON array or object at `start`, keys included, with where each stands."""
    decoder = json.JSONDecoder()
    offset = _skip(text, start + 1)
    while text[offset] not in "]}":
        value, end = decoder.raw_decode(text, offset)
        yield value, Span(offset, end)
        offset = _skip(text, end)


def _members(text: str, value: Any, span: Span) -> dict[str, tuple[Any, Span]]:
    parts = list(_children(text, span.start)) if isinstance(value, dict) else []
    return {key: member for (key, _), member in zip(parts[::2], parts[1::2], strict=True)}


def with_texts(text: str, changed: list[tuple[Document, str]]) -> str:
    """The file with new text for some documents. In an export, all other bytes stay as they are."""
    pieces: list[str] = []
    position = 0
    is_ascii = text.isascii()
    for document, new in changed:
        if document.span is None:
            return new
        pieces += (text[position : document.span.start], json.dumps(new, ensure_ascii=is_ascii))
        position = document.span.end
    return "".join([*pieces, text[position:]])

"""The extensions in a file: the file itself, or each entry of a JSON export."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..lint import Unreadable
from ..python.source import BOM, Span

_BLANK = re.compile(r"[\s,:\ufeff]*")
_WRAPPERS = ("tool", "function")


class Document(NamedTuple):
    path: str
    text: str
    id: str | None = None  # in an export
    span: Span | None = None  # of its `content` string there

    @property
    def name(self) -> str:
        return self.path if self.id is None else f"{self.path}#{self.id}"


def read_documents(path: str, text: str) -> list[Document]:
    is_json = path.lower().endswith(".json") or re.match(r'\ufeff?\s*\[\s*\{\s*"', text)
    if not is_json or path.endswith(".py"):
        return [Document(path, text)]
    try:
        entries = json.loads(text.removeprefix(BOM))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"not valid JSON: {error}") from None
    if not isinstance(entries, list):
        raise Unreadable("not an Open WebUI export: the top level is not an array")
    documents: list[Document] = []
    names: set[str] = set()
    for number, (entry, span) in enumerate(_children(text, _skip(text, 0)), 1):
        members = _members(text, entry, span)
        for wrapper in _WRAPPERS:
            if "content" not in members and wrapper in members:
                members = _members(text, *members[wrapper])
        for key in ("id", "content"):
            if not isinstance(members.get(key, [None])[0], str):
                raise Unreadable(f"not an Open WebUI export: entry {number} has no text '{key}'")
        name = members["id"][0]
        # A tool and a function may share an id.
        documents.append(
            Document(
                path,
                members["content"][0],
                f"{name}~{number}" if name in names else name,
                members["content"][1],
            )
        )
        names.add(name)
    return documents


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


def with_texts(text: str, changed: Mapping[Document, str]) -> str:
    """The file with new text for some documents. In an export, all other bytes stay as they are."""
    pieces: list[str] = []
    position = 0
    is_ascii = text.isascii()
    for document, new in changed.items():
        if document.span is None:
            return new
        pieces += (text[position : document.span.start], json.dumps(new, ensure_ascii=is_ascii))
        position = document.span.end
    return "".join([*pieces, text[position:]])

"""The terms in which `shapes` describes an argument: its type, its keys, and when they are absent."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class Occasion(Enum):
    """A kind of call. The value ends the sentence "it is None ..."."""

    CHAT = "in a chat"
    TASK = "in a background task"
    API = "on a plain API call"
    AFTER_TOOL = "in the call after a tool has run"
    NO_FILES = "when no file is attached"
    NO_TOOLS = "when there are no tools"
    NO_SSO = "unless the user signed in through SSO"
    UNSET = "unless it has been set"
    NOT_OLLAMA = "unless the model is served by Ollama"
    PLAIN_MODEL = "for a model whose settings were never saved"
    BASE_MODEL = "for a model that is not built on another"
    TEXTLESS_CHUNK = "in a chunk without text, such as the last"
    NO_USAGE = "unless the model reported its usage"
    UNKNOWN = "on some calls"  # Too little is known to warn of it.


class Kind(Enum):
    """A value that has no keys of its own to describe."""

    ANY = "any"
    TEXT = "str"
    NUMBER = "int"
    FLAG = "bool"
    DICT = "dict"
    LIST = "list"
    DATE = "date"
    MODEL_OBJECT = "BaseModel"
    FUNCTION = "function"
    CONTENT = "content"  # text, or a list of parts when an image is attached
    RARE_LIST_CONTENT = "rare list content"  # text in a saved chat; elsewhere as CONTENT
    USER_VALVES = "UserValves"
    EMITTER = "emitter"
    EVENT_CALL = "event call"
    REQUEST = "Request"
    APP = "FastAPI"


class ListOf(NamedTuple):
    element: Type


class MapOf(NamedTuple):
    """A dict whose keys are data, such as the names of tools."""

    value: Type


class Field(NamedTuple):
    """An argument, or what a dict holds under one key."""

    type: Type
    none_when: tuple[Occasion, ...] = ()
    missing_when: tuple[Occasion, ...] = ()


Place = tuple[str, ...]  # an argument, and the keys that lead into it


class Shape:
    """A dict with known keys."""

    def __init__(
        self,
        name: str,
        fields: dict[str, Field],
        *,
        is_open: bool = True,
        lacks: dict[str, Place] | None = None,
        subject: str = "",
    ) -> None:
        self.name = name  # as a message calls it
        self.fields = fields
        self.is_open = is_open  # Other filters, API callers or providers may add keys.
        self.lacks = lacks or {}  # Keys that authors look for here, with where they are: () for nowhere.
        self.subject = subject  # in `shape_history`, if its keys are there

    @property
    def is_never_empty(self) -> bool:
        return any(not field.missing_when for field in self.fields.values())

    def __repr__(self) -> str:
        return f"Shape({self.name!r})"


Type = Kind | ListOf | MapOf | Shape

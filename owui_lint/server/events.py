"""The events that the chat page understands, by release."""

from collections.abc import Container, Hashable

from .versions import Version

CONTENT = ("message", "replace", "chat:message", "chat:message:delta")
REPLACING = ("replace", "chat:message")
QUESTIONS = ("confirmation", "input")
CITATIONS = ("source", "citation")
COMPLETION = "chat:completion"
# These add a note beside the reply, and change nothing that was there.
NOTES = ("status", "notification", *CITATIONS)

# The key of `data` without which the page shows nothing.
NEEDED_KEY = {
    "status": "description",
    "notification": "content",
    "execute": "code",
    "chat:message:error": "error",
    "chat:message:follow_ups": "follow_ups",
    **dict.fromkeys(CITATIONS, "document"),
    **dict.fromkeys(CONTENT, "content"),
    **dict.fromkeys(("files", "chat:message:files"), "files"),
    **dict.fromkeys(("embeds", "chat:message:embeds"), "embeds"),
}

_LIST_KEYS = ("document", "files", "embeds", "follow_ups")

# Statuses with one of these actions bring their own text.
STATUS_ACTIONS = (
    "knowledge_search",
    "web_search_queries_generated",
    "queries_generated",
    "sources_retrieved",
)
STATUS_ACTION_KEYS = ("query", "queries", "count")

# Keys of `data` that show what an event of an unknown type was meant as.
_MEANT_AS = {
    "description": "status",
    "document": "citation",
    "files": "files",
    "embeds": "embeds",
    **dict.fromkeys(("content", "message", "text"), "notification"),
}

# Types that only the open page sees, each with the type that the server also stores.
STORED_TWIN = {"chat:message:files": "files", "chat:message:embeds": "embeds"}

# The server itself reads the `data` of these as a dict, and raises on anything else.
DATA_READ_BY_SERVER = ("message", "replace", "files", "embeds", *CITATIONS)

_TERMINAL = "terminal:"

# Read from `chatEventHandler` in Chat.svelte and in the root layout of each release.
_ADDED: dict[Version, str] = {
    (0, 0, 0): "status source citation message replace confirmation input execute",
    (0, 5, 0): "chat:completion chat:tags chat:title",
    (0, 5, 5): "notification",
    (0, 5, 8): "execute:python",
    (0, 5, 11): "request:chat:completion",
    (0, 6, 0): "chat:message chat:message:delta execute:tool",
    (0, 6, 5): "files chat:message:files",
    (0, 6, 14): "chat:message:follow_ups",
    (0, 6, 26): "chat:message:error",
    (0, 6, 27): "chat:tasks:cancel",
    (0, 6, 32): "embeds chat:message:embeds",
    (0, 7, 0): "chat:message:favorite",
    (0, 8, 6): _TERMINAL,
    (0, 9, 0): "calendar:alert chat:message:tasks chat:outlet",
    (0, 10, 0): "chat:active context_compaction",
    (0, 11, 0): "chat:list chat:reload",
    (0, 11, 1): "request:user_input response:completion",
    (0, 11, 4): "request:terminal:state",
    (0, 12, 0): """
        chat:access chat:message:voice chat:messages typing
        request:elicitation request:interaction:done request:terminal
    """,
    (0, 12, 1): "voice:play_animation",
    (0, 12, 3): "chat:presence",
}
_FIRST_RELEASE = {name: release for release, names in _ADDED.items() for name in names.split()}


def first_release(event_type: str) -> Version | None:
    """The release from which the page handles a type. None if no release does."""
    return _FIRST_RELEASE.get(_TERMINAL if event_type.startswith(_TERMINAL) else event_type)


def meant_as(data_keys: Container[Hashable]) -> str | None:
    return next((event_type for key, event_type in _MEANT_AS.items() if key in data_keys), None)


def sample(event_type: str) -> str:
    """The least that an event of a type has to hold, as code."""
    key = NEEDED_KEY.get(event_type)
    data = "{...}" if key is None else f'{{"{key}": {"[...]" if key in _LIST_KEYS else "..."}}}'
    return f'{{"type": "{event_type}", "data": {data}}}'


def is_known(event_type: str) -> bool:
    return first_release(event_type) is not None

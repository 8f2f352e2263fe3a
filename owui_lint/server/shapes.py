"""What each hook is handed: the keys and types of its arguments, and when each is None or missing.

Which keys a release has comes from its source, through `shape_history`. What the source does not show, such
as what the page and the model send, is stated here. The server tests hold both against a recording.
"""

from collections.abc import Container
from functools import cache
from typing import TypeVar

from . import hooks, shape_history
from .forms import Field, Kind, ListOf, MapOf, Occasion, Place, Shape, Type
from .versions import Version

T = TypeVar("T")

USER, METADATA, MESSAGE = hooks.USER, hooks.METADATA, "a message"

_TEXT, _NUMBER, _ANY = Field(Kind.TEXT), Field(Kind.NUMBER), Field(Kind.ANY)
_TASK, _API, _UNKNOWN = (Occasion.TASK,), (Occasion.API,), (Occasion.UNKNOWN,)


def _occasional(*keys: str, when: Occasion = Occasion.UNKNOWN) -> dict[str, Field]:
    return dict.fromkeys(keys, Field(Kind.ANY, missing_when=(when,)))


CONTENT_PART = Shape("a part of a message", {"type": _TEXT} | _occasional("text", "image_url"))
_MODEL_MESSAGE = Shape(
    MESSAGE,
    {"role": _TEXT, "content": Field(Kind.CONTENT)}
    | _occasional("tool_calls", "tool_call_id", "name", "reasoning", "reasoning_content", "images", "files"),
)
_PAGE_FIELDS = {"role": _TEXT} | _occasional("id", "info", "timestamp", "output", "sources", "finish_reason")
_OUTLET_MESSAGE = Shape(
    MESSAGE,
    _PAGE_FIELDS | {"content": Field(Kind.RARE_LIST_CONTENT)} | _occasional("usage", when=Occasion.NO_USAGE),
)
_ACTION_MESSAGE = Shape(MESSAGE, _PAGE_FIELDS | {"content": _TEXT})

_DELTA = Shape(
    "a chunk's delta",
    {"content": Field(Kind.TEXT, _UNKNOWN, (Occasion.TEXTLESS_CHUNK,))}
    | _occasional("role", "tool_calls", "reasoning", "reasoning_content", "annotations", "images"),
)
_CHOICE = Shape("a chunk's choice", {"delta": Field(_DELTA)} | _occasional("index", "finish_reason"))
_STREAM_EVENT = Shape(
    "a stream event",
    {"choices": Field(ListOf(_CHOICE), missing_when=_UNKNOWN)}
    | _occasional("id", "object", "created", "model", "usage", "error", "event", "sources", "type"),
)

_FILE = Shape(
    "an attached file",
    _occasional("type", "id", "name", "url", "file", "files", "size", "status", "content", "content_type")
    | _occasional("context", "collection_name", "docs"),
)
_OAUTH_TOKEN = Shape("__oauth_token__", {"access_token": _TEXT} | _occasional("id_token", "refresh_token"))

# What to do about keys that no argument holds.
HINTS = {
    "chat": "load it with Chats.get_chat_by_id(__metadata__['chat_id'])",
    "params": "read each parameter from the body itself, as in body.get('temperature')",
    "language": "read __request__.headers.get('accept-language')",
    "token": "read __request__.state.token.credentials",
    "api_key": "read __request__.state.token.credentials",
    "pydantic_model": "build what you need from the entry's 'spec'",
    "toolkit_id": "read 'tool_id'",
}

# What the page says about the user, in the metadata's `variables`.
_PROMPT_VARIABLES = {
    "language": "{{USER_LANGUAGE}}",
    "locale": "{{USER_LANGUAGE}}",
    "location": "{{USER_LOCATION}}",
    "timezone": "{{CURRENT_TIMEZONE}}",
}

_COMMON_OPTIONS = ("temperature", "top_p", "top_k", "max_tokens", "stop", "seed", "reasoning_effort", "user")
_OTHER_OPTIONS = (
    *("frequency_penalty", "presence_penalty", "min_p", "logit_bias", "max_completion_tokens", "top_a"),
    *("stream_options", "response_format", "tool_choice", "skill_ids", "terminal_id"),
)


@cache
def arguments(hook: str, server: Version) -> dict[str, Field]:
    """All that a hook, or a tool, can be passed."""
    passed = {name: _injected(hook, name, server) for name in hooks.injected(hook, server)}
    if hook != hooks.TOOL:
        passed[hooks.payload(hook)] = Field(_payload(hook, server))
    return passed


def find(key: str, hook: str, server: Version) -> Place:
    """Where a hook can read a value such as `chat_id` or `user_id`. () if it has no such value."""
    passed = arguments(hook, server)
    places = [(METADATA, key), ("body", key), (USER, key.removeprefix("user_"))]
    if key == "message_id":
        places.append(("body", "id"))
    for argument, wanted in places:
        form = passed[argument].type if argument in passed else None
        if isinstance(form, Shape) and wanted in form.fields:
            return argument, wanted
    return ()


def _injected(hook: str, name: str, server: Version) -> Field:
    entry = shape_history.entries(hook, server)[name]
    match name:
        case "__user__":
            return Field(_user(server, METADATA in hooks.injected(hook, server)))
        case "__metadata__":
            return Field(_metadata(hook, server))
        case "__model__":
            return Field(_model(server))
        case "__event_emitter__" | "__event_call__":
            kind = Kind.EMITTER if name == hooks.EMITTER else Kind.EVENT_CALL
            is_none_on_api = hook in ("outlet", "stream") and server >= _OUTLET_ON_SERVER
            return Field(kind, _TASK if hook == "pipe" else _API if is_none_on_api else ())
        case "__chat_id__" | "__message_id__" | "__session_id__":
            stored = _metadata(hook, server).fields[name.strip("_")]
            return Field(Kind.TEXT, tuple(dict.fromkeys(stored.none_when + stored.missing_when)))
        case "__files__":
            return Field(ListOf(_FILE), (Occasion.NO_FILES,) if entry.may_be_none else ())
        case "__features__":
            return Field(_features(hook), missing_when=(Occasion.AFTER_TOOL,) if entry.may_be_missing else ())
        case "__tools__":
            return Field(MapOf(_tool(server)))
        case "__body__":
            return Field(Kind.DICT, missing_when=_API)
        case "__request__":
            return Field(Kind.REQUEST, _UNKNOWN if hook == "event" else ())
    return _SAME_EVERYWHERE.get(name, _ANY)


_SAME_EVERYWHERE = {
    "__id__": _TEXT,
    "__messages__": Field(ListOf(_MODEL_MESSAGE)),
    "__task__": Field(Kind.TEXT, (Occasion.CHAT,)),
    "__task_body__": Field(Kind.DICT, (Occasion.CHAT,)),
    "__oauth_token__": Field(_OAUTH_TOKEN, (Occasion.NO_SSO,)),
    "__event_id__": _TEXT,
    "__event_name__": _TEXT,
    "__app__": Field(Kind.APP),
}

# Before this release the page asked for the outlet, in a request of its own with less metadata.
_OUTLET_ON_SERVER = (0, 9, 0)


def _from_source(subject: str, server: Version, none_when: Occasion = Occasion.UNKNOWN) -> dict[str, Field]:
    return {
        key: Field(
            Kind(entry.type),
            (none_when,) if entry.may_be_none else (),
            _UNKNOWN if entry.may_be_missing else (),
        )
        for key, entry in shape_history.entries(subject, server).items()
    }


@cache
def _user(server: Version, has_metadata: bool) -> Shape:
    fields = _from_source("user", server, Occasion.UNSET)
    if "profile_image_url" in fields:
        fields["profile_image_url"] = _TEXT  # A validator fills it in.
    fields["valves"] = Field(Kind.USER_VALVES, missing_when=_UNKNOWN)
    lacks: dict[str, Place] = {"user_id": (USER, "id")}
    if has_metadata:
        lacks |= {key: (METADATA, "variables", name) for key, name in _PROMPT_VARIABLES.items()}
        lacks |= {key: (METADATA, key) for key in ("chat_id", "session_id")}
        lacks["model"] = (METADATA, "model", "id")
    else:
        lacks |= {key: ("body", key) for key in ("chat_id", "session_id", "model")}
    return Shape(USER, fields, is_open=False, lacks=_without(lacks, fields), subject="user")


@cache
def _features(hook: str) -> Shape:
    """The switches beside the chat's input. An API caller sends those that it likes, and runs no tool."""
    always = ("web_search", "image_generation", "code_interpreter")
    fields = _occasional(*always, when=Occasion.UNKNOWN if hook == hooks.TOOL else Occasion.API)
    return Shape("the dict of features", fields | _occasional("memory", "voice"))


@cache
def _tool(server: Version) -> Shape:
    """Built-in tools and those of tool servers have other keys than an extension's."""
    fields = _occasional(*shape_history.entries("tools entry", server), "type", "direct", "server", "client")
    fields |= {"spec": Field(Kind.DICT), "callable": Field(Kind.FUNCTION, missing_when=_UNKNOWN)}
    return Shape("an entry of __tools__", fields, subject="tools entry")


@cache
def _model(server: Version) -> Shape:
    info = {key: Field(field.type, (), _UNKNOWN) for key, field in _from_source("model.info", server).items()}
    info["meta"] = Field(Kind.DICT)
    info["base_model_id"] = Field(Kind.TEXT, (Occasion.BASE_MODEL,), _UNKNOWN)
    fields = {
        "id": _TEXT,
        "name": _TEXT,
        "info": Field(Shape("a model's info", info, subject="model.info"), (), (Occasion.PLAIN_MODEL,)),
    }
    fields |= _occasional("object", "created", "owned_by", "connection_type", "preset", "pipe", "tags")
    fields |= _occasional("openai", "ollama", "urlIdx", "actions", "filters", "arena", "direct", "provider")
    return Shape(hooks.MODEL, fields, lacks={"base_model_id": (hooks.MODEL, "info", "base_model_id")})


@cache
def _metadata(hook: str, server: Version) -> Shape:
    fields = _from_source("metadata", server)
    parameters = _from_source("metadata.params", server)
    known: dict[str, tuple[Type, Occasion]] = {  # a key's type, and when it is None if the source allows that
        "user_id": (Kind.TEXT, Occasion.UNKNOWN),
        "chat_id": (Kind.TEXT, Occasion.API),
        "session_id": (Kind.TEXT, Occasion.API),
        "files": (ListOf(_FILE), Occasion.NO_FILES),
        "tool_ids": (ListOf(Kind.TEXT), Occasion.NO_TOOLS if server < _TOOL_IDS_SENT else Occasion.API),
        "features": (_features(hook), Occasion.API),
        "variables": (Kind.DICT, Occasion.API),
        "user_message": (Kind.DICT, Occasion.API),
        "params": (Shape("the metadata's params", parameters, subject="metadata.params"), Occasion.UNKNOWN),
        "model": (_model(server), Occasion.UNKNOWN),
    }
    for key, (known_type, occasion) in known.items():
        if key in fields and fields[key].type is Kind.ANY:
            fields[key] = Field(known_type, (occasion,) if fields[key].none_when else ())
    fields["message_id"] = Field(Kind.TEXT, _API)
    fields["task"] = Field(Kind.TEXT, missing_when=(Occasion.CHAT,))
    fields["task_body"] = Field(Kind.DICT, missing_when=(Occasion.CHAT,))
    if "tools" in fields and hook != "inlet":
        fields["tools"] = Field(MapOf(_tool(server)), missing_when=(Occasion.NO_TOOLS,))

    if hook == "pipe":
        fields = {key: _in_tasks_too(key, field) for key, field in fields.items()}
    elif hook == "outlet" and server < _OUTLET_ON_SERVER:
        fields = dict.fromkeys(fields, Field(Kind.ANY, missing_when=_UNKNOWN))
    elif hook == hooks.TOOL:
        fields = {key: _in_chats_only(field) for key, field in fields.items()}
    lacks: dict[str, Place] = {key: (METADATA, "params", key) for key in parameters if "params" in fields}
    lacks |= {"chat": (), "user": (USER,), "model_id": (METADATA, "model", "id")}
    lacks |= {
        "parent_message": (METADATA, "user_message"),
        "parent_message_id": (METADATA, "user_message_id"),
    }
    return Shape(METADATA, fields, lacks=_without(lacks, fields), subject="metadata")


_TOOL_IDS_SENT = (0, 9, 0)  # Before, the page left the key out. Later pages may send an empty list.


def _in_tasks_too(key: str, field: Field) -> Field:
    """A task that the page asks for by itself, such as a new title, has none of the chat's metadata."""
    if key in ("task", "task_body") or Occasion.UNKNOWN in field.missing_when:
        return field
    if key == "chat_id":
        return field._replace(none_when=_TASK + field.none_when)
    return field._replace(missing_when=field.missing_when + _TASK)


def _in_chats_only(field: Field) -> Field:
    """On a plain API call the server hands a tool call back to the caller, and runs no tool."""
    never = (Occasion.API, Occasion.NO_TOOLS)
    none_when = tuple(occasion for occasion in field.none_when if occasion not in never)
    missing_when = tuple(occasion for occasion in field.missing_when if occasion not in never)
    return Field(field.type, none_when, missing_when)


def _payload(hook: str, server: Version) -> Type:
    if hook == "event":
        return Kind.DICT
    if hook == "stream":
        return _STREAM_EVENT
    if hook in ("outlet", "action"):
        return _finished_chat(hook)
    return _request(hook, server)


def _request(hook: str, server: Version) -> Shape:
    """The request on its way to the model."""
    fields = {
        "model": _TEXT,
        "messages": Field(ListOf(_MODEL_MESSAGE)),
        "stream": Field(Kind.FLAG, missing_when=_API),
        "metadata": Field(_metadata(hook, server)),
        "features": Field(_features(hook), missing_when=_API),
        "files": Field(ListOf(_FILE), missing_when=(Occasion.NO_FILES,)),
        "tools": Field(Kind.LIST, missing_when=(Occasion.UNSET if hook == "inlet" else Occasion.NO_TOOLS,)),
    }
    fields |= _occasional(*_COMMON_OPTIONS, when=Occasion.UNSET) | _occasional("tool_ids", *_OTHER_OPTIONS)
    fields["options"] = Field(Kind.DICT, missing_when=(Occasion.NOT_OLLAMA,))
    in_metadata = _metadata(hook, server).fields
    taken = [*shape_history.entries(f"{hook}.taken", server), "message_id"]
    if hook == "pipe":
        taken.append("task")
    lacks: dict[str, Place] = {key: (METADATA, key) if key in in_metadata else () for key in taken}
    lacks |= {"id": (METADATA, "message_id"), "params": ()}
    if "metadata" in lacks:
        lacks["metadata"] = (METADATA,)
    return Shape(f"{_OWNERS[hook]} body", _without(fields, lacks), lacks=lacks)


def _finished_chat(hook: str) -> Shape:
    message = _OUTLET_MESSAGE if hook == "outlet" else _ACTION_MESSAGE
    fields = {"model": _TEXT, "messages": Field(ListOf(message)), "chat_id": _TEXT, "id": _TEXT}
    fields["session_id"] = Field(Kind.TEXT, _UNKNOWN)
    fields |= _occasional("filter_ids" if hook == "outlet" else "event")
    lacks: dict[str, Place] = {"message_id": ("body", "id")}
    if hook == "outlet":
        lacks |= {key: (METADATA, key) for key in ("files", "features", "variables", "tool_ids")}
        lacks |= {"metadata": (METADATA,), "user": (USER,), "stream": ()}
    return Shape(f"{_OWNERS[hook]} body", fields, is_open=hook == "outlet", lacks=lacks)


_OWNERS = {
    "pipe": "a pipe's",
    "inlet": "an inlet's",
    "request": "a request hook's",
    "outlet": "an outlet's",
    "action": "an action's",
}


def _without(items: dict[str, T], others: Container[str]) -> dict[str, T]:
    return {key: item for key, item in items.items() if key not in others}

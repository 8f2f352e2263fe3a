"""The methods that the server calls, and the arguments that it passes to each."""

from . import versions

TOOL = "tool"
USER = "__user__"
EMITTER = "__event_emitter__"
EVENT_CALL = "__event_call__"

_HOOKS = {
    "Tools": (),
    "Pipe": ("pipe",),
    "Filter": ("inlet", "request", "stream", "outlet"),
    "Action": ("action",),
    "Event": ("event",),
}

_CHAT = {"__request__", USER, EMITTER, EVENT_CALL}
_MESSAGE = {"__metadata__", "__chat_id__", "__message_id__", "__oauth_token__"}
_MODEL = {"__id__", "__model__"}

INJECTED = {
    TOOL: _CHAT | _MESSAGE | _MODEL | {"__files__", "__messages__", "__features__"},
    "pipe": _CHAT | _MESSAGE | {"__files__", "__session_id__", "__task__", "__task_body__", "__tools__"},
    "inlet": _CHAT | _MESSAGE | _MODEL,
    "request": _CHAT | _MESSAGE | _MODEL | {"__features__"},
    "stream": _CHAT | _MESSAGE | _MODEL | {"__body__"},
    "outlet": _CHAT | _MODEL | {"__metadata__"},
    "action": _CHAT | _MODEL,
    "event": {"__request__", "__id__", "__event__", "__event_id__", "__event_name__", "__app__"},
}
ALL_INJECTED = frozenset().union(*INJECTED.values())

# Hooks of the separate Pipelines server. Open WebUI never calls them.
LIFECYCLE = ("on_startup", "on_shutdown", "on_valves_updated")


def of_class(kind: str, server: versions.Version = versions.NEWEST) -> tuple[str, ...]:
    return tuple(hook for hook in _HOOKS[kind] if hook != "request" or server >= versions.REQUEST_HOOK)


def payload(hook: str) -> str:
    """The keyword under which a hook gets its data."""
    return "event" if hook in ("stream", "event") else "body"

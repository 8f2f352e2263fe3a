"""The methods that the server calls, and the names of the arguments that it passes to each."""

from collections.abc import Collection

from . import shape_history
from .versions import NEWEST, Version

TOOL = "tool"
USER = "__user__"
METADATA = "__metadata__"
MODEL = "__model__"
TASK = "__task__"
EMITTER = "__event_emitter__"
EVENT_CALL = "__event_call__"

_HOOKS = {
    "Tools": (),
    "Pipe": ("pipe",),
    "Filter": ("inlet", "request", "stream", "outlet"),
    "Action": ("action",),
    "Event": ("event",),
}
ALL_HOOKS = (TOOL, *(hook for names in _HOOKS.values() for hook in names))

# Hooks of the separate Pipelines server. Open WebUI never calls them.
LIFECYCLE = ("on_startup", "on_shutdown", "on_valves_updated")


def of_class(kind: str, server: Version = NEWEST) -> tuple[str, ...]:
    """The hooks of a kind of extension. Only a filter's differ by release."""
    if kind != "Filter":
        return _HOOKS[kind]
    server = max(server, since("inlet"))
    return tuple(hook for hook in _HOOKS[kind] if since(hook) <= server)


def since(hook: str) -> Version:
    """The first known release that calls a hook."""
    return shape_history.first_release(hook)


def payload(hook: str) -> str:
    """The keyword under which a hook gets its data."""
    return "event" if hook in ("stream", "event") else "body"


def injected(hook: str, server: Version = NEWEST) -> Collection[str]:
    """The names that a hook may declare, those that it gets on only some calls included."""
    return shape_history.entries(hook, server).keys()


ALL_INJECTED = frozenset(name for hook in ALL_HOOKS for name in injected(hook))

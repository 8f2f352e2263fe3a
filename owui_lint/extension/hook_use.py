"""Whether a function's class gives the server anything to call."""

from ..python.scopes import Function
from ..server import hooks
from .base import Extension
from .replies.listings import lists_no_model


def lacks_hook(ext: Extension) -> bool:
    """A hook that only a later release calls counts as one."""
    if ext.is_opaque or any(map(ext.has, hooks.of_class(ext.kind))):
        return False
    # A filter that is only a toggle, or a pipe that lists no model, is there for other extensions to use.
    if ext.kind == "Filter" and ext.has("toggle"):
        return not all(method.name.startswith("_") for method in ext.classes.methods(ext.cls))
    return not (ext.kind == "Pipe" and lists_no_model(ext))


def uncalled_with_payload(ext: Extension) -> list[Function]:
    """The public methods that are written like a hook, and that nothing in the file uses."""
    public = [method for method in ext.classes.methods(ext.cls) if not method.name.startswith("_")]
    with_payload = [method for method in public if method.parameter("body") or method.parameter("event")]
    return [method for method in with_payload if not ext.calls.references(method)]

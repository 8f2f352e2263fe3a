"""OWU509 and OWU908: a message's content, which is text or a list of parts."""

from ..extension.base import Extension
from ..extension.handed.content import TextUse, text_uses
from ..findings import Hit, Outcome
from .base import ERROR, WARNING, Hits, rule

_REMEDY = (
    "take its text with open_webui.utils.misc.get_content_from_message(message), "
    "or handle 'isinstance(content, list)'"
)


@rule("OWU509", ERROR)
def image_message_as_text(ext: Extension) -> Hits:
    """The `content` of a user's message is used as text.

    With an image attached it is a list of parts, such as `{"type": "text", "text": ...}`, and stays one for
    the rest of the chat. A string method, `+`, `join` or a call of `re` then raises, and an f-string that is
    written back replaces the image by its code. The content is followed through variables and helpers. Any
    test of its type on the way, or of a role other than the user's, silences this.

    Example:
    +   from open_webui.utils.misc import get_content_from_message
    +
        class Pipe:
            async def pipe(self, body: dict):
    -           return body["messages"][-1]["content"].upper()
    +           return get_content_from_message(body["messages"][-1]).upper()
    """
    for found in text_uses(ext, sure=True):
        yield _hit(ext, found, "a user's message has a list as its content when an image is attached")


@rule("OWU908", WARNING)
def content_assumed_text(ext: Extension) -> Hits:
    """A message's `content` is used as text where that is not sure to fail.

    OWU509 reports the messages of users. This reports the rest: an API caller or another filter may give a
    system or assistant message a list of parts too, and an outlet sees lists in temporary chats. It also
    reports `content += "text"`, which does not raise on a list but adds one part for each character.

    Example:
        class Filter:
            async def inlet(self, body: dict):
                for message in body["messages"]:
    -               if message["role"] == "system":
    +               if message["role"] == "system" and isinstance(message["content"], str):
                        message["content"] = message["content"].strip()
                return body
    """
    for found in text_uses(ext, sure=False):
        yield _hit(ext, found, "this content may be a list of parts")


def _hit(ext: Extension, found: TextUse, problem: str) -> Hit:
    read, line = found.lookup.node, getattr(found.use.node, "lineno", 0)
    place = "this" if line == read.lineno else f"line {line}"
    return Hit(
        read,
        problem,
        Outcome.RAISES if found.raises else Outcome.WRONG_VALUE,
        _REMEDY if found.raises else "add a text part under 'if isinstance(content, list):'",
        effect=f"{place} raises" if found.raises else f"{place} mangles the message",
        once_for=ext.index.scope_of(read),
    )

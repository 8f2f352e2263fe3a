"""OWU514, OWU518, OWU709 and OWU711: text, sources and messages that do not stay in the chat."""

from ..extension.base import Extension
from ..extension.replies import reply_edits
from ..extension.replies.lost_events import is_told_by_a_note, lost_texts, unstored_events
from ..findings import Hit, Outcome
from ..server import events, hooks
from .base import WARNING, Hits, rule


@rule("OWU514", WARNING, "Tools", "Pipe", "Filter", "Action")
def lost_content_event(ext: Extension) -> Hits:
    '''Text that is sent only as a content event does not stay in the reply.

    The content events are `message`, `replace`, `chat:message`, `chat:message:delta`, and `chat:completion`
    with a `content`. They change a message's `content`, but from 0.10.0 the page shows its `output`, which
    holds only what the model or the pipe has said. So from a tool (in native function calling, the default),
    an outlet or an action they leave no trace. From a pipe they are replaced by what it returns or yields; if
    that is nothing, the reply is blank at least until the page is reloaded.

    Text that is also returned or yielded is not reported, nor are a pipe's previews of such text, or the
    events of an inlet.

    Example:
        class Tools:
            async def now(self, __event_emitter__=None) -> str:
                """Tell the time."""
    -           await __event_emitter__({"type": "message", "data": {"content": "noon"}})
    -           return "The time is shown."
    +           return "noon"
    '''
    for event, hook in lost_texts(ext):
        problem, remedy = _loss(ext, hook, f"'{event.type}' event")
        yield Hit(
            event.call.func,
            problem,
            Outcome.NOT_SHOWN,
            remedy,
            effect="this text is missing from the finished reply",
            # A pipe has one reply, however many of its functions add to it or replace it.
            once_for=event.type in events.REPLACING if hook == "pipe" else event.scope,
        )


def _loss(ext: Extension, hook: str, event: str) -> tuple[str, str]:
    if hook == hooks.TOOL:
        return (
            f"native function calling drops a tool's {event}",
            "have the tool return the text, or show it with an 'embeds' event",
        )
    if hook == "pipe":
        return f"what the pipe returns or yields replaces its {event}", "have pipe() return or yield it too"
    return f"an {hook}'s {event} does not change the reply's 'output', which the page shows", _appending(ext)


def _appending(ext: Extension) -> str:
    """How an outlet or an action adds text to a reply, so that the target's page shows it."""
    code = 'body["messages"][-1]["content"] += text'
    if not reply_edits.needs_output_edit(ext):
        return f"write {code}, and return body"
    return f"write {code}, {_output_edit(ext)}, and return body"


def _output_edit(ext: Extension) -> str:
    """An action is not handed the `output`, and can only empty it."""
    if ext.kind == "Action":
        return 'set the message\'s "output" to [] too'
    return 'do the same to item["content"][-1]["text"] for the "message" item of its "output"'


@rule("OWU518", WARNING, "Tools", "Pipe", "Filter")
def unstored_event(ext: Extension) -> Hits:
    """Sources, files or embeds are sent in an event that the server does not store.

    From 0.9.0 the server saves the reply, and no longer the page. It keeps `source`, `files` and `embeds`
    events. The sources of a `chat:completion` event, `chat:message:files` and `chat:message:embeds` are seen
    only in the open page. A file that also sends the stored type, or saves the message itself, is not
    reported.

    Example:
        class Pipe:
            async def pipe(self, body: dict, __event_emitter__=None):
                entry = {"source": {"name": "Almanac"}, "document": ["Noon is at twelve."]}
                if __event_emitter__:
    -               await __event_emitter__({"type": "chat:completion", "data": {"sources": [entry]}})
    +               await __event_emitter__({"type": "source", "data": entry})
                return "noon"
    """
    for event, stored_type in unstored_events(ext):
        if event.type == events.COMPLETION:
            what, remedy = "sources", 'send each as {"type": "source", "data": source}'
        else:
            what, remedy = stored_type, f'write "type": "{stored_type}"'
        yield Hit(
            event.call.func,
            f"the server does not store the {what} of a '{event.type}' event",
            Outcome.RESULT_LOST,
            remedy,
            effect="they are gone when the chat is opened again",
            once_for=(event.scope, event.type),
        )


@rule("OWU709", WARNING, "Filter", "Action")
def outlet_edits_content_only(ext: Extension) -> Hits:
    """An outlet edits a message's `content`, which the page does not show.

    From 0.10.0 a reply has both `content` and `output`, and the page shows `output`. Open WebUI's own
    documentation still teaches outlets that edit only `content`. Edit both: the open page takes an edit over
    only if `content` has changed too.

    The same goes for an action before 0.12.0. Since then the page carries an action's edit into `output`.

    Example:
        class Filter:
            async def outlet(self, body: dict):
                message = body["messages"][-1]
                message["content"] += " (checked)"
    +           for item in message.get("output") or []:
    +               if item.get("type") == "message":
    +                   item["content"][-1]["text"] += " (checked)"
                return body
    """
    hook = reply_edits.editing_hook(ext)
    if not hook or not reply_edits.needs_output_edit(ext):
        return
    edits = reply_edits.content_edits(ext)
    if not edits or reply_edits.touches_output(ext, hook):
        return
    for edit in edits:
        yield Hit(
            edit.site,
            "the page shows a reply's 'output' and not its 'content'",
            Outcome.NOT_SHOWN,
            _output_edit(ext),
            effect="this edit is stored but not seen",
            once_for=hook,
        )


@rule("OWU711", WARNING, "Action", "Filter")
def added_message_lost(ext: Extension) -> Hits:
    """An action or an outlet adds a message to those that it hands back.

    Each message of the result updates the chat's message with the same `id`; none can be added this way.
    After an action the page throws on a message without a known id, and does not save the chat. An outlet's
    is ignored. A message that repeats a notification is not reported.

    Example:
        class Action:
            async def action(self, body: dict):
    -           body["messages"].append({"role": "assistant", "content": "Checked."})
    +           body["messages"][-1]["content"] += " Checked."
                return body
    """
    hook = reply_edits.editing_hook(ext)
    if not hook:
        return
    for site, texts in reply_edits.added_messages(ext, hook):
        if is_told_by_a_note(ext, texts):
            continue
        yield Hit(
            site,
            f"an {hook.name} can only update messages, by their 'id', and this one is new",
            Outcome.NOT_SHOWN,
            f"add its text to the reply: {_appending(ext)}",
            effect="it is never shown",
            once_for=ext.index.scope_of(site),
        )

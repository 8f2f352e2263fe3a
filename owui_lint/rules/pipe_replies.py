"""OWU704, OWU710 and OWU713: what a pipe hands back, in a chat and in a background task."""

from ..extension.base import Extension
from ..extension.replies import pipe_replies
from ..extension.replies.task_branches import partial_task_branch
from ..findings import Hit, Outcome
from ..server import versions
from .base import ERROR, WARNING, Hits, listed, rule


@rule("OWU704", ERROR, "Pipe")
def pipe_result(ext: Extension) -> Hits:
    """A pipe hands back something that is not a reply.

    A reply is text, an iterator or generator of text, or a dict in OpenAI's shape. A list, a number, an
    exception, an HTTP response, a function, the request's own body, any other dict, or no result at all gives
    an empty reply. So does a whole completion, with `message` in place of `delta`, in a streamed chat.
    Yielding a number, a list, an exception or `None` raises. The body is not reported from a pipe that shows
    files or embeds.

    Example:
        class Pipe:
            async def pipe(self, body: dict):
    -           return {"content": "noon"}
    +           return "noon"
    """
    pipe = pipe_replies.plain_pipe(ext)
    if not pipe:
        return
    empty = "the reply is empty"
    if pipe_replies.gives_nothing(ext, pipe):
        yield Hit(pipe.node, "pipe returns nothing", Outcome.RESULT_LOST, "return the text", effect=empty)
    for result in pipe_replies.doubtful_results(ext, pipe):
        if what := pipe_replies.no_reply(ext, result):
            problem = f"pipe returns {what}"
            yield Hit(
                result.node, problem, Outcome.RESULT_LOST, "return the text", effect=empty, once_for=pipe
            )
    for chunk, what in pipe_replies.unreadable_chunks(ext, pipe):
        problem = f"this chunk is {what}, which the server cannot stream"
        yield Hit(chunk, problem, Outcome.RAISES, "yield text", effect="the chat fails", once_for=pipe)


@rule("OWU710", WARNING, "Pipe")
def chunks_without_stream(ext: Extension) -> Hits:
    """A pipe yields dicts, bytes or `data:` lines even when `stream` is false.

    Without a stream the server joins `str()` of each chunk, so the reply is Python notation or raw protocol.
    `stream` is false in every background task, and for users and API callers who switch it off. Plain text
    is read either way. A pipe that answers tasks in another way is not reported.

    Example:
        class Pipe:
            async def pipe(self, body: dict):
    -           yield {"choices": [{"index": 0, "delta": {"content": "noon"}}]}
    +           yield "noon"
    """
    pipe = pipe_replies.plain_pipe(ext)
    if not pipe or ext.server < versions.REPLY_ASSEMBLED:
        return
    for chunk, what in pipe_replies.stream_only_chunks(ext, pipe):
        yield Hit(
            chunk,
            f"the pipe yields {what} even when 'stream' is false, as it is for titles and tags",
            Outcome.WRONG_VALUE,
            "yield plain text, or yield this only under 'if body.get(\"stream\"):'",
            effect="the raw chunk becomes the reply's text",
            once_for=pipe,
        )


@rule("OWU713", WARNING, "Pipe")
def task_partly_handled(ext: Extension) -> Hits:
    """A pipe spares one background task its work, and not the others.

    Unless another task model is set, the server asks the chat's model for a title, for tags and, from
    0.6.14, for follow-ups after each message. A pipe that returns early for only some of these runs its whole
    job again for the others.

    Example:
        import asyncio

        class Pipe:
            async def pipe(self, body: dict, __task__: str = None):
    -           if __task__ == "title_generation":
    +           if __task__:
                    return ""
                await asyncio.sleep(60)
                return "A minute has passed."
    """
    if branch := partial_task_branch(ext):
        yield Hit(
            branch.test,
            f"this branch does not take {listed(branch.missed)}, which the server also sends after a message",
            Outcome.WRONG_VALUE,
            "answer the other tasks in short too, under 'if __task__:'",
            effect="the pipe's whole job runs again",
        )

"""OWU8xx: how the server's own functions are called, and what is done with their results."""

from ..extension.base import Extension
from ..extension.running.awaits import is_forgotten
from ..extension.server_use.internals import awaiting, calls_of
from ..extension.server_use.reentry import reentries
from ..extension.server_use.release_guards import is_relied_on, is_sure_attempt
from ..extension.server_use.server_results import tuple_as_text
from ..findings import Hit, Outcome
from ..plans.server_calls import await_server_call, remove_await
from ..python.faults.operations import misfit
from ..server import api, table
from ..server.versions import show
from .base import ERROR, WARNING, Hits, rule


@rule("OWU802", ERROR)
def internal_not_awaited(ext: Extension) -> Hits:
    '''One of the server's coroutines is called without `await`.

    Most methods of `Users`, `Chats`, `Files` and the other tables became coroutines in 0.9.0, and more
    functions have since. Running one in a thread gives a coroutine too. A result that is passed to a
    maybe-await helper, `gather` or `create_task` is fine, and so is a call under a test of the server.

    Fix: adds `await`. Safe if that is the whole remedy: the function is async, the arguments fit, the
    result has kept its type, and the header asks for no release on which the call is sync. Otherwise it is
    unsafe, makes sync helpers and their callers async, and raises the header. Where a function cannot be
    async, as in a constructor, a table's method is waited for in a thread. There is no fix if the call or
    the code that uses its result would still fail.

    Example:
        from open_webui.models.users import Users

        class Tools:
            async def greet(self, __user__: dict = None) -> str:
                """Greet the user."""
    -           user = Users.get_user_by_id(__user__["id"])
    +           user = await Users.get_user_by_id(__user__["id"])
                return f"Hello {user.name}"
    '''
    for call in calls_of(ext, "async"):
        if not is_forgotten(ext, call.call) or not is_relied_on(ext, call):
            continue
        changed = api.since(call.callee.path, ext.server)
        was_sync = changed and api.exists(call.callee.path, table.previous(changed))
        problem = (
            f"{call.callee.label} is a coroutine{f' since {show(changed)}' if changed and was_sync else ''}"
        )
        remedy = "add 'await'" if call.node is call.call.func else "await the call itself, with no thread"
        effect = "without await it never runs and gives no result"
        yield Hit(call.node, problem, Outcome.NEVER_RUNS, remedy, await_server_call(ext, call), effect)


@rule("OWU803", ERROR)
def internal_wrongly_awaited(ext: Extension) -> Hits:
    """A sync function of the server is awaited.

    Its result cannot be awaited, so the line raises TypeError.

    Fix: removes `await`, if the arguments fit. Safe if no release has the function as a coroutine.

    Example:
        from open_webui.utils.misc import get_last_user_message

        class Pipe:
            async def pipe(self, body: dict):
    -           return await get_last_user_message(body["messages"])
    +           return get_last_user_message(body["messages"])
    """
    for call in calls_of(ext, "def"):
        awaited = awaiting(ext, call)
        refusal = misfit(ext.program, awaited.value) if awaited else None
        if (
            not awaited or (refusal and refusal.is_sure) or not is_sure_attempt(ext, call)
        ):  # OWU420 has a sure one.
            continue
        path = call.callee.path
        later = [release for release in table.later(ext.server) if api.lookup(path, release).kind == "async"]
        problem = f"{call.callee.label} is not a coroutine{f' before {show(later[0])}' if later else ''}"
        effect = "awaiting its result raises TypeError"
        yield Hit(
            call.node, problem, Outcome.RAISES, "remove 'await'", remove_await(ext, call, awaited), effect
        )


@rule("OWU813", WARNING, "Filter")
def inlet_reenters(ext: Extension) -> Hits:
    """An inlet asks a model through the server's top-level endpoint, which runs the filters again.

    If the filter is on for the model that it asks, each call leads to the next. `generate_chat_completion`
    from `open_webui.utils.chat` goes straight to the model. Not reported where a test on the way to the
    call may tell the filter's own request from a user's.

    Example:
    -   from open_webui.main import generate_chat_completions as complete
        from open_webui.models.users import Users
    +   from open_webui.utils.chat import generate_chat_completion as complete

        class Filter:
            async def inlet(self, body: dict, __user__: dict, __request__) -> dict:
                user = await Users.get_user_by_id(__user__["id"])
                question = {"model": body["model"], "messages": body["messages"][-1:]}
                print(await complete(__request__, question, user))
                return body
    """
    for call in reentries(ext):
        problem = f"{call.callee.label} from open_webui.main runs the filters of the model that it asks"
        effect = "where this filter is on for that model, its inlet calls itself without end"
        remedy = "use generate_chat_completion from open_webui.utils.chat"
        yield Hit(call.node, problem, Outcome.SERVER_HARMED, remedy, effect=effect)


@rule("OWU814", ERROR)
def internal_result_as_text(ext: Extension) -> Hits:
    """A function of the server now gives a tuple, and the code writes the whole of it into text.

    `upload_image` gave the image's address up to 0.6.41, and has given a pair since. Nothing raises: the
    link just holds the tuple's repr. A result that is only logged is not reported.

    Example:
        from open_webui.models.users import Users
        from open_webui.routers.images import upload_image

        class Pipe:
            async def pipe(self, body: dict, __user__: dict, __request__):
                user = await Users.get_user_by_id(__user__["id"])
    -           url = await upload_image(__request__, b"GIF89a", "image/gif", {}, user)
    +           file, _ = await upload_image(__request__, b"GIF89a", "image/gif", {}, user)
    +           url = f"/api/v1/files/{file.id}/content"
                return f"![dot]({url})"
    """
    for call in calls_of(ext, "def", "async"):
        if (use := tuple_as_text(ext, call)) and is_relied_on(ext, call):
            size = len(api.types_of(call.callee.symbol, ext.server)[0].arguments)
            problem = f"in {show(ext.server)}, {call.callee.label} gives a tuple of {size}"
            effect = f"line {getattr(use.node, 'lineno', 0)} writes its repr into the text"
            yield Hit(
                call.node,
                problem,
                Outcome.WRONG_VALUE,
                "unpack it, and use the part that is meant",
                None,
                effect,
            )

"""What the rules on events and replies claim, held against the server and the source of its page."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest
from client import until
from extensions import EMITTER, action, filter_with, pipe

from owui_lint.rules import RULES
from owui_lint.server import events, replies, versions

SAY = 'await __event_emitter__({"type": "message", "data": {"content": "by event"}})'


@cache
def page_sources():
    """The Svelte files that handle events, from the source maps that the wheel ships."""
    found = {}
    for path in (Path(find_spec("open_webui").origin).parent / "frontend").rglob("*.js.map"):
        text = path.read_text(encoding="utf-8")
        if "const chatEventHandler" in text:
            source_map = json.loads(text)
            found |= zip(source_map["sources"], source_map["sourcesContent"], strict=True)
    return [source for source in found.values() if "const chatEventHandler" in source]


def page_function(name):
    pattern = re.compile(rf"\tconst {name} = .*?\n\t}};", re.S)
    return "\n".join(text for source in page_sources() for text in pattern.findall(source))


def shown(reply):
    """The page shows a reply's `output`."""
    parts = [part for item in reply.get("output", []) for part in item.get("content", [])]
    return "".join(part["text"] for part in parts)


def replies_of(server, code, **more):
    rule = RULES[code]
    return [server.reply(model=server.enable(text), **more) for text in (rule.faulty, rule.corrected)]


def test_the_table_has_the_types_that_the_page_handles():
    handled = set(re.findall(r"(?:\btype|interactionType) === '([^']+)'", page_function("chatEventHandler")))
    handled.discard("code_execution")  # a kind of source
    assert len(handled) > 30
    assert {name for name in handled if not events.is_known(name)} == set()
    assert handled >= {*events.NEEDED_KEY, *events.QUESTIONS}


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (SAY, ""),
        (SAY.replace('"message"', '"chat:completion"'), ""),
        (f'{SAY}\nreturn "returned"', "returned"),
        (f'yield "yielded"\n{SAY}', "yielded"),
        (f'{SAY}\nyield "yielded"', "yielded"),
    ],
)
def test_a_pipes_content_event_is_not_in_the_reply(server, body, text):
    assert shown(server.reply(model=server.enable(pipe(body, EMITTER)))) == text


def test_an_inlets_content_event_starts_the_reply(server):
    server.enable(filter_with("inlet", f"{SAY}\nreturn body", EMITTER), everywhere=True)
    assert shown(server.reply()) == "by eventdone"


def stored(server, reply):
    return server.get(f"v1/chats/{reply['chat_id']}").json()["chat"]["history"]["messages"]


@pytest.mark.parametrize("kind", ["action", "outlet"])
def test_a_late_content_event_leaves_the_output_alone(server, kind):
    text = action(SAY, EMITTER) if kind == "action" else filter_with(kind, f"{SAY}\nreturn body", EMITTER)
    name = server.enable(text, everywhere=True)
    reply = server.reply()
    if kind == "action":
        assert server.action(name, reply).ok
    until(lambda: "by event" in stored(server, reply)[reply["id"]]["content"])
    assert shown(stored(server, reply)[reply["id"]]) == "done"


def test_sources_in_a_completion_event_are_not_stored(server):
    before, after = replies_of(server, "OWU518")
    assert "sources" not in before and after["sources"]
    assert "updateChatById" not in page_function("chatCompletedHandler")


@pytest.mark.parametrize(("passing", "kept"), events.STORED_TWIN.items())
def test_only_the_twin_of_a_passing_event_is_stored(server, passing, kept):
    for kind in (passing, kept):
        body = f'await __event_emitter__({{"type": "{kind}", "data": {{"{kept}": ["a"]}}}})\nreturn "a"'
        assert (kept in server.reply(model=server.enable(pipe(body, EMITTER)))) == (kind == kept)


@pytest.mark.parametrize("kind", events.DATA_READ_BY_SERVER)
def test_data_that_is_no_dict_raises(server, kind):
    body = f'await __event_emitter__({{"type": "{kind}", "data": "a"}})\nreturn "a"'
    assert "no attribute 'get'" in json.dumps(server.reply(model=server.enable(pipe(body, EMITTER)))["error"])


def test_only_a_task_has_no_emitter(server):
    name = server.enable(RULES["OWU517"].faulty)
    assert "noon" in server.api_call(model=name).text
    for kind in ("title", "tags", "follow_up"):
        assert "'NoneType' object is not callable" in server.task(name, kind).text


@pytest.mark.parametrize(
    "result",
    ["3", "body", '["a"]', 'b"a"', '{"content": "a"}', '{"choices": [{"message": {"content": "a"}}]}'],
)
def test_results_that_leave_a_chats_reply_empty(server, result):
    assert shown(server.reply(model=server.enable(pipe(f"return {result}")))) == ""


@pytest.mark.parametrize("chunk", ["3", "None", '["a"]'])
def test_chunks_that_raise(server, chunk):
    assert "startswith" in server.reply(model=server.enable(pipe(f"yield {chunk}")))["error"]["content"]


@pytest.mark.parametrize(
    "chunk",
    [
        {"choices": [{"delta": {"content": "noon"}}]},
        b"noon",
        'data: {"choices": [{"delta": {"content": "noon"}}]}',
    ],
)
def test_without_a_stream_a_chunk_is_written_out(server, chunk):
    name = server.enable(pipe(f"yield {chunk!r}"))
    assert shown(server.reply(model=name)) == "noon"
    assert server.task(name).json()["choices"][0]["message"]["content"] == str(chunk)


def test_a_chat_sends_its_tasks_to_the_pipe(server, tmp_path):
    body = f'open({str(tmp_path)!r} + f"/{{__task__}}", "w").close()\nreturn "a"'
    tasks = replies.chat_tasks(versions.NEWEST)
    server.reply(
        model=server.enable(pipe(body, ", __task__=None")), background_tasks=dict.fromkeys(tasks, True)
    )
    assert until(lambda: {path.name for path in tmp_path.iterdir()} == {"None", *tasks})


def test_a_dotted_id_reaches_the_pipe_whole(server):
    rule = RULES["OWU712"]
    before, after = (
        server.reply(model=f"{server.enable(text)}.gpt-4.1") for text in (rule.faulty, rule.corrected)
    )
    assert (shown(before), shown(after)) == ("Asking 1", "Asking gpt-4.1")


def test_the_page_looks_each_message_of_an_action_up_by_its_id():
    handler = page_function("chatActionHandler")
    assert "history.messages[message.id].content" in handler and "if (message?.id)" not in handler
    assert "setOutputText(history.messages[message.id].output, message.content)" in handler


def test_a_message_that_an_outlet_adds_is_not_stored(server):
    body = """
        body["messages"][-1]["content"] = "edited"
        body["messages"].insert(0, {"role": "assistant", "content": "added"})
        return body
    """
    server.enable(filter_with("outlet", body), everywhere=True)
    reply = server.reply()
    until(lambda: stored(server, reply)[reply["id"]]["content"] == "edited")
    assert "added" not in json.dumps(stored(server, reply))
    assert shown(stored(server, reply)[reply["id"]]) == "done"


def test_an_outlet_that_edits_the_output_too_is_seen(server):
    server.enable(RULES["OWU709"].corrected, everywhere=True)
    reply = server.reply()
    assert until(lambda: shown(stored(server, reply)[reply["id"]]) == "done (checked)")


def test_an_inlets_dict_with_no_messages_fails_the_chat(server):
    server.enable(filter_with("inlet", 'return {"error": "Refused."}'), everywhere=True)
    reply, sent = server.chat()
    assert "Refused" not in json.dumps(reply["error"]) and sent == []


def test_a_stream_hook_has_no_emitter_on_a_plain_api_call(server):
    body = 'await __event_emitter__({"type": "status", "data": {"description": "a"}})\nreturn event'
    server.enable(filter_with("stream", body, EMITTER), everywhere=True)
    assert shown(server.reply()) == "done"
    streamed = server.api_call(stream=True).text
    assert "stream failed" in streamed and "done" not in streamed


@pytest.mark.parametrize("result", ['ValueError("a")', 'httpx.Response(200, text="a")', "lambda: 'a'"])
def test_an_object_is_no_reply(server, result):
    assert shown(server.reply(model=server.enable(pipe(f"return {result}", top="import httpx")))) == ""


def test_a_yielded_exception_fails_the_chat(server):
    reply = server.reply(model=server.enable(pipe('yield ValueError("a")')))
    assert "startswith" in json.dumps(reply["error"])


def test_an_outlet_gets_what_the_inlet_kept_in_the_metadata(server):
    inlet = """
        async def inlet(self, body, __metadata__=None):
            __metadata__["note"] = ValueError()
            return body
    """
    edit = 'body["messages"][-1]["content"] = type(__metadata__["note"]).__name__\nreturn body'
    server.enable(filter_with("outlet", edit, ", __metadata__=None", members=inlet), everywhere=True)
    reply = server.reply()
    assert until(lambda: stored(server, reply)[reply["id"]]["content"] == "ValueError")

"""Text, sources and messages that do not stay in the chat."""

import pytest
from extensions import EMITTER, action, emitting_tool, filter_with, marked_lines, own, pipe
from support import tool


def say(content, kind="message"):
    return f'await __event_emitter__({{"type": "{kind}", "data": {{"content": {content}}}}})'


@pytest.mark.parametrize("kind", ["message", "replace", "chat:message", "chat:message:delta"])
def test_a_tools_content_events_are_lost_from_native_calling_on(kind):
    text = emitting_tool(say('"a"', kind))
    assert [len(own("OWU514", text, server)) for server in ("0.9.6", "0.10.0")] == [0, 1]


@pytest.mark.parametrize(
    "body",
    [
        f"text = outside.look()\n{say('text')}\nreturn text",
        f'text = outside.look()\n{say("text")}\nreturn f"Found: {{text}}"',
        f'found = outside.look()\n{say("str(found)")}\nreturn {{"found": found}}',
        say('"noon"') + '\nreturn "noon"',
        f"text = outside.look()\n{say('text')}\noutside.parts.append(text)\nreturn outside.reply()",
    ],
)
def test_text_that_a_tool_also_returns(body):
    assert own("OWU514", tool(body, EMITTER, "import outside")) == []


@pytest.mark.parametrize(
    "body",
    [
        say('"a"'),
        say('"a"', "chat:completion"),
        say('"a"') + '\nreturn ""',
        say('"a"') + '\nreturn "b"',
        'yield "b"\n' + say('"a"'),
        'if not body.get("stream"):\n    return "a"\n' + say('"a"') + "\nreturn",
        f'text = outside.ask()\n{say("text", "replace")}\nyield "b"',
    ],
)
def test_text_that_a_pipe_sends_only_as_an_event(body):
    assert len(own("OWU514", pipe(body, EMITTER))) == 1


@pytest.mark.parametrize(
    "body",
    [
        say('"a"') + '\nreturn "a"',
        f'text = ""\nfor part in outside.ask():\n    text += part\n    {say("part")}\nreturn text',
        f'ps = []\nfor p in outside.ask():\n    ps.append(p)\n    {say("p")}\nyield "".join(ps)',
        say('""', "replace") + '\nreturn "a"',
    ],
)
def test_a_pipe_that_previews_its_reply(body):
    assert own("OWU514", pipe(body, EMITTER)) == []


def test_an_older_server_keeps_the_events_of_a_pipe_that_gives_no_text():
    silent, streaming = pipe(say('"a"'), EMITTER), pipe('yield "b"\n' + say('"a"'), EMITTER)
    assert own("OWU514", silent, "0.8.12") == []
    assert own("OWU514", streaming, "0.8.12")


def test_the_call_that_hands_a_wrapper_lost_text_is_marked():
    body = """
        async def show(kind, text):
            await __event_emitter__({"type": kind, "data": {"content": text}})
        reply, note = outside.ask(), outside.note()
        await show("message", reply)
        await show("replace", note)
        return reply
    """
    assert marked_lines("OWU514", pipe(body, EMITTER)) == ['await show("replace", note)']


def test_events_after_the_reply_are_hidden_by_its_output():
    late = [action(say('"a"'), EMITTER), filter_with("outlet", say('"a"') + "\nreturn body", EMITTER)]
    for text in late:
        assert [len(own("OWU514", text, server)) for server in ("0.9.6", "0.10.0")] == [0, 1]


def test_an_inlets_event_starts_the_reply():
    assert own("OWU514", filter_with("inlet", say('"a"') + "\nreturn body", EMITTER)) == []


def test_an_action_that_also_edits_the_message():
    body = f'text = outside.ask()\n{say("text")}\nbody["messages"][-1]["content"] += text\nreturn body'
    assert own("OWU514", action(body, EMITTER)) == []


SOURCES = 'await __event_emitter__({"type": "chat:completion", "data": {"sources": outside.sources}})'
FILES = 'await __event_emitter__({"type": "chat:message:files", "data": {"files": outside.files}})'


@pytest.mark.parametrize("body", [SOURCES, FILES])
def test_what_only_the_open_page_sees(body):
    text = pipe(f'{body}\nreturn "a"', EMITTER)
    assert [len(own("OWU518", text, server)) for server in ("0.8.12", "0.9.0")] == [0, 1]


@pytest.mark.parametrize(
    "text",
    [
        pipe(f"{FILES}\n{FILES.replace('chat:message:', '')}", EMITTER),
        pipe(SOURCES.replace("sources", "usage"), EMITTER),
        pipe(
            f'{SOURCES}\nawait Chats.upsert_message_to_chat_by_id_and_message_id("a", "b", outside.message)',
            EMITTER,
            top="from open_webui.models.chats import Chats",
        ),
        action(FILES, EMITTER),
    ],
)
def test_what_is_stored_another_way(text):
    assert own("OWU518", text) == []


@pytest.mark.parametrize(
    "body",
    [
        'body["messages"][-1]["content"] += "!"',
        'body = dict(body)\nfor message in body["messages"][::-1]:\n    self._edit(message)',
        'print({"output": 1})\nbody["messages"][-1]["content"] = "x"',
        'last = body.get("messages", [])[-1]\nlast.update(content="x")',
        'for message in reversed(body["messages"]):\n    self._edit(message)',
        'for m in body["messages"]:\n    if m["role"] == "assistant":\n        self._edit(m)',
        'for m in body["messages"]:\n    if m.get("role") == "user":\n        continue\n    self._edit(m)',
    ],
)
def test_an_outlet_that_edits_only_the_content(body):
    helper = 'def _edit(self, message):\n    message["content"] = "x"'
    text = filter_with("outlet", f"{body}\nreturn body", members=helper)
    assert [len(own("OWU709", text, server)) for server in ("0.9.6", "0.10.0")] == [0, 1]


@pytest.mark.parametrize(
    "body",
    [
        'for m in body["messages"]:\n    if m["role"] == "user":\n        m["content"] += "!"',
        'for m in body["messages"]:\n    if m["role"] != "system":\n        continue\n    m["content"] = ""',
        'last = body["messages"][-1]\nlast["content"] = "x"\nlast["output"] = outside.output',
        'last = body["messages"][-1]\nlast["content"] = "x"\noutside.mend(last.get("output"))',
        'get_last_user_message_item(body["messages"])["content"] = "x"',
        'body["messages"][0]["content"] = "x"',
        'copy = dict(body["messages"][-1])\ncopy["content"] = "x"\nprint(copy)',
    ],
)
def test_an_outlet_whose_edit_is_not_lost(body):
    top = "from open_webui.utils.misc import get_last_user_message_item"
    assert own("OWU709", filter_with("outlet", f"{body}\nreturn body", top=top)) == []


def test_the_page_carries_an_actions_edit_into_the_output_from_012():
    text = action('body["messages"][-1]["content"] += "!"\nreturn body')
    assert [len(own("OWU709", text, server)) for server in ("0.9.6", "0.11.4", "0.12.0")] == [0, 1, 0]


NEW = '{"role": "assistant", "content": "a"}'


@pytest.mark.parametrize(
    "text",
    [
        action(f'body["messages"].append({NEW})\nreturn body'),
        action(f'messages = body.get("messages", [])\nnew = {NEW}\nmessages.insert(0, new)\nreturn body'),
        action(f'body["messages"] = body["messages"] + [{NEW}]\nreturn body'),
        action('body["messages"].append({"id": str(uuid.uuid4())})\nreturn body', top="import uuid"),
        action(f'body["messages"] += [{NEW}]\nreturn body'),
        action(f'return {{"messages": [{NEW}]}}'),
        filter_with("outlet", f'body["messages"].append({NEW})\nreturn body'),
    ],
)
def test_a_new_message_is_lost(text):
    assert len(own("OWU711", text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        action(f'body["messages"].append({NEW})\nawait outside.ask(body)'),
        action(f'messages = list(body["messages"])\nmessages.append({NEW})\nreturn body'),
        action('return {"messages": [{"id": body["id"], "content": "a"}]}'),
        action(f'{say(repr("a"), "notification")}\nreturn {{"messages": [{NEW}]}}', EMITTER),
        filter_with("inlet", f'body["messages"].append({NEW})\nreturn body'),
    ],
)
def test_a_message_that_the_page_is_not_asked_to_add(text):
    assert own("OWU711", text) == []


@pytest.mark.parametrize(("server", "needs_output"), [("0.9.6", False), ("0.11.4", True), ("0.12.0", False)])
def test_the_remedy_is_one_that_the_targets_page_shows(server, needs_output):
    (finding,) = own("OWU711", action(f'body["messages"].append({NEW})\nreturn body'), server)
    assert ('"output"' in finding.message) is needs_output


def test_a_pipes_previews_of_its_reply():
    show = f"async def show(text):\n    {say('outside.plan + text', 'replace')}\n"
    body = show + "await show(outside.draft())\nfinal = outside.ask()\nawait show(final)\n"
    assert own("OWU514", pipe(body + "return final", EMITTER)) == []
    assert len(own("OWU514", pipe(body + 'return ""', EMITTER))) == 1


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ('body["messages"][-1] = {**body["messages"][-1], "content": "a"}', 1),
        ('body["messages"] = [{**message, "content": "a"} for message in body["messages"]]', 1),
        ('body["messages"][-1] = {**body["messages"][-1], "content": "a", "output": []}', 0),
        ('body["messages"][0] = {**body["messages"][0], "content": "a"}', 0),
        ('outside.log({**body["messages"][-1], "content": "a"})', 0),
    ],
)
def test_an_outlet_that_rebuilds_the_reply(edit, expected):
    assert len(own("OWU709", filter_with("outlet", f"{edit}\nreturn body"))) == expected

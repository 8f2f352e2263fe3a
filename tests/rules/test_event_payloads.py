"""What an event holds."""

import pytest
from extensions import emitting_tool, marked_lines, own
from support import assert_marked


def sending(event, channel="__event_emitter__"):
    return emitting_tool(f"await {channel}({event})", top="import json")


@pytest.mark.parametrize(
    ("event", "remedy"),
    [
        ('{"type": "stauts", "data": {"description": "a"}}', "'status'"),
        ('{"type": "Status", "data": outside.data}', "'status'"),
        ('{"type": "chat:mesage", "data": {"content": "a"}}', "'chat:message'"),
        ('{"type": "progress", "data": {"description": "a"}}', '{"type": "status"'),
        ('{"type": "error", "data": {"message": "a"}}', '{"type": "notification"'),
        ('{"type": "file", "data": {"file_id": "a"}}', '"data": {"files": ['),
        ('{"description": "a", "done": True}', '{"type": "status"'),
        ('dict(type="citaton", data={"document": ["a"]})', "'citation'"),
    ],
)
def test_an_event_that_was_meant_to_be_shown(event, remedy):
    (finding,) = own("OWU512", sending(event))
    assert remedy in finding.message


@pytest.mark.parametrize(
    "event",
    [
        '{"type": "my-pipe:step", "data": {"description": "a"}}',
        "{}",
        '{"type": "metrics", "data": {"tokens": 3}}',
        '{"type": "usage", "data": outside.usage}',
        '{"type": "terminal:write_file", "data": {}}',
        '{"type": outside.type, "data": {"description": "a"}}',
        '{**outside.event, "data": {"description": "a"}}',
    ],
)
def test_an_event_for_a_listener_of_its_own(event):
    assert own("OWU512", sending(event)) == []


def test_a_call_that_nothing_answers_is_told_which_types_are_answered():
    (finding,) = own("OWU512", sending('{"type": "ask_model", "data": {}}', "__event_call__"))
    assert "'input'" in finding.message and "status" not in finding.message


@pytest.mark.parametrize(
    "event",
    [
        '{"type": "status"}',
        '{"type": "status", "description": "a"}',
        '{"type": "status", "data": "a"}',
        '{"type": "status", "data": {"message": "a", "done": True}}',
        '{"type": "status", "data": {"message": "a", "hidden": False}}',
        '{"type": "status", "data": {"descripton": "a", "hidden": outside.hidden}}',
        '{"type": "status", "data": {"descripton": "a", "action": outside.action}}',
        '{"type": "notification", "data": {"type": "info", "message": "a"}}',
        '{"type": "citation", "data": {"source": {"name": "a"}}}',
        '{"type": "embeds", "data": {"html": "a"}}',
    ],
)
def test_the_content_is_not_where_the_page_looks(event):
    assert len(own("OWU513", sending(event))) == 1


@pytest.mark.parametrize(
    "event",
    [
        '{"type": "status", "data": {"done": True}}',
        '{"type": "status", "data": {"action": "thinking", "done": True, "hidden": True}}',
        '{"type": "status", "data": {"action": "sources_retrieved", "count": 2}}',
        '{"type": "status", "data": {**outside.data, "done": True}}',
        '{"type": "status", "data": outside.data}',
        '{"type": "citation", "data": {"type": "code_execution", "id": "a"}}',
    ],
)
def test_an_event_that_needs_no_more(event):
    assert own("OWU513", sending(event)) == []


def test_events_are_followed_through_helpers_and_filled_dicts():
    assert_marked('''
        class Tools:
            def _status(self, text):
                return {"type": "status", "data": {"message": text}}
            async def _cite(self, emit, text: str):
                await emit({"type": "citation", "data": {"document": text}})  # OWU515
            async def run(self, query: str, __event_emitter__=None):
                """Run.

                :param query: What to look for.
                """
                await __event_emitter__(self._status("a"))  # OWU513
                await self._cite(__event_emitter__, query)
                data = {"done": False, "count": 1}
                data["description"] = "a"
                await __event_emitter__({"type": "status", "data": data})
                event = {"type": "notification"}
                event.update(data={"content": "a"})
                await __event_emitter__(event)
                return ""
    ''')


def test_a_wrapper_is_judged_call_by_call():
    text = emitting_tool("""
        async def send(kind, data):
            await __event_emitter__({"type": kind, "data": data})
        await send("status", {"description": "a"})
        await send("notification", {"content": "a"})
        await send("notification", {"description": "a"})
        await send("progress", {"description": "a"})
    """)
    assert marked_lines("OWU513", text) == ['await send("notification", {"description": "a"})']
    assert marked_lines("OWU512", text) == ['await send("progress", {"description": "a"})']


@pytest.mark.parametrize(
    ("document", "count"),
    [
        ('"a"', 1),
        ('f"{self}"', 1),
        ("json.dumps(outside.found)", 1),
        ('", ".join(outside.found)', 1),
        ('{"text": "a"}', 1),
        ('["a"]', 0),
        ('("a",)', 0),
        ("outside.found", 0),
    ],
)
def test_a_document_must_be_a_list(document, count):
    event = f'{{"type": "source", "data": {{"document": {document}}}}}'
    assert len(own("OWU515", sending(event))) == count


def test_data_that_is_chosen_to_go_with_the_type():
    text = emitting_tool("""
        async def send(kind, text):
            data = {"description": text} if kind == "status" else {"content": text}
            await __event_emitter__({"type": kind, "data": data})
        await send("status", "a")
        await send("notification", "a")
    """)
    assert own("OWU513", text) == []


def test_an_emitter_in_a_dataclass():
    top = "from dataclasses import dataclass\n@dataclass\nclass Context:\n    send: object"
    body = 'await Context(__event_emitter__).send({"type": "stauts", "data": {"description": "a"}})'
    assert len(own("OWU512", emitting_tool(body, top=top))) == 1

"""What a pipe hands back, in a chat and in a background task."""

import pytest
from extensions import EMITTER, own, pipe

WHOLE = '{"choices": [{"message": {"content": "a"}}]}'
CHUNK = '{"choices": [{"delta": {"content": "a"}}]}'
HELPERS = f"""
    def _parts(self):
        return ["a", "b"]
    async def _chunks(self):
        yield {CHUNK}
"""


def count(rule, body, parameters="", server=None):
    return len(own(rule, pipe(body, parameters, top="import json", members=HELPERS), server))


@pytest.mark.parametrize(
    "body",
    [
        "print(body)",
        'return {"content": "a"}',
        'reply = {}\nreply["text"] = "a"\nreturn reply',
        'return ["a", "b"]',
        "return self._parts()",
        'return "a", 200',
        "return 3",
        "return body",
        f"return {WHOLE}",
        "yield 3",
        "yield None",
        'yield ["a"]',
    ],
)
def test_what_is_no_reply(body):
    assert count("OWU704", body) == 1


@pytest.mark.parametrize(
    "body",
    [
        'return "a"',
        'return iter("ab")',
        'return {"error": {"detail": "no"}}',
        f"return {CHUNK}",
        f'if not body.get("stream"):\n    return {WHOLE}\nreturn "a"',
        f'if body.get("stream", False):\n    return self._chunks()\nreturn {WHOLE}',
        'raise Exception("Not yet.")',
        'if body["messages"]:\n    return "a"',
        'yield "a"',
    ],
)
def test_replies_that_the_server_reads(body):
    assert count("OWU704", body) == 0


def test_a_pipe_that_answers_by_events_is_left_to_that_rule():
    assert (
        count("OWU704", 'await __event_emitter__({"type": "message", "data": {"content": "a"}})', EMITTER)
        == 0
    )


@pytest.mark.parametrize(
    "body",
    [
        f"yield {CHUNK}",
        'yield b"a"',
        'yield f"data: {json.dumps(outside.chunk)}"',
        'yield "data: [DONE]"',
        "return self._chunks()",
        "async for chunk in self._chunks():\n    yield chunk",
    ],
)
def test_chunks_that_become_the_text_of_a_task(body):
    assert count("OWU710", body) == 1


@pytest.mark.parametrize(
    "body",
    [
        'yield "a"',
        f'if body.get("stream"):\n    yield {CHUNK}\nelse:\n    yield "a"',
        'streams = body.get("stream", False)\nif not streams:\n    return "a"\nreturn self._chunks()',
        'def pick(streams):\n    return self._chunks() if streams else "a"\nreturn pick(body["stream"])',
        """
        async def relay(chunks):
            async for chunk in chunks:
                yield chunk
        return relay(self._chunks()) if body["stream"] else relay(outside.texts())
        """,
        f'if __task__:\n    yield "a"\n    return\nyield {CHUNK}',
        'return "".join([chunk["choices"][0]["delta"]["content"] async for chunk in self._chunks()])',
    ],
)
def test_chunks_that_only_a_stream_gets(body):
    assert count("OWU710", body, ", __task__=None") == 0


JOB = "return await outside.research(body)"


@pytest.mark.parametrize(
    ("test", "server", "missed"),
    [
        ('__task__ == "title_generation"', None, "'tags_generation', 'follow_up_generation'"),
        ("__task__ == TASKS.TITLE_GENERATION", "0.6.5", "'tags_generation'"),
        ('__task__ in ("title_generation", "tags_generation")', None, "'follow_up_generation'"),
    ],
)
def test_a_pipe_that_spares_only_some_tasks_its_work(test, server, missed):
    top = "from open_webui.constants import TASKS"
    text = pipe(f'if {test}:\n    return "Title"\n{JOB}', ", __task__=None", top=top)
    (finding,) = own("OWU713", text, server)
    assert f" {missed}," in finding.message


@pytest.mark.parametrize(
    "body",
    [
        JOB,
        f'if __task__:\n    return ""\n{JOB}',
        f'if __task__ == "title_generation":\n    return "Title"\nif __task__:\n    return ""\n{JOB}',
        f'if __task__ == "function_calling":\n    return ""\n{JOB}',
        f'if __task__ == "title_generation":\n    print("title")\n{JOB}',
        'if __task__ == "title_generation":\n    return "Title"\nreturn "a"',
        'if __task__ == "title_generation":\n    return "Title"\nreturn await outside.ask(body, __task__)',
    ],
)
def test_a_pipe_that_treats_the_tasks_of_a_chat_alike(body):
    assert count("OWU713", body, ", __task__=None") == 0


@pytest.mark.parametrize(
    "body",
    [
        "try:\n    return json.dumps(body)\nexcept Exception as error:\n    return error",
        "try:\n    yield json.dumps(body)\nexcept Exception as error:\n    yield error",
        'import requests\nreturn requests.post("u")',
        'async def chunks():\n    yield "a"\nreturn chunks',
    ],
)
def test_objects_that_are_no_reply(body):
    assert count("OWU704", body) == 1


def test_a_pipe_that_shows_an_embed_needs_no_text():
    body = 'await __event_emitter__({"type": "embeds", "data": {"embeds": ["<p>a</p>"]}})\nreturn body'
    assert count("OWU704", body, EMITTER) == 0

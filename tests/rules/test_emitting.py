"""How an event is sent."""

import asyncio

import pytest
from extensions import EMITTER, emitting_tool, filter_with, own, pipe
from support import assert_marked, fixed, load, tool

STATUS = '{"type": "status", "data": {"description": "a"}}'
NOOP = "import asyncio, inspect, json\nasync def noop(event):\n    pass"


@pytest.mark.parametrize(
    "body",
    [
        f"__event_emitter__({STATUS})",
        f"emit = __event_emitter__ or noop\nemit({STATUS})",
        f"if emit := __event_emitter__:\n    emit({STATUS})",
        f"__event_emitter__ and __event_emitter__({STATUS})",
        f"def tell():\n    __event_emitter__({STATUS})\ntell()",
        f"self._emit = __event_emitter__\nself._emit({STATUS})",
        'if __event_call__({"type": "confirmation", "data": {"title": "Sure?"}}):\n    print()',
    ],
)
def test_an_event_that_is_not_awaited(body):
    assert len(own("OWU510", emitting_tool(body, top=NOOP))) == 1


@pytest.mark.parametrize(
    "body",
    [
        f"await __event_emitter__({STATUS})",
        f"sent = __event_emitter__({STATUS})\nawait sent",
        f"asyncio.create_task(__event_emitter__({STATUS}))",
        f"await asyncio.gather(*[__event_emitter__({STATUS}) for _ in 'ab'])",
        f"def tell():\n    return __event_emitter__({STATUS})\nawait tell()",
        f"sent = __event_emitter__({STATUS})\nif inspect.isawaitable(sent):\n    await sent",
        f"""
        if asyncio.iscoroutinefunction(__event_emitter__):
            await __event_emitter__({STATUS})
        else:
            __event_emitter__({STATUS})
        """,
    ],
)
def test_an_event_that_is_sent(body):
    assert own("OWU510", emitting_tool(body, top=NOOP)) == []


def test_the_emitter_is_followed_through_a_wrapper_class():
    assert_marked('''
        class Emitter:
            def __init__(self, send=None):
                self.send = send
            async def status(self, text):
                self.send({"type": "status", "data": {"description": text}})  # OWU510
            async def unused(self, text):
                self.send({"type": "message", "data": {"content": text}})
        class Tools:
            async def run(self, __event_emitter__=None):
                """Run."""
                await Emitter(__event_emitter__).status("a")
                return ""
    ''')


def test_the_fixed_tool_sends_its_event_and_gives_the_same_result():
    text, sent = emitting_tool(f"__event_emitter__({STATUS})"), []

    async def emitter(event):
        sent.append(event["type"])

    assert asyncio.run(load(fixed(text)).run(emitter)) == "done"
    assert sent == ["status"]


def test_awaiting_an_event_in_a_sync_tool_is_unsafe():
    body = f'__event_emitter__({STATUS})\nreturn ""'
    text = tool(body, EMITTER, keyword="def")
    assert [finding.safety for finding in own("OWU510", text)] == ["unsafe"]
    assert fixed(text, unsafe=True) == tool(f"await {body}", EMITTER)


@pytest.mark.parametrize(
    ("call", "safety"),
    [
        (f"__event_emitter__({STATUS})", "safe"),
        ('__event_emitter__({"type": "notification", "data": {"content": "a"}})', "safe"),
        ('__event_emitter__({"type": "execute", "data": {"code": "location.reload()"}})', "unsafe"),
        ('__event_emitter__({"type": "replace", "data": {"content": "a"}})', "unsafe"),
        ("__event_emitter__(outside.event)", "unsafe"),
        (f"(__event_emitter__ or outside.log if outside.verbose else outside.log)({STATUS})", "unsafe"),
        ('__event_call__({"type": "confirmation", "data": {"title": "a"}})', "unsafe"),
        ('__event_emitter__("Looking")', None),
        ('__event_emitter__({"type": "citation", "data": {"document": "a"}})', None),
        ('__event_emitter__({"type": "status", "data": {"description": "a", "seen": {1}}})', None),
    ],
)
def test_only_a_sound_event_that_informs_is_safe_to_await(call, safety):
    assert [finding.safety for finding in own("OWU510", emitting_tool(call))] == [safety]


@pytest.mark.parametrize(
    "arguments",
    [
        '"Looking"',
        'f"Looking for {self}"',
        '"status", {}',
        'type="status", data={}',
        "",
        f"[{STATUS}]",
        f"json.dumps({STATUS})",
        '{"type": "citation", "data": "text"}',
        '{"type": "files", "data": [{"url": "a"}]}',
    ],
)
def test_a_call_that_raises(arguments):
    assert own("OWU511", emitting_tool(f"await __event_emitter__({arguments})", top=NOOP))


@pytest.mark.parametrize("arguments", [STATUS, f"event_data={STATUS}", "*outside.events", "outside.event"])
def test_a_call_that_fits(arguments):
    assert own("OWU511", emitting_tool(f"await __event_emitter__({arguments})")) == []


@pytest.mark.parametrize(("channel", "count"), [("__event_emitter__", 1), ("__event_call__", 0)])
def test_a_question_needs_the_channel_that_answers(channel, count):
    body = f'question = {{"type": "input", "data": {{"title": "Name?"}}}}\nprint(await {channel}(question))'
    assert len(own("OWU516", emitting_tool(body))) == count


EMIT = f"await __event_emitter__({STATUS})"
HELPERS = f"""
    async def _tell(self, emit):
        await emit({STATUS})
    async def _tell_if_possible(self, emit):
        if emit is not None:
            await emit({STATUS})
"""


@pytest.mark.parametrize(
    "body",
    [
        EMIT,
        f'if not body:\n    return ""\n{EMIT}',
        f'if body["messages"]:\n    {EMIT}',
        f"print(__task__)\n{EMIT}",
        f'if __task__ == "title_generation":\n    return "Title"\n{EMIT}',
        f"try:\n    {EMIT}\nexcept KeyError:\n    pass",
        "await self._tell(__event_emitter__)",
    ],
)
def test_a_task_reaches_the_emitter(body):
    text = pipe(f'{body}\nreturn "a"', f"{EMITTER}, __task__=None", members=HELPERS)
    (finding,) = own("OWU517", text)
    assert "API" not in finding.message


@pytest.mark.parametrize(
    "body",
    [
        f"if __event_emitter__:\n    {EMIT}",
        f"if callable(__event_emitter__):\n    {EMIT}",
        f'if __event_emitter__ is None:\n    return ""\n{EMIT}',
        f'if __task__:\n    return ""\n{EMIT}',
        f'if __task__ is not None:\n    return ""\n{EMIT}',
        f'if __task__ and __task__ != "generation":\n    return ""\n{EMIT}',
        f'if __metadata__.get("task"):\n    return ""\n{EMIT}',
        f'if str(body["messages"][-1]["content"]).startswith("/setup"):\n    {EMIT}',
        f'if body.get("stream"):\n    {EMIT}',
        f"__event_emitter__ = __event_emitter__ or noop\n{EMIT}",
        f"try:\n    {EMIT}\nexcept Exception:\n    pass",
        "await self._tell_if_possible(__event_emitter__)",
        "if __event_emitter__:\n    await self._tell(__event_emitter__)",
    ],
)
def test_no_task_reaches_the_emitter(body):
    parameters = f"{EMITTER}, __task__=None, __metadata__=None"
    assert own("OWU517", pipe(f'{body}\nreturn "a"', parameters, top=NOOP, members=HELPERS)) == []


@pytest.mark.parametrize(
    ("hook", "body", "server", "count"),
    [
        ("stream", EMIT, "0.9.0", 1),
        ("stream", EMIT, "0.8.12", 0),
        ("stream", f"if __event_emitter__:\n    {EMIT}", "0.9.0", 0),
        ("inlet", EMIT, "0.9.0", 0),
    ],
)
def test_a_stream_has_no_emitter_on_a_plain_api_call(hook, body, server, count):
    assert len(own("OWU517", filter_with(hook, f"{body}\nreturn {{}}", EMITTER), server)) == count


SEND = f"await __event_emitter__({STATUS})"
LATER = f"async def later():\n    {SEND}\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"{LATER}asyncio.create_task(later())", 0),
        (f"{LATER}task = asyncio.create_task(later())\nawait task", 1),
        (f"asyncio.create_task(__event_emitter__({STATUS}))", 1),
        (f"try:\n    outside.ask()\nexcept Exception:\n    {SEND}", 0),
        (f"try:\n    {SEND}\nexcept Exception:\n    {SEND}", 1),
        (f"if outside.is_down:\n    {SEND}\n    return None", 1),
    ],
)
def test_a_missing_emitter_counts_if_its_error_ends_the_task(body, expected):
    assert len(own("OWU517", pipe(f'{body}\nreturn "a"', EMITTER, top="import asyncio"))) == expected


@pytest.mark.parametrize(
    ("body", "remedy"),
    [
        (SEND, "put the call under 'if __event_emitter__:', or declare __task__"),
        (f"{SEND}\n{SEND}", "put this call and 1 more under"),
        ('answer = await __event_call__({"type": "input", "data": {}})', "declare __task__"),
    ],
)
def test_the_remedy_covers_each_call_of_a_missing_emitter(body, remedy):
    (finding,) = own("OWU517", pipe(f'{body}\nreturn "a"', f"{EMITTER}, __event_call__=None"))
    assert finding.remedy.startswith(remedy)

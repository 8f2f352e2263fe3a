"""OWU5xx."""

import pytest
from support import assert_marked, codes, findings, fixed, tool


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (", __user__", ", __user__=None"),
        (", __user__: dict, __id__,  # who\n", ", __user__: dict = None, __id__=None,  # who\n"),
        (", *, __user__, _a=1", ", *, __user__=None, _a=1"),
    ],
)
def test_defaults_are_added(before, after):
    assert fixed(tool('return ""', before)) == tool('return ""', after)


def test_no_default_before_a_required_parameter():
    found = findings(tool('return ""', ", __user__, city: str"))
    assert [finding.safety for finding in found if finding.code == "OWU501"] == [None]


def test_a_misspelt_name_is_renamed_with_its_uses():
    text = tool('def name():\n    return f"{__usr__}"\nreturn name() + str(__usr__)', ", __usr__=None")
    assert "did you mean '__user__'" in findings(text)[0].message
    assert fixed(text) == text.replace("__usr__", "__user__")


CASES = {
    "names by hook": """
        class Filter:
            async def inlet(self, body, __chat_id__, __files__=None, __task__=None):
                return body if __task__ or body.get("task") else body
            async def outlet(self, body, __chat_id__):  # OWU502
                return body
            async def stream(self, event, user=None):  # OWU502
                return user and event
    """,
    "a wrapper class": '''
        class Emitter:
            def __init__(self, send=None):
                self.send = send
            async def status(self, text):
                self.send({"type": "status", "data": {"description": text}})  # OWU510
            async def emit(self, kind, data):
                await self.send({"type": kind, "data": data})  # OWU512
            async def unused(self, text):
                await self.send({"type": "message", "data": {"content": text}})
        class Tools:
            async def run(self, __event_emitter__=None):
                """Run."""
                emitter = Emitter(__event_emitter__)
                await emitter.status("a")
                await emitter.emit("notification", {"content": "a"})
                await emitter.emit("progress", {})
                emitter.status("b")  # OWU405
                return ""
    ''',
    "a helper and a closure": '''
        import asyncio
        class Tools:
            async def _cite(self, emit, text: str):
                await emit({"type": "citation", "data": {"document": text}})  # OWU515
            async def run(self, __event_emitter__=None):
                """Run."""
                async def tell(text):
                    await __event_emitter__({"type": "notification", "data": {"message": text}})  # OWU513
                def passed_on(event):
                    return __event_emitter__(event)
                await tell("a")
                await passed_on({"type": "status", "data": {"done": True}})
                await self._cite(__event_emitter__, self._text)
                asyncio.create_task(__event_emitter__({"type": "status", "data": {"description": "a"}}))
                data = {"done": False}
                data["description"] = "a"
                await __event_emitter__({"type": "status", "data": data})
                return ""
    ''',
    "a pipe that streams events and returns the text": """
        class Pipe:
            async def pipe(self, body, __event_emitter__=None):
                if not __event_emitter__:
                    return "a"
                await __event_emitter__({"type": "message", "data": {"content": "a"}})
                return "a"
    """,
    "state between hooks": """
        class Filter:
            async def inlet(self, body, __user__):
                self.name = __user__["name"]  # OWU505
                return body
            async def outlet(self, body):
                print(self.name)
                return body
    """,
    "state in a global, set by a helper": """
        import asyncio
        CHAT = None
        def remember(chat):
            global CHAT
            CHAT = chat  # OWU505
        class Pipe:
            async def pipe(self, body, __chat_id__):
                remember(__chat_id__)
                await asyncio.sleep(0)
                return CHAT
    """,
    "state that is safe": """
        import asyncio
        class Job:
            def __init__(self, user):
                self.user = user
        class Pipe:
            async def pipe(self, body, __user__, __chat_id__):
                self.names[__chat_id__] = __user__["name"]
                self.user = __user__
                name = self.user["name"]
                self.count = len(body)
                job = Job(__user__)
                await asyncio.sleep(0)
                return f"{name}{self.names[__chat_id__]}{self.count}{job.user}"
    """,
    "one tool that calls another": '''
        class Tools:
            async def name(self, __user__):  # OWU501
                """Name the user."""
                return __user__["name"]
            async def greet(self):
                """Greet the user."""
                return await self.name()  # OWU504
    ''',
    "a user that is checked first": """
        class Action:
            async def action(self, body, __user__):
                return __user__["id"] if isinstance(__user__, dict) else __user__.id
    """,
}


@pytest.mark.parametrize("text", CASES.values(), ids=CASES)
def test_injected_values_are_followed(text):
    assert_marked(text)


def test_awaiting_an_event_in_a_sync_tool_is_unsafe():
    call = '__event_emitter__({"type": "status", "data": {"description": "a"}})\nreturn ""'
    text = tool(call, ", __event_emitter__=None", keyword="def")
    assert [finding.safety for finding in findings(text) if finding.code == "OWU510"] == ["unsafe"]
    assert fixed(text, unsafe=True) == tool(f"await {call}", ", __event_emitter__=None")


def test_content_events_survive_before_native_calling():
    text = tool(
        'await __event_emitter__({"type": "message", "data": {"content": "a"}})\nreturn ""',
        ", __event_emitter__=None",
    )
    assert (codes(text, "0.9.6"), codes(text, "0.10.0")) == ([], ["OWU514"])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return self._name(__user__)", ["OWU503"]),
        ("return self._name(person=__user__)", ["OWU503"]),
        ("return self._name(__user__) + self._name(self._other)", []),
        ('return "" if isinstance(__user__, dict) else self._name(__user__)', []),
    ],
)
def test_the_user_is_followed_into_a_helper(body, expected):
    helper = "def _name(self, person):\n    return person.name"
    assert codes(tool(body, ", __user__=None", members=helper)) == expected


@pytest.mark.parametrize(("guard", "expected"), [("self._userlock", []), ("GATE", ["OWU505"])])
def test_a_lock_protects_shared_state_and_a_semaphore_does_not(guard, expected):
    body = f"""
        async with {guard}:
            self._user = __user__
            await asyncio.sleep(0)
            return self._user["name"]
    """
    assert codes(tool(body, ", __user__=None", top="import asyncio\nGATE = asyncio.Semaphore(5)")) == expected

"""OWU505."""

import asyncio

import pytest
from support import code, findings, load, tool

from owui_lint.findings import Outcome

TOP = "import asyncio, contextlib, copy, threading, time\nGATE = asyncio.Lock()\nSOME = asyncio.Semaphore(5)"
PAUSE = "await asyncio.sleep(0)"


def leaks(text):
    return [finding for finding in findings(text) if finding.code == "OWU505"]


def assert_marked(text):
    marked = [number for number, line in enumerate(code(text).split("\n"), 1) if line.endswith("# OWU505")]
    assert [finding.line for finding in leaks(text)] == marked


def mixes_users(text):
    """Whether two calls at once give other answers than two calls in turn."""
    users = [{"id": "1", "name": "Ada"}, {"id": "2", "name": "Bob"}]

    async def in_turn(tools):
        return [await tools.run(__user__=user) for user in users]

    async def at_once(tools):
        return await asyncio.gather(*(tools.run(__user__=user) for user in users))

    return asyncio.run(in_turn(load(text))) != asyncio.run(at_once(load(text)))


MEMBERS = f"""
def __init__(self):
    self._headers, self._names, self._slow = {{}}, {{}}, False
    self._guard = asyncio.Lock()
    self._box = Box()
def _keep(self, value):
    self._kept = value
def _read(self):
    return self._kept
@property
def _shown(self):
    return self._kept
async def _wait(self):
    {PAUSE}
async def _slowly(self, value):
    self._kept = value
    {PAUSE}
    return self._kept
@contextlib.asynccontextmanager
async def _alone(self):
    async with self._guard:
        yield
"""
BOX = """
class Box:
    def __init__(self, value=None):
        self.value = value
    def put(self, value):
        self.value = value
"""
LEAKING = [
    f'self._a = __user__["name"]\n{PAUSE}\nreturn self._a',
    f"self._a = f\"/data/{{__user__['id']}}\"\n{PAUSE}\nreturn self._a",
    f'self._a = "/data/" + __user__.get("id", "").strip()\n{PAUSE}\nreturn self._a',
    f'self._a = {{"who": __user__["id"]}}\n{PAUSE}\nreturn self._a["who"]',
    f'self._a = copy.deepcopy(__user__)\n{PAUSE}\nreturn self._a["id"]',
    f'user = __user__ or {{}}\nself._a: str = user["id"]\n{PAUSE}\nreturn self._a',
    f'self._a, other = __user__["id"], 1\n{PAUSE}\nreturn self._a',
    f'me = self\nme._a = __user__["id"]\n{PAUSE}\nreturn me._a',
    f'self._headers["X-User"] = __user__["id"]\n{PAUSE}\nreturn dict(self._headers)',
    f'self._headers.update({{"X-User": __user__["id"]}})\n{PAUSE}\nreturn dict(self._headers)',
    f'self._a = ""\nself._a += __user__["id"]\n{PAUSE}\nreturn self._a',
    f'self._a = []\nself._a.append(__user__["id"])\n{PAUSE}\nreturn list(self._a)',
    f'setattr(self._box, "value", __user__["id"])\n{PAUSE}\nreturn self._box.value',
    f'Tools._a = __user__["id"]\n{PAUSE}\nreturn self._a',
    f'self._a = __user__["id"]\ntry:\n    {PAUSE}\nfinally:\n    return self._a',
    f'self._a = __user__["id"]\nmatch 1:\n    case 1:\n        {PAUSE}\nreturn self._a',
    f'self._a = __user__["id"]\nwhile True:\n    {PAUSE}\n    break\nreturn self._a',
    f'self._box.value = __user__["id"]\n{PAUSE}\nreturn self._box.value',
    f'self._a = Box(__user__["id"])\n{PAUSE}\nreturn self._a.value',
    'self._keep(__user__["id"])\nawait self._wait()\nreturn self._read()',
    f'self._keep(__user__["id"])\n{PAUSE}\nreturn self._shown',
    'return await self._slowly(__user__["id"])',
    f'self._a = __user__["id"]\nfor _ in "ab":\n    seen = self._a\n    {PAUSE}\nreturn seen',
    f'self._a = __user__["id"]\ntry:\n    {PAUSE}\n    1 / 0\nexcept ZeroDivisionError:\n    return self._a',
    f'async with SOME:\n    self._a = __user__["id"]\n    {PAUSE}\n    return self._a',
    f'self._a = __user__["id"]\n{PAUSE}\nasync with GATE:\n    return self._a',
    f'async with GATE:\n    self._a = __user__["id"]\n{PAUSE}\nreturn self._a',
    f'global LAST\nLAST = __user__["id"]\n{PAUSE}\nreturn LAST',
    f'self._a = __user__["id"]\nasync def later():\n    {PAUSE}\n    return self._a\nreturn await later()',
    'self._keep(__user__["id"])\nawait self._wait()\nreturn await asyncio.to_thread(self._read)',
]
SOUND = [
    f'self._a = __user__["id"]\nname = self._a\n{PAUSE}\nreturn name',
    f'self._names[__user__["id"]] = __user__["name"]\n{PAUSE}\nreturn self._names[__user__["id"]]',
    f'self._headers["X-User"] = __user__["id"]\n{PAUSE}\nreturn self._headers.get("Accept")',
    f'self._a = __user__["id"]\n{PAUSE}\nself._a = __user__["id"]\nreturn self._a',
    f'self._a = __user__["id"]\nif self._slow:\n    {PAUSE}\nelse:\n    return self._a',
    f'self._a = __user__["id"]\nif self._slow:\n    {PAUSE}\n    return ""\nreturn self._a',
    f'async with GATE:\n    self._a = __user__["id"]\n    {PAUSE}\n    return self._a',
    'async with self._guard:\n    return await self._slowly(__user__["id"])',
    'async with self._alone():\n    return await self._slowly(__user__["id"])',
    'await GATE.acquire()\ntry:\n    return await self._slowly(__user__["id"])\nfinally:\n    GATE.release()',
    f'box = Box()\nbox.put(__user__["id"])\n{PAUSE}\nreturn box.value',
    f'other = Tools()\nother._a = __user__["id"]\n{PAUSE}\nreturn other._a',
    'return await copy.copy(self)._slowly(__user__["id"])',
    f'self._a = "constant"\n{PAUSE}\nreturn self._a',
]


def with_body(body):
    return tool(body, ", __user__=None", top=TOP + BOX, members=MEMBERS)


@pytest.mark.parametrize("body", LEAKING)
def test_data_that_another_call_replaces_is_reported(body):
    assert mixes_users(with_body(body))
    assert [finding.outcome for finding in leaks(with_body(body))] == [Outcome.DATA_LEAKS]


@pytest.mark.parametrize("body", SOUND)
def test_data_that_stays_with_its_call_is_not(body):
    assert not mixes_users(with_body(body))
    assert leaks(with_body(body)) == []


CASES = {
    "between hooks": """
        class Filter:
            async def inlet(self, body, __user__):
                self.name = __user__["name"]  # OWU505
                return body
            async def outlet(self, body):
                print(self.name)
                return body
    """,
    "in a global, set by a helper": """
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
    "the chat's messages": """
        import asyncio
        class Pipe:
            async def pipe(self, body, __user__):
                self.question = body["messages"][-1]["content"]  # OWU505
                await asyncio.sleep(0)
                return self.question
    """,
    "in a stream that is read later": """
        class Pipe:
            async def pipe(self, body, __user__):
                self.name = __user__["name"]  # OWU505
                return self._words()
            async def _words(self):
                yield "Hello "
                yield self.name
    """,
    "a clock started in one hook and read in another": """
        import time
        class Filter:
            def inlet(self, body, __user__):
                self.began = time.time()  # OWU505
                return body
            def outlet(self, body):
                print(time.time() - self.began)
                return body
    """,
    "the age of a cache, and a rate limit": """
        import asyncio, time
        class Filter:
            async def inlet(self, body, __user__):
                if time.time() - self.fetched > 60:
                    self.fetched = time.time()
                await asyncio.sleep(max(0, self.last + 1 - time.time()))
                self.last = time.time()
                return body
            def outlet(self, body):
                print(time.time() - self.fetched, self.last)
                return body
    """,
    "user valves merged into the admin's": """
        import asyncio
        from pydantic import BaseModel
        class Pipe:
            class Valves(BaseModel):
                tone: str = "plain"
            class UserValves(BaseModel):
                tone: str = "plain"
            def __init__(self):
                self.valves = self.Valves()
            def _merge(self, personal):
                merged = {**self.valves.model_dump(), **personal.model_dump()}
                self.valves = self.Valves(**merged)  # OWU505
            async def pipe(self, body, __user__):
                self._merge(__user__["valves"])
                await asyncio.sleep(1)
                return self.valves.tone
    """,
    "valves, which the server replaces between hooks": """
        from pydantic import BaseModel
        class Filter:
            class Valves(BaseModel):
                name: str = ""
            def __init__(self):
                self.valves = self.Valves()
            def inlet(self, body, __user__):
                self.valves.name = __user__["name"]
                return body
            def outlet(self, body):
                print(self.valves.name)
                return body
    """,
    "a fresh instance for each call": """
        import asyncio
        class Pipe:
            async def pipe(self, body, __user__=None):
                worker = Pipe()
                worker._user = __user__
                return await worker._go()
            async def _go(self):
                await asyncio.sleep(0)
                return self._user["name"]
    """,
    "a reply that is gathered from the stream": """
        class Filter:
            def inlet(self, body, __user__):
                self.reply = ""
                return body
            def stream(self, event):
                self.reply += str(event)  # OWU505
                return event
            def outlet(self, body):
                print(self.reply)
                return body
    """,
    "a log and a total that are meant for all": """
        import asyncio, time
        class Filter:
            async def inlet(self, body, __user__):
                self.log = [entry for entry in self.log if entry] + [(__user__["id"], time.time())]
                self.total += len(body["messages"])
                await asyncio.sleep(0)
                return body
            def outlet(self, body):
                print(self.log, self.total)
                return body
    """,
    "a property that keeps its value by task": """
        import asyncio, contextvars
        USER = contextvars.ContextVar("user")
        class Pipe:
            @property
            def user(self):
                return USER.get()
            @user.setter
            def user(self, value):
                USER.set(value)
            async def pipe(self, body, __user__):
                self.user = __user__
                await asyncio.sleep(0)
                return self.user["name"]
    """,
    "a helper object that is built once": """
        import asyncio
        class Teller:
            def use(self, emitter):
                self.emitter = emitter  # OWU505
            async def tell(self):
                await self.emitter({"type": "status", "data": {"description": "a"}})
        class Pipe:
            def __init__(self):
                self.teller = Teller()
            async def pipe(self, body, __event_emitter__):
                self.teller.use(__event_emitter__)
                await asyncio.sleep(0)
                await self.teller.tell()
                return "a"
    """,
    "what one tool keeps for another": '''
        class Tools:
            async def choose(self, zone: str):
                """Choose."""
                self._zone = zone
                return zone
            async def show(self, __user__=None):
                """Show."""
                return self._zone
    ''',
    "what is the same for every user": """
        import asyncio
        class Pipe:
            async def pipe(self, body, __request__):
                self.app = __request__.app
                await asyncio.sleep(0)
                return str(self.app)
    """,
}


@pytest.mark.parametrize("text", CASES.values(), ids=CASES)
def test_other_kinds_of_extension(text):
    assert_marked(text)


def test_a_method_gets_one_finding_however_many_attributes_it_sets():
    names = [f"self._a{number}" for number in range(2000)]
    stores = "\n".join(f'{name} = __user__["id"]' for name in names)
    (finding,) = leaks(with_body(f"{stores}\n{PAUSE}\nreturn [{', '.join(names)}]"))
    assert "and 1996 more" in finding.message


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        ('headers.get("Authorization")', 1),
        ('cookies["token"]', 1),
        ('headers["host"]', 0),
        ("app", 0),
    ],
)
def test_only_the_personal_parts_of_the_request_count(part, expected):
    body = f"self._kept = __request__.{part}\n{PAUSE}\nreturn str(self._kept)"
    assert len(leaks(tool(body, ", __request__=None", "import asyncio"))) == expected


@pytest.mark.parametrize(("other", "expected"), [("name", 0), ('"Ada"', 1)])
def test_a_note_of_the_last_value_is_no_leak(other, expected):
    members = f"""
        def _note(self, name):
            if self._last != {other}:
                print(name)
            self._last = name
    """
    body = f'self._note(__user__["name"])\n{PAUSE}\nself._note(__user__["id"])\nreturn "a"'
    assert len(leaks(tool(body, ", __user__=None", "import asyncio", members))) == expected


@pytest.mark.parametrize("store", ["(me := self)._name", 'state = (kept := self._state)\nstate["name"]'])
def test_a_shared_object_that_is_reached_through_a_walrus(store):
    body = f'{store} = __user__["name"]\n{PAUSE}\nreturn self._name + self._state["name"]'
    members = 'def __init__(self):\n    self._name, self._state = "", {"name": ""}'
    text = tool(body, ", __user__=None", "import asyncio", members)
    assert mixes_users(text) and len(leaks(text)) == 1

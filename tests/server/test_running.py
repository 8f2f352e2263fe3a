"""What the rules about the event loop and shared state claim, and what their fixes give."""

import json
import re
from functools import partial

import pytest
from client import at_once
from support import codes, fixed, tool

USERS = "from open_webui.models.users import Users"

# Each call waits until another has come as far, which it can only if the loop runs meanwhile.
MEETING = "import asyncio\nimport threading\nMET = threading.Barrier(2)"


def test_a_blocking_call_keeps_other_chats_waiting(server):
    body = """
        self._calls += 1
        if self._calls == 2:
            SECOND.set()
        return "met" if SECOND.wait(3) else "alone"
    """
    text = tool(body, top="import threading\nSECOND = threading.Event()", members="_calls = 0")
    assert codes(text) == ["OWU402"]
    for version, answers in ((text, ["alone", "met"]), (fixed(text, unsafe=True), ["met", "met"])):
        call = partial(server.call_tool, server.save(version), "run")
        assert sorted(at_once(call, call)) == answers


def test_data_on_self_reaches_another_user(server):
    body = 'self._name = __user__["name"]\nawait asyncio.to_thread(MET.wait, 20)\nreturn self._name'
    text = tool(body, ", __user__=None", top=MEETING)
    assert codes(text) == ["OWU505"]
    name, other = server.save(text), server.another_user()
    first, second = at_once(*(partial(client.call_tool, name, "run") for client in (server, other)))
    assert first == second and first in ("Ada", "Bob")


@pytest.mark.parametrize(
    ("body", "members"),
    [
        ("return self._name()", "def _name(self):\n    return Users.get_first_user().name"),
        ("return (await asyncio.to_thread(Users.get_first_user)).name", ""),
        ("return (await run_in_threadpool(Users.get_first_user)).name", ""),
        ("return self._name", "def __init__(self):\n    self._name = Users.get_first_user().name"),
    ],
)
def test_a_migrated_tool_works(server, body, members):
    top = f"import asyncio\nfrom fastapi.concurrency import run_in_threadpool\n{USERS}"
    text = tool(body, top=top, members=members)
    before = server.save(text)
    assert before is None or "coroutine" in server.call_tool(before, "run")
    after = server.save(fixed(text, unsafe=True))
    assert [server.call_tool(after, "run") for _ in range(2)] == ["Ada", "Ada"]


CLIENTS = "import asyncio, aiohttp, httpx, requests, threading, time"


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("with aiohttp.ClientSession():\n    pass", "OWU411"),
        ("with httpx.AsyncClient():\n    pass", "OWU411"),
        ("with asyncio.Lock():\n    pass", "OWU411"),
        ("async with httpx.Client():\n    pass", "OWU411"),
        ("async with threading.Lock():\n    pass", "OWU411"),
        ("await time.sleep(0)", "OWU411"),
        ("await requests.get(URL)", "OWU411"),
        ("print(await (await httpx.AsyncClient().get(URL)).json())", "OWU411"),
        ("async with aiohttp.request('GET', URL) as reply:\n    print(reply.status_code)", "OWU411"),
        ("async with aiohttp.request('GET', URL) as reply:\n    print([a for a in reply.content])", "OWU411"),
        ("async with aiohttp.request('GET', URL) as reply:\n    print(reply.json()['data'])", "OWU405"),
        ("print(httpx.AsyncClient().get(URL).text)", "OWU405"),
        ("print(asyncio.gather(asyncio.sleep(0))[0])", "OWU405"),
        ("asyncio.run(asyncio.sleep(0))", "OWU403"),
    ],
)
def test_what_is_mixed_up_raises(server, model, lines, code):
    url = repr(f"http://127.0.0.1:{model.server_port}/v1/models")
    text = tool(f'{lines.replace("URL", url)}\nreturn "done"', top=CLIENTS)
    assert codes(text) == [code]
    error = json.loads(server.call_tool(server.save(text), "run"))["error"]
    assert re.search("async|await|coroutine|iterable|subscriptable|context manager|attribute|loop", error)

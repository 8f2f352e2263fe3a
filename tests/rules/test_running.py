"""What OWU401 to OWU405 and OWU411 report. Their fixes are tested in tests/plans."""

import pytest
from support import code, findings, tool

from owui_lint.findings import Outcome

OURS = ("OWU401", "OWU402", "OWU403", "OWU404", "OWU405", "OWU411")


def found(text):
    return [finding for finding in findings(text) if finding.code in OURS]


def codes(text):
    return [finding.code for finding in found(text)]


def assert_marked(text):
    lines = enumerate(code(text).split("\n"), 1)
    marks = [(number, mark) for number, line in lines for mark in line.partition("  # ")[2].split()]
    assert [(finding.line, finding.code) for finding in found(text)] == marks


BLOCKING = [
    ("import requests as r", 'r.post("u")'),
    ("from time import sleep as nap", "nap(1)"),
    ("from urllib.request import urlopen", 'urlopen("u").read()'),
    ("import requests\nSESSION = requests.Session()", 'SESSION.get("u")'),
    ("import requests\nfetch = requests.get", 'fetch("u")'),
    ("import requests, functools\nfetch = functools.partial(requests.get, timeout=1)", 'fetch("u")'),
    ("import requests", 'getattr(requests, input())("u")'),
    ("import httpx", 'httpx.Client().get("u")'),
    ("from openai import OpenAI", "OpenAI().chat.completions.create()"),
    ("import subprocess", 'subprocess.Popen("ls").communicate()'),
    ("import socket", 'socket.create_connection(("host", 1))'),
    ("import smtplib", 'smtplib.SMTP("host")'),
    ("import psycopg2", 'psycopg2.connect("dsn").cursor().execute("select 1")'),
    ("import boto3", 'boto3.client("s3").put_object(Key="a")'),
    ("from googleapiclient.discovery import build", 'build("a", "v1").users().list().execute()'),
    ("from langchain_openai import ChatOpenAI", 'ChatOpenAI().invoke("a")'),
    ("from concurrent.futures import ThreadPoolExecutor", "ThreadPoolExecutor().submit(print).result()"),
    ("from concurrent.futures import ThreadPoolExecutor", "list(ThreadPoolExecutor().map(str, 'ab'))"),
    ("from open_webui.storage.provider import Storage", 'Storage.get_file("a")'),
]


@pytest.mark.parametrize(
    ("body", "keyword", "remedy"),
    [
        ('requests.get("u")', "async def", "await asyncio.to_thread(requests.get, ...)"),
        ('requests.Session().get("u")', "async def", "await asyncio.to_thread(requests.Session().get, ...)"),
        ('(requests.Session()\n.get("u"))', "async def", "await asyncio.to_thread((...).get, ...)"),
        ("time.sleep(1)", "def", "await asyncio.sleep(...), in an 'async def'"),
        (
            'print(requests.get("u", stream=True))',
            "def",
            "read the stream with an async client",
        ),
        ('sqlite3.connect("db")', "def", "open and use the connection in one helper"),
    ],
)
def test_the_remedy_fits_the_blocking_call(body, keyword, remedy):
    text = tool(body, top="import requests, sqlite3, time", keyword=keyword)
    assert found(text)[-1].remedy.startswith(remedy)


@pytest.mark.parametrize(("top", "call"), BLOCKING)
def test_blocking_calls(top, call):
    assert codes(tool(f"return str({call})", top=top)) == ["OWU402"]


@pytest.mark.parametrize(
    "body",
    [
        'return await asyncio.to_thread(requests.get, "u")',
        'return await asyncio.get_running_loop().run_in_executor(None, lambda: requests.get("u"))',
        'def work():\n    return requests.get("u")\nreturn await asyncio.to_thread(work)',
        "return await asyncio.to_thread(lambda: asyncio.run(self._own_loop()))",
        'return await httpx.AsyncClient().get("u")',
        'requests = {}\nreturn requests.get("u", "")',
        'return requests.Session().headers.get("a", "")',
        "return await asyncio.to_thread(asyncio.run, self._own_loop())",
        'p = subprocess.Popen("a")\nwhile p.poll() is None:\n    await asyncio.sleep(1)\nreturn p.wait()',
        "return threading.Event().wait(0)",
        'time.sleep(0)\nreturn ""',
        "return str(smtplib.SMTP())",
        'return str(sqlite3.connect(":memory:").execute("select 1"))',
        'return str(socket.socket(socket.AF_INET, socket.SOCK_DGRAM).connect(("host", 1)))',
        's = socket.socket()\ns.setblocking(False)\nreturn str(s.connect_ex(("host", 1)))',
        'return boto3.client("s3").generate_presigned_url("get_object")',
    ],
)
def test_what_does_not_block_the_loop(body):
    members = (
        'async def _own_loop(self):\n    return requests.get("u")\ndef _unused(self):\n    requests.get("u")'
    )
    top = "import asyncio, boto3, httpx, requests, smtplib, socket, sqlite3, subprocess, threading, time"
    assert codes(tool(body, top=top, members=members)) == []


CASES = {
    "blocking through objects and helpers": """
        import requests
        class Api:
            def __init__(self, session):
                self.session = session
            def ask(self):
                self.session.get("u")  # OWU402
                return self.session.get("u")
        class Pipe:
            def __init__(self):
                self._api = Api(requests.Session())
            def pipe(self, body):
                return self._api.ask().text
    """,
    "blocking in a callback, a lambda and a property": """
        import requests
        class Pipe:
            async def pipe(self, body):
                order = sorted("ab", key=lambda u: requests.get(u).text)  # OWU402
                return str(list(map(self._get, order))) + self._page
            def _get(self, u):
                return requests.get(u).text  # OWU402
            @property
            def _page(self):
                return requests.get("u").text  # OWU402
    """,
    "blocking behind decorators": """
        import asyncio, functools, requests
        def logged(fn):
            @functools.wraps(fn)
            def wrapper(*a, **k):
                return fn(*a, **k)
            return wrapper
        def with_retry(fn):
            @functools.wraps(fn)
            async def wrapper(*a, **k):
                return await asyncio.to_thread(fn, *a, **k)
            return wrapper
        class Pipe:
            @logged
            def pipe(self, body):
                return requests.get("u").text  # OWU402
            async def pipes(self):
                return await self._get("u")
            @with_retry
            def _get(self, u):
                return requests.get(u).json()
    """,
    "one name for two clients": """
        import httpx
        class Pipe:
            async def pipe(self, body):
                with httpx.Client() as c:
                    first = c.get("u").text  # OWU402
                async with httpx.AsyncClient() as c:
                    return first + (await c.get("u")).text
    """,
    "a connection of either kind, made by a helper": """
        import imaplib
        class Pipe:
            def _connect(self, tls):
                return imaplib.IMAP4_SSL("host") if tls else imaplib.IMAP4("host")  # OWU402
            async def pipe(self, body):
                return str(self._connect(body.get("stream")).select("INBOX"))  # OWU402
    """,
    "a coroutine where the server expects a value": """
        class Filter:
            async def inlet(self, body):
                body["messages"] = self._f()  # OWU405
                return body
            async def _f(self):
                return []
    """,
    "a coroutine in a stream": """
        class Pipe:
            async def pipe(self, body):
                yield self._f()  # OWU405
            async def _f(self):
                return "a"
    """,
    "a runner that asks whether a function is async": """
        import asyncio, inspect
        async def call(function):
            if inspect.iscoroutinefunction(function):
                return await function()
            return await asyncio.to_thread(function)
        class Pipe:
            async def pipe(self, body):
                return (await call(self._f)).strip()
            async def _f(self):
                return "a"
    """,
    "one of the server's functions in a thread, which has a rule of its own": """
        import asyncio
        from open_webui.models.users import Users
        class Pipe:
            async def pipe(self, body):
                return (await asyncio.to_thread(Users.get_first_user)).name
    """,
    "a method of a helper object": """
        class Emitter:
            async def status(self, text):
                print(text)
        class Pipe:
            async def pipe(self, body):
                Emitter().status("a")  # OWU405
                return "a"
    """,
}


@pytest.mark.parametrize("text", CASES.values(), ids=CASES)
def test_marked_cases(text):
    assert_marked(text)


SLOW = """
async def _slow(self):
    return 1
def _maybe(self, wanted):
    return self._slow() if wanted else None
async def _settle(self, value):
    return await value if inspect.isawaitable(value) else value
def _show(self, value):
    return value.real
"""


def with_slow(body):
    return tool(body, top="import aiohttp, asyncio, httpx, inspect, json, vendor", members=SLOW)


@pytest.mark.parametrize(
    "body",
    [
        'self._slow()\nreturn ""',
        "return self._slow()",
        'result = self._slow()\nreturn result["a"]',
        'out = ""\nout += self._slow()\nreturn out',
        'if self._slow():\n    return "a"\nreturn "b"',
        'if (n := self._slow()) > 1:\n    return "a"\nreturn "b"',
        'return {"count": self._slow()}',
        'return json.dumps({"count": self._slow()})',
        'return f"{self._slow()}"',
        "a, b = self._slow()\nreturn a",
        "return self._show(self._slow())",
        "return self._maybe(True)",
        "ask = self._slow\nreturn ask()",
        "return await asyncio.to_thread(self._slow)",
        "return await asyncio.get_running_loop().run_in_executor(None, lambda: self._slow())",
        "n = await self._slow()\nn = self._slow()\nreturn n + 1",
        'return ", ".join(self._slow() for _ in "ab")',
        "a, b = asyncio.gather(self._slow(), self._slow())\nreturn a",
        "return asyncio.get_running_loop().run_in_executor(None, input).strip()",
        "found = {}\nfound.update(self._slow())\nreturn found",
        'asyncio.sleep(1)\nreturn ""',
        'return httpx.AsyncClient().get("u").text',
        'async with aiohttp.ClientSession().get("u") as reply:\n    return reply.json()["a"]',
    ],
)
def test_forgotten_coroutines(body):
    assert codes(with_slow(body)) == ["OWU405"]


@pytest.mark.parametrize(
    "body",
    [
        "task = self._slow()\nreturn await task",
        "return await asyncio.gather(*[self._slow() for _ in 'ab'])",
        'asyncio.create_task(self._slow())\nreturn ""',
        "jobs = []\njob = self._maybe(True)\nif job is not None:\n    jobs.append(job)\n"
        "return await asyncio.gather(*jobs)",
        'jobs = {"a": self._slow()}\nreturn {name: await job for name, job in jobs.items()}',
        'jobs = {}\njobs["a"] = self._slow()\nreturn await asyncio.gather(*jobs.values())',
        "jobs = []\njobs += [self._slow()]\nreturn await asyncio.gather(*jobs)",
        "return await self._settle(self._slow())",
        "return await self._maybe(True)",
        'asyncio.gather(self._slow(), self._slow()).add_done_callback(print)\nreturn ""',
        'reply = await aiohttp.ClientSession().get("u").__aenter__()\nreturn reply.status',
        'reply = await aiohttp.ClientSession().get("u")\nreply.json = dict\nreturn reply.json()["a"]',
        "return vendor.run(self._slow())",
        'self._slow().close()\nreturn ""',
        "return await (await asyncio.to_thread(self._slow))",
        "return await asyncio.to_thread(asyncio.run, self._slow())",
        'async with aiohttp.ClientSession().get("u") as reply:\n    return (await reply.json())["a"]',
    ],
)
def test_coroutines_that_may_be_awaited(body):
    assert codes(with_slow(body)) == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return asyncio.run(self._slow())", ["OWU403"]),
        ("start = asyncio.run\nreturn start(self._slow())", ["OWU403"]),
        ("return asyncio.get_event_loop().run_until_complete(self._slow())", ["OWU403"]),
        ("loop = asyncio.new_event_loop()\nreturn loop.run_until_complete(self._slow())", ["OWU403"]),
        ("with asyncio.Runner() as runner:\n    return runner.run(self._slow())", ["OWU403"]),
        ('try:\n    return asyncio.run(self._slow())\nexcept Exception:\n    return "failed"', ["OWU403"]),
        (
            "try:\n    return asyncio.run(self._slow())\nexcept RuntimeError:\n    return await self._slow()",
            [],
        ),
        (
            "loop = asyncio.get_event_loop()\nif loop.is_running():\n    return await self._slow()\n"
            "return loop.run_until_complete(self._slow())",
            [],
        ),
        (
            "try:\n    asyncio.get_running_loop()\nexcept RuntimeError:\n"
            "    return asyncio.run(self._slow())\nreturn await self._slow()",
            [],
        ),
        ("import nest_asyncio\nnest_asyncio.apply()\nreturn asyncio.run(self._slow())", []),
    ],
)
def test_nested_loops(body, expected):
    assert codes(with_slow(body)) == expected


def test_a_nested_loop_fails_the_save_only_at_load():
    members = f"{SLOW}\ndef __init__(self):\n    start(self._slow())"
    text = tool("return start(self._slow())", top="from asyncio import run as start", members=members)
    assert [finding.outcome for finding in found(text)] == [Outcome.SAVE_FAILS, Outcome.RAISES]


def test_tools_whose_body_never_runs():
    assert_marked('''
        import functools
        def timed(fn):
            @functools.wraps(fn)
            def wrapper(*a, **k):
                return fn(*a, **k)
            return wrapper
        class Tools:
            async def stream(self):  # OWU404
                """Stream."""
                yield "a"
            @functools.lru_cache  # OWU404
            async def cached(self):
                """Cache."""
                return "a"
            @timed  # OWU404
            async def wrapped(self):
                """Wrap."""
                return "a"
    ''')


def with_clients(body):
    return tool(f'{body}\nreturn ""', top="import aiohttp, asyncio, httpx, requests, threading, time")


@pytest.mark.parametrize(
    ("body", "remedy"),
    [
        ("with aiohttp.ClientSession():\n    pass", "write 'async with'"),
        ("with asyncio.Lock():\n    pass", "write 'async with'"),
        (
            'async with aiohttp.request("GET", "u") as r:\n    print([a for a in r.content])',
            "write 'async for'",
        ),
        ("async with httpx.Client():\n    pass", "write 'with'"),
        ('async with open("f"):\n    pass', "write 'with'"),
        ('async with requests.get("u"):\n    pass', "write 'with'"),
        ("async with threading.Lock():\n    pass", "write 'with'"),
        ('async with aiohttp.request("GET", "u") as r:\n    print(r.status_code)', "write '.status'"),
        ("await time.sleep(1)", "await asyncio.sleep"),
        ('await requests.get("u")', "asyncio.to_thread"),
        ('reply = await httpx.AsyncClient().get("u")\nprint(await reply.json())', "remove 'await'"),
    ],
)
def test_sync_and_async_objects_that_are_mixed_up(body, remedy):
    (finding,) = found(with_clients(body))
    assert finding.code == "OWU411" and remedy in finding.remedy


@pytest.mark.parametrize(
    "body",
    [
        "async with aiohttp.ClientSession(), asyncio.Lock():\n    pass",
        "with httpx.Client(), threading.Lock():\n    pass",
        "client = httpx.Client() if input() else httpx.AsyncClient()\nasync with client:\n    pass",
        "try:\n    with asyncio.Lock():\n        pass\nexcept TypeError:\n    pass",
    ],
)
def test_objects_that_are_used_in_their_own_way(body):
    assert codes(with_clients(body)) == []


def test_the_remedy_moves_the_outermost_sync_helper():
    members = 'def _get(self):\n    return requests.get("u")\ndef _text(self):\n    return self._get().text'
    (finding,) = found(tool("return self._text()", top="import requests", members=members))
    assert finding.remedy.endswith("in a thread: await asyncio.to_thread(self._text, ...)")


def test_a_map_whose_results_are_dropped_does_not_wait():
    top = "from concurrent.futures import ThreadPoolExecutor\nPOOL = ThreadPoolExecutor()"
    assert codes(tool('POOL.map(print, "ab")\nreturn "started"', top=top)) == []

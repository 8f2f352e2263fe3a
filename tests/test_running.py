"""OWU4xx."""

import asyncio
import threading

import pytest
from support import assert_marked, codes, findings, fixed, load, tool

BLOCKING = {
    "import requests as r": 'r.post("u")',
    "from time import sleep as nap": "nap(1)",
    "from urllib.request import urlopen": 'urlopen("u").read()',
    "import requests\nSESSION = requests.Session()": 'SESSION.get("u")',
    "import requests\nfetch = requests.get": 'fetch("u")',
    "import httpx": 'httpx.Client().get("u")',
    "from openai import OpenAI": "OpenAI().chat.completions.create()",
    "import subprocess": 'subprocess.Popen("ls").communicate()',
    "import socket": 'socket.create_connection(("host", 1))',
    "import smtplib": 'smtplib.SMTP("host")',
    "import psycopg2": 'psycopg2.connect("dsn").cursor().execute("select 1")',
}


@pytest.mark.parametrize(("top", "call"), BLOCKING.items())
def test_blocking_calls_are_found_and_moved(top, call):
    text = tool(f"return str({call})", top=top)
    assert codes(text) == ["OWU402"]
    assert fixed(text) == text
    assert codes(fixed(text, unsafe=True)) == []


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
    ],
)
def test_what_does_not_block_the_loop(body):
    members = (
        'async def _own_loop(self):\n    return requests.get("u")\ndef _unused(self):\n    requests.get("u")'
    )
    assert codes(tool(body, top="import asyncio, httpx, requests", members=members)) == []


def test_blocking_through_objects_and_helpers():
    assert_marked("""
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
    """)


@pytest.mark.parametrize(
    ("top", "body", "members", "safety"),
    [
        (
            "import datetime, json",
            'return json.dumps(datetime.datetime.now().strftime("%H").split())',
            "",
            "safe",
        ),
        ("", "return self._pure()", 'def _pure(self):\n    return "a".upper()', "safe"),
        ("import vendor", "return vendor.ask()", "", "unsafe"),
        ("import vendor", "return self._ask()", "def _ask(self):\n    return vendor.ask()", "unsafe"),
        (
            "import vendor",
            "return self._now",
            "@property\ndef _now(self):\n    return vendor.ask()",
            "unsafe",
        ),
        (
            "import vendor",
            'return self._c.get("a")',
            "def __init__(self):\n    self._c = vendor.C()",
            "unsafe",
        ),
        ("import vendor", "return list(map(lambda a: vendor.ask(a), 'ab'))", "", "unsafe"),
        ("", 'return open("f").read()', "", "unsafe"),
        ("", 'return ""', "async def _other(self):\n    return self.run()", "unsafe"),
        ("", 'return ""', "def _other(self):\n    return self.run()", None),
        ("", 'return ""', "def _other(self, name):\n    return getattr(self, name)()", None),
        ('if __name__ == "__main__":\n    print(Tools().run())', 'return ""', "", None),
        ("", 'yield ""', "", None),
    ],
)
def test_when_async_alone_is_safe(top, body, members, safety):
    found = findings(tool(body, top=top, members=members, keyword="def"))
    assert [finding.safety for finding in found if finding.code == "OWU401"] == [safety]


CALLERS = '''\
import subprocess
import sys
import time


class Tools:
    def _ask(self, number):
        time.sleep(0)
        return subprocess.check_output([sys.executable, "-c", f"print({number} * 2)"], text=True)

    def double(self, number: int) -> str:
        """Double a number.

        :param number: Any.
        """
        return self._ask(number).strip()

    def both(self) -> str:
        """Double twice."""
        time.sleep(0.001)
        return f"{self.double(1)} and " + ",".join([self.double(n) for n in (2, 3)])
'''


def test_fixed_tools_return_the_same_values():
    result = fixed(CALLERS, unsafe=True)
    assert codes(result) == []
    assert asyncio.run(load(result).both()) == load(CALLERS).both() == "2 and 4,6"


def test_a_fixed_tool_lets_other_coroutines_run(monkeypatch):
    """The blocking call can end only if another coroutine runs meanwhile."""
    released = threading.Event()
    monkeypatch.setattr("subprocess.call", lambda command: released.wait(10))
    text = tool('return subprocess.call("wait")', top="import subprocess", keyword="def")

    async def release():
        released.set()

    async def both():
        return await asyncio.gather(load(fixed(text, unsafe=True)).run(), release())

    assert asyncio.run(both()) == [True, None]


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("import requests", 'return list(requests.get("u", stream=True).iter_lines())'),
        ("import requests", 'return sum(requests.get(u).ok for u in "ab")'),
        ("import sqlite3", 'return sqlite3.connect("db").execute("select 1").fetchall()'),
        ("import time, threading\nGATE = threading.RLock()", 'with GATE:\n    time.sleep(1)\nreturn ""'),
        ("import time", 'with self._cache_lock:\n    time.sleep(1)\nreturn ""'),
        ("import time", 'self._lock.acquire()\ntime.sleep(1)\nreturn self._lock.release() or ""'),
        ("import requests\nasyncio = None", 'return requests.get("u").text'),
    ],
)
def test_calls_that_cannot_be_moved(top, body):
    assert [(finding.code, finding.safety) for finding in findings(tool(body, top=top))] == [("OWU402", None)]


@pytest.mark.parametrize("opening", ["async with self._lock:", "with self._clock:", "with self._block():"])
def test_only_a_thread_lock_withholds_the_fix(opening):
    text = tool(f'{opening}\n    time.sleep(1)\nreturn ""', top="import time")
    assert "await asyncio.sleep(1)" in fixed(text, unsafe=True)


def test_a_moved_call_keeps_its_layout_and_comments():
    body = 'return requests.get(  # why\n    "u",  # where\n    timeout=1,\n).text'
    moved = (
        'return (await asyncio.to_thread(  # why\n    requests.get,\n    "u", '
        " # where\n    timeout=1,\n)).text"
    )
    assert fixed(tool(body, top="import requests"), unsafe=True) == tool(
        moved, top="import asyncio\nimport requests"
    )


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('if self._a:\n    return "a"', ["OWU406"]),
        ('try:\n    return "a"\nexcept KeyError:\n    print()', ["OWU406"]),
        ('return "a" if self._a else None', ["OWU406"]),
        ('while True:\n    if self._a:\n        return "a"', []),
        ('for attempt in range(3):\n    if attempt == 2:\n        return "a"', []),
        ('if self._a == 1:\n    return "a"\nelif self._a == 2:\n    return "b"', []),
        ('with self._a:\n    return "a"', []),
        ('if self._a.status_code == 200:\n    return "a"\nself._a.raise_for_status()', []),
        ("self._a.raise_for_status()", ["OWU406"]),
        ('found = {"a": [{1, 2}]}\nreturn found', ["OWU408"]),
        ('found = {"a": {1, 2}}\nfound["a"] = [1]\nreturn found', []),
        ('return {"a": (1, 2), "b": str({1})}', []),
        ("task = self._slow()\nreturn await task", []),
        ("return await asyncio.gather(*[self._slow() for _ in 'ab'])", []),
        ('asyncio.create_task(self._slow())\nreturn ""', []),
        ('result = self._slow()\nreturn result["a"]', ["OWU405"]),
        ("return asyncio.get_event_loop().run_until_complete(self._slow())", ["OWU403"]),
        ('try:\n    raise KeyError\nexcept KeyError:\n    return ""', []),
    ],
)
def test_results_and_coroutines(body, expected):
    assert codes(tool(body, top="import asyncio", members="async def _slow(self):\n    return 1")) == expected


def test_none_is_harmless_before_011():
    assert (codes(tool("print()"), "0.10.2"), codes(tool("print()"), "0.11.0")) == ([], ["OWU406"])

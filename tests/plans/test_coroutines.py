"""The fixes that add `async`, `await` or a thread, judged by calling the code before and after."""

import asyncio
import inspect
import sys
import threading
from functools import partial
from types import SimpleNamespace

import pytest
from support import load, tool

from owui_lint.fixes.runner import fix_text
from owui_lint.lint import lint
from owui_lint.python.source import Source

OURS = ("OWU401", "OWU402", "OWU405", "OWU510", "OWU802")
find = partial(lint, is_selected=OURS.__contains__)

USERS = "from open_webui.models.users import Users"
EMIT = '__event_emitter__({"type": "status", "data": {"description": "a"}})'
EMITTER = ", __event_emitter__=None"
PATIENCE = 20  # seconds, after which a call counts as hanging


def safeties(text, code):
    return [finding.safety for finding in find(Source(text)) if finding.code == code]


def fix_of(text, code):
    (fix,) = (finding.fix for finding in find(Source(text)) if finding.code == code)
    return fix


def fixed(text, unsafe=True):
    result = fix_text(text, find, unsafe).text
    assert fix_text(result, find, unsafe).text == result
    return result


def results(text):
    """What two calls at once give, made as the server makes them."""

    async def emit(event):
        await asyncio.sleep(0)

    async def call(method):
        given = (
            {"__event_emitter__": emit} if "__event_emitter__" in inspect.signature(method).parameters else {}
        )
        return await method(**given) if inspect.iscoroutinefunction(method) else method(**given)

    async def both():
        method = load(text).run
        return await asyncio.gather(call(method), call(method))

    # A deadlock stops the loop itself, so only another thread can notice it.
    answers = []
    thread = threading.Thread(target=lambda: answers.extend(asyncio.run(both())), daemon=True)
    thread.start()
    thread.join(PATIENCE)
    assert answers, "the calls hang or raise"
    return answers


@pytest.fixture
def server_api(monkeypatch):
    """Stands in for the server's `Users`, as it was before it became async or as it is since."""

    def get_user_by_id(id):
        return SimpleNamespace(name=id.upper())

    async def get_user_later(id):
        await asyncio.sleep(0)
        return get_user_by_id(id)

    def install(is_async):
        users = SimpleNamespace(get_user_by_id=get_user_later if is_async else get_user_by_id)
        monkeypatch.setitem(sys.modules, "open_webui.models.users", SimpleNamespace(Users=users))

    return install


# Dropped coroutines are the subject here.
pytestmark = pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")


# Adding `async`


@pytest.mark.parametrize(
    ("top", "body", "members"),
    [
        ("import datetime, json", 'return json.dumps(datetime.date(2020, 1, 2).strftime("%d").split())', ""),
        ("", "return self._pure()", 'def _pure(self):\n    return "a".upper()'),
        ("", 'return getattr(self, "_zone", "") if hasattr(self, "_zone") else "a"', ""),
        ("import re", 'return [m.group() for m in re.finditer("a", "aa")]', ""),
        ("import os", 'return os.getenv("NOT_SET", "a") + os.path.basename("b/c")', ""),
        ("", "return sorted('ba', key=lambda a: a.lower())", ""),
    ],
)
def test_async_alone_is_safe_where_every_call_returns_at_once(top, body, members):
    text = tool(body, top=top, members=members, keyword="def")
    assert fixed(text, unsafe=False) == text.replace("def run", "async def run")
    assert results(fixed(text)) == results(text)


@pytest.mark.parametrize(
    ("top", "body", "members"),
    [
        ("import vendor", "return vendor.ask()", ""),
        ("import vendor", "return self._ask()", "def _ask(self):\n    return vendor.ask()"),
        ("import vendor", "return self._now", "@property\ndef _now(self):\n    return vendor.ask()"),
        ("import vendor", 'return self._c.get("a")', "def __init__(self):\n    self._c = vendor.C()"),
        ("import vendor", "return list(map(lambda a: vendor.ask(a), 'ab'))", ""),
        ("import vendor", "return list(map(vendor.ask, 'ab'))", ""),
        ("", 'return open("f").read()', ""),
        ("import vendor", 'return ""', "def __init__(self):\n    vendor.register(self)"),
        ("import vendor\ndef serve():\n    vendor.tools = Tools()", 'return ""', ""),
        ("", 'return ""', "async def _other(self):\n    return self.run()"),
        ("", 'return ""', "def _other(self):\n    return self.run()"),
    ],
)
def test_async_is_unsafe_otherwise(top, body, members):
    assert safeties(tool(body, top=top, members=members, keyword="def"), "OWU401") == ["unsafe"]


@pytest.mark.parametrize(
    ("top", "members"),
    [
        ("", "def _other(self, name):\n    return getattr(self, name)()"),
        ("", "def _other(self, name):\n    return getattr(type(self), name)(self)"),
        ("", "def _other(self, name):\n    return vars(Tools)[name](self)"),
        ("", "def _other(self, name):\n    return self.__class__.__dict__[name](self)"),
        ("", 'def _other(self, name):\n    return {"a": self.run}[name]()'),
        ("", "def _other(self):\n    return list(map(Tools.run, [self]))"),
        ("", "def _other(self):\n    return sum(self.run() for _ in 'ab')"),
        ("", "def _other(self):\n    return lambda: self.run()"),
        ("", "def _other(self):\n    yield self.run()"),
        ("", "def __init__(self):\n    self._first = self.run()"),
        ("", "def __str__(self):\n    return self.run()"),
        ("", "@property\ndef _other(self):\n    return self.run()"),
        ('"""\ntitle: A\n"""\nimport vendor\n@vendor.guard_all', ""),
        (
            "def later():\n    class Sub(Tools):\n        def run(self):\n            pass",
            "",
        ),
        ('if __name__ == "__main__":\n    print(Tools().run())', ""),
    ],
)
def test_async_is_withheld_where_a_caller_could_not_await(top, members):
    assert safeties(tool("return 1", top=top, members=members, keyword="def"), "OWU401") == [None]


@pytest.mark.parametrize(
    ("body", "members"),
    [
        ("return self._page", '@property\ndef _page(self):\n    return requests.get("u").text'),
        ("return list(self._pages())", 'def _pages(self):\n    yield requests.get("u").text'),
    ],
)
def test_async_is_withheld_where_the_tool_would_go_on_blocking(body, members):
    assert safeties(tool(body, top="import requests", members=members, keyword="def"), "OWU401") == [None]


def test_a_generator_does_not_become_async():
    assert safeties(tool('yield ""', keyword="def"), "OWU401") == [None]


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

    def run(self) -> str:
        """Double twice."""
        time.sleep(0.001)
        return f"{self.double(1)} and " + ",".join([self.double(n) for n in (2, 3)])
'''


def test_fixed_tools_return_the_same_values():
    assert find(Source(fixed(CALLERS))) == []
    assert results(fixed(CALLERS)) == results(CALLERS) == ["2 and 4,6"] * 2


def test_a_long_chain_of_tools_is_fixed_with_steps_in_proportion():
    links = [f'def step{n}(self):\n    """Go."""\n    return self.step{n + 1}()' for n in range(300)]
    last = 'def step300(self):\n    """Stop."""\n    return 1'
    text = tool("return self.step0()", members="\n".join([*links, last]), keyword="def")
    assert sum(len(finding.fix.steps) for finding in find(Source(text))) < 1000
    assert results(fixed(text)) == [1, 1]
    assert find(Source(fixed(text))) == []


# Adding `await`

HOLDERS = """
def __init__(self):
    self._gate, self._count = threading.Lock(), 0
@contextlib.contextmanager
def _guarded(self):
    with self._gate:
        yield
@contextlib.contextmanager
def _taken(self):
    self._gate.acquire()
    yield
    self._gate.release()
def _take(self):
    self._gate.acquire()
def _bump(self):
    self._count += 1
"""
SECTION = """
import asyncio, collections, contextlib, io, os, pathlib, random, sqlite3, tempfile, threading
GATES = collections.defaultdict(threading.Lock)
class Section:
    gate = threading.Lock()
    def __enter__(self):
        self.gate.acquire()
    def __exit__(self, *error):
        self.gate.release()
def alone(function):
    async def wrapper(*arguments):
        with Section.gate:
            return await function(*arguments)
    return wrapper
"""


def holding(body, members=""):
    return tool(f"{body}\nreturn self._count", EMITTER, top=SECTION, members=HOLDERS + members)


@pytest.mark.parametrize(
    "body",
    [
        EMIT,
        f"with contextlib.suppress(KeyError):\n    {EMIT}",
        f"with tempfile.TemporaryDirectory():\n    {EMIT}",
        f"with self._gate:\n    pass\n{EMIT}",
        f"self._gate.acquire()\nself._gate.release()\n{EMIT}",
        f"if self._gate.acquire(timeout=30):\n    self._gate.release()\n{EMIT}",
        f"with contextlib.ExitStack() as stack:\n    stack.enter_context(self._gate)\n{EMIT}",
        f"async with asyncio.Lock():\n    {EMIT}",
        f"{EMIT}\nself._bump()",
    ],
)
def test_a_plain_await_is_safe(body):
    text = holding(body)
    assert fixed(text, unsafe=False) == text.replace(EMIT, f"await {EMIT}")
    assert results(fixed(text)) == results(text)


WRITE = '"create table if not exists t(x)"'
HELPER = f"async def _tell(self, __event_emitter__):\n    {EMIT}"


@pytest.mark.parametrize(
    ("body", "members"),
    [
        (f"with self._gate:\n    {EMIT}", ""),
        (f"gate = self._gate\nwith gate:\n    {EMIT}", ""),
        (f"with self._guarded():\n    {EMIT}", ""),
        (f"with self._taken():\n    {EMIT}", ""),
        (f'GATES["a"].acquire()\n{EMIT}\nGATES["a"].release()', ""),
        (f"if self._gate.acquire(timeout=30):\n    {EMIT}\n    self._gate.release()", ""),
        (
            f'db = sqlite3.connect("db")\nself._write(db)\n{EMIT}\ndb.commit()',
            f"def _write(self, db):\n    db.execute({WRITE})",
        ),
        (f'with GATES["a"]:\n    {EMIT}', ""),
        (f"with Section():\n    {EMIT}", ""),
        (f"with contextlib.ExitStack() as stack:\n    stack.enter_context(self._gate)\n    {EMIT}", ""),
        (f"self._gate.acquire()\ntry:\n    {EMIT}\nfinally:\n    self._gate.release()", ""),
        (f"self._take()\n{EMIT}\nself._gate.release()", ""),
        ("with self._gate:\n    await self._tell(__event_emitter__)", HELPER),
        ("await self._tell(__event_emitter__)", f"@alone\n{HELPER}"),
        (
            f'with sqlite3.connect("db") as db:\n    db.execute({WRITE})\n    {EMIT}',
            "",
        ),
        (
            f'db = sqlite3.connect("db")\ndb.execute({WRITE})\n{EMIT}\ndb.commit()',
            "",
        ),
    ],
)
def test_no_await_is_added_while_a_lock_or_a_transaction_is_held(body, members, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = holding(body, members)
    assert safeties(text, "OWU510") == [None]
    assert results(fixed(text)) == results(text)


@pytest.mark.parametrize(
    "body",
    [
        f"self._count += 1\n{EMIT}",
        f"self._bump()\n{EMIT}",
        f"seen = self._count\n{EMIT}\nself._count = seen + 1",
        "self._bump()\nawait self._tell(__event_emitter__)",
    ],
)
def test_an_await_between_two_uses_of_shared_state_is_unsafe(body):
    text = holding(body, HELPER)
    assert safeties(text, "OWU510") == ["unsafe"]
    assert results(fixed(text)) != results(text)


@pytest.mark.parametrize(
    "opening",
    [
        "with self._unknown():",
        "random.seed(1)\nif True:",
        'os.environ["A"] = "b"\nif True:',
        'pathlib.Path("a").write_text("b")\nif True:',
        'open("a", "w")\nif True:',
        "with contextlib.redirect_stdout(io.StringIO()):",
        'os.chdir("a")\nif True:',
    ],
)
def test_an_await_while_something_else_may_be_held_is_unsafe(opening):
    assert safeties(holding(f"{opening}\n    {EMIT}"), "OWU510") == ["unsafe"]


def test_no_await_is_added_where_a_plain_function_may_stand_in():
    body = EMIT.replace("__event_emitter__", "(__event_emitter__ if input() else print)")
    assert safeties(tool(body, EMITTER), "OWU510") == [None]


def test_code_at_module_level_cannot_await():
    text = tool('return ""', top="async def prepare():\n    pass\nprepare()")
    assert "when the file loads" in fix_of(text, "OWU405").reason


def test_awaiting_an_event_in_a_sync_tool_is_unsafe():
    text = tool(f'{EMIT}\nreturn ""', EMITTER, keyword="def")
    assert safeties(text, "OWU510") == ["unsafe"]
    assert fixed(text) == tool(f'await {EMIT}\nreturn ""', EMITTER)


OWN = """
def __init__(self):
    self._gate, self._done = asyncio.Lock(), asyncio.Event()
async def _value(self):
    return "a"
async def _beat(self, state):
    while not state["done"]:
        await asyncio.sleep(0)
async def _forever(self):
    while True:
        await asyncio.sleep(1)
async def _start(self):
    await self._forever()
async def _again(self):
    await self.run()
async def _when_done(self):
    await self._done.wait()
async def _in_turn(self):
    async with self._gate:
        return "a"
"""


@pytest.mark.parametrize(
    ("body", "safety", "answer"),
    [
        ("return self._value().upper()", "safe", "A"),
        ("return self._in_turn()", "safe", "a"),
        ("return await asyncio.to_thread(self._value)", "unsafe", "a"),
        ('self._value()\nreturn "b"', "unsafe", "b"),
        ('state = {"done": False}\nself._beat(state)\nstate["done"] = True\nreturn "b"', None, "b"),
        ('self._again()\nreturn "b"', None, "b"),
        ('return "b" if self._value() else "c"', "unsafe", "b"),
        ('print(f"{self._value()}")\nreturn "b"', "unsafe", "b"),
        ('job = self._forever()\nreturn "b" if job else job.cancel()', None, "b"),
        ('value = self._value()\nreturn value.upper() if value else ""', "safe", "A"),
        ('value = self._value()\nreturn value.upper() if id(self) else ""', "unsafe", "A"),
        ('try:\n    return self._value().upper()\nexcept Exception:\n    return ""', "unsafe", "A"),
        ('self._forever()\nreturn "b"', None, "b"),
        ('self._start()\nreturn "b"', None, "b"),
        ('self._when_done()\nself._done.set()\nreturn "b"', None, "b"),
        ('async with self._gate:\n    self._in_turn()\nreturn "b"', None, "b"),
    ],
)
def test_a_coroutine_of_the_file_is_awaited_only_if_it_can_end(body, safety, answer):
    text = tool(body, top="import asyncio", members=OWN)
    assert safeties(text, "OWU405") == [safety]
    assert results(fixed(text)) == [answer] * 2


# Finishing a migration

GET = 'Users.get_user_by_id("a")'
NAME = f"def _name(self):\n    return {GET}.name"
LOOP = "asyncio.get_running_loop()"


@pytest.mark.parametrize(
    ("body", "members"),
    [
        (f"return {GET}.name", ""),
        ("return self._name()", NAME),
        (
            "return self._outer().lower()",
            f"{NAME}\ndef _outer(self):\n    return [self._name() for _ in 'a'][0]",
        ),
        ("return self._name()", f"@staticmethod\ndef _name():\n    return {GET}.name"),
        ("return self._name(2)", f"def _name(self, n):\n    return self._name(n - 1) if n else {GET}.name"),
        (f"def name():\n    return {GET}.name\nreturn name()", ""),
        ('return (await asyncio.to_thread(Users.get_user_by_id, "a")).name', ""),
        (f'return (await {LOOP}.run_in_executor(None, Users.get_user_by_id, "a")).name', ""),
        (f'return (await {LOOP}.run_in_executor(None, partial(Users.get_user_by_id, id="a"))).name', ""),
        (f"return (await {LOOP}.run_in_executor(None, lambda: {GET})).name", ""),
        (f"return await asyncio.to_thread(lambda: {GET}.name)", ""),
        ("return await asyncio.to_thread(self._name)", NAME),
        ("return await asyncio.to_thread(lambda: self._name())", NAME),
        ("return await asyncio.wait_for(asyncio.to_thread(self._name), 20)", NAME),
        (f"def load():\n    return {GET}\nreturn (await asyncio.to_thread(load)).name", ""),
        ("return self._name()", f"def _name(self):\n    time.sleep(0.001)\n    return {GET}.name"),
        (
            "return await asyncio.to_thread(self._name)",
            "def _nap(self):\n    time.sleep(0.001)\n"
            f"def _name(self):\n    self._nap()\n    return {GET}.name",
        ),
        ("return self._first", f"def __init__(self):\n    self._first = {GET}.name"),
        ("return self._first + self._name()", f"{NAME}\ndef __init__(self):\n    self._first = self._name()"),
    ],
)
def test_a_migrated_tool_answers_as_it_did_before_the_upgrade(body, members, server_api):
    text = tool(
        body, top=f"import asyncio\nimport time\nfrom functools import partial\n{USERS}", members=members
    )
    assert safeties(text, "OWU802")
    assert find(Source(fixed(text))) == []
    server_api(is_async=False)
    before = results(text)
    server_api(is_async=True)
    assert results(fixed(text)) == before


def test_the_import_of_time_goes_with_its_last_use():
    text = tool('time.sleep(0.001)\nreturn "a"', top="import time")
    assert "import time" not in fixed(text) and results(fixed(text)) == results(text)


def test_a_helper_that_has_to_be_awaited_is_never_moved_to_a_thread():
    members = f'def _name(self):\n    subprocess.run("a")\n    return {GET}.name'
    result = fixed(tool("return self._name()", top=f"import subprocess\n{USERS}", members=members))
    assert "return await self._name()" in result
    assert 'await asyncio.to_thread(subprocess.run, "a")' in result


@pytest.mark.parametrize(
    ("body", "members"),
    [
        ("return self._name()", f"@functools.lru_cache\n{NAME}"),
        (f"return await {LOOP}.run_in_executor(None, [self._name][0])", NAME),
        (f'{LOOP}.run_in_executor(None, self._name)\nreturn "started"', NAME),
        ("thread = threading.Thread(target=self._name)\nthread.start()\nreturn thread.join()", NAME),
        (f"return await asyncio.to_thread(  # why\n    lambda: {GET}.name\n)", ""),
        ("return self._name", f"@property\n{NAME}"),
        ("return sorted('ab', key=lambda _: self._name())", NAME),
        ("with threading.Lock():\n    return self._name()", NAME),
        (
            'try:\n    return self._name()\nexcept StopIteration:\n    return ""',
            f"def _name(self):\n    return next(iter({GET}.name))",
        ),
    ],
)
def test_code_that_cannot_become_async_waits_in_place(body, members, server_api):
    text = tool(body, top=f"import asyncio, functools, threading\n{USERS}", members=members)
    assert safeties(text, "OWU802") == ["unsafe"]
    assert f"_wait_for({GET})" in fixed(text) and "async def _name" not in fixed(text)
    server_api(is_async=False)
    before = results(text)
    server_api(is_async=True)
    assert results(fixed(text)) == before


# Moving a call to a thread


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("import requests as r", 'return r.post("u").text'),
        ("from time import sleep as nap", "return str(nap(1))"),
        ("from urllib.request import urlopen", 'with urlopen("u") as page:\n    return page.read()'),
        ("import httpx", 'with httpx.Client() as client:\n    return client.get("u").text'),
        ("import subprocess", 'return str(subprocess.Popen("ls").communicate())'),
        ("import psycopg2", 'return str(psycopg2.connect("dsn").cursor().execute("select 1"))'),
        ("import time, asyncio\nGATE = asyncio.Lock()", 'async with GATE:\n    time.sleep(1)\nreturn ""'),
        ("import time", 'with self._clock:\n    time.sleep(1)\nreturn ""'),
    ],
)
def test_blocking_calls_are_moved_only_on_request(top, body):
    text = tool(body, top=top)
    assert fixed(text, unsafe=False) == text
    assert find(Source(fixed(text))) == []


def test_a_fixed_tool_lets_other_coroutines_run(monkeypatch):
    """Each blocking call can end only once the other has begun."""
    both = threading.Barrier(2)
    monkeypatch.setattr("subprocess.call", lambda command: both.wait(PATIENCE))
    text = tool('return subprocess.call("wait")', top="import subprocess", keyword="def")
    assert sorted(results(fixed(text))) == [0, 1]


def test_a_moved_call_keeps_its_layout_and_comments():
    body = 'return requests.get(  # why\n    "u",  # where\n    timeout=1,\n).text'
    moved = (
        'return (await asyncio.to_thread(  # why\n    requests.get,\n    "u", '
        " # where\n    timeout=1,\n)).text"
    )
    top = "import asyncio\nimport requests"
    assert fixed(tool(body, top=top)) == tool(moved, top=top)


def test_every_call_on_a_connection_moves_with_the_one_that_makes_it():
    members = 'def _connect(self):\n    return imaplib.IMAP4_SSL("a") if input() else imaplib.IMAP4("a")'
    body = 'box = self._connect()\nbox.select("INBOX")\nreturn str(box.noop())'
    result = fixed(tool(body, top="import imaplib", members=members))
    assert all(f"to_thread({call}" in result for call in ("self._connect", "box.select", "box.noop"))


def test_a_helper_that_keeps_its_connection_to_itself_can_move(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    members = 'def _ask(self):\n    return sqlite3.connect("db").execute("select 1").fetchone()[0]'
    text = tool("return self._ask()", top="import sqlite3", members=members)
    assert "to_thread(self._ask)" in fixed(text)
    assert results(fixed(text)) == results(text) == [1, 1]


NAP = "time.sleep(0.001)"


def test_a_helper_that_needs_the_loop_becomes_async_instead():
    members = f"def _nap(self):\n    {NAP}\n    return asyncio.get_running_loop().is_running()"
    text = tool("return self._nap()", top="import asyncio, time", members=members)
    assert "async def _nap" in fixed(text)
    assert results(fixed(text)) == results(text) == [True, True]


@pytest.mark.parametrize(
    ("body", "members"),
    [
        ('return list(requests.get("u", stream=True).iter_lines())', ""),
        ('return requests.post("u", stream=self._streams).text', ""),
        ('return json.load(urlopen("u"))', ""),
        ("return [line for line in self._open()]", 'def _open(self):\n    return urlopen("u")'),
        ('return sum(requests.get(u).ok for u in "ab")', ""),
        ('return list(map(self._get, "ab"))', "def _get(self, u):\n    return requests.get(u).text"),
        ("return concurrent.futures.ThreadPoolExecutor().submit(print).result()", ""),
        ('return list(map(requests.get, "ab"))', ""),
        ("return self._page", '@property\ndef _page(self):\n    return requests.get("u").text'),
        ("return self._nap()", f"def _nap(self):\n    {NAP}\n    return traceback.format_exc()"),
        ("return self._nap()", f"def _nap(self):\n    {NAP}\n    CURRENT.set(1)"),
        ("return list(self._pages())", 'def _pages(self):\n    yield requests.get("u").text'),
        ('return sqlite3.connect("db").execute("select 1").fetchall()', ""),
        (f'with GATE:\n    {NAP}\nreturn ""', ""),
        (f'GATE.acquire()\n{NAP}\nreturn GATE.release() or ""', ""),
        (f'signal.alarm(1)\n{NAP}\nreturn ""', ""),
        ("signal.setitimer(signal.ITIMER_REAL, 1)\nreturn self._nap()", f"def _nap(self):\n    {NAP}"),
        ("return self._nap()", f"def _nap(self):\n    signal.signal(signal.SIGINT, print)\n    {NAP}"),
        ("return self._nap()", f"def _nap(self):\n    {NAP}\n    return next(iter([]))"),
        ("return self._nap()", f"def _nap(self):\n    {NAP}\n    raise StopIteration"),
        ("LOCAL.a = 1\nreturn self._nap()", f"def _nap(self):\n    {NAP}\n    return LOCAL.a"),
        (
            'with contextlib.closing(sqlite3.connect(":memory:")) as db:\n    return self._nap(db)',
            f"def _nap(self, db):\n    {NAP}\n    return db.cursor()",
        ),
        (
            "return self._nap()",
            f'def __init__(self):\n    self._db = sqlite3.connect(":memory:")\n'
            f'def _nap(self):\n    {NAP}\n    return self._db.execute("select 1").fetchall()',
        ),
        ("return self._open().total_changes", 'def _open(self):\n    return sqlite3.connect("db")'),
        ('asyncio = None\nreturn requests.get("u").text', ""),
    ],
)
def test_calls_that_cannot_be_moved(body, members):
    top = """
        import concurrent.futures
        import asyncio, contextlib, contextvars, json, requests, signal, sqlite3, threading, time, traceback
        CURRENT = contextvars.ContextVar("a")
        from urllib.request import urlopen
        GATE, LOCAL = threading.RLock(), threading.local()
    """
    assert safeties(tool(body, top=top, members=members), "OWU402") == [None]

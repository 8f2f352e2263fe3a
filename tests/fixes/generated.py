"""Extensions put together at random from ordinary faults, and from code that a careless fix would harm."""

from textwrap import indent
from typing import NamedTuple

from hypothesis import strategies as st
from support import code


class Piece(NamedTuple):
    """Some members of a `Tools` class, with what they need elsewhere in the file."""

    members: str
    top: str = ""
    valves: str = ""
    init: str = ""
    decorator: str = ""


def tool(name, body, parameters="", keyword="async def"):
    docstring = '"""Do.\n\n:param city: A city.\n"""' if "city" in parameters else '"""Do."""'
    return helper(f"{keyword} {name}(self{parameters})", f"{docstring}\n{code(body)}")


def helper(signature, body):
    return f"{signature}:\n{indent(code(body), '    ').rstrip()}\n"


STATUS = '{"type": "status", "data": {"description": "Busy"}}'
EMITTER = ", __event_emitter__=None"
CITY = ", city: str"
USER = ", __user__: dict = None"
USERS = "from open_webui.models.users import Users"

# Each of these has a safe fix.
ORDINARY = {
    "a sync tool": Piece(tool("shout", "return city.upper()", CITY, "def")),
    "no default": Piece(tool("greet", 'return __user__["name"]', ", __user__: dict")),
    "a Google docstring": Piece(
        helper(
            "async def spell(self, city: str)",
            '"""Spell.\n\nArgs:\n    city: A city.\n"""\nreturn list(city)',
        )
    ),
    "rewritten text": Piece(tool("size", 'return "from main station".endswith("station")')),
    "an open secret": Piece(tool("key", "return self.valves.api_key"), valves='api_key: str = "abc"'),
    "a lost coroutine": Piece(
        tool("noon", "return self._noon()") + helper("async def _noon(self)", "return 12")
    ),
    "a lost event": Piece(tool("ring", f'__event_emitter__({STATUS})\nreturn "rung"', EMITTER)),
    "the server's API": Piece(tool("whom", 'return Users.get_user_by_id(__user__["id"]).name', USER), USERS),
}
# The fixes for these let calls interleave, or change what the model is offered.
BLOCKING = {
    "a download": Piece(tool("page", "return requests.get(city).text", CITY, "def"), "import requests"),
    "a pause": Piece(tool("pause", 'time.sleep(0.01)\nreturn "done"'), "import time"),
    "a blocking helper": Piece(
        tool("fetch", "return self._fetch(city)", CITY, "def")
        + helper("def _fetch(self, city)", "return requests.get(city).text"),
        "import requests",
    ),
    "tools that call tools": Piece(
        tool("inner", "return city * 2", CITY, "def")
        + tool("outer", "return self.inner(city)[1:]", CITY, "def")
    ),
    "the server's API in a helper": Piece(
        tool("role", 'return self._user(__user__["id"]).role', USER)
        + helper("def _user(self, key)", "return Users.get_user_by_id(key)"),
        USERS,
    ),
}
TRAPS = {
    "a method reached by a computed name": Piece(
        tool("double", "return city * 2", CITY, "def")
        + tool("calculate", 'return str(getattr(type(self), "dou" + "ble")(self, city))', CITY)
    ),
    "a helper reached by a computed name": Piece(
        tool("choose", 'return getattr(Tools, "lo" + "ud")(city)', CITY)
        + helper("@staticmethod\ndef loud(city)", "return city.upper()")
    ),
    "a method in a table": Piece(
        tool("triple", "return city * 3", CITY, "def")
        + tool("look_up", 'return self._table["t"](city)', CITY),
        init='self._table = {"t": self.triple}',
    ),
    "a class decorator that wraps methods": Piece(
        tool("wrapped", "return city", CITY, "def"),
        top="""
            import functools

            def guard_all(cls):
                def guarded(method):
                    @functools.wraps(method)
                    def wrapper(*arguments, **named):
                        return method(*arguments, **named)
                    return wrapper

                cls.wrapped = guarded(vars(cls)["wrap" + "ped"])
                return cls
        """,
        decorator="@guard_all",
    ),
    "a heartbeat meant for the background": Piece(
        tool("work", 'state = {"done": False}\nself._beat(state)\nstate["done"] = True\nreturn "finished"')
        + helper("async def _beat(self, state)", 'while not state["done"]:\n    await asyncio.sleep(0.01)'),
        "import asyncio",
    ),
    "a job that is gathered later": Piece(
        tool(
            "search",
            """
            jobs = [self._find("docs")]
            extra = self._find("web") if city else None
            if extra is not None:
                jobs.append(extra)
            return ", ".join(await asyncio.gather(*jobs))
            """,
            CITY,
        )
        + helper("async def _find(self, where)", "return where"),
        "import asyncio",
    ),
    "a dunder that only looks misspelt": Piece(
        tool("which", 'return "Request " + __request_id__', ', __request_id__: str = "none"')
    ),
    "an event under a lock": Piece(
        tool("count", f'with self._locked():\n    __event_emitter__({STATUS})\n    return "counted"', EMITTER)
        + helper("@contextlib.contextmanager\ndef _locked(self)", "with self._lock:\n    yield"),
        "import contextlib\nimport threading",
        init="self._lock = threading.Lock()",
    ),
    "an event inside a transaction": Piece(
        tool(
            "store",
            f"""
            with sqlite3.connect("t.db", timeout=0) as db:
                db.execute("create table if not exists t(x)")
                db.execute("insert into t values (1)")
                __event_emitter__({STATUS})
            return "saved"
            """,
            EMITTER,
        ),
        "import sqlite3",
    ),
    "an event between a write and a read": Piece(
        tool("echo", f"self._city = city\n__event_emitter__({STATUS})\nreturn self._city", CITY + EMITTER)
    ),
    "valves that were made a dict": Piece(
        helper("class UserValves(BaseModel)", 'zone: str = "UTC"')
        + tool(
            "zone", '__user__["valves"] = dict(__user__["valves"])\nreturn __user__["valves"]["zone"]', USER
        )
    ),
    "a secret that a later line reads": Piece(
        tool("address", "return self.valves.DB_URL"),
        valves='DB_PASSWORD: str = "abc"\nDB_URL: str = "app:" + DB_PASSWORD + "@db"',
    ),
    "a secret in an f-string": Piece(
        tool("bearer", "return self.valves.HEADER"),
        valves='ACCESS_TOKEN: str = "abc"\nHEADER: str = f"Bearer {ACCESS_TOKEN}"',
    ),
    "a connection that belongs to its thread": Piece(
        tool("cache", 'with contextlib.closing(sqlite3.connect("c.db")) as db:\n    return self._cache(db)')
        + helper(
            "def _cache(self, db)", 'return [requests.get("u").text, db.execute("select 1").fetchone()]'
        ),
        "import contextlib\nimport requests\nimport sqlite3",
    ),
    "a signal handler": Piece(
        tool("timed", "return self._timed()")
        + helper(
            "def _timed(self)", 'signal.signal(signal.SIGUSR2, signal.SIG_DFL)\nreturn requests.get("u").text'
        ),
        "import requests\nimport signal",
    ),
    "a StopIteration that is caught": Piece(
        tool(
            "first", 'try:\n    return self._first(city)\nexcept StopIteration:\n    return "not found"', CITY
        )
        + helper(
            "def _first(self, city)", 'return next(i for i in requests.get("u").json()["items"] if i == city)'
        ),
        "import requests",
    ),
}
PIECES = ORDINARY | BLOCKING | TRAPS
TITLE = '"""\ntitle: A\n"""\n'
HEADERS = [TITLE, '# note\n"""\ntitle: A\nrequirements: requests\n"""\n']


def assemble(pieces, header=TITLE):
    tops = dict.fromkeys(code(piece.top).rstrip() for piece in pieces)
    valves = "\n".join(piece.valves for piece in pieces if piece.valves)
    init = [piece.init for piece in pieces if piece.init] + ["self.valves = self.Valves()"] * bool(valves)
    members = [helper("class Valves(BaseModel)", valves)] if valves else []
    members += [helper("def __init__(self)", "\n".join(init))] if init else []
    members += [piece.members for piece in pieces]
    lines = ["from pydantic import BaseModel", *tops, *(piece.decorator for piece in pieces), "class Tools:"]
    return header + "\n".join([*filter(None, lines), indent("\n".join(members), "    ")])


@st.composite
def toolkits(draw):
    names = draw(st.lists(st.sampled_from(list(PIECES)), min_size=1, max_size=5, unique=True))
    return assemble([PIECES[name] for name in names], draw(st.sampled_from(HEADERS)))


TEXT = 'body["messages"][-1]["content"]'
EDITS = ['body["temperature"] = 0', 'body["messages"].insert(0, {"role": "system", "content": "Be brief."})']
# Ways to keep a secret, or a user who is not an admin, from the model. None of them hands the body back.
REFUSALS = [
    f'if "password" in {TEXT}:\n    return',
    f'if "password" in {TEXT}:\n    return None',
    f'if "password" in {TEXT}:\n    raise ValueError("refused")',
    'for message in body["messages"]:\n    if "password" in message["content"]:\n        return',
    f'if "password" not in {TEXT}:\n    return body',
    f'match "password" in {TEXT}:\n    case False:\n        return body',
    f'try:\n    assert "password" not in {TEXT}\n    return body\nexcept AssertionError:\n    pass',
    f'clean = {TEXT}.replace("password", "***")',
    f'clean = dict(body, messages=[{{"role": "user", "content": {TEXT}.replace("password", "***")}}])',
]


def inlet(*statements):
    hook = helper("async def inlet(self, body: dict, __user__: dict = None)", "\n".join(statements))
    return f'"""\ntitle: A\n"""\nclass Filter:\n{indent(hook, "    ")}'


@st.composite
def refusing_filters(draw):
    edits = draw(st.lists(st.sampled_from(EDITS), unique=True))
    refusal = draw(st.sampled_from(REFUSALS))
    ending = ["return body"] * (refusal.endswith(("return", "None", '"refused")')) and draw(st.booleans()))
    return inlet(*draw(st.permutations([*edits, refusal])), *ending)

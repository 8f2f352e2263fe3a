"""Calls these tests' own extensions in this process, much as the server would, and notes what happens."""

import asyncio
import contextlib
import copy
import inspect
import io
import json
import signal
import sys
import tempfile
import threading
import warnings
from types import ModuleType, SimpleNamespace
from typing import NamedTuple

import pytest

from owui_lint.server import loader

PATIENCE = 5  # seconds, which only a call that hangs uses up
USERS = [{"id": "1", "name": "Ada", "role": "admin"}, {"id": "2", "name": "Bob", "role": "user"}]
SECRET = "my password"


class Failed(NamedTuple):
    """In place of a result."""

    why: str


HANGS = Failed("hangs")


class Visit(NamedTuple):
    """What came of each call, by a label. Empty if the file does not load."""

    alone: dict[str, object]
    together: dict[str, object]  # two users at once
    stalls: set[str]  # the calls that waited for the network on the event loop


class Hung(BaseException):
    pass


@contextlib.contextmanager
def watchdog(seconds):
    """A signal is the one thing that gets through to a thread which waits for a lock."""

    def interrupt(*_):
        raise Hung

    earlier = signal.signal(signal.SIGUSR1, interrupt)
    timer = threading.Timer(seconds, signal.pthread_kill, (threading.get_ident(), signal.SIGUSR1))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        signal.signal(signal.SIGUSR1, earlier)


class Network:
    """Stands in for `requests`."""

    def __init__(self):
        self.calls_on_loop = 0

    def get(self, url, **_):
        self.calls_on_loop += threading.current_thread() is threading.main_thread()
        return SimpleNamespace(text=f"page {url}", json=lambda: {"items": ["a", "b"]}, status_code=200)

    post = get


class Session(contextlib.nullcontext):
    """Stands in for aiohttp's."""

    def __init__(self):
        super().__init__(self)

    async def get(self, url):
        return SimpleNamespace()


class Users:
    """Stands in for the server's table."""

    @staticmethod
    async def get_user_by_id(id, db=None):
        await asyncio.sleep(0)
        return next((SimpleNamespace(**user) for user in USERS if user["id"] == id), None)


async def emit(event):
    event.get("type")  # The real emitter takes nothing but a dict, and lets other calls run.
    await asyncio.sleep(0)


async def ask(event):
    await asyncio.Event().wait()  # The user does not answer.


@contextlib.contextmanager
def standing_in(modules):
    """Only these entries are put back: pydantic breaks if what it imported meanwhile is forgotten."""
    with pytest.MonkeyPatch.context() as patch:
        for name, module in modules.items():
            patch.setitem(sys.modules, name, module)
        yield


def load(text):
    module = ModuleType("extension")
    exec(loader.rewrite(text), vars(module))
    return next(getattr(module, name) for name in loader.ENTRY_CLASSES if hasattr(module, name))()


async def call(instance, name, user, said):
    """The result as the server would pass it on."""
    try:
        if hasattr(instance, "valves") and hasattr(instance, "Valves"):
            instance.valves = instance.Valves()
        if hasattr(instance, "UserValves"):
            user = user | {"valves": instance.UserValves()}
        body = {"model": "mock", "messages": [{"role": "user", "content": said}]}
        offered = {"body": body, "city": said, "__user__": copy.copy(user), "__event_emitter__": emit}
        offered |= {"__event_call__": ask, "__request__": object(), "__metadata__": {"chat_id": "c"}}
        method = getattr(instance, name)
        result = method(
            **{key: offered[key] for key in inspect.signature(method).parameters if key in offered}
        )
        if inspect.iscoroutinefunction(method):
            result = await result
        is_empty = result is None or (name == "inlet" and not isinstance(result, dict))
        if is_empty or any(sign in repr(result) for sign in ("<coroutine", "annotation=")):
            return Failed("no result")
        return json.dumps(result)
    except Exception as error:
        return Failed(type(error).__name__)


async def at_once(instance, name):
    return await asyncio.gather(*(call(instance, name, user, user["name"]) for user in USERS))


def finish(work, patience):
    loop = asyncio.new_event_loop()
    try:
        with watchdog(patience):
            return loop.run_until_complete(work)
    except Hung:
        return HANGS
    finally:
        loop.close()


def entry_points(instance):
    if type(instance).__name__ != "Tools":
        return [name for name in ("inlet", "outlet", "pipe", "action") if hasattr(instance, name)]
    members = inspect.getmembers(instance, inspect.isroutine)
    return [name for name, _ in members if not name.startswith("_")]


def visit(text, patience=PATIENCE):
    """Call each tool or hook: as each user, with and without a secret, and for two users at once."""
    network, seen = Network(), Visit({}, {}, set())
    modules = {
        "requests": network,
        "aiohttp": SimpleNamespace(ClientSession=Session),
        "open_webui.models.users": SimpleNamespace(Users=Users),
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()),
        standing_in(modules),
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            names = entry_points(load(text))
        except Exception:
            return seen
        for name in names:
            instance, stalls_before = load(text), network.calls_on_loop
            for user, said in [(USERS[0], "Oslo"), (USERS[0], SECRET), (USERS[1], "Oslo")]:
                label = f"{name}({user['name']}, {said})"
                seen.alone[label] = finish(call(instance, name, user, said), patience)
                if seen.alone[label] == HANGS:
                    return seen
            seen.together[name] = finish(at_once(load(text), name), patience)
            if network.calls_on_loop > stalls_before:
                seen.stalls.add(name)
    return seen


def worked(result):
    if isinstance(result, Failed):
        return False
    return all(map(worked, result)) if isinstance(result, list) else True


def harms(before, after):
    """The calls that worked, and no longer give the same result."""
    return {
        label: (result, after.get(label, Failed("gone")))
        for label, result in before.items()
        if worked(result) and after.get(label) != result
    }

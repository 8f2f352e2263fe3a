"""The table of library objects, held against the standard library itself."""

import asyncio
import inspect
import threading

import pytest

from owui_lint.python.waiting import clients


@pytest.mark.parametrize("name", ["Lock", "Semaphore", "Condition", "Event", "Queue", "TaskGroup"])
def test_what_has_to_be_awaited_is_a_coroutine_function(name):
    cls = getattr(asyncio, name)
    listed = [method for method in dir(cls) if clients.needs_await(f"asyncio.{name}().{method}")]
    assert all(inspect.iscoroutinefunction(getattr(cls, method)) for method in listed)
    is_async_context = clients.describe(f"asyncio.{name}()").style is clients.Style.ASYNC
    assert is_async_context == hasattr(cls, "__aenter__")


@pytest.mark.parametrize("name", ["Lock", "RLock", "Semaphore", "Condition"])
def test_a_thread_lock_is_sync(name):
    assert clients.describe(f"threading.{name}()").style is clients.Style.SYNC
    assert not hasattr(getattr(threading, name)(), "__aenter__")


@pytest.mark.parametrize(
    ("function", "blocks"),
    [
        ("imaplib.IMAP4_SSL().noop", True),
        ("imaplib.IMAP4_SSL().response", False),
        ("boto3.Session().client().list_buckets", True),
        ("boto3.client().get_paginator", False),
        ("openai.OpenAI().chat.completions.create", True),
        ("openai.AsyncOpenAI().chat.completions.create", False),
        ("redis.Redis().get", True),
        ("redis.asyncio.Redis().get", False),
        ("requests.get().json().get", False),
    ],
)
def test_near_misses(function, blocks):
    assert clients.blocks(function) == blocks

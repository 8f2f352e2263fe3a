"""Which functions run in the thread of their caller."""

import pytest
from asking import program_of

TOP = """
import asyncio, functools, threading
def plain(x=None): pass
async def later(): pass
def lazy(): yield
def logged(f):
    @functools.wraps(f)
    def wrapper(): return f()
    return wrapper
def threaded(f):
    async def wrapper(): return await asyncio.to_thread(f)
    return wrapper
@logged
def with_log(): pass
@threaded
def with_thread(): pass
async def run(loop):
"""


@pytest.mark.parametrize(
    ("statement", "here"),
    [
        ("plain()", ["plain"]),
        ("f = plain; f()", ["plain"]),
        ("list(map(plain, [1]))", ["plain"]),
        ("sorted([1], key=plain)", ["plain"]),
        ("await later()", ["later"]),
        ("asyncio.create_task(later())", ["later"]),
        ("list(lazy())", ["lazy"]),
        ("with_log()", ["with_log"]),
        ("await with_thread()", []),
        ("await asyncio.to_thread(plain)", []),
        ("await asyncio.to_thread(lambda: plain())", []),
        ("await loop.run_in_executor(None, functools.partial(plain, 1))", []),
        ("threading.Thread(target=plain, args=(1,)).start()", []),
        ("await asyncio.to_thread(asyncio.run, later())", []),
        ("job = later(); asyncio.run_coroutine_threadsafe(job, loop)", []),
    ],
)
def test_what_runs_here(statement, here):
    program = program_of(f"{TOP}    {statement}")
    (run,) = program.index.definitions["run"]
    assert [function.name for function in program.reach.run_here(run)] == here

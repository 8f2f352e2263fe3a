"""What is this expression, here?"""

import pytest
from asking import assert_shown

ORDER = {
    "a later assignment replaces an earlier one": """
        def f():
            x = 1
            show(x)  # 1
            x = "a"
            show(x)  # 'a'
    """,
    "branches merge, and one that leaves does not": """
        def f(c):
            if c == 1:
                x = 1
            elif c == 2:
                x = 2
            else:
                x = 3
                return show(x)  # 3
            show(x)  # 1 | 2
    """,
    "a loop brings its later values round": """
        def f(items):
            x = None
            for item in items:
                show(x)  # None | 1 | 3
                x = 1
                if item:
                    continue
                x = 2
                if item.last:
                    break
                x = 3
            show(x)  # None | 1 | 2 | 3
    """,
    "an endless loop is left only by break": """
        def f(c):
            x = 0
            while True:
                x = 1
                if c:
                    break
                x = 2
            show(x)  # 1
    """,
    "a handler sees every part of its try": """
        def f(g):
            x = 0
            try:
                x = 1
                g()
                x = 2
            except OSError:
                show(x)  # 0 | 1 | 2
                x = 3
            finally:
                g()
            show(x)  # 2 | 3
    """,
    "suppress may cut its block short": """
        from contextlib import suppress
        def f(g):
            x = None
            with suppress(OSError):
                g()
                x = 1
            show(x)  # None | 1
    """,
    "code below a call that never returns": """
        import sys
        def fail():
            raise ValueError
        def f(c):
            x = 1
            if c == 1:
                x = 2
                sys.exit()
            if c == 2:
                x = 3
                fail()
            show(x)  # 1
    """,
    "a walrus, an annotation and an unpacking": """
        def f():
            if x := "a":
                show(x)  # 'a'
            y: str = x
            a, (b, c) = y, (1, 2)
            show(a)  # 'a'
            show(c)  # 2
    """,
    "a comprehension has its own variables": """
        x = "outer"
        def f():
            [show(x) for x in [1]]  # 1
            [(lambda: show(x)) for x in [2]]  # 2
            show(x)  # 'outer'
    """,
    "a closure sees what holds where it is made, and later": """
        def f():
            x = 1
            x = 2
            def inner():
                show(x)  # 2 | 3
            x = 3
    """,
    "globals and nonlocals are assigned elsewhere too": """
        client = None
        def connect():
            global client
            client = "ready"
        def f():
            done = False
            def finish():
                nonlocal done
                done = True
            show(client)  # None | 'ready'
            show(done)  # False | True
    """,
    "an import with a fallback": """
        try:
            import yaml
        except ImportError:
            yaml = None
        def f():
            show(yaml)  # yaml | None
            show(yaml.safe_load("").x)  # yaml.safe_load().x
    """,
}
GUARDS = {
    "isinstance": """
        def f(c):
            x = "a" if c else [1]
            if isinstance(x, str):
                return show(x)  # 'a'
            show(x)  # list literal
    """,
    "isinstance teaches, but only inside its branch": """
        def f(x):
            if isinstance(x, (str, list)):
                show(x)  # str | list
            show(x)  # ?
    """,
    "None and truth": """
        def f(c):
            x = None if c else "a"
            x is not None and show(x)  # 'a'
            show(x) if not x else 0  # None
            show(x or 1)  # 'a' | 1
            assert x
            show(x)  # 'a'
    """,
    "a test that is kept in a flag": """
        def f(c):
            x = "a" if c else [1]
            is_text = type(x) is str
            if not is_text:
                show(x)  # list literal
    """,
    "a branch that no value takes": """
        class A: pass
        def f():
            x = A()
            if isinstance(x, dict) or hasattr(x, "get"):
                show(x)  # nothing
    """,
    "whether a function is async": """
        import inspect
        async def slow(): pass
        def quick(): pass
        def call(f):
            show(f) if inspect.iscoroutinefunction(f) else 0  # slow
        call(slow), call(quick)
    """,
    "a question about a type inside a comprehension": """
        def f():
            if any(type(s).a is None and show(s) for s in [1]):  # 1 | ?
                pass
    """,
    "match": """
        def f(c):
            x = "a" if c else {}
            match x:
                case dict():
                    show(x)  # dict literal
                case _:
                    show(x)  # 'a'
    """,
    "an item and an attribute": """
        def f(c, d):
            m = {"k": "a" if c else [1]}
            if isinstance(m.get("k"), str):
                show(m["k"])  # 'a'
            d.value = 5
            show(d.value)  # 5
            d["k"] = [1]
            show(d["k"])  # list literal | ?
            m["k"] = 1
            show(m["k"])  # 1
    """,
    "a caller's guard": """
        def helper(x):
            show(x)  # 'a'
        def f(c):
            x = "a" if c else [1]
            if isinstance(x, str):
                helper(x)
    """,
    "a test by a function of the file": """
        def is_text(x):
            return isinstance(x, str)
        def f(c):
            x = "a" if c else [1]
            if is_text(x):
                show(x)  # 'a'
            else:
                show(x)  # list literal
    """,
    "a test by a function that asks more": """
        def is_text(x):
            return isinstance(x, str) and x.strip()
        def f(c):
            x = "a" if c else [1]
            if is_text(x):
                show(x)  # ?
    """,
    "a walrus around the test or the value": """
        def f(c):
            x = "a" if c else [1]
            if is_text := isinstance(x, str):
                show(x)  # 'a'
            if isinstance(y := x, list):
                show(x)  # list literal
            if not is_text:
                show(x)  # list literal
    """,
    "a test of a copy, while it is one": """
        def f(c):
            x = "a" if c else None
            kept = x
            if kept:
                show(x)  # 'a'
            x = 1 if c else None
            if kept:
                show(x)  # 1 | None
    """,
}
CALLS = {
    "arguments, defaults and results": """
        def helper(x, y=2):
            show(x)  # 1 | 'a'
            show(y)  # 2 | 3
            return [x]
        helper(1)
        show(helper(y=3, x="a"))  # list literal
    """,
    "a parameter that is handed back is this call's own": """
        def same(x):
            return x
        show(same(1))  # 1
        show(same("a"))  # 'a'
    """,
    "a function that may end without a result": """
        def f(c):
            if c:
                return 1
        show(f(input()))  # 1 | None
    """,
    "a function that is handed away gets anything": """
        import atexit
        def helper(x):
            show(x)  # 1 | ?
        helper(1)
        atexit.register(helper)
    """,
    "an alias, a partial and a table": """
        from functools import partial
        def helper(x):
            show(x)  # 1 | 2 | 3
        alias = helper
        alias(1)
        partial(helper, 2)()
        {"k": helper}["k"](3)
    """,
    "coroutines and threads": """
        import asyncio
        async def get():
            return 1
        def work(x):
            return x
        async def f():
            show(get())  # coroutine
            show(await get())  # 1
            show(await asyncio.wait_for(get(), 1))  # 1
            show(await asyncio.to_thread(get))  # coroutine
            show(await asyncio.to_thread(work, "a"))  # 'a'
    """,
    "recursion": """
        def count(n):
            return count(n - 1) if n else "done"
        show(count(input()))  # 'done'
    """,
    "generators and context managers": """
        from contextlib import ExitStack, contextmanager
        @contextmanager
        def opened():
            yield "file"
        def numbers():
            yield 1
        with opened() as f:
            show(f)  # 'file'
        with ExitStack() as stack:
            show(stack.enter_context(opened()))  # 'file'
        for place, n in enumerate(numbers()):
            show(n)  # 1
    """,
}
OBJECTS = {
    "a dataclass's field": """
        from dataclasses import dataclass
        @dataclass
        class Pair:
            first: object
            second: object = None
        def f():
            Pair(1, second="a")
            show(Pair(2, "b").second)  # 'a' | 'b' | ?
    """,
    "attributes, properties and bases": """
        class Base:
            size = 1
            def __init__(self, name):
                self.name = name
        class A(Base):
            def __init__(self):
                super().__init__("a")
            @property
            def label(self):
                return self.name
        show(A().label)  # 'a'
        show(A().size)  # 1
    """,
    "a placeholder may have been filled by a call": """
        class A:
            def __init__(self):
                self.client = None
            def connect(self):
                self.client = "ready"
            def run(self):
                if not self.client:
                    self.connect()
                    show(self.client)  # None | 'ready'
    """,
    "a model's field is not its default": """
        from pydantic import BaseModel
        class M(BaseModel):
            size: int = 1
        show(M().size)  # declared
        show(M.model_validate({}).model_copy())  # M()
    """,
    "a model has its fields and no others": """
        from pydantic import BaseModel
        class M(BaseModel):
            size: int
        class Open(BaseModel):
            model_config = {"extra": "allow"}
        def f(c):
            x = M() if c else Open()
            if not hasattr(x, "size") or hasattr(x, "get"):
                show(x)  # Open()
    """,
    "what is set through the class, or by a base from elsewhere": """
        from threading import Thread
        class A(Thread):
            def stop(self):
                self.job = None
        class B:
            script = None
            def load(self):
                cls = self.__class__
                cls.script = "loaded"
                print(self.__dict__)
        show(A().job)  # None | ?
        show(B().script)  # None | 'loaded'
    """,
    "a class that is built through a table": """
        class A:
            def __init__(self, size=None):
                show(size)  # 1 | None
        A()
        {"a": A}["a"](1)
    """,
    "setattr": """
        class A:
            size = 1
            def set(self, name):
                setattr(self, name, 2)
        show(A().size)  # 1 | ?
    """,
    "containers hold what is put in later": """
        def fill(d):
            d["late"] = 2
        def f():
            d = {"a": 1}
            fill(d)
            show(d["a"])  # 1
            show(d.get("late"))  # 2 | None
            show({**d, "a": 3}["a"])  # 3
            items = []
            items.append(d)
            show(items[0]["a"])  # 1
            for key, value in d.items():
                show(value)  # 1 | 2
    """,
    "a container that unknown code gets may hold anything": """
        def f(fill):
            d = {}
            fill(d)
            show(d["a"])  # ?
    """,
    "text": """
        import json, os
        def f(x):
            show(f"{x}".strip().split()[0])  # str
            show("a" + x)  # str
            show(json.dumps(x)[:5])  # str
            show(os.getenv("A"))  # str | None
    """,
}
CASES = ORDER | GUARDS | CALLS | OBJECTS


@pytest.mark.parametrize("text", CASES.values(), ids=CASES)
def test_values(text):
    assert_shown(text)


def test_a_long_chain_is_followed_to_its_end():
    assert_shown("a0 = 1\n" + "".join(f"a{n + 1} = a{n}\n" for n in range(900)) + "show(a900)  # 1")


def test_a_value_that_is_wrapped_again_and_again_settles():
    assert_shown("x = [1]\nwhile input():\n    x = list(enumerate(x))\nshow(x)  # list literal | derived")

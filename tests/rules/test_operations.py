"""An operation that does not fit its value. Each body is also run, to see that Python agrees."""

import asyncio

import pytest
from support import findings, load, tool

TOP = "import json, re\nfrom contextlib import closing\n"
TOP += "from pydantic import BaseModel\nclass Settings(BaseModel):\n    hosts: list[str] = []\n"
TOP += "class Box:\n    pass\ndef plain():\n    return 1\ndef nothing():\n    pass\n"
UNFIT = {
    "a text key on text": ('x = json.dumps({})\nreturn x["id"]', "a text key raises TypeError"),
    "a key on what was checked to be text": (
        'if isinstance(given, str):\n    return given["text"]',
        "is text",
    ),
    "a key on a library's result that was checked to be text": (
        'x = json.loads(json.dumps(given))\nif isinstance(x, str):\n    return x["text"]',
        "is text",
    ),
    "a text key on a list": ('x = [{"id": 1}]\nreturn x["id"]', "is a list"),
    "a slice of a dict": ('x = {"content": "a"}\nreturn x[:5]', "slicing it"),
    "a method of another type": ('x = "a b".split()\nreturn x.lower()', "'.lower' raises AttributeError"),
    "a misspelt method": ("x = []\nx.apend(1)", "did you mean '.append'?"),
    "an attribute of a dict": ('x = {"size": 1}\nreturn x.size', "write ['size']"),
    "setting an attribute of a dict": ("x = {}\nx.size = 1", "setting '.size'"),
    "text and a number": ('x = len(given)\nreturn "n: " + x', "'+' with text"),
    "text and a number, in place": ('x = "n: "\nx += len(given)', "'+=' with text"),
    "text compared with a number": (
        'x = given.strip() if isinstance(given, str) else ""\nreturn x > 1',
        "'>'",
    ),
    "a stray comma": ('x = {}\nx |= {"a": 1},', "remove the comma"),
    "a stray comma in update": ('x, y = {}, ({"a": 1},)\nx.update(y)', "remove the comma"),
    "a hidden built-in": ('type = "status"\nreturn type(given)', "hides the built-in type()"),
    "awaiting a plain result": ("return await plain()", "remove 'await'"),
    "the result of a function that returns nothing": (
        "x = nothing()\nreturn x.strip()",
        "give it a value first",
    ),
    "the result of append": ("x = [].append(1)\nreturn len(x)", "is None"),
    "a loop over a number": ("for _ in len(given):\n    pass", "a loop over it"),
    "async for over a list": ("async for _ in [1]:\n    pass", "'async for'"),
    "with on a plain object": ("with Box():\n    pass", "'with'"),
    "async with on text": ("async with str(given):\n    pass", "'async with'"),
    "an item of a plain object": ('return Box()["a"]', "is a Box object"),
    "too few names": ("x = 1, 2, 3\na, b = x", "into 2 names"),
    "unpacking None": ("a, b = nothing()", "is None"),
    "spreading a list": ("x = [1]\nreturn {**x}", "'**'"),
    "spreading a number": ("print(*plain())", "'*'"),
    "in, on None": ('return "a" in nothing()', "'in'"),
    "a pattern on a list": ('x = [given]\nreturn re.sub("a", "b", x)', "re.sub()"),
    "loading a dict as JSON": ('x = {"a": 1}\nreturn json.loads(x)', "loads()"),
    "joining dicts": ('x = [{"a": 1}]\nreturn ", ".join(x)', "join()"),
    "replacing with None": ('return str(given).replace("a", nothing())', "replace()"),
    "an exception added to text": (
        'try:\n    int(given)\nexcept ValueError as e:\n    return "no: " + e',
        "write str(e)",
    ),
    "bytes added to text": ('return "a" + str(given).encode()', ".decode()"),
    "a method that is not called": ("return str(given).lower.strip()", "call it: str(given).lower()"),
    "a function that is not called": ("return {**plain}", "call it: plain()"),
    "too many arguments": ('x = []\nx.append("a", "b")', "pass 1 arguments"),
    "a keyword for get": ('x = {}\nreturn x.get("a", default=1)', "pass 1 or 2 arguments"),
    "raising text": ('raise f"no {given}"', "raise an exception"),
    "a key that is never set": ('x = {"name": 1}\nreturn x["nmae"]', "did you mean 'name'?"),
    "a dict's keys unpacked": ('x = {"name": 1}\nreturn [k for k, v in x]', "write x.items()"),
    "an async generator awaited": ("async def parts():\n    yield 1\nreturn await parts()", "'async for'"),
    "the last of a list": ('*_, x = str(given).split()\nreturn x["a"]', "is text"),
    "text by keyword": ('x = [given]\nreturn re.sub("a", "b", string=x)', "re.sub()"),
    "a parameter of a declared type": ('return "n: " + count', "write str(count)"),
    "a field of a declared type": ('return Settings().hosts.split(",")', "is a list"),
    "a number from a list": ("x = [1]\nreturn int(x)", "int()"),
}
FIT = {
    "one of two values fits": 'x = "a" if given else None\nreturn x.upper()',
    "a guard": 'x = {"a": 1}\nif isinstance(x, str):\n    return x.lower()\nreturn x["a"]',
    "a value that was replaced": 'x = json.dumps({"id": 1})\nx = json.loads(x)\nreturn x["id"]',
    "a handler that names the error": "try:\n    return len(nothing())\nexcept TypeError:\n    return 0",
    "pairs merged into a dict": 'x = {}\nx |= [("a", 1)]\nreturn x',
    "text added to a list": 'x = []\nx += "ab"\nreturn x',
    "a value filled in a loop": 'x = None\nfor c in "ab":\n    x = c if x is None else x + c\nreturn x',
    "a generator that is closed": "with closing(c for c in given) as x:\n    return list(x)",
    "a slice that is assigned": 'x = []\nx[:] = ["a"]\nreturn x[0].upper()',
    "a declared type that the code doubts": "return count.strip() if isinstance(count, str) else count",
    "a key that a helper sets": 'def fill(d):\n    d["a"] = 1\nx = {}\nfill(x)\nreturn x["a"]',
    "a key that is tested": 'x = {}\nreturn x["a"] if "a" in x else 0',
    "a starred name": "x = 1, 2, 3\na, *b = x\nreturn b",
}


def outcome(body):
    text = tool(body, ', given="a", count: int = 1', TOP)
    found = [finding.message for finding in findings(text) if finding.code == "OWU420"]
    try:
        asyncio.run(load(text).run())
    except (TypeError, AttributeError, ValueError, KeyError):
        return found, True
    return found, False


@pytest.mark.parametrize(("body", "words"), UNFIT.values(), ids=UNFIT)
def test_what_raises_is_reported_once(body, words):
    (message,), raises = outcome(body)
    assert raises and words in message


@pytest.mark.parametrize("body", FIT.values(), ids=FIT)
def test_what_works_is_not(body):
    assert outcome(body) == ([], False)

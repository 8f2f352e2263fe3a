"""Whether the server finds the hooks and flags, and can call them."""

import pytest
from extensions import filter_with, function, own, pipe
from support import codes, tool

VALVES = "from pydantic import BaseModel\nclass {}:\n    class Valves(BaseModel):\n        pass\n    {}\n"


@pytest.mark.parametrize(
    ("kind", "hook", "remedy"),
    [
        ("Pipe", "run", "rename 'run' to 'pipe'"),
        ("Filter", "inlett", "rename 'inlett' to 'inlet'"),
        ("Action", "_click", "async def action(self, body: dict)"),
        ("Event", "_note", "async def event(self, event: dict)"),
    ],
)
def test_a_class_with_no_hook(kind, hook, remedy):
    (finding,) = own("OWU701", function(kind, hook, "return body"))
    assert remedy in finding.message


@pytest.mark.parametrize(
    ("kind", "member"), [("Filter", "toggle = True"), ("Pipe", "def pipes(self):\n        return []")]
)
def test_a_switch_or_a_library_needs_no_hook(kind, member):
    assert own("OWU701", VALVES.format(kind, member)) == []


@pytest.mark.parametrize(
    ("signature", "count"),
    [
        ("inlet(self, payload)", 1),
        ("inlet(self, body, /)", 1),
        ("stream(self, body)", 1),
        ("outlet(self, body, response)", 1),
        ("inlet(self, body, **rest)", 0),
        ("inlet(self, **arguments)", 0),
        ("outlet(self, body, response=None)", 0),
    ],
)
def test_signatures(signature, count):
    assert len(own("OWU702", VALVES.format("Filter", f"def {signature}:\n        return {{}}"))) == count


def test_request_is_a_hook_from_0112():
    text = filter_with("inlet", "self.request(1)\nreturn body", members="def request(self, url):\n    pass")
    assert (codes(text, "0.11.1"), codes(text, "0.11.2")) == ([], ["OWU702"])
    assert "rename" in own("OWU702", text)[0].message


@pytest.mark.parametrize(
    ("top", "members", "count"),
    [
        ("toggle = True", "", 1),
        ("file_handler = True", "", 1),
        ("toggle = False", "", 0),
        ("toggle = True", "def __init__(self):\n    self.toggle = toggle", 0),
    ],
)
def test_flags_are_read_from_the_instance(top, members, count):
    assert len(own("OWU707", filter_with("inlet", "return body", top=top, members=members))) == count


@pytest.mark.parametrize(
    ("work", "body", "count"),
    [
        ("self._client = object()", 'return "a"', 1),
        ("self._client = object()", 'await self.on_startup()\nreturn "a"', 0),
        ('print("started")', 'return "a"', 0),
        ('logging.getLogger().info("started")', 'return "a"', 0),
        ('"""Nothing to do."""', 'return "a"', 0),
    ],
)
def test_lifecycle_hooks(work, body, count):
    text = pipe(body, top="import logging", members=f"async def on_startup(self):\n    {work}")
    assert len(own("OWU708", text)) == count


def test_even_an_empty_lifecycle_hook_is_offered_as_a_tool():
    (finding,) = own("OWU708", tool('return "a"', members="def on_startup(self):\n    pass"))
    assert "as a tool" in finding.message

"""Advice that is off unless it is selected."""

import pytest
from extensions import emitting_tool, own, pipe
from support import tool


@pytest.mark.parametrize(
    ("header", "count"), [("", 1), ('"""\ntitle: A\n"""', 1), ('"""\ntitle: A\nversion: 1\n"""', 0)]
)
def test_a_header_has_a_title_and_a_version(header, count):
    assert len(own("OWU901", tool('return "a"', top=header))) == count


@pytest.mark.parametrize(("requirement", "count"), [("arrow", 1), ("arrow>=1", 0)])
def test_a_requirement_names_a_version(requirement, count):
    assert len(own("OWU902", tool('return "a"', top=f'"""\nrequirements: {requirement}\n"""'))) == count


@pytest.mark.parametrize(("last", "count"), [("False", 1), ("True", 0), ("outside.done", 0)])
def test_a_status_ends(last, count):
    text = emitting_tool(f"""
        async def tell(text, done=False):
            await __event_emitter__({{"type": "status", "data": {{"description": text, "done": done}}}})
        await tell("Looking")
        await tell("Found", {last})
    """)
    assert len(own("OWU903", text)) == count


@pytest.mark.parametrize(
    ("flag", "before", "since"), [("citation", "0.6.15", "0.6.16"), ("file_handler", "0.9.6", "0.10.0")]
)
def test_a_flag_is_dead_from_a_release_on(flag, before, since):
    text = tool('return "a"', members=f"{flag} = True")
    assert [len(own("OWU904", text, server)) for server in (before, since)] == [0, 1]
    assert own("OWU904", tool(f"return str(self.{flag})", members=f"{flag} = True")) == []


@pytest.mark.parametrize(
    ("top", "count"),
    [
        ('import requests\nPAGE = requests.get("https://example.com")', 1),
        ('from subprocess import Popen as start\nstart(["true"])', 1),
        ('exec("A = 1")', 1),
        ('import requests\ndef fetch():\n    return requests.get("https://example.com")', 0),
    ],
)
def test_work_at_load(top, count):
    assert len(own("OWU906", tool('return "a"', top=top))) == count


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ('raise ValueError("no")', 1),
        ('try:\n    raise ValueError("no")\nexcept ValueError:\n    return ""', 0),
    ],
)
def test_a_tool_that_raises(body, count):
    assert len(own("OWU907", tool(body))) == count


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ('return "task"', 1),
        ('return "" if __task__ else "a"', 0),
        ('return "" if __metadata__.get("task") else "a"', 0),
    ],
)
def test_a_pipe_looks_at_the_task(body, count):
    assert len(own("OWU909", pipe(body, ", __task__=None, __metadata__=None"))) == count

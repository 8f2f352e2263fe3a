"""The models of a pipe and the buttons of an action."""

import asyncio

import pytest
from extensions import action, own, pipe
from support import fixed, load


def listing(members, body='return "a"'):
    return pipe(body, members=members, top="from pydantic import BaseModel")


@pytest.mark.parametrize(
    "members",
    [
        'pipes = [{"id": "a"}]',
        'pipes = ["a"]',
        'pipes = [("a", "A")]',
        'def pipes(self):\n    return "a,b".split(",")',
        'def __init__(self):\n    self.pipes = [{"name": "A"}]',
        'def pipes(self):\n    return {"id": "a", "name": "A"}',
        'def pipes(self):\n    return [{"id": name} for name in outside.names]',
        'def pipes(self):\n    found = []\n    found.append({"id": "a", "title": "A"})\n    return found',
        'def pipes(self):\n    return self._all()\ndef _all(self):\n    return [dict(id="a")]',
        'def pipes(self):\n    print("listing")',
        "def pipes(self, body):\n    return []",
    ],
)
def test_pipes_that_list_nothing(members):
    assert len(own("OWU705", listing(members))) == 1


@pytest.mark.parametrize(
    "members",
    [
        'pipes = [{"id": "a.b", "name": "A"}]',
        "async def pipes(self):\n    return []",
        'def pipes(self):\n    return [{**model, "id": "a"} for model in outside.models]',
        'def pipes(self):\n    ms = [{"id": "a"}]\n    for m in ms:\n        m["name"] = "A"\n    return ms',
        'def pipes(self):\n    yield {"id": "a", "name": "A"}',
    ],
)
def test_pipes_that_the_server_reads(members):
    assert own("OWU705", listing(members)) == []


@pytest.mark.parametrize(
    ("members", "count"),
    [
        ("def actions(self):\n    return []", 1),
        ('actions = [{"name": "A"}]', 1),
        ('actions = [{"id": "a.pdf"}]', 1),
        ('actions = [{"id": "a"}]', 0),
        ('@property\ndef actions(self):\n    return [{"id": "a"}]', 0),
    ],
)
def test_actions(members, count):
    assert len(own("OWU706", action("pass", members=members))) == count


DOTTED = 'pipes = [{"id": "gpt-4.1", "name": "GPT"}]'


@pytest.mark.parametrize(
    "body",
    [
        'return body["model"].split(".")[-1]',
        'return body.get("model", "").split(".")[1]',
        'model = body["model"]\nparts = model.split(".")\nreturn parts[1]',
        'return body["model"].rsplit(".", 1)[-1]',
        'return body["model"].rpartition(".")[2]',
        '*_, model = body["model"].split(".")\nreturn model',
        'model = body["model"]\nreturn model[model.rfind(".") + 1 :]',
        '_, model = body["model"].split(".")\nreturn model',
    ],
)
def test_a_dotted_id_is_cut_short(body):
    assert len(own("OWU712", listing(DOTTED, body))) == 1
    assert own("OWU712", listing(DOTTED.replace("4.1", "4"), body)) == []


@pytest.mark.parametrize(
    "members",
    [
        'def pipes(self):\n    return [{"id": name, "name": name} for name in ("o3", "gpt-4.1")]',
        """
        class Valves(BaseModel):
            model: str = "gpt-4.1"
        def __init__(self):
            self.valves = self.Valves()
        def pipes(self):
            return [{"id": self.valves.model, "name": "GPT"}]
        """,
    ],
)
def test_where_a_dotted_id_comes_from(members):
    assert own("OWU712", listing(members, 'return body["model"].split(".")[-1]'))


@pytest.mark.parametrize(
    "body",
    [
        'return body["model"].split(".", 1)[-1]',
        'return body["model"].split(".")[0]',
        'return ".".join(body["model"].split(".")[1:])',
        'return outside.file_name.split(".")[-1]',
    ],
)
def test_an_id_that_stays_whole(body):
    assert own("OWU712", listing(DOTTED, body)) == []


def test_the_fixed_pipe_gets_the_whole_id():
    text = listing(DOTTED, 'return body["model"].split(".")[-1]')
    asked = [
        asyncio.run(load(each, "Pipe").pipe({"model": "x.gpt-4.1"})) for each in (text, fixed(text, True))
    ]
    assert asked == ["1", "gpt-4.1"]


def test_no_fix_where_the_parts_are_used_elsewhere():
    (finding,) = own("OWU712", listing(DOTTED, 'parts = body["model"].split(".")\nreturn parts[1]'))
    assert finding.safety is None


def test_a_dotted_name_inside_a_formatted_id():
    members = 'def pipes(self):\n    return [{"id": f"o/{name}", "name": name} for name in ["gpt-4.1"]]'
    assert len(own("OWU712", listing(members, 'return body["model"].split(".")[-1]'))) == 1

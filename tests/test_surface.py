"""What the model is sent. `tests/server` holds the same samples against a real server."""

import pytest
from support import sample, surface, tool

from owui_lint.surface.listing import describe


def properties(name, server=None):
    found = surface(sample("typed_tool"), server)
    assert found["unknown"] == []
    return next(spec for spec in found["tools"] if spec["name"] == name)["parameters"]["properties"]


def test_plain_values():
    assert properties("primitives") == {
        "a": {"description": "First line,\nand second.", "type": "string"},
        "b": {"default": 10, "type": "integer"},
        "c": {"default": -1.5, "type": "number"},
        "d": {"default": True, "type": "boolean"},
        "e": {"default": 3, "type": "string"},
        "f": {"type": "string"},
    }


def test_older_servers_send_other_specs():
    assert properties("primitives", "0.11.0")["a"]["description"] == "First line,"
    assert properties("primitives", "0.8.5")["f"] == {"default": None}


def test_choices():
    assert properties("choices") == {
        "a": {"enum": ["fast", "exact"], "type": "string"},
        "b": {"const": "one", "type": "string"},
        "c": {"anyOf": [{"type": "integer"}, {"type": "string"}]},
        "d": {"default": "C", "description": "A scale of temperature.", "enum": ["C", "K"], "type": "string"},
        "e": {"enum": [1, 2], "title": "Level", "type": "integer"},
    }


def test_fields_and_hidden_parameters():
    assert properties("fields") == {
        "a": {"default": 3, "description": "Kept.", "minimum": 1, "type": "integer"},
        "b": {"description": "Wins.", "type": "string"},
        "c": {"default": "x", "type": "string"},
    }
    assert list(properties("hidden")) == ["only", "rest"]


def test_descriptions_are_raw_and_rewritten():
    descriptions = {spec["name"]: spec["description"] for spec in surface(sample("typed_tool"))["tools"]}
    assert descriptions["primitives"] == "Take plain values.\n\n        "
    assert descriptions["containers"] == "containers"
    assert descriptions["inherited"] == "Read from open_webui.configured stations."


INHERITED_SETTINGS = """
    from pydantic import BaseModel
    from typing_extensions import TypedDict
    class Inner(TypedDict):
        a: int
    class Outer(BaseModel):
        model_config = {"extra": "allow"}
        inner: Inner
"""


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (tool("pass", ", a: str = os.getenv('A')", "import os"), "run"),
        (tool("pass", ", a: Thing = None", "from yaml import Thing"), "run"),
        (tool("pass", ", a: list = ITEMS", "ITEMS = []\nITEMS.append(1)"), "run"),
        (tool("pass", ", a: int = N", "N = 1\nN += 1"), "run"),
        (tool("pass", top="from yaml import retry", members="@retry"), "run"),
        (tool("pass", ", a: Outer", INHERITED_SETTINGS), "run"),
        (tool("pass") + "Tools.run.__doc__ = 'New.'", "run"),
        (tool("pass", top="import yaml", members="client = yaml.Client()"), None),
        (tool("pass", members="def __init__(self):\n    setattr(self, 'a', print)"), None),
        (tool("pass", ", __user__=None", "from yaml import Base").replace("Tools:", "Tools(Base):"), None),
        (
            tool("pass", members="def __init__(self, key):\n    pass").replace(
                "(self)", "(self, __user__=None)"
            ),
            None,
        ),
        ("class Tools:\n    def run(self:\n", None),
    ],
)
def test_what_cannot_be_known_is_never_guessed(text, name):
    found = surface(text)
    assert [doubt["tool"] for doubt in found["unknown"]] == [name]
    assert name not in [spec["name"] for spec in found["tools"]]


def test_listing_marks_what_has_no_description():
    (spec,) = surface(
        "class Tools:\n    def run(self, a: list[int], b: str = 'x'):\n        ':param a: Numbers.'\n"
    )["tools"]
    assert describe(spec) == [
        'run(a: array[integer], b?: string = "x")',
        "    (no description)",
        "    - a: Numbers.",
        "    - b: (no description)",
    ]


def test_a_wrapper_that_is_updated_again_is_unknown():
    top = """
        import functools

        def logged(method):
            @functools.wraps(method)
            async def wrapper(self):
                return await method(self)
            functools.update_wrapper(wrapper, print, assigned=["__doc__"])
            return wrapper
    """
    unknown = surface(tool('return ""', top=top, members="@logged"))["unknown"]
    assert [entry["tool"] for entry in unknown] == ["run"]

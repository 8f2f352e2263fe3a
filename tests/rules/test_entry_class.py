"""OWU005 to OWU007."""

import pytest
from support import codes, findings

from owui_lint.findings import Outcome

HEADER = '"""\ntitle: Clock\n"""\n'
FILTER = "class Filter:\n    async def inlet(self, body: dict):\n        return body\n"
ACTION = "class Action:\n    async def action(self, body: dict):\n        return None\n"
EVENT = "class Event:\n    async def event(self, event: dict, __event_name__=None):\n        print(event)\n"


def test_the_name_that_a_class_should_have():
    (finding,) = findings(HEADER + FILTER.replace("Filter", "Censor"))
    assert (finding.code, finding.remedy) == ("OWU005", "rename 'Censor' to 'Filter'")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{FILTER}from logging import Filter\n", "never sees the class"),
        (f"from multiprocessing import Pipe\n{FILTER}", "as a Pipe and ignore Filter"),
        (FILTER + ACTION, "move Action to a file of its own"),
    ],
)
def test_something_else_is_loaded(text, words):
    (finding,) = findings(HEADER + text)
    assert (finding.code, finding.outcome) == ("OWU006", Outcome.NEVER_RUNS) and words in finding.message


@pytest.mark.parametrize(
    "text",
    [
        f"from logging import Filter\n{FILTER}",
        f"from threading import Event\n{FILTER}",
        f"{FILTER}{ACTION}HELPER = Action()\n",
    ],
)
def test_names_that_do_not_get_in_the_way(text):
    assert codes(HEADER + text) == []


def test_event_functions_need_a_release_that_has_them():
    assert "OWU006" in codes(HEADER + EVENT, "0.9.6")
    assert codes(HEADER + EVENT, "0.10.0") == []


@pytest.mark.parametrize(
    ("init", "words"),
    [
        ("async def __init__(self): ...", "not a plain function"),
        ("def __init__(): ...", "takes no self"),
        ("def __init__(self, *, zone): ...", "'zone=None'"),
        ("def __init__(self, zone=None, **more): ...", None),
    ],
)
def test_the_class_is_built_with_no_arguments(init, words):
    found = findings(f"{HEADER}{FILTER}    {init}\n")
    assert [(finding.code, words in finding.message) for finding in found] == [("OWU007", True)] * bool(words)

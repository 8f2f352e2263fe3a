"""What a filter's hooks hand back."""

import asyncio

import pytest
from extensions import filter_with, own
from support import code, fixed, load

HELPERS = """
    def _edit(self, body):
        body["a"] = 1
    def _edited(self, body):
        body["a"] = 1
        return body
"""


@pytest.mark.parametrize("hook", ["inlet", "request"])
@pytest.mark.parametrize(
    "body",
    [
        'body["a"] = 1',
        'if "a" in body:\n    return\nreturn body',
        'try:\n    return self._edited(body)\nexcept KeyError:\n    print("failed")',
        "return self._edit(body)",
        "return body.update(a=1)",
        'return "Refused."',
        'verdict = "allowed"\nreturn verdict',
        'return f"No {body}"',
        'return body["messages"]',
        "return body, True",
        "return False",
        'return {"error": "No."}',
        "yield body",
    ],
)
def test_a_result_that_is_no_payload(hook, body):
    assert len(own("OWU703", filter_with(hook, body, members=HELPERS))) == 1


@pytest.mark.parametrize(
    "body",
    [
        "return body",
        'return {**body, "a": 1}',
        "return self._edited(body)",
        "return outside.unknown(body)",
        'raise Exception("Closed today.")',
        "if body is None:\n    return None\nreturn body",
        'if "a" in body:\n    raise Exception("No.")\nelse:\n    return body',
    ],
)
def test_a_payload_on_every_path(body):
    assert own("OWU703", filter_with("inlet", body, members=HELPERS)) == []


def test_an_outlet_must_return_the_payload_too():
    assert own("OWU703", filter_with("outlet", 'return body["messages"]'))


def test_a_result_that_is_none_keeps_its_expression():
    (finding,) = own("OWU703", filter_with("inlet", "return self._edit(body)", members=HELPERS))
    assert finding.safety is None


def test_a_stream_may_drop_some_chunks():
    assert (
        own("OWU703", filter_with("stream", 'if event.get("secret"):\n    return None\nreturn event')) == []
    )
    assert own("OWU703", filter_with("stream", "print(event)"))


@pytest.mark.parametrize(
    ("hook", "body", "safety"),
    [
        ("inlet", 'body["a"] = 1', "safe"),
        ("inlet", "pass", "safe"),
        ("inlet", 'for message in body["messages"]:\n    message["seen"] = True', "safe"),
        ("inlet", 'if "a" in body:\n    raise Exception("No.")\nbody["a"] = 1', "safe"),
        ("inlet", 'if "a" not in body:\n    body["a"] = 1', "safe"),
        ("inlet", 'if "a" in body:\n    return\nreturn body', "unsafe"),
        ("inlet", 'if "a" in body:\n    return body\nprint("blocked")', "unsafe"),
        ("inlet", 'if "a" in body:\n    print("blocked")', "unsafe"),
        ("inlet", 'if "a" in body:\n    body["a"] = 1\nelse:\n    print("blocked")', "unsafe"),
        ("inlet", 'try:\n    body["a"] = outside.redact(body)\nexcept Exception:\n    pass', "unsafe"),
        ("inlet", 'with suppress(KeyError):\n    body["a"] = outside.redact(body)', "unsafe"),
        ("inlet", 'print("blocked")\nreturn None', "unsafe"),
        ("inlet", 'messages = body["messages"]\nmessages.insert(0, {})\nprint("added")', "safe"),
        ("inlet", 'body["messages"][-1]["content"] += "!"', "safe"),
        ("inlet", 'body["clean"] = str(body["messages"][-1]["content"])', "unsafe"),
        ("inlet", 'clean = dict(body)\nclean["messages"] = []', "unsafe"),
        ("inlet", 'map(dict.clear, body["messages"])', "unsafe"),
        ("outlet", 'if "a" in body:\n    print("seen")', "safe"),
        ("outlet", 'body["a"] = 1\nif "b" in body:\n    return\nreturn body', "unsafe"),
        ("stream", 'event["a"] = 1', "unsafe"),
        ("inlet", "body = str(body)", None),
        ("inlet", "del body", None),
    ],
)
def test_returning_the_payload_is_safe_only_where_none_refuses_nothing(hook, body, safety):
    text = filter_with(hook, body, top="from contextlib import suppress")
    assert [finding.safety for finding in own("OWU703", text)] == [safety]


def test_a_hook_on_one_line_gets_no_fix():
    (finding,) = own("OWU703", 'class Filter:\n    def inlet(self, body): body["a"] = 1\n')
    assert finding.safety is None


def test_the_fixed_hook_gives_the_edited_payload():
    text = filter_with("inlet", 'body["a"] = 1')
    assert asyncio.run(load(text, "Filter").inlet({})) is None
    assert asyncio.run(load(fixed(text), "Filter").inlet({})) == {"a": 1}


def test_the_unsafe_fix_mends_every_path_and_keeps_comments():
    text = code("""
        class Filter:
            def inlet(self, body):
                if "a" in body:
                    return  # nothing to do
                body["a"] = 1  # mark it
            def stream(self, event):
                event["a"] = 1
    """)
    mended = text.replace("return  #", "return body  #").replace(
        "mark it\n", "mark it\n        return body\n"
    )
    assert fixed(text) == text
    assert fixed(text, unsafe=True) == mended + "        return event\n"

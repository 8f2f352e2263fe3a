"""What a tool hands back."""

import pytest
from extensions import own
from support import tool

TOP = """
    import json, outside, uuid
    from dataclasses import dataclass
    from datetime import datetime, timedelta
    from pathlib import Path
    from typing import assert_never
    from fastapi.responses import HTMLResponse
    from open_webui.models.users import Users
    INLINE = {"Content-Disposition": "inline"}
    @dataclass
    class Point:
        x: int = 0
"""
HELPERS = """
    def _nothing(self):
        print()
    def _fail(self):
        raise ValueError("no")
    def _pair(self):
        return "a", "b"
    def _page(self):
        return HTMLResponse("a")
"""


def count(rule, body, server=None):
    return len(own(rule, tool(body, ", __user__=None", top=TOP, members=HELPERS), server))


@pytest.mark.parametrize(
    "body",
    [
        "print()",
        "return",
        'if outside.a:\n    return "a"',
        'try:\n    return "a"\nexcept KeyError:\n    print()',
        'return "a" if outside.a else None',
        "outside.a.raise_for_status()",
        "result = None\nreturn result",
        "return self._nothing()",
    ],
)
def test_none_as_a_result(body):
    assert [count("OWU406", body, server) for server in ("0.10.2", "0.11.0")] == [0, 1]


@pytest.mark.parametrize(
    "body",
    [
        'return ""',
        'while True:\n    if outside.a:\n        return "a"',
        'for attempt in range(3):\n    if attempt == 2:\n        return "a"',
        'if outside.a == 1:\n    return "a"\nelif outside.a == 2:\n    return "b"',
        'if outside.a:\n    return "a"\nif not outside.a:\n    return "b"',
        'if outside.a == 1:\n    return "a"\nelse:\n    assert_never(outside.a)',
        'with outside.a:\n    return "a"',
        'if outside.a.status_code == 200:\n    return "a"\noutside.a.raise_for_status()',
        'if outside.a:\n    return "a"\nself._fail()',
        'if not __user__:\n    return None\nreturn "a"',
        'result = None\nfor item in outside.a:\n    result = item\nreturn result or "none"',
    ],
)
def test_a_result_on_every_path(body):
    assert count("OWU406", body) == 0


@pytest.mark.parametrize(
    "body", ['return "a", "b"', 'pair = ("a", outside.b)\nreturn pair', "return self._pair()"]
)
def test_a_tuple_is_cut_from_086(body):
    assert [count("OWU407", body, server) for server in ("0.8.5", "0.8.6")] == [0, 1]


@pytest.mark.parametrize(
    "body",
    [
        'return ("a",)',
        'return HTMLResponse("a", headers=INLINE), "shown"',
        'return outside.render(), "shown"',
    ],
)
def test_a_tuple_that_loses_nothing(body):
    assert count("OWU407", body) == 0


@pytest.mark.parametrize(
    "body",
    [
        'return {"a": [{1, 2}]}',
        'found = {}\nfound["at"] = datetime.now()\nreturn found',
        'found = []\nfound.append({"id": uuid.uuid4()})\nreturn found',
        'return {"at": datetime.now() + timedelta(days=1)}',
        'return {"day": datetime.now().date()}',
        "return [Path(name) for name in outside.names]",
        'return {"point": Point()}',
        'return {"raw": b"a"}',
        'return {"names": {"a": 1}.keys()}',
        'try:\n    return outside.ask()\nexcept Exception as error:\n    return {"error": error}',
        'return {"file": Path("a") / "b"}',
        'return await Users.get_users_by_user_ids([__user__["id"]])',
        'return {"user": await Users.get_user_by_id(__user__["id"])}',
        'return HTMLResponse("a", headers=INLINE), {"at": datetime.now()}',
    ],
)
def test_a_value_that_json_cannot_hold(body):
    assert count("OWU408", body) == 1


@pytest.mark.parametrize(
    "body",
    [
        'found = {"a": {1, 2}}\nfound["a"] = [1]\nreturn found',
        'found = {"a": {1, 2}}\ndel found["a"]\nreturn found',
        'found = {"at": datetime.now()}\nfor key in found:\n    found[key] = str(found[key])\nreturn found',
        'return {"a": (1, 2), "b": str({1})}',
        'return {"at": datetime.now().isoformat(), "year": datetime.now().year}',
        'return json.dumps({"at": datetime.now()}, default=str)',
        "return datetime.now()",
        'return {"user": (await Users.get_user_by_id(__user__["id"])).model_dump()}',
    ],
)
def test_a_result_that_json_can_hold(body):
    assert count("OWU408", body) == 0


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('return HTMLResponse("a")', 1),
        ("return self._page()", 1),
        ('page = HTMLResponse("a", 200, {"Content-Disposition": "attachment"})\nreturn page, "shown"', 1),
        ('return HTMLResponse("a", headers=INLINE)', 0),
        ('return HTMLResponse("a", headers={"content-disposition": "inline; filename=a"})', 0),
        ('return HTMLResponse("a", headers=outside.headers)', 0),
        ('page = HTMLResponse("a")\npage.headers["Content-Disposition"] = "inline"\nreturn page', 0),
    ],
)
def test_a_page_is_embedded_only_inline(body, expected):
    assert count("OWU409", body) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("raise RuntimeError", 1),
        ("raise ValueError()", 1),
        ("def check():\n    raise KeyError\ncheck()", 1),
        ("def check():\n    raise KeyError\ntry:\n    check()\nexcept KeyError:\n    pass", 0),
        ('raise ValueError("No such city.")', 0),
        ('try:\n    raise KeyError\nexcept KeyError:\n    return ""', 0),
        ('try:\n    raise KeyError\nexcept LookupError:\n    return ""', 0),
    ],
)
def test_an_exception_needs_a_text(body, expected):
    assert count("OWU410", body) == expected


@pytest.mark.parametrize(
    ("test", "result", "text", "expected"),
    [
        ("as_page", "page", 'f"See {link}"', 1),
        ("as_page", 'page, f"See {link}"', 'f"See {link}"', 0),
        ("as_page", "page", '"Pages are switched off."', 0),
        ("outside.exists(link)", "page", 'f"There is no {link}"', 0),
    ],
)
def test_an_embed_in_place_of_a_text(test, result, text, expected):
    body = f"""
        link = outside.render()
        page = HTMLResponse(f"<video src={{link}}>", headers=INLINE)
        if {test}:
            return {result}
        return {text}
    """
    source = tool(body, ", as_page: bool", top=TOP)
    assert [len(own("OWU416", source, server)) for server in ("0.8.10", "0.8.11")] == [0, expected]


def test_the_handler_that_gives_no_result_is_named():
    (finding,) = own("OWU406", tool('try:\n    return str(int("a"))\nexcept ValueError:\n    print()'))
    assert "after the 'except' on line 6" in finding.message


def test_a_caller_that_tests_for_none_keeps_it():
    members = """
        async def other(self):
            if not await self.run():
                return "none"
            return "some"
    """
    (finding,) = own("OWU406", tool('if input():\n    return "a"\nreturn None', members=members))
    assert finding.remedy.startswith("line 3 tests for that, so have it call a new helper, '_run'")


def test_a_tuple_that_a_call_makes():
    assert len(own("OWU407", tool('return tuple("a b".split())'))) == 1


@pytest.mark.parametrize("item", ['(letter for letter in "ab")', 'map(str, "ab")', 'zip("ab", "cd")'])
def test_an_iterator_in_a_result(item):
    assert count("OWU408", f'return {{"items": {item}}}') == 1
    assert count("OWU408", f'return {{"items": list({item})}}') == 0

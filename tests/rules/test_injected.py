"""OWU501 to OWU504."""

import ast
import asyncio

import pytest
from handing import hook, reported
from support import assert_marked, codes, fixed, load, tool

from owui_lint.extension.handed.signatures import release_needs
from owui_lint.extension.recognise import find_extensions
from owui_lint.python.index import Index
from owui_lint.python.source import Source
from owui_lint.server import versions


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (", __user__", ", __user__=None"),
        (", __user__: dict, __id__,  # who\n", ", __user__: dict = None, __id__=None,  # who\n"),
        (", __user__, city: str, __id__", ", __user__, city: str, __id__=None"),
        (", *, __user__, _a=1", ", *, __user__=None, _a=1"),
    ],
)
def test_defaults_are_added(before, after):
    assert fixed(tool('return ""', before)) == tool('return ""', after)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (tool('return ""', ", __user__, city: str"), "without a default follows"),
        (
            tool('return ""', ", __user__", members="async def go(self):\n    return await self.run()"),
            "leaves",
        ),
    ],
)
def test_no_default_where_it_cannot_stand_or_would_hide_a_fault(text, reason):
    (finding,) = reported("OWU501", text)
    assert finding.safety is None and reason in finding.fix.reason


def test_names_differ_by_hook():
    assert_marked("""
        class Filter:
            async def inlet(self, body, __chat_id__, __files__=None, __task__=None):
                return body if __task__ else body
            async def outlet(self, body, __chat_id__):  # OWU502
                return body
            async def stream(self, event, user=None):  # OWU502
                print(user)
                return event
    """)


def test_names_differ_by_release():
    text = hook("print(__chat_id__)", ", __chat_id__", "inlet")
    assert codes(text, "0.7.0") == []
    (finding,) = reported("OWU502", text, "0.6.43")
    assert "only from 0.7.0" in finding.message and "__metadata__.get('chat_id')" in finding.message


@pytest.mark.parametrize(
    ("name", "parameter", "remedy"),
    [
        ("pipe", "__messages__", "body.get('messages')"),
        ("pipe", "__model__", "__metadata__.get('model')"),
        ("pipe", "__user_name__", "__user__.get('name')"),
        ("action", "__message_id__", "body.get('id')"),
        ("action", "__metadata__", "body['chat_id']"),
        ("pipe", "__request_id__", "use one of __chat_id__"),
        ("pipe", "__event_caller__", "did you mean '__event_call__'"),
    ],
)
def test_the_remedy_names_where_the_value_is(name, parameter, remedy):
    (finding,) = reported("OWU502", hook(f"print({parameter})", f", {parameter}=None", name))
    assert remedy in finding.message


@pytest.mark.parametrize(
    "body",
    [
        "pass",
        "print(body.get('chat_id') or (__metadata__ or {}).get('chat_id'))",
        "chat = body['chat_id']\nif not chat and __metadata__:\n    chat = __metadata__.get('chat_id')",
        "__metadata__ = __metadata__ or body\nprint(__metadata__)",
    ],
)
def test_a_name_that_is_not_relied_on_is_left_alone(body):
    assert not reported("OWU502", hook(body, ", __metadata__=None", "action"))


def test_a_rename_is_safe_where_every_call_failed():
    text = tool('def name():\n    return f"{__usr__}"\nreturn __usr__["id"] + name()[:1]', ", __usr__=None")
    with pytest.raises(TypeError):
        asyncio.run(load(text).run())
    assert fixed(text) == text.replace("__usr__", "__user__")
    assert asyncio.run(load(fixed(text)).run(__user__={"id": "7"})) == "7{"


def test_a_caller_that_passes_the_name_is_renamed_too():
    caller = "async def go(self):\n    return await self.run(__usr__={})"
    assert "__usr__" not in fixed(tool("return str(__usr__)", ", __usr__", members=caller))


@pytest.mark.parametrize(
    "text",
    [
        tool("return str(__usr__)", ", __usr__=None"),
        tool('if not __usr__:\n    return "guest"\nreturn __usr__["id"]', ", __usr__=None"),
        hook("print(__usr__ or body)", ", __usr__=None"),
        hook("print(user['id'])", ", user=None"),
        hook("await __event_caller__({})", ", __event_caller__"),
    ],
)
def test_a_rename_that_changes_a_result_or_is_a_guess_is_unsafe(text):
    assert [finding.safety for finding in reported("OWU502", text)] == ["unsafe"]


@pytest.mark.parametrize(
    ("body", "members", "reason"),
    [
        ("__user__ = 1\nreturn __usr__['id']", "", "already uses"),
        ("return __usr__['id'] + '{__usr__}'.format(**locals())", "", "by a string"),
        ("import os as __usr__\nreturn ''", "", "bound again"),
        ("return __usr__['id']", "def _go(self, more):\n    return self.run(**more)", "caller"),
        ("return __usr__.name", "", "would raise"),
        ("return __usr__['model']", "", "would raise"),
        ("return __usr__['valves'].get('on')", "class UserValves:\n    on = True", "would raise"),
    ],
)
def test_a_rename_is_withheld(body, members, reason):
    (finding,) = reported("OWU502", tool(body, ", __usr__", members=members))
    assert finding.safety is None and reason in finding.fix.reason


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("return self._name(__user__)", 1),
        ("return self._name(person=__user__ or {})", 1),
        ("return body['messages'][-1].content", 1),
        ("return getattr(__user__, 'name', 'guest')", 1),
        ("return self._name(__user__) + self._name(__import__('os'))", 0),
        ('return "" if isinstance(__user__, dict) else self._name(__user__)', 0),
        ('return __user__.name if hasattr(__user__, "name") else __user__["name"]', 0),
        ("return getattr(__user__, 'name', None) or __user__['name']", 0),
        ("try:\n    return __user__.name\nexcept AttributeError:\n    return __user__['name']", 0),
    ],
)
def test_a_dict_is_followed_to_where_it_is_used_as_an_object(body, count):
    text = hook(body, ", __user__", members="def _name(self, person):\n    return person.name")
    assert codes(text) == ["OWU503"] * count


def test_one_tool_that_calls_another():
    assert_marked('''
        class Tools:
            async def name(self, __user__):  # OWU501
                """Name the user."""
                return __user__["name"]
            async def greet(self):
                """Greet the user."""
                return await self.name()  # OWU504
    ''')


@pytest.mark.parametrize(
    ("helper", "count"),
    [
        ("def _go(self, __user__=None):\n    return str(__user__)", 1),
        ("def _go(self, __user__=None):\n    return __user__['id'] if __user__ else ''", 0),
        ("def _go(self, __event_emitter__=None):\n    return __event_emitter__ and __event_emitter__({})", 1),
    ],
)
def test_a_helper_that_never_gets_its_argument(helper, count):
    assert len(reported("OWU504", tool("return self._go()", members=helper))) == count


def test_what_a_file_needs_of_a_release():
    text = hook("pass", ", __chat_id__, __user__, __oauth_token__=None", "stream")
    (ext,) = find_extensions(Source(text), Index(ast.parse(text)), versions.NEWEST)
    assert [need[:2] for need in release_needs(ext)] == [
        ((0, 5, 17), "the 'stream' hook"),
        ((0, 11, 2), "'__chat_id__' in 'stream'"),
    ]

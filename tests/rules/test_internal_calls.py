"""The rules on awaiting the server's functions, and on their results."""

import asyncio
import sys
from types import ModuleType, SimpleNamespace

import pytest
from server_samples import USER, USERS, calling, only, requiring
from support import code, codes, findings, fixed, load, tool


@pytest.fixture
def users(monkeypatch):
    """A stand-in for the server's table, as it is from 0.9.0 on."""

    async def get_user_by_id(id):
        await asyncio.sleep(0)
        return SimpleNamespace(name=f"user {id}")

    module = ModuleType("open_webui.models.users")
    module.Users = SimpleNamespace(get_user_by_id=get_user_by_id)
    monkeypatch.setitem(sys.modules, module.__name__, module)


@pytest.mark.parametrize(
    ("call", "old", "new"),
    [('Users.get_user_by_id("a")', [], ["OWU802"]), ('(await Users.get_user_by_id("a"))', ["OWU803"], [])],
)
def test_the_tables_became_async_in_090(call, old, new):
    text = tool(f"return {call}.name", top=USERS)
    assert (codes(text, "0.8.12"), codes(text, "0.9.0")) == (old, new)


@pytest.mark.parametrize(
    ("top", "table"),
    [
        ("from open_webui.models.users import Users as People", "People"),
        ("import open_webui.models.users", "open_webui.models.users.Users"),
        ("from open_webui.models import users", "users.Users"),
        ("from open_webui.utils.auth import Users", "Users"),
        (f"{USERS}\nTABLE = Users", "TABLE"),
        (f"{USERS}\ndef table():\n    return Users", "table()"),
        (f"try:\n    {USERS}\nexcept ImportError:\n    Users = None", "Users"),
    ],
)
def test_names_are_followed(top, table):
    text = tool(f'user = {table}.get_user_by_id("a")\nreturn user.name', top=top)
    assert codes(text) == ["OWU802"]
    assert fixed(text) == text.replace("user = ", "user = await ")


@pytest.mark.parametrize(
    "body",
    [
        'return (await asyncio.to_thread(Users.get_user_by_id, "a")).name',
        'if user := Users.get_user_by_id("a"):\n    return user.name\nreturn ""',
        'return await generate_chat_completion(__request__, {}, Users.get_user_by_id("a"))',
        "try:\n    await Users.get_num_users()\nexcept Exception:\n"
        '    Chats.delete_chat_by_id("a")\nreturn ""',
    ],
)
def test_forms_of_a_missing_await(body):
    assert codes(calling(body)) == ["OWU802"]
    assert codes(fixed(calling(body), unsafe=True)) == []


@pytest.mark.parametrize(
    "body",
    [
        'user = Users.get_user_by_id("a")\nif inspect.isawaitable(user):\n'
        "    user = await user\nreturn user.name",
        'return (await maybe(Users.get_user_by_id("a"))).name',
        "return str(await asyncio.gather(Users.has_users(), asyncio.create_task(Users.get_num_users())))",
        'return (await either(Users.get_user_by_id, "a")).name',
    ],
)
@pytest.mark.parametrize("server", ["0.8.12", None])
def test_code_for_several_releases_is_left_alone(body, server):
    top = f"""
import asyncio, inspect
from open_webui.env import VERSION
{USERS}
async def maybe(value):
    return await value if inspect.isawaitable(value) else value
async def either(method, *args):
    return await method(*args) if VERSION >= "0.9" else method(*args)
"""
    assert codes(tool(body, top=top), server) == []


def test_the_embedding_function_became_async():
    text = tool(
        'embed = __request__.app.state.EMBEDDING_FUNCTION\nreturn len(embed("a"))', ", __request__=None"
    )
    assert (codes(text, "0.6.5"), codes(text)) == ([], ["OWU802"])
    assert fixed(text) == text.replace("len(embed", "len(await embed")


def test_await_under_an_old_header_is_unsafe_and_raises_it(users):
    text = tool('return Users.get_user_by_id("a").name', top=USERS)
    assert only(requiring("0.9.0", text), "OWU802").safety == "safe"
    assert only(requiring("0.8.0", text), "OWU802").safety == "unsafe"
    result = fixed(requiring("0.8.0", text), unsafe=True)
    assert result == requiring("0.9.0", fixed(text))
    assert asyncio.run(load(result).run()) == "user a"


@pytest.mark.parametrize(
    ("body", "safety", "reason"),
    [
        ('print(Chats.get_chats_by_user_id("a"))', "unsafe", "type of its result has changed"),
        ('print(Users.get_user_by_id("a", 2, 3))', "unsafe", "arguments do not fit"),
        (f'upload_image(__request__, *"", {USER})', "safe", ""),
        (f'upload_image(__request__, b"", "image/png", {{}}, {USER})', "unsafe", "changed places"),
        ('print(len(Chats.get_chats_by_user_id("a")))', None, "does not fit the result"),
        ('print(Chats.get_chats_by_user_id("a").chats)', None, "does not fit the result"),
        ("get_memories(__request__)", None, "would fail on its arguments"),
    ],
)
def test_await_is_safe_only_as_the_whole_remedy(body, safety, reason):
    (finding,) = [each for each in findings(calling(f'{body}\nreturn ""')) if each.code == "OWU802"]
    assert (finding.safety, reason in finding.fix.reason) == (safety, True)


CONSTRUCTOR = '''
    from open_webui.models.users import Users


    class Tools:
        def __init__(self):
            self._names = [Users.get_user_by_id("a").name, Users.get_user_by_id("b").name]

        async def run(self) -> str:
            """Run."""
            return ", ".join(self._names)
'''


def test_a_constructor_waits_in_a_thread(users):
    result = fixed(CONSTRUCTOR, unsafe=True)
    assert codes(result) == [] and result.count("def _wait_for") == 1

    async def load_on_the_loop():
        return await load(result).run()

    assert asyncio.run(load_on_the_loop()) == "user a, user b"
    again = result.replace('_wait_for(Users.get_user_by_id("b"))', 'Users.get_user_by_id("b")')
    assert fixed(again, unsafe=True) == result


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (code(CONSTRUCTOR) + "_wait_for = 1\n", "is taken"),
        (
            f"if True:\n    {USERS}\n    print(Users.get_num_users())\n" + tool('return ""'),
            "no line at which",
        ),
    ],
)
def test_no_room_for_the_waiting_function(text, reason):
    assert reason in findings(text)[0].fix.reason


def test_a_needless_await_is_removed():
    text = calling("return await get_last_user_message([])")
    assert fixed(text) == text.replace("await ", "")
    kept = calling("text = get_last_user_message([])\nreturn await text")
    assert (codes(kept), fixed(kept)) == (["OWU803"], kept.replace("await ", ""))
    old = tool('return (await Users.get_user_by_id("a")).name', top=USERS)
    assert only(old, "OWU803", "0.8.12").safety == "unsafe"
    assert (
        "arguments have to change"
        in findings(calling("return await add_file_context([], 1, 2)"))[0].fix.reason
    )


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ('return f"![a]({got})"', ["OWU814"]),
        ('return f"![a]({got[1]})"', []),
        ('print(f"got {got}")\nreturn ""', []),
        ('return "" if isinstance(got, tuple) else f"![a]({got})"', []),
    ],
)
def test_a_result_that_became_a_tuple(use, expected):
    text = calling(f"got = await upload_image(__request__, *input())\n{use}")
    assert codes(text) == expected
    forgotten = findings(text.replace("await ", ""))[0]
    assert (forgotten.code, forgotten.safety is None) == ("OWU802", bool(expected))


@pytest.mark.parametrize(
    ("guard", "expected"),
    [
        ("not body['messages']", ["OWU813"]),
        ("body['model'] == 'small'", []),
        ("__metadata__.get('task')", []),
        ("self._is_busy", []),
    ],
)
def test_an_inlet_that_calls_itself(guard, expected):
    text = f"""
        from open_webui.main import generate_chat_completions

        class Filter:
            _is_busy = False

            async def inlet(self, body: dict, __request__, __metadata__):
                if {guard}:
                    return body
                self._is_busy = True
                await self._ask(__request__, body["messages"])
                return body

            async def _ask(self, request, messages):
                await generate_chat_completions(request, {{"model": "small", "messages": messages}}, input())
    """
    assert [found for found in codes(text) if found.startswith("OWU8")] == expected

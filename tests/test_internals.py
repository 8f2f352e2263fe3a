"""OWU8xx, and the table behind it."""

import pytest
from support import codes, findings, fixed, tool

from owui_lint.server import api, moves, table, versions

USERS = "from open_webui.models.users import Users"
MEMORIES = "from open_webui.models.memories import Memories"


def requiring(version, text):
    return f'"""\ntitle: A\nrequired_open_webui_version: {version}\n"""\n{text}'


@pytest.mark.parametrize(
    ("call", "old", "new"),
    [('Users.get_user_by_id("a")', [], ["OWU802"]), ('(await Users.get_user_by_id("a"))', ["OWU803"], [])],
)
def test_the_tables_became_async_in_090(call, old, new):
    text = tool(f"return {call}.name", top=USERS)
    assert (codes(text, "0.8.12"), codes(text, "0.9.0")) == (old, new)


def test_between_releases_only_what_holds_at_both_ends_is_claimed():
    assert codes(tool('return Users.get_user_by_id("a").name', top=USERS), "0.8.50") == []
    assert codes(tool('return (await Users.get_user_by_id("a")).name', top=USERS), "0.8.50") == []
    assert codes(tool("return Users.nothing()", top=USERS), "0.8.50") == ["OWU801"]


@pytest.mark.parametrize(
    ("top", "table"),
    [
        ("from open_webui.models.users import Users as People", "People"),
        ("import open_webui.models.users", "open_webui.models.users.Users"),
        ("from open_webui.models import users", "users.Users"),
        ("from open_webui.utils.auth import Users", "Users"),
        (f"{USERS}\nTABLE = Users", "TABLE"),
        (f"try:\n    {USERS}\nexcept ImportError:\n    Users = None", "Users"),
    ],
)
def test_names_are_followed(top, table):
    text = tool(f'user = {table}.get_user_by_id("a")\nreturn user.name', top=top)
    assert codes(text) == ["OWU802"]
    assert fixed(text) == text.replace("user = ", "user = await ")


MAYBE = "async def maybe(value):\n    return await value if inspect.isawaitable(value) else value"


@pytest.mark.parametrize(
    "body",
    [
        "try:\n    from open_webui.gone import thing\nexcept ImportError:\n    thing = 1\nreturn thing",
        'return Users.old_name() if hasattr(Users, "old_name") else ""',
        'if VERSION < "0.9":\n    return Users.get_user_by_id("a").name\nreturn '
        '(await Users.get_user_by_id("a")).name',
        'user = Users.get_user_by_id("a")\nif inspect.isawaitable(user):\n '
        "   user = await user\nreturn user.name",
        'return (await maybe(Users.get_user_by_id("a"))).name',
        'return await asyncio.gather(Users.get_user_by_id("a"), asyncio.create_task(Users.get_num_users()))',
        'try:\n    return await Users.get_user_by_id("a")\nexcept '
        'TypeError:\n    return Users.get_user_by_id("a")',
        'state = __request__.app.state\nreturn state.config.A if hasattr(state, "config") else ""',
    ],
)
@pytest.mark.parametrize("server", ["0.8.12", None])
def test_code_for_several_releases_is_left_alone(body, server):
    top = f"import asyncio, inspect\nfrom open_webui.env import VERSION\n{USERS}\n{MAYBE}"
    assert codes(tool(body, ", __request__=None", top), server) == []


def test_a_moved_import_is_split_off():
    text = tool(
        'return ""',
        top="from open_webui.utils.chat import (\n    chat_action as act,\n    chat_completed,\n)",
    )
    (finding,) = findings(text)
    assert "removed in 0.8.0 and is now in open_webui.utils.actions" in finding.message
    moved = (
        "from open_webui.utils.actions import chat_action as act\nfrom "
        "open_webui.utils.chat import (\n    chat_completed,\n)"
    )
    assert fixed(text) == tool('return ""', top=moved)
    assert findings(requiring("0.7.0", text))[0].safety == "unsafe"
    assert codes(text, "0.7.2") == []


@pytest.mark.parametrize(
    ("path", "home"),
    [
        ("apps.ollama.main.generate_chat_completion", ("open_webui.routers.ollama", False)),
        ("apps.ollama.main.get_all_models", ("open_webui.routers.ollama", False)),
        ("apps.webui.models.users", ("open_webui.models", True)),
        ("apps.retrieval.vector.connector.VECTOR_DB_CLIENT", ("open_webui.retrieval.vector.factory", True)),
        ("apps.ollama.main", None),  # not the function `main` that another module gained
        ("apps.images.main.save_b64_image", None),  # moved, and then removed
    ],
)
def test_where_a_name_went(path, home):
    assert moves.new_home(f"open_webui.{path}", versions.parse("0.12.4")) == home


@pytest.mark.parametrize("server", ["0.5.0", "0.12.4"])
def test_a_new_home_has_the_name(server):
    release = versions.parse(server)
    paths = [f"{module}.{name}" for module in table.stored_modules() for name in table.histories(module) if name.isidentifier()]
    lost = [path for path in paths if ".apps." in path and api.lookup(path, release).kind == api.MISSING]
    homes = {path: home for path in lost if (home := moves.new_home(path, release))}
    assert len(homes) > 1000
    assert all(api.exists(f"{home.module}.{path.split('.')[-1]}", release) for path, home in homes.items())


def test_a_suggestion_does_the_same_kind_of_thing():
    text = tool('await Memories.update_memory_by_id("a")\nreturn ""', top=MEMORIES)
    (finding,) = findings(text)
    assert finding.message.endswith("did you mean 'update_memory_by_id_and_user_id'?")


def test_calls_are_judged_in_the_new_home():
    old = "from open_webui.apps.webui.models.users import Users"
    body = 'Users.get_user_by_id("a")\nreturn Users.nothing()'
    assert codes(tool(body, top=old)) == ["OWU801", *codes(tool(body, top=USERS))]
    assert codes(tool(body, top=USERS)) == ["OWU802", "OWU801"]
    assert codes(tool(body, top=f"try:\n    {old}\nexcept ImportError:\n    Users = None")) == []


def test_names_follow_a_module_that_moved():
    text = tool('return ""', top="from open_webui.apps.webui.internal.db import engine")
    assert fixed(text) == text.replace(".apps.webui", "")


@pytest.mark.parametrize(("required", "safety"), [("0.8.0", "unsafe"), ("0.9.0", "safe")])
def test_await_is_unsafe_if_the_header_admits_an_older_server(required, safety):
    (finding,) = findings(requiring(required, tool('return Users.get_user_by_id("a").name', top=USERS)))
    assert finding.safety == safety


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "needs 'id'"),
        ("1, 2, 3", "at most 2"),
        ("1, id=1", "'id' twice"),
        ("1, name=1", "no parameter 'name'"),
    ],
)
def test_arguments(arguments, complaint):
    (finding,) = findings(tool(f"return await Users.get_user_by_id({arguments})", top=USERS))
    assert finding.code == "OWU804" and complaint in finding.message


def test_settings_lost_their_wrapper_in_010():
    text = tool("return WEBUI_URL.value", top="from open_webui.config import WEBUI_URL")
    assert (codes(text, "0.9.6"), codes(text, "0.10.0")) == ([], ["OWU805"])

"""OWU801 and OWU806, and the guards by which a file serves several releases."""

import pytest
from server_samples import USERS, requiring
from support import codes, findings, fixed, tool

LOAD = 'user = await Users.get_user_by_id("a")\n'


def message(text, server=None):
    (finding,) = findings(text, server)
    return finding.message


def test_a_moved_import_is_split_off():
    top = "from open_webui.utils.chat import (\n    chat_action as act,\n    chat_completed,\n)"
    text = tool('return ""', top=top)
    assert "removed in 0.8.0 and is now in open_webui.utils.actions" in message(text)
    moved = "from open_webui.utils.actions import chat_action as act\n" + top.replace(
        "    chat_action as act,\n", ""
    )
    assert fixed(text) == tool('return ""', top=moved)
    assert codes(text, "0.7.2") == []


def test_a_move_under_an_old_header_raises_it():
    text = requiring("0.7.0", tool('return ""', top="from open_webui.utils.chat import chat_action"))
    assert fixed(text) == text
    assert fixed(text, unsafe=True) == text.replace("0.7.0", "0.8.0").replace("utils.chat", "utils.actions")


def test_names_follow_a_module_that_moved():
    text = tool('return ""', top="from open_webui.apps.webui.internal.db import engine")
    assert fixed(text) == text.replace(".apps.webui", "")


def test_calls_are_judged_in_the_new_home():
    old = "from open_webui.apps.webui.models.users import Users"
    body = 'Users.get_user_by_id("a")\nreturn Users.nothing()'
    assert codes(tool(body, top=old)) == ["OWU801", "OWU802", "OWU801"]
    assert codes(tool(body, top=f"try:\n    {old}\nexcept ImportError:\n    Users = None")) == []


@pytest.mark.parametrize(
    ("top", "said", "reason"),
    [
        ("from open_webui.gone import a, b", "'open_webui.gone' does not exist", "no single new home"),
        ("from utils import a, b, c", "copy the code into this file", "no single new home"),
        ("from open_webui.apps.ollama import main", "is in 'open_webui.routers.ollama' now", "no single"),
        ("from open_webui.apps import openai", "is in 'open_webui.routers.openai' now", "no single"),
        ("from utils.mine import a", "reads 'from utils.mine' as its own package", "no single new home"),
        (
            "from open_webui.internal.db import get_db_context",
            "use 'get_async_db_context'",
            "no single new home",
        ),
        (
            "x = 1; from open_webui.utils.chat import chat_action, chat_completed",
            "is now in",
            "shares its line",
        ),
    ],
)
def test_imports_that_need_a_person(top, said, reason):
    (finding,) = findings(tool('return ""', top=top))
    assert said in finding.message and "the save fails" in finding.message
    assert reason in finding.fix.reason


@pytest.mark.parametrize(
    ("body", "ending"),
    [
        ('await Skills.get_skills_by_user_id("a")', "use 'get_skills(user_id=...)' in its place"),
        ('await Users.get_usr_by_id("a")', "did you mean 'get_user_by_id'?"),
        ('await Users.delete_user("a")', "look the right name up in the server's source"),
        (f"{LOAD}print(user.api_key)", "keep the server below 0.6.41"),
        (f'{LOAD}print(user.get("name"))', "call .model_dump() first"),
        ('print((await Chats.get_chats_by_user_id("a")).chats)', "use one of its fields, 'items', 'total'"),
        (
            'print([chat.chat for chat in await Chats.get_chat_list_by_user_id("a")])',
            " more",
        ),
        ("print(TASKS.TITLE_GENERATON)", "did you mean 'TITLE_GENERATION'?"),
        ("print(__request__.app.state.WEBHOOK_URL)", "keep the server below 0.10.0"),
        ("state = __request__.app.state\nprint(state.models)", "did you mean 'MODELS'?"),
    ],
)
def test_a_missing_member(body, ending):
    top = f"""{USERS}
from open_webui.constants import TASKS
from open_webui.models.chats import Chats
from open_webui.models.skills import Skills"""
    (finding,) = findings(tool(f'{body}\nreturn ""', ", __request__=None", top))
    assert finding.code == "OWU801" and finding.message.endswith(ending)


@pytest.mark.parametrize(
    "body",
    [
        f"{LOAD}return user.name + user.model_dump_json() + str(user.settings.anything)",
        f'{LOAD}return getattr(user, "api_key", "")',
        f'{LOAD}return user.api_key if hasattr(user, "api_key") else ""',
        f'{LOAD}return user["name"] if isinstance(user, dict) else user.name',
        f'{LOAD}return user.name if hasattr(user, "name") else user["name"]',
        f"{LOAD}return str(user.info if isinstance(user.info, dict) else user.info.model_dump())",
        "Users.cache = {}\nreturn str(Users.cache)",
        "return str([__request__.app.state.MODELS, __request__.app.state.TOOLS])",
        "return str(__request__.app.state.another_extensions_cache)",
        'return getattr(__request__.app.state, "WEBHOOK_URL", "")',
    ],
)
def test_members_that_are_there_or_are_asked_for(body):
    assert codes(tool(body, ", __request__=None", USERS)) == []


@pytest.mark.parametrize(
    "body",
    [
        f'{LOAD}return user["name"]',
        'return len(await Chats.get_chats_by_user_id("a"))',
        'return [chat.id for chat in await Chats.get_chats_by_user_id("a")]',
        "async with get_db() as db:\n    return str(db)",
        "with get_async_db() as db:\n    return str(db)",
    ],
)
def test_the_servers_types_refuse_what_does_not_fit(body):
    top = f"{USERS}\nfrom open_webui.models.chats import Chats\n"
    top += "from open_webui.internal.db import get_async_db, get_db"
    assert codes(tool(body, top=top)) == ["OWU420"]


def test_a_name_that_comes_later():
    text = tool('return ""', top="from open_webui.models.config import Config")
    assert message(text, "0.9.6").endswith("upgrade the server to 0.10.0")


def test_a_user_may_not_be_found():
    body = f'{LOAD}if user is None:\n    return Users.nothing()\nreturn ""'
    assert codes(tool(body, top=USERS)) == ["OWU801"]


def test_a_setting_that_was_renamed_while_settings_were_attributes():
    text = tool("return __request__.app.state.config.ENABLE_RAG_WEB_SEARCH", ", __request__=None")
    assert codes(text, "0.5.20") == []
    assert "ENABLE_RAG_WEB_SEARCH' was removed in 0.6." in message(text, "0.8.12")


GUARDED_TOP = f"""
import inspect
from importlib.metadata import version
from open_webui.env import VERSION as running
{USERS}
try:
    from open_webui.models.config import Config
    HAS_CONFIG = True
except ImportError:
    Config = None
    HAS_CONFIG = False
try:
    from open_webui.utils.gone import thing
except Exception:
    thing = None
if running.startswith("0.8"):
    OLD = True
else:
    OLD = False

def is_before(wanted):
    return [int(part) for part in running.split(".")] < wanted

def has_thing():
    try:
        from open_webui.utils.gone import thing
    except ImportError:
        return False
    return True

def is_old():
    if inspect.iscoroutinefunction(Users.get_user_by_id):
        return False
    return True
"""


def under(test):
    body = f'if {test}:\n    return Users.get_user_by_id("a").name + Users.old_name()\nreturn ""'
    return codes(tool(body, top=GUARDED_TOP, members="_legacy_version = eval(input())"))


@pytest.mark.parametrize(
    "test",
    [
        'running < "0.9"',
        'version("open-webui") < "0.9"',
        "is_before([0, 9])",
        "is_old()",
        "has_thing()",
        "OLD",
        "self._legacy_version < (0, 9, 0)",
        "not HAS_CONFIG",
        "Config is None",
        "thing",
        'hasattr(Users, "old_name")',
        'getattr(Users, "old_name", None) is not None',
        '"db" not in inspect.signature(Users.get_user_by_id).parameters',
    ],
)
def test_a_test_of_the_server_is_a_guard(test):
    assert under(test) == []


@pytest.mark.parametrize(
    "test",
    ["self._legacy_version", "HAS_CONFIG", "Config is not None", "not thing", 'hasattr(Users, "get_users")'],
)
def test_other_tests_are_none(test):
    assert under(test) == ["OWU802", "OWU801"]


@pytest.mark.parametrize(
    "body",
    [
        "try:\n    from open_webui.gone import thing\nexcept ImportError:\n    thing = 1\nreturn thing",
        'try:\n    return Users.old_name()\nexcept AttributeError:\n    return ""',
        "try:\n    return Users.old_name()\nexcept Exception:\n    import open_webui.env",
        "try:\n    return await Users.get_num_users()\nexcept TypeError:\n    return Users.get_num_users()",
    ],
)
@pytest.mark.parametrize("server", ["0.8.12", None])
def test_a_second_attempt_is_a_guard(body, server):
    assert not {"OWU801", "OWU802", "OWU803"} & set(codes(tool(body, top=USERS), server))


def test_between_releases_only_what_holds_at_both_ends_is_claimed():
    assert codes(tool('return Users.get_user_by_id("a").name', top=USERS), "0.8.50") == []
    assert codes(tool(f"{LOAD}return user.name", top=USERS), "0.8.50") == []
    assert codes(tool("return Users.nothing()", top=USERS), "0.8.50") == ["OWU801"]


HELPER = "from open_webui.utils.misc import add_or_update_system_message"
FILTER = "class Filter:\n    async def {}(self, body: dict{}):\n        return body\n"
EMBED = 'await __event_emitter__({"type": "embeds", "data": {"embeds": ["<p>"]}})\nreturn "shown"'


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (tool(f"{LOAD}return user.name", top=USERS), "awaiting Users.get_user_by_id needs 0.9.0"),
        (tool('return ""', top="from open_webui.models.config import Config"), "Config' needs 0.10.0"),
        (tool("return str(Users.get_first_user, Users.is_active)", top=USERS), "Users.is_active needs 0."),
        (
            tool("return add_or_update_system_message('', [], True)", top=HELPER),
            "call of add_or_update_system",
        ),
        (FILTER.format("request", ""), "the 'request' hook needs 0.11.2"),
        (FILTER.format("inlet", ", __chat_id__"), "'__chat_id__' in 'inlet' needs 0."),
        (tool(EMBED, ", __event_emitter__=None"), "the 'embeds' event needs 0.6."),
    ],
)
def test_a_header_that_asks_for_too_little(text, said):
    old = requiring("0.6.0", text)
    assert said in message(old)
    assert fixed(old) == old
    assert codes(fixed(old, unsafe=True)) == codes(text) == []


def test_what_is_used_only_where_it_exists_needs_no_header():
    body = 'if Config:\n    return await Config.get("webui.url")\nreturn ""'
    top = "try:\n    from open_webui.models.config import Config\nexcept ImportError:\n    Config = None"
    assert codes(requiring("0.6.0", tool(body, top=top))) == []

"""The rules on the server's settings."""

import asyncio
import sys
from types import ModuleType, SimpleNamespace

import pytest
from support import codes, findings, fixed, load, tool

CONFIG = "from open_webui.models.config import Config"
OLD = "__request__.app.state.config"


def using(body, top="", **more):
    return tool(body, ", __request__=None", top, **more)


@pytest.fixture
def stored(monkeypatch):
    """The values of a stand-in for `Config`."""
    values = {"webui.url": "https://example.com", "audio.tts.voice": "alto"}

    async def get(key, default=None):
        return values.get(key, default)

    async def upsert(updates):
        values.update(updates)

    module = ModuleType("open_webui.models.config")
    module.Config = SimpleNamespace(get=get, upsert=upsert)
    monkeypatch.setitem(sys.modules, module.__name__, module)
    return values


@pytest.mark.parametrize(
    ("text", "result"),
    [
        (using(f"return {OLD}.TTS_VOICE"), "alto"),
        (using(f"return {OLD}.TTS_VOICE.upper()"), "ALTO"),
        (using(f'return f"an {{{OLD}.TTS_VOICE}}"'), "an alto"),
        (using(f'return getattr({OLD}, "TTS_MODEL", "none")'), "none"),
        (using('return getattr(getattr(__request__.app.state, "config", None), "TTS_VOICE", "")'), "alto"),
        (using(f"config = {OLD}\nreturn config.TTS_VOICE + config.WEBUI_URL[:5]"), "altohttps"),
        (using(f'{OLD}.TTS_VOICE = "bass"\nreturn {OLD}.TTS_VOICE'), "bass"),
        (using("return AUDIO_TTS_VOICE.value", "from open_webui.config import AUDIO_TTS_VOICE"), "alto"),
        (
            using("return voice(__request__)", "def voice(r):\n    return r.app.state.config.TTS_VOICE"),
            "alto",
        ),
    ],
)
def test_old_settings_are_rewritten(stored, text, result):
    assert (codes(text, "0.9.6"), set(codes(text))) == ([], {"OWU805"})
    assert 'Config.get("audio.tts.' in findings(text)[0].message
    assert fixed(text) == text
    mended = fixed(text, unsafe=True)
    assert codes(mended) == []
    assert asyncio.run(load(mended).run(None)) == result


def test_the_imported_app_has_the_same_state():
    assert codes(tool("return app.state.config.TTS_VOICE", top="from open_webui.main import app")) == [
        "OWU805"
    ]


def test_the_header_is_raised_with_the_rewrite():
    text = '"""\ntitle: A\nrequired_open_webui_version: 0.9.0\n"""\n' + using(f"return {OLD}.TTS_VOICE")
    assert "required_open_webui_version: 0.10.0\n" in fixed(text, unsafe=True)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (f"return str({OLD})", "more than named settings"),
        (f"return {OLD}.NOTHING", "no key of Config holds NOTHING"),
        (f'{OLD}.TTS_VOICE = ("bass")\nreturn ""', "unusual way"),
        (f'{OLD}.TOOL_SERVER_CONNECTIONS.append(1)\nreturn ""', "changed in place"),
        (f"config = input() or {OLD}\nreturn config.TTS_VOICE", "passed on"),
        (f"config = {OLD}  # the settings\nreturn config.TTS_VOICE", "holds more than the assignment"),
    ],
)
def test_old_settings_that_need_a_person(body, reason):
    (finding,) = [each for each in findings(using(body)) if each.code == "OWU805"]
    assert finding.safety is None and reason in finding.fix.reason


@pytest.mark.parametrize(
    "body",
    [
        'state = __request__.app.state\nreturn state.config.A if hasattr(state, "config") else ""',
        f'try:\n    return {OLD}.WEBUI_URL\nexcept AttributeError:\n    return ""',
        f'try:\n    {CONFIG}\n    return await Config.get("webui.url")\nexcept Exception:\n'
        f"    pass\nreturn {OLD}.WEBUI_URL",
        f"try:\n    {CONFIG}\nexcept ImportError:\n    return {OLD}.WEBUI_URL\n"
        'return await Config.get("webui.url")',
        "import fastapi\nreturn fastapi.FastAPI().state.config.A",
    ],
)
def test_a_fallback_is_left_alone(body):
    assert codes(using(body)) == []


def test_a_half_finished_move_is_no_fallback():
    assert codes(using(f'url = await Config.get("webui.url")\nreturn url + {OLD}.TTS_VOICE', CONFIG)) == [
        "OWU805"
    ]


@pytest.mark.parametrize(
    ("asked", "key"),
    [
        ("ENABLE_SIGNUP", "ui.enable_signup"),
        ("TTS_VOICE", "audio.tts.voice"),
        ("oauth.oidc.client_id", "oauth.client_id"),
    ],
)
def test_an_old_name_becomes_its_key(asked, key):
    text = tool(f"return await Config.get_many('webui.url', '{asked}')", top=CONFIG)
    assert codes(text) == ["OWU811"]
    assert (fixed(text), fixed(text, unsafe=True)) == (text, text.replace(asked, key))


@pytest.mark.parametrize(
    ("argument", "remedy", "reason"),
    [
        ('"ui.enable_singup"', "use 'ui.enable_signup'", None),
        ('"rag.nothing_of_the_kind"', "use a key of DEFAULT_CONFIG", None),
        ("KEY", "use 'ui.enable_signup'", "written elsewhere"),
        ('"ENABLE" "_SIGNUP"', "use 'ui.enable_signup'", "one plain string"),
    ],
)
def test_unknown_keys_that_need_a_person(argument, remedy, reason):
    (finding,) = findings(
        tool(f"return await Config.get({argument})", top=f'{CONFIG}\nKEY = "ENABLE_SIGNUP"')
    )
    assert remedy in finding.message
    assert reason in finding.fix.reason if reason else finding.fix is None


@pytest.mark.parametrize(
    "body",
    [
        'return await Config.get("my_extension.colour")',
        'await Config.upsert({"ui.mine": 1})\nreturn await Config.get("ui.mine")',
        'return await Config.get("oauth.client_id") or await Config.get("oauth.oidc.client_id")',
    ],
)
def test_keys_that_may_be_there(body):
    assert codes(tool(body, top=CONFIG)) == []


LEVELS = "from open_webui.env import SRC_LOG_LEVELS"


def test_a_log_level_falls_back(monkeypatch):
    text = tool('return SRC_LOG_LEVELS["MAIN"]', top=LEVELS)
    assert (codes(text, "0.6.5"), codes(text)) == ([], ["OWU812"])
    environment = ModuleType("open_webui.env")
    monkeypatch.setitem(sys.modules, environment.__name__, environment)
    environment.GLOBAL_LOG_LEVEL = "INFO"
    for environment.SRC_LOG_LEVELS, level in [({}, "INFO"), ({"MAIN": "DEBUG"}, "DEBUG")]:
        assert asyncio.run(load(fixed(text)).run()) == level


def test_a_log_level_with_a_comment_is_not_rewritten():
    (finding,) = findings(tool('return SRC_LOG_LEVELS[  # ours\n    "MAIN"\n]', top=LEVELS))
    assert "lose a comment" in finding.fix.reason


@pytest.mark.parametrize(
    "body",
    [
        'return SRC_LOG_LEVELS.get("MAIN", "INFO")',
        'return SRC_LOG_LEVELS["MAIN"] if "MAIN" in SRC_LOG_LEVELS else "INFO"',
        'SRC_LOG_LEVELS.setdefault("MAIN", "INFO")\nreturn SRC_LOG_LEVELS["MAIN"]',
        'try:\n    return SRC_LOG_LEVELS["MAIN"]\nexcept KeyError:\n    return "INFO"',
    ],
)
def test_log_levels_that_are_asked_for(body):
    assert codes(tool(body, top=LEVELS)) == []

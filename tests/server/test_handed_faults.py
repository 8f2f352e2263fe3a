"""What the rules about arguments and their keys say will raise, raises; and their remedies work."""

import pytest
import socketio
from client import user_message
from handing import hook
from support import codes

from owui_lint.rules import RULES

FAILED = "raised "
# The pipe answers with the name of the error, so that it is seen on every kind of call.
REPORTING = """
import functools

def reporting(pipe):
    @functools.wraps(pipe)
    async def report(*args, **kwargs):
        try:
            await pipe(*args, **kwargs)
        except Exception as error:
            return f"raised {type(error).__name__}"
        return "passed"
    return report

Pipe.pipe = reporting(Pipe.pipe)
"""
USER_VALVES = "class UserValves(__import__('pydantic').BaseModel):\n    on: bool = True"


def in_a_chat(server, name):
    return str(server.reply(model=name))


def with_an_image(server, name):
    return str(server.reply(model=name, image=True))


def in_a_task(server, name):
    return server.task(name).text


def on_the_api(server, name):
    return server.post("chat/completions", {"model": name, "messages": [user_message("hello")]}).text


CASES = [
    ("OWU503", "__user__.name", "__user__['name']", in_a_chat, "AttributeError"),
    ("OWU506", "body['chat_id']", "__metadata__['chat_id']", in_a_chat, "KeyError"),
    ("OWU506", "body['metadata']", "__metadata__", in_a_chat, "KeyError"),
    ("OWU506", "__metadata__['function_calling']", "__metadata__.get('params')", in_a_chat, "KeyError"),
    ("OWU506", "__user__['token']", "__request__.state.token.credentials[0]", in_a_chat, "KeyError"),
    ("OWU507", "__metadata__['model']", "__metadata__.get('model')", in_a_task, "KeyError"),
    ("OWU507", "body['stream']", "body.get('stream')", on_the_api, "KeyError"),
    (
        "OWU507",
        "[*__metadata__.get('files', [])]",
        "[*(__metadata__.get('files') or [])]",
        in_a_chat,
        "TypeError",
    ),
    ("OWU508", "json.dumps(__user__)", "json.dumps(__user__, default=str)", in_a_chat, "TypeError"),
    ("OWU508", "json.dumps(__metadata__)", "json.dumps(__metadata__, default=str)", in_a_chat, "TypeError"),
    (
        "OWU509",
        "body['messages'][-1]['content'].strip()",
        "body['messages']",
        with_an_image,
        "AttributeError",
    ),
]


def pipe(expression, members=USER_VALVES):
    parameters = ", __user__, __metadata__, __request__, __event_emitter__"
    return hook(f"print({expression})", parameters, members=members)


@pytest.mark.parametrize(
    ("code", "faulty", "mended", "call", "error"), CASES, ids=[case[1] for case in CASES]
)
def test_the_fault_raises_and_the_remedy_does_not(server, code, faulty, mended, call, error):
    assert code in codes(pipe(faulty)) and code not in codes(pipe(mended))
    assert FAILED + error in call(server, server.enable(pipe(faulty) + REPORTING))
    assert "passed" in call(server, server.enable(pipe(mended) + REPORTING))


def test_an_event_that_holds_the_user_raises_while_a_page_is_open(server):
    text = pipe("await __event_emitter__({'type': 'mine', 'data': __user__})")
    name = server.enable(text + REPORTING)
    token = server.http.headers["Authorization"].removeprefix("Bearer ")
    with socketio.SimpleClient(http_session=server.http) as page:
        page.connect(
            server.url, socketio_path="/ws/socket.io", transports=["websocket"], auth={"token": token}
        )
        assert "OWU508" in codes(text) and FAILED + "TypeError" in in_a_chat(server, name)


def test_a_date_of_birth_is_not_json(server):
    name = server.enable(pipe("json.dumps(__user__)", members="") + REPORTING)
    user = server.another_user()
    assert "passed" in in_a_chat(user, name)
    profile = {"name": "Bob", "profile_image_url": "/user.png", "date_of_birth": "1990-01-02"}
    user.post("v1/auths/update/profile", profile).raise_for_status()
    assert FAILED + "TypeError" in in_a_chat(user, name)


def test_the_servers_helper_gives_the_text_of_an_image_message(server):
    assert "HELLO" in with_an_image(server, server.enable(RULES["OWU509"].corrected))


def test_text_that_is_added_to_a_list_of_parts_becomes_one_part_for_each_character(server):
    server.enable(hook("body['messages'][-1]['content'] += 'ab'", name="inlet"), everywhere=True)
    _, requests = server.chat(image=True)
    assert requests[0]["messages"][-1]["content"][-2:] == ["a", "b"]


def test_a_chat_is_not_the_default_task(server):
    rule = RULES["OWU520"]
    assert "A title" in in_a_chat(server, server.enable(rule.faulty))
    assert "The answer" in in_a_chat(server, server.enable(rule.corrected))

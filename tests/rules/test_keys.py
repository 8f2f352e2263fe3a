"""OWU506 to OWU508."""

import asyncio

import pytest
from handing import hook, reported
from support import fixed, load, tool

from owui_lint.extension.handed.absent_keys import is_near_miss

BOTH = ", __user__, __metadata__"


@pytest.mark.parametrize(
    ("name", "body", "words"),
    [
        ("pipe", "print(__user__['model'])", "__metadata__.get('model', {}).get('id')"),
        ("pipe", "print((__user__ or {}).get('colour', 'red'))", "such as"),
        ("pipe", "print(dict(__user__).get('api_key'))", "since 0.6.41"),
        ("pipe", "print(body['message'])", "did you mean 'messages'"),
        ("pipe", "print(body['messages'], body.get('modle'))", "did you mean 'model'"),
        ("pipe", "print([m['rol'] for m in reversed(body['messages'])])", "did you mean 'role'"),
        ("pipe", "print(__metadata__.get('chatId'))", "did you mean 'chat_id'"),
        ("pipe", "print(__metadata__.get('function_calling'))", "since 0.6.19"),
        ("pipe", "print(__metadata__.get('chat'))", "get_chat_by_id"),
        ("pipe", "print(body.get('files', []))", "__metadata__.get('files')"),
        ("pipe", "if 'metadata' in body:\n    print(body['metadata'])", "the test never finds it"),
        ("action", "print(__user__.get('language'))", "accept-language"),
        ("inlet", "body['mesages'] = []", "nothing reads"),
        ("inlet", "print(body.get('chta_id') or self.chat())", "__metadata__.get('chat_id')"),
        ("inlet", "print(body.get('chat_id'))", "__metadata__.get('chat_id')"),
        ("outlet", "print(body.get('metadata', {}))", "an outlet's body"),
        ("stream", "print(event.get('choice'))", "did you mean 'choices'"),
    ],
)
def test_a_key_that_is_never_there(name, body, words):
    (finding,) = reported("OWU506", hook(body, BOTH, name))
    assert words in finding.message


@pytest.mark.parametrize(
    "body",
    [
        "print(body.get('set_by_another_filter'), __metadata__['likewise'], body.get('mode'))",
        "__user__['plan'] = 1\nprint(__user__['plan'])",
        "__user__.update(plan=1)\nprint(__user__['plan'])",
        "body.update(__metadata__)\nprint(body['chat_id'])",
        "print(body.get('chat_id') or __metadata__.get('chat_id'))",
        "print(__user__.get('language') or self.language())",
        "language = __user__.get('language')\nif not language:\n    language = self.guess()\nprint(language)",
        "body.pop('chat_id', None)",
        "body['message'] = 1\nprint(body['message'])",
        "body['chat_id'] = body['mine'] = 1",
        "print(body.get('models') or self.models())",
        "if 'chat_id' in body:\n    del body['chat_id']",
        "print({'metadata': body.get('metadata', {})})",
        "try:\n    print(__user__['language'])\nexcept KeyError:\n    pass",
        "message = body.get('message')\nif not isinstance(message, dict):\n    print(body['messages'])",
        "chat = __metadata__.get('chat_id')\nif not chat:\n    print(body.get('params'))",
        "print((body if self.flag else self.other()).get('chat_id'))",
        "print(self._token(__user__))",
    ],
)
def test_a_key_that_may_be_there_or_is_not_missed(body):
    helper = """
        def _token(self, user):
            if token := user.get("token"):
                return token
            return self.valves.token
    """
    assert not reported("OWU506", hook(body, BOTH, members=helper))


def test_a_helper_of_two_hooks_is_right_if_one_has_the_key():
    members = """
        def _chat(self, body):
            return body.get("metadata", {}).get("chat_id")
        async def outlet(self, body):
            print(self._chat(body))
            return body
    """
    assert reported("OWU506", hook("pass", name="inlet", members=members))
    assert not reported("OWU506", hook("print(self._chat(body))", name="inlet", members=members))


def test_keys_follow_the_release():
    moved = hook("print(__metadata__.get('function_calling'))", BOTH)
    assert not reported("OWU506", moved, "0.6.18") and reported("OWU506", moved, "0.6.19")
    (finding,) = reported("OWU506", hook("print(__user__['bio'])", BOTH), "0.6.5")
    assert "before 0.6.23" in finding.message


@pytest.mark.parametrize("written", ["mesages", "messsages", "messagse", "massages", "Messages", "message"])
def test_near_misses(written):
    assert is_near_miss(written, "messages")
    assert not is_near_miss(f"{written}_id", "messages")


@pytest.mark.parametrize(
    ("before", "parameters", "after"),
    [
        ("body['modle']", "", "m"),
        ("body.get('chat_id')", "", "c"),
        ("body['chat_id'] if body.get('chat_id') else 'none'", "", "c"),
        ("body['modle'] if 'modle' in body else 'none'", "", "m"),
        ("body.get('files', ['none'])[0]", ", __metadata__=None", "none"),
        ("body.get('metadata', {}).get('chat_id')", ",\n        __user__=None,\n    ", "c"),
        ("__metadata__.get('function_calling', 'default')", ", __metadata__=None", "native"),
    ],
)
def test_the_fix_reads_the_key_from_where_it_is(before, parameters, after):
    text = hook(f"return {before}", parameters)
    assert fixed(text) == text
    pipe = load(fixed(text, unsafe=True), "Pipe").pipe
    metadata = {"chat_id": "c", "files": None, "params": {"function_calling": "native"}}
    passed = {} if "modle" in before else {"__metadata__": metadata}
    assert asyncio.run(pipe({"model": "m"}, **passed)) == after


@pytest.mark.parametrize(
    ("body", "parameters", "reason"),
    [
        ("key = 'chat_id'\nprint(body[key])", "", "not written out"),
        ("print(body.pop('chat_id'))", "", "tests or removes"),
        ("print(body.get('metadata'))", "", "whole of"),
        ("__metadata__ = self.load()\nprint(body['chat_id'])", "", "something else"),
        ("print(self._chat(body))", "", "would have to be passed"),
        ("print(body['chat_id'])", ", **more", "cannot be added"),
    ],
)
def test_the_fix_is_withheld(body, parameters, reason):
    helper = "def _chat(self, body):\n    return body['chat_id']"
    (finding,) = reported("OWU506", hook(body, parameters, members=helper))
    assert finding.safety is None and reason in finding.fix.reason


@pytest.mark.parametrize(
    ("name", "parameters", "body", "words"),
    [
        ("pipe", BOTH, "print(__metadata__['model'], __metadata__['features'])", "in a background task"),
        ("pipe", BOTH, "print(__metadata__.get('model').get('id'))", "None in a background task"),
        ("pipe", BOTH, "print('local' in __metadata__.get('chat_id', ''))", "None in a background task"),
        ("pipe", BOTH, "files = __metadata__.get('files', [])\nprint(list(files))", '.get("files") or []'),
        ("pipe", BOTH, "print(*__metadata__['files'])", "no file is attached"),
        ("pipe", BOTH, "print(body['stream'])", "plain API call"),
        ("pipe", BOTH, "print(body['temperature'])", "unless it has been set"),
        ("pipe", BOTH, "print(__user__.get('settings', {}).get('ui'))", "unless it has been set"),
        ("pipe", BOTH, "if 'settings' in __user__:\n    __user__['settings'].get('ui')", "has been set"),
        ("pipe", ", __task__", "print(__task__.upper())", "None in a chat"),
        ("pipe", ", __oauth_token__", "print(__oauth_token__['access_token'])", "SSO"),
        ("inlet", ", __model__", "print(__model__['info']['meta'])", "never saved"),
        ("inlet", "", "body['files'] += []", "no file is attached"),
        ("request", ", __features__", "pass", "after a tool"),
        ("request", ", __features__=None", "print(len(__features__))", "after a tool"),
        ("stream", "", "print(event['choices'][0]['delta']['content'])", "without text"),
    ],
)
def test_what_is_not_always_there(name, parameters, body, words):
    (finding,) = reported("OWU507", hook(body, parameters, name))
    assert words in finding.message


@pytest.mark.parametrize(
    "body",
    [
        "if __task__:\n    return ''\nprint(__metadata__['model'])",
        "is_task = bool(__metadata__.get('task'))\nif not is_task:\n    print(self._model(__metadata__))",
        "if 'model' in __metadata__:\n    print(self._model(__metadata__))",
        "if __task__:\n    print(__task__.upper(), __metadata__['task_body'])",
        "print(len(__metadata__.get('files') or []))",
        "if files := __metadata__.get('files'):\n    print(len(files))",
        "if 'seed' in body.keys():\n    print(body['seed'])",
        "body.setdefault('stream', False)\nprint(body['stream'])",
        "try:\n    print(__metadata__['model']['id'])\nexcept Exception:\n    pass",
        "print(body['model'], __user__['name'].upper(), f'{__task__}')",
    ],
)
def test_code_that_is_ready_for_it(body):
    helper = "def _model(self, metadata):\n    return metadata['model']"
    assert not reported("OWU507", hook(body, f"{BOTH}, __task__", members=helper))


def test_a_tool_runs_only_in_chats_and_its_files_follow_the_release():
    text = tool("return f'{len(__files__)} {__message_id__[:4]}'", ", __files__=None, __message_id__=None")
    assert not reported("OWU507", text)
    assert len(reported("OWU507", text, "0.11.4")) == 1


USER_VALVES = "class UserValves:\n    pass\n"
POST = "def _post(self, data):\n    return requests.post('url', json=data)"


@pytest.mark.parametrize(
    ("body", "members", "words"),
    [
        ("json.dumps(__user__)", USER_VALVES, "UserValves"),
        ("json.dumps([{'who': __user__.copy()}])", USER_VALVES, "UserValves"),
        ("json.dumps({**__user__, 'a': 1})", USER_VALVES, "UserValves"),
        ("self._post({'user': dict(__user__)})", POST, "line 4 raises"),
        ("__user__.pop('valves')\njson.dumps(__user__)", USER_VALVES, "date_of_birth"),
        ("json.dumps(__metadata__)", "", "function"),
        ("json.dumps(__user__ | {'a': 1})", USER_VALVES, "UserValves"),
        ("json.dumps(__user__ | {'valves': None})", USER_VALVES, "date_of_birth"),
        ("body['user'] = __user__\nself._post(body)", POST, "line 4 raises"),
        ("await __event_emitter__({'type': 'mine', 'data': __user__})", USER_VALVES, "UserValves"),
    ],
)
def test_objects_on_their_way_into_json(body, members, words):
    (finding,) = reported("OWU508", hook(body, f"{BOTH}, __event_emitter__", members=members))
    assert words in finding.message


@pytest.mark.parametrize(
    "body",
    [
        "json.dumps(body)",
        "json.dumps(__user__, default=str)",
        "json.dumps(__user__ | self.plain)",
        "json.dumps(body)\nbody['user'] = __user__",
        "body['user'] = __user__\ndel body['user']\njson.dumps(body)",
        "body['user'] = __user__\nbody['user'].pop('valves')\njson.dumps(body)",
        "if self.flag:\n    body['user'] = __user__\nelse:\n    json.dumps(body)",
        "json.dumps({key: __user__[key] for key in ('id', 'name')})",
        "json.dumps(self._plain(__user__))",
        "who = dict(__user__)\nfor key in who:\n    who[key] = str(who[key])\njson.dumps(who)",
        "try:\n    json.dumps(__user__)\nexcept TypeError:\n    pass",
    ],
)
def test_what_is_json(body):
    helper = "def _plain(self, value):\n    return value if isinstance(value, str) else repr(value)"
    assert not reported("OWU508", hook(body, BOTH, members=USER_VALVES + helper))


def test_an_inlets_body_held_a_model_object_for_a_few_releases():
    text = hook("json.dumps(body)", name="inlet")
    assert [bool(reported("OWU508", text, release)) for release in ("0.5.7", "0.5.10", None)] == [0, 1, 0]


@pytest.mark.parametrize(("key", "count"), [("'trace'", 1), ("'model'", 0), ("self.key", 0)])
def test_only_a_change_on_the_way_to_the_object_removes_it(key, count):
    text = hook(f"body['metadata'][{key}] = 1\njson.dumps(body)", name="inlet")
    assert len(reported("OWU508", text, "0.5.10")) == count


@pytest.mark.parametrize(
    "test",
    [
        "body.keys() & {'stream'}",
        "{'stream', 'model'} <= set(body)",
        "{'stream'}.issubset(body)",
        "all(key in body for key in ('stream', 'model'))",
    ],
)
def test_a_test_of_several_keys_is_a_guard(test):
    assert not reported("OWU507", hook(f"if {test}:\n    print(body['stream'])"))
    assert reported("OWU507", hook(f"if {test}:\n    pass\nprint(body['stream'])"))


@pytest.mark.parametrize(
    "body",
    [
        "wanted: list[str] | None = body.get('models')\nprint(wanted)",
        "print([name for name in self.names if name in body.get('models')])",
        "for name in body.get('models') or ():\n    print(name)",
        "print(body.get('models', []))",
        "print(body.get('message', {}))",
        "print(body.get('message').get('content'))",
        "if 'message' in body:\n    print(body['message']['content'])",
        "print(body['model'], body.get('models'))",
        "body['models'] = ['first', 'second']",
    ],
)
@pytest.mark.parametrize("name", ["inlet", "action"])
def test_an_optional_key_that_is_not_used_like_its_neighbour(body, name):
    assert not reported("OWU506", hook(body, name=name))


@pytest.mark.parametrize(
    "body",
    [
        "print(body.get('message', []), body['messages'])",
        "body.get('models').split('.')",
        "print([name for name in self.names if name in body.get('modl')])",
        "name = body.get('modl')\nif isinstance(name, dict):\n    print(name['id'])",
        "body['models'] = body['model'] + '-mini'",
    ],
)
def test_a_key_that_is_used_like_its_neighbour(body):
    (finding,) = reported("OWU506", hook(body))
    assert "did you mean" in finding.message


def test_a_key_that_raises_gets_no_hint_that_would_raise_too():
    text = hook("print(body['message']['content'])")
    (finding,) = reported("OWU506", text)
    assert "did you mean" not in finding.message
    assert fixed(text, unsafe=True) == text

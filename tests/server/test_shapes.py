"""What the hooks are said to be handed, held against a recording of what they are handed."""

import json
from collections import defaultdict

import pytest
from client import until, user_message

from owui_lint.server import hooks, shapes
from owui_lint.server.forms import Kind, ListOf, MapOf, Occasion, Shape
from owui_lint.server.versions import NEWEST

NOT_PASSED = "not passed"
RECORDER = """
import json
from pydantic import BaseModel

def record(hook, arguments):
    passed = {{k: v for k, v in arguments.items() if k != "self" and v != {absent!r}}}
    with open({path!r}, "a") as log:
        print(json.dumps([hook, passed], default=lambda value: f"<{{type(value).__name__}}>"), file=log)

class {kind}:
    class UserValves(BaseModel):
        on: bool = True
"""
METHOD = """
    async def {name}(self, {parameters}):
        record({hook!r}, locals())
        return {result}
"""
PYTHON_TYPES = {Kind.TEXT: str, Kind.NUMBER: int, Kind.FLAG: bool, Kind.DICT: dict, Kind.LIST: list}
PYTHON_TYPES |= dict.fromkeys((Kind.CONTENT, Kind.RARE_LIST_CONTENT), (str, list))
OBJECTS = {
    Kind.USER_VALVES: "<UserValves>",
    Kind.REQUEST: "<Request>",
    Kind.APP: "<FastAPI>",
    Kind.DATE: "<date>",
}
OBJECTS |= dict.fromkeys((Kind.EMITTER, Kind.EVENT_CALL, Kind.FUNCTION), "<function>")

# What holds on every call of these tests, unless one says otherwise. A chat has the built-in tools.
PLAIN = {Occasion.NO_FILES, Occasion.NO_SSO, Occasion.UNSET, Occasion.NO_USAGE}
PLAIN |= {Occasion.NOT_OLLAMA, Occasion.PLAIN_MODEL, Occasion.BASE_MODEL, Occasion.CHAT}
ON_THE_API = PLAIN | {Occasion.API, Occasion.NO_TOOLS}
SWITCHES = dict.fromkeys(("web_search", "image_generation", "code_interpreter"), False)
FROM_THE_PAGE = {"features": SWITCHES, "variables": {"{{USER_LANGUAGE}}": "en-US"}}


class Recording:
    """Extensions that declare every injected name, and write down what they get."""

    def __init__(self, server, path):
        self.server, self.path = server, path
        path.touch()

    def install(self, kind):
        text = RECORDER.format(absent=NOT_PASSED, path=str(self.path), kind=kind)
        for hook in hooks.of_class(kind) or [hooks.TOOL]:
            payload = [] if hook == hooks.TOOL else [hooks.payload(hook)]
            parameters = [*payload, *(f"{name}={NOT_PASSED!r}" for name in sorted(hooks.ALL_INJECTED))]
            result = payload[0] if kind == "Filter" else '"done"'
            text += METHOD.format(name=hook, hook=hook, parameters=", ".join(parameters), result=result)
        if kind == "Tools":
            return self.server.save(text)
        return self.server.enable(text, everywhere=kind in ("Filter", "Action"))

    def calls(self, last_hook):
        def read():
            calls = defaultdict(list)
            for line in self.path.read_text().split("\n")[:-1]:
                hook, arguments = json.loads(line)
                calls[hook].append(arguments)
            return calls if last_hook in calls else None

        return until(read)


@pytest.fixture
def recording(server, tmp_path):
    return Recording(server, tmp_path / "calls")


def disagreements(calls, occasions):
    found = set()
    for hook, recorded in calls.items():
        passed = Shape(hook, shapes.arguments(hook, NEWEST), is_open=False)
        for number, arguments in enumerate(recorded):
            is_after_tool = hook == "request" and number > 0
            now = occasions | {Occasion.AFTER_TOOL} if is_after_tool else occasions
            found |= set(compare(passed, arguments, now, hook))
    return sorted(found)


def compare(expected, value, occasions, path):
    if isinstance(expected, Shape):
        yield from compare_shape(expected, value, occasions, path)
    elif isinstance(expected, ListOf):
        assert isinstance(value, list), path
        for element in value:
            yield from compare(expected.element, element, occasions, f"{path}[]")
    elif isinstance(expected, MapOf):
        for item in value.values():
            yield from compare(expected.value, item, occasions, f"{path}[]")
    elif not isinstance(value, PYTHON_TYPES.get(expected, object)) or OBJECTS.get(expected, value) != value:
        yield f"{path} is {value!r}, not {expected}"


def compare_shape(shape, value, occasions, path):
    if value.get("finish_reason") or "tool_calls" in value:
        occasions = occasions | {Occasion.TEXTLESS_CHUNK}
    for key in value.keys() - shape.fields.keys():
        if key in shape.lacks or shape.subject or not shape.is_open:
            yield f"{path}.{key} is there"
    for key, field in shape.fields.items():
        if key not in value:
            if not set(field.missing_when) & {Occasion.UNKNOWN, *occasions}:
                yield f"{path}.{key} is missing"
        elif value[key] is None:
            if not set(field.none_when) & {Occasion.UNKNOWN, *occasions} and field.type is not Kind.ANY:
                yield f"{path}.{key} is None"
        elif set(field.none_when + field.missing_when) & (occasions - {Occasion.UNSET}):
            yield f"{path}.{key} is set"
        else:
            yield from compare(field.type, value[key], occasions, f"{path}.{key}")


def test_a_chat_with_a_model(server, recording):
    recording.install("Filter")
    server.chat(**FROM_THE_PAGE)
    calls = recording.calls("outlet")
    assert set(calls) == set(hooks.of_class("Filter"))
    assert disagreements(calls, PLAIN) == []


def test_a_chat_with_a_tool(server, recording):
    recording.install("Filter")
    server.chat({"tool": {}}, recording.install("Tools"), **FROM_THE_PAGE)
    calls = recording.calls("outlet")
    assert len(calls["request"]) == 2 and calls["tool"]
    assert disagreements(calls, PLAIN) == []


def test_a_chat_with_a_pipe_and_an_image(server, recording):
    recording.install("Filter")
    server.chat(model=recording.install("Pipe"), image=True, **FROM_THE_PAGE)
    calls = recording.calls("outlet")
    assert disagreements(calls, PLAIN) == []
    contents = {
        hook: calls[hook][0]["body"]["messages"][0]["content"] for hook in ("inlet", "request", "pipe")
    }
    for parts in contents.values():
        assert [part["type"] for part in parts] == ["text", "image_url"]
    assert calls["outlet"][0]["body"]["messages"][0]["content"] == "hello"


@pytest.mark.parametrize("is_pipe", [False, True])
def test_a_plain_api_call(server, recording, is_pipe):
    recording.install("Filter")
    name = recording.install("Pipe") if is_pipe else "mock"
    server.post("chat/completions", {"model": name, "messages": [user_message("hello")]}).raise_for_status()
    assert disagreements(recording.calls("outlet"), ON_THE_API) == []


def test_a_plain_api_stream(server, recording):
    recording.install("Filter")
    server.api_call(stream=True).raise_for_status()
    assert disagreements({"stream": recording.calls("stream")["stream"]}, ON_THE_API) == []


@pytest.mark.parametrize("kind", ["title", "emoji"])
def test_a_background_task_calls_the_pipe_and_no_filter(server, recording, kind):
    recording.install("Filter")
    server.task(recording.install("Pipe"), kind).raise_for_status()
    calls = recording.calls("pipe")
    assert set(calls) == {"pipe"}
    assert disagreements(calls, PLAIN - {Occasion.CHAT} | {Occasion.TASK, Occasion.NO_TOOLS}) == []


def test_an_action(server, recording):
    server.action(recording.install("Action")).raise_for_status()
    assert disagreements(recording.calls("action"), PLAIN) == []


def test_an_event_function(server, recording):
    recording.install("Event")
    server.chat()
    assert disagreements(recording.calls("event"), PLAIN) == []

"""OWU614 and OWU615."""

import pytest
from declarations import IMPORTS, PASSWORD, found, result_of, safeties, with_valves
from support import codes, fixed, load


def with_input(settings, kind="str", more=""):
    return with_valves(f'unit: {kind} = Field(None, json_schema_extra={{"input": {settings}}}){more}')


def secret(field, body='return ""', top=IMPORTS):
    return with_valves(field, body=body, top=top)


@pytest.mark.parametrize(
    ("settings", "words"),
    [('{"type": "text"}', "no input of type 'text'"), ('{"type": "select"}', "this select has no options")],
)
def test_no_control(settings, words):
    (finding,) = found(with_input(settings), 614)
    assert words in finding.message
    assert not found(with_input(settings, "int"), 614)


@pytest.mark.parametrize(
    ("kind", "broken", "fine"),
    [("password", ["0.6.16", "0.7.2"], ["0.6.15", "0.8.0"]), ("color", [], ["0.6.15", "0.6.16"])],
)
def test_inputs_follow_the_release(kind, broken, fine):
    text = with_input(f'{{"type": "{kind}"}}')
    assert [server for server in broken + fine if found(text, 614, server)] == broken


@pytest.mark.parametrize(
    ("method", "fault"),
    [
        ("", "does not exist"),
        ("\n@classmethod\nasync def units(cls):\n    return []", "is async"),
        ("\ndef units(self):\n    return []", "needs an instance"),
        ("\n@staticmethod\ndef units():\n    return []", None),
    ],
)
def test_options_from_a_method(method, fault):
    messages = [
        one.message for one in found(with_input('{"type": "select", "options": "units"}', more=method), 614)
    ]
    assert [fault in message for message in messages] == ([True] if fault else [])


@pytest.mark.parametrize(
    "extra",
    ['{"input": {"type": "select"}, "enum": ["C"]}', '{"input": {"type": os.sep}}', "json.loads('{}')"],
)
def test_inputs_that_are_not_judged(extra):
    assert codes(secret(f'api_key: str = Field("", json_schema_extra={extra})')) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('api_key: str = ""', f'api_key: str = Field(\n    default="",\n    {PASSWORD},\n)'),
        (
            'apiKey: str = os.getenv("K", "")',
            f'apiKey: str = Field(\n    default=os.getenv("K", ""),\n    {PASSWORD},\n)',
        ),
        ('TOKEN: str = Field("")', f'TOKEN: str = Field("", {PASSWORD})'),
        (
            'secret: str = Field(\n    "",  # why\n)',
            f'secret: str = Field(\n    "",  # why\n    {PASSWORD},\n)',
        ),
        (
            'secret: str = Field(\n    ""  # why\n)',
            f'secret: str = Field(\n    "",  # why\n    {PASSWORD}\n)',
        ),
    ],
)
def test_secrets_are_masked(before, after):
    assert fixed(secret(before)) == secret(after)


def test_masking_imports_field_where_needed():
    text = secret('password: str = ""', top="from pydantic import BaseModel")
    schema = type(load(fixed(text)).valves).model_json_schema()
    assert schema["properties"]["password"]["input"] == {"type": "password"}


@pytest.mark.parametrize(
    "field", ["max_token: str = ''", "token_limit: int = 1", "use_api_key: bool = True", "sort_key: str = ''"]
)
def test_names_that_are_not_secrets(field):
    assert codes(secret(field)) == []


@pytest.mark.parametrize(
    "later",
    [
        'url: str = "db://" + token',
        'url: str = f"db://{token}"',
        'url: str = Field(default="db://%s" % token)',
    ],
)
def test_a_default_that_a_later_line_reads_stays_text(later):
    text = secret(f'token: str = "abc"\napi_key: str = ""\n{later}', "return self.valves.url")
    result = fixed(text, unsafe=True)
    assert result_of(result) == result_of(text) == "db://abc"
    assert result.count(PASSWORD) == 1
    assert safeties(result, 615) == [None]


@pytest.mark.parametrize(
    "field", ["api_key: Optional[str] = None", f"pin: str | None = Field(None, {PASSWORD})"]
)
def test_an_optional_secret_has_no_fix(field):
    assert safeties(secret(field), 615) == [None]


@pytest.mark.parametrize(("required", "safety"), [("0.6.40", "unsafe"), ("0.8.0", "safe")])
def test_the_header_must_require_the_input(required, safety):
    header = '"""\ntitle: A\nrequired_open_webui_version: {}\n"""\n'
    text = header.format(required) + secret('api_key: str = ""')
    assert safeties(text, 615) == [safety]
    assert fixed(text, unsafe=True).startswith(header.format("0.8.0"))


@pytest.mark.parametrize(
    ("field", "body"),
    [
        ('secret: str = Field("", description="In PEM form.")', 'return ""'),
        ('api_keys: str = Field("", description="One per line.")', 'return ""'),
        ('secret: str = "a\\nb"', 'return ""'),
        ('secret: str = ""', "return self.valves.secret.strip().splitlines()"),
        ('secret: str = ""', 'keys = self.valves.secret\nreturn keys.split("\\n")'),
    ],
)
def test_a_key_of_several_lines_is_left_alone(field, body):
    assert codes(secret(field, body)) == []


def test_a_key_that_may_have_several_lines_is_masked_only_on_request():
    text = secret('private_key: str = ""\ntoken: str = ""')
    assert [fixed(text, unsafe).count(PASSWORD) for unsafe in (False, True)] == [1, 2]


def test_a_default_that_a_later_line_changes_stays_text():
    assert safeties(secret('token: str = "abc"\ntoken += "d"'), 615) == [None]


def test_no_masking_before_the_input_exists():
    assert codes(secret('api_key: str = ""'), "0.7.2") == []

"""OWU6xx and OWU7xx."""

import asyncio

import pytest
from support import assert_marked, code, codes, findings, fixed, load, tool

TOP = "import os\nfrom typing import Optional\nfrom pydantic import BaseModel, Field, model_validator"
INIT = "def __init__(self):\n    self.valves = self.Valves()\n"
PASSWORD = 'json_schema_extra={"input": {"type": "password"}}'


def with_valves(field='unit: str = "C"', members=INIT, body="return self.valves.unit"):
    fields = field.replace("\n", "\n    ")
    return tool(body, top=TOP, members=f"class Valves(BaseModel):\n    {fields}\n{members}")


@pytest.mark.parametrize(
    "members",
    [
        "",
        "def __init__(self): pass",
        'def __init__(this):\n    """Start."""\n    this._unit = ""',
        "def __init__(self):\n    # first\n    self._unit = 1",
    ],
)
def test_valves_are_assigned(members):
    text = with_valves(members=members)
    assert codes(text) == ["OWU601"]
    assert asyncio.run(load(fixed(text)).run()) == "C"


def test_a_new_init_still_runs_the_inherited_one():
    base = "class Base:\n    def __init__(self):\n        self._ready = True\n"
    instance = load(fixed(base + with_valves(members="").replace("class Tools:", "class Tools(Base):")))
    assert (instance._ready, instance.valves.unit) == (True, "C")


@pytest.mark.parametrize(
    "field",
    [
        "unit: str",
        'unit: str = Field(default_factory=lambda: os.environ["UNIT"])',
        'unit: Missing = "C"',
        'unit: str = "C"\n@model_validator(mode="after")\ndef check(self):\n    raise ValueError',
    ],
)
def test_no_assignment_if_valves_may_not_build(field):
    assert [finding.safety for finding in findings(with_valves(field, "")) if finding.code == "OWU601"] == [
        None
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('api_key: str = ""', f'api_key: str = Field(default="", {PASSWORD})'),
        ('apiKey: str = os.getenv("K", "")', f'apiKey: str = Field(default=os.getenv("K", ""), {PASSWORD})'),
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
    assert fixed(with_valves(before, body='return ""')) == with_valves(after, body='return ""')


def test_masking_imports_field_where_needed():
    text = with_valves('password: str = ""', body='return ""').replace("Field, ", "")
    assert type(load(fixed(text)).valves).model_json_schema()["properties"]["password"]["input"] == {
        "type": "password"
    }


@pytest.mark.parametrize(
    "field", ["max_token: str = ''", "token_limit: int = 1", "use_api_key: bool = True", "sort_key: str = ''"]
)
def test_names_that_are_not_secrets(field):
    assert codes(with_valves(field, body='return ""')) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('self.valves["unit"]', "self.valves.unit"),
        ('self.valves.get("unit", "K")', "self.valves.unit"),
        ("f\"{self.valves['unit']}\"", 'f"{self.valves.unit}"'),
        ('(self.valves or {}).get("unit")', 'getattr((self.valves or {}), "unit", None)'),
        ('self.valves["other"]', 'self.valves["other"]'),
        ("dict(**self.valves)", "dict(**self.valves)"),
    ],
)
def test_dict_style_access(before, after):
    assert codes(with_valves(body=f"return {before}")) == ["OWU605"]
    assert fixed(with_valves(body=f"return {before}")) == with_valves(body=f"return {after}")


@pytest.mark.parametrize(
    "field", ['unit: any = "C"', 'unit: Missing = "C"', 'unit: str = "C",', 'unit = "C"']
)
def test_malformed_fields(field):
    assert codes(with_valves(field)) == ["OWU612"]


@pytest.mark.parametrize(
    ("extra", "body", "expected"),
    [
        ("self._api = Api(self.valves)", "return self._api.ask()", ["OWU602"]),
        ('unit = self.valves.unit\n    self._label = f"in {unit}"', "return self._label", ["OWU602"]),
        ("self._copy = self.Valves()", "return self._copy.unit", ["OWU602"]),
        ("self._unit = self.valves.unit", "self._unit = self.valves.unit\nreturn self._unit", []),
        ("self._api = Api(self.valves)", "self._api.valves = self.valves\nreturn self._api.ask()", []),
        ("self._read = lambda: self.valves.unit", "return self._read()", []),
        ("self._unit = self.valves.unit", "return self.valves.unit", []),
    ],
)
def test_valves_captured_in_init(extra, body, expected):
    assert (
        codes("from client import Api\n" + with_valves(members=f"{INIT}    {extra}", body=body)) == expected
    )


CASES = {
    "user valves through a variable and a helper": """
        from pydantic import BaseModel
        class Pipe:
            class UserValves(BaseModel):
                unit: str = "C"
            def __init__(self):
                self.fallback = self.UserValves()
            def show(self, settings):
                return settings.units  # OWU604
            async def pipe(self, body, __user__):
                settings = __user__.get("valves") or self.fallback
                return self.show(settings) + dict(settings)["unit"] + settings.model_dump()["unit"]
    """,
    "hooks that are fine": """
        class Filter:
            def inlet(self, body, **rest):
                return body
            def stream(self, event):
                if event.get("secret"):
                    return None
                return event
            def on_startup(self):
                print("started")
    """,
    "a filter that is only a switch": """
        from pydantic import BaseModel
        class Filter:
            class Valves(BaseModel):
                pass
            toggle = True
    """,
    "a pipe that is only a library": """
        from pydantic import BaseModel
        class Pipe:
            class Valves(BaseModel):
                pass
            def pipes(self):
                return []
    """,
    "replies that the server reads": """
        class Pipe:
            pipes = [{"id": "a.b", "name": "A"}]
            def pipe(self, body):
                if body:
                    return {"choices": []}
                return {"error": {"detail": "no"}} if body is None else iter("ab")
    """,
}


@pytest.mark.parametrize("text", CASES.values(), ids=CASES)
def test_functions(text):
    assert_marked(text)


def test_the_payload_is_returned_on_every_path():
    text = code("""
        class Filter:
            def inlet(self, body):
                if "a" in body:
                    return  # nothing to do
                body["a"] = 1  # mark it
            def stream(self, event):
                event["a"] = 1
    """)
    safely = text.replace("return  #", "return body  #").replace(
        "mark it\n", "mark it\n        return body\n"
    )
    assert fixed(text) == safely
    assert fixed(text, unsafe=True) == safely + "        return event\n"


def test_request_is_a_hook_from_0112():
    text = (
        "class Filter:\n    def inlet(self, body):\n        return body\n    def request(self, "
        "url):\n        pass\n"
    )
    assert (codes(text, "0.11.1"), codes(text, "0.11.2")) == ([], ["OWU702"])


@pytest.mark.parametrize(("role", "expected"), [("assistant", ["OWU709"]), ("user", []), ("system", [])])
def test_only_a_reply_has_output(role, expected):
    text = f"""
        class Filter:
            async def outlet(self, body: dict):
                for message in body["messages"]:
                    if message["role"] == "{role}":
                        message["content"] += "!"
                return body
    """
    assert codes(text) == expected


@pytest.mark.parametrize("result", ['"Refused."', 'f"No {body}"', 'body["messages"]', "body, True"])
def test_an_inlet_must_return_a_dict(result):
    template = "class Filter:\n    def inlet(self, body):\n        return {}\n"
    assert codes(template.format(result)) == ["OWU703"]
    assert codes(template.format('{**body, "a": 1}')) == []
